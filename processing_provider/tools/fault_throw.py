"""faultgrid:faultthrow."""

from __future__ import annotations

from qgis.core import Qgis

from ...algorithms.core.messages import counted
from .. import parameters, styles
from ..call import Call
from ..crs import length_unit
from ..parameters import POINTS, Parameter, features_output, report_output
from ..tool import Group, Tool


class FaultThrow(Tool):
    """Measures faults on gridded horizons."""

    tool_id = "faultthrow"
    title = "Fault throw and juxtaposition"
    toolbox_group = Group.FAULTS
    keywords = "throw profile, displacement, offset, heave, dip, Allan diagram, fault seal, contact area"
    manual = """
        Measures throw, heave and dip along each fault, and which units touch across it.

        Throw is the height of the left cutoff less that of the right, looking along the line as drawn: positive where
        the right-hand side is lower. A pair runs as its line 1, and a polygon northwards. Heave is the width of the
        gap between the cutoffs, and negative where they overlap.

        Where throw runs against that of the rest of the fault, the points have sign_change set and the log warns. This
        usually means a mapping mistake.

        A unit is the rock between two horizons, so juxtaposition needs two or more. The report has each fault's throw
        profile and Allan diagram.
        """

    def declare(self) -> list[Parameter]:
        return [
            *parameters.stack(),
            features_output(
                "OUTPUT",
                "Throw",
                "Points about a pixel apart, with fault, horizon, distance, throw, down_azimuth, heave, dip, "
                "sign_change and part.",
                POINTS,
            ),
            features_output(
                "JUXTAPOSITION",
                "Juxtaposition",
                "A table of contact areas, with fault, left_unit, right_unit, area and part.",
                Qgis.ProcessingSourceType.Vector,
                optional=True,
            ),
            report_output("Each fault's throw profile and Allan diagram."),
        ]

    def execute(self, call: Call) -> None:
        from ...algorithms.api.horizons import measure_throw
        from ...algorithms.io.wkb import encode_points
        from ...algorithms.reports.throw_report import write_report
        from ..inputs.horizons import read_stack
        from ..outputs.layers import write_features

        report, (horizons, crs, scales) = call.output_file("REPORT"), read_stack(call)
        throw = call.progress.part(0.1, 0.6).run(measure_throw, horizons)
        write_features(call, "OUTPUT", Qgis.WkbType.Point, crs, encode_points(throw.xy), throw.table, styles.throw)
        in_unit = f", in {length_unit(crs)}" * bool(length_unit(crs))
        names = {fault.fault for fault in throw.faults}
        call.progress.info(f"Measured {counted(len(names), 'fault')} at {counted(len(throw.xy), 'point')}{in_unit}.")
        if call.is_given("JUXTAPOSITION"):
            contacts = throw.juxtaposition()
            write_features(call, "JUXTAPOSITION", Qgis.WkbType.NoGeometry, crs, None, contacts)
            if not len(contacts["area"]):
                call.progress.warn(f"{call.title('JUXTAPOSITION')} is empty: it needs a fault that cuts two horizons.")
        if report:
            stack, progress = throw.framework.stack, call.progress.part(0.8, 1)
            write_report(report, stack, throw.faults, length_unit(crs), progress, is_depth=max(scales) < 0)
