"""How lines stand among their neighbours before any has a height: which way is up, and how many steps up each is.

The bands between contours can be shaded light and dark by turns, whatever the ground is like, so a contour has one
shade on its left all along. That tells it from the next contour for certain. Counting steps tells it from the others
too, but rests on the view that a slope seldom turns over.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, Integers, Mask, components, key_of_pair, ranges, unit
from ...core.grid import Window
from ...core.shapes import Lines
from ...geometry.chains import Chains
from ...geometry.crossings import AXES, find_crossings
from ..adjacency import facing, walk
from ..consensus import Votes, consensus

LANE = 6.0  # between lines of sight; closer ones judge shorter pieces, but take longer
SQUARELY = 0.75  # the sine of the least angle at which a line of sight counts, as a slanting one slips through gaps
JOINED, HINT = 8.0, 2.0  # how many sightings a join counts for, and an offered one that is certain
MOST_SEEN = 15.0  # that a pair counts for, as one missed line between two long ones must not undo a row of joins
SURE = 0.25  # the backing at which a piece's value can undo a join
# Which way is up rests on votes of at most 1 for each pair of chains, as two may face each other across a valley.
WELL_SEEN = 14  # sightings that make half a vote
HINT_OF_SLOPE = 0.45  # more mends the hairpins in a valley, but also joins neighbours into false ones
BACKWARDS = (0.6, 0.85)  # a piece runs the right way, or the wrong, if it sees turns for under or over these shares
FULL_VOTE = 5.0  # in sightings


class Sightings(NamedTuple):
    """Places where two segments face each other, with nothing between."""

    segments: Integers  # (sightings, 2)
    sides: Integers  # (sightings, 2): +1 or -1
    distance: Floats

    @property
    def weight(self) -> Floats:
        """Less for a long way across, which has room for a line that was missed."""
        usual = np.median(self.distance) if len(self.distance) else 1.0
        return np.sqrt(np.minimum(1, usual / np.maximum(self.distance, 1e-9)))


def look_across(lines: Lines, barriers: Lines) -> Sightings:
    """Look from line to line in four directions."""
    found: list[tuple[Integers, Integers, Floats]] = [
        (np.empty((0, 2), np.int64), np.empty((0, 2), np.int8), np.empty(0))
    ]
    for turn in (np.eye(2), np.array([[1, -1], [1, 1]]) / np.sqrt(2)) if len(lines) else ():
        turned, walls = (replace(shapes, xy=shapes.xy @ (turn / LANE)) for shapes in (lines, barriers))
        top, left, bottom, right = (int(bound(turned.xy[:, axis])) for bound in (np.min, np.max) for axis in (1, 0))
        for axis in AXES:
            path = walk(turned, find_crossings(turned, Window(top, left, bottom, right).grown(2), axis), walls)
            at, segment = facing(path), path.crossings.segments
            course = unit(turned.xy.take(segment + 1, axis=0) - turned.xy.take(segment, axis=0))
            is_square = np.abs(course[:, 1 - axis]) > SQUARELY
            at = at[is_square[at] & is_square[at + 1]]
            sides = np.column_stack([path.side_ahead[at], -path.side_ahead[at + 1]]).astype(np.int8)
            found.append((np.column_stack([segment[at], segment[at + 1]]), sides, path.gap_ahead[at] * LANE))
    return Sightings(*map(np.concatenate, zip(*found)))


class Facing(NamedTuple):
    """Sides of pieces that face each other, and how much."""

    pieces: Integers  # (pairs, 2)
    sides: Integers  # (pairs, 2): +1 or -1
    weight: Floats
    sightings: Integers

    @classmethod
    def of(cls, lines: Lines, barriers: Lines) -> Facing:
        """Add up the sightings. The lines' ids are the pieces' numbers."""
        seen, count = look_across(lines, barriers), 2 * int(lines.ids.max(initial=0)) + 2
        side = np.sort(2 * lines.ids[lines.owner[seen.segments]] + (seen.sides > 0), axis=1)
        keys, pair = np.unique(key_of_pair(side[:, 0], side[:, 1], count), return_inverse=True)
        pieces, is_positive = np.divmod(np.column_stack(np.divmod(keys, count)), 2)
        return cls(pieces, 2 * is_positive - 1, np.bincount(pair, seen.weight), np.bincount(pair))

    def seen(self, count: int) -> Floats:
        """Return how much each of `count` pieces sees of any line."""
        return np.bincount(self.pieces.ravel(), self.weight.repeat(2), count).astype(float)


class Verdict(NamedTuple):
    """A value for each piece, as its neighbours would have it."""

    value: Integers
    group: Integers  # only the pieces of one group can be compared
    backing: Floats  # how well the piece's own neighbours bear its value out, from 0 to 1
    certainty: Floats  # likewise for the stretch of its chain that shares the value
    at_odds: Integers  # an end of each join across which the value changes


class Standing:
    """What the neighbours say of pieces, some of which are joined in chains."""

    def __init__(self, facing: Facing, chains: Chains, joins: Integers) -> None:
        self._facing, self._chains, self._joins = facing, chains, joins
        self._chain = chains.of_piece
        self._way = np.empty(len(self._chain), np.int64)
        self._way[chains.entries // 2] = 1 - 2 * (chains.entries % 2)
        self._sides = facing.sides * self._way[facing.pieces]  # as seen along each chain
        self._is_opposed = (self._sides[:, 0] != self._sides[:, 1]).astype(np.int64)
        self.shades = self._verdict(self._is_opposed, 2)

    def shade_match(self, ends: Integers) -> Floats:
        """Return from -1 to 1 how surely each pair of ends has the same shade on the same side."""
        return self.match(ends, (1 - 2 * self.shades.value) * self.shades.certainty)

    def alongside(self, ends: Integers) -> Floats:
        """Return for how many sightings the chains of each pair of ends run close beside each other."""
        facing, count = self._facing, len(self._chain)
        chains = (self._chain[pair] for pair in (facing.pieces, ends // 2))
        seen, asked = (key_of_pair(pair.min(axis=1), pair.max(axis=1), count) for pair in chains)
        keys, pair = np.unique(np.append(seen, -1), return_inverse=True)
        total = np.bincount(pair, np.append(facing.weight**4 / facing.sightings**3, 0))
        place = np.minimum(np.searchsorted(keys, asked), len(keys) - 1)
        return total[place] * (keys[place] == asked) * (asked // count != asked % count)

    def levels(self, hints: Integers, chance: Floats) -> tuple[Floats, Verdict]:
        """Return each piece's uphill side, as a sign sized by its certainty, and its level. Hints are likely joins."""
        facing, count = self._facing, len(self._chains.offsets) - 1
        one, other = np.sort(self._chain[facing.pieces], axis=1).T
        pair = np.unique(key_of_pair(one, other, count), return_inverse=True)[1]
        weight = facing.weight**2 / facing.sightings / (np.bincount(pair, facing.sightings) + WELL_SEEN)[pair]
        is_reversed = (self._sense(hints) < 0).astype(np.int64)
        slopes = Votes.joined(
            Votes(one, other, 1 - self._is_opposed, FULL_VOTE * weight),
            Votes.between(self._chain[hints // 2], is_reversed, FULL_VOTE * HINT_OF_SLOPE * chance),
        )
        side = consensus(slopes, count, 2)[0]
        rises = self._sides * (1 - 2 * side)[self._chain[facing.pieces]]
        alike = Votes.between(hints // 2, np.zeros(len(hints), np.int64), HINT * chance)
        uphill = ((1 - 2 * side) * slopes.support(side, 2))[self._chain]
        levels = self._verdict((rises[:, 0] - rises[:, 1]) // 2, 0, alike)
        # A piece with a turn of the slope on both sides runs the wrong way: its chain has doubled back on a neighbour.
        seen = facing.seen(len(uphill))
        turned = np.bincount(facing.pieces.ravel(), (facing.weight * (rises[:, 0] == rises[:, 1])).repeat(2), len(seen))
        is_backwards = turned > BACKWARDS[1] * seen
        doubled = differing(
            self._chains, is_backwards * 1, (seen > WELL_SEEN) & (is_backwards | (turned < BACKWARDS[0] * seen))
        )
        return uphill, levels._replace(at_odds=np.append(levels.at_odds, doubled))

    def match(self, ends: Integers, signs: Floats) -> Floats:
        """Return from -1 to 1 how surely some signs, each for one side of a chain, agree across each pair of ends."""
        group = self.shades.group[ends // 2]
        return self._sense(ends) * signs[ends // 2].prod(axis=1) * (group[:, 0] == group[:, 1])

    def _sense(self, ends: Integers) -> Integers:
        """Return +1 for each pair of ends whose chains would run the same way if joined, and else -1."""
        return -((1 - 2 * (ends % 2)) * self._way[ends // 2]).prod(axis=1)

    def _verdict(self, steps: Integers, modulus: int, *more: Votes) -> Verdict:
        count, joined = len(self._chain), self._joins // 2
        across = Votes.between(self._facing.pieces, steps, self._facing.weight / (1 + self._facing.weight / MOST_SEEN))
        along = Votes.between(joined, np.zeros(len(joined), np.int64), np.full(len(joined), JOINED))
        value, group = consensus(Votes.joined(across, along, *more), count, modulus)
        backing = across.support(value, modulus)
        stretch = components(count, joined[value[joined[:, 0]] == value[joined[:, 1]]])
        seen = np.bincount(self._facing.pieces.ravel(), across.weight.repeat(2), count)
        shared = np.bincount(stretch, backing * (seen + 1)) / (np.bincount(stretch, seen) + 1)
        at_odds = differing(self._chains, value, backing > SURE)
        return Verdict(value, group, backing, np.maximum(backing, shared[stretch]), at_odds)


def differing(chains: Chains, value: np.ndarray, is_sure: Mask, leeway: float = 0) -> Integers:
    """Return an end of each join that lies between two sure pieces of a chain whose values differ."""
    piece = chains.entries // 2
    place = np.flatnonzero(is_sure[piece])
    chain = np.searchsorted(chains.offsets, place, "right")
    change = np.flatnonzero((np.abs(np.diff(value[piece[place]])) > leeway) & (np.diff(chain) == 0))
    return chains.entries[ranges(place[change] + 1, np.diff(place)[change])[1]]
