"""faultgrid:faultsymbols."""

from __future__ import annotations

from qgis.core import Qgis

from ...algorithms.core.messages import FaultGridError, counted
from .. import bed_parameters, parameters, result_styles
from ..call import Call
from ..crs import wkt_of
from ..parameters import LINES, Parameter, by_default, features_output, raster, raster_output
from ..tool import Group, Tool


class FaultSymbols(Tool):
    """Draws faults as a structure map has them."""

    tool_id = "faultsymbols"
    title = "Fault symbols"
    toolbox_group = Group.RESULTS
    keywords = "structure map, ticks, teeth, barbs, hachures, downthrown, thrust, fault gap, throw label, hillshade"
    manual = """
        Draws faults with ticks on the downthrown side, teeth on thrusts, and their gaps filled.

        The side comes from the DEM, so it does not matter which way a fault was drawn. Each fault is labelled with its
        name and its greatest throw, in the DEM's own unit. The footwall's cutoff under a thrust is dashed.

        The hillshade takes no slope across a fault, and is exaggerated to suit the relief.
        """

    def declare(self) -> list[Parameter]:
        return [
            raster("INPUT", "DEM", "Heights or depths, in the first band."),
            *parameters.faults(),
            *parameters.depth(),
            bed_parameters.lower_sheets(),
            features_output(
                "OUTPUT", "Fault symbols", "Lines with fault, name, kind and throw. Marks go on the right.", LINES
            ),
            by_default(
                raster_output("HILLSHADE", "Hillshade", "Grey, to multiply the DEM's colours by.", optional=True)
            ),
        ]

    def execute(self, call: Call) -> None:
        from ...algorithms.api.horizons import fault_symbols
        from ...algorithms.framework.normal_map import hillshade
        from ...algorithms.io.rasters import writing_raster
        from ...algorithms.io.wkb import encode_lines
        from ..inputs.horizons import read_stack
        from ..outputs.layers import write_features

        path = call.output_file("HILLSHADE", result_styles.hillshade)
        if not (path or call.is_given("FAULTS")):
            raise FaultGridError(f"Give the DEM's faults in {call.title('FAULTS')}.")
        stack = read_stack(call, [call.raster("INPUT")])
        (horizon,), style = stack.horizons, result_styles.fault_symbols(stack.unit)
        lines, columns = call.progress.part(0.1, 0.6).run(fault_symbols, horizon)
        columns["throw"] /= abs(stack.scales[0])
        write_features(call, "OUTPUT", Qgis.WkbType.LineString, stack.crs, encode_lines(lines), columns, style)
        call.progress.info(f"Drew {counted(len(set(columns['fault'])), 'fault')}.")
        if path:
            with writing_raster(
                path, horizon.grid, wkt_of(stack.crs), call.progress.part(0.98, 1), as_bytes=True
            ) as writer:
                for window, bands in hillshade(horizon.from_above, call.progress.part(0.8, 0.98)):
                    writer.write(window, bands[0])
