"""Well tops of several horizons that have been given as one."""

from __future__ import annotations

import numpy as np

from ..core.arrays import Floats, Mask
from ..core.shapes import Points

MOST_WELL_TOPS = 50_000  # a larger set of points is a survey
IN_A_WELL, COMPARED = 3, 8  # of a top's nearest neighbours, so many may be in its own well
CLOSE = 0.35  # of the distance to the tops of other wells
STEEP = 3.0  # times the usual slope to those
BANK = 0.8  # the slope of a steep bank or ditch, whose top and toe a surveyor may well pair
DITCH = 8.0  # the depth of a deep one, in metres or feet
EVEN = 0.45  # a unit's thickness is seldom under this share of the usual one, while noise often is


def stacked_tops(points: Points, sheets: int, wells: np.ndarray | None, ground: float) -> Floats | None:
    """Return a place with more tops than there are sheets, if most places have.

    `wells` has a name or "" for each, or is None if none is deviated. `ground` is the length of a map unit.
    """
    table, first = np.unique(np.column_stack([points.xy, points.z]), axis=0, return_index=True)
    places, counts = np.unique(table[:, :2], axis=0, return_counts=True)
    if np.sum(counts > sheets) > max(1, len(places) / 2):
        return np.asarray(places[counts.argmax()])
    if wells is None or sheets > 1 or len(table) < 2 * IN_A_WELL:
        return None
    is_stacked = _in_deviated_wells(table * (ground, ground, 1), wells[first])
    return np.asarray(table[is_stacked.argmax(), :2]) if is_stacked.mean() > 0.5 else None


def _in_deviated_wells(table: Floats, wells: np.ndarray) -> Mask:
    """Find the tops that lie steeply over or under another: one of the same well, or else a close and even one."""
    from scipy.spatial import KDTree

    apart, near = KDTree(table[:, :2]).query(table[:, :2], range(2, min(COMPARED + 2, len(table) + 1)))
    rise = np.abs(table[near, 2] - table[:, 2:])
    slopes = rise / np.maximum(apart, 1e-300)
    is_steep = slopes > STEEP * np.median(slopes[:, IN_A_WELL:])
    is_same_well = (wells[near] == wells[:, None]) & (wells != "")[:, None]
    if 0 < np.median(is_same_well.sum(axis=1)) <= IN_A_WELL:  # more would be a line, or a kind of point
        steepest, thickest = (np.where(is_same_well & is_steep, each, 0).max(axis=1) for each in (slopes, rise))
        return np.asarray((steepest > 0) & (np.median(steepest) > BANK or np.median(thickest) > DITCH))
    is_close = apart[:, 0] < CLOSE * apart[:, IN_A_WELL]
    is_even = is_close.any() and np.quantile(rise[is_close, 0], 0.15) > EVEN * np.median(rise[is_close, 0])
    return np.asarray(is_close & is_steep[:, 0] & is_even & (np.median(slopes[:, 0]) > BANK))
