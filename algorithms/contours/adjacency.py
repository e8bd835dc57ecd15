"""Which contours lie next to which, and what their heights say of the interval and of the way uphill. In cell units.

Neighbours follow each other along a lane, with no barrier between. Each contour has two sides, numbered 2 · line and
2 · line + 1.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Integers, Mask, distinct, least_in_each
from ..core.grid import Window
from ..core.messages import significant
from ..core.shapes import Lines
from ..geometry.crossings import ALONG_ROWS, AXES, Crossings, cross_uneven_lanes, find_crossings

NO_SIDE = -1  # a run that ends at a barrier or at the edge
OUT_OF_WINDOW = -2  # a run that ends at some contour beyond the window, where their order is not known

BARRIER = -1
COINCIDENT = 1e-3  # cells; the order of crossings nearer than this says nothing
DIAGONAL_SPACING = 4  # cells; closer would cost more than it finds
GLIMPSE = 0.15  # a side with less than this share of a line's sightings may only be seeing past a loose end
EXTRA_LANES = 2048  # at most, along each axis, through lines so small that the window's own lanes miss them

SAME_LEVEL = 1e-3  # intervals
ALIKE = 0.02  # steps that differ by less than this share count as one, as when converted from feet and rounded
REGULAR = 0.4  # the share of steps that must equal the interval before a larger one counts as a mistake
COMMON = (5, 0.15)  # the least number of lines, and share of the commonest, that make a step common
CLEAR_LEAN = 0.6  # how much of the evidence must agree on which side of a contour is uphill


class Runs(NamedTuple):
    """The contour side at each end of every run along some lanes."""

    crossings: Crossings  # of contours and barriers together
    at_start: Integers
    at_stop: Integers

    def within_window(self) -> Runs:
        """Forget which contours lie beyond the window."""
        before = self.crossings.runs_before[~self.crossings.are_inside]
        at_start, at_stop = self.at_start.copy(), self.at_stop.copy()
        for sides, run in ((at_stop, before), (at_start, before + 1)):
            sides[run[sides[run] != NO_SIDE]] = OUT_OF_WINDOW
        return Runs(self.crossings, at_start, at_stop)


def runs_between(contours: Lines, crossings: Crossings, barriers: Crossings) -> Runs:
    """Split lanes at contours and at barriers."""
    before = 2 * contours.owner[crossings.segments] + (crossings.forward ^ bool(crossings.axis))
    after = before ^ 1
    if len(barriers.keys):
        places = np.searchsorted(crossings.keys, barriers.keys)
        before, after = np.insert(before, places, NO_SIDE), np.insert(after, places, NO_SIDE)
        crossings = Crossings(
            barriers.window, barriers.axis, np.insert(crossings.keys, places, barriers.keys), before, before > 0
        )
    lane_starts = crossings.lane_offsets
    return Runs(crossings, np.insert(after, lane_starts[:-1], NO_SIDE), np.insert(before, lane_starts[1:], NO_SIDE))


class Facing(NamedTuple):
    """The distinct pairs of sides that face each other, each listed both ways round, and how often they do."""

    side: Integers
    other: Integers
    runs: Integers


def facing_sides(runs: Sequence[Runs]) -> Facing:
    """Count the runs between each pair of sides. `other` is NO_SIDE where a side looks at a barrier or the edge."""
    packed = np.concatenate([((run.at_start + 2).astype(np.int64) << 32) + (run.at_stop + 2) for run in runs])
    pairs, count = np.unique(packed, return_counts=True)
    first, second = (pairs >> 32) - 2, (pairs & 0xFFFFFFFF) - 2
    side, other = np.concatenate([first, second]), np.concatenate([second, first])
    return Facing(*(values[(side >= 0) & (other != OUT_OF_WINDOW)] for values in (side, other, np.tile(count, 2))))


class Walk(NamedTuple):
    """The crossings of lines and barriers together, in order along each lane."""

    crossings: Crossings
    line: Integers  # or BARRIER
    side_ahead: Integers  # +1 or -1: the side of the line that faces on along the lane
    gap_ahead: Floats  # to the next crossing; infinite at the end of a lane


class Neighbours(NamedTuple):
    """Sides of lines that face each other, each pair listed both ways round, in the order of `line`."""

    line: Integers
    side: Integers
    other: Integers
    other_side: Integers
    sightings: Integers  # the number of lanes along which they do
    distance: Floats  # the harmonic mean along those lanes

    def take(self, which: Mask | Integers) -> Neighbours:
        """Return some of the pairs."""
        return Neighbours._make(values[which] for values in self)

    @property
    def shares(self) -> Floats:
        """Each pair's share of all that its line sees on that side."""
        side = 2 * self.line + (self.side > 0)
        on_both_sides = np.bincount(self.line, self.sightings)[self.line]
        return self.sightings / np.maximum(np.bincount(side, self.sightings)[side], GLIMPSE * on_both_sides)

    @property
    def is_lone(self) -> Mask:
        """Whether the two lines of each pair see nothing but each other."""
        seen = np.bincount(self.line)
        return (seen[self.line] == 1) & (seen[self.other] == 1)

    def sides_seen(self, count: int) -> Integers:
        """Return on how many sides each of `count` lines has a neighbour."""
        return (np.bincount(2 * self.line + (self.side > 0), minlength=2 * count) > 0).reshape(-1, 2).sum(axis=1)

    def chiefs(self, count: int) -> Integers:
        """Return the pair that each of `count` lines sees most of, or -1, in columns indexed by `side > 0`."""
        chiefs = np.full((count, 2), -1)
        most = least_in_each(2 * self.line + (self.side > 0), -self.sightings.astype(float))
        chiefs[self.line[most], (self.side[most] > 0).astype(np.int64)] = most
        return chiefs


