"""Horizons that arrive as rasters, put on a stack's grid with its faults, and tied to their wells."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..core.arrays import Floats
from ..core.grid import Grid
from ..core.messages import FaultGridError, significant
from ..core.progress import Progress
from ..faults.network import FaultNetwork
from ..framework.horizon import Horizon, with_footwall
from ..geometry.polygons import nodes_within
from ..gridding.constraints.bounds import bounds_of
from ..gridding.contour_map import ContourMap
from .well_ties import tied

Convert = Callable[[Floats], Floats]  # (n, 2) coordinates, from one CRS to another
NODES_AT_ONCE = 1 << 20


def reprojected(horizon: Horizon, to_model: Convert, to_own: Convert) -> Horizon:
    """Return a horizon in another CRS, with about as many pixels."""
    own = horizon.grid
    places = to_model(own.to_map(np.mgrid[0 : own.columns - 1 : 9j, 0 : own.rows - 1 : 9j].reshape(2, -1).T))
    grid = Grid.around(places, significant(np.sqrt(np.ptp(places, axis=0).prod() / own.window.size), 2))
    return Horizon(horizon.name, grid, _resampled(horizon, grid, to_own))


def _resampled(horizon: Horizon, grid: Grid, to_own: Convert = np.asarray) -> Floats:
    """Return a horizon's heights at the nodes of a grid, each from its own side of the faults."""
    if grid == horizon.grid and to_own is np.asarray:
        return horizon.heights.astype(np.float32)
    heights = np.empty(grid.window.shape, np.float32)
    for strip in grid.window.strips(NODES_AT_ONCE):
        xy = grid.to_map(np.mgrid[strip.top : strip.bottom, : grid.columns][::-1].reshape(2, -1).T)
        heights[strip.within(grid.window)] = horizon.sample(to_own(xy)).reshape(strip.shape)
    return heights


def on_stack(given: Horizon, own: ContourMap, grid: Grid, progress: Progress) -> Horizon:
    """Return a gridded horizon as part of a stack, given the wells, faults, boundary and bounds of its name."""
    if len(own.contours):
        raise FaultGridError("It has both a raster and contours. Give only one, or rename the raster.")
    faulted = Horizon(given.name, given.grid, given.heights, own.faults)
    if len(own.points):  # on its own grid, so that wells outside the extent count
        faulted = faulted.with_heights(tied(faulted, own.points, None, progress))
    heights = _resampled(faulted.from_above, grid)
    if np.isnan(heights).all():
        raise FaultGridError("Its raster lies off the extent. Check its CRS.")
    horizon = Horizon(given.name, grid, heights, FaultNetwork(own.faults, grid))
    heights = np.clip(heights, *bounds_of(own.constraints))
    if len(own.boundary):
        heights[~nodes_within(grid.in_cells(own.boundary), grid.window)] = np.nan
    return with_footwall(horizon.with_heights(heights), progress)
