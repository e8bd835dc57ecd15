"""Named triangle meshes as glTF, Wavefront OBJ, PLY and GOCAD TSurf. Z is up, except in glTF, whose Y is."""

from __future__ import annotations

import json
import re
import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Floats, offsets_of
from ..core.messages import FaultGridError
from ..core.progress import Progress
from ..framework.mesh import Part
from .file_names import told_apart

ROWS_AT_ONCE = 1 << 15
GLB_HEADER_BYTES = 12 + 2 * 8  # the file's own, and those of its two chunks
Y_UP = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])  # turns east, north and up into glTF's axes
GLTF_FLOAT, GLTF_BYTE, GLTF_INDEX, GLTF_VERTICES, GLTF_INDICES = 5126, 5121, 5125, 34962, 34963


class Coordinates(NamedTuple):
    """What a mesh's numbers mean."""

    note: str
    unit: str = "m"


Encoder = Callable[[list[Part], Coordinates], Iterator[bytes]]


def encoder_for(path: Path) -> Encoder:
    """Return the encoder that a file's extension names."""
    encoders = {".glb": _glb, ".obj": _obj, ".ply": _ply, ".ts": _tsurf}
    if path.suffix.lower() not in encoders:
        raise FaultGridError(f'"{path.name}" names no mesh format. End it in .glb, .obj, .ply or .ts.')
    return encoders[path.suffix.lower()]


def write_mesh(path: Path, parts: list[Part], coordinates: Coordinates, progress: Progress) -> None:
    """Write parts, with a note on what their coordinates are."""
    encode = encoder_for(path)
    # These would end a name or start a comment in the text formats.
    unsafe = r"[\x00-\x1f\x7f\x85\u2028\u2029]" if encode is _glb else r"[\x00-\x1f\x7f\x85\u2028\u2029{}#\\]"
    names = told_apart(re.sub(unsafe, "_", part.name) for part in parts)
    renamed = [part._replace(name=name) for part, name in zip(parts, names)]
    with path.open("wb") as file:
        for chunk in encode(renamed, coordinates._replace(note=" ".join(coordinates.note.split()))):
            progress.check()
            file.write(chunk)


def _glb(parts: list[Part], coordinates: Coordinates) -> Iterator[bytes]:
    """glTF holds single precision only, so vertices count from an origin that each node's translation gives."""
    # A column at a time is several times quicker than along an axis.
    bounds = np.array([[list(map(bound, part.vertices.T)) for bound in (np.min, np.max)] for part in parts])
    bounds = np.sort(bounds @ Y_UP, axis=1)
    origin = np.round((bounds[:, 0].min(axis=0) + bounds[:, 1].max(axis=0)) / 2)
    linear = np.rint(255 * (np.arange(256) / 255) ** 2.2).astype(np.uint8)  # glTF's vertex colours are linear light
    arrays, accessors = [], []
    for part, (least, greatest) in zip(parts, (bounds - origin).astype("<f4").tolist()):
        places, colours = np.empty(part.vertices.shape, "<f4"), np.full((len(part.vertices), 4), 255, np.uint8)
        for rows in _batches(len(places)):
            places[rows], colours[rows, :3] = part.vertices[rows] @ Y_UP - origin, linear.take(part.colours[rows])
        arrays += [places, colours, np.asarray(part.triangles, "<i4")]  # never negative, so they read as unsigned
        accessors += [
            {"componentType": GLTF_FLOAT, "type": "VEC3", "count": len(colours), "min": least, "max": greatest},
            {"componentType": GLTF_BYTE, "type": "VEC4", "count": len(colours), "normalized": True},
            {"componentType": GLTF_INDEX, "type": "SCALAR", "count": part.triangles.size},
        ]
    document = _gltf_document(parts, arrays, accessors, origin, coordinates)
    data_size = sum(array.nbytes for array in arrays)
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    if (size := GLB_HEADER_BYTES + len(text) + data_size) >= 1 << 32:
        raise FaultGridError("The mesh is over the 4 GB that a .glb file can hold. Give a larger TOLERANCE.")
    yield struct.pack("<4sIII4s", b"glTF", 2, size, len(text), b"JSON") + text + struct.pack("<I4s", data_size, b"BIN")
    yield from (array[rows].tobytes() for array in arrays for rows in _batches(len(array)))


