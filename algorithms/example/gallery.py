"""The example field, and random ones."""

from __future__ import annotations

import numpy as np

from ..grid import Extent
from .fault import LEFT, RIGHT, Fault
from .field import Field, Fold

CRS = "EPSG:32631"
WEST, SOUTH = 500_000.0, 6_000_000.0  # open sea, so that nobody takes the field for a real one
SIDE = 6000.0
FAULTS_AT_FULL_SIZE = 7  # a random field with more has smaller ones


def example_field() -> Field:
    """Return a faulted dome, 6 km by 4.5 km, with three horizons and eight wells."""
    west_fault = Fault("A", _at(1750, 2250), 16, 3900, throw=-60, reach=2600, bend=170)
    faults = (
        west_fault,
        Fault("B", _at(1800, 2450), -38, 1900, 35, 1300, bend=-60, parent=west_fault, parent_side=LEFT),
        Fault("C", _at(3950, 2300), -8, 2050, throw=95, reach=2000, bend=-110, dip=40, is_paired=True),
        Fault("D", _at(2800, 1300), 28, 950, throw=32, reach=800, bend=40),
        Fault("E", _at(5150, 3000), -22, 1100, throw=-38, reach=900, bend=50),
    )
    folds = (
        Fold(*_at(3000, 2300), 3400, 2700, 230),
        Fold(*_at(2750, 2750), 900, 800, 70),
        Fold(*_at(4900, 1250), 850, 750, 85),
        Fold(*_at(800, 1150), 900, 800, 65),
        Fold(*_at(5300, 4100), 1200, 900, -45),
    )
    places = (
        (2800, 2700),
        (3300, 1800),
        (4800, 1400),
        (900, 1300),
        (1500, 3800),
        (4550, 3200),
        (3100, 3900),
        (700, 2700),
    )
    wells = {f"W-{number}": _at(*place) for number, place in enumerate(places, 1)}
    extent = Extent(*_at(0, 0), *_at(SIDE, 4500))
    return Field(extent, ("Top", "Middle", "Base"), -1500, 150, folds, faults, wells, interval=20, spacing=50)


def random_field(seed: int, faults: int = 7, horizons: int = 1, wells: int = 0, paired: float = 0.0) -> Field:
    """Return a field 6 km square with crossing faults, dying faults, and branches that cut off narrow wedges.

    `paired` is the chance that a fault, other than a branch, is drawn as two cutoffs.
    """
    generator = np.random.default_rng(seed)
    scale = min(1.0, (FAULTS_AT_FULL_SIZE / max(faults, 1)) ** 0.5)
    folds = [Fold(*_at(*generator.uniform(0, SIDE, 2)), SIDE, SIDE, 300)]
    for sign in (1, -1) * 5:
        widths = generator.uniform(600, 1600, 2)
        east, north = _at(*generator.uniform(0, SIDE, 2))
        folds.append(Fold(east, north, widths[0], widths[1], sign * widths.min() * generator.uniform(0.05, 0.12)))
    made: list[Fault] = []
    for number in range(faults):
        name, kind = f"F{number + 1}", number % FAULTS_AT_FULL_SIZE
        if kind in (2, 3):
            made.append(_branch(generator, name, made[-2]))
        else:
            # Each group's second major fault crosses its first.
            made.append(_fault(generator, name, scale, kind < 2, made[-1] if kind == 1 else None, paired))
    places = {f"W-{number + 1}": _at(*generator.uniform(0, SIDE, 2)) for number in range(wells)}
    names = tuple(f"H{number + 1}" for number in range(horizons))
    extent = Extent(*_at(0, 0), *_at(SIDE, SIDE))
    return Field(extent, names, -1500, 200, tuple(folds), tuple(made), places, interval=10, spacing=30 * scale**0.4)


def _fault(
    generator: np.random.Generator, name: str, scale: float, is_major: bool, crossed: Fault | None, paired: float
) -> Fault:
    half_length = SIDE * scale * (generator.uniform(0.55, 0.8) if is_major else generator.uniform(0.12, 0.25))
    throws = (50, 80) if is_major else (20, 45)
    throw = generator.choice([-1, 1]) * scale**0.5 * generator.uniform(*throws)
    centre = _at(*SIDE * (0.5 + (1 - 0.4 * scale) * generator.uniform(-0.5, 0.5, 2)))
    azimuth = generator.uniform(0, 360)
    if crossed:
        centre = tuple(crossed.to_map(generator.uniform(-0.2, 0.2) * crossed.half_length, 0.0))
        azimuth = crossed.azimuth + generator.uniform(50, 130)
    bend, dip = generator.uniform(-0.05, 0.05) * half_length, generator.uniform(50, 70)
    return Fault(name, centre, azimuth, half_length, throw, 0.8 * half_length, bend, dip, generator.random() < paired)


def _branch(generator: np.random.Generator, name: str, parent: Fault) -> Fault:
    """Splay off at a small angle. The ground it moves must end before the parent's tips, or it would tear there."""
    along, side = generator.uniform(-0.25, 0.25) * parent.half_length, int(generator.choice([LEFT, RIGHT]))
    centre = tuple(parent.to_map(along, float(parent.offset(along, side, 0))))
    azimuth = parent.azimuth + generator.choice([0, 180]) + generator.choice([-1, 1]) * generator.uniform(20, 40)
    half_length = 0.5 * parent.half_length
    throw = parent.throw * generator.choice([-1, 1]) * generator.uniform(0.4, 0.6)
    return Fault(name, centre, azimuth, half_length, throw, 0.7 * half_length, parent=parent, parent_side=side)


def _at(east: float, north: float) -> tuple[float, float]:
    return WEST + east, SOUTH + north
