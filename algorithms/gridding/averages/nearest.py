"""The nearest data to each node by the shortest path round the walls, and the nearest of another height."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats, Integers
from ...grid import Window
from ...preparing.scene import Scene
from ...progress import Progress
from .growth import Growth, Seeds
from .ruler import ruler_for
from .seeds import seeds_and_exits
from .steps import has_exit
from .tips import Tips

MARGIN = 64  # cells round a window that are grown at its own pixel size; data beyond are seen more coarsely
COARSENING = 4  # from one lattice to the next wider one; more is quicker, but rougher at the margin


@dataclass(frozen=True)
class Nearest:
    """Heights and distances by row, column and rank. Where no data can be reached they are NaN and infinity."""

    window: Window
    heights: Floats
    distances: Floats  # in units of a cell's shorter side


def find_nearest(scene: Scene, progress: Progress, ranks: int) -> Nearest:
    """Find the nearest height to each node of the raster, or the nearest two. For two, contours are barriers too."""
    raster = scene.grid.window
    found = _find(scene, raster, progress, ranks)
    return Nearest(raster, found.heights[raster.within(found.window)], found.distances[raster.within(found.window)])


def cell_shape(scene: Scene) -> tuple[float, float]:
    """Return a cell's width and height on the ground, in units of the shorter."""
    width, height = scene.grid.cell_size
    return float(width / min(width, height)), float(height / min(width, height))


def _find(scene: Scene, wanted: Window, progress: Progress, ranks: int) -> Nearest:
    # A pixel's outer half lies beyond the last node, and may hold data.
    whole, outside = scene.domain.grown(1), None
    window = wanted.grown(MARGIN).clipped(whole)
    if window != whole:
        top, left, bottom, right = coarse = _coarser(window)
        window = Window(
            top * COARSENING, left * COARSENING, (bottom - 1) * COARSENING + 1, (right - 1) * COARSENING + 1
        )
        outside = _find(_shrunk(scene), coarse, progress.part(0, 0.1), ranks)
        progress = progress.part(0.1, 1)

    cell = cell_shape(scene)
    seeds, exits = seeds_and_exits(scene, window, cell, progress.part(0, 0.15), contours_block=ranks > 1)
    if outside:
        seeds += _from_outside(outside, window, exits)
    progress.check()
    ruler = ruler_for(scene, window, cell)
    progress.check()
    growth = Growth(exits, cell, ranks, ruler, Tips(scene.walls, window, exits, cell))
    growth.grow(seeds, progress.part(0.15, 1))
    return Nearest(window, growth.height.reshape(growth.shape), growth.distance.reshape(growth.shape))


def _coarser(window: Window) -> Window:
    """Return the nodes of the next coarser lattice that enclose a window."""
    top, left, bottom, right = window
    return Window(top // COARSENING, left // COARSENING, (bottom - 2) // COARSENING + 2, (right - 2) // COARSENING + 2)


def _shrunk(scene: Scene) -> Scene:
    contours, walls = (replace(lines, xy=lines.xy / COARSENING) for lines in (scene.contours, scene.walls))
    points = replace(scene.points, xy=scene.points.xy / COARSENING)
    return replace(scene, domain=_coarser(scene.domain), contours=contours, points=points, walls=walls)


def _from_outside(outside: Nearest, window: Window, exits: Integers) -> list[Seeds]:
    """Hand the coarser lattice's distances to a window's edges, interpolating along open links."""
    rows, columns = window.shape
    along_row, down_column = np.arange(columns), np.arange(rows) * columns
    edges = [(along_row + start, (1, 0)) for start in (0, (rows - 1) * columns)]
    edges += [(down_column + start, (0, 1)) for start in (0, columns - 1)]
    seeds = []
    for edge, step in edges:
        shared = edge[::COARSENING]
        row = (shared // columns + window.top) // COARSENING - outside.window.top
        column = (shared % columns + window.left) // COARSENING - outside.window.left
        is_open = has_exit(exits.take(edge[:-1]), step).reshape(-1, COARSENING).all(axis=1)
        for height, distance in zip(outside.heights[row, column].T, outside.distances[row, column].T * COARSENING):
            seeds.append(Seeds.of(shared, distance, height).take(np.isfinite(distance)))
            gap = np.flatnonzero(is_open & (height[:-1] == height[1:]))
            for offset in range(1, COARSENING):
                between = distance[gap] + (distance[gap + 1] - distance[gap]) * (offset / COARSENING)
                seeds.append(Seeds.of(edge[gap * COARSENING + offset], between, height[gap]))
    return seeds
