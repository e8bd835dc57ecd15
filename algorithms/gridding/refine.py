"""A close start for a grid from the solution on one twice as coarse, never reading across a fault."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from ..arrays import Floats, Mask
from .links import Links

FEWEST_SQUARES = 12  # a patch of fewer whole squares is too small for the coarse grid to have got it right


def refine(coarse: Floats, links: Links | None) -> Floats:
    """Interpolate cubically to 2n − 1 nodes each way, given the fine links if any is cut.

    Beside a fault it extrapolates, so planes stay planes. Nodes with nothing sound to go by are NaN.
    """
    if links is None:
        return _refine_columns(_refine_columns(coarse.T, None).T, None)
    coarse = np.where(_well_resolved(links), coarse, np.nan)
    return _refine_columns(_refine_columns(coarse.T, links.east[::2].T).T, links.south)


def _refine_columns(coarse: Floats, is_open: Mask | None) -> Floats:
    fine = np.empty((2 * len(coarse) - 1, coarse.shape[1]), np.float32)
    fine[::2] = coarse
    rise = np.full((len(coarse) + 1, coarse.shape[1]), np.nan, np.float32)  # with a missing link at each end
    np.subtract(coarse[1:], coarse[:-1], out=rise[1:-1])
    if is_open is not None:
        rise[1:-1][~(is_open[:-1:2] & is_open[1::2])] = np.nan
    before, here, after = rise[:-2], rise[1:-1], rise[2:]
    middle = coarse[:-1] + here / 2 + (before - after) / 16

    row, column = np.nonzero(np.isnan(middle))
    before, here, after = before[row, column], here[row, column], after[row, column]
    above, below = coarse[row, column], coarse[row + 1, column]
    from_above, from_below = above + before / 2, below - after / 2
    if is_open is not None:
        from_above[~is_open[2 * row, column]] = from_below[~is_open[2 * row + 1, column]] = np.nan
    bend = np.nan_to_num(np.fmax(here - before, after - here))  # at most one of the two is there
    middle[row, column] = np.where(np.isnan(here), np.fmax(from_above, from_below), above + here / 2 - bend / 8)
    fine[1::2] = middle
    return fine


def _well_resolved(links: Links) -> Mask:
    """Find the coarse nodes at a corner of a whole coarse square, in a fair patch of such squares."""
    east, south = links.east[::2, :-1:2] & links.east[::2, 1::2], links.south[:-1:2, ::2] & links.south[1::2, ::2]
    patch, _ = ndimage.label(east[:-1] & east[1:] & south[:, :-1] & south[:, 1:])
    is_fair = np.bincount(patch.ravel()) >= FEWEST_SQUARES
    is_fair[0] = False
    squares = np.pad(is_fair[patch], 1)
    return squares[:-1, :-1] | squares[:-1, 1:] | squares[1:, :-1] | squares[1:, 1:]
