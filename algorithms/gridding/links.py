"""Which neighbouring nodes hold together, and the plate's energy over them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Mask
from .plate import Terms


@dataclass(frozen=True)
class Links:
    """For each node of a tile, whether it is linked to the next one east, and south."""

    east: Mask
    south: Mask

    def along(self, axis: int) -> Mask:
        """Return the links along rows or along columns."""
        return (self.east, self.south)[axis]

    def stride(self, axis: int) -> int:
        """Return how far apart in flat index the two nodes of a link are."""
        return (1, self.east.shape[1])[axis]

    @cached_property
    def squares(self) -> Mask:
        """Whether all four links of the square to each node's south-east are whole."""
        return self.east & self.south & _next(self.east, self.stride(1)) & _next(self.south, 1)

    def bending(self, stiffness: Floats, aspect: float) -> list[Terms]:
        """Return z_xx² + 2 z_xy² + z_yy², less every difference that uses a cut link.

        A tilted block so costs nothing, right up to a fault. `aspect` is a cell's width over its height.
        """
        down = self.stride(1)
        shapes = (
            ((0, 1, 2), (1, -2, 1), self.east & _next(self.east, 1), 1, aspect**-2),
            ((0, down, 2 * down), (1, -2, 1), self.south & _next(self.south, down), down, aspect**2),
            ((0, 1, down, down + 1), (1, -1, -1, 1), self.squares, 0, 2),
        )
        return [
            Terms(offsets, coefficients, (whole * _next(stiffness, centre)).ravel() * np.float32(scale))
            for offsets, coefficients, whole, centre, scale in shapes
        ]

    def stretching(self, tension: Floats, aspect: float) -> list[Terms]:
        """Return z_x² + z_y² over the uncut links."""
        return [
            Terms((0, self.stride(axis)), (-1, 1), (self.along(axis) * tension).ravel() * np.float32(scale))
            for axis, scale in enumerate((1 / aspect, aspect))
        ]


def _next(values: np.ndarray, stride: int) -> np.ndarray:
    """Give each node the value `stride` further on. What wraps round meets only the missing links at the edge."""
    return np.roll(values, -stride) if stride and values.ndim else values
