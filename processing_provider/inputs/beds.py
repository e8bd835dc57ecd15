"""A top with its base or its thickness, and the polygons to measure it in."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsDistanceArea,
    QgsFeatureRequest,
    QgsGeometry,
    QgsProcessingFeatureSource,
    QgsRectangle,
)

from ...algorithms.core.arrays import Floats
from ...algorithms.core.messages import FaultGridError, listing
from ...algorithms.core.shapes import Lines
from ...algorithms.framework.horizon import Horizon
from ...algorithms.io import wkb
from ..call import Call
from .horizons import ReadStack, read_dem, read_stack, transformer, unit_of, value_scale
from .layers import Table, read_table
from .units import metres_per_unit

ROWS_MEASURED = 33  # a pixel's area changes smoothly between them


def read_bed(call: Call, top_key: str) -> ReadStack:
    """Read a top and any BASE, with their faults."""
    return read_stack(call, [call.raster(key) for key in (top_key, "BASE") if call.is_given(key)])


def read_thickness(call: Call, stack: ReadStack) -> Horizon | float | None:
    """Read THICKNESS, with the top's faults, or EVEN_THICKNESS. Both come in the map's unit."""
    if (even := call.number("EVEN_THICKNESS")) is not None:
        return even * abs(stack.scales[0])
    if not call.is_given("THICKNESS"):
        return None
    layer, top, context = call.raster("THICKNESS"), stack.horizons[0].from_above, call.context.transformContext()
    (grid, values), faults = read_dem(layer), top.network.drawn
    # With no unit of its own, a thickness has that of its top.
    scale = abs(value_scale(call, layer, layer.name(), stack.crs) if unit_of(layer) else stack.scales[0])
    to_model = transformer(context, layer.crs(), stack.crs)
    if to_model is np.asarray:
        grid = replace(grid, ground_scale=top.grid.ground_scale)
    else:
        xy = transformer(context, stack.crs, layer.crs())(faults.lines.xy)
        faults = replace(faults, lines=replace(faults.lines, xy=xy))
    if np.nanmax(values) <= 0:
        raise FaultGridError(f"{layer.name()} has no value above 0. Choose a raster of thickness, or give it as BASE.")
    return Horizon(layer.name(), grid, values * scale, top.network if grid == top.grid else faults, None, to_model)


def read_areas(call: Call, crs: QgsCoordinateReferenceSystem) -> Table | None:
    """Read AREAS, with the field "name" if there is one."""
    if (source := call.features("AREAS")) is None:
        return None
    table = read_table(call, source, ["name" * (source.fields().lookupField("name") >= 0)], crs)
    if not table.is_ring.any():
        raise FaultGridError(f"{call.title('AREAS')} holds no polygon. Draw one, or leave it empty.")
    rings = table.lines.take(table.is_ring & table.lines.is_closed)
    if repaired := _repaired(call, source, crs, table.feature_ids[np.unique(rings.ids)].tolist()):
        call.progress.warn(
            f"Some polygons of {source.sourceName()} cross or overlap themselves: {listing(repaired)}. Each is "
            "measured over all the ground that it encloses, once."
        )
        _, mended, is_ring = wkb.decode([repaired.get(each, b"") for each in table.feature_ids.tolist()])
        sound = rings.take(~np.isin(table.feature_ids[rings.ids], list(repaired)))
        rings = Lines.joined(sound, mended.take(is_ring))
    return replace(table, lines=rings)


def _repaired(
    call: Call, source: QgsProcessingFeatureSource, crs: QgsCoordinateReferenceSystem, ids: list[int]
) -> dict[int, bytes]:
    """Return a valid shape for each of some features that has none. A bow tie's signed area would be nothing."""
    request, wanted, found = QgsFeatureRequest().setNoAttributes(), set(ids), {}
    if crs.isValid() and source.sourceCrs().isValid():
        request.setDestinationCrs(crs, call.context.transformContext())
    source.setInvalidGeometryCheck(Qgis.InvalidGeometryCheck.NoCheck)
    for feature in source.getFeatures(request):
        call.progress.check()
        if feature.id() in wanted and not (shape := feature.geometry()).isGeosValid():
            shape.convertToStraightSegment()
            found[feature.id()] = shape.makeValid(Qgis.MakeValidMethod.Structure).asWkb().data()
    return found


def pixel_areas(stack: ReadStack) -> Floats | None:
    """Return the ground area of a pixel in each row of the top, if its map is in degrees or is stretched."""
    grid, ruler = stack.horizons[0].grid, QgsDistanceArea()
    ruler.setSourceCrs(stack.crs, QgsCoordinateTransformContext())
    if grid.ground_scale == (1, 1) or not (
        ruler.setEllipsoid(stack.crs.ellipsoidAcronym()) and ruler.willUseEllipsoid()
    ):
        return None
    rows = np.linspace(0, grid.rows - 1, ROWS_MEASURED)
    corners = grid.to_map(np.column_stack([np.full(len(rows), grid.columns // 2), rows]) + 0.5 * np.array([-1, 1]))
    boxes = (QgsRectangle(x, y, x + grid.pixel_width, y + grid.pixel_height) for x, y in corners.tolist())
    areas = [ruler.measureArea(QgsGeometry.fromRect(box)) for box in boxes]
    return np.interp(np.arange(grid.rows), rows, areas) / metres_per_unit(stack.crs) ** 2
