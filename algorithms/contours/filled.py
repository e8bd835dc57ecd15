"""Contours from polygons that fill the ground: bands that lie side by side, and levels that lie one on another."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Integers, Mask, as_complex, cross, offsets_of, ranges, unit
from ..core.shapes import Lines
from ..faults.assembly import chains
from ..geometry.polygons import outer_rings
from ..geometry.segments import SegmentIndex

SLIP, ALONG = 0.005, 0.02  # a segment is on a straight frame within this share of the map's size, and this sine
SAME_PLACE = 1e-6  # of the map's size
LONG_SIDE = 0.2  # of the map's size; a straight stretch of the outline this long may be a side of the frame
FRAMED = 0.9  # of the outline must be such sides, for those to bound the map
SHARED = 0.05  # of all the edges; fewer meet by chance


class Unfilled(NamedTuple):
    """The contours that some polygons stand for, and the rings of the ground that they fill, if that is known."""

    contours: Lines
    boundary: Lines


class Filled:
    """The rings of polygons with heights."""

    def __init__(self, rings: Lines) -> None:
        self._rings, self._lengths = rings, np.diff(rings.travel)
        self._size = float(np.sqrt(np.ptp(rings.xy, axis=0).prod())) or 1.0
        xy = rings.xy - rings.xy[0]
        self._areas = np.bincount(rings.owner[rings.segments], cross(xy[rings.segments], xy[rings.segments + 1]))
        is_on_left = (self._areas > 0) == (outer_rings(rings, rings.ids) == np.arange(len(rings)))
        places = as_complex(np.rint(xy / (SAME_PLACE * self._size)))
        start, end = places[rings.segments], places[rings.segments + 1]
        side = is_on_left[rings.owner[rings.segments]] ^ (start > end)
        start, end = np.minimum(start, end), np.maximum(start, end)
        order = np.lexsort((rings.z[rings.segments], end.imag, end.real, start.imag, start.real))
        first = np.flatnonzero((np.diff(start[order]) == 0) & (np.diff(end[order]) == 0))
        twins = order[[first, first + 1]]  # the lower first
        self._abutting, self._stacked = (
            rings.segments[twins[:, test(*side[twins])]] for test in (np.not_equal, np.equal)
        )

    @property
    def are_bands(self) -> bool:
        """Whether they lie side by side, so that their edges are the contours between their heights."""
        return self._are_many(self._abutting[:, np.diff(self._rings.z[self._abutting], axis=0)[0] > 0])

    def as_bands(self, share: float) -> Unfilled:
        """Return the edges between bands. A band's height lies a `share` of the way from its foot to its top."""
        rings, (lower, upper) = self._rings, self._abutting
        level, steps = np.full(len(rings.xy), np.nan), rings.z[upper] - rings.z[lower]
        # Bands that are not next in height meet at a fault or a cliff, and no one contour lies there.
        rank = np.unique(rings.z, return_inverse=True)[1]
        is_contour = rank[upper] - rank[lower] == 1
        level[upper[is_contour]] = (rings.z[upper] - share * steps)[is_contour]
        outer, outline = np.setdiff1d(rings.segments, self._abutting), np.full(len(rings.xy), np.nan)
        outline[outer] = 0
        # Round an island or a lake, the outer edge is all of one band, and is the contour at its foot or its top.
        if is_contour.any() and len(set(rings.z[outer])) == 1 and not self._is_framed(self._on_straight_sides()[0]):
            height = rings.z[outer[0]]
            step = steps[is_contour][np.abs(rings.z[upper] + rings.z[lower] - 2 * height)[is_contour].argmin()]
            level[outer] = height + step * ((height == rings.z.max()) - share)
        pieces = list(_stretches(rings, outline))
        joined = (np.vstack(chain.turned(pieces)) for chain in chains(pieces, 2 * SAME_PLACE * self._size))
        return Unfilled(_stretches(rings, level), Lines.of((np.vstack([ring, ring[:1]]) for ring in joined), ids=0))

    def as_levels(self) -> Unfilled:
        """Open the rings that are closed along the map's frame, where rings of several heights run together."""
        rings, (on_frame, is_shared) = self._rings, self._on_straight_sides()
        on_frame &= is_shared
        boundary = _hull(rings) if self._is_framed(on_frame) else Lines()
        if not len(boundary) and self._are_many(self._stacked):
            boundary, middles = rings.take(np.abs(self._areas).argmax()[None]), (rings.xy[:-1] + rings.xy[1:]) / 2
            on_frame[SegmentIndex(boundary, SAME_PLACE * self._size).nearest(middles).point] = True
        level = np.where(on_frame, np.nan, rings.z)
        level[rings.last] = np.nan
        return Unfilled(_stretches(rings, level) if on_frame.any() else rings, boundary)

    def _are_many(self, pairs: Integers) -> bool:
        return bool(self._lengths[pairs].sum() > SHARED * self._lengths.sum())

    def _is_framed(self, on_frame: Mask) -> bool:
        return bool(self._lengths[on_frame[:-1]].sum() > FRAMED * _hull(self._rings).lengths.sum())

    def _on_straight_sides(self) -> tuple[Mask, bool]:
        """Find the segments along the hull's long sides, by first vertex, and whether two heights share any side."""
        rings, hull, is_shared = self._rings, _hull(self._rings), False
        on_sides, course = np.zeros(len(rings.xy), bool), unit(np.diff(rings.xy, axis=0))
        for side in hull.segments[np.diff(hull.travel) > LONG_SIDE * self._size]:
            heading = unit(hull.xy[side + 1] - hull.xy[side])
            is_near = np.abs(cross(heading, rings.xy - hull.xy[side])) < SLIP * self._size
            is_along = (
                is_near[:-1] & is_near[1:] & (np.abs(cross(heading, course)) < ALONG) & (np.diff(rings.owner) == 0)
            )
            on_sides[:-1] |= is_along
            is_shared |= len(set(rings.z[:-1][is_along])) > 1
        return on_sides, is_shared


def _hull(rings: Lines) -> Lines:
    from scipy.spatial import ConvexHull, QhullError  # slow to load, and only polygons need it

    try:
        corners = rings.xy[ConvexHull(rings.xy - rings.xy[0]).vertices]
    except QhullError:
        return Lines()
    return Lines.of([np.vstack([corners, corners[:1]])])


def _stretches(rings: Lines, level: Floats) -> Lines:
    """Return each run of segments that have one level, given by their first vertices; NaN leaves a segment out."""
    changes = np.flatnonzero(np.diff(level, prepend=np.nan) != 0)
    first, counts = changes, np.diff(changes, append=len(level)) + 1
    first, counts = first[~np.isnan(level[first])], counts[~np.isnan(level[first])]
    line, vertices = ranges(first, counts)
    return Lines(rings.xy[vertices], level[first][line], offsets_of(counts), rings.ids[rings.owner[first]])
