"""A survey: more picks than are worth kriging. They shape the plate directly, as firmly as their noise allows."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ...core.arrays import Floats, Integers, length
from ...core.progress import Progress
from ...core.shapes import Lines, Points
from ...geometry.segments import SegmentIndex
from .covariance import Pairs
from .ground import ODD, SAMPLE_WHOLE, SAMPLES, SLIGHT
from .likelihood import Sample, likeliest, without_unproved_noise

TRIED = 4 * SAMPLES  # patches, as those that a fault crosses are passed over
IN_A_BIN, NEIGHBOURS = 40, 8
BUNCHED = 0.35  # of their even spacing; picks at random are 0.47 from the nearest
AVERAGED = 3.0  # times that spacing: the reach that bunched picks on rough ground are given
UNEXPLAINED = 2.0  # times the variance of the noise, which chance hardly ever gives a square
MOST_SUSPECTS = 2000


class Noise(NamedTuple):
    """A pick's standard deviation, and the distance over which the ground bends by as much."""

    size: float = 0.0
    reach: float = 0.0


class Bins:
    """Squares over some places."""

    def __init__(self, xy: Floats, side: float) -> None:
        column, row = (((values - values.min()) / side).astype(np.int64) + 1 for values in xy.T)
        width = int(column.max()) + 2
        self._around = np.add.outer(np.arange(-1, 2) * width, np.arange(-1, 2)).ravel()
        self.of: Integers = row * width + column  # each place's

    @cached_property
    def counts(self) -> Integers:
        return np.bincount(self.of)

    def means(self, values: Floats) -> Floats:
        """Return the mean of a value for each place, in each square."""
        return np.bincount(self.of, values) / np.maximum(self.counts, 1)

    def one_in_each(self) -> Integers:
        """Return a place from each square that has any."""
        chosen = np.full(self.of.max() + 1, -1)
        chosen[self.of] = np.arange(len(self.of))
        return chosen[chosen >= 0]

    def least_round(self, values: Floats) -> Floats:
        """Give each square the least value in the nine round it."""
        return np.asarray(np.min([np.roll(values, step) for step in self._around], axis=0), float)

    def round_about(self, places: Integers) -> Integers:
        """Return all the places in the nine squares round some."""
        return np.flatnonzero(np.isin(self.of, np.add.outer(self.of[places], self._around), kind="table"))


def side_for(xy: Floats, count: float) -> float:
    """Return the side of the squares of which about so many cover the box round some places."""
    width, height = (float(np.ptp(values)) for values in xy.T)
    return max(np.sqrt(width * height / count), max(width, height) / count, 1e-9)


def thinned(points: Points, side: float, barriers: Lines) -> Points:
    """Return the mean of the picks in each square, or one of them where a fault may part them."""
    if not len(points):
        return points
    bins = Bins(points.xy, side)
    some = points.take(bins.one_in_each())
    x, y, z = (bins.means(values)[bins.counts > 0] for values in (*points.xy.T, points.z))
    is_whole = np.ones(len(some), bool)
    is_whole[SegmentIndex(barriers, side).within_reach(np.column_stack([x, y])).point] = False
    return Points(np.where(is_whole[:, None], np.column_stack([x, y]), some.xy), np.where(is_whole, z, some.z))


def measure_noise(
    points: Points, bins: Bins, barriers: SegmentIndex, stated: float | None, progress: Progress
) -> Noise:
    """Measure the noise in a few patches of neighbouring picks."""
    patches = [] if stated == 0 else _patches(points, bins, barriers)
    if not patches:
        return Noise()
    size = float(np.median([length(np.ptp(each.xy, axis=0)) for each in patches])) or 1.0
    spread = float(np.sqrt(np.mean([each.z.var() for each in patches]))) or 1.0
    places = [(each.xy - each.xy.mean(axis=0)) / size for each in patches]
    samples = [Sample(Pairs(xy, xy, None), (each.z - each.z.mean()) / spread) for xy, each in zip(places, patches)]
    covariance = likeliest(samples, stated and (stated / spread) ** 2, progress)
    if stated is None:
        covariance = without_unproved_noise(samples, covariance, progress)
    noise = Noise(covariance.noise**0.5 * spread * covariance.is_noisy, covariance.reach * size)
    # On rough ground, the slope between near picks says nothing of the gap beside them, but a plate would carry it on.
    bunching = AVERAGED * float(np.mean([_bunching(each.xy) for each in patches]))
    rough, folded = covariance.bends(np.array([bunching / size]))[:, 0]
    return noise._replace(reach=max(noise.reach, bunching * rough / (rough + folded + 1e-30))) if bunching else noise


