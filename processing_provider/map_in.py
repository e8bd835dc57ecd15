"""Layers to a contour map, and the grid that the user asks for."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsFeatureSource

from ..algorithms.contour_map import ContourMap, Faults
from ..algorithms.errors import FaultGridError, counted, listing
from ..algorithms.grid import Extent, Grid, Shapes
from ..algorithms.gridding.layout import choose_grid
from ..algorithms.shapes import Lines, Points
from .call import Call
from .layers_in import Table, read_table, usual_field


def map_crs(call: Call) -> QgsCoordinateReferenceSystem:
    """Return the CRS to work in: that of the contours, or else of the points."""
    sources = [source for key in ("CONTOURS", "POINTS") if (source := call.features(key)) is not None]
    if not sources:
        raise FaultGridError(
            f"There is nothing to grid. Give {call.title('CONTOURS')}, {call.title('POINTS')} or both."
        )
    return sources[0].sourceCrs()


def read_map(call: Call, crs: QgsCoordinateReferenceSystem) -> ContourMap:
    """Read the inputs as one surface."""
    maps = read_horizons(call, crs)
    if len(maps) > 1:
        raise FaultGridError(
            f'The inputs hold several horizons in their "horizon" fields: {listing(maps)}. Filter or select one in each '
            'layer, or use "Build horizon model" to grid them all. If they are sheets of one map, give them one name.'
        )
    return next(iter(maps.values()))


def read_horizons(call: Call, crs: QgsCoordinateReferenceSystem) -> dict[str, ContourMap]:
    """Read CONTOURS, POINTS, FAULTS and BOUNDARY as a map for each horizon, or one called "" if none is named.

    What names no horizon goes into every map.
    """
    contours, points, faults, boundary = Lines(), Points(), Faults(), Lines()
    contour_horizons = point_horizons = fault_horizons = np.empty(0, object)
    if (source := call.features("CONTOURS")) is not None:
        horizon_field = usual_field(call, source, "HORIZON_FIELD", "horizon")
        table = read_table(call, source, [call.text("HEIGHT_FIELD"), horizon_field], crs)
        contours = _with_heights(call, table, table.lines, "HEIGHT_FIELD", "contour")
        contours, contour_horizons = table.by_feature_id(contours), table.texts(horizon_field)[contours.ids]
    if (source := call.features("POINTS")) is not None:
        horizon_field = usual_field(call, source, "POINTS_HORIZON_FIELD", "horizon")
        table = read_table(call, source, [call.text("POINTS_HEIGHT_FIELD"), horizon_field], crs)
        points = _with_heights(call, table, table.points, "POINTS_HEIGHT_FIELD", "point")
        points, point_horizons = table.by_feature_id(points), table.texts(horizon_field)[points.ids]
    if (source := call.features("FAULTS")) is not None:
        faults, fault_horizons = read_faults(call, source, crs)
    if (source := call.features("BOUNDARY")) is not None:
        boundary = _read_boundary(call, source, crs)
    names = [name for name in dict.fromkeys([*contour_horizons, *point_horizons, *fault_horizons]) if name]
    return {
        name: ContourMap(
            contours.take((contour_horizons == name) | (contour_horizons == "")),
            points.take((point_horizons == name) | (point_horizons == "")),
            faults.take((fault_horizons == name) | (fault_horizons == "")),
            boundary,
        )
        for name in names or [""]
    }


def read_faults(call: Call, source: QgsFeatureSource, crs: QgsCoordinateReferenceSystem) -> tuple[Faults, np.ndarray]:
    """Read a layer of faults with FAULT_NAME_FIELD, and each line's horizon from FAULT_HORIZON_FIELD."""
    name_field = usual_field(call, source, "FAULT_NAME_FIELD", "name")
    horizon_field = usual_field(call, source, "FAULT_HORIZON_FIELD", "horizon")
    table = read_table(call, source, [name_field, horizon_field], crs)
    names, horizons = (table.texts(field)[table.lines.ids] for field in (name_field, horizon_field))
    return Faults(table.by_feature_id(table.lines), names, table.is_ring), horizons


def read_grid(call: Call, contour_map: ContourMap, crs: QgsCoordinateReferenceSystem) -> Grid:
    """Lay out the grid from EXTENT and PIXEL_SIZE, or from the data."""
    extent = None
    if call.is_given("EXTENT"):
        box = call.algorithm.parameterAsExtent(call.parameters, "EXTENT", call.context, crs)
        extent = Extent(box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum())
    grid = choose_grid(contour_map, extent, call.number("PIXEL_SIZE"), call.progress, in_degrees=crs.isGeographic())
    call.progress.info(f"The grid has {grid.columns:,} × {grid.rows:,} pixels of {grid.pixel_width:g}.")
    return grid


def _read_boundary(call: Call, source: QgsFeatureSource, crs: QgsCoordinateReferenceSystem) -> Lines:
    table = read_table(call, source, [], crs)
    if not table.is_ring.any():
        raise FaultGridError(f"{call.title('BOUNDARY')} holds no polygon. Draw one, or leave it empty.")
    return table.lines.take(table.is_ring)


def _with_heights(call: Call, table: Table, shapes: Shapes, field_key: str, noun: str) -> Shapes:
    """Give shapes their heights from a field or from Z, and leave out those that have none."""
    if field := call.text(field_key):
        heights = table.numbers(field, noun)[shapes.ids]
        shapes = replace(shapes, z=np.repeat(heights, shapes.counts) if isinstance(shapes, Lines) else heights)
    known = np.isfinite(np.add.reduceat(shapes.z, shapes.first) if isinstance(shapes, Lines) else shapes.z)
    if len(shapes) and not (known.any() if field else np.any(shapes.z[np.isfinite(shapes.z)])):
        cause = f'The field "{field}" is empty' if field else "The geometry has no Z, or only 0,"
        raise FaultGridError(f"{cause} for every {noun}. Choose the field with the heights in {call.title(field_key)}.")
    if not known.all():
        missing = table.feature_ids[np.unique(shapes.ids[~known])]
        call.progress.warn(f"Skipped {counted(len(missing), noun)} with no height: {listing(missing.tolist())}.")
    return shapes.take(known)
