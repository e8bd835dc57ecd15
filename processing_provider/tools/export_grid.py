"""faultgrid:exportgrid."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingOutputFile, QgsRasterLayer

from ...algorithms.core.messages import FaultGridError, counted
from ..call import Call
from ..parameters import LINES, POLYGONS, Parameter, features, file_output, flag, raster
from ..tool import Group, Tool
from ..translation import translated

if TYPE_CHECKING:
    from ...algorithms.core.grid import Grid
    from ...algorithms.faults.drawn import DrawnFaults

GRID_FILES = "ZMap+ (*.zmap *.dat);;IRAP classic ASCII (*.irap *.fgr)"


class ExportGrid(Tool):
    """Writes a raster, and its faults, for mapping and reservoir software."""

    tool_id = "exportgrid"
    title = "Export grid to ZMap+ or IRAP"
    toolbox_group = Group.EXCHANGE
    keywords = "Petrel, RMS, Kingdom, Zycor, fgr, surface, horizon, fault polygons, convert"
    manual = """
        Writes a DEM as a ZMap+ or IRAP classic ASCII grid, with its faults beside it, for Petrel, RMS and the like.

        The extension picks the format: .zmap or .dat for ZMap+, and .irap or .fgr for IRAP. Each pixel's centre is a
        node, and coordinates keep all their digits.

        The faults of top.zmap go to top_faults.zmap, and those of top.irap to top_faults.pol, in the DEM's CRS. A file
        of that name is replaced only if this tool wrote it. ZMap+ keeps the names in the faults' field "name".

        For Surfer and DTED, use GDAL's "Translate (convert format)".
        """

    def declare(self) -> list[Parameter]:
        return [
            raster("INPUT", "DEM", "The first band of any unrotated raster that GDAL reads."),
            features("FAULTS", "Faults", "Lines or polygons, written to a file beside the grid.", [LINES, POLYGONS]),
            flag("NEGATE", "Reverse the sign", "Turns elevations into depths, or back, in the grid and the faults' Z."),
            file_output("OUTPUT", "Grid file", ".zmap or .dat for ZMap+; .irap or .fgr for IRAP classic.", GRID_FILES),
        ]

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        super().initAlgorithm(configuration)
        self.addOutput(QgsProcessingOutputFile("FAULTS_FILE", translated("Fault file")))

    def execute(self, call: Call) -> None:
        from ...algorithms.io.rasters import reading_band
        from ...algorithms.io.text.columns import Values
        from ...algorithms.io.text.export_grid import faults_path, format_for, write_faults
        from ..inputs.horizons import gdal_source, user_no_data

        call.results["OUTPUT"] = self.parameterAsFileOutput(call.parameters, "OUTPUT", call.context)
        target, dem, negate = Path(call.results["OUTPUT"]), call.raster("INPUT"), call.flag("NEGATE")
        chosen, note = format_for(target), f"Coordinate system: {dem.crs().authid() or 'not stated'}"
        with reading_band(gdal_source(dem), dem.name(), user_no_data(dem)) as band:
            if (faults := _faults(call, dem, band.grid)) is not None:
                beside = faults_path(target)
                # Staged first, so moved last: a grid that cannot be put in place leaves no fault file.
                write_faults(call.stage(beside), chosen, faults.lines, faults.names, note, negate=negate)
                call.results["FAULTS_FILE"] = str(beside)
                call.progress.info(f"The fault file, {beside.name}, has {counted(len(faults.lines), 'line')}.")
                if any(faults.names) and not chosen.has_names:
                    call.progress.info(f"{chosen.title} has no place for the faults' names. ZMap+ keeps them.")
            with call.stage(target).open("wb") as file:
                values = Values(band, dem.name(), call.progress.part(0, 0.15), negate=negate)
                chosen.write_grid(file, values, note, call.progress.part(0.15, 1))
        call.progress.info(
            f"The {chosen.title} grid has {values.grid.columns:,} × {values.grid.rows:,} nodes, with values from "
            f"{values.least:g} to {values.greatest:g}. {note}."
        )


def _faults(call: Call, dem: QgsRasterLayer, grid: Grid) -> DrawnFaults | None:
    """Read the faults of the DEM's horizon, in its CRS."""
    from ..inputs.horizons import faults_of_dem

    if not call.is_given("FAULTS"):
        return None
    faults = faults_of_dem(call, dem)
    lines = faults.lines
    if not len(lines):
        raise FaultGridError(f"{call.title('FAULTS')} holds no line or polygon for {dem.name()}. Leave it empty.")
    least, greatest = lines.boxes
    if not ((least <= grid.extent[2:]) & (greatest >= grid.extent[:2])).all(axis=1).any():
        call.progress.warn(f"No fault lies on {dem.name()}. Check the CRS of both layers.")
    return faults
