"""Interpolating a lattice's fields to the next finer one, without crossing a fault."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from ...core.arrays import Floats, Mask
from .links import Links

FEWEST_SQUARES = 12  # a patch of fewer whole squares is too small for the coarse grid to have got it right


class Refinement:
    """Cubic interpolation from n to 2n − 1 nodes each way, given the links between those.

    Beside a fault it extrapolates, so planes stay planes. Nodes with nothing sound to go by are NaN.
    """

    def __init__(self, links: Links) -> None:
        self._is_sound = None if links.is_whole else _well_resolved(links)
        self._along_rows, self._along_columns = _Refiner(links.east[::2].T), _Refiner(links.south)

    def fill(self, fine: Floats, coarse: Floats) -> None:
        """Write the finer field."""
        if self._is_sound is not None:
            coarse = np.where(self._is_sound, coarse, np.float32(np.nan))
        fine[::2, ::2], fine[::2, 1::2] = coarse, self._along_rows.between(np.ascontiguousarray(coarse.T)).T
        fine[1::2] = self._along_columns.between(fine[::2])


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
        middle = np.subtract(before, after)
        middle *= 1 / 8
        middle += here
        middle *= 1 / 2
        middle += coarse[:-1]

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
