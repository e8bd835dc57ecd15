"""Where vertical lines pierce triangles. Plan coordinates are cell units."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Integers, cross, ranges
from ..core.grid import Window

EDGE_ON = 1e-9  # square cells; a triangle with less area in plan is vertical
ROUNDING = 1e-9  # of a triangle's size: no line may slip between two


class Pierced(NamedTuple):
    """Pairs of a point and a triangle over or under it, with the triangle's height there."""

    point: Integers
    triangle: Integers
    z: Floats


class TriangleIndex:
    """Some (n, 3, 3) triangles, listed by the stretch of each row of pixels that they touch."""

    def __init__(self, corners: Floats) -> None:
        self._origin, self._sides = corners[:, 0], corners[:, 1:] - corners[:, :1]
        self.turn = cross(self._sides[:, 0], self._sides[:, 1])
        sloping = np.flatnonzero(np.abs(self.turn) > EDGE_ON)
        x, y = corners[sloping, :, 0].T, corners[sloping, :, 1].T
        first, last = (np.rint(bound(y, axis=0)).astype(np.int64) for bound in (np.min, np.max))
        owner, row = ranges(first, last - first + 1)
        order = np.argsort(row, kind="stable")
        owner, self._row = owner[order], row[order]
        self._triangle = sloping[owner]
        self._west, self._east = _spans(x.take(owner, axis=1), y.take(owner, axis=1), self._row)

    def pierced_at(self, xy: Floats) -> Pierced:
        """Find every triangle over or under each point."""
        if not len(xy) or not len(self._row):
            return Pierced(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
        row, west, width = np.rint(xy[:, 1]), xy[:, 0].min(), np.ptp(xy[:, 0]) + 2
        keys = row * width + (xy[:, 0] - west)
        order = np.argsort(keys)
        some = slice(*np.searchsorted(self._row, [row.min(), row.max() + 1]))
        first, stop = (
            np.searchsorted(keys[order], self._row[some] * width + (ends[some] - west + slack).clip(-0.5, width - 1))
            for ends, slack in ((self._west, -1e-6), (self._east, 1e-6))
        )
        span, found = ranges(first, stop - first)
        point, triangle = order[found], self._triangle[some][span]
        origin, sides = self._origin.take(triangle, axis=0), self._sides.take(triangle, axis=0)
        apart, turn = xy.take(point, axis=0) - origin[:, :2], self.turn[triangle]
        one, other = cross(apart, sides[:, 1]) / turn, cross(sides[:, 0], apart) / turn
        hits = (one >= -ROUNDING) & (other >= -ROUNDING) & (one + other <= 1 + ROUNDING)
        return Pierced(
            point[hits], triangle[hits], (origin[:, 2] + one * sides[:, 0, 2] + other * sides[:, 1, 2])[hits]
        )

    def pixels(self, window: Window) -> tuple[Integers, Integers]:
        """Pair the pixels of a window that starts at 0, 0, as flat indices, with the triangles that touch them."""
        first, stop = (np.rint(ends).clip(0, window.right).astype(np.int64) for ends in (self._west, self._east + 1))
        is_inside = (self._row >= 0) & (self._row < window.bottom)
        span, pixel = ranges(self._row * window.right + first, (stop - first) * is_inside)
        return pixel, self._triangle[span]


def _spans(x: Floats, y: Floats, row: Integers) -> tuple[Floats, Floats]:
    """Return the least and the greatest x of triangles, given as (3, n) corners, each within one row of pixels."""
    west, east = np.full(len(row), np.inf), np.full(len(row), -np.inf)
    for start, end in ((0, 1), (1, 2), (2, 0)):
        rise = y[end] - y[start]
        rise[rise == 0] = 1e-100
        one, other = (row - 0.5 - y[start]) / rise, (row + 0.5 - y[start]) / rise
        enters, leaves = np.maximum(np.minimum(one, other), 0), np.minimum(np.maximum(one, other), 1)
        is_within = enters <= leaves + ROUNDING
        for share in (enters, leaves):
            place = x[start] + share * (x[end] - x[start])
            np.minimum(west, place, out=west, where=is_within)
            np.maximum(east, place, out=east, where=is_within)
    return west, np.maximum(east, west)
