"""faultgrid:faultsections."""

from __future__ import annotations

from .. import parameters
from ..call import Call
from ..parameters import LINES, POLYGONS, Parameter, features_output
from ..tool import Group, Tool


class FaultSections(Tool):
    """Builds fault surfaces from gridded horizons."""

    tool_id = "faultsections"
    title = "Fault sections"
    toolbox_group = Group.FAULTS
    keywords = "fault surface, fault plane, cutoff, scarp, footwall, hanging wall, 3D, triangles"
    manual = """
        Builds each fault's surface in 3D from the places where it cuts the horizons.

        A fault has two cutoff lines on each horizon, whose heights are extrapolated from their own side only. The
        cutoffs of one name are joined by triangles into one surface. One horizon alone gives its scarps.

        A fault may be a line, a pair named FAULTAGE_x1 and FAULTAGE_x2, or a polygon, and may differ from one
        horizon to the next. Lines may run either way and come in pieces. Faults with no name of their own are
        matched by place, strike and sense of throw. The log lists the matches, and faults with none.
        """

    def declare(self) -> list[Parameter]:
        return [
            *parameters.stack(),
            features_output(
                "OUTPUT",
                "Fault sections",
                "A 3D polygon for each triangle, with fault, upper, lower, dip, dip_direction and area.",
                POLYGONS,
            ),
            features_output("CUTOFFS", "Cutoffs", "3D lines with fault, horizon and side.", LINES, optional=True),
        ]

    def execute(self, call: Call) -> None:
        from ...algorithms.api.horizons import Model
        from ..inputs.horizons import read_stack
        from ..outputs.model import write_cutoffs, write_sections

        horizons, crs, _ = read_stack(call)
        model = Model(horizons)
        write_sections(call, "OUTPUT", model, crs, call.progress.part(0.1, 0.6))
        write_cutoffs(call, "CUTOFFS", model, crs)
