"""The pieces to be joined, and what is known about them and their sheet."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull, cKDTree

from ...core.arrays import Floats, Integers, Mask, as_complex, unit
from ...core.progress import Progress
from ...core.shapes import Lines
from ...geometry.segments import SegmentIndex

RUN_UP = 6.0  # over which an end's heading is taken; longer is steadier, but lags on a bend
SLIP = 0.8  # how far to one side an end may lie
AT_EDGE = 8.0  # an end this near to a fault or to the sheet's edge probably stops there
TIP = 10.0  # so much of an end may be a hook into other ink, and can be cut off to let a bridge by
GUIDE = (15.0, 8.0)  # the least credit of a piece that shows how the lines run, and how often it is sampled
GUIDES_HEEDED = 7
SEGMENTS_AT_ONCE = 1_400_000  # in one index, which takes 300 bytes for each while it is built
TRIAL_GAPS, TRIALS = (8, 16, 32, 64, 128), 400


class Ends(NamedTuple):
    """Ends of pieces, each perhaps cut back by some length. They may come in pairs, along a second axis."""

    number: Integers  # 2 · piece, or 2 · piece + 1 for its last vertex
    cut: Floats
    xy: Floats
    heading: Floats

    def take(self, which: Mask | Integers) -> Ends:
        """Return some of the ends."""
        return Ends._make(values[which] for values in self)

    def turns(self) -> tuple[Floats, Floats, Floats]:
        """Return each pair's gap, how far from an arc the way across it is, and how far that turns in all."""
        leaving, arriving = as_complex(self.heading[:, 0]), -as_complex(self.heading[:, 1])
        # Ends that touch, or overlap a little, have no direction between them but their own.
        chord = as_complex(self.xy[:, 1] - self.xy[:, 0]) + (leaving + arriving) * SLIP
        first, second = np.angle(chord * leaving.conj()), np.angle(arriving * chord.conj())
        return np.abs(chord) + SLIP, (first - second) / 2, first + second


class Hits(NamedTuple):
    """Places where bridges cross pieces."""

    bridge: Integers
    end: Integers  # the piece's nearer end
    depth: Floats  # how far from that end
    is_tip: Mask

    def take(self, which: Mask) -> Hits:
        """Return some of the places."""
        return Hits._make(values[which] for values in self)


