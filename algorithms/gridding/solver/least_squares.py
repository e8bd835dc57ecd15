"""Least squares on a rectangle of nodes: minimise a sum of weighted, squared terms, each over a few near neighbours.

Nodes go by flat index. A term that is iterated on couples nodes at most two apart, which gives 13 diagonals.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import iadd, or_
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import solveh_banded
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.sparse.linalg import splu

from ...core.arrays import Floats, Integers, Mask

CONVERGED = 1e-10  # fall in the squared residual at which float32 has nothing more to give
# Of the diagonal. Rounding to float32 can leave the matrix indefinite where a few nodes hang by one strong term and
# little else, as in a thin wedge, and conjugate gradients then diverge. This much outweighs the rounding of a row.
DAMPING = 2e-6
# Pulls what the data leave free towards the level of the nearest. The least slope alone would tilt a long block from
# end to end, to suit two wells that lie aslant across it.
TO_LEVEL = 3e-8
STAYING = 1e-7  # holds what a banded solve leaves free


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
        first = z[self.places(0)]
        parts = [] if self.target is None else [sum(self.coefficients) * first - self._trimmed(self.target)]
        for offset, coefficient in zip(self.offsets[1:], self.coefficients[1:]):
            parts.append(z[self.places(offset)] - first)
            parts[-1] *= coefficient
        return reduce(iadd, parts)

    def pulls(self, z: Floats) -> Floats:
        """Return about how far each listed term would move a plate."""
        return np.abs(self.misfit(z.ravel())) * self.weight / (self.weight + 1)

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
        """Return the nodes, coefficients and targets of the terms on some nodes, times the root of their weight."""
        which = np.flatnonzero(reduce(or_, (chosen[self.places(offset)] for offset in self.offsets)))
        which = which[self.weight[which] > 0]
        root = np.sqrt(self.weight[which], dtype=float)
        coefficients = np.array(self.coefficients, float).T
        nodes, coefficients = (which, coefficients) if self.nodes is None else (self.nodes[which], coefficients[which])
        target = np.zeros(len(which)) if self.target is None else self.target[which]
        return nodes[:, None] + self.offsets, coefficients * root[:, None], target * root

    def values(self, z: Floats) -> Floats:
        """Return each term's misfit at its first node, and 0 where none applies."""
        values = np.zeros_like(z)
        values.ravel()[self.places(0)] = self.misfit(z.ravel()) * (self._trimmed(self.weight) > 0)
        return values

    def shares(self, z: Floats) -> Floats:
        """Return how large a part each node has in the listed terms that apply."""
        total = np.zeros_like(z)
        for offset, share in zip(self.offsets, self.coefficients):
            np.add.at(total.ravel(), self.places(offset), (self.weight > 0) * np.abs(share))
        return total

    def ties(self) -> tuple[Integers, Floats]:
        """Return, for listed terms that tie the surface to heights, the node nearest to each, and that height."""
        nearest = self.places(0) + np.array(self.offsets)[np.argmax(self.coefficients, axis=0)]
        return nearest[self.weight > 0], np.asarray(self.target)[self.weight > 0]

    def places(self, offset: int) -> Any:
        """Return the node at one of the offsets for every term, as a slice or as indices."""
        return slice(offset, offset - self.offsets[-1] or None) if self.nodes is None else self.nodes + offset

    def _trimmed(self, values: Floats) -> Floats:
        return values[self.places(0)] if self.nodes is None else values

    def _add(self, total: Floats, offset: int, factor: float | Floats, values: Floats) -> None:
        if self.nodes is not None:
            np.add.at(total, self.nodes + offset, factor * values)
        elif factor == 1:
            total[self.places(offset)] += values
        elif factor == -1:
            total[self.places(offset)] -= values
        else:
            total[self.places(offset)] += factor * values


class Springs(NamedTuple):
    """A force on each node, which weakens at this stiffness as the node gives way."""

    force: Floats
    stiffness: Floats


def pressing(limits: Terms, z: Floats) -> Springs:
    """Return the push of listed terms that act only where the surface is above their target."""
    active = replace(limits, weight=limits.weight * (limits.misfit(z.ravel()) > 0))
    stiffness = np.zeros_like(z)
    for offset, share in zip(active.offsets, active.coefficients):
        np.add.at(stiffness.ravel(), active.places(offset), active.weight * np.abs(share))
    return Springs(total_force([active], z), stiffness)


def total_force(terms: Sequence[Terms], z: Floats) -> Floats:
    """Return the terms' pull on each node."""
    force = np.zeros_like(z)
    for family in terms:
        family.add_force(force.ravel(), z.ravel())
    return force


class Parts:
    """Groups of nodes that no term couples, as runs of flat indices."""

    def __init__(self, starts: Integers, part: Integers, size: int) -> None:
        self._starts, self._part, self._lengths = starts, part, np.diff(starts, append=size)
        self._is_one = not part.any()

    @property
    def labels(self) -> Integers:
        """Each node's part."""
        return np.repeat(self._part, self._lengths)

    def dot(self, first: Floats, second: Floats) -> Floats:
        """Return the scalar product over each part."""
        if self._is_one:
            return np.array([first @ second], float)
        return np.bincount(self._part, np.add.reduceat(first * second, self._starts))

    def totals(self, values: Floats | Mask) -> Floats:
        """Give each node the sum of some values over its part."""
        sums = np.bincount(self._part, np.add.reduceat(values.ravel(), self._starts, dtype=float))
        return np.repeat(sums[self._part], self._lengths).reshape(values.shape)

    def spread(self, values: Floats | Mask) -> Floats:
        """Give each node its part's value."""
        values = values.astype(np.float32)
        return values[0] if self._is_one else np.repeat(values[self._part], self._lengths)


