"""What the heights of neighbouring contours say about a map: its interval, and which way the ground climbs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers
from ..geometry.neighbours import Neighbours

SAME_LEVEL = 1e-3  # intervals
REGULAR = 0.4  # the share of steps that must equal the interval before a larger one counts as a mistake
CLEAR_LEAN = 0.6  # how much of the evidence must agree on which side of a contour is uphill


class Interval(NamedTuple):
    """The commonest step between neighbouring contours, or 0; and whether the map keeps to it."""

    size: float
    is_regular: bool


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
    rises = np.nan_to_num(heights[neighbours.other] - heights[neighbours.line])
    votes = np.sign(rises) * neighbours.side * neighbours.sightings
    return clear_sign(*(np.bincount(neighbours.line, values, len(heights)) for values in (votes, np.abs(votes))))


def clear_sign(net: Floats, total: Floats) -> Integers:
    """Return the sign of each net vote, or 0 where it is too small a part of all the votes."""
    return (np.sign(net) * (np.abs(net) >= CLEAR_LEAN * total)).astype(np.int64)
