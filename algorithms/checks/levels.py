"""Contours whose height cannot be right, given their neighbours.

Within a fault block, the next contour is at the same height or one interval away, and the ground is higher all along
one side of a contour and lower all along the other. A contour is blamed only if one other height would put that right,
so missing levels, a change of interval and contours that stop short raise no alarm.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers, Mask, least_in_each
from ..geometry.neighbours import Neighbours
from ..gridding.scene import Scene
from .findings import Finding, Kind, height_text

# Misfit counts the sides of a contour that disagree with what they face, from 0 to 2.
LEAST_GAIN = 0.4  # less would blame contours for what they glimpse through a gap
MOST_LEFT_OVER = 0.25
LEVEL_PENALTY = 0.02  # breaks ties: a slope is likelier to go on than to turn
LEAST_SIGHTINGS = 2
ONE_STEP = 1.2  # intervals; allows for levels that were converted from feet and rounded
SAME_LEVEL = 1e-3  # intervals
REGULAR = 0.4  # the share of steps that must equal the interval before a larger one counts as a mistake
CLEAR_LEAN = 0.6  # how much of the evidence must agree on which side of a contour is uphill


class Interval(NamedTuple):
    """The commonest step between neighbouring contours, or 0; and whether the map keeps to it."""

    size: float
    is_regular: bool


class Corrections(NamedTuple):
    """Lines, each with the height that fits best, and another that also fits or NaN."""

    line: Integers
    likely: Floats
    possible: Floats


def usual_interval(heights: Floats, neighbours: Neighbours) -> Interval:
    """Read the contour interval off the pairs of neighbours that both have a height."""
    steps = heights[neighbours.other] - heights[neighbours.line]
    steps = steps[steps > 1e-6 * np.abs(heights[neighbours.line])]
    if not len(steps):
        return Interval(0.0, False)
    _, alike, counts = np.unique(np.round(np.log(steps) * 50), return_inverse=True, return_counts=True)
    size = float(f"{np.median(steps[alike == counts.argmax()]):.4g}")
    return Interval(size, bool(counts.max() >= max(2, REGULAR * len(steps))))


def uphill_sides(heights: Floats, neighbours: Neighbours) -> Integers:
    """Return the side of each line on which the ground is higher, or 0 where that is not clear."""
    votes = np.sign(heights[neighbours.other] - heights[neighbours.line]) * neighbours.side * neighbours.sightings
    return _clear_sign(*(np.bincount(neighbours.line, values, len(heights)) for values in (votes, np.abs(votes))))


def wrong_heights(scene: Scene, neighbours: Neighbours, rounds: int) -> list[Finding]:
    """Report each contour whose height disagrees with its neighbours. More rounds untangle adjacent mistakes."""
    contours = scene.contours
    found = corrections(contours.heights, neighbours, rounds)
    line, likely, possible = (values[np.unique(contours.ids[found.line], return_index=True)[1]] for values in found)
    findings = []
    middles = scene.grid.to_map(
        contours.xy[contours.first[line] + (contours.counts[line] - 1) // 2 + [[0], [1]]].mean(0)
    )
    for feature, given, best, second, xy in zip(contours.ids[line], contours.heights[line], likely, possible, middles):
        message = (
            f"Contour {feature} has the height {height_text(given)}, but its neighbours suggest {height_text(best)}"
            + (f" (or else {height_text(second)})." if np.isfinite(second) else ".")
        )
        findings.append(Finding(Kind.WRONG_HEIGHT, tuple(xy), message, int(feature), float(best)))
    return findings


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
        found.append(Corrections(*(values[wins] for values in best)))  # type: ignore[arg-type]
        heights[found[-1].line], is_free[found[-1].line] = found[-1].likely, False
    return Corrections(*map(np.concatenate, zip(*found)))


class _Evidence(NamedTuple):
    """What each neighbour says about a line, from all that it knows apart from that line."""

    pairs: Neighbours
    share: Floats
    height: Floats
    rise: Integers  # +1 if the ground climbs from the neighbour towards the line, -1 if it falls, 0 if not known
    longest_step: Floats
    interval: float

    @classmethod
    def of(cls, heights: Floats, pairs: Neighbours, interval: Interval) -> _Evidence:
        couple = np.unique(pairs.line * len(heights) + pairs.other, return_inverse=True)[1]

        def elsewhere(values: Floats) -> Floats:
            return np.bincount(pairs.other, values)[pairs.other] - np.bincount(couple, values)[couple]

        steps = (heights[pairs.line] - heights[pairs.other]) / interval.size
        sloping = (np.abs(steps) > SAME_LEVEL) * pairs.sightings
        uphill = _clear_sign(elsewhere(np.sign(steps) * sloping * pairs.other_side), elsewhere(sloping))
        has_wider_interval = elsewhere(sloping * (np.abs(steps) > ONE_STEP)) > 0.9 * elsewhere(sloping)
        longest_step = np.where(has_wider_interval | (not interval.is_regular), np.inf, ONE_STEP)
        return cls(pairs, pairs.shares, heights[pairs.other], uphill * pairs.other_side, longest_step, interval.size)

    def about(self, is_wanted: Mask) -> _Evidence:
        kept = is_wanted[self.pairs.line]
        columns = self.share[kept], self.height[kept], self.rise[kept], self.longest_step[kept]
        return _Evidence(self.pairs.take(kept), *columns, self.interval)

    def misfit(self, trial: Floats) -> Floats:
        """Return each line's misfit if it alone had its trial height, facing whichever way suits it."""
        steps = (trial[self.pairs.line] - self.height) / self.interval
        is_level = np.abs(steps) <= SAME_LEVEL
        is_impossible = ~is_level & ((steps * self.rise < 0) | (np.abs(steps) > self.longest_step))
        uphill = np.where(is_level, self.rise, -np.sign(steps)) * self.pairs.side
        one_way, other_way = (
            np.bincount(
                self.pairs.line, self.share * ((is_impossible | against) + LEVEL_PENALTY * is_level), len(trial)
            )
            for against in (uphill < 0, uphill > 0)
        )
        return np.minimum(one_way, other_way)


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
            misfits.append(evidence.misfit(trial)[line])
    tried, left_over, each = np.array(trials), np.array(misfits), np.arange(len(line))
    likely, least = tried[left_over.argmin(axis=0), each], left_over.min(axis=0)
    left_over[np.abs(tried - likely) <= SAME_LEVEL * evidence.interval] = np.inf
    possible = np.where(
        left_over.min(axis=0) <= least + 2 * LEVEL_PENALTY, tried[left_over.argmin(axis=0), each], np.nan
    )
    gain = misfit[line] - least
    cures = (least <= MOST_LEFT_OVER) & (gain >= LEAST_GAIN)
    return Corrections(line[cures], likely[cures], possible[cures]), gain[cures]


def _is_greatest_nearby(line: Integers, gain: Floats, neighbours: Neighbours, count: int) -> Mask:
    """Look two lines away, since a wrong height also misleads through its neighbours."""
    rank = np.zeros(count, np.int64)
    rank[line[np.argsort(gain, kind="stable")]] = np.arange(1, len(line) + 1)
    greatest = rank.copy()
    for _ in range(2):
        np.maximum.at(greatest, neighbours.line, greatest[neighbours.other])
    return greatest[line] == rank[line]


def _clear_sign(net: Floats, total: Floats) -> Integers:
    return (np.sign(net) * (np.abs(net) >= CLEAR_LEAN * total)).astype(np.int64)
