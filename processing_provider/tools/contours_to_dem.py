"""faultgrid:contourstodem."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path

from .. import parameters, styles
from ..call import Call
from ..crs import wkt_of
from ..parameters import (
    LINES,
    POLYGONS,
    Parameter,
    advanced,
    choice,
    features,
    field,
    flag,
    number,
    raster_output,
)
from ..tool import Group, Tool


class ContoursToDem(Tool):
    """Grids one surface."""

    tool_id = "contourstodem"
    title = "Contours and faults to DEM"
    toolbox_group = Group.SURFACES
    keywords = "interpolate, grid, surface, horizon, structure map, barrier, topo to raster, spline"
    manual = """
        Grids contours and spot heights into a surface that breaks at faults.

        The default method keeps dip up to a fault, rounds summits, and stays between the contours, so that
        contouring the result gives the input back. It needs no tuning, and never removes closed hollows.

        Wells and picks are kriged, with the faults. Clean points are honoured and noisy ones averaged; the log says
        which. A pick at odds with its neighbours is named, and shapes only the ground close to it.

        A fault line is a barrier that may end anywhere; draw cliffs as faults too. A fault polygon is a fault zone,
        and so is the ground between lines named FAULTAGE_x1 and FAULTAGE_x2, or inside a closed line that holds no
        data. Fault zones, and blocks with no data, are NoData. So is ground outside the outline of the data, unless
        you give an extent or a boundary.

        A pair or polygon of the type "reverse" has both walls' contours inside it. The DEM then holds the upper sheet,
        and the lower sheet is a further output.

        Fault ends just short of another fault are joined to it, contours that run just past a fault are trimmed, and a
        shaky hand is smoothed out. The log reports each.
        """

    def declare(self) -> list[Parameter]:
        return [
            *parameters.contours(),
            *parameters.points(),
            *parameters.faults(),
            *parameters.throw(),
            *parameters.depth(),
            parameters.boundary(),
            *parameters.grid(),
            choice(
                "METHOD",
                "Method",
                "Smooth is the most accurate. The others are the published methods, which flatten summits.",
                ["Smooth", "Two nearest contours", "Quadrant weighted average", "Two nearest contours, smoothed"],
            ),
            *advanced(
                parameters.point_error(),
                *parameters.bounds(),
                parameters.max_distance(),
                number(
                    "TENSION",
                    "Tension",
                    "From 0, a stiff plate, to 1, a stretched membrane. Empty chooses it from the data.",
                    minValue=0,
                    maxValue=1,
                ),
                flag("FILL_FAULT_ZONES", "Fill fault zones", "Puts the fault face in fault zones, instead of NoData."),
                features(
                    "BREAKLINES", "Breaklines", "3D lines, such as road edges, where the surface may crease.", [LINES]
                ),
                features(
                    "STREAMS", "Streams", "2D lines, drawn either way. The surface never rises downstream.", [LINES]
                ),
                features("LAKES", "Lakes", "Polygons of level water. Data inside them are left out.", [POLYGONS]),
                field(
                    "LAKE_HEIGHT_FIELD", "Lake height field", "Where empty, it is estimated from the shore.", "LAKES"
                ),
            ),
            raster_output("OUTPUT", "DEM", "Float32 heights at pixel centres, in any format that GDAL writes."),
            raster_output(
                "ZONES",
                "Zones",
                "0 undefined, 1 surface, 2 fault zone, 3 inferred from a throw, 4 extrapolated.",
                optional=True,
            ),
            raster_output("DISTANCE", "Distance to data", "The shortest way round faults.", optional=True),
            raster_output(
                "ERROR", "Standard error", "How far a new well or survey is likely to be from each cell.", optional=True
            ),
            raster_output(
                "LOWER_SHEET", "Lower sheet", "The footwall under reverse faults; NoData elsewhere.", optional=True
            ),
        ]

    def execute(self, call: Call) -> None:
        from ...algorithms.api.maps import grid_in_strips
        from ...algorithms.gridding.pipeline import Method, Settings
        from ...algorithms.io.rasters import writing_raster
        from ..inputs.contour_map import map_crs, read_layout, read_map
        from ..inputs.units import stated_meaning

        style = styles.surface(is_depth=call.is_depth)
        paths = {
            "heights": call.output_file("OUTPUT", style),
            "zones": call.output_file("ZONES", styles.zones),
            "distance": call.output_file("DISTANCE", styles.distances),
            "error": call.output_file("ERROR", styles.distances),
            "lower_sheet": call.output_file("LOWER_SHEET", style),
        }
        settings = Settings(
            method=Method(call.choice("METHOD")),
            tension=call.number("TENSION"),
            fill_fault_zones=call.flag("FILL_FAULT_ZONES"),
            max_distance=call.number("MAX_DISTANCE") or None,
            with_distance=paths["distance"] is not None,
            point_error=call.number("POINT_ERROR"),
            with_error=paths["error"] is not None,
        )
        crs = map_crs(call)
        contour_map, layout = read_map(call, crs), read_layout(call, crs)
        network, strips = grid_in_strips(contour_map, layout, settings, progress=call.progress.part(0.05, 0.98))
        with ExitStack() as files:
            writers = {
                name: files.enter_context(
                    writing_raster(
                        path, network.grid, wkt_of(crs), call.progress.part(0.98, 1), as_bytes=name == "zones"
                    )
                )
                for name, path in paths.items()
                if path
            }
            meaning = stated_meaning(call)
            for name, each in {
                "heights": meaning,
                "lower_sheet": meaning,
                "error": meaning._replace(is_depth=False),
            }.items():
                if name in writers:
                    writers[name].record(each)
            if "lower_sheet" in writers and "heights" in writers:
                writers["heights"].link_lower_sheet(Path(call.results["OUTPUT"]), Path(call.results["LOWER_SHEET"]))
            for strip in strips:
                for name, writer in writers.items():
                    if (values := getattr(strip, name)) is not None:
                        writer.write(
                            strip.window, call.as_given(values) if name in ("heights", "lower_sheet") else values
                        )
            if "lower_sheet" in writers and strip.lower_sheet is None:
                writers["lower_sheet"].leave_empty()
                call.progress.info(
                    f"The lower sheet is empty, as no pair or polygon is reverse in {call.title('FAULT_TYPE_FIELD')}."
                )
