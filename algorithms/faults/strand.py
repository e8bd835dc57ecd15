"""An unbranched stretch of fault, with a left and a right wall. In cell units."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.arrays import Floats
from ..geometry.paths import alongside, evenly, signed_area, travel, without_repeats

LEFT, RIGHT = 1, -1


@dataclass(frozen=True)
class Strand:
    """Left and right are as on the map. A trace runs as drawn, a pair as its line 1, and a polygon northwards.

    Each wall is the edge of the ground that lies to that side of it. So where the ground overlaps, the left wall lies
    to the right of the right one.
    """

    left: Floats
    right: Floats  # for a trace, the same as the left
    is_lens: bool = False  # a hole in a fault polygon: the ground lies between the walls
    hanging: int = 0  # LEFT or RIGHT where the ground overlaps: the side that is on top

    @cached_property
    def is_trace(self) -> bool:
        return bool(np.array_equal(self.left, self.right))

    @cached_property
    def length(self) -> float:
        return float(travel(self.left)[-1] + travel(self.right)[-1]) / 2

    @property
    def ends(self) -> Floats:
        return (self.left[[0, -1]] + self.right[[0, -1]]) / 2

    @property
    def is_closed(self) -> bool:
        return bool(np.array_equal(self.left[0], self.left[-1]))

    def middle(self, count: int) -> Floats:
        """Return points half-way between the walls."""
        left = evenly(self.left, count)
        return left if self.is_trace else (left + evenly(self.right, count)) / 2

    def reversed(self) -> Strand:
        return Strand(self.right[::-1], self.left[::-1], self.is_lens, -self.hanging)

    def overlapping(self, hanging: int) -> Strand:
        """Return the strand with the ground on each side run on to the far wall."""
        return Strand(self.right, self.left, hanging=hanging)

    def is_beneath(self, side: int) -> bool:
        """Return whether the LEFT or RIGHT wall is the edge of a lower sheet."""
        return self.hanging == -side


def strand_between(first: Floats, second: Floats) -> Strand:
    """Return the strand between the two lines of a pair."""
    first, second = without_repeats(first), without_repeats(alongside(second, first))
    return Strand(first, second) if signed_area(np.vstack([first, second[::-1]])) > 0 else Strand(second, first)


def strands_within(ring: Floats, like: Floats | None = None, *, is_lens: bool = False) -> list[Strand]:
    """Return a polygon's trunk and branches. `like` holds the trunk's ends, if they are known."""
    from .outlines import split_outline

    strands = []
    for left, right in split_outline(ring, like):
        strand = Strand(right, left, is_lens) if is_lens else Strand(left, right)
        east, south = np.diff(strand.ends, axis=0)[0]
        strands.append(strand if (east > 0 if abs(south) < 1e-6 else south < 0) else strand.reversed())
    return strands
