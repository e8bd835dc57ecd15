"""Numbers as text in columns, made a digit at a time for a whole array."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...arrays import Floats

SPACE, NEWLINE, POINT, MINUS, ZERO = b" \n.-0"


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