@dataclass(frozen=True)
class Pieces:
    """Stretches of contours. Among those from a scan there are also scraps of lettering, roads and streams."""

    lines: Lines  # z is the height, or NaN
    faults: Lines = field(default_factory=Lines)
    edges: Lines = field(default_factory=Lines)  # of the sheet
    trust: Floats | None = None  # how likely each is to be a contour's; None if all are, and none may be left out
    weight: Floats | None = None  # how heavily each is drawn
    is_blank: Callable[[Floats], Mask] | None = None  # whether places have no ink of any colour near
    may_cross: bool = False  # as faults and roads may
    threads: int = 1

    @cached_property
    def lengths(self) -> Floats:
        """The length of each piece."""
        return self.lines.lengths

    @cached_property
    def is_open(self) -> Mask:
        """Whether each end is one, as those of a ring are not."""
        return np.repeat(~self.lines.is_closed, 2)

    @cached_property
    def credit(self) -> Floats:
        """How much sure contour each piece holds."""
        return self.lengths * (1 if self.trust is None else self.trust)

    @cached_property
    def barriers(self) -> SegmentIndex:
        """What no bridge may cross."""
        return SegmentIndex(Lines.joined(self.faults, self.edges), AT_EDGE)

    @cached_property
    def is_at_edge(self) -> Mask:
        """Whether each end has a reason to stop: it is at a barrier, or leaves the ground that the lines cover."""
        ends = self.ends(np.arange(len(self.is_open)), np.zeros(len(self.is_open)))
        places = np.vstack([self.lines.xy[:: len(self.lines.xy) // 50_000 + 1], ends.xy]) - ends.xy[0]
        # The small triangle gives even a single straight line a hull.
        sides = ConvexHull(np.vstack([places, [(0.1, 0), (0, 0.1), (-0.1, -0.1)]])).equations
        ahead, is_at_edge = ends.xy - ends.xy[0] + 1.5 * AT_EDGE * ends.heading, np.zeros(len(ends.xy), bool)
        for side in sides:
            is_at_edge |= ahead @ side[:2] + side[2] > AT_EDGE / 2
        is_at_edge[self.barriers.within_reach(ends.xy).point] = True
        return is_at_edge

    @cached_property
    def wandering(self) -> Floats:
        """Rows of gaps, and of the usual skew and bend across each, found by cutting trial gaps in the pieces."""
        found, generator = [(0.0, 0.0, 0.0)], np.random.default_rng(0)
        for gap in TRIAL_GAPS:
            room = np.maximum(self.lengths - gap - 2 * RUN_UP, 0)
            if room.sum() < 10 * gap:  # too few to tell, so take a gently curving line
                found.append((gap, max(found[-1][1], 0.06), found[-1][2] + 0.004 * gap))
                continue
            piece = generator.choice(len(room), TRIALS, p=room / room.sum())
            start = RUN_UP + generator.random(TRIALS) * room[piece]
            before, after = self.ends(2 * piece + 1, self.lengths[piece] - start), self.ends(2 * piece, start + gap)
            _, skew, bend = Ends._make(np.stack(each, axis=1) for each in zip(before, after)).turns()
            found.append((gap, float(np.median(np.abs(skew))), float(np.median(np.abs(bend)))))
        return np.array(found).T

    def take(self, which: Mask) -> Pieces:
        """Return some of the pieces."""
        trust, weight = (None if values is None else values[which] for values in (self.trust, self.weight))
        return replace(self, lines=self.lines.take(which), trust=trust, weight=weight)

    def ends(self, number: Integers, cut: Floats) -> Ends:
        """Return some ends as they would be if cut back."""
        piece, is_last = np.divmod(number, 2)
        total = self.lengths[piece]
        tip, behind = (
            self.lines.at(piece, np.where(is_last, total - depth, depth)).xy
            for depth in (cut, np.minimum(cut + RUN_UP, total))
        )
        return Ends(number, cut, tip, unit(tip - behind))

    def hit_by(self, bridges: Lines) -> Hits:
        """Find where bridges cross the pieces."""
        indexes = self._indexes if len(bridges) else [self.barriers]
        found = Progress(threads=self.threads).map(partial(crossings, bridges), indexes)
        bridge, segment, fraction = map(np.concatenate, zip(*found))
        piece, distance = self.lines.owner[segment].astype(np.int64), self.lines.distance_to(segment, fraction)
        is_last = distance > self.lengths[piece] / 2
        depth = np.where(is_last, self.lengths[piece] - distance, distance)
        is_tip = (depth < TIP) & (self.lengths[piece] > 2 * TIP) & self.is_open[2 * piece]
        return Hits(bridge, 2 * piece + is_last, depth, is_tip)

    def flow_at(self, places: np.ndarray) -> np.ndarray:
        """Return the mean of e^2iθ for the direction θ of the lines round some places, which are x + iy."""
        tree, doubled = self._guides
        distance, guide = tree.query(np.stack([places.real, places.imag], axis=-1), GUIDES_HEEDED, workers=self.threads)
        weight = 1 / (distance**2 + 16)
        return (doubled.take(guide, mode="clip") * weight).sum(axis=-1) / (weight.sum(axis=-1) + 1e-300)

    @cached_property
    def _indexes(self) -> list[SegmentIndex]:
        parts = np.array_split(self.lines.segments, len(self.lines.segments) // SEGMENTS_AT_ONCE + 1)
        return [SegmentIndex(self.lines, 2.0, part) for part in parts]

    @cached_property
    def _guides(self) -> tuple[cKDTree, np.ndarray]:
        lines = self.lines.take(self.credit >= min(GUIDE[0], float(self.credit.max()))).resampled(GUIDE[1])
        start, stop = lines.xy[lines.segments], lines.xy[lines.segments + 1]
        tree = cKDTree((start + stop) / 2, balanced_tree=False, compact_nodes=False)
        return tree, as_complex(unit(stop - start)) ** 2


def crossings(bridges: Lines, index: SegmentIndex) -> tuple[Integers, Integers, Floats]:
    """Return the bridge, the segment and the fraction of it, wherever a bridge crosses other than at its own ends."""
    met = index.met_by(bridges)
    bridge = bridges.owner[met.query].astype(np.int64)
    along = bridges.distance_to(met.query, met.query_fraction)
    is_inner = (along > 1e-3) & (along < bridges.lengths[bridge] - 1e-3)
    return bridge[is_inner], met.segment[is_inner], met.fraction[is_inner]


def crossing_pairs(bridges: Lines, others: Lines) -> tuple[Integers, Integers]:
    """Pair bridges with those of some others that they cross. The others should be the fewer."""
    bridge, segment, _ = crossings(bridges, SegmentIndex(others, 5.0))
    return bridge, others.owner[segment]
