"""The last step of gridding: telling the kinds of ground apart, blanking what is not surface, and filling slivers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from enum import Enum
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Integers, Mask, distinct
from ..core.grid import Grid, Window, Zone
from ..core.messages import FaultGridError, counted, listing, place
from ..core.progress import Progress
from ..core.shapes import Lines
from ..faults.sampling import sample_side
from ..geometry.polygons import Cover, contains, enclosing, outer_rings
from ..geometry.segments import SegmentIndex
from .constraints.interface import Strips
from .contour_map import ContourMap
from .fault_blocks import Blocks
from .sealing import are_mapped
from .tidying import Scene

MOST_NODES = 16  # a larger group without data is a block of its own
REACH, ROUNDS = 4, 8  # cells; each round works from the nodes that the last one filled
SLIVER_NODES, ON_THE_FAULT = 2, 0.4  # at most so many nodes, within so many cells of the ground beside them


class Unmapped(Enum):
    """What becomes of the ground that the map does not cover."""

    FILL = "it is gridded like the rest, as for a draft"
    MARK = "it is gridded, and marked and reported as extrapolated"
    BLANK = "it is NoData"


class Strip(NamedTuple):
    """Whole rows of the result."""

    window: Window
    heights: Floats
    zones: Integers
    distance: Floats | None
    lower_sheet: Floats | None = None  # if there are reverse faults
    error: Floats | None = None


class MappedNodes:
    """The nodes of a scene's grid that its map speaks for."""

    def __init__(self, contour_map: ContourMap, scene: Scene) -> None:
        self._scene, self._cover = scene, Cover(scene.mapped, scene.grid.window)
        if sealed := scene.sealed_blocks:
            self._is_lost = ~sealed.is_live & are_mapped(sealed, contour_map.mapped_ground, scene.grid)

    def masks(self, window: Window) -> tuple[Mask, Mask]:
        """Return the mapped nodes of a window, and those of them that got heights only through a seal left open."""
        blocks, is_mapped, is_lost = self._scene.blocks, self._cover.mask(window), np.zeros(window.shape, bool)
        if sealed := self._scene.sealed_blocks:
            is_lost = is_mapped & sealed.paint(self._is_lost, window)
            is_mapped &= sealed.paint(sealed.is_live | self._is_lost, window) | ~blocks.paint(blocks.is_live, window)
        if blocks.is_inferred.any():  # a stated throw maps its block
            is_mapped |= blocks.paint(blocks.is_inferred, window)
        return is_mapped, is_lost


def classified(
    strips: Strips,
    contour_map: ContourMap,
    scene: Scene,
    zones: Cover,
    to_data: Floats | None,
    max_distance: float | None,
    unmapped: Unmapped,
    progress: Progress,
) -> Iterator[Strip]:
    """Blank what lies outside the boundary or too far from data, tell the zones apart, and report empty blocks."""
    grid, blocks = scene.grid, scene.blocks
    boundary = (
        Cover(grid.in_cells(_with_data(contour_map, progress)), grid.window) if len(contour_map.boundary) else None
    )
    ground = None if unmapped is Unmapped.FILL else MappedNodes(contour_map, scene)
    kind_of_block = np.where(blocks.is_inferred, Zone.INFERRED, Zone.SURFACE).astype(np.uint8)
    empty_blocks: dict[int, str] = {}
    with_heights = extrapolated = 0
    for window, heights in strips:
        is_wanted = np.ones(window.shape, bool) if boundary is None else boundary.mask(window)
        in_zone, is_blank, kinds = zones.mask(window), np.isnan(heights), blocks.paint(kind_of_block, window)
        if ground:
            is_mapped, is_lost = ground.masks(window)
            is_blank |= is_lost
            kinds[~is_mapped] = Zone.EXTRAPOLATED
            if unmapped is Unmapped.BLANK:
                is_wanted &= is_mapped
        _note_empty_blocks(empty_blocks, is_blank & is_wanted & ~in_zone, window, scene.sealed_blocks or blocks, grid)
        reach = None if to_data is None else to_data[window.within(grid.window)]
        if reach is not None and max_distance is not None:
            is_wanted &= (reach <= max_distance) | in_zone
        heights[~is_wanted | is_blank] = np.nan
        kinds *= is_wanted & ~is_blank
        with_heights += int(np.count_nonzero(kinds))
        extrapolated += int(np.count_nonzero(kinds == Zone.EXTRAPOLATED))
        kinds[in_zone & is_wanted] = Zone.FAULT
        yield Strip(window, heights, kinds, reach)
    if not with_heights:
        raise FaultGridError(
            "No cell gets a height. Check that the extent, boundary and maximum distance reach the data."
        )
    if (share := extrapolated / with_heights) >= 0.005:
        progress.info(f"{share:.0%} of the surface lies outside the mapped ground, and is extrapolated (4 in ZONES).")
    if empty_blocks:
        count, where = counted(len(empty_blocks), "fault block"), listing(empty_blocks.values())
        progress.warn(
            f"Left {count} with no data as NoData, at {where}. To grid such a block, add a contour or a point to it, "
            "or state the throw of its fault."
        )


