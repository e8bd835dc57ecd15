"""Giving every void in a raster of any size a height, in bounded memory.

A coarse overview decides which voids are open ground, such as sea, and carries the membrane across the wide ones.
Tiles then solve it node by node only near the data, so the work follows the length of the voids' rims.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.linalg import splu

from ..core.arrays import Floats, Integers, Mask, bilinear
from ..core.grid import Grid, Window
from ..core.messages import FaultGridError
from ..core.progress import Progress

OVERVIEW_NODES = 500_000  # more is truer across wide voids, but each void node takes 400 bytes to solve
SURVEYED_AT_ONCE = 2_000_000
TILE = 640  # nodes a side, for the same trade
NEAR, HALO = 2, 4  # in overview nodes: how far from data tiles solve, and how far they overlap so as to agree
# A void is wide where it lies further from all data than this share of the raster's side, and than these nodes.
WIDE_SHARE, WIDE_NODES = 0.03, 4
STRAIT = 1 / 3  # times that distance: a narrower way to the edge is a fault zone, and opens nothing behind it
SHORE = 1.5  # times that distance: brings open ground back to its rim, even in a square corner

SOLVED_DIRECTLY = 3000  # nodes; below this, factorising is quicker than another level
MOST_ITERATIONS = 100  # a guard: about ten are needed
PRECISION = 1e-6  # of the relief round the voids; each further digit costs two iterations
DAMPING = 0.8  # of Jacobi's step, the best for smoothing on a square grid


class VoidFiller:
    """Wide voids open to the edge take one height; other voids, and corners off the raster, take a membrane.

    `read` gives a window's heights with NaN for none, and `covers` says which nodes of a grid are on the raster.
    """

    def __init__(
        self,
        grid: Grid,
        read: Callable[[Window], np.ndarray],
        covers: Callable[[Grid], Mask] | None,
        void_height: float | None,
        progress: Progress,
    ) -> None:
        self._grid, self._read, self._progress = grid, read, progress
        self._covers = covers or (lambda part: np.ones(part.window.shape, bool))
        self._factor = math.ceil(math.sqrt(grid.window.size / OVERVIEW_NODES))
        self._overview, lowest = self._survey()
        if math.isnan(lowest):
            raise FaultGridError("The raster has no heights: every pixel is NoData. Check the band, and any SPACING.")
        self.void_height = lowest if void_height is None else void_height
        self.in_holes = self.in_corners = self.in_open = 0
        is_empty = np.isnan(self._overview)
        self._is_open, is_offshore = self._open_ground(is_empty)
        reach = 0 if self._factor == 1 else 2 * NEAR + 1
        self._is_near = ndimage.maximum_filter(~is_empty, reach or 1)
        self._may_be_open = ndimage.maximum_filter(self._is_open, reach or 1)
        self._overview[self._is_open | is_offshore] = self.void_height
        fill_voids(self._overview, is_empty)

    def filled(self, strip: Window) -> Iterator[tuple[Window, np.ndarray]]:
        """Yield the heights of a strip in tiles, counting the voids of each kind."""
        for top in range(strip.top, strip.bottom, TILE):
            for left in range(strip.left, strip.right, TILE):
                self._progress.check()
                tile = Window(top, left, top + TILE, left + TILE).clipped(strip)
                heights = self._read(tile)
                has_void = heights.dtype.kind == "f" and np.isnan(heights.min())
                yield tile, self._filled_tile(tile) if has_void else heights

    def _survey(self) -> tuple[Floats, float]:
        """Return the mean height in each square of nodes, and the lowest height of all."""
        factor, whole = self._factor, self._grid.window
        rows = factor * max(1, SURVEYED_AT_ONCE // (factor * whole.right))
        means, lowest = [], math.nan
        for strip in whole.strips(rows * whole.right):
            self._progress.check()
            heights = self._read(strip).astype(np.float32, copy=False)
            lowest = float(np.fmin(lowest, np.fmin.reduce(heights, None)))
            is_known = ~np.isnan(heights)
            totals, counts = _square_sums(np.where(is_known, heights, 0), factor), _square_sums(is_known, factor)
            means.append(totals / np.where(counts > 0, counts, np.nan))
        return np.vstack(means), lowest

    def _open_ground(self, is_empty: Mask) -> tuple[Mask, Mask]:
        """Return the overview's nodes in wide voids open to the edge, and those in the corners off them."""
        factor = self._factor
        is_covered = self._covers(self._grid.coarsened(factor))
        is_void, from_data = is_empty & is_covered, ndimage.distance_transform_edt(is_empty)
        side = math.sqrt(is_covered.sum()) * factor
        wide = max(WIDE_SHARE * side, min(WIDE_NODES, side / 5)) / factor
        reaches_edge = _joined(is_void & (from_data > STRAIT * wide), ~ndimage.binary_erosion(is_covered))
        is_wide = reaches_edge & (from_data > wide)
        if not is_wide.any():
            return is_wide, is_wide
        from_wide = ndimage.distance_transform_edt(~is_wide)
        is_offshore = is_empty & ~is_covered & (from_data > from_wide + wide)
        is_fault_zone = ndimage.distance_transform_edt(~reaches_edge) > SHORE * STRAIT * wide + 1
        return _joined(is_void & (from_wide <= SHORE * wide + 1) & ~is_fault_zone, is_wide), is_offshore

    def _filled_tile(self, tile: Window) -> Floats:
        grid, factor = self._grid, self._factor
        window = tile.grown(HALO * factor).clipped(grid.window)
        heights, inner = self._read(window).astype(np.float32), tile.within(window)
        rows, columns = np.arange(window.top, window.bottom), np.arange(window.left, window.right)

        def enlarged(coarse: Mask) -> Mask:
            return coarse[rows // factor][:, columns // factor]

        is_missing = np.isnan(heights)
        is_void = is_missing & self._covers(grid.part(window))
        is_open = _joined(is_void & enlarged(self._may_be_open), enlarged(self._is_open))
        missing, voids, open_voids = (int(np.count_nonzero(mask[inner])) for mask in (is_missing, is_void, is_open))
        self.in_corners += missing - voids
        self.in_holes += voids - open_voids
        self.in_open += open_voids

        # Far from the data, and where the raster goes on beyond the window, the overview holds the membrane.
        is_solved = enlarged(self._is_near)
        is_solved[[0, -1]] &= np.array([[window.top == 0], [window.bottom == grid.rows]])
        is_solved[:, [0, -1]] &= np.array([window.left == 0, window.right == grid.columns])
        if (is_given := is_missing & ~is_solved & ~is_open).any():
            coarse = bilinear(self._overview, (rows + 0.5) / factor - 0.5, (columns + 0.5) / factor - 0.5)
            np.copyto(heights, coarse, where=is_given)
        heights[is_open] = self.void_height
        fill_voids(heights, is_missing)
        return heights[inner]


def _square_sums(values: np.ndarray, side: int) -> Floats:
    bands = [values[top : top + side].sum(axis=0, dtype=np.float32) for top in range(0, len(values), side)]
    return np.add.reduceat(bands, np.arange(0, values.shape[1], side), axis=1, dtype=float)


def _joined(mask: Mask, seeds: Mask) -> Mask:
    """Return the connected parts of a mask that hold a seed."""
    seeds = seeds & mask
    if not seeds.any() or np.array_equal(seeds, mask):
        return seeds
    parts, count = ndimage.label(mask)
    return (np.bincount(parts[seeds], minlength=count + 1) > 0)[parts]


def fill_voids(heights: Floats, wanted: Mask) -> None:
    """Fill the wanted NaNs in place with a membrane hung from the heights round them, so with no new peak or pit.

    Other NaNs are left, and so is a void that touches no height.
    """
    is_missing = np.isnan(heights)
    nodes = np.flatnonzero(wanted & is_missing)
    if not len(nodes):
        return
    voids, count = ndimage.label(wanted & is_missing)
    row, column = np.divmod(nodes, heights.shape[1])
    void = voids[row, column]
    around = np.array([heights[neighbour] for neighbour in _neighbours(row, column, heights.shape)])
    lowest, highest = np.full((2, count + 1), np.nan, heights.dtype)
    on_rim = ~np.isnan(around).all(axis=0)
    np.fmin.at(lowest, void[on_rim], np.fmin.reduce(around[:, on_rim]))
    np.fmax.at(highest, void[on_rim], np.fmax.reduce(around[:, on_rim]))
    has_rim = ~np.isnan(lowest[void])
    if not has_rim.any():
        return
    row, column, lowest, highest = row[has_rim], column[has_rim], lowest[void[has_rim]], highest[void[has_rim]]
    # Each void is solved for its rise above its own lowest rim, so that the precision follows the relief.
    matrix, load = _membrane(row, column, around[:, has_rim] - lowest, heights.shape)
    rise = _solve(matrix, load, _Multigrid(matrix, row, column))
    heights[row, column] = np.clip(lowest + rise, lowest, highest)


def _neighbours(row: Integers, column: Integers, shape: tuple[int, ...]) -> list[tuple[Integers, Integers]]:
    """Return the four neighbours of each node. Off the raster, the node itself stands in."""
    return [
        (np.maximum(row - 1, 0), column),
        (row, np.maximum(column - 1, 0)),
        (row, np.minimum(column + 1, shape[1] - 1)),
        (np.minimum(row + 1, shape[0] - 1), column),
    ]


def _membrane(
    row: Integers, column: Integers, around: Floats, shape: tuple[int, ...]
) -> tuple[sparse.csr_matrix, Floats]:
    """Set up the equations that make each void node the mean of its neighbours, given those that have heights."""
    own = np.arange(len(row), dtype=np.int32)
    numbers = np.zeros(shape, np.int32)
    numbers[row, column] = own + 1
    others = np.array([numbers[neighbour] for neighbour in _neighbours(row, column, shape)]) - 1
    is_linked = (others >= 0) & (others != own)
    weights = np.column_stack([(is_linked | ~np.isnan(around)).sum(axis=0), *-is_linked.astype(float)])
    columns = np.column_stack([own, *np.maximum(others, 0)])
    matrix = sparse.csr_matrix((weights.ravel(), columns.ravel(), np.arange(len(own) + 1) * 5), (len(own), len(own)))
    matrix.eliminate_zeros()
    return matrix, np.nansum(around, axis=0, dtype=float)


class _Multigrid:
    """An approximate inverse that merges 2 × 2 nodes, so a wide void takes no more iterations than a narrow one."""

    def __init__(self, matrix: sparse.csr_matrix, row: Integers, column: Integers) -> None:
        self._matrix, self._coarse = matrix, None
        if len(row) <= SOLVED_DIRECTLY:
            self._factors = splu(matrix.tocsc())
            return
        _, first, self._parent = np.unique((row // 2 << 32) + column // 2, return_index=True, return_inverse=True)
        merge = sparse.csr_matrix((np.ones(len(row)), self._parent, np.arange(len(row) + 1)))
        self._damping = DAMPING / matrix.diagonal()
        # Merged nodes are twice as stiff as the membrane they stand for.
        self._coarse = _Multigrid(merge.T.tocsr() @ (matrix @ merge) / 2, row[first] // 2, column[first] // 2)

    def __call__(self, load: Floats) -> Floats:
        if self._coarse is None:
            return self._factors.solve(load)
        guess = self._damping * load
        guess += self._coarse(np.bincount(self._parent, load - self._matrix @ guess))[self._parent]
        return guess + self._damping * (load - self._matrix @ guess)


def _solve(matrix: sparse.csr_matrix, residual: Floats, inverse: _Multigrid) -> Floats:
    """Run conjugate gradients. scipy's own hands each dot product to BLAS threads, which crawl on a busy machine."""
    solution, direction = np.zeros(len(residual)), inverse(residual)
    first = energy = np.einsum("i,i", residual, direction)
    for _ in range(MOST_ITERATIONS):
        if energy <= first * PRECISION**2:
            break
        response = matrix @ direction
        step = energy / np.einsum("i,i", direction, response)
        solution += step * direction
        residual = residual - step * response
        correction = inverse(residual)
        energy, before = np.einsum("i,i", residual, correction), energy
        direction = correction + energy / before * direction
    return solution
