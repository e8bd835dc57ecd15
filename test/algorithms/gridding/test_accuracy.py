"""The solver's accuracy on generated ground. Each of its rules has a test that fails without it."""

import numpy as np
import pytest

from ....algorithms.core.grid import Grid
from ....algorithms.core.progress import Progress
from ....algorithms.core.shapes import Lines, Points
from ....algorithms.faults.drawn import DrawnFaults
from ....algorithms.gridding.contour_map import ContourMap
from ....algorithms.gridding.pipeline import Settings, grid_horizon
from ....algorithms.synthetic import example_field, random_field
from ...support import grounds
from ...support.maps import Plane, ring
from ...support.networks import faulted_plane
from ...support.stacks import centres


def heights(contour_map, grid):
    return grid_horizon(contour_map, grid, Settings(), Progress()).heights


def rms(values):
    return np.sqrt(np.nanmean(np.square(values)))


# The limits are about 1 % above the errors that the solver has.
PINNED = {
    "rugged": (grounds.rugged, 0.9899),
    "mesas": (grounds.mesas, 1.937),
    "knolls": (grounds.knolls, 2.108),
    "label gaps": (grounds.with_label_gaps, 1.27),
    "a level left out": (grounds.with_a_level_left_out, 1.219),
    "half levels": (grounds.with_half_levels, 0.91),
    "steep, with label gaps": (grounds.steep_with_label_gaps, 1.167),
    "valleys with streams": (grounds.valleys, 1.904),
    "faulted": (grounds.faulted, 0.0408),
    "crowded faults": (grounds.crowded, 0.67),
    "faulted, with gaps": (grounds.faulted_with_gaps, 0.1045),
}


@pytest.mark.parametrize(("ground", "limit"), PINNED.values(), ids=PINNED)
def test_the_error_is_no_greater_than_it_was(ground, limit):
    contour_map, grid, truth = ground()
    assert rms(heights(contour_map, grid) - truth) < limit


def test_the_example_field_has_the_same_figures_on_every_system():
    field = example_field()
    grid = field.grid(5)  # large enough for its crossings' keys to pass 32 bits many times over
    dem = heights(field.contour_map(), grid)
    figures = np.isnan(dem).sum(), np.nanmin(dem), np.nanmax(dem), np.nanmean(dem, dtype=float)
    assert figures == pytest.approx((9896, -1478.323, -1162.617, -1338.911), abs=0.005)
    assert rms(dem - field.truth(grid)) == pytest.approx(0.2373, abs=0.001)


# The further seeds have two wells aslant across a long block, wells in a corridor, or a wedge's well that only the
# finest lattice sees.
@pytest.mark.parametrize("seed", [*range(12), 13, 15, 47, 170, 175, 256])
def test_a_plane_among_random_faults_has_no_wild_cell(seed):
    case = faulted_plane(seed)
    assert np.nanmax(case.misses(heights(case.contour_map, case.grid))) <= 1


def test_a_block_with_one_contour_is_not_tilted_by_far_ground_that_it_barely_joins():
    field = random_field(1, faults=2000)
    grid, drawn = field.grid((field.extent[2] - field.extent[0]) / 500), field.contour_map(interval=20)
    assert rms(heights(drawn, grid) - field.truth(grid)) < 4.1


def test_faults_that_cross_sharply_leave_a_plane_a_plane():
    plane, grid = Plane(-2000, 0.02, 0.01), Grid(0, 1000, 50, 50, 20, 20)
    xy = np.mgrid[:1001:100, :1001:100].reshape(2, -1).T.astype(float)
    for shift in range(0, 50, 5):
        faults = DrawnFaults.of(Lines.of([[(820 + shift, 300), (410, 980)], [(790 + shift, 190), (550, 910)]]))
        dem = heights(ContourMap(points=Points(xy, plane(*xy.T), np.arange(len(xy))), faults=faults), grid)
        assert np.nanmax(np.abs(dem - plane(*centres(grid)))) < 5


def test_two_wells_abreast_in_a_corridor_set_no_steep_slope_along_it():
    walls = Lines.of([[(10.1, -9), (10.1, 60)], [(10.95, -9), (10.95, 60)]])
    xy = np.array([(10.2, 25), (10.9, 25.05), (0, 0), (0, 50), (5, 9), (20, 0), (20, 50), (15, 9)])
    dem = heights(
        ContourMap(points=Points(xy, xy[:, 0], np.arange(8)), faults=DrawnFaults.of(walls)), Grid(0, 50, 1, 1, 50, 20)
    )
    assert np.abs(dem[:, 10] - 10.5).max() < 0.5


def test_a_fault_that_is_traced_twice_leaves_no_holes_between_its_lines():
    plane, grid, y = Plane(103, 0.3, 0.1), Grid(0, 200, 2, 2, 100, 100), np.linspace(-9, 209, 40)
    tracings = Lines.of(np.column_stack([60 + 0.4 * y + side * 0.3 * np.sin(y), y]) for side in (1, -1))
    dem = heights(ContourMap(Lines.of(*plane.contours()), faults=DrawnFaults.of(tracings)), grid)
    assert np.abs(dem - plane(*centres(grid)))[1:-1].max() < 1


def test_a_summit_ring_that_lies_between_the_nodes_still_counts():
    contours = Lines.of([ring(radius) for radius in (90, 60, 30, 0.8)], [100, 110, 120, 130])
    dem = heights(ContourMap(contours), Grid(0, 200, 4, 4, 50, 50))
    assert dem[24:26, 24:26].mean() == pytest.approx(130, abs=1)


def test_the_tip_of_a_block_with_no_data_takes_no_height_from_across_its_faults():
    walls = Lines.of([[(-9, 20), (60, 20)], [(2.5, -9), (47.5, 51)], [(27.3, 20), (30.9, 30.2)]])
    xy = np.mgrid[0.5:50:7, 0.5:50:7].reshape(2, -1).T
    xy = xy[np.hypot(*(xy - (28, 23)).T) > 7]
    dem = heights(
        ContourMap(points=Points(xy, xy[:, 0]), faults=DrawnFaults.of(walls)), grid := Grid(0, 50, 1, 1, 50, 50)
    )
    x, y = centres(grid)
    is_inside = (y > 20) & (x > 2.5 + (y + 9) * 0.75) & (x < 27.3 + (y - 20) * 3.6 / 10.2)
    assert is_inside.sum() > 5
    assert np.isnan(dem[is_inside]).all()
