"""What the heights of neighbouring contours say about a map: its interval, and which way the ground climbs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers, distinct
from ..rounding import significant
from .neighbours import Neighbours

SAME_LEVEL = 1e-3  # intervals
ALIKE = 0.02  # steps that differ by less than this share count as one, as when converted from feet and rounded
REGULAR = 0.4  # the share of steps that must equal the interval before a larger one counts as a mistake
COMMON = (5, 0.15)  # the least number of lines, and share of the commonest, that make a step common
CLEAR_LEAN = 0.6  # how much of the evidence must agree on which side of a contour is uphill


class Interval(NamedTuple):
    """The steps in height between neighbouring contours; 0 if there are none."""

    size: float  # the commonest
    is_regular: bool  # whether the map keeps to it
    widest: float  # of those in common use, as where half-interval contours are drawn only on gentle ground


def usual_interval(heights: Floats, neighbours: Neighbours) -> Interval:
    """Read the contour interval off the pairs of neighbours that both have a height."""
    steps = heights[neighbours.other] - heights[neighbours.line]
    climbs = (steps > 1e-6 * np.abs(heights[neighbours.line])) & (neighbours.shares > 0.3)
    if not climbs.any():
        return Interval(0.0, False, 0.0)
    steps = steps[climbs]
    classes = np.round(np.log(steps) / ALIKE)
    _, first, alike, counts = np.unique(classes, return_index=True, return_inverse=True, return_counts=True)
    size = significant(np.median(steps[alike == counts.argmax()]), 4)
    # One wrong contour may have many neighbours, so a step must be taken from many lines and to many lines.
    taken_from, taken_to = (
        np.bincount(distinct(alike * len(heights) + line[climbs]) // len(heights))
        for line in (neighbours.line, neighbours.other)
    )
    takers = np.minimum(taken_from, taken_to)
    widest = steps[first][takers >= max(COMMON[0], COMMON[1] * takers.max())].max(initial=size)
    return Interval(size, bool(counts.max() >= max(2, REGULAR * len(steps))), float(widest))


def uphill_sides(heights: Floats, neighbours: Neighbours) -> Integers:
    """Return the side of each line on which the ground is higher, or 0 where that is not clear."""
    rises = np.nan_to_num(heights[neighbours.other] - heights[neighbours.line])
    votes = np.sign(rises) * neighbours.side * neighbours.sightings
    return clear_sign(*(np.bincount(neighbours.line, values, len(heights)) for values in (votes, np.abs(votes))))


def clear_sign(net: Floats, total: Floats) -> Integers:
    """Return the sign of each net vote, or 0 where it is too small a part of all the votes."""
    return (np.sign(net) * (np.abs(net) >= CLEAR_LEAN * total)).astype(np.int64)