def walk(lines: Lines, crossings: Crossings, barriers: Lines) -> Walk:
    """Merge the barriers into some lines' crossings, leaving out what lies beyond the window."""
    runs = runs_between(lines, crossings, find_crossings(barriers, crossings.window, crossings.axis))
    line, side = np.divmod(runs.at_start[runs.crossings.runs_before + 1], 2)
    segments = np.full(len(line), BARRIER)
    segments[line != BARRIER] = crossings.segments
    inside = runs.crossings.are_inside
    merged = replace(runs.crossings, segments=segments).take(inside)
    return Walk(merged, line[inside], 2 * side[inside] - 1, merged.gaps_ahead)


def walk_every_line(lines: Lines, barriers: Lines, window: Window) -> list[Walk]:
    """Walk a window's rows and its columns, then diagonals, then further lanes through any line that these miss."""
    walks = [walk(lines, find_crossings(lines, window, axis), barriers) for axis in AXES]
    walks += _diagonal_walks(lines, barriers, window)
    crossed = np.bincount(np.concatenate([path.line for path in walks]) + 1, minlength=len(lines) + 1)[1:]
    missed = np.flatnonzero(crossed < 4)[:EXTRA_LANES]
    if not len(missed):
        return walks
    middles = np.mean(lines.take(missed).boxes, axis=0)
    for axis, (start, stop) in zip(AXES, ((window.left, window.right), (window.top, window.bottom)), strict=True):
        across = np.unique(middles[:, 1 - axis])
        ticks = _ticks(lines, across, axis)
        crossings = find_crossings(ticks, Window(0, start, len(across), stop), ALONG_ROWS)
        path = walk(ticks, crossings, _ticks(barriers, across, axis))
        line = np.append(ticks.ids, BARRIER)[path.line]
        walks.append(path._replace(line=line, side_ahead=path.side_ahead * (1 if axis == ALONG_ROWS else -1)))
    return walks


def _diagonal_walks(lines: Lines, barriers: Lines, window: Window) -> list[Walk]:
    """In a narrow block that runs at a slant, no row or column reaches from one contour to the next."""
    turn = np.array([[1, -1], [1, 1]]) / (np.sqrt(2) * DIAGONAL_SPACING)
    corners = np.array(list(product((window.left, window.right), (window.top, window.bottom)))) @ turn
    (left, top), (right, bottom) = (bound(corners, axis=0).astype(np.int64).tolist() for bound in (np.min, np.max))
    lines, barriers = (replace(shapes, xy=shapes.xy @ turn) for shapes in (lines, barriers))
    walks = [
        walk(lines, find_crossings(lines, Window(top, left, bottom, right).grown(1), axis), barriers) for axis in AXES
    ]
    return [path._replace(gap_ahead=path.gap_ahead * DIAGONAL_SPACING) for path in walks]


