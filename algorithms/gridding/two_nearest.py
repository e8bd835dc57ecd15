"""The average of the two nearest contours of different height, from patent CN1916970."""

import numpy as np

from ..arrays import Floats
from ..progress import Progress
from .nearest import find_nearest
from .scene import Scene

MAX_CELLS = 80_000_000  # the whole grid is held in memory


def two_nearest_contours(scene: Scene, progress: Progress) -> Floats:
    """Return (h1/d1 + h2/d2) / (1/d1 + 1/d2) at each node, by paths that cross no wall and no contour.

    A point counts as a contour. A node that can reach only one height takes it, and one that can reach none is NaN.
    """
    raster = scene.grid.window
    nearest = find_nearest(scene, progress.part(0, 0.8), two_heights=True)
    heights = np.empty(raster.shape, np.float32)
    for strip, [(height, distance), (other_height, other_distance)] in nearest.strips(progress.part(0.8, 1)):
        total = distance + other_distance
        has_two = np.isfinite(total) & (total > 0)
        share = np.divide(distance, total, out=np.zeros_like(total), where=has_two)
        heights[strip.within(raster)] = np.where(has_two, height + share * (other_height - height), height)
    return heights
