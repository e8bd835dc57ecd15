"""How much of each pixel a polygon covers, exactly. All in cell units."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Integers, cross, key_of_pair, ranges
from ..core.grid import Window
from ..core.shapes import Lines
from .crossings import AXES, cross_uneven_lanes
from .polygons import outer_rings

ROUNDING = 1e-9  # of a pixel


class Coverage(NamedTuple):
    """Runs of pixels along the rows, as flat indices and in order, with the share of each that a polygon covers."""

    first: Integers
    stop: Integers
    polygon: Integers
    share: Floats

    def over(self, pixels: Integers) -> tuple[Integers, Integers]:
        """Pair some pixels, by their place among those given, with the runs that hold them."""
        order = np.argsort(pixels, kind="stable")
        near = np.flatnonzero(
            (self.stop > pixels.min(initial=np.iinfo(np.int64).max)) & (self.first <= pixels.max(initial=0))
        )
        first, stop = (np.searchsorted(pixels[order], ends[near]) for ends in (self.first, self.stop))
        run, found = ranges(first, stop - first)
        return order[found], near[run]

    def depth(self) -> tuple[Integers, Floats]:
        """Return the pixels at which the sum of the shares changes, and that sum from each on."""
        pixels, step = np.unique(np.concatenate([self.first, self.stop]), return_inverse=True)
        return pixels, np.cumsum(np.bincount(step, np.concatenate([self.share, -self.share])))


def ring_areas(rings: Lines) -> Floats:
    """Return the area inside each ring: positive if it runs anticlockwise, with y up."""
    xy, segments = rings.xy - rings.xy[rings.first][rings.owner], rings.segments
    return np.bincount(rings.owner[segments], cross(xy[segments], xy[segments + 1]), len(rings)) / 2


def shells_of(rings: Lines) -> Integers:
    """Return each ring's outer ring, among those of its own id."""
    shells, order = np.arange(len(rings)), np.argsort(rings.ids, kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(rings.ids[order])) + 1):
        if len(own) > 1:
            shells[own] = own[outer_rings(rings.take(own))]
    return shells


def cover(polygons: Lines, window: Window) -> tuple[Coverage, Floats]:
    """Return what polygons cover of a window that starts at 0, 0, and each id's whole area.

    Each stretch of outline within a pixel starts or ends a cover that runs on to the east of it.
    """
    areas = ring_areas(polygons)
    sense = np.sign(areas) * np.where(shells_of(polygons) == np.arange(len(polygons)), 1, -1)
    ring, start, end = _within_pixels(replace(polygons, xy=polygons.xy + 0.5), window)
    x, y = ((start + end) / 2).T
    fall, x = sense[ring] * (start[:, 1] - end[:, 1]), x.clip(0, window.right)
    is_used = (y > 0) & (y < window.bottom) & (fall != 0)
    ring, fall, x, row = ring[is_used], fall[is_used], x[is_used], y[is_used].astype(np.int64)
    column, width = x.astype(np.int64), window.right + 2
    keys = key_of_pair(key_of_pair(polygons.ids[ring], row, window.bottom), column, width)
    keys, step = np.unique(np.concatenate([keys, keys + 1]), return_inverse=True)
    shares = np.abs(np.cumsum(np.bincount(step, np.concatenate([fall * (column + 1 - x), fall * (x - column)]))))
    lane, column = np.divmod(keys, width)
    counts = np.minimum(np.diff(keys, append=keys[-1:]), window.right - column).clip(0) * (shares > ROUNDING)
    polygon, row = np.divmod(lane, window.bottom)
    first, run = row * window.right + column, np.flatnonzero(counts)
    run, shares = run[np.argsort(first[run], kind="stable")], np.where(shares > 1 - ROUNDING, 1, shares)
    coverage = Coverage(first[run], (first + counts)[run], polygon[run], shares[run])
    return coverage, np.bincount(polygons.ids, areas * sense)


def _within_pixels(lines: Lines, window: Window) -> tuple[Integers, Floats, Floats]:
    """Cut lines at every whole x and y in a window. Return each stretch's line, start and end."""
    segments: list[Integers] = [np.arange(len(lines.xy))]
    shares: list[Floats] = [np.zeros(len(lines.xy))]
    for axis, count in zip(AXES, window.shape):
        segment, lane, _ = cross_uneven_lanes(lines, np.arange(count + 1.0), axis)
        here, there = lines.xy[segment, 1 - axis], lines.xy[segment + 1, 1 - axis]
        segments.append(segment)
        shares.append((lane - here) / (there - here))
    segment, share = np.concatenate(segments), np.concatenate(shares)
    order = np.lexsort((share, segment))
    segment, share = segment[order], share[order, None]
    xy = lines.xy[segment] + share * (lines.xy.take(segment + 1, axis=0, mode="clip") - lines.xy[segment])
    line = lines.owner[segment]
    first = np.flatnonzero(np.diff(line) == 0)
    return line[first], xy[first], xy[first + 1]
