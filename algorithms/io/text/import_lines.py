"""Reading a file of lines in whichever format it has."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, Integers, Mask, offsets_of
from ...core.messages import FaultGridError, counted, listing, place
from ...core.progress import Progress
from ...core.shapes import Lines
from ...geometry.polygons import outer_rings
from ..typed_numbers import HUGE, NULL_MARKERS, is_null_marker
from . import bln, charisma, irap, openworks, zmap
from .comments import stated_crs, states_time
from .import_grid import refuse_grid
from .rows import Vertices, split_rows
from .source import read_text

IRAP_EXTENSIONS = (".pol", ".irap", ".lin")
FORMATS = "Surfer BLN, ZMap+ lines, IRAP/RMS or OpenWorks polygons, or Charisma or OpenWorks fault sticks"
MARKED_FORMATS = [
    ("OpenWorks polygons", openworks.has_polygons, openworks.read_polygons),
    ("Charisma fault sticks", charisma.has_sticks, charisma.read_sticks),
    ("ZMap+", zmap.has_header, zmap.read_zmap),
    ("OpenWorks fault sticks", openworks.has_sticks, openworks.read_sticks),
]


class NamedLines(NamedTuple):
    """Lines whose ids index the other arrays. A name is "" where the file has none."""

    lines: Lines
    names: np.ndarray
    format_title: str
    holds: str  # "lines", "polygons" or "sticks", as the file says
    is_time: Mask
    may_be_hole: Mask
    crs: str  # such as "EPSG:23031"; "" if the file names none


def read_lines(path: Path, progress: Progress) -> NamedLines:
    """Read a file. A level line has its height at every vertex, and a null height is NaN."""
    refuse_grid(path)
    text = read_text(path)
    title, vertices = _read_vertices(path, text, progress)
    is_break = _is_null_place(vertices.xy)
    first = np.flatnonzero((vertices.starts_line | np.roll(is_break, 1)) & ~is_break)
    ids = np.searchsorted(np.flatnonzero(vertices.starts_line), first, "right") - 1
    first -= np.searchsorted(np.flatnonzero(is_break), first)
    xy, z = vertices.xy.compress(~is_break, axis=0), vertices.z[~is_break]
    lines = Lines(xy, np.where(is_null_marker(z), np.nan, z), np.append(first, len(z)), ids)
    lines = keeping(lines, lines.counts > 1, f"{path.name} holds no line of two or more vertices.", progress)
    level = np.repeat(levels(lines), lines.counts)
    lines = replace(lines, z=np.where(np.isnan(level), lines.z, level))
    names = _decoded(vertices.names, path.name, progress)
    is_time = np.broadcast_to(vertices.is_time | states_time(text), len(names))
    if is_time[lines.ids].any():
        lines = _with_time(lines, is_time[lines.ids], vertices.holds, path.name, progress)
    may_be_hole = np.broadcast_to(vertices.may_be_hole, len(names))
    return NamedLines(lines, names, title, vertices.holds, is_time, may_be_hole, stated_crs(text))


def _with_time(lines: Lines, is_time: Mask, holds: str, file_name: str, progress: Progress) -> Lines:
    """A polygon is whole without its times, which would pass for depths. A stick or a contour is not."""
    said = f"{file_name} says that its Z is seismic time, not depth"
    if holds == "polygons":
        progress.warn(
            f"{said}, so the times were left out. The polygons are right in plan, which is all that gridding needs."
        )
        return replace(lines, z=np.where(is_time[lines.owner], np.nan, lines.z))
    progress.warn(
        f'{said}. It is kept as Z, with "time" in the field "domain". Convert it before using it as a height.'
    )
    return lines


def levels(lines: Lines) -> Floats:
    """Return each line's height; NaN where it slopes or has none."""
    least, greatest = np.fmin.reduceat(lines.z, lines.first), np.fmax.reduceat(lines.z, lines.first)
    return np.where(least == greatest, least, np.nan)


def keeping(lines: Lines, is_kept: Mask, if_none: str, progress: Progress) -> Lines:
    """Return the lines that have enough vertices, and report the others. `if_none` starts the error for none."""
    if not is_kept.any():
        raise FaultGridError(f"{if_none} Check that it is the right file.")
    if len(skipped := lines.xy[lines.first[~is_kept]]):
        places = listing(map(place, skipped.tolist()))
        progress.warn(f"Skipped {counted(len(skipped), 'line')} with too few vertices, at {places}.")
    return lines.take(is_kept)


