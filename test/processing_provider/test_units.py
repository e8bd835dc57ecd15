"""Depths, feet and stretched projections, from gridding through to throw, meshes and DED."""

from pathlib import Path

import numpy as np
import pytest
import trimesh
from osgeo import gdal

from ..support.layers import METRIC_CRS, features_of, line_layer, polygon_layer, read_raster, save_raster

FOOT, THROW, HEAVE = 0.3048, 60, 40
DIP = np.degrees(np.arctan2(THROW, HEAVE))
X, Y = np.meshgrid(np.arange(5, 1000, 10), np.arange(595, 0, -10))
HEIGHTS = np.where(np.abs(X - 500) < HEAVE / 2, np.nan, -1000 - THROW * (X > 500)).astype(np.float32)
GAP = np.array([(480, -20), (520, -20), (520, 620), (480, 620)], float)


def throw_and_dip(run, dem, faults, **more):
    result = run("faultthrow", DEMS=[str(dem)], FAULTS=[faults], OUTPUT="memory:", **more)
    return [np.median([row[key] for row in features_of(result["OUTPUT"])]) for key in ("throw", "dip")]


@pytest.fixture
def depths_in_feet():
    lines = [[(west, y), (east, y)] for west, east in ((0, 480), (520, 1000)) for y in range(0, 601, 100)]
    depths = [(1000 + line[0][1] / 100 + THROW * (line[0][0] > 500)) / FOOT for line in lines]
    layers = {"CONTOURS": line_layer(lines, height=depths), "FAULTS": polygon_layer([GAP])}
    return layers | {"DEPTH": True, "HEIGHT_UNIT": 2, "PIXEL_SIZE": 10}


@pytest.mark.parametrize("tool", ["contourstodem", "buildmodel"])
def test_later_tools_obey_the_depths_and_feet_that_a_raster_records(run, tmp_path, depths_in_feet, tool):
    result = run(tool, **depths_in_feet, OUTPUT=str(tmp_path / ("top.tif" if tool == "contourstodem" else "model")))
    dem, faults = result.get("DEMS", [result["OUTPUT"]])[0], depths_in_feet["FAULTS"]
    assert np.nanmin(read_raster(dem).values) == pytest.approx(1000 / FOOT, abs=1)
    for again in ({}, {"DEPTH": True, "HEIGHT_UNIT": 2}):
        assert throw_and_dip(run, dem, faults, **again) == pytest.approx([THROW, DIP], abs=0.1)
    mesh = run("exportmesh", DEMS=[dem], FAULTS=[faults], OUTPUT=str(tmp_path / "a.ply"))["OUTPUT"]
    assert trimesh.load(mesh).bounds[:, 2] == pytest.approx([-1066, -1000], abs=0.2)
    ded = run("exportded", INPUT=dem, OUTPUT=str(tmp_path / "a.ded"))["OUTPUT"]
    back = read_raster(run("importded", INPUT=ded, OUTPUT=str(tmp_path / "back.tif"))["OUTPUT"]).values
    assert [np.nanmin(back), np.nanmax(back)] == pytest.approx([-1066, -1000], abs=1)
    levels = [
        row["height"] for row in features_of(run("demtocontours", INPUT=dem, FAULTS=faults, OUTPUT="memory:")["OUTPUT"])
    ]
    assert min(levels) > 1000 / FOOT


def test_a_models_own_sections_are_true(run, tmp_path, depths_in_feet):
    result = run("buildmodel", **depths_in_feet, OUTPUT=str(tmp_path / "model"), SECTIONS="memory:")
    assert np.median([row["dip"] for row in features_of(result["SECTIONS"])]) == pytest.approx(DIP, abs=0.1)


def test_a_raster_that_records_nothing_follows_the_parameters(run, tmp_path):
    dem = save_raster(tmp_path / "old.tif", -HEIGHTS / np.float32(FOOT), (0, 10, 0, 600, 0, -10), METRIC_CRS)
    assert throw_and_dip(run, dem, polygon_layer([GAP]))[0] == pytest.approx(-THROW / FOOT, abs=0.1)
    assert throw_and_dip(run, dem, polygon_layer([GAP]), DEPTH=True, HEIGHT_UNIT=2) == pytest.approx(
        [THROW, DIP], abs=0.1
    )


