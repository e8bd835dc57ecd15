"""A raster's values, and lines' coordinates, on their way to columns of text."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats
from ...core.grid import Extent, Window
from ...core.messages import FaultGridError, counted, place
from ...core.progress import Progress
from ..rasters import Band
from ..typed_numbers import HUGE

SPACE, NEWLINE, POINT, MINUS, ZERO = b" \n.-0"

CELLS_READ_AT_ONCE = 1 << 22  # trades memory against the number of pieces in which a ZMap+ column is written
CELLS_WRITTEN_AT_ONCE = 1 << 15  # small enough for the processor's cache
LIMIT = 9_999_900  # IRAP reads this and more as NoData
SINGLE_DIGITS, DOUBLE_DIGITS = 9, 12  # nine bring a float32 back unchanged
LEAST_DECIMALS, MOST_DECIMALS = 4, 28
ROW_LENGTH, MOST_PER_ROW = 80, 5  # as older readers expect


class Field(NamedTuple):
    """A right-aligned field that always starts with a space. `null` is what NaN is written as."""

    width: int
    decimals: int
    null: str = ""

    def text(self, values: Floats) -> np.ndarray:
        """Return the bytes of each value along a new last axis."""
        flat = values.astype(float, order="C").ravel()
        is_null = np.isnan(flat)
        flat[is_null] = 0
        scaled = np.rint(np.abs(flat) * 10.0**self.decimals)
        largest = int(scaled.max(initial=0))
        rest: np.ndarray = scaled.astype(np.uint32 if largest < 1 << 32 else np.uint64)
        needs_sign = (flat < 0) & (rest > 0)
        letters = np.full((self.width, len(flat)), SPACE, np.uint8)
        point = self.width - 1 - self.decimals
        digits = max(len(str(largest)), self.decimals + 1)
        for position in range(self.width - 1, max(self.width - digits - 3, 0), -1):
            if position == point:
                letters[position] = POINT
                continue
            higher = rest // 10
            letters[position] = (rest - 10 * higher).astype(np.uint8) + ZERO
            if position < point - 1:  # a leading zero becomes the sign, or a space
                is_blank = rest == 0
                letters[position] -= is_blank * np.uint8(ZERO - SPACE)
                letters[position] += (is_blank & needs_sign) * np.uint8(MINUS - SPACE)
                needs_sign &= ~is_blank
            rest = higher
        if is_null.any():
            np.copyto(letters, np.frombuffer(self.null.rjust(self.width).encode(), np.uint8)[:, None], where=is_null)
        return np.ascontiguousarray(letters.T).reshape(*values.shape, self.width)


def decimals_for(largest: float, digits: int) -> int:
    """Return the decimals that give the largest of some values this many significant digits."""
    return digits - 1 - math.floor(math.log10(largest or 1))


def wrapped(letters: np.ndarray, per_row: int) -> np.ndarray:
    """Join (runs, fields, width) bytes into (runs, bytes), with a line break after every few fields and each run."""
    runs, fields, width = letters.shape
    full, length = fields // per_row, per_row * width
    result = np.full((runs, wrapped_size(fields, width, per_row)), NEWLINE, np.uint8)
    flat = letters.reshape(runs, -1)
    rows = result[:, : full * (length + 1)].reshape(runs, full, length + 1)
    rows[..., :-1] = flat[:, : full * length].reshape(runs, full, length)
    result[:, full * (length + 1) : -1] = flat[:, full * length :]
    return result


def wrapped_size(fields: int, width: int, per_row: int) -> int:
    """Return the bytes that a run of fields takes, with its line breaks."""
    return fields * width + math.ceil(fields / per_row)


def rows_of(*columns: np.ndarray) -> bytes:
    """Put the text of some columns side by side."""
    return np.hstack([*columns, np.full((len(columns[0]), 1), NEWLINE, np.uint8)]).tobytes()


def exact(*numbers: float) -> list[str]:
    """Write numbers for a header, with all their digits and no exponent."""
    return [np.format_float_positional(float(number), trim="0") for number in numbers]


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
