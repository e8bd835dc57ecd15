"""faultgrid:normalmap."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import QgsRasterLayer

from ...algorithms.core.messages import FaultGridError
from .. import parameters
from ..call import Call
from ..crs import wkt_of
from ..parameters import Parameter, number, raster, raster_output
from ..tool import Group, Tool

if TYPE_CHECKING:
    from ...algorithms.core.arrays import Integers
    from ...algorithms.core.grid import Grid


class NormalMap(Tool):
    """Colours a surface by the way it faces."""

    tool_id = "normalmap"
    title = "Normal map"
    toolbox_group = Group.FAULTS
    keywords = "colour, color, shading, relief, dip, azimuth, aspect, RGBA"
    manual = """
        Colours a surface by the way it faces, with fault zones in red and undefined ground transparent.

        Red, green and blue are the east, north and upward parts of the surface's normal, so level ground is pale
        blue. Give the faults, and no slope is ever taken across one.
        """

    def declare(self) -> list[Parameter]:
        return [
            raster("INPUT", "DEM", "Heights or depths, in the first band."),
            raster(
                "ZONES", "Zones", "The Zones output of gridding, to tell fault zones from other NoData.", optional=True
            ),
            *parameters.faults(),
            *parameters.depth(),
            number("Z_FACTOR", "Vertical exaggeration", "Try 3 to 10 to bring out gentle dips.", 1, minValue=1e-6),
            raster_output("OUTPUT", "Normal map", "Red, green, blue and alpha, on the DEM's grid."),
        ]

    def execute(self, call: Call) -> None:
        from ...algorithms.framework.normal_map import normal_map
        from ...algorithms.io.rasters import writing_raster
        from ..inputs.horizons import read_true_horizon

        path, layer, horizon = call.output_file("OUTPUT"), call.raster("INPUT"), read_true_horizon(call)
        grid = horizon.grid
        zones = _read_zones(call, layer, grid) if call.is_given("ZONES") else None
        strips = normal_map(horizon, zones, call.number("Z_FACTOR") or 1, call.progress.part(0.1, 0.95))
        if path:
            crs_wkt, converting = wkt_of(layer.crs()), call.progress.part(0.95, 1)
            with writing_raster(path, grid, crs_wkt, converting, as_bytes=True, bands=4) as writer:
                for window, bands in strips:
                    writer.write(window, bands)


def _read_zones(call: Call, dem: QgsRasterLayer, grid: Grid) -> Integers:
    import numpy as np

    from ..inputs.horizons import read_dem

    layer = call.raster("ZONES")
    own_grid, zones = read_dem(layer)
    offset = grid.to_cells(np.reshape(own_grid.extent, (2, 2))) - grid.to_cells(np.reshape(grid.extent, (2, 2)))
    if own_grid.window != grid.window or np.abs(offset).max() > 0.01:
        raise FaultGridError(
            f"{layer.name()} is not on the grid of {dem.name()}. Give the zones that were made with this DEM, or give "
            f"{call.title('FAULTS')} instead."
        )
    kinds = np.nan_to_num(zones)
    if kinds.min() < 0 or kinds.max() > 4:
        raise FaultGridError(f"{layer.name()} holds values other than 0 to 4. Choose the Zones output of gridding.")
    return kinds.astype(np.uint8)
