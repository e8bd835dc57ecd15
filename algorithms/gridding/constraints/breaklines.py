"""Breaklines, such as road edges, and any other creases: the plate is cut along them, and both sides are tied on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import Floats
from ...core.grid import Window
from ...core.progress import Progress
from ...core.shapes import Lines
from ...geometry.crossings import AXES, Crossings
from ..solver.lattice import Lattice
from ..solver.least_squares import Terms
from ..solver.links import Links
from ..tidying import Scene
from .interface import Constraint, Fit

CREASE_WEIGHT = 100.0  # against a bending weight of 1


@dataclass(frozen=True)
class Breaklines(Constraint):
    """Lines with a height at every vertex, through which the surface passes, and along which it may fold."""

    lines: Lines

    def __post_init__(self) -> None:
        self.lines.require_finite("Breakline", with_z=True)

    @property
    def corners(self) -> Floats:
        return np.concatenate(self.lines.boxes)

    @property
    def creases(self) -> Lines:
        return self.lines

    def negated(self) -> Breaklines:
        return Breaklines(replace(self.lines, z=-self.lines.z))


class Creases(Constraint):
    """The creases of all the scene's constraints together, as each node is tied only to the nearest."""

    def coarsened(self, scene: Scene, lattices: Sequence[Lattice], progress: Progress) -> Sequence[Fit]:
        return [
            _Fit(each.cuts, [lanes.heights_on(scene.cuts, each.step, each.corner) - each.datum for lanes in each.cuts])
            for each in (lattices if len(scene.creases) else [])
        ]


@dataclass(frozen=True)
class _Fit(Fit):
    cuts: Sequence[Crossings]
    heights: Sequence[Floats]  # NaN for a barrier

    def terms(self, tile: Window, links: Links) -> list[Terms]:
        return [self._beside(tile, links, axis) for axis in AXES]

    def _beside(self, tile: Window, links: Links, axis: int) -> Terms:
        """Bring the ground on each side of a crease to it, so that the two meet there without a tear."""
        stride = links.stride(axis)
        found, node, fraction = self.cuts[axis].on_links(tile)
        heights = self.heights[axis][found]
        is_first, is_last = np.diff(node, prepend=-1) != 0, np.diff(node, append=-1) != 0
        before, after = (np.flatnonzero(is_nearest & ~np.isnan(heights)) for is_nearest in (is_first, is_last))
        crossing, shift = np.concatenate([before, after]), np.repeat([-1, 1], [len(before), len(after)])
        node, fraction = node[crossing], fraction[crossing]
        usable = links.has(axis, node + shift * stride)
        # A node alone between two cuts is held to each, the more firmly the nearer: it ends up in line.
        weight = np.where(usable, CREASE_WEIGHT, 1 / (np.abs(fraction - (shift > 0)) + 1 / CREASE_WEIGHT))
        place = np.where(usable, fraction - shift, shift > 0)
        return links.ties(axis, node + usable * shift * stride, place, weight.astype(np.float32), heights[crossing])
