"""faultgrid:checkcontours."""

from __future__ import annotations

from collections import Counter
from functools import partial
from typing import TYPE_CHECKING

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsField,
    QgsFields,
)
from qgis.PyQt.QtCore import QMetaType

from ...algorithms.checks.findings import Finding
from ...algorithms.core.messages import counted
from .. import styles
from ..call import Call
from ..parameters import POINTS, Parameter, advanced, features_output, report_output
from ..tool import Group, Tool
from .contours_to_dem import ContoursToDem

if TYPE_CHECKING:
    from ...algorithms.core.grid import Shapes
    from ...algorithms.core.shapes import Lines, Points
    from ...algorithms.gridding.contour_map import ContourMap

FIELDS = {
    "kind": QMetaType.Type.QString,
    "message": QMetaType.Type.QString,
    "feature": QMetaType.Type.LongLong,
    "likely": QMetaType.Type.Double,
}
WITHOUT_EFFECT = ("MAX_DISTANCE", "FILL_FAULT_ZONES", "EXTRAPOLATE")  # so that one set of inputs serves both tools
RARELY_NEEDED = ("BOUNDARY", "EXTENT", "METHOD")


class CheckContours(Tool):
    """Marks the mistakes in a map."""

    tool_id = "checkcontours"
    title = "Check contours and faults"
    toolbox_group = Group.PREPARE
    keywords = "validate, quality, errors, mislabelled, crossing, topology, cross-validation, accuracy"
    manual = """
        Marks the mistakes in a contour map, and reports how accurately it can be gridded.

        It finds contours that cross, heights that disagree with their neighbours (with the likely value), missing
        heights, contours that run through a fault, gaps between faults, blocks with no data, stray vertices, and
        points that disagree with the contours. A step across a fault is not a mistake.

        Give it the inputs that you would give to "Contours and faults to DEM". It changes none of them.

        The report adds the fit to the data and a hold-out error, from a quick trial surface made without a fifth of
        the data. The method and the tension affect only that trial.
        """

    def declare(self) -> list[Parameter]:
        inputs = [parameter for parameter in ContoursToDem().declare() if not parameter.isDestination()]
        for parameter in inputs:
            if parameter.name() in WITHOUT_EFFECT:
                parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Hidden)
        advanced(*(parameter for parameter in inputs if parameter.name() in RARELY_NEEDED))
        return [
            *inputs,
            features_output(
                "OUTPUT", "Findings", "A point for each, with its kind, message, feature id and likely height.", POINTS
            ),
            report_output("A summary with a map and the accuracy."),
        ]

    def execute(self, call: Call) -> None:
        from ...algorithms.api.maps import check
        from ...algorithms.gridding.pipeline import Method, Settings
        from ...algorithms.reports.check_report import write_report
        from ..inputs.contour_map import map_crs, read_layout, read_map

        report, crs = call.output_file("REPORT"), map_crs(call)
        contour_map = read_map(call, crs)
        with_heightless = partial(check, heightless=_heightless(call, contour_map, crs))
        found = call.progress.part(0.1, 0.6).run(with_heightless, contour_map, read_layout(call, crs))
        _log(call, found.findings, found.caution)
        _write(call, found.findings, crs)
        if report:
            settings = Settings(Method(call.choice("METHOD")), call.number("TENSION"))
            accuracy = call.progress.part(0.8, 1).run(found.accuracy, settings)
            name = next(
                source.sourceName() for key in ("CONTOURS", "POINTS") if (source := call.features(key)) is not None
            )
            write_report(report, name, found.contour_map, found.grid, found.findings, accuracy, found.caution)


def _heightless(call: Call, contour_map: ContourMap, crs: QgsCoordinateReferenceSystem) -> tuple[Lines, Points]:
    """Read the features that were left out of the map for want of a height."""
    import numpy as np

    from ..inputs.layers import read_table

    def left_out(key: str, kind: str, used: Shapes) -> Shapes:
        if (source := call.features(key)) is None or source.featureCount() == np.count_nonzero(np.diff(used.ids)) + 1:
            return type(used)()
        table = read_table(call, source, [], crs)
        shapes = table.by_feature_id(getattr(table, kind))
        return shapes.take(~np.isin(shapes.ids, used.ids))

    return left_out("CONTOURS", "lines", contour_map.contours), left_out("POINTS", "points", contour_map.points)


def _log(call: Call, findings: list[Finding], caution: str) -> None:
    if caution:
        call.progress.warn(caution)
    elif not findings:
        call.progress.info("No mistakes found.")
    if not findings:
        return
    counts = ", ".join(f"{kind.value}: {count:,}" for kind, count in Counter(each.kind for each in findings).items())
    call.progress.warn(f"{counted(len(findings), 'finding')} ({counts}).")


def _write(call: Call, findings: list[Finding], crs: QgsCoordinateReferenceSystem) -> None:
    import numpy as np

    from ...algorithms.io.wkb import encode_points
    from ..outputs.layers import write_features

    fields = QgsFields()
    for name, kind in FIELDS.items():
        fields.append(QgsField(name, kind))
    rows = np.array([(each.kind.value, each.message, each.feature, each.likely_height) for each in findings], object)
    columns = dict(zip(FIELDS, rows.reshape(-1, len(FIELDS)).T, strict=True))
    places = encode_points(np.reshape([each.xy for each in findings], (-1, 2)))
    write_features(call, "OUTPUT", Qgis.WkbType.Point, crs, places, columns, styles.findings, fields)
