"""Wells, picks and soundings: noise, bad picks, faults, bounds and the error map, against known ground."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

import faultgrid

from ....algorithms.core.grid import Extent, Grid
from ....algorithms.core.messages import FaultGridError
from ....algorithms.core.progress import Progress
from ....algorithms.core.shapes import Lines, Points
from ....algorithms.faults.drawn import DrawnFaults
from ....algorithms.gridding.constraints.bounds import Bounds
from ....algorithms.gridding.constraints.breaklines import Breaklines
from ....algorithms.gridding.contour_map import ContourMap
from ....algorithms.gridding.kriging.unknown_throw import UnknownThrow
from ....algorithms.gridding.pipeline import Method, Settings
from ....algorithms.synthetic import random_field
from ...support import grounds
from ...support.maps import Plane, ring
from ...support.stacks import centres

GRID = Grid(0, 200, 1, 1, 200, 200)
X, Y = centres(GRID)
PLANE = Plane(-2000, 0.4, 0.2)
LATTICE = np.mgrid[4:200:48, 4:200:48].reshape(2, -1).T.astype(float)


def dome(x, y):
    return 100 + 60 * np.exp(-((x - 110) ** 2 + (y - 90) ** 2) / 60**2)


def at_random(count, seed=0):
    return np.random.default_rng(seed).uniform(1, 199, (count, 2))


def along_lines(count, apart):
    across, along = np.meshgrid(np.linspace(1, 199, count), np.arange(1, 199, apart))
    return np.column_stack([across.ravel(), along.ravel()])


def rough_ground(seed=0):
    noise = np.random.default_rng(seed).normal(size=X.shape)
    heights = sum(size**1.5 * ndimage.gaussian_filter(noise, size) for size in (1, 2, 4, 8, 16, 32))
    return lambda x, y: ndimage.map_coordinates(heights, [199.5 - y, x - 0.5], order=1, mode="nearest")


def gridded(points, grid=GRID, settings=None, **more):
    """Return the horizon, with its `log`, `warnings` and any `error`."""
    log, warnings = [], []
    drawn = ContourMap(points=points, **more)
    network, strips = faultgrid.grid_in_strips(drawn, grid, settings, progress=Progress(log.append, warnings.append))
    strips = list(strips)
    horizon = faultgrid.Horizon("", grid, np.vstack([strip.heights for strip in strips]), network)
    horizon.log, horizon.warnings = " ".join(log), " ".join(warnings)
    horizon.error = None if strips[0].error is None else np.vstack([strip.error for strip in strips])
    return horizon


def picked(ground, xy, noise=0.0):
    return Points(xy, ground(*xy.T) + np.random.default_rng(1).normal(0, noise, len(xy)))


def rms(values):
    return np.sqrt(np.nanmean(np.square(values)))


@pytest.mark.parametrize("ground", [dome, rough_ground()], ids=["smooth", "rough"])
@pytest.mark.parametrize("count", [12, 60, 700])
def test_clean_points_are_honoured(ground, count):
    points = picked(ground, at_random(count))
    dem = gridded(points)
    assert "no noise" in dem.log
    assert rms(dem.sample(points.xy) - points.z) < 0.002 * np.ptp(points.z)


def test_a_survey_with_a_clean_point_in_every_pixel_is_honoured():
    ground = rough_ground()
    dem = gridded(picked(ground, np.column_stack([X.ravel(), Y.ravel()])))
    assert np.abs(dem.heights - ground(X, Y)).max() < 0.001 * np.ptp(dem.heights)


@pytest.mark.parametrize(
    ("xy", "limit"),
    [(at_random(300), 0.5), (along_lines(7, 1), 0.4), (at_random(20_000), 0.15), (along_lines(9, 0.2), 0.4)],
    ids=["wells", "lines", "a survey", "a survey along lines"],
)
def test_noise_is_measured_and_averaged(xy, limit):
    dem = gridded(picked(dome, xy, noise=1))
    assert float(re.search(r"scatter by about ([\d.]+)", dem.log)[1]) == pytest.approx(1, abs=0.15)
    assert rms(dem.heights - dome(X, Y)) < limit
    assert not dem.warnings


def test_a_stated_point_error_overrules_the_points_own_evidence():
    noisy, clean = (picked(dome, at_random(150), noise) for noise in (1, 0))
    assert rms(gridded(noisy, settings=Settings(point_error=0)).sample(noisy.xy) - noisy.z) < 0.05
    assert 0.2 < rms(gridded(clean, settings=Settings(point_error=3)).sample(clean.xy) - clean.z) < 3


@pytest.mark.parametrize("places", [LATTICE, at_random(900), at_random(9000)], ids=["25", "900", "a survey"])
def test_a_bad_pick_is_named_and_spoils_only_its_own_neighbourhood(places):
    points = picked(PLANE, places)
    points.z[12] += 500
    dem, nearest = gridded(points), np.sort(np.hypot(*(places - places[12]).T))[1]
    is_far = np.hypot(X - places[12, 0], Y - places[12, 1]) > nearest / 2
    assert np.abs(dem.heights - PLANE(X, Y))[is_far].max() < 0.1
    assert "Check 1 point at odds with those round about: 12 at" in dem.warnings


def test_an_odd_pick_is_still_met_but_not_across_a_fault():
    points, fault = picked(PLANE, LATTICE), DrawnFaults.of(Lines.of([[(106, -5), (106, 205)]]))
    points.z[12] += 50
    dem = gridded(points, faults=fault)
    assert dem.sample([(100, 100)]) == pytest.approx(PLANE(100, 100) + 50, abs=0.5)
    assert np.abs(dem.heights - PLANE(X, Y))[X > 106].max() < 0.1


@pytest.mark.parametrize("count", [5, 25])
def test_twins_raise_no_hill_and_are_named(count):
    places = LATTICE if count == 25 else LATTICE[[0, 4, 12, 20, 24]]
    points = picked(PLANE, np.vstack([places, (100.1, 100)]))
    points.z[-1] += 10
    dem = gridded(points)
    assert np.abs(dem.heights - PLANE(X, Y)).max() < 10
    assert re.search(rf"\b{count // 2}\b", dem.warnings)
    assert re.search(rf"\b{count}\b", dem.warnings)


def test_near_spot_heights_on_a_slope_that_the_contours_show_are_no_twins():
    lines = [[(x, 0), (x, 200)] for x in range(0, 201, 10)]
    contours = Lines.of(lines, [abs(rank % 4 - 2) * 10 for rank in range(len(lines))])
    places = np.array([(103.5, 100), (106.5, 100), (25, 20), (25, 180), (185, 20), (185, 180), (25, 100), (185, 100)])
    spots = Points(places, places[:, 0] % 20)
    dem = gridded(spots, contours=contours)
    assert not dem.warnings
    assert dem.sample(spots.xy) == pytest.approx(spots.z, abs=0.02)


def test_near_points_either_side_of_a_fault_are_no_twins():
    places = np.vstack([LATTICE[[0, 4, 20, 24]], (99, 100), (101, 100)])
    points = Points(places, PLANE(*places.T) - 30 * (places[:, 0] > 100))
    dem = gridded(points, faults=DrawnFaults.of(Lines.of([[(100, -5), (100, 205)]])))
    assert not dem.warnings
    assert np.abs(dem.heights - PLANE(X, Y) + 30 * (X > 100)).max() < 1


def test_spot_heights_among_contours_are_honoured_and_a_noisy_cluster_is_averaged():
    plane, contours = Plane(0, 0.2, 0), Lines.of(*Plane(0, 0.2, 0).contours())
    spots, cluster = Points([(70, 30), (130, 170)], [17, 23]), picked(plane, at_random(25) / 25 + (121, 60), noise=0.5)
    dem = gridded(Points.joined(spots, cluster), contours=contours)
    assert dem.sample(spots.xy) == pytest.approx(spots.z, abs=0.02)
    assert rms(dem.sample(cluster.xy) - plane(*cluster.xy.T)) < 0.3


def test_a_well_far_off_its_contours_is_named_and_leaves_them_alone():
    dem = gridded(Points([(88, 100)], [0], [7]), contours=Lines.of(*PLANE.contours()))
    assert "Point 7 has the height 0" in dem.warnings
    assert np.abs(dem.heights - PLANE(X, Y))[np.hypot(X - 88, Y - 100) > 15].max() < 0.1


@pytest.mark.parametrize(("count", "limit"), [(2500, 0.09), (20_000, 0.03)])
def test_a_sharp_feature_that_several_noisy_points_show_is_kept(count, limit):
    def shoal(x, y):
        return -20 + 5 * np.exp(-((x - 100) ** 2 + (y - 100) ** 2) / 25)

    points = picked(shoal, np.vstack([at_random(count), (100, 100)]), noise=0.1)
    dem = gridded(points)
    assert dem.sample([(100, 100)]) == pytest.approx(-15, abs=0.6)
    assert rms((dem.heights + 20)[:60]) < limit


def test_patches_leave_no_seam():
    dem = gridded(picked(dome, at_random(2000), noise=1)).heights - dome(X, Y)
    kinks = np.abs(np.diff(dem, 2, axis=0))
    assert kinks.max() < 0.05


def test_three_wells_nearly_in_a_row_set_no_steep_plane():
    dem = gridded(Points([(10, 100), (100, 102), (190, 100)], [100, 112, 104]))
    assert 95 < dem.heights.min() < dem.heights.max() < 117


def test_exact_points_between_breaklines_are_honoured():
    bank = Lines.sloping([[(x, 0, z), (x, 200, z)] for x, z in ((90, 0), (96, 6), (104, 6), (110, 0))])
    points = picked(lambda x, _: np.interp(x, (90, 96, 104, 110), (0, 6, 6, 0)), at_random(400))
    dem = gridded(points, constraints=[Breaklines(bank)])
    assert not dem.warnings
    assert np.abs(dem.heights - np.interp(X, (90, 96, 104, 110), (0, 6, 6, 0))).max() < 0.2


def test_points_below_a_minimum_raise_no_ring():
    dem = gridded(picked(lambda x, y: dome(x, y) - 115, at_random(150)), constraints=[Bounds(0)])
    assert dem.heights[dome(X, Y) < 108].max() < 0.05


def test_ship_tracks_that_disagree_stay_within_their_range():
    ground, generator = rough_ground(), np.random.default_rng(2)
    ends = generator.uniform(1, 199, (14, 2, 2))
    tracks = [np.linspace(*pair, 600) for pair in ends]
    points = Points(np.vstack(tracks), np.concatenate([ground(*xy.T) + generator.normal(0, 2) for xy in tracks]))
    dem, room = gridded(points), 0.1 * np.ptp(points.z)
    assert points.z.min() - room < dem.heights.min() < dem.heights.max() < points.z.max() + room
    assert rms((dem.heights - ground(X, Y))[40:160, 40:160]) < 0.6 * ground(X, Y).std()


def test_far_from_the_points_the_surface_levels_off_without_a_crease():
    profile = (
        gridded(picked(lambda x, y: PLANE(x, y) + (y - 20) ** 2 / 100, LATTICE / 5), Grid(0, 40, 1, 1, 40, 400))
        .heights[20]
        .astype(float)
    )
    assert np.diff(profile)[:40] == pytest.approx(0.4, abs=0.01)
    assert np.abs(np.diff(profile)[150:]).max() < 0.01
    assert np.abs(np.diff(profile, 2)).max() < 0.05


def test_thicknesses_hardly_go_below_zero_and_never_with_a_minimum():
    lens = picked(lambda x, y: np.maximum(dome(x, y) - 125, 0), at_random(40))
    assert gridded(lens).heights.min() > -0.02 * lens.z.max()
    assert gridded(lens, constraints=[Bounds(0)]).heights.min() == 0


@pytest.mark.parametrize("sign", [1, -1], ids=["minimum", "maximum"])
def test_the_plate_comes_to_rest_on_a_bound_without_a_crease(sign):
    pit = ContourMap(Lines.of([ring(radius) for radius in (95, 85, 75)], sign * np.array([30, 20, 10])))
    plate = Settings(tension=0, use_bands=False)
    free = faultgrid.grid(pit, GRID, plate).heights[100]
    bounded = faultgrid.grid(
        replace(pit, constraints=[Bounds(0) if sign > 0 else Bounds(maximum=0)]), GRID, plate
    ).heights[100]
    clipped = np.maximum(sign * free, 0)
    assert 0.01 > (sign * bounded).min() >= 0 > (sign * free).min() + 10
    assert np.abs(np.diff(bounded, 2)).max() < np.abs(np.diff(clipped, 2)).max() / 3


def test_data_beyond_a_bound_are_named():
    points = Points([(0, 0), (200, 0), (0, 200)], [5, -2, 9], [1, 2, 3])
    assert "short of point 2, such as -2" in gridded(points, constraints=[Bounds(0)]).warnings


def test_bad_settings_are_refused():
    for refused in (lambda: Bounds(3, 3), lambda: Settings(point_error=-1)):
        with pytest.raises(FaultGridError):
            refused()
    with pytest.raises(FaultGridError, match="Only the Smooth method"):
        gridded(picked(PLANE, LATTICE), settings=Settings(Method.QUADRANTS, with_error=True))


def test_the_order_of_the_points_makes_no_difference():
    points = picked(rough_ground(), at_random(500), noise=0.3)
    assert gridded(points).heights == pytest.approx(gridded(points.take(np.arange(500)[::-1])).heights, abs=0.1)


def test_unknown_throw_tears_the_ground_along_a_curved_fault_and_nowhere_else():
    along = np.linspace(20, 180, 200)
    fault = np.column_stack([along, 100 + 20 * np.sin(along / 9)])
    throw = UnknownThrow(Lines.of([fault]), Extent(0, 0, 200, 200))

    def parting(xy, step):
        moves = throw.moves(xy + step) - throw.moves(xy - step)
        return np.sqrt(np.abs(np.einsum("ij,ji->i", moves, throw.likely_with(moves))))

    across = parting((fault[1:] + fault[:-1]) / 2, np.array([0, 1e-4]))
    assert across[99] > 0.3 > 3 * max(across[0], across[-1])
    beside = np.vstack([fault + np.array([0, apart]) for apart in (-3, -0.5, 0.5, 3)])
    assert parting(beside, np.array([0, 1e-4])).max() < 1e-3


# The limits are about a tenth above the errors. Kriging without the faults has 8 and 5.
@pytest.mark.parametrize(("wells", "noise", "limit"), [(200, 0, 2.4), (200, 2, 3.2), (1000, 0, 0.5)])
def test_wells_on_a_faulted_field(wells, noise, limit):
    field = random_field(11)
    grid, xy = field.grid(20), np.random.default_rng(11).uniform(field.extent[:2], field.extent[2:], (wells, 2))
    points = picked(lambda *_: field.height(xy), xy, noise)
    dem = gridded(points, grid, Settings(with_error=True), faults=field.contour_map(interval=1000).faults)
    misses = np.abs(dem.heights - field.truth(grid))
    assert rms(misses) < limit
    assert "odds" not in dem.warnings
    tenths = np.array_split(misses[np.isfinite(misses)][np.argsort(dem.error[np.isfinite(misses)])], 10)
    assert rms(tenths[-1]) > 3 * rms(tenths[0])


@pytest.mark.parametrize("count", [400, 8000])
def test_the_error_of_points_holds_nine_in_ten_new_ones(count):
    ground = rough_ground()
    dem = gridded(picked(ground, at_random(count), noise=0.2), settings=Settings(with_error=True))
    new = ground(X, Y) + np.random.default_rng(5).normal(0, 0.2, X.shape)
    assert 0.83 < np.mean(np.abs(dem.heights - new) < 1.645 * dem.error) < 0.97


@pytest.mark.parametrize("ground", [grounds.rugged, grounds.with_label_gaps, grounds.faulted_with_gaps])
def test_the_error_of_contours_holds_about_nine_tenths_of_the_truth(ground):
    drawn, grid, truth = ground()
    dem = gridded(Points(), grid, Settings(with_error=True), contours=drawn.contours, faults=drawn.faults)
    assert np.array_equal(np.isnan(dem.error), np.isnan(dem.heights))
    assert 0.8 < np.mean((np.abs(dem.heights - truth) < 1.645 * dem.error)[np.isfinite(dem.heights - truth)]) < 0.98


def test_the_error_grows_far_from_data_and_is_next_to_nothing_at_a_clean_well():
    wide, settings = Grid(0, 200, 1, 1, 200, 400), Settings(with_error=True)
    points = picked(rough_ground(), np.floor(at_random(60)) + 0.5)
    hill = Lines.of([ring(radius) for radius in (90, 60, 30)], [10, 20, 30])
    for dem in (gridded(Points(), wide, settings, contours=hill), wells := gridded(points, wide, settings)):
        assert dem.error[100, 390] > 1.3 * dem.error[100, 250] > 2 * np.median(dem.error[50:150, 50:150])
    assert wells.with_heights(wells.error).sample(points.xy).max() < 0.1 * np.median(wells.error[:, :200])


def ditched(x, y):
    return dome(x, y) / 20 + np.interp(y - 100 - 15 * np.sin(x / 50), [-3, -1, 1, 3], [0, -1.2, -1.2, 0])


@pytest.mark.parametrize(("count", "apart", "offsets"), [(100, 20, [-6, -3, -1, 1, 3, 6]), (200, 12, [-3, 0, 3])])
def test_sections_across_a_ditch_are_no_noise(count, apart, offsets):
    x = np.arange(5.0, 200, apart).repeat(len(offsets))
    sections = np.column_stack([x, 100 + 15 * np.sin(x / 50) + np.resize(offsets, len(x))])
    points = picked(ditched, np.vstack([at_random(count), sections]), noise=0.015)
    dem = gridded(points)
    assert np.abs(dem.sample(points.xy) - points.z).max() < 0.1
    assert rms((dem.heights - ditched(X, Y))[np.abs(Y - 100) > 40]) < 0.1


@pytest.mark.parametrize("xy", [at_random(150, 3) / 6 + 80, along_lines(1, 1.5) + 2], ids=["cluster", "line"])
def test_a_noisy_survey_among_exact_wells_is_still_noise(xy):
    dem = gridded(Points.joined(picked(dome, at_random(100)), picked(dome, xy[xy[:, 1] < 199], noise=1)))
    assert "scatter by" in dem.log


def test_the_error_beside_a_fault_zone_is_that_of_the_walls_and_not_of_the_gap():
    gap = DrawnFaults.of(Lines.of([[(92, -9), (108, -9), (108, 209), (92, 209), (92, -9)]]), "A", True)
    xy = at_random(150)
    points = picked(lambda x, y: dome(x, y) + 30 * (x > 100), xy[np.abs(xy[:, 0] - 100) > 9])
    dem = gridded(points, settings=Settings(with_error=True), faults=gap)
    line = DrawnFaults.of(Lines.of([[(100, -9), (100, 209)]]))
    is_wall = np.abs(np.abs(X - 100) - 9) < 1
    assert (
        dem.error[is_wall].mean()
        < 3 * gridded(points, GRID, Settings(with_error=True), faults=line).error[is_wall].mean()
    )
