"""The geodesic distance to the data: the length of the shortest path that crosses no wall."""

import numpy as np

from ...arrays import Floats
from ...preparing.scene import Scene
from ...progress import Progress
from .nearest import find_nearest

MAX_CELLS = 100_000_000  # the whole grid is held in memory, at up to 50 bytes a cell


def distance_to_data(scene: Scene, progress: Progress) -> Floats:
    """Return each node's distance to the nearest contour or point in ground units, or NaN if it can reach none."""
    distances = find_nearest(scene, progress, ranks=1).distances[..., 0] * np.float32(min(scene.grid.cell_size))
    distances[np.isinf(distances)] = np.nan
    progress.reach(1)
    return distances
