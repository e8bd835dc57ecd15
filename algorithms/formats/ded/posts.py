"""Where posts lie, given that a header stores their bounds as float32, which steps by up to 1.7 m."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from itertools import pairwise, product

import numpy as np

from ...arrays import Floats
from ...errors import FaultGridError
from ...grid import Grid, Window

TENTHS_PER_DEGREE = 36_000  # a header gives spacings in tenths of an arc second
MISPLACEMENT = 0.1  # in posts: the most by which a stored bound may miss its post
NEAR_ENOUGH = 0.01  # in posts: an overhang this small is rounding, and earns no further post
MAX_POSTS, MAX_POSTS_ACROSS, MAX_CELLS = 2_000_000_000, 1_000_000, 10_000


def stored(value: float) -> float:
    """Return a number as a header holds it."""
    return float(np.float32(value))


@dataclass(frozen=True)
class Axis:
    """Evenly spaced posts, from the south or from the west, in degrees."""

    start: float
    step: float
    count: int

    @classmethod
    def covering(cls, low: float, high: float, step: float, limit: float = math.inf) -> Axis:
        """Return posts that span a range, stay within ± the limit, and have bounds that a header can hold.

        They lie on multiples of the step as far as float32 allows, so that neighbouring files match.
        """
        first = math.floor(low / step + NEAR_ENOUGH) * step
        start = stored(max(first, -limit))
        if start > low + NEAR_ENOUGH * step:
            start = max(start - abs(float(np.spacing(np.float32(start)))), -limit)
        steps = min(math.ceil((high - start) / step - NEAR_ENOUGH), (limit - start) / step + NEAR_ENOUGH)
        axis = cls(start, step, max(1, int(steps)) + 1)
        if axis.is_placeable:
            return axis
        # The posts are closer than float32's own steps, so stretch them a little to end on one of those.
        end = stored(axis.end)
        end += abs(float(np.spacing(np.float32(end)))) * (end < axis.end)
        steps = max(1, round((end - start) / step))
        return cls(start, (end - start) / steps, steps + 1)

    @property
    def end(self) -> float:
        """The last post."""
        return self.start + (self.count - 1) * self.step

    @property
    def is_placeable(self) -> bool:
        """Whether a header can say where these posts are."""
        return bool(self._can_bound(np.array([self.start, self.end])).all())

    def part(self, first: int, stop: int) -> Axis:
        """Return the posts from `first` to `stop - 1`."""
        return replace(self, start=self.start + first * self.step, count=stop - first)

    def runs(self, degrees: float | None) -> list[tuple[int, int]]:
        """Cut at the posts nearest to multiples of some degrees. Each run is (first, stop), and shares its ends."""
        cuts = [0, self.count - 1]
        if degrees:
            usable = np.flatnonzero(self._can_bound(self.start + np.arange(self.count) * self.step))
            multiples = np.arange(math.ceil(self.start / degrees), self.end / degrees) * degrees
            nearest = usable[np.searchsorted((usable[1:] + usable[:-1]) / 2, (multiples - self.start) / self.step)]
            cuts[1:1] = np.unique(nearest[(nearest > 1) & (nearest < self.count - 2)]).tolist()  # no slivers
        return [(first, last + 1) for first, last in pairwise(cuts)]

    def _can_bound(self, degrees: Floats) -> np.ndarray:
        tenths = self.step * TENTHS_PER_DEGREE
        drift = self.count * abs(stored(tenths) / tenths - 1)
        return np.abs(degrees.astype(np.float32) - degrees) / self.step + drift <= MISPLACEMENT


@dataclass(frozen=True)
class Posts:
    """A rectangle of posts: a cell, or a whole file."""

    latitude: Axis
    longitude: Axis

    @property
    def size(self) -> int:
        """The number of posts."""
        return self.latitude.count * self.longitude.count

    @property
    def is_too_large(self) -> bool:
        """Whether there are more posts than the tools take."""
        return self.size > MAX_POSTS or max(self.latitude.count, self.longitude.count) > MAX_POSTS_ACROSS

    @property
    def grid(self) -> Grid:
        """The north-up raster with a post at the centre of each pixel."""
        width, height = self.longitude.step, self.latitude.step
        west, north = self.longitude.start - width / 2, self.latitude.end + height / 2
        return Grid(west, north, width, height, self.latitude.count, self.longitude.count)

    def part(self, window: Window) -> Posts:
        """Return the posts in a window of the grid."""
        rows = self.latitude.count
        latitude = self.latitude.part(rows - window.bottom, rows - window.top)
        return Posts(latitude, self.longitude.part(window.left, window.right))

    def cells(self, degrees: float | None) -> list[Window]:
        """Split the grid into cells that share their edge posts: columns from the west, each from the south."""
        if degrees and degrees < 2 * max(self.latitude.step, self.longitude.step):
            raise FaultGridError(f"Cells of {degrees:g}° would be under two posts apart. Use a larger TILE_DEGREES.")
        rows, columns, height = self.latitude.runs(degrees), self.longitude.runs(degrees), self.latitude.count
        if len(rows) * len(columns) > MAX_CELLS:
            raise FaultGridError(
                f"Cells of {degrees:g}° would number {len(rows) * len(columns):,}, above the limit of {MAX_CELLS:,}. "
                "Use a larger TILE_DEGREES."
            )
        return [
            Window(height - north, west, height - south, east)
            for (west, east), (south, north) in product(columns, rows)
        ]
