"""Contours: each ties the surface wherever it crosses a link, and together they keep it in bands."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from ...core.arrays import Floats
from ...core.grid import Window
from ...core.progress import Progress
from ...core.shapes import Lines, Points
from ...geometry.crossings import AXES, FRACTION_BITS, WHOLE_LINK, Crossings
from ..solver.envelope import CLEARANCE, Intervals, Levels
from ..solver.lattice import Lattice
from ..solver.least_squares import Terms
from ..solver.links import Links
from ..solver.pyramid import Stage
from ..tidying import Scene
from .bands import BandMap, Bands, band_maps
from .interface import Bound, Constraint, Fit
from .points import point_terms, thinned

# Against a bending weight of 1. More fits closer, but follows a shaky hand and slows the conjugate gradients.
CONTOUR_WEIGHT = 400.0
EXTRAPOLATED = 0.25  # the share of that for a crossing beyond the last whole link
MET = 0.001  # of an interval; a large lattice that starts as near as this to its contours is not solved
ON_BARRIER = WHOLE_LINK // 1000  # a crossing this near a barrier could belong to either side


@dataclass(frozen=True)
class Contours(Constraint):
    """The scene's contours, given their crossings with the finest lattice."""

    crossings: Sequence[Crossings]
    use_bands: bool

    def coarsened(self, scene: Scene, lattices: Sequence[Lattice], progress: Progress) -> Sequence[Fit]:
        if not len(scene.contours):
            return []
        stages = [lattice.stage for lattice in lattices]
        crossings = list(zip(*progress.part(0, 0.2).map(partial(_on_every_lattice, scene, stages), self.crossings)))
        bands = band_maps(scene, lattices, crossings, progress.part(0.2, 1)) if self.use_bands else [None] * len(stages)
        heights = (scene.contours.z - lattices[0].datum).astype(np.float32)
        of_contours = scene.blocks.of_contours, heights[scene.contours.first]
        levels = Intervals(bands[0].regions.intervals, *of_contours) if bands[0] else None
        specks = (
            thinned(each.placed(_specks(scene.contours, each.corner, each.step)), each.stage) for each in lattices
        )
        return [_Fit(*parts, heights, levels) for parts in zip(lattices, crossings, specks, bands)]


@dataclass(frozen=True)
class _Fit(Fit):
    lattice: Lattice
    crossings: Sequence[Crossings]
    specks: Points
    bands: BandMap | None
    heights: Floats  # of each vertex
    intervals: Intervals | None

    @cached_property
    def least_interval(self) -> float:
        return float(np.fmin.reduce(self.intervals.usual, initial=np.inf)) if self.intervals else np.inf

    @cached_property
    def limits(self) -> tuple[float, float]:
        room = CLEARANCE * self.least_interval
        return float(self.heights.min()) - room, float(self.heights.max()) + room

    @cached_property
    def tolerance(self) -> float:
        return MET * self.least_interval if np.isfinite(self.least_interval) else 0.0

    def tidy(self, tile: Window, z: Floats) -> None:
        if self.bands:
            self.bands.confine(tile, z)

    def terms(self, tile: Window, links: Links) -> list[Terms]:
        # A scrap of contour in a corner between faults would bend it more than it tells.
        specks = point_terms(self.lattice, self.specks, tile, links, beside_faults=False)
        return [*(self._on_links(tile, links, axis) for axis in AXES), *specks]

    def bound(self, tile: Window, links: Links, distance: Floats) -> Bound | None:
        return None if self.bands is None else Bands(self.bands.of_nodes(tile), links, distance)

    def levels(self, tile: Window) -> Levels | None:
        if self.intervals is None or self.bands is None:
            return None
        crossings = []
        for lanes in self.crossings:
            found, node, fraction = lanes.on_links(tile)
            crossings.append((node, fraction, self.heights[lanes.segments[found]]))
        return Levels(
            crossings,
            self.lattice.blocks_of(tile),
            self.intervals,
            self.bands.is_mapped(tile),
        )

    def _on_links(self, tile: Window, links: Links, axis: int) -> Terms:
        """Fit each contour where it crosses a link. On a cut link, extend the last whole link on the contour's side."""
        crossings, stride = self.crossings[axis], links.stride(axis)
        found, node, fraction = crossings.on_links(tile)
        weight = np.full(len(node), CONTOUR_WEIGHT, np.float32)
        if len(cut := np.flatnonzero(~links.along(axis).ravel()[node])):
            keys, cuts = crossings.keys[found[cut]], self.lattice.cuts[axis].keys
            link_start = keys >> FRACTION_BITS << FRACTION_BITS
            is_before = np.searchsorted(cuts, keys + ON_BARRIER) == np.searchsorted(cuts, link_start)
            is_after = np.searchsorted(cuts, keys - ON_BARRIER) == np.searchsorted(cuts, link_start + WHOLE_LINK)
            shift = is_after.astype(np.int64) - is_before
            usable = links.has(axis, node[cut] + shift * stride)
            node[cut] += usable * shift * stride
            fraction[cut] -= shift
            weight[cut] *= usable * EXTRAPOLATED
        return links.ties(axis, node, fraction, weight, self.heights[crossings.segments[found]])


def _on_every_lattice(scene: Scene, stages: list[Stage], finest: Crossings) -> list[Crossings]:
    found = [replace(finest, window=stages[0].reach)]
    for finer, stage in pairwise(stages):
        if finer.reach == finer.whole:
            found.append(found[-1].halved(stage.reach))
        else:
            found.append(scene.contour_crossings(stage.reach, finest.axis, stage.step, scene.domain.origin))
    return found


def _specks(contours: Lines, corner: Floats, step: int) -> Points:
    """Return a point for each contour that is too small to cross a link."""
    least, greatest = ((box - corner) // step for box in contours.boxes)
    small = np.flatnonzero((least[:, 0] == greatest[:, 0]) & (least[:, 1] == greatest[:, 1]))
    middle = (contours.first[small] + contours.last[small] - 1) // 2
    return Points((contours.xy[middle] + contours.xy[middle + 1]) / 2, contours.z[middle])
