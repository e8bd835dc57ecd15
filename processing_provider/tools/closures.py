"""faultgrid:closures."""

from __future__ import annotations

from functools import partial

from qgis.core import Qgis

from ...algorithms.core.messages import counted
from .. import bed_parameters, parameters, result_styles
from ..call import Call
from ..parameters import POINTS, POLYGONS, Parameter, by_default, features_output, flag, number, raster
from ..tool import Group, Tool


class Closures(Tool):
    """Finds traps and basins on a faulted surface."""

    tool_id = "closures"
    title = "Find closures"
    toolbox_group = Group.RESULTS
    keywords = "trap, spill point, crest, prospect, lead, four-way, fault seal, basin, sink, depression, storage"
    manual = """
        Finds each closed high, down to the level at which it spills.

        Unless the faults seal, fluid crosses one where the reservoir touches itself or, with no base, wherever it can
        rise to the other side. Highs that join above their spill level are one closure.

        "on_fault" marks a closure that rests against a fault, and "off_map" one that spills at the edge of the mapped
        ground, and so may be larger. Levels and relief are given as the surface's own values are. Areas and volumes
        are on the ground, in the map's unit, or in metres for degrees.
        """

    def declare(self) -> list[Parameter]:
        return [
            raster("INPUT", "Top", "Heights or depths of the top of the reservoir, or of any surface."),
            raster("BASE", "Base", "Limits the volume, and where fluid can cross a fault.", optional=True),
            *bed_parameters.faults(),
            flag("SEALING", "Faults seal", "No fluid crosses any fault."),
            flag("LOWS", "Find basins instead", "Where a dense fluid collects. Given a base, that is on the base."),
            number(
                "MIN_RELIEF",
                "Least relief",
                "In the surface's unit. Empty leaves out only closures that are too low and small for the pixels.",
                minValue=0,
            ),
            *parameters.depth(),
            bed_parameters.lower_sheets(),
            features_output(
                "OUTPUT",
                "Closures",
                "Polygons with closure, crest, spill, relief, area, volume, on_fault, fault_level, off_map and "
                "spills_at.",
                POLYGONS,
            ),
            by_default(
                features_output(
                    "POINTS", "Crests and spill points", "With closure, kind and level.", POINTS, optional=True
                )
            ),
        ]

    def execute(self, call: Call) -> None:
        import numpy as np

        from ...algorithms.api.rock import find_closures
        from ...algorithms.io.wkb import encode_points
        from ..inputs.beds import pixel_areas, read_bed
        from ..outputs.layers import write_features, write_regions

        stack, least = read_bed(call, "INPUT"), call.number("MIN_RELIEF")
        scale = stack.scales[0]
        find = partial(
            find_closures,
            sealing=call.flag("SEALING"),
            lows=call.flag("LOWS"),
            min_relief=None if least is None else least * abs(scale),
            pixel_areas=pixel_areas(stack),
        )
        found = call.progress.part(0.1, 0.9).run(find, *stack.horizons)
        numbers = np.arange(1, len(found.crests) + 1, dtype=np.int64)
        columns = {"closure": numbers, **found.table, "relief": found.table["relief"] / abs(scale)}
        columns |= {name: found.table[name] / scale + 0 for name in ("crest", "spill", "fault_level")}
        write_regions(call, "OUTPUT", stack.crs, found.outlines, columns, result_styles.closures)
        points = {
            "closure": np.tile(numbers, 2),
            "kind": np.array(["crest", "spill"], object).repeat(len(numbers)),
            "level": np.append(columns["crest"], columns["spill"]),
        }
        places = encode_points(np.vstack([found.crests, found.spill_points]))
        write_features(call, "POINTS", Qgis.WkbType.Point, stack.crs, places, points, result_styles.spill_points)
        if found.shallow:
            call.progress.info(
                f"Left out {counted(found.shallow, 'closure')} with a relief of {found.min_relief / abs(scale):.3g} "
                f"or less. To see them, lower {call.title('MIN_RELIEF')}."
            )
        if call.flag("SEALING") and not any(len(each.network) for each in stack.horizons):
            call.progress.warn(f"There is no fault to seal. Give them in {call.title('FAULTS')}.")
        at = -1 if call.flag("LOWS") else 0
        kind = ("basin" if call.flag("LOWS") else "closure", "depths" if stack.scales[at] < 0 else "heights")
        report = call.progress.info if len(numbers) else call.progress.warn
        report(f"Found {counted(len(numbers), kind[0])} on {stack.horizons[at].name}, read as {kind[1]}.")
