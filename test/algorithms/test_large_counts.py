"""Maps on which indices and keys pass 32 bits. Under `make test-windows`, numpy's default has no more."""

import re
from pathlib import Path

import numpy as np

from ... import algorithms
from ...algorithms.checks.faults import fault_gaps
from ...algorithms.contours.adjacency import find_neighbours, walk_every_line
from ...algorithms.contours.assign_heights import fill_between
from ...algorithms.core.grid import Grid
from ...algorithms.core.progress import Progress
from ...algorithms.core.shapes import Lines
from ...algorithms.faults.drawn import DrawnFaults
from ...algorithms.faults.network import FaultNetwork
from ...algorithms.gridding.contour_map import ContourMap
from ...algorithms.gridding.pipeline import Settings, grid_horizon
from ..support.maps import Plane, side_of, two_blocks
from ..support.stacks import centres

MANY = 70_000  # its square passes 32 bits


def uprights(x, top):
    return Lines.between(*(np.column_stack([x, np.full(len(x), y)]) for y in (0.0, top)), np.arange(len(x)))


def test_a_window_of_a_map_of_ten_thousand_million_cells():
    fault, left, right = [(47, -10), (163, 210)], Plane(103, 0.31, 0.17), Plane(60, -0.2, 0.3)
    contour_map = ContourMap(Lines.of(*two_blocks(fault, left, right)), faults=DrawnFaults.of(Lines.of([fault])))
    grid, shown = Grid(104.9, 100.1, 0.002, 0.002, 100, 100), []
    dem, (x, y) = grid_horizon(contour_map, grid, Settings(), Progress(show=shown.append)).heights, centres(grid)
    side = side_of(fault, x, y)
    assert np.abs(dem - np.where(side > 0, left(x, y), right(x, y)))[np.abs(side) > 1e-4].max() < 0.1
    assert shown == sorted(shown)


def test_heights_are_filled_in_among_very_many_contours():
    lines, truth = uprights(np.arange(MANY) + 0.5, 5.5), np.arange(MANY) * 10.0
    neighbours = find_neighbours(walk_every_line(lines, Lines(), Grid(0, 0, 1, 1, 6, MANY + 1).window), MANY)
    known = np.where((np.arange(MANY) % 3 == 0), truth, np.nan)
    assert np.array_equal(fill_between(known, neighbours, np.arange(MANY), 10), truth)


def test_the_one_gap_among_very_many_faults_is_found():
    lines = Lines.joined(uprights(np.arange(MANY) * 10.0, 30), Lines.of([[(MANY * 10 - 9, 15), (MANY * 10 + 9, 15)]]))
    (gap,) = fault_gaps(FaultNetwork(DrawnFaults.of(lines), Grid(0, 30, 1, 1, 30, MANY * 10)))
    assert "stops 1 short" in gap.message


def test_no_source_asks_for_the_default_integer():
    asks = re.compile(r"(astype\(|dtype=|\), |\], )int\)")
    assert [
        file.name for file in Path(algorithms.__file__).parent.rglob("*.py") if asks.search(file.read_text("utf-8"))
    ] == []
