"""Fault blocks: the sets of nodes that uncut links hold together, and which of them have data.

Blocks are kept as runs along the rows, so their cost follows the length of the faults, not the number of nodes.
"""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ..core.arrays import Floats, Integers, Mask, components
from ..core.grid import Window
from ..core.shapes import Points
from ..faults.sampling import nearest_in_sight
from ..geometry.crossings import AXES, FRACTION_BITS, Crossings, find_crossings

if TYPE_CHECKING:
    from .tidying import Scene

ONE_LEVEL = 0.8  # of a block's contours by length; scraps of other heights in its corners say little of its tilt
IN_A_ROW = 0.1  # points that spread less than this share as far across as along are a row
NO_BLOCK = -1  # of a datum in a sliver that holds no node

# A throw link holds as firmly as a plate that spans this share of the fault's length. So data much nearer the
# fault than that overrule the throw, and data further off give way to it.
GUIDING_SPAN = 1 / 6


class Blocks:
    """The blocks of a scene's domain, by number."""

    def __init__(self, scene: Scene) -> None:
        domain = self.domain = scene.domain
        self._rows, self._columns = (find_crossings(scene.barriers, domain, axis) for axis in AXES)
        row, start, stop = self._rows.runs()
        self._of_run = components(len(row), self._touching_runs(row, start))
        self.sizes: Integers = np.bincount(self._of_run, stop - start).astype(np.int64)
        self.has_data: Mask = np.full(len(self.sizes), not len(scene.barriers))
        self._scene = scene
        self.of_contours: Integers = np.zeros(len(scene.contours), np.int64)
        if len(scene.barriers):
            block = self._data[1]
            self.has_data[block[block != NO_BLOCK]] = True
            self.of_contours = block[: len(scene.contours)]
        self.is_inferred: Mask = self._tied_to_data(scene) & ~self.has_data
        self.is_live: Mask = self.has_data | self.is_inferred
        self.has_contours: Mask = np.isin(np.arange(len(self.sizes)), self.of_contours)
        self.is_weak: Mask = self._with_free_tilt() if self.has_data.sum() > 1 else np.zeros_like(self.has_data)

    def at(self, column: Integers, row: Integers) -> Integers:
        """Return the block of each of some nodes of the domain."""
        return self._of_run[self._rows.run_at(row, column)]

    def holding(self, xy: Floats) -> Integers:
        """Return the block that each of some places lies in."""
        nodes, found = nearest_in_sight(self._scene.barrier_index, xy)
        found &= self.domain.covers(nodes)
        block = np.full(len(xy), NO_BLOCK)
        block[found] = self.at(*nodes[found].T)
        return block

    def nearest_height(self, nodes: Integers) -> Floats:
        """Return the height of the nearest point, or middle of a contour, in each node's own block."""
        domain = self.domain
        nodes = np.clip(nodes, (domain.left, domain.top), (domain.right - 1, domain.bottom - 1))
        return self._data[0].z[self._data_tree.query(self._apart(nodes, self.at(*nodes.T)))[1]]

    @cached_property
    def _data(self) -> tuple[Points, Integers]:
        """Every point and the middle of every line with heights, and the block that each lies in."""
        scene = self._scene
        data = Points.joined(scene.contours.midpoints(), scene.points, scene.creases.vertices())
        return data, self.holding(data.xy)

    def _with_free_tilt(self) -> Mask:
        """Find the blocks whose data do not set their tilt: contours of one height, or points in a row."""
        scene, (data, block), count = self._scene, self._data, len(self.sizes)
        weight = np.append(
            scene.contours.lengths, np.full(len(data) - len(scene.contours), float(max(self.domain.shape)))
        )
        data, weight, block = data.take(block != NO_BLOCK), weight[block != NO_BLOCK], block[block != NO_BLOCK]

        def from_mean(values: Floats) -> Floats:
            return values - (np.bincount(block, values, count) / np.bincount(block, minlength=count).clip(1))[block]

        x, y = map(from_mean, data.xy.T)
        xx, xy, yy = (np.bincount(block, products, count) for products in (x * x, x * y, y * y))
        is_in_a_row = xx * yy - xy**2 <= (IN_A_ROW * (xx + yy)) ** 2
        levels, level = np.unique(block + 1j * data.z, return_inverse=True)
        commonest = np.zeros(count)
        np.maximum.at(commonest, levels.real.astype(np.int64), np.bincount(level, weight))
        is_level = commonest > ONE_LEVEL * np.bincount(block, weight, count)
        return self.has_data & np.where(self.has_contours, is_level, is_in_a_row)

    def _tied_to_data(self, scene: Scene) -> Mask:
        """Find the blocks that faults with a stated throw tie to a block with data."""
        sides = []
        for barriers in (self._rows, self._columns):
            nodes = np.floor(find_throw_links(scene, barriers, 1, np.zeros(2)).links.xy).astype(np.int64)
            ends = np.array([nodes, nodes + np.eye(2, dtype=np.int64)[barriers.axis]])
            sides.append([self.at(*end.T) for end in ends[:, self.domain.covers(ends).all(axis=0)]])
        group = components(len(self.sizes), np.concatenate(sides, axis=1).T)
        return np.isin(group, group[self.has_data])

    @cached_property
    def _data_tree(self) -> KDTree:
        return KDTree(self._apart(self._data[0].xy, self._data[1]), balanced_tree=False)

    def _apart(self, xy: Floats | Integers, block: Integers) -> Floats:
        """Lift each block to a plane of its own, far from the others."""
        return np.column_stack([xy, block * 2.0 * max(self.domain.shape)])

    def paint(self, values: np.ndarray, part: Window) -> np.ndarray:
        """Give each node of a part of the domain its block's value."""
        return self._rows.paint(values[self._of_run], part)

    def _touching_runs(self, row: Integers, start: Integers) -> Integers:
        """Link runs in neighbouring rows. Where two touch, they first do so at a run's start or just past a cut."""
        domain, cuts = self.domain, self._columns
        upper = np.concatenate([row, row - 1, np.floor(cuts.positions).astype(np.int64)])
        column = np.concatenate([start, start, cuts.lanes + 1])
        inside = (upper >= domain.top) & (upper < domain.bottom - 1) & (column < domain.right)
        upper, column = upper[inside], column[inside]
        is_open = cuts.run_at(column, upper) == cuts.run_at(column, upper + 1)
        return np.column_stack([self._rows.run_at(upper[is_open] + below, column[is_open]) for below in (0, 1)])


