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
from .rows import LONGEST_TEXT, Rows, Vertices, changes, number, quoted_row, split_rows

X, Y, Z, TEXT, SEGMENT = 1, 2, 3, 20, 35  # the codes for what a field holds
NULL_TEXT = "1.0E+30"
LINES_START = "! Fault lines written by FaultGrid\n"
HEADER_ROWS = 16  # as RMS writes; xtgeo skips that many unseen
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


def has_table(head: bytes) -> bool:
    """Return whether a header describes fields, as those of lines and points do."""
    opening = _AT_ROW.search(head)
    return opening is not None and _DESCRIPTION.match(head[opening.end() :].lstrip()) is not None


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
    starts_line = changes(names)
    if SEGMENT in kinds:
        starts_line |= changes(column(SEGMENT, "the segment"))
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
    fields = re.split(rb"[,;]", rest)
    return number(fields[2]) if len(fields) > 2 else np.nan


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


def write_lines(file: BinaryIO, lines: Lines, names: np.ndarray, note: str) -> None:
    """Write any names, then x, y, z and a segment number as RMS does."""
    table, labels = np.column_stack([lines.xy, lines.z]), _labels(names)
    fields, indent = [coordinate_field(column, NULL_TEXT) for column in table.T], labels.shape[1]
    described = [("FAULT NAME", TEXT, 2, indent - 1, 0)] if indent else []
    for at, (name, kind) in enumerate([("X (EASTING)", X), ("Y (NORTHING)", Y), ("Z VALUE", Z)]):
        described.append((name, kind, indent + 20 * at + 1, indent + 20 * at + 20, fields[at].decimals))
    described.append(("SEG I.D.", SEGMENT, indent + 61, indent + 70, 0))
    header = f"{LINES_START}! {note}\n" + "!\n" * (HEADER_ROWS - 4 - len(described))
    header += f"@FREE POINT        , DATA, {max(80, indent + 70)}, 1\n"
    for at, (name, kind, first, last, decimals) in enumerate(described, 1):
        header += f"{name:<19}, {at}, {kind}, 1, {first}, {last},, {NULL_TEXT},,, {decimals}, 0\n"
    file.write(f"{header}@\n".encode())
    for first, rows in batches(table):
        owners = lines.owner[first : first + len(rows)]
        segments = Field(11, 0).text(owners + 1.0)[:, :-1]  # without the point
        file.write(rows_of(labels[owners], *(field.text(column) for field, column in zip(fields, rows.T)), segments))


def _labels(names: np.ndarray) -> np.ndarray:
    """Return the bytes of each line's name, or none if no line has one.

    xtgeo splits rows at spaces, and takes a fifth value only as the first. So the name leads, in quotes that lie
    outside the columns that the header gives for it.
    """
    plain = [" ".join(name.replace('"', "'").split()).encode()[:LONGEST_TEXT] for name in names]
    plain = [name.decode(errors="ignore").encode() for name in plain]  # without half a letter at the cut
    width = max(map(len, plain), default=0)
    quoted = b"".join(b'"%b"' % name.ljust(width) for name in plain) if width else b""
    return np.frombuffer(quoted, np.uint8).reshape(len(names), -1 if width else 0)


def is_own_lines(content: bytes) -> bool:
    """Return whether a file starts as `write_lines` starts one."""
    return content.startswith(LINES_START.encode())
