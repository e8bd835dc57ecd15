"""The heights that counting makes certain: four contours between the 100 and the 150 can only be 110 to 140."""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from ..arrays import Floats, Integers, key_of_pair
from ..graphs import components
from .neighbours import Neighbours
from .slopes import SAME_LEVEL, uphill_sides

TRUSTED_SHARE = 0.25  # of what a line sees on one side; less may be a glimpse past the end of the line between
ROUNDS = 8  # each uses the slopes that the last made known


def fill_between(heights: Floats, neighbours: Neighbours, chain: Integers, interval: float) -> Floats:
    """Fill in each NaN that has only one possible value, given that neighbours differ by at most an interval.

    Lines with the same number in `chain` are pieces of one contour.
    """
    pairs = neighbours.take((neighbours.shares >= TRUSTED_SHARE) & (neighbours.sightings > 1))
    mirrored = pairs._replace(line=pairs.other, side=pairs.other_side, other=pairs.line, other_side=pairs.side)
    pairs = Neighbours._make(map(np.append, pairs, mirrored))
    for _ in range(ROUNDS):
        found = _certain(heights / interval, pairs, chain)
        if np.isnan(found).all():
            break
        heights = np.where(np.isnan(found), heights, (found * interval).round(9))
    return heights


def _certain(levels: Floats, pairs: Neighbours, chain: Integers) -> Floats:
    """Bound each unknown level from above and from below, and return those at which the bounds meet."""
    is_known, count = np.isfinite(levels), len(levels)
    seeds = pairs.take(is_known[pairs.line] & ~is_known[pairs.other])
    if not len(seeds.line):
        return np.full(count, np.nan)
    rise = uphill_sides(levels, pairs)[seeds.line] * seeds.side
    inner = pairs.take(~is_known[pairs.line] & ~is_known[pairs.other])
    links = np.array(np.divmod(np.unique(key_of_pair(chain[inner.line], chain[inner.other], count)), count))
    at_most = _least_sums(links, chain[seeds.other], levels[seeds.line] + (rise >= 0), count)
    at_least = -_least_sums(links, chain[seeds.other], -levels[seeds.line] + (rise <= 0), count)
    # Where a count does not come out, a contour is missing or a height is wrong, and nothing near is certain.
    group = components(count, links.T)
    is_certain = (at_most - at_least < SAME_LEVEL) & ~np.isin(group, group[at_least - at_most > SAME_LEVEL])
    return np.where(is_certain[chain] & ~is_known, at_most[chain], np.nan)


def _least_sums(links: Integers, seeds: Integers, values: Floats, count: int) -> Floats:
    """Return, for each node, the least of a seed's value plus the number of links from it."""
    datum, seeded = values.min() - 1, np.full(count, np.inf)
    np.minimum.at(seeded, seeds, values - datum)
    start = np.flatnonzero(np.isfinite(seeded))
    ends = np.hstack([links, [np.full(len(start), count), start]]).astype(np.int32)
    graph = sparse.csr_matrix((np.append(np.ones(links.shape[1]), seeded[start]), tuple(ends)), shape=(count + 1,) * 2)
    return dijkstra(graph, indices=count)[:-1] + datum
