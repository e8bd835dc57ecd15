"""Faults as barriers, zones and sources of throw."""

import numpy as np
import pytest
from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransform, QgsProcessingException, QgsProject

from ...support.layers import METRIC_CRS, line_layer, point_layer, polygon_layer, read_raster
from ...support.maps import SIZE, SQUARE, Plane, block_contours, half, ring, side_of, two_blocks

LEFT, RIGHT = Plane(103, 0.31, 0.17), Plane(42, 0.12, -0.26)
OBLIQUE = [(47, 0), (163, 200)]
NORTHWARDS = [(100, 0), (100, 200)]


def error_of(dem, fault, left=LEFT, right=RIGHT):
    """The error against the plane on each cell's own side; either will do exactly on the fault."""
    side = side_of(fault, dem.x, dem.y)
    to_left, to_right = np.abs(dem.z - left(dem.x, dem.y)), np.abs(dem.z - right(dem.x, dem.y))
    return np.where(side > 1e-9, to_left, np.where(side < -1e-9, to_right, np.minimum(to_left, to_right)))


def lens(fault, width):
    along, across = np.linspace(0, 1, 21)[:, None], np.diff(fault, axis=0)[0][::-1] * (-1, 1)
    middle, bulge = fault[0] + along * np.diff(fault, axis=0), np.sin(np.pi * along) * across / np.hypot(*across)
    return middle + bulge * width / 2, middle - bulge * width / 2


@pytest.mark.parametrize(
    "fault",
    [
        OBLIQUE,
        NORTHWARDS,
        [(100.5, 0), (100.5, 200)],
        [(0, 80.5), (200, 80.5)],
        [(0, 0), (200, 200)],
        [(0, 95), (200, 104)],
    ],
    ids=["oblique", "along pixel edges", "through centres", "through a row", "at 45°", "nearly level"],
)
@pytest.mark.parametrize("pixel", [1, 0.2])
def test_two_planes_come_back_in_every_cell(grid, fault, pixel):
    dem = grid(*two_blocks(fault, LEFT, RIGHT), FAULTS=line_layer([fault]), PIXEL_SIZE=pixel)
    assert error_of(dem, fault).max() < 0.1
    assert not dem.warnings


def test_a_fault_that_ends_at_the_boundary_seals_its_blocks(grid):
    diamond = np.array([(100, 0), (200, 100), (100, 200), (0, 100)], float)
    fault = [(60, 40), (130, 170)]
    contours = block_contours((LEFT, half(fault, 1, diamond)), (RIGHT, half(fault, -1, diamond)))
    dem = grid(*contours, FAULTS=line_layer([fault]), BOUNDARY=polygon_layer([diamond]))
    assert error_of(dem, fault)[np.abs(dem.x - 100) + np.abs(dem.y - 100) < 100].max() < 0.1


def test_a_narrow_wedge_keeps_its_own_plane(grid):
    first, second, middle = [(100, 0), (100, 200)], [(100, 10), (118, 200)], Plane(300, -0.2, 0.4)
    blocks = (
        (LEFT, half(first, 1)),
        (middle, half(second, 1, half(first, -1))),
        (RIGHT, half(second, -1, half(first, -1))),
    )
    lines, heights = block_contours(*blocks)
    dem = grid(lines, heights, FAULTS=line_layer([first, second]))
    assert np.where(dem.x < 100, error_of(dem, first), error_of(dem, second, middle)).max() < 0.1


def wavy(count, seed):
    """Contours of rough ground east of x = 102."""
    x, noise = np.linspace(102, 200, 50), np.random.default_rng(seed)
    return [np.column_stack([x, y + noise.normal(0, 1, 50)]) for y in np.linspace(10, 190, count)]


@pytest.mark.parametrize("as_polygon", [False, True], ids=["line", "polygon thinner than a cell"])
@pytest.mark.parametrize("pixel", [1, 0.25])
def test_editing_one_sealed_block_leaves_the_other_unchanged(grid, as_polygon, pixel):
    thin = [(100, 0), (100.1, 0), (102, 100), (100.1, 200), (100, 200)]
    faults = polygon_layer([thin]) if as_polygon else line_layer([NORTHWARDS])
    arcs = [ring(radius, (100, 100), 240)[60:181] for radius in (25, 55, 78, 96)]
    before, after = (
        grid(
            arcs + wavy(count, count),
            [130, 120, 110, 100, *range(top, top + 10 * count, 10)],
            FAULTS=faults,
            PIXEL_SIZE=pixel,
        )
        for count, top in ((5, 50), (11, 400))
    )
    change = np.where(before.x < 100, np.abs(before.z - after.z), 0)
    is_mapped = np.hypot(before.x - 100, before.y - 100) < 96
    assert change[is_mapped].max() < 0.01
    assert change.max() < 0.1  # the outline of the whole map bears on the corners


