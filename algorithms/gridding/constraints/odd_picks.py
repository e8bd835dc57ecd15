"""Picks that are at odds with their neighbours. Each is still met, by a bump that stops short of other data."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import KDTree

from ...core.arrays import Floats, Mask, length
from ...core.grid import Window
from ...core.shapes import Points
from ..tidying import Scene
from .interface import Constraint, Strips

SAMPLES = 100_000  # of the contours, at most
TOWER = 5.0  # times the contours' usual slope; no hill that a spot height stands for is so steep


@dataclass(frozen=True)
class OddPicks(Constraint):
    """Some picks, and how far each may shape the ground. In cell units."""

    points: Points = field(default_factory=Points)
    radii: Floats = field(default_factory=lambda: np.empty(0))

    def finish(self, strips: Strips, scene: Scene) -> Strips:
        for window, heights in strips:
            for xy, z, radius in zip(self.points.xy, self.points.z, self.radii):
                (left, top), (right, bottom) = (np.ceil(xy + way * radius).astype(np.int64).tolist() for way in (-1, 1))
                if (near := Window(top, left, bottom, right).clipped(window)).size:
                    nodes = np.mgrid[near.top : near.bottom, near.left : near.right][::-1].reshape(2, -1).T
                    share = np.maximum(1 - (length(nodes - xy) / radius) ** 2, 0) ** 3
                    share[scene.cut_index.meetings(np.tile(xy, (len(nodes), 1)), 1.0 * nodes).query] = 0
                    ground = heights[near.within(window)]
                    ground += share.reshape(near.shape) * (z - ground)
            yield window, heights


def towering(points: Points, scene: Scene, spacing: float) -> tuple[Mask, Floats]:
    """Find the lone points that stand far too high or low for the nearest contour, and how far each is from that."""
    contours, steps = scene.contours, np.diff(np.unique(scene.contours.heights))
    if not (len(points) and len(steps)):
        return np.zeros(len(points), bool), np.zeros(len(points))
    samples = contours.resampled(max(spacing / 4, float(contours.lengths.sum()) / SAMPLES)).vertices()
    apart, nearest = KDTree(samples.xy, balanced_tree=False).query(points.xy)
    is_off = np.abs(points.z - samples.z[nearest]) > steps.max() * (2 + TOWER * apart / spacing)
    is_off[scene.cut_index.meetings(points.xy, samples.xy[nearest]).query] = False
    is_off[is_off] = KDTree(points.xy).query(points.xy[is_off], [2])[0][:, 0] > apart[is_off]
    return is_off, apart
