"""Giving heights to the nodes that no link joins to their block, as in the tip of a thin wedge."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats, Integers
from ..faults.sides import sample_side
from ..geometry.polygons import Cover
from ..geometry.segments import SegmentIndex
from ..grid import Window
from .blocks import Blocks
from .scene import Scene

Strips = Iterator[tuple[Window, Floats]]
MOST_NODES = 16  # a larger group without data is a block of its own
REACH, ROUNDS = 4, 8  # cells; each round works from the nodes that the last one filled
SLIVER_NODES, ON_THE_FAULT = 2, 0.4  # at most so many nodes, within so many cells of the ground beside them


def within_blocks(strips: Strips, scene: Scene, blocks: Blocks, zones: Cover) -> Strips:
    """Blank fault zones and blocks with no data, and fill stranded nodes from the nodes that they can see."""
    walls = SegmentIndex(scene.walls, REACH)
    may_be_stranded = blocks.is_live | (blocks.sizes <= MOST_NODES)
    held = np.empty((0, scene.grid.columns), np.float32)
    for new_rows, new_heights in strips:
        window, heights = new_rows._replace(top=new_rows.top - len(held)), np.vstack([held, new_heights])
        is_ground = ~zones.mask(window)
        heights[len(held) :][~(blocks.paint(blocks.is_live, window) & is_ground)[len(held) :]] = np.nan
        stranded = np.flatnonzero(np.isnan(heights) & is_ground & blocks.paint(may_be_stranded, window))
        nodes = _fill_from_sight(heights, window, walls, np.column_stack(np.divmod(stranded, window.right))[:, ::-1])
        is_alone = blocks.sizes[blocks.at(nodes[:, 0], nodes[:, 1] + window.top)] <= SLIVER_NODES
        # The last rows wait for the next strip, where a wedge's body may lie.
        ready = len(heights) if window.bottom == scene.grid.rows else max(0, len(heights) - REACH * ROUNDS)
        _fill_slivers(heights, window, walls, nodes[(nodes[:, 1] < ready) & is_alone])
        held = heights[ready:]
        if ready:
            yield window._replace(bottom=window.top + ready), heights[:ready]


def _fill_from_sight(heights: Floats, window: Window, walls: SegmentIndex, nodes: Integers) -> Integers:
    """Fill what can be filled, in place, and return the rest."""
    for _ in range(ROUNDS):
        planes = sample_side(heights, window.origin, walls, nodes + window.origin)
        heights[nodes[:, 1], nodes[:, 0]] = planes.height
        if (is_left := np.isnan(planes.height)).all():
            break
        nodes = nodes[is_left]
    return nodes


def _fill_slivers(heights: Floats, window: Window, walls: SegmentIndex, nodes: Integers) -> None:
    """Give a node shut in between two tracings of one fault the height of a neighbour whose ground its pixel covers."""
    nodes = nodes[((nodes > 0) & (nodes < np.array(heights.shape[::-1]) - 1)).all(axis=1)]
    beside = (nodes[:, None] + np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])).reshape(-1, 2)
    around = heights[beside[:, 1], beside[:, 0]]
    pixel_edges = nodes.repeat(4, axis=0) + (beside - nodes.repeat(4, axis=0)) * ON_THE_FAULT
    around[walls.meetings(pixel_edges + window.origin, beside + window.origin).query] = np.nan
    around = around.reshape(-1, 4)
    heights[nodes[:, 1], nodes[:, 0]] = around[np.arange(len(nodes)), np.isnan(around).argmin(axis=1)]
