"""The likeliest level of every contour at once, given the levels of a few. A level is a whole number of intervals.

Each line has a level and an uphill side, and two sides that face each other should border the same band of ground.
Where they do not, the pair pays by how plainly they are neighbours, so one bad contact is outvoted. A slope that turns
over pays a little, which carries the count on into summits and valleys. Min-sum belief propagation finds the cheapest
answer, and by how much it wins.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree

from ..core.arrays import Floats, Integers, Mask, key_of_pair, offsets_of, ranges
from ..core.progress import Progress
from .adjacency import Neighbours

MISMATCH, WELL_SEEN = 5.0, 100  # the cost of a broken count between two lines that see only each other, so many times
ONE_OUT = 0.35  # of a pair's mismatch, if a line is missing between them, or one of them is no contour
TURN = 0.9  # at most, if the slope turns over between them; too little would mirror a basin to mend a count
ACROSS_GAP = 3.0  # the cost of differing from the piece beyond a gap
NOT_INDEX = 5.0  # the cost of a thick line on a level that is not an index level, or a thin one on one that is
CLEAR = 0.02  # the least margin by which a level must win
GLIMPSE = 0.02  # a pair with a smaller share of what its lines see is left out, to save time
MOST_STATES = 4_000_000  # solved at once; lines further from the known ones wait for a later stage
FURTHEST = 60  # likewise, in steps


class Links(NamedTuple):
    """Pairs of lines that bear on each other. Pieces of one contour have the sides 0."""

    line: Integers
    side: Integers
    other: Integers
    other_side: Integers
    mismatch: Floats
    turn: Floats

    def take(self, which: Mask) -> Links:
        """Return some of the links."""
        return Links._make(values[which] for values in self)

    def votes(self, levels: Floats) -> Floats:
        """Return the weight of the links that each line's level fits, less that of those which it breaks."""
        miss = np.abs(levels[self.line] - levels[self.other]) - (self.side != 0)
        votes = np.where(np.isnan(miss), 0, np.where(miss > 0, -self.mismatch, self.mismatch))
        return np.bincount(self.line, votes, len(levels)) + np.bincount(self.other, votes, len(levels))

    @classmethod
    def of(cls, neighbours: Neighbours, continued: Integers) -> Links:
        """Weigh each pair of neighbours once, and each of the (n, 2) pairs of lines that continue each other."""
        pairs, shares = neighbours, neighbours.shares
        mirror = np.lexsort((pairs.side, pairs.line, pairs.other_side, pairs.other))
        share = np.maximum(shares, shares[mirror])
        mismatch = MISMATCH * share * np.sqrt(pairs.sightings / WELL_SEEN)
        # A slope turns over in a band that is wider than those beside it.
        nearest = np.full(pairs.line.max(initial=0) + 1, np.inf)
        np.minimum.at(nearest, pairs.line[shares > 0.2], pairs.distance[shares > 0.2])
        nearness = np.minimum(np.sqrt(nearest[pairs.line] * nearest[pairs.other]) / pairs.distance, 1) ** 2
        turn = TURN * mismatch * nearness * np.minimum(shares, shares[mirror]) / share
        facing = cls(*pairs[:4], mismatch, turn).take((pairs.line < pairs.other) & (share > GLIMPSE))
        none = np.zeros(len(continued), np.int64)
        alike = cls(continued[:, 0], none, continued[:, 1], none, none + ACROSS_GAP, none * 0.0)
        return cls._make(map(np.append, facing, alike))


class IndexLevels(NamedTuple):
    """Which lines are drawn thick, and which levels should be."""

    is_index: Floats  # 1, 0, or NaN where it is not known
    every: int
    first: int

    @classmethod
    def of(cls, is_index: Floats, lengths: Floats, levels: Floats) -> IndexLevels:
        """Tell how often index contours come from their share of the length, and from the levels that are known."""
        share = lengths[is_index == 1].sum() / max(lengths[np.isfinite(is_index)].sum(), 1e-300)
        known = levels[(is_index == 1) & np.isfinite(levels)].astype(np.int64)
        if not 0 < share < 0.6:
            return cls(np.full(len(is_index), np.nan), 1, 0)
        agreeing = {every: np.bincount(known % every, minlength=1) for every in (5, 4, 2, 10)}
        every = max(
            agreeing, key=lambda n: agreeing[n].max() / max(len(known), 1) - abs(np.log(n * share)) + (n == 5) / 3
        )
        return cls(is_index, every, int(agreeing[every].argmax()))

    def belong_to_thick(self, levels: Floats) -> Mask:
        """Return whether each line is thin but has an index level, as few do. It has a missing line's label."""
        is_index_level = levels % self.every == self.first
        is_astray = is_index_level & (self.is_index == 0)
        return is_astray & (2 * is_astray.sum() < is_index_level.sum())


