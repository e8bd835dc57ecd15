"""Generated faulted fields whose true surfaces are known, for the example data, the tests and the benchmark."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.spatial import Delaunay, cKDTree

from .core.arrays import Floats, Mask, length
from .core.grid import Extent, Grid
from .core.shapes import Lines, Points
from .faults.drawn import DrawnFaults
from .faults.fault import LEFT, RIGHT
from .geometry.marching import march
from .geometry.segments import SegmentIndex
from .gridding.contour_map import ContourMap

KNOTS = 80  # vertices from tip to tip; even, as a branch may be cut off exactly at its centre

Height = Callable[[Floats], Floats]
REFINEMENTS = 3  # steps that move a vertex onto its level; each gains one or two digits
CORNER_STEPS = 0.5 ** np.arange(2, 6)  # in lattice spacings; contours may miss a corner's last step

CELLS_AT_ONCE = 1 << 18  # bounds the memory that a large grid takes
FOLD_GROWTH = 1 / 1500  # folds gain this share of their height for each metre of depth, so thickness varies
BANK = 0.002  # how far short of a fault contours stop, in lattice spacings; much less and triangulation loses them

CRS = "EPSG:32631"
WEST, SOUTH = 500_000.0, 6_000_000.0  # open sea, so that nobody takes the field for a real one
SIDE = 6000.0
FAULTS_AT_FULL_SIZE = 7  # a random field with more has smaller ones

__all__ = ["Field", "example_field", "random_field"]


@dataclass(frozen=True)
class TrueFault:
    """A gently winding fault whose throw dies out at both tips and away from it on both sides.

    In its own frame, `along` runs from the centre to the forward tip and `across` to the left. `depth` is how far a
    horizon lies below the top one; the fault moves towards its lower side by depth / tan(dip).
    """

    name: str
    centre: tuple[float, float]
    azimuth: float  # degrees clockwise from north
    half_length: float
    throw: float  # at the centre; positive when the right-hand side is lower
    reach: float  # how far to each side the ground is moved
    bend: float = 0.0  # the greatest departure from a straight line
    dip: float = 60.0
    is_paired: bool = False  # drawn as two cutoffs with a zone between, or else as one line
    parent: TrueFault | None = None  # a branch exists on one side of its parent only
    parent_side: int = LEFT

    def to_map(self, along: Floats | float, across: Floats | float) -> Floats:
        """Convert from the fault's frame to map coordinates."""
        return self.centre + np.stack([along, across], axis=-1) @ self._axes

    def offset(self, along: Floats | float, side: int, depth: float) -> Floats:
        """Return how far across the cutoff on one side lies. It is straight between knots, exactly as it is drawn."""
        return np.asarray(np.interp(along, self._knots, self._cutoffs[side]) + self._shift(depth))

    def displace(self, xy: Floats, depth: float) -> Floats:
        """Return how far the fault lifts the ground at each point; NaN in its zone."""
        along, across = self._to_frame(xy)
        is_left = across > self.offset(along, LEFT, depth)
        fade = _bell(along / self.half_length) * _bell((across - self._shift(depth)) / self.reach)
        lift = np.where(is_left, 0.5, -0.5) * self.throw * fade
        if self.is_paired:
            lift[~is_left & (across > self.offset(along, RIGHT, depth))] = np.nan
        if self.parent is None:
            return lift
        return np.where(self.parent.clearance(xy, self.parent_side, depth) > 0, lift, 0)

    def clearance(self, xy: Floats, side: int, depth: float) -> Floats:
        """Return how far beyond the cutoff on one side each point lies."""
        along, across = self._to_frame(xy)
        return side * (across - self.offset(along, side, depth))

    def box(self, depth: float) -> tuple[Floats, Floats]:
        """Return the least and greatest x, y of the ground that the fault moves."""
        half = np.array([self.half_length, self.reach]) @ np.abs(self._axes)
        middle = self.to_map(0.0, self._shift(depth))
        return middle - half, middle + half

    def stations(self, side: int, depth: float, extent: Extent) -> Floats:
        """Return how far along each vertex of a cutoff lies, from end to end; none if it misses the extent."""

        def room(along: Floats | float) -> Floats:
            xy = self.to_map(along, self.offset(along, side, depth))
            inside = np.minimum(xy - extent[:2], extent[2:] - xy).min(axis=-1)
            return np.minimum(inside, self.parent.clearance(xy, self.parent_side, depth)) if self.parent else inside

        is_kept: Mask = room(self._knots) > 0
        if not is_kept.any():
            return np.empty(0)
        first, last = np.flatnonzero(is_kept)[[0, -1]]
        start = [brentq(room, *self._knots[first - 1 : first + 1])] if first > 0 else []
        end = [brentq(room, *self._knots[last : last + 2])] if last < KNOTS - 1 else []
        return np.unique(np.concatenate([start, self._knots[first : last + 1], end]))

    @cached_property
    def _axes(self) -> Floats:
        east, north = np.sin(np.radians(self.azimuth)), np.cos(np.radians(self.azimuth))
        return np.array([[east, north], [-north, east]])

    @cached_property
    def _knots(self) -> Floats:
        return np.linspace(-self.half_length, self.half_length, KNOTS)

    @cached_property
    def _cutoffs(self) -> dict[int, Floats]:
        position = self._knots / self.half_length
        heave = self.is_paired * abs(self.throw) * _bell(position) / np.tan(np.radians(self.dip))
        return {side: self.bend * np.sin(4 * position) + side * heave / 2 for side in (LEFT, RIGHT)}

    def _shift(self, depth: float) -> float:
        return -np.sign(self.throw) * depth / np.tan(np.radians(self.dip))

    def _to_frame(self, xy: Floats) -> tuple[Floats, Floats]:
        local = (xy - self.centre) @ self._axes.T
        return local[..., 0], local[..., 1]


