"""Which lines lie next to which: those that follow each other along a lane, with no wall between. In cell units."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers, Mask
from ..shapes import Lines
from .crossings import ALONG_COLUMNS, Crossings, find_crossings

WALL = -1
COINCIDENT = 1e-3  # cells; the order of crossings nearer than this says nothing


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

    def take(self, which: Mask | Integers) -> Neighbours:
        """Return some of the pairs."""
        return Neighbours(*(values[which] for values in self))

    @property
    def shares(self) -> Floats:
        """Each pair's share of all that its line sees on that side."""
        side = 2 * self.line + (self.side > 0)
        return self.sightings / np.bincount(side, self.sightings)[side]


def walk(lines: Lines, crossings: Crossings, walls: Lines) -> Walk:
    """Merge the walls into some lines' crossings, leaving out what lies beyond the window."""
    cuts = find_crossings(walls, crossings.window, crossings.axis)
    at = np.searchsorted(crossings.keys, cuts.keys)
    keys, segments = np.insert(crossings.keys, at, cuts.keys), np.insert(crossings.segments, at, WALL)
    merged = Crossings(crossings.window, crossings.axis, keys, segments, np.insert(crossings.forward, at, cuts.forward))
    merged = merged.take(merged.are_inside)
    line = np.where(merged.segments == WALL, WALL, lines.owner[merged.segments]) if len(lines) else merged.segments
    side = np.where(merged.forward == (crossings.axis == ALONG_COLUMNS), 1, -1)
    return Walk(merged, line, side, merged.gaps_ahead)


def facing(path: Walk) -> Integers:
    """Return the crossings that are followed by one of another line."""
    here, there = path.line[:-1], path.line[1:]
    return np.flatnonzero((here != there) & (here != WALL) & (there != WALL) & np.isfinite(path.gap_ahead[:-1]))


def find_neighbours(walks: Sequence[Walk], count: int) -> Neighbours:
    """Count how often each side of `count` lines faces each other one."""
    codes = [np.empty(0, np.int64)]
    for path in walks:
        at = facing(path)
        at = at[path.gap_ahead[at] > COINCIDENT]
        here = 2 * path.line[at].astype(np.int64) + (path.side_ahead[at] > 0)
        codes.append(here * 2 * count + 2 * path.line[at + 1] + (path.side_ahead[at + 1] < 0))
    one_way, sightings = np.unique(np.concatenate(codes), return_counts=True)
    here, there = np.divmod(one_way, 2 * count or 1)
    both_ways, pair = np.unique(np.append(one_way, there * 2 * count + here), return_inverse=True)
    here, there = np.divmod(both_ways, 2 * count or 1)
    sightings = np.bincount(pair, np.tile(sightings, 2)).astype(np.int64)
    return Neighbours(here // 2, here % 2 * 2 - 1, there // 2, there % 2 * 2 - 1, sightings)
