"""From the strokes of all inks to the pieces of one, and how far each piece is to be trusted. In working pixels."""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from ...core.arrays import Floats, Integers, Mask, as_complex, cross, length
from ...core.shapes import Lines
from ...geometry.chains import chains_of, end_vertices, pairs_at_nodes, runs_of, spans, strung, trimmed

VERTEX_EVERY = 2.5
IN_LINE = 0.25  # every other vertex is dropped, if it is this near to the line between its neighbours
SPUR = 6.0  # a shorter dead end is a rough edge, or the tip of a sharp bend
SPECK = 4.0
JUNCTION = 1.8  # within which the lines that meet draw each other aside
LETTER = 36.0  # the most that a stroke of a letter spans
LETTER_REACH = 13.0  # between the strokes of a word; further finds more lettering, but doubts more scraps of contour
TANGLE = 42.0  # so much ink running all ways round a scrap cuts the trust in it to about a third
LEAST_TRUST = 0.05


def kept_strokes(strokes: Lines, is_kept: Mask) -> Lines:
    """Leave out some vertices. Strokes that met one of those stay apart, as which runs on into which is not known."""
    if not len(strokes):
        return strokes
    ends, node, is_kept = end_vertices(strokes), _nodes(strokes)[0], is_kept.copy()
    inside = np.clip(ends.reshape(-1, 2) + np.array([3, -3]), strokes.first[:, None], strokes.last[:, None]).ravel()
    is_kept[ends[np.isin(node, node[~is_kept[ends] | ~is_kept[inside]])]] = False
    lines = runs_of(strokes, is_kept).thinned(VERTEX_EVERY)
    chord = lines.xy[2:] - lines.xy[:-2]
    is_needed = np.ones(len(lines.xy), bool)
    is_needed[1:-1:2] = (np.abs(cross(chord, lines.xy[1:-1] - lines.xy[:-2])) > IN_LINE * length(chord))[::2]
    is_needed[end_vertices(lines)] = True
    return lines.with_vertices(is_needed)


def pieces_of(strokes: Lines) -> Lines:
    """Mend the tiles' seams, drop spurs and specks, and cut the strokes back from where they meet."""
    lines = _welded(strokes)
    meeting = _nodes(lines)[1]
    lines = _welded(
        lines.take((meeting.min(axis=1) > 1) | (lines.lengths >= np.where(meeting.max(axis=1) > 2, SPUR, SPECK)))
    )
    cuts = JUNCTION * (_nodes(lines)[1] > 2)
    is_left = lines.lengths > cuts.sum(axis=1) + 3
    return trimmed(lines.take(is_left), cuts[is_left])


def trust_in(pieces: Lines) -> Floats:
    """Doubt the small pieces that have others round them running all ways, as lettering and symbols do."""
    small = np.flatnonzero(spans(pieces) < LETTER)
    trust, scraps = np.ones(len(pieces)), pieces.take(small)
    if not len(small):
        return trust
    steps = as_complex(np.diff(scraps.xy, axis=0, append=scraps.xy[-1:]))
    steps[scraps.last] = 0
    grain = np.add.reduceat(
        steps**2 / (np.abs(steps) + 1e-9), scraps.first
    )  # its size is the length, if all is in line
    pairs = cKDTree(np.mean(scraps.boxes, axis=0)).query_pairs(LETTER_REACH, output_type="ndarray")
    scrap, other = np.vstack([pairs, pairs[:, ::-1]]).T
    around, real, imaginary = (
        np.bincount(scrap, each[other], len(small)) for each in (scraps.lengths, grain.real, grain.imag)
    )
    tangle = np.minimum(around + scraps.lengths - np.abs(grain + real + 1j * imaginary), 2 * around)
    trust[small] = LEAST_TRUST + (1 - LEAST_TRUST) * np.exp(-tangle / TANGLE)
    return trust


def _nodes(lines: Lines) -> tuple[Integers, Integers]:
    """Return the node at each end, and the (n, 2) numbers of ends that meet there."""
    _, node, counts = np.unique(as_complex(lines.xy[end_vertices(lines)]), return_inverse=True, return_counts=True)
    return node, counts[node].reshape(-1, 2)


def _welded(lines: Lines) -> Lines:
    return strung(lines, chains_of(len(lines), pairs_at_nodes(_nodes(lines)[0])))
