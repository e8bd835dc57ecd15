"""Paths that turn exactly at a wall's tip. From node to node, the way round would be up to two cells too long."""

from __future__ import annotations

import numpy as np

from ...arrays import Floats, Integers, Mask, length, ranges
from ...grid import Window
from ...shapes import Lines
from .steps import STEPS, has_exit

CORNERS = ((0, 0), (1, 0), (1, 1), (0, 1))  # of a cell, in order round it
RINGS = 2  # of nodes round a tip's cell that measure straight to it; more is slower, and may cut through other walls
SIDE = 2 + 2 * RINGS
BLOCK = np.argwhere(np.ones((SIDE, SIDE))) - RINGS  # x, y from the cell's first corner


class Tips:
    """The nodes round each free end of some walls, and how far they are from it."""

    def __init__(self, walls: Lines, window: Window, exits: Integers, cell: tuple[float, float]) -> None:
        tips = walls.xy[np.concatenate([walls.first, walls.last])]
        tips = tips[window.grown(-RINGS).covers(tips)]
        first = np.floor(tips - window.origin).astype(np.int64)
        to_node = np.array([1, window.shape[1]])
        # With three sides of its cell open, a tip joins nothing that is not joined already.
        sides = zip(CORNERS, ((1, 0), (0, 1), (-1, 0), (0, -1)))
        is_free = np.sum([has_exit(exits.take((first + at) @ to_node), step) for at, step in sides], axis=0) == 3
        tips, first = tips[is_free], first[is_free]

        # The first corner stands in for nodes that are cut off.
        places = first[:, None] + _joined(first, window, exits)[..., None] * BLOCK
        self._nodes = places @ to_node
        self._lengths = length((places + window.origin - tips[:, None]) * cell).astype(np.float32)
        self._order = np.argsort(self._nodes, axis=None, kind="stable")
        self._sorted = self._nodes.take(self._order)
        self.is_close = np.zeros(window.size, bool)
        self.is_close[self._nodes] = True

    def ways_from(self, nodes: Integers) -> tuple[Integers, Integers, Floats]:
        """Return every way round a tip from some nodes: which it starts from, the node it ends at, and its length."""
        first = np.searchsorted(self._sorted, nodes)
        start, found = ranges(first, np.searchsorted(self._sorted, nodes, "right") - first)
        found, size = self._order.take(found), self._nodes.shape[1]
        lengths = self._lengths.take(found)[:, None] + self._lengths[found // size]
        return np.repeat(start, size), self._nodes[found // size].ravel(), lengths.ravel()


def _joined(first: Integers, window: Window, exits: Integers) -> Mask:
    """Return which nodes of the block round each cell are within RINGS open steps of its corners."""
    block_exits = exits.take((first[:, None] + BLOCK) @ (1, window.shape[1]), mode="clip").reshape(-1, SIDE, SIDE)
    is_joined = np.zeros(block_exits.shape, bool)
    is_joined[:, RINGS:-RINGS, RINGS:-RINGS] = True
    for _ in range(RINGS):
        is_joined |= np.any([np.roll(is_joined & has_exit(block_exits, step), step, (1, 2)) for step in STEPS], axis=0)
    return is_joined.reshape(-1, len(BLOCK))
