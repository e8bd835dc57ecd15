"""A floor and a ceiling, such as sea level or a thickness of nothing. The plate comes to rest on them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats
from ...core.grid import Grid, Window
from ...core.messages import FaultGridError, listing
from ...core.progress import Progress
from ..contour_map import ContourMap
from ..solver.lattice import Lattice
from ..solver.least_squares import Springs
from ..solver.links import Links
from ..tidying import Scene
from .interface import Bound, Constraint, Draft, Fit, Strips

STIFFNESS = 4.0  # against a bending weight of 1; the plate must be able to lift off again


@dataclass(frozen=True)
class Bounds(Constraint):
    """The least and the greatest height that the surface may have."""

    minimum: float = -np.inf
    maximum: float = np.inf

    def __post_init__(self) -> None:
        if not self.minimum < self.maximum:
            raise FaultGridError(f"The minimum, {self.minimum:g}, is not below the maximum, {self.maximum:g}.")

    @classmethod
    def round(cls, heights: Floats, share: float) -> Bounds:
        """Return bounds that lie outside the range of some heights by a share of it."""
        room = share * float(np.ptp(heights)) + 1e-3
        return cls(float(heights.min()) - room, float(heights.max()) + room)

    def negated(self) -> Bounds:
        return Bounds(-self.maximum, -self.minimum)

    def completed(self, contour_map: ContourMap, grid: Grid, draft: Draft, progress: Progress) -> Bounds:
        """Warn of data that the surface may not reach."""
        contours = contour_map.contours
        for noun, data in (("contour", contours.vertices()), ("point", contour_map.points)):
            if len(beyond := data.take((data.z < self.minimum) | (data.z > self.maximum))):
                progress.warn(
                    f"The surface stops at the minimum or maximum, short of {noun} {listing(beyond.ids.tolist())}, "
                    f"such as {beyond.z[0] * contour_map.z_scale:g}. Check those heights, or the bounds."
                )
        return self

    def coarsened(self, scene: Scene, lattices: Sequence[Lattice], progress: Progress) -> Sequence[Fit]:
        return [_Stops(self.minimum - each.datum, self.maximum - each.datum) for each in lattices]

    def finish(self, strips: Strips, scene: Scene) -> Strips:
        """Take up the little that the springs give."""
        return ((window, np.clip(heights, self.minimum, self.maximum)) for window, heights in strips)


@dataclass(frozen=True)
class _Stops(Fit, Bound):
    minimum: float
    maximum: float
    creases = False

    def bound(self, tile: Window, links: Links, distance: Floats) -> Bound:
        return self

    def springs(self, z: Floats, roughness: Floats) -> Springs:
        back = np.clip(z, self.minimum, self.maximum) - z
        return Springs(STIFFNESS * back, np.float32(STIFFNESS) * (back != 0))


def bounds_of(constraints: Sequence[Constraint]) -> tuple[float, float]:
    """Return the floor and the ceiling that some constraints set."""
    every = [Bounds(), *(each for each in constraints if isinstance(each, Bounds))]
    return max(each.minimum for each in every), min(each.maximum for each in every)
