"""What each line format is read into, before null markers are taken out."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Mask
from .rows import Rows


class Vertices(NamedTuple):
    """One entry a row of the file. A row with a NaN coordinate ends a line."""

    xy: Floats
    z: Floats
    starts_line: Mask
    names: np.ndarray  # bytes, one for each row that starts a line


def coordinates(rows: Rows, starts_line: Mask) -> tuple[Floats, Floats]:
    """Read rows of x, y and perhaps z. A line's rows must be alike, or a lost field would shift the others."""
    xy = np.column_stack([rows.numbers(0, "x"), rows.numbers(1, "y")])
    rows.require(
        rows.counts <= 3,
        "has more values than x, y and z. Remove other columns, and save with decimal points and no grouped digits.",
    )
    is_alike = starts_line | (np.diff(rows.counts, prepend=0) == 0)
    rows.require(is_alike, "has more or fewer values than the row above. Give a z to all of a line, or to none of it.")
    z = rows.column(2)
    rows.require((rows.counts == 2) | ~np.isnan(z), "has no number for z. Correct it.")
    return xy, z
