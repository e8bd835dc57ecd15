"""Which joined lines are contours, and which of those are index contours. In working pixels."""

from __future__ import annotations

import numpy as np

from ...core.arrays import Floats, Mask
from ...geometry.chains import spans
from ..joining.offers import FIRM
from ..joining.rounds import Outcome
from .tidying import LETTER

THICKER = 1.22  # the least ratio of weights at which a sheet is taken to have index contours


def is_contour(outcome: Outcome) -> Mask:
    lines, joined = outcome.lines, outcome.joined
    credit = np.bincount(outcome.line_of, joined.pieces.credit * ~joined.is_hidden)
    return (credit > FIRM) & ((spans(lines) > LETTER) | lines.is_closed)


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
