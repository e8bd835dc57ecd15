"""Finding the height of lakes that come without one."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import ndimage

from ...core.grid import Grid, Surface
from ...core.messages import FaultGridError, listing
from ...core.progress import Progress
from ...core.shapes import Lines
from ..contour_map import ContourMap

DRAFT_CELLS = 60_000  # the draft that gives the shore's heights has about this many, or a sixteenth of the raster's
Gridder = Callable[[ContourMap, Grid, Progress], Surface]


def with_lake_levels(contour_map: ContourMap, grid: Grid, draft: Gridder, progress: Progress) -> ContourMap:
    """Give each lake without a height the median height of its shore, on a draft of the ground without lakes."""
    lakes = contour_map.lakes
    unknown = np.unique(lakes.ids[np.isnan(lakes.heights)])
    if not len(unknown):
        return contour_map
    factor = int(np.clip(math.sqrt(grid.window.size / DRAFT_CELLS), 1, 4))
    coarse = grid.coarsened(factor)
    dry = replace(contour_map, lakes=Lines(), streams=Lines(), boundary=Lines())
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
        progress.info(f"Lake heights from their shores: {listing(f'{n} at {z:g}' for n, z in zip(seen, levels))}.")
        estimate = levels[np.searchsorted(seen, lakes.ids).clip(max=len(seen) - 1)]
        lakes = replace(lakes, z=np.where(np.isnan(lakes.z), estimate[lakes.owner], lakes.z))
    return replace(contour_map, lakes=lakes)
