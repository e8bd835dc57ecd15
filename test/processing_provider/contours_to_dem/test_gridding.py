"""What goes wrong for users of other gridders must go right here."""

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsProcessingFeedback, QgsProcessingOutputLayerDefinition

from ...support.layers import line_layer, point_layer, polygon_layer, read_raster, wkt_layer
from ...support.maps import SIZE, Plane, densified, ring

TILTED = Plane(103, 0.31, 0.17)
METHODS = [0, 1, 2, 3]


def upright(*eastings):
    return [[(x, 0), (x, SIZE)] for x in eastings]


def test_parallel_contours_give_an_even_slope_however_densely_they_are_digitised(grid):
    lines, heights = upright(0, 50, 100, 150, 200), [100, 110, 120, 130, 140]
    sparse, dense = grid(lines, heights), grid([densified(line, 777) for line in lines], heights)
    assert np.abs(sparse.z - (100 + sparse.x / 5)).max() < 0.01
    assert np.abs(sparse.z - dense.z).max() < 0.001


@pytest.mark.parametrize("method", METHODS)
def test_integer_heights_are_not_rounded(grid, method):
    dem = grid(upright(0.5, 100.5), [672, 674], METHOD=method)
    assert dem.z[100, 50] == pytest.approx(673, abs=0.25 if method == 2 else 0.01)  # its fifth point breaks the tie


def test_height_falls_steadily_along_a_spur(grid):
    y = np.linspace(-16, 16, 81)
    hairpins = [np.column_stack([tip - 0.7 * y**2, 100.5 + y]) for tip in (60, 100, 140, 180)]
    crest = grid(hairpins, [130, 120, 110, 100]).z[99, 60:180]
    assert (np.diff(crest) < 0).all()
    assert np.abs(crest - np.linspace(130, 100, 120))[:80].max() < 1.5


@pytest.mark.parametrize("sign", [1, -1])
def test_a_summit_or_a_pit_is_rounded_within_its_band(grid, sign):
    dem = grid([ring(90), ring(65), ring(35)], [100 * sign, 110 * sign, 120 * sign])
    profile = sign * dem.z[100, 65:101]
    assert 122 < profile[-1] < 130
    assert (np.diff(profile[:-2]) > 0).all()


@pytest.mark.parametrize("top", [121.0, 128.0, 137.0])
def test_a_summit_passes_through_its_spot_height(grid, top):
    summit = point_layer([(100.5, 100.5)], z=[top])
    dem = grid([ring(90), ring(65), ring(35)], [100, 110, 120], POINTS=summit, POINTS_HEIGHT_FIELD="z")
    assert dem.z[99, 100] == pytest.approx(top, abs=0.1)
    assert dem.z[99, 103] == pytest.approx(top, abs=0.8)  # a rounded top, not a spike


def test_repeated_vertices_and_crossing_contours_finish_and_say_where(grid):
    lines = [[(20, 0), (20, 0), (20, 200), (20, 200)], [(80, 0), (120, 200)], [(120, 0), (80, 200)], *upright(180)]
    dem = grid(lines, [100, 110, 120, 130])
    assert np.isfinite(dem.z).all()
    assert any("(100, 100)" in warning and "cross" in warning for warning in dem.warnings)


def test_too_many_cells_are_refused_with_a_pixel_size_that_works(grid):
    lines = [[(0, 0), (0, 45_000)], [(22_000, 0), (22_000, 45_000)]]
    with pytest.raises(QgsProcessingException, match=r"44,000 × 90,000 cells.*Use 0.8 or more"):
        grid(lines, [1, 2], EXTENT=None, PIXEL_SIZE=0.5)


@pytest.mark.parametrize("pixel", [1, 0.25])
def test_a_window_agrees_with_the_whole(grid, pixel):
    lines, heights = [ring(radius, (90, 110)) for radius in (88, 70, 45, 20)] + upright(0, 200), [1, 2, 3, 4, 0, 0]
    whole = grid(lines, heights, PIXEL_SIZE=pixel)
    window = grid(lines, heights, PIXEL_SIZE=pixel, EXTENT="83,101,104,115")
    rows, columns = (slice(round(start / pixel), round(stop / pixel)) for start, stop in ((85, 96), (83, 101)))
    assert np.abs(window.z - whole.z[rows, columns]).max() < 0.001


