"""A new kind of data needs nothing but its own classes."""

from dataclasses import dataclass

import numpy as np
import pytest

import faultgrid

from ....algorithms.core.grid import Grid
from ....algorithms.core.shapes import Lines
from ....algorithms.gridding.constraints.interface import Bound, Constraint, Fit
from ....algorithms.gridding.constraints.lakes import Lakes
from ....algorithms.gridding.constraints.streams import Streams
from ....algorithms.gridding.contour_map import ContourMap
from ....algorithms.gridding.solver.least_squares import Springs
from ...support.maps import Plane, ring

GRID = Grid(0, 200, 2, 2, 100, 100)


@dataclass(frozen=True)
class Floor(Constraint):
    """No ground is lower than this."""

    height: float

    def coarsened(self, scene, lattices, progress):
        return [_Floor(self.height - lattice.datum) for lattice in lattices]


@dataclass(frozen=True)
class _Floor(Fit, Bound):
    height: float

    def bound(self, tile, links, distance):
        return self

    def springs(self, z, roughness):
        return Springs(np.maximum(self.height - z, 0), np.float32(1) * (z < self.height))

    def confine(self, z):
        np.maximum(z, self.height, out=z)


def test_a_bound_of_the_users_own_shapes_the_surface():
    hollow = Lines.of([ring(90), ring(65), ring(35)], [120, 110, 100])
    free, held = (faultgrid.grid(ContourMap(hollow, constraints=each), GRID).heights for each in ([], [Floor(98.0)]))
    assert free.min() < 97
    assert held.min() == pytest.approx(98, abs=0.01)


@pytest.mark.parametrize("order", [1, -1])
def test_a_stream_falls_through_a_lake_on_a_map_of_depths_whichever_is_given_first(order):
    lines, heights = Plane(-103, 0.02, -0.2).contours()
    lake, stream = Lakes(Lines.of([ring(20)], 121)), Streams(Lines.of([[(101, 0), (101, 200)]]))
    drawn = ContourMap(Lines.of(lines, np.negative(heights)), constraints=[lake, stream][::order])
    dem = faultgrid.grid(drawn.from_depths(), GRID).heights
    assert (dem[42:58, 50] == -121).all()
    assert (np.diff(dem[:, 50]) >= 0).all()
