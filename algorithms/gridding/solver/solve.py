"""Solving each lattice in turn, from the coarsest, and handing on the finest as it comes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

import numpy as np

from ...core.grid import Extent, Window, extent_of
from ...core.progress import Progress
from ...geometry.crossings import AXES, Crossings
from ..constraints.interface import Constraint, Strips
from ..tidying import Scene
from .lattice import Lattice
from .pyramid import Stage, plan
from .tension import Tension
from .tile import Solution, TileSolver

SETTING_UP = 0.1  # the share of the progress bar before the first tile
ITERATIONS_TO_ASSEMBLE = 40  # what preparing a tile costs, for the progress bar


def contour_crossings(scene: Scene, progress: Progress) -> list[Crossings]:
    """Cross the contours with the rows and columns that the raster's finest tiles reach."""
    top, left, bottom, right = plan(scene.domain, scene.grid.window)[0].reach
    down, across = scene.domain[:2]
    window = Window(top + down, left + across, bottom + down, right + across)
    return list(progress.map(partial(scene.contour_crossings, window), AXES))


def smooth_strips(scene: Scene, constraints: Sequence[Constraint], tension: float | None, progress: Progress) -> Strips:
    """Yield the raster from top to bottom in strips of whole rows."""
    domain, grid, blocks = scene.domain, scene.grid, scene.blocks
    stages, wanted = plan(domain, grid.window), grid.window.seen_from(domain)
    datum = float(np.median(np.concatenate([scene.contours.heights, scene.points.z, scene.creases.z])))
    lattices = [Lattice.of(scene, stage, datum) for stage in stages]
    coarsened = (each.coarsened(scene, lattices, progress.part(0, SETTING_UP)) for each in constraints)
    fits = list(zip(*filter(None, coarsened)))
    known = np.concatenate([*scene.contours.boxes, scene.points.xy, scene.creases.xy]) - domain.origin
    # A block that follows its neighbour by a throw is as good as data, and must keep its dip.
    stretch = Tension(tension, Extent(0, 0, *domain.shape[::-1]) if blocks.is_inferred.any() else extent_of(known))
    work = np.cumsum([0.0] + [each.solved.size * (each.iterations + ITERATIONS_TO_ASSEMBLE) for each in stages[::-1]])
    marks = SETTING_UP + (1 - SETTING_UP) * work / work[-1]
    coarse = None
    for stage, start, end in zip(stages[::-1], marks, marks[1:]):
        solver = TileSolver(lattices.pop(), fits.pop(), coarse, blocks, grid.cell_size[0] / grid.cell_size[1], stretch)
        results = progress.part(start, end).map(solver, stage.tiles)
        if lattices:
            coarse = _gathered(stage, results)
    for row in stage.tile_rows:
        strip = Window(row[0].top, row[0].left, row[0].bottom, row[-1].right)
        part = strip.clipped(wanted)
        heights = np.hstack([next(results).fields[0] for _ in row])[part.within(strip)] + np.float32(datum)
        yield Window(part.top + domain.top, 0, part.bottom + domain.top, grid.columns), heights


def _gathered(stage: Stage, results: Iterator[Solution]) -> Solution:
    first = next(results)
    fields = np.empty((len(first.fields), *stage.solved.shape), np.float32)
    for result in chain([first], results):
        fields[(slice(None), *result.window.within(stage.solved))] = result.fields
    return Solution(stage.solved, fields, first.shape)
