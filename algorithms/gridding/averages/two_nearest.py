"""The average of the two nearest contours of different height, from patent CN1916970."""

import numpy as np

from ...core.arrays import Floats
from ...core.grid import Window
from ...core.progress import Progress
from ..tidying import Scene
from .distance import find_nearest

MAX_CELLS = 50_000_000  # the whole grid is held in memory, at up to 70 bytes a cell
CELLS_AT_ONCE = 1 << 16  # keeps the temporary arrays in the processor's cache


def two_nearest_contours(scene: Scene, progress: Progress) -> Floats:
    """Return (h1/d1 + h2/d2) / (1/d1 + 1/d2) at each node, by paths that cross no barrier and no contour.

    A point counts as a contour. A node that can reach only one height takes it, and one that can reach none is NaN.
    """
    raster = scene.grid.window
    nearest = find_nearest(scene, progress.part(0, 0.95), ranks=2)

    def average(strip: Window) -> Floats:
        height, distance = nearest.heights[strip.within(raster)], nearest.distances[strip.within(raster)]
        total = distance[..., 0] + distance[..., 1]
        has_two = np.isfinite(total) & (total > 0)
        share = np.divide(distance[..., 0], total, out=np.zeros_like(total), where=has_two)
        return np.where(has_two, height[..., 0] + share * (height[..., 1] - height[..., 0]), height[..., 0])

    return np.concatenate(list(progress.part(0.95, 1).map(average, raster.strips(CELLS_AT_ONCE))))
