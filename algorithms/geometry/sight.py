"""Which lines of sight are blocked, when many start from each viewpoint."""

from __future__ import annotations

from itertools import chain

import numpy as np
from scipy.spatial import cKDTree

from ..core.arrays import Floats, Integers, Mask, as_complex, length, ranges
from ..core.shapes import Lines

PIECE = 16.0  # cells; shorter pieces are found more sharply, but there are more to test
TURN = 8.0  # more than a full turn in radians, which keeps the bearings from different viewpoints apart
ROUNDING = 1e-8  # radians; a line of sight must not slip between two pieces


class Obstacles:
    """Some segments of lines in cell units, cut into short pieces and indexed by place."""

    def __init__(self, lines: Lines, segments: Integers) -> None:
        course = lines.xy[segments + 1] - lines.xy[segments]
        counts = np.ceil(length(course) / PIECE).astype(np.int64)
        owner, piece = ranges(0, counts)
        course = course[owner] / counts[owner, None]
        starts = lines.xy[segments[owner]] + course * piece[:, None]
        self._starts, self._courses = as_complex(starts), as_complex(course)
        self._half_piece = length(course).max(initial=0) / 2
        self._tree = cKDTree(starts + course / 2, balanced_tree=False)

    def hide(self, viewpoints: Floats, viewpoint: Integers, targets: np.ndarray) -> Mask:
        """Return whether each target, given as x + iy, is hidden from its own one of the viewpoints."""
        hidden = np.zeros(len(targets), bool)
        if not len(targets) or not len(self._starts):
            return hidden
        rays = targets - as_complex(viewpoints)[viewpoint]
        bearings = viewpoint * TURN + np.angle(rays)
        order = np.argsort(bearings)
        bearings, viewpoint, rays = bearings[order], viewpoint[order], rays[order]
        first = np.flatnonzero(np.diff(viewpoint, prepend=-1))
        eye, piece = self._facing(viewpoints[viewpoint[first]], rays, first)
        eye = viewpoint[first][eye]
        start, course = self._starts[piece] - as_complex(viewpoints)[eye], self._courses[piece]
        pair, ray = _covered(bearings, eye * TURN, np.angle(start), np.angle(start + course))
        side = (course.conj() * start).imag[pair]
        hidden[order[ray[((course.conj()[pair] * rays[ray]).imag - side) * side > 0]]] = True
        return hidden

    def _facing(self, eyes: Floats, rays: np.ndarray, first: Integers) -> tuple[Integers, Integers]:
        """Pair viewpoints with the pieces in a circle round their rays, which start at `first` for each."""
        least, greatest = (
            np.column_stack([bound(bound.reduceat(part, first), 0) for part in (rays.real, rays.imag)])
            for bound in (np.minimum, np.maximum)
        )
        centres, radii = eyes + (least + greatest) / 2, length(greatest - least) / 2 + self._half_piece
        found = self._tree.query_ball_point(centres, radii, return_sorted=False)
        counts = np.fromiter(map(len, found), np.int64, len(found))
        return np.repeat(np.arange(len(eyes)), counts), np.fromiter(chain.from_iterable(found), np.int64, counts.sum())


def _covered(bearings: Floats, base: Floats, one_end: Floats, other_end: Floats) -> tuple[Integers, Integers]:
    """Pair pieces with the sorted bearings that lie between those of their ends."""
    low, high = np.minimum(one_end, other_end), np.maximum(one_end, other_end)
    wraps = np.flatnonzero(high - low > np.pi)  # due west, where the angle jumps, a piece covers two ranges
    pair = np.concatenate([np.arange(len(low)), wraps])
    low, high = np.concatenate([low, high[wraps]]), np.concatenate([high, np.full(len(wraps), np.pi)])
    high[wraps], low[wraps] = low[wraps], -np.pi
    first = np.searchsorted(bearings, base[pair] + low - ROUNDING)
    which, ray = ranges(first, np.searchsorted(bearings, base[pair] + high + ROUNDING, "right") - first)
    return pair[which], ray
