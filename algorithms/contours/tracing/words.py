"""Lettering that stands clear of the lines: small shapes of one size, side by side. On one tile."""

from __future__ import annotations

import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from ...core.arrays import Floats, Mask, length

INKED = 0.45  # of the usual darkness
SIZES = (12.0, 75.0)  # of a letter's diagonal
STRAIGHT = 0.3  # a shape with less breadth than this for its length is a dash, or a letter only by its company
APART = (0.4, 1.15)  # between the middles of two letters, in sizes; one ring inside another is nearer
ALIKE = 1.7  # the most that two letters differ in size; more would also take neighbouring knolls for a word


def is_in_a_word(xy: Floats, ink: Floats) -> Mask:
    """Return whether each of some places on a tile's ink lies on a letter."""
    marks, count = ndimage.label(ink > INKED, np.ones((3, 3)))
    area = np.maximum(np.bincount(marks.ravel()), 1)
    row, column = np.divmod(np.flatnonzero((area < SIZES[1] ** 2 / 4).take(marks)), ink.shape[1])
    mark = marks[row, column]
    x, y, xx, yy, xy_mean = (
        np.bincount(mark, each, count + 1) / area for each in (column, row, column**2.0, row**2.0, column * 1.0 * row)
    )
    across, down, slant = xx - x * x, yy - y * y, xy_mean - x * y
    spread = length(np.column_stack([across - down, 2 * slant]))
    size = np.sqrt(10 * np.maximum(across + down, 0))
    is_bent = across + down - spread > STRAIGHT**2 * (across + down + spread)
    small = np.flatnonzero((size > SIZES[0]) & (size < SIZES[1]) & is_bent)
    middles = np.column_stack([x, y])
    one, other = small[cKDTree(middles[small]).query_pairs(SIZES[1], output_type="ndarray")].T
    greater, lesser = np.maximum(size[one], size[other]), np.minimum(size[one], size[other])
    apart = length(middles[one] - middles[other]) / greater
    is_letter = np.zeros(count + 1, bool)
    is_beside = (apart > APART[0]) & (apart < APART[1]) & (greater < ALIKE * lesser)
    is_letter[one[is_beside]] = is_letter[other[is_beside]] = True
    return is_letter[marks[tuple(xy[:, ::-1].astype(np.int64).T)]]
