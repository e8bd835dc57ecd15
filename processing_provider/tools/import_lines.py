"""faultgrid:importlines."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    Qgis,
    QgsFillSymbol,
    QgsProcessingParameterCrs,
    QgsProcessingParameterFile,
    QgsSingleSymbolRenderer,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ...algorithms.core.messages import counted
from .. import styles
from ..call import Call
from ..parameters import Parameter, choice, explained, features_output
from ..tool import Group, Tool

LINE_FILES = "Line files (*.bln *.BLN *.zmap *.dat *.pol *.irap *.lin *.xyz *.txt);;All files (*.*)"


class ImportLines(Tool):
    """Reads the line files of mapping and reservoir software into a layer that the other tools take as it is."""

    tool_id = "importlines"
    title = "Import lines from BLN, ZMap+ or IRAP"
    toolbox_group = Group.EXCHANGE
    keywords = "Surfer, Petrel, RMS, Zycor, blanking, pol, fault polygons, contours, convert"
    manual = """
        Reads contours, faults or fault polygons from a Surfer BLN, ZMap+ or IRAP/RMS text file.

        The format is told from the content. Each line becomes a feature with its name and, if it is level, its height.
        Heights are also kept as Z. Null markers, such as 999 and 1e30, end a line or leave a height empty.

        Read fault polygons as polygons, so that they are gridded as fault zones. Open ones are closed, and a ring
        inside another of the same name and height becomes a hole.
        """

    def declare(self) -> list[Parameter]:
        return [
            explained(
                QgsProcessingParameterFile("INPUT", "Line file", fileFilter=LINE_FILES),
                "Surfer BLN, ZMap+ lines, or IRAP/RMS polygons in ASCII.",
            ),
            explained(
                QgsProcessingParameterCrs("CRS", "CRS of the file", optional=True),
                "These formats have none of their own. Coordinates are not changed.",
            ),
            choice(
                "KIND", "Read as", "Lines for contours and fault traces; polygons for zones.", ["Lines", "Polygons"]
            ),
            features_output("OUTPUT", "Lines", "With name and height.", Qgis.ProcessingSourceType.VectorAnyGeometry),
        ]

    def execute(self, call: Call) -> None:
        import numpy as np

        from ...algorithms.io.text.import_lines import closed, levels, read_lines, shells_of
        from ...algorithms.io.wkb import encode_lines, encode_polygons
        from ..outputs.layers import write_features

        path = Path(self.parameterAsFile(call.parameters, "INPUT", call.context))
        lines, names, format_title = read_lines(path, call.progress.part(0, 0.7))
        with_z = not np.isnan(lines.z).all()
        if call.choice("KIND"):
            rings = closed(lines, path.name, call.progress)
            outer = shells_of(rings, names[rings.ids])
            lines, geometries = rings.take(np.unique(outer)), encode_polygons(rings, outer, with_z=with_z)
            noun, kind, style = "polygon", Qgis.WkbType.Polygon, _style_zones
        else:
            geometries, noun, kind = encode_lines(lines, with_z=with_z), "line", Qgis.WkbType.LineString
            style = styles.contours if np.nan_to_num(levels(lines)).any() else styles.faults
        names, heights = names[lines.ids], levels(lines)
        columns = {"name": np.array([name or None for name in names], object), "height": heights}
        kind = QgsWkbTypes.addZ(kind) if with_z else kind
        write_features(call, "OUTPUT", kind, call.crs("CRS"), geometries, columns, style)
        if call.context.willLoadLayerOnCompletion(call.results["OUTPUT"]):
            call.context.layerToLoadOnCompletionDetails(call.results["OUTPUT"]).name = path.stem
        call.progress.info(
            f"Read {counted(len(lines), noun)} from {path.name} as {format_title}. Level, and so with a height: "
            f"{np.isfinite(heights).sum():,}."
        )


def _style_zones(layer: QgsVectorLayer) -> None:
    styles.faults(layer)
    colour = styles.FAULT_COLOUR
    symbol = QgsFillSymbol.createSimple({"color": colour.replace("#", "#50"), "outline_color": colour})
    layer.setRenderer(QgsSingleSymbolRenderer(symbol))
