"""Fault lines as they were drawn, and what their names say."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats, Integers, Mask
from ..core.grid import Grid
from ..core.messages import FaultGridError, listing
from ..core.shapes import Lines, one_for_each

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


@dataclass(frozen=True)
class DrawnFaults:
    """Fault lines and the rings of fault polygons, with what is known about each. `DrawnFaults()` is empty.

    Build them with `DrawnFaults.of`. Lines of one name are one fault, and rings of one id are one polygon.

    Examples
    --------
    >>> DrawnFaults.of(Lines.of([[(50, 0), (60, 100)]]), names="A", throws=20).throws.tolist()
    [20.0]
    """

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
    ) -> DrawnFaults:
        """Build from a value for each line, or one for all."""
        lines.require_finite("Fault")
        kinds = {"name": object, "is_polygon": bool, "throw": float, "is_reverse": bool}
        given = zip((names, is_polygon, throws, is_reverse), kinds.items())
        faults = cls(lines, *(one_for_each(each, len(lines), kind, what, "fault line") for each, (what, kind) in given))
        if not all(isinstance(name, str) for name in faults.names):
            raise FaultGridError('A fault\'s name must be text. Give "" for one that has none.')
        if len(endless := lines.ids[np.isinf(faults.throws)]):
            raise FaultGridError(
                f"The throw of fault {listing(endless)} is infinite. Give a number, or leave it empty."
            )
        lines.take(faults.is_polygon).require_closed("Fault polygon")
        return faults

    @classmethod
    def joined(cls, *groups: DrawnFaults) -> DrawnFaults:
        """Put several sets of faults into one."""
        columns = zip(*(group._columns for group in groups))
        return cls(Lines.joined(*(group.lines for group in groups)), *map(np.concatenate, columns))

    @property
    def _columns(self) -> tuple[np.ndarray, ...]:
        return self.names, self.is_polygon, self.throws, self.is_reverse

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, which: Mask | Integers) -> DrawnFaults:
        """Return some of the lines."""
        return DrawnFaults(self.lines.take(which), *(column[which] for column in self._columns))

    def in_cells(self, grid: Grid) -> DrawnFaults:
        """Convert the lines from map coordinates to a grid's cell units."""
        lines = grid.in_cells(self.lines)
        if too_long := np.flatnonzero(lines.lengths > LONGEST_FAULT).tolist():
            raise FaultGridError(
                f"These faults are over {LONGEST_FAULT:,} pixels long: {listing(map(self.label, too_long))}. Move or "
                "delete any stray vertex, or clip them to the map."
            )
        return replace(self, lines=lines)

    @property
    def fault_names(self) -> list[str]:
        """The fault that each line belongs to; "" where it has no name."""
        return [FaultName.parse(name).fault for name in self.names]

    def label(self, line: int) -> str:
        """Return what a message calls a line: its name, or else its feature."""
        return str(self.names[line] or f"feature {self.lines.ids[line]}")
