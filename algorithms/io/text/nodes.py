"""A grid as a file lays it out, perhaps rotated, and the checks that every grid format shares."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats
from ...core.messages import FaultGridError
from ..typed_numbers import HUGE
from .rows import Rows

MOST_NODES = 250_000_000  # as many as fit in a binary file of the largest size
NULL_WORDS = (b"nan", b"-nan", b"+nan", b"null")
EXPORT_AGAIN = "Correct the header, or export the grid again."


@dataclass(frozen=True)
class Lattice:
    """Node (row, column) lies `column` steps along x and `row` along y from the origin, turned anticlockwise."""

    rows: int
    columns: int
    origin: tuple[float, float]
    steps: tuple[float, float]
    degrees: float = 0.0

    @classmethod
    def checked(
        cls,
        file_name: str,
        shape: tuple[float, float],
        origin: tuple[float, float],
        steps: tuple[float, float],
        degrees: float = 0.0,
    ) -> Lattice:
        """Return what a header describes, if that can be a grid."""
        rows, columns = shape
        size = f"The header of {file_name} gives {columns:,.12g} × {rows:,.12g} nodes"
        if not all(count >= 2 and float(count).is_integer() for count in shape):
            raise FaultGridError(f"{size}, and a grid needs two or more each way. {EXPORT_AGAIN}")
        if rows * columns > MOST_NODES:
            raise FaultGridError(f"{size}, over the limit of {MOST_NODES:,}. Export a coarser grid, or a part.")
        if not (all(abs(number) < 1e12 for number in (*origin, *steps, degrees)) and min(map(abs, steps)) > 1e-12):
            raise FaultGridError(
                f"The header of {file_name} gives nodes {steps[0]:g} by {steps[1]:g} apart, from {origin[0]:g}, "
                f"{origin[1]:g}, turned by {degrees:g}°, which is no grid. {EXPORT_AGAIN}"
            )
        return cls(int(rows), int(columns), origin, steps, degrees)

    @classmethod
    def between(cls, file_name: str, shape: tuple[float, float], limits: list[float]) -> Lattice:
        """Return nodes from the north-west, given the west, east, south and north of the outermost."""
        west, east, south, north = limits
        steps = (east - west) / max(shape[1] - 1, 1), (south - north) / max(shape[0] - 1, 1)
        return cls.checked(file_name, shape, (west, north), steps)

    @property
    def axes(self) -> Floats:
        """The map vectors to the next column and to the next row."""
        return rotation(self.degrees) * np.array(self.steps)[:, None]

    def require_count(self, file_name: str, found: int) -> None:
        """Stop unless there is one value for each node."""
        if found != (wanted := self.rows * self.columns):
            remedy = "It is cut short: get a fresh copy." if found < wanted else "Export one grid to a file."
            raise FaultGridError(
                f"{file_name} has {found:,} values, but its header promises {self.columns:,} × {self.rows:,} = "
                f"{wanted:,}. {remedy}"
            )


def rotation(degrees: float) -> Floats:
    """Return the matrix that turns row vectors anticlockwise."""
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array([[cosine, sine], [-sine, cosine]])


def node_values(rows: Rows, lattice: Lattice, null: float, *, skip: int = 0, null_word: bytes = b"") -> Floats:
    """Return a value for each node in the file's order, after `skip` fields of header. A null is NaN."""
    fields = rows.fields().take(slice(skip, None))
    values = fields.column(0)
    words = fields.take(np.isnan(values))
    distinct, index = np.unique(words.texts(0), return_inverse=True)
    if not (is_null := np.isin(np.char.lower(distinct), [*NULL_WORDS, null_word.lower()])[index]).all():
        at = int(is_null.argmin())
        word = distinct[index[at]].decode(errors="replace")
        words.refuse(at, f'has "{word[:20]}" where a number should be. Correct it, or export the grid again.')
    lattice.require_count(rows.file_name, len(values))
    if np.isfinite(values[-1]) and values[-1] != null and rows.ends[fields.first[-1]] == len(rows.text) - 1:
        _require_whole_last_value(fields)
    return without_nulls(values, null)


def _require_whole_last_value(fields: Rows) -> None:
    """A file cut within its last number has the right count. It shows where the others all have as many decimals."""
    *others, last = (text.partition(b".") for text in fields.take(slice(-20, None)).texts(0).tolist())
    decimals = {len(fraction) for _, _, fraction in others}
    if len(decimals) == 1 and decimals.pop() > 1 and not last[1]:
        fields.refuse(len(fields) - 1, "ends within a number. The file is cut short: get a fresh copy.")


def without_nulls(values: Floats, null: float) -> Floats:
    """Return single-precision values, which also lets a null match when the header gives it more digits."""
    with np.errstate(over="ignore", invalid="ignore"):
        single = values.astype(np.float32)
        single[(single == np.float32(null)) | ~(np.abs(single) < HUGE)] = np.nan
    return single
