"""The area and the volume of a bed in each fault block or polygon, and above each level."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, Integers, Mask, key_of_pair
from ...core.messages import round_step
from ...core.progress import Progress
from ...core.shapes import Lines
from ...geometry.coverage import ROUNDING, Coverage, cover
from ...geometry.polygons import enclosing
from .bed import Bed
from .outlines import outline_ground
from .pieces import Pieces

CURVE_STEPS = 200  # at most
TINY = 4.0  # pixels; a smaller polygon might hold no sample, so it takes its share of each pixel's mean
AREA, VOLUME, UNMAPPED, CROSSED = range(4)


class Curve(NamedTuple):
    """The area and the volume above each of some rising levels."""

    levels: Floats
    area: Floats
    volume: Floats


@dataclass(frozen=True)
class Amounts:
    """What was measured, on the ground. Arrays have an entry for each block or polygon."""

    rings: Lines  # on the map; an id is an entry
    area: Floats
    volume: Floats
    unmapped: Floats
    curve: Curve  # of all together, with ground that polygons share counted once
    all_unmapped: float
    crossed: float  # the area over which the base lies above the top
    shared: float  # the area that is in more than one polygon


class _Tally:
    """Sums pieces by group, and by level."""

    def __init__(self, bed: Bed, contact: float, groups: int) -> None:
        self._contact, self._groups = contact, groups
        lowest, highest = bed.range_of_heights()
        lowest = max(lowest, contact) if np.isfinite(max(lowest, contact)) else highest
        self._step = round_step(max(highest - lowest, 1e-3), CURVE_STEPS)
        first, last = np.floor(np.array([lowest, max(lowest, highest)]) / self._step)
        self._levels = np.arange(first, last + 2) * self._step

    def by_group(self, pieces: Pieces, group: Integers) -> Floats:
        sums = np.zeros((4, self._groups))
        sums[AREA], sums[VOLUME] = (np.bincount(group, each, self._groups) for each in pieces.above(self._contact))
        odd = np.flatnonzero(~(pieces.roof >= pieces.floor))
        pieces, group = pieces.take(odd), group[odd]
        is_missed = pieces.is_unmapped & ~(pieces.roof <= self._contact)
        for row, is_so in ((UNMAPPED, is_missed), (CROSSED, pieces.roof < pieces.floor - self._step / 10)):
            sums[row] = np.bincount(group, pieces.weight * is_so, self._groups)
        return sums

    def by_level(self, pieces: Pieces) -> Floats:
        """Return, between each level and the next, the area, the net weight of roofs over floors, and its moment."""
        floor = np.maximum(pieces.floor, self._contact)
        is_rock = pieces.roof > floor
        weight, count = pieces.weight[is_rock], len(self._levels)
        sums = np.zeros((3, count))
        for sign, z in ((-1, floor[is_rock]), (1, pieces.roof[is_rock])):
            rise = z - self._levels[0]
            band = (rise / self._step).astype(np.int64).clip(0, count - 2)
            sums[1:] += sign * np.array([np.bincount(band, each, count) for each in (weight, weight * rise)])
        sums[0] = np.bincount(band, weight * pieces.is_topmost[is_rock], count)
        return sums

    def curve(self, sums: Floats) -> Curve:
        area, net, moment = np.cumsum(sums[:, ::-1], axis=1)[:, ::-1]
        volume = np.maximum(moment - net * (self._levels - self._levels[0]), 0)
        levels = np.maximum(self._levels, self._contact)
        used = np.flatnonzero(np.abs(sums).any(axis=0))
        some = slice(used[0], used[-1] + 2) if len(used) else slice(0, 1)
        return Curve(levels[some], area[some], volume[some])


def in_blocks(bed: Bed, contact: float, progress: Progress) -> Amounts:
    """Measure each fault block of the top, the greatest volume first."""
    blocks = np.append(bed.ground.blocks, np.int32(0))
    progress.reach(0.05)
    tally, is_within = _Tally(bed, contact, int(blocks.max()) + 1), _within_the_map(bed.top.heights)

    def reduce(pieces: Pieces) -> tuple[Floats, Floats]:
        return tally.by_group(pieces, bed.joined_to(pieces, blocks)), tally.by_level(pieces)

    sums, by_level = bed.measure(reduce, is_within, bed.at_level(contact), progress.part(0.1, 0.8))
    rings = outline_ground(bed, blocks, np.full(sums.shape[1], -np.inf), progress.part(0.8, 1))
    order = 1 + np.argsort(-sums[VOLUME, 1:], kind="stable")
    rings.ids[:] = np.argsort(order)[rings.ids - 1]
    area, volume, unmapped, _ = sums[:, order]
    whole = sums.sum(axis=1)
    return Amounts(
        bed.top.grid.on_map(rings), area, volume, unmapped, tally.curve(by_level), whole[UNMAPPED], whole[CROSSED], 0
    )


def _within_the_map(heights: Floats) -> Mask:
    """Return the pixels that have a value, or one on both sides of them along their row or their column."""
    is_known = ~np.isnan(heights)
    is_within = is_known.copy()
    for known, within in ((is_known, is_within), (is_known.T, is_within.T)) if not is_known.all() else ():
        first, stop = known.argmax(axis=1), (known.shape[1] - known[:, ::-1].argmax(axis=1)) * known.any(axis=1)
        place = np.arange(known.shape[1])
        within[:] |= (place >= first[:, None]) & (place < stop[:, None])
    return is_within


def in_polygons(bed: Bed, polygons: Lines, contact: float, progress: Progress) -> Amounts:
    """Measure the rock under each polygon on the map. Their ids count from 0."""
    grid = bed.top.grid
    rings = grid.in_cells(polygons)
    coverage, sizes = cover(rings, grid.window)
    progress.reach(0.2)
    tally, (changes, depth) = _Tally(bed, contact, len(sizes)), coverage.depth()
    spans = np.diff(changes, prepend=0, append=grid.window.size)

    def reduce(pieces: Pieces) -> tuple[Floats, Floats, Floats]:
        piece, polygon, share = _in_polygons(coverage, rings, sizes, pieces)
        shared_out = pieces._replace(cells=None).take(piece)
        sums = tally.by_group(shared_out.scaled(share), polygon)
        once = pieces.scaled(np.minimum(np.bincount(piece, share, len(pieces.pixel)), 1))
        return sums, tally.by_level(once), tally.by_group(once, np.zeros(len(once.pixel), np.int64))[:, 0]

    wanted = np.repeat(np.append(False, depth > ROUNDING), spans).reshape(grid.window.shape)
    sums, by_level, whole = bed.measure(
        reduce, wanted, bed.at_level(contact), progress.part(0.2, 1), with_anchors=False
    )
    beyond = sizes - np.bincount(coverage.polygon, coverage.share * (coverage.stop - coverage.first), len(sizes))
    beyond = np.where(beyond > 1e-6 * sizes, beyond, 0) * bed.row_areas.mean()
    shared = float(np.maximum(depth - 1, 0) @ spans[1:] * bed.row_areas.mean())
    unmapped, curve = whole[UNMAPPED] + beyond.sum(), tally.curve(by_level)
    return Amounts(polygons, sums[AREA], sums[VOLUME], sums[UNMAPPED] + beyond, curve, unmapped, whole[CROSSED], shared)


def _in_polygons(coverage: Coverage, rings: Lines, sizes: Floats, pieces: Pieces) -> tuple[Integers, Integers, Floats]:
    """Pair pieces with the polygons that they lie in, and return how much of each does."""
    piece, entry = coverage.over(pieces.pixel)
    polygon, share = coverage.polygon[entry], coverage.share[entry]
    if pieces.cells is not None and len(edge := np.flatnonzero((share < 1) & (sizes[polygon] > TINY))):
        point, around = enclosing(rings.take(np.isin(rings.ids, polygon[edge])), pieces.cells[piece[edge]])
        inside = key_of_pair(point, around, len(sizes))
        share[edge] = np.isin(key_of_pair(np.arange(len(edge)), polygon[edge], len(sizes)), inside)
    return piece, polygon, share
