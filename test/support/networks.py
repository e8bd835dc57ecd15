"""A plane, mapped among random faults that do not move it."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...algorithms.core.grid import Grid
from ...algorithms.core.shapes import Lines, Points
from ...algorithms.faults.drawn import DrawnFaults
from ...algorithms.geometry.crossings import AXES, find_crossings
from ...algorithms.gridding.contour_map import ContourMap
from .maps import SIZE, Plane

FINER = 5  # blocks are told apart on a lattice this many times as fine as the raster; odd, so that it holds its nodes


class FaultedPlane(NamedTuple):
    plane: Plane
    contour_map: ContourMap
    grid: Grid

    def misses(self, heights):
        """Each cell's distance from the plane, over the plane's relief across the pixels of that cell's block.

        A pixel that a fault runs through lies in the blocks on both sides.
        """
        grid = self.grid
        side, middle = grid.pixel_width / FINER, (slice(FINER // 2, None, FINER),) * 2
        fine = Grid(grid.west, grid.north, side, side, grid.rows * FINER, grid.columns * FINER)
        faults = fine.in_cells(self.contour_map.faults.lines)
        joined = np.zeros(2 * np.array(fine.window.shape), bool)  # the nodes, with the links between them
        joined[::2, ::2] = True
        joined[::2, 1::2], joined[1::2, ::2] = (
            find_crossings(faults, fine.window, axis).open_links(fine.window) for axis in AXES
        )
        labels, count = ndimage.label(joined)
        block = labels[::2, ::2] - 1
        truth = self.plane(*np.moveaxis(fine.to_map(np.stack(np.indices(block.shape)[::-1], axis=-1)), -1, 0))
        least, greatest = np.full(count, np.inf), np.full(count, -np.inf)
        np.minimum.at(least, block.ravel(), truth.ravel())
        np.maximum.at(greatest, block.ravel(), truth.ravel())
        relief = greatest - least + np.abs(self.plane.gradient).sum() * grid.pixel_width
        return np.abs(heights - truth[middle]) / ndimage.maximum_filter(relief[block], FINER)[middle]


def faulted_plane(seed, most_faults=1500):
    """From 2 faults to very many, as lines, polygons or both; points, contours or both; from 20 pixels across."""
    random = np.random.default_rng(seed)
    count, cells = (round(np.exp(random.uniform(*np.log(limits)))) for limits in ((2, most_faults), (20, 250)))
    azimuth = random.uniform(0, 2 * np.pi)
    plane = Plane(random.uniform(-3000, 3000), *random.uniform(0.3, 2) * np.array([np.cos(azimuth), np.sin(azimuth)]))
    is_polygon = random.random(count) < random.choice([0, 0, 0.3, 1])
    strike, scatter = random.uniform(0, np.pi), random.choice([0.2, 3])  # little scatter makes thin wedges
    longest = SIZE * min(1, 5 / count**0.5)
    faults = Lines.of(_fault(random, random.normal(strike, scatter), longest, each) for each in is_polygon)
    contours, points = Lines(), Points()
    if (kind := random.integers(3)) != 0:
        contours = Lines.of(*plane.contours(interval=random.choice([5, 10, 20])))
    if kind != 1:
        xy = random.uniform(0, SIZE, (round(np.exp(random.uniform(np.log(30), np.log(3000)))), 2))
        points = Points(xy, plane(*xy.T), np.arange(len(xy)))
    cells = max(cells, round(faults.lengths.sum() / SIZE))  # any coarser, and no two nodes would be linked
    grid = Grid(0, SIZE, SIZE / cells, SIZE / cells, cells, cells)
    return FaultedPlane(plane, ContourMap(contours, points, DrawnFaults.of(faults, is_polygon=is_polygon)), grid)


def _fault(random, strike, longest, is_polygon):
    half, place = longest * random.uniform(0.1, 0.5), np.linspace(-1, 1, random.integers(3, 9))
    across = half * random.normal(0, 0.03, len(place))
    if is_polygon:
        width = half * random.uniform(0.005, 0.05) * (1 - place**2)
        place, across = np.append(place, place[-2::-1]), np.append(across + width, (across - width)[-2::-1])
    line = (half * place + 1j * across) * complex(np.cos(strike), np.sin(strike)) + complex(*random.uniform(0, SIZE, 2))
    return np.column_stack([line.real, line.imag])
