"""One horizon's map, as the user drew it."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..core.arrays import Floats
from ..core.shapes import Lines, Points
from ..faults.drawn import Faults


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
