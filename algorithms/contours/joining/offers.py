"""The joins that loose ends could make, with the odds of each by its shape, its ink and its shade."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...core.arrays import Floats, Integers, dot, least_in_each, length
from ...core.shapes import Lines
from .bridges import arcs, following_neighbours, near_pairs, odds_of_arcs, odds_of_gaps
from .joins import Joined, Joins
from .pieces import Ends, Hits, crossing_pairs, crossings
from .standing import Standing

LEAST_ODDS = 0.06  # poorer offers are dropped, to save time
CUTS_TRIED = 3  # for each pair, likewise
FIRM = 18.0  # the credit at which a chain is taken for a contour
DASH = 12.0  # a clean piece as long as this is trusted too
SHORT_GAP = 10.0  # across which the neighbours have nothing to add

# Odds are multiplied by these:
AT_EDGE = 0.03  # for each end that has a reason to stop
U_TURN = 0.25  # as the ends of two neighbours fit a hairpin well
SAME_HEIGHT = 5.0
ALL_CONTOURS = 10.0  # where no piece is clutter, an end seldom lacks a partner
OTHER_WEIGHT = 0.004  # for a thick line with a thin one; within SAME_WEIGHT, as a logarithm, they are alike
SAME_WEIGHT = 0.15
# And by e to the power of these:
SAME_SHADE, OTHER_SHADE = 3.2, -9.0
PER_CUT, PER_BLANK = -1 / 15, -1 / 8  # for each unit of a piece that is cut back, and of a bridge over bare paper
PER_ALONGSIDE = -1 / 10  # for each sighting of one chain from the other: a false hairpin mirrors the slope beyond it
PER_HIDDEN = -1 / 15  # for each unit of credit that a bridge hides, which counts less if its neighbours disown it
DISOWNED = 0.5
TIP_CUT, BRIDGE_CUT, JOIN_UNDONE = -1.4, -1.5, -3.0
NEVER = -99.0


def offers(joined: Joined, standing: Standing | None, reach: float, cuts: Sequence[float]) -> tuple[Joins, Floats]:
    """Return the best bridge for each likely pair of loose ends, trying each end cut back by several lengths."""
    pairs, pair = _pairs(joined, standing, reach, cuts)
    prior = _prior(joined, standing, pairs)
    by_arcs = prior * odds_of_arcs(pairs, joined.pieces)
    best_few = np.argsort(-by_arcs.reshape(-1, len(cuts) ** 2), axis=1, kind="stable").argsort(axis=1) < CUTS_TRIED
    tried = np.flatnonzero((by_arcs > LEAST_ODDS) & best_few.ravel())
    bridges, odds = arcs(pairs.take(tried), joined.pieces), by_arcs[tried]
    if standing:
        chord = pairs.xy[:, 1] - pairs.xy[:, 0]
        is_ahead = (dot(chord, pairs.heading[:, 0]) > 0) & (dot(chord, pairs.heading[:, 1]) < 0)
        long = np.flatnonzero(
            is_ahead & (length(chord) > SHORT_GAP) & (prior * odds_of_gaps(length(chord)) > 7 * LEAST_ODDS)
        )
        long = long[least_in_each(pair[long], -by_arcs[long])]
        curves, by_flow = following_neighbours(pairs.take(long), joined.pieces)
        is_likely = prior[long] * by_flow > LEAST_ODDS
        bridges, tried = Lines.joined(bridges, curves.take(is_likely)), np.append(tried, long[is_likely])
        odds = np.append(odds, (prior[long] * by_flow)[is_likely])
    hits = joined.pieces.hit_by(Lines() if joined.pieces.may_cross else bridges)
    offered = Joins(pairs.number[tried], pairs.cut[tried], bridges, odds, np.isin(np.arange(len(odds)), hits.bridge))
    odds = odds * np.exp(_in_the_way(joined, standing, offered, hits))
    best = least_in_each(pair[tried], -odds)
    best = best[odds[best] > LEAST_ODDS]
    return offered.take(best), odds[best]


def _pairs(joined: Joined, standing: Standing | None, reach: float, cuts: Sequence[float]) -> tuple[Ends, Integers]:
    """Return pairs of ends with every choice of cuts, and which pair each is."""
    pieces = joined.pieces
    number = np.flatnonzero(joined.is_loose & (joined.credit > DASH / 2 * (len(cuts) > 1)).repeat(2))
    ends, heights = pieces.ends(number, joined.cut[number]), np.nan_to_num(joined.height[number // 2])
    near = near_pairs(ends, reach, np.unique(heights, return_inverse=True)[1])
    gaps = length(ends.xy[near[:, 0]] - ends.xy[near[:, 1]])
    near = near[_prior(joined, standing, ends.take(near)) * odds_of_gaps(gaps) > LEAST_ODDS]
    room = 0.4 * (pieces.lengths[number // 2] - joined.cut[number] - joined.cut[number ^ 1])
    ends = pieces.ends(np.tile(number, len(cuts)), (ends.cut + np.minimum(np.array(cuts)[:, None], room)).ravel())
    choices = np.array(list(np.ndindex(len(cuts), len(cuts)))) * len(number)
    return ends.take((near[:, None] + choices).reshape(-1, 2)), np.arange(len(near)).repeat(len(choices))


def _prior(joined: Joined, standing: Standing | None, pairs: Ends) -> Floats:
    """Judge pairs by the chains that they would join."""
    one, other = piece = pairs.number.T // 2
    gap, is_ring = length(pairs.xy[:, 0] - pairs.xy[:, 1]) + 1e-9, joined.chain[one] == joined.chain[other]
    credit, lengths = joined.credit[piece], joined.length[piece]
    trust = np.minimum(1, credit / np.minimum(FIRM, np.maximum(lengths, DASH)))
    # A gap is a small part of what it joins; two scraps far apart line up by chance.
    odds = trust[0] * np.where(is_ring, lengths[0] > 2 * gap, trust[1] * np.minimum(1, 2 * lengths.min(axis=0) / gap))
    spread = SAME_WEIGHT * (1 + FIRM / lengths.min(axis=0))
    odds *= OTHER_WEIGHT + np.exp(-((np.log(joined.weight[one] / joined.weight[other]) / spread) ** 2) / 2)
    odds *= np.where(joined.pieces.is_at_edge[pairs.number], AT_EDGE, 1).prod(axis=1)
    odds *= np.exp(PER_CUT * pairs.cut.sum(axis=1))
    odds *= np.where(
        joined.pieces.is_at_edge[pairs.number].any(axis=1) | (joined.pieces.trust is not None), 1, ALL_CONTOURS
    )
    rise = joined.height[one] - joined.height[other]
    odds *= np.where(np.isnan(rise), 1, SAME_HEIGHT * (rise == 0))
    is_u_turn = dot(pairs.heading[:, 0], pairs.heading[:, 1]) > 0
    if standing is None:
        return odds * ~is_u_turn
    odds *= np.exp(PER_ALONGSIDE * standing.alongside(pairs.number))
    match = standing.shade_match(pairs.number)
    return (
        odds * np.exp(np.where(match < 0, -OTHER_SHADE, SAME_SHADE) * match) * np.where(is_u_turn & ~is_ring, U_TURN, 1)
    )


def _in_the_way(joined: Joined, standing: Standing | None, offered: Joins, hits: Hits) -> Floats:
    """Return the logarithm of what each bridge's odds are multiplied by, for all that it would cross."""
    pieces, count = joined.pieces, len(offered.ends)
    backing = np.ones(len(pieces.lines)) if standing is None else standing.shades.backing
    own_cut = ((offered.ends[hits.bridge] == hits.end[:, None]) * offered.cuts[hits.bridge]).max(axis=1)
    hits = hits.take((hits.depth > np.maximum(joined.cut[hits.end], own_cut) - 1e-3) & ~joined.is_hidden[hits.end // 2])
    piece, is_held = hits.end // 2, ~joined.is_loose
    undone = np.where(hits.is_tip, is_held[hits.end], is_held.reshape(-1, 2).sum(axis=1)[piece])
    cost = np.where(hits.is_tip, TIP_CUT, PER_HIDDEN * pieces.credit[piece] * (DISOWNED + backing[piece]))
    cost += JOIN_UNDONE * backing[piece] * undone
    cost += NEVER * ((piece[:, None] == offered.ends[hits.bridge] // 2).any(axis=1) | (pieces.trust is None))
    total = np.bincount(hits.bridge, cost, count).astype(float)
    total[crossings(offered.bridges, pieces.barriers)[0]] = NEVER

    rest = np.flatnonzero(total + np.log(offered.chance) > np.log(LEAST_ODDS))
    bridges = offered.bridges.take(rest)
    old, new = crossing_pairs(Lines() if pieces.may_cross else joined.joins.bridges, bridges)
    cost = BRIDGE_CUT + 3 * JOIN_UNDONE * backing[joined.joins.ends[old] // 2].min(axis=1)
    total[rest] += np.bincount(new, cost, len(rest))
    if pieces.is_blank and len(rest):
        steps = bridges.resampled(3)
        total[rest] += 3 * PER_BLANK * np.bincount(steps.owner, pieces.is_blank(steps.xy))
    return total
