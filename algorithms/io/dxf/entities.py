"""A DXF drawing's entities and blocks, read through GDAL and mended where GDAL alone gets them wrong."""

from __future__ import annotations

import math
import mmap
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np
from osgeo import gdal

from ...core.arrays import Floats, Integers
from ...core.messages import FaultGridError
from ...core.progress import Progress
from ...core.shapes import Lines, Points
from .. import wkb
from ..rasters import gdal_errors
from ..vectors import read_batches
from .drawing import Drawing

COLUMNS = {
    **{name: name for name in ("Layer", "PaperSpace", "SubClasses", "Text", "BlockName")},
    "codes": "CAST(RawCodeValues AS character(0))",
    "style": "OGR_STYLE",
}
INSERT_COLUMNS = {
    name: f"CAST({name} AS character(0))" for name in ("BlockScale", "BlockAngle", "BlockOCSNormal", "BlockAttributes")
}
HEADER_BYTES = 1 << 16
FIRST_IN_UTF8 = 1021  # AutoCAD 2007, from which the header's code page no longer applies
LETTER_WIDTH = 0.8  # of a text's height, in the usual CAD fonts
REMEDY = "Open it in CAD and save it again as ASCII DXF, which also completes splines that have only fit points."
FACE_DOWN = "1070 230"  # marks an entity that is mirrored in depth; GDAL hands on codes that it does not know

_VERSION = re.compile(rb"\$ACADVER.{1,12}?AC(\d{4})", re.DOTALL)
_DOWNWARD_NORMAL = re.compile(rb"230\r?\n *-[^\n]*\n")
_ELEVATION = re.compile(r"[:,]30 +([-+]?[\d.]+(?:[eE][-+]?\d+)?) *[,)]")
_UNICODE_ESCAPE = re.compile(r"\\U\+([0-9A-Fa-f]{4})")
_ATTRIBUTE = re.compile(r"[:,]([^\s,]+) (.*?)(?=,[^\s,]+ |\)$)")  # in GDAL's "(2:TAG value,TAG value)"
_HEIGHT_TAG = re.compile(r"elev|height|level|[hz]$", re.IGNORECASE)
_STYLE_NUMBER = re.compile(r",(p|a|s|dx|dy):(-?[\d.]+(?:e[-+]?\d+)?)")


class Inserts(NamedTuple):
    """References to blocks. A block's vertex lands at `vertex @ axes + place`."""

    blocks: list[str]
    layers: list[str]
    places: Floats
    axes: Floats


class Entities:
    """The entities of model space, or those of all the blocks."""

    def __init__(self, geometries: list[bytes], columns: dict[str, Any]) -> None:
        self._geometries, self._columns = geometries, columns
        self._rows: dict[str | None, list[int]] = defaultdict(list)
        none = [None] * len(geometries)
        owners, tags = columns.get("Block", none), columns.get("AttributeTag", none)
        for row, (owner, tag, paper, kind) in enumerate(
            zip(owners, tags, columns["PaperSpace"], columns["SubClasses"])
        ):
            if not (tag or paper or (kind and "Leader" in kind)):
                self._rows[owner and owner.upper()].append(row)

    def of(self, block: str | None) -> tuple[Drawing, Inserts]:
        """Return what a block holds itself, and the blocks that it inserts. None stands for model space."""
        rows = self._rows[block]
        if len(rows) == len(self._geometries):
            return _shapes(self._geometries, self._columns)
        columns = {name: [values[row] for row in rows] for name, values in self._columns.items()}
        return _shapes([self._geometries[row] for row in rows], columns)


def read_entities(path: Path, encoding: str, progress: Progress) -> tuple[Entities, Entities]:
    """Return the entities of model space, and those of the blocks."""

    def read(dataset: gdal.Dataset, table: str, columns: dict[str, str]) -> Entities:
        selected = ", ".join(f"{value} AS {name}" for name, value in columns.items())
        # Only this module's own constants go into the query.
        with dataset.ExecuteSQL(f"SELECT {selected} FROM {table}") as rows:  # nosec B608
            features = read_batches(rows, [*columns], progress, lambda text: text.decode(errors="backslashreplace"))
        return Entities(features.geometries, features.columns)

    with (
        gdal_errors(f"read {path.name} as DXF", REMEDY),
        _source(path, encoding) as source,
        gdal.OpenEx(source, gdal.OF_VECTOR, allowed_drivers=["DXF"]) as dataset,
    ):
        in_blocks = {"Block": "Block", "AttributeTag": "AttributeTag"}
        return read(dataset, "entities", COLUMNS | INSERT_COLUMNS), read(
            dataset, "blocks", COLUMNS | INSERT_COLUMNS | in_blocks
        )


