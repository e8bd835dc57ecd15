"""faultgrid:tracemap."""

from __future__ import annotations

from qgis.core import Qgis

from ...algorithms.core.messages import counted
from .. import tracing_styles
from ..call import Call
from ..parameters import LINES, POINTS, POLYGONS, Parameter, by_default, colour, features, features_output, raster
from ..tool import Group, Tool


class TraceMap(Tool):
    """Turns a scanned map into contour lines."""

    tool_id = "tracemap"
    title = "Trace contours from a scan"
    toolbox_group = Group.PREPARE
    keywords = "scan, trace, vectorise, vectorize, digitise, digitize, raster to vector, paper map, centre line, r2v"
    manual = """
        Traces every contour of a scanned map as one smooth line.

        It finds the contours' ink and the width of their lines by itself. Each line is carried across its labels, its
        dashes, and the roads, streams and grid lines that cross it. Lettering, frames, hatching and symbols are left
        out. The field "index" marks the thick contours.

        A gap is left open rather than joined wrongly. "Doubts" marks each place to look at, the worst first. Then give
        the lines their heights with "Assign heights to contours".

        Scan at 300 dpi or more, and draw a mask round the map to leave out its legend. To trace faults, pick their red
        or black as the colour. Then give them as "Faults" when you trace the contours.
        """

    def declare(self) -> list[Parameter]:
        return [
            raster("INPUT", "Scan", "Colour, paletted, grey or 1-bit. It need not be georeferenced."),
            colour("COLOR", "Ink colour", "Pick it from the middle of a thick line. Empty finds the contours' ink."),
            features("MASK", "Mask", "Only what lies inside these polygons is traced.", [POLYGONS]),
            features("FAULTS", "Faults", "Contours stop at these, and their own ink is left out.", [LINES, POLYGONS]),
            features_output("OUTPUT", "Traced contours", 'Lines, with "index" true for the thick ones.', LINES),
            by_default(
                features_output(
                    "DOUBTS", "Doubts", 'Places to look at, with "rank", "kind" and "message".', POINTS, optional=True
                )
            ),
        ]

    def execute(self, call: Call) -> None:
        from dataclasses import replace

        import numpy as np

        from ...algorithms.api.tracing import trace_map
        from ...algorithms.io.scans import read_scan
        from ...algorithms.io.wkb import encode_lines, encode_points
        from ..inputs.horizons import gdal_source
        from ..inputs.tracing import read_colour, read_outlines
        from ..outputs.layers import write_features

        layer, ink = call.raster("INPUT"), read_colour(call, "COLOR")
        crs = layer.crs()
        mask, faults = (read_outlines(call, key, crs) for key in ("MASK", "FAULTS"))
        scan = read_scan(gdal_source(layer), layer.name(), mask.xy, call.progress.part(0, 0.05))
        mask, faults = (replace(lines, xy=scan.to_cells(lines.xy)) for lines in (mask, faults))
        lines, is_index, doubts = call.progress.part(0.05, 0.95).run(trace_map, scan.pixels, ink, mask, faults)
        shapes, style = encode_lines(replace(lines, xy=scan.to_map(lines.xy))), tracing_styles.traced
        write_features(call, "OUTPUT", Qgis.WkbType.LineString, crs, shapes, {"index": is_index}, style)
        columns = {"rank": np.arange(len(doubts.xy)) + 1, "kind": doubts.kind, "message": doubts.messages}
        places = encode_points(scan.to_map(doubts.xy))
        write_features(call, "DOUBTS", Qgis.WkbType.Point, crs, places, columns, tracing_styles.doubts)
        thick, doubted = is_index.sum(), counted(len(places), "doubt")
        call.progress.info(f"Traced {counted(len(lines), 'line')}, {thick:,} of them thick, with {doubted}.")
