"""How alike the heights of two places are expected to be. Lengths and heights are in units of the data's own spread.

The ground is a tilted plane, plus folds, plus roughness, plus throw on the faults. A pick adds its noise to that.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, Integers, Mask
from .unknown_throw import UnknownThrow

ANY_LEVEL = 100.0  # the variance of the mean height, of which nothing is assumed
ROUNDING = 1e-9  # a noise that keeps the matrices positive definite
REACHES = 2 ** np.arange(-14, 1.1, 0.25)


class Trait(IntEnum):
    """The numbers that define a covariance. All are logarithms: of variances, of lengths, and of a stretch."""

    NOISE = 0
    TILT = 1
    FOLDS = 2
    ROUGHNESS = 3
    THROW = 4
    FOLD_LENGTH = 5
    ROUGH_LENGTH = 6
    THROW_LENGTH = 7
    STRETCH = 8  # along x, against y
    SHEAR = 9  # the same along the diagonals


class Sites(NamedTuple):
    """Places, with how far each throw lifts them."""

    xy: Floats
    moves: Floats

    def take(self, which: Mask | Integers) -> Sites:
        return Sites(self.xy[which], self.moves[which])


@dataclass(frozen=True)
class Pairs:
    """Each of some sites with each of some others."""

    first: Floats
    second: Floats
    throw: Floats | None  # the covariance of their lifts; None without faults

    @classmethod
    def among(cls, sites: Sites, throw: UnknownThrow) -> Pairs:
        return cls(sites.xy, sites.xy, sites.moves @ throw.likely_with(sites.moves) if len(throw) else None)

    @cached_property
    def products(self) -> Floats:
        return self.first @ self.second.T


@dataclass(frozen=True)
class Covariance:
    """A value for each Trait."""

    traits: Floats

    def __getitem__(self, trait: Trait) -> float:
        return float(np.exp(self.traits[trait]))

    @property
    def noise(self) -> float:
        """The variance of a pick about the ground."""
        return self[Trait.NOISE] + ROUNDING

    @property
    def is_noisy(self) -> bool:
        return self[Trait.NOISE] > ROUNDING

    @property
    def reach(self) -> float:
        """How far apart three places in a line must be for the ground to bend between them by as much as the noise."""
        return float(np.interp(self[Trait.NOISE], self.bends(REACHES).sum(axis=0), REACHES)) * self.is_noisy

    def bends(self, apart: Floats) -> Floats:
        """Return the variance of a place about the mean of two either side of it: from roughness, and from folds."""
        here, near, far = (
            np.array([part for part, _ in self._parts(None, (apart * n) ** 2).values()]) for n in range(3)
        )
        return 1.5 * here - 2 * near + far / 2

    def of_ground(self, pairs: Pairs) -> Floats:
        """Return the covariance of the true heights."""
        x, y = self._offsets(pairs)
        return sum(part for part, _ in self._parts(pairs.throw, x * x + y * y).values()) + self._of_plane(pairs)

    def of_sites(self, xy: Floats, throw: Floats) -> Floats:
        """Return the variance of the true heights at some places, given that of their lifts."""
        own = ANY_LEVEL + self[Trait.FOLDS] + self[Trait.ROUGHNESS]
        return own + self[Trait.TILT] * np.square(xy).sum(axis=1) + self[Trait.THROW] * throw

    def with_derivatives(self, pairs: Pairs) -> tuple[Floats, dict[Trait, Floats]]:
        """Return the covariance of the true heights, and how it changes with each trait but the noise."""
        x, y = self._offsets(pairs)
        across, along = x * x, y * y
        squared = across + along
        parts = self._parts(pairs.throw, squared)
        changes = {Trait.TILT: self[Trait.TILT] * pairs.products}
        for trait, (part, falling) in parts.items():
            changes[trait], changes[Trait(trait + 3)] = part, part * falling
        by_distance = sum(changes[Trait(trait + 3)] for trait in parts) / (squared + 1e-30)
        changes[Trait.STRETCH], changes[Trait.SHEAR] = by_distance * (along - across), by_distance * (-2 * x * y)
        return sum(part for part, _ in parts.values()) + self._of_plane(pairs), changes

    def _of_plane(self, pairs: Pairs) -> Floats:
        return ANY_LEVEL + self[Trait.TILT] * pairs.products

    def _offsets(self, pairs: Pairs) -> tuple[Floats, Floats]:
        """Return how far apart the pairs are, on a map that is stretched until the ground has no grain."""
        stretch, shear = self.traits[[Trait.STRETCH, Trait.SHEAR]]
        size = np.hypot(stretch, shear) + 1e-12
        turn = np.cosh(size) * np.eye(2) + np.sinh(size) / size * np.array([[stretch, shear], [shear, -stretch]])
        first, second = pairs.first @ turn, pairs.second @ turn
        return first[:, :1] - second[:, 0], first[:, 1:] - second[:, 1]

    def _parts(self, throw: Floats | None, squared: Floats) -> dict[Trait, tuple[Floats, Floats]]:
        """Return each part's covariance, and how fast its logarithm falls with that of distance."""
        distance = np.sqrt(squared) / self[Trait.ROUGH_LENGTH]
        parts: dict[Trait, tuple[Floats, Floats]] = {
            Trait.ROUGHNESS: (self[Trait.ROUGHNESS] * np.exp(-distance), distance)
        }
        for trait, scale in ((Trait.FOLDS, 1.0), (Trait.THROW, throw)):
            if scale is not None:
                alike = 1 / (1 + squared / self[Trait(trait + 3)] ** 2)
                parts[trait] = self[trait] * scale * np.sqrt(alike), 1 - alike
        return parts
