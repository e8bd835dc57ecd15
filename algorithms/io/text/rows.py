"""Text as rows of fields, split and converted in bulk, whichever separators it was saved with."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, NamedTuple, NoReturn

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...core.arrays import Floats, Integers, Mask, ranges
from ...core.messages import FaultGridError, counted
from ...core.progress import Progress
from ..typed_numbers import has_decimal_comma

BYTES_AT_ONCE = 1 << 19  # trades the processor's cache against threads waiting for each other
SAMPLE_BYTES = 1 << 18
LONGEST_TEXT, LONGEST_QUOTE = 128, 60  # of a name, and of a row in a message
LONGEST_HEADING = 1000  # rows
SPACE, NEWLINE, LETTER = b" \nx"
_SEPARATORS, _NUMERALS = b' \t,;|"\f\x1a', b"0123456789+-.eE\n"
# Separators become spaces, and whatever cannot be in a number becomes one letter.
_SIMPLIFIED = bytes(SPACE if byte in _SEPARATORS else byte if byte in _NUMERALS else LETTER for byte in range(256))
_GAP = rb'(?: +|"? *[;\t|][ \t]*"?)'
_COMMA_IN_FIELD = re.compile(rb'\n[ \t"]*(?:(?:[-+]?[\d.]+%b){1,8}[-+]?\d+,\d|[-+]?\d+,\d+%b[-+\d])' % (_GAP, _GAP))
_BLN_HEADER = re.compile(rb'\n[ \t]*\d+,[01](?:,|[ \t]*(?=["\n]))')  # keeps its comma whatever the numbers use


@dataclass(frozen=True)
class Rows:
    """The rows of a text that hold data. Row i has the fields `first[i]` to `first[i] + counts[i] - 1`."""

    file_name: str
    text: bytes
    starts: Integers  # where each field lies in the text
    ends: Integers
    values: Floats  # each field as a number; NaN for a word
    first: Integers
    counts: Integers

    def __len__(self) -> int:
        return len(self.first)

    def take(self, which: Mask | Integers | slice) -> Rows:
        """Return some of the rows."""
        if isinstance(which, np.ndarray) and which.dtype == bool and which.all():
            return self
        return replace(self, first=self.first[which], counts=self.counts[which])

    def fields(self) -> Rows:
        """Return each field as a row of its own."""
        is_whole = self.counts.sum() == len(self.values)
        first = np.arange(len(self.values), dtype=np.int32) if is_whole else ranges(self.first, self.counts)[1]
        return replace(self, first=first, counts=np.broadcast_to(np.int64(1), len(first)))

    def below_heading(self, is_text: Mask, progress: Progress) -> Rows:
        """Leave out the rows of text at the top."""
        if count := int(np.logical_and.accumulate(is_text).sum()):
            progress.info(f"Took {counted(count, 'row')} of text above the first numbers as a heading.")
        return self.take(slice(count, None))

    def initials(self, position: int = 0) -> np.ndarray:
        """Return the first byte of a field of every row."""
        return np.frombuffer(self.text, np.uint8)[self.starts.take(self.first + position, mode="clip")]

    def header(self, row: int, count: int, what: str, *, skip: int = 0) -> list[float]:
        """Return the first numbers of one row, after `skip` fields."""
        values = self.values[self.first[row] :][skip : min(skip + count, self.counts[row])]
        if len(values) < count or not np.isfinite(values).all():
            self.refuse(row, f"should give {what}. Correct it, or export the file again.")
        return values.tolist()

    def column(self, position: int) -> Floats:
        """Return a field of every row, counting from the end if negative; NaN where it is a word or missing."""
        values = self.values.take(self.first + (position if position >= 0 else self.counts + position), mode="clip")
        values[self.counts < (position + 1 if position >= 0 else -position)] = np.nan
        return values

    def numbers(self, position: int, what: str) -> Floats:
        """Return a field that must be a number in every row."""
        values = self.column(position)
        self.require(~np.isnan(values), f"has no number for {what}. Correct the row, or start it with # to skip it.")
        return values

    def texts(self, before: int, after: int = 0) -> np.ndarray:
        """Return the bytes that each row has between its first `before` fields and its last `after`."""
        if self.counts.max(initial=0) <= before + after:
            return np.zeros(len(self), "S1")
        start = self.starts.take(self.first + before, mode="clip")
        end = self.ends.take(self.first + self.counts - 1 - after, mode="clip")
        lengths = np.where(self.counts > before + after, np.minimum(end - start, LONGEST_TEXT), 0)
        width = int(lengths.max(initial=1))
        windows = sliding_window_view(np.frombuffer(self.text + bytes(width), np.uint8), width)[start]
        windows *= np.arange(width) < lengths[:, None]
        return windows.view(f"S{width}")[:, 0]

    def require(self, is_right: Mask, complaint: str) -> None:
        """Stop at the first row that is not right."""
        if not is_right.all():
            self.refuse(int(is_right.argmin()), complaint)

    def refuse(self, row: int, complaint: str) -> NoReturn:
        """Raise an error that names and quotes a row."""
        raise FaultGridError(f"{quoted_row(self.file_name, self.text, self.starts[self.first[row]])} {complaint}")


def split_rows(
    file_name: str, text: bytes, progress: Progress, start: int = 0, *, names_first: bool = False, heading: bool = True
) -> Rows:
    """Split a text that starts and ends with a line break, from an offset on. Comments and any heading are left out."""
    pointed, cuts = _with_decimal_points(file_name, text, start), [start]
    while cuts[-1] < len(text) - 1:
        cuts.append(text.index(NEWLINE, min(cuts[-1] + BYTES_AT_ONCE, len(text) - 1)))
    pieces = list(pairwise(cuts)) or [(start, start)]
    parts = progress.map(lambda cut: _fields(pointed[cut[0] : cut[1] + 1].translate(_SIMPLIFIED), cut[0]), pieces)
    starts, ends, values, opens_row = map(np.concatenate, zip(*parts))
    first = np.flatnonzero(opens_row)
    rows = Rows(file_name, text, starts, ends, values, first, np.diff(first, append=len(starts)))
    initial = rows.initials()
    if names_first:
        return rows.take((initial != ord("!")) | (np.frombuffer(text, np.uint8)[starts[first] - 1] == ord('"')))
    is_lone_plus = (initial == ord("+")) & (ends[first] - starts[first] == 1)
    rows = rows.take(~(np.isin(initial, list(b"#!/")) | is_lone_plus))
    return _without_heading(rows, progress) if heading else rows


def _without_heading(rows: Rows, progress: Progress) -> Rows:
    """Leave out titles and column names, but not a first vertex with a slip in it."""
    top = rows.take(slice(LONGEST_HEADING))
    x, y, z = map(np.isnan, map(top.column, range(3)))
    starts_with_digit = np.isin(top.initials(), list(b"0123456789"))
    is_vertex = ~y & (~z & (top.counts == 3) | starts_with_digit)
    return rows.below_heading(x & ~is_vertex, progress)


def quoted_row(file_name: str, text: bytes, offset: int) -> str:
    """Return the start of a message on the row that holds an offset."""
    row = text[text.rfind(NEWLINE, 0, offset) + 1 : text.index(NEWLINE, offset)]
    shown = " ".join(row.decode(errors="replace").split())
    cut = "..." if len(shown) > LONGEST_QUOTE else ""
    return f'Row {text.count(NEWLINE, 0, offset):,} of {file_name}, "{shown[:LONGEST_QUOTE]}{cut}",'


def _with_decimal_points(file_name: str, text: bytes, start: int) -> bytes:
    """Make commas into points if something else separates the numbers."""
    if (comma := text.find(b",", start)) < 0:
        return text
    # Searching is slow. Where commas separate the first rows, and nothing else could, they separate the rest.
    stop = len(text) if any(mark in text for mark in b";\t|") else comma + SAMPLE_BYTES
    if not (match := _COMMA_IN_FIELD.search(text, text.rfind(NEWLINE, 0, comma), stop)):
        return text
    if not has_decimal_comma([text[start:].replace(b" ", b";").decode(errors="replace")]):
        raise FaultGridError(
            f"{quoted_row(file_name, text, match.start() + 1)} has a comma that could mark decimals or thousands. "
            "Save the file with decimal points and no grouped digits."
        )
    return _BLN_HEADER.sub(lambda header: header[0].replace(b",", b" "), text).replace(b",", b".")


def _fields(simple: bytes, offset: int) -> tuple[Integers, Integers, Floats, Mask]:
    """Return the start, end and value of each field in some whole rows, and whether it opens its row."""
    letters = np.frombuffer(simple, np.uint8)
    is_filled = letters > SPACE
    starts, ends = np.flatnonzero(is_filled[1:] != is_filled[:-1]).reshape(-1, 2).T.copy() + 1
    opens_row = letters.take(starts - 1) == NEWLINE
    if np.count_nonzero(opens_row) != np.count_nonzero(letters[:-1] == NEWLINE):  # some are indented, or blank
        opens_row = np.zeros(len(starts) + 1, bool)
        opens_row[np.searchsorted(starts, np.flatnonzero(letters == NEWLINE))] = True
    values, is_number = np.full(len(starts), np.nan), np.ones(len(starts), bool)
    if LETTER in simple:  # leave only the numbers, each with the byte that ends it
        is_number[np.searchsorted(ends, np.flatnonzero(letters == LETTER), "right")] = False
        simple = letters[ranges(starts[is_number], (ends - starts + 1)[is_number])[1]].tobytes()
    if is_number.any():
        values[is_number] = _numbers(simple.replace(b"\n", b" ").decode())
    return (starts + offset).astype(np.int32), (ends + offset).astype(np.int32), values, opens_row[: len(starts)]


def _numbers(text: str) -> Floats:
    try:
        return np.loadtxt([text], comments=None, ndmin=1)
    except ValueError:  # a word made of numerals, such as "E1" or "1-2"
        return np.fromiter(map(number, text.split()), float)


def number(field: str | bytes) -> float:
    """Read one field; NaN for a word."""
    try:
        return float(field)
    except ValueError:
        return np.nan


class Vertices(NamedTuple):
    """One entry a row of the file. A row with a NaN coordinate ends a line."""

    xy: Floats
    z: Floats
    starts_line: Mask
    names: np.ndarray  # bytes, one for each row that starts a line
    holds: Literal["lines", "polygons", "sticks"] = "lines"  # as the file says
    is_time: Mask | bool = False  # for each line: its z is seismic time
    may_be_hole: Mask | bool = True


def changes(values: np.ndarray) -> Mask:
    """Return which values differ from the one before, as the first does."""
    is_new = np.ones(len(values), bool)
    is_new[1:] = values[1:] != values[:-1]
    return is_new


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
