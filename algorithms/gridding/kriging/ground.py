"""Kriging: the likeliest ground under some picks, with faults, and with the picks that do not belong set apart."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...contours.shake import MEDIAN_OF_NORMAL
from ...core.arrays import Floats, Integers, Mask, length
from ...core.grid import Extent
from ...core.progress import Progress
from ...core.shapes import Lines, Points
from .covariance import Covariance, Pairs, Sites
from .likelihood import Sample, likeliest, whitening, without_unproved_noise
from .patches import Patches, blended, boxes
from .unknown_throw import UnknownThrow

ALL_AT_ONCE = 400  # picks; the time for a patch grows as the cube of its picks
OWN_PICKS, WITH_SURROUNDINGS = 130, 330  # in a patch of a larger set
SAMPLES, SAMPLE_OWN, SAMPLE_WHOLE = 6, 70, 140  # patches and their picks, from which the covariance is chosen
ODD = 6.0  # times the surprise of its neighbours; a pick that is more surprising does not belong with them
NEIGHBOURS = 16  # that a pick's surprise is compared with
SLIGHT = 0.02  # of the range of the heights; a pick that is out by less does no harm
FEWEST_JUDGED = 9  # picks; fewer cannot tell noise or a mistake from relief
ROUNDS = 3  # a wild pick spoils the covariance, and so hides lesser ones
PLACES_AT_ONCE = 200  # keeps the temporary arrays in the processor's cache


class Estimate(NamedTuple):
    """Heights, with the variance of each."""

    z: Floats
    variance: Floats


class KrigedGround:
    """The ground under some picks, within a box. `cell` has the lengths on the ground of a unit of x and of y."""

    def __init__(
        self, picks: Points, barriers: Lines, box: Extent, cell: Floats, error: float | None, progress: Progress
    ) -> None:
        self._progress, self._stated_error, self._cell = progress, error, cell
        xy, z = picks.xy * cell, picks.z
        self._middle, self._size = (xy.min(axis=0) + xy.max(axis=0)) / 2, float(np.hypot(*np.ptp(xy, axis=0))) or 1.0
        self._throw = UnknownThrow(replace(barriers, xy=barriers.xy * cell), Extent(*(box * np.tile(cell, 2))))
        every = Sites(self._scaled(picks.xy), self._throw.moves(xy))
        self.is_odd: Mask = np.zeros(len(z), bool)
        for round_number in range(ROUNDS + 1):
            progress.reach(round_number / (ROUNDS + 1))
            samples = self._fit(every.take(~self.is_odd), z[~self.is_odd])
            if error == 0 or round_number == ROUNDS or not len(odd := self._odd_picks()):
                break
            self.is_odd[np.flatnonzero(~self.is_odd)[odd]] = True
        self.picks = picks.take(~self.is_odd)
        if error is None:
            self.covariance: Covariance = without_unproved_noise(samples, self.covariance, progress)

    def _fit(self, sites: Sites, z: Floats) -> list[Sample]:
        self._sites, self._datum, self._spread = sites, float(np.median(z)), float(z.std()) or 1.0
        self._z, self._patches = (z - self._datum) / self._spread, Patches(sites.xy)
        self._groups = boxes(sites.xy, ALL_AT_ONCE if len(z) <= ALL_AT_ONCE else OWN_PICKS)
        groups = boxes(sites.xy, 2 * SAMPLE_WHOLE if len(z) <= 2 * SAMPLE_WHOLE else SAMPLE_OWN)
        chosen = (
            groups[number] for number in np.unique((np.arange(SAMPLES) + 0.5) * len(groups) // SAMPLES).astype(np.int64)
        )
        picks = (self._patches.round_box(sites.xy[own], max(SAMPLE_WHOLE, len(own))) for own in chosen)
        samples = [Sample(Pairs.among(sites.take(some), self._throw), self._z[some]) for some in picks]
        noise = None if self._stated_error is None else (self._stated_error / self._spread) ** 2
        self.covariance = likeliest(samples, noise, self._progress)
        return samples

    def _patch(self, own: Integers) -> tuple[Integers, Floats, Floats]:
        """Return a patch's picks, the throws that go with each, and their whitening."""
        picks = self._patches.round_box(self._sites.xy[own], max(WITH_SURROUNDINGS, len(own)))
        xy, moves = self._sites.take(picks)
        throws = self._throw.likely_with(moves)
        ground = self.covariance.of_ground(Pairs(xy, xy, moves @ throws if len(self._throw) else None))
        return picks, throws, whitening(ground, self.covariance.noise)

    def _odd_picks(self) -> Integers:
        if len(self._z) < FEWEST_JUDGED:
            return np.empty(0, np.int64)
        return np.concatenate([self._odd_in_patch(own) for own in self._groups])

    def _odd_in_patch(self, own: Integers) -> Integers:
        """Leave out the most surprising pick in turn, if that leaves its neighbours far less surprising than it was."""
        self._progress.check()
        picks, _, whiten = self._patch(own)
        inverse = whiten.T @ whiten
        z, xy = self._z[picks], self._sites.xy[picks]
        is_in, is_tried, least_miss = np.ones(len(z), bool), np.zeros(len(z), bool), SLIGHT * np.ptp(self._z)

        def surprises(inverse: Floats) -> tuple[Floats, Floats]:
            pull, firmness = np.abs(inverse @ z), np.maximum(inverse.diagonal(), 1e-30)
            return pull / np.sqrt(firmness), pull / firmness

        surprise, miss = surprises(inverse)
        while len(untried := np.flatnonzero(~is_tried & (miss > least_miss))):
            worst = untried[surprise[untried].argmax()]
            without = inverse - np.outer(inverse[worst], inverse[worst] / inverse[worst, worst])
            others = np.flatnonzero(is_in & (np.arange(len(z)) != worst))
            after, misses = surprises(without)
            if surprise[worst] <= ODD * np.median(after[others]) / MEDIAN_OF_NORMAL:
                break
            near = others[np.argsort(length(xy[others] - xy[worst]))[:NEIGHBOURS]]
            is_tried[worst] = True
            if surprise[worst] > ODD * np.sqrt(np.mean(np.sort(after[near])[:-1] ** 2)):  # one of them may be odd too
                is_in[worst], inverse, surprise, miss = False, without, after, misses
        return np.intersect1d(picks[~is_in], own)

    @property
    def noise(self) -> float:
        """The standard deviation of a pick about the ground."""
        return float(np.sqrt(self.covariance.noise) * self._spread) * self.covariance.is_noisy

    @property
    def reach(self) -> float:
        """The distance over which the ground bends by as much as the noise."""
        return self.covariance.reach * self._size

    def at(self, xy: Floats, seen_from: Floats | None = None) -> Estimate:
        """Return the ground at some places, each on the same side of the faults as the place it is seen from."""
        places, eyes = self._scaled(xy), (xy if seen_from is None else seen_from) * self._cell
        z, variance, total = np.zeros((3, len(xy)))
        for own, wanted, shares in blended(self._sites.xy, self._groups, places):
            self._progress.check()
            picks, throws, whiten = self._patch(own)
            weights, parts = whiten @ self._z[picks] @ whiten, len(wanted) // PLACES_AT_ONCE + 1
            for some, share in zip(np.array_split(wanted, parts), np.array_split(shares, parts)):
                moves = self._throw.moves(eyes[some])
                pairs = Pairs(places[some], self._sites.xy[picks], moves @ throws if len(self._throw) else None)
                alike = self.covariance.of_ground(pairs)
                prior = self.covariance.of_sites(
                    places[some], np.einsum("ij,ji->i", moves, self._throw.likely_with(moves))
                )
                z[some] += share * (alike @ weights)
                variance[some] += share * (prior - np.square(alike @ whiten.T).sum(axis=1))
                total[some] += share
        return Estimate(z / total * self._spread + self._datum, np.maximum(variance / total, 0) * self._spread**2)

    def _scaled(self, xy: Floats) -> Floats:
        return (xy * self._cell - self._middle) / self._size