def likeliest_levels(known: Floats, links: Links, index: IndexLevels, progress: Progress) -> Floats:
    """Fill in each NaN whose level is clearly the likeliest, and agrees with most of its neighbours."""
    levels, is_tried = known.copy(), np.zeros(len(known), bool)
    while True:
        nearest, steps = _nearest_known(levels, links)
        width = np.where(steps == 0, 0, steps + steps // 2 + 2)
        cost = np.bincount(steps[links.line], 8 * width[links.line] + 4, FURTHEST + 2).cumsum()
        is_near = steps <= np.clip(np.searchsorted(cost, MOST_STATES) - 1, 1, FURTHEST)
        if not np.any(is_near & (steps > 0) & ~is_tried):
            return levels
        near = links.take(is_near[links.line] & is_near[links.other])
        found = _solve(nearest, width * is_near, near, index, 20 + 3 * int(steps[is_near].max()), progress)
        levels, is_tried = np.where(is_near & (steps > 0), found, levels), is_tried | is_near


def _nearest_known(levels: Floats, links: Links) -> tuple[Integers, Integers]:
    """Return the level of the nearest line that has one, and about how many steps away that is."""
    count, is_known = len(levels), np.isfinite(levels)
    # A faint contact may skip lines, so it counts as several steps.
    lengths = np.where(links.mismatch > MISMATCH / 8, 1.0, 3.0)
    ends = np.int32([links.line, links.other])
    graph = sparse.csr_matrix((1 / lengths, tuple(ends)), (count, count)).power(-1)
    steps, _, source = dijkstra(graph, False, np.flatnonzero(is_known), True, min_only=True, limit=FURTHEST)
    steps = np.ceil(np.minimum(steps, FURTHEST + 1)).astype(np.int64)
    return np.nan_to_num(levels)[np.maximum(source, 0)].astype(np.int64), steps


def _solve(
    middle: Integers, width: Integers, links: Links, index: IndexLevels, sweeps: int, progress: Progress
) -> Floats:
    """Choose each line's level within a width of a middle one. State 2n + 1 is the nth level with its + side up."""
    lowest, counts = middle - width, 2 * (2 * width + 1)
    first = offsets_of(counts)
    owner, state = ranges(0, counts)
    level = lowest[owner] + state // 2
    own = np.nan_to_num(NOT_INDEX * np.abs(index.is_index[owner] - (level % index.every == index.first)))

    both = Links._make(map(np.append, links, (links.other, links.other_side, links.line, links.side, *links[4:])))
    link, heard = ranges(first[both.line], counts[both.line])  # a message's entry for each state of its hearer
    starts = offsets_of(counts[both.line])
    speaker, reply = both.other[link], np.roll(starts[:-1], len(links.line))[link]
    side, other_side, up = both.side[link], both.other_side[link], 2 * (state[heard] % 2) - 1
    rise = side * up

    def entry(its_level: Integers, its_up: Integers) -> Integers:
        its_state = 2 * (its_level - lowest[speaker]) + (its_up > 0)
        return np.where((its_state >= 0) & (its_state < counts[speaker]), reply + its_state, len(link))

    going_on = entry(level[heard] + rise, np.where(side == 0, up, -rise * other_side))
    turning = entry(level[heard], np.where(side == 0, -up, rise * other_side))
    skipping, pausing = (
        np.where(side == 0, len(link), entry(level[heard] + steps * rise, -rise * other_side)) for steps in (2, 0)
    )
    message, apart, belief = np.zeros(len(link)), np.full(len(link) + 1, np.inf), own
    # The plainest neighbours speak first. Loops of faint ones would talk each other into their first guess.
    for stage, is_heard in enumerate((np.tile(_plainest(links, len(width)), 2)[link], True)):
        mismatch, turn = both.mismatch[link] * is_heard, both.turn[link] * is_heard
        for sweep in range(sweeps if len(link) else 0):
            progress.reach((stage + sweep / sweeps) / 2)
            np.subtract(belief[heard], message, out=apart[:-1])
            apart[:-1] -= np.minimum.reduceat(apart[:-1], starts[:-1])[link]
            one_out = np.minimum(apart[skipping], apart[pausing]) + ONE_OUT * mismatch
            in_step = np.minimum(apart[going_on], apart[turning] + turn)
            change = np.minimum(np.minimum(in_step, one_out), mismatch) - message
            message += change * (0.6 if stage else 1)  # a full step can swing to and fro round a loop
            belief = own + np.bincount(heard, message, len(own))
            if np.abs(change).max() < CLEAR / 100:
                break
    return _winners(belief, level, first, links)


def _plainest(links: Links, count: int) -> Mask:
    """Return whether each link is in the tree of the strongest that joins all the lines."""
    order = np.argsort(-links.mismatch, kind="stable")
    ends = np.sort([links.line[order], links.other[order]], axis=0)
    rank = np.unique(key_of_pair(ends[0], ends[1], count), return_index=True)[1]
    tree = minimum_spanning_tree(sparse.csr_matrix((rank + 1.0, tuple(ends[:, rank].astype(np.int32))), (count, count)))
    return np.isin(np.arange(len(order)), order[tree.data.astype(np.int64) - 1])


def _winners(belief: Floats, level: Integers, first: Integers, links: Links) -> Floats:
    """Return each line's level, or NaN if another is as likely or most of its neighbours are over a step from it."""
    least = np.minimum.reduceat(belief, first[:-1])
    is_likely = belief < np.repeat(least, np.diff(first)) + CLEAR
    lowest = np.minimum.reduceat(np.where(is_likely, level, np.inf), first[:-1])
    found = np.where(lowest == np.maximum.reduceat(np.where(is_likely, level, -np.inf), first[:-1]), lowest, np.nan)
    return np.where(links.votes(found) > 0, found, np.nan)
