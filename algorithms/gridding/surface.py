"""The whole job for one horizon: tidy the map, grid it by the chosen method, and blank what is not surface."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers
from ..contour_map import ContourMap
from ..errors import FaultGridError, counted, listing, place
from ..faults.sides import sample_side
from ..geometry.polygons import Cover
from ..geometry.segments import SegmentIndex
from ..grid import Grid, Surface, Window
from ..progress import Progress
from .blocks import Blocks
from .layout import require_at_most
from .prepare import prepare
from .scene import Scene
from .smooth import smooth_strips
from .voids import fill_voids

MAX_CELLS_IN_MEMORY = 60_000_000  # for the options that need the whole raster at once
# A thin wedge or a corner can hold nodes that no link joins to their block; they are filled from nodes in sight.
STRANDED_NODES, STRANDED_REACH, STRANDED_ROUNDS = 16, 4.0, 8
Strips = Iterator[tuple[Window, Floats]]


class Method(Enum):
    """The ways to grid."""

    SMOOTH = 0
    TWO_NEAREST = 1
    QUADRANTS = 2


class Zone(IntEnum):
    """The kinds of ground."""

    UNDEFINED = 0
    SURFACE = 1
    FAULT = 2


@dataclass(frozen=True)
class Settings:
    """The choices beside the map and the grid."""

    method: Method = Method.SMOOTH
    tension: float | None = None  # from 0 to 1; None chooses it from the data
    fill_fault_zones: bool = False
    max_distance: float | None = None  # on the ground
    with_distance: bool = False
    use_bands: bool = True  # off only to measure what the bands gain


class Strip(NamedTuple):
    """Whole rows of the result."""

    window: Window
    heights: Floats
    zones: Integers
    distance: Floats | None


def grid_surface(contour_map: ContourMap, grid: Grid, settings: Settings, progress: Progress) -> Surface:
    """Grid a map into one array."""
    return Surface(grid, np.vstack([strip.heights for strip in grid_strips(contour_map, grid, settings, progress)]))


def grid_strips(contour_map: ContourMap, grid: Grid, settings: Settings, progress: Progress) -> Iterator[Strip]:
    """Grid a map, yielding the result from top to bottom so that it need not fit in memory."""
    needs_distance = settings.with_distance or settings.max_distance is not None
    if needs_distance or settings.fill_fault_zones or settings.method is not Method.SMOOTH:
        require_at_most(grid, MAX_CELLS_IN_MEMORY, " for the averaging methods, distances and filled fault zones")
    scene = prepare(contour_map, grid, progress.part(0, 0.05))
    blocks = Blocks(scene)
    distance = None
    if needs_distance:
        from .distance import distance_to_data

        distance = distance_to_data(scene, progress.part(0.05, 0.5))
    strips = _heights(scene, blocks, settings, progress.part(0.5 if needs_distance else 0.05, 1))
    boundary = Cover(grid.in_cells(contour_map.boundary), grid.window) if len(contour_map.boundary) else None
    zones = Cover(scene.zones, grid.window)
    if len(scene.walls):
        strips = _within_blocks(strips, scene, blocks, zones)
    if settings.fill_fault_zones:
        heights = np.vstack([heights for _, heights in strips])
        fill_voids(heights, zones.mask(grid.window))
        strips = iter([(grid.window, heights)])

    empty_blocks: dict[int, str] = {}
    has_surface = False
    for window, heights in strips:
        is_wanted = np.ones(window.shape, bool) if boundary is None else boundary.mask(window)
        in_zone, is_blank = zones.mask(window), np.isnan(heights)
        _note_empty_blocks(empty_blocks, is_blank & is_wanted & ~in_zone, window, blocks, grid)
        reach = None if distance is None else distance[window.within(grid.window)]
        if reach is not None and settings.max_distance is not None:
            is_wanted &= (reach <= settings.max_distance) | in_zone
        heights[~is_wanted] = np.nan
        kinds = (is_wanted & ~is_blank).astype(np.uint8)
        has_surface = has_surface or bool(kinds.any())
        kinds[in_zone & is_wanted] = Zone.FAULT
        yield Strip(window, heights, kinds, reach)
    if not has_surface:
        raise FaultGridError(
            "No cell gets a height. Check that the extent, boundary and maximum distance reach the data."
        )
    if empty_blocks:
        count, where = counted(len(empty_blocks), "fault block"), listing(empty_blocks.values())
        progress.warn(
            f"Left {count} with no data as NoData, at {where}. Add a contour or a point to grid such a block."
        )


def _heights(scene: Scene, blocks: Blocks, settings: Settings, progress: Progress) -> Strips:
    if settings.method is Method.SMOOTH:
        return smooth_strips(scene, blocks, settings.tension, progress)
    from .quadrants import quadrant_average
    from .two_nearest import two_nearest_contours

    average = two_nearest_contours if settings.method is Method.TWO_NEAREST else quadrant_average
    return iter([(scene.grid.window, average(scene, progress))])


def _within_blocks(strips: Strips, scene: Scene, blocks: Blocks, zones: Cover) -> Strips:
    """Blank fault zones and blocks with no data, and fill stranded nodes."""
    walls = SegmentIndex(scene.walls, STRANDED_REACH)
    may_be_stranded = blocks.has_data | (blocks.sizes <= STRANDED_NODES)
    held = np.empty((0, scene.grid.columns), np.float32)
    for window, heights in strips:
        heights[~blocks.paint(blocks.has_data, window) | zones.mask(window)] = np.nan
        window, heights = window._replace(top=window.top - len(held)), np.vstack([held, heights])
        row, column = np.nonzero(np.isnan(heights) & blocks.paint(may_be_stranded, window) & ~zones.mask(window))
        for _ in range(STRANDED_ROUNDS):
            found = sample_side(heights, window.origin, walls, np.column_stack([column, row]) + window.origin).height
            heights[row, column] = found
            if np.isnan(found).all():
                break
            row, column = row[np.isnan(found)], column[np.isnan(found)]
        # The last rows wait for the next strip, where a wedge's body may lie.
        ready = len(heights) if window.bottom == scene.grid.rows else max(0, len(heights) - 32)
        held = heights[ready:]
        if ready:
            yield window._replace(bottom=window.top + ready), heights[:ready]


def _note_empty_blocks(notes: dict[int, str], is_empty: np.ndarray, window: Window, blocks: Blocks, grid: Grid) -> None:
    row, column = np.nonzero(is_empty & ~np.roll(is_empty, 1, axis=1) | is_empty & (np.arange(window.right) == 0))
    numbers, first = np.unique(blocks.at(column, row + window.top), return_index=True)
    for number, xy in zip(numbers.tolist(), grid.to_map(np.column_stack([column, row + window.top])[first])):
        notes.setdefault(number, place(xy))
