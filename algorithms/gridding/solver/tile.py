"""Solving one tile of one lattice, from the solution on the coarser one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, Mask, greatest_in_group
from ...core.grid import Window
from ..constraints.interface import Bound, Fit
from ..fault_blocks import Blocks
from .envelope import Envelope
from .lattice import Ground, Lattice
from .least_squares import Relaxation, Terms, solve_exactly, total_force
from .links import Links
from .pyramid import SHAPE_NODES, halved
from .refinement import Refinement
from .rest_shape import Footing, RestShape, find_rest_shape
from .tension import Tension

# Each lattice hands the next its heights, distances to data and logarithms of roughness, and one that is a single tile
# its envelope's membranes too.
FIELDS, MEMBRANES = 3, 2
PATCH = 4  # nodes each way from a datum that the start misses; about as far as the fewest iterations reach
MOST_PATCHED = 0.04  # of a tile; solving more directly takes longer than iterating over it all
FEW_NEW = 100  # nodes, in a tile whose start meets its data; they cannot run far from the ground round them
STIRRED = 0.1  # of an interval; a tile that moves less from its start stays near enough to its contours
UNKNOWN_DISTANCE = 50.0  # cells; for nodes that the coarser lattice says nothing about
ROUGHNESS_HANDED_DOWN = 0.108  # halving the cell leaves about this much, on natural ground
OWN_ROUGHNESS = 0.65  # the share that a lattice's own has in its second round
DISTANCE_ROUNDS, ROUGHNESS_ROUNDS = 2, 5  # cells that each looks round; coarser lattices see further
SMALL_BLOCK = 1000  # nodes; solving a larger one directly takes longer than iterating over the whole tile
SMOOTHEST = np.float32(1e-24)  # keeps the logarithm finite on a plane


class Solution(NamedTuple):
    """The FIELDS over a window of a lattice, and the plate's rest shape once that is known."""

    window: Window
    fields: Floats
    shape: RestShape | None


@dataclass(frozen=True)
class TileSolver:
    """A plain function of a tile: it changes nothing, so any number of threads give the same result."""

    lattice: Lattice
    fits: Sequence[Fit]
    coarse: Solution | None
    blocks: Blocks
    aspect: float
    tension: Tension

    def __call__(self, core: Window) -> Solution:
        """Solve a tile. On the finest lattice, heights that nothing settles are NaN."""
        tile = _Tile(self, self.lattice.stage.padded(core))
        tile.fit_data()
        tile.hang_the_rest()
        tile.keep_near_contours()
        tile.settle_loose_nodes()
        return Solution(core, tile.fields[(slice(None), *core.within(tile.window))], tile.shape)