def test_a_null_height_is_skipped_and_listed_and_a_zero_is_kept(grid):
    dem = grid(upright(0, 50, 100, 200), [-10.0, None, 0.0, 10.0])
    assert np.abs(dem.z - (dem.x / 10 - 10)).max() < 0.01
    assert "Skipped 1 contour with no height: 2." in dem.warnings


def test_the_pixel_size_is_exact_and_the_extent_grows_right_and_down(grid):
    dem = grid(*TILTED.contours(), EXTENT="0,103,0,57", PIXEL_SIZE=10)
    assert dem.z.shape == (6, 11)
    assert (dem.x[0, 0], dem.x[0, -1], dem.y[0, 0], dem.y[-1, 0]) == (5, 105, 52, 2)


@pytest.mark.parametrize(
    ("extension", "driver"), [("tif", "GTiff"), ("asc", "AAIGrid"), ("gpkg", "GPKG"), ("grd", "GSBG")]
)
def test_the_content_matches_the_extension(grid, tmp_path, extension, driver):
    dem = grid(*TILTED.contours(), OUTPUT=str(tmp_path / "out" / f"dem.{extension}"))
    assert gdal.IdentifyDriver(dem["OUTPUT"]).ShortName == driver
    assert np.abs(dem.z - TILTED(dem.x, dem.y)).max() < 0.01
    assert all(path.name.startswith("dem.") and "part" not in path.name for path in (tmp_path / "out").iterdir())


