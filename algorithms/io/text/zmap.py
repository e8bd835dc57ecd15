"""ZMap+: grids, and lines as a table whose fields a header between two @ signs describes."""

from __future__ import annotations

import re
from typing import BinaryIO, NamedTuple

import numpy as np

from ...core.arrays import Floats
from ...core.messages import FaultGridError
from ...core.progress import Progress
from ...core.shapes import Lines
from ..rasters import NO_DATA
from .columns import LIMIT, Field, Values, batches, coordinate_field, exact, rows_of, wrapped, wrapped_size
from .rows import Rows, Vertices, quoted_row, split_rows

X, Y, Z, TEXT, SEGMENT = 1, 2, 3, 20, 35  # the codes for what a field holds
NULL_TEXT = "1.0E+30"
LINES_START = "! Fault lines written by FaultGrid\n"
COMMENT_ROWS = 10  # as RMS writes; xtgeo skips that many unseen
_AT_ROW = re.compile(rb'\n[ \t"]*@[^\n]*')
_DESCRIPTION = re.compile(rb"[^,;]*[,;]\s*\d+\s*[,;]\s*(\d{1,9})\s*[,;][\s\d]*[,;]\s*(\d{1,9})\s*[,;](.*)")


class Described(NamedTuple):
    """A field, as the header describes it."""

    start: int
    kind: int
    null: float


def has_header(text: bytes) -> bool:
    """Return whether a text has a row that starts with @."""
    return b"@" in text and _AT_ROW.search(text) is not None


def read_zmap(file_name: str, text: bytes, progress: Progress) -> Vertices:
    """Read lines. A new one starts wherever the segment number or the name changes."""
    fields, body = _read_header(file_name, text)
    kinds = [field.kind for field in fields]
    rows = split_rows(file_name, text, progress, body, names_first=kinds[0] == TEXT)
    # A name may be blank or have spaces in it, so the fields after it are counted from the row's end.
    texts = [position for position, kind in enumerate(kinds) if kind == TEXT]
    before, after = (texts[0], len(kinds) - 1 - texts[-1]) if texts else (len(kinds), 0)
    rows.require(
        rows.counts >= before + after if texts else rows.counts == before,
        f"does not have the {len(kinds)} separate values that the header lists. Correct the row or the header.",
    )

    def column(kind: int, what: str) -> Floats:
        if kind not in kinds:
            return np.full(len(rows), np.nan)
        position = kinds.index(kind)
        if before <= position < len(kinds) - after:
            raise FaultGridError(f"{file_name} has {what} between two text fields. Export it with at most one.")
        values = rows.numbers(position if position < before else position - len(kinds), what)
        return values if kind == SEGMENT else np.where(values == fields[position].null, np.nan, values)

    xy, z = np.column_stack([column(X, "x"), column(Y, "y")]), column(Z, "z")
    names = rows.texts(before, after)
    starts_line = np.ones(len(rows), bool)
    starts_line[1:] = names[1:] != names[:-1]
    if SEGMENT in kinds:
        segments = column(SEGMENT, "the segment")
        starts_line[1:] |= segments[1:] != segments[:-1]
    elif not texts:
        _require_breaks(rows, xy)
    return Vertices(xy, z, starts_line, names[starts_line])


def _require_breaks(rows: Rows, xy: Floats) -> None:
    if len(rows) and not np.isnan(xy).any():
        raise FaultGridError(
            f"{rows.file_name} has no SEG I.D. field and no null rows, so it holds points, not lines. "
            "Export it again as ZMap+ lines."
        )


def _read_header(file_name: str, text: bytes) -> tuple[list[Described], int]:
    """Return the fields from left to right, and where the data start."""
    marks = _AT_ROW.finditer(text)
    opening, closing = next(marks), next(marks, None)
    if re.search(rb"[,;]\s*GRID\s*[,;]", opening[0], re.IGNORECASE):
        raise FaultGridError(f"{file_name} is a ZMap+ grid, not lines. Add it to QGIS as a raster layer.")
    if closing is None:
        raise FaultGridError(f"The header of {file_name} has no end. Put a row with one @ above the first vertex.")
    fields = []
    for row in re.compile(rb"[^\n]+").finditer(text, opening.end(), closing.start()):
        if match := _DESCRIPTION.fullmatch(row[0]):
            fields.append(Described(int(match[2]), int(match[1]), _null(match[3])))
        elif row[0].strip(b' \t,;"')[:1] not in b"!#":
            raise FaultGridError(
                f"{quoted_row(file_name, text, row.start())} should describe a field: its name, number, type, record "
                "and first column, with commas between. Correct the header, or export the file again."
            )
    if not {X, Y} <= {field.kind for field in fields}:
        raise FaultGridError(f"The header of {file_name} lists no x and y (types 1 and 2). Export it as ZMap+ lines.")
    return sorted(fields, key=lambda field: field.start), closing.end()


def _null(rest: bytes) -> float:
    """Read the null from what follows a field's first column: its last column, decimals, null and more."""
    try:
        return float(re.split(rb"[,;]", rest)[2])
    except (IndexError, ValueError):
        return np.nan


def write_grid(file: BinaryIO, values: Values, note: str, progress: Progress) -> None:
    """Write columns from west to east, each from north to south."""
    grid, (field, per_row) = values.grid, values.layout(NO_DATA if values.least > NO_DATA + 1 else -LIMIT)
    west, south, east, north = exact(*values.nodes)
    body = file.write(
        f"! Grid written by FaultGrid. The limits are those of the nodes.\n! {note}\n@FAULTGRID, GRID, {per_row}\n"
        f"{field.width}, {field.null}, , {field.decimals}, 1\n"
        f"{grid.rows}, {grid.columns}, {west}, {east}, {south}, {north}\n0.0, 0.0, 0.0\n@\n".encode()
    )
    # Rasters are stored by rows. With fixed widths, each strip's piece of a column can go straight to its place.
    column_size = wrapped_size(grid.rows, field.width, per_row)
    for top, strip in values.strips(progress, multiple=per_row):
        start = body + wrapped_size(top, field.width, per_row)
        for first, columns in batches(strip.T):
            for column, piece in enumerate(wrapped(field.text(columns), per_row), first):
                file.seek(start + column * column_size)
                file.write(piece.data)


def write_lines(file: BinaryIO, lines: Lines, note: str) -> None:
    """Write x, y, z and a segment number, in the columns that RMS uses."""
    table = np.column_stack([lines.xy, lines.z])
    fields = [coordinate_field(column, NULL_TEXT) for column in table.T]
    described = [("X (EASTING)", X, 1, 20), ("Y (NORTHING)", Y, 21, 40), ("Z VALUE", Z, 41, 60)]
    header = f"{LINES_START}! {note}\n" + "!\n" * (COMMENT_ROWS - 2) + "@FREE POINT        , DATA, 80, 1\n"
    for number, (name, kind, first, last) in enumerate([*described, ("SEG I.D.", SEGMENT, 61, 70)]):
        decimals = 0 if kind == SEGMENT else fields[number].decimals
        header += f"{name:<19}, {number + 1}, {kind}, 1, {first}, {last},, {NULL_TEXT},,, {decimals}, 0\n"
    file.write(f"{header}@\n".encode())
    for first, rows in batches(table):
        segments = Field(11, 0).text(lines.owner[first : first + len(rows)] + 1.0)[:, :-1]  # without the point
        file.write(rows_of(*(field.text(column) for field, column in zip(fields, rows.T)), segments))


def is_own_lines(content: bytes) -> bool:
    """Return whether a file starts as `write_lines` starts one."""
    return content.startswith(LINES_START.encode())
