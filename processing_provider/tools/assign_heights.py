"""faultgrid:assignheights."""

from __future__ import annotations

from collections import Counter

from qgis.core import Qgis

from ...algorithms.core.messages import counted, listing
from .. import styles
from ..call import Call
from ..parameters import LINES, POINTS, POLYGONS, Parameter, features, features_output, field, number
from ..tool import Group, Tool


class AssignHeights(Tool):
    """Gives heights to traced lines and spot points."""

    tool_id = "assignheights"
    title = "Assign heights to contours"
    toolbox_group = Group.PREPARE
    keywords = "label, elevation, attribute, digitise, trace, annotation, text, transect, spot height"
    manual = """
        Gives heights to traced contours or spot points, from labels or from lines drawn across them.

        A label goes to the gap that it sits in, or else to the nearest line or point, and carries on across the gaps
        in that contour. A transect gives its start height to the first contour that it crosses, and adds the interval
        at each one after.

        Then the rest are counted, all together: four contours between the 100 and the 150 can only be 110 to 140. Past
        the last known contour the slope is taken to go on, and heights are marked "inferred". A field "index" that
        marks the thick contours helps. Nothing carries across a fault, and heights already known are kept.

        The output is the input with two more fields. "height_from" tells the source of each "height"; features marked
        "unknown" or "conflict" have none, and are drawn in red and purple.
        """

    def declare(self) -> list[Parameter]:
        return [
            features(
                "INPUT", "Contours or points", "Features that lack heights.", [LINES, POLYGONS, POINTS], optional=False
            ),
            field(
                "HEIGHT_FIELD", "Known height field", 'Empty means the field "height", or else any Z but 0.', "INPUT"
            ),
            features("FAULTS", "Faults", "Heights never carry across these.", [LINES, POLYGONS]),
            features("LABELS", "Labels", "Points on or beside the lines, such as a drawing's text.", [POINTS]),
            field(
                "LABEL_FIELD", "Label field", 'A number or text. Empty means "text" or "height", or else Z.', "LABELS"
            ),
            features("TRANSECTS", "Transects", "Lines drawn across the contours, all uphill or all downhill.", [LINES]),
            field(
                "START_FIELD",
                "Start height field",
                "The height of the first contour crossed. Without one, a transect counts from a known contour.",
                "TRANSECTS",
            ),
            number(
                "INTERVAL",
                "Contour interval",
                "Negative if heights fall along the transects. Without transects it may be left to the known heights.",
            ),
            features_output(
                "OUTPUT",
                "Contours with heights",
                'The input, with "height" and "height_from".',
                Qgis.ProcessingSourceType.VectorAnyGeometry,
            ),
        ]

    def execute(self, call: Call) -> None:
        from ...algorithms.contours.assign_heights import Source, assign_heights
        from ..inputs.labels import read_clues, read_input
        from ..outputs.layers import copy_features

        source, table, given = read_input(call)
        clues = read_clues(call, source.sourceCrs(), table, given)
        result = call.progress.part(0.1, 0.8).run(assign_heights, table.lines, table.points, given, clues)
        counts = ", ".join(f"{name}: {count:,}" for name, count in Counter(result.sources).most_common())
        call.progress.info(f"Heights by source: {counts}.")
        for name, problem in (("conflict", "the clues disagree"), ("unknown", "nothing gives a height")):
            if len(ids := table.feature_ids[result.sources == name]):
                call.progress.warn(
                    f'Marked {counted(len(ids), "feature")} "{name}", as {problem}: {listing(ids.tolist())}.'
                )
        added = {"height": result.heights, "height_from": result.sources}
        copy_features(call, "OUTPUT", source, table.feature_ids, added, styles.height_sources, Source.UNKNOWN.value)
