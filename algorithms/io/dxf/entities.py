"""A DXF drawing's lines, points and texts, read through GDAL and mended where GDAL alone gets them wrong."""

from __future__ import annotations

import math
import mmap
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from uuid import uuid4

import numpy as np
from osgeo import gdal, ogr

from ...core.messages import FaultGridError
from ...core.progress import Progress
from ...core.shapes import Lines, Points
from .. import wkb
from ..rasters import gdal_errors
from ..vectors import read_batches

FIELDS = ("Layer", "PaperSpace", "SubClasses", "codes", "Text", "style")
ENTITIES_QUERY = (
    "SELECT Layer, PaperSpace, SubClasses, CAST(RawCodeValues AS character(0)) AS codes, Text, OGR_STYLE AS style "
    "FROM entities"
)
HEADER_BYTES = 1 << 16
FIRST_IN_UTF8 = 1021  # AutoCAD 2007, from which the header's code page no longer applies
LETTER_WIDTH = 0.8  # of a text's height, in the usual CAD fonts
REMEDY = "Open it in CAD and save it again as ASCII DXF, which also completes splines that have only fit points."
FACE_DOWN = "1070 230"  # marks an entity that is mirrored in depth; GDAL hands on codes that it does not know

_VERSION = re.compile(rb"\$ACADVER.{1,12}?AC(\d{4})", re.DOTALL)
_DOWNWARD_NORMAL = re.compile(rb"230\r?\n *-[^\n]*\n")
_ELEVATION = re.compile(r"[:,]30 +([-+]?[\d.]+(?:[eE][-+]?\d+)?) *[,)]")
_UNICODE_ESCAPE = re.compile(r"\\U\+([0-9A-Fa-f]{4})")
_STYLE_NUMBER = re.compile(r",(p|a|s|dx|dy):(-?[\d.]+(?:e[-+]?\d+)?)")


@dataclass(frozen=True)
class Drawing:
    """What model space holds, with blocks exploded. The ids of the shapes index `layers`."""

    layers: list[str]
    lines: Lines
    points: Points
    text_centres: Points
    texts: list[str]

    @classmethod
    def joined(cls, *sheets: Drawing) -> Drawing:
        """Put drawings into one. As in CAD, names that differ only in letter case are one layer."""
        spellings: dict[str, str] = {}
        for name in (name for sheet in sheets for name in sheet.layers):
            spellings.setdefault(name.upper(), name)
        numbers = {name: number for number, name in enumerate(spellings)}
        lines, points, centres = [], [], []
        for sheet in sheets:
            new = np.array([numbers[name.upper()] for name in sheet.layers], np.int64)
            lines.append(replace(sheet.lines, ids=new[sheet.lines.ids]))
            points.append(replace(sheet.points, ids=new[sheet.points.ids]))
            centres.append(replace(sheet.text_centres, ids=new[sheet.text_centres.ids]))
        texts = [text for sheet in sheets for text in sheet.texts]
        return cls([*spellings.values()], Lines.joined(*lines), Points.joined(*points), Points.joined(*centres), texts)


def read_dxf(path: Path, encoding: str, progress: Progress) -> Drawing:
    """Read a drawing. An empty `encoding` means the one that the file declares."""
    with gdal_errors(f"read {path.name} as DXF", REMEDY), _source(path, encoding) as source:
        return Drawing.joined(_read_entities(source, _block_elevations(source), progress))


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


def _open(source: str, *, explode_blocks: bool) -> gdal.Dataset:
    with gdal.config_options({"DXF_INLINE_BLOCKS": "TRUE" if explode_blocks else "FALSE"}):
        return gdal.OpenEx(source, gdal.OF_VECTOR, allowed_drivers=["DXF"])


