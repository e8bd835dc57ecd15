"""One lattice of the pyramid, and where the faults cut it. Places count from the domain's corner."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from ...core.arrays import Floats, Integers, Mask, quarter_turned, unit
from ...core.grid import Window
from ...core.shapes import Lines, Points
from ...geometry.crossings import AXES, Crossings, find_crossings
from ...geometry.polygons import Cover
from ...geometry.segments import SegmentIndex
from ..fault_blocks import Blocks
from ..tidying import Scene
from .links import Links
from .pyramid import Stage


class Ground(IntEnum):
    """What a node gets its height from."""

    NOTHING = 0
    DATA = 1
    THROW = 2


@dataclass(frozen=True)
class Lattice:
    """A node every `step` cells. Sequences have one entry along rows and one along columns."""

    stage: Stage
    corner: Floats  # of the domain, in the scene's cell units
    datum: float  # heights count from this, so that float32 keeps their digits
    barriers: Sequence[Crossings]
    cuts: Sequence[Crossings]  # of barriers and creases
    cut_index: SegmentIndex  # in the scene's cell units
    ground: Integers  # of each run between cuts along the rows
    blocks: Integers  # likewise
    domain: Window  # the nodes in the raster or among the data; the lattice reaches a little further
    mapped: Cover
    bounded: Cover | None

    @classmethod
    def of(cls, scene: Scene, stage: Stage, datum: float) -> Lattice:
        def crossed(lines: Lines) -> list[Crossings]:
            return [find_crossings(lines, stage.reach, axis, stage.step, scene.domain.origin) for axis in AXES]

        def covered(polygons: Lines) -> Cover:
            return Cover(replace(polygons, xy=(polygons.xy - scene.domain.origin) / stage.step), stage.reach)

        barriers = crossed(scene.barriers)
        cuts = crossed(scene.cuts) if len(scene.creases) else barriers
        ground, blocks = _ground(cuts[0], stage.step, scene.blocks)
        # Where data reach past the raster, the domain's outermost nodes lie beyond them.
        top, left, bottom, right = np.array([scene.domain.grown(-1), scene.grid.window]).T
        wanted = Window(top.min(), left.min(), bottom.max(), right.max()).seen_from(scene.domain)
        domain = Window(*(math.ceil(edge / stage.step) for edge in wanted))
        covers = covered(scene.mapped), covered(scene.boundary) if len(scene.boundary) else None
        return cls(stage, scene.domain.origin, datum, barriers, cuts, scene.cut_index, ground, blocks, domain, *covers)

    @property
    def step(self) -> int:
        return self.stage.step

    def links(self, tile: Window, aspect: float) -> tuple[Links, Integers]:
        """Return a tile's links, and each node's Ground."""
        ground = self.cuts[0].paint(self.ground, tile)
        east, south = (crossings.open_links(tile) & (ground > 0) for crossings in self.cuts)
        return Links(east, south, aspect), ground

    def fault_links(self, axis: int) -> tuple[Integers, Floats]:
        """Return the node before each link that a barrier cuts, and the barrier's unit normal there."""
        found, node, _ = self.barriers[axis].on_links(self.stage.whole)
        node, first = np.unique(node, return_index=True)
        segment, xy = self.barriers[axis].segments[found[first]], self.cut_index.lines.xy
        return node, quarter_turned(unit(xy[segment + 1] - xy[segment]))

    def is_wanted(self, tile: Window) -> Mask:
        """Return whether each node of a tile lies in the domain, and in any boundary."""
        is_inside = np.zeros(tile.shape, bool)
        is_inside[self.domain.clipped(tile).within(tile)] = True
        return is_inside & self.bounded.mask(tile) if self.bounded else is_inside

    def blocks_of(self, tile: Window) -> Integers:
        """Return the block of each node of a tile."""
        return self.cuts[0].paint(self.blocks, tile)

    def by_block(self, values: np.ndarray, tile: Window) -> np.ndarray:
        """Give each node of a tile its block's value."""
        return self.cuts[0].paint(values[self.blocks], tile)

    def placed(self, points: Points) -> Points:
        """Return points of the scene as counted from the corner and the datum, and sorted by half rows."""
        xy = points.xy - self.corner
        half_row = np.floor(2 * xy[:, 1]).clip(-1) + 1
        order = np.argsort(half_row.astype(np.min_scalar_type(int(half_row.max(initial=0)))), kind="stable")  # by radix
        return Points(xy, points.z - self.datum, points.ids).take(order)

    def points_in(self, points: Points, tile: Window) -> Points:
        """Return those of some placed points whose nearest node is in a tile."""
        top, left, bottom, right = (np.array(tile) - 0.5) * self.step
        first, stop = np.searchsorted(points.xy[:, 1], [top, bottom])
        x = points.xy[first:stop, 0]
        return points.take(first + np.flatnonzero((x >= left) & (x < right)))


def _ground(rows: Crossings, step: int, blocks: Blocks) -> tuple[Integers, Integers]:
    row, column, _ = rows.runs()
    top, left, bottom, right = blocks.domain
    nodes = np.column_stack([column, row]) * step + (left, top)
    block = blocks.at(*np.minimum(nodes, (right - 1, bottom - 1)).T)
    is_fringe = ~blocks.domain.covers(nodes)  # beyond the domain, where the nearest block may be the wrong one
    ground = np.where(blocks.has_data[block] | is_fringe, Ground.DATA, Ground.NOTHING)
    return np.where(blocks.is_inferred[block], Ground.THROW, ground).astype(np.uint8), block
