"""Solving one tile of one lattice, from the solution on the coarser one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Mask
from ..grid import Window
from .bands import Bands
from .blocks import Blocks
from .level import Ground, Level
from .links import Links
from .observations import data_terms, point_terms
from .plate import Relaxation, Terms, pressing, solve_exactly, total_force
from .pyramid import Stage, halved
from .refine import refine
from .tension import Tension

FIELDS = 3  # handed from each lattice to the next: height, distance to data, and the logarithm of roughness
UNKNOWN_DISTANCE = 50.0  # cells; for nodes that the coarser lattice says nothing about
ROUGHNESS_HANDED_DOWN = 0.16  # halving the cell leaves about this much, on natural ground
DISTANCE_ROUNDS, SPACING_ROUNDS, ROUGHNESS_ROUNDS = 2, 2, 3  # cells that each looks round; coarser lattices see further
STREAM_WEIGHT = 30.0  # presses a bed down firmly, yet gives way to contours
SMOOTHEST = np.float32(1e-24)  # keeps the logarithm finite on a plane


class Solution(NamedTuple):
    """The FIELDS over a window of a lattice."""

    window: Window
    fields: Floats


@dataclass(frozen=True)
class TileSolver:
    """A plain function of a tile: it changes nothing, so any number of threads give the same result."""

    stage: Stage
    level: Level
    coarse: Solution | None
    blocks: Blocks
    datum: float
    aspect: float
    tension: Tension

    def __call__(self, core: Window) -> Floats:
        """Return the FIELDS of a tile. On the finest lattice, heights that nothing settles are NaN."""
        tile = self.stage.padded(core)
        links, ground = self.level.links(tile, self.aspect)
        is_live = ground != Ground.NOTHING
        fields = self._start(tile, links, is_live)
        z, is_new = fields[0], np.isnan(fields[0])
        z[is_new] = 0
        is_free = np.zeros(tile.shape, bool)
        is_free[self.stage.movable(tile).within(tile)] = True
        is_free &= is_live

        levelling = self.tension.levelling(tile, self.level.step)
        is_near = levelling == 0
        is_loose = self._fit(
            tile,
            links if is_near.all() else links.within(is_near),
            is_live & is_near,
            fields,
            is_new & is_near,
            is_free & is_near,
        )
        follows = is_live & (~is_near | (ground == Ground.THROW))
        if follows.any():
            is_loose = is_loose & ~follows | self._follow(
                tile, links, is_live, levelling, z, is_new & follows, is_free & follows
            )
        if is_loose.any():
            z[is_loose] = np.nan if self.level.step == 1 else self._nearest_heights(tile, is_loose)
        return fields[(slice(None), *core.within(tile))]

    def _fit(self, tile: Window, links: Links, is_live: Mask, fields: Floats, is_new: Mask, is_free: Mask) -> Mask:
        """Fit the plate to the data. Return the new nodes that nothing ties down."""
        if not is_live.any():
            return is_new
        data = data_terms(self.level, tile, links)
        _measure_distance(fields[1], data, links, DISTANCE_ROUNDS if self.coarse else max(tile.shape) // 2)
        if self.stage.is_brief and not (data or self.level.bonds or is_new.any()):
            self._keep_start(tile, fields)
            return is_new
        bending = links.bending(self.tension.stiffness(self.level.step))
        bending += [bonds.terms(tile, links, is_live, fields[1]) for bonds in self.level.bonds]
        is_loose = is_new
        if is_new.any():
            stretching = links.stretching(self.tension.imposed(tile, self.level.step))
            is_loose = solve_exactly(fields[0], [*bending, *stretching, *data], is_new)
        self._relax(tile, links, bending, data, fields, is_free & ~is_loose)
        return is_loose

    def _keep_start(self, tile: Window, fields: Floats) -> None:
        """Far from any data, the interpolated start is as smooth as a few iterations would leave it."""
        fields[2] += np.log(ROUGHNESS_HANDED_DOWN, dtype=np.float32)
        if self.level.bands is not None:
            limits = self.level.bands.of_nodes(tile)
            limits.confine(fields[0], limits.is_proved)

    def _follow(
        self, tile: Window, links: Links, is_live: Mask, levelling: Floats, z: Floats, is_new: Mask, is_free: Mask
    ) -> Mask:
        """Hang ground without data, far out or across a stated throw, from the fitted ground, which does not give."""
        bonds = [bonds.terms(tile, links, is_live) for bonds in self.level.bonds]
        terms = [*links.bending(), *links.stretching(levelling + self.tension.imposed(tile, self.level.step)), *bonds]
        is_loose = solve_exactly(z, terms, is_new) if is_new.any() else is_new
        Relaxation(terms, z, is_free & ~is_loose, links.parts(bool(bonds))).improve(z, self.stage.iterations)
        return is_loose

    def _start(self, tile: Window, links: Links, is_live: Mask) -> Floats:
        if self.coarse is None:
            fields = np.full((FIELDS, *tile.shape), np.nan, np.float32)
        else:
            fields = refine(self.coarse.fields[(slice(None), *halved(tile).within(self.coarse.window))], links)
        fields[0, ~is_live] = 0
        return fields

    def _relax(
        self, tile: Window, links: Links, bending: list[Terms], data: list[Terms], fields: Floats, is_free: Mask
    ) -> None:
        """Iterate in two rounds: with the coarser lattice's roughness, and then with this one's mixed in."""
        z, distance, log_roughness = fields
        roughness = np.exp(np.clip(log_roughness, -60, 30)) * ROUGHNESS_HANDED_DOWN
        if (is_new := np.isnan(roughness)).any():
            roughness[is_new] = _roughness(z, bending, links)[is_new]
        tension = self.tension.for_ground(tile, self.level.step, roughness, links, z)
        relaxation = Relaxation(
            [*bending, *links.stretching(tension), *data], z, is_free, links.parts(bool(self.level.bonds))
        )
        bands = None
        if self.level.bands is not None:
            bands = Bands(self.level.bands.of_nodes(tile), distance, links.blurred(distance.copy(), SPACING_ROUNDS))
        ceilings = None
        if len(self.level.ceilings):
            ceilings = point_terms(self.level, self.level.ceilings, tile, links, STREAM_WEIGHT)
        for is_second in (False, True):
            if is_second:
                roughness = (roughness + _roughness(z, bending, links)) / 2
            springs = [bands.springs(z, roughness)] if bands else []
            springs += [pressing(ceilings, z)] if ceilings else []
            relaxation.improve(z, self.stage.iterations // 2, springs)
            if bands:
                bands.limits.confine(z, bands.belief)
        np.log(roughness + SMOOTHEST, out=log_roughness)

    def _nearest_heights(self, tile: Window, is_loose: Mask) -> Floats:
        """Start ground that this lattice cuts off from its block's data at the height of those data."""
        nodes = (np.argwhere(is_loose) + tile[:2])[:, ::-1] * self.level.step
        return self.blocks.nearest_height(nodes + self.blocks.domain[1::-1]) - self.datum


def _measure_distance(distance: Floats, data: list[Terms], links: Links, rounds: int) -> None:
    """Turn the coarser lattice's distances into this one's, in place, with what the data here add."""
    distance[np.isnan(distance)] = UNKNOWN_DISTANCE / 2
    np.abs(2 * distance, out=distance)
    for family in data:
        for offset, share in zip(family.offsets, family.coefficients):
            np.minimum.at(
                distance.ravel(),
                family.nodes + offset,
                np.abs(1 - share) + (family.weight == 0) * np.float32(UNKNOWN_DISTANCE),
            )
    links.shortened(distance, rounds)


def _roughness(z: Floats, bending: list[Terms], links: Links) -> Floats:
    """Return the local mean square of the force that it takes to bend the plate so. A dome or a plane takes none."""
    return np.abs(links.blurred(np.square(total_force(bending, z) / 4), ROUGHNESS_ROUNDS))
