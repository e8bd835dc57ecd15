"""Putting together a line that was drawn in pieces, each either way round."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, length


def chain(pieces: list[Floats], gap: float = np.inf) -> list[Floats]:
    """Join lines end to end across gaps up to `gap`, nearest first. A chain runs the way its longest piece does."""
    if len(pieces) == 1:
        return pieces
    pieces = sorted(pieces, key=lambda piece: -length(np.diff(piece, axis=0)).sum())
    loose_ends = np.array([piece[[0, -1]] for piece in pieces], float)
    chains = []
    for first in range(len(pieces)):
        if np.isinf(loose_ends[first, 0, 0]):
            continue
        links, loose_ends[first] = [pieces[first]], np.inf
        while True:
            apart = length(loose_ends[:, :, None] - np.array([links[0][0], links[-1][-1]]))
            piece, piece_end, chain_end = np.unravel_index(apart.argmin(), apart.shape)
            if np.isinf(apart.min()) or apart.min() > gap:
                break
            links.insert(len(links) if chain_end else 0, pieces[piece][:: -1 if piece_end == chain_end else 1])
            loose_ends[piece] = np.inf
        chains.append(np.concatenate(links))
    return chains


def alongside(line: Floats, guide: Floats) -> Floats:
    """Return a line, reversed if need be, so that it runs the same way as another."""
    ends, guide_ends = line[[0, -1], :2], guide[[0, -1], :2]
    return line if length(ends - guide_ends).sum() <= length(ends[::-1] - guide_ends).sum() else line[::-1]
