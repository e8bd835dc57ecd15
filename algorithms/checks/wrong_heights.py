"""Contours whose height cannot be right, given their neighbours.

Within a fault block, the next contour is at the same height or one interval away, and the ground is higher all along
one side of a contour and lower all along the other. A contour is blamed only if one other height would put that right,
so missing levels, a change of interval and contours that stop short raise no alarm.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..contours.adjacency import GLIMPSE, SAME_LEVEL, Interval, Neighbours, clear_sign, usual_interval
from ..core.arrays import Floats, Integers, Mask, distinct, least_in_each
from ..faults.network import SNAP
from ..gridding.tidying import Scene
from .findings import Finding, Kind, height_text

# Misfit counts the sides of a contour that disagree with what they face, from 0 to 2.
LEAST_GAIN = 0.4  # less would blame contours for what they glimpse through a gap
MOST_LEFT_OVER = 0.25
TIE_BREAK = 0.02  # small enough never to outweigh a real disagreement
LEAST_SIGHTINGS = 2
ONE_STEP = 1.2  # intervals; allows for levels that were converted from feet and rounded
EVEN_SPACING = (0.8, 1.45)  # one gap over the one before; before a smooth crest it widens by more
ENOUGH_FOR_SPACING = 30  # contours; in a smaller sketch the spacing means little

BOTH_SIDES = 1.9  # a line's shares add up to 1 for each side on which it sees neighbours well
SMALL_CHANGE = 2.5  # intervals; a glimpse through a gap skips a contour or two, but no more
SCRAP = 4.0  # times the distance to its neighbours; a shorter loose line parts no ground, so its sides mean little


class Corrections(NamedTuple):
    """Lines, each with the height that fits best, and another that also fits or NaN."""

    line: Integers
    likely: Floats
    possible: Floats

    def take(self, which: Mask | Integers) -> Corrections:
        """Return some of the corrections."""
        return Corrections(self.line[which], self.likely[which], self.possible[which])


def corrections(heights: Floats, neighbours: Neighbours, rounds: int) -> Corrections:
    """Correct the line that explains most in each neighbourhood, then look again, so that its victims are cleared."""
    interval, heights = usual_interval(heights, neighbours), heights.copy()
    found = [Corrections(np.empty(0, np.int64), np.empty(0), np.empty(0))]
    is_free = np.ones(len(heights), bool)
    for _ in range(rounds if interval.size else 0):
        best, gain = _best_changes(_Evidence.of(heights, neighbours, interval), heights, is_free)
        if not len(gain):
            break
        wins = _is_greatest_nearby(best.line, gain, neighbours, len(heights))
        found.append(best.take(wins))
        heights[found[-1].line], is_free[found[-1].line] = found[-1].likely, False
    if interval.is_regular and len(heights) >= ENOUGH_FOR_SPACING:
        turns = _sudden_turns(heights, neighbours, interval)
        found.append(turns.take(is_free[turns.line]))
    return Corrections(*map(np.concatenate, zip(*found, strict=True)))


class _Evidence(NamedTuple):
    """What each neighbour says about a line, from all that it knows apart from that line."""

    pairs: Neighbours
    share: Floats
    height: Floats
    rise: Integers  # +1 if the ground climbs from the neighbour towards the line, -1 if it falls, 0 if not known
    longest_step: Floats
    level_cost: Floats
    interval: float

    @classmethod
    def of(cls, heights: Floats, pairs: Neighbours, interval: Interval) -> _Evidence:
        couple = np.unique(pairs.line * len(heights) + pairs.other, return_inverse=True)[1]

        def elsewhere(values: Floats | Integers) -> Floats:
            return np.bincount(pairs.other, values)[pairs.other] - np.bincount(couple, values)[couple]

        steps = (heights[pairs.line] - heights[pairs.other]) / interval.size
        sloping = (np.abs(steps) > SAME_LEVEL) * pairs.sightings
        evidence = np.maximum(elsewhere(sloping), GLIMPSE * elsewhere(pairs.sightings))
        uphill = clear_sign(elsewhere(np.sign(steps) * sloping * pairs.other_side), evidence)
        has_wider_interval = elsewhere(sloping * (np.abs(steps) > ONE_STEP)) > 0.9 * elsewhere(sloping)
        usual = np.maximum(interval.widest, _over_absent_levels(heights, pairs)) / interval.size
        longest_step = np.where(has_wider_interval | (not interval.is_regular), np.inf, ONE_STEP * usual)
        rise = uphill * pairs.other_side
        level_cost = _level_costs(heights, pairs, rise)
        return cls(pairs, pairs.shares, heights[pairs.other], rise, longest_step, level_cost, interval.size)

    def about(self, is_wanted: Mask) -> _Evidence:
        kept = is_wanted[self.pairs.line]
        columns = self.share[kept], self.height[kept], self.rise[kept], self.longest_step[kept], self.level_cost[kept]
        return _Evidence(self.pairs.take(kept), *columns, self.interval)

    def misfit(self, trial: Floats) -> Floats:
        """Return each line's misfit if it alone had its trial height, facing whichever way suits it."""
        steps = (trial[self.pairs.line] - self.height) / self.interval
        is_level = np.abs(steps) <= SAME_LEVEL
        is_impossible = ~is_level & ((steps * self.rise < 0) | (np.abs(steps) > self.longest_step))
        uphill = np.where(is_level, self.rise, -np.sign(steps)) * self.pairs.side
        one_way, other_way = (
            np.bincount(
                self.pairs.line, self.share * (is_impossible | against) + self.level_cost * is_level, len(trial)
            )
            for against in (uphill < 0, uphill > 0)
        )
        return np.minimum(one_way, other_way)


