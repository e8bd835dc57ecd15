"""The geodesic distance to the data: the length of the shortest path that crosses no wall."""

import numpy as np

from ..arrays import Floats
from ..progress import Progress
from .nearest import find_nearest
from .scene import Scene

MAX_CELLS = 150_000_000  # the whole grid is held in memory


def distance_to_data(scene: Scene, progress: Progress) -> Floats:
    """Return each node's distance to the nearest contour or point in ground units, or NaN if it can reach none."""
    raster = scene.grid.window
    nearest = find_nearest(scene, progress.part(0, 0.8), two_heights=False)
    distances = np.empty(raster.shape, np.float32)
    for strip, [(_, distance)] in nearest.strips(progress.part(0.8, 1)):
        distances[strip.within(raster)] = np.where(np.isfinite(distance), distance, np.nan)
    return distances
