"""Layers to a contour map, and the grid that the user asks for."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import is_dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from qgis.core import Qgis, QgsCoordinateReferenceSystem, QgsFeatureSource, QgsWkbTypes

from ...algorithms.checks.stacked_tops import MOST_WELL_TOPS, stacked_tops
from ...algorithms.contours.filled import Filled, Unfilled
from ...algorithms.core.arrays import Floats, Mask
from ...algorithms.core.grid import Shapes, metres_per_degree
from ...algorithms.core.messages import FaultGridError, counted, listing, place
from ...algorithms.core.shapes import Lines, Points
from ...algorithms.faults.drawn import DrawnFaults
from ...algorithms.gridding.contour_map import ContourMap
from ...algorithms.gridding.extent_and_pixel import Layout
from ...algorithms.io.typed_numbers import is_null_marker
from ..call import Call
from .layers import Table, read_table, usual_field

if TYPE_CHECKING:
    from ...algorithms.gridding.constraints.interface import Constraint

DXF_FIELDS = {"Layer", "SubClasses", "Linetype"}  # GDAL gives these to every DXF file
USE_IMPORT_DXF = (
    'Read the drawing with "Import contours and faults from DXF" (faultgrid:importdxf), and use its outputs.'
)
BAND_FIELDS = {"min|low|from": 0.0, "mid|mean|av": 0.5, "max|high|upper": 1.0}  # where in its band a height lies
FAULT_TYPES = ("", "normal", "reverse")
WELL_FIELDS = ("name", "well")
UNNAMED = "horizon"  # what a model calls a horizon with no name
AGREE = 1e-3  # of the relief; heights that differ by less were rounded from one another


def map_crs(call: Call) -> QgsCoordinateReferenceSystem:
    """Return the CRS to work in: that of the contours, or else of the first raster, or else of the points."""
    contours, points = (
        [source.sourceCrs()] if (source := call.features(key)) is not None else [] for key in ("CONTOURS", "POINTS")
    )
    found = [*contours, *(layer.crs() for layer in (call.layers("GRIDS") if call.is_given("GRIDS") else [])), *points]
    if not found:
        raise FaultGridError(
            f"There is nothing to grid. Give {call.title('CONTOURS')}, {call.title('POINTS')} or both."
        )
    return found[0]


def read_map(call: Call, crs: QgsCoordinateReferenceSystem) -> ContourMap:
    """Read the inputs, with any BREAKLINES, STREAMS and LAKES, as one surface."""
    maps = read_horizons(call, crs, _read_terrain(call, crs))
    if len(maps) > 1:
        raise FaultGridError(
            f'The inputs hold several horizons in their "horizon" fields: {listing(maps)}. Filter or select one in '
            'each layer, or use "Build horizon model" to grid them all. If they are sheets of one map, give them one '
            'name, as "Horizon name" (HORIZON) does when importing DXF.'
        )
    return next(iter(maps.values()))


def _read_terrain(call: Call, crs: QgsCoordinateReferenceSystem) -> list[Constraint]:
    from ...algorithms.gridding.constraints.breaklines import Breaklines  # these load scipy, which other readers spare
    from ...algorithms.gridding.constraints.lakes import Lakes
    from ...algorithms.gridding.constraints.streams import Streams

    found: list[tuple[Callable[[Lines], Constraint], Lines]] = []
    if (source := call.features("BREAKLINES")) is not None:
        table = _read_lines(call, source, [], crs, "breaklines")
        lines = table.by_feature_id(table.lines)
        flat = lines.ids[~np.isfinite(np.add.reduceat(lines.z, lines.first))]
        if len(flat) or (len(lines) and not lines.z.any()):
            raise FaultGridError(
                f"Breakline {listing(flat if len(flat) else lines.ids)} has no heights. {call.title('BREAKLINES')} "
                "need a Z at every vertex; give a 2D cliff as a fault, and a 2D valley line as a stream."
            )
        found.append((Breaklines, lines))
    if (source := call.features("STREAMS")) is not None:
        found.append((Streams, _read_lines(call, source, [], crs, "streams").lines))
    if (source := call.features("LAKES")) is not None:
        field = call.text("LAKE_HEIGHT_FIELD")
        table = _read_lines(call, source, [field], crs, "lakes")
        rings = table.lines.take(table.lines.is_closed)
        levels = table.numbers(field, "lake")[rings.ids] if field else np.full(len(rings), np.nan)
        levels[is_null_marker(levels)] = np.nan
        found.append((Lakes, table.by_feature_id(replace(rings, z=levels[rings.owner]))))
    return [kind(lines) for kind, lines in found if len(lines)]


def read_horizons(
    call: Call, crs: QgsCoordinateReferenceSystem, constraints: Sequence[Constraint] = (), gridded: Sequence[str] = ()
) -> dict[str, ContourMap]:
    """Read CONTOURS, POINTS, FAULTS and BOUNDARY as a map for each horizon, or one called "" if none is named.

    What names no horizon goes into every map. The horizons that are already `gridded` get a map too.
    """
    constraints = [*constraints, *_read_bounds(call)]
    contours, points, faults, boundary = Lines(), Points(), DrawnFaults(), Lines()
    contour_horizons = point_horizons = fault_horizons = np.empty(0, object)
    if (source := call.features("CONTOURS")) is not None:
        table, height_field, horizon_field = _read_heights(call, source, "HEIGHT_FIELD", "HORIZON_FIELD", crs)
        contours = _with_heights(call, table, table.lines, height_field, "HEIGHT_FIELD", "contour")
        if len(contours) and table.is_ring.all():
            contours, boundary = _from_polygons(call, Filled(contours), height_field)
        contours, contour_horizons = table.by_feature_id(contours), table.texts(horizon_field)[contours.ids]
    if (source := call.features("POINTS")) is not None:
        points, point_horizons = read_points(call, source, crs)
    if (source := call.features("FAULTS")) is not None:
        _refuse_drawing(call, source)
        faults, fault_horizons = read_faults(call, source, crs)
    if (source := call.features("BOUNDARY")) is not None:
        boundary = _read_boundary(call, source, crs)
    if gridded and not any(
        chain(contour_horizons, point_horizons)
    ):  # then wells are the only raster's, or one more horizon
        contour_horizons[:] = point_horizons[:] = UNNAMED if len(contours) or len(gridded) > 1 else gridded[0]
    names = _spelt_alike([np.array(gridded, object), contour_horizons, point_horizons, fault_horizons])
    if len(set(point_horizons.tolist())) < 2:
        refuse_stacked_tops(call, points, crs, sheets=2 if faults.is_reverse.any() else 1)
    maps = (
        {
            name: ContourMap(
                contours.take((contour_horizons == name) | (contour_horizons == "")),
                points.take((point_horizons == name) | (point_horizons == "")),
                faults.take((fault_horizons == name) | (fault_horizons == "")),
                boundary,
                constraints,
            )
            for name in names
        }
        if len(names) > 1
        else {"".join(names): ContourMap(contours, points, faults, boundary, constraints)}
    )
    if crs.isGeographic() and _straddles_180(np.concatenate([contours.xy[:, 0], points.xy[:, 0]])):
        call.progress.info("The map lies across 180°, so its western longitudes run on from 180 to 360.")
        maps = {name: _east_of_180(each) for name, each in maps.items()}
    return {name: each.from_depths() if call.is_depth else each for name, each in maps.items()}


def read_points(call: Call, source: QgsFeatureSource, crs: QgsCoordinateReferenceSystem) -> tuple[Points, np.ndarray]:
    """Read POINTS with their heights, and each one's horizon."""
    table, height_field, horizon_field = _read_heights(call, source, "POINTS_HEIGHT_FIELD", "POINTS_HORIZON_FIELD", crs)
    points = _with_heights(call, table, table.points, height_field, "POINTS_HEIGHT_FIELD", "point")
    return table.by_feature_id(points), table.texts(horizon_field)[points.ids]


