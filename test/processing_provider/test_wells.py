"""Wells in the tools: tying a surface to them, rasters and shared wells in a model, and telling their heights apart."""

from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsProcessingException

from ..support.layers import METRIC_CRS, features_of, line_layer, point_layer, polygon_layer, read_raster, save_raster

X, Y = np.meshgrid(np.arange(5, 1000, 10), np.arange(595, 0, -10))
FAULT = [(500, -10), (500, 610)]
WELLS = np.array([(103, 108), (207, 492), (352, 297), (401, 84)], float)
SPREAD = np.random.default_rng(0).uniform(0, (1000, 600), (40, 2))


def top(x, y):
    return -1000 + 0.05 * x + 0.1 * y - 40 * (x > 500)


@pytest.fixture
def surface(tmp_path):
    def saved(name="Top", values=None, corner=(0, 600)):
        heights = np.float32(top(X, Y) if values is None else values)
        return str(save_raster(tmp_path / f"{name}.tif", heights, (corner[0], 10, 0, corner[1], 0, -10), METRIC_CRS))

    return saved


def wells(misties, places=WELLS, **fields):
    return point_layer(places, height=top(*places.T) + misties, **fields)


@pytest.fixture
def tie(run, surface, tmp_path):
    def tied(points, **more):
        outputs = {"OUTPUT": str(tmp_path / "tied.tif"), "MISTIES": "memory:"}
        result = run("tiewells", **{"INPUT": surface(), "FAULTS": line_layer([FAULT])} | more, POINTS=points, **outputs)
        return read_raster(result["OUTPUT"]).values - top(X, Y), result

    return tied


@pytest.fixture
def build(run, tmp_path_factory):
    def built(**inputs):
        result = run("buildmodel", **inputs, OUTPUT=str(tmp_path_factory.mktemp("model")), MISTIES="memory:")
        return {Path(path).stem: read_raster(path) for path in result["DEMS"]}, result

    return built


def test_a_tie_meets_every_well_broadly_and_stops_at_the_fault(tie):
    change, result = tie(wells(np.array([10, 14, 30, 12]), name=list("ABCD")))
    rows = features_of(result["MISTIES"])
    assert [(row["well"], round(row["before"])) for row in rows] == [("A", -10), ("B", -14), ("C", -30), ("D", -12)]
    assert max(abs(row["after"]) for row in rows) < 0.05
    assert np.abs(change[X > 500]).max() < 1e-3
    assert 8 < change[X < 500].min() < change.max() < 32
    assert change[np.hypot(X - 352, Y - 297) < 60].min() > 24  # no bull's-eye


def test_a_block_with_one_well_is_shifted_whole(tie):
    change, _ = tie(wells(np.array([0, 10, 20, 30, -7]), np.vstack([WELLS, (800, 300)])))
    assert change[X > 500] == pytest.approx(-7, abs=0.05)


def test_one_odd_well_does_not_move_the_far_end_of_its_block(tie):
    places = np.vstack([SPREAD[:12] * (0.15, 0.3) + (340, 0), (560, 100)])
    change, result = tie(wells(np.append(np.linspace(-1, 1, 12), 80), places))
    assert abs(features_of(result["MISTIES"])[-1]["after"]) < 0.4
    assert change[np.hypot(X - 560, Y - 100) < 40].min() > 60
    assert np.abs(change[X > 800]).max() < 1


def test_the_scatter_of_a_cluster_of_wells_stays_near_it(tie):
    places = np.array([(100, 100), (130, 100), (100, 130), (130, 130), (400, 500)], float)
    change, result = tie(wells(np.array([-4, 4, -4, 4, 1]), places))
    assert max(abs(row["after"]) for row in features_of(result["MISTIES"])) < 0.1
    assert np.abs(change[np.hypot(X - 115, Y - 115) > 200]).max() < 1.2


