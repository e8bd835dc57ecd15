"""A first look at a few tiles of a scan: at what size to trace it, and in which ink."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats
from ...core.grid import Window
from ...core.messages import FaultGridError
from ...core.progress import Progress
from ...core.shapes import Lines
from ...geometry.chains import runs_of
from ...geometry.polygons import nodes_within
from ..joining.standing import look_across
from .filters import blurred
from .inks import FOREIGN, find_ink, foreignness, hue_of, usual_pen
from .scan import Scan
from .strokes import Strokes, find_strokes

SAMPLE, SAMPLES = 384, 16  # the side of a tile that is looked at, and how many are
WORKING_WIDTH = 3.0  # pixels; a line much wider is shrunk to about this
NARROW = 1.9  # and a narrower one is doubled
CROWDED = 5.5  # working pixels; if a quarter of the lines are closer, they are traced at the next size up
COARSE = 2.8  # pixels; if a quarter of the contours are closer, a tenth or more of their length is lost
NO_LINES = "The scan shows no lines{}. Check that it is the right layer, and that any mask covers the map."


class Survey(NamedTuple):
    """How a scan is to be traced."""

    scan: Scan
    darkness: float
    hue: Floats
    contour_hue: Floats  # which differs if another ink was asked for


def survey(scan: Scan, colour: Sequence[float] | None, mask: Lines, progress: Progress) -> Survey:
    """Measure the scan's lines and find their ink. The mask is in the picture's cell units."""
    tiles = _busiest(scan, mask)
    samples = [scan.read(tile) for tile in tiles]
    if samples and _is_negative(samples):
        scan, samples = replace(scan, is_negative=True), [255 - each for each in samples]
    progress.reach(0.3)
    if (pen := usual_pen(samples)) is None:
        raise FaultGridError(NO_LINES.format(""))
    scan = replace(scan, shrink=max(1, round(pen.width / WORKING_WIDTH)), zoom=2 if pen.width < NARROW else 1)
    strokes, contour_hue, spacing = _trial(scan, tiles, pen.darkness, progress.part(0.4, 0.7))
    if (
        scan.zoom == 1 and len(spacing) and np.quantile(spacing, 0.25) < CROWDED
    ):  # bold lettering made the lines seem wide
        scan = replace(scan, shrink=scan.shrink - 1) if scan.shrink > 1 else replace(scan, zoom=2)
        strokes, contour_hue, spacing = _trial(scan, tiles, pen.darkness, progress.part(0.7, 1))
    _require_fine_enough(scan, strokes, spacing)
    hue = contour_hue
    if colour is not None and len(scan.bands) == 3:
        paper = np.quantile(np.hstack([each.reshape(3, -1)[:, ::7] for each in samples]), 0.9, axis=1)
        light = 255 - np.array(colour) if scan.is_negative else np.array(colour)
        hue = find_ink(strokes, hue_of(np.maximum(1 - light / np.maximum(paper, 1), 0)))
    return Survey(scan, pen.darkness, hue, contour_hue)


def _trial(
    scan: Scan, tiles: list[Window], darkness: float, progress: Progress
) -> tuple[list[Strokes], Floats, Floats]:
    """Trace some tiles of the picture. Return their strokes, the contours' hue, and distances between the contours."""
    tiles = [Window(*(edge // scan.shrink for edge in tile)) for tile in tiles]
    strokes = list(progress.map(lambda tile: find_strokes(scan, tile, darkness), tiles))
    hue = find_ink(strokes)
    own = (runs_of(each.lines, foreignness(each, hue) < FOREIGN).thinned(3) for each in strokes)
    return strokes, hue, np.concatenate([look_across(each.take(each.lengths > 8), Lines()).distance for each in own])


def _require_fine_enough(scan: Scan, strokes: list[Strokes], spacing: Floats) -> None:
    if len(spacing) < 100 or (usual := float(np.quantile(spacing, 0.25)) * scan.shrink / scan.zoom) >= COARSE:
        return
    # Lines that are closer still cannot be counted, but the coarser the scan, the more they fall to bits.
    lengths = np.concatenate([each.lines.lengths for each in strokes])
    times = int(np.clip(np.ceil(1.2 * lengths.sum() / max(lengths[lengths > 60].sum(), 1)), 2, 8))
    rows, columns = np.multiply(scan.bands.shape[1:], times)
    raise FaultGridError(
        f"The scan is too coarse to trace: many contours are {usual:.1f} pixels apart or less, and run together. "
        f"Scan the map again at {times} times the resolution, about {columns:,} × {rows:,} pixels. Enlarging this "
        "picture will not do."
    )


def tiles_within(scan: Scan, side: int, mask: Lines) -> list[Window]:
    """Return the tiles that a mask, in the picture's cell units, may reach into."""
    tiles = scan.tiles(side) if min(scan.window.shape) > 1 else []
    if not len(mask):
        return tiles
    least, greatest = (bound / scan.shrink for bound in mask.boxes)
    return [
        tile
        for tile in tiles
        if np.any((greatest >= tile.origin - 1).all(axis=1) & (least <= (tile.right, tile.bottom)).all(axis=1))
    ]


def _busiest(scan: Scan, mask: Lines) -> list[Window]:
    """Choose tiles evenly from the busier half, as margins and empty ground say nothing of the contours."""
    tiles = tiles_within(scan, SAMPLE, mask)
    if len(mask) and tiles:
        coarse = nodes_within(
            replace(mask, xy=mask.xy / 16), Window(0, 0, *(size // 16 + 1 for size in scan.window.shape))
        )
        cover = np.array(
            [coarse[t.top // 16 : t.bottom // 16 + 1, t.left // 16 : t.right // 16 + 1].mean() for t in tiles]
        )
        tiles = [tile for tile, share in zip(tiles, cover) if share >= cover.max() / 2]
    if len(tiles) <= SAMPLES:
        return tiles
    rows = (scan.bands[-1, tile.top : tile.bottom : 16, tile.left : tile.right].astype(np.int16) for tile in tiles)
    busy = np.argsort([-np.mean(np.abs(each[:, 3:] - each[:, :-3]) > 40) for each in rows], kind="stable")
    return [tiles[each] for each in busy[np.linspace(0, max(len(tiles) // 3, SAMPLES - 1), SAMPLES).astype(np.int64)]]


def _is_negative(samples: Sequence[np.ndarray]) -> bool:
    """Return whether the lines are light on a dark ground, as on a blueprint."""
    greys = [each.mean(axis=0, dtype=np.float32) for each in samples]
    if np.median(np.concatenate([grey[::4, ::4].ravel() for grey in greys])) > 128:
        return False
    return bool(sum(np.sum((grey - blurred(grey, 12)) ** 3) for grey in greys) > 0)