def _gltf_document(
    parts: list[Part],
    arrays: list[np.ndarray],
    accessors: list[dict[str, Any]],
    origin: Floats,
    coordinates: Coordinates,
) -> dict[str, Any]:
    """Describe the parts, given the places, colours and triangles of each in turn."""
    note = f"Y up; X (east) and -Z (north) {coordinates.note}"
    starts = offsets_of(np.array([array.nbytes for array in arrays])).tolist()
    targets = [GLTF_VERTICES, GLTF_VERTICES, GLTF_INDICES] * len(parts)
    return {
        "asset": {"version": "2.0", "generator": "FaultGrid", "extras": {"coordinates": note}},
        "scene": 0,
        "scenes": [{"nodes": list(range(len(parts)))}],
        "nodes": [{"name": part.name, "mesh": at, "translation": origin.tolist()} for at, part in enumerate(parts)],
        "meshes": [{"name": part.name, "primitives": [_primitive(3 * at)]} for at, part in enumerate(parts)],
        "materials": [{"doubleSided": True, "pbrMetallicRoughness": {"metallicFactor": 0}}],
        "accessors": [{"bufferView": at, **accessor} for at, accessor in enumerate(accessors)],
        "bufferViews": [
            {"buffer": 0, "byteOffset": start, "byteLength": array.nbytes, "target": target}
            for start, array, target in zip(starts, arrays, targets)
        ],
        "buffers": [{"byteLength": starts[-1]}],
    }


def _primitive(first: int) -> dict[str, Any]:
    return {"attributes": {"POSITION": first, "COLOR_0": first + 1}, "indices": first + 2, "material": 0}


def _obj(parts: list[Part], coordinates: Coordinates) -> Iterator[bytes]:
    yield f"# Z up; X and Y {coordinates.note}\n".encode()
    for part, first in zip(parts, _first_vertices(parts)):
        yield f"o {part.name}\n".encode()
        yield from _lines(b"v %.4f %.4f %.4f %.3f %.3f %.3f\n", np.hstack([part.vertices, part.colours / 255]))
        yield from _lines(b"f %d %d %d\n", part.triangles + (first + 1))


def _ply(parts: list[Part], coordinates: Coordinates) -> Iterator[bytes]:
    """PLY has no parts, so each face carries a number that the comments name."""
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"comment Z up; X and Y {coordinates.note}",
        # Some readers stop at this word wherever it stands.
        *(f"comment part {at} {part.name.replace('end_header', 'end-header')}" for at, part in enumerate(parts)),
        f"element vertex {sum(len(part.vertices) for part in parts)}",
        *(f"property double {axis}" for axis in "xyz"),
        *(f"property uchar {colour}" for colour in ("red", "green", "blue")),
        f"element face {sum(len(part.triangles) for part in parts)}",
        "property list uchar int vertex_indices",
        "property int part",
        "end_header\n",
    ]
    yield "\n".join(header).encode()
    for part in parts:
        vertices = np.empty(len(part.vertices), [("xyz", "<f8", 3), ("colour", "u1", 3)])
        vertices["xyz"], vertices["colour"] = part.vertices, part.colours
        yield vertices.tobytes()
    for number, (part, first) in enumerate(zip(parts, _first_vertices(parts))):
        faces = np.empty(len(part.triangles), [("count", "u1"), ("corners", "<i4", 3), ("part", "<i4")])
        faces["count"], faces["corners"], faces["part"] = 3, part.triangles + first, number
        yield faces.tobytes()


def _tsurf(parts: list[Part], coordinates: Coordinates) -> Iterator[bytes]:
    unit = coordinates.unit
    for part in parts:
        yield (
            f"GOCAD TSurf 1\nHEADER {{\nname: {part.name}\n}}\n"
            f'# X and Y {coordinates.note}\nGOCAD_ORIGINAL_COORDINATE_SYSTEM\nNAME Default\nAXIS_NAME "X" "Y" "Z"\n'
            f'AXIS_UNIT "{unit}" "{unit}" "{unit}"\nZPOSITIVE Elevation\nEND_ORIGINAL_COORDINATE_SYSTEM\nTFACE\n'
        ).encode()
        numbers = np.arange(1, len(part.vertices) + 1)
        # Some readers insist on the last word, which marks a vertex as fixed.
        yield from _lines(b"VRTX %d %.4f %.4f %.4f CNXYZ\n", np.column_stack([numbers, part.vertices]))
        yield from _lines(b"TRGL %d %d %d\n", part.triangles + 1)
        yield b"END\n"


def _first_vertices(parts: list[Part]) -> list[int]:
    return offsets_of(np.array([len(part.vertices) for part in parts])).tolist()


def _lines(pattern: bytes, table: np.ndarray) -> Iterator[bytes]:
    for rows in _batches(len(table)):
        yield pattern * len(table[rows]) % tuple(table[rows].ravel().tolist())


def _batches(count: int) -> Iterator[slice]:
    return (slice(first, first + ROWS_AT_ONCE) for first in range(0, count, ROWS_AT_ONCE))
