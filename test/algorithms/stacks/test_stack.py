"""Horizons gridded together, without QGIS."""

import pytest

import faultgrid

from ....algorithms.core.grid import Grid
from ....algorithms.core.shapes import Lines, Points
from ....algorithms.faults.drawn import DrawnFaults
from ....algorithms.gridding.contour_map import ContourMap
from ....algorithms.stacks.stack import Rules
from ...support.maps import Plane, two_blocks

GRID, FAULT = Grid(0, 200, 4, 4, 50, 50), [(90, -9), (110, 209)]
LEFT, RIGHT = Plane(103, 0.2, 0.1), Plane(63, 0.2, 0.1)
TOP = ContourMap(Lines.of(*two_blocks(FAULT, LEFT, RIGHT)), faults=DrawnFaults.of(Lines.of([FAULT]), "A"))


def test_a_horizon_with_one_well_takes_its_neighbours_shape_and_fault():
    base = ContourMap(points=Points([(30, 30)], LEFT(30, 30) - 25))
    top, base = faultgrid.build_model({"Base": base, "Top": TOP}, GRID).horizons
    assert (top.name, base.name) == ("Top", "Base")
    assert top.heights - base.heights == pytest.approx(25, abs=0.01)
    assert faultgrid.measure_throw([base]).table["throw"] == pytest.approx(40, abs=0.1)


def test_horizons_that_cross_are_parted_and_then_read_as_moved():
    steeper = Plane(60, 0.5, 0.1)
    maps = {
        "Top": ContourMap(Lines.of(*LEFT.contours(interval=5))),
        "Base": ContourMap(Lines.of(*steeper.contours(interval=20))),
    }
    top, base = faultgrid.build_model(maps, GRID, Rules(min_thickness=2)).horizons
    assert (top.heights - base.heights).min() >= 2
    assert top.sample([(199, 100)]) - base.sample([(199, 100)]) == pytest.approx(2, abs=0.1)
