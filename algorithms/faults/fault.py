"""A fault, the traces that it has on a map, and their strands. In cell units."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np

from ..core.arrays import Floats
from ..geometry.paths import evenly, signed_area, travel, without_repeats
from .drawn import FaultName

LEFT, RIGHT = 1, -1


@dataclass(frozen=True)
class Strand:
    """An unbranched stretch of fault. A line runs as drawn, a pair as its line 1, and a polygon northwards.

    Left and right are as on the map. Each wall is the edge of the ground that lies to that side of it. So where
    the ground overlaps, the left wall lies to the right of the right one.
    """

    left: Floats
    right: Floats  # for a line, the same as the left
    is_lens: bool = False  # a hole in a fault polygon: the ground lies between the walls
    hanging: int = 0  # LEFT or RIGHT where the ground overlaps: the side that is the hanging wall

    @cached_property
    def is_line(self) -> bool:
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
        return left if self.is_line else (left + evenly(self.right, count)) / 2

    def reversed(self) -> Strand:
        return Strand(self.right[::-1], self.left[::-1], self.is_lens, -self.hanging)

    def overlapping(self, hanging: int) -> Strand:
        """Return the strand with the ground on each side run on to the far wall."""
        return Strand(self.right, self.left, hanging=hanging)

    def is_footwall(self, side: int) -> bool:
        """Return whether the LEFT or RIGHT wall is the footwall of an overlap, and so the edge of a lower sheet."""
        return self.hanging == -side


class Form(Enum):
    """How a trace is drawn."""

    LINE = "a line with two ends"
    LOOP = "a closed line: a fault zone if nothing lies inside, and otherwise the edge of a block"
    PAIR = "a line for each wall"
    POLYGON = "a fault zone"


@dataclass(frozen=True)
class Trace:
    """One connected piece of a fault."""

    form: Form
    lines: list[int]  # the drawn lines that it is made of
    outline: Floats  # the line, or the ring round the zone
    throws: Floats  # as stated, from each vertex on, and signed as its strands run; NaN where there is none
    holes: Sequence[Floats] = ()
    turn: int = 0  # of a pair: the vertex at which line 1 ends, and the outline turns back along line 2

    @cached_property
    def strands(self) -> list[Strand]:
        """The trunk, and then any branches and lenses. Every use of a zone's tips takes them from here."""
        return self.strands_like(None)

    def strands_like(self, ends: Floats | None) -> list[Strand]:
        """Return the strands, with the trunk of a branching zone between the arms that are nearest to two places."""
        if self.form is Form.LINE:
            line = without_repeats(self.outline)
            return [Strand(line, line)] if len(line) > 1 else []
        if self.form is Form.PAIR:
            first, second = without_repeats(self.outline[: self.turn]), without_repeats(self.outline[self.turn : -1])
            left, right = (first, second[::-1]) if signed_area(self.outline) > 0 else (second[::-1], first)
            return [Strand(left, right)] if min(len(left), len(right)) > 1 else []
        lenses = [lens for hole in self.holes for lens in _strands_within(hole, ends, is_lens=True)]
        return _strands_within(self.outline, ends, is_lens=False) + lenses


@dataclass(frozen=True)
class Fault:
    """The lines of one name or, without a name, of one feature; or one trace, if those cannot be one fault."""

    name: str
    feature: int
    lines: list[int]
    is_reverse: bool  # to mark any of its lines is to mark it all
    traces: list[Trace]
    lone_wall: FaultName | None = None  # one line of a pair, drawn without the other

    @property
    def label(self) -> str:
        """What a message calls it."""
        return self.name or f"feature {self.feature}"


def _strands_within(ring: Floats, like: Floats | None, *, is_lens: bool) -> list[Strand]:
    """Return a polygon's trunk and branches. `like` holds the trunk's ends, if they are known."""
    from .outlines import split_outline

    strands = []
    for left, right in split_outline(ring, like):
        strand = Strand(right, left, is_lens) if is_lens else Strand(left, right)
        east, south = np.diff(strand.ends, axis=0)[0]
        strands.append(strand if (east > 0 if abs(south) < 1e-6 else south < 0) else strand.reversed())
    return strands
