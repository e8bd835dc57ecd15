"""Which joined lines are contours, and which of those are index contours. In working pixels."""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from ...core.arrays import Floats, Mask, cross, unit
from ...geometry.chains import end_vertices, spans
from ..joining.offers import FIRM
from ..joining.rounds import Outcome
from .tidying import LETTER

DRAWN = 0.6  # the least share of a small line that is trusted ink
STRAIGHT = (1.0, 0.002)  # the most that a ruled line bows, and how much more for each unit of its length
COMPANY = 0.08  # sightings that fit, for each unit of length; a contour between two others has about 0.5
SHORT = 100.0  # longer drops more clutter, but also more of the lone contours on flat ground
THICKER = 1.22  # the least ratio of weights at which a sheet is taken to have index contours


def is_line(outcome: Outcome) -> Mask:
    """Return whether each line is more than a scrap. A small one must be whole, and mostly drawn."""
    lines, joined = outcome.lines, outcome.joined
    credit = np.bincount(outcome.line_of, joined.pieces.credit * ~joined.is_hidden)
    return (credit > FIRM) & (
        (spans(lines) > LETTER) | ((_loose_ends(outcome) == 0) & (credit > DRAWN * lines.lengths))
    )


def is_contour(outcome: Outcome) -> Mask:
    """Leave out the lines that run with no neighbour, if they are dead straight, or short and loose at both ends."""
    lines, line = outcome.lines, outcome.line_of
    loose = _loose_ends(outcome)
    company = np.bincount(line, outcome.backing * outcome.facing.seen(len(line))) / lines.lengths
    way = unit(lines.xy[lines.last] - lines.xy[lines.first])
    bow = np.maximum.reduceat(
        np.abs(cross(way[lines.owner], lines.xy - lines.xy[lines.first][lines.owner])), lines.first
    )
    is_straight = (bow < STRAIGHT[0] + STRAIGHT[1] * lines.lengths) & ~lines.is_closed
    is_alone = company < COMPANY
    is_stray = is_alone & (loose == 2) & (lines.lengths < SHORT)
    is_stray |= _is_in_a_label(outcome)
    return ~(is_stray | (is_straight & is_alone))


def _loose_ends(outcome: Outcome) -> Floats:
    """Count each line's ends that have no reason to stop where they do."""
    is_loose = outcome.joined.is_loose & ~outcome.joined.pieces.is_at_edge
    return np.bincount(outcome.line_of.repeat(2), is_loose)


def _is_in_a_label(outcome: Outcome) -> Mask:
    """Return whether each line is small, and beside a wide gap or among scraps of lettering, as a label's 0 is."""
    lines, joined, pieces = outcome.lines, outcome.joined, outcome.joined.pieces
    is_small, bridges = spans(lines) < 1.3 * LETTER, joined.joins.bridges
    loose = np.flatnonzero(joined.is_loose & ~pieces.is_at_edge & ~is_small[outcome.line_of].repeat(2))
    scraps = pieces.lines.take((pieces.credit < DRAWN * pieces.lengths) & is_small[outcome.line_of])
    gaps = bridges.take(bridges.lengths > LETTER).resampled(4)
    signs = np.vstack([gaps.xy, pieces.lines.xy[end_vertices(pieces.lines)[loose]], scraps.xy])
    middles = np.mean(lines.boxes, axis=0)
    return is_small & np.isfinite(cKDTree(signs).query(middles, distance_upper_bound=LETTER / 2)[0])


def is_thick(outcome: Outcome, is_kept: Mask) -> Mask:
    """Split the lines by their weight, where that parts the fewer from the rest most cleanly: Otsu's method."""
    weight = np.zeros(len(is_kept))
    weight[outcome.line_of] = np.log(outcome.joined.weight)
    order = np.flatnonzero(is_kept)[np.argsort(weight[is_kept])]
    if len(order) < 2:
        return np.zeros(len(is_kept), bool)
    lengths = outcome.lines.lengths[order]
    share, sums = np.cumsum(lengths) / lengths.sum(), np.cumsum(lengths * weight[order]) / lengths.sum()
    apart = (sums[-1] - sums[:-1]) / (1 - share[:-1]) - sums[:-1] / share[:-1]
    split = np.argmax(share[:-1] * (1 - share[:-1]) * apart**2)
    return (weight > weight[order[split]]) & (apart[split] > np.log(THICKER)) & (share[split] > 0.45)
