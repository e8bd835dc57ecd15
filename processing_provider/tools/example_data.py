"""faultgrid:exampledata."""

from __future__ import annotations

from collections.abc import Sequence, Sized
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsProcessingContext,
    QgsProcessingUtils,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from ...algorithms.core.messages import FaultGridError
from .. import styles
from ..call import Call, Style
from ..crs import intact
from ..parameters import Parameter, file_output
from ..requirements import missing_library
from ..tool import Group, Tool

if TYPE_CHECKING:
    from ...algorithms.gridding.contour_map import ContourMap
    from ...algorithms.synthetic import Field
    from ..outputs.layers import Columns

    Table = tuple[list[bytes], Columns]

NEXT_STEP = (
    'Next, run "Contours and faults to DEM" with top_contours, top_faults and top_wells. The layers contours, faults '
    'and wells hold all three horizons, for "Build horizon model".'
)


class ExampleData(Tool):
    """Writes the example field."""

    tool_id = "exampledata"
    title = "Create example data"
    toolbox_group = Group.PREPARE
    keywords = "sample, demo, tutorial, synthetic, try"
    layers_written = ("contours", "faults", "wells", "top_contours", "top_faults", "top_wells")
    manual = f"""
        Writes a small generated field to try the other tools on.

        It is a faulted dome with three horizons and eight wells. Fault A crosses the map, B branches from it, D and E
        die out, and FAULTAGE_C1 and FAULTAGE_C2 bound a fault zone. Heights are metres above sea level.

        {NEXT_STEP}
        """

    def declare(self) -> list[Parameter]:
        help_text = "Holds contours, faults and wells, for all horizons and for the top one alone."
        return [file_output("OUTPUT", "Example data", help_text, "GeoPackage (*.gpkg)")]

    def prepareAlgorithm(self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: object) -> bool:
        """Have QGIS meet the CRS on the main thread, or it would lose its WKT for the session: see crs.py."""
        if not missing_library():
            from ...algorithms.synthetic import CRS

            QgsCoordinateReferenceSystem(CRS)
        return True

    def execute(self, call: Call) -> None:
        from ...algorithms.synthetic import CRS, example_field

        target = Path(call.algorithm.parameterAsFileOutput(call.parameters, "OUTPUT", call.context))
        if target.suffix.lower() != ".gpkg":
            raise FaultGridError(f"{target.name} cannot hold several layers. Give the output a name ending in .gpkg.")
        path, field = call.stage(target), example_field()
        maps = [field.contour_map(number) for number in range(len(field.horizons))]
        for prefix, chosen in (("", maps), ("top_", maps[:1])):
            for order, (name, kind, style, table) in enumerate(_layers(field, chosen)):
                _write_layer(call, path, prefix + name, kind, intact(QgsCoordinateReferenceSystem(CRS)), table)
                _load_layer(call, target, prefix + name, style, order, is_top=bool(prefix))
        call.results["OUTPUT"] = str(target)
        call.progress.info(NEXT_STEP)


def _layers(field: Field, maps: list[ContourMap]) -> list[tuple[str, Qgis.WkbType, Style, Table]]:
    """Return each layer's name, type, style and features, for the maps of the uppermost horizons."""
    import numpy as np

    from ...algorithms.core.shapes import Lines, Points
    from ...algorithms.io.wkb import encode_lines, encode_points

    def table(geometries: list[bytes], parts: Sequence[Sized], **columns: np.ndarray) -> Table:
        return geometries, {**columns, "horizon": np.repeat(field.horizons[: len(parts)], list(map(len, parts)))}

    contours, faults, wells = zip(*((each.contours, each.faults, each.points) for each in maps), strict=True)
    lines, traces = Lines.joined(*contours), Lines.joined(*(each.lines for each in faults))
    tops = Points.joined(*wells)
    contour_table = table(encode_lines(lines), contours, height=lines.heights)
    fault_table = table(encode_lines(traces), faults, name=np.concatenate([each.names for each in faults]))
    well_table = table(encode_points(tops.xy), wells, name=np.array([*field.wells])[tops.ids], height=tops.z.round(2))
    return [
        ("contours", Qgis.WkbType.LineString, styles.contours, contour_table),
        ("faults", Qgis.WkbType.LineString, styles.faults, fault_table),
        ("wells", Qgis.WkbType.Point, styles.wells, well_table),
    ]


def _write_layer(
    call: Call, path: Path, name: str, kind: Qgis.WkbType, crs: QgsCoordinateReferenceSystem, table: Table
) -> None:
    from ..outputs.layers import add_features, fields_for

    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.layerName = "GPKG", name
    if path.exists():
        options.actionOnExistingFile = QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
    transforms = call.context.transformContext()
    writer = QgsVectorFileWriter.create(str(path), fields_for(table[1]), kind, crs, transforms, options)
    try:
        if writer.hasError() != QgsVectorFileWriter.WriterError.NoError:
            raise FaultGridError(f"Cannot write {path.name}: {writer.errorMessage()}. Check the free space.")
        add_features(call.next_stretch(), writer, *table)
    finally:
        del writer  # closes the file, even while a traceback holds this frame


def _load_layer(call: Call, target: Path, name: str, style: Style, order: int, *, is_top: bool) -> None:
    """Have QGIS load a layer. Three horizons drawn at once are a tangle, so only the top one is switched on."""
    project, source = call.context.project(), f"{target}|layername={name}"
    if project is None:
        return

    def dress(layer: QgsVectorLayer) -> None:
        style(layer)
        if node := project.layerTreeRoot().findLayer(layer):
            node.setItemVisibilityChecked(is_top)

    details = QgsProcessingContext.LayerDetails(name, project, name, QgsProcessingUtils.LayerHint.Vector)
    details.forceName, details.layerSortKey = True, order
    details.groupName = "Example: top horizon" if is_top else "Example: all horizons"
    call.context.addLayerToLoadOnCompletion(source, details)
    call.style_when_loaded(source, dress)