def _over_absent_levels(heights: Floats, pairs: Neighbours) -> Floats:
    """Return each pair's step if the map has no level between them and other lines take it too, or else 0."""
    levels, level = np.unique(heights, return_inverse=True)
    one, other = level[pairs.line], level[pairs.other]
    going_up, going_down = (
        np.bincount(level[distinct(pairs.line[other - one == way])], minlength=len(levels)) for way in (1, -1)
    )
    is_usual = (going_up[np.minimum(one, other)] > 1) & (going_down[np.maximum(one, other)] > 1)
    return np.where(is_usual & (np.abs(one - other) == 1), np.abs(heights[pairs.line] - heights[pairs.other]), 0)


def _level_costs(heights: Floats, pairs: Neighbours, rise: Integers) -> Floats:
    """Weigh the chance that each line is level with each neighbour, to choose between heights that both fit.

    A slope is likelier to go on than to turn. Knolls, or hollows, come in groups, and a map has more of one kind.
    """
    is_last = pairs.sides_seen(len(heights)) == 1
    looks_down = np.sign(heights[pairs.line] - heights[pairs.other]) * pairs.shares
    knolls_over_hollows = np.sum(looks_down[is_last[pairs.line]]) / max(is_last.sum(), 1)
    of_last = np.where(is_last[pairs.other] & (rise != 0), -1, 1) + 0.7 * knolls_over_hollows * rise
    return TIE_BREAK * pairs.shares * np.where(is_last[pairs.line], of_last, 1)


def _sudden_turns(heights: Floats, pairs: Neighbours, interval: Interval) -> Corrections:
    """Find the last contour of a slope where it repeats a height, though the spacing shows the slope going on.

    Order alone cannot fault that, but smooth ground flattens before it turns.
    """
    chiefs = pairs.chiefs(len(heights))
    last = chiefs.max(axis=1)[pairs.sides_seen(len(heights)) == 1]
    down_the_slope = [last]
    for _ in range(2):
        pair = down_the_slope[-1]
        down_the_slope.append(np.where(pair < 0, -1, chiefs[pairs.other[pair], (pairs.other_side[pair] < 0) * 1]))
    pair = np.array(down_the_slope)[:, down_the_slope[-1] >= 0]
    steps = (heights[pairs.line[pair]] - heights[pairs.other[pair]]) / interval.size
    widening = pairs.distance[pair[:2]] / pairs.distance[pair[1:]]
    looking_back = chiefs[pairs.other[pair[0]], (pairs.other_side[pair[0]] > 0) * 1]
    is_sharp = (np.abs(steps[0]) <= SAME_LEVEL) & (widening[0] < EVEN_SPACING[1]) & (pairs.shares[pair[0]] >= 0.9)
    is_sudden = is_sharp & np.all((widening > EVEN_SPACING[0]) & (widening < EVEN_SPACING[1]), axis=0)
    is_sudden &= np.isclose(np.abs(steps[1] + steps[2]), 2, atol=0.1)
    is_sudden &= pairs.other[looking_back] == pairs.line[pair[0]]
    is_sudden &= np.array_equal(is_sharp, is_sudden)  # any other sharp turn shows that this ground is rough
    line = pairs.line[pair[0, is_sudden]]
    return Corrections(line, heights[line] + steps[1, is_sudden] * interval.size, heights[line])


def _best_changes(evidence: _Evidence, heights: Floats, is_free: Mask) -> tuple[Corrections, Floats]:
    """Try the heights next to each suspect's chief neighbours. Return the changes that cure, and what they gain."""
    misfit = evidence.misfit(heights)
    is_seen = np.bincount(evidence.pairs.line, evidence.pairs.sightings, len(heights)) >= LEAST_SIGHTINGS
    is_suspect = (misfit >= LEAST_GAIN) & is_free & is_seen
    line = np.flatnonzero(is_suspect)
    if not len(line):
        return Corrections(line, np.empty(0), np.empty(0)), np.empty(0)
    evidence = evidence.about(is_suspect)
    trials, misfits = [], []
    for side in (-1, 1):
        chief = least_in_each(evidence.pairs.line, -evidence.share - (evidence.pairs.side == side))
        for step in (-1, 0, 1):
            trial = heights.copy()
            trial[line] = evidence.height[chief] + step * evidence.interval
            trials.append(trial[line])
            change = np.abs(trial - heights)[line] / evidence.interval
            misfits.append(evidence.misfit(trial)[line] + 1e-6 * np.log1p(change))  # all else equal, change least
    tried, left_over, each = np.array(trials), np.array(misfits), np.arange(len(line))
    likely, least = tried[left_over.argmin(axis=0), each], left_over.min(axis=0)
    left_over[np.abs(tried - likely) <= SAME_LEVEL * evidence.interval] = np.inf
    possible = np.where(left_over.min(axis=0) <= least + 3 * TIE_BREAK, tried[left_over.argmin(axis=0), each], np.nan)
    cures = (least <= MOST_LEFT_OVER) & (misfit[line] - least >= LEAST_GAIN)
    # Rank by the whole sides put right; then by what is likelier, and by whether both sides confirm the cure.
    cured, ties = heights.copy(), evidence._replace(share=np.zeros(len(evidence.share)))
    cured[line] = likely
    likelier = ties.misfit(heights) - ties.misfit(cured) + TIE_BREAK / 2 * evidence.pairs.sides_seen(len(heights))
    gain = np.ceil(misfit[line] - least - LEAST_GAIN) + likelier[line]
    return Corrections(line, likely, possible).take(cures), gain[cures]


