"""All the cutoffs on one horizon as one table, with a row for each rib of each cut."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ...core.arrays import Floats, Integers, Mask, offsets_of
from ..cutoffs import Cutoffs, viewpoints_of


def first_ribs(faults: list[Cutoffs]) -> Integers:
    """Return how many ribs come before each fault's, and their total."""
    return offsets_of(np.array([len(cutoffs.along) for cutoffs in faults], np.int64))


class Edges:
    """The edges of a horizon's ground along its faults. Arrays are (rows, 2), for the left side and the right."""

    def __init__(self, faults: list[Cutoffs], horizon: int) -> None:
        firsts = first_ribs(faults)
        self._cuts = [
            (cutoffs, slice(2 * cut, 2 * cut + 2), first)
            for cutoffs, first in zip(faults, firsts)
            for cut, each in enumerate(cutoffs.cuts)
            if each.horizon == horizon
        ]
        counts = np.array([len(cutoffs.along) for cutoffs, _, _ in self._cuts], np.int64)
        self.cut = np.repeat(np.arange(len(counts)), counts)
        starts = np.array([first for _, _, first in self._cuts], np.int64) - offsets_of(counts)[:-1]
        self.rib = np.arange(len(self.cut)) + starts[self.cut]
        self.cells = np.concatenate([np.empty((0, 2, 2)), *(each.cells[:, walls] for each, walls, _ in self._cuts)])
        self.z = np.concatenate([np.empty((0, 2)), *(each.xyz[:, walls, 2] for each, walls, _ in self._cuts)])
        self.is_measured = np.concatenate(
            [np.empty((0, 2), bool), *(each.is_measured[:, walls] for each, walls, _ in self._cuts)]
        )
        footwalls = [[each.is_footwall(walls.start + side) for side in (0, 1)] for each, walls, _ in self._cuts]
        self.sheet = np.array(footwalls, np.int64).reshape(-1, 2)[self.cut]  # 1 for the lower
        self.row_at = np.full(firsts[-1], -1)  # of each rib, on the fault's outer walls; lenses come after those
        ribs, rows = np.unique(self.rib, return_index=True)
        self.row_at[ribs] = rows

    @cached_property
    def viewpoints(self) -> Floats:
        """The places from which the ground beside each cutoff is seen."""
        found = [
            np.stack([viewpoints_of(each, walls.start + side) for side in (0, 1)], axis=1)
            for each, walls, _ in self._cuts
        ]
        return np.concatenate([np.empty((0, 2, 2)), *found])

    @cached_property
    def search(self) -> tuple[KDTree, Integers]:
        """A tree of all the places on the cutoffs, and each one's flat index."""
        drawn = np.flatnonzero(~np.isnan(self.cells[..., 0]))
        return KDTree(self.cells.reshape(-1, 2)[drawn], balanced_tree=False), drawn

    @cached_property
    def nearest_whole(self) -> Integers:
        """The nearest row to each at which both sides have heights; -1 if there is none."""
        return self.nearest(~np.isnan(self.z).any(axis=1, keepdims=True))[:, 0]

    def nearest(self, is_known: Mask) -> Integers:
        """Return the nearest row on the same cutoff at which something is known; -1 if there is none."""
        row, cut = np.arange(len(self.cut))[:, None], np.append(self.cut, -1)
        before = np.maximum.accumulate(np.where(is_known, row, -1))
        after = np.minimum.accumulate(np.where(is_known, row, len(row))[::-1])[::-1]
        before, after = (np.where(cut[each] == self.cut[:, None], each, -1) for each in (before, after))
        return np.where((before < 0) | ((after >= 0) & (after - row < row - before)), after, before)
