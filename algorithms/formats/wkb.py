"""Well-known binary geometry to flat arrays and back, without touching single vertices."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers, Mask, offsets_of
from ..shapes import Lines, Points

POINT, LINE, POLYGON, TRIANGLE = 1, 2, 3, 17
HAS_Z, OLD_STYLE_Z = 1000, 0x80000000
_HEADER, _COUNT = struct.Struct("<BI"), struct.Struct("<I")


class Decoded(NamedTuple):
    """The shapes in some geometries. Their ids count the geometries from 0."""

    points: Points
    lines: Lines
    is_ring: Mask  # whether each line bounds a polygon


def decode(geometries: Sequence[bytes]) -> Decoded:
    """Read little-endian WKB of straight-sided geometries. Every part and ring is a line of its own; M is dropped."""
    points, lines = _Parts(), _Parts()
    for number, geometry in enumerate(geometries):
        view, position = memoryview(geometry), 0
        while position < len(view):
            code = _HEADER.unpack_from(view, position)[1]
            dimensions, kind = divmod(code - OLD_STYLE_Z + HAS_Z if code >= OLD_STYLE_Z else code, HAS_Z)
            position += _HEADER.size
            if kind == POINT:
                position = points.add(view, position, 1, dimensions, number, kind)
                continue
            (count,) = _COUNT.unpack_from(view, position)
            position += _COUNT.size  # a collection's members simply follow
            if kind == LINE:
                position = lines.add(view, position, count, dimensions, number, kind)
            elif kind in (POLYGON, TRIANGLE):
                for _ in range(count):
                    (size,) = _COUNT.unpack_from(view, position)
                    position = lines.add(view, position + _COUNT.size, size, dimensions, number, kind)
    xy, z, _, ids, _ = points.arrays()
    line_xy, line_z, counts, line_ids, kinds = lines.arrays()
    every_line = Lines(line_xy, line_z, offsets_of(counts), line_ids)
    return Decoded(Points(xy, z, ids), every_line.take(counts > 1), kinds[counts > 1] != LINE)


class _Parts:
    """Collects the coordinate bytes of parts, to convert them all at once."""

    def __init__(self) -> None:
        self._bytes: list[memoryview] = []
        self._facts: list[int] = []

    def add(self, view: memoryview, position: int, count: int, dimensions: int, number: int, kind: int) -> int:
        end = position + count * (16, 24, 24, 32)[dimensions]  # XY, XYZ, XYM, XYZM
        self._bytes.append(view[position:end])
        self._facts += count, dimensions, number, kind
        return end

    def arrays(self) -> tuple[Floats, Floats, Integers, Integers, Integers]:
        counts, dimensions, ids, kinds = np.array(self._facts, np.int64).reshape(-1, 4).T
        values = np.frombuffer(b"".join(self._bytes), "<f8")
        widths = np.array([2, 3, 3, 4])[dimensions]
        if len(np.unique(widths)) == 1:
            table = values.reshape(-1, widths[0])
        else:
            firsts = offsets_of(np.repeat(widths, counts))[:-1]
            table = values.take(firsts[:, None] + np.arange(3), mode="clip")
        has_z = np.repeat(dimensions % 2 == 1, counts)
        z = np.where(has_z, table[:, 2], np.nan) if has_z.any() else np.full(len(table), np.nan)
        return table[:, :2].copy(), z, counts, ids, kinds


def encode_points(coordinates: Floats) -> list[bytes]:
    """Write a point for each row of x, y or x, y, z."""
    return _encode_alike(_header(POINT, coordinates), coordinates)


def encode_triangles(corners: Floats) -> list[bytes]:
    """Write a polygon for each (3, 2) or (3, 3) array of corners."""
    return _encode_alike(_header(POLYGON, corners) + _COUNT.pack(1) + _COUNT.pack(4), corners[:, [0, 1, 2, 0]])


def encode_lines(lines: Lines, *, with_z: bool = False, as_polygons: bool = False) -> list[bytes]:
    """Write a line string for each line, or a polygon for each ring."""
    table = np.column_stack([lines.xy, lines.z]) if with_z else lines.xy
    header = _header(POLYGON, table) + _COUNT.pack(1) if as_polygons else _header(LINE, table)
    body, starts = table.astype("<f8").tobytes(), (lines.offsets * table.shape[1] * 8).tolist()
    return [
        header + _COUNT.pack(count) + body[start:stop]
        for count, start, stop in zip(lines.counts.tolist(), starts[:-1], starts[1:])
    ]


def _header(kind: int, coordinates: Floats) -> bytes:
    return _HEADER.pack(1, kind + HAS_Z * (coordinates.shape[-1] - 2))


def _encode_alike(header: bytes, coordinates: Floats) -> list[bytes]:
    body, size = coordinates.astype("<f8").tobytes(), 8 * int(np.prod(coordinates.shape[1:]))
    return [header + body[start : start + size] for start in range(0, len(body), size)]
