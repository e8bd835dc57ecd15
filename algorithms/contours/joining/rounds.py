"""Joining the surest gaps first, so that each round has longer lines and fewer ends to go by."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, Integers, least_in_each
from ...core.progress import Progress
from ...core.shapes import Lines
from ...geometry.chains import bridged, trimmed
from .bridges import chances
from .joins import Joined, Joins
from .offers import FIRM, offers
from .pieces import Pieces, crossing_pairs
from .standing import Facing, Standing, differing

HINTED = (0.3, 0.2)  # an offer bears on the levels if, at this share of its odds, its chance is above this
SAME_LEVEL, OTHER_LEVEL, OTHER_SLOPE = 1.4, -5.0, -9.0  # odds are multiplied by e to the power of these
WEIGHED, THICKER = 40.0, 0.34  # two pieces with this much credit, whose log weights differ by so much, are two contours
SCRAP = 7.0  # a piece with less credit, at the end of a chain, may have led it astray


class Round(NamedTuple):
    """How far a round looks, how sure it must be, and by what lengths it tries cutting ends back."""

    reach: float
    sure: float
    cuts: tuple[float, ...] = (0,)


BY_SHAPE = (Round(16, 0.9), Round(30, 0.9))  # these give the lines that the neighbours are judged by
BY_NEIGHBOURS = (
    Round(40, 0.85),
    Round(40, 0.8, (0, 4)),
    Round(80, 0.8),
    Round(120, 0.85, (0, 5, 12)),
    Round(160, 0.8),
    Round(160, 0.7, (0, 8, 20)),
    Round(160, 0.6, (0, 5, 12)),
    Round(60, 0.6, (0, 3)),
    Round(30, 1),  # only checks the last
)


class Outcome(NamedTuple):
    """Whole lines, and how they came about."""

    lines: Lines
    line_of: Integers  # each piece's line; a hidden piece has one to itself
    joined: Joined
    facing: Facing
    backing: Floats  # how well each piece's neighbours bear out its level, from 0 to 1


def follow(pieces: Pieces, progress: Progress) -> Outcome:
    """Join pieces by their shapes alone, into lines that may cross."""
    joined = _by_shape(replace(pieces, may_cross=True), (*BY_SHAPE, Round(60, 0.8)), progress)
    return _outcome(joined, Facing.of(Lines(), Lines()), np.ones(len(pieces.lines)))


def join(pieces: Pieces, progress: Progress) -> Outcome:
    """Join pieces into whole contours."""
    joined = _by_shape(pieces, BY_SHAPE, progress.part(0, 0.2))
    numbered = replace(pieces.lines, ids=np.arange(len(pieces.lines)))
    is_firm = (joined.credit > FIRM) & ~joined.is_hidden
    facing = Facing.of(numbered.take(is_firm), Lines.joined(pieces.faults, joined.joins.bridges))
    for number, each in enumerate(BY_NEIGHBOURS):
        progress.part(0.25, 1).reach(number / len(BY_NEIGHBOURS))
        joined, backing = _by_neighbours(joined, facing, each)
    return _outcome(joined, facing, backing)


def _by_shape(pieces: Pieces, rounds: tuple[Round, ...], progress: Progress) -> Joined:
    joined = Joined(replace(pieces, threads=progress.threads), Joins.none())
    for number, each in enumerate(rounds):
        progress.reach(number / len(rounds))
        joined = _with_surest(joined, joined.joins, *offers(joined, None, each.reach, each.cuts), each.sure)
    return joined


def _outcome(joined: Joined, facing: Facing, backing: Floats) -> Outcome:
    cuts = joined.cut.reshape(-1, 2) * ~joined.is_hidden[:, None]
    return Outcome(
        *bridged(trimmed(joined.pieces.lines, cuts), joined.joins.ends, joined.joins.bridges), joined, facing, backing
    )


def _by_neighbours(joined: Joined, facing: Facing, this: Round) -> tuple[Joined, Floats]:
    """Make the joins that agree with the neighbours, and undo those that do not."""
    pieces, ends = joined.pieces, joined.joins.ends
    if len(this.cuts) > 1 and pieces.trust is not None:
        joined = Joined(
            pieces, joined.joins.without(ends[joined.is_loose[ends ^ 1] & (pieces.credit[ends // 2] < SCRAP)])
        )
    standing = Standing(facing, joined.chains, joined.joins.ends)
    offered, odds = offers(joined, standing, this.reach, this.cuts)
    chance = chances(offered.ends, odds * HINTED[0])
    uphill, levels = standing.levels(offered.ends[chance > HINTED[1]], chance[chance > HINTED[1]])
    one, other = offered.ends.T // 2
    certainty = (levels.group[one] == levels.group[other]) * levels.certainty[one] * levels.certainty[other]
    verdict = certainty * np.where(levels.value[one] == levels.value[other], SAME_LEVEL, OTHER_LEVEL)
    verdict -= OTHER_SLOPE * np.minimum(standing.match(offered.ends, uphill), 0)
    # Heights that are known outrank any count of levels.
    odds = odds * np.exp(np.where(joined.height[one] == joined.height[other], np.maximum(verdict, 0), verdict))
    at_odds = np.append(levels.at_odds, standing.shades.at_odds)
    if pieces.weight is not None:
        at_odds = np.append(at_odds, differing(joined.chains, np.log(pieces.weight), pieces.credit > WEIGHED, THICKER))
    kept = joined.joins.without(at_odds[np.isnan(pieces.lines.heights[at_odds // 2])])
    return _with_surest(joined, kept, offered, odds, this.sure), levels.backing


def _with_surest(joined: Joined, kept: Joins, offered: Joins, odds: Floats, sure: float) -> Joined:
    """Add the offers that are sure enough and do not get in each other's way."""
    new = offered._replace(chance=chances(offered.ends, odds))
    new = new.take(new.chance > sure)
    is_best = np.zeros(new.ends.size, bool)
    is_best[least_in_each(new.ends.ravel(), -new.chance.repeat(2))] = True
    new = new.take(is_best.reshape(-1, 2).all(axis=1))
    if joined.pieces.may_cross:
        return Joined(joined.pieces, kept.plus(new))

    rank, is_kept = new.chance * joined.credit[new.ends // 2].min(axis=1), np.ones(len(new.ends), bool)
    one, other = crossing_pairs(new.bridges, new.bridges)
    is_kept[one[(one != other) & (rank[one] <= rank[other])]] = False
    crossing = new.take(is_kept & new.crosses_ink)
    hits = joined.pieces.hit_by(crossing.bridges)
    hits = hits.take(
        (hits.depth > joined.cut[hits.end]) & (crossing.ends[hits.bridge] != hits.end[:, None]).all(axis=1)
    )
    new = new.take(is_kept).without(np.append(hits.end, hits.end[~hits.is_tip] ^ 1))
    kept = kept.without(kept.ends[crossing_pairs(kept.bridges, new.bridges)[0]])
    return Joined(joined.pieces, kept.plus(new))
