"""faultgrid:joincontours."""

from __future__ import annotations

from ...algorithms.core.messages import counted
from ..call import Call
from ..parameters import LINES, POLYGONS, Parameter, features, features_output, field
from ..tool import Group, Tool


class JoinContours(Tool):
    """Makes whole contours of pieces."""

    tool_id = "joincontours"
    title = "Join contours"
    toolbox_group = Group.PREPARE
    keywords = "merge, connect, broken, gap, dashes, label gap, edge matching, sheet edge, mosaic, dissolve"
    manual = """
        Joins the pieces of each contour into one line, across label gaps, dashes and sheet edges.

        The lines may come from anywhere, and need no heights: a piece is known by the way that it points and by its
        place among its neighbours. Pieces with different heights are never joined, and one with none takes that of
        its line. No join crosses a fault or another contour, and a doubtful gap is left open.

        For several sheets, put their lines in one layer first, with "Merge vector layers".

        Each line keeps the fields of its longest piece, and gains "height" and "pieces".
        """

    def declare(self) -> list[Parameter]:
        return [
            features("INPUT", "Contours", "Lines in pieces, with or without heights.", [LINES], optional=False),
            field("HEIGHT_FIELD", "Height field", 'Empty means the field "height", or else any Z but 0.', "INPUT"),
            features("FAULTS", "Faults", "Nothing is joined across these.", [LINES, POLYGONS]),
            features_output("OUTPUT", "Joined contours", 'Whole lines, with "height" and "pieces".', LINES),
        ]

    def execute(self, call: Call) -> None:
        from dataclasses import replace

        import numpy as np
        from qgis.core import Qgis

        from ...algorithms.api.tracing import join_contours
        from ...algorithms.core.arrays import least_in_each
        from ...algorithms.core.messages import FaultGridError
        from ...algorithms.io.wkb import encode_lines
        from .. import styles
        from ..inputs.labels import read_input
        from ..inputs.tracing import read_outlines
        from ..outputs.layers import with_fields_of, write_features

        source, table, heights = read_input(call)
        if not len(table.lines):
            raise FaultGridError(f"{call.title('INPUT')} holds no lines. Check which layer goes where.")
        crs, pieces = source.sourceCrs(), replace(table.lines, z=heights[table.lines.ids][table.lines.owner])
        faults = read_outlines(call, "FAULTS", crs)
        lines, line_of = call.progress.part(0.1, 0.8).run(join_contours, pieces, faults)
        by_id = {feature.id(): feature for feature in source.getFeatures()}
        chiefs = table.feature_ids[pieces.ids[least_in_each(line_of, -pieces.lengths)]]
        added = {"height": lines.heights, "pieces": np.bincount(line_of)}
        columns, fields = with_fields_of(source, [by_id[chief] for chief in chiefs.tolist()], added, is_copy=False)
        shapes = encode_lines(lines)
        write_features(call, "OUTPUT", Qgis.WkbType.LineString, crs, shapes, columns, styles.contours, fields)
        call.progress.info(f"Joined {counted(len(pieces), 'piece')} into {counted(len(lines), 'line')}.")
