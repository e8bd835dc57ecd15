"""Generated ground of several kinds, each with its contour map and its truth."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...algorithms.core.grid import Grid
from ...algorithms.core.shapes import Lines
from ...algorithms.gridding.constraints.streams import Streams
from ...algorithms.gridding.contour_map import ContourMap
from ...algorithms.synthetic import random_field
from .maps import contours_of, keep_vertices

INTERVAL = 10
GRID = Grid(0, 150, 1, 1, 150, 180)


class Ground(NamedTuple):
    contour_map: ContourMap
    grid: Grid
    truth: np.ndarray  # NaN where it is not scored

    def with_contours(self, contours):
        return self._replace(contour_map=replace(self.contour_map, contours=contours))


def hills(seed, power=1.8):
    """Fractal noise, with a standard deviation of 1."""
    noise = np.random.default_rng(seed).normal(size=GRID.window.shape)
    total = sum(ndimage.gaussian_filter(noise, scale) * scale**power for scale in (1, 2, 4, 8, 16))
    return total / total.std()


def contoured(truth, grid=GRID):
    return Ground(ContourMap(contours_of(truth, grid, INTERVAL)), grid, truth)


@cache
def rugged():
    """Cliffs and plains."""
    return contoured(500 + 40 * np.tanh(hills(7)) + 4 * hills(7))


@cache
def mesas():
    """Steep steps between wide, nearly level benches."""
    return contoured(503 + 14 * np.tanh(5 * hills(3, 2.3)) + hills(4))


@cache
def knolls():
    """Ground so rough that many of its contours are rings smaller than a pixel."""
    fine = contoured(500 + 10 * hills(5, 0.5))
    return Ground(fine.contour_map, GRID.coarsened(3), fine.truth[1::3, 1::3])


@cache
def with_label_gaps():
    contours = rugged().contour_map.contours
    return rugged().with_contours(keep_vertices(contours, contours.travel % 60 > 6))


@cache
def steep_with_label_gaps():
    ground = contoured(500 + 40 * hills(11))
    contours = ground.contour_map.contours
    return ground.with_contours(keep_vertices(contours, contours.travel % 120 > 12))


@cache
def with_a_level_left_out():
    contours = rugged().contour_map.contours
    return rugged().with_contours(contours.take(contours.heights != 500))


@cache
def with_half_levels():
    """Half-interval contours on the gentler half of the ground, which end in the open."""
    ground = contoured(500 + 15 * hills(8))
    extra = contours_of(ground.truth, GRID, INTERVAL / 2)
    extra = extra.take(extra.heights % INTERVAL != 0)
    slope = ndimage.gaussian_filter(np.hypot(*np.gradient(ground.truth)), 6)
    is_gentle = ndimage.map_coordinates(slope, GRID.to_cells(extra.xy).T[::-1], mode="nearest") < np.median(slope)
    return ground.with_contours(Lines.joined(ground.contour_map.contours, keep_vertices(extra, is_gentle)))


@cache
def faulted(seed=2, faults=7):
    """Smooth folds, with wedges and with faults that cross and die."""
    field = random_field(seed, faults)
    return Ground(field.contour_map(), field.grid(25), field.truth(field.grid(25)))


@cache
def faulted_with_gaps():
    contours = faulted().contour_map.contours.resampled(25)
    return faulted().with_contours(keep_vertices(contours, contours.travel % 2000 > 300))


@cache
def valleys():
    """Winding, V-shaped valleys whose beds sag between the contours. Only the ground near the streams is scored."""
    row, column = np.indices(GRID.window.shape)
    y = np.arange(GRID.rows)
    courses = [middle + 6 * np.sin(y / 11 + middle) for middle in (30, 90, 150)]
    to_stream = np.min([np.abs(column - course[:, None]) for course in courses], axis=0)
    truth = 500 + 0.2 * row + 18 * np.tanh(to_stream / 14) + 1.5 * hills(9) * np.minimum(to_stream / 8, 1)
    streams = Lines.of(GRID.to_map(np.column_stack([course, y])) for course in courses)
    return Ground(
        replace(contoured(truth).contour_map, constraints=[Streams(streams)]),
        GRID,
        np.where(to_stream < 4, truth, np.nan),
    )


def crowded():
    return faulted(6, 30)
