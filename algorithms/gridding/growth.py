"""Region growing that measures true path lengths, not step counts.

Each node remembers the straight last leg of its path, as a complex number x + iy. A step that carries on along the leg
stretches it, so open ground gets Euclidean distances. Any other step starts a new leg: so paths bend round barriers.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers, Mask
from ..progress import Progress

STEPS = (
    (1, 0),
    (0, 1),
    (-1, 0),
    (0, -1),
    (1, 1),
    (-1, 1),
    (-1, -1),
    (1, -1),
)  # x, y; bit i of a node's exits is step i
OVERLAP = np.radians(1.5)  # of the fans of legs that two steps may stretch; more cuts corners, less bends in the open
SLACK = 0.12  # cells; widens the fan of a short leg, whose direction is rough
LEAST_GAIN = 0.7  # of a step's length; a neighbour that is not this much further already cannot be improved
FRONT_DEPTH = 1.5  # cells grown in a round; deeper takes fewer rounds, but visits more nodes twice
NODES_AT_ONCE = 1 << 15  # keeps the temporary arrays in the processor's cache


class Paths(NamedTuple):
    """Ways from data to nodes, which are given as flat indices."""

    node: Integers
    source: Integers
    leg: np.ndarray
    distance: Floats

    @classmethod
    def straight(cls, node: Integers, source: Integers, leg: np.ndarray) -> Paths:
        """Build paths of one leg."""
        leg = leg.astype(np.complex64)
        return cls(node, source, leg, np.abs(leg))

    def take(self, which: Mask | Integers) -> Paths:
        """Return some of the paths."""
        return Paths(*(values[which] for values in self))


def exits_of(east: Mask, south: Mask) -> Integers:
    """Return each node's open steps as bits, given its open links. A diagonal is open if two links lead there."""
    columns = east.shape[1]
    east, south = east.ravel(), south.ravel()
    west, north = np.roll(east, 1), np.roll(south, columns)
    exits = np.zeros(east.size, np.uint8)
    for bit, (x, y) in enumerate(STEPS):
        across, down = east if x > 0 else west, south if y > 0 else north
        if x and y:
            is_open = (across & np.roll(down, -x)) | (down & np.roll(across, -y * columns))
        else:
            is_open = across if x else down
        exits |= is_open.view(np.uint8) * np.uint8(1 << bit)
    return exits.reshape(-1, columns)


class Growth:
    """The shortest path found so far to each node of a lattice. `cell` is a cell's sides, the shorter being 1."""

    def __init__(self, exits: Integers, cell: tuple[float, float]) -> None:
        self.exits = exits.ravel()
        self.source = np.full(exits.size, -1, np.int32)
        self.leg = np.zeros(exits.size, np.complex64)
        self.distance = np.full(exits.size, np.inf, np.float32)
        self._is_waiting = np.zeros(exits.size, bool)
        self.shifts = [y * exits.shape[1] + x for x, y in STEPS]
        self._steps = [complex(x * cell[0], y * cell[1]) for x, y in STEPS]
        to_diagonal = np.arctan2(cell[1], cell[0]), np.arctan2(cell[0], cell[1])
        gaps = [max(to_diagonal) if x and y else to_diagonal[abs(y)] for x, y in STEPS]
        self._least_cosine = [float(np.cos(gap / 2 + OVERLAP)) for gap in gaps]

    def paths(self, node: Integers) -> Paths:
        """Return the paths to some nodes."""
        return Paths(node, self.source.take(node), self.leg.take(node), self.distance.take(node))

    def offer(self, paths: Paths) -> None:
        """Keep those of any paths that are the shortest yet, to grow on from."""
        np.minimum.at(self.distance, paths.node, paths.distance)
        best = paths.take(np.flatnonzero(paths.distance == self.distance[paths.node]))
        self.source[best.node], self.leg[best.node], self._is_waiting[best.node] = best.source, best.leg, True

    def stepped(self, node: Integers, bit: int) -> Paths:
        """Return the paths to some nodes, taken one step further."""
        step, old_leg = self._steps[bit], self.leg.take(node)
        leg = old_leg + step
        span = np.abs(leg)
        gain = span - np.abs(old_leg)
        ahead = (leg * (step.conjugate() / abs(step))).real
        bends = np.flatnonzero(ahead < span * self._least_cosine[bit] - SLACK / np.maximum(span, 1))
        leg[bends], gain[bends] = step, abs(step)
        return Paths(node + self.shifts[bit], self.source.take(node), leg, self.distance.take(node) + gain)

    def grow(self, progress: Progress) -> None:
        """Spread the offered paths to every node that they can reach, nearest first."""
        waiting, done = np.flatnonzero(self._is_waiting), 0
        while len(waiting):
            distance = self.distance.take(waiting)
            is_due = distance <= distance.min() + FRONT_DEPTH
            front, later = np.sort(waiting[is_due]), [waiting[~is_due]]
            for start in range(0, len(front), NODES_AT_ONCE):
                nodes = front[start : start + NODES_AT_ONCE]
                later += self._spread(nodes)
                done += len(nodes)
                progress.reach(min(done / len(self.exits), 1))
            waiting = np.concatenate(later)

    def _spread(self, nodes: Integers) -> list[Integers]:
        """Try every step from some nodes, and return the nodes that now wait their turn."""
        self._is_waiting[nodes] = False
        exits, distance = self.exits.take(nodes), self.distance.take(nodes)
        woken = []
        for bit, (shift, step) in enumerate(zip(self.shifts, self._steps)):
            is_further = self.distance.take(nodes + shift, mode="clip") > distance + LEAST_GAIN * abs(step)
            hopeful = nodes.compress(is_further & (exits & (1 << bit) != 0))
            if len(hopeful):
                paths = self.stepped(hopeful, bit)
                node, source, leg, reached = paths.take((paths.distance < self.distance.take(paths.node)).nonzero()[0])
                self.source[node], self.leg[node], self.distance[node] = source, leg, reached
                woken.append(node.compress(~self._is_waiting.take(node)))
                self._is_waiting[node] = True
        return woken
