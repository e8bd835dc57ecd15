"""Where lines cross the links between grid nodes. Contours, faults, zones and boundaries all use this.

A lane is a row or a column of nodes. A link joins a node to the next one along its lane.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats, Integers, Mask, key_of_pair, ranges
from ..core.grid import Window
from ..core.shapes import Lines

ALONG_ROWS, ALONG_COLUMNS = 0, 1  # which of x and y changes along a lane
AXES = (ALONG_ROWS, ALONG_COLUMNS)
FRACTION_BITS = 16
WHOLE_LINK = 1 << FRACTION_BITS
VERTICES_AT_ONCE = 1 << 16  # keeps the temporary arrays in the processor's cache


@dataclass(frozen=True)
class Crossings:
    """The crossings on all the rows, or all the columns, of a window, in order along each lane.

    Each lane has one more link than nodes: the first and last gather what crosses before and after the window.
    """

    window: Window
    axis: int
    keys: Integers  # lane, link and fraction of the link in one number, so that searching finds any stretch
    segments: Integers  # the segment that crosses
    forward: Mask  # whether it runs towards higher lanes

    @property
    def lanes(self) -> Integers:
        """Each crossing's row or column."""
        lanes, nodes = lanes_and_nodes(self.window, self.axis)
        return (self.keys >> FRACTION_BITS) // (len(nodes) + 1) + lanes.start

    @property
    def positions(self) -> Floats:
        """How far along its lane each crossing lies, in cell units."""
        _, nodes = lanes_and_nodes(self.window, self.axis)
        return self.keys % ((len(nodes) + 1) * WHOLE_LINK) / WHOLE_LINK + (nodes.start - 1)

    @property
    def xy(self) -> Floats:
        """Each crossing's place in cell units."""
        along_and_across = [self.positions, self.lanes]
        return np.column_stack(along_and_across if self.axis == ALONG_ROWS else along_and_across[::-1])

    @property
    def lane_offsets(self) -> Integers:
        """Where each lane's crossings start, and their total."""
        lanes, nodes = lanes_and_nodes(self.window, self.axis)
        return np.searchsorted(self.keys, self.key_of(np.arange(lanes.start, lanes.stop + 1), nodes.start - 1))

    @property
    def are_inside(self) -> Mask:
        """Whether each crossing has its true place, and was not gathered from far before or after the window."""
        links = len(lanes_and_nodes(self.window, self.axis)[1]) + 1
        along = self.keys % (links * WHOLE_LINK)
        return (along > 0) & (along < (links - 0.5) * WHOLE_LINK)

    @property
    def gaps_ahead(self) -> Floats:
        """How far it is from each crossing to the next on its lane, in cell units; infinite from the last."""
        gaps = np.diff(self.keys, append=0) / WHOLE_LINK
        gaps[np.diff(self.lanes, append=np.iinfo(np.int32).max) != 0] = np.inf
        return gaps

    @property
    def runs_before(self) -> Integers:
        """The run that ends at each crossing; the next run starts there."""
        return np.arange(len(self.keys)) + self.lanes - self._first_lane

    @property
    def _first_lane(self) -> int:
        return lanes_and_nodes(self.window, self.axis)[0].start

    def fractions_on(self, lines: Lines, step: int, origin: ArrayLike) -> Floats:
        """Return how far along its segment each crossing lies, given what `find_crossings` was given."""
        start, stop = (lines.xy[self.segments + end, 1 - self.axis] for end in (0, 1))
        return (self.lanes * step + np.asarray(origin)[1 - self.axis] - start) / (stop - start)

    def heights_on(self, lines: Lines, step: int, origin: ArrayLike) -> Floats:
        """Return the lines' z at each crossing, given what `find_crossings` was given."""
        start, stop = lines.z[self.segments], lines.z[self.segments + 1]
        return start + self.fractions_on(lines, step, origin) * (stop - start)

    def take(self, which: Mask | Integers) -> Crossings:
        """Return some of the crossings."""
        return Crossings(self.window, self.axis, self.keys[which], self.segments[which], self.forward[which])

    def thinned(self, most: int) -> Crossings:
        """Return the crossings on evenly spaced lanes, about `most` of them at most."""
        if len(self.keys) <= most:
            return self
        lanes, every = lanes_and_nodes(self.window, self.axis)[0], len(self.keys) // most + 1
        return self.on_lanes(np.arange(lanes.start + every // 2, lanes.stop, every))

    def on_lanes(self, lane: Integers) -> Crossings:
        """Return the crossings on some of the lanes."""
        nodes = lanes_and_nodes(self.window, self.axis)[1]
        first, stop = (np.searchsorted(self.keys, self.key_of(lane + step, nodes.start - 1)) for step in (0, 1))
        return self.take(ranges(first, stop - first)[1])

    def key_of(self, lane: Integers, node: Integers | int) -> Integers:
        """Return the key that a crossing exactly at a node would have."""
        lanes, nodes = lanes_and_nodes(self.window, self.axis)
        return key_of_pair(lane - lanes.start, node - nodes.start + 1, len(nodes) + 1) << FRACTION_BITS

    def run_at(self, lane: Integers, node: Integers) -> Integers:
        """Return the run that each node lies in. A run is a stretch of a lane between crossings, counted in order."""
        return np.searchsorted(self.keys, self.key_of(lane, node)) + lane - self._first_lane

    def runs(self) -> tuple[Integers, Integers, Integers]:
        """Return each run's lane, its first node, and the node after its last. A run may hold no node."""
        lanes, nodes = lanes_and_nodes(self.window, self.axis)
        lane = np.repeat(lanes, np.bincount(self.lanes - lanes.start, minlength=len(lanes)) + 1)
        start, stop = np.full(len(lane), nodes.start), np.full(len(lane), nodes.stop)
        before = self.runs_before
        stop[before] = start[before + 1] = np.floor(self.positions) + 1
        return lane, start, stop

    def on_links(self, part: Window) -> tuple[Integers, Integers, Floats]:
        """Find the crossings between the nodes of a part of the window.

        Return their indices, the node before each as a flat index into the part, and how far past it they lie.
        """
        lanes, nodes = lanes_and_nodes(part, self.axis)
        starts = self.key_of(np.arange(lanes.start, lanes.stop), nodes.start)
        first = np.searchsorted(self.keys, starts)
        lane, found = ranges(first, np.searchsorted(self.keys, starts + (len(nodes) - 1) * WHOLE_LINK) - first)
        along = self.keys[found] - starts[lane]
        link, columns = along >> FRACTION_BITS, part.shape[1]
        node = lane * columns + link if self.axis == ALONG_ROWS else link * columns + lane
        return found, node, (along & (WHOLE_LINK - 1)) / WHOLE_LINK

    def halved(self, window: Window) -> Crossings:
        """Return the crossings on every other lane, for a window of the lattice with nodes twice as far apart."""
        lanes, nodes = lanes_and_nodes(window, self.axis)
        _, own_nodes = lanes_and_nodes(self.window, self.axis)
        starts = self.key_of(np.arange(lanes.start, lanes.stop) * 2, own_nodes.start - 1)
        first = np.searchsorted(self.keys, starts)
        lane, found = ranges(first, np.searchsorted(self.keys, starts + (len(own_nodes) + 1) * WHOLE_LINK) - first)
        along = (self.keys[found] - starts[lane] + (own_nodes.start - 2 * nodes.start + 1) * WHOLE_LINK) >> 1
        keys = lane * ((len(nodes) + 1) * WHOLE_LINK) + along
        return Crossings(window, self.axis, keys, self.segments[found], self.forward[found])

    def open_links(self, part: Window) -> Mask:
        """Return, for each node of a part of the window, whether it has a next node with no crossing between."""
        is_open = np.ones(part.shape, bool)
        is_open.ravel()[self.on_links(part)[1]] = False
        is_open[(slice(None), -1) if self.axis == ALONG_ROWS else -1] = False
        return is_open

    def paint(self, values: np.ndarray, part: Window) -> np.ndarray:
        """Give each node of a part of the window the value of its run."""
        lanes, nodes = lanes_and_nodes(part, self.axis)
        lane = np.arange(lanes.start, lanes.stop)
        starts = self.key_of(lane, nodes.start)
        first = np.searchsorted(self.keys, starts)
        counts = np.searchsorted(self.keys, starts + (len(nodes) - 1) * WHOLE_LINK) - first + 1
        run_lane, run = ranges(first, counts)
        stops = np.full(len(run), len(nodes))
        inner = np.delete(np.arange(len(run)), np.cumsum(counts) - 1)
        stops[inner] = ((self.keys[run[inner]] - starts[run_lane[inner]]) >> FRACTION_BITS) + 1
        sizes = np.diff(stops + run_lane * len(nodes), prepend=0)
        run += run_lane + (lanes.start - self._first_lane)
        painted = np.repeat(values[run], sizes).reshape(len(lanes), len(nodes))
        return painted if self.axis == ALONG_ROWS else painted.T


def lanes_and_nodes(window: Window, axis: int) -> tuple[range, range]:
    """Return a window's lanes, and the nodes along each."""
    rows, columns = range(window.top, window.bottom), range(window.left, window.right)
    return (rows, columns) if axis == ALONG_ROWS else (columns, rows)


def find_crossings(lines: Lines, window: Window, axis: int, step: int = 1, origin: ArrayLike = (0, 0)) -> Crossings:
    """Find where lines in cell units cross a window's lanes, on a lattice with a node every `step` cells from `origin`.

    A vertex exactly on a lane counts as past it, so a line that passes through crosses once.
    """
    lanes, nodes = lanes_and_nodes(window, axis)
    corner = np.asarray(origin)
    found = [(np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0, bool))]
    for start in range(0, len(lines.xy) - 1, VERTICES_AT_ONCE):
        chunk = slice(start, start + VERTICES_AT_ONCE + 1)
        across = (lines.xy[chunk, 1 - axis] - corner[1 - axis]) / step
        next_lane = np.clip(np.floor(across) + 1, lanes.start, lanes.stop).astype(np.int64)
        segment, lane = _lanes_passed(next_lane, lines.owner[chunk])
        along = (lines.xy[chunk, axis] - corner[axis]) / step
        rise = across[segment + 1] - across[segment]
        position = along[segment] + (lane - across[segment]) / rise * (along[segment + 1] - along[segment])
        position = np.clip(position - (nodes.start - 1), 0, len(nodes) + 0.5)
        keys = (lane - lanes.start) * ((len(nodes) + 1) * WHOLE_LINK) + (position * WHOLE_LINK).astype(np.int64)
        found.append((keys, (segment + start).astype(np.int32), rise > 0))
    unsorted = Crossings(window, axis, *map(np.concatenate, zip(*found)))
    return unsorted.take(np.argsort(unsorted.keys))


def cross_uneven_lanes(lines: Lines, across: Floats, axis: int) -> tuple[Integers, Integers, Floats]:
    """Return the segment, the lane and the place along it of each crossing with lanes at any rising places."""
    next_lane = np.searchsorted(across, lines.xy[:, 1 - axis], "right")
    segment, lane = _lanes_passed(next_lane, lines.owner)
    start, course = lines.xy[segment], lines.xy[segment + 1] - lines.xy[segment]
    return segment, lane, start[:, axis] + (across[lane] - start[:, 1 - axis]) / course[:, 1 - axis] * course[:, axis]


def _lanes_passed(next_lane: Integers, owner: Integers) -> tuple[Integers, Integers]:
    """Pair segments with the lanes that they cross, given the first lane past each vertex, and its line."""
    passed = np.diff(next_lane) * (np.diff(owner) == 0)
    moving = np.flatnonzero(passed)
    which, lane = ranges(np.minimum(next_lane[moving], next_lane[moving + 1]), np.abs(passed[moving]))
    return moving[which], lane
