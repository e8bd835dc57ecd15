"""One horizon of a stack: its map, how well it is mapped, and its surface."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.spatial import KDTree

from ..core.arrays import Floats, bilinear
from ..core.grid import Grid, Surface, Window
from ..core.shapes import Points
from ..framework.horizon import Horizon
from ..gridding.contour_map import ContourMap

CONTOUR_SAMPLES = 4.0  # cells between the places that stand for a contour; closer ones would tell little more
NODES_MEASURED = 40_000  # distances to data are interpolated between about this many
CUT_SQUARE = 1.5  # cells from a wall within which interpolation might mix its two sides


@dataclass(frozen=True)
class Evidence:
    """What is known of a horizon, as points in cell units."""

    points: Points
    spacing: float  # cells between neighbouring contours, roughly; 0 without any

    @classmethod
    def of(cls, contour_map: ContourMap, grid: Grid) -> Evidence:
        contours, points = grid.in_cells(contour_map.contours), grid.in_cells(contour_map.points)
        if not len(contours):
            return cls(points, 0.0)
        area = np.ptp(grid.to_cells(contour_map.data_corners), axis=0).prod()
        samples = contours.resampled(CONTOUR_SAMPLES).vertices()
        return cls(Points.joined(points, samples), float(area / (contours.lengths.sum() + 1)))

    def __len__(self) -> int:
        return len(self.points)

    def distances(self, window: Window) -> Floats:
        """Return roughly how many cells each node of a window is from the nearest datum."""
        step = int(np.sqrt(window.size / NODES_MEASURED)) + 1
        rows, columns = (np.arange(size) / step for size in window.shape)
        coarse = np.stack(np.meshgrid(np.arange(columns[-1] + 1), np.arange(rows[-1] + 1)), axis=-1)
        distances = self._tree.query(coarse * step + window.origin)[0].astype(np.float32)
        slack = step - 1 + (CONTOUR_SAMPLES / 2 if self.spacing else 0)  # so that it is 0 on every datum
        return bilinear(np.maximum(distances - slack, 0), rows, columns)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.points.xy, balanced_tree=False)


@dataclass(frozen=True)
class Member:
    """A gridded horizon, in its map's own values, which may be depths. Its map has any faults that it inherited."""

    name: str
    contour_map: ContourMap
    evidence: Evidence
    surface: Surface

    @property
    def heights(self) -> Floats:
        return self.surface.heights

    def horizon(self) -> Horizon:
        """Return it with heights that are positive up."""
        surface = self.surface.negated() if self.contour_map.is_depth else self.surface
        return Horizon(self.name, surface, self.contour_map.faults)

    def sheets(self) -> tuple[Member, Member]:
        """Return it as seen from above, which shares its heights, and from below. Neither has a reverse fault."""
        if self.surface.lower is None:
            return self, replace(self, surface=Surface(self.surface.grid, self.heights.copy()))
        horizon = self.horizon()
        from_below = np.where(horizon.in_overlaps(), self.surface.lower, self.heights)
        above, below = (
            Member(self.name, replace(self.contour_map, faults=faults), self.evidence, Surface(self.surface.grid, z))
            for faults, z in ((horizon.upper.faults, self.heights), (horizon.lower.faults, from_below))
        )
        return above, below

    def heights_nearest(self, cells: Floats, expected: Floats) -> Floats:
        """Read the surface at points, and where it is doubled, the sheet that is nearer to the expected height."""
        if self.surface.lower is None:
            return self.heights_at(cells)
        above, below = (sheet.heights_at(cells) for sheet in self.sheets())
        return np.where(np.abs(below - expected) < np.abs(above - expected), below, above)

    def heights_at(self, cells: Floats) -> Floats:
        """Read the surface at points, each from its own side of every fault. NaN where there is no surface."""
        horizon = Horizon(self.name, self.surface, self.contour_map.faults)
        heights = map_coordinates(self.heights, cells.T[::-1], float, order=1, cval=np.nan)
        near = horizon.walls.within_reach(cells)
        heights[near.point[near.distance < CUT_SQUARE]] = np.nan
        unread = np.flatnonzero(np.isnan(heights) & self.surface.grid.window.grown(1).covers(cells))
        if len(unread):
            planes = horizon.sample(cells[unread])
            heights[unread] = np.where(planes.nearest <= CUT_SQUARE, planes.height, np.nan)
        return heights