def _read_bounds(call: Call) -> list[Constraint]:
    given = {key.lower(): call.number(key) for key in ("MINIMUM", "MAXIMUM") if call.is_given(key)}
    if not (limits := {key: value for key, value in given.items() if value is not None}):
        return []
    from ...algorithms.gridding.constraints.bounds import Bounds

    return [Bounds(**limits)]


def _spelt_alike(columns: list[np.ndarray]) -> list[str]:
    """Give names that differ only in case their first spelling, in place, and list them."""
    first: dict[str, str] = {}
    for column in columns:
        for name in dict.fromkeys(column.tolist()):
            if first.setdefault(name.casefold(), name) != name:
                column[column == name] = first[name.casefold()]
    return list(filter(None, first.values()))


def _from_polygons(call: Call, polygons: Filled, field: str) -> Unfilled:
    """Return the contours that some polygons stand for."""
    if not polygons.are_bands:
        return polygons.as_levels()
    shares = [share for words, share in BAND_FIELDS.items() if re.search(words, field, re.IGNORECASE)]
    if len(shares) != 1:
        raise FaultGridError(
            f'The contours are bands that lie side by side, but "{field}" does not say which height of a band it is. '
            f'In {call.title("HEIGHT_FIELD")}, choose a field with "min", "mid" or "max" in its name, or rename it.'
        )
    call.progress.info("The polygons are bands, so the edges between them are used as the contours.")
    return polygons.as_bands(shares[0])


