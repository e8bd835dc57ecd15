"""Spreading a fault's stated throw along it. All in cell units.

The result is lines with the local throw as z: how much lower the ground is on the right, looking along the line on
the map. A zone's outline carries half on each wall. A line's id is the length over which it should guide the surface.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ..core.arrays import Floats, Mask, length
from ..core.shapes import Lines, Points
from ..geometry.paths import subdivided, travel, without_repeats
from ..geometry.segments import SegmentIndex
from .fault import Fault, Form, Trace
from .network import FaultNetwork

TAPER_PIECES = 32
HULL_VERTICES = 20_000  # sampled; enough to place the data's outline within a pixel or two


class Tapered(NamedTuple):
    """A stretch of fault with one stated throw."""

    fault: Fault
    walls: list[Lines]  # one for a line, and two for a zone
    throw: float  # signed as the walls run


def tapered_throws(network: FaultNetwork, contours: Lines, points: Points, seals: Lines | None = None) -> list[Tapered]:
    """Return the stretches that have a throw, tapered to nothing at each tip that lies free among the data."""
    if np.isnan(network.drawn.throws).all():
        return []
    tips, found = _Tips(Lines.joined(network.lines, seals or Lines()), contours, points, network.slip), []
    for fault in network.faults:
        for trace in (trace for trace in fault.traces if not np.isnan(trace.throws).all()):
            for walls, throw, is_end in _stretches(trace):
                is_free = is_end & tips.are_free(np.mean([wall[[0, -1]] for wall in walls], axis=0), fault.lines)
                found.append(Tapered(fault, [_tapered(wall, throw / len(walls), is_free) for wall in walls], throw))
    return found


def _stretches(trace: Trace) -> Iterator[tuple[list[Floats], float, Mask]]:
    """Yield the walls of each stretch, its throw, and which of its two ends are also the trace's."""
    if trace.form is not Form.LINE:
        yield from (([trunk.left, trunk.right], trace.throws[0], np.ones(2, bool)) for trunk in trace.strands[:1])
        return
    starts = np.flatnonzero(np.diff(trace.throws, prepend=np.nan) != 0)
    for start, stop in pairwise([*starts, len(trace.throws)]):
        if not np.isnan(throw := trace.throws[start]):
            yield [trace.outline[start : stop + 1]], throw, np.array([start == 0, stop == len(trace.throws)])


def _tapered(wall: Floats, throw: float, is_free: Mask) -> Lines:
    wall = without_repeats(wall)
    span = travel(wall)[-1]
    if span == 0:
        return Lines()
    xy = subdivided(wall, length(np.diff(wall, axis=0)), span / TAPER_PIECES)
    # A half sine between two free tips, a quarter with one, and level with none.
    phase = np.interp(travel(xy), [0, span], np.where(is_free, [0, np.pi], np.pi / 2))
    return Lines(xy, throw * np.sin(phase), np.array([0, len(xy)]), np.array([round(span)]))


class _Tips:
    """Tells where a fault dies out: inside the data's convex hull, and not on another fault or a seal."""

    def __init__(self, faults: Lines, contours: Lines, points: Points, slip: float) -> None:
        self._index = SegmentIndex(faults, slip)
        stride = (len(contours.xy) + len(points)) // HULL_VERTICES + 1
        data = [contours.xy[::stride], contours.xy[contours.first], contours.xy[contours.last], points.xy[::stride]]
        try:
            self._sides = ConvexHull(np.concatenate(data)).equations
        except (QhullError, ValueError):  # data in a line have no inside
            self._sides = np.zeros((1, 3))

    def are_free(self, tips: Floats, own_lines: list[int]) -> Mask:
        is_free = (tips @ self._sides[:, :2].T + self._sides[:, 2]).max(axis=1) < -self._index.reach
        near = self._index.within_reach(tips)
        is_free[near.point[~np.isin(self._index.lines.owner[near.segment], own_lines)]] = False
        return is_free
