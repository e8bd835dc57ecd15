"""A folded horizon cut by reverse faults, with exact contours of both sheets."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ...algorithms.contours.trimming import cut_at_barriers
from ...algorithms.core.grid import Extent, Grid
from ...algorithms.core.shapes import Lines
from ...algorithms.faults.assembly import chains
from ...algorithms.faults.drawn import DrawnFaults
from ...algorithms.geometry.paths import subdivided, travel
from ...algorithms.gridding.contour_map import ContourMap
from ...algorithms.synthetic import trace_contours

EXTENT = Extent(0, 0, 2000, 1600)
GRID = Grid(0, 1600, 10, 10, 160, 200)
INTERVAL = 10


def folded(x, y):
    return -500 + 0.1 * y + 0.03 * x + 14 * np.sin(x / 330) * np.cos(y / 520)


@dataclass(frozen=True)
class Thrust:
    """Runs north along `x`, carries the west over the east if `vergence` is 1, and dips 30°."""

    name: str = "R"
    x: float = 1003
    vergence: int = 1
    throw: float = 85
    half_length: float = np.inf  # from y = 800
    bend: float = 40

    def taper(self, y):
        return np.cos(np.pi / 2 * np.clip((y - 800) / self.half_length, -1, 1)) ** 2

    def wall(self, is_hanging):
        y = np.linspace(max(0, 800 - self.half_length), min(1600, 800 + self.half_length), 81)
        shift = self.vergence * self.throw * self.taper(y) * 3**0.5 * (0.5 if is_hanging else -0.5)
        return np.column_stack([self.x + self.bend * np.sin(y / 400) + shift, y])

    def cutoff(self, y, is_hanging):
        return np.interp(y, *self.wall(is_hanging).T[::-1])

    def lift(self, x, y, is_upper):
        is_hanging = self.vergence * (self.cutoff(y, is_upper) - x) > 0
        return self.throw * self.taper(y) * (is_hanging - 0.5)

    def covers(self, x, y, margin=0):
        front, back = (self.vergence * (self.cutoff(y, is_hanging) - x) for is_hanging in (True, False))
        return (front > margin) & (back < -margin)


@dataclass(frozen=True)
class Field:
    """`cross_throw` drops the north of a normal fault that runs east, right across the map."""

    thrusts: tuple = (Thrust(),)
    fold: object = folded
    cross_throw: float = 0

    def height(self, x, y, is_upper=True):
        drop = self.cross_throw * (y > 703 + 0.1 * x)
        return self.fold(x, y) - drop + sum(thrust.lift(x, y, is_upper) for thrust in self.thrusts)

    def in_overlap(self, x, y, margin=0):
        return np.any([thrust.covers(x, y, margin) for thrust in self.thrusts], axis=0)

    def faults(self, *, as_polygons=False):
        lines, names = [], []
        for thrust in self.thrusts:
            front, back = thrust.wall(True), thrust.wall(False)
            lines += [np.vstack([front, back[::-1], front[:1]])] if as_polygons else [front, back]
            names += [thrust.name] if as_polygons else [f"FAULTAGE_{thrust.name}{wall}" for wall in (1, 2)]
        is_reverse = np.arange(len(lines) + len(self._normal)) < len(lines)
        names += ["N"] * len(self._normal)
        return DrawnFaults.of(Lines.of(lines + self._normal), names, is_reverse & as_polygons, is_reverse=is_reverse)

    @cache  # noqa: B019  # the few fields last as long as the tests do
    def contours(self):
        """Return a line for each contour, whole from its wall's own ground to its cutoff."""
        upper, lower = self._traced(True), self._traced(False)
        fronts = Lines.of(thrust.wall(True) for thrust in self.thrusts)
        hidden = cut_at_barriers(lower, fronts, 2).pieces
        hidden = hidden.take(self.in_overlap(*hidden.midpoints().xy.T))
        parts = [(line, z) for lines in (upper, hidden) for line, z in zip(lines, lines.heights)]
        levels = sorted({z for _, z in parts})
        pieces = {z: [line for line, own in parts if own == z] for z in levels}
        whole = [(np.concatenate(chain.turned(pieces[z])), z) for z in levels for chain in chains(pieces[z], 1.0)]
        return Lines.of([line for line, _ in whole], [z for _, z in whole])

    def map(self, **options):
        return ContourMap(self.contours(), faults=self.faults(**options))

    @property
    def _normal(self):
        return [np.array([(0, 703.0), (2000, 903.0)])] if self.cross_throw else []

    def _traced(self, is_upper):
        walls = Lines.of([*(thrust.wall(is_upper) for thrust in self.thrusts), *self._normal])
        steps = [np.array([0.05, 0.05]) * (way, -way) for way in (1, -1)]
        banks = Lines.of(
            line + step for line in (subdivided(wall, np.diff(travel(wall)), 10) for wall in walls) for step in steps
        )
        return trace_contours(lambda xy: self.height(*xy.T, is_upper), EXTENT, 20, walls, banks, INTERVAL)