def _read_entities(source: str, block_elevations: list[float] | None, progress: Progress) -> Drawing:
    with _open(source, explode_blocks=True) as dataset, dataset.ExecuteSQL(ENTITIES_QUERY) as entities:
        _, geometries, columns = read_batches(
            entities, FIELDS, progress, lambda text: text.decode(errors="backslashreplace")
        )
    layer_names, paper, classes, codes, texts, styles = (columns[name] for name in FIELDS)
    is_wanted = np.array([not on_paper and not _is_leader(kind) for on_paper, kind in zip(paper, classes)], bool)
    is_text = np.array([bool(style) and style.startswith("LABEL") for style in styles], bool)
    points, lines, is_face = wkb.decode(geometries)
    lines = _raised(lines.take(is_wanted[lines.ids] & ~is_face), codes, block_elevations)
    anchors, points = points.take((is_wanted & is_text)[points.ids]), points.take((is_wanted & ~is_text)[points.ids])
    written = [(texts[entity] or "", styles[entity]) for entity in anchors.ids.tolist()]
    centres = anchors.xy + np.reshape([_to_centre(*each) for each in written], (-1, 2))
    layers = {name: number for number, name in enumerate(dict.fromkeys(compress(layer_names, is_wanted)))}
    ids = np.array([layers.get(name, -1) for name in layer_names], np.int64)
    return Drawing(
        [_UNICODE_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), (name or "0").strip()) for name in layers],
        replace(lines, ids=ids[lines.ids]),
        Points(points.xy, np.nan_to_num(points.z), ids[points.ids]),
        Points(centres, anchors.z, ids[anchors.ids]),
        [text for text, _ in written],
    )


def _is_leader(classes: str | None) -> bool:
    return classes is not None and "Leader" in classes


def _header_elevation(codes: str | None) -> float:
    """Return the height that an old-style POLYLINE keeps in its header, and GDAL leaves among the unused codes."""
    if not codes or not (elevation := _ELEVATION.search(codes)):
        return 0.0
    return -float(elevation[1]) if FACE_DOWN in codes else float(elevation[1])


def _block_elevations(source: str) -> list[float] | None:
    """Return how far to raise each polyline with a header elevation, in order; None if no block holds such a line.

    A block's own height and scale apply to those elevations too, and are lost once GDAL has exploded it.
    """

    def own_elevation(entity: ogr.Feature) -> float:
        geometry = entity.GetGeometryRef()
        is_line = geometry is not None and geometry.GetDimension() == 1 and not _is_leader(entity["SubClasses"])
        return _header_elevation(entity.GetFieldAsString("RawCodeValues")) if is_line else 0.0

    def elevations(entities: list[ogr.Feature] | ogr.Layer, scale: float, within: tuple[str, ...]) -> Iterator[float]:
        for entity in entities:
            if entity.GetGeometryRef() is None or entity["PaperSpace"]:
                continue
            if (name := entity["BlockName"]) and name not in within:
                inner_scale = scale * entity["BlockScale"][2] * entity["BlockOCSNormal"][2]
                yield from elevations(blocks[name], inner_scale, (*within, name))
            elif elevation := own_elevation(entity):
                yield 0.0 if any(entity.GetGeometryRef().GetEnvelope3D()[4:]) else scale * elevation

    with _open(source, explode_blocks=False) as dataset:
        blocks = defaultdict(list)
        for entity in dataset.GetLayerByName("blocks"):
            blocks[entity["Block"]].append(entity)
        if not any(own_elevation(entity) for entities in blocks.values() for entity in entities):
            return None
        return list(elevations(dataset.GetLayerByName("entities"), 1.0, ()))


def _raised(lines: Lines, codes: list[str | None], block_elevations: list[float] | None) -> Lines:
    """Add the header elevations, and give flat lines the Z of 0 that they have in CAD."""
    z, (entities, entity) = np.where(np.isnan(lines.z), 0, lines.z), np.unique(lines.ids, return_inverse=True)
    rise = np.array([_header_elevation(codes[number]) for number in entities.tolist()], float)
    if not rise.any():
        return replace(lines, z=z)
    if block_elevations is None:
        rise[entity[np.logical_or.reduceat(z != 0, lines.first)]] = 0  # the vertices have it already
    elif len(block_elevations) == np.count_nonzero(rise):
        rise[rise != 0] = block_elevations
    else:
        raise RuntimeError("the heights of the polylines in its blocks are unclear. Explode the blocks")
    return replace(lines, z=z + np.repeat(rise[entity], lines.counts))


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
