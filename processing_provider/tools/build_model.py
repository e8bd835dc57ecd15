"""faultgrid:buildmodel."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingOutputMultipleLayers,
    QgsProcessingParameterFolderDestination,
)

from ...algorithms.core.messages import FaultGridError, listing
from .. import parameters
from ..call import Call
from ..parameters import (
    POINTS,
    POLYGONS,
    Parameter,
    advanced,
    by_default,
    explained,
    features_output,
    field,
    file_output,
    flag,
    number,
)
from ..tool import Group, Tool
from ..translation import translated

if TYPE_CHECKING:
    from ...algorithms.gridding.contour_map import ContourMap


class BuildModel(Tool):
    """Grids a stack of horizons and joins their faults."""

    tool_id = "buildmodel"
    title = "Build horizon model"
    toolbox_group = Group.FAULTS
    keywords = "3D, stack, horizons, structural model, framework, fault surfaces, mesh, isochore, thickness, well tops"
    manual = """
        Grids several horizons on one grid and joins their faults into 3D surfaces.

        A field in each layer says which horizon a feature belongs to. A feature that names none belongs to all, so
        faults with no horizon field cut every horizon in the same place. Faults of one name are joined between
        horizons. The outputs of the DXF import go straight in.

        The order of the horizons is found from their data. Where two cross within a fault block, the log says so and
        the worse-mapped one gives way. A horizon known only from well tops takes the shape and the faults of its
        best-mapped neighbour, and horizons that share wells are built through their thicknesses. A horizon may also
        come as a raster, such as one from seismic.

        The folder gets one GeoTIFF for each horizon, named after it. With depths, these hold depths too; the fault
        sections and the mesh always have Z up.
        """

    def declare(self) -> list[Parameter]:
        usual = 'Empty means the field "horizon", if any.'
        return [
            *parameters.contours(),
            field("HORIZON_FIELD", "Contour horizon field", f"The horizon of each contour. {usual}", "CONTOURS"),
            *parameters.points(),
            field("POINTS_HORIZON_FIELD", "Point horizon field", f"The horizon of each point. {usual}", "POINTS"),
            parameters.rasters(
                "GRIDS",
                "Gridded horizons",
                "Rasters, each named after its horizon. One is tied to the points of that horizon.",
                optional=True,
            ),
            *parameters.faults(),
            field("FAULT_HORIZON_FIELD", "Fault horizon field", f"The horizon of each fault line. {usual}", "FAULTS"),
            *parameters.throw(),
            *parameters.depth(),
            parameters.boundary(),
            *parameters.grid(),
            number(
                "MIN_THICKNESS",
                "Minimum thickness",
                "Keeps horizons at least this far apart.",
                minValue=0,
                maxValue=1e6,
            ),
            *advanced(
                flag("KEEP_ORDER", "Keep horizons in order", "If off, crossings are only reported.", default=True),
                flag(
                    "CONFORM",
                    "Well-only horizons follow a neighbour",
                    "If off, each horizon is gridded from its own data alone, as suits an unconformity.",
                    default=True,
                ),
                parameters.point_error(),
                *parameters.bounds(),
                parameters.max_distance(),
                parameters.well_name(),
                parameters.tolerance(),
            ),
            explained(
                QgsProcessingParameterFolderDestination("OUTPUT", "Horizons"), "A folder of <horizon>.tif files."
            ),
            by_default(
                features_output(
                    "SECTIONS", "Fault sections", "A 3D polygon for each triangle.", POLYGONS, optional=True
                )
            ),
            file_output("MESH", "Mesh", "A .glb, .obj, .ply or .ts file.", parameters.MESH_FILES, optional=True),
            explained(
                QgsProcessingParameterFolderDestination("THICKNESS", "Thickness", optional=True, createByDefault=False),
                "A folder with the vertical thickness of each unit, as <upper>-<lower>.tif.",
            ),
            features_output("MISTIES", "Misties", "Each point, with the model less its height.", POINTS, optional=True),
        ]

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        super().initAlgorithm(configuration)
        self.addOutput(QgsProcessingOutputMultipleLayers("DEMS", translated("Horizon rasters")))

    def execute(self, call: Call) -> None:
        from ...algorithms.api.horizons import Model
        from ...algorithms.api.maps import build_model
        from ...algorithms.framework.mesh import require_meshable
        from ...algorithms.gridding.extent_and_pixel import common_grid
        from ...algorithms.gridding.pipeline import Settings
        from ...algorithms.stacks.stack import Rules
        from ..inputs.contour_map import map_crs, read_layout
        from ..inputs.horizons import read_grids
        from ..inputs.units import height_scale, stated_meaning, true_to_ground
        from ..outputs.misties import write_misties
        from ..outputs.model import mesh_file, write_model, write_sections
        from ..outputs.stack import write_horizons, write_thickness

        if call.number("MIN_THICKNESS") and not call.flag("KEEP_ORDER"):
            raise FaultGridError(f"{call.title('MIN_THICKNESS')} needs {call.title('KEEP_ORDER')} on. Change one.")
        rules = Rules(call.flag("CONFORM"), call.flag("KEEP_ORDER"), call.number("MIN_THICKNESS") or 0)
        mesh, tolerance, crs = mesh_file(call, "MESH"), call.number("TOLERANCE"), map_crs(call)
        settings = Settings(max_distance=call.number("MAX_DISTANCE") or None, point_error=call.number("POINT_ERROR"))
        rasters = read_grids(call, crs)
        maps = _read_maps(call, crs, [each.name for each in rasters])
        layout = read_layout(call, crs)
        if mesh:
            grid = common_grid(list(maps.values()), layout, call.progress.unseen(), [each.grid for each in rasters])
            require_meshable([grid.window.size] * len(maps), tolerance)
        model = call.progress.part(0.05, 0.6).run(partial(build_model, rasters=rasters), maps, layout, rules, settings)
        write_horizons(call, model.mapped, crs)
        write_thickness(call, model.mapped, crs)
        write_misties(call, model.mapped, crs)
        scale = abs(height_scale(stated_meaning(call), crs))
        model = Model([true_to_ground(horizon, scale, crs) for horizon in model.horizons])
        write_sections(call, "SECTIONS", model, crs, call.progress.part(0.62, 0.8), may_be_empty=True)
        if mesh:
            write_model(mesh, model, crs, tolerance and tolerance * scale, call.progress.part(0.8, 1))


def _read_maps(call: Call, crs: QgsCoordinateReferenceSystem, gridded: list[str]) -> dict[str, ContourMap]:
    from ..inputs.contour_map import UNNAMED, read_horizons

    maps = {name or UNNAMED: contour_map for name, contour_map in read_horizons(call, crs, gridded=gridded).items()}
    with_data = {name: each for name, each in maps.items() if len(each.contours) or len(each.points) or name in gridded}
    empty = [name for name in maps if name not in with_data]
    if not with_data or not empty:
        return maps
    mismatch = f"Faults lie on {listing(empty)}, but the contours and points are on {listing(with_data)}."
    # Most likely those faults were meant for a horizon that has none, unless that one is to inherit some.
    contoured = [each for each in with_data.values() if len(each.contours)]
    if not all(len(each.faults) for each in contoured or with_data.values()):
        raise FaultGridError(f"{mismatch} Spell each horizon alike in every layer, or filter those faults out.")
    call.progress.warn(f"{mismatch} Left out {listing(empty)}: to model a horizon, give it at least one well top.")
    return with_data
