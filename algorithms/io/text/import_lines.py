"""Reading a file of lines in whichever format it has."""

from __future__ import annotations

from codecs import BOM_UTF8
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
from . import bln, irap, zmap
from .rows import Vertices, split_rows

LARGEST_FILE = 1_000_000_000  # bytes; reading takes about five times the file in memory
IRAP_EXTENSIONS = (".pol", ".irap", ".lin")
PLAIN_SPELLINGS = {"\r\n": "\n", "\r": "\n", "\N{MINUS SIGN}": "-", "\N{NO-BREAK SPACE}": " "}
FORMATS = "Surfer BLN, ZMap+ lines or IRAP/RMS polygons"


class NamedLines(NamedTuple):
    """Lines whose ids index their names, which are "" where the file has none."""

    lines: Lines
    names: np.ndarray
    format_title: str


def read_lines(path: Path, progress: Progress) -> NamedLines:
    """Read a file. A level line has its height at every vertex, and a null height is NaN."""
    title, vertices = _read_vertices(path, _read_text(path), progress)
    is_break = _is_null_place(vertices.xy)
    first = np.flatnonzero((vertices.starts_line | np.roll(is_break, 1)) & ~is_break)
    ids = np.searchsorted(np.flatnonzero(vertices.starts_line), first, "right") - 1
    first -= np.searchsorted(np.flatnonzero(is_break), first)
    xy, z = vertices.xy.compress(~is_break, axis=0), vertices.z[~is_break]
    lines = Lines(xy, np.where(is_null_marker(z), np.nan, z), np.append(first, len(z)), ids)
    lines = keeping(lines, lines.counts > 1, f"{path.name} holds no line of two or more vertices.", progress)
    level = np.repeat(levels(lines), lines.counts)
    lines = replace(lines, z=np.where(np.isnan(level), lines.z, level))
    return NamedLines(lines, _decoded(vertices.names, path.name, progress), title)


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


def _read_text(path: Path) -> bytes:
    """Return the file's bytes with plain line breaks, and one more at each end."""
    if not path.is_file():
        raise FaultGridError(f"There is no file {path}. Choose one of {FORMATS}.")
    if path.stat().st_size > LARGEST_FILE:
        raise FaultGridError(f"{path.name} is over the limit of {LARGEST_FILE / 1e9:g} GB. Export it in parts.")
    text = b"\n".join([b"", path.read_bytes().removeprefix(BOM_UTF8), b""])
    if b"\0" in text:
        raise FaultGridError(f"{path.name} is binary or UTF-16. Export it as ASCII, or save it as UTF-8.")
    for typed, plain in PLAIN_SPELLINGS.items():
        if typed.encode()[0] in text:  # one byte is found far sooner than several
            text = text.replace(typed.encode(), plain.encode())
    return text


def _read_vertices(path: Path, text: bytes, progress: Progress) -> tuple[str, Vertices]:
    """Tell the format from the content, since .dat and .txt are used for all three."""
    if zmap.has_header(text):
        return "ZMap+", zmap.read_zmap(path.name, text, progress)
    rows, extension = split_rows(path.name, text, progress), path.suffix.lower()
    if not len(rows):
        raise FaultGridError(f"No row of {path.name} starts with a number. Choose a file of {FORMATS}.")
    if text.startswith(b"\nDSAA") or (rows.column(0)[0] == irap.GRID_MARK and rows.counts[0] > 3):
        raise FaultGridError(f"{path.name} is a grid, not lines. Choose a file of {FORMATS}.")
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


def shells_of(rings: Lines, names: np.ndarray) -> Integers:
    """Return each ring's outer ring. One inside another of the same name and height is a hole in it."""
    return outer_rings(rings, names, np.nan_to_num(levels(rings), nan=HUGE))
