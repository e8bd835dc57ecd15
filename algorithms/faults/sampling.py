"""Reading a surface on one side of a fault, never across it. All in cell units."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats, Integers, Mask, cross, length
from ..geometry.segments import SegmentIndex

SAMPLES_AT_ONCE = 2048  # keeps the temporary arrays in the processor's cache
# Keeps the fit solvable where the nodes in sight lie in a line; the slope across that line then comes out as 0.
LEVELLING = 1e-7
ON_ONE_THREAD = 200_000  # multiplications; BLAS shares a larger product among threads, which stall on a busy machine
LEAST_SPREAD = 1e-3  # the determinant of the nodes' covariance; three that are not in a line give more
GRAZING = 1e-12  # a sight line through a vertex must not slip between its two segments


class Planes(NamedTuple):
    """The surface's tangent plane at some points; NaN where no height is in sight."""

    height: Floats
    gradient: Floats  # rise per cell along x and y
    nearest: Floats  # the distance to the nearest node used; infinite if there is none
    is_firm: Mask  # whether the nodes used fix the slope both ways, and do not lie in a line


def sample_side(heights: Floats, origin: Floats, barriers: SegmentIndex, viewpoints: Floats) -> Planes:
    """Fit a plane, weighted to the nearest, through the nodes that each viewpoint sees within the barriers' reach.

    `heights` is NaN where it must not be used, and its first node lies at `origin`.
    """
    disc = _disc(barriers.reach)
    x, y = disc.T
    powers = np.array([np.ones(len(disc)), x, y, x * x, x * y, y * y])
    sums, nearest = np.empty((9, len(viewpoints))), np.empty(len(viewpoints))
    centres = np.rint(viewpoints)
    for some in barriers.batches(viewpoints, SAMPLES_AT_ONCE):
        values = _around(heights, (centres[some] - origin).astype(np.int64), disc)
        squared = _squared_distances(viewpoints[some] - centres[some], disc)
        is_used = (
            (squared <= barriers.reach**2)
            & ~np.isnan(values)
            & ~_hidden(barriers, viewpoints[some], centres[some], disc)
        )
        closeness = is_used / (1 + squared)
        nearest[some] = closeness.max(axis=0)
        closeness *= closeness
        sums[:6, some] = _product(powers, closeness)
        closeness *= np.fmax(values, 0) + np.fmin(values, 0)  # NaN becomes 0
        sums[6:, some] = _product(powers[:3], closeness)
    with np.errstate(divide="ignore", invalid="ignore"):  # where nothing is in sight
        height, gradient, spread = _fit(sums, viewpoints - centres)
        return Planes(height, gradient, np.sqrt(np.abs(1 / nearest - 1)), spread > LEAST_SPREAD)


def nearest_in_sight(
    barriers: SegmentIndex, viewpoints: Floats, step: int = 1, origin: ArrayLike = (0, 0)
) -> tuple[Integers, Mask]:
    """Return the nearest node that each viewpoint sees within two nodes, and whether there is one.

    The nodes lie every `step` cells from `origin`, and are counted from there.
    """
    corner = np.asarray(origin, float)
    place = (viewpoints - corner) / step
    nearest, found = np.rint(place).astype(np.int64), np.ones(len(place), bool)
    hidden = np.unique(barriers.meetings(viewpoints, nearest * step + corner).query)
    for span in (np.arange(2), np.arange(-1, 3)):  # the corners of its own square, and then the ring round those
        nodes = np.floor(place[hidden, None]).astype(np.int64) + np.stack(np.meshgrid(span, span), -1).reshape(-1, 2)
        distance = length(nodes - place[hidden, None])
        eyes = np.repeat(viewpoints[hidden], nodes.shape[1], axis=0)
        distance.flat[barriers.meetings(eyes, nodes.reshape(-1, 2) * step + corner).query] = np.inf
        nearest[hidden] = nodes[np.arange(len(hidden)), distance.argmin(axis=1)]
        hidden = hidden[distance.min(axis=1) > 2]
    found[hidden] = False
    return nearest, found


