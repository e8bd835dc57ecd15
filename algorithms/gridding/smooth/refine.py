"""A close start for a grid from the solution on one twice as coarse, never reading across a fault."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from ...arrays import Floats, Mask
from .links import Links

FEWEST_SQUARES = 12  # a patch of fewer whole squares is too small for the coarse grid to have got it right


def refine(coarse: Floats, links: Links) -> Floats:
    """Interpolate a stack of fields cubically to 2n − 1 nodes each way, given the links between those nodes.

    Beside a fault it extrapolates, so planes stay planes. Nodes with nothing sound to go by are NaN.
    """
    if not links.is_whole:
        coarse = np.where(_well_resolved(links), coarse, np.float32(np.nan))
    along_rows, along_columns = _Refiner(links.east[::2].T), _Refiner(links.south)
    fine = np.empty((len(coarse), *links.east.shape), np.float32)
    for field, result in zip(coarse, fine):
        turned = np.ascontiguousarray(field.T)
        result[::2, ::2], result[::2, 1::2] = field, along_rows.between(turned).T
        result[1::2] = along_columns.between(result[::2])
    return fine


class _Refiner:
    """Finds the values half-way between each row and the next."""

    def __init__(self, is_open: Mask) -> None:
        self._from_above, self._from_below = is_open[:-1:2], is_open[1::2]
        self._cut = np.flatnonzero(~(self._from_above & self._from_below))

    def between(self, coarse: Floats) -> Floats:
        rise = np.empty((len(coarse) + 1, coarse.shape[1]), np.float32)
        before, here, after = rise[:-2], rise[1:-1], rise[2:]
        np.subtract(coarse[1:], coarse[:-1], out=here)
        rise[0] = rise[-1] = here.flat[self._cut] = np.nan
        middle = coarse[:-1] + here / 2 + (before - after) / 16

        unsure = np.divmod(np.flatnonzero(np.isnan(middle)), middle.shape[1])
        before, here, after, above = before[unsure], here[unsure], after[unsure], coarse[unsure]
        from_above = np.where(self._from_above[unsure], above + before / 2, np.nan)
        from_below = np.where(self._from_below[unsure], coarse[1:][unsure] - after / 2, np.nan)
        bend = np.fmax(here - before, after - here)  # at most one of the two is there
        bend[np.isnan(bend)] = 0
        middle[unsure] = np.where(np.isnan(here), np.fmax(from_above, from_below), above + here / 2 - bend / 8)
        return middle


def _well_resolved(links: Links) -> Mask:
    """Find the coarse nodes at a corner of a whole coarse square, in a fair patch of such squares."""
    east, south = links.east[::2, :-1:2] & links.east[::2, 1::2], links.south[:-1:2, ::2] & links.south[1::2, ::2]
    patch, _ = ndimage.label(east[:-1] & east[1:] & south[:, :-1] & south[:, 1:])
    is_fair = np.bincount(patch.ravel()) >= FEWEST_SQUARES
    is_fair[0] = False
    squares = np.pad(is_fair[patch], 1)
    return squares[:-1, :-1] | squares[:-1, 1:] | squares[1:, :-1] | squares[1:, 1:]