def _straddles_180(longitudes: Floats) -> bool:
    """Return whether some longitudes span less than half the Earth only if they are counted from 0 to 360."""
    return bool(len(longitudes) and np.ptp(longitudes) > 180 > np.ptp(longitudes % 360))


def _east_of_180(value: Any) -> Any:
    """Return a map, or any part of one, with its longitudes from 0 to 360."""
    if isinstance(value, (Lines, Points)):
        return replace(value, xy=np.column_stack([value.xy[:, 0] % 360, value.xy[:, 1]]))
    if isinstance(value, list):
        return list(map(_east_of_180, value))
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{name: _east_of_180(getattr(value, name)) for name in value.__dataclass_fields__})
    return value


def read_faults(
    call: Call, source: QgsFeatureSource, crs: QgsCoordinateReferenceSystem
) -> tuple[DrawnFaults, np.ndarray]:
    """Read a layer of faults with their names, throws and types, and each line's horizon."""
    name_field = usual_field(call, source, "FAULT_NAME_FIELD", "name")
    horizon_field = usual_field(call, source, "FAULT_HORIZON_FIELD", "horizon")
    type_field = _type_field(call, source)
    throw_field = call.text("THROW_FIELD") if call.is_given("THROW_FIELD") else ""
    table = _read_lines(call, source, [name_field, horizon_field, throw_field, type_field], crs, "faults")
    throws = table.numbers(throw_field, "fault")[table.lines.ids] if throw_field else np.nan
    names, horizons = (table.texts(field)[table.lines.ids] for field in (name_field, horizon_field))
    is_reverse = _is_reverse(call, table, type_field, source.sourceName())[table.lines.ids]
    return DrawnFaults.of(
        table.by_feature_id(table.lines), names, table.is_ring & table.lines.is_closed, throws, is_reverse
    ), horizons


def _read_lines(
    call: Call, source: QgsFeatureSource, fields: list[str], crs: QgsCoordinateReferenceSystem, role: str
) -> Table:
    table = read_table(call, source, fields, crs)
    if len(table.points) and not len(table.lines):
        raise FaultGridError(f"The layer given for {role} holds only points. Check which layer goes where.")
    return table


def _type_field(call: Call, source: QgsFeatureSource) -> str:
    if call.is_given("FAULT_TYPE_FIELD"):
        return call.text("FAULT_TYPE_FIELD")
    return next((name for name in source.fields().names() if name.lower() == "type"), "")


