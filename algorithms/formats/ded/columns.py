"""The heights in a file: big-endian int16, in columns from west to east, each from south to north."""

from __future__ import annotations

from collections.abc import Iterator
from io import FileIO
from typing import BinaryIO

import numpy as np

from ...arrays import Integers
from ...errors import FaultGridError
from ...grid import Window
from .header import BYTES_PER_POST, Cell

POST = np.dtype(">i2")
POSTS_AT_ONCE = 32_000_000  # more costs memory; fewer costs seeks, as each strip of rows touches every column
TURNED_AT_ONCE = 128  # rows and columns: a square that stays in the processor's cache turns three times faster


def write_posts(file: BinaryIO, cell: Cell, window: Window, heights: Integers) -> None:
    """Write north-up heights to a window of a cell's grid."""
    for left in range(0, window.shape[1], TURNED_AT_ONCE):
        rows = heights[::-1, left : left + TURNED_AT_ONCE]
        columns = np.empty(rows.shape[::-1], np.int16)
        _turn(rows, columns)
        for offset, run in _runs(cell, window, left, columns.astype(POST)):
            file.seek(offset)
            file.write(run.data)


def read_posts(file: FileIO, cell: Cell, window: Window) -> Integers:
    """Read a window of a cell's grid as north-up heights."""
    heights = np.empty(window.shape, np.int16)
    for left in range(0, window.shape[1], TURNED_AT_ONCE):
        rows = heights[::-1, left : left + TURNED_AT_ONCE]
        columns = np.empty(rows.shape[::-1], POST)
        for offset, run in _runs(cell, window, left, columns):
            file.seek(offset)
            if file.readinto(run.data) != run.nbytes:
                raise FaultGridError("The DED file shrank while it was being read. Try again when it is complete.")
        _turn(columns.astype(np.int16), rows)
    return heights


def _turn(source: Integers, target: Integers) -> None:
    for first in range(0, len(source), TURNED_AT_ONCE):
        target[:, first : first + TURNED_AT_ONCE] = source[first : first + TURNED_AT_ONCE].T


def _runs(cell: Cell, window: Window, left: int, columns: Integers) -> Iterator[tuple[int, Integers]]:
    """Yield each unbroken run of some of a window's columns, with its offset in the file."""
    height = cell.posts.latitude.count
    first = (window.left + left) * height + height - window.bottom
    for number, run in enumerate([columns] if window.shape[0] == height else columns):
        yield cell.offset + (first + number * height) * BYTES_PER_POST, run
