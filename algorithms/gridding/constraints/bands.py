"""Height bands: between the 100 and the 120 contour the ground lies between 100 and 120, as no other is drawn there.

A plate through the contours ignores that. Here each edge of a node's band pushes on it, the harder the likelier
it is that ground so rough, and so far from data, would cross the edge. That moves the node towards its expected
height given the band. On smooth ground the push vanishes.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...contours.adjacency import runs_between
from ...core.arrays import Floats, Integers
from ...core.grid import Window
from ...core.progress import Progress
from ...geometry.crossings import Crossings
from ..solver.lattice import Lattice
from ..solver.least_squares import Springs
from ..solver.links import Links
from ..tidying import Scene
from .interface import Bound
from .regions import DISPUTED, Regions, find_regions, mapped_nodes

CLEARANCE = 1e-4  # of a band's width; keeps the ground off the level itself, where a contour would wander
# How far the ground may be from the plate, for its roughness and its distance from data, and at most in band widths.
# More spread centres rugged ground in its band; less leaves gentle ground to the plate.
SPREAD, MOST_SPREAD = 1.0, 0.56
STRENGTH = 15.0  # of the push, against a plate that spans the same gap
LEAST_DISTANCE, LEAST_SPACING = 0.3, 0.6  # cells; nothing finer is resolved
SPACING_ROUNDS = 2  # cells over which distance is averaged into the spacing of the contours
CREDIBLE = 0.02  # the spread, in band widths, below which the plate is believed before an unproved band
FADING = 0.5  # the push dies away as a bell curve inside an edge; a longer tail would terrace even slopes
SLIGHT = 0.03  # of a band's width
DIVIDED_SPREAD = 0.5  # half-interval contours leave the ground half the room


class Limits(NamedTuple):
    """The band of each region, or of each node. All are float32, so that one look-up fetches them together."""

    low: Floats
    width: Floats
    has_band: Floats
    is_proved: Floats
    room: Floats  # scales the spread
    slack: Floats  # how far outside an unproved band the ground may be, and still be put back

    def confine(self, z: Floats, belief: Floats) -> None:
        """Put heights back in their bands, in place, as far as those are believed."""
        inside = np.minimum(np.maximum(z, self.low + self.width * CLEARANCE), self.low + self.width * (1 - CLEARANCE))
        change = inside - z
        # Where the springs have left the ground far outside a band on an incomplete map, it is the band that is wrong.
        z += np.maximum(self.is_proved, belief / (1 + np.square(np.square(change / self.slack)))) * change


@dataclass(frozen=True)
class BandMap:
    """The region of every run of one lattice."""

    regions: Regions
    limits: Floats  # the regions' Limits, stacked
    crossings: Sequence[Crossings]
    run_regions: Sequence[Integers]
    mapped: Window

    def of_nodes(self, tile: Window) -> Limits:
        """Return the band of each node of a tile."""
        painted = (lanes.paint(region, tile) for lanes, region in zip(self.crossings, self.run_regions))
        region, inside = np.full(tile.shape, DISPUTED), self.mapped.clipped(tile).within(tile)
        region[inside] = self.regions.of_nodes(*painted)[inside]
        return Limits(*self.limits.take(region, axis=1, mode="clip"))


def band_maps(
    scene: Scene, lattices: Sequence[Lattice], contours: Sequence[Sequence[Crossings]], progress: Progress
) -> Sequence[BandMap | None]:
    """Find the bands once, and lay them on each lattice, given its crossings along both axes."""
    steps = [lattice.step for lattice in lattices]
    pairs = [pair for crossings, lattice in zip(contours, lattices) for pair in zip(crossings, lattice.barriers)]
    runs = list(progress.part(0, 0.4).map(lambda pair: runs_between(scene.contours, *pair), pairs))
    # For a window of the map, contours further out are seen only by the coarser lattices, which reach further.
    areas = [run.crossings.window.size * step**2 for run, step in zip(runs[::2], steps)]
    needed = next(number for number, area in enumerate(areas) if area >= scene.domain.size)
    runs[: 2 * needed] = [run.within_window() for run in runs[: 2 * needed]]
    regions = find_regions(scene, scene.blocks.of_contours, runs[: 2 * needed + 2])
    run_regions = list(progress.part(0.7, 1).map(regions.of_runs, runs))
    limits = np.array(_limits(regions, lattices[0].datum), np.float32)
    top, left, bottom, right = np.array(mapped_nodes(scene.contours)) - np.tile(scene.domain[:2], 2)
    return [
        BandMap(
            regions,
            limits,
            [run.crossings for run in runs[2 * number : 2 * number + 2]],
            run_regions[2 * number : 2 * number + 2],
            Window(*(-(-int(edge) // step) for edge in (top, left, bottom, right))),
        )
        for number, step in enumerate(steps)
    ]


def _limits(regions: Regions, datum: float) -> Limits:
    has_band = ~np.isnan(regions.low)
    return Limits(
        low=np.where(has_band, regions.low - datum, 0),
        width=np.where(has_band, regions.high - regions.low, 1),
        has_band=1.0 * has_band,
        is_proved=1.0 * (has_band & regions.is_proved),
        room=np.where(regions.is_divided, DIVIDED_SPREAD, 1),
        slack=np.where(regions.is_complete | ~has_band, np.inf, SLIGHT * (regions.high - regions.low)),
    )


class Bands(Bound):
    """The push of a tile's bands, given each node's distance from data in cells."""

    def __init__(self, limits: Limits, links: Links, distance: Floats) -> None:
        self._limits, self._links, self._distance, self._belief = limits, links, distance, limits.is_proved

    @cached_property
    def _scales(self) -> tuple[Floats, Floats, Floats, Floats]:
        distance = self._distance + LEAST_DISTANCE
        spacing = self._links.blurred(self._distance.copy(), SPACING_ROUNDS) + LEAST_SPACING
        leverage = SPREAD * np.sqrt(np.sqrt(spacing)) / self._limits.width
        # A plate gives way as the fourth power of its span.
        return distance, spacing, leverage, STRENGTH * np.sqrt(distance) / np.square(np.square(spacing))

    def confine(self, z: Floats) -> None:
        self._limits.confine(z, self._belief)

    def springs(self, z: Floats, roughness: Floats) -> Springs:
        """Return the push of both edges of each node's band."""
        limits, (distance, spacing, leverage, full_strength) = self._limits, self._scales
        spread_a_cell = leverage * np.sqrt(roughness)
        # An unproved band may hide an undrawn contour, so it must not bend ground that is smooth enough to trust.
        doubt = np.square(np.square(spread_a_cell * spacing))
        self._belief = np.maximum(limits.is_proved, limits.has_band * doubt / (doubt + CREDIBLE**4))
        spread = spread_a_cell * distance * limits.room
        spread /= np.sqrt(1 + np.square(spread / MOST_SPREAD))
        spread += CLEARANCE
        place = (z - limits.low) / limits.width
        (up, firmness_below), (down, firmness_above) = _edge(place / spread), _edge((1 - place) / spread)
        strength = full_strength * self._belief
        force = (up - down) * spread * limits.width * strength
        return Springs(force, (firmness_below + firmness_above) * strength)


def _edge(clearance: Floats) -> tuple[Floats, Floats]:
    """Return a softened ramp that is 0 far inside an edge and grows with the overshoot beyond it, and its slope."""
    bounded, inside = np.clip(clearance, -15, 5), np.clip(clearance, 0, 5)
    lift = 1 + np.exp(-bounded - FADING * inside * inside)
    return np.log(lift) + np.clip(bounded - clearance, 0, np.inf), (1 - 1 / lift) * (1 + 2 * FADING * inside)
