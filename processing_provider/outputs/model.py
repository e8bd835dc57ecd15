"""A model to layers and files: its horizons, thicknesses, misties, fault surfaces and mesh."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

import numpy as np
from qgis.core import Qgis, QgsCoordinateReferenceSystem, QgsProcessingContext, QgsProcessingUtils

from ...algorithms.core.grid import Surface
from ...algorithms.core.messages import FaultGridError, counted, place
from ...algorithms.core.progress import Progress
from ...algorithms.framework.cutoffs import Cutoffs, cutoff_lines
from ...algorithms.framework.fault_surfaces import build_sections, section_polygons, thinned
from ...algorithms.io.file_names import file_stem, told_apart
from ...algorithms.io.meshes import Coordinates, encoder_for, write_mesh
from ...algorithms.io.rasters import RasterFile, band_description, writing_raster
from ...algorithms.io.wkb import encode_lines, encode_points, encode_triangles
from ...algorithms.stacks.member import Member
from ...algorithms.stacks.ordering import thickness
from ...algorithms.stacks.stack import misties
from .. import styles
from ..call import Call, Style
from ..crs import length_unit, wkt_of
from ..inputs.layers import read_table, usual_field
from ..view3d import styles as model_styles
from .layers import write_features

LOWER_SHEETS = "lower"  # a folder of their own, so that a list of the horizons' files holds only horizons


def write_horizons(call: Call, members: list[Member], crs: QgsCoordinateReferenceSystem) -> None:
    """Write OUTPUT, and list its rasters in DEMS."""
    names, surfaces = [member.name for member in members], [member.surface for member in members]
    call.progress.info(f"From the top down: {', '.join(names)}.")
    style = styles.surface(is_depth=call.flag("DEPTH"))
    call.results["DEMS"] = _write_folder(call, "OUTPUT", names, surfaces, crs, style)


def write_thickness(call: Call, members: list[Member], crs: QgsCoordinateReferenceSystem) -> None:
    """Write THICKNESS, if it is wanted."""
    if not call.is_given("THICKNESS"):
        return
    if len(members) < 2:
        call.progress.warn(f"There is only one horizon, so {call.title('THICKNESS')} holds nothing.")
    names = [f"{upper.name}-{lower.name}" for upper, lower in pairwise(members)]
    step = -1 if call.flag("DEPTH") else 1
    surfaces = (Surface(pair[0].surface.grid, thickness(*pair[::step])) for pair in pairwise(members))
    _write_folder(call, "THICKNESS", names, surfaces, crs, styles.distances)


def write_misties(call: Call, members: list[Member], crs: QgsCoordinateReferenceSystem) -> None:
    """Write MISTIES, if it is wanted."""
    if not call.is_given("MISTIES"):
        return
    tops, model, horizons = misties(members)
    residuals = model - tops.z
    columns = {
        "well": _well_names(call, tops.ids.tolist(), crs),
        "feature": tops.ids,
        "horizon": horizons,
        "height": tops.z,
        "model": model,
        "residual": residuals,
    }
    write_features(call, "MISTIES", Qgis.WkbType.Point, crs, encode_points(tops.xy), columns, styles.misties)
    if not np.isnan(residuals).all():
        worst = np.nanargmax(np.abs(residuals))
        call.progress.info(
            f"The greatest mistie of {counted(len(tops), 'point')} is {residuals[worst]:.3g}, on {horizons[worst]} at "
            f"{place(tops.xy[worst])}."
        )


def _well_names(call: Call, features: list[int], crs: QgsCoordinateReferenceSystem) -> np.ndarray:
    source = call.features("POINTS")
    field = "" if source is None else usual_field(call, source, "WELL_FIELD", "name")
    if source is None or not field:
        return np.full(len(features), None, object)
    table = read_table(call, source, [field], crs)
    names = dict(zip(table.feature_ids.tolist(), table.texts(field)))
    return np.array([names[feature] for feature in features], object)


def _write_folder(
    call: Call, key: str, names: list[str], surfaces: Iterable[Surface], crs: QgsCoordinateReferenceSystem, style: Style
) -> list[str]:
    """Write a raster for each name, have QGIS load them in that order as a group, and return their paths."""
    folder = Path(call.algorithm.parameterAsFileOutput(call.parameters, key, call.context))
    files = [folder / f"{stem}.tif" for stem in told_apart(map(file_stem, names))]
    for position, (name, path, surface) in enumerate(zip(names, files, surfaces)):
        with writing_raster(_stage_own(call, path, name), surface.grid, wkt_of(crs), call.progress) as writer:
            writer.describe(name)
            writer.write(surface.grid.window, surface.heights)
            if surface.lower is not None:
                lower = folder / LOWER_SHEETS / path.name
                writer.link_lower_sheet(path, lower)
                with writing_raster(_stage_own(call, lower, name), surface.grid, wkt_of(crs), call.progress) as beneath:
                    beneath.describe(name)
                    beneath.write(surface.grid.window, surface.lower)
        if project := call.context.project():
            output = "DEMS" if key == "OUTPUT" else key
            details = QgsProcessingContext.LayerDetails(name, project, output, QgsProcessingUtils.LayerHint.Raster)
            details.forceName, details.layerSortKey = True, -position
            details.groupName = call.algorithm.parameterDefinition(key).description()
            call.context.addLayerToLoadOnCompletion(str(path), details)
            call.style_when_loaded(str(path), style)
    call.results[key] = str(folder)
    return list(map(str, files))


def _stage_own(call: Call, path: Path, name: str) -> Path:
    """Stage a raster in a folder. The user chose only the folder, so only an earlier result may be replaced."""
    if path.is_file() and band_description(RasterFile(str(path))).casefold() != name.casefold():
        raise FaultGridError(f"{path} was not made by this tool, and would be lost. Move it, or choose another folder.")
    call.progress.check()
    return call.stage(path)


def write_sections(
    call: Call,
    key: str,
    cutoffs: Cutoffs,
    crs: QgsCoordinateReferenceSystem,
    progress: Progress,
    *,
    may_be_empty: bool = False,
) -> None:
    """Write a polygon for each triangle, if the output is wanted."""
    if call.is_given(key):
        sections = progress.part(0, 0.3).run(build_sections, progress.run(thinned, cutoffs))
        if not (may_be_empty or any(len(section.triangles) for section in sections)):
            raise FaultGridError("No fault offsets a DEM. Check that the faults lie on the DEMs, and the CRS of each.")
        corners, columns = section_polygons(cutoffs, sections)
        write_features(call, key, Qgis.WkbType.PolygonZ, crs, encode_triangles(corners), columns, model_styles.sections)
        faults = {section.sheet.fault for section in sections if len(section.triangles)}
        call.progress.info(f"Made {counted(len(faults), 'fault surface')} of {counted(len(corners), 'triangle')}.")


def write_cutoffs(call: Call, key: str, cutoffs: Cutoffs, crs: QgsCoordinateReferenceSystem) -> None:
    """Write a 3D line for each cutoff, if the output is wanted."""
    if call.is_given(key):
        lines, columns = cutoff_lines(cutoffs)
        geometries = encode_lines(lines, with_z=True)
        write_features(call, key, Qgis.WkbType.LineStringZ, crs, geometries, columns, model_styles.cutoffs)


def mesh_file(call: Call, key: str) -> Path | None:
    """Return where to write a mesh, or None if it is not wanted. A name with no known format is refused at once."""
    if not call.is_given(key):
        return None
    call.results[key] = call.algorithm.parameterAsFileOutput(call.parameters, key, call.context)
    encoder_for(Path(call.results[key]))
    return call.stage(Path(call.results[key]))


def write_model(
    path: Path,
    cutoffs: Cutoffs,
    crs: QgsCoordinateReferenceSystem,
    tolerance: float | None,
    progress: Progress,
) -> None:
    """Write the horizons and faults as a mesh. Degrees become metres from the middle, or it would be a needle."""
    from ...algorithms.framework.mesh import model_parts

    sections = progress.part(0, 0.05).run(build_sections, cutoffs)
    parts = progress.part(0.05, 0.7).run(model_parts, cutoffs, sections, tolerance)
    if not parts:
        raise FaultGridError("No DEM has four neighbouring cells with values, so there is nothing to mesh.")
    coordinates = f"in {crs.userFriendlyIdentifier() if crs.isValid() else 'map units'}"
    if crs.isGeographic():
        scale = cutoffs.stack.scale
        middle = np.round(parts[0].vertices.mean(axis=0) / scale, 4) * (1, 1, 0)
        parts = [part._replace(vertices=part.vertices - middle * scale) for part in parts]
        coordinates = (
            f"in metres east and north of {place(middle[:2])} in {crs.userFriendlyIdentifier()}, "
            f"at {scale[0]:.3f} and {scale[1]:.3f} to a degree"
        )
    write_mesh(path, parts, Coordinates(coordinates, length_unit(crs) or "m"), progress.part(0.7, 1))
    triangles = sum(len(part.triangles) for part in parts)
    progress.info(f"The mesh has {counted(len(parts), 'part')} and {counted(triangles, 'triangle')}, {coordinates}.")
