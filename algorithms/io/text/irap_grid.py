"""Reading an IRAP classic grid, in text or binary: rows from the origin, each along the turned x axis."""

from __future__ import annotations

import re
import struct
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core.arrays import Floats
from ...core.messages import FaultGridError, place
from ...core.progress import Progress
from .columns import LIMIT
from .nodes import EXPORT_AGAIN, Lattice, node_values, rotation, without_nulls
from .rows import split_rows
from .source import read_bytes, read_text

GRID_MARK = -996
HEADER_FIELDS, HEADER_BYTES = 19, 100
RECORDS_AT_ONCE = 4096
_BYTE_ORDERS = {struct.pack(f"{order}2i", 32, GRID_MARK): order for order in "><"}
# Only rows of words may come first, as a line's vertex can have an x of -996 too.
_OPENING = re.compile(rb'(?:\n(?![ \t"]*[-+]?\d)[^\n]*)*\n[ \t"]*-996(?:\.0*)?(?:[ \t,;|"]+[-+.\deE]+){3}')


def is_text(head: bytes) -> bool:
    """Return whether the first row of numbers opens a grid."""
    return _OPENING.match(head) is not None


def is_binary(start: bytes) -> bool:
    """Return whether a file's first bytes open a grid."""
    return start[:8] in _BYTE_ORDERS


def read_text_grid(path: Path, head: bytes, progress: Progress) -> tuple[Lattice, Floats]:
    """Read the nodes."""
    header = split_rows(path.name, head, progress.unseen()).fields().take(slice(HEADER_FIELDS))
    _require_header(path.name, len(header) == HEADER_FIELDS)
    _, rows, *numbers = header.numbers(0, "the grid's header").tolist()
    steps, (west, east, south, north), (columns, degrees, *pivot) = numbers[:2], numbers[2:6], numbers[6:10]
    # Six decimals are too few for a step in degrees, and the limits then say it better.
    for axis, (span, count) in enumerate([(east - west, columns), (north - south, rows)]):
        if count > 1 and 1e-6 * abs(steps[axis]) < abs(span / (count - 1) - steps[axis]) <= 5e-7:
            steps[axis] = span / (count - 1)
    lattice = Lattice.checked(path.name, (rows, columns), (west, south), (steps[0], steps[1]), degrees)
    values = node_values(split_rows(path.name, read_text(path), progress), lattice, LIMIT, skip=HEADER_FIELDS)
    return _placed(path.name, lattice, pivot, values, progress)


def read_binary_grid(path: Path, start: bytes, progress: Progress) -> tuple[Lattice, Floats]:
    """Read the nodes from Fortran records, each of which has its length before and after it."""
    _require_header(path.name, len(start) >= HEADER_BYTES)
    order = _BYTE_ORDERS[start[:8]]
    rows, west, _, south, _, width, height, columns, degrees, *pivot = struct.unpack_from(f"{order}8xi6f8xi3f", start)
    lattice = Lattice.checked(path.name, (rows, columns), (west, south), (width, height), degrees)
    content = read_bytes(path)
    words = np.frombuffer(content, f"{order}i4", (len(content) - HEADER_BYTES) // 4, HEADER_BYTES)
    is_value, at = np.ones(len(words), bool), 0
    while at < len(words) and (size := int(words[at])):  # some programs pad the file with zeros
        progress.reach(at / len(words))
        step = size // 4 + 2
        run = words[at : at + step * RECORDS_AT_ONCE]
        is_sound = size > 0 and size % 4 == 0
        if is_sound and len(run) < step:  # cut short, which the count will say
            is_value[at], at = False, len(words)
            break
        records = run[: len(run) // step * step].reshape(-1, step) if is_sound else np.zeros((1, 1))
        count = int(np.append((records[:, 0] != size) | (records[:, -1] != size), True).argmax())
        if not count:
            raise FaultGridError(f"{path.name} is damaged at byte {HEADER_BYTES + 4 * at:,}. Get a fresh copy.")
        is_value[at : at + count * step].reshape(count, step)[:, [0, -1]] = False
        at += count * step
    values = words.view(f"{order}f4")[:at][is_value[:at]]
    lattice.require_count(path.name, len(values))
    return _placed(path.name, lattice, pivot, without_nulls(values, LIMIT), progress)


def _require_header(file_name: str, is_whole: bool) -> None:
    if not is_whole:
        raise FaultGridError(f"{file_name} ends within its header. It is cut short: get a fresh copy.")


def _placed(
    file_name: str, lattice: Lattice, pivot: list[float], values: Floats, progress: Progress
) -> tuple[Lattice, Floats]:
    """The grid turns about a pivot, which is nearly always its first node."""
    values[values >= LIMIT] = np.nan
    if lattice.degrees % 360:
        if not np.all(np.abs(pivot) < 1e12):
            raise FaultGridError(f"The header of {file_name} gives no point to turn the grid about. {EXPORT_AGAIN}")
        x, y = (np.subtract(lattice.origin, pivot) @ rotation(lattice.degrees) + pivot).tolist()
        if np.hypot(x - lattice.origin[0], y - lattice.origin[1]) > abs(lattice.steps[0]) / 2:
            progress.warn(
                f"{file_name} turns about {place(pivot)}, not about its first node, {place(lattice.origin)}. "
                "Programs differ on such files, so check where the grid lies."
            )
        lattice = replace(lattice, origin=(x, y))
    return lattice, values.reshape(lattice.rows, lattice.columns)
