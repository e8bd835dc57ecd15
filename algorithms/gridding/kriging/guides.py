"""Guides: nodes at which the kriged ground is handed to the plate, closer where the picks are. In cell units."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ...core.arrays import Floats, Integers, bilinear, key_of_pair
from ...core.grid import Window

COARSEST_ACROSS, FINEST_STEP = 24, 2
APART = 0.6  # at most, of the distance to the second nearest pick
CORNERS = np.array([(x, y) for x in (0, 1) for y in (0, 1)])


@dataclass(frozen=True)
class Guides:
    """The corners of a quadtree over a domain."""

    domain: Window
    xy: Floats
    steps: Integers  # of the lattice that each first appears in

    @classmethod
    def among(cls, picks: KDTree, domain: Window, finest: float) -> Guides:
        """Lay guides among some picks, no closer together than `finest`."""
        step = 2 ** max(int(np.log2(max(domain.shape) / COARSEST_ACROSS)), 1)
        size = np.array(domain.shape[::-1])
        squares = np.mgrid[: size[0] : step, : size[1] : step].reshape(2, -1).T
        nodes, steps = [], []
        while len(squares):
            nodes.append((squares[:, None] + CORNERS * step).reshape(-1, 2))
            steps.append(np.full(len(nodes[-1]), step))
            spacing = picks.query(squares + domain.origin + step / 2, [min(2, picks.n)])[0][:, 0]
            squares, step = squares[step > np.maximum(APART * spacing, 2 * max(finest, FINEST_STEP) - 1)], step // 2
            squares = (squares[:, None] + CORNERS * step).reshape(-1, 2)
        every = np.concatenate(nodes)
        first = np.unique(key_of_pair(every[:, 1], every[:, 0], every.max() + 1), return_index=True)[1]
        return cls(domain, every[first] + domain.origin, np.concatenate(steps)[first])

    def spread(self, values: Floats, window: Window) -> Floats:
        """Interpolate a value at each guide to the nodes of a window."""
        nodes, step = (self.xy - self.domain.origin).astype(np.int64), int(self.steps.max())
        field = np.zeros(nodes.max(axis=0)[::-1] // step + 1, np.float32)
        while True:
            column, row = nodes[self.steps == step].T // step
            field[row, column] = values[self.steps == step]
            if step == self.steps.min():
                top, left, bottom, right = window.seen_from(self.domain)
                return bilinear(field, np.arange(top, bottom) / step, np.arange(left, right) / step)
            field, step = bilinear(field, *(np.arange(2 * side - 1) / 2 for side in field.shape)), step // 2
