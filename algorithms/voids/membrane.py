"""Filling holes in a raster smoothly from their rims."""

from __future__ import annotations

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.linalg import splu

from ..arrays import Floats, Integers, Mask

SOLVED_DIRECTLY = 3000  # nodes; below this, factorising is quicker than another level
MOST_ITERATIONS = 100  # a guard: about ten are needed
PRECISION = 1e-6  # of the relief round the voids; each further digit costs two iterations
DAMPING = 0.8  # of Jacobi's step, the best for smoothing on a square grid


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
