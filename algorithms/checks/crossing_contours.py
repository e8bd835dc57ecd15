"""Contours that meet what they must not: a contour of another height, or the far side of a fault."""

from __future__ import annotations

import numpy as np

from ..core.arrays import Floats, Integers, cross, dot, length, ranges
from ..core.shapes import Lines
from ..faults.network import SNAP
from ..gridding.tidying import Scene
from .findings import Finding, Kind, height_text

SEGMENTS_IN_BIN = 1.5  # a bin's side in segment lengths: smaller lists each segment oftener, larger pairs more
PAIRS_AT_ONCE = 1 << 16
TOUCHING = 1e-6  # cells
AT_FAULT = 0.1  # cells; the two walls' contours may end at one spot
ONE_PLACE = 32  # cells; two contours that weave along each other are reported once in each square of this side
NEAR_TIP = 2 * SNAP  # cells; throw dies out at a tip, so a contour may well pass there


def crossing_contours(scene: Scene, segments: Integers) -> list[Finding]:
    """Report where contours of different heights touch or cross, among these segments."""
    contours = scene.contours
    first, second, xy = _meetings(contours, segments)
    if len(xy) and len(scene.barriers):
        at_fault = scene.barrier_index.nearest(xy)
        kept = np.delete(np.arange(len(xy)), at_fault.point[at_fault.distance <= AT_FAULT])
        first, second, xy = first[kept], second[kept], xy[kept]
    lines = np.sort(contours.owner[np.column_stack([first, second])], axis=1)
    kept = np.unique(np.column_stack([lines, xy // ONE_PLACE]), axis=0, return_index=True)[1]
    findings = []
    for ids, heights, place in zip(
        contours.ids[lines[kept]], contours.heights[lines[kept]], scene.grid.to_map(xy[kept]), strict=True
    ):
        one, other = (f"{feature} (height {height_text(height)})" for feature, height in zip(ids, heights, strict=True))
        message = f"Contours {one} and {other} touch or cross."
        findings.append(Finding(Kind.CROSSING, tuple(place), message, int(ids[0]), other_feature=int(ids[1])))
    return findings


def through_faults(scene: Scene) -> list[Finding]:
    """Report where a contour was cut at a fault and carries on, at the same height, beyond it."""
    contours, barriers = scene.contours, scene.barriers
    before = np.flatnonzero(np.diff(contours.ids) == 0)
    xy = contours.xy[contours.last[before]]
    carries_on = length(xy - contours.xy[contours.first[before + 1]]) <= AT_FAULT
    before, xy = before[carries_on], xy[carries_on]
    if not len(before) or not len(barriers):
        return []
    on_barrier = scene.barrier_index.nearest(xy)
    barrier, along = barriers.owner[on_barrier.segment], barriers.distance_to(on_barrier.segment, on_barrier.fraction)
    is_past_tip = barriers.is_closed[barrier] | (np.minimum(along, barriers.lengths[barrier] - along) > NEAR_TIP)
    kept = on_barrier.point[(on_barrier.distance <= AT_FAULT) & is_past_tip]
    advice = "runs through a fault, so the fault has no throw there. End it at the fault, or shorten the fault."
    return [
        Finding(Kind.THROUGH_FAULT, tuple(place), f"Contour {feature} {advice}", feature)
        for feature, place in zip(contours.ids[before[kept]].tolist(), scene.grid.to_map(xy[kept]), strict=True)
    ]


def _meetings(lines: Lines, segments: Integers) -> tuple[Integers, Integers, Floats]:
    """Find the pairs of segments of different heights that meet, and where."""
    found: list[tuple[Integers, Integers, Floats]] = [(segments[:0], segments[:0], np.empty((0, 2)))]
    if len(segments):
        segment, start, count = _rivals(lines, segments)
        stops = np.searchsorted(np.cumsum(count), np.arange(0, count.sum(), PAIRS_AT_ONCE)[1:])
        for part in np.split(np.arange(len(count)), stops):
            entry, rival = ranges(start[part] + 1, count[part])
            found.append(_meet(lines, segment[start[part][entry]], segment[rival]))
    first, second, xy = map(np.concatenate, zip(*found, strict=True))
    return first, second, xy


def _rivals(lines: Lines, segments: Integers) -> tuple[Integers, Integers, Integers]:
    """List segments by square bin. Return the list, the entries in bins of mixed height, and how many follow each.

    Most bins hold one contour and drop out at once, which makes this several times faster than a SegmentIndex.
    """
    start = lines.xy.take(segments, axis=0)
    course = lines.xy.take(segments + 1, axis=0) - start
    reach = np.maximum(np.abs(course[:, 0]), np.abs(course[:, 1]))
    side = max(SEGMENTS_IN_BIN * float(reach.mean()), 0.01)
    pieces = (reach / side).astype(np.int64) + 1
    owner, piece = ranges(0, pieces)
    spans = []
    for axis in (0, 1):
        step = (course[:, axis] / (pieces * side))[owner]
        low = (start[:, axis] / side)[owner] + piece * step + np.minimum(step, 0)
        low += 1.382 - low.min()  # keeps round coordinates off the bins' edges
        spans.append((low.astype(np.int64), (low + np.abs(step)).astype(np.int64)))
    (west, east), (north, south) = spans
    width = int(east.max()) + 1
    corner, is_wide, is_tall = north * width + west, east > west, south > north
    is_both = is_wide & is_tall
    bins = np.concatenate([corner, corner[is_wide] + 1, corner[is_tall] + width, corner[is_both] + width + 1])
    order = np.argsort(bins)
    segment = segments[np.concatenate([owner, owner[is_wide], owner[is_tall], owner[is_both]])[order]]
    firsts = np.flatnonzero(np.diff(bins[order], prepend=-1))
    height, sizes = lines.z[segment], np.diff(firsts, append=len(bins))
    is_mixed = np.minimum.reduceat(height, firsts) < np.maximum.reduceat(height, firsts)
    mixed, entry = ranges(firsts[is_mixed], sizes[is_mixed] - 1)
    return segment, entry, (firsts + sizes)[is_mixed][mixed] - entry - 1


def _meet(lines: Lines, first: Integers, second: Integers) -> tuple[Integers, Integers, Floats]:
    differ = lines.z[first] != lines.z[second]
    first, second = first[differ], second[differ]
    start = lines.xy.take(first, axis=0)
    course, near, far = (lines.xy.take(vertex, axis=0) - start for vertex in (first + 1, second, second + 1))
    span = length(course)
    near_off, far_off, slack = cross(course, near), cross(course, far), TOUCHING * span
    kept = np.flatnonzero((np.minimum(near_off, far_off) < slack) & (np.maximum(near_off, far_off) > -slack))
    heading, fall = course[kept] / span[kept, None], (near_off - far_off)[kept]
    near_along, far_along = dot(near[kept], heading), dot(far[kept], heading)
    is_in_line = np.abs(fall) < slack[kept]
    fraction = np.clip(near_off[kept] / np.where(is_in_line, 1, fall), 0, 1)
    overlap = np.clip(span[kept] / 2, np.minimum(near_along, far_along), np.maximum(near_along, far_along))
    along = np.where(is_in_line, overlap, near_along + fraction * (far_along - near_along))
    meets = (along >= -TOUCHING) & (along <= span[kept] + TOUCHING)
    return first[kept[meets]], second[kept[meets]], (start[kept] + along[:, None] * heading)[meets]
