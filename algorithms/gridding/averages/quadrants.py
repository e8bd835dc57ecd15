"""The four-quadrant weighted average of Nie and Gao (2009)."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from ...core.arrays import Floats, Integers, Mask, as_complex, length, ranges
from ...core.grid import Window
from ...core.progress import Progress
from ...core.shapes import Lines, Points
from ...geometry.crossings import ALONG_COLUMNS, ALONG_ROWS, cross_uneven_lanes
from ...geometry.sight import Obstacles
from ..tidying import Scene
from .distance import cell_shape
from .growth import Growth, Seeds, exits_of

MAX_CELLS = 50_000_000  # the whole grid is held in memory, at up to 80 bytes a cell
IN_THE_CIRCLE = 10  # samples, on average, as it starts
CIRCLES = (6, 12)  # how many samples the circle holds as it grows round a node that is short of points
FAR_SPACING = 0.02  # of a contour's distance from the raster: how far apart its samples may be
NODES_A_JOB = 1 << 15  # keeps the temporary arrays in the processor's cache
COINCIDENT = 1e-6  # cells; keeps the weight of a sample that lies on a node finite
BIN_BITS = 2  # barrier vertices are counted in squares of 2**BIN_BITS cells; larger leaves more lines of sight to test

QUADRANTS = ((1, 1), (1, -1), (-1, 1), (-1, -1))  # the signs of x and y from a sample to the node
WIDENING = 1.15  # from one lane to the next outside the raster; more is quicker, but tells far samples apart less well
NONE = -1  # in place of a sample; it picks the last position, which is out of all reach
FAR = 1e18
LAST_KEY = np.iinfo(np.int64).max  # sorts last, and stands for NONE
DIAGONALS_A_REPORT = 64
SAMPLES_AT_ONCE = 1 << 17  # bounds the wait for Cancel


def quadrant_average(scene: Scene, progress: Progress) -> Floats:
    """Return the mean, weighted by 1/d², of the nearest point in each quadrant and of those next to them.

    A circle starts at πR² = 10·A/N, for N points on an area A, and each quadrant's runner-up counts if it lies within.
    The circle grows until it holds five points, and one in each quadrant that has any.
    Contours give a point for each cell of their length. Points behind a barrier are not used.
    A node that sees none takes the value of the nearest node that does, and is NaN if it can reach none.
    """
    lattice = SearchGrid.of(scene)
    average = _Average(scene, lattice, progress.part(0, 0.6))
    heights = np.empty(lattice.east.shape, np.float32)
    whole = Window(0, 0, *heights.shape)
    strips = whole.strips(NODES_A_JOB)
    for strip, values in zip(strips, progress.part(0.6, 0.97).map(average.over, strips)):
        heights[strip.within(whole)] = values
    _fill_blind_spots(heights, lattice, cell_shape(scene), progress.part(0.97, 1))
    progress.reach(1)
    return np.ascontiguousarray(heights[lattice.raster.within(whole)])


def _samples(scene: Scene, progress: Progress) -> Points:
    """Return the points, and evenly spaced ones along the contours."""
    contours, raster = scene.contours, scene.grid.window
    if not len(contours):
        return scene.points
    least, greatest = contours.boxes
    away = length(np.maximum(np.maximum(least - (raster.right, raster.bottom), -greatest), 0))
    counts = np.maximum(np.round(contours.lengths / np.maximum(away * FAR_SPACING, 1)), 1).astype(np.int64)
    line, step = ranges(0, counts)
    spacing = contours.lengths / counts

    def sample(start: int) -> Points:
        part = slice(start, start + SAMPLES_AT_ONCE)
        return contours.at(line[part], (step[part] + 0.5) * spacing[line[part]])

    return Points.joined(scene.points, *progress.map(sample, range(0, len(line), SAMPLES_AT_ONCE)))


class _Average:
    """Chooses and weighs each node's samples."""

    def __init__(self, scene: Scene, lattice: SearchGrid, progress: Progress) -> None:
        samples = _samples(scene, progress.part(0, 0.1))
        self._lattice, self._xy, self._cell = lattice, samples.xy, cell_shape(scene)
        self._heights = np.append(samples.z, 0)
        area = np.prod([np.ptp(along) + 1 for along in samples.xy.T]) * np.prod(self._cell)
        self._radius = float(np.sqrt(IN_THE_CIRCLE * area / len(samples) / np.pi))
        self._barriers, self._has_barriers = Obstacles(scene.barriers, scene.barriers.segments), len(scene.barriers) > 0
        # The tree is built in one long call, which Cancel must not wait for.
        builder = ThreadPoolExecutor(1)
        tree = builder.submit(cKDTree, samples.xy * self._cell, balanced_tree=False)
        builder.shutdown(wait=False)
        search = QuadrantSearch(lattice, samples.xy, self._cell, self._barriers, progress)
        self._places = search.places
        stages = np.linspace(0.1, 0.95, len(QUADRANTS) + 1)
        self._found = [
            search.nearest_two(signs, progress.part(*stages[i : i + 2])) for i, signs in enumerate(QUADRANTS)
        ]
        self._tree = tree.result()
        self._bins = [np.append(index >> BIN_BITS, 0).astype(np.int32) for index in (search.row, search.column)]
        self._vertices = _summed_vertices(scene, lattice)

    def over(self, strip: Window) -> Floats:
        """Return the heights on some whole rows of the lattice."""
        row, column = (index.ravel() for index in np.mgrid[strip.top : strip.bottom, strip.left : strip.right])
        x, y = self._lattice.x[column], self._lattice.y[row]
        node, place = x + 1j * y, (x * self._cell[0] + y * (self._cell[1] * 1j)).astype(np.complex64)
        found = np.stack([pair[:, strip.top : strip.bottom] for pair in self._found], axis=1).reshape(2, 4, -1)
        if self._has_barriers:
            found[self._is_hidden(found, node, self._may_be_hidden(found, row, column))] = NONE
        nearest, spare = found
        moves_up = nearest == NONE
        nearest[moves_up], spare[moves_up] = spare[moves_up], NONE
        chosen = np.concatenate([nearest, np.full((1, len(node)), NONE, np.int32)])
        self._top_up(chosen, spare, place)

        # A node that was handed nothing is left to take its neighbours' height.
        short = np.flatnonzero((chosen == NONE).any(axis=0) & (chosen != NONE).any(axis=0))
        for count in CIRCLES:
            if len(short):
                chosen[:, short] = self._from_circle(chosen[:, short], count, node[short], place[short])
                short = short[(chosen[:, short] == NONE).any(axis=0)]

        # Runners-up that the topping up has left count too, if they lie in the circle as it starts.
        is_left = (np.abs(self._places.take(spare) - place) <= self._radius) & (spare != chosen[:, None]).all(axis=0)
        chosen = np.concatenate([chosen, np.where(is_left, spare, NONE)])
        weights = (chosen != NONE) / np.maximum(np.abs(self._places.take(chosen) - place), COINCIDENT) ** 2
        total = weights.sum(axis=0, dtype=float)
        heights = (weights * self._heights.take(chosen)).sum(axis=0) / np.where(total > 0, total, np.nan)
        return heights.reshape(strip.shape)

    def _top_up(self, chosen: Integers, spare: Integers, place: np.ndarray) -> None:
        """Fill each node's empty slots with its nearest spare samples."""
        distance = np.abs(self._places.take(spare) - place)
        for slot in chosen[::-1]:
            empty = np.flatnonzero(slot == NONE)
            best = distance[:, empty].argmin(axis=0), empty
            slot[empty] = np.where(distance[best] < FAR / 2, spare[best], NONE)
            distance[best] = FAR

    def _from_circle(self, chosen: Integers, count: int, node: np.ndarray, place: np.ndarray) -> Integers:
        """Top up from those of the nearest few samples that are in sight."""
        _, found = self._tree.query(np.column_stack([place.real, place.imag]), count)
        spare = np.ascontiguousarray(found.T, np.int32)
        spare[(spare == len(self._xy)) | (spare == chosen[:, None]).any(axis=0)] = NONE
        if self._has_barriers:
            spare[self._is_hidden(spare, node, spare != NONE)] = NONE
        self._top_up(chosen, spare, place)
        return chosen

    def _may_be_hidden(self, sample: Integers, row: Integers, column: Integers) -> Mask:
        """A sample handed on along open links is in sight unless a barrier ends or turns in the box between."""
        top, bottom = _span(self._bins[0].take(sample), row)
        left, right = _span(self._bins[1].take(sample), column)
        table, width = self._vertices.ravel(), self._vertices.shape[1]
        top, bottom = top * width, bottom * width
        inside = (
            table.take(bottom + right) - table.take(bottom + left) - table.take(top + right) + table.take(top + left)
        )
        return (inside > 0) & (sample != NONE)

    def _is_hidden(self, sample: Integers, node: np.ndarray, doubtful: Mask) -> Mask:
        which = np.flatnonzero(doubtful)
        hidden = np.zeros(sample.shape, bool)
        hidden.ravel()[which] = self._barriers.hide(self._xy, sample.ravel()[which], node[which % len(node)])
        return hidden


