"""faultgrid:demtocontours."""

from __future__ import annotations

from qgis.core import Qgis

from ...algorithms.core.messages import counted
from .. import parameters, styles
from ..call import Call
from ..parameters import LINES, Parameter, advanced, features_output, number, raster
from ..tool import Group, Tool


class DemToContours(Tool):
    """Contours a faulted surface."""

    tool_id = "demtocontours"
    title = "DEM and faults to contours"
    toolbox_group = Group.SURFACES
    keywords = "contour, isoline, isohypse, isopach, structure map, barrier, cutoff"
    manual = """
        Draws contours that run right up to each fault and stop there.

        Each side of a fault is contoured from its own cells alone, so there is no bundle of lines along the fault and
        no gap before it. Nothing is drawn in a fault zone. Give the faults that the DEM was gridded with.

        Each line is whole from fault to fault, has greater values on its left, and holds its level in "height".
        """

    def declare(self) -> list[Parameter]:
        return [
            raster("INPUT", "DEM", "Heights, depths or thicknesses, in the first band."),
            *parameters.faults(),
            number("INTERVAL", "Contour interval", "Empty chooses a round one that gives 10 to 25 levels.", minValue=0),
            *advanced(number("OFFSET", "Offset", "Levels lie this far above the multiples of the interval.", 0)),
            features_output("OUTPUT", "Contours", 'Lines with the field "height".', LINES),
        ]

    def execute(self, call: Call) -> None:
        from ...algorithms.api.horizons import contour
        from ...algorithms.io.wkb import encode_lines
        from ..inputs.horizons import read_horizon
        from ..outputs.layers import write_features

        interval, offset = call.number("INTERVAL"), call.number("OFFSET") or 0
        lines = call.progress.part(0.1, 0.8).run(contour, read_horizon(call), interval, offset)
        crs, columns = call.raster("INPUT").crs(), {"height": lines.heights}
        write_features(call, "OUTPUT", Qgis.WkbType.LineString, crs, encode_lines(lines), columns, styles.contours)
        call.progress.info(f"Drew {counted(len(lines), 'contour')}.")
