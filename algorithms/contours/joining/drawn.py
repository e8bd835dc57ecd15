"""Joining lines that were drawn or traced by any means. In map units."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core.arrays import Integers, as_complex, length
from ...core.messages import FaultGridError, place
from ...core.progress import Progress
from ...core.shapes import Lines
from ...geometry.chains import chains_of, end_vertices, pairs_at_nodes, strung
from ...geometry.segments import SegmentIndex
from ..gaps import typical_spacing
from ..labels import agreed
from .pieces import Pieces
from .rounds import join
from .standing import differing

SPACING = 12  # the joiner's units from one contour to the next, as on a scan of a usual map
PIECE = 40  # or fewer, so that the usual piece is as long as this
FURTHEST = 100  # times as far out as nine in ten of the vertices; searching round a stray one would take hours
TOUCHING = 0.01


class WholeLines(NamedTuple):
    """Contours, and which of them each piece went into."""

    lines: Lines
    line_of: Integers


def join_drawn(pieces: Lines, faults: Lines, progress: Progress) -> WholeLines:
    """Join pieces, of which none is left out."""
    if not pieces.lengths.any():
        return WholeLines(pieces, np.arange(len(pieces)))
    unit = typical_spacing(pieces) / SPACING
    _require_compact(pieces, unit)
    lengths = _welded(*(replace(each, xy=each.xy / unit) for each in (pieces, faults)))[0].lengths
    unit *= min(1.0, float(np.median(lengths[lengths > 0])) / PIECE)
    unit = 2.0 ** round(math.log2(unit))  # a power of two gives the vertices back exactly
    scaled, faults = (replace(each, xy=each.xy / unit) for each in (pieces, faults))
    welded, weld_of = _welded(scaled, faults)
    is_line = welded.lengths > 0
    outcome = join(Pieces(welded.take(is_line), faults), progress)
    line_of = np.cumsum(~is_line) - 1 + len(outcome.lines)
    line_of[is_line] = outcome.line_of
    lines, line_of = Lines.joined(outcome.lines, welded.take(~is_line)), line_of[weld_of]
    is_new = np.append(True, length(np.diff(lines.xy, axis=0)) > 0)
    is_new[end_vertices(lines)] = True
    lines = lines.with_vertices(is_new)
    heights = agreed(line_of, pieces.heights, len(lines))[0]
    return WholeLines(Lines(lines.xy * unit, heights[lines.owner], lines.offsets, np.arange(len(lines))), line_of)


def _require_compact(pieces: Lines, unit: float) -> None:
    middle = np.median(pieces.xy, axis=0)
    away = length(pieces.xy - middle)
    if away.max() > FURTHEST * max(unit, float(np.quantile(away, 0.9))):
        vertex = away.argmax()
        raise FaultGridError(
            f"A line has a vertex at {place(pieces.xy[vertex])}, far from all the others. Correct it, or leave it out."
        )


def _welded(pieces: Lines, faults: Lines) -> tuple[Lines, Integers]:
    """Join the ends that meet in twos, away from faults. Return the lines, and each piece's line."""
    ends, heights = pieces.xy[end_vertices(pieces)], pieces.heights
    node = np.unique(as_complex(np.rint(ends / TOUCHING)), return_inverse=True)[1]
    pairs = pairs_at_nodes(node)
    pairs = pairs[~np.isin(pairs, SegmentIndex(faults, 1.0).within_reach(ends).point).any(axis=1)]
    torn = differing(chains_of(len(pieces), pairs), heights, np.isfinite(heights))
    pairs = pairs[~np.isin(pairs, torn).any(axis=1) & ~(np.abs(np.diff(heights[pairs // 2])[:, 0]) > 0)]
    chains = chains_of(len(pieces), pairs)
    lines = strung(pieces, chains)
    is_ring = np.diff(chains.offsets) == np.bincount(chains.of_piece[pairs[:, 0] // 2], minlength=len(lines))
    lines.xy[lines.last[is_ring]] = lines.xy[lines.first[is_ring]]
    return replace(lines, z=agreed(chains.of_piece, heights, len(lines))[0][lines.owner]), chains.of_piece
