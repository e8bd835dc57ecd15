"""The last step of gridding: telling the kinds of ground apart, blanking what is not surface, and filling slivers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Integers, Mask
from ..core.grid import Grid, Window, Zone
from ..core.messages import FaultGridError, counted, listing, place
from ..core.progress import Progress
from ..faults.sampling import sample_side
from ..geometry.polygons import Cover
from ..geometry.segments import SegmentIndex
from .constraints.interface import Strips
from .contour_map import ContourMap
from .fault_blocks import Blocks
from .tidying import Scene

MOST_NODES = 16  # a larger group without data is a block of its own
REACH, ROUNDS = 4, 8  # cells; each round works from the nodes that the last one filled
SLIVER_NODES, ON_THE_FAULT = 2, 0.4  # at most so many nodes, within so many cells of the ground beside them


class Strip(NamedTuple):
    """Whole rows of the result."""

    window: Window
    heights: Floats
    zones: Integers
    distance: Floats | None
    lower_sheet: Floats | None = None  # if there are reverse faults


def classified(
    strips: Strips,
    contour_map: ContourMap,
    grid: Grid,
    blocks: Blocks,
    zones: Cover,
    to_data: Floats | None,
    max_distance: float | None,
    progress: Progress,
) -> Iterator[Strip]:
    """Blank what lies outside the boundary or too far from data, tell the zones apart, and report empty blocks."""
    boundary = Cover(grid.in_cells(contour_map.boundary), grid.window) if len(contour_map.boundary) else None
    kind_of_block = np.where(blocks.is_inferred, Zone.INFERRED, Zone.SURFACE).astype(np.uint8)
    empty_blocks: dict[int, str] = {}
    has_surface = False
    for window, heights in strips:
        is_wanted = np.ones(window.shape, bool) if boundary is None else boundary.mask(window)
        in_zone, is_blank, kinds = zones.mask(window), np.isnan(heights), blocks.paint(kind_of_block, window)
        _note_empty_blocks(empty_blocks, is_blank & is_wanted & ~in_zone, window, blocks, grid)
        reach = None if to_data is None else to_data[window.within(grid.window)]
        if reach is not None and max_distance is not None:
            is_wanted &= (reach <= max_distance) | in_zone
        heights[~is_wanted] = np.nan
        kinds *= is_wanted & ~is_blank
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
            f"Left {count} with no data as NoData, at {where}. To grid such a block, add a contour or a point to it, "
            "or state the throw of its fault."
        )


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
        _fill_slivers(heights, window, barriers, nodes[(nodes[:, 1] < ready) & is_alone])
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
