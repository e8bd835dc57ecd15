"""What lies inside polygons. A polygon is all the rings that share an id; a ring inside another is a hole."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..core.arrays import Floats, Integers, Mask, cross, ranges
from ..core.grid import Window
from ..core.shapes import Lines
from .crossings import ALONG_ROWS, find_crossings


def enclosing(polygons: Lines, xy: Floats) -> tuple[Integers, Integers]:
    """Pair points with the ids of the polygons that they lie in."""
    by_height = np.argsort(xy[:, 1]) if len(polygons) else np.empty(0, np.int64)
    x, y = xy[by_height].T
    least, greatest = polygons.boxes
    points, ids = [by_height[:0]], [polygons.ids[:0]]
    for polygon in np.unique(polygons.ids):
        rings = np.flatnonzero(polygons.ids == polygon)
        (west, south), (east, north) = least[rings].min(axis=0), greatest[rings].max(axis=0)
        first, stop = np.searchsorted(y, [south, north])
        boxed = by_height[first + np.flatnonzero((x[first:stop] >= west) & (x[first:stop] <= east))]
        if len(boxed):
            points.append(boxed[_has_odd_edges_to_the_east(polygons.take(rings), xy[boxed])])
            ids.append(np.full(len(points[-1]), polygon))
    return np.concatenate(points), np.concatenate(ids)


def contains(polygons: Lines, xy: Floats) -> Mask:
    """Return whether each point lies in any polygon."""
    inside = np.zeros(len(xy), bool)
    inside[enclosing(polygons, xy)[0]] = True
    return inside


def outer_rings(rings: Lines, *traits: np.ndarray) -> Integers:
    """Return each ring's outer ring. One inside another with the same traits is a hole in it, and may touch it."""
    outer = np.arange(len(rings))
    rings = replace(rings, ids=outer.copy())
    middles = (rings.xy + np.roll(rings.xy, -1, axis=0)) / 2  # of segments, as it is at vertices that rings touch
    inner, round_it = enclosing(rings, middles[rings.first])
    least, greatest = rings.boxes
    margins = np.hstack([least[inner] - least[round_it], greatest[round_it] - greatest[inner]])
    is_nested = (
        (margins >= 0).all(axis=1)
        & margins.any(axis=1)
        & np.all([trait[inner] == trait[round_it] for trait in traits], axis=0)
    )
    inner, round_it = inner[is_nested], round_it[is_nested]
    depth = np.bincount(inner, minlength=len(rings))
    is_hole = (depth[inner] % 2 == 1) & (depth[inner] == depth[round_it] + 1)
    for hole, shell in zip(inner[is_hole], round_it[is_hole]):
        if contains(rings.take(np.array([shell])), middles[rings.first[hole] : rings.last[hole]]).all():
            outer[hole] = shell
    return outer


def nodes_within(polygons: Lines, window: Window) -> Mask:
    """Return whether each node of a window lies in any of some polygons in cell units."""
    return Cover(polygons, window).mask(window)


def _has_odd_edges_to_the_east(rings: Lines, xy_by_height: Floats) -> Mask:
    starts, ends = rings.xy[rings.segments], rings.xy[rings.segments + 1]
    at_start, at_end = (np.searchsorted(xy_by_height[:, 1], corner[:, 1]) for corner in (starts, ends))
    edge, point = ranges(np.minimum(at_start, at_end), np.abs(at_end - at_start))
    course = (ends - starts)[edge]
    to_the_east = cross(course, xy_by_height[point] - starts[edge]) * course[:, 1] > 0
    return np.bincount(point[to_the_east], minlength=len(xy_by_height)) % 2 == 1


class Cover:
    """The nodes of a window that lie in any of some polygons in cell units, kept as runs along the rows."""

    def __init__(self, polygons: Lines, window: Window) -> None:
        self._crossings = find_crossings(polygons, window, ALONG_ROWS)
        count = len(self._crossings.keys)
        # Every row crosses a polygon an even number of times, so its crossings enter and leave by turns.
        change = np.empty(count, np.int64)
        by_polygon = np.argsort(polygons.ids[polygons.owner[self._crossings.segments]], kind="stable")
        change[by_polygon] = 1 - 2 * (np.arange(count) % 2)
        self._inside = np.zeros(count + window.shape[0], bool)
        self._inside[self._crossings.runs_before + 1] = np.cumsum(change) > 0
        self._z = np.full(len(self._inside), np.nan, np.float32)
        self._z[self._crossings.runs_before + 1] = polygons.z[self._crossings.segments]
        self._z[~self._inside] = np.nan

    def heights(self, part: Window) -> Floats:
        """Return, for each node of a part of the window, the z of the level polygon that it is in; NaN outside."""
        return self._crossings.paint(self._z, part)

    def mask(self, part: Window) -> Mask:
        """Return whether each node of a part of the window is inside."""
        return self._crossings.paint(self._inside, part)