def test_a_short_distant_fault_leaves_a_dome_unchanged(grid):
    lines, heights = [ring(radius) for radius in (95, 80, 60, 30)], [100, 110, 120, 130]
    plain, faulted = grid(lines, heights), grid(lines, heights, FAULTS=line_layer([[(8, 10), (20, 16)]]))
    assert np.abs(plain.z - faulted.z)[np.hypot(plain.x - 100, plain.y - 100) < 80].max() < 0.03


def test_throw_tapers_to_nothing_at_a_tip(grid):
    x = np.linspace(0, 100, 30)
    drag = lambda y: 8 * max(0, 1 - y / 120) ** 2 * (x / 100) ** 2  # noqa: E731
    levels = np.arange(10, 200, 20)
    lines = [np.column_stack([x, y + drag(y)]) for y in levels] + [
        np.column_stack([200 - x, y - drag(y)]) for y in levels
    ]
    dem = grid(lines, [*levels / 2] * 2, FAULTS=line_layer([[(100, 0), (100, 120)]]))
    throw = (dem.z[:, 100] - dem.z[:, 99])[::-1]
    assert throw[20] > 4
    assert (np.diff(throw[20:110:10]) < 0).all()
    assert np.abs(throw[118:]).max() < 0.1


@pytest.mark.parametrize("gap", [1.5, -1.5])
def test_contours_may_end_just_short_of_a_fault_or_just_past_it(grid, gap):
    dem = grid(*two_blocks(OBLIQUE, LEFT, RIGHT, gap), FAULTS=line_layer([OBLIQUE]))
    assert error_of(dem, OBLIQUE).max() < 0.1
    assert ("Trimmed" in dem.log) == (gap < 0)


def test_small_gaps_between_faults_are_closed(grid):
    branch, third = [(0, 120), (100, 120)], Plane(-70, 0.2, 0.3)
    blocks = (
        (LEFT, half(branch, 1, half(NORTHWARDS, 1))),
        (third, half(branch, -1, half(NORTHWARDS, 1))),
        (RIGHT, half(NORTHWARDS, -1)),
    )
    lines, heights = block_contours(*blocks)
    dem = grid(
        lines, heights, FAULTS=line_layer([[(100, 1), (100, 60)], [(100, 61.8), (100, 199)], [(0, 120), (98.2, 120)]])
    )
    assert np.where(dem.x < 100, error_of(dem, branch, LEFT, third), error_of(dem, NORTHWARDS)).max() < 0.1
    assert "Joined 3 fault ends" in dem.log


@pytest.mark.parametrize("method", [0, 1, 2, 3])
def test_a_block_with_no_data_is_no_data_with_a_warning(grid, method):
    dem = grid(*LEFT.contours(half(OBLIQUE, 1)), FAULTS=line_layer([OBLIQUE]), METHOD=method)
    assert np.array_equal(np.isnan(dem.z), side_of(OBLIQUE, dem.x, dem.y) < 0)
    assert any("1 fault block with no data" in warning for warning in dem.warnings)


def test_faults_in_another_crs_are_reprojected_and_one_that_cuts_nothing_is_reported(grid):
    to_degrees = QgsCoordinateTransform(
        *map(QgsCoordinateReferenceSystem, (METRIC_CRS, "EPSG:4326")), QgsProject.instance()
    )
    faults = [[tuple(to_degrees.transform(*xy)) for xy in fault] for fault in (OBLIQUE, [(900, 0), (950, 80)])]
    dem = grid(*two_blocks(OBLIQUE, LEFT, RIGHT), FAULTS=line_layer(faults, "EPSG:4326", name=["near", "far"]))
    assert error_of(dem, OBLIQUE).max() < 0.1
    assert any("cut nothing" in warning and "far" in warning and "near" not in warning for warning in dem.warnings)


BAND = np.array([(95, 0), (105, 0), (105, 200), (95, 200), (95, 0)])
ZONES = {
    "polygon": lambda: polygon_layer([BAND]),
    "pair": lambda: line_layer([BAND[[0, 3]], BAND[[2, 1]]], NAME=["FAULTAGE_C1", "faultage_c2"]),
    "closed line": lambda: line_layer([BAND]),
}


@pytest.mark.parametrize("kind", ZONES)
def test_fault_zones_are_no_data_or_filled_with_the_face(grid, tmp_path, kind):
    contours = two_blocks(NORTHWARDS, LEFT, RIGHT, 5)
    dem = grid(*contours, FAULTS=ZONES[kind](), ZONES=str(tmp_path / "zones.tif"))
    in_zone = np.abs(dem.x - 100) < 5
    assert np.array_equal(read_raster(dem["ZONES"]).values, 1 + in_zone)
    assert np.array_equal(np.isnan(dem.z), in_zone)
    assert error_of(dem, NORTHWARDS)[~in_zone].max() < 0.1
    assert not dem.warnings
    filled = grid(*contours, FAULTS=ZONES[kind](), FILL_FAULT_ZONES=True)
    assert np.abs(filled.z[100, 94:106] - np.linspace(*dem.z[100, [94, 105]], 12)).max() < 0.01


