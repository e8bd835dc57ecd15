"""The map as each lattice of the pyramid sees it. Places count from the domain's corner, and heights from a datum."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from itertools import pairwise

import numpy as np

from ...core.arrays import Floats, Integers
from ...core.grid import Window
from ...core.progress import Progress
from ...core.shapes import Lines, Points
from ...faults.network import SNAP
from ...geometry.crossings import AXES, Crossings, find_crossings
from ...geometry.segments import SegmentIndex
from ..constraints.bands import BandMap, band_maps
from ..fault_blocks import Blocks, Bonds, find_bonds
from ..tidying import Scene
from .links import Links
from .pyramid import Stage

SPECK = -(1 << 62)  # the id of a point that stands in for a small contour
POINTS_A_NODE = 2  # a coarse lattice learns little from more, and would spend most of its time on them


class Ground(IntEnum):
    """What a node gets its height from."""

    NOTHING = 0
    DATA = 1
    THROW = 2


@dataclass(frozen=True)
class Level:
    """A lattice with a node every `step` cells. Sequences have one entry along rows and one along columns."""

    step: int
    corner: Floats  # of the domain, in the scene's cell units
    contours: Sequence[Crossings]
    heights: Floats  # of each contour vertex
    points: Points  # in cell units, sorted by y
    ceilings: Points  # likewise
    cuts: Sequence[Crossings]  # of walls and creases
    cut_heights: Sequence[Floats]  # NaN for a wall
    cut_index: SegmentIndex  # in the scene's cell units
    bonds: Sequence[Bonds]  # empty if no throw is stated
    ground: Integers  # of each run between cuts along the rows
    bands: BandMap | None

    def links(self, tile: Window, aspect: float) -> tuple[Links, Integers]:
        """Return a tile's links, and each node's Ground."""
        ground = self.cuts[0].paint(self.ground, tile)
        east, south = (crossings.open_links(tile) & (ground > 0) for crossings in self.cuts)
        return Links(east, south, aspect), ground

    def points_in(self, points: Points, tile: Window) -> Points:
        """Return those of the points or ceilings whose nearest node is in a tile."""
        top, left, bottom, right = (np.array(tile) - 0.5) * self.step
        first, stop = np.searchsorted(points.xy[:, 1], [top, bottom])
        x = points.xy[first:stop, 0]
        return points.take(first + np.flatnonzero((x >= left) & (x < right)))


def build_levels(
    scene: Scene,
    blocks: Blocks,
    stages: list[Stage],
    finest: Sequence[Crossings],
    datum: float,
    use_bands: bool,
    progress: Progress,
) -> list[Level]:
    """Cross the map with the lattice of each stage, given the contours' crossings with the first."""
    corner = scene.domain.origin
    contours = list(zip(*progress.part(0, 0.2).map(partial(_on_every_lattice, scene, stages), finest)))
    walls = [[find_crossings(scene.walls, stage.reach, axis, stage.step, corner) for axis in AXES] for stage in stages]
    bands: Sequence[BandMap | None] = [None] * len(stages)
    if use_bands and len(scene.contours):
        steps = [stage.step for stage in stages]
        bands = band_maps(scene, blocks.of_contours, steps, contours, walls, datum, progress.part(0.2, 0.9))
    heights = (scene.contours.z - datum).astype(np.float32)
    cut_index = SegmentIndex(scene.cuts, SNAP) if len(scene.creases) else scene.wall_index
    ceilings = _from_corner(scene.ceilings, corner, datum)
    levels = []
    for stage, crossings, faults, band_map, points in zip(
        stages, contours, walls, bands, _points(scene, stages, datum)
    ):
        progress.check()
        step = stage.step
        cuts = (
            [find_crossings(scene.cuts, stage.reach, axis, step, corner) for axis in AXES]
            if len(scene.creases)
            else faults
        )
        level = Level(
            step,
            corner,
            crossings,
            heights,
            points,
            ceilings.take(np.arange(0, len(ceilings), step)),
            cuts,
            cut_heights=[lanes.heights_on(scene.cuts, step, corner) - datum for lanes in cuts if len(scene.creases)],
            cut_index=cut_index,
            bonds=[find_bonds(scene, lanes, step, corner) for lanes in faults if len(scene.throws)],
            ground=_ground(cuts[0], step, blocks),
            bands=band_map,
        )
        levels.append(level)
    return levels


def _on_every_lattice(scene: Scene, stages: list[Stage], finest: Crossings) -> list[Crossings]:
    found = [replace(finest, window=stages[0].reach)]
    for finer, stage in pairwise(stages):
        if finer.reach == finer.whole:
            found.append(found[-1].halved(stage.reach))
        else:
            found.append(scene.contour_crossings(stage.reach, finest.axis, stage.step, scene.domain.origin))
    return found


def _ground(rows: Crossings, step: int, blocks: Blocks) -> Integers:
    row, column, _ = rows.runs()
    top, left, bottom, right = blocks.domain
    nodes = np.column_stack([column, row]) * step + (left, top)
    block = blocks.at(*np.minimum(nodes, (right - 1, bottom - 1)).T)
    is_fringe = ~blocks.domain.covers(nodes)  # beyond the domain, where the nearest block may be the wrong one
    ground = np.where(blocks.has_data[block] | is_fringe, Ground.DATA, Ground.NOTHING)
    return np.where(blocks.is_inferred[block], Ground.THROW, ground).astype(np.uint8)


def _points(scene: Scene, stages: list[Stage], datum: float) -> Iterator[Points]:
    """Yield each stage's spot heights, with those that stand in for small contours."""
    corner, spots = scene.domain.origin, _from_corner(scene.points, scene.domain.origin, datum)
    for stage in stages:
        spots = spots if stage.step == 1 else _thinned(spots, stage)
        specks = _thinned(_from_corner(_specks(scene.contours, corner, stage.step), corner, datum), stage)
        yield _sorted_by_y(Points.joined(spots, specks)) if len(specks) else spots


def _from_corner(points: Points, corner: Floats, datum: float) -> Points:
    return _sorted_by_y(Points(points.xy - corner, points.z - datum, points.ids))


def _sorted_by_y(points: Points) -> Points:
    return points.take(np.argsort(points.xy[:, 1]))


def _specks(contours: Lines, corner: Floats, step: int) -> Points:
    """Return a point for each contour that is too small to cross a link."""
    least, greatest = ((box - corner) // step for box in contours.boxes)
    small = np.flatnonzero((least[:, 0] == greatest[:, 0]) & (least[:, 1] == greatest[:, 1]))
    middle = (contours.first[small] + contours.last[small] - 1) // 2
    return Points((contours.xy[middle] + contours.xy[middle + 1]) / 2, contours.z[middle], np.full(len(small), SPECK))


def _thinned(points: Points, stage: Stage) -> Points:
    """Keep one point in each quarter of a cell, if there are more than the lattice can use."""
    if len(points) <= POINTS_A_NODE * stage.whole.size:
        return points
    column, row = (points.xy * (2 / stage.step)).astype(np.int64).T
    chosen = np.full(4 * stage.whole.size, -1)
    chosen[row * (2 * stage.whole.right) + column] = np.arange(len(points))
    return points.take(np.sort(chosen[chosen >= 0]))
