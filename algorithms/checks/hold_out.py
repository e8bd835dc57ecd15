"""How well a surface fits its data, and how well it predicts data that it has not seen, from one trial gridding."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import map_coordinates

from ..core.arrays import Floats, Mask
from ..core.grid import Grid
from ..core.messages import FaultGridError
from ..core.progress import Progress
from ..core.shapes import Lines, Points
from ..framework.horizon import Horizon
from ..geometry.segments import SegmentIndex
from ..gridding.contour_map import ContourMap
from ..gridding.pipeline import Settings, grid_horizon
from ..gridding.tidying import Scene

ONE_IN = 5  # of the levels, and of the points, is withheld
COARSER = 2  # the trial's pixel over the user's, at least, so that checking costs less than gridding
TRIAL_CELLS = (10_000, 500_000)  # the fewest and the most; more would measure finer, and take longer
CELLS_BETWEEN_FAULTS = 16  # with fewer, a coarser trial is both less true and slower
SAMPLES = 20_000
CLEAR_OF_FAULTS = 1.5  # trial cells; nearer, interpolation would mix the two walls


class Misses(NamedTuple):
    """The surface's height less the data's, at samples of one kind of data."""

    contours: Floats
    points: Floats


class Accuracy(NamedTuple):
    """The outcome of the trial."""

    pixel_size: float
    fit: Misses
    hold_out: Misses


def measure_accuracy(scene: Scene, contour_map: ContourMap, settings: Settings, progress: Progress) -> Accuracy | None:
    """Grid without every fifth level and point. Return None if what is left is too little to grid."""
    grid = scene.grid
    trial = _trial_grid(scene)
    contours, points = grid.on_map(scene.contours), grid.on_map(scene.points)
    levels, level = np.unique(contours.heights * scene.z_scale, return_inverse=True)
    is_withheld = (level % ONE_IN == min(ONE_IN, len(levels)) // 2) & (level > 0) & (level < len(levels) - 1)
    is_withheld_point = np.random.default_rng(0).permutation(len(points)) % ONE_IN == ONE_IN - 1
    kept = replace(
        contour_map,
        contours=contours.take(~is_withheld).thinned(trial.pixel_width / 2),
        points=points.take(~is_withheld_point),
    )
    try:
        surface = grid_horizon(kept, trial, settings, progress.without_log())
    except FaultGridError:
        progress.check()
        return None
    barriers = SegmentIndex(trial.in_cells(grid.on_map(scene.barriers)), CLEAR_OF_FAULTS)

    def misses(of_contours: Mask, of_points: Mask) -> Misses:
        spots = points.take(np.flatnonzero(of_points)[:: of_points.sum() // SAMPLES + 1])
        data = _samples(contours, of_contours, trial), spots
        return Misses(*(_misses(surface, barriers, each) * scene.z_scale for each in data))

    return Accuracy(trial.pixel_width, misses(~is_withheld, ~is_withheld_point), misses(is_withheld, is_withheld_point))


def _trial_grid(scene: Scene) -> Grid:
    size = scene.grid.window.size
    cells = np.clip(size / COARSER**2, min(TRIAL_CELLS[0], size), TRIAL_CELLS[1])
    factor = int(np.ceil(np.sqrt(size / cells) - 1e-6))
    between_faults = size / max(float(scene.barriers.lengths.sum()), 1)
    return scene.grid.coarsened(min(factor, max(COARSER, int(between_faults / CELLS_BETWEEN_FAULTS))))


def _samples(contours: Lines, is_wanted: Mask, grid: Grid) -> Points:
    """Return points evenly spaced along some contours, at least a pixel apart."""
    line = np.flatnonzero(is_wanted)
    stops = np.cumsum(contours.lengths[line])
    total = stops[-1] if len(line) else 0.0
    spacing = max(total / SAMPLES, grid.pixel_width)
    along = np.arange(spacing / 2, total, spacing)
    which = np.searchsorted(stops, along)
    return contours.at(line[which], stops[which] - along)


def _misses(surface: Horizon, barriers: SegmentIndex, data: Points) -> Floats:
    cells = surface.grid.to_cells(data.xy)
    misses = map_coordinates(surface.heights, cells.T[::-1], float, order=1, cval=np.nan) - data.z
    misses[barriers.within_reach(cells).point] = np.nan
    return misses[np.isfinite(misses)]
