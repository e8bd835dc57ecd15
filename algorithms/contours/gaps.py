"""Gaps in contours, as where a label stood or two sheets join. In any units."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ..core.arrays import Floats, Integers, Mask, as_complex, components, least_in_each, length
from ..core.shapes import Lines
from ..geometry.segments import SegmentIndex

ENDS_TRIED = 12  # for each end; in a ladder of labels the neighbours' ends are nearer than its own partner
WIDEST_GAP = 0.25  # of the map's size; wider would join contours that leave the map and come back
TOUCHING = 1e-3  # of the contour spacing; ends this near are joined whichever way they point
MOST_TURN = np.radians(55)  # between a line's heading and the way to its partner
MOST_KINK = np.radians(40)  # between the turns at the two ends, which are equal on an arc
CLEAR_WIN = 0.6  # a partner must cost at most this share of the next best, or the gap is left open
CLEAR_OF_FAULTS = 0.15  # of the contour spacing; ends that overshoot a fault by this much are still not joined
BRIDGE_STEPS = np.linspace(0, 1, 7)[:, None]


class Gaps(NamedTuple):
    """Pairs of line ends that continue each other."""

    bridges: Lines  # a smooth curve across each gap
    lines: Integers  # (gaps, 2): the lines that each joins

    def take(self, which: Mask) -> Gaps:
        """Return some of the gaps."""
        return Gaps(self.bridges.take(which), self.lines[which])

    def chains(self, count: int) -> Integers:
        """Give each of `count` lines a number that it shares with those joined to it."""
        return components(count, self.lines).astype(np.int64)


def typical_spacing(lines: Lines) -> float:
    """Return the mean distance between neighbouring lines, unmoved by a stray vertex."""
    width, height = _size(lines)
    return float(max(width * height, max(width, height) ** 2 / 20) / (lines.lengths.sum() or 1)) or 1.0


def find_gaps(index: SegmentIndex, faults: Lines) -> Gaps:
    """Pair ends that face each other, with no line or fault between. The index's reach is the lines' spacing."""
    lines, spacing = index.lines, index.reach
    line, xy, heading = lines.ends(spacing / 8)
    if not len(line):
        return Gaps(Lines(), np.empty((0, 2), np.int64))
    ends, cost = _facing(xy, heading, max(_size(lines)) * WIDEST_GAP, spacing * TOUCHING)
    bridges = curved_bridges(xy[ends], heading[ends])
    is_clear = ~_meets_a_line(bridges, index)
    is_clear &= ~_meets_a_fault(bridges, heading[ends] * spacing * CLEAR_OF_FAULTS, SegmentIndex(faults, spacing))
    # A gap is a small part of what it joins; two scraps far apart line up by chance.
    is_clear &= bridges.lengths <= lines.lengths[line[ends]].sum(axis=1)
    is_clear[is_clear] = _is_clear_winner(ends[is_clear], cost[is_clear], len(xy))
    return Gaps(bridges, line[ends]).take(is_clear)


def is_alone(ends: Floats, rounding: float) -> Mask:
    """Return whether no other end is at the same place as each."""
    _, place, sharing = np.unique(as_complex(np.rint(ends / rounding)), return_inverse=True, return_counts=True)
    return sharing[place] == 1


def carried_on(contours: Lines, ends: Integers, widest: float) -> Integers:
    """Return the (n, 2) pairs among some end vertices that have one height and continue each other."""
    if not len(ends):
        return np.empty((0, 2), np.int64)
    heading = contours.heading_at(ends, np.minimum(widest / 8, contours.lengths[contours.owner[ends]] / 2))
    level = np.unique(contours.z[ends], return_inverse=True)[1]
    pairs, cost = _facing(np.column_stack([contours.xy[ends], level * 2 * widest]), heading, widest, widest * TOUCHING)
    return ends[pairs[_is_clear_winner(pairs, cost, len(ends))]]


def _size(lines: Lines) -> Floats:
    sample = lines.xy[:: len(lines.xy) // 10_000 + 1]
    return np.ptp(np.quantile(sample, [0.01, 0.99], axis=0, method="nearest"), axis=0)


def _facing(xy: Floats, heading: Floats, widest: float, touching: float) -> tuple[Integers, Floats]:
    """Return the pairs of ends that could continue each other, and a cost that is least for the likeliest."""
    other = cKDTree(xy).query(xy, ENDS_TRIED + 1, distance_upper_bound=widest + touching)[1]
    pairs = np.sort(np.column_stack([np.repeat(np.arange(len(xy)), ENDS_TRIED + 1), other.ravel()]), axis=1)
    pairs = pairs[(pairs[:, 0] < pairs[:, 1]) & (pairs[:, 1] < len(xy))]
    ends = np.column_stack(np.divmod(np.unique(pairs[:, 0] * len(xy) + pairs[:, 1]), len(xy)))
    chord = as_complex(xy[ends[:, 1], :2] - xy[ends[:, 0], :2])
    leaving, arriving = as_complex(heading[ends[:, 0]]), -as_complex(heading[ends[:, 1]])
    first_turn, second_turn = np.angle(chord * leaving.conj()), np.angle(arriving * chord.conj())
    kink, turn = np.abs(first_turn - second_turn), np.maximum(np.abs(first_turn), np.abs(second_turn))
    touches = np.abs(chord) <= touching
    faces = touches | ((turn <= MOST_TURN) & (kink <= MOST_KINK))
    cost = np.where(touches, touching * 0.01, np.abs(chord) * (0.02 + kink + turn / 4))
    return ends[faces], cost[faces]


def curved_bridges(ends: Floats, headings: Floats) -> Lines:
    """Draw a cubic Bézier curve from each first end to its second, so that a bridge bends as its neighbours do."""
    handles = ends + headings * length(ends[:, 1] - ends[:, 0])[:, None, None] / 3
    ahead, behind = BRIDGE_STEPS, 1 - BRIDGE_STEPS
    weights = np.hstack([behind**3, 3 * behind**2 * ahead, 3 * behind * ahead**2, ahead**3])
    xy = (weights @ np.stack([ends[:, 0], handles[:, 0], handles[:, 1], ends[:, 1]], axis=1)).reshape(-1, 2)
    return Lines(xy, np.full(len(xy), np.nan), np.arange(0, len(xy) + 1, len(weights)), np.arange(len(ends)))


def _meets_a_line(bridges: Lines, index: SegmentIndex) -> Mask:
    met = index.met_by(bridges)
    bridge = bridges.owner[met.query]
    along = met.query - bridges.first[bridge] + met.query_fraction
    is_inner = (along > 0.01) & (along < len(BRIDGE_STEPS) - 1.01) & (bridges.lengths[bridge] > index.reach * TOUCHING)
    return np.bincount(bridge[is_inner], minlength=len(bridges)) > 0


def _meets_a_fault(bridges: Lines, margins: Floats, faults: SegmentIndex) -> Mask:
    xy = bridges.xy.copy()
    xy[bridges.first] -= margins[:, 0]
    xy[bridges.last] -= margins[:, 1]
    met = faults.met_by(replace(bridges, xy=xy))
    return np.bincount(bridges.owner[met.query], minlength=len(bridges)) > 0


def _is_clear_winner(ends: Integers, cost: Floats, count: int) -> Mask:
    """Return whether each pair is by far the best for both its ends."""
    end, costs = ends.ravel(), np.repeat(cost, 2)
    beaten = np.delete(np.arange(len(end)), least_in_each(end, costs))
    runner_up = np.full(count, np.inf)
    np.minimum.at(runner_up, end[beaten], costs[beaten])
    return cost < CLEAR_WIN * runner_up[ends].min(axis=1)