class Relaxation:
    """Conjugate gradients in float32, with the diagonal as preconditioner.

    It solves for the change from a close start, so that rounding acts on small numbers. Each part takes its own
    steps, so that however few the iterations, one fault block has no effect on another.
    """

    def __init__(self, terms: Sequence[Terms], start: Floats, is_free: Mask, parts: Parts) -> None:
        self._start, self._is_free, self._parts = start.copy(), is_free.ravel(), parts
        self._start_force = total_force(terms, start).ravel()
        self._matrix = _normal_matrix(terms, start.shape)
        self._diagonal = self._matrix.data[0].copy()

    def improve(self, z: Floats, iterations: int, springs: Sequence[Springs] = ()) -> None:
        """Move the free nodes towards the least-squares solution, in place."""
        diagonal = self._matrix.data[0]
        diagonal[:] = self._diagonal
        residual = self._start_force - self._matrix @ (z - self._start).ravel()
        for force, stiffness in springs:
            residual += force.ravel()
            diagonal += stiffness.ravel()
        diagonal *= np.float32(1 + DAMPING)
        inverse = self._is_free / (diagonal + np.float32(1e-12))
        change, scratch, direction = np.zeros_like(residual), np.empty_like(residual), inverse * residual
        parts = self._parts
        size = parts.dot(residual, direction)
        enough = CONVERGED * size + 1e-30
        for _ in range(iterations):
            response = self._matrix @ direction
            curvature = parts.dot(direction, response)
            goes_on = (size > enough) & (curvature > 0)
            if not goes_on.any():
                break
            stride = parts.spread(goes_on * size / np.where(goes_on, curvature, 1))
            change += np.multiply(direction, stride, out=scratch)
            response *= stride
            residual -= response
            np.multiply(inverse, residual, out=scratch)
            size, last_size = parts.dot(residual, scratch), size
            direction *= parts.spread(goes_on * size / np.where(goes_on, last_size, 1))
            direction += scratch
        z += change.reshape(z.shape)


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
    lifted, load, reach = design @ np.ones(len(unknown)), design.T @ right_side, abs(design).T
    hold = reach @ np.abs(lifted)
    is_tied, level = np.isin(component, component[hold > 1e-12]), np.zeros(len(unknown))
    if len(held := np.flatnonzero(hold > 1e-12)):
        nearest = dijkstra(abs(normal), indices=held, return_predecessors=True, unweighted=True, min_only=True)[2]
        level[is_tied] = (reach @ (np.sign(lifted) * right_side))[nearest[is_tied]] / hold[nearest[is_tied]]
    pull = np.where(is_tied, TO_LEVEL / _spread(component, np.divmod(unknown, z.shape[1])), 1)
    anchored = normal + sparse.diags(pull + 1e-15 * normal.diagonal())
    factors = splu(anchored.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    heights[unknown[is_tied]] = factors.solve(load + pull * level)[is_tied]
    is_loose = np.zeros(z.shape, bool)
    is_loose.ravel()[unknown[~is_tied]] = True
    return is_loose


def solve_banded(z: Floats, terms: Sequence[Terms]) -> Floats:
    """Return the exact solution on a small rectangle. What the terms leave free stays as it is in `z`."""
    shape, size = z.shape, z.size
    diagonals: dict[int, Floats] = defaultdict(lambda: np.zeros(size))
    for family in terms:
        # Both, as numpy 1 keeps a float32 array's type beside a float64 number, and the matrix would be indefinite.
        coefficients, weight = np.array(family.coefficients, float), family.weight.astype(float)
        replace(family, coefficients=coefficients, weight=weight).add_couplings(diagonals)
    # Nodes are numbered along the shorter side, which keeps the band narrow.
    order: Literal["C", "F"] = "C" if shape[0] >= shape[1] else "F"
    number = np.arange(size).reshape(shape, order=order).ravel()
    entries = [
        (later - offset, later, each[later]) for offset, each in diagonals.items() for later in [np.flatnonzero(each)]
    ]
    first, second, value = map(np.concatenate, zip(*entries))
    apart = np.abs(number[first] - number[second])
    bands = np.zeros((apart.max(initial=0) + 1, size), order="F")
    bands[apart, np.minimum(number[first], number[second])] = value
    bands[0] += STAYING * (1 + bands[0] / 1e3)
    force = total_force(terms, z.astype(float)).ravel(order)
    change = solveh_banded(bands, force, overwrite_ab=True, lower=True, check_finite=False)
    return z + change.reshape(shape, order=order).astype(np.float32)


def _spread(group: Integers, places: Sequence[Integers]) -> Floats:
    """Return, for each node, 1 plus the mean squared distance of its group from their middle."""
    count = np.bincount(group)
    squares = sum((along - (np.bincount(group, along) / count)[group]) ** 2 for along in places)
    return 1 + (np.bincount(group, squares) / count)[group]


def _normal_matrix(terms: Sequence[Terms], shape: tuple[int, ...]) -> sparse.dia_matrix:
    rows, columns = shape
    upper = sorted({0, 1, 2, columns - 1, columns, columns + 1, 2 * columns})
    bands = np.zeros((2 * len(upper) - 1, rows * columns), np.float32)
    diagonals = dict(zip(upper, bands))
    for family in terms:
        family.add_couplings(diagonals)
    for offset, mirror in zip(upper[1:], bands[len(upper) :]):
        mirror[:-offset] = diagonals[offset][offset:]
    offsets = [*upper, *(-offset for offset in upper[1:])]
    return sparse.dia_matrix((bands, offsets), shape=(rows * columns,) * 2)