def _is_reverse(call: Call, table: Table, field: str, layer_name: str) -> Mask:
    """Read which features are reverse faults. A field that was not chosen counts only if it holds nothing else."""
    texts = table.texts(field)
    types = np.array([text.lower() for text in texts], object)
    unknown, is_reverse = np.flatnonzero([kind not in FAULT_TYPES for kind in types]), types == "reverse"
    if not len(unknown):
        if any(types) and not call.is_given("FAULT_TYPE_FIELD"):
            call.progress.info(f'Using the field "{field}" of {layer_name}.')
        return is_reverse
    problem = (
        f'Fault {table.feature_ids[unknown[0]]} has the type "{texts[unknown[0]]}" in the field "{field}". Write '
        '"normal" or "reverse", or leave it empty.'
    )
    if call.is_given("FAULT_TYPE_FIELD"):
        raise FaultGridError(problem)
    if is_reverse.any():
        call.progress.warn(f"{problem} Until then the field is not used, and no fault is taken as reverse.")
    return np.zeros(len(types), bool)


def read_layout(call: Call, crs: QgsCoordinateReferenceSystem) -> Layout:
    """Read EXTENT, PIXEL_SIZE and EXTRAPOLATE."""
    extent = None
    if call.is_given("EXTENT"):
        box = call.algorithm.parameterAsExtent(call.parameters, "EXTENT", call.context, crs)
        extent = box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()
    return Layout(call.number("PIXEL_SIZE"), extent, crs.isGeographic(), call.flag("EXTRAPOLATE"))


def _read_boundary(call: Call, source: QgsFeatureSource, crs: QgsCoordinateReferenceSystem) -> Lines:
    table = read_table(call, source, [], crs)
    if not table.is_ring.any():
        raise FaultGridError(f"{call.title('BOUNDARY')} holds no polygon. Draw one, or leave it empty.")
    return table.by_feature_id(table.lines.take(table.is_ring))


def _read_heights(
    call: Call, source: QgsFeatureSource, height_key: str, horizon_key: str, crs: QgsCoordinateReferenceSystem
) -> tuple[Table, str, str]:
    """Read contours or points, and return the names of their height and horizon fields too."""
    _refuse_drawing(call, source)
    horizon_field = usual_field(call, source, horizon_key, "horizon")
    may_have_z = QgsWkbTypes.hasZ(source.wkbType()) or source.wkbType() == Qgis.WkbType.Unknown
    height_field = call.text(height_key) if may_have_z else usual_field(call, source, height_key, "height")
    rival = "" if height_field else next((name for name in source.fields().names() if name.lower() == "height"), "")
    table = read_table(call, source, [height_field or rival, horizon_field], crs)
    if rival and _prefers_field(table, rival, f"{source.sourceName()}", call.title(height_key)):
        call.progress.info(f'Using the field "{rival}" of {source.sourceName()}, as its Z is empty.')
        height_field = rival
    is_from_drawing = set(source.fields().names()) >= DXF_FIELDS and not height_field
    if is_from_drawing and not (np.nan_to_num(table.lines.z).all() and np.nan_to_num(table.points.z).all()):
        raise FaultGridError(
            f"{source.sourceName()} was converted from DXF, and has features at Z = 0 that may be roads, or contours "
            f"whose heights were lost on the way. {USE_IMPORT_DXF}"
        )
    return table, height_field, horizon_field


def _prefers_field(table: Table, field: str, layer_name: str, title: str) -> bool:
    """Choose between a 3D layer's Z and its field "height", or stop if both have heights and they differ."""
    lines, points = table.lines, table.points
    lowest, highest = (np.append(bound.reduceat(lines.z, lines.first), points.z) for bound in (np.minimum, np.maximum))
    if not np.nan_to_num([lowest, highest]).any():
        return True
    rows = np.append(lines.ids, points.ids)
    heights, slack = table.numbers(field, "feature")[rows], AGREE * (np.nanmax(highest) - np.nanmin(lowest))
    if len(
        wrong := np.flatnonzero(((heights < lowest - slack) | (heights > highest + slack)) & ~is_null_marker(heights))
    ):
        raise FaultGridError(
            f'{layer_name} has heights both in its Z and in the field "{field}", and they differ: feature '
            f"{table.feature_ids[rows[wrong[0]]]} has {lowest[wrong[0]]:g} and {heights[wrong[0]]:g}. To use the "
            f"field, choose it in {title}. To use Z, rename or drop the field."
        )
    return False


