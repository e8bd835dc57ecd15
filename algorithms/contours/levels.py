"""The likeliest level of every contour at once, given the levels of a few. A level is a whole number of intervals.

Each line has a level and an uphill side, and two sides that face each other should border the same band of ground.
Where they do not, the pair pays by how plainly they are neighbours, so one bad contact is outvoted. A slope that turns
over pays a little, which carries the count on into summits and valleys. Min-sum belief propagation finds the cheapest
answer, and by how much it wins. Regions of it are then swapped for those of other answers, where that is cheaper.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree

from ..core.arrays import Floats, Integers, Mask, components, key_of_pair, least_in_each, offsets_of, ranges
from ..core.progress import Progress
from .adjacency import Neighbours
from .consensus import Votes, consensus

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

    def cost(self, levels: Integers, lines: Integers | slice = slice(None)) -> Floats:
        """Return what it costs for some lines to be on some levels."""
        return np.nan_to_num(NOT_INDEX * np.abs(self.is_index[lines] - (levels % self.every == self.first)))

    def belong_to_thick(self, levels: Floats) -> Mask:
        """Return whether each line is thin but has an index level, as few do. It has a missing line's label."""
        is_index_level = levels % self.every == self.first
        is_astray = is_index_level & (self.is_index == 0)
        return is_astray & (2 * is_astray.sum() < is_index_level.sum())


class Answer(NamedTuple):
    """A level and an uphill side for each line."""

    level: Integers
    up: Integers  # +1 or -1
    is_clear: Mask

    def where(self, is_taken: Mask, other: Answer) -> Answer:
        """Return this answer, with some lines as in another."""
        return Answer._make(np.where(is_taken, theirs, mine) for mine, theirs in zip(self, other))


def likeliest_levels(known: Floats, links: Links, index: IndexLevels, progress: Progress) -> Floats:
    """Fill in each NaN whose level is clearly the likeliest, and agrees with most of its neighbours."""
    count, is_facing = len(known), links.side != 0
    best = _propagated(known, links, index, progress.part(0, 0.8))
    # Propagation mends line by line, and can leave a whole basin shifted or mirrored. A consensus moves it as one.
    slopes = Votes(links.line, links.other, (links.side == links.other_side) * 1, links.turn)
    up = 1 - 2 * consensus(Votes._make(each[is_facing] for each in slopes), count, 2)[0]
    for way in (1, -1, 0, 0):
        progress.check()
        best = _fused(best, _counted(known, links, way * up if way else best.up), links, index)
    levels = np.where(best.is_clear, best.level, np.nan)
    return np.where(np.isfinite(known) | (links.votes(levels) > 0), levels, np.nan)


