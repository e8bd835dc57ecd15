"""Reading a surface on one side of a fault, never across it. All in cell units."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers, Mask, length
from ..geometry.segments import SegmentIndex

SAMPLES_AT_ONCE = 4096
# Keeps the fit solvable where the nodes in sight lie in a line; the slope across that line then comes out as 0.
LEVELLING = 1e-7


class Planes(NamedTuple):
    """The surface's tangent plane at some points; NaN where no height is in sight."""

    height: Floats
    gradient: Floats  # rise per cell along x and y
    nearest: Floats  # the distance to the nearest node used; infinite if there is none


def sample_side(heights: Floats, origin: Floats, walls: SegmentIndex, viewpoints: Floats) -> Planes:
    """Fit a plane, weighted to the nearest, through the nodes that each viewpoint sees within the walls' reach.

    `heights` is NaN where it must not be used, and its first node lies at `origin`.
    """
    fits, nearest = [np.empty((0, 3))], [np.empty(0)]
    for first in range(0, len(viewpoints), SAMPLES_AT_ONCE):
        eyes = viewpoints[first : first + SAMPLES_AT_ONCE]
        nodes, in_sight = nodes_in_sight(walls, eyes)
        column, row = np.moveaxis(nodes - origin.astype(np.int64), -1, 0)
        in_sight &= (row >= 0) & (row < heights.shape[0]) & (column >= 0) & (column < heights.shape[1])
        values = heights[row * in_sight, column * in_sight].astype(float)
        in_sight &= ~np.isnan(values)
        offsets = nodes - eyes[:, None]
        design = np.concatenate([np.ones_like(offsets[..., :1]), offsets], axis=-1)
        weighted = np.swapaxes(design * (in_sight / (1 + length(offsets) ** 2) ** 2)[..., None], 1, 2)
        nearest.append(np.where(in_sight, length(offsets), np.inf).min(axis=1))
        seen = in_sight.any(axis=1)
        normal = (weighted @ design)[seen] + np.diag([0, LEVELLING, LEVELLING])
        fits.append(np.full((len(eyes), 3), np.nan))
        fits[-1][seen] = np.linalg.solve(normal, (weighted @ np.where(in_sight, values, 0)[..., None])[seen])[..., 0]
    planes = np.concatenate(fits)
    return Planes(planes[:, 0], planes[:, 1:], np.concatenate(nearest))


def nodes_in_sight(walls: SegmentIndex, viewpoints: Floats, step: int = 1) -> tuple[Integers, Mask]:
    """Return the (n, k) nodes around each viewpoint, one every `step` cells, and which are in reach and in sight."""
    span = np.arange(-int(walls.reach / step + 0.5), int(walls.reach / step + 0.5) + 1)
    square = np.stack(np.meshgrid(span, span), axis=-1).reshape(-1, 2)
    disc = square[length(square) <= walls.reach / step + 0.5]
    nodes = (np.rint(viewpoints / step).astype(np.int64)[:, None] + disc) * step
    return nodes, (length(nodes - viewpoints[:, None]) <= walls.reach) & walls.visible(viewpoints, nodes)


def nearest_in_sight(walls: SegmentIndex, viewpoints: Floats, step: int = 1) -> tuple[Integers, Mask]:
    """Return the nearest node that each viewpoint sees, one every `step` cells, and whether there is one."""
    nearest = np.rint(viewpoints / step).astype(np.int64) * step
    found = walls.visible(viewpoints, nearest[:, None])[:, 0]
    hidden = np.flatnonzero(~found)
    nodes, in_sight = nodes_in_sight(walls, viewpoints[hidden], step)
    best = np.where(in_sight, length(nodes - viewpoints[hidden, None]), np.inf).argmin(axis=1)
    nearest[hidden], found[hidden] = nodes[np.arange(len(hidden)), best], in_sight.any(axis=1)
    return nearest, found
