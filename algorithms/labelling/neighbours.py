"""Which lines lie next to which: those that follow each other along a lane, with no wall between. In cell units."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers, Mask, least_in_each
from ..geometry.crossings import ALONG_ROWS, AXES, Crossings, cross_uneven_lanes, find_crossings
from ..grid import Window
from ..preparing.regions import runs_between
from ..shapes import Lines

WALL = -1
COINCIDENT = 1e-3  # cells; the order of crossings nearer than this says nothing
DIAGONAL_SPACING = 4  # cells; closer would cost more than it finds
GLIMPSE = 0.15  # a side with less than this share of a line's sightings may only be seeing past a loose end
EXTRA_LANES = 2048  # at most, along each axis, through lines so small that the window's own lanes miss them


class Walk(NamedTuple):
    """The crossings of lines and walls together, in order along each lane."""

    crossings: Crossings
    line: Integers  # or WALL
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


def walk(lines: Lines, crossings: Crossings, walls: Lines) -> Walk:
    """Merge the walls into some lines' crossings, leaving out what lies beyond the window."""
    runs = runs_between(lines, crossings, find_crossings(walls, crossings.window, crossings.axis))
    line, side = np.divmod(runs.at_start[runs.crossings.runs_before + 1], 2)
    segments = np.full(len(line), WALL)
    segments[line != WALL] = crossings.segments
    inside = runs.crossings.are_inside
    merged = replace(runs.crossings, segments=segments).take(inside)
    return Walk(merged, line[inside], 2 * side[inside] - 1, merged.gaps_ahead)


def walk_every_line(lines: Lines, walls: Lines, window: Window) -> list[Walk]:
    """Walk a window's rows and its columns, then diagonals, then further lanes through any line that these miss."""
    walks = [walk(lines, find_crossings(lines, window, axis), walls) for axis in AXES]
    walks += _diagonal_walks(lines, walls, window)
    crossed = np.bincount(np.concatenate([path.line for path in walks]) + 1, minlength=len(lines) + 1)[1:]
    missed = np.flatnonzero(crossed < 4)[:EXTRA_LANES]
    if not len(missed):
        return walks
    middles = np.mean(lines.take(missed).boxes, axis=0)
    for axis, (start, stop) in zip(AXES, ((window.left, window.right), (window.top, window.bottom)), strict=True):
        across = np.unique(middles[:, 1 - axis])
        ticks = _ticks(lines, across, axis)
        crossings = find_crossings(ticks, Window(0, start, len(across), stop), ALONG_ROWS)
        path = walk(ticks, crossings, _ticks(walls, across, axis))
        line = np.append(ticks.ids, WALL)[path.line]
        walks.append(path._replace(line=line, side_ahead=path.side_ahead * (1 if axis == ALONG_ROWS else -1)))
    return walks


def _diagonal_walks(lines: Lines, walls: Lines, window: Window) -> list[Walk]:
    """In a narrow block that runs at a slant, no row or column reaches from one contour to the next."""
    turn = np.array([[1, -1], [1, 1]]) / (np.sqrt(2) * DIAGONAL_SPACING)
    corners = np.array(list(product((window.left, window.right), (window.top, window.bottom)))) @ turn
    (left, top), (right, bottom) = (bound(corners, axis=0).astype(np.int64).tolist() for bound in (np.min, np.max))
    lines, walls = (replace(shapes, xy=shapes.xy @ turn) for shapes in (lines, walls))
    walks = [
        walk(lines, find_crossings(lines, Window(top, left, bottom, right).grown(1), axis), walls) for axis in AXES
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
    return np.flatnonzero((here != there) & (here != WALL) & (there != WALL) & np.isfinite(path.gap_ahead[:-1]))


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