def _span(bins: Integers, lane: Integers) -> tuple[Integers, Integers]:
    """Return the start and stop of the bins from some to those of some lanes."""
    others = (lane >> BIN_BITS).astype(np.int32)
    return np.minimum(bins, others), np.maximum(bins, others) + 1


def _summed_vertices(scene: Scene, lattice: SearchGrid) -> Integers:
    """Return how many of the barriers' vertices lie above and left of each bin."""
    counts = np.zeros([(size >> BIN_BITS) + 2 for size in lattice.east.shape], np.int32)
    row, column = lattice.cells_of(scene.barriers.xy)
    np.add.at(counts, ((row >> BIN_BITS) + 1, (column >> BIN_BITS) + 1), 1)
    return counts.cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32)


def _fill_blind_spots(heights: Floats, lattice: SearchGrid, cell: tuple[float, float], progress: Progress) -> None:
    is_blind = np.isnan(heights).ravel()
    if not is_blind.any():
        return
    exits = exits_of(lattice.east, lattice.south)
    progress.check()
    growth = Growth(exits, cell)
    growth.distance[~is_blind] = 0
    progress.check()
    columns = heights.shape[1]
    is_beside = np.any([np.roll(is_blind, shift) for shift in (1, -1, columns, -columns)], axis=0)
    shore = np.flatnonzero(is_beside & ~is_blind)
    growth.grow([Seeds.of(shore, np.zeros(len(shore)), heights.take(shore))], progress)
    heights.ravel()[is_blind] = growth.height[is_blind]


