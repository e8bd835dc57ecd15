"""Questions about the segments near a place: which is nearest, which cross, which are in the way."""

from __future__ import annotations

from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Integers, Mask, cross, distinct, dot, least_in_each, length, offsets_of, ranges
from ..core.shapes import Lines

BINS_ACROSS = 1024  # at most; more would mean fewer candidates a query, but a larger table
QUERIES_AT_ONCE = 1 << 15  # keeps the temporary arrays in the processor's cache
PAIRS_AT_ONCE = 1 << 17  # bounds the memory where many segments crowd into one place
ROUNDING = 1e-9  # of a segment's length: lines that meet at a vertex must not slip between its two segments


class Meetings(NamedTuple):
    """Pairs of a query and a segment of the index, with where they meet as a fraction of each."""

    query: Integers
    query_fraction: Floats
    segment: Integers
    fraction: Floats


class Closest(NamedTuple):
    """Pairs of a point and a segment of the index, with the segment's nearest place and its distance."""

    point: Integers
    segment: Integers
    fraction: Floats
    xy: Floats
    distance: Floats

    def take(self, which: Mask | Integers) -> Closest:
        """Return some of the pairs."""
        rows = np.arange(len(self.point))[which]  # `take` copies rows several times quicker than indexing does
        return Closest._make(values.take(rows, axis=0) for values in self)


class SegmentIndex:
    """Square bins, each listing the segments that come within `reach` of it."""

    def __init__(self, lines: Lines, reach: float, segments: Integers | None = None) -> None:
        self.lines = lines
        self.reach = reach
        segments = lines.segments if segments is None else segments
        starts, ends = lines.xy[segments], lines.xy[segments + 1]
        corners = np.concatenate([starts, ends]) if len(segments) else np.zeros((1, 2))
        least, greatest = corners.min(axis=0), corners.max(axis=0)
        self._bin = max(2 * reach, float(np.max(greatest - least)) / BINS_ACROSS)
        self._origin = least - 2 * self._bin  # leaves a ring of empty bins for what lies outside
        self._shape = ((greatest - self._origin) // self._bin).astype(np.int64) + 3

        owner, middles, _, _ = self._chop(starts, ends)
        around = np.array([y * self._shape[0] + x for x in (-1, 0, 1) for y in (-1, 0, 1)])
        own = distinct(self._bin_of(middles) * len(lines.xy) + segments[owner])
        listed = np.sort(own + around[:, None] * len(lines.xy), axis=None, kind="stable")  # merges the sorted rows
        listed = listed[np.diff(listed, prepend=-1) != 0]
        bins, self._listed = np.divmod(listed, max(len(lines.xy), 1))
        self._offsets = offsets_of(np.bincount(bins, minlength=int(self._shape.prod())))

    def near(self, xy: Floats) -> tuple[Integers, Integers]:
        """Pair each point with at least all the segments within reach. The pairs come in the points' order."""
        bins = self._bin_of(xy)
        first = self._offsets[bins]
        point, entry = ranges(first, self._offsets[bins + 1] - first)
        return point, self._listed[entry]

    def batches(self, xy: Floats, most: int = QUERIES_AT_ONCE) -> list[slice]:
        """Split points into runs of at most `most`, and shorter ones where they have many segments near."""
        bins = self._bin_of(xy)
        share = np.maximum((self._offsets[bins + 1] - self._offsets[bins]) / PAIRS_AT_ONCE, 1 / most)
        starts = np.flatnonzero(np.diff(np.floor(np.cumsum(share) - share), prepend=-1))
        return list(starmap(slice, pairwise([*starts.tolist(), len(xy)])))

    def within_reach(self, xy: Floats) -> Closest:
        """Pair each point with exactly the segments within reach."""
        point, segment = self.near(xy)
        start, course = self._start_and_course(segment)
        places = xy.take(point, axis=0)
        along = dot(places - start, course) / np.maximum(dot(course, course), 1e-300)
        fraction = np.clip(along, 0, 1)
        closest = start + fraction[:, None] * course
        pairs = Closest(point, segment, fraction, closest, length(closest - places))
        return pairs.take(pairs.distance <= self.reach)

    def nearest(self, xy: Floats) -> Closest:
        """Pair each point that has a segment within reach with the nearest."""
        pairs = self.within_reach(xy)
        return pairs.take(least_in_each(pairs.point, pairs.distance))

    def meetings(self, starts: Floats, ends: Floats) -> Meetings:
        """Find where straight lines of any length cross or touch the segments."""
        found = [Meetings(np.empty(0, np.int64), np.empty(0), np.empty(0, np.int64), np.empty(0))]
        for some in self.batches(starts) if len(self._listed) else []:
            start, end, first = starts[some], ends[some], some.start
            owner, middles, piece, pieces = self._chop(start, end)
            pair, segment = self.near(middles)
            query = owner[pair]
            origin, course = start.take(query, axis=0), (end - start).take(query, axis=0)
            query_fraction, fraction, meets = self._meet(origin, course, segment)
            # A long query finds the same segment from several of its pieces.
            meets &= np.clip(np.floor(query_fraction * pieces[query]), 0, pieces[query] - 1) == piece[pair]
            found.append(Meetings(query[meets] + first, query_fraction[meets], segment[meets], fraction[meets]))
        return Meetings(*map(np.concatenate, zip(*found)))

    def met_by(self, others: Lines) -> Meetings:
        """Find where other lines cross or touch the segments. Each query is a segment of those lines."""
        segments = others.segments
        met = self.meetings(others.xy.take(segments, axis=0), others.xy.take(segments + 1, axis=0))
        return met._replace(query=segments[met.query])

    def _meet(self, start: Floats, course: Floats, segment: Integers) -> tuple[Floats, Floats, Mask]:
        other_start, other_course = self._start_and_course(segment)
        apart, turn = other_start - start, cross(course, other_course)
        with np.errstate(divide="ignore", invalid="ignore"):  # parallel lines get NaN or infinity, and do not meet
            here, there = cross(apart, other_course) / turn, cross(apart, course) / turn
        return here, there, (np.abs(here - 0.5) <= 0.5 + ROUNDING) & (np.abs(there - 0.5) <= 0.5 + ROUNDING)

    def _start_and_course(self, segment: Integers) -> tuple[Floats, Floats]:
        start = self.lines.xy.take(segment, axis=0)
        return start, self.lines.xy.take(segment + 1, axis=0) - start

    def _chop(self, starts: Floats, ends: Floats) -> tuple[Integers, Floats, Integers, Integers]:
        """Cut segments into pieces no longer than a bin: each piece's segment, middle and number, and the counts."""
        course = ends - starts
        pieces = np.maximum(np.abs(course[:, 0]), np.abs(course[:, 1])) // self._bin + 1
        owner, piece = ranges(0, pieces.astype(np.int64))
        fraction = (piece + 0.5) / pieces[owner]
        middles = starts.take(owner, axis=0) + course.take(owner, axis=0) * fraction[:, None]
        return owner, middles, piece, pieces.astype(np.int64)

    def _bin_of(self, xy: Floats) -> Integers:
        column, row = (
            np.clip((xy[..., axis] - self._origin[axis]) / self._bin, 0, self._shape[axis] - 1).astype(np.int64)
            for axis in (0, 1)
        )
        return row * self._shape[0] + column
