"""The level down to which each high of a surface fills before it spills. No step loops over nodes.

Every node climbs to a summit, and those of one summit are a high. The best ways out of all the highs are a spanning
tree of the saddles between them, and a high spills at the lowest saddle on its way.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.sparse import csgraph, csr_matrix

from ...core.arrays import Floats, Integers, Mask, components, key_of_pair
from ...core.progress import Progress

NODES_AT_ONCE = 1 << 16  # keeps the temporary arrays in the processor's cache


class Saddles(NamedTuple):
    """Ways between two nodes, each open at and below a level."""

    ends: Integers  # (n, 2)
    level: Floats

    @classmethod
    def joined(cls, *groups: Saddles) -> Saddles:
        return cls(*map(np.concatenate, zip(*groups)))


def find_highs(heights: Floats, east: Mask, south: Mask, progress: Progress) -> tuple[Integers, Integers, Saddles]:
    """Return each node's high, each high's summit, and the saddles between highs. Nodes with no height are in high -1.

    A node's neighbours are those that it is linked to, and those across a square whose sides are all links.
    """
    z, columns = heights.ravel(), heights.shape[1]
    is_whole, is_whole_behind = np.zeros((2, *heights.shape), bool)
    is_whole[:-1, :-1] = is_whole_behind[:-1, 1:] = east[:-1, :-1] & east[1:, :-1] & south[:-1, :-1] & south[:-1, 1:]
    ways = list(zip((1, columns - 1, columns, columns + 1), map(np.ravel, (east, is_whole_behind, south, is_whole))))
    ways = [(step, is_open) for step, is_open in ways if is_open.any()]
    starts = range(0, len(z), NODES_AT_ONCE)
    uphill = np.concatenate(list(progress.part(0, 0.5).map(lambda first: _uphill(z, ways, first), starts)))
    summits = np.flatnonzero((uphill == np.arange(len(z), dtype=np.int32)) & ~np.isnan(z))
    while not np.array_equal(further := uphill.take(uphill), uphill):
        uphill = further
        progress.check()
    number = np.full(len(z), -1, np.int32)
    number[summits] = np.arange(len(summits))
    high, found = number.take(uphill), [Saddles(np.empty((0, 2), np.int64), z[:0])]
    for step, is_open in ways:
        first = np.flatnonzero(is_open[:-step] & (high[:-step] != high[step:]))
        found.append(Saddles(first[:, None] + (0, step), np.minimum(z[first], z[first + step])))
    progress.reach(1)
    return high, summits, Saddles.joined(*found)


def _uphill(z: Floats, ways: list[tuple[int, Mask]], first: int) -> Integers:
    """Return the highest neighbour of some nodes, or else the node. Of two that are level, the later is the higher."""
    stop = min(first + NODES_AT_ONCE, len(z))
    best, move = z[first:stop].copy(), np.zeros(stop - first, np.int32)
    for step, is_open in ways:
        for way, is_higher in ((step, np.greater_equal), (-step, np.greater)):
            start, end = max(first, -way), min(stop, len(z) - way)
            if start < end:
                own, other = slice(start - first, end - first), z[start + way : end + way]
                climbs = is_higher(other, best[own]) & is_open[start + min(way, 0) : end + min(way, 0)]
                np.copyto(best[own], other, where=climbs)
                np.copyto(move[own], way, where=climbs)
    return np.add(move, np.arange(first, stop, dtype=np.int32), dtype=np.int32)


def highest_saddles(saddles: Saddles, high: Integers, count: int) -> Saddles:
    """Keep the highest saddle between each two highs, in falling order."""
    one, other = high[saddles.ends.T]
    pair = key_of_pair(np.minimum(one, other), np.maximum(one, other), count)
    order = np.flatnonzero(one != other)
    order = order[np.argsort(pair[order])]
    level, first = saddles.level[order], np.flatnonzero(np.diff(pair[order], prepend=-1))
    is_highest = level == np.maximum.reduceat(level, first).repeat(np.diff(first, append=len(level)))
    kept = np.minimum.reduceat(np.where(is_highest, order, len(pair)), first)
    kept = kept[np.argsort(-saddles.level[kept], kind="stable")]
    return Saddles(saddles.ends[kept], saddles.level[kept])


def spill_saddles(pairs: Integers, levels: Floats, count: int) -> Integers:
    """Return the saddle that each high spills over, given (n, 2) highs in falling order. The last high is outside.

    Every high must have some way there. The outside's own entry is -1.
    """
    ranks = np.arange(1.0, len(pairs) + 1)
    tree = csgraph.minimum_spanning_tree(csr_matrix((ranks, pairs.T.astype(np.int32)), (count, count))).tocoo()
    beyond = csgraph.breadth_first_order(tree, count - 1, directed=False)[1]
    saddle, levels = np.full(count, -1), np.append(levels, np.inf)
    saddle[np.where(beyond[tree.row] == tree.col, tree.row, tree.col)] = tree.data - 1
    beyond[-1] = count - 1
    while (beyond != count - 1).any():  # each round looks twice as far along the way out
        saddle = np.where(levels[saddle[beyond]] < levels[saddle], saddle[beyond], saddle)
        beyond = beyond[beyond]
    return saddle


def filled_together(pairs: Integers, levels: Floats, spill: Floats) -> Integers:
    """Label the highs that are one closure, as they meet above their spill level."""
    return components(len(spill), pairs[levels > spill[pairs[:, 0]]])
