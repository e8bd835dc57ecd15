"""Solving one tile of one lattice, from the solution on the coarser one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, Mask
from ...core.grid import Window
from ..constraints.interface import Bound, Fit
from ..fault_blocks import Blocks
from .lattice import Ground, Lattice
from .least_squares import Parts, Relaxation, Terms, solve_exactly, total_force
from .links import Links, refine
from .pyramid import halved
from .tension import Tension

FIELDS = 3  # handed from each lattice to the next: height, distance to data, and the logarithm of roughness
UNKNOWN_DISTANCE = 50.0  # cells; for nodes that the coarser lattice says nothing about
ROUGHNESS_HANDED_DOWN = 0.16  # halving the cell leaves about this much, on natural ground
DISTANCE_ROUNDS, ROUGHNESS_ROUNDS = 2, 3  # cells that each looks round; coarser lattices see further
SMALL_BLOCK = 1000  # nodes; solving a larger one directly takes longer than iterating over the whole tile
SMOOTHEST = np.float32(1e-24)  # keeps the logarithm finite on a plane


class Solution(NamedTuple):
    """The FIELDS over a window of a lattice."""

    window: Window
    fields: Floats


@dataclass(frozen=True)
class TileSolver:
    """A plain function of a tile: it changes nothing, so any number of threads give the same result."""

    lattice: Lattice
    fits: Sequence[Fit]
    coarse: Solution | None
    blocks: Blocks
    aspect: float
    tension: Tension

    def __call__(self, core: Window) -> Floats:
        """Return the FIELDS of a tile. On the finest lattice, heights that nothing settles are NaN."""
        tile = _Tile(self, self.lattice.stage.padded(core))
        tile.fit_data()
        tile.hang_the_rest()
        tile.settle_loose_nodes()
        return tile.fields[(slice(None), *core.within(tile.window))]


class _Tile:
    """The work in hand on one tile and its overlap."""

    def __init__(self, solver: TileSolver, window: Window) -> None:
        self.solver, self.lattice, self.window = solver, solver.lattice, window
        self.links, self.ground = self.lattice.links(window, solver.aspect)
        self.is_live = self.ground != Ground.NOTHING
        if solver.coarse is None:
            self.fields = np.full((FIELDS, *window.shape), np.nan, np.float32)
        else:
            parents = halved(window).within(solver.coarse.window)
            self.fields = refine(solver.coarse.fields[(slice(None), *parents)], self.links)
        self.z, self.distance, self.log_roughness = self.fields
        self.is_new = np.isnan(self.z) & self.is_live  # the coarser lattice says nothing about these
        self.z[self.is_new | ~self.is_live] = 0
        self.is_loose = self.is_new.copy()  # and nothing has settled these yet
        self.is_free = np.zeros(window.shape, bool)
        self.is_free[self.lattice.stage.movable(window).within(window)] = True
        self.is_free &= self.is_live
        self.tension = solver.tension.imposed(window, self.lattice.step)
        self.levelling = solver.tension.levelling(window, self.lattice.step)

    def fit_data(self) -> None:
        """Fit the plate to the data, leaving out the ground far from them."""
        is_near = self.is_live & (self.levelling == 0)
        if not is_near.any():
            return
        fits, window = self.solver.fits, self.window
        links = self.links.within(is_near) if self.levelling.any() else self.links
        data = [terms for fit in fits for terms in fit.terms(window, links) if len(terms.weight)]
        self._measure_distance(data, links)
        across = [terms for fit in fits for terms in fit.across_faults(window, links, is_near, self.distance)]
        bounds = [bound for fit in fits if (bound := fit.bound(window, links, self.distance))]
        if self.lattice.stage.is_brief and not (data or across or self.is_new.any()):
            self._keep_start(bounds)
            return
        bending = links.bending(self.solver.tension.stiffness(self.lattice.step)) + across
        if self.is_new.any():
            self.is_new |= self._in_small_blocks_with_new_data(links) & self.is_free
            self._solve_new([*bending, *links.stretching(self.tension), *data], is_near)
        self._relax(links, bending, data, bounds, self.is_free & is_near & ~self.is_loose, links.parts(bool(across)))

    def hang_the_rest(self) -> None:
        """Hang ground without data, far out or across a stated throw, from the fitted ground, which does not give."""
        hangs = self.is_live & ((self.levelling > 0) | (self.ground == Ground.THROW))
        if not hangs.any():
            return
        across = [
            each for fit in self.solver.fits for each in fit.across_faults(self.window, self.links, self.is_live, None)
        ]
        terms = [*self.links.bending(), *self.links.stretching(self.tension + self.levelling), *across]
        self._solve_new(terms, hangs)
        relaxation = Relaxation(terms, self.z, self.is_free & hangs & ~self.is_loose, self.links.parts(bool(across)))
        relaxation.improve(self.z, self.lattice.stage.iterations)

    def settle_loose_nodes(self) -> None:
        """Start ground that this lattice cuts off from its block's data at the height of those data."""
        if self.lattice.step == 1:
            self.z[self.is_loose] = np.nan
        elif self.is_loose.any():
            blocks = self.solver.blocks
            nodes = (np.argwhere(self.is_loose) + self.window[:2]) * self.lattice.step + blocks.domain[:2]
            self.z[self.is_loose] = blocks.nearest_height(nodes[:, ::-1]) - self.lattice.datum

    def _in_small_blocks_with_new_data(self, links: Links) -> Mask:
        """The coarser lattice tilted these without some of their data, and iterating cannot turn a whole block."""
        parts, ones = links.parts(are_coupled=False), np.ones(self.window.size, np.float32)
        has_new_data = parts.dot(ones, (self.is_new & (self.distance < 1)).ravel().astype(np.float32)) > 0
        chosen = parts.spread(has_new_data & (parts.dot(ones, ones) <= SMALL_BLOCK))
        return (ones * chosen > 0).reshape(self.window.shape)

    def _solve_new(self, terms: list[Terms], among: Mask) -> None:
        if (unknown := self.is_new & among).any():
            self.is_loose[unknown] = solve_exactly(self.z, terms, unknown)[unknown]

    def _keep_start(self, bounds: list[Bound]) -> None:
        """Far from any data, the interpolated start is as smooth as a few iterations would leave it."""
        self.log_roughness += np.log(ROUGHNESS_HANDED_DOWN, dtype=np.float32)
        for bound in bounds:
            bound.confine(self.z)

    def _relax(
        self, links: Links, bending: list[Terms], data: list[Terms], bounds: list[Bound], is_free: Mask, parts: Parts
    ) -> None:
        """Iterate in two rounds: with the coarser lattice's roughness, and then with this one's mixed in."""
        z = self.z
        roughness = np.exp(np.clip(self.log_roughness, -60, 30)) * ROUGHNESS_HANDED_DOWN
        if (is_unknown := np.isnan(roughness)).any():
            roughness[is_unknown] = _roughness(z, bending, links)[is_unknown]
        stretching = links.stretching(self.tension + self.solver.tension.for_ground(roughness, links, z))
        relaxation = Relaxation([*bending, *stretching, *data], z, is_free, parts)
        for is_second in (False, True):
            if is_second:
                roughness = (roughness + _roughness(z, bending, links)) / 2
            relaxation.improve(z, self.lattice.stage.iterations // 2, [each.springs(z, roughness) for each in bounds])
            for bound in bounds:
                bound.confine(z)
        np.log(roughness + SMOOTHEST, out=self.log_roughness)

    def _measure_distance(self, data: list[Terms], links: Links) -> None:
        """Turn the coarser lattice's distances into this one's, with what the data here add."""
        np.abs(2 * self.distance, out=self.distance)
        self.distance[np.isnan(self.distance)] = UNKNOWN_DISTANCE
        for family in (family for family in data if family.target is not None):
            unused = (family.weight == 0) * np.float32(UNKNOWN_DISTANCE)
            for offset, share in zip(family.offsets, family.coefficients):
                np.minimum.at(self.distance.ravel(), family.places(offset), np.abs(1 - share) + unused)
        links.shortened(self.distance, DISTANCE_ROUNDS if self.solver.coarse else max(self.window.shape) // 2)


def _roughness(z: Floats, bending: list[Terms], links: Links) -> Floats:
    """Return the local mean square of the force that it takes to bend the plate so. A dome or a plane takes none."""
    return np.abs(links.blurred(np.square(total_force(bending, z) / 4), ROUGHNESS_ROUNDS))
