"""No level that the map lacks: ground more than an interval beyond its contours would have another drawn on it.

Which contours bound a node is a matter of degree on a map with gaps. A random walk from the node ends on some contour.
The mean of the heights that it ends on is a membrane over the contours, and their variance is another. A loose end or
a missing line changes these only nearby. Ground that keeps within an interval of its bounds is left as it is.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...core.arrays import Floats, Integers, Mask, greatest_in_group
from ...geometry.crossings import AXES
from .least_squares import Relaxation, Springs, Terms, solve_exactly
from .links import Links

NEAREST = 0.02  # of a link; a contour nearer to a node holds it no more firmly
ITERATIONS = 16  # the membranes need be right only to a part of an interval
DEVIATIONS = 2.0  # from the mean, within which a height is among those that bound a node
BLIND = 2  # nodes; a lattice may miss a contour this near to a fault or to its edge
CLEARANCE = 0.98  # of an interval; keeps restrained ground off the next level itself
SHARPNESS = 4.0  # a patch that goes only a little too far is eased near its limit alone
PLAIN = 0.6  # of an interval; where the plate would go far beyond its contours, a plain lies about here

Pins = Sequence[tuple[Integers, Floats]]  # nodes with heights from other data, which bound the ground as contours do


class Intervals:
    """The contour interval of each fault block, which may widen towards its lowest or its highest levels."""

    def __init__(self, usual: Floats, block: Integers, heights: Floats) -> None:
        """`usual` is each block's step, or NaN if it has no contours. The others have an entry for each contour."""
        self.usual, self._apart = usual, 4 * float(np.abs(heights).max()) + 1
        self._levels = np.unique((block * self._apart + heights)[block >= 0])
        gaps = np.diff(self._levels, prepend=-np.inf, append=np.inf)
        gaps[gaps >= self._apart / 2] = 0
        self._wider = np.maximum(gaps[:-1], gaps[1:])

    def at(self, block: Integers, heights: Floats) -> Floats:
        """Return the interval at some heights, each in a block."""
        if not len(self._levels):
            return self.usual[block]
        nearest = np.searchsorted((self._levels[1:] + self._levels[:-1]) / 2, block * self._apart + heights)
        return np.maximum(self.usual[block], self._wider[nearest])


class Levels(NamedTuple):
    """A tile's contours."""

    crossings: Sequence[tuple[Integers, Floats, Floats]]  # by axis: the node before each, how far on it is, its height
    block: Integers  # of each node
    intervals: Intervals
    is_mapped: Mask

    def room(self, nodes: Integers, bounds: Floats) -> Floats:
        """Return how far some nodes may go beyond their bounds."""
        return self.intervals.at(self.block.ravel()[nodes], bounds)


