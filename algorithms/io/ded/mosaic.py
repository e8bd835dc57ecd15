"""A DED file's cells to one raster, a strip at a time."""

from __future__ import annotations

import math
from dataclasses import replace
from io import FileIO
from pathlib import Path

import numpy as np

from ...core.arrays import Floats, bilinear
from ...core.grid import Window
from ...core.messages import FaultGridError, counted
from ...core.progress import Progress
from ..rasters import NO_DATA_INT16, writing_raster
from .layout import POST, POSTS_AT_ONCE, Cell, Header, byte_swapped, read_header, read_posts
from .posts import MAX_POSTS, MISPLACEMENT, Axis, Posts, reference

ALIGNED = 2.5 * MISPLACEMENT  # in posts: two cells' bounds may each be misplaced
# A few stray bytes must not fill a disk: past the first size, a raster may be only so many times its cells' posts.
ALWAYS_ALLOWED, MOST_GROWTH = 200_000_000, 100
INTERPOLATED_AT_ONCE = 4_000_000  # posts; each takes several floats
POSTS_SAMPLED = 4096  # to judge the byte order


def import_ded(source: Path, target: Path, progress: Progress) -> None:
    """Write a WGS 84 raster at the file's finest spacing. Finer cells win where cells overlap; gaps are NoData."""
    with source.open("rb", buffering=0) as file:
        header = read_header(file, source.name)
        _check_byte_order(file, header, source.name)
        cells = sorted(_side_by_side(header.cells), key=_coarsest_first)
        posts = _mosaic([cell.posts for cell in cells], source.name)
        pieces = [_Piece(cell, posts) for cell in cells]
        is_whole = len(cells) == 1 or (all(piece.is_aligned for piece in pieces) and header.lowest > NO_DATA_INT16)
        grid, crs_wkt = posts.grid, reference("EPSG:4326").ExportToWkt()
        progress.info(f"Reading {counted(len(cells), 'cell')} into {grid.columns:,} × {grid.rows:,} pixels.")
        if header.spare_bytes:
            progress.warn(f"Ignored {counted(header.spare_bytes, 'byte')} after the last post of {source.name}.")
        kind = {"as_int16": is_whole, "has_no_data": len(cells) > 1}
        with writing_raster(target, grid, crs_wkt, progress.part(0.9, 1), **kind) as writer:
            for strip in grid.window.strips(POSTS_AT_ONCE if is_whole else INTERPOLATED_AT_ONCE):
                writer.write(strip, _assembled(file, pieces, strip, is_whole))
                progress.reach(0.9 * strip.bottom / grid.rows)


class _Piece:
    """A cell's share of the mosaic."""

    def __init__(self, cell: Cell, mosaic: Posts) -> None:
        self._cell, self._mosaic = cell, mosaic
        south, north, fits_rows = _span(cell.posts.latitude, mosaic.latitude)
        west, east, fits_columns = _span(cell.posts.longitude, mosaic.longitude)
        self.window = Window(mosaic.latitude.count - north, west, mosaic.latitude.count - south, east)
        self.is_aligned = fits_rows and fits_columns

    def read(self, file: FileIO, window: Window) -> np.ndarray:
        """Return the heights in a part of this piece's window."""
        if self.is_aligned:
            return read_posts(file, self._cell, window.seen_from(self.window))
        own, wanted = self._cell.posts, self._mosaic.part(window)
        rows = own.latitude.count - 1 - _positions(wanted.latitude, own.latitude)[::-1]
        needed = Window(int(rows[0]), 0, math.ceil(rows[-1]) + 1, own.longitude.count)
        heights = read_posts(file, self._cell, needed)
        return bilinear(heights, rows - needed.top, _positions(wanted.longitude, own.longitude))


def _assembled(file: FileIO, pieces: list[_Piece], strip: Window, is_whole: bool) -> np.ndarray:
    if len(pieces) == 1:
        return pieces[0].read(file, strip)
    heights = np.full(strip.shape, np.int16(NO_DATA_INT16) if is_whole else np.float32(np.nan))
    for piece in pieces:
        if (shared := piece.window.clipped(strip)).size:
            heights[shared.within(strip)] = piece.read(file, shared)
    return heights


def _check_byte_order(file: FileIO, header: Header, name: str) -> None:
    """Refuse heights that fit the header's range only when their bytes are exchanged."""
    first = header.cells[0]
    file.seek(first.offset)
    sample = np.frombuffer(file.read(min(first.posts.size, POSTS_SAMPLED) * POST.itemsize), POST)
    as_stored, exchanged = (
        np.mean((heights >= header.lowest) & (heights <= header.highest)) for heights in (sample, sample.byteswap())
    )
    if as_stored < 0.5 and exchanged == 1:
        raise byte_swapped(name)


def _side_by_side(cells: list[Cell]) -> list[Cell]:
    """Carry longitudes on past 180° where that brings the cells together."""
    starts = np.array([cell.posts.longitude.start for cell in cells])
    widths = np.array([cell.posts.longitude.end for cell in cells]) - starts
    if (starts % 360 + widths).max() - (starts % 360).min() >= (starts + widths).max() - starts.min() - 1:
        return cells
    return [
        replace(cell, posts=replace(cell.posts, longitude=replace(cell.posts.longitude, start=start)))
        for cell, start in zip(cells, (starts % 360).tolist())
    ]


def _coarsest_first(cell: Cell) -> tuple[float, ...]:
    """Order cells so that their order in the file makes no difference."""
    latitude, longitude = cell.posts.latitude, cell.posts.longitude
    return -latitude.step * longitude.step, -latitude.start, -longitude.start


def _mosaic(cells: list[Posts], name: str) -> Posts:
    posts = Posts(_spanning([cell.latitude for cell in cells]), _spanning([cell.longitude for cell in cells]))
    if posts.is_too_large or posts.size > max(ALWAYS_ALLOWED, MOST_GROWTH * sum(cell.size for cell in cells)):
        raise FaultGridError(
            f"{name} would make a raster of {posts.longitude.count:,} × {posts.latitude.count:,} pixels, which is "
            f"mostly empty or above the limit of {MAX_POSTS // 10**6:,} million. Have its cells saved separately."
        )
    return posts


def _spanning(axes: list[Axis]) -> Axis:
    """Extend the finest axis over them all."""
    finest = min(axes, key=lambda axis: (axis.step, axis.start))
    spans = [_span(axis, finest) for axis in axes]
    return finest.part(min(span[0] for span in spans), max(span[1] for span in spans))


def _span(axis: Axis, mosaic: Axis) -> tuple[int, int, bool]:
    """Return the first and stop of the mosaic's posts that an axis spans, and whether they are its own."""
    low, high = (axis.start - mosaic.start) / mosaic.step, (axis.end - mosaic.start) / mosaic.step
    first, last = round(low), round(high)
    is_aligned = last - first + 1 == axis.count and max(abs(low - first), abs(high - last)) <= ALIGNED
    return first, last + 1, is_aligned


def _positions(wanted: Axis, own: Axis) -> Floats:
    return np.clip((wanted.start - own.start + np.arange(wanted.count) * wanted.step) / own.step, 0, own.count - 1)
