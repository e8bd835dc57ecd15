"""Choosing the covariance under which some patches of picks are most likely."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from ...core.arrays import Floats
from ...core.progress import Progress
from .covariance import Covariance, Pairs, Trait

# What is expected of each trait before any data, and how far it may well differ. A few picks prove little.
USUAL = np.array([-5.0, 0.0, -1.0, -2.0, -2.0, -1.8, -1.0, -1.0, 0.0, 0.0])
LEEWAY = np.array([5.0, 3.0, 3.0, 4.0, 3.0, 0.8, 1.2, 1.0, 0.1, 0.1])
GRAIN_TAIL = 3.0
NO_NOISE = -60.0
MOST_STEPS, LONGEST_STEP, SETTLED = 30, 2.5, 0.05  # the last is a gain in the logarithm of the likelihood
EVIDENCE = 2.0  # that gain, for noise to be believed: about the 5 % level


class Sample(NamedTuple):
    """A patch of picks."""

    pairs: Pairs
    z: Floats


class _Score(NamedTuple):
    traits: Floats
    value: float  # the logarithm of the likelihood
    slope: Floats
    information: Floats


def whitening(ground: Floats, noise: float) -> Floats:
    """Return the triangular W for which WᵀW is the inverse of some picks' covariance. It keeps more digits."""
    while True:
        factor, failed = dpotrf(ground + noise * np.eye(len(ground)), lower=True)
        if not failed:
            return np.asarray(dtrtri(factor, lower=True)[0])
        noise *= 10  # rounding has outweighed it


def likeliest(
    samples: Sequence[Sample], noise: float | None, progress: Progress, start: Covariance | None = None
) -> Covariance:
    """Return the likeliest covariance, with any stated variance of the noise."""
    traits = USUAL.copy() if start is None else start.traits.copy()
    if noise is not None:
        traits[Trait.NOISE] = np.log(noise) if noise else NO_NOISE
    return Covariance(_climb(samples, traits, progress, with_noise=noise is None).traits)


def without_unproved_noise(samples: Sequence[Sample], noisy: Covariance, progress: Progress) -> Covariance:
    """Return a covariance without noise if the picks are about as likely so. Only near ones tell it from relief."""
    best = _score(samples, noisy.traits, with_noise=False)
    traits = noisy.traits.copy()
    traits[Trait.NOISE] = NO_NOISE
    traits[Trait.ROUGHNESS] = np.logaddexp(noisy.traits[Trait.ROUGHNESS], noisy.traits[Trait.NOISE] + 2)
    clean = _climb(samples, traits, progress, with_noise=False)
    return noisy if best.value > clean.value + EVIDENCE else Covariance(clean.traits)


def _climb(samples: Sequence[Sample], traits: Floats, progress: Progress, *, with_noise: bool) -> _Score:
    """Take Newton's steps with the average information, and shorten any that does not gain."""
    best, caution = _score(samples, traits, with_noise=with_noise), 0.0
    for _ in range(MOST_STEPS):
        progress.check()
        damping = caution + np.abs(best.slope) / LONGEST_STEP / 4
        step = np.linalg.solve(best.information + np.diag(damping), best.slope)
        step /= max(1, np.abs(step).max() / LONGEST_STEP)
        if step @ best.slope < 2 * SETTLED:
            break
        trial = _score(samples, best.traits + step, with_noise=with_noise)
        best, caution = (trial, caution / 4) if trial.value > best.value else (best, 4 * caution + 2)
    return best


def _score(samples: Sequence[Sample], traits: Floats, *, with_noise: bool) -> _Score:
    covariance, is_free = Covariance(traits), np.arange(len(Trait)) != (-1 if with_noise else Trait.NOISE)
    unusual = (traits - USUAL) / LEEWAY * is_free
    # Most ground has next to no grain, but some has a strong one, so the cost of a grain grows only slowly.
    grain, firmness = unusual[Trait.STRETCH :], np.ones(len(Trait))
    firmness[Trait.STRETCH :] = GRAIN_TAIL / (1 + grain @ grain)
    value = -(unusual @ unusual - grain @ grain + GRAIN_TAIL * np.log1p(grain @ grain)) / 2
    slope, information = -firmness * unusual / LEEWAY, np.diag(firmness / LEEWAY**2)
    for pairs, z in samples:
        ground, changes = covariance.with_derivatives(pairs)
        whiten = whitening(ground, covariance.noise)
        inverse, surprises, pulls = whiten.T @ whiten, whiten @ z, np.zeros((len(Trait), len(z)))
        weights = surprises @ whiten
        value += np.log(whiten.diagonal()).sum() - surprises @ surprises / 2
        for trait, change in changes.items():
            pulls[trait] = change @ weights
            slope[trait] -= np.einsum("ij,ij", inverse, change) / 2
        if with_noise:
            pulls[Trait.NOISE] = covariance[Trait.NOISE] * weights
            slope[Trait.NOISE] -= covariance[Trait.NOISE] * inverse.trace() / 2
        slope += pulls @ weights / 2
        information += (white := pulls @ whiten.T) @ white.T / 2
    return _Score(traits, float(value), slope, information)