def _read_vertices(path: Path, text: bytes, progress: Progress) -> tuple[str, Vertices]:
    """Tell the format from the content, since .dat and .txt are used for all of them."""
    for title, is_format, read in MARKED_FORMATS:
        if is_format(text):
            return title, read(path.name, text, progress)
    rows, extension = split_rows(path.name, text, progress), path.suffix.lower()
    if not len(rows):
        raise FaultGridError(f"No row of {path.name} starts with a number. Choose a file of {FORMATS}.")
    top = rows.take(slice(2))
    may_be_bln = bln.could_be_headers(top)[0] and np.isnan(top.column(2)[0]) and 0 < top.column(0)[0] < len(rows)
    # A first row such as "5 1" could be a vertex too.
    is_plainly_bln = may_be_bln and (top.counts[0] != 2 or top.counts[-1] != 2)
    has_ends = irap.ends_line(rows).any()
    if extension == ".bln" or is_plainly_bln or (may_be_bln and not has_ends):
        return "Surfer BLN", bln.read_bln(rows)
    if not has_ends and extension not in IRAP_EXTENSIONS:
        raise FaultGridError(
            f"Nothing in {path.name} says where a line ends: it has no BLN counts, ZMap+ header or rows of 999. If it "
            'is one line, end its name in .pol. If it holds points, use "Add Delimited Text Layer".'
        )
    return "IRAP", irap.read_irap(rows, progress)


def _is_null_place(xy: Floats) -> Mask:
    """Return which rows stand for no place. A pair such as 999, 999 is a place if the map reaches it."""
    x, y = xy.T
    is_null = ~((np.abs(x) < HUGE) & (np.abs(y) < HUGE))
    marked = np.flatnonzero(x == y)
    marked = marked[np.isin(x[marked], [irap.NULL, *NULL_MARKERS])]
    if len(marked):
        is_null[marked] = True
        if len(real := xy[~is_null]):
            margin = np.ptp(real, axis=0).max() / 2
            is_beyond = (xy[marked] < real.min(axis=0) - margin) | (xy[marked] > real.max(axis=0) + margin)
            is_null[marked] = is_beyond.any(axis=1)
    return is_null


def _decoded(names: np.ndarray, file_name: str, progress: Progress) -> np.ndarray:
    """Bytes that are not UTF-8 are spelt out, so that different names stay different."""
    distinct, index = np.unique(names, return_inverse=True)
    # Surfer may follow a name with a second one.
    raw = [name.partition(b'"')[0].strip() for name in distinct.tolist()]
    texts = [name.decode(errors="backslashreplace") for name in raw]
    if garbled := [text for text, name in zip(texts, raw) if text.encode() != name]:
        progress.warn(f"These names are not UTF-8: {listing(garbled)}. To read them, save {file_name} as UTF-8.")
    return np.array(texts, object)[index]


def closed(lines: Lines, file_name: str, progress: Progress) -> Lines:
    """Return the lines as rings, without those too short to make one."""
    is_open = ~lines.is_closed
    at, first = lines.offsets[1:][is_open], lines.first[is_open]
    xy, z = np.insert(lines.xy, at, lines.xy[first], axis=0), np.insert(lines.z, at, lines.z[first])
    rings = Lines(xy, z, offsets_of(lines.counts + is_open), lines.ids)
    is_ring = rings.counts > 3
    rings = keeping(
        rings, is_ring, f"{file_name} holds no polygon of three or more corners. Read it as lines.", progress
    )
    if count := int(np.sum(is_open & is_ring)):
        progress.info(f"Closed {counted(count, 'polygon')} whose first point was not repeated.")
    return rings


def shells_of(rings: Lines, names: np.ndarray, may_be_hole: Mask | bool = True) -> Integers:
    """Return each ring's outer ring. One inside another of the same name and height is a hole in it."""
    outer = outer_rings(rings, names, np.nan_to_num(levels(rings), nan=HUGE))
    return np.where(may_be_hole, outer, np.arange(len(rings)))
