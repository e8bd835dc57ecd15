"""Putting pieces end to end. Piece i has the ends 2i, at its first vertex, and 2i + 1, at its last."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Integers, Mask, length, offsets_of, ranges
from ..core.shapes import Lines
from .marching import chained_steps


class Chains(NamedTuple):
    """Pieces in order, each given by the end at which its chain enters it."""

    entries: Integers
    offsets: Integers  # where each chain starts

    @property
    def of_piece(self) -> Integers:
        """The chain that each piece is in."""
        chain = np.empty(len(self.entries), np.int64)
        chain[self.entries // 2] = np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))
        return chain


def chains_of(count: int, pairs: Integers) -> Chains:
    """Follow `count` pieces through (n, 2) pairs of ends. No end may be in two pairs."""
    if not count:
        return Chains(np.empty(0, np.int64), np.zeros(1, np.int64))
    partner = np.full(2 * count, -1)
    partner[pairs] = pairs[:, ::-1]
    entries, offsets = chained_steps(partner[np.arange(2 * count) ^ 1])
    # Each chain is found both ways round. Keep the way in which its lowest piece runs forwards.
    is_kept, counts = np.minimum.reduceat(entries, offsets[:-1]) % 2 == 0, np.diff(offsets)
    return Chains(entries[np.repeat(is_kept, counts)].astype(np.int64), offsets_of(counts[is_kept]))


def end_vertices(lines: Lines) -> Integers:
    """Return the vertex at each end."""
    return np.column_stack([lines.first, lines.last]).ravel()


def pairs_at_nodes(node: Integers) -> Integers:
    """Pair the ends that have a node to themselves, given each end's node."""
    order = np.argsort(node, kind="stable")
    starts = np.flatnonzero(np.diff(node[order], prepend=-1, append=-1))
    first = starts[:-1][np.diff(starts) == 2]
    return np.column_stack([order[first], order[first + 1]])


def strung(pieces: Lines, chains: Chains) -> Lines:
    """Make one line of each chain of pieces that share their end vertices. It has the id of its first piece."""
    piece, is_reversed = np.divmod(chains.entries, 2)
    repeats = np.ones(len(piece), np.int64)
    repeats[chains.offsets[:-1]] = 0
    counts = pieces.counts[piece] - repeats
    which, step = ranges(repeats, counts)
    vertex = np.where(is_reversed, pieces.last[piece], pieces.first[piece])[which] + (1 - 2 * is_reversed)[which] * step
    offsets, ids = offsets_of(counts)[chains.offsets], pieces.ids[piece[chains.offsets[:-1]]]
    return Lines(pieces.xy.take(vertex, axis=0), pieces.z[vertex], offsets, ids)


def bridged(pieces: Lines, pairs: Integers, bridges: Lines) -> tuple[Lines, Integers]:
    """Join pairs of ends by bridges that run from the first to the second. Return the lines, and each piece's line."""
    bridge_ends = 2 * len(pieces) + np.arange(pairs.size)
    chains = chains_of(len(pieces) + len(bridges), np.column_stack([pairs.ravel(), bridge_ends]))
    xy, z, ends = bridges.xy.copy(), bridges.z.copy(), end_vertices(pieces)[pairs.ravel()]
    xy[end_vertices(bridges)], z[end_vertices(bridges)] = pieces.xy[ends], pieces.z[ends]
    return strung(Lines.joined(pieces, replace(bridges, xy=xy, z=z)), chains), chains.of_piece[: len(pieces)]


def smoothed(lines: Lines, values: Floats, passes: int) -> Floats:
    """Average a value at each vertex with its neighbours' along the line, some times over. The ends stay."""
    ends, values = end_vertices(lines), values.copy()
    kept = values[ends]
    for _ in range(passes):
        values[1:-1] = (values[:-2] + values[2:] + 2 * values[1:-1]) / 4
        values[ends] = kept
    return values


def runs_of(lines: Lines, is_kept: Mask) -> Lines:
    """Break lines wherever a vertex is left out. Each run has its line's id."""
    starts = is_kept & ~np.append(False, is_kept[:-1])
    starts[lines.first] = is_kept[lines.first]
    counts = np.bincount(np.cumsum(starts)[is_kept] - 1)
    runs = Lines(lines.xy[is_kept], lines.z[is_kept], offsets_of(counts), lines.ids[lines.owner[starts]])
    return runs.take(counts > 1)


def trimmed(lines: Lines, cuts: Floats) -> Lines:
    """Shorten lines by (n, 2) lengths at their starts and ends. An end with nothing cut stays exactly where it is."""
    if not len(lines):
        return lines
    shorter = lines.stretches(np.arange(len(lines)), cuts[:, 0], lines.lengths - cuts[:, 1])
    new, old = (end_vertices(each)[cuts.ravel() == 0] for each in (shorter, lines))
    shorter.xy[new], shorter.z[new] = lines.xy[old], lines.z[old]
    return shorter


def spans(lines: Lines) -> Floats:
    """Return the diagonal of the box round each line."""
    return length(lines.boxes[1] - lines.boxes[0]) if len(lines) else np.empty(0)
