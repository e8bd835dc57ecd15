"""Fault blocks: the sets of nodes that uncut links hold together, and which of them have data.

Blocks are kept as runs along the rows, so their cost follows the length of the faults, not the number of nodes.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..arrays import Integers, Mask
from ..faults.network import SNAP
from ..faults.sides import nearest_in_sight
from ..geometry.crossings import ALONG_COLUMNS, ALONG_ROWS, find_crossings
from ..geometry.segments import SegmentIndex
from ..grid import Window
from .scene import Scene


class Blocks:
    """The blocks of a scene's domain, by number."""

    def __init__(self, scene: Scene) -> None:
        domain = self._domain = scene.domain
        self._rows = find_crossings(scene.walls, domain, ALONG_ROWS)
        row, start, stop = self._rows.runs()
        count, self._of_run = connected_components(self._touching_runs(scene, row, start), directed=False)
        self.sizes: Integers = np.bincount(self._of_run, stop - start, count).astype(np.int64)
        self.has_data: Mask = np.full(count, not len(scene.walls))
        if len(scene.walls):
            data = np.concatenate([scene.contours.midpoints().xy, scene.points.xy])
            nodes, found = nearest_in_sight(SegmentIndex(scene.walls, SNAP), data)
            self.has_data[self.at(*nodes[found & domain.covers(nodes)].T)] = True

    def at(self, column: Integers, row: Integers) -> Integers:
        """Return the block of each of some nodes of the domain."""
        return self._of_run[self._rows.run_at(row, column)]

    def paint(self, values: np.ndarray, part: Window) -> np.ndarray:
        """Give each node of a part of the domain its block's value."""
        return self._rows.paint(values[self._of_run], part)

    def _touching_runs(self, scene: Scene, row: Integers, start: Integers) -> sparse.coo_matrix:
        """Link runs in neighbouring rows. Where two touch, they first do so at a run's start or just past a cut."""
        domain = self._domain
        cuts = find_crossings(scene.walls, domain, ALONG_COLUMNS)
        upper = np.concatenate([row, row - 1, np.floor(cuts.positions).astype(np.int64)])
        column = np.concatenate([start, start, cuts.lanes + 1])
        inside = (upper >= domain.top) & (upper < domain.bottom - 1) & (column < domain.right)
        upper, column = upper[inside], column[inside]
        is_open = cuts.run_at(column, upper) == cuts.run_at(column, upper + 1)
        runs = [self._rows.run_at(upper[is_open] + below, column[is_open]) for below in (0, 1)]
        return sparse.coo_matrix((np.ones(len(runs[0]), bool), runs), shape=(len(row), len(row)))
