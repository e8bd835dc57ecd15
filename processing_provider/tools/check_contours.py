"""faultgrid:checkcontours."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsField,
    QgsFields,
)
from qgis.PyQt.QtCore import QMetaType

from ...algorithms.checks.findings import Finding, Kind
from ...algorithms.core.messages import counted
from .. import styles
from ..call import Call
from ..parameters import POINTS, Parameter, advanced, features_output, report_output
from ..tool import Group, Tool
from .contours_to_dem import ContoursToDem

if TYPE_CHECKING:
    from ...algorithms.gridding.contour_map import ContourMap

FIELDS = {
    "kind": QMetaType.Type.QString,
    "message": QMetaType.Type.QString,
    "feature": QMetaType.Type.LongLong,
    "likely": QMetaType.Type.Double,
}
WITHOUT_EFFECT = ("MAX_DISTANCE", "FILL_FAULT_ZONES")  # accepted, so that one set of inputs serves both tools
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
        from ...algorithms.checks.accuracy import measure_accuracy
        from ...algorithms.checks.full import check_map
        from ...algorithms.checks.points import without_strays
        from ...algorithms.gridding.pipeline import Method, Settings
        from ...algorithms.reports.check_report import write_report
        from ..inputs.contour_map import map_crs, read_grid, read_map, with_terrain

        report, crs = call.output_file("REPORT"), map_crs(call)
        as_read = with_terrain(call, read_map(call, crs), crs)
        contour_map, strays = without_strays(as_read)
        grid = read_grid(call, contour_map, crs)
        checked = call.progress.part(0.1, 0.6).run(check_map, contour_map, _heightless(call, as_read, crs), grid)
        findings = sorted(strays + checked.findings, key=lambda finding: list(Kind).index(finding.kind))
        _log(call, findings)
        _write(call, findings, crs)
        if report:
            settings = Settings(Method(call.choice("METHOD")), call.number("TENSION"))
            accuracy = call.progress.part(0.8, 1).run(measure_accuracy, checked.sheets[0], checked.from_above, settings)
            name = next(
                source.sourceName() for key in ("CONTOURS", "POINTS") if (source := call.features(key)) is not None
            )
            write_report(report, name, contour_map, grid, findings, accuracy)


def _heightless(call: Call, contour_map: ContourMap, crs: QgsCoordinateReferenceSystem) -> ContourMap:
    """Read the features that were left out of the map for want of a height."""
    from dataclasses import replace

    import numpy as np

    from ...algorithms.gridding.contour_map import ContourMap
    from ..inputs.layers import read_table

    heightless = ContourMap()
    for key, name, kind in (("CONTOURS", "contours", "lines"), ("POINTS", "points", "points")):
        used = getattr(contour_map, name).ids
        if (source := call.features(key)) is not None and source.featureCount() != np.count_nonzero(np.diff(used)) + 1:
            table = read_table(call, source, [], crs)
            shapes = table.by_feature_id(getattr(table, kind))
            heightless = replace(heightless, **{name: shapes.take(~np.isin(shapes.ids, used))})
    return heightless


def _log(call: Call, findings: list[Finding]) -> None:
    if not findings:
        call.progress.info("No mistakes found.")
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
