"""OpenWorks exports: sets of mapping polygons, and fault sticks."""

from __future__ import annotations

import re

import numpy as np

from ...core.arrays import Integers, ranges
from ...core.messages import FaultGridError
from ...core.progress import Progress
from .rows import Rows, Vertices, coordinates, number, split_rows
from .source import HEAD

FLAG = 7  # the field of a stick's row after x, y, z, three colours and a type; the name follows with no gap
FIRST, MIDDLE, LAST = b"123"
NAME_WIDTH = 50
_GAP = rb'[ \t,;|"]+'
_SET = re.compile(rb'\n[ \t"]*(?=New%bMapping%bPolygon%bSet\b)' % (_GAP, _GAP, _GAP), re.IGNORECASE)
_POLYGON = re.compile(rb'\n[ \t"]*(?=Mapping%bPolygon\b)' % _GAP, re.IGNORECASE)
# After any datum: the domain, the number of vertices, any null, and the polygon's type.
_FACTS = re.compile(rb"\b([a-z][a-z_ ]*?)%b(\d{1,9})(?:%b([-+]?\d[-+.\de]*))?(?:%b(\D.*))?$" % (_GAP, _GAP, _GAP))
_STICK_ROW = re.compile(rb'\n[ \t"]*(?:[-+\d.,]+[ \t;|"]+|[-+\d.]+,){3}(?:\d{1,3}%b){4}[123][^\n]*[A-Za-z]{2}' % _GAP)
_TIME = re.compile(rb"\b(?:time|twt)\b", re.IGNORECASE)


def has_polygons(text: bytes) -> bool:
    """Return whether a row near the top opens a polygon or a set of them."""
    return any(marker.search(text, 0, HEAD) for marker in (_SET, _POLYGON))


def read_polygons(file_name: str, text: bytes, progress: Progress) -> Vertices:
    """Read polygons. Each is a row with its name, a row of facts, and as many vertices as those state."""
    rows = split_rows(file_name, text, progress, heading=False)
    marks, sets = _marked(rows, _POLYGON), _marked(rows, _SET)
    if not len(marks):
        raise FaultGridError(f'{file_name} has no row that starts with "Mapping Polygon". Export the set again.')
    if marks[-1] == len(rows) - 1:
        rows.refuse(len(rows) - 1, "opens a polygon, and there the file ends. Get a fresh copy.")
    described = rows.take(marks + 1)
    facts = [_FACTS.search(row.lower()) for row in described.texts(0).tolist()]
    described.require(
        np.array([fact is not None for fact in facts]),
        "should give the polygon's datum, domain and number of vertices. Export the set again.",
    )
    domains, stated, nulls, kinds = map(np.array, zip(*(fact.groups(b"") for fact in facts if fact)))
    stops = np.union1d(marks, np.append(sets, len(rows)))
    counts = stops[np.searchsorted(stops, marks, "right")] - marks - 2
    if (is_wrong := counts != stated.astype(np.int64)).any():
        at = int(is_wrong.argmax())
        described.refuse(
            at,
            f"promises {int(stated[at]):,} vertices, but {max(counts[at], 0):,} follow. Correct the count or, if the "
            "file is cut short, get a fresh copy.",
        )
    owner, vertex_rows = ranges(marks + 2, counts)
    starts_line, is_used = vertex_rows == marks[owner] + 2, counts > 0
    xy, z = coordinates(rows.take(vertex_rows), starts_line)
    z[z == np.array([number(null) for null in nulls])[owner]] = np.nan
    return Vertices(
        xy,
        z,
        starts_line,
        rows.take(marks[is_used]).texts(2, 1),
        holds="polygons",
        is_time=np.array([bool(_TIME.search(domain)) for domain in domains[is_used]], bool),
        may_be_hole=np.char.find(kinds[is_used], b"inclusive") >= 0,
    )


def _marked(rows: Rows, marker: re.Pattern[bytes]) -> Integers:
    """Return the rows that start with a marker."""
    return np.searchsorted(rows.starts[rows.first], [match.end() for match in marker.finditer(rows.text)])


def has_sticks(text: bytes) -> bool:
    """Return whether a row near the top is laid out as a stick's is."""
    return _STICK_ROW.search(text, 0, HEAD) is not None


def read_sticks(file_name: str, text: bytes, progress: Progress) -> Vertices:
    """Read sticks, whose rows are flagged as the first, a middle one or the last."""
    rows = split_rows(file_name, text, progress)
    x, y, z = (rows.numbers(at, what) for at, what in enumerate("xyz"))
    flags = rows.initials(FLAG)
    rows.require(
        (rows.counts > FLAG) & np.isin(flags, [FIRST, MIDDLE, LAST]),
        "should have x, y, z, four whole numbers, and then 1, 2 or 3 before the fault's name. Correct it or, if the "
        "file is cut short, get a fresh copy.",
    )
    if (flags[-1:] != LAST).any():
        progress.warn(f"The last stick of {file_name} has no end. Check that the file was not cut short.")
    starts_line = flags == FIRST
    starts_line[1:] |= flags[:-1] == LAST
    rows.require(starts_line[:1], "is not the start of a stick. Restore or correct the row above it.")
    tails, index = np.unique(rows.take(starts_line).texts(FLAG), return_inverse=True)
    parts = [_name_and_rest(tail[1:]) for tail in tails.tolist()]
    names = np.array([name for name, _ in parts], bytes)[index]
    is_time = np.array([bool(_TIME.search(rest)) for _, rest in parts], bool)[index]
    return Vertices(np.column_stack([x, y]), z, starts_line, names, holds="sticks", is_time=is_time)


def _name_and_rest(tail: bytes) -> tuple[bytes, bytes]:
    """A name may have spaces in it, so long as the file has kept its fixed columns."""
    if b"  " in tail:
        return re.split(rb"  |\t", tail[:NAME_WIDTH])[0], tail[min(NAME_WIDTH, tail.index(b"  ")) :]
    name, _, rest = re.sub(_GAP, b" ", tail).strip().partition(b" ")
    return name, rest
