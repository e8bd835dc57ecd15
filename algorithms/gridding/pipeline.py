"""The whole job for one horizon: tidy the map, grid it by the chosen method, and blank what is not surface."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from ..checks.quick import warn_of_mistakes
from ..core.arrays import Floats
from ..core.grid import Grid, Surface
from ..core.messages import FaultGridError
from ..core.progress import Progress
from ..core.shapes import Lines
from ..faults.overlaps import Overlaps, find_overlaps
from ..geometry.polygons import Cover
from .averages import distance, quadrants, two_nearest
from .constraints.lakes import with_lake_levels
from .constraints.streams import Streams
from .contour_map import ContourMap
from .extent_and_pixel import require_at_most
from .fault_blocks import Blocks
from .reverse_faults import Overlay, Sheets, split_sheets
from .solver.solve import contour_crossings, smooth_strips
from .tidying import Scene, prepare
from .voids import fill_voids
from .zones import Strip, Strips, classified, within_blocks

MAX_CELLS_IN_MEMORY = 400_000_000  # for the options that need the whole raster at once
CELLS_AT_ONCE = 1 << 22  # in a strip of such a raster; bounds the temporary arrays of the last step


class Method(Enum):
    """The ways to grid."""

    SMOOTH = 0
    TWO_NEAREST = 1
    QUADRANTS = 2


@dataclass(frozen=True)
class Settings:
    """The choices beside the map and the grid."""

    method: Method = Method.SMOOTH
    tension: float | None = None  # from 0 to 1; None chooses it from the data
    fill_fault_zones: bool = False
    max_distance: float | None = None  # on the ground
    with_distance: bool = False
    use_bands: bool = True  # off only to measure what the bands gain

    @property
    def needs_distance(self) -> bool:
        return self.with_distance or self.max_distance is not None


def grid_surface(contour_map: ContourMap, grid: Grid, settings: Settings, progress: Progress) -> Surface:
    """Grid a map into one array."""
    return surface_of(grid_strips(contour_map, grid, settings, progress), grid)


def surface_of(strips: Iterator[Strip], grid: Grid) -> Surface:
    """Put all of a grid's strips together."""
    upper, lower = zip(*((strip.heights, strip.lower) for strip in strips))
    return Surface(grid, np.vstack(upper), None if lower[0] is None else np.vstack(lower))


def grid_strips(contour_map: ContourMap, grid: Grid, settings: Settings, progress: Progress) -> Iterator[Strip]:
    """Grid a map, yielding the result from top to bottom so that it need not fit in memory."""
    _refuse_what_cannot_work(contour_map, grid, settings)
    if len(overlaps := find_overlaps(contour_map.faults, grid)):
        yield from _both_sheets(contour_map, overlaps, settings, progress.without_repeats())
        return
    contour_map = with_lake_levels(contour_map, grid, _draft, progress)
    scene = prepare(contour_map, grid, progress.part(0, 0.05))
    streams = Streams(grid.in_cells(contour_map.streams), scene.domain) if len(contour_map.streams) else None
    if streams:
        scene = replace(scene, ceilings=streams.ceilings(scene.contours))
    blocks, zones = Blocks(scene), Cover(scene.zones, grid.window)
    half_way = 0.5 if settings.needs_distance else 0.05
    to_data = distance.distance_to_data(scene, progress.part(0.05, half_way)) if settings.needs_distance else None
    strips = _heights(scene, blocks, settings, progress.part(half_way, 1))
    if len(scene.walls):
        strips = within_blocks(strips, scene, blocks, zones)
    lakes = Cover(grid.in_cells(contour_map.lakes), grid.window)
    if len(contour_map.lakes):
        strips = ((window, np.where(lakes.mask(window), lakes.heights(window), heights)) for window, heights in strips)
    if streams or settings.fill_fault_zones:
        heights = np.vstack([heights for _, heights in strips])
        if settings.fill_fault_zones:
            fill_voids(heights, zones.mask(grid.window))
        if streams:
            streams.carve(heights, lakes.mask(grid.window))
        strips = ((window, heights[window.within(grid.window)]) for window in grid.window.strips(CELLS_AT_ONCE))
    yield from classified(strips, contour_map, grid, blocks, zones, to_data, settings.max_distance, progress)


def sheets_of(contour_map: ContourMap, overlaps: Overlaps, progress: Progress) -> Sheets:
    """Sort a map with reverse faults into the maps of its upper and lower sheets."""
    return split_sheets(contour_map, overlaps, _draft, progress)


def _both_sheets(
    contour_map: ContourMap, overlaps: Overlaps, settings: Settings, progress: Progress
) -> Iterator[Strip]:
    upper, lower, hanging = sheets_of(contour_map, overlaps, progress)
    overlay = Overlay(overlaps, hanging, contour_map.boundary)
    share = overlay.window.size / (overlay.window.size + overlaps.grid.window.size)
    beneath: Floats = np.empty((0, 0))
    if overlay.window.size:
        require_at_most(overlay.grid, MAX_CELLS_IN_MEMORY, " round the reverse faults")
        lower, plain = replace(lower, boundary=Lines()), replace(settings, with_distance=False)
        beneath = grid_surface(lower, overlay.grid, plain, progress.part(0, share)).heights
    for strip in grid_strips(upper, overlaps.grid, settings, progress.part(share, 1)):
        yield strip._replace(lower=overlay.join(strip.window, strip.heights, beneath))


def _draft(contour_map: ContourMap, grid: Grid, progress: Progress) -> Surface:
    return grid_surface(contour_map, grid, Settings(), progress)


def _refuse_what_cannot_work(contour_map: ContourMap, grid: Grid, settings: Settings) -> None:
    if settings.method is not Method.SMOOTH:
        require_at_most(grid, min(two_nearest.MAX_CELLS, quadrants.MAX_CELLS), " for this method")
        terrain = len(contour_map.breaklines) + len(contour_map.streams) + len(contour_map.lakes)
        if terrain or not np.isnan(contour_map.faults.throws).all():
            raise FaultGridError("Only the Smooth method uses throw, breaklines, streams and lakes. Choose it.")
    if grid.ground_scale != (1, 1) and (settings.max_distance or np.inf) < min(grid.cell_size) / 2:
        raise FaultGridError(
            f"The maximum distance, {settings.max_distance:g}, is under half a pixel. On a map in degrees, give it in "
            f"metres: a pixel is about {min(grid.cell_size):.3g} m."
        )
    if settings.needs_distance:
        require_at_most(grid, distance.MAX_CELLS, " for distances")
    if settings.fill_fault_zones or len(contour_map.streams):
        require_at_most(grid, MAX_CELLS_IN_MEMORY, " with streams or filled fault zones")


def _heights(scene: Scene, blocks: Blocks, settings: Settings, progress: Progress) -> Strips:
    crossings = contour_crossings(scene, progress.part(0, 0.03))
    warn_of_mistakes(scene, crossings, progress)
    progress = progress.part(0.03, 1)
    if settings.method is Method.SMOOTH:
        return smooth_strips(scene, blocks, crossings, settings.tension, settings.use_bands, progress)
    average = two_nearest.two_nearest_contours if settings.method is Method.TWO_NEAREST else quadrants.quadrant_average
    return iter([(scene.grid.window, average(scene, progress))])
