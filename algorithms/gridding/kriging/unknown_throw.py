"""How throw on the faults may move the ground, for a covariance that breaks at them.

Throw on a piece of fault moves each place in proportion to the angle that the piece subtends there, as in an elastic
sheet. So the ground is torn along the fault and nowhere else. Throw drifts at random along a fault, and the throws that
meet at a place sum to nothing. That one rule closes a tip, shares throw at a junction, and frees a closed block.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial import KDTree

from ...core.arrays import Floats, components, cross, dot, length, ranges
from ...core.grid import Extent
from ...core.shapes import Lines
from ...geometry.segments import SegmentIndex

LONGEST_PIECE = 0.06  # of the box's size
DRIFT = 0.5  # of the box's size; the length of fault over which throw changes by its own amount
MEETS = 1e-5  # of the box's size; nearer than this, ends are at one place
TIED = 1e8  # the weight of the rule for places, against about 1 for throw itself
PAIRS_AT_ONCE = 1 << 16  # of a place and a piece; keeps the temporary arrays in the processor's cache


class UnknownThrow:
    """The pieces of fault within a box. Each has a throw at its start and at its end, and a straight line between."""

    def __init__(self, barriers: Lines, box: Extent) -> None:
        corners = np.reshape(box, (2, 2))
        self._middle, self._size = corners.mean(axis=0), float(np.hypot(*np.ptp(corners, axis=0))) or 1.0
        half = np.ptp(corners, axis=0) / 2 / self._size + MEETS
        lines = _in_box(replace(barriers, xy=(barriers.xy - self._middle) / self._size), half)
        self._pieces = pieces = _in_box(_pieces(lines), half) if len(lines) else lines
        if not len(pieces):
            return
        self._ends = pieces.xy[np.append(pieces.first, pieces.last)]
        count, each = len(pieces), np.arange(2 * len(pieces))
        self._way = np.repeat([-1.0, 1.0], count)
        is_inside = (np.abs(self._ends) < half).all(axis=1)
        self._leaves = np.flatnonzero(~is_inside)
        place = components(2 * count, KDTree(self._ends).query_pairs(MEETS, output_type="ndarray"))
        sums = sparse.csr_matrix((self._way * is_inside, (place, each)))
        changes, spans = sparse.csr_matrix((self._way, (each % count, each))), pieces.lengths / DRIFT
        precision = TIED * sums.T @ sums + changes.T @ sparse.diags(1 / spans) @ changes
        self._factors = splu((precision + sparse.diags(np.tile(spans / 2, 2))).tocsc())
        start, stop = np.split(self._ends, 2)
        along, across = _on_chords(pieces.xy - start[pieces.owner], (stop - start)[pieces.owner])
        self._bulge = [
            bound.reduceat(each, pieces.first) for each in (along, across) for bound in (np.minimum, np.maximum)
        ]

    def __len__(self) -> int:
        """The number of throws."""
        return 2 * len(self._pieces)

    def moves(self, xy: Floats) -> Floats:
        """Return how far a unit of each throw lifts each of some places."""
        if not len(self):
            return np.empty((len(xy), 0))
        parts = np.array_split((xy - self._middle) / self._size, len(xy) * len(self._pieces) // PAIRS_AT_ONCE + 1)
        return np.concatenate([self._moves(part) for part in parts]) / (2 * np.pi)

    def likely_with(self, moves: Floats) -> Floats:
        """Return the covariance of each throw with the lift of some places, given their moves."""
        return self._factors.solve(moves.T) if len(self) else moves.T

    def _moves(self, xy: Floats) -> Floats:
        (start, stop), pieces = np.split(self._ends, 2), self._pieces
        along, across = _on_chords(xy[:, None] - start, stop - start)
        angle = np.arctan2(across, along * (along - 1) + across**2)
        first, last, lowest, highest = self._bulge
        # Between a piece and its chord, the angle goes the long way round.
        place, piece = np.nonzero((across >= lowest) & (across <= highest) & (along >= first) & (along <= last))
        pair, vertex = ranges(pieces.first[piece], pieces.counts[piece] - 1)
        angles = _angle(pieces.xy[vertex] - xy[place[pair]], pieces.xy[vertex + 1] - xy[place[pair]])
        angle[place, piece] = np.bincount(pair, angles, len(place))
        across_squared = across**2 + 1e-30
        at_end = along * angle + across * np.log(((along - 1) ** 2 + across_squared) / (along**2 + across_squared)) / 2
        moves = np.hstack([angle - at_end, at_end])
        # A fault that leaves the box keeps its throw, straight on out.
        outside = self._ends[self._leaves]
        moves[:, self._leaves] += self._way[self._leaves] * _angle(outside - xy[:, None], outside)
        return moves


def _angle(first: Floats, second: Floats) -> Floats:
    return np.arctan2(cross(first, second), dot(first, second))


def _on_chords(offsets: Floats, chords: Floats) -> tuple[Floats, Floats]:
    """Return how far along and across some chords places lie, in their lengths."""
    scaled = chords / np.maximum(length(chords), 1e-12)[..., None] ** 2
    return dot(scaled, offsets), cross(scaled, offsets)


def _in_box(lines: Lines, half: Floats) -> Lines:
    if not len(lines):
        return lines
    least, greatest = lines.boxes
    return lines.take(((least < half) & (greatest > -half)).all(axis=1))


def _pieces(lines: Lines) -> Lines:
    """Cut lines wherever they meet, and each stretch into at least two short pieces."""
    met = SegmentIndex(lines, LONGEST_PIECE / 16).met_by(lines)
    is_junction, every = np.abs(met.query - met.segment) > 1, np.arange(len(lines))
    is_junction |= lines.owner[met.query] != lines.owner[met.segment]
    segment, fraction = met.query[is_junction], met.query_fraction[is_junction]
    line = np.concatenate([every, every, lines.owner[segment]])
    distance = np.concatenate([0.0 * every, lines.lengths, lines.distance_to(segment, fraction)])
    order = np.lexsort((distance, line))
    line, distance = line[order], distance[order]
    starts = np.flatnonzero((np.diff(line) == 0) & (np.diff(distance) > MEETS / 4))
    spans = np.diff(distance)[starts]
    counts = np.maximum(np.ceil(spans / LONGEST_PIECE), 2).astype(np.int64)
    stretch, number = ranges(0, counts)
    start, step = distance[starts][stretch], (spans / counts)[stretch]
    return lines.stretches(line[starts][stretch], start + number * step, start + (number + 1) * step)
