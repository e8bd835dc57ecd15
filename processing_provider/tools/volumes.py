"""faultgrid:volumes."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

from qgis.core import QgsProcessingContext, QgsProcessingFeedback

from ...algorithms.core.messages import FaultGridError
from .. import bed_parameters, parameters
from ..call import Call
from ..parameters import POLYGONS, Parameter, features, features_output, number, raster, report_output
from ..tool import Group, Tool

DENSEST = 25  # tonnes in a cubic metre; nothing is denser, so a greater figure is in another unit


class Volumes(Tool):
    """Measures a faulted bed."""

    tool_id = "volumes"
    title = "Volume and tonnage"
    toolbox_group = Group.RESULTS
    keywords = "gross rock volume, GRV, reserves, resources, tonnes, coal, lease, fault block, area-depth, contact"
    manual = """
        Measures the rock under a top, in each fault block or in each of some polygons.

        The rock reaches down to a base, or by a thickness, and only what is above the contact counts. A contact alone
        gives all the volume between it and the top. Wedges against dipping faults are counted, and a repeated section
        counts twice. Ground where a surface is missing is reported as "unmapped".

        The contact and thicknesses are given as the top's own values are. Areas and volumes are on the ground, in the
        map's unit, or in metres for degrees. Tonnage is in metric tonnes.
        """

    def declare(self) -> list[Parameter]:
        return [
            raster("TOP", "Top", "Heights or depths of the top of the bed."),
            raster("BASE", "Base", "On any grid. Give this, a thickness, or just a contact.", optional=True),
            raster("THICKNESS", "Thickness", "A raster of vertical thickness, in place of a base.", optional=True),
            number("EVEN_THICKNESS", "Even thickness", "One vertical thickness, in the top's unit.", minValue=0),
            *bed_parameters.faults(),
            number("CONTACT", "Contact", "Only rock above this level counts. A depth, if the top holds depths."),
            features("AREAS", "Areas", "Polygons such as leases. Empty means the top's fault blocks.", [POLYGONS]),
            number("DENSITY", "Density", "In t/m³, which is g/cm³, whatever the map's unit.", minValue=0),
            *parameters.depth(),
            bed_parameters.lower_sheets(),
            features_output(
                "OUTPUT",
                "Volumes",
                "Each block or area, with area, volume, mean_thickness, tonnage and unmapped.",
                POLYGONS,
            ),
            report_output("The totals, with area and volume against depth."),
        ]

    def checkParameterValues(self, parameters: dict[str, Any], context: QgsProcessingContext) -> tuple[bool, Any]:
        return super().checkParameterValues(_with_even_thickness(parameters), context)

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        return super().processAlgorithm(_with_even_thickness(parameters), context, feedback)

    def execute(self, call: Call) -> None:
        from ...algorithms.api.rock import measure_volumes
        from ..inputs.beds import pixel_areas, read_areas, read_bed, read_thickness
        from ..outputs.volumes import write_volumes

        floors = [key for key in ("BASE", "THICKNESS", "EVEN_THICKNESS") if call.is_given(key)]
        if len(floors) > 1:
            raise FaultGridError(f"Give {call.title(floors[0])} or {call.title(floors[1])}, and not both.")
        if (density := call.number("DENSITY")) is not None and not 0 < density <= DENSEST:
            raise FaultGridError(f"{call.title('DENSITY')} is {density:g}. Give it in t/m³, such as 1.35 for coal.")
        report, stack = call.output_file("REPORT"), read_bed(call, "TOP")
        contact, areas, warnings = call.number("CONTACT"), read_areas(call, stack.crs), []

        def warn(message: str) -> None:
            call.progress.warn(message)
            warnings.append(message)

        measure = partial(
            measure_volumes,
            thickness=read_thickness(call, stack),
            contact=None if contact is None else contact * stack.scales[0],
            areas=None if areas is None else areas.lines,
            pixel_areas=pixel_areas(stack),
        )
        volumes = replace(call.progress.part(0.1, 0.9), warn=warn).run(measure, *stack.horizons)
        write_volumes(call, stack, volumes, areas, report, warnings)


def _with_even_thickness(parameters: dict[str, Any]) -> dict[str, Any]:
    """Take a number that a script gives for THICKNESS as it is meant."""
    try:
        return parameters | {"EVEN_THICKNESS": float(parameters["THICKNESS"]), "THICKNESS": None}
    except (KeyError, TypeError, ValueError):
        return parameters
