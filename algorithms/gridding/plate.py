"""Least squares on a rectangle of nodes: minimise a sum of weighted, squared terms, each over a few near neighbours.

Nodes go by flat index. A term couples nodes at most two apart, so the normal matrix has 13 diagonals.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

from ..arrays import Floats, Integers, Mask

CONVERGED = 1e-10  # fall in the squared residual at which float32 has nothing more to give


@dataclass(frozen=True)
class Terms:
    """Terms of one shape: weight · (Σ coefficient · z[node + offset] − target)².

    With `nodes`, the other fields have an entry for each listed term. Without, there is a term at every node, the
    coefficients are plain numbers, and the weight is 0 wherever the term does not apply.
    """

    offsets: Sequence[int]  # rising from 0
    coefficients: Sequence[float] | Floats
    weight: Floats
    target: Floats | None = None  # None for 0
    nodes: Integers | None = None

    def misfit(self, z: Floats) -> Floats:
        """Return each term's value less its target. Neighbours are subtracted first, which float32 does exactly."""
        first = z[self._at(0)]
        misfit = sum(self.coefficients) * first if self.target is not None else None
        if misfit is not None:
            misfit -= self._trimmed(self.target)
        for offset, coefficient in zip(self.offsets[1:], self.coefficients[1:]):
            rise = z[self._at(offset)] - first
            rise *= coefficient
            misfit = rise if misfit is None else np.add(misfit, rise, out=misfit)
        return misfit

    def add_force(self, force: Floats, z: Floats) -> None:
        """Add the terms' pull on each node, which is minus half the gradient of their sum."""
        pull = self.misfit(z)
        pull *= self._trimmed(self.weight)
        for offset, coefficient in zip(self.offsets, self.coefficients):
            self._add(force, offset, -coefficient, pull)

    def add_couplings(self, diagonals: dict[int, Floats]) -> None:
        """Add to the normal matrix's upper diagonals, each indexed by column."""
        weight = self._trimmed(self.weight)
        for later, (offset, coefficient) in enumerate(zip(self.offsets, self.coefficients)):
            for earlier in range(later + 1):
                diagonal = diagonals[offset - self.offsets[earlier]]
                self._add(diagonal, offset, coefficient * self.coefficients[earlier], weight)

    def rows_touching(self, chosen: Mask) -> tuple[Integers, Floats, Floats]:
        """Return the terms that involve chosen nodes, times the root of their weight: nodes, coefficients, targets."""
        touches = np.logical_or.reduce([chosen[self._at(offset)] for offset in self.offsets])
        which = np.flatnonzero(touches & (self._trimmed(self.weight) > 0))
        root = np.sqrt(self.weight[which], dtype=float)
        coefficients = np.array(self.coefficients, float).T
        nodes, coefficients = (which, coefficients) if self.nodes is None else (self.nodes[which], coefficients[which])
        target = np.zeros(len(which)) if self.target is None else self.target[which]
        return nodes[:, None] + self.offsets, coefficients * root[:, None], target * root

    def _at(self, offset: int) -> slice | Integers:
        return slice(offset, offset - self.offsets[-1] or None) if self.nodes is None else self.nodes + offset

    def _trimmed(self, values: Floats) -> Floats:
        return values[self._at(0)] if self.nodes is None else values

    def _add(self, total: Floats, offset: int, factor: float | Floats, values: Floats) -> None:
        if self.nodes is not None:
            np.add.at(total, self.nodes + offset, factor * values)
        elif factor == 1:
            total[self._at(offset)] += values
        elif factor == -1:
            total[self._at(offset)] -= values
        else:
            total[self._at(offset)] += factor * values


def relax(z: Floats, terms: Sequence[Terms], is_free: Mask, iterations: int, tolerance: float) -> None:
    """Improve float32 heights in place by conjugate gradients, with the diagonal as preconditioner.

    It stops early once no node could move by `tolerance` in the iterations left.
    """
    heights = z.ravel()
    residual = np.zeros_like(heights)
    for family in terms:
        family.add_force(residual, heights)
    matrix, diagonal = _normal_matrix(terms, z.shape)
    inverse = (is_free.ravel() & (diagonal > 0)) / np.maximum(diagonal, np.float32(1e-20))
    correction, scratch = np.zeros_like(heights), np.empty_like(heights)
    direction = inverse * residual
    size = start_size = float(residual @ direction)
    for _ in range(iterations):
        response = matrix @ direction
        curvature = float(direction @ response)
        if size <= CONVERGED * start_size or curvature <= 0:
            break
        correction += np.multiply(direction, size / curvature, out=scratch)
        response *= size / curvature
        residual -= response
        np.multiply(inverse, residual, out=scratch)
        size, last_size = float(residual @ scratch), size
        direction *= size / last_size
        direction += scratch
    heights += correction


def solve_exactly(z: Floats, terms: Sequence[Terms], is_unknown: Mask) -> Mask:
    """Solve for some nodes in place, with the others held. Return those that nothing ties down, which are left."""
    heights, chosen = z.ravel(), is_unknown.ravel()
    unknown = np.flatnonzero(chosen)
    nodes, coefficients, targets = zip(*(family.rows_touching(chosen) for family in terms))
    row_ends = np.cumsum(np.concatenate([[0], *(np.full(len(rows), rows.shape[1]) for rows in nodes)]))
    column, value = (np.concatenate([rows.ravel() for rows in part]) for part in (nodes, coefficients))
    row = np.repeat(np.arange(len(row_ends) - 1), np.diff(row_ends))
    is_held = ~chosen[column]
    right_side = np.concatenate(targets) - np.bincount(
        row[is_held], (value * heights[column])[is_held], len(row_ends) - 1
    )
    used = ~is_held & (value != 0)
    design = sparse.csc_matrix(
        (value[used], (row[used], np.searchsorted(unknown, column[used]))), shape=(len(right_side), len(unknown))
    )
    normal = (design.T @ design).tocsc()

    _, component = connected_components(normal, directed=False)
    # Terms that resist lifting all the unknown nodes together are those with data or a held node.
    resistance = abs(design).T @ np.abs(design @ np.ones(len(unknown)))
    is_tied = np.isin(component, component[resistance > 1e-12])
    anchored = normal + sparse.diags(np.where(is_tied, 0.0, 1.0) + 1e-15 * normal.diagonal())
    factors = splu(anchored.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    heights[unknown[is_tied]] = factors.solve(design.T @ right_side)[is_tied]
    is_loose = np.zeros(z.shape, bool)
    is_loose.ravel()[unknown[~is_tied]] = True
    return is_loose


def _normal_matrix(terms: Sequence[Terms], shape: tuple[int, ...]) -> tuple[sparse.dia_matrix, Floats]:
    rows, columns = shape
    upper = sorted({0, 1, 2, columns - 1, columns, columns + 1, 2 * columns})
    bands = np.zeros((2 * len(upper) - 1, rows * columns), np.float32)
    diagonals = dict(zip(upper, bands))
    for family in terms:
        family.add_couplings(diagonals)
    for offset, mirror in zip(upper[1:], bands[len(upper) :]):
        mirror[:-offset] = diagonals[offset][offset:]
    offsets = [*upper, *(-offset for offset in upper[1:])]
    return sparse.dia_matrix((bands, offsets), shape=(rows * columns,) * 2), bands[0]