class Envelope:
    """The heights that bound each node of a tile: at first, all those round its region between the contours."""

    def __init__(self, levels: Levels, pins: Pins, links: Links, is_wanted: Mask) -> None:
        self._links, self._is_wanted = links, is_wanted.ravel()
        whole = [links.along(axis).copy() for axis in AXES]
        holds = [(nodes, np.full(len(nodes), 1 / NEAREST), heights) for nodes, heights in pins]
        for axis, (before, fractions, heights) in zip(AXES, levels.crossings):
            is_open = links.along(axis).ravel()[before]
            node, fraction, height = before[is_open], fractions[is_open], heights[is_open]
            whole[axis].ravel()[node] = False
            # Each node is held by the nearest contour on each of its links, and so by none that it cannot see.
            for end, is_nearest in enumerate((np.diff(node, prepend=-1) != 0, np.diff(node, append=-1) != 0)):
                weight = 1 / np.maximum(np.abs(end - fraction[is_nearest]), NEAREST)
                holds.append((node[is_nearest] + end * links.stride(axis), weight, height[is_nearest]))
        node, weight, height = map(np.concatenate, zip(*holds))
        weight, height = weight.astype(np.float32), height.astype(np.float32)
        self._levels, self._held = levels, Terms((0,), np.ones((1, len(node)), np.float32), weight, height, node)
        self._between = Links(whole[0], whole[1], links.aspect)
        self._regions = self._between.blocks
        self._region = self._regions.labels
        self._range = np.full((2, int(self._region.max()) + 1), np.nan, np.float32)
        np.fmin.at(self._range[0], self._region[node], height)
        np.fmax.at(self._range[1], self._region[node], height)
        self._bounds = self._range[:, self._region]

    def narrow(self, membranes: Floats) -> None:
        """Keep only the heights that walks are likely to end on. Their mean and variance are settled in place."""
        (mean, variance), held, is_known = (
            membranes,
            self._held,
            ~np.isnan(self._levels.intervals.usual)[self._levels.block],
        )
        stretching = self._between.stretching(np.ones(mean.shape, np.float32))
        is_new = np.isnan(mean)
        mean[is_new] = variance[is_new] = 0
        if (is_new & is_known).any():
            is_known &= ~solve_exactly(mean, [held, *stretching], is_new & is_known)
        Relaxation([held, *stretching], mean, is_known, self._regions).improve(mean, ITERATIONS)
        # The variance grows at each step of the walk by the square of what that does to the mean.
        growth = 2 * self._between.slope_squared(mean)
        np.add.at(growth.ravel(), held.places(0), held.weight * held.misfit(mean.ravel()) ** 2)
        spreading = Relaxation([replace(held, target=0 * held.weight), *stretching], variance, is_known, self._regions)
        spreading.improve(variance, max(mean.shape) if is_new.all() else ITERATIONS, [Springs(growth, 0 * growth)])
        mean[~is_known] = np.nan
        reach = DEVIATIONS * np.sqrt(np.maximum(variance, 0))
        self._bounds = np.clip(np.reshape([mean - reach, mean + reach], (2, -1)), *self._bounds)

    def ease(self, z: Floats, start: Floats, is_free: Mask) -> None:
        """Level off, in place, each patch of ground that goes more than an interval beyond its bounds."""
        self._ease(z, start, is_free, self._bounds)

    def _ease(self, z: Floats, start: Floats, is_free: Mask, both_bounds: Floats) -> None:
        unseen = self._unseen(z)
        for way, bounds in zip((-1, 1), both_bounds):
            is_out = (way * (z.ravel() - bounds) > 0) & is_free.ravel()
            nodes = np.flatnonzero(is_out)
            room = self._levels.room(nodes, bounds[nodes])
            beyond = way * (z.ravel()[nodes] - bounds[nodes]) / room
            seen = beyond - unseen[nodes] / room
            if not np.any(seen > 1):
                continue
            patch = self._between.within(is_out.reshape(z.shape)).blocks.labels[nodes]
            is_mapped = self._levels.is_mapped.ravel()[nodes]
            furthest, furthest_mapped, kept = (
                greatest_in_group(np.fmax(each, 0), patch)
                for each in (seen, np.where(is_mapped, seen, 0), beyond * is_mapped)
            )
            # Mapped ground that keeps its bounds does not pay for what the plate does outside it.
            kept = np.where(furthest_mapped > 1, 0, kept)
            left = np.maximum(1 - kept, 1 - CLEARANCE)
            over, furthest = (np.fmax(each - kept, 0) / left for each in (beyond, np.fmax(furthest, kept + left)))
            # This curve starts as a straight line, and is still rising at the patch's furthest node.
            power = 2 + SHARPNESS / furthest
            # Nor does a plain creep out to the limit, as each lattice pushes it a little further.
            before = greatest_in_group(way * (start.ravel()[nodes] - bounds[nodes]) / room, patch)
            top = np.minimum(PLAIN + (1 - PLAIN) / np.hypot(1, furthest - 1), np.fmax((before - kept) / left, PLAIN))
            bend = np.where(furthest > 1, top**-power - furthest**-power, 0)
            z.ravel()[nodes] -= np.nan_to_num(way * room * left * over * (1 - (1 + bend * over**power) ** (-1 / power)))

    def _unseen(self, z: Floats) -> Floats:
        """Return how far each node may pass a level whose contour the lattice misses; an unwanted one, freely."""
        is_inland = ndimage.minimum_filter(
            self._links.squares & self._is_wanted.reshape(z.shape), 2 * BLIND, mode="constant"
        )
        rise = BLIND * np.sqrt(self._links.slope_squared(z)) * (self._levels.is_mapped & ~is_inland)
        return np.where(self._is_wanted, rise.ravel(), np.inf)

    def ease_new(self, z: Floats, is_new: Mask) -> None:
        """Level off ground that a coarser lattice did not hold, given only a membrane from the ground round it."""
        mean, stretching = z.copy(), self._between.stretching(np.ones(z.shape, np.float32))
        is_known = is_new & ~solve_exactly(mean, [self._held, *stretching], is_new)
        self._ease(z, z, is_known, np.clip(mean.ravel(), *self._bounds)[None].repeat(2, axis=0))

    def restrain(self, z: Floats, start: Floats, is_free: Mask) -> None:
        """Hold back, in place, the nodes of a part of a lattice that have moved out from their start towards a limit.

        Contours beyond the tile may bound a region too, so it may reach as far as the held nodes of its rim do.
        """
        is_held = np.bincount(self._held.places(0), minlength=z.size).reshape(z.shape) > 0
        is_clear = ~ndimage.maximum_filter(is_held, 4 * BLIND + 1)  # beside a contour, a start may overshoot
        heights, rim = z.ravel(), np.flatnonzero(~is_free & is_clear)
        unseen = self._unseen(z)
        for way, bounds in zip((-1, 1), self._bounds):
            nodes = np.flatnonzero((way * (heights - bounds) > 0) & self._is_wanted)
            room = self._levels.room(nodes, bounds[nodes])
            reached = np.full(self._range.shape[1], -np.inf, np.float32)
            np.fmax.at(reached, self._region[rim], way * (heights[rim] - bounds[rim]))
            room = np.maximum(CLEARANCE * room + unseen[nodes], reached[self._region[nodes]])
            beyond, before = (way * (each.ravel()[nodes] - bounds[nodes]) / room for each in (z, start))
            knee = np.clip(before, 0.5, CLEARANCE)
            over = np.fmax(beyond - knee, 0)
            heights[nodes] -= np.nan_to_num(way * room * (over - (1 - knee) * np.tanh(over / (1 - knee))))
