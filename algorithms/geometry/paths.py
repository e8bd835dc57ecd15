"""Measuring one line, given as an (n, 2) array."""

from __future__ import annotations

import numpy as np

from ..core.arrays import Floats, as_complex, cross, length, ranges


def travel(line: Floats) -> Floats:
    """Return the length walked to each vertex."""
    walked = np.zeros(len(line))
    length(line[1:] - line[:-1]).cumsum(out=walked[1:])
    return walked


def points_at(line: Floats, distance: Floats) -> Floats:
    """Return the points at these distances from the start, stopping at the ends."""
    return _between(line, travel(line), distance)


def evenly(line: Floats, count: int) -> Floats:
    """Return this many evenly spaced points, from end to end."""
    walked = travel(line)
    return _between(line, walked, np.arange(count) / (count - 1) * walked[-1])


def subdivided(values: Floats, gaps: Floats, spacing: float) -> Floats:
    """Add values evenly between neighbours, which are `gaps` apart, until none is more than `spacing` from the next."""
    parts = np.maximum(np.ceil(gaps / spacing - 1e-6), 1).astype(np.int64)
    gap, step = ranges(0, parts)
    return np.concatenate([values[gap] + (np.diff(values, axis=0)[gap].T * (step / parts[gap])).T, values[-1:]])


def without_repeats(line: Floats) -> Floats:
    """Drop each vertex that lies on the one before."""
    return line[np.concatenate([[True], length(np.diff(line, axis=0)) > 1e-6])]


def signed_area(ring: Floats) -> float:
    """Return the area inside a ring: positive if it runs anticlockwise, with y up."""
    return float(cross(ring - ring[0], np.roll(ring, -1, axis=0) - ring[0]).sum() / 2)


def _between(line: Floats, walked: Floats, distance: Floats) -> Floats:
    # As complex numbers, x and y take one search between them.
    points = np.interp(distance, walked, as_complex(line))
    return points.view(float).reshape(-1, 2)


def alongside(line: Floats, guide: Floats) -> Floats:
    """Return a line, reversed if need be, so that it runs the same way as another."""
    ends, guide_ends = line[[0, -1], :2], guide[[0, -1], :2]
    return line if length(ends - guide_ends).sum() <= length(ends[::-1] - guide_ends).sum() else line[::-1]