class ThrowLinks(NamedTuple):
    """Cut links, along one axis of a lattice, over which the surface still runs on, offset by a stated throw."""

    links: Crossings  # one crossing on each
    jump: Floats  # in height, from a link's first node to its second
    span: Floats  # in links; it holds as firmly as a plate this wide


def find_throw_links(scene: Scene, barriers: Crossings, step: int, origin: Floats) -> ThrowLinks:
    """Find the links that are cut by faults with a stated throw, and by no others."""
    crossings = find_crossings(scene.throws, barriers.window, barriers.axis, step, origin)
    link, first, count = np.unique(crossings.keys >> FRACTION_BITS, return_index=True, return_counts=True)
    cuts = np.diff(np.searchsorted(barriers.keys >> FRACTION_BITS, [link, link + 1]), axis=0)[0]
    drop = crossings.heights_on(scene.throws, step, origin)
    jump = np.add.reduceat(np.where(crossings.forward ^ bool(barriers.axis), drop, -drop), first)
    fault_length = scene.throws.ids[scene.throws.owner[crossings.segments[first]]]
    span = np.maximum(GUIDING_SPAN * np.minimum(fault_length, max(scene.domain.shape)) / step, 1)
    return ThrowLinks(crossings.take(first[cuts == count]), jump[cuts == count], span[cuts == count])