def _bell(position: Floats) -> Floats:
    """Fall smoothly from 1 at 0 to nothing at ±1."""
    return np.maximum(1 - position**2, 0) ** 2


def trace_contours(
    height: Height, extent: Extent, spacing: float, walls: Lines, banks: Lines, interval: float
) -> Lines:
    """Contour at every multiple of the interval. `banks` run just beside the walls, and contours end on them."""
    by_walls = np.concatenate([banks.xy, _around_corners(banks, walls, spacing), _past_tips(walls, spacing)])
    by_walls = np.clip(by_walls, extent[:2], extent[2:])
    xy = np.concatenate([_lattice(extent, spacing, by_walls), by_walls])
    z = height(xy)
    triangles = Delaunay(xy - xy.mean(axis=0)).simplices.astype(np.int64)
    triangles = triangles[np.isfinite(z[triangles]).all(axis=1)]
    band = np.floor(np.nan_to_num(z) / interval).astype(np.int64)
    triangles = triangles[np.ptp(band[triangles], axis=1) > 0]
    cut = SegmentIndex(walls, spacing / 2).meetings(xy[triangles.ravel()], xy[np.roll(triangles, -1, axis=1).ravel()])
    triangles = np.delete(triangles, cut.query // 3, axis=0)
    if not len(triangles):
        return Lines()

    low, high, level, offsets = march(triangles, band)
    heights = level * float(interval)
    vertices = _find_level(height, xy[low], xy[high], z[low], z[high], heights)
    return Lines(vertices, heights, offsets, np.arange(len(offsets) - 1))


def _around_corners(banks: Lines, walls: Lines, spacing: float) -> Floats:
    """Return points that crowd towards the places where banks cross, so that triangles fit into the corners."""
    met = SegmentIndex(banks, spacing / 2).met_by(banks)
    is_corner = banks.owner[met.query] != banks.owner[met.segment]
    segment, steps = met.segment[is_corner], spacing * np.concatenate([[0], CORNER_STEPS, -CORNER_STEPS])
    distance = banks.distance_to(segment, met.fraction[is_corner])[:, None] + steps
    xy = banks.at(np.repeat(banks.owner[segment], len(steps)), distance.ravel()).xy
    # A point with no twin across its wall would be joined to the lattice on the far side.
    mirror = SegmentIndex(walls, spacing / 8).nearest(xy)
    return np.concatenate([xy, 2 * mirror.xy - xy[mirror.point]])


def _past_tips(walls: Lines, spacing: float) -> Floats:
    """Return a point just past each end of a wall, so that a contour passing the tip is not broken there."""
    tips = walls.xy[np.concatenate([walls.first, walls.last])]
    outward = tips - walls.xy[np.concatenate([walls.first + 1, walls.last - 1])]
    return tips + outward * (spacing * CORNER_STEPS[-1] / length(outward))[:, None]


def _lattice(extent: Extent, spacing: float, avoided: Floats) -> Floats:
    """Return points in staggered rows that fill the extent but keep clear of some others."""
    size = np.subtract(extent[2:], extent[:2])
    columns, rows = np.ceil(size / spacing).astype(np.int64)
    row, column = np.mgrid[: rows + 1, : columns + 1]
    staggered = np.where(column % columns == 0, column, column + row % 2 / 2 - 0.25)
    xy = np.column_stack([staggered.ravel() / columns, row.ravel() / rows]) * size + extent[:2]
    return xy[np.isinf(cKDTree(avoided).query(xy, distance_upper_bound=spacing / 2)[0])]


def _find_level(height: Height, low: Floats, high: Floats, low_z: Floats, high_z: Floats, level: Floats) -> Floats:
    """Find where the height passes a level between pairs of points, by false position."""
    for step in range(REFINEMENTS + 1):
        xy = low + (high - low) * np.clip((level - low_z) / np.maximum(high_z - low_z, 1e-12), 0, 1)[:, None]
        if step < REFINEMENTS:
            z = height(xy)
            below, above = z < level, z >= level
            low[below], low_z[below], high[above], high_z[above] = xy[below], z[below], xy[above], z[above]
    return xy


class Fold(NamedTuple):
    """A bell-shaped dome, or a basin if its height is negative."""

    x: float
    y: float
    width: float
    length: float
    height: float


class Throw(NamedTuple):
    """The true throw at places along a fault, positive where the right-hand side is lower; NaN in another's zone."""

    xy: Floats  # half-way between the cutoffs
    throw: Floats
    heave: Floats


@dataclass(frozen=True)
class Field:
    """Heights are elevations in metres. A horizon goes by its number, 0 for the top one."""

    extent: Extent
    horizons: tuple[str, ...]
    top: float  # the top horizon's height, before folding and faulting
    thickness: float
    folds: tuple[Fold, ...]
    faults: tuple[TrueFault, ...]
    wells: dict[str, tuple[float, float]]
    interval: float
    spacing: float  # of the lattice that contours are traced on; their vertices are about half as far apart

    def grid(self, pixel_size: float) -> Grid:
        """Return the grid that covers the field, to the nearest whole pixel."""
        west, south, east, north = self.extent
        rows, columns = round((north - south) / pixel_size), round((east - west) / pixel_size)
        return Grid(west, north, pixel_size, pixel_size, rows, columns)

    def height(self, xy: Floats, horizon: int = 0) -> Floats:
        """Return the true height at (n, 2) points; NaN in fault zones."""
        depth = horizon * self.thickness
        order = np.argsort(xy[:, 1], kind="stable")
        xy = xy[order]
        x, y = xy.T.copy()
        z = np.full(len(xy), self.top - depth, float)
        for fold in self.folds:
            bell = np.exp(-(((x - fold.x) / fold.width) ** 2) - ((y - fold.y) / fold.length) ** 2)
            z += fold.height * (1 + FOLD_GROWTH * depth) * bell
        for fault in self.faults:
            (west, south), (east, north) = fault.box(depth)
            first, stop = np.searchsorted(y, [south, north])
            if stop > first:
                near = first + np.flatnonzero((x[first:stop] > west) & (x[first:stop] < east))
                z[near] += fault.displace(xy[near], depth)
        z[order] = z.copy()
        return z

    def truth(self, grid: Grid, horizon: int = 0) -> Floats:
        """Return the true height at every node of a grid; NaN in fault zones."""
        heights = np.empty(grid.window.shape)
        for strip in grid.window.strips(CELLS_AT_ONCE):
            cells = np.stack(np.meshgrid(np.arange(grid.columns), np.arange(strip.top, strip.bottom)), axis=-1)
            xy = grid.to_map(cells.reshape(-1, 2))
            heights[strip.top : strip.bottom] = self.height(xy, horizon).reshape(strip.shape)
        return heights

    def throw(self, name: str, horizon: int = 0) -> Throw:
        """Return the true throw along a fault, in the direction that it is drawn. A pair goes by its letter: "C"."""
        fault = {fault.name: fault for fault in self.faults}[name]
        depth = horizon * self.thickness
        along = _subdivide(fault.stations(LEFT, depth, self.extent), self.spacing)[1:-1]
        left, right = (self._beside(fault, along, side, depth, 1e-6) for side in (LEFT, RIGHT))
        throw = self.height(left, horizon) - self.height(right, horizon)
        return Throw((left + right) / 2, throw, fault.offset(along, LEFT, depth) - fault.offset(along, RIGHT, depth))

    def well_tops(self, horizon: int = 0) -> Points:
        """Return where the wells meet a horizon; `ids` count along `wells`. One that hits a fault zone is left out."""
        xy = np.array(list(self.wells.values()), float).reshape(-1, 2)
        tops = Points(xy, self.height(xy, horizon), np.arange(len(xy)))
        return tops.take(np.isfinite(tops.z))

    def contour_map(self, horizon: int = 0, interval: float | None = None) -> ContourMap:
        """Return a horizon's contours, well tops and faults. A pair's line 1 is its left-hand cutoff."""
        depth = horizon * self.thickness
        traces, names, banks = [], [], []
        for fault, (side, number) in product(self.faults, ((LEFT, 1), (RIGHT, 2))):
            stations = fault.stations(side, depth, self.extent)
            if not len(stations):
                continue
            banks.append(self._beside(fault, _subdivide(stations, self.spacing / 2), side, depth, BANK * self.spacing))
            if fault.is_paired or side == LEFT:
                traces.append(self._beside(fault, stations, side, depth, 0))
                names.append(f"FAULTAGE_{fault.name}{number}" if fault.is_paired else fault.name)
        walls, height = Lines.of(traces), partial(self.height, horizon=horizon)
        # Staying just inside the extent, where walls end, no contour can slip round one.
        inside = Extent(*(self.extent + BANK * self.spacing * np.array([1, 1, -1, -1])))
        contours = trace_contours(height, inside, self.spacing, walls, Lines.of(banks), interval or self.interval)
        return ContourMap(contours, self.well_tops(horizon), DrawnFaults.of(walls, names))

    @staticmethod
    def _beside(fault: TrueFault, along: Floats, side: int, depth: float, gap: float) -> Floats:
        return fault.to_map(along, fault.offset(along, side, depth) + side * gap)


def _subdivide(stations: Floats, spacing: float) -> Floats:
    """Add places evenly between stations, so that none is further than `spacing` from the next."""
    if not len(stations):
        return stations
    parts = int(np.ceil(np.diff(stations).max() / spacing))
    return np.interp(np.arange((len(stations) - 1) * parts + 1) / parts, np.arange(len(stations)), stations)


def example_field() -> Field:
    """Return a faulted dome, 6 km by 4.5 km, with three horizons and eight wells."""
    west_fault = TrueFault("A", _at(1750, 2250), 16, 3900, throw=-60, reach=2600, bend=170)
    faults = (
        west_fault,
        TrueFault("B", _at(1800, 2450), -38, 1900, 35, 1300, bend=-60, parent=west_fault, parent_side=LEFT),
        TrueFault("C", _at(3950, 2300), -8, 2050, throw=95, reach=2000, bend=-110, dip=40, is_paired=True),
        TrueFault("D", _at(2800, 1300), 28, 950, throw=32, reach=800, bend=40),
        TrueFault("E", _at(5150, 3000), -22, 1100, throw=-38, reach=900, bend=50),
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
    made: list[TrueFault] = []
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
    generator: np.random.Generator, name: str, scale: float, is_major: bool, crossed: TrueFault | None, paired: float
) -> TrueFault:
    half_length = SIDE * scale * (generator.uniform(0.55, 0.8) if is_major else generator.uniform(0.12, 0.25))
    throws = (50, 80) if is_major else (20, 45)
    throw = generator.choice([-1, 1]) * scale**0.5 * generator.uniform(*throws)
    centre = _at(*SIDE * (0.5 + (1 - 0.4 * scale) * generator.uniform(-0.5, 0.5, 2)))
    azimuth = generator.uniform(0, 360)
    if crossed:
        centre = tuple(crossed.to_map(generator.uniform(-0.2, 0.2) * crossed.half_length, 0.0))
        azimuth = crossed.azimuth + generator.uniform(50, 130)
    bend, dip = generator.uniform(-0.05, 0.05) * half_length, generator.uniform(50, 70)
    return TrueFault(
        name, centre, azimuth, half_length, throw, 0.8 * half_length, bend, dip, generator.random() < paired
    )


def _branch(generator: np.random.Generator, name: str, parent: TrueFault) -> TrueFault:
    """Splay off at a small angle. The ground it moves must end before the parent's tips, or it would tear there."""
    along, side = generator.uniform(-0.25, 0.25) * parent.half_length, int(generator.choice([LEFT, RIGHT]))
    centre = tuple(parent.to_map(along, float(parent.offset(along, side, 0))))
    azimuth = parent.azimuth + generator.choice([0, 180]) + generator.choice([-1, 1]) * generator.uniform(20, 40)
    half_length = 0.5 * parent.half_length
    throw = parent.throw * generator.choice([-1, 1]) * generator.uniform(0.4, 0.6)
    return TrueFault(name, centre, azimuth, half_length, throw, 0.7 * half_length, parent=parent, parent_side=side)


def _at(east: float, north: float) -> tuple[float, float]:
    return WEST + east, SOUTH + north
