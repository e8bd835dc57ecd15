"""One horizon's map, as the user drew it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, Integers, Mask
from .errors import FaultGridError, listing
from .grid import Grid
from .shapes import Lines, Points

LONGEST_FAULT = 1 << 24  # in pixels; a fault is followed pixel by pixel, so a longer one would fill the memory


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


@dataclass(frozen=True)
class ContourMap:
    """Everything that shapes one surface, in map units. Every contour and point has a height."""

    contours: Lines = field(default_factory=Lines)
    points: Points = field(default_factory=Points)
    faults: Faults = field(default_factory=Faults)
    boundary: Lines = field(default_factory=Lines)  # polygon rings; empty for no limit
    breaklines: Lines = field(default_factory=Lines)  # with a height at every vertex
    streams: Lines = field(default_factory=Lines)
    lakes: Lines = field(default_factory=Lines)  # polygon rings, with the water's height as z, or NaN to estimate it
    is_depth: bool = False  # whether the least value is on top

    @cached_property
    def data_corners(self) -> Floats:
        """Points whose box is that of everything with a height."""
        return np.concatenate([*self.contours.boxes, self.points.xy, *self.breaklines.boxes])
