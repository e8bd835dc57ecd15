"""A large lattice is solved only where its start misses the data."""

import numpy as np
import pytest
from scipy import ndimage

from ....algorithms.core.grid import Grid
from ....algorithms.core.progress import Progress
from ....algorithms.core.shapes import Lines, Points
from ....algorithms.gridding.contour_map import ContourMap
from ....algorithms.gridding.pipeline import Settings, grid_horizon
from ....algorithms.gridding.solver import least_squares, tile
from ....algorithms.synthetic import example_field
from ...support.maps import ring

FINE = Grid(0, 200, 0.2, 0.2, 1000, 1000)
DOME = Lines.of([ring(radius, count=2000) for radius in (95, 80, 60, 30)], [100, 110, 120, 130])


def heights(contour_map, grid, **settings):
    return grid_horizon(contour_map, grid, Settings(**settings), Progress()).heights


@pytest.fixture
def iterated(monkeypatch):
    """The number of nodes in each tile that is iterated on."""
    sizes = []

    def counting(terms, start, *others):
        sizes.append(start.size)
        return least_squares.Relaxation(terms, start, *others)

    monkeypatch.setattr(tile, "Relaxation", counting)
    return sizes


def test_a_smooth_map_needs_few_iterations_and_loses_nothing_by_that(iterated, monkeypatch):
    field = example_field()
    drawn, grid = field.contour_map(), field.grid(6)
    quick = heights(drawn, grid)
    assert sum(iterated) < grid.window.size / 4
    monkeypatch.setattr(tile, "MOST_PATCHED", -1)
    thorough = heights(drawn, grid)
    assert np.array_equal(np.isnan(quick), np.isnan(thorough))
    assert np.nanmax(np.abs(quick - thorough)) < 0.02 * field.interval
    assert np.nanstd(quick - thorough) < 0.0005 * field.interval


def test_detail_that_only_the_finest_lattice_can_hold_is_still_met():
    spots = Points([(100, 145), (100.5, 145), (101, 145)], [125, 126, 125])
    dem = heights(ContourMap(DOME, spots), FINE, point_error=0)
    assert ndimage.map_coordinates(dem, FINE.to_cells(spots.xy).T[::-1], order=1) == pytest.approx(spots.z, abs=0.02)


def test_every_cell_stays_on_its_own_side_of_the_contours():
    dem = heights(ContourMap(DOME), FINE)
    radius = np.hypot(*(np.mgrid[:1000, :1000] * 0.2 - 99.9))
    for level, edge in ((110, 80), (120, 60), (130, 30)):
        assert dem[radius < edge - 0.001].min() > level > dem[(radius > edge + 0.001) & (radius < 95)].max()
