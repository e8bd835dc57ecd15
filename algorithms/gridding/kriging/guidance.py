"""Handing the kriged ground to the plate, as heights at guides. In cell units."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ...core.arrays import Floats, Mask, length, quarter_turned, unit
from ...core.grid import Extent, Window
from ...core.progress import Progress
from ...core.shapes import Points
from ...geometry.polygons import contains
from ..constraints.bounds import bounds_of
from ..tidying import Scene
from .covariance import Trait
from .ground import FEWEST_JUDGED, KrigedGround
from .guides import FINEST_STEP, Guides

WALL_STEP, OFF_THE_WALL = 4.0, 1.2  # cells, along a fault and from it
STEEPEST = 2.0  # times the range of the heights, across the points
FLAT = 1e-3  # of the range of the heights, which are often rounded by as much
SUPPORT = 3  # nearest picks, that may bear one out
CLEAR = 0.4  # of its step; a guide nearer to a pick gives way to it
# As fractions of the data's diagonal: slopes run on unchecked this far outside the data, then die out over this.
GRACE, LEVELLING = 0.1, 0.2
ROOM = 0.07  # of the picks' range; how far beyond it uncertain ground may go
SURE = 4.0  # standard errors; ground that is beyond the range by more is believed
SOFT = 0.25  # standard errors, over which ground eases into a limit


class Doubt(NamedTuple):
    """The variance of the ground at some guides, for each cell of distance from a pick."""

    guides: Guides
    rates: Floats
    least_distance: float  # noise leaves this much doubt even at a pick

    def variance(self, distance: Floats, window: Window) -> Floats:
        """Return the variance at the nodes of a window, given their distances from data."""
        return self.guides.spread(self.rates, window) * (distance + np.float32(self.least_distance))


def kriged(scene: Scene, known: Points, error: float | None, progress: Progress) -> KrigedGround:
    """Return the ground under some points, given any stated standard deviation of theirs."""
    cell, (top, left, bottom, right) = np.array(scene.grid.cell_size) / min(scene.grid.cell_size), scene.domain.grown(1)
    return KrigedGround(known, scene.cuts, Extent(left, top, right, bottom), cell, error, progress)


def lie_on_planes(scene: Scene, points: Points) -> bool:
    """Tell whether each block's points are coplanar, so that the plate needs no guides.

    Any three are, so their plane must also be no steeper than the points as a whole suggest.
    """
    block, relief, size = scene.blocks.holding(points.xy), np.ptp(points.z), length(np.ptp(points.xy, axis=0))
    counts = np.bincount(block + 1)
    if counts.max() <= 3 and len(points) >= FEWEST_JUDGED:
        return False
    for group in (points.take(block == number) for number in np.flatnonzero(counts > 1) - 1):
        xy, z = group.xy - group.xy.mean(axis=0), group.z - group.z.mean()
        dip = np.linalg.lstsq(xy, z, rcond=None)[0]
        if np.abs(xy @ dip - z).max() > FLAT * relief or (len(group) <= 3 and length(dip) * size > STEEPEST * relief):
            return False
    return True


def guidance(
    scene: Scene, ground: KrigedGround, picks: Points, side: float, sharp: Points, *, wants_error: bool
) -> tuple[Points, Doubt | None]:
    """Return guides for the gaps between some picks. Each point of the ground stands for a square of this side.

    A guide's id is minus its step. There are none round the `sharp` picks, which show what the kriged ground lacks.
    """
    known = ground.picks
    tree = KDTree(known.xy)
    guides = Guides.among(tree, scene.domain, side / 2)
    beside = _beside_faults(scene, max(WALL_STEP, float(np.median(guides.steps))))
    xy = np.vstack([np.minimum(guides.xy, (scene.domain.right - 1, scene.domain.bottom - 1)), beside])
    inner, steps = _drawn_in(xy, known.xy), np.append(guides.steps, np.full(len(beside), FINEST_STEP))
    is_used = KDTree(np.vstack([picks.xy, known.xy])).query(xy)[0] > np.maximum(CLEAR * steps, side / 2)
    if len(sharp):
        is_used &= KDTree(sharp.xy).query(xy)[0] > tree.query(xy, [min(SUPPORT, tree.n)])[0][:, 0]
    is_used &= (is_on_ground := _are_on_ground(scene, xy))
    is_asked, (z, variance) = is_used | wants_error, np.zeros((2, len(xy)))
    z[is_asked], variance[is_asked] = ground.at(inner[is_asked], xy[is_asked])
    heights = _kept_in_range(z, np.sqrt(variance), np.append(known.z, picks.z), bounds_of(scene.constraints))
    variance *= 1 + len(Trait) / len(known)  # the covariance was itself fitted to these picks
    used = Points(xy[is_used], heights[is_used], -steps[is_used])
    if not wants_error:
        return used, None
    rates = variance / (tree.query(inner)[0] + ground.reach + 1e-3)
    if is_on_ground.any():  # the doubt inside a fault zone must not spread to its walls
        rates = rates[is_on_ground][KDTree(xy[is_on_ground]).query(xy)[1]]
    return used, Doubt(guides, rates[: len(guides.xy)], ground.reach)


def _beside_faults(scene: Scene, step: float) -> Floats:
    """Return nodes along both walls of the faults, so that a wedge between two gets guides too."""
    walls = scene.barriers.resampled(step)
    start, stop = walls.xy[walls.segments], walls.xy[walls.segments + 1]
    across = OFF_THE_WALL * quarter_turned(unit(stop - start))
    return np.unique(np.rint(np.vstack([start + across, start - across])), axis=0)


def _are_on_ground(scene: Scene, xy: Floats) -> Mask:
    """Return which nodes lie in a block with data, and clear of every fault and crease."""
    is_on_ground = scene.domain.covers(xy)
    is_on_ground[is_on_ground] = scene.blocks.has_data[scene.blocks.at(*xy[is_on_ground].astype(np.int64).T)]
    near = scene.cut_index.within_reach(xy)
    is_on_ground[near.point[near.distance < OFF_THE_WALL / 4]] = False
    return is_on_ground & ~contains(scene.zones, xy)


def _drawn_in(xy: Floats, picks: Floats) -> Floats:
    """Move places that lie far outside the box round some picks towards it, so that the ground there levels off."""
    least, greatest = picks.min(axis=0), picks.max(axis=0)
    size = float(np.hypot(*(greatest - least))) + 1
    near = np.clip(xy, least - GRACE * size, greatest + GRACE * size)
    return near + LEVELLING * size * np.tanh((xy - near) / (LEVELLING * size))


def _kept_in_range(z: Floats, error: Floats, picks: Floats, bounds: tuple[float, float]) -> Floats:
    """Ease uncertain ground back towards the range of the picks, and any ground into the user's bounds.

    Picks that all have one sign, as thicknesses do, are taken to keep it.
    """
    room = ROOM * float(np.ptp(picks))
    for way, bound in zip((-1, 1), bounds):
        furthest = float(np.max(way * picks))
        usual = min(furthest + room, 0) if furthest <= 0 else furthest + room
        # Easing in from within the range would leave a dimple at each of the furthest picks.
        width = np.clip((min(usual, way * bound) - furthest) / 2, 0, SOFT * error) + 1e-12
        eased = np.maximum(_below(way * z, usual, width), way * z - SURE * error)
        z = way * np.minimum(eased, _below(way * z, way * bound, width))
    return z


def _below(z: Floats, limit: float, width: Floats) -> Floats:
    """Return the lesser of some heights and a limit, with the corner between them rounded."""
    return z - width * np.logaddexp(0, (z - limit) / width)
