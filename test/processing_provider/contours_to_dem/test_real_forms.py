"""Maps in the forms that people deliver them in, and what is said about the ground that they leave out."""

import numpy as np
import pytest
from qgis.core import QgsProcessingException

from ....algorithms.geometry.paths import signed_area
from ...support.layers import features_of, line_layer, point_layer, polygon_layer, read_raster, wkt_layer
from ...support.maps import SQUARE, Plane, half, ring

SLOPE = Plane(103, 0.31, 0.17)
DIAMOND = np.array([(100, 0), (200, 100), (100, 200), (0, 100)], float)


def above(level, polygon=SQUARE, sign=1):
    """The part of a polygon where the slope is above a level, or below."""
    foot = SLOPE.gradient * (level - SLOPE.height) / (SLOPE.gradient @ SLOPE.gradient)
    return half([foot, foot + SLOPE.gradient[::-1] * (1, -1)], sign, polygon).round(6)


@pytest.mark.parametrize("asked", [{}, {"EXTENT": "0,200,0,200"}, {"EXTRAPOLATE": True}], ids=str)
def test_unmapped_ground_is_empty_unless_it_is_asked_for(grid, tmp_path, asked):
    dem = grid(*SLOPE.contours(DIAMOND, 2), **{"EXTENT": None, **asked}, ZONES=str(tmp_path / "zones.tif"))
    zones, reach = read_raster(dem["ZONES"]).values, np.abs(dem.x - 100) + np.abs(dem.y - 100)
    assert (zones[reach < 95] == 1).all()
    assert (np.nan_to_num(zones[reach > 104]) == (4 if asked else 0)).all()
    assert np.isfinite(dem.z[reach > 104]).all() if asked else np.isnan(dem.z[reach > 104]).all()
    assert ("% of the surface lies outside the mapped ground" in dem.log) == bool(asked)


def test_a_boundary_polygon_without_data_is_empty_and_named(grid):
    lakes = polygon_layer([ring(30, (40, 40)), ring(30, (150, 150))])
    dem = grid(POINTS=point_layer([(30, 30, 1), (50, 35, 2), (40, 55, 4)]), BOUNDARY=lakes)
    assert np.array_equal(np.isfinite(dem.z), np.isfinite(dem.z) & (dem.x < 100))
    assert np.isfinite(dem.z[np.hypot(dem.x - 40, dem.y - 40) < 29]).all()
    assert any("1 boundary polygon with no data" in warning and "2 at" in warning for warning in dem.warnings)


@pytest.mark.parametrize(("field", "share"), [("ELEV_MIN", 0), ("mid", 0.5), ("ELEV_MAX", 1)])
def test_bands_give_the_surface_of_their_lines(grid, field, share):
    feet = np.arange(100, 200, 10.0)
    bands = polygon_layer([above(foot + 10, above(foot), -1) for foot in feet], **{field: feet + 10 * share})
    dem = grid(CONTOURS=bands, HEIGHT_FIELD=field, EXTENT=None)
    assert dem.z.shape == (200, 200)
    assert np.abs(dem.z - SLOPE(dem.x, dem.y)).max() < 0.05


def test_the_outer_edge_of_a_lakes_bands_is_its_shore(grid):
    def text(*radii):
        return f"Polygon({','.join('(' + ','.join(f'{x} {y}' for x, y in ring(radius)) + ')' for radius in radii)})"

    dem = grid(CONTOURS=wkt_layer([text(90, 60), text(60, 30), text(30)], low=[0, 5, 10]), HEIGHT_FIELD="low")
    from_lines = grid([ring(90), ring(60), ring(30)], [0, 5, 10], BOUNDARY=polygon_layer([ring(90)]))
    assert dem.z == pytest.approx(from_lines.z, abs=0.05, nan_ok=True)


def test_bands_whose_field_does_not_say_which_height_it_is_are_refused(grid):
    bands = polygon_layer([above(foot + 30, above(foot), -1) for foot in (100, 130, 160, 190)], level=[1, 2, 3, 4])
    with pytest.raises(QgsProcessingException, match=r'bands.*"level".*"min", "mid" or "max"'):
        grid(CONTOURS=bands, HEIGHT_FIELD="level")


@pytest.mark.parametrize("slip", [0, 0.6])
def test_the_frame_of_filled_contours_is_no_contour(grid, slip):
    levels = np.arange(110, 200, 10.0)
    sheet = SQUARE - [(0, 0), (0, 0), (0, 0), (0, slip)]
    dem = grid(CONTOURS=polygon_layer([sheet, *map(above, levels)], z=[100, *levels]), HEIGHT_FIELD="z", EXTENT=None)
    assert np.nanmax(np.abs(dem.z - SLOPE(dem.x, dem.y))) < 0.05
    assert np.isfinite(dem.z).mean() > 0.99
    assert not dem.warnings


