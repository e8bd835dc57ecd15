"""A stack of folded horizons cut by faults, with the truth about it and the maps that a geologist would draw."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..contour_map import ContourMap, Faults
from ..grid import Extent, Grid
from ..shapes import Lines, Points
from .contouring import trace_contours
from .fault import LEFT, RIGHT, Fault

CELLS_AT_ONCE = 1 << 18  # bounds the memory that a large grid takes
FOLD_GROWTH = 1 / 1500  # folds gain this share of their height for each metre of depth, so thickness varies
BANK = 0.002  # how far short of a fault contours stop, in lattice spacings; much less and triangulation loses them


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
    faults: tuple[Fault, ...]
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
        return ContourMap(contours, self.well_tops(horizon), Faults.of(walls, names))

    @staticmethod
    def _beside(fault: Fault, along: Floats, side: int, depth: float, gap: float) -> Floats:
        return fault.to_map(along, fault.offset(along, side, depth) + side * gap)


def _subdivide(stations: Floats, spacing: float) -> Floats:
    """Add places evenly between stations, so that none is further than `spacing` from the next."""
    if not len(stations):
        return stations
    parts = int(np.ceil(np.diff(stations).max() / spacing))
    return np.interp(np.arange((len(stations) - 1) * parts + 1) / parts, np.arange(len(stations)), stations)