def _refuse_drawing(call: Call, source: QgsFeatureSource) -> None:
    layer = call.layer_behind(source)[0]
    if layer is not None and layer.storageType() == "DXF":
        raise FaultGridError(
            f"{source.sourceName()} is a DXF drawing, in which QGIS loses some heights and cannot tell contours from "
            f"faults, roads and frames. {USE_IMPORT_DXF}"
        )


def refuse_stacked_tops(call: Call, points: Points, crs: QgsCoordinateReferenceSystem, sheets: int) -> None:
    """Stop at a table of well tops whose horizons are in a field of another name, or in none."""
    source, error = call.features("POINTS"), call.number("POINT_ERROR") if call.is_given("POINT_ERROR") else None
    if source is None or not 0 < len(points) <= MOST_WELL_TOPS or error:
        return
    wells = well_names(call, source, points) if error is None else None
    if (where := stacked_tops(points, sheets, wells, metres_per_degree(0)[1] if crs.isGeographic() else 1)) is not None:
        remedy = " If they are all on one surface, give their point error." * bool(
            call.algorithm.parameterDefinition("POINT_ERROR")
        )
        raise FaultGridError(
            f"Most points have several heights at one place or in one well, such as {place(where)}, so they seem to be "
            f'tops of several horizons. Filter or select one, or use "Build horizon model" with their field.{remedy}'
        )


def well_names(call: Call, source: QgsFeatureSource, points: Points) -> np.ndarray:
    """Return each point's well, from WELL_FIELD or a field of a usual name; "" where there is none."""
    usual = (field for name in WELL_FIELDS for field in source.fields().names() if field.lower() == name)
    if not (field := call.text("WELL_FIELD") if call.is_given("WELL_FIELD") else next(usual, "")):
        return np.full(len(points), "", object)
    table = read_table(call, source, [field], source.sourceCrs())
    names = dict(zip(table.feature_ids.tolist(), table.texts(field)))
    return np.array([names[feature] for feature in points.ids.tolist()], object)


def _with_heights(call: Call, table: Table, shapes: Shapes, field: str, field_key: str, noun: str) -> Shapes:
    """Give shapes their heights from a field or from Z, and leave out those that have none."""
    if len(table.feature_ids) and not len(shapes):
        kind = "lines or polygons" if isinstance(shapes, Lines) else "points"
        raise FaultGridError(f"The layer given for {noun}s holds no {kind}. Check which layer goes where.")
    if field:
        heights = table.numbers(field, noun)[shapes.ids]
        shapes = replace(shapes, z=np.repeat(heights, shapes.counts) if isinstance(shapes, Lines) else heights)
    else:
        heights = np.maximum.reduceat(shapes.z, shapes.first) if isinstance(shapes, Lines) else shapes.z
    known = np.isfinite(heights)
    if len(shapes) and not (known.any() if field else np.nan_to_num(shapes.z).any()):
        cause = f'The field "{field}" is empty' if field else "The geometry has no Z, or only 0,"
        raise FaultGridError(f"{cause} for every {noun}. Choose the field with the heights in {call.title(field_key)}.")
    is_marker = known & is_null_marker(heights)
    markers = listing(f"{height:g}" for height in np.unique(heights[is_marker]))
    for is_skipped, reason in ((~known, "with no height"), (is_marker, f"whose height, {markers}, stands for none")):
        if is_skipped.any():
            skipped = table.feature_ids[np.unique(shapes.ids[is_skipped])]
            call.progress.warn(f"Skipped {counted(len(skipped), noun)} {reason}: {listing(skipped.tolist())}.")
    known &= ~is_marker
    return shapes if known.all() else shapes.take(known)
