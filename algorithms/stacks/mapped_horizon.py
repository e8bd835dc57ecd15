"""One horizon of a stack: its map, how well it is mapped, and its surface."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ..core.arrays import Floats, bilinear
from ..core.grid import Grid, Window
from ..core.shapes import Points
from ..faults.drawn import DrawnFaults
from ..framework.horizon import Horizon
from ..gridding.contour_map import ContourMap

CONTOUR_SAMPLES = 4.0  # cells between the places that stand for a contour; closer ones would tell little more
RASTER_DOUBT = 8.0  # cells; a raster away from its wells is as sure as ground so far from data
NODES_MEASURED = 40_000  # distances to data are interpolated between about this many


@dataclass(frozen=True)
class Evidence:
    """What is known of a horizon, as points in cell units."""

    points: Points
    spacing: float  # cells between neighbouring contours, roughly; 0 without any
    wells: Points | None = None  # of a raster, which is sure only at those

    @classmethod
    def of(cls, contour_map: ContourMap, grid: Grid) -> Evidence:
        contours, points = grid.in_cells(contour_map.contours), grid.in_cells(contour_map.points)
        if not len(contours):
            return cls(points, 0.0)
        area = np.ptp(grid.to_cells(contour_map.data_corners), axis=0).prod()
        samples = contours.resampled(CONTOUR_SAMPLES).vertices()
        return cls(Points.joined(points, samples), float(area / (contours.lengths.sum() + 1)))

    @classmethod
    def of_raster(cls, horizon: Horizon, wells: Points, grid: Grid) -> Evidence:
        step = max(round(CONTOUR_SAMPLES * grid.pixel_width / horizon.grid.pixel_width), 1)
        step = min(step, int(np.sqrt(np.count_nonzero(~np.isnan(horizon.heights)))) // 10 + 1)
        row, column = np.nonzero(~np.isnan(horizon.heights[::step, ::step]))
        nodes = np.column_stack([column, row]) * step
        return cls(
            grid.in_cells(Points(horizon.grid.to_map(nodes), horizon.heights[row * step, column * step])),
            0.0,
            grid.in_cells(wells),
        )

    def __len__(self) -> int:
        return len(self.points)

    def distances(self, window: Window) -> Floats:
        """Return roughly how many cells each node of a window is from the nearest datum."""
        if self.wells is not None:
            to_wells = Evidence(self.wells, 0).distances(window) if len(self.wells) else np.inf
            return np.minimum(to_wells, np.full(window.shape, RASTER_DOUBT, np.float32))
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
class MappedHorizon:
    """A gridded horizon with the map that it came from. Its faults include any that it inherited."""

    horizon: Horizon
    contour_map: ContourMap
    evidence: Evidence
    leader: str = ""  # the horizon whose shape it takes

    @property
    def name(self) -> str:
        return self.horizon.name

    @property
    def heights(self) -> Floats:
        return self.horizon.heights

    @property
    def faults(self) -> DrawnFaults:
        return self.horizon.network.drawn

    def refreshed(self) -> MappedHorizon:
        """Return it without what was worked out from heights that have since been moved."""
        return replace(self, horizon=self.horizon.with_heights(self.heights, self.horizon.lower_sheet))

    def sheets(self) -> tuple[MappedHorizon, MappedHorizon]:
        """Return it as seen from above, which shares its heights, and from below. Neither has a reverse fault."""
        below = self.horizon.from_below
        return replace(self, horizon=self.horizon.from_above), replace(
            self, horizon=below.with_heights(below.heights.copy())
        )

    def heights_nearest(self, cells: Floats, expected: Floats) -> Floats:
        """Read the surface at points and, where the section is repeated, the sheet nearer to the expected height."""
        above = self.horizon.from_above.heights_at(cells)
        below = self.horizon.from_below.heights_at(cells) if self.horizon.network.overlaps else above
        return np.where(np.abs(below - expected) < np.abs(above - expected), below, above)
