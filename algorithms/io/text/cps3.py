"""Reading a CPS-3 grid: rows that start with FS, then columns from the west, each from the north."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from ...core.arrays import Floats
from ...core.messages import FaultGridError
from ...core.progress import Progress
from .nodes import EXPORT_AGAIN, Lattice, node_values
from .rows import Rows, split_rows
from .source import read_text

_HEADER_ROW = re.compile(rb'\n[ \t"]*(FS[A-Z]{4}\b|->)[^\n]*', re.IGNORECASE)
_GRID = re.compile(rb'\n[ \t"]*FS(?:ASCI|LIMI|NROW)\b', re.IGNORECASE)
_DECIMAL_COMMA = re.compile(rb"(?<=\d),(?=\d)")


def is_grid(head: bytes) -> bool:
    """Return whether a row starts with one of a grid's keywords."""
    return _GRID.search(head) is not None


def read_grid(path: Path, head: bytes, progress: Progress) -> tuple[Lattice, Floats]:
    """Read the nodes. The header's limits are those of the outermost."""
    matches = list(_HEADER_ROW.finditer(head))
    first = {match[1].upper().decode(): match for match in reversed(matches)}

    def row(keyword: str) -> Rows:
        if not (match := first.get(keyword)):
            raise FaultGridError(f"The header of {path.name} has no {keyword} row. {EXPORT_AGAIN}")
        text = head[: match.end() + 1]
        if re.search(rb"\d[ \t;]+[-+\d]", match[0]):  # so commas do not separate
            text = _DECIMAL_COMMA.sub(b".", text)
        return split_rows(path.name, text, progress.unseen(), match.start(), heading=False)

    rows, columns = row("FSNROW").header(0, 2, "rows and columns", skip=1)
    limits = row("FSLIMI").header(0, 4, "west, east, south and north", skip=1)
    lattice = Lattice.between(path.name, (rows, columns), limits)
    if "FSXINC" in first:
        steps = np.abs(row("FSXINC").header(0, 2, "the spacing in x and y", skip=1))
        found = np.abs(lattice.steps)
        if (np.abs(steps - found) > np.maximum(found / (columns, rows) / 2, found / 1000)).any():
            progress.warn(
                f"FSXINC in {path.name} puts nodes {steps[0]:g} by {steps[1]:g} apart, but FSLIMI and FSNROW, which "
                f"were used, give {found[0]:g} by {found[1]:g}. Check the result against the program that wrote it."
            )
    null = _null(row("FSASCI")) if "FSASCI" in first else np.nan
    body = split_rows(path.name, read_text(path), progress, max(match.end() for match in first.values()), heading=False)
    return lattice, node_values(body, lattice, null).reshape(lattice.columns, lattice.rows).T


def _null(row: Rows) -> float:
    """The null is the fourth number, after a name of any length. Some programs add a fifth."""
    numbers = row.values[~np.isnan(row.values)]
    return float(numbers[min(3, len(numbers) - 1)]) if len(numbers) else np.nan