def _with_data(contour_map: ContourMap, progress: Progress) -> Lines:
    """Return the boundary's polygons that hold data or lie between contours, and name the others."""
    boundary, contours = contour_map.boundary, contour_map.contours
    shells = replace(boundary, ids=outer_rings(boundary, boundary.ids))
    if len(distinct(shells.ids)) == 1:  # then it is the ground that the user asked for
        return boundary
    creases = [constraint.creases.xy for constraint in contour_map.constraints]
    held = enclosing(shells, np.concatenate([contours.midpoints().xy, contour_map.points.xy, *creases]))[1]
    is_among_contours = contains(contour_map.mapped_ground.outline, shells.xy) & bool(len(contours))
    has_data = np.isin(shells.ids, np.append(held, shells.ids[shells.owner[is_among_contours]]))
    if not has_data.all():
        empty = np.unique(shells.ids[~has_data])
        where = listing(f"{boundary.ids[ring]} at {place(boundary.xy[boundary.first[ring]])}" for ring in empty)
        progress.warn(f"Left {counted(len(empty), 'boundary polygon')} with no data as NoData: {where}.")
    return boundary.take(has_data)


def _note_empty_blocks(notes: dict[int, str], is_empty: Mask, window: Window, blocks: Blocks, grid: Grid) -> None:
    starts_a_run = is_empty.copy()
    starts_a_run[:, 1:] &= ~is_empty[:, :-1]
    row, column = np.divmod(np.flatnonzero(starts_a_run), window.right)
    numbers, first = np.unique(blocks.at(column, row + window.top), return_index=True)
    for number, xy in zip(numbers.tolist(), grid.to_map(np.column_stack([column, row + window.top])[first])):
        notes.setdefault(number, place(xy))


def within_blocks(strips: Strips, scene: Scene, zones: Cover) -> Strips:
    """Blank fault zones and blocks with no data, and fill stranded nodes from the nodes that they can see."""
    blocks, barriers = scene.blocks, SegmentIndex(scene.barriers, REACH)
    may_be_stranded = blocks.is_live | (blocks.sizes <= MOST_NODES)
    is_empty = ~blocks.is_live & (blocks.sizes > SLIVER_NODES)
    held = np.empty((0, scene.grid.columns), np.float32)
    for new_rows, new_heights in strips:
        window, heights = new_rows._replace(top=new_rows.top - len(held)), np.vstack([held, new_heights])
        is_ground = ~zones.mask(window)
        heights[len(held) :][~(blocks.paint(blocks.is_live, window) & is_ground)[len(held) :]] = np.nan
        stranded = np.flatnonzero(np.isnan(heights) & is_ground & blocks.paint(may_be_stranded, window))
        nodes = _fill_from_sight(heights, window, barriers, np.column_stack(np.divmod(stranded, window.right))[:, ::-1])
        is_alone = blocks.sizes[blocks.at(nodes[:, 0], nodes[:, 1] + window.top)] <= SLIVER_NODES
        # The last rows wait for the next strip, where a wedge's body may lie.
        ready = len(heights) if window.bottom == scene.grid.rows else max(0, len(heights) - REACH * ROUNDS)
        if len(slivers := nodes[(nodes[:, 1] < ready) & is_alone]):
            # The tip of a block with no data is no sliver: a height there would give its faults a wild throw.
            empty = np.where(blocks.paint(is_empty, window) & is_ground, np.float32(0), np.float32(np.nan))
            is_tip = ~np.isnan(sample_side(empty, window.origin, barriers, slivers + window.origin).height)
            _fill_slivers(heights, window, barriers, slivers[~is_tip])
        held = heights[ready:]
        if ready:
            yield window._replace(bottom=window.top + ready), heights[:ready]


def _fill_from_sight(heights: Floats, window: Window, barriers: SegmentIndex, nodes: Integers) -> Integers:
    """Fill what can be filled, in place, and return the rest."""
    for _ in range(ROUNDS):
        planes = sample_side(heights, window.origin, barriers, nodes + window.origin)
        heights[nodes[:, 1], nodes[:, 0]] = planes.height
        if (is_left := np.isnan(planes.height)).all():
            break
        nodes = nodes[is_left]
    return nodes


def _fill_slivers(heights: Floats, window: Window, barriers: SegmentIndex, nodes: Integers) -> None:
    """Give a node shut in between two tracings of one fault the height of a neighbour whose ground its pixel covers."""
    nodes = nodes[((nodes > 0) & (nodes < np.array(heights.shape[::-1]) - 1)).all(axis=1)]
    beside = (nodes[:, None] + np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])).reshape(-1, 2)
    around = heights[beside[:, 1], beside[:, 0]]
    pixel_edges = nodes.repeat(4, axis=0) + (beside - nodes.repeat(4, axis=0)) * ON_THE_FAULT
    around[barriers.meetings(pixel_edges + window.origin, beside + window.origin).query] = np.nan
    around = around.reshape(-1, 4)
    heights[nodes[:, 1], nodes[:, 0]] = around[np.arange(len(nodes)), np.isnan(around).argmin(axis=1)]
