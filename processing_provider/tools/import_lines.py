"""faultgrid:importlines."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    Qgis,
    QgsFillSymbol,
    QgsProcessingParameterEnum,
    QgsSingleSymbolRenderer,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ...algorithms.core.messages import counted
from .. import styles
from ..call import Call
from ..inputs.exchange import crs_of_file, file_and_crs
from ..parameters import Parameter, explained, features_output
from ..tool import Group, Tool

LINE_FILES = "Line files (*.bln *.BLN *.zmap *.dat *.pol *.irap *.lin *.xyz *.txt)"
KINDS = ["Lines", "Polygons", "As the file says"]  # scripts give these by number
POLYGONS, AS_SAID = 1, 2


class ImportLines(Tool):
    """Reads the line files of mapping and reservoir software into a layer that the other tools take as it is."""

    tool_id = "importlines"
    title = "Import lines"
    toolbox_group = Group.EXCHANGE
    keywords = (
        "Surfer, BLN, ZMap+, IRAP, Petrel, RMS, Zycor, OpenWorks, Landmark, Charisma, blanking, pol, fault polygons, "
        "fault sticks, contours, convert"
    )
    manual = """
        Reads contours, faults, fault polygons or fault sticks from Surfer BLN, ZMap+, IRAP/RMS, OpenWorks or Charisma.

        The format is told from the content. Each line becomes a feature with its name and, if it is level, its height.
        Heights are also kept as Z. Null markers, such as 999 and 1e30, end a line or leave a height empty.

        Read fault polygons as polygons, so that they are gridded as fault zones; OpenWorks polygons are by default.
        Open ones are closed, and a ring inside another of the same name and height becomes a hole.

        If the file says that Z is seismic time, the log warns and height stays empty. Polygons then lose their Z.
        """

    def declare(self) -> list[Parameter]:
        return [
            *file_and_crs("Line file", "BLN, ZMap+, IRAP/RMS, OpenWorks or Charisma text, under any name.", LINE_FILES),
            explained(
                QgsProcessingParameterEnum("KIND", "Read as", KINDS, defaultValue=AS_SAID),
                "Lines for contours and fault traces; polygons for zones. A file that does not say gives lines.",
            ),
            features_output("OUTPUT", "Lines", "With name and height.", Qgis.ProcessingSourceType.VectorAnyGeometry),
        ]

    def execute(self, call: Call) -> None:
        import numpy as np

        from ...algorithms.io.text.import_lines import closed, levels, read_lines, shells_of
        from ...algorithms.io.wkb import encode_lines, encode_polygons
        from ..outputs.layers import write_features

        path = Path(self.parameterAsFile(call.parameters, "INPUT", call.context))
        found = read_lines(path, call.progress.part(0, 0.7))
        lines, names = found.lines, found.names
        with_z = not np.isnan(lines.z).all()
        if call.choice("KIND") == POLYGONS or (call.choice("KIND") == AS_SAID and found.holds == "polygons"):
            rings = closed(lines, path.name, call.progress)
            outer = shells_of(rings, names[rings.ids], found.may_be_hole[rings.ids])
            lines, geometries = rings.take(np.unique(outer)), encode_polygons(rings, outer, with_z=with_z)
            noun, kind, style = "polygon", Qgis.WkbType.Polygon, _style_zones
        else:
            geometries, noun, kind = encode_lines(lines, with_z=with_z), "line", Qgis.WkbType.LineString
            are_contours = found.holds == "lines" and np.nan_to_num(levels(lines)).any()
            style = styles.contours if are_contours else styles.faults
        names, is_time = names[lines.ids], found.is_time[lines.ids]
        heights = np.where(is_time, np.nan, levels(lines))
        columns = {"name": np.array([name or None for name in names], object), "height": heights}
        if with_z and is_time.any():
            columns["domain"] = np.where(is_time, "time", "depth").astype(object)
        kind = QgsWkbTypes.addZ(kind) if with_z else kind
        write_features(call, "OUTPUT", kind, crs_of_file(call, path.name, found.crs), geometries, columns, style)
        if call.context.willLoadLayerOnCompletion(call.results["OUTPUT"]):
            call.context.layerToLoadOnCompletionDetails(call.results["OUTPUT"]).name = path.stem
        call.progress.info(
            f"Read {counted(len(lines), noun)} from {path.name} as {found.format_title}. Level, and so with a height: "
            f"{np.isfinite(heights).sum():,}."
        )


def _style_zones(layer: QgsVectorLayer) -> None:
    styles.faults(layer)
    colour = styles.FAULT_COLOUR
    symbol = QgsFillSymbol.createSimple({"color": colour.replace("#", "#50"), "outline_color": colour})
    layer.setRenderer(QgsSingleSymbolRenderer(symbol))
