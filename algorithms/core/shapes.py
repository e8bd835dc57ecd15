"""Points and lines as flat arrays, in whatever units the caller works in."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .arrays import Floats, Integers, Mask, length, offsets_of, ranges, unit
from .messages import FaultGridError, listing


def _unmasked(values: ArrayLike) -> ArrayLike:
    """Turn masked values into NaN, as numpy would otherwise take what lies under the mask."""
    return np.ma.filled(np.ma.asarray(values, float), np.nan) if np.ma.is_masked(values) else values


def as_places(xy: ArrayLike, what: str) -> Floats:
    """Return an (n, 2) array of x and y, or say why it is not one."""
    try:
        array = np.asarray(_unmasked(xy), float)
    except (TypeError, ValueError):
        raise FaultGridError(f"{what} must be rows of two numbers, x and y.") from None
    if array.shape != (0,) and array.shape[1:] != (2,):
        raise FaultGridError(f"{what} must be rows of x and y, with the shape (n, 2), and not {array.shape}.")
    return array.reshape(-1, 2)


def one_for_each(values: ArrayLike, count: int, kind: DTypeLike, what: str, owner: str) -> np.ndarray:
    """Return `count` values, given that many or one for all."""
    try:
        array = np.asarray(_unmasked(values), kind)
        if kind is bool and not np.array_equal(array, np.asarray(values, float)):
            raise ValueError("it must be True or False")
    except (TypeError, ValueError) as error:
        raise FaultGridError(f"A {owner}'s {what} cannot be read: {error}.") from None
    if array.ndim and array.shape != (count,):
        raise FaultGridError(f"Give one {what} for each of the {count:,} {owner}s, and not the shape {array.shape}.")
    return array if array.ndim else np.full(count, array)


@dataclass(init=False)
class Points:
    """Points with heights, such as spot heights or well tops. `Points()` is empty.

    Parameters
    ----------
    xy
        An (n, 2) array of x and y.
    z
        A height for each.
    ids
        What messages call each, such as the feature that it came from. By default they count from 0.

    Examples
    --------
    >>> Points([(0, 0), (50, 20)], [100, 104.5]).ids.tolist()
    [0, 1]
    """

    xy: Floats
    z: Floats
    ids: Integers

    def __init__(self, xy: ArrayLike = (), z: ArrayLike = (), ids: ArrayLike | None = None) -> None:
        self.xy = as_places(xy, "The points' xy")
        self.z = one_for_each(z, len(self.xy), float, "height", "point")
        numbers = np.arange(len(self.xy)) if ids is None else ids
        self.ids = one_for_each(numbers, len(self.xy), np.int64, "id", "point")

    @classmethod
    def joined(cls, *groups: Points) -> Points:
        """Put several sets of points into one."""
        return cls(*(np.concatenate([getattr(group, name) for group in groups]) for name in ("xy", "z", "ids")))

    def __len__(self) -> int:
        return len(self.z)

    def take(self, which: Mask | Integers) -> Points:
        """Return some of the points."""
        rows = np.flatnonzero(which) if np.asarray(which).dtype == bool else np.asarray(which, np.int64)
        return Points(self.xy.take(rows, axis=0), self.z[rows], self.ids[rows])  # several times quicker than indexing

    def require_finite(self, noun: str, *, with_z: bool = True) -> None:
        """Name any point with a coordinate, or a height, that is not a number."""
        for what, values in (("coordinate", self.xy), ("height", self.z))[: 1 + with_z]:
            if not np.isfinite(values).all():
                ids = listing(self.ids[np.nonzero(~np.isfinite(values))[0]].tolist())
                raise FaultGridError(f"{noun} {ids} has a {what} that is NaN or infinite. Correct it, or leave it out.")


@dataclass(frozen=True)
class Lines:
    """Polylines of two or more vertices each; a ring repeats its first vertex. `Lines()` is empty.

    Build them with `Lines.of` or `Lines.sloping`. Iterating gives each line's (n, 2) vertices.
    A segment goes by the index of its first.

    Examples
    --------
    >>> contours = Lines.of([[(0, 0), (30, 40)], [(0, 10), (0, 30)]], heights=[100, 110])
    >>> contours.lengths.tolist(), contours.heights.tolist()
    ([50.0, 20.0], [100.0, 110.0])
    """

    xy: Floats = field(default_factory=lambda: np.empty((0, 2)))
    z: Floats = field(default_factory=lambda: np.empty(0))  # one a vertex; NaN where there is no height
    offsets: Integers = field(default_factory=lambda: np.zeros(1, np.int64))  # line i is offsets[i]:offsets[i + 1]
    ids: Integers = field(default_factory=lambda: np.empty(0, np.int64))  # the feature that each line came from

    def __post_init__(self) -> None:
        is_array = isinstance(self.xy, np.ndarray) and self.xy.shape == (self.offsets[-1], 2)
        if not is_array or len(self.z) != len(self.xy) or len(self.ids) != len(self.offsets) - 1:
            raise FaultGridError("The arrays of these lines do not agree in length. Build them with Lines.of.")

    @classmethod
    def of(cls, parts: Iterable[ArrayLike], heights: ArrayLike = np.nan, ids: ArrayLike | None = None) -> Lines:
        """Build from one array of x, y for each line, with one height for each line or for all."""
        arrays = [as_places(part, f"The vertices of line {number}") for number, part in enumerate(parts)]
        counts = np.array([len(array) for array in arrays], np.int64)
        if len(short := np.flatnonzero(counts < 2)):
            raise FaultGridError(f"Line {listing(short)} has fewer than two vertices. Give it as a point instead.")
        z = np.repeat(one_for_each(heights, len(arrays), float, "height", "line"), counts)
        numbers = one_for_each(np.arange(len(arrays)) if ids is None else ids, len(arrays), np.int64, "id", "line")
        return cls(np.concatenate([np.empty((0, 2)), *arrays]), z, offsets_of(counts), numbers)

    @classmethod
    def sloping(cls, parts: Iterable[ArrayLike], ids: ArrayLike | None = None) -> Lines:
        """Build from one array of x, y, z for each line, as for breaklines."""
        arrays = [np.asarray(_unmasked(part), float) for part in parts]
        if wrong := [number for number, array in enumerate(arrays) if array.shape[1:] != (3,)]:
            raise FaultGridError(f"The vertices of line {listing(wrong)} must be rows of x, y and z.")
        plan = cls.of((array[:, :2] for array in arrays), ids=ids)
        return replace(plan, z=np.concatenate([np.empty(0), *(array[:, 2] for array in arrays)]))

    @classmethod
    def between(cls, starts: Floats, ends: Floats, ids: Integers) -> Lines:
        """Build straight lines without heights."""
        xy = np.stack([starts, ends], axis=1).reshape(-1, 2)
        return cls(xy, np.full(len(xy), np.nan), np.arange(0, len(xy) + 1, 2), ids)

    @classmethod
    def joined(cls, *groups: Lines) -> Lines:
        """Put several sets of lines into one."""
        names: Sequence[str] = ("xy", "z", "counts", "ids")
        xy, z, counts, ids = (np.concatenate([getattr(group, name) for group in (cls(), *groups)]) for name in names)
        return cls(xy, z, offsets_of(counts), ids)

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Floats]:
        return (self.xy[start:stop] for start, stop in zip(self.offsets[:-1], self.offsets[1:]))

    @property
    def counts(self) -> Integers:
        """The number of vertices in each line."""
        return np.diff(self.offsets)

    @property
    def first(self) -> Integers:
        """Each line's first vertex."""
        return self.offsets[:-1]

    @property
    def last(self) -> Integers:
        """Each line's last vertex."""
        return self.offsets[1:] - 1

    @property
    def heights(self) -> Floats:
        """Each line's height, for level lines such as contours."""
        return self.z[self.first]

    @property
    def is_closed(self) -> Mask:
        """Whether each line ends where it starts."""
        return np.all(self.xy[self.first] == self.xy[self.last], axis=1)

    @property
    def open_ends(self) -> Integers:
        """The first vertices, and then the last, of the lines that are not closed."""
        is_open = ~self.is_closed
        return np.concatenate([self.first[is_open], self.last[is_open]])

    @cached_property
    def owner(self) -> Integers:
        """The line that each vertex belongs to."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.counts)

    @cached_property
    def segments(self) -> Integers:
        """Every vertex that starts a segment."""
        return np.delete(np.arange(len(self.xy)), self.last)

    @cached_property
    def travel(self) -> Floats:
        """The length walked to each vertex, running on from each line into the next."""
        steps = np.zeros(len(self.xy))
        steps[1:] = length(np.diff(self.xy, axis=0))
        steps[self.first] = 0
        return np.cumsum(steps, out=steps)

    @property
    def lengths(self) -> Floats:
        """The length of each line."""
        return self.travel[self.last] - self.travel[self.first]

    @cached_property
    def boxes(self) -> tuple[Floats, Floats]:
        """The least and the greatest x, y of each line."""
        least, greatest = (
            np.column_stack([bound.reduceat(values, self.first) for values in self.xy.T])
            for bound in (np.minimum, np.maximum)
        )
        return least, greatest

    def take(self, which: Mask | Integers) -> Lines:
        """Return some of the lines."""
        if which.dtype == bool and which.all():
            return self
        counts = self.counts[which]
        _, vertices = ranges(self.first[which], counts)
        return Lines(self.xy.take(vertices, axis=0), self.z[vertices], offsets_of(counts), self.ids[which])

    def at(self, line: Integers, distance: Floats) -> Points:
        """Return the points at these distances from the start of these lines."""
        segment, fraction = self._locate(line, distance)
        xy = self.xy[segment] + fraction[:, None] * (self.xy[segment + 1] - self.xy[segment])
        return Points(xy, self.z[segment] + fraction * (self.z[segment + 1] - self.z[segment]), self.ids[line])

    def distance_to(self, segment: Integers, fraction: Floats) -> Floats:
        """Return how far along its line each place on a segment lies."""
        here, there = self.travel[segment], self.travel[segment + 1]
        return here + fraction * (there - here) - self.travel[self.first[self.owner[segment]]]

    def midpoints(self) -> Points:
        """Return the point half-way along each line."""
        return self.at(np.arange(len(self)), self.lengths / 2)

    def stretches(self, line: Integers, start: Floats, stop: Floats) -> Lines:
        """Cut out the stretches of these lines that lie between two distances from their starts."""
        first, last = self._locate(line, start)[0], self._locate(line, stop)[0] + 1
        counts = last - first + 1
        _, vertices = ranges(first, counts)
        cut = Lines(self.xy.take(vertices, axis=0), self.z[vertices], offsets_of(counts), self.ids[line])
        for end, point in ((cut.first, self.at(line, start)), (cut.last, self.at(line, stop))):
            cut.xy[end], cut.z[end] = point.xy, point.z
        return cut

    def resampled(self, spacing: float) -> Lines:
        """Return the lines with evenly spaced vertices, no further apart than `spacing`."""
        steps = np.maximum(np.ceil(self.lengths / spacing), 1).astype(np.int64)
        line, step = ranges(0, steps + 1)
        points = self.at(line, step * (self.lengths / steps)[line])
        return Lines(points.xy, points.z, offsets_of(steps + 1), self.ids)

    def require_closed(self, noun: str) -> None:
        """Name any line that is not a ring."""
        if len(unclosed := self.ids[~self.is_closed]):
            raise FaultGridError(f"{noun} {listing(unclosed)} is open. Repeat its first vertex at its end.")

    def heading_at(self, ends: Integers, run_up: Floats | float) -> Floats:
        """Return the unit direction in which a line leaves by each of some end vertices, over its last `run_up`."""
        line = self.owner[ends]
        inwards = np.where(ends == self.first[line], run_up, self.lengths[line] - run_up)
        return unit(self.xy[ends] - self.at(line, inwards).xy)

    def ends(self, run_up: float) -> tuple[Integers, Floats, Floats]:
        """Return the line, the place and the heading of each open end. A short line's run-up stops at its middle."""
        ends = self.open_ends
        line = self.owner[ends].astype(np.int64)
        return line, self.xy[ends], self.heading_at(ends, np.minimum(run_up, self.lengths[line] / 2))

    def with_vertices(self, is_kept: Mask) -> Lines:
        """Return the lines through some of their vertices, without those left with fewer than two."""
        counts = np.bincount(self.owner[is_kept], minlength=len(self))
        return Lines(self.xy[is_kept], self.z[is_kept], offsets_of(counts), self.ids).take(counts > 1)

    def thinned(self, spacing: float) -> Lines:
        """Return the lines with their ends and about one vertex in each `spacing` of their length."""
        is_kept = np.diff((self.travel / spacing).astype(np.int64), prepend=-1) > 0
        is_kept[self.first] = is_kept[self.last] = True
        return self.with_vertices(is_kept)

    def require_finite(self, noun: str, *, with_z: bool = False) -> None:
        """Name any line with a coordinate, or a height, that is not a number."""
        if not (np.isfinite(self.xy).all() and (not with_z or np.isfinite(self.z).all())):
            self.vertices().require_finite(noun, with_z=with_z)

    def vertices(self) -> Points:
        """Return every vertex as a point."""
        return Points(self.xy, self.z, self.ids[self.owner])

    def _locate(self, line: Integers, distance: Floats) -> tuple[Integers, Floats]:
        first, last = self.first[line], self.last[line]
        travel = self.travel[first] + distance
        segment = np.clip(np.searchsorted(self.travel, travel, "right") - 1, first, last - 1)
        step = self.travel[segment + 1] - self.travel[segment]
        return segment, np.clip((travel - self.travel[segment]) / np.where(step > 0, step, 1), 0, 1)
