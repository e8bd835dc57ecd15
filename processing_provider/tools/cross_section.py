"""faultgrid:crosssection."""

from __future__ import annotations

from qgis.core import Qgis

from ...algorithms.core.messages import counted
from .. import parameters, result_styles
from ..call import Call
from ..crs import length_unit
from ..parameters import (
    LINES,
    Parameter,
    advanced,
    by_default,
    distance,
    features,
    features_output,
    field,
    file_output,
    number,
)
from ..tool import Group, Tool

MOST_DRAWN = 200  # sections; a browser struggles with many more figures


class CrossSection(Tool):
    """Cuts horizons and faults along lines."""

    tool_id = "crosssection"
    title = "Cross-section"
    toolbox_group = Group.RESULTS
    keywords = "profile, geological section, traverse, fence, apparent dip, well tops, SVG, figure"
    manual = """
        Draws a geological section through the horizons and faults along each line.

        Each horizon runs up to its cutoffs and stops. Faults have the dip that the section sees, the units between
        the horizons are filled, and a thrust repeats the section. A line may bend anywhere.

        Well tops near a line are projected square onto it. Each figure has its scales, a legend and a location map.
        Name the report .svg to edit it in a drawing program.
        """

    def declare(self) -> list[Parameter]:
        dems, *faults = parameters.stack(needs_faults=False)
        return [
            dems,
            features("LINES", "Section lines", "Each is drawn from its start, on the left.", [LINES], optional=False),
            field("NAME_FIELD", "Section name field", 'Empty means the field "name", or else A, B and so on.', "LINES"),
            *faults,
            *parameters.points(),
            distance(
                "MAX_DISTANCE",
                "Project points from within",
                "In map units; metres for degrees. Empty means a twentieth of each section's length.",
                "LINES",
            ),
            *advanced(
                parameters.well_name(),
                field("POINTS_HORIZON_FIELD", "Point horizon field", 'Empty means the field "horizon".', "POINTS"),
            ),
            number("Z_FACTOR", "Vertical exaggeration", "Empty chooses a round one that suits.", minValue=1e-3),
            features_output(
                "OUTPUT", "Section lines in 3D", "With section, kind, name, start, end and a fault's dip.", LINES
            ),
            by_default(
                file_output(
                    "REPORT",
                    "Report",
                    "A figure for each line.",
                    "HTML files (*.html);;SVG files (*.svg)",
                    optional=True,
                )
            ),
        ]

    def execute(self, call: Call) -> None:
        from ...algorithms.api.rock import cross_sections
        from ...algorithms.framework.rock.cross_section import from_top
        from ...algorithms.io.wkb import encode_lines
        from ...algorithms.reports.allan_diagram import Look
        from ...algorithms.reports.section_figure import Style, write_sections
        from ..inputs.horizons import read_stack
        from ..inputs.section_lines import read_reach, read_section_lines, read_tops
        from ..outputs.layers import write_features

        report, stack = call.output_file("REPORT"), read_stack(call)
        (lines, names), tops = read_section_lines(call, stack.crs), read_tops(call, stack)
        found = call.progress.part(0.1, 0.8).run(cross_sections, stack.horizons, lines)
        columns = {"section": names[found.section], **found.table}
        geometries = encode_lines(found.lines, with_z=True)
        write_features(call, "OUTPUT", Qgis.WkbType.LineStringZ, stack.crs, geometries, columns, result_styles.traces)
        call.progress.info(f"Cut {counted(len(found.sections), 'section')}.")
        if report:
            if len(found.sections) > MOST_DRAWN:
                call.progress.warn(f"The report shows the first {MOST_DRAWN} sections. Select the others to draw them.")
            numbers, sections = list(found.sections)[:MOST_DRAWN], list(found.sections.values())[:MOST_DRAWN]
            look = Look(found.framework.stack, from_top(sections), length_unit(stack.crs), stack.scales[0] < 0)
            style = Style(look, stack.scales[0], stack.unit, call.number("Z_FACTOR"), tops, read_reach(call, stack))
            shown = write_sections(report, sections, names[numbers].tolist(), style, call.progress.part(0.9, 1))
            if len(tops.xyz) and not any(shown):
                call.progress.warn(f"No point is near enough to a section. Raise {call.title('MAX_DISTANCE')}.")
