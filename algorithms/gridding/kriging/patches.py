"""Splitting many picks into patches to be kriged exactly: all the picks in a box, and ever fewer further out."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce

import numpy as np

from ...core.arrays import Floats, Integers, key_of_pair, length

HALVINGS = 16
OVERLAP = 0.1  # of a box's diagonal


class Patches:
    """Places within about a unit square."""

    def __init__(self, xy: Floats) -> None:
        self._xy = xy
        # Each place stands for the largest square that it is the first in. The shuffle is the same for any file order.
        order = np.lexsort(xy.T)[np.argsort(np.arange(len(xy)) * (np.sqrt(5) - 1) / 2 % 1)]
        self._stands_for = np.full(len(xy), 0.5**HALVINGS)
        for halvings in range(HALVINGS - 1, -1, -1):
            column, row = ((xy[order] - xy.min(axis=0)) * 2**halvings).astype(np.int64).T
            order = order[np.sort(np.unique(key_of_pair(row, column, 2 << HALVINGS), return_index=True)[1])]
            self._stands_for[order] = 0.5**halvings

    def round_box(self, inside: Floats, count: int) -> Integers:
        """Return the places that tell most about the box round some others."""
        apart = length(self._xy - np.clip(self._xy, inside.min(axis=0), inside.max(axis=0)))
        return np.sort(np.argsort(apart / self._stands_for, kind="stable")[:count])


def boxes(xy: Floats, most: int) -> list[Integers]:
    """Halve some places along their longer side, again and again, until no group has more than so many."""
    groups: list[Integers] = [np.arange(len(xy))]
    while max(map(len, groups)) > most:
        along = (group[np.argsort(xy[group, np.ptp(xy[group], axis=0).argmax()], kind="stable")] for group in groups)
        groups = [half for group in along for half in np.array_split(group, 2)]
    return groups


def blended(xy: Floats, groups: list[Integers], places: Floats) -> Iterator[tuple[Integers, Integers, Floats]]:
    """Yield each group with the places that it speaks for, and how much. Neighbours overlap, so as to leave no seam."""
    corners = [(xy[group].min(axis=0), xy[group].max(axis=0)) for group in groups]
    nearest = reduce(np.minimum, (length(places - np.clip(places, *box)) for box in corners))
    for group, (least, greatest) in zip(groups, corners):
        further = length(places - np.clip(places, least, greatest)) - nearest
        out = further / (OVERLAP * (length(greatest - least) + nearest) + 1e-12)
        if len(wanted := np.flatnonzero(out < 1)):
            yield group, wanted, (1 - out[wanted] ** 2) ** 2
