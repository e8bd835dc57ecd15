"""The default method: a thin plate through the data, cut along the faults, solved coarse to fine in tiles."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import ndimage

from ..arrays import Floats, Mask
from ..faults.network import SNAP
from ..geometry.crossings import AXES, Crossings, find_crossings
from ..geometry.segments import SegmentIndex
from ..grid import Window
from ..progress import Progress
from ..shapes import Lines, Points
from .blocks import Blocks
from .level import Level
from .plate import relax, solve_exactly
from .pyramid import HELD_RIM, Stage, halved, plan
from .refine import refine
from .scene import Scene

LEAST_TENSION = np.float32(1e-8)  # levels what the data leave free, such as the tilt about a block's only contour


def smooth_strips(
    scene: Scene, blocks: Blocks, tension: float | None, progress: Progress
) -> Iterator[tuple[Window, Floats]]:
    """Yield the raster from top to bottom, in strips of whole rows."""
    domain, raster = scene.domain, scene.grid.window
    wanted = Window(-domain.top, -domain.left, raster.bottom - domain.top, raster.right - domain.left)
    stages = plan(domain.shape, wanted)
    datum = float(np.median(np.concatenate([scene.contours.heights, scene.points.z])))
    levels = build_levels(scene, blocks, stages, datum, progress.part(0, 0.1))
    aspect = scene.grid.cell_size[0] / scene.grid.cell_size[1]
    work = np.cumsum([0] + [stage.solved.size * (stage.iterations + 30) for stage in reversed(stages)])
    marks = 0.1 + 0.9 * work / work[-1]
    coarse = None
    for stage, start, end in zip(reversed(stages), marks, marks[1:]):
        solve = partial(_solve_tile, stage, levels.pop(), coarse, aspect, tension)
        tiles = progress.part(start, end).map(solve, [tile for row in stage.tile_rows for tile in row])
        if stage.step > 1:
            coarse = stage.solved, np.empty(stage.solved.shape, np.float32)
            for row in stage.tile_rows:
                for tile in row:
                    coarse[1][tile.within(stage.solved)] = next(tiles)
            continue
        for row in stage.tile_rows:
            strip = Window(row[0].top, row[0].left, row[0].bottom, row[-1].right)
            part = strip.clipped(wanted)
            heights = np.hstack([next(tiles) for _ in row])[part.within(strip)] + np.float32(datum)
            yield Window(part.top + domain.top, 0, part.bottom + domain.top, raster.right), heights


def build_levels(scene: Scene, blocks: Blocks, stages: list[Stage], datum: float, progress: Progress) -> list[Level]:
    corner = scene.domain.origin
    walls = replace(scene.walls, xy=scene.walls.xy - corner)
    heights = (scene.contours.z - datum).astype(np.float32)
    least, greatest = (box - corner for box in scene.contours.boxes)

    def cross(axis: int) -> list[Crossings]:
        found: list[Crossings] = []
        for finer, stage in zip([None, *stages], stages):
            progress.check()
            window = stage.padded(stage.solved)
            if finer and found[-1].window == finer.whole:
                found.append(found[-1].halved(window))
            else:
                found.append(find_crossings(scene.contours, window, axis, stage.step, corner))
        return found

    levels = []
    for stage, *contours in zip(stages, *progress.map(cross, AXES)):
        step = stage.step
        wall_crossings = [find_crossings(walls, contours[0].window, axis, step) for axis in AXES]
        row, column, _ = wall_crossings[0].runs()
        nodes = np.column_stack([column, row]) * step + corner.astype(np.int64)
        live = ~scene.domain.covers(nodes)
        live[~live] = blocks.has_data[blocks.at(*nodes[~live].T)]
        small = np.all(least // step == greatest // step, axis=1)
        middle = (scene.contours.first + scene.contours.last)[small] // 2
        specks = Points(
            (scene.contours.xy[middle] + scene.contours.xy[middle + 1]) / 2,
            scene.contours.z[middle],
            scene.contours.ids[small],
        )
        points = Points.joined(scene.points, specks)
        points = Points(points.xy - corner, points.z - datum, points.ids)
        points = points.take(np.argsort(points.xy[:, 1]))
        index = SegmentIndex(walls, SNAP * step) if len(walls) and len(points) else None
        levels.append(Level(step, contours, heights, wall_crossings, live, points, index))
    return levels


def _solve_tile(
    stage: Stage, level: Level, coarse: tuple[Window, Floats] | None, aspect: float, tension: float | None, core: Window
) -> Floats:
    tile = stage.padded(core)
    links, is_live = level.links(tile)
    if is_live is not None and not is_live.any():
        return np.zeros(core.shape, np.float32)
    one = np.ones(tile.shape, np.float32)
    terms = [
        *links.bending(one, aspect),
        *links.stretching(one * LEAST_TENSION, aspect),
        *level.data_terms(tile, links),
    ]
    if coarse is None:
        z = np.full(tile.shape, np.nan, np.float32)
    else:
        parent = coarse[1][halved(tile).within(coarse[0])]
        z = refine(parent, None if is_live is None else links)
    is_free = np.zeros(tile.shape, bool)
    is_free[
        stage.whole.grown(HELD_RIM)
        .clipped(
            Window(
                *(
                    edge if edge != limit else edge + out * HELD_RIM
                    for edge, limit, out in zip(tile, stage.whole, (-1, -1, 1, 1))
                )
            )
        )
        .grown(-HELD_RIM)
        .within(tile)
    ] = True
    if is_live is not None:
        z[~is_live] = 0
    is_loose = None
    if (is_unknown := np.isnan(z)).any():
        z[is_unknown] = 0
        is_loose = solve_exactly(z, terms, is_unknown)
        is_free &= ~is_loose
    if coarse is not None:
        relax(z, terms, is_free, stage.iterations, 0)
    if is_loose is not None and is_loose.any():
        if stage.step == 1:
            z[is_loose] = np.nan
        elif coarse is None:
            is_void = is_loose if is_live is None else is_loose | ~is_live
            z = z[tuple(ndimage.distance_transform_edt(is_void, return_distances=False, return_indices=True))]
        else:
            row, column = np.nonzero(is_loose)
            z[row, column] = parent[row // 2, column // 2]
    return z[core.within(tile)]
