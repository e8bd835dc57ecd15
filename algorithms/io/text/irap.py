"""IRAP classic ASCII, as RMS and Petrel exchange it: grids, and lines that each end in a row of 999."""

from __future__ import annotations

import re
from typing import BinaryIO

import numpy as np

from ...core.arrays import Floats, Mask
from ...core.progress import Progress
from ...core.shapes import Lines
from .columns import LIMIT, Values, batches, coordinate_field, exact, rows_of, wrapped
from .irap_grid import GRID_MARK
from .rows import Rows, Vertices, coordinates

NULL = 999
NULL_TEXT = "999.000000"
LINES_END = (NULL_TEXT.rjust(20) * 3 + "\n").encode()  # other programs pad this row differently
NUDGE = 1e-6  # moves a true 999 off the null


def has_ends(head: bytes) -> bool:
    """Return whether a text has a row of 999, without splitting it."""
    return re.search(rb"\n[ \t]*(?:-?999(?:\.0*)?[ \t,;]*){3}\n", head) is not None


def read_irap(rows: Rows, progress: Progress) -> Vertices:
    """Read lines, which have no names."""
    is_end = ends_line(rows)
    starts_line = np.append(True, is_end[:-1])[~is_end]
    xy, z = coordinates(rows.take(~is_end), starts_line)
    if not is_end[-1]:
        progress.warn(f"{rows.file_name} does not end with a row of 999. Check that it was not cut short.")
    is_null = _is_null_height(z, starts_line)
    if is_null.any():
        progress.warn(f"Heights of 999, which stands for none in IRAP, were left out: {is_null.sum():,}.")
    return Vertices(xy, np.where(is_null, np.nan, z), starts_line, np.full(starts_line.sum(), b""))


def ends_line(rows: Rows) -> Mask:
    """Return which rows hold only 999, or only -999."""
    is_end = np.abs(rows.column(0)) == NULL
    marked = rows.take(is_end)
    x, y, z = map(marked.column, range(3))
    is_end[is_end] = (y == x) & ((marked.counts == 2) | (marked.counts == 3) & (z == x))
    return is_end


def _is_null_height(z: Floats, starts_line: Mask) -> Mask:
    """999 is a height only where its own line passes through it, or it is one of the map's evenly spaced levels."""
    is_marked = z == NULL
    if not is_marked.any():
        return is_marked
    others, first = np.where(is_marked, np.nan, z), np.flatnonzero(starts_line)
    least, greatest = np.fmin.reduceat(others, first), np.fmax.reduceat(others, first)
    levels = np.unique(least[least == greatest])
    if len(levels) > 1:
        interval, nearest = np.diff(levels).min(), np.abs(levels - NULL).min()
        if np.isclose(nearest, interval):
            return is_marked & ~np.isnan(least)[np.cumsum(starts_line) - 1]
    return is_marked & ~((least < NULL) & (greatest > NULL))[np.cumsum(starts_line) - 1]


def write_grid(file: BinaryIO, values: Values, _note: str, progress: Progress) -> None:
    """Write rows from south to north, each from west to east. The format has no room for a note."""
    grid, (field, per_row) = values.grid, values.layout(LIMIT)
    west, south, east, north, width, height = exact(*values.nodes, grid.pixel_width, grid.pixel_height)
    file.write(
        f"{GRID_MARK} {grid.rows} {width} {height}\n{west} {east} {south} {north}\n"
        f"{grid.columns} 0.0 {west} {south}\n0 0 0 0 0 0 0\n".encode()
    )
    for _, strip in values.strips(progress, upwards=True):
        for _, rows in batches(strip[::-1]):
            file.write(wrapped(field.text(rows), per_row).data)


def write_lines(file: BinaryIO, lines: Lines, _names: np.ndarray, _note: str) -> None:
    """Write x, y and z. The format has no room for names."""
    table = np.column_stack([lines.xy, lines.z])
    table[np.abs(table) == NULL] += NUDGE
    table = np.insert(table, lines.offsets[1:], np.nan, axis=0)
    fields = [coordinate_field(column, NULL_TEXT) for column in table.T]
    file.writelines(
        rows_of(*(field.text(column) for field, column in zip(fields, rows.T))) for _, rows in batches(table)
    )


def is_own_lines(content: bytes) -> bool:
    """Return whether a file ends as `write_lines` ends one."""
    return content.endswith(b"\n" + LINES_END)
