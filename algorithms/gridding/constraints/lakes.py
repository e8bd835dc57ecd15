"""Lakes: level water, whose shore is a crease."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from ...contours.trimming import cut_at_barriers
from ...core.grid import Grid
from ...core.messages import FaultGridError, listing
from ...core.progress import Progress
from ...core.shapes import Lines, Points
from ...faults.network import TOUCH
from ...geometry.polygons import Cover
from ..contour_map import ContourMap
from ..tidying import Scene, lie_outside
from .interface import Constraint, Draft, Strips

DRAFT_CELLS = 60_000  # the draft that gives the shore's heights has about this many, or a sixteenth of the raster's


@dataclass(frozen=True)
class Lakes(Constraint):
    """Polygon rings with the water's height, or NaN to estimate it. Other data inside them are left out."""

    rings: Lines

    def __post_init__(self) -> None:
        self.rings.require_finite("Lake")
        self.rings.require_closed("Lake")

    @property
    def creases(self) -> Lines:
        return self.rings

    def negated(self) -> Lakes:
        return Lakes(replace(self.rings, z=-self.rings.z))

    def completed(self, contour_map: ContourMap, grid: Grid, draft: Draft, progress: Progress) -> Lakes:
        """Give each lake without a height the median height of its shore, on a draft of the ground without lakes."""
        lakes = self.rings
        unknown = np.unique(lakes.ids[np.isnan(lakes.heights)])
        if not len(unknown):
            return self
        factor = int(np.clip(math.sqrt(grid.window.size / DRAFT_CELLS), 1, 4))
        coarse = grid.coarsened(factor)
        dry = replace(
            contour_map, constraints=[each for each in contour_map.constraints if len(each.corners)], boundary=Lines()
        )
        ground = draft(dry, coarse, progress.unseen()).heights
        shore = coarse.in_cells(lakes).resampled(0.5).vertices()
        shore = shore.take(coarse.window.grown(1).covers(shore.xy) & np.isin(shore.ids, unknown))
        heights = ndimage.map_coordinates(ground, shore.xy.T[::-1], order=1, mode="nearest")
        seen = np.unique(shore.ids[~np.isnan(heights)])
        if len(hidden := np.intersect1d(np.setdiff1d(unknown, seen), shore.ids)):
            raise FaultGridError(f"No ground is known along the shore of lake {listing(hidden)}. Give it a height.")
        lakes = lakes.take(~np.isnan(lakes.heights) | np.isin(lakes.ids, seen))  # the others lie off the raster
        if len(seen):
            levels = np.round(ndimage.median(heights[~np.isnan(heights)], shore.ids[~np.isnan(heights)], seen), 3)
            shown = listing(f"{lake} at {level * contour_map.z_scale:g}" for lake, level in zip(seen, levels))
            progress.info(f"Lake heights from their shores: {shown}.")
            estimate = levels[np.searchsorted(seen, lakes.ids).clip(max=len(seen) - 1)]
            lakes = replace(lakes, z=np.where(np.isnan(lakes.z), estimate[lakes.owner], lakes.z))
        return Lakes(lakes)

    def screen(self, contours: Lines, points: Points, grid: Grid, progress: Progress) -> tuple[Lines, Points]:
        if not len(lakes := grid.in_cells(self.rings)):
            return contours, points
        contours = cut_at_barriers(contours, lakes, TOUCH).pieces
        is_dry = lie_outside(lakes, contours.midpoints(), "contour", progress, "lakes")
        return contours.take(is_dry), points.take(lie_outside(lakes, points, "point", progress, "lakes"))

    def finish(self, strips: Strips, scene: Scene) -> Strips:
        water = water_of(scene)
        return ((window, np.where(water.mask(window), water.heights(window), heights)) for window, heights in strips)


def water_of(scene: Scene) -> Cover:
    """Return the raster's nodes that lie in any lake."""
    rings = Lines.joined(*(each.rings for each in scene.constraints if isinstance(each, Lakes)))
    return Cover(scene.grid.in_cells(rings), scene.grid.window)