def test_data_in_a_fault_polygon_are_left_out_and_reported(grid):
    lines, heights = two_blocks(NORTHWARDS, LEFT, RIGHT, 5)
    well = point_layer([(100, 50, 999.5)])
    dem = grid([*lines, [(99, 20), (101, 180)]], [*heights, 500], FAULTS=ZONES["polygon"](), POINTS=well)
    assert np.nanmax(error_of(dem, NORTHWARDS)) < 0.1
    assert sum("in fault zones" in warning for warning in dem.warnings) == 2


def test_only_the_prefix_pairs_lines_and_contours_between_a_pair_stop_the_run(grid):
    walls = [[(60, 0), (60, 200)], [(140, 0), (140, 200)]]
    dem = grid(*LEFT.contours(), FAULTS=line_layer(walls, name=["F1", "F2"]))
    assert np.abs(dem.z - LEFT(dem.x, dem.y)).max() < 0.1
    with pytest.raises(QgsProcessingException, match=r"reverse fault.*two separate faults"):
        grid(*LEFT.contours(), FAULTS=line_layer(walls, name=["FAULTAGE_F1", "FAULTAGE_F2"]))


def test_a_closed_line_with_data_inside_is_a_block(grid):
    inner = (SQUARE - 100) / 2 + 100
    lines, heights = RIGHT.contours(inner)
    dem = grid(
        lines,
        heights,
        POINTS=point_layer([(x, y, LEFT(x, y)) for x, y in SQUARE]),
        FAULTS=line_layer([[*inner, inner[0]]]),
    )
    is_inner = np.maximum(np.abs(dem.x - 100), np.abs(dem.y - 100)) < 50
    assert np.abs(dem.z - np.where(is_inner, RIGHT(dem.x, dem.y), LEFT(dem.x, dem.y))).max() < 0.1


@pytest.mark.parametrize(
    ("drawn", "throw", "depth", "offset"),
    [
        (OBLIQUE, 20, False, -20),
        (OBLIQUE[::-1], -20, False, -20),
        (OBLIQUE[::-1], 20, False, 20),
        (OBLIQUE, 20, True, 20),
    ],
)
def test_a_stated_throw_fills_a_block_without_data(grid, tmp_path, drawn, throw, depth, offset):
    faults = line_layer([drawn], throw=[throw])
    dem = grid(
        *LEFT.contours(half(OBLIQUE, 1)), FAULTS=faults, THROW_FIELD="throw", DEPTH=depth, ZONES=str(tmp_path / "z.tif")
    )
    assert error_of(dem, OBLIQUE, LEFT, lambda x, y: LEFT(x, y) + offset).max() < 0.1
    zones, is_left = read_raster(dem["ZONES"]).values, side_of(OBLIQUE, dem.x, dem.y) > 0
    assert np.array_equal(zones == 3, ~is_left)
    assert np.mean(zones[is_left] == 1) > 0.9  # the rest is past the last contour, in a corner


@pytest.mark.parametrize("kind", ["polygon", "pair"])
def test_a_stated_throw_carries_across_a_zone(grid, kind):
    west, east = lens(np.array([(100.0, -60), (100, 260)]), 8)
    pair = line_layer([west, east[::-1]], name=["FAULTAGE_A1", "FAULTAGE_A2"], throw=[20, None])
    faults = pair if kind == "pair" else polygon_layer([[*east[::-1], *west]], throw=[20])
    dem = grid(*LEFT.contours(half(NORTHWARDS, 1, gap=4)), FAULTS=faults, THROW_FIELD="throw")
    assert np.nanmax(error_of(dem, NORTHWARDS, LEFT, lambda x, y: LEFT(x, y) - 20)) < 0.2
    assert np.isfinite(dem.z[dem.x > 105]).all()


def test_a_stated_throw_guides_few_data_and_tapers_to_free_tips(grid):
    wells = point_layer([(x, y, 100.0 + 0.01 * y) for x in (0, SIZE) for y in (0, SIZE)])
    dem = grid(POINTS=wells, FAULTS=line_layer([[(100, 30), (100, 170)]], throw=[20]), THROW_FIELD="throw")
    throw = dem.z[:, 99] - dem.z[:, 100]
    assert 14 < throw[100] < 21
    assert np.abs(throw[[28, 171]]).max() < 1
    assert throw[35] < throw[60] < throw[100]


def test_a_stated_throw_yields_to_clear_contours(grid):
    dem = grid(*LEFT.contours(), FAULTS=line_layer([NORTHWARDS], throw=[40]), THROW_FIELD="throw")
    assert np.median(np.abs(dem.z[:, 100] - dem.z[:, 99] - LEFT.gradient[0])) < 2