@pytest.mark.parametrize(
    ("lines", "heights", "parameters", "cause"),
    [
        ([], [], {}, "no contours or points"),
        (upright(0, 100), [5, 5], {}, "Every height is 5"),
        (upright(0, 100), [5, 6], {"EXTENT": "900,1000,900,1000"}, "lies off the data"),
        (upright(0, 100), [5, 6], {"HEIGHT_FIELD": "elev"}, 'no field "elev"'),
        (upright(0, 100), [5, 6], {"PIXEL_SIZE": 500}, "covers the whole extent"),
        (None, None, {}, "nothing to grid"),
    ],
)
def test_a_job_that_cannot_work_names_the_cause_and_writes_nothing(grid, tmp_path, lines, heights, parameters, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        grid(lines, heights, **parameters)
    assert not list(tmp_path.iterdir())


def test_with_no_field_chosen_2d_contours_take_the_field_height_and_no_other(grid):
    dem = grid(CONTOURS=line_layer(upright(0, SIZE), Height=[5, 6]))
    assert dem.z == pytest.approx(5 + dem.x / SIZE, abs=0.01)
    assert 'Using the field "Height"' in dem.log
    with pytest.raises(QgsProcessingException, match="has no Z"):
        grid(CONTOURS=line_layer(upright(0, SIZE), level=[5, 6]))


def test_with_no_field_chosen_3d_contours_keep_their_z_unless_a_height_field_says_otherwise(grid):
    lines = [f"LINESTRING Z ({x} 0 {z}, {x} {SIZE} {z})" for x, z in ((0, 5), (SIZE, 6))]
    with pytest.raises(QgsProcessingException, match="feature 1 has 5 and 70"):
        grid(CONTOURS=wkt_layer(lines, height=[70, 80]))
    dem = grid(CONTOURS=wkt_layer(lines, level=[70, 80]))
    assert dem.z == pytest.approx(5 + dem.x / SIZE, abs=0.01)


def test_outputs_left_empty_in_batch_mode_are_skipped(grid, tmp_path):
    empty = {key: QgsProcessingOutputLayerDefinition("") for key in ("ZONES", "DISTANCE", "LOWER_SHEET")}
    dem = grid(*TILTED.contours(), **empty)
    assert not set(empty) & set(dem)
    assert [str(path) for path in tmp_path.iterdir()] == [dem["OUTPUT"]]


def test_a_failed_run_leaves_an_existing_file_alone(grid, tmp_path):
    (existing := tmp_path / "dem.tif").write_text("mine")
    with pytest.raises(QgsProcessingException, match="No cell gets a height"):
        grid(*TILTED.contours(), OUTPUT=str(existing), BOUNDARY=polygon_layer([ring(5, (900, 900))]))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.usefixtures("provider")
def test_progress_only_rises_and_cancelling_leaves_nothing(tmp_path, method):
    import processing

    feedback, seen = QgsProcessingFeedback(), []
    feedback.progressChanged.connect(lambda percent: (seen.append(percent), percent > 40 and feedback.cancel()))
    lines, heights = TILTED.contours()
    parameters = {"CONTOURS": line_layer(lines, z=heights), "HEIGHT_FIELD": "z", "METHOD": method, "PIXEL_SIZE": 0.25}
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        processing.run("faultgrid:contourstodem", parameters | {"OUTPUT": str(tmp_path / "dem.tif")}, feedback=feedback)
    assert seen == sorted(seen)
    assert seen[-1] < 100
    assert not list(tmp_path.iterdir())


def test_boundary_and_maximum_distance_leave_the_bend_of_a_strip_empty(grid, tmp_path):
    upright_arm, level_arm = [(0, 0), (40, 0), (40, 200), (0, 200)], [(40, 0), (200, 0), (200, 40), (40, 40)]
    (lines, heights), (more, more_heights) = TILTED.contours(upright_arm, 5), TILTED.contours(level_arm, 5)
    outputs = {"ZONES": str(tmp_path / "zones.tif"), "DISTANCE": str(tmp_path / "distance.tif")}
    bounded = grid(lines + more, heights + more_heights, BOUNDARY=polygon_layer([upright_arm, level_arm]))
    limited = grid(lines + more, heights + more_heights, MAX_DISTANCE=15, **outputs)
    in_arms = (bounded.x < 40) | (bounded.y < 40)
    assert np.array_equal(np.isfinite(bounded.z), in_arms)
    assert np.abs(bounded.z - TILTED(bounded.x, bounded.y))[in_arms].max() < 0.01
    assert np.isnan(limited.z[(limited.x > 56) & (limited.y > 56)]).all()
    assert np.array_equal(np.isfinite(limited.z), read_raster(outputs["DISTANCE"]).values <= 15)
    assert np.array_equal(np.isfinite(limited.z), read_raster(outputs["ZONES"]).values > 0)


def test_a_large_easting_changes_nothing(grid):
    lines, heights, shift = [ring(90), ring(65, (95, 105)), ring(35)], [100, 110, 120], 39_500_000
    moved = grid([np.add(line, (shift, 0)) for line in lines], heights, EXTENT=f"{shift},{shift + SIZE},0,{SIZE}")
    assert np.abs(moved.z - grid(lines, heights).z).max() < 0.01


def test_five_levels_in_one_cell_are_fitted_together_with_a_warning(grid):
    plane = Plane(0.5, 1, 0)
    dem = grid(*plane.contours(interval=2), PIXEL_SIZE=10)
    assert np.abs(dem.z - plane(dem.x, dem.y)).max() < 0.02
    assert any("too coarse" in warning for warning in dem.warnings)


def test_clear_text_heights_are_read_and_an_ambiguous_one_is_named(grid):
    dem = grid(upright(20.5, 70.5, 120.5, 170.5), ["110,5", "+120", " 130 m", "−350"])
    assert dem.z[100, [20, 70, 120, 170]] == pytest.approx([110.5, 120, 130, -350], abs=0.1)
    with pytest.raises(QgsProcessingException, match=r'Contour 2 has the height "1,250", which could be 1.25 or 1250'):
        grid(upright(20, 70), ["1240", "1,250"])


def circle_text(kind, radius, height):
    extra = {"Z": f" {height}", "M": " 7", "ZM": f" {height} 7"}.get(kind.removeprefix("LineString"), "")
    if kind == "CircularString":
        return f"CircularString({100 + radius} 100, {100 - radius} 100, {100 + radius} 100)"
    vertices = [f"{x!r} {y!r}{extra}" for x, y in ring(radius, count=360).tolist()]
    if kind == "MultiLineString":  # in an order in which joining the parts would cut across the hill
        return f"MultiLineString(({', '.join(vertices[:181])}), ({', '.join(vertices[:179:-1])}))"
    return f"Polygon(({', '.join(vertices)}))" if kind == "Polygon" else f"{kind}({', '.join(vertices)})"


@pytest.mark.parametrize(
    "kind", ["LineStringZ", "LineStringM", "LineStringZM", "MultiLineString", "CircularString", "Polygon"]
)
def test_every_kind_of_geometry_gives_the_same_raster(grid, kind):
    radii, heights = (90, 65, 35), [100, 110, 120]
    layer = wkt_layer([circle_text(kind, radius, height) for radius, height in zip(radii, heights)], height=heights)
    dem = grid(CONTOURS=layer, HEIGHT_FIELD=None if "Z" in kind else "height")
    assert np.abs(dem.z - grid([ring(radius, count=360) for radius in radii], heights).z).max() < 0.02


def test_values_lie_at_pixel_centres(grid):
    dem = grid(*Plane(0, 1, 0).contours(), PIXEL_SIZE=4)
    assert np.abs(dem.z - dem.x).max() < 0.002


def test_a_round_hill_in_degrees_is_round_on_the_ground(grid):
    metres = np.array([55_800.0, 111_412.3])  # in a degree east and north, at 60° N
    lines = [ring(radius, (0, 0)) / metres + (10, 60) for radius in (900, 650, 350)]
    layer = line_layer(lines, "EPSG:4326", height=[100, 110, 120])
    dem = grid(CONTOURS=layer, HEIGHT_FIELD="height", EXTENT=None, PIXEL_SIZE=1e-4)
    distance = np.hypot((dem.x - 10) * metres[0], (dem.y - 60) * metres[1])
    for radius in (200, 500, 780):
        on_circle = dem.z[np.abs(distance - radius) < 0.3]
        assert len(on_circle) > 4
        assert np.ptp(on_circle) < 0.2
    with pytest.raises(QgsProcessingException, match="give it in metres"):
        grid(CONTOURS=layer, HEIGHT_FIELD="height", EXTENT=None, PIXEL_SIZE=1e-4, MAX_DISTANCE=0.002)


def test_a_stray_vertex_is_named_before_the_grid_is_sized(grid):
    lines = [ring(radius, (500_000, 4_000_000)) for radius in (90, 60, 30)]
    lines[1][7] = 0, 0
    with pytest.raises(QgsProcessingException, match=r"contour 2 at \(0, 0\)"):
        grid(lines, [1, 2, 3], EXTENT=None, PIXEL_SIZE=None)


@pytest.mark.parametrize("method", METHODS)
def test_points_alone_are_enough(grid, method):
    xy = np.random.default_rng(1).uniform(0, SIZE, (400, 2))
    dem = grid(POINTS=point_layer(np.column_stack([xy, TILTED(*xy.T)])), METHOD=method)
    assert np.abs(dem.z - TILTED(dem.x, dem.y)).mean() < (0.001, 2.5, 1, 2.5)[method]


def test_far_from_the_data_the_surface_levels_out(grid):
    dem = grid([ring(90), ring(65), ring(35)], [100, 110, 120], EXTENT="-1900,2100,-1900,2100", PIXEL_SIZE=10)
    assert dem.z.min() > 40
    assert np.ptp(dem.z[0]) < 1


def test_full_tension_flattens_a_summit(grid):
    dem = grid([ring(90), ring(65), ring(35)], [100, 110, 120], TENSION=1)
    assert 120 <= dem.z[100, 100] < 121


@pytest.mark.usefixtures("provider")
def test_it_runs_through_qgis_process_with_no_crs_and_default_settings(qgis_process, tmp_path):
    lines, heights = TILTED.contours()
    import processing

    saved = processing.run(
        "native:savefeatures", {"INPUT": line_layer(lines, None, z=heights), "OUTPUT": str(tmp_path / "in.shp")}
    )
    results = qgis_process(
        "contourstodem", CONTOURS=saved["OUTPUT"], HEIGHT_FIELD="z", OUTPUT=str(tmp_path / "dem.tif")
    )
    dem = read_raster(results["OUTPUT"])
    assert np.abs(dem.values - TILTED(dem.x, dem.y)).max() < 0.01