@pytest.mark.parametrize("are_bands", [False, True], ids=["levels", "bands"])
@pytest.mark.parametrize("outline", [ring(99)[:-1], SQUARE * (1, 0.15)], ids=["round", "a strip"])
def test_polygons_may_fill_any_outline(grid, outline, are_bands):
    z = SLOPE(*outline.T)
    feet = np.arange(z.min() // 10 * 10, z.max(), 10)
    parts = [above(foot + 10, above(foot, outline), -1) if are_bands else above(foot, outline) for foot in feet]
    dem = grid(CONTOURS=polygon_layer(parts, low=feet), HEIGHT_FIELD="low", EXTENT=None)
    assert np.nanmax(np.abs(dem.z - SLOPE(dem.x, dem.y))) < 0.2
    assert np.isfinite(dem.z).sum() == pytest.approx(abs(signed_area(np.vstack([outline, outline[:1]]))), rel=0.01)


def test_a_chart_whose_interval_widens_lacks_no_lines(grid):
    depths = np.array([0, 2, 5, 10, 20, 50, 100, 200])
    assert not any("missing" in each for each in grid([ring(99 - 0.45 * z) for z in depths], -depths).warnings)


def test_an_island_across_180_degrees_gets_a_grid_of_its_own_size(grid):
    halves = [
        ring(radius, (180, -17), 240)[part]
        for radius in (0.1, 0.06, 0.02)
        for part in (np.s_[60:181], np.r_[180:240, :61])
    ]
    lines = [line - (360 * (number % 2), 0) for number, line in enumerate(halves)]
    layer = line_layer(lines, "EPSG:4326", height=np.repeat([0, 100, 200], 2))
    dem = grid(CONTOURS=layer, HEIGHT_FIELD="height", EXTENT=None, PIXEL_SIZE=0.002)
    assert dem.z.shape == (100, 100)
    assert dem.z == pytest.approx(dem.z[:, ::-1], abs=2, nan_ok=True)
    east = grid(CONTOURS=layer, HEIGHT_FIELD="height", EXTENT="-180,-179.9,-17.1,-16.9", PIXEL_SIZE=0.002)
    assert east.z[50] == pytest.approx(dem.z[50, 50:], abs=2)


def valley(levels):
    south = [[(0, 40 - 6 * step), (200, 45 - 6 * step)] for step in range(6)]
    north = [[(0, 160 + 6 * step), (200, 165 + 6 * step)] for step in range(6)]
    return south + north, [*np.arange(60, 72, 2), *levels]


def test_a_valley_floor_with_lines_missing_is_said_to_be_and_no_sound_line_is_blamed(grid, run):
    lines, heights = valley(np.arange(64, 76, 2))
    dem = grid(lines, heights)
    assert 58 < dem.z[45:150].min() < dem.z[45:150].max() < 64
    assert [("Lines are missing" in warning) for warning in dem.warnings] == [True]
    found = run("checkcontours", CONTOURS=line_layer(lines, height=heights), HEIGHT_FIELD="height", OUTPUT="memory:")
    (finding,) = features_of(found["OUTPUT"])
    assert finding["kind"] == "missing lines"
    assert 45 < finding.geometry().asPoint().y() < 160


def test_a_level_left_out_of_a_slope_is_found(run):
    lines, heights = SLOPE.contours(interval=5)
    layer = line_layer(lines[:9] + lines[10:], height=heights[:9] + heights[10:])
    (finding,) = features_of(run("checkcontours", CONTOURS=layer, HEIGHT_FIELD="height", OUTPUT="memory:")["OUTPUT"])
    assert all(words in finding["message"] for words in ("Lines are missing", "height 145", "height 155"))


def test_a_map_that_is_mostly_a_guess_is_not_said_to_have_no_mistakes(run, tmp_path):
    rings = [ring(radius, centre) for centre in ((20, 20), (180, 30), (100, 180)) for radius in (9, 6, 3)]
    layer, report = line_layer(rings, height=[10, 20, 30] * 3), tmp_path / "report.html"
    found = run("checkcontours", CONTOURS=layer, HEIGHT_FIELD="height", OUTPUT="memory:", REPORT=str(report))
    for text in (found.log + "".join(found.warnings), report.read_text("utf-8")):
        assert "is a guess" in text
        assert "No mistakes" not in text
