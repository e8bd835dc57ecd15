"""The joins made so far, and what they make of the pieces. The pieces never change, so any join can be undone."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, Integers, Mask
from ...core.shapes import Lines
from ...geometry.chains import chains_of
from ..labels import agreed
from .pieces import Pieces
from .standing import differing


class Joins(NamedTuple):
    """Pairs of ends, and the bridge from the first of each to the second."""

    ends: Integers  # (joins, 2)
    cuts: Floats  # (joins, 2)
    bridges: Lines
    chance: Floats
    crosses_ink: Mask

    @classmethod
    def none(cls) -> Joins:
        """Return no joins."""
        return cls(np.empty((0, 2), np.int64), np.empty((0, 2)), Lines(), np.empty(0), np.empty(0, bool))

    def take(self, which: Mask | Integers) -> Joins:
        """Return some of the joins."""
        return Joins._make(each.take(which) if isinstance(each, Lines) else each[which] for each in self)

    def plus(self, more: Joins) -> Joins:
        """Return these joins and some more."""
        return Joins(
            np.vstack([self.ends, more.ends]),
            np.vstack([self.cuts, more.cuts]),
            Lines.joined(self.bridges, more.bridges),
            np.append(self.chance, more.chance),
            np.append(self.crosses_ink, more.crosses_ink),
        )

    def without(self, ends: Integers) -> Joins:
        """Undo the joins at some ends."""
        return self.take(~np.isin(self.ends, ends).any(axis=1))


class Joined:
    """Pieces with some joins made. A piece that a bridge crosses is no contour, and is hidden, or loses its tip."""

    def __init__(self, pieces: Pieces, joins: Joins) -> None:
        count, heights = len(pieces.lines), pieces.lines.heights
        self.pieces, self.cut = pieces, np.zeros(2 * count)
        self.cut[joins.ends] = joins.cuts
        crossing = joins.take(joins.crosses_ink)
        hits = pieces.hit_by(crossing.bridges)
        is_own = (crossing.ends[hits.bridge] // 2 == hits.end[:, None] // 2).any(axis=1)
        hits = hits.take((hits.depth > self.cut[hits.end] - 1e-3) & ~is_own)
        np.maximum.at(self.cut, hits.end[hits.is_tip], hits.depth[hits.is_tip] + 1)
        self.is_hidden = self.cut.reshape(-1, 2).sum(axis=1) >= pieces.lengths
        self.is_hidden[hits.end[~hits.is_tip] // 2] = True
        joins = joins.take(~(self.is_hidden[joins.ends // 2] | (self.cut[joins.ends] > joins.cuts)).any(axis=1))

        self.chains = chains_of(count, joins.ends)
        if len(torn := differing(self.chains, heights, np.isfinite(heights))):
            joins = joins.without(torn)
            self.chains = chains_of(count, joins.ends)
        self.joins, self.chain = joins, self.chains.of_piece
        self.is_loose = pieces.is_open & ~self.is_hidden.repeat(2)
        self.is_loose[joins.ends] = False
        # These are of each piece's whole chain.
        self.credit, self.length = self._total(pieces.credit), self._total(pieces.lengths)
        self.height = agreed(self.chain, heights, count)[0][self.chain]
        self.weight = (
            np.ones(count) if pieces.weight is None else self._total(pieces.credit * pieces.weight) / self.credit
        )

    def _total(self, values: Floats) -> Floats:
        return np.bincount(self.chain, values)[self.chain]
