"""Which ground a map covers, and what becomes of the rest and of the faults that reach it."""

import numpy as np
import pytest

import faultgrid

from ....algorithms.core.progress import Progress
from ....algorithms.core.shapes import Lines, Points
from ....algorithms.faults.drawn import DrawnFaults
from ....algorithms.gridding.contour_map import ContourMap
from ....algorithms.gridding.extent_and_pixel import Layout
from ...support.maps import SQUARE, Plane, block_contours, half, ring, side_of, two_blocks
from ...support.stacks import centres

SLOPE, OTHER = Plane(103, 0.31, 0.17), Plane(43, 0.31, 0.17)
ARMS = [(0, 0), (40, 0), (40, 200), (0, 200)], [(40, 0), (200, 0), (200, 40), (40, 40)]
DIAMOND = np.array([(100, 0), (200, 100), (100, 200), (0, 100)], float)


def gridded(lines=(), heights=(), faults=(), layout=1, **more):
    drawn = DrawnFaults.of(Lines.of(faults))
    horizon = faultgrid.grid(ContourMap(Lines.of(lines, heights), faults=drawn, **more), layout, progress=Progress())
    return horizon.heights, *centres(horizon.grid)


@pytest.mark.parametrize("pixel", [2, 0.5])
def test_the_bend_of_a_strip_is_empty_at_any_pixel_size(pixel):
    (lines, heights), (more, more_heights) = (SLOPE.contours(arm, 2) for arm in ARMS)
    z, x, y = gridded(lines + more, heights + more_heights, layout=Layout(pixel))
    assert np.isnan(z[(x > 52) & (y > 52)]).all()
    assert np.abs(z - SLOPE(x, y))[((x < 38) | (y < 38)) & (x < 190) & (y < 190)].max() < 0.01


def test_a_whole_sheet_is_mapped_into_its_corners_and_its_wide_valleys():
    fault = [(47, 0), (163, 200)]
    z, _, _ = gridded(*two_blocks(fault, SLOPE, Plane(42, 0.12, -0.26)), [fault])
    assert np.isfinite(z).all()


def test_a_turned_sheet_keeps_its_corners():
    turn = np.array([[np.cos(0.4), np.sin(0.4)], [-np.sin(0.4), np.cos(0.4)]])
    lines, heights = Plane(1, 0.2, 0.2).contours()
    z, _, _ = gridded([line @ turn for line in lines], heights, layout=Layout(1, (-80, 0, 190, 265), extrapolate=True))
    mapped = ContourMap(Lines.of([line @ turn for line in lines], heights)).mapped_ground.outline
    assert np.abs(mapped.xy[:, None] - SQUARE @ turn).sum(axis=2).min(axis=0).max() < 1
    assert np.isfinite(z).all()


def test_a_plain_between_hills_and_a_hole_in_the_map_are_kept():
    rings = [ring(radius, centre) for centre in ((20, 20), (180, 30), (100, 180)) for radius in (18, 12, 6)]
    z, x, y = gridded(rings, [10, 20, 30] * 3)
    assert np.isfinite(z[np.hypot(x - 100, y - 75) < 35]).all()
    assert np.isnan(z[(x < 30) & (y > 150)]).all()

    xy = np.mgrid[:201:4, :201:4].reshape(2, -1).T.astype(float)
    xy = xy[np.hypot(*(xy - 100).T) > 50]
    assert np.isfinite(gridded(points=Points(xy, SLOPE(*xy.T)))[0]).all()


@pytest.mark.parametrize("lines", [range(0, 201, 50), [*range(0, 100, 10), 150, 200]], ids=["even", "infilled"])
def test_the_ground_between_survey_lines_is_mapped(lines):
    xy = np.stack(np.meshgrid(lines, np.arange(201.0)), axis=-1).reshape(-1, 2)
    assert np.isfinite(gridded(points=Points(xy, SLOPE(*xy.T)))[0]).all()


@pytest.mark.parametrize("short", [0, 3])
def test_a_fault_that_reaches_the_outline_keeps_its_throw(short):
    fault = np.array([(60, 40), (130, 170)], float)
    drawn = fault + short * np.array([[0.47, 0.88], [-0.47, -0.88]])
    z, x, y = gridded(*block_contours((SLOPE, half(fault, 1, DIAMOND)), (OTHER, half(fault, -1, DIAMOND))), [drawn])
    side = side_of(fault, x, y)
    assert np.nanmax(np.abs(z - np.where(side > 0, SLOPE(x, y), OTHER(x, y)))[np.abs(side) > 0.5]) < 0.5
    assert np.isnan(z[np.abs(x - 100) + np.abs(y - 100) > 104]).all()


def test_ground_beyond_a_bounding_fault_is_empty_unless_it_is_asked_for():
    fault = [(60, 40), (130, 170)]
    contours = SLOPE.contours(half(fault, 1, DIAMOND), 5)
    z, x, y = gridded(*contours, [fault])
    assert np.isnan(z[side_of(fault, x, y) < -1]).all()
    whole, x, y = gridded(*contours, [fault], Layout(1, (0, 0, 200, 200)))
    assert np.isfinite(whole).all()
    assert min(contours[1]) - 5 < whole.min() < whole.max() < max(contours[1]) + 5


def test_a_mapped_block_without_data_stays_empty_though_the_ground_round_the_map_is_filled():
    faults = [(60, 40), (60, 160)], [(140, 40), (140, 160)]
    west, east = half(faults[0], 1, DIAMOND), half(faults[1], -1, DIAMOND)
    z, x, y = gridded(*block_contours((SLOPE, west), (OTHER, east)), faults, Layout(1, (0, 0, 200, 200)))
    assert np.isnan(z[(np.abs(x - 100) < 38) & (np.abs(y - 100) < 45)]).all()
    assert np.isfinite(z[np.abs(x - 100) > 42]).all()


def test_every_pixel_that_holds_data_has_a_height_on_a_coarse_grid():
    rings = Lines.of([ring(radius) for radius in (97, 60, 20)], [10, 20, 30])
    horizon = faultgrid.grid(ContourMap(rings), 7, progress=Progress())
    column, row = np.rint(horizon.grid.to_cells(rings.xy)).astype(np.int64).clip(0, horizon.grid.rows - 1).T
    assert np.isfinite(horizon.heights[row, column]).all()


def test_a_model_keeps_the_block_that_a_stated_throw_maps():
    fault = [(47, 0), (163, 200)]
    faults = DrawnFaults.of(Lines.of([fault]), "A", throws=30)
    contour_map = ContourMap(Lines.of(*SLOPE.contours(half(fault, 1))), faults=faults)
    (horizon,) = faultgrid.build_model({"Top": contour_map}, 2, progress=Progress()).horizons
    assert np.array_equal(
        np.isnan(horizon.heights), np.isnan(faultgrid.grid(contour_map, 2, progress=Progress()).heights)
    )
    assert np.isfinite(horizon.heights[side_of(fault, *centres(horizon.grid)) < -1]).all()


def test_one_well_and_a_stated_throw_make_two_levels():
    faults = DrawnFaults.of(Lines.of([[(100, -10), (100, 210)]]), throws=20)
    contour_map = ContourMap(points=Points([(50, 100)], [5]), faults=faults)
    z = faultgrid.grid(contour_map, Layout(2, (0, 0, 200, 200)), progress=Progress()).heights
    assert z[50, 49] - z[50, 50] == pytest.approx(20, abs=0.5)
