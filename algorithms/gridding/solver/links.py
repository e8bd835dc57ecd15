"""Which neighbouring nodes of a tile hold together, and what can be worked out along those links."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.arrays import Floats, Integers, Mask, components
from ...geometry.crossings import AXES
from .least_squares import Parts, Terms

BARRED = np.float32(1e9)  # the length of a cut link


@dataclass(frozen=True)
class Links:
    """For each node, whether it is linked to the next one east, and south."""

    east: Mask
    south: Mask
    aspect: float = 1.0  # a cell's width over its height, on the ground

    def along(self, axis: int) -> Mask:
        """Return the links along rows or along columns."""
        return (self.east, self.south)[axis]

    def stride(self, axis: int) -> int:
        """Return how far apart in flat index the two nodes of a link are."""
        return (1, self.east.shape[1])[axis]

    def length(self, axis: int) -> float:
        """Return a link's length, where a cell's area is 1."""
        return float(self.aspect ** (0.5 - axis))

    @cached_property
    def is_whole(self) -> bool:
        """Whether no link is cut."""
        return bool(self.east[:, :-1].all() and self.south[:-1].all())

    @cached_property
    def squares(self) -> Mask:
        """Whether all four links of the square to each node's south-east are there."""
        return self.east & self.south & _next(self.east, self.stride(1)) & _next(self.south, 1)

    @cached_property
    def has_slopes(self) -> Mask:
        """Whether each node, by flat index, has a link along both axes."""
        east, south = self.east.ravel(), self.south.ravel()
        return (east | np.roll(east, 1)) & (south | np.roll(south, self.stride(1)))

    def nearest_with_slopes(self, nodes: Integers) -> Integers:
        """Follow the links from each of some nodes to the nearest that has both slopes. Without one, it stays."""
        nearest, searcher = nodes.copy(), np.flatnonzero(~self.has_slopes[nodes]).repeat(4)
        here, way = nodes[searcher], np.resize([1, -1, self.stride(1), -self.stride(1)], len(searcher))
        while len(searcher):
            link = np.minimum(here, here + way)
            goes_on = np.where(np.abs(way) == 1, self.east.ravel()[link], self.south.ravel()[link])
            goes_on &= ~self.has_slopes[nearest[searcher]]
            searcher, here, way = searcher[goes_on], (here + way)[goes_on], way[goes_on]
            nearest[searcher[self.has_slopes[here]]] = here[self.has_slopes[here]]
        return nearest

    def has(self, axis: int, nodes: Integers) -> Mask:
        """Return whether each node, by a flat index that may be negative, is linked to the next along an axis."""
        return (nodes >= 0) & self.along(axis).ravel()[nodes]

    def are_extremes(self, z: Floats, nodes: Integers) -> Mask:
        """Return whether each of some nodes lacks a higher linked neighbour, or a lower one."""
        rises = [
            (z.take(nodes + way * self.stride(axis), mode="clip") - z.take(nodes))
            * self.has(axis, nodes + min(way, 0) * self.stride(axis))
            for axis in AXES
            for way in (-1, 1)
        ]
        return (np.max(rises, axis=0) <= 0) | (np.min(rises, axis=0) >= 0)

    def ties(self, axis: int, nodes: Integers, fraction: Floats, weight: Floats, heights: Floats) -> Terms:
        """Return terms that tie the surface to heights, each a fraction of the way from a node to the next."""
        shares = np.stack([1 - fraction, fraction]).astype(np.float32)
        return Terms((0, self.stride(axis)), shares, weight, heights.astype(np.float32, copy=False), nodes)

    def within(self, kept: Mask) -> Links:
        """Return only the links between some nodes."""
        east, south = (self.along(axis) & kept & _next(kept, self.stride(axis)) for axis in AXES)
        return Links(east, south, self.aspect)

    def parts(self, are_coupled: bool) -> Parts:
        """Return the blocks; or one part for all, if something else couples them."""
        return Parts(np.zeros(1, np.int64), np.zeros(1, np.int64), self.east.size) if are_coupled else self.blocks

    @cached_property
    def blocks(self) -> Parts:
        """The groups of nodes that links hold together."""
        if self.is_whole:
            return self.parts(are_coupled=True)
        east, south, down = self.east.ravel(), self.south.ravel(), self.stride(1)
        is_alone = ~(east | south | np.roll(east, 1) | np.roll(south, down))
        is_start = ~np.roll(east, 1) & ~(is_alone & np.roll(is_alone, 1))
        is_start[0] = True
        starts = np.flatnonzero(is_start)
        # Runs in neighbouring rows first touch at the start of one of them, or just past a cut.
        upper = np.flatnonzero(south & (is_start | _next(is_start, down) | ~np.roll(south, 1)))
        runs = np.searchsorted(starts, [upper, upper + down], "right") - 1
        return Parts(starts, components(len(starts), runs.T), self.east.size)

    def bending(self, stiffness: float = 1.0) -> list[Terms]:
        """Return z_xx² + 2 z_xy² + z_yy², less every difference that uses a cut link.

        A tilted block so costs nothing, right up to a fault.
        """
        down = self.stride(1)
        shapes = (
            ((0, 1, 2), (1, -2, 1), self.east & _next(self.east, 1), self.length(0) ** -4),
            ((0, down, 2 * down), (1, -2, 1), self.south & _next(self.south, down), self.length(1) ** -4),
            ((0, 1, down, down + 1), (1, -1, -1, 1), self.squares, 2),
        )
        return [
            Terms(offsets, coefficients, is_whole.ravel() * np.float32(scale * stiffness))
            for offsets, coefficients, is_whole, scale in shapes
        ]

    def twisting(self) -> list[Terms]:
        """Return the squares of the third derivatives, which a dome or a saddle has none of."""
        down, squares = self.stride(1), self.squares
        east, south = (
            self.along(axis)
            & _next(self.along(axis), self.stride(axis))
            & _next(self.along(axis), 2 * self.stride(axis))
            for axis in AXES
        )
        shapes = (
            ((0, 1, 2, 3), (-1, 3, -3, 1), east, self.length(0) ** -6),
            ((0, down, 2 * down, 3 * down), (-1, 3, -3, 1), south, self.length(1) ** -6),
            ((0, 1, 2, down, down + 1, down + 2), (-1, 2, -1, 1, -2, 1), squares & _next(squares, 1), 3 / self.aspect),
            (
                (0, 1, down, down + 1, 2 * down, 2 * down + 1),
                (-1, 1, 2, -2, -1, 1),
                squares & _next(squares, down),
                3 * self.aspect,
            ),
        )
        return [
            Terms(offsets, coefficients, is_whole.ravel() * np.float32(scale))
            for offsets, coefficients, is_whole, scale in shapes
        ]

    def stretching(self, tension: Floats | np.float32) -> list[Terms]:
        """Return z_x² + z_y² over the links."""
        return [
            Terms((0, self.stride(axis)), (-1, 1), self._open[axis] * (tension.ravel() / self.length(axis) ** 2))
            for axis in AXES
        ]

    def slope_squared(self, z: Floats) -> Floats:
        """Return z_x² + z_y² at each node."""
        total, heights = np.zeros(z.size, np.float32), z.ravel()
        for axis in AXES:
            stride = self.stride(axis)
            half = np.square((heights[stride:] - heights[:-stride]) * self._open[axis][:-stride])
            half /= 2 * self.length(axis) ** 2
            total[stride:] += half
            total[:-stride] += half
        return total.reshape(z.shape)

    def blurred(self, values: Floats, rounds: int) -> Floats:
        """Average each node with its linked neighbours, in place, a number of times."""
        flat = values.ravel()
        for axis in AXES:
            stride, share = self.stride(axis), self._open[axis][: -self.stride(axis)] / 3
            for _ in range(rounds):
                flow = flat[stride:] - flat[:-stride]
                flow *= share
                flat[:-stride] += flow
                flat[stride:] -= flow
        return values

    def spread(self, chosen: Mask, rounds: int) -> Mask:
        """Add to some nodes, in place, those that so many links along each axis lead to."""
        flat = chosen.ravel()
        for axis in AXES * rounds:
            stride = self.stride(axis)
            joined = (flat[stride:] | flat[:-stride]) & self.along(axis).ravel()[:-stride]
            flat[stride:] |= joined
            flat[:-stride] |= joined
        return chosen

    def shortened(self, distance: Floats, rounds: int) -> Floats:
        """Let each node take a shorter way through a linked neighbour, in place, a number of times."""
        flat = distance.ravel()
        lengths = [(1 - self._open[axis]) * BARRED + self.length(axis) for axis in AXES]
        for axis in AXES * rounds:
            stride = self.stride(axis)
            np.minimum(flat[stride:], flat[:-stride] + lengths[axis][:-stride], out=flat[stride:])
            np.minimum(flat[:-stride], flat[stride:] + lengths[axis][:-stride], out=flat[:-stride])
        return distance

    @cached_property
    def _open(self) -> list[Floats]:
        return [self.along(axis).ravel().astype(np.float32) for axis in AXES]


def _next(values: Mask, stride: int) -> Mask:
    """Give each node the value `stride` further on. What wraps round meets only the missing links at the edge."""
    return np.roll(values, -stride)
