"""Maps with gaps, shakes and weak blocks: nothing is invented, and no pixel size changes how they are read."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

import faultgrid

from ....algorithms.contours.shake import measure_shake
from ....algorithms.core.grid import Grid
from ....algorithms.core.progress import Progress
from ....algorithms.core.shapes import Lines, Points
from ....algorithms.faults.drawn import DrawnFaults
from ....algorithms.faults.network import FaultNetwork
from ....algorithms.gridding.contour_map import ContourMap
from ....algorithms.gridding.extent_and_pixel import Layout, choose_grid
from ....algorithms.gridding.pipeline import Settings
from ....algorithms.gridding.tidying import tidy
from ...support import grounds
from ...support.maps import Plane, half, keep_vertices, ring, two_blocks
from ...support.stacks import centres

GRID, FINE = Grid(0, 200, 1, 1, 200, 200), Grid(0, 200, 0.4, 0.4, 500, 500)
SLOPE, NORTHWARDS = Plane(103, 0.31, 0.17), [(100, 0), (100, 200)]


def heights(lines, levels, faults=(), grid=GRID, settings=None, **more):
    contour_map = ContourMap(Lines.of(lines, levels), faults=DrawnFaults.of(Lines.of(faults)), **more)
    return faultgrid.grid(contour_map, grid, settings, progress=Progress()).heights


def hillside(count=6):
    y = np.linspace(3, 197, 60)
    return [np.column_stack([70 - 8 * step + 4 * np.sin(y / 20), y]) for step in range(count)], np.arange(
        count
    ) * 10 + 20


@pytest.mark.parametrize("grid", [GRID, FINE], ids=["one tile", "many"])
def test_a_plain_below_a_hillside_levels_off_within_an_interval(grid):
    z = heights(*hillside(), grid=grid)
    assert 10 < z.min() < 16
    profile = z[grid.rows // 2, round(68 / grid.pixel_width) :]
    assert np.abs(np.diff(profile, 2)).max() / grid.pixel_width < 0.4  # the slope's change in a pixel; 1.25 at a crease


def test_a_tension_or_a_spot_height_overrules_the_contours():
    assert heights(*hillside(), settings=Settings(tension=0)).min() < -50
    z = heights(*hillside(), points=Points([(150.5, 100.5)], [-20]))
    assert z[99, 150] == pytest.approx(-20, abs=0.1)
    assert z.min() > -30


@pytest.mark.parametrize("grid", [GRID, FINE], ids=["one tile", "many"])
def test_there_is_no_pit_at_the_foot_of_a_cliff(grid):
    cliff = Lines.of([ring(40 - 0.3 * step, count=400) for step in range(20)], np.arange(20) * 5.0)
    cliff = keep_vertices(cliff, (cliff.travel % 60 > 2) | (cliff.z > 0))
    assert heights(cliff, cliff.heights, grid=grid).min() > -5


def test_each_block_has_its_own_interval():
    west, levels = hillside(3)
    east = [[(x, 0), (x, 200)] for x in (170, 180, 190)]
    z = heights(west + east, [*levels, -500, -490, -480], [[(160, 0), (160, 200)]])
    assert z[:, :160].min() > 10


def test_a_wedge_too_narrow_for_the_coarse_lattices_has_no_false_high():
    walls = [(100, -5), (100, 205)], [(102.4, -5), (102.4, 190)]
    outer = [SLOPE.contours(half(walls[0], 1)), SLOPE.contours(half([(102.4, 0), (102.4, 200)], -1))]
    steep = [[(100, y), (102.4, y)] for y in (10, 14, 18)]
    z = heights([*outer[0][0], *outer[1][0], *steep], [*outer[0][1], *outer[1][1], 130, 140, 150], walls, FINE)
    assert z[40:, 250:256].max() < 178  # the ground is at 168 where the wedge opens into it


def test_smooth_ground_bends_on_past_its_last_contour():
    radii = np.sqrt(np.arange(2, 16) * 10 / 0.01)
    rings = keep_vertices(
        lines := Lines.of(map(ring, radii), -0.01 * radii**2), (np.abs(lines.xy - 100) < 100).all(axis=1)
    )
    z, (x, y) = heights(rings, rings.heights), centres(GRID)
    distance = np.hypot(x - 100, y - 100)
    assert np.abs(z + 0.01 * distance**2)[(distance > 45) & (distance < 95)].max() < 0.1
    assert z.max() < -10  # the two innermost levels are not drawn


@pytest.mark.parametrize(
    ("lines", "wells"),
    [
        ([SLOPE.contours(half(NORTHWARDS, -1), 30)[0][0]], []),
        ([], [(120, 100), (160, 101), (195, 100)]),
        ([], [(150, 40)]),
    ],
    ids=["one contour", "wells in a row", "one well"],
)
def test_a_weak_block_takes_its_neighbours_dip(lines, wells):
    west, levels = SLOPE.contours(half(NORTHWARDS, 1), 30 if lines else 10)
    xy = np.reshape(wells, (-1, 2))
    points = Points(xy, SLOPE(*xy.T) - 60 + (xy[:, 1] == 101))
    z, (x, y) = heights(west + lines, levels + [90] * len(lines), [NORTHWARDS], points=points), centres(GRID)
    is_judged = (x > 100) & (SLOPE(x, y) < 165 if lines else True)  # higher up, a contour would have been drawn
    assert np.abs(z - (SLOPE(x, y) - 60))[is_judged].max() < 1.5


def shaken(lines, size):
    lines = lines.resampled(0.5)
    noise = ndimage.gaussian_filter1d(np.random.default_rng(3).normal(size=lines.xy.shape), 2, axis=0)
    return replace(lines, xy=lines.xy + noise * size / noise.std())


def test_a_shaky_hand_is_measured_and_leaves_no_ripples():
    contours = shaken(Lines.of(*SLOPE.contours()), 0.3)
    assert measure_shake(contours).size == pytest.approx(0.3, rel=0.25)
    error = (heights(contours, contours.heights) - SLOPE(*centres(GRID)))[20:-20, 20:-20]
    assert np.hypot(*np.gradient(error)).max() < 0.1 * np.hypot(*SLOPE.gradient)


@pytest.mark.parametrize("ground", [grounds.rugged, grounds.mesas, grounds.knolls])
def test_relief_is_not_taken_for_a_shake(ground):
    assert measure_shake(ground().contour_map.contours) is None


def test_spurs_of_one_size_are_no_shake_as_neighbours_share_them():
    x = np.linspace(0, 200, 400)
    lines = [np.column_stack([x, y + 2 * np.sin(x / 2.5)]) for y in range(-8, 210, 8)]
    z, (x, y) = heights(lines, np.arange(-8, 210, 8) / 4), centres(GRID)
    assert np.abs(z - (y - 2 * np.sin(x / 2.5)) / 4)[:, 5:-5].max() < 0.15


def test_the_foot_of_a_smooth_hill_does_not_turn_up_again_outside_the_map():
    levels = np.arange(10, 61, 10)
    z, (x, y) = heights([ring(40 * np.log(60 / (level - 3)) ** 0.5) for level in levels], levels), centres(GRID)
    assert z[np.hypot(x - 100, y - 100) > 62].max() < 10


def test_a_scrap_within_the_shake_of_a_fault_may_be_on_either_side_and_is_left_out():
    lines, levels = two_blocks(NORTHWARDS, SLOPE, Plane(43, 0.31, 0.17), 1)
    contours = shaken(Lines.of(lines, levels), 0.3)
    z = heights([*contours, [(99.7, 90), (99.8, 96)]], [*contours.heights, 90], [NORTHWARDS])
    assert np.abs(z - SLOPE(*centres(GRID)))[20:-20, 20:100].max() < 1


@pytest.mark.parametrize("gap", [1, 8])
def test_the_pixel_size_does_not_change_what_is_joined_or_trimmed(gap):
    faults = DrawnFaults.of(Lines.of([NORTHWARDS, [(0, 120), (100 - gap, 120)]]))
    contour_map = ContourMap(Lines.of(*two_blocks(NORTHWARDS, SLOPE, Plane(43, 0.31, 0.17), -gap)), faults=faults)
    found = set()
    for pixel in (8, 2, 0.25):
        network, log = FaultNetwork(faults, Grid(0, 200, pixel, pixel, int(200 / pixel), int(200 / pixel))), []
        scene = tidy(contour_map, network, Progress(info=log.append))
        found.add((len(network.bridges), round(scene.contours.lengths.sum() * pixel), "Trimmed" in "".join(log)))
    ((bridges, _, is_trimmed),) = found
    assert bool(bridges) == is_trimmed == (gap == 1)


def test_the_default_pixel_resolves_narrow_fault_blocks():
    contours, faults = Lines.of(*SLOPE.contours()), Lines.of([[(x, 0), (x, 200)] for x in range(20, 80, 2)])
    plain, faulted = (
        choose_grid(ContourMap(contours, faults=DrawnFaults.of(each)), Layout(), Progress())
        for each in (Lines(), faults)
    )
    assert faulted.pixel_width <= 2 / 10 < plain.pixel_width
