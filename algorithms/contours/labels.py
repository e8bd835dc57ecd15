"""Which line or spot point each label belongs to. In any units."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ..core.arrays import Floats, Integers, Mask, least_in_each
from ..core.shapes import Lines, Points
from ..geometry.segments import SegmentIndex
from .gaps import Gaps, find_gaps, typical_spacing

IN_GAP = 0.4  # of a gap's width: how far off its middle line a label may sit, as text is often placed by a corner
ON_LINE = 0.1  # a label this many times as far from a line as from a gap sits on that line
CLEARLY_NEARER = 0.8  # a label more evenly placed than this between two contours belongs to neither
SPOT_REACH = 4.0  # times the usual distance from a spot point to its label
BARE_GAP = 3.0  # contour spacings; a wider gap with no label in it may hide anything


class Claims(NamedTuple):
    """For each label, the line or the point that it belongs to, or -1; and the gaps that heights may cross."""

    line: Integers
    point: Integers
    gaps: Gaps


def heights_from_labels(lines: Lines, points: Points, labels: Points, faults: Lines) -> tuple[Floats, Floats]:
    """Return a height for each line and for each point, NaN where there is no label or the labels disagree.

    Heights carry across the gaps in a line, but never across a fault.
    """
    labels = labels.take(np.isfinite(labels.z))
    claims = claim_labels(lines, points, labels, faults)
    own, is_disputed = agreed(claims.line, labels.z, len(lines))
    heights = carried(own, is_disputed, claims.gaps.chains(len(lines)))
    return heights, agreed(claims.point, labels.z, len(points))[0]


def agreed(owner: Integers, values: Floats, count: int) -> tuple[Floats, Mask]:
    """Return the value of each of `count` owners, NaN unless all its values agree; and whether they differ."""
    usable = (owner >= 0) & np.isfinite(values)
    least, greatest = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(least, owner[usable], values[usable])
    np.maximum.at(greatest, owner[usable], values[usable])
    is_agreed = np.isclose(least, greatest, rtol=1e-7)
    return np.where(is_agreed, least, np.nan), (least < greatest) & ~is_agreed


def carried(heights: Floats, is_disputed: Mask, chain: Integers) -> Floats:
    """Give lines with no height that of their chain, unless there is any dispute along it."""
    of_chain = agreed(chain, heights, len(chain))[0]
    of_chain[chain[is_disputed]] = np.nan
    return np.where(np.isnan(heights), of_chain[chain], heights)


def claim_labels(lines: Lines, points: Points, labels: Points, faults: Lines) -> Claims:
    """Give each label to the gap that it sits in, or else to the nearest line or point on its side of the faults."""
    line, distance = np.full(len(labels), -1), np.full(len(labels), np.inf)
    gaps = Gaps(Lines(), np.empty((0, 2), np.int64))
    if len(lines):
        spacing = typical_spacing(lines)
        index = SegmentIndex(lines, spacing)
        gaps = find_gaps(index, faults)
        line, distance = _nearest_lines(index, labels, SegmentIndex(faults, spacing), gaps.chains(len(lines)))
        label, gap, offset = _in_gaps(gaps.bridges, labels, distance)
        line[label], distance[label] = gaps.lines[gap, 0], offset * ON_LINE
        usual_width = float(np.median(gaps.bridges.lengths[gap])) if len(gap) else 0.0
        line[np.setdiff1d(_between_loose_ends(lines, gaps, labels, distance, usual_width), label)] = -1
        widest = max(BARE_GAP * spacing, 1.5 * usual_width)
        gaps = gaps.take((gaps.bridges.lengths <= widest) | np.isin(np.arange(len(gaps.lines)), gap))
    point = _spot_points(points, labels, line, distance)
    return Claims(np.where(point < 0, line, -1), point, gaps)


def _nearest_lines(
    index: SegmentIndex, labels: Points, faults: SegmentIndex, chain: Integers
) -> tuple[Integers, Floats]:
    """Return each label's line, or -1 if none is clearly the nearest, and its distance from the nearest."""
    near = index.within_reach(labels.xy)
    owner = index.lines.owner
    near = near.take(least_in_each(near.point * len(chain) + chain[owner[near.segment]], near.distance))
    hidden = faults.meetings(labels.xy[near.point], near.xy).query
    near = near.take(np.delete(np.arange(len(near.point)), hidden))
    nearest = least_in_each(near.point, near.distance)
    line, distance = np.full(len(labels), -1), np.full(len(labels), np.inf)
    line[near.point[nearest]], distance[near.point[nearest]] = owner[near.segment[nearest]], near.distance[nearest]
    rivals = near.take(np.delete(np.arange(len(near.point)), nearest))
    line[rivals.point[distance[rivals.point] >= CLEARLY_NEARER * rivals.distance]] = -1
    return line, distance


def _in_gaps(bridges: Lines, labels: Points, to_line: Floats) -> tuple[Integers, Integers, Floats]:
    """Pair labels with the gaps that they sit in, one to one. Return the labels, the gaps, and how far apart."""
    reach = IN_GAP * np.quantile(bridges.lengths, 0.9, method="higher") if len(bridges) else 0
    if not reach:
        return np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)
    near = SegmentIndex(bridges, float(reach)).within_reach(labels.xy)
    fits = near.distance <= IN_GAP * bridges.lengths[bridges.owner[near.segment]]
    near = near.take(fits & (ON_LINE * near.distance <= to_line[near.point]))
    near = near.take(least_in_each(near.point, near.distance))
    near = near.take(least_in_each(bridges.owner[near.segment], near.distance))
    return near.point, bridges.owner[near.segment], near.distance


def _between_loose_ends(lines: Lines, gaps: Gaps, labels: Points, to_line: Floats, width: float) -> Integers:
    """Find the labels that seem to sit in a gap too crooked to bridge, where the nearest line may be a neighbour."""
    _, ends, _ = lines.ends(width)
    if len(gaps.bridges):
        ends = ends[cKDTree(gaps.bridges.xy).query(ends)[0] > 1e-6 * width]
    to_both = cKDTree(ends).query(labels.xy, 2)[0][:, 1]
    return np.flatnonzero((to_both < width) & (to_line > ON_LINE**2 * to_both))


def _spot_points(points: Points, labels: Points, line: Integers, to_line: Floats) -> Integers:
    """Return each label's point, or -1. A label nearer to a line is still a point's if it is no contour's level."""
    if not len(points) or not len(labels):
        return np.full(len(labels), -1)
    distance, point = cKDTree(points.xy).query(labels.xy)
    is_nearer = distance < to_line
    is_spot = is_nearer | ~_is_a_level(labels.z, line >= 0, distance > SPOT_REACH * to_line)
    candidates = np.flatnonzero(is_spot)
    chosen = candidates[least_in_each(point[candidates], distance[candidates])]
    claimed = np.full(len(labels), -1)
    if len(chosen):
        usual = np.median(distance[chosen])
        chosen = chosen[(distance[chosen] <= SPOT_REACH * usual) | (usual == 0) & is_nearer[chosen]]
        claimed[chosen] = point[chosen]
    return claimed


def _is_a_level(values: Floats, is_by_line: Mask, is_far_from_points: Mask) -> Mask:
    """Return whether each value is in the series that the labels plainly on contours make."""
    levels = np.unique(values[is_by_line & is_far_from_points])
    if len(levels) < 2:
        return np.ones(len(values), bool)
    steps, counts = np.unique(np.diff(levels).round(6), return_counts=True)
    turns = (values - np.quantile(levels, 0.5, method="lower")) / (steps[counts.argmax()] or 1)
    return np.abs(turns - turns.round()) < 1e-3
