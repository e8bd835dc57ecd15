"""Filling voids, against surfaces that a membrane reproduces."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ....algorithms.core.grid import Grid
from ....algorithms.core.progress import Progress
from ....algorithms.gridding import voids as filler
from ....algorithms.gridding import voids as membrane
from ....algorithms.gridding.voids import fill_voids


def saddle(rows, columns):
    """Each node is the mean of its neighbours."""
    row, column = np.indices((rows, columns))
    return 2000 + 0.5 * row + 0.003 * (column**2 - row**2)


@pytest.mark.parametrize("side", [1, 20, 300])
def test_a_hole_of_any_size_takes_the_harmonic_surface_in_a_few_iterations(side, monkeypatch):
    monkeypatch.setattr(membrane, "MOST_ITERATIONS", 12)
    truth = saddle(side + 9, side + 6)
    heights = truth.astype(np.float32)
    heights[3 : 3 + side, 2 : 2 + side] = np.nan
    fill_voids(heights, np.ones(heights.shape, bool))
    assert heights == pytest.approx(truth, abs=0.02)


def test_only_wanted_voids_with_a_rim_are_filled():
    heights = np.array([[1, np.nan, 3, np.nan, np.nan, np.nan, np.nan]])
    fill_voids(heights, np.array([[1, 1, 0, 1, 0, 1, 1]], bool))
    assert heights[0] == pytest.approx([1, 2, 3, 3, np.nan, np.nan, np.nan], nan_ok=True)


@given(st.integers(1, 120), st.integers(1, 120), st.floats(0, 1))
def test_filling_makes_no_peak_or_pit(rows, columns, share):
    random = np.random.default_rng([rows, columns])
    given_heights = np.where(random.random((rows, columns)) < share, np.nan, random.uniform(0, 100, (rows, columns)))
    given_heights[0, 0] = 50
    heights, is_void = given_heights.copy(), np.isnan(given_heights)
    fill_voids(heights, is_void)
    padded = np.pad(heights, 1, "edge")
    mean = (padded[2:, 1:-1] + padded[:-2, 1:-1] + padded[1:-1, 2:] + padded[1:-1, :-2]) / 4
    assert np.allclose(heights, np.where(is_void, mean, given_heights), atol=0.02)


@pytest.fixture(params=[1, 3, 7], ids="one in {}".format)
def fill_in_tiles(request, monkeypatch):
    """Fill 300 × 400 nodes as a far larger raster would be: through a coarse overview and many tiles."""
    monkeypatch.setattr(filler, "OVERVIEW_NODES", 300 * 400 / request.param**2 + 1)
    monkeypatch.setattr(filler, "TILE", 110)

    def fill(heights):
        grid, result = Grid(0, 0, 1, 1, *heights.shape), np.empty(heights.shape)
        voids = filler.VoidFiller(grid, lambda window: heights[window.within(grid.window)], None, 0, Progress())
        for strip in grid.window.strips(70_000):
            for window, values in voids.filled(strip):
                result[window.within(grid.window)] = values
        return result, voids

    return fill


def test_tiles_leave_no_seam(fill_in_tiles):
    truth = saddle(300, 400)
    row, column = np.indices(truth.shape)
    is_void = np.hypot(row - 150, column - 200) < 120
    result, filler = fill_in_tiles(np.where(is_void, np.nan, truth))
    error = result - truth
    assert (filler.in_holes, filler.in_open) == (is_void.sum(), 0)
    assert abs(error).max() < 4
    assert max(abs(np.diff(error, axis=axis)).max() for axis in (0, 1)) < 0.7  # the truth rises by up to 2.4 a node


def test_sea_reaches_the_coast_but_not_a_pond_behind_it(fill_in_tiles):
    row, column = np.indices((300, 400))
    is_sea = column < 100 + 20 * np.sin(row / 30)
    heights = np.where(is_sea, np.nan, 500.0)
    heights[47, 122] = heights[200:206, 50:] = np.nan  # a pond two nodes inland, and a fault zone that meets the sea
    result, _ = fill_in_tiles(heights)
    assert np.all(result[is_sea] == 0)
    assert result[47, 122] == 500
    assert result[200:206, 160:] == pytest.approx(500, abs=0.1)


@pytest.mark.parametrize(("width", "height"), [(4, 500), (18, 0)])
def test_a_strait_opens_a_basin_to_the_edge_but_a_fault_zone_does_not(fill_in_tiles, width, height):
    heights = np.full((300, 400), 500.0)
    heights[100:200, 150:250] = heights[147 : 147 + width, :150] = np.nan
    assert np.all(fill_in_tiles(heights)[0][100:200, 160:250] == height)