def _ticks(lines: Lines, across: Floats, axis: int) -> Lines:
    """Stand a short tick on row n wherever a line crosses the nth of some uneven lanes. A tick's id is its line."""
    segment, lane, position = cross_uneven_lanes(lines, across, axis)
    half = np.sign(lines.xy[segment + 1, 1 - axis] - lines.xy[segment, 1 - axis]) / 2
    feet, heads = (np.column_stack([position, lane + way * half]) for way in (-1, 1))
    return Lines.between(feet, heads, lines.owner[segment])


def facing(path: Walk) -> Integers:
    """Return the crossings that are followed by one of another line."""
    here, there = path.line[:-1], path.line[1:]
    return np.flatnonzero((here != there) & (here != BARRIER) & (there != BARRIER) & np.isfinite(path.gap_ahead[:-1]))


def find_neighbours(walks: Sequence[Walk], count: int) -> Neighbours:
    """Count how often each side of `count` lines faces each other one."""
    codes: list[Integers] = [np.empty(0, np.int64)]
    gaps: list[Floats] = [np.empty(0)]
    for path in walks:
        at = facing(path)
        at = at[path.gap_ahead[at] > COINCIDENT]
        here = 2 * path.line[at].astype(np.int64) + (path.side_ahead[at] > 0)
        codes.append(here * 2 * count + 2 * path.line[at + 1] + (path.side_ahead[at + 1] < 0))
        gaps.append(path.gap_ahead[at])
    one_way, pair, sightings = np.unique(np.concatenate(codes), return_inverse=True, return_counts=True)
    nearness = np.bincount(pair, 1 / np.concatenate(gaps))
    here, there = np.divmod(one_way, 2 * count or 1)
    both_ways, pair = np.unique(np.append(one_way, there * 2 * count + here), return_inverse=True)
    here, there = np.divmod(both_ways, 2 * count or 1)
    seen, nearness = (np.bincount(pair, np.tile(values, 2)) for values in (sightings, nearness))
    sides = here % 2 * 2 - 1, there % 2 * 2 - 1
    return Neighbours(here // 2, sides[0], there // 2, sides[1], seen.astype(np.int64), seen / nearness)


class Interval(NamedTuple):
    """The steps in height between neighbouring contours; 0 if there are none."""

    size: float  # the commonest
    is_regular: bool  # whether the map keeps to it
    widest: float  # of those in common use, as where half-interval contours are drawn only on gentle ground


def usual_interval(heights: Floats, neighbours: Neighbours) -> Interval:
    """Read the contour interval off the pairs of neighbours that both have a height."""
    steps = heights[neighbours.other] - heights[neighbours.line]
    climbs = (steps > 1e-6 * np.abs(heights[neighbours.line])) & (neighbours.shares > 0.3)
    if not climbs.any():
        return Interval(0.0, False, 0.0)
    steps = steps[climbs]
    classes = np.round(np.log(steps) / ALIKE)
    _, first, alike, counts = np.unique(classes, return_index=True, return_inverse=True, return_counts=True)
    size = significant(np.median(steps[alike == counts.argmax()]), 4)
    # One wrong contour may have many neighbours, so a step must be taken from many lines and to many lines.
    taken_from, taken_to = (
        np.bincount(distinct(alike * len(heights) + line[climbs]) // len(heights))
        for line in (neighbours.line, neighbours.other)
    )
    takers = np.minimum(taken_from, taken_to)
    widest = steps[first][takers >= max(COMMON[0], COMMON[1] * takers.max())].max(initial=size)
    return Interval(size, bool(counts.max() >= max(2, REGULAR * len(steps))), float(widest))


def uphill_sides(heights: Floats, neighbours: Neighbours) -> Integers:
    """Return the side of each line on which the ground is higher, or 0 where that is not clear."""
    rises = np.nan_to_num(heights[neighbours.other] - heights[neighbours.line])
    votes = np.sign(rises) * neighbours.side * neighbours.sightings
    return clear_sign(*(np.bincount(neighbours.line, values, len(heights)) for values in (votes, np.abs(votes))))


def clear_sign(net: Floats, total: Floats) -> Integers:
    """Return the sign of each net vote, or 0 where it is too small a part of all the votes."""
    return (np.sign(net) * (np.abs(net) >= CLEAR_LEAN * total)).astype(np.int64)
