"""faultgrid:buildmodel."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingContext,
    QgsProcessingOutputMultipleLayers,
    QgsProcessingParameterFolderDestination,
    QgsProcessingUtils,
)

from ...algorithms.errors import FaultGridError, listing
from .. import map_parameters, model_parameters, styles
from ..call import Call
from ..parameters import POLYGONS, Parameter, advanced, explained, features_output, field, file_output
from ..tool import Group, Tool

if TYPE_CHECKING:
    from ...algorithms.contour_map import ContourMap
    from ...algorithms.grid import Grid, Surface

UNNAMED = "horizon"  # what a model of one horizon with no name calls it
MAX_CELLS = 500_000_000  # in all the horizons, which are held in memory together


class BuildModel(Tool):
    """Grids a stack of horizons and joins their faults."""

    tool_id = "buildmodel"
    title = "Build horizon model"
    toolbox_group = Group.FAULTS
    keywords = "3D, stack, horizons, structural model, framework, fault surfaces, mesh"
    manual = """
        Grids several horizons on one grid and joins their faults into 3D surfaces.

        A field in each layer says which horizon a feature belongs to. A feature that names none belongs to all, so
        faults with no horizon field cut every horizon in the same place. Faults of one name are joined between
        horizons. The outputs of the DXF import go straight in.

        The folder gets one GeoTIFF for each horizon, named after it. With depths, these hold depths too; the fault
        sections and the mesh always have Z up.
        """

    def declare(self) -> list[Parameter]:
        usual = 'Empty means the field "horizon", if any.'
        return [
            *map_parameters.contours(),
            field("HORIZON_FIELD", "Contour horizon field", f"The horizon of each contour. {usual}", "CONTOURS"),
            *map_parameters.faults(),
            field("FAULT_HORIZON_FIELD", "Fault horizon field", f"The horizon of each fault line. {usual}", "FAULTS"),
            *map_parameters.points(),
            field("POINTS_HORIZON_FIELD", "Point horizon field", f"The horizon of each point. {usual}", "POINTS"),
            *map_parameters.grid(),
            model_parameters.depth(),
            *advanced(model_parameters.tolerance()),
            explained(
                QgsProcessingParameterFolderDestination("OUTPUT", "Horizons"), "A folder of <horizon>.tif files."
            ),
            _by_default(
                features_output(
                    "SECTIONS", "Fault sections", "A 3D polygon for each triangle.", POLYGONS, optional=True
                )
            ),
            file_output("MESH", "Mesh", "A .glb, .obj, .ply or .ts file.", model_parameters.MESH_FILES, optional=True),
        ]

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        super().initAlgorithm(configuration)
        self.addOutput(QgsProcessingOutputMultipleLayers("DEMS", "Horizon rasters"))

    def execute(self, call: Call) -> None:
        from ...algorithms.faults.cutoffs import find_cutoffs
        from ...algorithms.grid import Surface
        from ...algorithms.gridding.stack import grid_stack
        from ...algorithms.model.horizon import Horizon
        from ...algorithms.model.parts import require_meshable
        from ..map_in import map_crs
        from ..model_out import mesh_file, write_model, write_sections

        mesh, tolerance, crs = mesh_file(call, "MESH"), call.number("TOLERANCE"), map_crs(call)
        maps = _read_maps(call, crs)
        grid = _common_grid(call, maps, crs)
        if mesh:
            require_meshable([grid.window.size] * len(maps), tolerance)
        surfaces = grid_stack(maps, grid, call.progress.part(0.05, 0.6))
        sign = -1 if call.flag("DEPTH") else 1
        _write_horizons(call, surfaces, crs, sign)
        if mesh or call.is_given("SECTIONS"):
            horizons = [Horizon(name, Surface(grid, sign * surfaces[name].heights), maps[name].faults) for name in maps]
            cutoffs = find_cutoffs(horizons, call.progress.part(0.62, 0.7))
            write_sections(call, "SECTIONS", cutoffs, crs, call.progress.part(0.7, 0.8), may_be_empty=True)
            if mesh:
                write_model(mesh, cutoffs, crs, tolerance, call.progress.part(0.8, 1))


def _by_default(output: Any) -> Parameter:
    output.setCreateByDefault(True)
    return output


def _read_maps(call: Call, crs: QgsCoordinateReferenceSystem) -> dict[str, ContourMap]:
    from ..map_in import read_horizons

    maps = {name or UNNAMED: contour_map for name, contour_map in read_horizons(call, crs).items()}
    with_data = {name: each for name, each in maps.items() if len(each.contours) or len(each.points)}
    empty = [name for name in maps if name not in with_data]
    if not with_data or not empty:
        return maps
    mismatch = f"Faults lie on {listing(empty)}, but the contours and points are on {listing(with_data)}."
    if not all(len(each.faults) for each in with_data.values()):  # most likely those faults were meant for it
        raise FaultGridError(f"{mismatch} Spell each horizon alike in every layer, or filter those faults out.")
    call.progress.warn(f"{mismatch} Those faults are left out.")
    return with_data


def _common_grid(call: Call, maps: dict[str, ContourMap], crs: QgsCoordinateReferenceSystem) -> Grid:
    """Lay one grid over the data of all the horizons, by default with the pixel that the most detailed one needs."""
    import numpy as np

    from ...algorithms.gridding.layout import choose_grid, extent_of, require_at_most
    from ...algorithms.progress import Progress
    from ...algorithms.shapes import Lines, Points
    from ..map_in import read_grid

    detailed = max(maps.values(), key=lambda each: (each.contours.lengths.sum(), len(each.points)))
    if not call.is_given("EXTENT"):
        contours = Lines.joined(*(each.contours for each in maps.values()))
        points = Points.joined(*(each.points for each in maps.values()))
        choose_grid(replace(detailed, contours=contours, points=points), None, None, Progress())  # refuses stray data
        diagonal = np.reshape(extent_of(np.vstack([contours.xy, points.xy])), (2, 2))
        detailed = replace(detailed, boundary=Lines.of([diagonal]))
    grid = read_grid(call, detailed, crs)
    require_at_most(grid, MAX_CELLS // len(maps), f" for each of {len(maps)} horizons")
    return grid


def _write_horizons(call: Call, surfaces: dict[str, Surface], crs: QgsCoordinateReferenceSystem, sign: int) -> None:
    """Write the folder, list its rasters from the top down in DEMS, and have QGIS load them in that order."""
    import numpy as np

    from ...algorithms.formats.names import distinct, file_stem
    from ...algorithms.formats.raster import writing_raster

    folder = Path(call.algorithm.parameterAsFileOutput(call.parameters, "OUTPUT", call.context))
    files = {name: folder / f"{stem}.tif" for name, stem in zip(surfaces, distinct(map(file_stem, surfaces)))}
    from_top = sorted(surfaces, key=lambda name: -sign * np.nanmean(surfaces[name].heights))
    for position, name in enumerate(from_top):
        grid = surfaces[name].grid
        with writing_raster(call.stage(files[name]), grid, crs.toWkt(), call.progress) as writer:
            writer.describe(name)
            writer.write(grid.window, surfaces[name].heights)
        if project := call.context.project():
            details = QgsProcessingContext.LayerDetails(name, project, "DEMS", QgsProcessingUtils.LayerHint.Raster)
            details.forceName, details.layerSortKey, details.groupName = True, -position, "Horizons"
            call.context.addLayerToLoadOnCompletion(str(files[name]), details)
            call.style_when_loaded(str(files[name]), styles.heights)
    call.results.update(OUTPUT=str(folder), DEMS=[str(files[name]) for name in from_top])
