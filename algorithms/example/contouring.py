"""Exact contours of a function that jumps at walls, by marching over triangles that follow the walls."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.spatial import Delaunay, cKDTree

from ..arrays import Floats, length
from ..geometry.marching import march
from ..geometry.segments import SegmentIndex
from ..grid import Extent
from ..shapes import Lines

Height = Callable[[Floats], Floats]

REFINEMENTS = 3  # steps that move a vertex onto its level; each gains one or two digits
CORNER_STEPS = 0.5 ** np.arange(2, 6)  # in lattice spacings; contours may miss a corner's last step


def trace_contours(
    height: Height, extent: Extent, spacing: float, walls: Lines, banks: Lines, interval: float
) -> Lines:
    """Contour at every multiple of the interval. `banks` run just beside the walls, and contours end on them."""
    by_walls = np.concatenate([banks.xy, _around_corners(banks, walls, spacing), _past_tips(walls, spacing)])
    by_walls = np.clip(by_walls, extent[:2], extent[2:])
    xy = np.concatenate([_lattice(extent, spacing, by_walls), by_walls])
    z = height(xy)
    triangles = Delaunay(xy - xy.mean(axis=0)).simplices.astype(np.int64)
    triangles = triangles[np.isfinite(z[triangles]).all(axis=1)]
    band = np.floor(np.nan_to_num(z) / interval).astype(np.int64)
    triangles = triangles[np.ptp(band[triangles], axis=1) > 0]
    cut = SegmentIndex(walls, spacing / 2).meetings(xy[triangles.ravel()], xy[np.roll(triangles, -1, axis=1).ravel()])
    triangles = np.delete(triangles, cut.query // 3, axis=0)
    if not len(triangles):
        return Lines()

    low, high, level, offsets = march(triangles, band)
    heights = level * float(interval)
    vertices = _find_level(height, xy[low], xy[high], z[low], z[high], heights)
    return Lines(vertices, heights, offsets, np.arange(len(offsets) - 1))


def _around_corners(banks: Lines, walls: Lines, spacing: float) -> Floats:
    """Return points that crowd towards the places where banks cross, so that triangles fit into the corners."""
    met = SegmentIndex(banks, spacing / 2).met_by(banks)
    is_corner = banks.owner[met.query] != banks.owner[met.segment]
    segment, steps = met.segment[is_corner], spacing * np.concatenate([[0], CORNER_STEPS, -CORNER_STEPS])
    distance = banks.distance_to(segment, met.fraction[is_corner])[:, None] + steps
    xy = banks.at(np.repeat(banks.owner[segment], len(steps)), distance.ravel()).xy
    # A point with no twin across its wall would be joined to the lattice on the far side.
    mirror = SegmentIndex(walls, spacing / 8).nearest(xy)
    return np.concatenate([xy, 2 * mirror.xy - xy[mirror.point]])


def _past_tips(walls: Lines, spacing: float) -> Floats:
    """Return a point just past each end of a wall, so that a contour passing the tip is not broken there."""
    tips = walls.xy[np.concatenate([walls.first, walls.last])]
    outward = tips - walls.xy[np.concatenate([walls.first + 1, walls.last - 1])]
    return tips + outward * (spacing * CORNER_STEPS[-1] / length(outward))[:, None]


def _lattice(extent: Extent, spacing: float, avoided: Floats) -> Floats:
    """Return points in staggered rows that fill the extent but keep clear of some others."""
    size = np.subtract(extent[2:], extent[:2])
    columns, rows = np.ceil(size / spacing).astype(np.int64)
    row, column = np.mgrid[: rows + 1, : columns + 1]
    staggered = np.where(column % columns == 0, column, column + row % 2 / 2 - 0.25)
    xy = np.column_stack([staggered.ravel() / columns, row.ravel() / rows]) * size + extent[:2]
    return xy[np.isinf(cKDTree(avoided).query(xy, distance_upper_bound=spacing / 2)[0])]


def _find_level(height: Height, low: Floats, high: Floats, low_z: Floats, high_z: Floats, level: Floats) -> Floats:
    """Find where the height passes a level between pairs of points, by false position."""
    for step in range(REFINEMENTS + 1):
        xy = low + (high - low) * np.clip((level - low_z) / np.maximum(high_z - low_z, 1e-12), 0, 1)[:, None]
        if step < REFINEMENTS:
            z = height(xy)
            below, above = z < level, z >= level
            low[below], low_z[below], high[above], high_z[above] = xy[below], z[below], xy[above], z[above]
    return xy