@pytest.mark.parametrize(("factor", "cause"), [(-1, "sign were reversed"), (1 / 0.3048, "they were feet")])
def test_wells_of_another_sign_or_unit_are_refused(tie, factor, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        tie(point_layer(WELLS, height=factor * (top(*WELLS.T) + 3)))


def test_a_tie_dies_out_within_its_radius(tie):
    change, result = tie(wells(10, WELLS[:1]), RADIUS=200)
    assert np.abs(change[np.hypot(X - 103, Y - 108) > 215]).max() < 1e-3
    assert np.abs(np.diff(change)).max() < 1
    assert abs(features_of(result["MISTIES"])[0]["after"]) < 0.05


def test_a_surface_that_ramps_across_a_fault_polygon_is_tied_without_a_step(tie):
    gap, places = polygon_layer([[(450, -10), (550, -10), (550, 610), (450, 610)]]), np.vstack([WELLS, (470, 300)])
    change, result = tie(wells(np.array([20, 20, 20, 20, 25]), places), FAULTS=gap)
    assert max(abs(row["after"]) for row in features_of(result["MISTIES"])) < 0.1
    assert np.abs(np.diff(change[[0, -1]])).max() < 3


def test_a_tie_takes_the_tops_of_its_own_horizon_and_names_wells_off_the_surface(tie):
    places = np.vstack([WELLS, WELLS, (5000, 0)])
    points = wells(np.repeat([5, -50, 5], [4, 4, 1]), places, horizon=["TOP"] * 4 + ["Base"] * 4 + ["top"])
    change, result = tie(points)
    assert change[X < 500] == pytest.approx(5, abs=0.05)
    assert "Left out 1 well where Top has no height: 9" in result.warnings[0]
    with pytest.raises(QgsProcessingException, match="tops of A, B, but the surface is called Top"):
        tie(wells(0, horizon=list("AABB")))
    with pytest.raises(QgsProcessingException, match="No well lies where Top has a height"):
        tie(wells(0, WELLS + 9000))


def test_tiewells_runs_through_qgis_process(qgis_process, surface, tmp_path):
    table = tmp_path / "tops.geojson"
    table.write_text(
        '{"type": "Feature", "crs": {"type": "name", "properties": {"name": "EPSG:32631"}}, '
        '"properties": {"tvd": -980}, "geometry": {"type": "Point", "coordinates": [100, 100]}}'
    )
    result = qgis_process(
        "tiewells", INPUT=surface(), POINTS=table, POINTS_HEIGHT_FIELD="tvd", OUTPUT=tmp_path / "o.tif"
    )
    assert read_raster(result["OUTPUT"]).values == pytest.approx(top(X, Y) + 5, abs=0.01)


@pytest.mark.parametrize("sign", [1, -1], ids=["heights", "depths"])
def test_a_raster_is_tied_to_its_wells_and_leads_a_horizon_known_from_wells(build, surface, sign):
    places, names = np.vstack([WELLS, WELLS[:2]]), ["TOP"] * 4 + ["Base"] * 2
    points = point_layer(places, height=sign * (top(*places.T) + np.repeat([6, -24], [4, 2])), horizon=names)
    dems, _ = build(GRIDS=[surface(values=sign * top(X, Y))], POINTS=points, FAULTS=line_layer([FAULT]), DEPTH=sign < 0)
    assert list(dems) == ["Top", "Base"]
    assert np.array_equal(dems["Top"].x, X)
    assert sign * dems["Top"].values == pytest.approx(top(X, Y) + 6 * (X < 500), abs=0.05)
    assert sign * (dems["Top"].values - dems["Base"].values) == pytest.approx(30, abs=0.05)


def test_wells_outside_the_extent_still_tie_a_raster(build, surface):
    dems, result = build(GRIDS=[surface()], POINTS=wells(7, WELLS[:1]), EXTENT="200,400,200,400")
    assert dems["Top"].values == pytest.approx(top(*dems["Top"][1:]) + 7, abs=0.05)
    assert not result.warnings


def test_where_two_rasters_cross_the_one_with_a_well_there_is_met(build, surface):
    rasters = [surface(), surface("Base", top(X, Y) - 10)]
    _, result = build(GRIDS=rasters, POINTS=wells(np.array([-10, -10, 15, -10]), horizon=["Base"] * 4))
    assert max(abs(row["residual"]) for row in features_of(result["MISTIES"])) < 0.5


def test_a_level_horizon_is_built_under_a_folded_one(build):
    places, heights, names = seams(SPREAD)
    heights[40:] = -100
    dems, _ = build(POINTS=point_layer(places, height=heights, horizon=names), PIXEL_SIZE=10)
    assert set(dems["Lower"].values[np.isfinite(dems["Upper"].values)]) == {-100}


def test_cross_sections_of_a_ditch_are_no_tops(run, tmp_path):
    places = [(x, y) for x in range(0, 1000, 100) for y in (0, 6, 12, 18)]
    heights = [10 + x / 500 - 2.5 * (y in (6, 12)) for x, y in places]
    points = point_layer(places, height=heights, name=[f"XS{x}" for x, _ in places])
    assert run("contourstodem", POINTS=points, PIXEL_SIZE=2, OUTPUT=str(tmp_path / "o.tif"))["OUTPUT"]
    exact = run("contourstodem", POINTS=points, PIXEL_SIZE=2, POINT_ERROR=0, OUTPUT=str(tmp_path / "o.tif"))
    ditch = read_raster(exact["OUTPUT"])
    assert np.nanmin(ditch.values) == pytest.approx(7.3, abs=0.5)


def test_rasters_alone_are_put_on_one_grid_without_smearing_their_faults(build, surface):
    base = surface("Base", top(X + 3, Y - 4) - 50, corner=(3, 596))
    dems, _ = build(GRIDS=[surface(), base], FAULTS=line_layer([FAULT]))
    apart = dems["Top"].values - dems["Base"].values
    assert np.mean(np.isfinite(apart)) > 0.95
    assert apart[np.isfinite(apart)] == pytest.approx(50, abs=0.01)


def test_a_raster_in_another_crs_is_reprojected(build, surface, tmp_path):
    south = save_raster(tmp_path / "Base.tif", np.float32(top(X, Y) - 50), (0, 10, 0, 1e7 + 600, 0, -10), "EPSG:32731")
    dems, _ = build(GRIDS=[surface(), str(south)])
    assert np.nanmedian(dems["Top"].values - dems["Base"].values) == pytest.approx(50, abs=0.01)


def test_a_horizon_may_not_be_both_a_raster_and_contours(build, surface):
    with pytest.raises(QgsProcessingException, match="Top: It has both a raster and contours"):
        build(GRIDS=[surface()], CONTOURS=line_layer([FAULT], height=[1], horizon=["top"]))


def seams(places, thickness=20.0, lean=0.0):
    upper = 30 * np.sin(places[:, 0] / 37) * np.cos(places[:, 1] / 23)
    names = ["Upper"] * len(places) + ["Lower"] * len(places)
    return np.vstack([places, places + lean]), np.append(upper, upper - thickness), names


def test_seams_that_share_many_wells_keep_their_thickness_between_them(build):
    generator = np.random.default_rng(3)
    places, heights, names = seams(generator.uniform(0, (1000, 600), (1100, 2)), generator.uniform(2, 4, 1100))
    is_kept = np.arange(len(places)) % 23 != 5  # each seam is missing from some
    points = point_layer(places[is_kept], height=heights[is_kept], horizon=np.array(names)[is_kept].tolist())
    dems, result = build(POINTS=points, PIXEL_SIZE=5, KEEP_ORDER=False)
    apart = dems["Upper"].values - dems["Lower"].values
    assert np.nanmin(apart) >= 0
    assert np.nanmean(np.abs(apart - 3) < 1.5) > 0.97
    assert "Follows" in result.log


def test_a_bad_pick_harms_neither_its_own_horizon_nor_the_next_away_from_its_well(build):
    heights = np.append(np.zeros(40), -200 - 0.1 * SPREAD[:, 0])
    heights[7] = -1500
    points = point_layer(np.vstack([SPREAD, SPREAD]), height=heights, horizon=["Ground"] * 40 + ["A"] * 40)
    dems, result = build(POINTS=points, PIXEL_SIZE=5)
    ground, x, y = dems["Ground"]
    is_far = np.hypot(x - SPREAD[7, 0], y - SPREAD[7, 1]) > np.sort(np.hypot(*(SPREAD - SPREAD[7]).T))[1] / 2
    assert np.nanmax(np.abs(ground[is_far])) < 0.1
    assert np.nanmax(np.abs(dems["A"].values + 200 + 0.1 * x)[is_far]) < 0.1
    assert "Ground: Check 1 point at odds with those round about: 8 at" in result.warnings[0]


@pytest.mark.parametrize("way", [1, -1])
def test_horizons_mapped_over_different_ground_get_the_right_order(build, way):
    places = np.arange(0, 301, 50)
    lines = [[(x, 0), (x, 300)] for x in [*places, *places + 2000]]
    heights = np.append(way * 0.1 * places, way * 0.1 * (places + 2000) - 50)
    dems, _ = build(CONTOURS=line_layer(lines, height=heights, horizon=["Top"] * 7 + ["Base"] * 7), PIXEL_SIZE=10)
    assert list(dems) == ["Top", "Base"]


def test_a_model_keeps_within_its_boundary_bounds_and_maximum_distance(build):
    places, heights, names = seams(SPREAD)
    points, sheet = point_layer(places, height=heights, horizon=names), polygon_layer([[(0, 0), (1000, 0), (0, 600)]])
    dems, _ = build(POINTS=points, BOUNDARY=sheet, MAX_DISTANCE=80, MINIMUM=-45, PIXEL_SIZE=5)
    for values, x, y in dems.values():
        nearest = np.hypot(x[..., None] - SPREAD[:, 0], y[..., None] - SPREAD[:, 1]).min(axis=-1)
        beyond = x / 1000 + y / 600 - 1
        assert np.isfinite(values[(beyond < -1e-6) & (nearest < 74)]).all()
        assert np.isnan(values[(beyond > 1e-6) | (nearest > 86)]).all()
        assert np.nanmin(values) >= -45


def test_bounds_and_the_error_of_depths_are_in_the_users_own_values(run, tmp_path):
    points = point_layer(SPREAD, height=1000 + np.maximum(SPREAD[:, 0] - 500, 0) / 10 + SPREAD[:, 1] % 7)
    outputs = {key: str(tmp_path / f"{key}.tif") for key in ("OUTPUT", "ERROR")}
    run("contourstodem", POINTS=points, DEPTH=True, MINIMUM=1002, POINT_ERROR=2, PIXEL_SIZE=5, **outputs)
    assert np.nanmin(read_raster(outputs["OUTPUT"]).values) == pytest.approx(1002, abs=1.5)
    assert np.nanmin(read_raster(outputs["OUTPUT"]).values) >= 1002
    assert 2 <= np.nanmin(read_raster(outputs["ERROR"]).values) < 3


def test_a_3d_layer_with_a_height_field_takes_neither_in_silence(run, tmp_path):
    def gridded(z, heights):
        points = point_layer(np.column_stack([WELLS, z]), height=heights)
        return np.nanmean(
            read_raster(run("contourstodem", POINTS=points, OUTPUT=str(tmp_path / "o.tif"))["OUTPUT"]).values
        )

    heights = top(*WELLS.T)
    assert gridded(heights, heights.round(2)) == pytest.approx(gridded(np.zeros(4), heights), abs=0.01)
    with pytest.raises(QgsProcessingException, match=r'both in its Z and in the field "height".*feature 1 has 25'):
        gridded(np.arange(25, 29), heights)


def test_tops_of_two_formations_in_deviated_wells_are_caught_but_repeated_readings_are_not(run, tmp_path):
    places, output = np.vstack([SPREAD, SPREAD + 6]), str(tmp_path / "o.tif")
    generator, heights = np.random.default_rng(1), top(*places.T)
    formations = point_layer(places, height=heights - np.append(np.zeros(40), generator.uniform(20, 40, 40)))
    with pytest.raises(QgsProcessingException, match="tops of several horizons"):
        run("contourstodem", POINTS=formations, OUTPUT=output)
    far = np.vstack([SPREAD, SPREAD + generator.normal(0, 25, SPREAD.shape)])
    uneven = top(*far.T) - np.append(np.zeros(40), generator.uniform(2, 120, 40))
    with pytest.raises(QgsProcessingException, match="tops of several horizons"):
        run("contourstodem", POINTS=point_layer(far, height=uneven, well=list(map(str, range(40))) * 2), OUTPUT=output)
    readings = point_layer(places, height=heights + generator.normal(0, 10, 80))
    assert "averaged" in run("contourstodem", POINTS=readings, PIXEL_SIZE=10, OUTPUT=output).log
