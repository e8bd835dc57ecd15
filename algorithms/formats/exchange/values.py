"""A raster's values on their way to text: surveyed once, then read a strip at a time."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...arrays import Floats
from ...errors import FaultGridError, counted, place
from ...grid import Extent, Window
from ...heights import HUGE
from ...progress import Progress
from ..raster_in import Band
from .fixed_width import Field, decimals_for

CELLS_READ_AT_ONCE = 1 << 22  # trades memory against the number of pieces in which a ZMap+ column is written
CELLS_WRITTEN_AT_ONCE = 1 << 15  # small enough for the processor's cache
LIMIT = 9_999_900  # IRAP reads this and more as NoData
SINGLE_DIGITS, DOUBLE_DIGITS = 9, 12  # nine bring a float32 back unchanged
LEAST_DECIMALS, MOST_DECIMALS = 4, 28
ROW_LENGTH, MOST_PER_ROW = 80, 5  # as older readers expect


class Values:
    """The heights of a band, perhaps negated, with their range."""

    def __init__(self, band: Band, name: str, progress: Progress, *, negate: bool) -> None:
        self.grid, self._band, self._negate = band.grid, band, negate
        if min(self.grid.rows, self.grid.columns) < 2:
            raise FaultGridError(f"{name} is one pixel wide or high, and a grid needs two. Choose a larger raster.")
        self.least, self.greatest, undeclared = np.inf, -np.inf, 0
        for window in self.grid.window.strips(CELLS_READ_AT_ONCE):
            heights, markers = self._read(window)
            self.least = np.fmin(self.least, np.fmin.reduce(heights, axis=None), dtype=float)
            self.greatest = np.fmax(self.greatest, np.fmax.reduce(heights, axis=None), dtype=float)
            if max(-self.least, self.greatest) > LIMIT - 1:
                row, column = np.unravel_index(np.nanargmax(np.abs(heights)), heights.shape)
                raise FaultGridError(
                    f"{name} gives {heights[row, column]:.9g} at "
                    f"{place(self.grid.to_map(np.array([column, window.top + row])))}, and the limit is "
                    f"±{LIMIT - 1:,}. If that stands for no data, add it to the layer's NoData values."
                )
            undeclared += markers
            progress.reach(window.bottom / self.grid.rows)
        if self.least > self.greatest:
            raise FaultGridError(f"{name} holds only NoData. Choose a raster with values.")
        if undeclared:
            progress.info(f"Took {counted(undeclared, 'pixel')} beyond ±{HUGE:g} as NoData.")

    @property
    def nodes(self) -> Extent:
        """The centres of the outermost pixels."""
        corners = np.array([[0, self.grid.rows - 1], [self.grid.columns - 1, 0]])
        return Extent(*self.grid.to_map(corners).ravel().tolist())

    def layout(self, null: float) -> tuple[Field, int]:
        """Return a field that holds every value and the null, and how many of them go in a row."""
        largest = max(-self.least, self.greatest)
        digits = DOUBLE_DIGITS if self._band.is_double else SINGLE_DIGITS
        decimals = min(max(decimals_for(largest, digits), LEAST_DECIMALS), MOST_DECIMALS)
        null_text = f"{null:.{decimals}f}"
        width = 1 + max(len(null_text), len(f"{-largest - 1:.{decimals}f}"))
        return Field(width, decimals, null_text), min(MOST_PER_ROW, ROW_LENGTH // width)

    def strips(self, progress: Progress, *, multiple: int = 1, upwards: bool = False) -> Iterator[tuple[int, Floats]]:
        """Yield the top row and the heights of each strip. All but the lowest have a multiple of some rows."""
        rows = multiple * max(1, CELLS_READ_AT_ONCE // (self.grid.columns * multiple))
        windows = self.grid.window.strips(rows * self.grid.columns)
        for done, window in enumerate(windows[::-1] if upwards else windows):
            progress.reach(done / len(windows))
            yield window.top, self._read(window)[0]

    def _read(self, window: Window) -> tuple[Floats, int]:
        heights = self._band.read(window)
        is_marker = (heights >= HUGE) | (heights <= -HUGE)
        heights[is_marker] = np.nan
        return np.negative(heights, out=heights) if self._negate else heights, int(np.count_nonzero(is_marker))


def batches(runs: Floats) -> Iterator[tuple[int, Floats]]:
    """Yield a few rows of an array at a time, each batch after the index of its first."""
    step = max(1, CELLS_WRITTEN_AT_ONCE // runs.shape[1])
    return ((first, runs[first : first + step]) for first in range(0, len(runs), step))


def coordinate_field(values: Floats, null: str) -> Field:
    """Return a field of 20 columns that keeps 15 digits of the largest value."""
    return Field(20, decimals_for(np.nanmax(np.abs(values), initial=1), 15), null)
