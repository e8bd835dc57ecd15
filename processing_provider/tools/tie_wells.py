"""faultgrid:tiewells."""

from __future__ import annotations

from .. import parameters, styles
from ..call import Call
from ..crs import wkt_of
from ..parameters import (
    POINTS,
    Parameter,
    advanced,
    by_default,
    distance,
    features,
    features_output,
    field,
    raster,
    raster_output,
)
from ..tool import Group, Tool


class TieWells(Tool):
    """Moves a surface to meet well tops."""

    tool_id = "tiewells"
    title = "Tie surface to wells"
    toolbox_group = Group.SURFACES
    keywords = "mistie, well tops, residual, correction, flex, adjust, calibrate, seismic, depth conversion"
    manual = """
        Moves a gridded surface, such as one from seismic, to pass through well tops.

        The misties are spread as a broad, smooth correction, and that is added to the surface. It does not cross
        faults, so a block with no well is left as it is. Far from the wells it levels off or, with a radius, dies out.

        The raster and the wells must both hold heights, or both depths. If the wells have a field "horizon" with
        several names, those of the raster's name are used.
        """

    def declare(self) -> list[Parameter]:
        return [
            raster("INPUT", "Surface", "Heights or depths, in the first band."),
            features("POINTS", "Wells", "The tops of this horizon.", [POINTS], optional=False),
            field("POINTS_HEIGHT_FIELD", "Well height field", parameters.HEIGHT_HELP, "POINTS"),
            *parameters.faults(),
            distance("RADIUS", "Radius", "How far each well bears. Empty means over its whole fault block.", "INPUT"),
            *advanced(parameters.well_name()),
            raster_output("OUTPUT", "Tied surface", "On the grid of the input."),
            by_default(
                features_output(
                    "MISTIES",
                    "Misties",
                    "Each well, with the surface less its top before and after.",
                    POINTS,
                    optional=True,
                )
            ),
        ]

    def execute(self, call: Call) -> None:
        from ...algorithms.api.maps import tie_to_wells
        from ...algorithms.io.rasters import recorded_meaning, writing_raster
        from ..inputs.horizons import gdal_source, read_horizon, read_wells
        from ..outputs.misties import write_ties

        meaning = recorded_meaning(gdal_source(dem := call.raster("INPUT")))
        path = call.output_file("OUTPUT", styles.surface(is_depth=meaning.is_depth))
        before, wells = read_horizon(call), read_wells(call, dem)
        after = call.progress.part(0.05, 0.9).run(tie_to_wells, before, wells, call.number("RADIUS") or None)
        if path:
            with writing_raster(path, after.grid, wkt_of(dem.crs()), call.progress.part(0.9, 1)) as writer:
                writer.describe(after.name)
                writer.record(meaning)
                writer.write(after.grid.window, after.heights)
        write_ties(call, wells, before, after, dem.crs())
