"""The two nearest samples in each quadrant of every node, found in one sweep a quadrant.

What a node has in a quadrant, its two neighbours on that side have too, unless it lies in the cell between them.
So samples are handed on from node to node along open links, one diagonal of the lattice at a time.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Integers, Mask, as_complex
from ...geometry.crossings import ALONG_COLUMNS, ALONG_ROWS, cross_uneven_lanes
from ...grid import Window
from ...preparing.scene import Scene
from ...progress import Progress
from ...shapes import Lines
from .sight import Obstacles

QUADRANTS = ((1, 1), (1, -1), (-1, 1), (-1, -1))  # the signs of x and y from a sample to the node
WIDENING = 1.15  # from one lane to the next outside the raster; more is quicker, but tells far samples apart less well
NONE = -1  # in place of a sample; it picks the last position, which is out of all reach
FAR = 1e18
LAST_KEY = np.iinfo(np.int64).max  # sorts last, and stands for NONE
DIAGONALS_A_REPORT = 64
SAMPLES_AT_ONCE = 1 << 17  # bounds the wait for Cancel


@dataclass(frozen=True)
class Lattice:
    """The raster's nodes, with ever wider lanes round them out to the edge of the data."""

    x: Floats
    y: Floats
    raster: Window  # among the lattice's own rows and columns
    east: Mask  # open links
    south: Mask

    @classmethod
    def of(cls, scene: Scene) -> Lattice:
        """Lay out the lanes, and cut the links that walls cross."""
        grid, domain = scene.grid, scene.domain
        x, y = _lanes(grid.columns, domain.left, domain.right), _lanes(grid.rows, domain.top, domain.bottom)
        top, left = int(np.searchsorted(y, 0)), int(np.searchsorted(x, 0))
        east, south = _open_links(scene.walls, x, y, ALONG_ROWS), _open_links(scene.walls, y, x, ALONG_COLUMNS)
        return cls(x, y, Window(top, left, top + grid.rows, left + grid.columns), east, south)

    def cells_of(self, xy: Floats) -> tuple[Integers, Integers]:
        """Return the row and column of the node before each point."""
        row, column = np.searchsorted(self.y, xy[:, 1], "right"), np.searchsorted(self.x, xy[:, 0], "right")
        return np.clip(row - 1, 0, len(self.y) - 2), np.clip(column - 1, 0, len(self.x) - 2)


def _open_links(walls: Lines, along: Floats, across: Floats, axis: int) -> Mask:
    """Return whether each node's link to the next along its lane is free of walls, on uneven lanes."""
    _, lane, position = cross_uneven_lanes(walls, across, axis)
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
        self, lattice: Lattice, xy: Floats, cell: tuple[float, float], walls: Obstacles, progress: Progress
    ) -> None:
        self._lattice, self._xy, self._cell, self._walls = lattice, xy, cell, walls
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
        keys[close[self._walls.hide(self._xy[batch], close, x[close] + 1j * y[close])]] = LAST_KEY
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