class _Tile:
    """The work in hand on one tile and its overlap."""

    def __init__(self, solver: TileSolver, window: Window) -> None:
        self.solver, self.lattice, self.window = solver, solver.lattice, window
        self.links, self.ground = self.lattice.links(window, solver.aspect)
        self.is_live = self.ground != Ground.NOTHING
        self.shape = solver.coarse and solver.coarse.shape
        self.fields = np.empty((FIELDS + MEMBRANES * self.lattice.stage.is_one_tile, *window.shape), np.float32)
        self.z, self.distance, self.log_roughness = self.fields[:FIELDS]
        self._inherit(slice(1))  # the others wait, as a tile of the finest lattice may never need them
        self.data: list[list[Terms]] = []  # by fit
        self.across: list[Terms] = []
        self.bounds: list[Bound] = []
        self.is_iterated = True
        self.patches = np.zeros(window.shape, bool)  # or else these are solved directly
        is_unknown = np.isnan(self.z)
        self.is_new = is_unknown & self.is_live  # the coarser lattice says nothing about these
        self.z[is_unknown | ~self.is_live] = 0
        self.start = self.z.copy()
        self.is_loose = self.is_new.copy()  # and nothing has settled these yet
        self.is_free = np.zeros(window.shape, bool)
        self.is_free[self.lattice.stage.movable(window).within(window)] = True
        self.is_free &= self.is_live
        self.tension = solver.tension.imposed(self.lattice.step)
        self.levelling = solver.tension.levelling(window, self.lattice.step)

    def _inherit(self, which: slice) -> None:
        """Take some of the fields from the coarser lattice."""
        if (coarse := self.solver.coarse) is None:
            self.fields[which] = np.nan
            return
        for fine, field in zip(self.fields[which], coarse.fields[which]):
            self._refinement.fill(fine, field[halved(self.window).within(coarse.window)])

    @cached_property
    def _refinement(self) -> Refinement:
        return Refinement(self.links)

    def fit_data(self) -> None:
        """Fit the plate to the data, leaving out the ground far from them."""
        fits, window, links, is_near = self.solver.fits, self.window, self.links, self.is_live
        if self.levelling is not None:
            links = links.within(is_near := is_near & (self.levelling == 0))
        if is_near.any():
            self.data = [[terms for terms in fit.terms(window, links) if len(terms.weight)] for fit in fits]
        data = [terms for families in self.data for terms in families]
        self._find_patches(links)
        if self.is_iterated or self.lattice.step > 1:
            self._inherit(slice(1, None))
            np.abs(2 * self.distance, out=self.distance)
            self.distance[np.isnan(self.distance)] = UNKNOWN_DISTANCE
        if not self.is_iterated:
            self._patch(links, is_near, data)
        elif is_near.any():
            self._measure_distance(data, links)
            self.across = [terms for fit in fits for terms in fit.across_faults(window, links, is_near, self.distance)]
            self.bounds = [bound for fit in fits if (bound := fit.bound(window, links, self.distance))]
            self._fit(links, is_near, data)
            if self.lattice.stage.finds_shape and (shape := self._find_shape(links, data, self.bounds)):
                self.shape, self.is_new = shape, self.is_loose.copy()
                self._fit(links, is_near, data)

    def _find_patches(self, links: Links) -> None:
        """On a large lattice, spare a tile the iterations if its start misses only a few of its data."""
        fits, most = self.solver.fits, MOST_PATCHED * self.window.size
        if self.lattice.stage.is_one_tile or any(fit.needs_iterating(self.window) for fit in fits):
            return
        is_unmet = np.zeros(self.window.shape, bool)
        for fit, families in zip(fits, self.data):
            for terms in families:
                is_unmet.ravel()[terms.places(0)[terms.pulls(self.z) > fit.tolerance]] = True
        if np.count_nonzero(is_unmet) * PATCH > most:
            return
        patches = links.spread(is_unmet, PATCH) & self.is_free if is_unmet.any() else is_unmet
        if np.count_nonzero(patches | self.is_new) <= most:
            self.is_iterated, self.patches = False, patches

    def _patch(self, links: Links, is_near: Mask, data: list[Terms]) -> None:
        """Solve only the patches and the new ground. The rest is as smooth as a few iterations would leave it."""
        if (self.patches | self.is_new).any():
            self._place(links, is_near, data)
        for fit in self.solver.fits:
            fit.tidy(self.window, self.z)
        if self.lattice.step > 1:
            self.log_roughness += np.log(ROUGHNESS_HANDED_DOWN * (1 - OWN_ROUGHNESS), dtype=np.float32)

    def _fit(self, links: Links, is_near: Mask, data: list[Terms]) -> None:
        bending, data = self._place(links, is_near, data)
        self._relax(links, bending + self.across, data, self.bounds, self.is_free & is_near & ~self.is_loose)

    def _place(self, links: Links, is_near: Mask, data: list[Terms]) -> tuple[list[Terms], list[Terms]]:
        """Solve the new ground and the patches exactly. Return the terms of bending, and those that it was tied by."""
        window, step, blocks = self.window, self.lattice.step, self.solver.blocks
        bending = links.bending(self.solver.tension.stiffness(step))
        is_doubtful = self.is_new & (self.distance < 1 if self.is_iterated else self.patches)
        if self.shape and self.shape.is_bent and not self.lattice.stage.is_brief:
            bending = self.shape.bending(bending, window, step)
        if self.shape and (self.is_iterated or is_doubtful.any()) and blocks.is_weak.any():
            is_weak = self.lattice.by_block(blocks.is_weak, window)
            if is_weak.any():
                sizes = self.lattice.by_block(np.where(blocks.is_weak, blocks.sizes, np.inf), window)
                data = data + self.shape.dipping(links, sizes, window, step)
                self.is_new |= is_weak & self.is_free & self.lattice.stage.finds_shape
        if is_doubtful.any():  # the coarser lattice missed these data, and iterating cannot turn a whole block
            is_small = links.blocks.totals(self.is_live) <= SMALL_BLOCK
            self.is_new |= is_small & (links.blocks.totals(is_doubtful) > 0) & self.is_free
        self._solve_new(
            [*bending, *self.across, *links.stretching(self.tension), *data], (self.is_new | self.patches) & is_near
        )
        return bending, data

    def _find_shape(self, links: Links, data: list[Terms], bounds: list[Bound]) -> RestShape | None:
        may_be_smooth = self.solver.tension.chosen is None and not any(bound.creases for bound in bounds)
        blocks, is_settled = self.solver.blocks, self.is_live & ~self.is_loose
        kinds = blocks.has_data & ~blocks.is_weak, blocks.has_contours & may_be_smooth
        is_sound, may_steady = (self.lattice.by_block(kind, self.window) & is_settled for kind in kinds)
        is_weak = self.lattice.by_block(blocks.is_weak, self.window) & self.is_live  # even if its data are missed here
        footing = Footing(is_sound, is_weak, may_steady, self.distance, bool(blocks.is_weak.any()))
        return find_rest_shape(self.z, self.lattice, links, data + self.across, footing, self.keep_near_contours)

    def hang_the_rest(self) -> None:
        """Hang ground without data, far out or across a stated throw, from the fitted ground, which does not give."""
        hangs = self.ground == Ground.THROW
        if self.levelling is not None:
            hangs |= self.is_live & (self.levelling > 0)
        if not (hangs if self.is_iterated else hangs & self.is_new).any():
            return
        across = [
            each for fit in self.solver.fits for each in fit.across_faults(self.window, self.links, self.is_live, None)
        ]
        tension = self.tension if self.levelling is None else self.tension + self.levelling
        terms = [*self.links.bending(), *self.links.stretching(tension), *across]
        self._solve_new(terms, self.is_new & hangs)
        relaxation = Relaxation(terms, self.z, self.is_free & hangs & ~self.is_loose, self.links.parts(bool(across)))
        relaxation.improve(self.z, self.lattice.stage.iterations)

    def keep_near_contours(self) -> None:
        """Keep the ground within an interval of the contours that bound it, unless the user has chosen a tension."""
        if self.solver.tension.chosen is not None or not any(self.data):
            return
        if not self.is_iterated and np.count_nonzero(self.is_new) <= FEW_NEW and not self._has_moved():
            return
        is_coarse = self.lattice.stage.whole.size <= SHAPE_NODES
        if not (is_coarse or (is_adrift := self._adrift()).any() or self._has_moved()) or not self._envelope:
            return
        if self.lattice.stage.is_one_tile:
            self._envelope.ease(self.z, np.where(self.is_new, self.z, self.start), self.is_free & ~self.is_loose)
            self.start = self.z.copy()
            return
        if is_adrift.any():
            self._envelope.ease_new(self.z, is_adrift)
        if self.is_iterated or self._has_moved():
            self._envelope.restrain(self.z, np.where(self.is_new, self.z, self.start), self.is_free)

    def _adrift(self) -> Mask:
        """Find the patches of new ground that span more than an interval, and so may be as far from their bounds."""
        is_adrift = self.is_new & ~self.is_loose
        if is_adrift.any() and (is_adrift & ~self._is_vouched_for).any():
            patch, heights = self.links.within(is_adrift).blocks.labels[is_adrift.ravel()], self.z[is_adrift]
            relief = greatest_in_group(heights, patch) + greatest_in_group(-heights, patch)
            is_unsure = greatest_in_group(1.0 * ~self._is_vouched_for[is_adrift], patch) > 0
            is_adrift[is_adrift] = is_unsure & (relief > self._least_interval)
            return is_adrift
        return np.zeros_like(is_adrift)

    def _has_moved(self) -> bool:
        """Return whether any top or bottom has moved far from its start, or at all near the limits of the whole map."""
        has_moved = np.abs(self.z - self.start) > STIRRED * self._least_interval
        for lowest, highest in (fit.limits for fit in self.solver.fits):
            has_moved |= ((self.z < lowest) | (self.z > highest)) & self.is_live
        if not (has_moved := has_moved & ~self.is_new).any():
            return False
        nodes = np.flatnonzero(has_moved & self.lattice.is_wanted(self.window) & ~self._is_vouched_for)
        return bool(self.links.are_extremes(self.z, nodes).any())

    @property
    def _least_interval(self) -> float:
        return min(fit.least_interval for fit in self.solver.fits)

    @cached_property
    def _is_vouched_for(self) -> Mask:
        fits, window = self.solver.fits, self.window
        bounds = self.bounds or [bound for fit in fits if (bound := fit.bound(window, self.links, self.distance))]
        return np.logical_or.reduce([np.zeros_like(self.is_new), *(bound.vouches_for(self.z) for bound in bounds)])

    @cached_property
    def _envelope(self) -> Envelope | None:
        found = [fit.levels(self.window) for fit in self.solver.fits]
        others = [terms for levels, data in zip(found, self.data) if not levels for terms in data]
        pins = [terms.ties() for terms in others if terms.target is not None]
        thrown = (terms.places(0)[terms.weight > 0, None] + terms.offsets for terms in self.across)
        pins += [(nodes.ravel(), self.z.flat[nodes.ravel()]) for nodes in thrown]
        envelope = next(
            (Envelope(levels, pins, self.links, self.lattice.is_wanted(self.window)) for levels in found if levels),
            None,
        )
        if envelope and self.lattice.stage.is_one_tile:
            envelope.narrow(self.fields[FIELDS:])
        return envelope

    def settle_loose_nodes(self) -> None:
        """Start ground that this lattice cuts off from its block's data at the height of those data."""
        if self.lattice.step == 1:
            self.z[self.is_loose] = np.nan
        elif self.is_loose.any():
            blocks = self.solver.blocks
            nodes = (np.argwhere(self.is_loose) + self.window[:2]) * self.lattice.step + blocks.domain[:2]
            self.z[self.is_loose] = blocks.nearest_height(nodes[:, ::-1]) - self.lattice.datum

    def _solve_new(self, terms: list[Terms], unknown: Mask) -> None:
        if unknown.any():
            self.is_loose[unknown] = (solve_exactly(self.z, terms, unknown) & self.is_new)[unknown]

    def _relax(self, links: Links, bending: list[Terms], data: list[Terms], bounds: list[Bound], is_free: Mask) -> None:
        """Iterate in two rounds: with the coarser lattice's roughness, and then with this one's mixed in."""
        z = self.z
        roughness = np.exp(np.clip(self.log_roughness, -60, 30)) * ROUGHNESS_HANDED_DOWN
        if (is_unknown := np.isnan(roughness)).any():
            roughness[is_unknown] = _roughness(z, bending, links)[is_unknown]
        stretching = links.stretching(self.tension + self.solver.tension.for_ground(roughness, links, z))
        relaxation = Relaxation([*bending, *stretching, *data], z, is_free, links.parts(bool(self.across)))
        for is_second in (False, True):
            if is_second:
                roughness = roughness + OWN_ROUGHNESS * (_roughness(z, bending, links) - roughness)
            relaxation.improve(z, self.lattice.stage.iterations // 2, [each.springs(z, roughness) for each in bounds])
            for bound in bounds:
                bound.confine(z)
        np.log(roughness + SMOOTHEST, out=self.log_roughness)

    def _measure_distance(self, data: list[Terms], links: Links) -> None:
        """Shorten the coarser lattice's distances by what the data here add."""
        for family in (family for family in data if family.target is not None):
            unused = (family.weight == 0) * np.float32(UNKNOWN_DISTANCE)
            for offset, share in zip(family.offsets, family.coefficients):
                np.minimum.at(self.distance.ravel(), family.places(offset), np.abs(1 - share) + unused)
        links.shortened(self.distance, DISTANCE_ROUNDS if self.solver.coarse else max(self.window.shape) // 2)


def _roughness(z: Floats, bending: list[Terms], links: Links) -> Floats:
    """Return the local mean square of the force that it takes to bend the plate so. A dome or a plane takes none."""
    return np.abs(links.blurred(np.square(total_force(bending, z) / 4), ROUGHNESS_ROUNDS))
