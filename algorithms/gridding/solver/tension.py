"""How hard the plate is stretched. Tension damps overshoot, and levels the surface where it extrapolates far."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats
from ...core.grid import Extent, Window
from .links import Links

LEAST = 1e-8  # levels what the data leave free, such as the tilt about a block's only contour
LEAST_STIFFNESS = 1e-3
# Times roughness over slope squared. More suits cliffs and plains; less suits domes.
ON_ROUGH_GROUND, AT_MOST = 0.15, 0.7
# As fractions of the data's diagonal: slopes run on unchecked this far outside the data, then die out over this.
GRACE, LEVELLING = 0.1, 0.2
LEAST_GRACE = 2  # nodes, so that the data always have nodes round them


@dataclass(frozen=True)
class Tension:
    """Weights of z_x² + z_y², on a lattice with a node every `step` cells."""

    chosen: float | None  # the user's, from 0 to 1, as a share of the energy on the finest lattice
    data: Extent  # in cell units from the domain's corner

    def stiffness(self, step: int) -> float:
        """Return the weight of bending."""
        bending = max(1 - (self.chosen or 0), LEAST_STIFFNESS)
        return bending / (bending + (self.chosen or 0) * step**2)

    def imposed(self, step: int) -> np.float32:
        """Return the tension that does not depend on the shape of the ground."""
        return np.float32(1 - self.stiffness(step) + LEAST)

    def levelling(self, tile: Window, step: int) -> Floats | None:
        """Return the tension that stops slopes far outside the data; None if a tile is nearer, or the user chose."""
        left, top, right, bottom = self.data
        size = float(np.hypot(right - left, bottom - top)) + 1 if self.chosen is None else np.inf

        def beyond(first: int, stop: int, least: float, greatest: float) -> Floats:
            place = np.arange(first, stop) * step
            outside = (np.maximum(least - place, place - greatest) - LEAST_GRACE * step) / size - GRACE
            return np.clip(outside * step / (LEVELLING**2 * size), 0, 1).astype(np.float32) ** 2

        across, down = beyond(tile.left, tile.right, left, right), beyond(tile.top, tile.bottom, top, bottom)
        return across + down[:, None] if across.any() or down.any() else None

    def for_ground(self, roughness: Floats, links: Links, z: Floats) -> Floats:
        """Return the tension to add where the ground is rough for its slope, which then says little about the next."""
        if self.chosen is not None:
            return np.zeros_like(z)
        scale = roughness * (ON_ROUGH_GROUND / AT_MOST) + links.slope_squared(z) + np.float32(1e-20)
        return ON_ROUGH_GROUND * roughness / scale