def _disc(reach: float) -> Integers:
    """Return the steps from a viewpoint's nearest node to those that may be in reach."""
    span = np.arange(-int(reach + 0.5), int(reach + 0.5) + 1)
    square = np.stack(np.meshgrid(span, span), axis=-1).reshape(-1, 2)
    return square[np.hypot(*square.T) <= reach + 0.5]


def _around(heights: Floats, centres: Integers, disc: Integers) -> Floats:
    """Return the (k, n) heights round some nodes; NaN off the array."""
    if not heights.size:
        return np.full((len(disc), len(centres)), np.nan)
    (rows, columns), (column, row), margin = heights.shape, centres.T, disc.max()
    values = heights.take((disc[:, :1] + columns * disc[:, 1:]) + (row * columns + column), mode="clip")
    at_edge = np.flatnonzero((np.minimum(column, row) < margin) | (column >= columns - margin) | (row >= rows - margin))
    nodes = centres[at_edge] + disc[:, None]
    values[:, at_edge] = np.where(np.all((nodes >= 0) & (nodes < (columns, rows)), axis=-1), values[:, at_edge], np.nan)
    return values


def _squared_distances(eyes: Floats, disc: Integers) -> Floats:
    terms = np.column_stack([-2 * disc, np.sum(disc**2, axis=1), np.ones(len(disc))])
    return _product(terms, np.array([*eyes.T, np.ones(len(eyes)), length(eyes) ** 2]))


def _hidden(barriers: SegmentIndex, viewpoints: Floats, centres: Floats, disc: Integers) -> Mask:
    """Return whether each of (k, n) nodes is in a barrier's shadow: between the rays to its ends, and beyond it."""
    pairs = barriers.within_reach(viewpoints)
    eye = viewpoints.take(pairs.point, axis=0)
    start, end = (barriers.lines.xy.take(pairs.segment + step, axis=0) - eye for step in (0, 1))
    centre, turn = centres.take(pairs.point, axis=0) - eye, cross(start, end)
    way, nodes = np.sign(turn), np.column_stack([disc, np.ones(len(disc))])
    shaded = np.ones((len(disc), len(turn)), bool)
    for side, margin in ((start, 0), (-end, 0), (start - end, turn)):
        half_plane = np.array([-side[:, 1], side[:, 0], cross(side, centre) - margin]) * way
        shaded &= _product(nodes, half_plane) >= -GRAZING
    shaded[:, (turn == 0) & (pairs.distance > GRAZING)] = False  # seen end on
    # Most viewpoints are near one segment only, so each one's first, second and so on are taken in turn.
    rank = np.arange(len(turn)) - np.searchsorted(pairs.point, pairs.point)
    hidden, by_pair = np.zeros((len(viewpoints), len(disc)), bool), np.ascontiguousarray(shaded.T)
    for number in range(rank.max(initial=-1) + 1):
        pair = np.flatnonzero(rank == number)
        hidden[pairs.point[pair]] |= by_pair.take(pair, axis=0)
    return np.ascontiguousarray(hidden.T)


def _product(small: np.ndarray, wide: Floats) -> Floats:
    product, step = np.empty((len(small), wide.shape[1])), max(1, ON_ONE_THREAD // small.size)
    for first in range(0, wide.shape[1], step):
        np.matmul(small, wide[:, first : first + step], out=product[:, first : first + step])
    return product


def _fit(sums: Floats, eyes: Floats) -> tuple[Floats, Floats, Floats]:
    """Return height, gradient and spread, from the weighted sums of 1, x, y, xx, xy, yy, z, xz and yz."""
    x, y, xx, xy, yy, z, xz, yz = sums[1:] / sums[0]
    levelling = LEVELLING / sums[0]
    xx, xy, yy, xz, yz = xx - x * x + levelling, xy - x * y, yy - y * y + levelling, xz - x * z, yz - y * z
    spread = xx * yy - xy * xy
    along_x, along_y = np.array([yy * xz - xy * yz, xx * yz - xy * xz]) / spread
    return z + along_x * (eyes[:, 0] - x) + along_y * (eyes[:, 1] - y), np.column_stack([along_x, along_y]), spread