@dataclass(frozen=True)
class SearchGrid:
    """The raster's nodes, with ever wider lanes round them out to the edge of the data."""

    x: Floats
    y: Floats
    raster: Window  # among the lattice's own rows and columns
    east: Mask  # open links
    south: Mask

    @classmethod
    def of(cls, scene: Scene) -> SearchGrid:
        """Lay out the lanes, and cut the links that barriers cross."""
        grid, domain = scene.grid, scene.domain
        x, y = _lanes(grid.columns, domain.left, domain.right), _lanes(grid.rows, domain.top, domain.bottom)
        top, left = int(np.searchsorted(y, 0)), int(np.searchsorted(x, 0))
        east, south = _open_links(scene.barriers, x, y, ALONG_ROWS), _open_links(scene.barriers, y, x, ALONG_COLUMNS)
        return cls(x, y, Window(top, left, top + grid.rows, left + grid.columns), east, south)

    def cells_of(self, xy: Floats) -> tuple[Integers, Integers]:
        """Return the row and column of the node before each point."""
        row, column = np.searchsorted(self.y, xy[:, 1], "right"), np.searchsorted(self.x, xy[:, 0], "right")
        return np.clip(row - 1, 0, len(self.y) - 2), np.clip(column - 1, 0, len(self.x) - 2)


def _open_links(barriers: Lines, along: Floats, across: Floats, axis: int) -> Mask:
    """Return whether each node's link to the next along its lane is free of barriers, on uneven lanes."""
    _, lane, position = cross_uneven_lanes(barriers, across, axis)
    is_open = np.ones((len(across), len(along)), bool)
    is_open[lane, np.searchsorted(along, position, "right") - 1] = False
    is_open[:, -1] = False
    return np.ascontiguousarray(is_open.T if axis else is_open)


def _lanes(count: int, start: int, stop: int) -> Floats:
    """Return the places of a raster's lanes, and of enough others to enclose the nodes from start to stop."""

    def beyond(reach: int) -> Floats:
        gaps = np.floor(WIDENING ** np.arange(np.log(reach + 2) / np.log(WIDENING) + 2))
        places = np.cumsum(gaps)
        return places[: np.searchsorted(places, reach + 1) + 1]

    return np.concatenate([-beyond(-start)[::-1], np.arange(count), count - 1 + beyond(stop - count)])


