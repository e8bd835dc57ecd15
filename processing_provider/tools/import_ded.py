"""faultgrid:importded."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProcessingParameterFile

from .. import styles
from ..call import Call
from ..parameters import Parameter, explained, raster_output
from ..tool import Group, Tool
from .export_ded import DED_FILES


class ImportDed(Tool):
    """Reads DED as a raster."""

    tool_id = "importded"
    title = "Import DED"
    toolbox_group = Group.EXCHANGE
    keywords = "MultiGen, Creator, Presagis, OpenFlight, terrain, simulation, elevation, convert, open"
    manual = """
        Reads a MultiGen Creator DED terrain file as a WGS 84 raster.

        Each post becomes the centre of a pixel. Several cells are joined at the finest spacing among them: coarser
        cells are interpolated, and ground that no cell covers is NoData.

        Dropping a .ded file on the QGIS window does the same, into a temporary layer.
        """

    def declare(self) -> list[Parameter]:
        return [
            explained(
                QgsProcessingParameterFile("INPUT", "DED file", fileFilter=f"{DED_FILES};;All files (*.*)"),
                "One or many cells, with the part code DMA1 or DED1.",
            ),
            raster_output("OUTPUT", "DEM", "Heights in metres: Int16, or Float32 if any are interpolated."),
        ]

    def execute(self, call: Call) -> None:
        from ...algorithms.io.ded.mosaic import import_ded

        source = Path(self.parameterAsFile(call.parameters, "INPUT", call.context))
        if target := call.output_file("OUTPUT", styles.heights):
            import_ded(source, target, call.progress)
