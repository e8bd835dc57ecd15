"""Sorting a map with reverse faults into two ordinary maps: that of the upper sheet, and that of the lower.

Both have everything that lies outside the overlaps. Inside one, a contour goes with the wall that it runs on from.
What runs on from neither, such as a well, goes with the sheet that a draft of each puts nearer to it.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ..contours.trimming import LONGEST_STUB, cut_at_barriers
from ..core.arrays import Floats, Integers, Mask, components, least_in_each, length, offsets_of
from ..core.grid import Grid, Window
from ..core.messages import FaultGridError, counted, listing
from ..core.progress import Progress
from ..core.shapes import Lines, Points
from ..faults.fault import LEFT, RIGHT
from ..faults.network import TOUCH, FaultNetwork
from ..framework.horizon import Horizon
from ..geometry.polygons import Cover, enclosing
from ..geometry.segments import SegmentIndex
from .constraints.interface import Draft
from .contour_map import ContourMap

BOTH, UNKNOWN = 0, 2  # beside LEFT and RIGHT, the sides that a datum may be on
DRAFT_CELLS = 40_000  # for each overlap; enough to tell two sheets apart, and quick beside the real run
MOST_DRAFT_CELLS = 1_000_000
DRAFT_MARGIN = 8  # draft cells round the overlaps
ROUNDS = 4  # of drafting; each reaches further into a wide overlap whose contours all run along it
CLEAR = 0.5  # a datum is clearly on a sheet when within this share of the way from it to half-way between them
CRUMB = 0.5  # cells
SAMPLES = 9  # along a contour or an overlap

LEAST_REACH = 24.0  # cells over which the lower map hands back to the upper; a shorter way would show as a kink
REACH_SHARE = 1 / 32  # of the raster's side, if that is more
BLOCK = 8  # cells; nodes are first looked at in squares of this side, as most are out of reach


class Sheets(NamedTuple):
    """Two maps with no overlap, and the side of each overlap that is on top."""

    upper: ContourMap
    lower: ContourMap
    hanging: Integers


class _Sorted(NamedTuple):
    """For each contour piece and then each point: an entry for each overlap that it lies in, with its side there."""

    datum: Integers
    overlap: Integers
    side: Integers


@dataclass(frozen=True)
class _Data:
    """A map with its contours cut at the walls of the overlaps."""

    whole: ContourMap
    network: FaultNetwork
    pieces: Lines  # in cell units

    def sheet(self, sorting: _Sorted, sides: Integers) -> ContourMap:
        """Return the map that has the sheet from these sides in the overlaps."""
        is_kept = np.ones(len(self.pieces) + len(self.whole.points), bool)
        is_kept[sorting.datum[(sorting.side != sides[sorting.overlap]) & (sorting.side != BOTH)]] = False
        return replace(
            self.whole,
            contours=self.network.grid.on_map(_rejoined(self.pieces.take(is_kept[: len(self.pieces)]))),
            points=self.whole.points.take(is_kept[len(self.pieces) :]),
            faults=self.network.faults_of_sheet(sides),
        )

    def samples(self, data: Integers) -> tuple[Integers, Points]:
        """Return places in map units on some data, which are in order, and the position in `data` of each."""
        lines = data[data < len(self.pieces)]
        line = np.repeat(lines, SAMPLES)
        shares = np.tile((np.arange(SAMPLES) + 0.5) / SAMPLES, len(lines))
        on_lines = self.network.grid.on_map(self.pieces.at(line, shares * self.pieces.lengths[line]))
        owner = np.repeat(np.arange(len(data)), np.where(data < len(self.pieces), SAMPLES, 1))
        return owner, Points.joined(on_lines, self.whole.points.take(data[len(lines) :] - len(self.pieces)))


def split_sheets(contour_map: ContourMap, network: FaultNetwork, draft: Draft, progress: Progress) -> Sheets:
    """Give each datum in an overlap to one sheet, and tell from the heights which is on top."""
    grid = network.grid
    data = _Data(contour_map, network, _cut(grid.in_cells(contour_map.contours), network))
    datum, overlap = enclosing(
        network.overlap_rings, np.vstack([data.pieces.midpoints().xy, grid.to_cells(contour_map.points.xy)])
    )
    order = np.argsort(datum, kind="stable")
    sorting = _Sorted(datum[order], overlap[order], np.full(len(datum), UNKNOWN))
    is_piece = sorting.datum < len(data.pieces)
    sorting.side[is_piece] = _by_course(data.pieces, sorting.datum[is_piece], sorting.overlap[is_piece], network)
    by_height = sorting.datum[sorting.side == UNKNOWN]
    left, right = _sort_by_height(data, sorting, draft, progress)
    hanging = _hanging_sides(network, left, right)
    _report(data, sorting, by_height, progress)
    return Sheets(data.sheet(sorting, hanging), data.sheet(sorting, -hanging), hanging)


def _cut(contours: Lines, network: FaultNetwork) -> Lines:
    """Cut at one wall at a time, or what crosses a narrow overlap would be trimmed as having overshot."""
    left, right = (network.sheet_edges(np.full(len(network.overlaps), side)) for side in (LEFT, RIGHT))
    left_corners, right_corners = (walls.xy[np.append(walls.first, walls.last)] for walls in (left, right))
    ends = Lines.between(left_corners, right_corners, np.tile(left.ids, 2))
    for walls in (left, right, ends.take(ends.lengths > TOUCH)):
        contours = cut_at_barriers(contours, walls, network.slip).pieces
    return contours


def _by_course(pieces: Lines, inner: Integers, overlap: Integers, network: FaultNetwork) -> Integers:
    """Return the side from which each piece in an overlap runs on, itself or through others."""
    if not len(inner):
        return inner
    ends = np.column_stack([pieces.first, pieces.last])
    own, entry = ends[inner].ravel(), np.repeat(np.arange(len(inner)), 2)
    wall = _wall_at(pieces.xy[own], overlap[entry], network)
    # Heights are set far apart along a third axis, so that only ends of one height are near each other.
    stub = LONGEST_STUB * network.slip
    level = np.unique(pieces.z[ends.ravel()], return_inverse=True)[1] * 2 * stub
    places = np.column_stack([pieces.xy[ends.ravel()], level])
    own_places = places.reshape(-1, 2, 3)[inner].reshape(-1, 3)
    near = KDTree(own_places).sparse_distance_matrix(KDTree(places), stub, output_type="ndarray")
    end, other, gap = near["i"], near["j"], near["v"]  # every end of an inner piece, with each end near it
    is_outside = ~np.isin(
        other // 2 * len(network.overlaps) + overlap[entry[end]], inner * len(network.overlaps) + overlap
    )
    came_by = _wall_at(places[other, :2], overlap[entry[end]], network)
    runs_on = is_outside & (wall[end] != 0) & (came_by != 0)

    contour = _contours_among(own_places, np.flatnonzero(wall == 0), overlap, network)
    # The least gap by which each contour runs on from the left, and from the right.
    gaps = np.full((2, contour.max() + 1), np.inf)
    np.minimum.at(gaps, ((came_by == RIGHT)[runs_on].astype(np.int64), contour[entry[end[runs_on]]]), gap[runs_on])
    cases = [gaps.max(axis=0) < TOUCH / 100, gaps[0] < gaps[1], gaps[1] < gaps[0]]
    return np.select(cases, [BOTH, LEFT, RIGHT], UNKNOWN)[contour]


def _contours_among(ends: Floats, loose: Integers, overlap: Integers, network: FaultNetwork) -> Integers:
    """Number pieces so that those whose loose ends meet, other than at another fault, are one contour.

    `ends` has the x, y and level of both ends of each piece in turn.
    """
    others = SegmentIndex(network.grid.in_cells(network.apart_from_overlaps.lines), network.slip)
    loose = np.delete(loose, others.nearest(ends[loose, :2]).point)
    links = loose[KDTree(ends[loose]).query_pairs(LONGEST_STUB * network.slip, output_type="ndarray")] // 2
    return components(len(overlap), links[overlap[links[:, 0]] == overlap[links[:, 1]]])


def _wall_at(xy: Floats, overlap: Integers, network: FaultNetwork) -> Integers:
    """Return whether each place is at the LEFT or the RIGHT wall of its overlap, or 0 at neither."""
    walls = network.overlap_walls
    near = SegmentIndex(walls, network.slip + TOUCH).within_reach(xy)
    near = near.take(walls.owner[near.segment] // 2 == overlap[near.point])
    near = near.take(least_in_each(near.point, near.distance))
    sides = np.zeros(len(xy), np.int64)
    sides[near.point] = np.where(walls.owner[near.segment] % 2, RIGHT, LEFT)
    return sides


def _sort_by_height(data: _Data, sorting: _Sorted, draft: Draft, progress: Progress) -> list[Horizon]:
    """Settle the UNKNOWN sides in place, the clearest first. Return drafts of the left and the right sheets."""
    grid, drafts = _draft_grid(data), []
    for rounds_left in reversed(range(ROUNDS)):
        maps = [data.sheet(sorting, np.full(len(data.network.overlaps), side)) for side in (LEFT, RIGHT)]
        if not all(len(each.contours) or len(each.points) for each in maps):
            raise FaultGridError(
                "All the data lie between the cutoffs of reverse faults, so nothing tells the sheets apart. Add "
                "contours or points outside them, and check that the polygons are not the fault blocks."
            )
        maps = [replace(each, contours=each.contours.thinned(grid.pixel_width / 2), boundary=Lines()) for each in maps]
        drafts = [draft(each, grid, progress.unseen()) for each in maps]
        unknown = np.flatnonzero(sorting.side == UNKNOWN)
        if len(unknown):
            leaning = _leaning(*data.samples(sorting.datum[unknown]), drafts)
            is_clear = np.abs(np.abs(leaning) - 1) < CLEAR
            is_settled = is_clear | (not rounds_left or not is_clear.any())
            sorting.side[unknown[is_settled]] = np.where(leaning > 0, LEFT, RIGHT)[is_settled]
        if not np.any(sorting.side == UNKNOWN):
            break
    return drafts


def _leaning(owner: Integers, samples: Points, drafts: list[Horizon]) -> Floats:
    """Return where each datum lies between the drafts: 1 on the left sheet, and -1 on the right."""
    left, right = (_heights_at(each, samples.xy) for each in drafts)
    # A well that meets both sheets has one top on each, however far off the drafts are.
    place = np.unique(samples.xy, axis=0, return_inverse=True)[1].ravel()
    mean = (np.bincount(place, samples.z) / np.bincount(place))[place]
    half_way = np.where(np.abs(mean - samples.z) > 1e-6, mean, (left + right) / 2)
    half_throw = np.nan_to_num(left - right) / 2
    agreement = np.bincount(owner, np.nan_to_num(samples.z - half_way) * half_throw)
    spread = np.bincount(owner, half_throw**2)
    only_known = np.sign(np.bincount(owner, np.isnan(right).astype(np.int64) - np.isnan(left)))
    return np.divide(agreement, spread, out=only_known, where=spread > 0)


def _hanging_sides(network: FaultNetwork, left: Horizon, right: Horizon) -> Integers:
    """Return each hanging wall: the side that is higher along its middle or, failing that, the one with data."""
    middles = network.grid.to_map(np.vstack([each.strand.middle(4 * SAMPLES + 2)[1:-1] for each in network.overlaps]))
    on_left, on_right = (_heights_at(each, middles).reshape(len(network.overlaps), -1) for each in (left, right))
    above = np.nansum(on_left - on_right, axis=1)
    return np.where(np.where(above == 0, ~np.isnan(on_left).all(axis=1), above > 0), LEFT, RIGHT)


def _heights_at(draft: Horizon, xy: Floats) -> Floats:
    return draft.planes_at(draft.grid.to_cells(xy)).height


def _draft_grid(data: _Data) -> Grid:
    """Lay a coarse grid over the overlaps, wherever the raster may lie, as far as the data go."""
    grid, corners = data.network.grid, data.whole.data_corners
    rings = np.clip(grid.to_map(data.network.overlap_rings.xy), corners.min(axis=0), corners.max(axis=0))
    cells = min(DRAFT_CELLS * len(data.network.overlaps), MOST_DRAFT_CELLS)
    pixel = max(grid.pixel_width, float(np.ptp(corners, axis=0).max() / np.sqrt(cells)))
    return Grid.around(rings, pixel, DRAFT_MARGIN, grid.ground_scale)


def _rejoined(pieces: Lines) -> Lines:
    """Mend the cuts between pieces of one sheet, and drop the crumbs where a contour wavers over a wall."""
    runs_on: Mask = np.zeros(len(pieces), bool)
    apart = length(pieces.xy[pieces.first[1:]] - pieces.xy[pieces.last[:-1]])
    runs_on[1:] = (np.diff(pieces.ids) == 0) & (apart < TOUCH / 100)
    counts = np.bincount(np.cumsum(~runs_on) - 1, pieces.counts - runs_on).astype(np.int64)
    xy, z = (np.delete(values, pieces.first[runs_on], axis=0) for values in (pieces.xy, pieces.z))
    lines = Lines(xy, z, offsets_of(counts), pieces.ids[~runs_on])
    is_cut = np.isin(lines.ids, lines.ids[1:][np.diff(lines.ids) == 0])
    return lines.take(~(is_cut & (lines.lengths < CRUMB)))


def _report(data: _Data, sorting: _Sorted, by_height: Integers, progress: Progress) -> None:
    labels, count = [overlap.fault.label for overlap in data.network.overlaps], len(data.pieces)
    progress.info(f"The horizon overlaps itself at the reverse faults {listing(labels)}.")
    contours, points = by_height[by_height < count], by_height[by_height >= count] - count
    for noun, ids in (("contour", data.pieces.ids[contours]), ("point", data.whole.points.ids[points])):
        if len(ids := np.unique(ids)):
            progress.info(
                f"Gave {counted(len(ids), noun)} in an overlap to the sheet nearer in height: {listing(ids)}."
            )
    shared = np.flatnonzero(np.diff(sorting.datum) == 0)
    if len(shared):
        names = listing(labels[overlap] for overlap in sorting.overlap[np.append(shared, shared + 1)])
        progress.warn(
            f"The overlaps of {names} lie over each other, so there are three sheets or more. Only the top and the "
            "bottom ones are gridded there."
        )


class Overlay:
    """Where the lower map is needed, and how much of it each node takes."""

    def __init__(self, network: FaultNetwork, hanging: Integers, boundary: Lines) -> None:
        self._grid = grid = network.grid
        self._reach = max(LEAST_REACH, REACH_SHARE * np.sqrt(grid.window.size))
        (left, top), (right, bottom) = (
            bound(network.overlap_rings.xy, axis=0).astype(np.int64).tolist() for bound in (np.min, np.max)
        )
        self.window = Window(top, left, bottom, right).grown(int(self._reach) + 2).clipped(grid.window)
        self._inside = Cover(network.overlap_rings, grid.window)
        self._boundary = Cover(grid.in_cells(boundary), grid.window) if len(boundary) else None
        self._front, self._back = (KDTree(network.sheet_edges(sides).resampled(1).xy) for sides in (hanging, -hanging))

    @property
    def grid(self) -> Grid:
        """The part of the raster for which the lower map is needed."""
        return self._grid.part(self.window)

    def join(self, strip: Window, upper: Floats, lower: Floats) -> Floats:
        """Blend the lower map's heights, on `grid`, into a strip of the upper's in place. Return its lower sheet."""
        footwall = np.full(strip.shape, np.nan, np.float32)
        part = strip.clipped(self.window)
        if part.size:
            above, below = upper[part.within(strip)], lower[part.within(self.window)]
            is_inside = self._inside.mask(part)
            is_wanted = is_inside & self._boundary.mask(part) if self._boundary else is_inside
            footwall[part.within(strip)][is_wanted] = below[is_wanted]
            row, column = np.nonzero(self._is_near(part) & ~is_inside & ~np.isnan(below))
            shares = self._shares(np.column_stack([column, row]) + part.origin)
            above[row, column] += shares * (below[row, column] - above[row, column])
        return footwall

    def _is_near(self, part: Window) -> np.ndarray:
        rows, columns = (np.arange(side) // BLOCK for side in part.shape)
        blocks = np.stack(np.meshgrid(np.arange(columns[-1] + 1), np.arange(rows[-1] + 1)), axis=-1)
        distance = self._front.query((blocks + 0.5) * BLOCK + part.origin, distance_upper_bound=self._reach + BLOCK)[0]
        return np.isfinite(distance)[rows[:, None], columns]

    def _shares(self, nodes: Floats) -> Floats:
        """Return 1 at the upper sheet's edge, levelling off to 0 at the lower one's and at the end of the reach."""
        front, back = (edge.query(nodes)[0] for edge in (self._front, self._back))
        fade = np.cos(np.pi / 2 * np.minimum(front / self._reach, 1)) ** 2
        return fade * back**4 / (front**4 + back**4 + 1e-12)