class QuadrantSearch:
    """Samples in cell units, sorted into a lattice's cells."""

    def __init__(
        self, lattice: SearchGrid, xy: Floats, cell: tuple[float, float], barriers: Obstacles, progress: Progress
    ) -> None:
        self._lattice, self._xy, self._cell, self._barriers = lattice, xy, cell, barriers
        self.places = np.append(as_complex(xy * cell), FAR).astype(np.complex64)  # on the ground
        self._batches = [
            slice(start, min(start + SAMPLES_AT_ONCE, len(xy))) for start in range(0, len(xy), SAMPLES_AT_ONCE)
        ]
        self.row, self.column = np.empty((2, len(xy)), np.int32)
        for batch in self._batches:
            progress.check()
            self.row[batch], self.column[batch] = lattice.cells_of(xy[batch])
        self._is_whole = (
            lattice.east[:-1, :-1] & lattice.east[1:, :-1] & lattice.south[:-1, :-1] & lattice.south[:-1, 1:]
        )

    def nearest_two(self, signs: tuple[int, int], progress: Progress) -> Integers:
        """Return the nearest and the next nearest sample in one quadrant of each node, as (2, rows, columns)."""
        lattice, (x_sign, y_sign) = self._lattice, signs
        # Mirrored so that samples travel towards higher rows and columns.
        mirror = (..., slice(None, None, y_sign), slice(None, None, x_sign))
        from_west = np.roll(lattice.east, 1, axis=1) if x_sign > 0 else lattice.east
        from_north = np.roll(lattice.south, 1, axis=0) if y_sign > 0 else lattice.south
        is_cut = np.stack([from_west[mirror], from_north[mirror]]).view(np.int8) - np.int8(1)
        progress.check()
        found = self._in_own_cell(signs, progress)
        x, y = lattice.x[::x_sign] * self._cell[0], lattice.y[::y_sign] * self._cell[1] * 1j
        _sweep(found, is_cut, x.astype(np.complex64), y.astype(np.complex64), self.places, progress)
        return found[mirror]

    def _in_own_cell(self, signs: tuple[int, int], progress: Progress) -> Integers:
        """Return the two nearest samples that each node of the mirrored lattice sees in the cell before it."""
        shape = self._lattice.east.shape
        nearest, second = least = np.full((2, self._lattice.east.size), LAST_KEY)
        for batch in self._batches:
            progress.check()
            node, keys = self._offers(batch, signs)
            before = nearest[node]
            np.minimum.at(nearest, node, keys)
            for losers in (before, keys):
                np.minimum.at(second, node, np.where(losers == nearest[node], LAST_KEY, losers))
        return least.astype(np.int32).reshape(2, *shape)

    def _offers(self, batch: slice, signs: tuple[int, int]) -> tuple[Integers, Integers]:
        """Return the corner of its cell that each sample is first handed to, and its key there."""
        rows, columns = self._lattice.east.shape
        row, column = self.row[batch] + (signs[1] > 0), self.column[batch] + (signs[0] > 0)
        x, y = self._lattice.x[column], self._lattice.y[row]
        sample = np.arange(batch.start, batch.stop, dtype=np.int32)
        keys = _keys(sample, self.places, (x * self._cell[0] + y * (self._cell[1] * 1j)).astype(np.complex64))
        close = np.flatnonzero(~self._is_whole[self.row[batch], self.column[batch]])
        keys[close[self._barriers.hide(self._xy[batch], close, x[close] + 1j * y[close])]] = LAST_KEY
        row, column = row if signs[1] > 0 else rows - 1 - row, column if signs[0] > 0 else columns - 1 - column
        return row * columns + column, keys


def _keys(sample: Integers, places: np.ndarray, nodes: np.ndarray) -> Integers:
    """Pack distance and sample into numbers that sort by distance. Cut to 32 bits, a key is its sample again."""
    keys = np.abs(places.take(sample) - nodes).view(np.int32).astype(np.int64)
    keys <<= 32
    keys |= sample.view(np.uint32)
    return keys


def _sweep(
    found: Integers, is_cut: Integers, x: np.ndarray, y: np.ndarray, places: np.ndarray, progress: Progress
) -> None:
    """Hand samples on towards higher rows and columns. `is_cut` is NONE for a cut link from west or north, else 0."""
    _, rows, columns = found.shape
    found, is_cut, backwards = found.reshape(2, -1), is_cut.reshape(2, -1), x[::-1].copy()
    before = np.full((2, rows + 1), NONE, np.int32)  # the last diagonal, by row + 1
    for diagonal in range(rows + columns - 1):
        top, bottom = max(0, diagonal - columns + 1), min(rows, diagonal + 1)
        nodes = slice(diagonal + top * (columns - 1), diagonal + (bottom - 1) * (columns - 1) + 1, columns - 1)
        offered = np.empty((6, bottom - top), np.int32)
        np.bitwise_or(before[:, top + 1 : bottom + 1], is_cut[0, nodes], out=offered[:2])
        np.bitwise_or(before[:, top:bottom], is_cut[1, nodes], out=offered[2:4])
        offered[4:] = found[:, nodes]
        skip = columns - 1 - diagonal
        keys = _keys(offered, places, y[top:bottom] + backwards[skip + top : skip + bottom])
        nearest = keys.min(axis=0)
        # The nearest, however often it was offered, wraps round to the greatest unsigned number.
        keys -= nearest + 1
        before[0, top + 1 : bottom + 1] = nearest
        before[1, top + 1 : bottom + 1] = keys.view(np.uint64).min(axis=0).view(np.int64) + nearest + 1
        found[:, nodes] = before[:, top + 1 : bottom + 1]
        if diagonal % DIAGONALS_A_REPORT == 0:
            progress.reach(diagonal / (rows + columns))
