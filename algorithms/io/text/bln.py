"""Surfer BLN: each line is a row of "vertex count, flag, name", and then its vertices."""

from __future__ import annotations

import numpy as np

from .rows import Rows, Vertices, coordinates

FLAGS = (0, 1, -1)  # which side Surfer blanks


def read_bln(rows: Rows) -> Vertices:
    """Read the lines, checking that every count leads to the next line's header."""
    counts, flags = rows.column(0), rows.column(1)
    may_be_header, is_header = could_be_headers(rows), np.zeros(len(rows), bool)
    row = 0
    while row < len(rows):
        if not may_be_header[row]:
            above = " Check the count of the line above." if row else " Check that this is a Surfer BLN file."
            rows.refuse(row, f"should start a line with its number of vertices, then 0 or 1.{above}")
        if counts[row] >= len(rows) - row:
            rows.refuse(
                row,
                f"promises more vertices than the {len(rows) - row - 1:,} that follow. Correct the count or, if the "
                "file is cut short, get a fresh copy.",
            )
        is_header[row] = True
        row += int(counts[row]) + 1
    starts_line = np.roll(is_header, 1)[~is_header]
    is_used = is_header & (counts > 0)
    headers = rows.take(is_used)
    names = np.where(np.isnan(flags[is_used]), headers.texts(1), headers.texts(2))
    return Vertices(*coordinates(rows.take(~is_header), starts_line), starts_line, names)


def could_be_headers(rows: Rows) -> np.ndarray:
    """Return which rows start with a count, and then have a flag, a name or nothing."""
    counts, flags = rows.column(0), rows.column(1)
    return (counts >= 0) & (counts == np.floor(counts)) & (np.isin(flags, FLAGS) | np.isnan(flags))
