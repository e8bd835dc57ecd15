"""Fault lines as they were drawn, and what their names say."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats, Integers, Mask
from ..core.grid import Grid
from ..core.messages import FaultGridError, listing
from ..core.shapes import Lines

PREFIX = "FAULTAGE_"
_PREFIXED = re.compile(PREFIX + r"(.+?)([12]?)", re.IGNORECASE)

LONGEST_FAULT = 1 << 24  # in pixels; a fault is followed pixel by pixel, so a longer one would fill the memory


class FaultName(NamedTuple):
    """FAULTAGE_C2 is wall 2 of the fault C. Only that prefix pairs lines: F2 is the fault F2, wall 0."""

    fault: str
    wall: int

    @classmethod
    def parse(cls, name: str) -> FaultName:
        match = _PREFIXED.fullmatch(name)
        return cls(match[1].upper(), int(match[2] or 0)) if match else cls(name, 0)

    @property
    def partner(self) -> FaultName:
        """The other wall of a pair."""
        return FaultName(self.fault, 3 - self.wall)

    def __str__(self) -> str:
        return f"{PREFIX}{self.fault}{self.wall}" if self.wall else self.fault


def group_by_name(names: Iterable[str]) -> dict[FaultName, list[int]]:
    """Return the positions of each name, leaving out the empty one."""
    groups = defaultdict(list)
    for position, name in enumerate(names):
        if name:
            groups[FaultName.parse(name)].append(position)
    return dict(groups)


@dataclass(frozen=True)
class Faults:
    """Fault traces and the rings of fault polygons, with what is known about each line. `Faults()` is empty."""

    lines: Lines = field(default_factory=Lines)
    names: np.ndarray = field(default_factory=lambda: np.empty(0, object))  # str; "" where there is none
    is_polygon: Mask = field(default_factory=lambda: np.empty(0, bool))
    throws: Floats = field(default_factory=lambda: np.empty(0))  # how much lower the right side is; NaN if unstated
    is_reverse: Mask = field(default_factory=lambda: np.empty(0, bool))  # the horizon is doubled there, not absent

    @classmethod
    def of(
        cls,
        lines: Lines,
        names: ArrayLike = "",
        is_polygon: ArrayLike = False,
        throws: ArrayLike = np.nan,
        is_reverse: ArrayLike = False,
    ) -> Faults:
        """Build from a value for each line, or one for all."""
        columns = zip((names, is_polygon, throws, is_reverse), (object, bool, float, bool))
        return cls(lines, *(np.broadcast_to(np.asarray(column, kind), len(lines)) for column, kind in columns))

    @classmethod
    def joined(cls, *groups: Faults) -> Faults:
        """Put several sets of faults into one."""
        columns = zip(*(group._columns for group in groups))
        return cls(Lines.joined(*(group.lines for group in groups)), *map(np.concatenate, columns))

    @property
    def _columns(self) -> tuple[np.ndarray, ...]:
        return self.names, self.is_polygon, self.throws, self.is_reverse

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, which: Mask | Integers) -> Faults:
        """Return some of the lines."""
        return Faults(self.lines.take(which), *(column[which] for column in self._columns))

    def in_cells(self, grid: Grid) -> Faults:
        """Convert the lines from map coordinates to a grid's cell units."""
        lines = grid.in_cells(self.lines)
        if too_long := np.flatnonzero(lines.lengths > LONGEST_FAULT).tolist():
            raise FaultGridError(
                f"These faults are over {LONGEST_FAULT:,} pixels long: {listing(map(self.label, too_long))}. Move or "
                "delete any stray vertex, or clip them to the map."
            )
        return replace(self, lines=lines)

    def label(self, line: int) -> str:
        """Return what a message calls a line: its name, or else its feature."""
        return str(self.names[line] or f"feature {self.lines.ids[line]}")
