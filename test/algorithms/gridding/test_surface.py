"""What must hold for any map: known truth, the band promise, and invariance under changes that mean nothing."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from ....algorithms.core.grid import Grid
from ....algorithms.core.progress import Progress
from ....algorithms.core.shapes import Lines, Points
from ....algorithms.faults.drawn import DrawnFaults
from ....algorithms.gridding.contour_map import ContourMap
from ....algorithms.gridding.pipeline import Method, Settings, grid_horizon
from ....algorithms.synthetic import random_field
from ...support import grounds
from ...support.maps import SIZE, Plane, contours_of, half, keep_vertices, side_of, two_blocks
from ...support.stacks import centres

INTERVAL = 10
FEW = settings(max_examples=5)


def heights(contour_map, grid, threads=1, **options):
    return grid_horizon(contour_map, grid, Settings(**options), Progress(threads=threads)).heights


def rms(values):
    return np.sqrt(np.nanmean(np.square(values)))


@cache
def faulted():
    """A generated field with a stated throw on one fault, its grid, and its DEM."""
    field = random_field(3, wells=5)
    contour_map, grid = field.contour_map(), field.grid(50)
    throws = np.where(np.arange(len(contour_map.faults)) == 0, 25, np.nan)
    contour_map = replace(contour_map, faults=replace(contour_map.faults, throws=throws))
    return contour_map, grid, heights(contour_map, grid)


def rugged():
    ground = grounds.rugged()
    return ground.contour_map.contours, ground.grid, ground.truth


def changed(contour_map, move=lambda xy: xy, lift=0, throw_sign=1):
    contours, points, faults = contour_map.contours, contour_map.points, contour_map.faults
    return ContourMap(
        replace(contours, xy=move(contours.xy), z=contours.z + lift),
        replace(points, xy=move(points.xy), z=points.z + lift),
        replace(faults, lines=replace(faults.lines, xy=move(faults.lines.xy)), throws=faults.throws * throw_sign),
    )


def assert_same(first, second, tolerance=0.005 * INTERVAL):
    assert np.array_equal(np.isnan(first), np.isnan(second))
    assert np.nanmax(np.abs(first - second)) < tolerance


@FEW
@given(st.floats(-4e7, 4e7), st.floats(-1e7, 1e7), st.floats(1e-3, 1e2), st.floats(-5000, 5000))
def test_moving_rescaling_or_lifting_a_map_changes_nothing_else(east, north, scale, lift):
    contour_map, grid, dem = faulted()
    corner, pixel = np.array([grid.west, grid.north]), grid.pixel_width * scale
    moved = changed(contour_map, lambda xy: (xy - corner) * scale + (east, north), lift)
    assert_same(heights(moved, Grid(east, north, pixel, pixel, grid.rows, grid.columns)) - lift, dem)


@FEW
@given(st.integers(0, 2**32))
def test_the_order_and_direction_of_lines_do_not_matter_except_to_the_sign_of_a_throw(seed):
    contour_map, grid, dem = faulted()
    generator = np.random.default_rng(seed)

    def shuffled(lines):
        order, ways = generator.permutation(len(lines)), generator.choice([1, -1], len(lines))
        parts = list(lines)
        return Lines.of([parts[line][::way] for line, way in zip(order, ways)], lines.heights[order]), order, ways

    faults, (lines, order, ways) = contour_map.faults, shuffled(contour_map.faults.lines)
    faults = DrawnFaults.of(lines, faults.names[order], throws=faults.throws[order] * ways)
    assert_same(heights(replace(contour_map, contours=shuffled(contour_map.contours)[0], faults=faults), grid), dem)


@pytest.mark.parametrize("axis", [0, 1])
def test_a_mirrored_map_gives_nearly_the_mirrored_surface(axis):
    contour_map, grid, dem = faulted()
    flip, middle = np.where(np.arange(2) == axis, -1, 1), np.reshape(grid.extent, (2, 2)).mean(axis=0)
    mirrored = heights(changed(contour_map, lambda xy: middle + flip * (xy - middle), throw_sign=-1), grid)
    # The coarse lattices start from one corner, so they meet a mirrored map differently.
    assert rms(np.flip(mirrored, 1 - axis) - dem) < 0.02 * INTERVAL


def test_the_number_of_threads_changes_nothing_and_tiles_leave_no_seam():
    field = random_field(1)
    contour_map, grid = field.contour_map(interval=INTERVAL), field.grid(8)
    dem = heights(contour_map, grid)
    assert np.array_equal(dem, heights(contour_map, grid, threads=3), equal_nan=True)
    error = dem - field.truth(grid)
    assert rms(error) < 0.02 * INTERVAL
    for kinks in (np.diff(error, 2, axis=0).T, np.diff(error, 2, axis=1)):
        along_lanes = np.nanmedian(np.abs(kinks), axis=0)
        assert (along_lanes / ndimage.median_filter(along_lanes, 21))[10:-10].max() < 2


slopes = st.tuples(st.floats(0.2, 1), st.floats(0, 2 * np.pi)).map(lambda s: (s[0] * np.cos(s[1]), s[0] * np.sin(s[1])))


@given(st.floats(0, np.pi), st.floats(-25, 25), slopes, slopes, st.floats(-300, 300), st.integers(40, 90))
def test_any_two_planes_come_back_in_every_cell(angle, offset, left_slope, right_slope, throw, cells):
    along = np.array([np.cos(angle), np.sin(angle)])
    fault = SIZE / 2 + offset * along[::-1] * (1, -1) + np.outer([-SIZE, SIZE], along)
    left, right = Plane(1003, *left_slope), Plane(1003 + throw, *right_slope)
    grid = Grid(0, SIZE, SIZE / cells, SIZE / cells, cells, cells)
    contours = Lines.of(*two_blocks(fault, left, right))
    dem, (x, y) = heights(ContourMap(contours, faults=DrawnFaults.of(Lines.of([fault]))), grid), centres(grid)
    side = side_of(fault, x, y)
    assert np.abs(dem - np.where(side > 0, left(x, y), right(x, y)))[np.abs(side) > 1e-4].max() < 0.01 * INTERVAL


@pytest.mark.parametrize(("rows", "columns"), [(1, 2), (2, 1), (2, 2), (1, 900), (3, 700), (5, 5)])
def test_any_shape_of_grid_works(rows, columns):
    plane, fault = Plane(103, 0.31, 0.17), [(47, -10), (163, 210)]
    contour_map = ContourMap(Lines.of(*two_blocks(fault, plane, plane)), faults=DrawnFaults.of(Lines.of([fault])))
    pixel = 100 / max(rows, columns, 10)
    grid = Grid(20, 150, pixel, pixel, rows, columns)
    assert np.abs(heights(contour_map, grid) - plane(*centres(grid))).max() < 0.01 * INTERVAL


def test_a_window_of_rugged_ground_agrees_with_the_whole():
    contours, _, _ = rugged()
    whole = heights(ContourMap(contours), Grid(0, 150, 0.25, 0.25, 600, 720))
    window = heights(ContourMap(contours), Grid(170, 140, 0.25, 0.25, 40, 30))
    assert np.abs(window - whole[40:80, 680:710]).max() < 0.001 * INTERVAL


def test_a_tiny_window_sees_wells_far_outside_it():
    plane, xy = Plane(103, 0.031, 0.017), np.array([(0, 0), (9000, 100), (200, 8000), (7000, 9000)], float)
    grid = Grid(4000, 4000, 0.05, 0.05, 40, 40)
    dem = heights(ContourMap(points=Points(xy, plane(*xy.T), np.arange(4))), grid)
    assert np.abs(dem - plane(*centres(grid))).max() < 0.01


def test_a_block_whose_only_contour_is_in_a_thin_tip_starts_from_its_own_height():
    walls = [(100, -5), (100, 205)], [(100, 10), (130, 205)]
    outer = [
        Plane(103, 0.3, 0.1).contours(polygon)
        for polygon in (half(walls[0], 1), half(walls[1], -1, half(walls[0], -1)))
    ]
    contours = Lines.of([*outer[0][0], *outer[1][0], [(100, 25), (102.3, 25)]], [*outer[0][1], *outer[1][1], 500])
    dem = heights(ContourMap(contours, faults=DrawnFaults.of(Lines.of(walls))), Grid(0, SIZE, 0.5, 0.5, 400, 400))
    assert 500 < dem[:100, 205:235].min() < dem[:100, 205:235].max() < 510  # it rises north, as its neighbours do


def test_the_patents_smoothing_takes_the_creases_out_of_its_average_and_gains_by_that():
    contours, grid, truth = rugged()
    start, smoothed = (
        heights(ContourMap(contours), grid, method=each) for each in (Method.TWO_NEAREST, Method.TWO_NEAREST_SMOOTHED)
    )
    assert rms(ndimage.laplace(smoothed - truth)) < 0.7 * rms(ndimage.laplace(start - truth))
    assert rms(smoothed - truth) < 0.85 * rms(start - truth)


def test_rugged_ground_stays_in_its_bands_and_gains_from_them():
    contours, grid, truth = rugged()
    dem, plain = heights(ContourMap(contours), grid), heights(ContourMap(contours), grid, use_bands=False)
    band, true_band = (z // INTERVAL for z in (dem.astype(float), truth))
    assert np.mean(band == true_band) >= 0.999
    assert len(contours_of(dem, grid, INTERVAL)) <= len(contours)  # no invented hills or pits
    assert rms(dem - truth) < 0.9 * rms(plain - truth)


@pytest.mark.parametrize("flaw", ["label gaps", "a level left out", "an empty margin"])
def test_bands_do_no_harm_on_an_untidy_map(flaw):
    contours, grid, truth = rugged()
    is_kept = {
        "label gaps": contours.travel % 60 > 6,
        "a level left out": np.abs(contours.z - 500) > 1,
        "an empty margin": np.hypot(*(contours.xy - (90, 75)).T) < 60,
    }[flaw]
    untidy = ContourMap(keep_vertices(contours, is_kept))
    x, y = centres(grid)
    is_mapped = np.hypot(x - 90, y - 75) < (60 if flaw == "an empty margin" else np.inf)
    with_bands, without = (rms((heights(untidy, grid, use_bands=use) - truth)[is_mapped]) for use in (True, False))
    assert with_bands <= without


def test_spot_heights_are_met_on_rugged_ground():
    contours, grid, truth = rugged()
    cells = np.random.default_rng(1).uniform(1, 148, (60, 2))
    z = ndimage.map_coordinates(truth, cells.T[::-1], order=1)
    dem = heights(ContourMap(contours, Points(grid.to_map(cells), z, np.arange(60))), grid)
    assert np.abs(ndimage.map_coordinates(dem, cells.T[::-1], order=1) - z).max() < 0.01 * INTERVAL