def _propagated(known: Floats, links: Links, index: IndexLevels, progress: Progress) -> Answer:
    """Work outwards from the known lines, in as few stages as the memory allows."""
    best = Answer(np.nan_to_num(known).astype(np.int64), np.ones(len(known), np.int64), np.isfinite(known))
    is_tried = np.zeros(len(known), bool)
    while True:
        nearest, steps = _nearest_known(np.where(best.is_clear, best.level, np.nan), links)
        width = np.where(steps == 0, 0, steps + steps // 2 + 2)
        cost = np.bincount(steps[links.line], 8 * width[links.line] + 4, FURTHEST + 2).cumsum()
        is_near = steps <= np.clip(np.searchsorted(cost, MOST_STATES) - 1, 1, FURTHEST)
        if not np.any(is_near & (steps > 0) & ~is_tried):
            return best
        near = links.take(is_near[links.line] & is_near[links.other])
        found = _solve(nearest, width * is_near, near, index, 20 + 3 * int(steps[is_near].max()), progress)
        best, is_tried = best.where(is_near, found), is_tried | is_near


def _counted(known: Floats, links: Links, up: Integers) -> Answer:
    """Find the levels that most links agree on, given each line's uphill side."""
    count, given = len(known), np.flatnonzero(np.isfinite(known))
    steps = (links.side * up[links.line] - links.other_side * up[links.other]) // 2
    datum = Votes(np.full(len(given), count), given, known[given].astype(np.int64), np.full(len(given), 1e6))
    level, group = consensus(Votes.joined(Votes(links.line, links.other, steps, links.mismatch), datum), count + 1)
    level = np.where(np.isfinite(known), np.nan_to_num(known), level[:-1] - level[-1]).astype(np.int64)
    return Answer(level, up, group[:-1] == group[-1])


def _fused(best: Answer, other: Answer, links: Links, index: IndexLevels) -> Answer:
    """Take each region from another answer where that is cheaper: first whole, and then in parts that differ alike."""
    count, ends = len(best.level), np.column_stack([links.line, links.other])
    for is_whole in (True, False, False):
        differs = ((best.level != other.level) | (best.up != other.up)) & other.is_clear
        change = 2 * (other.level - best.level * best.up * other.up) + (best.up != other.up)
        is_inner = differs[ends].all(axis=1) & (is_whole | (change[links.line] == change[links.other]))
        region = components(count, ends[is_inner])
        now = _costs(links, best, best)
        alone = np.array([now - _costs(links, other, best), now - _costs(links, best, other)])
        gains = np.where(is_inner, (now - _costs(links, other, other)) / 2, alone * differs[ends.T])
        gain = np.bincount(region[ends.T].ravel(), gains.ravel(), count).astype(float)
        gain += np.bincount(region, (index.cost(best.level) - index.cost(other.level)) * differs, count)
        # Of two regions that touch, only one may change. One with no clear line is a tie, which stays so.
        is_better = (gain > CLEAR) & (np.bincount(region, best.is_clear & (best.level != other.level), count) > 0)
        rivals = region[ends[~is_inner & is_better[region[ends]].all(axis=1)]]
        is_better[np.where(gain[rivals[:, 0]] < gain[rivals[:, 1]], rivals[:, 0], rivals[:, 1])] = False
        best = best.where(is_better[region] & differs, other)
    return best


def _costs(links: Links, mine: Answer, theirs: Answer) -> Floats:
    """Return what each link costs, with its line as in one answer and its other line as in another."""
    rise, other_rise = links.side * mine.up[links.line], links.other_side * theirs.up[links.other]
    miss = np.abs(theirs.level[links.other] - mine.level[links.line] - (rise - other_rise) // 2)
    is_one_out = (miss == 1) & (rise != other_rise)
    return np.where(
        miss == 0, links.turn * (rise == other_rise), links.mismatch * np.where(is_one_out, ONE_OUT, np.sqrt(miss))
    )


def _nearest_known(levels: Floats, links: Links) -> tuple[Integers, Integers]:
    """Return the level of the nearest line that has one, and about how many steps away that is."""
    count, is_known = len(levels), np.isfinite(levels)
    # A faint contact may skip lines, so it counts as several steps.
    lengths = np.where(links.mismatch > MISMATCH / 8, 1.0, 3.0)
    ends = np.array([links.line, links.other], np.int32)
    graph = sparse.csr_matrix((1 / lengths, tuple(ends)), (count, count)).power(-1)
    steps, _, source = dijkstra(graph, False, np.flatnonzero(is_known), True, min_only=True, limit=FURTHEST)
    steps = np.ceil(np.minimum(steps, FURTHEST + 1)).astype(np.int64)
    return np.nan_to_num(levels)[np.maximum(source, 0)].astype(np.int64), steps


def _solve(
    middle: Integers, width: Integers, links: Links, index: IndexLevels, sweeps: int, progress: Progress
) -> Answer:
    """Choose each line's level within a width of a middle one. State 2n + 1 is the nth level with its + side up."""
    lowest, counts = middle - width, 2 * (2 * width + 1)
    first = offsets_of(counts)
    owner, state = ranges(0, counts)
    level = lowest[owner] + state // 2
    own = index.cost(level, owner)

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
    for stage, is_heard in enumerate((np.tile(_plainest(links, len(width)), 2)[link], np.ones(len(link), bool))):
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
    return _winners(belief, level, first)


def _plainest(links: Links, count: int) -> Mask:
    """Return whether each link is in the tree of the strongest that joins all the lines."""
    order = np.argsort(-links.mismatch, kind="stable")
    ends = np.sort([links.line[order], links.other[order]], axis=0)
    rank = np.unique(key_of_pair(ends[0], ends[1], count), return_index=True)[1]
    tree = minimum_spanning_tree(sparse.csr_matrix((rank + 1.0, tuple(ends[:, rank].astype(np.int32))), (count, count)))
    return np.isin(np.arange(len(order)), order[tree.data.astype(np.int64) - 1])


def _winners(belief: Floats, level: Integers, first: Integers) -> Answer:
    """Return each line's cheapest state, and whether its level wins by a clear margin."""
    owner = np.repeat(np.arange(len(first) - 1), np.diff(first))
    best = least_in_each(owner, belief)
    is_rival = (belief < belief[best][owner] + CLEAR) & (level != level[best][owner])
    return Answer(level[best], 2 * (best % 2) - 1, np.bincount(owner, is_rival) == 0)
