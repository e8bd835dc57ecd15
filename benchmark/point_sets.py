"""Scattered points: real sets with their folds, and wells and seismic lines on generated fields."""

import csv
from functools import partial

import numpy as np

from ..algorithms.core.grid import metres_per_degree
from ..algorithms.core.progress import Progress
from ..algorithms.core.shapes import Points
from ..algorithms.gridding.contour_map import ContourMap
from ..algorithms.gridding.extent_and_pixel import Layout, choose_grid
from ..algorithms.synthetic import random_field
from .maps import Case

FOLDS, BLOCKS_ACROSS = 5, 20
ILLINOIS = {"illinois-top": "TOP_SPRING", "illinois-thickness": "THICK_SPRING"}
LINE_SPACING, SHOT_SPACING, PIXEL = 750, 25, 10  # metres


def real_sets(data):
    """Map names to functions that read a set. points/ holds one CSV of x, y, z for each further set."""
    sets = {name: partial(_seam, data / "illinois" / "boreholes.csv", field) for name, field in ILLINOIS.items()}
    return sets | {path.stem: partial(_table, path) for path in sorted((data / "points").glob("*.csv"))}


def folds(name, points):
    """Yield a case without a fifth of the points, and that fifth. Tracks are withheld in blocks, to leave gaps."""
    least, size = points.xy.min(axis=0), np.ptp(points.xy, axis=0)
    block = ((points.xy - least) / size.max() * BLOCKS_ACROSS).astype(int) @ (1, BLOCKS_ACROSS + 1)
    unit = block if name.endswith("tracks") else np.arange(len(points))
    fold = np.random.default_rng(0).permutation(unit.max() + 1)[unit] % FOLDS
    grid = choose_grid(ContourMap(points=points), Layout(), Progress())
    for number in range(FOLDS):
        yield Case(ContourMap(points=points.take(fold != number)), grid, None, 0), points.take(fold == number)


def sampled(seed, wells, noise):
    """A faulted field known from some wells at random or, with none, from a square net of seismic lines."""
    field, generator = random_field(seed), np.random.default_rng(seed)
    xy = generator.uniform(field.extent[:2], field.extent[2:], (wells, 2))
    if not wells:
        side = field.extent.east - field.extent.west
        across, along = np.meshgrid(*(np.arange(step / 2, side, step) for step in (LINE_SPACING, SHOT_SPACING)))
        one_way = np.column_stack([across.ravel(), along.ravel()])
        xy = np.vstack([one_way, one_way[:, ::-1]]) + field.extent[:2]
    points, grid = Points(xy, field.height(xy) + generator.normal(0, noise, len(xy))), field.grid(PIXEL)
    drawn = ContourMap(points=points, faults=field.contour_map(interval=1000).faults)
    return Case(drawn, grid, field.truth(grid).astype(np.float32), field.interval)


def _seam(path, field):
    with path.open(encoding="utf-8") as file:
        rows = [[row[key] for key in ("LONGITUDE", "LATITUDE", field)] for row in csv.DictReader(file) if row[field]]
    table = np.array(rows, float)
    middle = table[:, :2].mean(axis=0)
    return Points((table[:, :2] - middle) * metres_per_degree(middle[1]), table[:, 2])


def _table(path):
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    return Points(table[:, :2], table[:, 2])
