"""Contours of a faulted horizon. They are those of its mesh, so they run up to each cutoff and stop."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Integers, Mask, length
from ..core.messages import FaultGridError, round_step
from ..core.progress import Progress
from ..core.shapes import Lines
from ..geometry.marching import march
from .cutoffs import build_framework
from .fault_surfaces import all_vertices, build_surfaces
from .horizon import Horizon
from .mesh_along_faults import find_seams, mesh_band, weld, with_welds
from .mesh_thinning import squares_among

MOST_LEVELS = 10_000
MOST_VERTICES = 50_000_000  # about 7 GB while they are traced
USUAL_LEVELS = 25  # at most, where no interval is given
NODES_AT_ONCE = 1 << 18  # keeps the temporary arrays in the processor's cache
SAME_VERTEX = 1e-9  # cells


class _Ground(NamedTuple):
    """Whole squares of the grid, and triangles along the faults. Corners past the nodes lie on the cutoffs."""

    squares: Mask
    triangles: Integers
    on_cutoffs: Floats  # x and y in cell units, and height


def contour_horizon(horizon: Horizon, interval: float | None, base: float, progress: Progress) -> Lines:
    """Return the lines, in map units, at `base` plus each multiple of the interval. High ground is on their left."""
    heights = horizon.heights
    lowest, highest = float(np.nanmin(heights)), float(np.nanmax(heights))
    interval = _checked_interval(horizon.name, lowest, highest, interval, progress)
    base += np.floor((lowest - base) / interval) * interval
    ground = _ground(horizon, progress.part(0, 0.4))
    band = np.empty(heights.size + len(ground.on_cutoffs), np.int32)
    for first in range(0, heights.size, NODES_AT_ONCE):
        some = heights.ravel()[first : first + NODES_AT_ONCE]
        band[first : first + len(some)] = _bands(some, base, interval)
    band[heights.size :] = _bands(ground.on_cutoffs[:, 2], base, interval)
    squares = _crossed_squares(band[: heights.size].reshape(heights.shape), ground.squares, interval)
    progress.reach(0.5)
    low, high, level, offsets = march(np.vstack([squares, ground.triangles[:, [0, 1, 2, 2]]]), band)
    progress.reach(0.9)
    levels = np.round(base + level * interval, 9 - int(np.log10(interval))) + 0  # 0.3, not 0.30000000000000004
    (start, below), (end, above) = (_corners(heights, ground, corner) for corner in (low, high))
    cells = start + (end - start) * np.clip((levels - below) / (above - below), 0, 1)[:, None]
    lines = Lines(cells, levels, offsets, np.arange(len(offsets) - 1))
    # A level that passes exactly through a node crosses several edges there.
    is_new = np.append(True, length(np.diff(cells, axis=0)) > SAME_VERTEX)[: len(cells)]
    is_new[lines.first] = True
    if len(ground.on_cutoffs):  # these run on past the outermost nodes, where the lines would only be stubs
        is_new &= horizon.grid.window.covers(cells.round(6))
    lines = lines if is_new.all() else lines.with_vertices(is_new)
    if not len(lines):
        raise FaultGridError(
            f"No contour crosses {horizon.name}, whose values run from {lowest:g} to {highest:g}, at an interval of "
            f"{interval:g}. Use a smaller one, and check that the raster is not level between its faults."
        )
    return horizon.grid.on_map(lines)


def _checked_interval(name: str, lowest: float, highest: float, interval: float | None, progress: Progress) -> float:
    if lowest == highest:
        raise FaultGridError(f"Every value of {name} is {lowest:g}, so it has no contours. Choose another raster.")
    if interval is None:
        interval = round_step(highest - lowest, USUAL_LEVELS)
        progress.info(f"Contouring at an interval of {interval:g}.")
    if not 0 < interval < np.inf:
        raise FaultGridError(f"The interval is {interval:g}. Give one above 0, or leave it empty.")
    if (highest - lowest) / interval > MOST_LEVELS:
        raise FaultGridError(
            f"{name} runs from {lowest:g} to {highest:g}, so an interval of {interval:g} gives over {MOST_LEVELS:,} "
            f"levels. Use {round_step(highest - lowest, MOST_LEVELS):g} or more or, if one of those values stands "
            "for no height, set it as the layer's NoData."
        )
    return interval


def _bands(heights: Floats, base: float, interval: float) -> Floats:
    steps = np.subtract(heights, base, dtype=float)
    steps /= interval
    steps[np.isnan(steps)] = 0
    return np.floor(steps, out=steps)


def _ground(horizon: Horizon, progress: Progress) -> _Ground:
    heights = horizon.heights
    if not len(horizon.network):
        return _Ground(squares_among(~np.isnan(heights)), np.empty((0, 3), np.int64), np.empty((0, 3)))
    framework = build_framework([horizon], progress.part(0, 0.4))
    surfaces = build_surfaces(framework, progress.part(0.4, 0.5))
    separate, firsts = all_vertices(surfaces)
    seams = find_seams(horizon, 0, surfaces, firsts)
    squares, (triangles, welds) = mesh_band(horizon, seams._replace(patches=seams.patches[:0]), framework.junctions[0])
    welded, shared = weld(separate / framework.stack.scale, welds)
    shared[:, :2] = horizon.grid.to_cells(shared[:, :2])
    return _Ground(squares, with_welds(triangles, heights.size, welded), shared)


def _crossed_squares(band: Integers, squares: Mask, interval: float) -> Integers:
    """Return the corners, anticlockwise on the map, of the squares that a level passes through."""
    corner, columns = band[:-1, :-1], band.shape[1]
    is_crossed = np.zeros(band.shape, bool)
    is_crossed[:-1, :-1] = squares & ((corner != band[1:, :-1]) | (corner != band[:-1, 1:]) | (corner != band[1:, 1:]))
    corners = np.flatnonzero(is_crossed) + np.array([[0], [columns], [columns + 1], [1]])
    if (vertices := int(np.ptp(band.ravel()[corners], axis=0).sum(dtype=np.int64))) > MOST_VERTICES:
        raise FaultGridError(
            f"An interval of {interval:g} gives {vertices:,} vertices, above the limit of {MOST_VERTICES // 10**6} "
            f"million. Use {round_step(interval * vertices, MOST_VERTICES):g} or more, or clip the raster."
        )
    return corners.T


def _corners(heights: Floats, ground: _Ground, corner: Integers) -> tuple[Floats, Floats]:
    """Return the places in cell units, and the heights, of some corners."""
    xy, z = np.empty((len(corner), 2)), heights.take(corner, mode="clip").astype(float)
    xy[:, 1], xy[:, 0] = np.divmod(corner, heights.shape[1])
    on_fault = np.flatnonzero(corner >= heights.size)
    xyz = ground.on_cutoffs[corner[on_fault] - heights.size]
    xy[on_fault], z[on_fault] = xyz[:, :2], xyz[:, 2]
    return xy, z
