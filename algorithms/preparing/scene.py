"""A map made ready for any gridding method."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..faults.network import SNAP, edge_extensions
from ..geometry.crossings import WHOLE_LINK, Crossings, find_crossings
from ..geometry.segments import SegmentIndex
from ..grid import Grid, Window
from ..shapes import Lines, Points

SAME_PLACE = WHOLE_LINK // 10_000


@dataclass(frozen=True)
class Scene:
    """A tidied map in the grid's cell units."""

    grid: Grid
    domain: Window  # the raster's nodes, grown to hold all the data
    contours: Lines  # level, and ending on the walls that they meet; none lies in a fault zone
    points: Points  # spot heights, and samples of any contour that is not level; none lies in a fault zone
    walls: Lines  # every line that cuts links, with gaps closed; none passes exactly through a node
    zones: Lines  # the fault zones, as polygons
    throws: Lines = field(default_factory=Lines)  # the walls with a stated throw, as `faults.stated_throw` gives them
    creases: Lines = field(default_factory=Lines)  # 3D lines that the surface passes through and may fold along
    ceilings: Points = field(default_factory=Points)  # heights that stream beds should not stand above

    def contour_crossings(self, window: Window, axis: int, step: int = 1, origin: ArrayLike = (0, 0)) -> Crossings:
        """Cross the contours with a lattice. One that is drawn twice, as where map sheets overlap, counts once."""
        crossings = find_crossings(self.contours, window, axis, step, origin)
        close = np.flatnonzero(np.diff(crossings.keys) < SAME_PLACE)
        line, z = (values[crossings.segments[[close, close + 1]]] for values in (self.contours.owner, self.contours.z))
        doubles = close[(line[0] != line[1]) & (z[0] == z[1])]
        return crossings.take(np.delete(np.arange(len(crossings.keys)), doubles)) if len(doubles) else crossings

    @cached_property
    def cuts(self) -> Lines:
        """Every line that the plate does not bend across."""
        if not len(self.creases):
            return self.walls
        return Lines.joined(self.walls, self.creases, edge_extensions(self.creases, self.domain))

    @cached_property
    def wall_index(self) -> SegmentIndex:
        """Finds the walls within SNAP of a place."""
        return SegmentIndex(self.walls, SNAP)
