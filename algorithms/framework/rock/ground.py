"""A horizon's nodes, and the links that join them without crossing a fault. All in cell units.

Under a reverse fault, the nodes of the lower sheet are counted after those of the upper, as further rows.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np
from scipy import ndimage

from ...core.arrays import Floats, Integers, Mask, components, length
from ...geometry.crossings import AXES, find_crossings
from ..cutoffs import FURTHEST_NODE
from .overlay import AROUND, Overlay, grown

SHARED_RIM = 2  # pixels round an overlap in which both sheets have nodes, so that they join there
RING = np.abs(AROUND).max(axis=1)
NEIGHBOURS: Integers = AROUND[RING == 1]


class Ground:
    """The nodes of a horizon that have heights and lie in no fault zone."""

    def __init__(self, overlay: Overlay) -> None:
        horizon, window = overlay.horizon, overlay.horizon.grid.window
        self.horizon, self.in_gap, self._overlay = horizon, overlay.in_gap, overlay
        self.sheets = [horizon.from_above, horizon.from_below][: 1 + bool(horizon.network.overlaps)]
        heights = [np.where(self.in_gap, np.nan, sheet.clear_heights) for sheet in self.sheets]
        self.twins = np.empty((0, 2), np.int64)  # the nodes round the overlaps that are one piece of ground
        if len(heights) > 1:
            in_overlap = horizon.in_overlaps()
            heights[1][~grown(in_overlap, SHARED_RIM)] = np.nan
            self.twins = np.flatnonzero(~(in_overlap | np.isnan(heights[0] + heights[1])))[:, None] + (0, window.size)
        self.heights = np.vstack(heights) if len(heights) > 1 else heights[0]
        self.is_known = ~np.isnan(self.heights)

    @cached_property
    def links(self) -> tuple[Mask, Mask]:
        """Whether each node is joined to the next on its row, and to the next on its column."""
        window = self.horizon.grid.window
        east, south = (
            np.vstack([find_crossings(sheet.barriers.lines, window, axis).open_links(window) for sheet in self.sheets])
            for axis in AXES
        )
        east[:, :-1] &= self.is_known[:, :-1] & self.is_known[:, 1:]
        south[:-1] &= self.is_known[:-1] & self.is_known[1:]
        return east, south

    @cached_property
    def blocks(self) -> Integers:
        """Each node's block, counted from 1 in the order of their first nodes; 0 where there is no ground."""
        east, south = self.links
        starts_run = self.is_known.copy()
        starts_run[:, 1:] &= ~east[:, :-1]
        run = np.cumsum(starts_run, dtype=np.int32) * self.is_known.ravel()
        # Two runs are joined by the first of each unbroken series of links between them.
        is_first, columns = south.copy(), south.shape[1]
        is_first[:-1, 1:] &= ~(south[:-1, :-1] & east[:-1, :-1] & east[1:, :-1])
        joins = np.vstack([np.flatnonzero(is_first)[:, None] + (0, columns), self.twins])
        return components(int(starts_run.sum()) + 1, run[joins])[run]

    def anchors(self, cells: Floats, sheet: int = 0) -> Integers:
        """Return the nearest node of a sheet that each point sees, as a flat index; -1 if none is near."""
        window, found = self.horizon.grid.window, np.full(len(cells), -1, np.int64)
        nearest = np.rint(cells)
        node = (nearest[:, 1] * window.right + nearest[:, 0]).astype(np.int64) + sheet * window.size
        is_seen = window.covers(nearest) & self.is_known.take(node, mode="clip")
        aside = np.flatnonzero(is_seen & (length(cells - nearest) > 0))
        is_seen[aside] = ~self.are_apart(cells[aside], nearest[aside], sheet)
        found[is_seen], waiting = node[is_seen], np.flatnonzero(~is_seen)
        for steps in (NEIGHBOURS, AROUND[RING == 2]):
            nodes = np.rint(cells[waiting, None]).astype(np.int64) + steps
            flat = nodes[..., 1] * window.right + nodes[..., 0] + sheet * window.size
            is_there = window.covers(nodes) & self.is_known.take(flat, mode="clip")
            distance = np.where(is_there, length(nodes - cells[waiting, None]), np.inf)
            rest = np.arange(len(waiting))
            while len(rest := rest[distance[rest].min(axis=1) <= FURTHEST_NODE]):
                best = distance[rest].argmin(axis=1)
                found[waiting[rest]], distance[rest, best] = flat[rest, best], np.inf
                rest = rest[self.are_apart(cells[waiting[rest]], nodes[rest, best].astype(float), sheet)]
                found[waiting[rest]] = -1
            waiting = waiting[found[waiting] < 0]
        return found

    def are_apart(self, starts: Floats, ends: Floats, sheet: int) -> Mask:
        """Return whether a barrier of a sheet lies between each of some pairs of places."""
        is_hidden = np.zeros(len(starts), bool)
        is_hidden[self.sheets[sheet].barriers.meetings(starts, ends).query] = True
        return is_hidden

    def cells_of(self, nodes: Integers) -> Floats:
        """Return where some nodes of either sheet lie."""
        window = self.horizon.grid.window
        return np.column_stack(np.divmod(nodes % window.size, window.right)[::-1]).astype(float)

    def rims(self) -> tuple[Integers, Integers]:
        """Return the nodes at the edge of the mapped ground, and (n, 2) links right across each hole in it."""
        links: Integers = np.empty((0, 2), np.int64)
        is_outside = self._overlay.is_void
        if is_outside.any():
            voids, count = ndimage.label(np.isnan(self.horizon.heights) & ~self.in_gap, np.ones((3, 3)))
            reaches_edge = np.zeros(count + 1, bool)
            reaches_edge[voids[[0, -1]]] = reaches_edge[voids[:, [0, -1]]] = True
            if (is_hole := is_outside & ~reaches_edge[voids]).any():
                links = self._across_holes(is_hole, np.flatnonzero(grown(is_hole) & self.is_known[: len(is_hole)]))
            is_outside = is_outside & ~is_hole
        is_rim = grown(is_outside)
        is_rim[[0, -1]] = is_rim[:, [0, -1]] = True
        return np.flatnonzero(np.tile(is_rim, (len(self.sheets), 1)) & self.is_known), links

    def _across_holes(self, is_hole: Mask, rim: Integers) -> Integers:
        """Join each node round a hole to the highest round it, as the ground in the hole may be as high."""
        holes = np.pad(ndimage.label(is_hole, np.ones((3, 3)))[0], 1)
        around = self.cells_of(rim).astype(np.int64)[:, None] + NEIGHBOURS + 1
        beside = holes[around[..., 1], around[..., 0]]
        node, hole = rim[np.nonzero(beside)[0]], beside[beside > 0]
        order = np.lexsort((-self.heights.ravel()[node], hole))
        node, hole = node[order], hole[order]
        return np.column_stack([node, node[np.searchsorted(hole, hole)]])