@contextmanager
def _source(path: Path, encoding: str) -> Iterator[str]:
    """Set GDAL up for a file, on this thread only, and yield the name to open."""
    if not path.is_file() or not path.stat().st_size:
        raise FaultGridError(f"{path} is missing or empty. Choose a DXF file.")
    with ExitStack() as stack:
        file = stack.enter_context(path.open("rb"))
        content = stack.enter_context(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        if content[:4] == b"AC10":
            raise FaultGridError(f"{path.name} is a DWG drawing. Save it as DXF in CAD.")
        version = _VERSION.search(content[:HEADER_BYTES])
        options = {
            "DXF_ENCODING": encoding or ("UTF-8" if version and int(version[1]) >= FIRST_IN_UTF8 else None),
            "DXF_INCLUDE_RAW_CODE_VALUES": "TRUE",
            "DXF_INLINE_BLOCKS": "FALSE",  # GDAL would lose their insertion points and header elevations
            "DXF_MERGE_BLOCK_GEOMETRIES": "FALSE",
            "DXF_CLOSED_LINE_AS_POLYGON": "FALSE",
            "DXF_FEATURE_LIMIT_PER_BLOCK": "-1",  # or GDAL cuts a block short at 10,000 entities
        }
        stack.enter_context(gdal.config_options(options))
        stack.enter_context(gdal.quiet_errors())  # about hatches and the like, which are not used
        source = str(path)
        if _DOWNWARD_NORMAL.search(content):  # turns the sign of a header elevation, and GDAL keeps it to itself
            source = f"/vsimem/{uuid4().hex}/{path.stem}.dxf"
            mark = FACE_DOWN.replace(" ", "\n").encode() + b"\n"
            gdal.FileFromMemBuffer(source, _DOWNWARD_NORMAL.sub(lambda normal: normal[0] + mark, content))
            stack.callback(gdal.Unlink, source)
        yield source


def _shapes(geometries: list[bytes], columns: dict[str, Any]) -> tuple[Drawing, Inserts]:
    styles, texts = columns["style"], columns["Text"]
    points, lines, is_ring = wkb.decode(geometries)
    points, lines = replace(points, z=np.nan_to_num(points.z)), replace(lines, z=np.nan_to_num(lines.z))
    is_insert = np.array([bool(name) for name in columns["BlockName"]], bool)
    is_text = np.array([bool(style) and style.startswith("LABEL") for style in styles], bool) & ~is_insert
    rings, anchors, places = lines.take(is_ring), points.take(is_text[points.ids]), points.take(is_insert[points.ids])
    is_fill = np.array([_is_fill(geometries[row], styles[row]) for row in rings.ids.tolist()], bool)
    written = [(texts[row] or "", styles[row]) for row in anchors.ids.tolist()]
    centres = replace(anchors, xy=anchors.xy + np.reshape([_to_centre(*each) for each in written], (-1, 2)))
    values = [_attribute_values(columns["BlockAttributes"][row]) for row in places.ids.tolist()]
    tagged = places.take(np.repeat(np.arange(len(places)), np.fromiter(map(len, values), np.int64)))
    spelt = {name: _spelt(name) for name in dict.fromkeys(columns["Layer"])}
    shapes: dict[str, Any] = {
        "lines": _raised(lines.take(~is_ring), columns["codes"]),
        "faces": rings.take(~is_fill),
        "fills": rings.take(is_fill),
        "points": points.take(~(is_text | is_insert)[points.ids]),
        "text_centres": Points.joined(centres, tagged),
    }
    numbers = {name: number for number, name in enumerate(spelt)}
    layer = np.array([numbers[name] for name in columns["Layer"]], np.int64)
    is_drawn_on = np.bincount(layer[np.concatenate([part.ids for part in shapes.values()])], minlength=len(spelt)) > 0
    ids = (np.cumsum(is_drawn_on) - 1)[layer]
    drawing = Drawing(
        list(compress(spelt.values(), is_drawn_on)),
        **{kind: replace(part, ids=ids[part.ids]) for kind, part in shapes.items()},
        texts=[text for text, _ in written] + [value for each in values for value in each],
    )
    rows = places.ids.tolist()
    names, layers = [columns["BlockName"][row].upper() for row in rows], [spelt[columns["Layer"][row]] for row in rows]
    return drawing, Inserts(names, layers, np.column_stack([places.xy, places.z]), _axes(columns, places.ids))


def _spelt(layer: str | None) -> str:
    return _UNICODE_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), (layer or "0").strip())