def _is_greatest_nearby(line: Integers, gain: Floats, neighbours: Neighbours, count: int) -> Mask:
    """Look two lines away, since a wrong height also misleads through its neighbours."""
    rank = np.zeros(count, np.int64)
    rank[line[np.argsort(gain, kind="stable")]] = np.arange(1, len(line) + 1)
    greatest = rank.copy()
    for _ in range(2):
        np.maximum.at(greatest, neighbours.line, greatest[neighbours.other])
    return greatest[line] == rank[line]


def wrong_heights(scene: Scene, neighbours: Neighbours, rounds: int) -> list[Finding]:
    """Report each contour whose height disagrees with its neighbours. More rounds untangle adjacent mistakes."""
    contours = scene.contours
    found = corrections(contours.heights, neighbours, rounds)
    if not len(found.line):
        return []
    found = found.take(~_may_be_a_glimpse(scene, found, neighbours))
    line, likely, possible = found.take(np.unique(contours.ids[found.line], return_index=True)[1])
    middles = scene.grid.on_map(contours.take(line).midpoints())
    findings = list(map(_finding, middles.ids.tolist(), middles.xy, contours.heights[line], likely, possible))
    pair = np.searchsorted(neighbours.line, line)
    for alone in np.flatnonzero(neighbours.is_lone[pair]):
        other = contours.ids[neighbours.other[pair[alone]]]
        doubt = f" It has only contour {other} to go by, which may be the wrong one instead."
        findings[alone] = findings[alone]._replace(message=findings[alone].message + doubt)
    return findings


def apart_from(crossings: list[Finding], wrong: list[Finding]) -> list[Finding]:
    """Drop the wrong heights of contours that cross others: it is their course that puts them out of order."""
    tangled = {feature for finding in crossings for feature in (finding.feature, finding.other_feature)}
    return [finding for finding in wrong if finding.feature not in tangled]


def _may_be_a_glimpse(scene: Scene, found: Corrections, neighbours: Neighbours) -> Mask:
    """Find the small corrections that may come of seeing through a gap, and that nothing else confirms."""
    contours, line = scene.contours, found.line
    near = neighbours.take(np.isin(neighbours.line, line))
    around = np.union1d(line, near.other)
    which, ends, _ = contours.take(around).ends(SNAP)
    is_loose = scene.domain.grown(-int(SNAP)).covers(ends)
    is_loose[scene.barrier_index.nearest(ends).point] = False
    broken = around[which[is_loose]]
    is_by_a_gap = np.isin(line, broken) | np.isin(line, near.line[np.isin(near.other, broken)])
    distance = (
        np.bincount(near.line, near.sightings)[line] / np.bincount(near.line, near.sightings / near.distance)[line]
    )
    is_scrap = np.isin(line, broken) & (contours.take(line).lengths < SCRAP * distance)
    is_confirmed = (np.bincount(near.line, near.shares)[line] > BOTH_SIDES) & ~is_scrap
    interval = usual_interval(contours.heights, neighbours).widest
    is_small = np.abs(found.likely - contours.heights[line]) < SMALL_CHANGE * interval
    return is_by_a_gap & is_small & ~is_confirmed


def _finding(feature: int, xy: Floats, given: float, likely: float, possible: float) -> Finding:
    if possible != given and _digits(possible) == _digits(given) != _digits(likely):
        likely, possible = possible, likely
    doubt = f" (or else {height_text(possible)})" if np.isfinite(possible) else ""
    message = (
        f"Contour {feature} has the height {height_text(given)}, but its neighbours suggest {height_text(likely)}"
        f"{' (unless the slope turns sharply here)' if possible == given else doubt}."
    )
    return Finding(Kind.WRONG_HEIGHT, tuple(xy), message, feature, float(likely))


def _digits(height: float) -> list[str]:
    """Return what a lost sign, a slipped point or two swapped digits leave unchanged."""
    return sorted(height_text(abs(height)).replace(".", "").replace("0", ""))