@pytest.mark.parametrize(
    ("unit", "crs", "scale"), [("ft", METRIC_CRS, FOOT), ("metre", "EPSG:2263", 1 / FOOT), ("ft", "EPSG:2263", 1)]
)
def test_a_bands_own_unit_is_honoured_and_the_report_names_the_maps(run, tmp_path, unit, crs, scale):
    dem = save_raster(tmp_path / "top.tif", HEIGHTS / np.float32(scale), (0, 10, 0, 600, 0, -10), crs, UnitType=unit)
    found = throw_and_dip(run, dem, polygon_layer([GAP], crs), REPORT=str(tmp_path / "r.html"))
    assert found == pytest.approx([THROW, DIP], abs=0.1)
    assert f"Greatest throw ({'m' if crs == METRIC_CRS else 'ft'})" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_a_band_in_time_is_pointed_out(run, tmp_path):
    dem = save_raster(tmp_path / "top.tif", HEIGHTS, (0, 10, 0, 600, 0, -10), METRIC_CRS, UnitType="ms")
    result = run("faultthrow", DEMS=[str(dem)], FAULTS=[polygon_layer([GAP])], OUTPUT="memory:")
    assert 'its unit as "ms", which is no length' in result.warnings[0]


def test_lengths_dips_and_areas_in_web_mercator_are_those_on_the_ground(run, tmp_path):
    north, stretch = 7_170_156, 1 / np.cos(np.radians(54))
    place = (0, 10 * stretch, 0, north + 600 * stretch, 0, -10 * stretch)
    dem, faults = (
        save_raster(tmp_path / "top.tif", HEIGHTS, place, "EPSG:3857"),
        polygon_layer([GAP * stretch + (0, north)], "EPSG:3857"),
    )
    assert throw_and_dip(run, dem, faults) == pytest.approx([THROW, DIP], abs=0.2)
    sections = features_of(run("faultsections", DEMS=[str(dem)], FAULTS=[faults], OUTPUT="memory:")["OUTPUT"])
    assert sum(row["area"] for row in sections) == pytest.approx(600 * np.hypot(THROW, HEAVE), rel=0.04)
    assert sections[0].geometry().boundingBox().center().x() == pytest.approx(500 * stretch, abs=1)
    mesh = run("exportmesh", DEMS=[str(dem)], FAULTS=[faults], OUTPUT=str(tmp_path / "a.ply"))["OUTPUT"]
    assert trimesh.load(mesh).extents[0] == pytest.approx(990, rel=0.01)


def test_a_model_takes_rasters_in_their_own_sign_and_unit(run, tmp_path, depths_in_feet):
    base = run("contourstodem", **depths_in_feet, OUTPUT=str(tmp_path / "Base.tif"))["OUTPUT"]
    top = save_raster(tmp_path / "Top.tif", HEIGHTS + 100, (0, 10, 0, 600, 0, -10), METRIC_CRS)
    dems = run("buildmodel", GRIDS=[base, str(top)], OUTPUT=str(tmp_path / "model"))["DEMS"]
    assert [Path(path).stem for path in dems] == ["Top", "Base"]
    assert np.nanmax(read_raster(dems[1]).values) == pytest.approx(-1000, abs=0.2)
    with gdal.ExceptionMgr(), gdal.Open(dems[1]) as raster:
        assert not raster.GetRasterBand(1).GetMetadata()


def test_each_raster_with_no_unit_is_in_that_of_its_own_crs(run, tmp_path):
    in_feet = "+proj=utm +zone=31 +datum=WGS84 +units=ft"
    top = save_raster(tmp_path / "top.tif", HEIGHTS, (0, 10, 0, 600, 0, -10), "EPSG:32631")
    transform = np.array([0, 10, 0, 600, 0, -10]) / FOOT
    base = save_raster(tmp_path / "base.tif", (HEIGHTS - 200) / np.float32(FOOT), transform.tolist(), in_feet)
    result = run(
        "faultthrow", DEMS=[str(top), str(base)], FAULTS=[polygon_layer([GAP], "EPSG:32631")], OUTPUT="memory:"
    )
    on_base = [row["throw"] for row in features_of(result["OUTPUT"]) if row["horizon"] == "base"]
    assert np.median(on_base) == pytest.approx(THROW, abs=0.1)
    assert "The maps differ in unit, and base" in " ".join(result.warnings)


def test_depths_that_only_one_raster_records_are_pointed_out(run, tmp_path, depths_in_feet):
    top = run("contourstodem", **depths_in_feet, OUTPUT=str(tmp_path / "top.tif"))["OUTPUT"]
    base = save_raster(tmp_path / "base.tif", 200 - HEIGHTS, (0, 10, 0, 600, 0, -10), METRIC_CRS)
    result = run("faultsections", DEMS=[top, str(base)], FAULTS=[polygon_layer([GAP])], OUTPUT="memory:")
    assert "base is read as heights above the datum" in " ".join(result.warnings)
    result = run("buildmodel", GRIDS=[top], OUTPUT=str(tmp_path / "model"))
    assert "top is converted to what" in " ".join(result.warnings)
