"""Telling shots across a narrow feature, such as a ditch, from noise. In cell units.

Both make near picks differ. But noise shows wherever there are picks, or all through a cluster or along a line.
A surveyor takes a few shots close together just where the ground breaks, and the ground elsewhere is smooth.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ...core.arrays import Floats, Integers, Mask, components
from ...core.shapes import Points

NEIGHBOURS = 11  # with the pick itself, twice what a quadric needs
QUIET, MANY = 0.25, 0.05  # of the noise, and of the picks; noise leaves one pick in a thousand so quiet
CLOSER = 0.5  # of the way from a quiet pick to its second nearest
LINKED = 3.0  # times their own spacing; picks at random then hold together, and so does a line
MOST_SHOTS = 20  # in a section
TO_THE_NEXT = 0.55  # of the way between sections, so that the feature can run from one to the next


class Sections(NamedTuple):
    """Which picks are such shots, and how far from them the feature may run."""

    is_shot: Mask
    reach: float


def find_sections(points: Points, misses: Floats, noise: float) -> Sections | None:
    """Return the sections that some picks' seeming noise comes from, given their misses of the averaged ground."""
    if len(points) <= NEIGHBOURS or not (is_rough := np.abs(misses) > noise).any():
        return None
    tree = KDTree(points.xy)
    apart, near = tree.query(points.xy, NEIGHBOURS + 1)
    is_quiet, spacing = _scatter(points, near) < QUIET * noise, float(np.median(apart[is_rough, 1]))
    if is_quiet.mean() < MANY or not 0 < spacing < CLOSER * np.median(apart[is_quiet, 2]):
        return None
    group = components(len(points), tree.query_pairs(LINKED * spacing, output_type="ndarray"))
    if not 3 <= np.median(np.bincount(group)[group[is_rough]]) <= MOST_SHOTS:  # fewer are twins
        return None
    firsts = points.xy[is_rough][np.unique(group[is_rough], return_index=True)[1]]
    between = np.median(KDTree(firsts).query(firsts, [2])[0]) if len(firsts) > 1 else spacing
    return Sections(np.isin(group, group[is_rough]) & ~is_quiet, float(TO_THE_NEXT * between))


def _scatter(points: Points, near: Integers) -> Floats:
    """Return the standard deviation of each group of picks about a quadric."""
    x, y = np.moveaxis(points.xy[near] - points.xy[:, None], -1, 0)
    basis = np.linalg.qr(np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1))[0]
    z = (points.z[near] - points.z[:, None])[..., None]
    left = z - basis @ (basis.swapaxes(1, 2) @ z)
    return np.asarray(np.sqrt(np.square(left).sum(axis=(1, 2)) / (near.shape[1] - basis.shape[2])))
