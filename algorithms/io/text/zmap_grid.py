"""Reading a ZMap+ grid: a header between two @ rows, then columns from the west, each from the north."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core.arrays import Floats
from ...core.messages import FaultGridError
from ...core.progress import Progress
from .nodes import EXPORT_AGAIN, Lattice, node_values
from .rows import Rows, number, split_rows
from .source import read_text

_OPENING = re.compile(rb'\n[ \t"]*@[^\n]*[,;\t][ \t"]*GRID[ \t"]*(?:[,;\t][^\n]*)?(?=\n)', re.IGNORECASE)
_CLOSING = re.compile(rb'\n[ \t"]*@[^\n]*(?:\s*\n[ \t"]*\+ ?[A-Za-z][^\n]*)?')  # RMS adds a row that starts with +


def is_grid(head: bytes) -> bool:
    """Return whether a header opens a grid."""
    return _OPENING.search(head) is not None


def read_grid(path: Path, head: bytes, progress: Progress) -> tuple[Lattice, Floats]:
    """Read the nodes. The header's limits are those of the outermost."""
    start = next(_OPENING.finditer(head)).end()
    if not (closing := _CLOSING.search(head, start)):
        raise FaultGridError(
            f"The header of {path.name} has no closing row of @. If it is cut short, get a fresh copy."
        )
    # Commas separate a header's values, whatever the grid's own use.
    spaced = head[: closing.start() + 1].replace(b",", b" ")
    header = replace(split_rows(path.name, spaced, progress.unseen(), start, heading=False), text=head)
    if len(header) < 2:
        raise FaultGridError(f"The header of {path.name} gives no size and limits between its @ rows. {EXPORT_AGAIN}")
    rows, columns, *limits = header.header(1, 6, "rows, columns, west, east, south and north")
    lattice = Lattice.between(path.name, (rows, columns), limits)
    layout = [field.strip(b' "') for field in re.split(rb"[,;\t]", header.take(slice(1)).texts(0)[0])]
    if len(layout) < 4 or not layout[0].isdigit() or (layout[1] and np.isnan(number(layout[1]))):
        header.refuse(0, f"should give the field width, null, null as text and decimals. {EXPORT_AGAIN}")
    width, null, decimals = int(layout[0]), number(layout[1] or layout[2]), number(layout[3])
    body = _split(path.name, read_text(path), closing.end(), width, progress)
    values = node_values(body, lattice, null, null_word=layout[2])
    if 0 < decimals < width and _has_implied_point(body, width):
        progress.warn(f"No value in {path.name} has a point, so the last {decimals:g} digits were taken as decimals.")
        values /= 10**decimals
        values[values == np.float32(null)] = np.nan
    return lattice, values.reshape(lattice.columns, lattice.rows).T


def _split(file_name: str, text: bytes, start: int, width: int, progress: Progress) -> Rows:
    """Values that fill their fixed columns touch each other."""
    rows = split_rows(file_name, text, progress, start, heading=False)
    fields = rows.fields()
    touching = fields.first[np.isnan(fields.column(0))]
    if 0 < width < 100 and (rows.ends[touching] - rows.starts[touching] > width).any():
        body = np.frombuffer(text, np.uint8)[start:]
        breaks = np.flatnonzero(body == ord("\n"))
        if not ((np.diff(breaks) - 1) % width).any():
            cells = body[body != ord("\n")].reshape(-1, width)
            places = (breaks - np.arange(len(breaks))) // width * (width + 1)
            spaced = np.insert(np.pad(cells, ((0, 0), (0, 1)), constant_values=ord(" ")).ravel(), places, ord("\n"))
            return split_rows(file_name, text[:start] + spaced.tobytes(), progress, start, heading=False)
    return rows


def _has_implied_point(body: Rows, width: int) -> bool:
    """As in Fortran, whole numbers in fixed columns leave the point to the header."""
    row_start = body.text.rfind(b"\n", 0, body.starts[body.first[0]]) + 1
    first_row = body.ends[body.first[0] : body.first[0] + body.counts[0]] - row_start
    return not (first_row % width).any() and all(body.text.find(mark, row_start) < 0 for mark in b".,")
