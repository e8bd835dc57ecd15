"""Rock as upright pieces, each standing on a pixel or on a share of one."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, Integers, Mask

TOUCHING = 1e-6  # of a unit of height


class Pieces(NamedTuple):
    """Upright pieces of rock. Where a surface is unmapped, the roof or the floor is NaN."""

    pixel: Integers
    roof: Floats
    floor: Floats
    weight: Floats  # the share of the pixel that it stands on
    is_topmost: Mask  # whether its roof is the top, or the scarp in the top's gap
    anchor: Integers  # the node of the top that it is joined to; -1 for none
    cells: Floats | None = None  # where each lies, if it does not stand for the whole pixel

    def take(self, which: Mask | Integers) -> Pieces:
        return Pieces._make(None if values is None else values[which] for values in self)

    def scaled(self, factors: Floats) -> Pieces:
        return self._replace(weight=self.weight * factors)

    def above(self, level: Floats | float) -> tuple[Floats, Floats]:
        """Return the area and the volume above a level, in the unit of the weights."""
        thickness = np.fmax(self.roof - np.maximum(self.floor, level), 0)
        return self.weight * ((thickness > TOUCHING) & self.is_topmost), self.weight * thickness

    @property
    def is_unmapped(self) -> Mask:
        return np.isnan(self.roof) | np.isnan(self.floor)
