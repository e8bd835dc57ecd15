"""One horizon's map, as the user drew it."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from .arrays import Integers, Mask
from .shapes import Lines, Points


@dataclass(frozen=True)
class Faults:
    """Fault traces and the rings of fault polygons, with what is known about each line. `Faults()` is empty."""

    lines: Lines = field(default_factory=Lines)
    names: np.ndarray = field(default_factory=lambda: np.empty(0, object))  # str; "" where there is none
    is_polygon: Mask = field(default_factory=lambda: np.empty(0, bool))

    @classmethod
    def of(cls, lines: Lines, names: list[str] | None = None, is_polygon: list[bool] | bool = False) -> Faults:
        """Build from plain lists."""
        named = np.array([""] * len(lines) if names is None else names, object)
        return cls(lines, named, np.broadcast_to(is_polygon, len(lines)))

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, which: Mask | Integers) -> Faults:
        """Return some of the lines."""
        return Faults(self.lines.take(which), self.names[which], self.is_polygon[which])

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