def local_reaches(points: Points, bins: Bins, side: float, noise: Noise) -> Floats:
    """Return each pick's reach. It is shorter round a square whose picks stray from a plane by more than noise."""
    x, y, z = (values - bins.means(values)[bins.of] for values in (*points.xy.T, points.z))
    xx, xy, yy, xz, yz = (bins.means(one * other) for one, other in ((x, x), (x, y), (y, y), (x, z), (y, z)))
    xx, yy = xx + (side / 100) ** 2, yy + (side / 100) ** 2  # picks in a line have no slope across it
    scatter = bins.means(z * z) - (yy * xz**2 - 2 * xy * xz * yz + xx * yz**2) / (xx * yy - xy**2)
    bend = np.maximum(scatter / noise.size**2 - UNEXPLAINED, 1e-9)
    return np.minimum(noise.reach, bins.least_round(side / 3 / bend**0.25))[bins.of]


def _bunching(xy: Floats) -> float:
    """Return how far apart some picks would be if spread evenly, if they are in fact much closer; or else 0."""
    even = np.sqrt(np.pi / len(xy)) * length(xy - xy[0]).max()
    nearest = np.median(KDTree(xy).query(xy, [2])[0]) if len(xy) > 1 else np.inf
    return float(even * (nearest < BUNCHED * even))


def _patches(points: Points, bins: Bins, barriers: SegmentIndex) -> list[Points]:
    # Tracks disagree only where they cross, so patches go where near picks differ, as their share of that scatter.
    fine = Bins(points.xy, side_for(points.xy, 2 * len(points))).of
    one_height = np.empty(fine.max() + 1)
    one_height[fine] = points.z
    scatter = np.cumsum(np.square(points.z - one_height[fine]) + 1e-30)
    seeds = np.searchsorted(scatter, np.arange(1, TRIED + 1) * (np.sqrt(5) - 1) / 2 % 1 * scatter[-1])
    near, patches = points.take(bins.round_about(seeds)), []
    for seed in seeds:
        patch = near.take(np.argsort(length(near.xy - points.xy[seed]))[:SAMPLE_WHOLE])
        if not len(barriers.meetings(patch.xy[[0] * len(patch)], patch.xy).query):
            patches.append(patch)
        if len(patches) == SAMPLES:
            break
    return patches


def spikes(points: Points, bins: Bins, barriers: SegmentIndex) -> tuple[Integers, Floats, Integers]:
    """Find the picks that stand far out from all those round them, the height that those give each, and the nearest."""
    squares, least = np.square(points.z - bins.means(points.z)[bins.of]), SLIGHT * np.ptp(points.z)
    # Such a pick has a large share of its bin's scatter.
    limit = np.maximum(bins.means(squares) * np.minimum(ODD**2 / 2, 0.3 * bins.counts), least**2)
    suspects = np.flatnonzero(squares > limit[bins.of])
    suspects = suspects[np.argsort(-squares[suspects])[:MOST_SUSPECTS]]
    if not len(suspects) or len(near := bins.round_about(suspects)) <= NEIGHBOURS:
        return suspects[:0], np.empty(0), suspects[:0]
    around = near[KDTree(points.xy[near], balanced_tree=False).query(points.xy[suspects], NEIGHBOURS + 1)[1]]
    around = np.where(around == suspects[:, None], around[:, :1], around)[:, 1:]
    heights = np.sort(points.z[around])
    usual = np.median(heights, axis=1)
    is_spike = np.abs(points.z[suspects] - usual) > np.maximum(ODD * (heights[:, -2] - heights[:, 1]), least)
    parted = barriers.meetings(points.xy[suspects].repeat(NEIGHBOURS, axis=0), points.xy[around.ravel()]).query
    is_spike[parted // NEIGHBOURS] = False
    return suspects[is_spike], usual[is_spike], around[is_spike, 0]
