"""Twins: two picks at almost the same place, whose heights no slope round them could join. In cell units."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from ...core.arrays import Floats, Integers, components
from ...core.grid import Grid
from ...core.messages import listing, place
from ...core.progress import Progress
from ...core.shapes import Points
from ...geometry.segments import SegmentIndex
from .ground import SLIGHT

CLOSE = 0.1  # of the distance to the next picks
STEEP = 3.0  # times the steepest slope to those
COMPARED = 8  # picks, of which up to half may be twins


def named_twins(
    points: Points,
    barriers: SegmentIndex,
    grid: Grid,
    heights: Floats,
    progress: Progress,
    within: float = np.inf,
    slope: float = 0,
) -> Integers:
    """Return (n, 2) pairs of twins that no fault parts, and name those that differ much for a map of these heights.

    `slope` is that of any contours, as the ground between spot heights may be far steeper than they show.
    """
    if not len(twins := _twins(points, barriers, within, slope)):
        return twins
    gaps = np.abs(np.diff(points.z[twins]))[:, 0]
    worst = np.argsort(-gaps)[: np.sum(gaps > SLIGHT * np.ptp(heights))]
    named = [
        f"{points.ids[one]} and {points.ids[other]} by {gap:.3g} at {place(grid.to_map(points.xy[one]))}"
        for (one, other), gap in zip(twins[worst], gaps[worst])
    ]
    if named:
        progress.warn(f"Points at almost the same place disagree, so their mean is used: {listing(named)}.")
    return twins


def _twins(points: Points, barriers: SegmentIndex, within: float, slope: float) -> Integers:
    if len(points) < 3:
        return np.empty((0, 2), np.int64)
    apart, near = KDTree(points.xy).query(points.xy, min(COMPARED + 1, len(points)))
    is_close = apart < CLOSE * apart[:, -min(COMPARED // 2, len(points) - 2), None]
    rise = np.abs(points.z[near] - points.z[:, None])
    steepest = np.where(is_close, 0, rise / np.maximum(apart, 1e-9)).max(axis=1, keepdims=True, initial=slope)
    one, rank = np.nonzero(is_close & (apart < within) & (rise > STEEP * steepest * apart))
    pairs = np.unique(np.sort(np.column_stack([one, near[one, rank]])), axis=0)
    return np.delete(pairs, barriers.meetings(*points.xy[pairs.T]).query, axis=0)


def merged(points: Points, twins: Integers) -> Points:
    """Return points with each group of twins as one, at their mean."""
    if not len(twins):
        return points
    group = components(len(points), twins)
    x, y, z = (np.bincount(group, values) / np.bincount(group) for values in (*points.xy.T, points.z))
    return Points(np.column_stack([x, y]), z, points.ids[np.unique(group, return_index=True)[1]])
