"""One horizon's map, as the user drew it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..core.arrays import Floats
from ..core.grid import extent_of
from ..core.messages import FaultGridError
from ..core.shapes import Lines, Points
from ..faults.drawn import DrawnFaults

if TYPE_CHECKING:
    from .constraints.interface import Constraint
    from .mapped_ground import MappedGround


@dataclass(frozen=True)
class ContourMap:
    """Everything that shapes one surface, in map units, with Z up.

    Parameters
    ----------
    contours, points
        Each has a height. Either is enough.
    faults
        They need no heights, and may end anywhere.
    boundary
        The rings of polygons, outside which there is no surface. Empty means no limit.
    constraints
        Any other data, such as `Breaklines`, `Streams`, `Lakes` and `Bounds`.
    z_scale
        What turns a height into the value that the user gave, for messages. See `from_depths`.

    Examples
    --------
    >>> ContourMap(points=Points([(0, 0), (9, 0)], [1500, 1520])).from_depths().points.z.tolist()
    [-1500.0, -1520.0]
    """

    contours: Lines = field(default_factory=Lines)
    points: Points = field(default_factory=Points)
    faults: DrawnFaults = field(default_factory=DrawnFaults)
    boundary: Lines = field(default_factory=Lines)
    constraints: Sequence[Constraint] = ()
    z_scale: float = 1.0

    def __post_init__(self) -> None:
        for name, kind in (("contours", Lines), ("points", Points), ("faults", DrawnFaults), ("boundary", Lines)):
            if not isinstance(value := getattr(self, name), kind):
                raise FaultGridError(f"A map's {name} must be {kind.__name__}, and not {type(value).__name__}.")
        self.contours.require_finite("Contour", with_z=True)
        self.points.require_finite("Point")
        self.boundary.require_finite("Boundary")
        self.boundary.require_closed("Boundary")

    def from_depths(self) -> ContourMap:
        """Return the map whose values were depths, with Z up. A throw keeps its sign: it says which side is lower."""
        contours, points = replace(self.contours, z=-self.contours.z), replace(self.points, z=-self.points.z)
        constraints = [constraint.negated() for constraint in self.constraints]
        return replace(self, contours=contours, points=points, constraints=constraints, z_scale=-self.z_scale)

    @cached_property
    def mapped_ground(self) -> MappedGround:
        """The ground that the data cover."""
        from .mapped_ground import mapped_ground  # loads scipy, which reading a map does not need

        creases = Lines.joined(*(each.creases for each in self.constraints if len(each.corners)))
        corners = np.reshape(extent_of(self.data_corners), (2, 2))
        spots = creases.resampled(float(np.ptp(corners, axis=0).max()) / 1000 or 1).vertices()
        return mapped_ground(self.contours, Points.joined(self.points, spots), self.faults.lines, corners)

    @cached_property
    def data_corners(self) -> Floats:
        """Points whose box is that of everything with a height."""
        return np.concatenate([*self.contours.boxes, self.points.xy, *(each.corners for each in self.constraints)])
