"""The bytes of a DED file: its headers, and big-endian int16 heights in columns from the west, each from the south."""

from __future__ import annotations

import math
import os
import struct
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from io import FileIO
from typing import BinaryIO

import numpy as np
from osgeo import osr

from ...core.arrays import Integers
from ...core.grid import Window
from ...core.messages import FaultGridError, counted
from .posts import MAX_CELLS, TENTHS_PER_DEGREE, Axis, Posts

FILE_HEADER = struct.Struct(">i4s8s8s26s78xihh24x")  # length, id, part, revision, created; cells, lowest, highest
CELL_HEADER = struct.Struct(">10f")
HEADER_LENGTH, SIGNATURE, PARTS, REVISION = 128, b"SSYS", (b"DMA1", b"DED1"), b"V1.0"
BYTES_PER_POST = 2
FEET_PER_DEGREE = 6076 * 60  # on MultiGen's sphere
FLOAT32_SLACK = 4e-5  # degrees: what rounding both bounds and the spacing can add up to

POST = np.dtype(">i2")
POSTS_AT_ONCE = 32_000_000  # more costs memory; fewer costs seeks, as each strip of rows touches every column
TURNED_AT_ONCE = 128  # rows and columns: a square that stays in the processor's cache turns three times faster


class DistanceFormula(Enum):
    """How the spacing in feet is worked out."""

    SPHERE = 0
    KRASOVSKY = 1


@dataclass(frozen=True)
class Cell:
    """Some posts, and the byte at which their heights begin."""

    posts: Posts
    offset: int


@dataclass(frozen=True)
class Header:
    """What a file says it holds."""

    cells: list[Cell]
    lowest: int
    highest: int
    spare_bytes: int  # after the last post


def laid_end_to_end(cells: Sequence[Posts]) -> Iterator[Cell]:
    """Give each cell its place in a file."""
    offset = FILE_HEADER.size + len(cells) * CELL_HEADER.size
    for posts in cells:
        yield Cell(posts, offset)
        offset += posts.size * BYTES_PER_POST


def pack_header(cells: Sequence[Posts], lowest: int, highest: int, formula: DistanceFormula) -> bytes:
    """Return all that comes before the first post."""
    created = f"{time.ctime()}\n".encode("ascii")
    packed = [FILE_HEADER.pack(HEADER_LENGTH, SIGNATURE, PARTS[0], REVISION, created, len(cells), lowest, highest)]
    feet: dict[float, tuple[float, float]] = {}  # by latitude, as a geodesic is slow to set up
    for posts in cells:
        latitude, longitude = posts.latitude, posts.longitude
        if latitude.start not in feet:
            feet[latitude.start] = _spacing_in_feet(posts, formula)
        bounds = latitude.start, latitude.end, longitude.start, longitude.end
        steps = latitude.step * TENTHS_PER_DEGREE, longitude.step * TENTHS_PER_DEGREE
        packed.append(CELL_HEADER.pack(*bounds, *steps, latitude.count, longitude.count, *feet[latitude.start]))
    return b"".join(packed)


def read_header(file: BinaryIO, name: str) -> Header:
    """Read the headers, and check them against each other and the size of the file."""
    size = os.fstat(file.fileno()).st_size
    count, lowest, highest = _file_header(file.read(FILE_HEADER.size), size, name)
    described = [_cell_header(file.read(CELL_HEADER.size)) for _ in range(count)]
    if None in described:
        raise FaultGridError(
            f"{name} is damaged: the bounds, spacing and post counts of cell {described.index(None) + 1} "
            "are impossible or disagree. Get a fresh copy."
        )
    cells = list(laid_end_to_end(list(filter(None, described))))
    needed = cells[-1].offset + cells[-1].posts.size * BYTES_PER_POST
    if needed > size:
        raise _truncated(name, needed, size)
    # With too low a count, the next cell's header would be read as heights, and shift all the rest.
    if size - needed > CELL_HEADER.size and _cell_header(file.read(CELL_HEADER.size)):
        raise FaultGridError(f"{name} is damaged: it claims {counted(count, 'cell')} but has more. Get a fresh copy.")
    return Header(cells, lowest, highest, size - needed)


