"""Making contours end exactly on the barriers that they meet. All in cell units."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..core.arrays import Integers, least_in_each, offsets_of, quarter_turned
from ..core.grid import Window
from ..core.shapes import Lines
from ..faults.network import SNAP, TOUCH, FaultNetwork
from ..geometry.segments import SegmentIndex
from .gaps import is_alone, typical_spacing

OVERSHOOT = 1 / 3  # of the contours' spacing, at most; further past a fault, a contour is meant to cross it
LONGEST_STUB = 3  # slips; a contour that meets a fault at a slant is longer than it is far past it
RUNNING_ON = 0.1  # cells; how far beyond an end, and to each side, its continuation is looked for


class Cut(NamedTuple):
    """Contours cut at barriers."""

    pieces: Lines
    stubs: Lines  # the ends that ran just past a barrier


def contour_slip(contours: Lines, network: FaultNetwork) -> float:
    """Return how far past a fault, or short of it, a contour is still taken to end on it."""
    return min(network.slip, OVERSHOOT * typical_spacing(contours)) if len(contours) and len(network) else network.slip


def cut_at_barriers(contours: Lines, barriers: Lines, slip: float) -> Cut:
    """Cut contours wherever they cross a barrier, and set apart the stubs of those that were meant to end there."""
    index = SegmentIndex(barriers, slip + TOUCH)
    hits = index.met_by(contours)
    if not len(hits.query):
        return Cut(contours, Lines())
    every_line = np.arange(len(contours))
    line = np.concatenate([every_line, contours.owner[hits.query], every_line])
    cuts = contours.distance_to(hits.query, hits.query_fraction)
    distance = np.concatenate([np.zeros(len(contours)), cuts, contours.lengths])
    order = np.lexsort((distance, line))
    line, distance = line[order], distance[order]
    starts = np.flatnonzero((np.diff(line) == 0) & (np.diff(distance) > 0))
    line, start, stop = line[starts], distance[starts], distance[starts + 1]
    pieces = contours.stretches(line, start, stop)

    total = contours.lengths[line]
    is_first_half, is_second_half = stop < total / 2, start > total / 2  # the piece with the middle is always kept
    from_end = np.where(is_first_half, stop, total - start)
    is_spare = (is_first_half | is_second_half) & ~contours.is_closed[line]
    is_stub = is_spare & (from_end <= slip + TOUCH)
    slanting = np.flatnonzero(is_spare & (from_end <= LONGEST_STUB * slip) & ((start == 0) | (stop == total)))
    tips = pieces.xy[np.where(is_first_half, pieces.first, pieces.last)[slanting]]
    is_stub[slanting[index.nearest(tips).point]] = True
    is_stub |= (stop - start < TOUCH) & (is_first_half | is_second_half)  # where a contour grazes a barrier
    return Cut(pieces.take(~is_stub), pieces.take(is_stub))


def clear_of_barriers(pieces: Lines, barriers: Lines, doubt: float) -> Lines:
    """Leave out the pieces that keep so near to a barrier that they may have been drawn on its wrong side."""
    is_near = np.zeros(len(pieces.xy), bool)
    is_near[SegmentIndex(barriers, doubt).within_reach(pieces.xy).point] = True
    return pieces.take(np.bincount(pieces.owner, ~is_near, len(pieces)) > 0)


def not_continued(contours: Lines, ends: Integers) -> Integers:
    """Return those of some end vertices from which no other piece runs on, as one does where map sheets join."""
    ends = ends[is_alone(contours.xy[ends], TOUCH)]
    if not len(ends):
        return ends
    ahead = contours.heading_at(ends, SNAP) * RUNNING_ON
    middle, across = contours.xy[ends] + ahead, -quarter_turned(ahead)
    hits = SegmentIndex(Lines.between(middle - across, middle + across, ends), SNAP).met_by(contours)
    gate = hits.segment // 2
    return np.delete(ends, gate[contours.z[hits.query] == contours.z[ends[gate]]])


def carried_to_barriers(contours: Lines, barriers: Lines, domain: Window, slip: float) -> Lines:
    """Run contours that stop within a slip of a barrier straight on to it, so that they close off their bands."""
    index = SegmentIndex(barriers, slip)
    ends = contours.open_ends
    near = index.nearest(contours.xy[ends])
    ends = not_continued(contours, ends[near.point[near.distance > TOUCH]])
    if not len(ends):
        return contours
    course = LONGEST_STUB * slip * contours.heading_at(ends, slip)
    hits = index.meetings(contours.xy[ends], contours.xy[ends] + course)
    first_hit = least_in_each(hits.query, hits.query_fraction)
    ends, course = ends[hits.query[first_hit]], course[hits.query[first_hit]] * hits.query_fraction[first_hit, None]
    in_domain = domain.covers(contours.xy[ends] + course)
    ends, course = ends[in_domain], course[in_domain]
    line = contours.owner[ends]
    order = np.argsort(ends)  # where one line's new end and the next one's new start go in at the same place
    places, added = (ends + (ends == contours.last[line]))[order], (contours.xy[ends] + course)[order]
    xy, z = np.insert(contours.xy, places, added, axis=0), np.insert(contours.z, places, contours.z[ends[order]])
    return Lines(xy, z, offsets_of(contours.counts + np.bincount(line, minlength=len(contours))), contours.ids)
