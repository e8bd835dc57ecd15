"""Charisma fault sticks: rows of "INLINE-", inline, crossline, x, y, z, fault name and stick number."""

from __future__ import annotations

import re

import numpy as np

from ...core.progress import Progress
from .rows import Vertices, changes, split_rows
from .source import HEAD

_STICK_ROW = re.compile(rb'\n[ \t"]*(?:IN|X|CROSS)LINE ?-[ \t,;|"]+[-\d]', re.IGNORECASE)
X, NAME = 3, 6  # fields


def has_sticks(text: bytes) -> bool:
    """Return whether a row near the top starts as a stick's does."""
    return _STICK_ROW.search(text, 0, HEAD) is not None


def read_sticks(file_name: str, text: bytes, progress: Progress) -> Vertices:
    """Read sticks. A new one starts wherever the name or the stick number changes."""
    rows = split_rows(file_name, text.replace(b"LINE -", b"LINE- "), progress, heading=False)
    rows = rows.below_heading(np.isnan(rows.column(X)) & np.isnan(rows.column(X + 1)), progress)
    rows.require(
        rows.counts >= NAME + 2,
        "should have INLINE-, inline, crossline, x, y, z, fault name and stick number. Correct it or, if the file is "
        "cut short, get a fresh copy.",
    )
    x, y, z = (rows.numbers(X + at, what) for at, what in enumerate("xyz"))
    names = rows.texts(NAME, 1)
    starts_line = changes(names) | changes(rows.numbers(-1, "the stick"))
    return Vertices(np.column_stack([x, y]), z, starts_line, names[starts_line], holds="sticks")