def byte_swapped(name: str) -> FaultGridError:
    """Return the error for a file in the wrong byte order."""
    return FaultGridError(f"{name} is byte-swapped: DED is big-endian throughout. Have it written again that way.")


def _file_header(data: bytes, size: int, name: str) -> tuple[int, int, int]:
    length, signature, part, _, _, count, lowest, highest = FILE_HEADER.unpack(data.ljust(FILE_HEADER.size, b"\0"))
    is_length_swapped = length in (HEADER_LENGTH << 16, HEADER_LENGTH << 8, -(HEADER_LENGTH << 24))
    if is_length_swapped and sorted(signature) == sorted(SIGNATURE):
        raise byte_swapped(name)
    if length != HEADER_LENGTH or signature != SIGNATURE:
        raise FaultGridError(
            f'{name} is not a MultiGen DED file: it does not start with the "SSYS" header. '
            "Open other elevation formats, such as DTED, with Add Raster Layer."
        )
    if size < FILE_HEADER.size:
        raise _truncated(name, FILE_HEADER.size, size)
    if part[:4] not in PARTS:
        raise FaultGridError(
            f"{name} is a MultiGen file with the part code {part[:4].decode('ascii', 'replace')!r}. "
            "Choose an elevation file, whose code is DMA1 or DED1."
        )
    if not 1 <= count <= MAX_CELLS:
        raise FaultGridError(
            f"{name} claims {count:,} cells, where 1 to {MAX_CELLS:,} can be read. If it is damaged, get a fresh copy."
        )
    if size < FILE_HEADER.size + count * CELL_HEADER.size:
        raise _truncated(name, FILE_HEADER.size + count * CELL_HEADER.size, size)
    return count, lowest, highest


def _truncated(name: str, needed: int, size: int) -> FaultGridError:
    return FaultGridError(
        f"{name} is truncated or damaged: its header needs {needed:,} bytes, and it has {size:,}. Get a fresh copy."
    )


def _cell_header(data: bytes) -> Posts | None:
    south, north, west, east, latitude_step, longitude_step, rows, columns, _, _ = CELL_HEADER.unpack(data)
    latitude, longitude = _axis(south, north, latitude_step, rows, 90), _axis(west, east, longitude_step, columns, 540)
    return Posts(latitude, longitude) if latitude and longitude else None


def _axis(start: float, end: float, tenths: float, count: float, limit: float) -> Axis | None:
    step = tenths / TENTHS_PER_DEGREE
    # Written so that a NaN anywhere fails a comparison.
    if not (-limit <= start <= end <= limit and 1e-12 < step <= 360 and count >= 1 and count.is_integer()):
        return None
    axis = Axis(start, step, int(count))
    return axis if abs(axis.end - end) <= step / 2 + FLOAT32_SLACK else None


def _spacing_in_feet(posts: Posts, formula: DistanceFormula) -> tuple[float, float]:
    """Return the distances from the south-west post to its neighbours east and north."""
    south, east_step, north_step = posts.latitude.start, posts.longitude.step, posts.latitude.step
    if formula is DistanceFormula.SPHERE:
        return east_step * FEET_PER_DEGREE * math.cos(math.radians(south)), north_step * FEET_PER_DEGREE
    # Distances from the centre of this projection are geodesics. Unlike GeodesicLength, it is in every GDAL.
    ellipsoid, plane = osr.SpatialReference(), osr.SpatialReference()
    ellipsoid.ImportFromProj4("+proj=longlat +ellps=krass")
    plane.ImportFromProj4(f"+proj=aeqd +lat_0={south:.12f} +ellps=krass +units=ft")
    neighbours = [(east_step, south), (0, min(south + north_step, 90))]
    east, north = osr.CoordinateTransformation(ellipsoid, plane).TransformPoints(neighbours)
    return math.hypot(*east[:2]), math.hypot(*north[:2])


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
