"""The four-quadrant weighted average of Nie and Gao (2009)."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.spatial import cKDTree

from ...arrays import Floats, Integers, Mask, length, ranges
from ...grid import Window
from ...preparing.scene import Scene
from ...progress import Progress
from ...shapes import Points
from .growth import Growth, Seeds
from .nearest import cell_shape
from .quadrant_search import FAR, NONE, QUADRANTS, SAMPLES_AT_ONCE, Lattice, QuadrantSearch
from .sight import Obstacles
from .steps import exits_of

MAX_CELLS = 50_000_000  # the whole grid is held in memory, at up to 80 bytes a cell
CIRCLES = (6, 12)  # how many samples the circle holds as it grows round a node that is short of points
FAR_SPACING = 0.02  # of a contour's distance from the raster: how far apart its samples may be
NODES_A_JOB = 1 << 15  # keeps the temporary arrays in the processor's cache
COINCIDENT = 1e-6  # cells; keeps the weight of a sample that lies on a node finite
BIN_BITS = 2  # wall vertices are counted in squares of 2**BIN_BITS cells; larger leaves more lines of sight to test


def quadrant_average(scene: Scene, progress: Progress) -> Floats:
    """Return the mean, weighted by 1/d², of the nearest point in each quadrant, made up to five with the next nearest.

    The extra points are the quadrants' runners-up or, failing those, any from a circle that grows as needed.
    Contours give a point for each cell of their length. Points behind a wall are not used.
    A node that sees none takes the value of the nearest node that does, and is NaN if it can reach none.
    """
    lattice = Lattice.of(scene)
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

    def __init__(self, scene: Scene, lattice: Lattice, progress: Progress) -> None:
        samples = _samples(scene, progress.part(0, 0.1))
        self._lattice, self._xy, self._cell = lattice, samples.xy, cell_shape(scene)
        self._heights = np.append(samples.z, 0)
        self._walls, self._has_walls = Obstacles(scene.walls, scene.walls.segments), len(scene.walls) > 0
        # The tree is built in one long call, which Cancel must not wait for.
        builder = ThreadPoolExecutor(1)
        tree = builder.submit(cKDTree, samples.xy * self._cell, balanced_tree=False)
        builder.shutdown(wait=False)
        search = QuadrantSearch(lattice, samples.xy, self._cell, self._walls, progress)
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
        if self._has_walls:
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
        if self._has_walls:
            spare[self._is_hidden(spare, node, spare != NONE)] = NONE
        self._top_up(chosen, spare, place)
        return chosen

    def _may_be_hidden(self, sample: Integers, row: Integers, column: Integers) -> Mask:
        """A sample that was handed on along open links is in sight unless a wall ends or turns in the box between."""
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
        hidden.ravel()[which] = self._walls.hide(self._xy, sample.ravel()[which], node[which % len(node)])
        return hidden


def _span(bins: Integers, lane: Integers) -> tuple[Integers, Integers]:
    """Return the start and stop of the bins from some to those of some lanes."""
    others = (lane >> BIN_BITS).astype(np.int32)
    return np.minimum(bins, others), np.maximum(bins, others) + 1


def _summed_vertices(scene: Scene, lattice: Lattice) -> Integers:
    """Return how many of the walls' vertices lie above and left of each bin."""
    counts = np.zeros([(size >> BIN_BITS) + 2 for size in lattice.east.shape], np.int32)
    row, column = lattice.cells_of(scene.walls.xy)
    np.add.at(counts, ((row >> BIN_BITS) + 1, (column >> BIN_BITS) + 1), 1)
    return counts.cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32)


def _fill_blind_spots(heights: Floats, lattice: Lattice, cell: tuple[float, float], progress: Progress) -> None:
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
