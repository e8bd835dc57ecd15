"""Filling holes in a raster smoothly from their rims."""

from __future__ import annotations

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.linalg import LinearOperator, cg, splu

from ..arrays import Floats, Integers, Mask

SOLVED_DIRECTLY = 3000  # nodes
MOST_ITERATIONS = 100


def fill_voids(heights: Floats, wanted: Mask) -> None:
    """Fill the wanted NaNs in place with a membrane hung from the heights round them, so with no new peak or pit.

    Other NaNs are left, and so is a void that touches no height.
    """
    is_known = ~np.isnan(heights)
    voids, count = ndimage.label(wanted & ~is_known)
    has_rim = np.bincount(voids[ndimage.binary_dilation(is_known) & ~is_known], minlength=count + 1) > 0
    has_rim[0] = False
    row, column = np.nonzero(has_rim[voids])
    if len(row):
        matrix, load = _membrane(heights, row, column)
        heights[row, column] = _solve(matrix, load, _Multigrid(matrix, row, column))


def _membrane(heights: Floats, row: Integers, column: Integers) -> tuple[sparse.csr_matrix, Floats]:
    """Set up the equations that make each void node the mean of its neighbours."""
    rows, columns = heights.shape
    flat, count = row * columns + column, len(row)
    degree, load, pairs = np.zeros(count), np.zeros(count), []
    for next_row, next_column in ((row, column + 1), (row + 1, column), (row, column - 1), (row - 1, column)):
        inside = np.flatnonzero((next_row >= 0) & (next_row < rows) & (next_column >= 0) & (next_column < columns))
        neighbour, value = (next_row * columns + next_column)[inside], heights[next_row[inside], next_column[inside]]
        place = np.minimum(np.searchsorted(flat, neighbour), count - 1)
        is_void, is_rim = flat[place] == neighbour, ~np.isnan(value)
        degree[inside] += is_void | is_rim
        load[inside[is_rim]] += value[is_rim]
        pairs.append((inside[is_void], place[is_void]))
    first, second = map(np.concatenate, zip(*pairs))
    links = sparse.csr_matrix((np.ones(len(first)), (first, second)), shape=(count, count))
    return (sparse.diags(degree) - links).tocsr(), load


class _Multigrid:
    """An approximate inverse that merges 2 × 2 nodes, so that a wide void takes no more iterations than a narrow one."""

    def __init__(self, matrix: sparse.csr_matrix, row: Integers, column: Integers) -> None:
        self._matrix, self._coarse = matrix, None
        if len(row) <= SOLVED_DIRECTLY:
            self._factors = splu(matrix.tocsc())
            return
        _, first, self._parent = np.unique((row // 2 << 32) + column // 2, return_index=True, return_inverse=True)
        merge = sparse.csr_matrix((np.ones(len(row)), (self._parent, np.arange(len(row)))))
        self._damping = 0.8 / matrix.diagonal()
        self._coarse = _Multigrid(merge @ matrix @ merge.T / 2, row[first] // 2, column[first] // 2)

    def __call__(self, load: Floats) -> Floats:
        if self._coarse is None:
            return self._factors.solve(load)
        guess = self._damping * load
        guess += self._coarse(np.bincount(self._parent, load - self._matrix @ guess))[self._parent]
        return guess + self._damping * (load - self._matrix @ guess)


def _solve(matrix: sparse.csr_matrix, load: Floats, preconditioner: _Multigrid) -> Floats:
    level = np.full(len(load), load.sum() / matrix.sum())  # the mean of the rim
    inverse = LinearOperator(matrix.shape, preconditioner, dtype=float)
    return level + cg(matrix, load - matrix @ level, M=inverse, maxiter=MOST_ITERATIONS, atol=0)[0]
