"""A gridded stack, listed from the top down, to folders of rasters."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from qgis.core import QgsCoordinateReferenceSystem, QgsProcessingContext, QgsProcessingUtils

from ...algorithms.core.arrays import Floats
from ...algorithms.core.grid import Grid
from ...algorithms.core.messages import FaultGridError
from ...algorithms.io.file_names import file_stem, told_apart
from ...algorithms.io.rasters import RasterFile, band_description, writing_raster
from ...algorithms.stacks.mapped_horizon import MappedHorizon
from ...algorithms.stacks.ordering import thickness
from .. import styles
from ..call import Call, Style
from ..crs import wkt_of
from ..inputs.units import stated_meaning

LOWER_SHEETS = "lower"  # a folder of their own, so that a list of the horizons' files holds only horizons


def write_horizons(call: Call, members: list[MappedHorizon], crs: QgsCoordinateReferenceSystem) -> None:
    """Write OUTPUT, and list its rasters in DEMS."""
    names = [member.name for member in members]
    given = ((each.horizon.grid, call.as_given(each.heights), each.horizon.lower_sheet) for each in members)
    call.progress.info(f"From the top down: {', '.join(names)}.")
    style = styles.surface(is_depth=call.is_depth)
    call.results["DEMS"] = _write_folder(call, "OUTPUT", names, given, crs, style)


def write_thickness(call: Call, members: list[MappedHorizon], crs: QgsCoordinateReferenceSystem) -> None:
    """Write THICKNESS, if it is wanted."""
    if not call.is_given("THICKNESS"):
        return
    if len(members) < 2:
        call.progress.warn(f"There is only one horizon, so {call.title('THICKNESS')} holds nothing.")
    names = [f"{upper.name}-{lower.name}" for upper, lower in pairwise(members)]
    surfaces = ((upper.horizon.grid, thickness(upper, lower), None) for upper, lower in pairwise(members))
    _write_folder(call, "THICKNESS", names, surfaces, crs, styles.distances)


def _write_folder(
    call: Call,
    key: str,
    names: list[str],
    rasters: Iterable[tuple[Grid, Floats, Floats | None]],
    crs: QgsCoordinateReferenceSystem,
    style: Style,
) -> list[str]:
    """Write a raster for each name, have QGIS load them in that order as a group, and return their paths."""
    folder = Path(call.algorithm.parameterAsFileOutput(call.parameters, key, call.context))
    files = [folder / f"{stem}.tif" for stem in told_apart(map(file_stem, names))]
    meaning = stated_meaning(call)._replace(is_depth=call.is_depth and key == "OUTPUT")
    for position, (name, path, (grid, values, footwall)) in enumerate(zip(names, files, rasters)):
        with writing_raster(_stage_own(call, path, name), grid, wkt_of(crs), call.progress) as writer:
            writer.describe(name)
            writer.record(meaning)
            writer.write(grid.window, values)
            if footwall is not None:
                lower = folder / LOWER_SHEETS / path.name
                writer.link_lower_sheet(path, lower)
                with writing_raster(_stage_own(call, lower, name), grid, wkt_of(crs), call.progress) as lower_writer:
                    lower_writer.describe(name)
                    lower_writer.record(meaning)
                    lower_writer.write(grid.window, call.as_given(footwall))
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
