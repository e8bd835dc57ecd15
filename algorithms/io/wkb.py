"""Well-known binary geometry to flat arrays and back, without touching single vertices."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Floats, Integers, Mask, offsets_of
from ..core.shapes import Lines, Points

POINT, LINE, POLYGON, COLLECTION, MESH, TRIANGLE = 1, 2, 3, 7, 15, 17
VERTEX_BYTES = np.array([16, 24, 24, 32], np.int64)  # XY, XYZ, XYM, XYZM
HAS_Z, OLD_STYLE_Z = 1000, 0x80000000
_HEADER, _COUNT = struct.Struct("<BI"), struct.Struct("<I")


class Decoded(NamedTuple):
    """The shapes in some geometries. Their ids count the geometries from 0."""

    points: Points
    lines: Lines
    is_ring: Mask  # whether each line bounds a polygon


def decode(geometries: Sequence[bytes | None]) -> Decoded:
    """Read little-endian WKB of straight-sided geometries. Every part and ring is a line of its own; M is dropped."""
    present = [geometry or b"" for geometry in geometries]
    bounds = offsets_of(np.fromiter(map(len, present), np.int64, len(present)))
    data = b"".join([*present, bytes(32)])  # so that reading a little too far is harmless
    parts, is_done = _single_parts(data, bounds)
    if not is_done.all():
        walked = [fact for number in np.flatnonzero(~is_done).tolist() for fact in _walk(data, bounds, number)]
        parts = np.hstack([parts, np.array(walked, np.int64).reshape(-1, len(parts)).T])
        parts = parts[:, np.argsort(parts[0], kind="stable")]
    start, count, dimensions, number, kind = parts
    is_point, is_line = kind == POINT, (kind != POINT) & (count > 1)
    points = Points(*_coordinates(data, start[is_point], dimensions[is_point]), number[is_point])
    start, count, dimensions = start[is_line], count[is_line], dimensions[is_line]
    offsets, width = offsets_of(count), VERTEX_BYTES[dimensions]
    positions = np.repeat(width, count)
    positions[offsets[:-1]] = np.diff(start, prepend=0) - np.append(0, width * (count - 1))[:-1]
    xy, z = _coordinates(data, np.cumsum(positions, out=positions), np.repeat(dimensions.astype(np.int8), count))
    return Decoded(points, Lines(xy, z, offsets, number[is_line]), kind[is_line] != LINE)


def is_mesh(geometry: bytes) -> bool:
    """Return whether a geometry is a polyhedral surface."""
    return bool(_split(_HEADER.unpack_from(geometry)[1])[1] == MESH)


def _single_parts(data: bytes, bounds: Integers) -> tuple[Integers, Mask]:
    """Locate, all at once, the geometries of one part or ring. Return a column of facts for each, as `_walk` does."""
    words, header = _at_every_byte(data, "<u4"), bounds[:-1]
    kind = _split(words[header + 1].astype(np.int64))[1]
    header = header + (_HEADER.size + _COUNT.size) * ((kind > POLYGON) & (kind <= COLLECTION))
    dimensions, kind = _split(words[header + 1].astype(np.int64))
    start = header + _HEADER.size + _COUNT.size * (np.minimum(kind, POLYGON) - POINT)
    count = np.where(kind == POINT, 1, words[start - _COUNT.size])
    end = start + count * VERTEX_BYTES.take(dimensions, mode="clip")
    is_single = (kind >= POINT) & (kind <= POLYGON) & (end == bounds[1:]) & (bounds[1:] > bounds[:-1])
    parts = np.array([start, count, dimensions, np.arange(len(start)), kind])
    return parts if is_single.all() else parts[:, is_single], is_single | (bounds[1:] == bounds[:-1])


def _walk(data: bytes, bounds: Integers, number: int) -> list[int]:
    """Return five facts for each part of a geometry: where it starts, its vertex count, dimensions, number and kind."""
    facts: list[int] = []
    position, end = bounds[number : number + 2].tolist()
    while position < end:
        dimensions, kind = _split(_HEADER.unpack_from(data, position)[1])
        position += _HEADER.size
        parts = 1
        if kind not in (POINT, LINE):  # a collection's members simply follow
            parts = _COUNT.unpack_from(data, position)[0] if kind in (POLYGON, TRIANGLE) else 0
            position += _COUNT.size
        for _ in range(parts):
            count = 1 if kind == POINT else _COUNT.unpack_from(data, position)[0]
            position += 0 if kind == POINT else _COUNT.size
            facts += position, count, dimensions, number, kind
            position += count * VERTEX_BYTES.item(dimensions)
    return facts


def _split(code: Any) -> tuple[Any, Any]:
    """Return the dimensions and the kind in a type code, or in an array of them."""
    return divmod(code - (code >= OLD_STYLE_Z) * (OLD_STYLE_Z - HAS_Z), HAS_Z)


def _coordinates(data: bytes, positions: Integers, dimensions: Integers) -> tuple[Floats, Floats]:
    xy = _at_every_byte(data, "<c16")[positions].view("<f8").reshape(-1, 2)
    has_z = (dimensions & 1).astype(bool)
    if not has_z.any():
        return xy, np.full(len(xy), np.nan)
    z = _at_every_byte(data, "<f8")[2 * 8 :][positions]
    z[~has_z] = np.nan
    return xy, z


def _at_every_byte(data: bytes, dtype: str) -> np.ndarray:
    """View bytes so that entry i is the number that starts at byte i, since WKB aligns nothing."""
    return np.ndarray(len(data) - np.dtype(dtype).itemsize + 1, dtype, data, strides=(1,))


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


def encode_polygons(rings: Lines, outer: Integers, *, with_z: bool = False) -> list[bytes]:
    """Write a polygon for each ring that is its own outer ring, with the others that name it as holes."""
    encoded = encode_lines(rings, with_z=with_z, as_polygons=True)
    parts = {shell: [encoded[shell]] for shell in np.unique(outer).tolist()}
    for hole in np.flatnonzero(outer != np.arange(len(outer))).tolist():
        parts[outer[hole]].append(encoded[hole])
    start = _HEADER.size + _COUNT.size
    return [
        b"".join([each[0][: _HEADER.size], _COUNT.pack(len(each)), *(ring[start:] for ring in each)])
        for each in parts.values()
    ]


def _header(kind: int, coordinates: Floats) -> bytes:
    return _HEADER.pack(1, kind + HAS_Z * (coordinates.shape[-1] - 2))


def _encode_alike(header: bytes, coordinates: Floats) -> list[bytes]:
    records = np.empty(len(coordinates), [("header", f"V{len(header)}"), ("body", "<f8", coordinates.shape[1:])])
    records["header"], records["body"] = header, coordinates
    return list(records.view(f"V{records.itemsize}").tolist())
