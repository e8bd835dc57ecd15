"""Spot heights and well tops, each at its exact place between the nodes and on its own side of a fault."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats, Integers
from ...core.grid import Window
from ...core.progress import Progress
from ...core.shapes import Points
from ...faults.sampling import nearest_in_sight
from ...geometry.crossings import AXES
from ..solver.lattice import Lattice
from ..solver.least_squares import Terms
from ..solver.links import Links
from ..solver.pyramid import Stage
from ..tidying import Scene
from .interface import Constraint, Fit

POINT_WEIGHT = 3000.0  # against a bending weight of 1
BEND = np.log(2) / (4 * np.pi)  # the variance of a plate at one node about the mean of its two neighbours
WELL_RESOLVED = 4  # nodes; guides so far apart have nothing more to tell a finer lattice
MET = 2e-5  # of their range; a large lattice that starts as near as this to its points is not solved
POINTS_A_NODE = 2  # a coarse lattice learns little from more, and would spend most of its time on them


@dataclass(frozen=True)
class SpotHeights(Constraint):
    """The scene's points. The arrays have an entry for each."""

    reaches: Floats | None = None  # the cells over which the ground bends by as much as a point's noise
    apart: Integers | None = None  # the cells from a guide to the next; 0 for a pick

    def coarsened(self, scene: Scene, lattices: Sequence[Lattice], progress: Progress) -> Sequence[Fit]:
        points = lattices[0].placed(Points(scene.points.xy, scene.points.z))
        fits: list[Fit] = []
        relief = float(np.ptp(points.z)) if len(points) else 0.0
        for lattice in lattices:
            points = needed = thinned(points, lattice.stage) if fits else points
            if self.apart is not None and lattice.stage.is_brief:  # then tiles with only guides cost nothing
                needed = points.take(self.apart[points.ids] < WELL_RESOLVED * lattice.step)
            fits.append(_Fit(lattice, needed, self.reaches, relief))
        return fits


@dataclass(frozen=True)
class _Fit(Fit):
    lattice: Lattice
    points: Points  # their ids index the reaches
    reaches: Floats | None
    relief: float

    @property
    def tolerance(self) -> float:
        return MET * self.relief

    def terms(self, tile: Window, links: Links) -> list[Terms]:
        return point_terms(self.lattice, self.points, tile, links, reaches=self.reaches)


def thinned(points: Points, stage: Stage) -> Points:
    """Keep one point in each quarter of a cell, if there are more than the lattice can use."""
    if len(points) <= POINTS_A_NODE * stage.whole.size:
        return points
    column, row = (points.xy * (2 / stage.step)).astype(np.int64).T
    chosen = np.full(4 * stage.whole.size, -1)
    chosen[row * (2 * stage.whole.right) + column] = np.arange(len(points))
    return points.take(np.sort(chosen[chosen >= 0]))


def point_terms(
    lattice: Lattice,
    points: Points,
    tile: Window,
    links: Links,
    weight: float = POINT_WEIGHT,
    *,
    reaches: Floats | None = None,
    beside_faults: bool = True,
) -> list[Terms]:
    """Fit each point bilinearly. Where a fault cuts its square, use the nearest node in sight and its slopes.

    Ground under a pixel wide has no slope across it, so a point there leans on the nearest wider place. Where there is
    none, its height is good only to a pixel's rise. The terms after the first then level the links beside it, or two
    such points would set a steep slope.
    """
    if not len(points := lattice.points_in(points, tile)):
        return []
    xy, last_node = points.xy / lattice.step - tile.origin, np.array(tile.shape[::-1]) - 1
    corner = np.clip(np.floor(xy), 0, last_node - 1).astype(np.int64)
    x, y = (xy - corner).T.astype(np.float32)
    shares = np.stack([(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y])
    weights = np.full(len(xy), weight, np.float32)
    if reaches is not None:
        weights /= 1 + weight * BEND * np.square(reaches[points.ids] / lattice.step)
    down = links.stride(1)
    cut = np.flatnonzero(~links.squares[corner[:, 1], corner[:, 0]])
    weights[cut] *= beside_faults
    levelling = []
    if beside_faults and len(cut) and len(lattice.cut_index.lines):
        home, found = nearest_in_sight(lattice.cut_index, points.xy[cut] + lattice.corner, lattice.step, lattice.corner)
        home -= tile.left, tile.top
        found &= ((home >= 0) & (home <= last_node)).all(axis=1)
        home = np.clip(home, 0, last_node) @ (1, down)
        weights[cut] *= found
        home = links.nearest_with_slopes(home)
        corner[cut], shares[:, cut] = _one_sided(xy[cut], home, links)
        narrow = home[found & ~links.has_slopes[home]]
        levelling = [_level_at(narrow, links, axis, weight) for axis in AXES]
    return [Terms((0, 1, down, down + 1), shares, weights, points.z.astype(np.float32), corner @ (1, down)), *levelling]


def _level_at(nodes: Integers, links: Links, axis: int, weight: float) -> Terms:
    """Return the slope of the links on both sides of some nodes."""
    stride = links.stride(axis)
    first = np.concatenate([nodes - stride, nodes])
    first = first[links.has(axis, first)]
    ones = np.ones(len(first), np.float32)
    return Terms((0, stride), np.stack([-ones, ones]), weight * ones, None, first)


def _one_sided(xy: Floats, flat: Integers, links: Links) -> tuple[Integers, Floats]:
    """Write points as a home node, given by flat index, plus its slopes: a square's corner, and four shares."""
    home, each = np.column_stack(np.divmod(flat, links.stride(1))[::-1]), np.arange(len(xy))
    forward = np.column_stack([links.along(axis).ravel()[flat] for axis in AXES])
    backward = np.column_stack([links.along(axis).ravel()[flat - links.stride(axis)] for axis in AXES])
    at_far_edge = home == np.array(links.east.shape[::-1]) - 1
    looks_back = at_far_edge | (backward & (~forward | (xy < home)))
    lean = np.where(looks_back, home - xy, xy - home) * (forward | backward)
    own = looks_back @ (1, 2)  # the home node's place among the square's four corners
    shares = np.zeros((4, len(xy)))
    shares[own, each], shares[own ^ 1, each], shares[own ^ 2, each] = 1 - lean.sum(axis=1), lean[:, 0], lean[:, 1]
    return home - looks_back, shares
