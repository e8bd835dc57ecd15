"""Breaklines, streams and lakes."""

import numpy as np
import pytest
from qgis.core import QgsProcessingException

from ...support.layers import line_layer, point_layer, polygon_layer
from ...support.maps import Plane, ring

GROUND = Plane(103, 0.02, 0.2)


def test_an_embankment_keeps_its_edges(grid):
    def across(x, y):
        return x - 90 - 0.1 * y

    def truth(x, y):
        return GROUND(x, y) + np.interp(across(x, y), [-12, -4, 4, 12], [0, 5, 5, 0])

    edges = [[(x, y, truth(x, y)) for y in (0, 200) for x in [90 + 0.1 * y + offset]] for offset in (-12, -4, 4, 12)]
    west, east = [(0, 0), (78, 0), (98, 200), (0, 200)], [(102, 0), (200, 0), (200, 200), (122, 200)]
    (lines, heights), (more, more_heights) = GROUND.contours(west), GROUND.contours(east)
    dem = grid(lines + more, heights + more_heights, BREAKLINES=line_layer(edges))
    assert np.abs(dem.z - truth(dem.x, dem.y)).max() < 0.05


def test_breaklines_without_heights_are_refused(grid):
    with pytest.raises(QgsProcessingException, match="Breakline 1 has no heights"):
        grid(*GROUND.contours(), BREAKLINES=line_layer([[(0, 0), (9, 9)]]))


@pytest.mark.parametrize("level", [123.0, None])
def test_a_lake_is_level_at_its_given_or_estimated_height(grid, level):
    lakes = polygon_layer([ring(10, (100, 90))], level=[level])
    dem = grid(*GROUND.contours(), LAKES=lakes, LAKE_HEIGHT_FIELD="level")
    from_centre = np.hypot(dem.x - 100, dem.y - 90)
    assert np.ptp(dem.z[from_centre < 9.9]) < 0.001
    assert dem.z[110, 100] == pytest.approx(123, abs=0.05)
    assert np.abs(dem.z[from_centre < 11] - 123).max() < 0.6  # the shore meets the water


@pytest.mark.parametrize("way", [1, -1], ids=["drawn downstream", "drawn upstream"])
def test_a_stream_only_falls_and_lies_in_the_valley_floor(grid, way):
    valleys = [[(0, y - 50), (100.5, y), (200, y - 50)] for y in (20, 80, 140, 200)]
    stream = [(100.5, 199.5), (100.5, 0.5)][::way]
    hump = point_layer([(100.5, 110.5, 119.0)])
    dem = grid(valleys, [100, 110, 120, 130], STREAMS=line_layer([stream]), POINTS=hump)
    assert (np.diff(dem.z[:, 100]) <= 0).all()
    assert (dem.z[:, 100] <= np.minimum(dem.z[:, 99], dem.z[:, 101]))[:-1].all()
    assert dem.z[150, 100] == pytest.approx(105, abs=0.2)


def test_a_tributary_falls_to_its_junction(grid):
    streams = [
        [(100.5, 0.5), (100.5, 100.5), (100.5, 199.5)],
        [(30.5, 170.5), (100.5, 100.5)],
        [(100.5, 60.5), (110.5, 61.5)],
    ]
    dem = grid(*GROUND.contours(), STREAMS=line_layer(streams))
    assert (np.diff(dem.z[np.arange(29, 100), np.arange(30, 101)]) <= 0).all()
    assert (np.diff(dem.z[:, 100]) <= 0).all()
    assert np.abs(dem.z - GROUND(dem.x, dem.y)).max() < 1.5


def test_a_closed_hollow_is_kept(grid):
    dem = grid([ring(80), ring(55), ring(25)], [120, 110, 100])
    assert dem.z[100, 100] < 99


@pytest.mark.parametrize("others", [0, 5])
def test_a_reach_that_crosses_no_contour_is_level_unless_the_streams_are_all_drawn_downstream(grid, others):
    contours = [[(0, y), (200, y)] for y in (0, 100, 200)]
    streams = [
        [(20.5, 49.5), (20.5, 50.5), (30.5, 50.5)],
        *([(x, 190), (x, 10)] for x in np.arange(others) * 20 + 90.5),
    ]
    streams += [] if others else [[(90.5, 190), (90.5, 10)]]
    dem = grid(contours, [100, 110, 120], STREAMS=line_layer(streams))
    reach = dem.z[[150, *[149] * 11], [20, *range(20, 31)]]
    assert (np.diff(reach) <= 0).all()
    assert others or np.ptp(reach) == 0