def _is_fill(geometry: bytes, style: str | None) -> bool:
    """R12 names no classes, but GDAL gives a brush to hatches, solids and meshes, and a pen to a 3DFACE."""
    return (style or "").startswith("BRUSH") and not wkb.is_mesh(geometry)


def _attribute_values(attributes: str | None) -> list[str]:
    """Return an insert's values: those tagged as heights if there are any, as a point's number is a number too."""
    pairs = _ATTRIBUTE.findall(attributes or "")
    return [value for tag, value in pairs if _HEIGHT_TAG.match(tag)] or [value for _, value in pairs]


def _axes(columns: dict[str, Any], rows: Integers) -> Floats:
    """Return some inserts' x, y and z axes, scaled and turned in the plane that DXF derives from a normal."""

    def vectors(name: str) -> Floats:
        return np.array([columns[name][row][3:-1].split(",") for row in rows.tolist()], float).reshape(-1, 3)

    def unit(vector: Floats) -> Floats:
        return vector / np.linalg.norm(vector, axis=1, keepdims=True)

    up = unit(vectors("BlockOCSNormal"))
    is_flat = np.all(np.abs(up[:, :2]) < 1 / 64, axis=1, keepdims=True)
    east = unit(np.cross(np.where(is_flat, (0, 1, 0), (0, 0, 1)), up))
    angle = np.radians([float(columns["BlockAngle"][row]) for row in rows.tolist()])[:, None]
    along = np.cos(angle) * east + np.sin(angle) * np.cross(up, east)
    return np.stack([along, np.cross(up, along), up], axis=1) * vectors("BlockScale")[:, :, None]


def _header_elevation(codes: str | None) -> float:
    """Return the height that an old-style POLYLINE keeps in its header, and GDAL leaves among the unused codes."""
    if not codes or not (elevation := _ELEVATION.search(codes)):
        return 0.0
    return -float(elevation[1]) if FACE_DOWN in codes else float(elevation[1])


def _raised(lines: Lines, codes: list[str | None]) -> Lines:
    """Add the header elevations, unless the vertices have them already."""
    rise = np.array([_header_elevation(codes[row]) for row in lines.ids.tolist()], float)
    if not rise.any():
        return lines
    rise[np.logical_or.reduceat(lines.z != 0, lines.first)] = 0
    return replace(lines, z=lines.z + np.repeat(rise, lines.counts))


def _to_centre(text: str, style: str) -> tuple[float, float]:
    """Return the step from a text's anchor to its middle, which is what lies on the contour."""
    numbers = {key: float(value) for key, value in _STYLE_NUMBER.findall(style.rpartition('"')[2])}
    row, column = divmod(int(numbers.get("p", 1)) - 1, 3)  # baseline, middle, top, bottom; left, centre, right
    size, angle = numbers.get("s", 0.0), math.radians(numbers.get("a", 0.0))
    along, up = (1 - column) * len(text) * LETTER_WIDTH * size / 2, {1: 0, 2: -1}.get(row, 1) * size / 2
    return (
        numbers.get("dx", 0.0) + along * math.cos(angle) - up * math.sin(angle),
        numbers.get("dy", 0.0) + along * math.sin(angle) + up * math.cos(angle),
    )
