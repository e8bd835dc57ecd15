"""Region growing that measures path lengths, not step counts.

A front spreads along open links, nearest first. Each step along a row or column allows for the slant of the front,
which the nodes to either side reveal (the eikonal equation on eight neighbours), so a straight front is exact.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, Integers, Mask, length, ranges
from ...core.grid import Window
from ...core.progress import Progress
from ...core.shapes import Lines

FRONT_DEPTH = 1.0  # cells grown in a round; deeper takes fewer rounds, but visits more nodes twice
LEAST_GAIN = 1e-3  # cells; a smaller improvement is not worth another visit
NODES_AT_ONCE = 1 << 13  # keeps the temporary arrays in the processor's cache
SEEDS_AT_ONCE = 1 << 20  # bounds the wait for Cancel
NO_SOURCE = -1

STEPS = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1))  # x, y; one bit each in a node's exits

CORNERS = ((0, 0), (1, 0), (1, 1), (0, 1))  # of a cell, in order round it
RINGS = 2  # of nodes round a tip's cell that measure straight to it; more is slower, and may cut through other barriers
SIDE = 2 + 2 * RINGS
BLOCK = np.argwhere(np.ones((SIDE, SIDE))) - RINGS  # x, y from the cell's first corner


class Seeds(NamedTuple):
    """Nodes, as flat indices, at known distances from data."""

    node: Integers
    distance: Floats
    height: Floats
    source: Integers  # which datum, or NO_SOURCE

    @classmethod
    def of(cls, node: Integers, distance: Floats, height: Floats, source: Integers | int = NO_SOURCE) -> Seeds:
        """Build with the precision that a growth keeps."""
        sources = np.broadcast_to(np.asarray(source, np.int32), len(node))
        return cls(node, distance.astype(np.float32), height.astype(np.float32), sources)

    def take(self, which: Mask | Integers | slice) -> Seeds:
        """Return some of the seeds."""
        return Seeds(self.node[which], self.distance[which], self.height[which], self.source[which])


class Ruler(NamedTuple):
    """Improves the distances from nodes to their sources, where they are under `reach`."""

    reach: float
    measure: Callable[[Integers, Integers, Floats], Floats]


class Growth:
    """For each node, the nearest height and its distance; with two ranks, also the nearest other height.

    An entry is one rank of one node. `cell` is a cell's width and height, the shorter being 1.
    """

    def __init__(
        self,
        exits: Integers,
        cell: tuple[float, float],
        ranks: int = 1,
        ruler: Ruler | None = None,
        tips: Tips | None = None,
    ) -> None:
        self._exits, self._cell, self._ranks, self._ruler = exits.ravel(), cell, ranks, ruler
        self._tips = tips
        self.shape = (*exits.shape, ranks)
        self.distance = np.full(exits.size * ranks, np.inf, np.float32)
        self.height = np.full(exits.size * ranks, np.nan, np.float32)
        self._source = np.zeros(exits.size * ranks, np.int32)  # kept only within the ruler's reach
        self._is_waiting = np.zeros(exits.size * ranks, bool)
        self._shifts = np.array([y * exits.shape[1] + x for x, y in STEPS])
        # By step and exits. A closed step leads back to the same node, which it can never improve.
        self._moves = (np.arange(256) >> np.arange(8)[:, None] & 1) * self._shifts[:, None] * ranks

    def grow(self, seeds: list[Seeds], progress: Progress) -> None:
        """Spread the seeds to every node that they can reach."""
        for rank in range(self._ranks):
            for group in seeds:
                for start in range(0, len(group.node), SEEDS_AT_ONCE):
                    progress.check()
                    self._plant(group.take(slice(start, start + SEEDS_AT_ONCE)), rank)
            if rank:
                self._wake_borders(progress)
            self._run(rank, progress.part(rank / self._ranks, (rank + 1) / self._ranks))

    def _plant(self, seeds: Seeds, rank: int) -> None:
        if rank:
            seeds = seeds.take(np.flatnonzero(seeds.height != self.height[seeds.node * self._ranks]))
        entry = seeds.node * self._ranks + rank
        best = self._keep_shortest(entry, seeds.distance)
        entry = entry[best]
        self.height[entry], self._source[entry], self._is_waiting[entry] = seeds.height[best], seeds.source[best], True

    def _keep_shortest(self, entry: Integers, distance: Floats) -> Integers:
        np.minimum.at(self.distance, entry, distance)
        return (distance == self.distance.take(entry)).nonzero()[0]

    def _wake_borders(self, progress: Progress) -> None:
        """Let each height go on into the ground where another is the nearest."""
        nearest = self.height[:: self._ranks].copy()
        is_border = np.zeros(len(nearest), bool)
        for step, shift in zip(STEPS, self._shifts):
            progress.check()
            is_border |= (nearest != np.roll(nearest, -shift)) & has_exit(self._exits, step)
        self._is_waiting[:: self._ranks] = is_border & ~np.isnan(nearest)

    def _run(self, rank: int, progress: Progress) -> None:
        waiting, done = np.flatnonzero(self._is_waiting), 0
        while len(waiting):
            distance = self.distance.take(waiting)
            least = distance.min()
            is_due = distance <= least + FRONT_DEPTH
            progress.check()
            front, later = np.sort(waiting.compress(is_due)), [waiting.compress(~is_due)]
            front = front.compress(np.append(True, front[1:] != front[:-1]))
            batches = [front[start : start + NODES_AT_ONCE] for start in range(0, len(front), NODES_AT_ONCE)]
            ruler = self._ruler if self._ruler and least < self._ruler.reach else None
            if ruler:
                self._measure(batches, ruler, progress)
            for entries in batches:
                later.append(self._spread(entries, rank, keep_source=ruler is not None))
                if self._tips:
                    later.append(self._turn_at_tips(entries, rank, self._tips))
                done += len(entries)
                progress.reach(min(done / len(self._exits), 1))
            waiting = np.concatenate(later)

    def _measure(self, batches: list[Integers], ruler: Ruler, progress: Progress) -> None:
        for batch in batches:
            progress.check()
            entries = batch.compress((self.distance.take(batch) < ruler.reach) & (self._source.take(batch) >= 0))
            nodes, sources = entries // self._ranks, self._source.take(entries)
            self.distance[entries] = ruler.measure(nodes, sources, self.distance.take(entries))

    def _spread(self, entries: Integers, rank: int, keep_source: bool) -> Integers:
        """Try every step from some entries, and return the entries that now wait their turn."""
        self._is_waiting[entries] = False
        nodes, distance, height = entries // self._ranks, self.distance.take(entries), self.height.take(entries)
        beside = self._moves.take(self._exits.take(nodes), axis=1)
        beside += nodes * self._ranks
        if rank:
            beside += self.height.take(beside) != height
        known = self.distance.take(beside)
        reached = self._steps_from(distance, known[:4], self.height.take(beside[:4]) == height)
        better = (reached < known - LEAST_GAIN).ravel().nonzero()[0]
        better = better.take(self._keep_shortest(beside.take(better), reached.take(better)))
        improved, parent = beside.take(better), better - better // len(entries) * len(entries)
        self.height[improved] = height.take(parent)
        if keep_source:
            self._source[improved] = self._source.take(entries).take(parent)
        return self._wake(improved)

    def _turn_at_tips(self, entries: Integers, rank: int, tips: Tips) -> Integers:
        entries = entries.compress(tips.is_close.take(entries // self._ranks))
        if not len(entries):
            return entries
        start, node, way = tips.ways_from(entries // self._ranks)
        reached, height = self.distance[entries[start]] + way, self.height[entries[start]]
        entry = node * self._ranks + rank * (self.height[node * self._ranks] != height)
        better = np.flatnonzero(reached < self.distance[entry] - LEAST_GAIN)
        better = better[self._keep_shortest(entry[better], reached[better])]
        self.height[entry[better]], self._source[entry[better]] = height[better], NO_SOURCE
        return self._wake(entry[better])

    def _wake(self, entries: Integers) -> Integers:
        woken = entries.compress(~self._is_waiting.take(entries))
        self._is_waiting[woken] = True
        return woken

    def _steps_from(self, distance: Floats, beside: Floats, is_same_front: Mask) -> Floats:
        """Return the distance after each step, given the distances at the four linked neighbours."""
        diagonal = float(np.hypot(*self._cell))
        lag = np.maximum(distance - beside, 0) * is_same_front
        reached = np.empty((len(STEPS), len(distance)), np.float32)
        for axis, (along, across) in enumerate((self._cell, self._cell[::-1])):
            # Past this slant, the diagonal step from the node beside is the shorter way.
            slant = np.minimum(np.maximum(lag[2 - 2 * axis], lag[3 - 2 * axis]) / across, across / diagonal)
            reached[2 * axis : 2 * axis + 2] = distance + along * np.sqrt(1 - slant * slant)
        reached[4:] = distance + diagonal
        return reached


def exits_of(east: Mask, south: Mask) -> Integers:
    """Return each node's open steps as bits, given its open links. A diagonal is open if two links lead there."""
    columns = east.shape[1]
    east, south = east.ravel(), south.ravel()
    west, north = np.roll(east, 1), np.roll(south, columns)
    exits = np.zeros(east.size, np.uint8)
    for bit, (x, y) in enumerate(STEPS):
        across, down = east if x > 0 else west, south if y > 0 else north
        if x and y:
            is_open = (across & np.roll(down, -x)) | (down & np.roll(across, -y * columns))
        else:
            is_open = across if x else down
        exits |= is_open.view(np.uint8) * np.uint8(1 << bit)
    return exits.reshape(-1, columns)


def has_exit(exits: Integers, step: tuple[int, int]) -> Mask:
    """Return whether a step is among each of some nodes' exits."""
    return exits & (1 << STEPS.index(step)) != 0


class Tips:
    """The nodes round each free end of some barriers, and how far they are from it."""

    def __init__(self, barriers: Lines, window: Window, exits: Integers, cell: tuple[float, float]) -> None:
        tips = barriers.xy[np.concatenate([barriers.first, barriers.last])]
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
