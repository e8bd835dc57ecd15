"""faultgrid:importgrid."""

from __future__ import annotations

from pathlib import Path

from ...algorithms.core.messages import FaultGridError
from .. import styles
from ..call import Call
from ..crs import wkt_of
from ..inputs.exchange import crs_of_file, file_and_crs
from ..parameters import Parameter, raster_output
from ..tool import Group, Tool

GRID_FILES = "Grid files (*.zmap *.dat *.irap *.fgr *.gri *.cps *.cps3 *.grd *.txt)"


class ImportGrid(Tool):
    """Reads the grids of mapping and reservoir software into a raster that the other tools take as it is."""

    tool_id = "importgrid"
    title = "Import grid"
    toolbox_group = Group.EXCHANGE
    keywords = "ZMap+, IRAP, CPS-3, Petrel, RMS, Kingdom, Zycor, gri, fgr, rotated, surface, horizon, convert, open"
    manual = """
        Reads a ZMap+, IRAP classic or CPS-3 grid, as Petrel, RMS and the like export it, into a north-up raster.

        The format is told from the content, and IRAP may be text or binary. Each node becomes a pixel's centre, and
        nulls become NoData. Values keep their sign, so depths stay depths.

        A rotated grid is interpolated to square pixels as fine as its closest nodes. Gaps, such as those of faults,
        stay open.
        """

    def declare(self) -> list[Parameter]:
        return [
            *file_and_crs("Grid file", "ZMap+, IRAP classic in text or binary, or CPS-3, under any name.", GRID_FILES),
            raster_output("OUTPUT", "Grid", "North-up, with the file's values as Float32."),
        ]

    def execute(self, call: Call) -> None:
        import numpy as np

        from ...algorithms.io.rasters import writing_raster
        from ...algorithms.io.text.import_grid import read_grid

        path = Path(self.parameterAsFile(call.parameters, "INPUT", call.context))
        if not (target := call.output_file("OUTPUT", styles.heights)):
            return
        found = read_grid(path, call.progress.part(0, 0.7))
        grid, crs, has_values = found.raster.grid, crs_of_file(call, path.name, found.crs), False
        with writing_raster(target, grid, wkt_of(crs), call.progress.part(0.9, 1)) as writer:
            for window, values in found.raster.strips(call.progress.part(0.7, 0.9)):
                writer.write(window, values)
                has_values = has_values or not np.isnan(values).all()
        if not has_values:
            raise FaultGridError(
                f"{path.name} is rotated, and has no four neighbouring nodes with values to interpolate between. "
                "Export it unrotated, or as points."
            )
        if call.context.willLoadLayerOnCompletion(call.results["OUTPUT"]):
            call.context.layerToLoadOnCompletionDetails(call.results["OUTPUT"]).name = path.stem
        call.progress.info(
            f"Read {path.name} as {found.format_title}: {grid.columns:,} × {grid.rows:,} pixels of "
            f"{grid.pixel_width:g} × {grid.pixel_height:g}, with values from {found.least:g} to {found.greatest:g}."
        )
