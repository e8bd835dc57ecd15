"""faultgrid:exportgrid, read back by xtgeo and GDAL."""

import numpy as np
import pytest
import xtgeo
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsRasterLayer, QgsRasterRange

from ....algorithms.core.grid import Grid
from ....algorithms.core.progress import Progress
from ....algorithms.io.rasters import write_raster
from ....algorithms.io.text import columns as grid_values
from ....algorithms.io.text.columns import Field
from ...support.layers import line_layer, read_raster, wkt_layer
from .files import EAST, LINES, NORTH, features, irap, raster, saved, vertices

FORMATS = {"zmap": "zmap_ascii", "dat": "zmap_ascii", "fgr": "irap_ascii", "irap": "irap_ascii"}
HEIGHTS = (np.arange(13 * 7).reshape(13, 7) * 37.123 - 1500).astype(np.float32)
either_format = pytest.mark.parametrize("extension", ["zmap", "irap"])


def surface_in(path):
    return xtgeo.surface_from_file(path, FORMATS[path.suffix[1:]])


def north_up(surface):
    return surface.values.filled(np.nan).T[::-1].astype(np.float32)


@pytest.fixture
def export(run, tmp_path):
    def export(extension, heights=HEIGHTS, parameters=(), **options):
        path, dem = tmp_path / f"top.{extension}", raster(tmp_path / "dem.tif", heights, **options)
        return path, run("exportgrid", INPUT=dem, OUTPUT=path, **dict(parameters))

    return export


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize("south_up", [False, True])
@pytest.mark.parametrize("cells", [1, 1000])
def test_every_node_is_a_pixel_centre_at_an_8_digit_easting(export, monkeypatch, extension, south_up, cells):
    monkeypatch.setattr(grid_values, "CELLS_READ_AT_ONCE", cells)
    monkeypatch.setattr(grid_values, "CELLS_WRITTEN_AT_ONCE", cells)
    surface = surface_in(export(extension, south_up=south_up, pixel=(12.3456789, 20))[0])
    np.testing.assert_array_equal(north_up(surface), HEIGHTS)
    for row, column in [(0, 0), (0, 6), (12, 0), (12, 6)]:
        corner = surface.get_xy_value_from_ij(column + 1, 13 - row)
        expected = EAST + (column + 0.5) * 12.3456789, NORTH - (row + 0.5) * 20
        assert corner[:2] == pytest.approx(expected, abs=1e-7, rel=0)
        assert np.float32(corner[2]) == HEIGHTS[row, column]


@pytest.mark.parametrize("rows", [2, 5, 13])
def test_gdal_reads_zmap_too(export, rows):
    path, _ = export("dat", HEIGHTS[:rows], no_data=-1500)
    with gdal.config_option("ZMAP_PIXEL_IS_POINT", "TRUE"):
        back = read_raster(path)
    np.testing.assert_allclose(back, read_raster(path.with_name("dem.tif")), rtol=0, atol=1e-5)
    assert max(map(len, path.read_text().splitlines())) <= 80


@either_format
@pytest.mark.parametrize("negate", [False, True])
@pytest.mark.parametrize(("null", "is_declared"), [(-3.4e38, True), (-3.4e38, False), (np.nan, False), (0, True)])
def test_any_no_data_becomes_one_null(export, extension, negate, null, is_declared):
    heights, expected = HEIGHTS.copy(), -HEIGHTS if negate else HEIGHTS.copy()
    heights[1, 2:5], expected[1, 2:5] = null, np.nan
    path, _ = export(extension, heights, {"NEGATE": negate}, no_data=float(np.float32(null)) if is_declared else None)
    np.testing.assert_array_equal(north_up(surface_in(path)), expected)
    in_header, text = extension == "zmap", "-99999.00000" if extension == "zmap" else "9999900.00000"
    assert path.read_text().count(text) == 3 + in_header


@either_format
@pytest.mark.parametrize("heights", [HEIGHTS * 1e-18, HEIGHTS * 5000, HEIGHTS * 0 - 99999, HEIGHTS.astype(np.int16)])
def test_small_and_large_values_keep_their_digits(export, extension, heights):
    np.testing.assert_allclose(north_up(surface_in(export(extension, heights)[0])), heights, rtol=1e-6)


def test_the_layers_own_no_data_and_the_bands_scale_apply(run, tmp_path):
    path = raster(tmp_path / "dem.tif", np.array([[1, 2], [3, 4]], np.int16))
    with gdal.ExceptionMgr(), gdal.Open(str(path), gdal.GA_Update) as dataset:
        dataset.GetRasterBand(1).SetScale(0.5)
    layer = QgsRasterLayer(str(path))
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(4, 4)])
    run("exportgrid", INPUT=layer, OUTPUT=tmp_path / "a.irap")
    np.testing.assert_array_equal(north_up(surface_in(tmp_path / "a.irap")), [[0.5, 1], [1.5, np.nan]])


@given(st.lists(st.integers(-(10**14), 10**14), min_size=1), st.integers(0, 14), st.integers(1, 14))
def test_numbers_are_written_as_python_writes_them(integers, dropped, decimals):
    numbers = [integer // 10**dropped / 10**decimals for integer in integers]
    expected = "".join(f"{number:20.{decimals}f}" for number in numbers)
    assert Field(20, decimals).text(np.array(numbers)).tobytes().decode() == expected


@pytest.mark.parametrize(("extension", "name"), [("zmap", "top_faults.zmap"), ("irap", "top_faults.pol")])
def test_faults_go_beside_the_grid_and_come_back(run, export, extension, name):
    path, result = export(extension, parameters={"FAULTS": line_layer(LINES, "EPSG:4527"), "NEGATE": True})
    assert result["FAULTS_FILE"] == str(path.with_name(name))
    depths = [[(x, y, -z) for x, y, z in line] for line in LINES]
    assert vertices(run("importlines", INPUT=result["FAULTS_FILE"])["OUTPUT"]) == depths
    table = xtgeo.polygons_from_file(result["FAULTS_FILE"]).get_dataframe()
    np.testing.assert_allclose([part.to_numpy()[:, :3] for _, part in table.groupby("POLY_ID")], depths, 0, 1e-7)


@pytest.mark.parametrize("names", [["Main fault", "断层 2"], [None, "12"], ["!F1", "#2, north"], ["@ 1", "NA"]])
def test_zmap_keeps_the_names_of_faults_and_xtgeo_still_reads_it(run, export, names):
    _, result = export("zmap", parameters={"FAULTS": line_layer(LINES, "EPSG:4527", name=names)})
    back = run("importlines", INPUT=result["FAULTS_FILE"])["OUTPUT"]
    assert (features(back), back.crs().authid()) == (list(zip(names, [-1500.5, -1520], LINES)), "EPSG:4527")
    polygons = xtgeo.polygons_from_file(result["FAULTS_FILE"])
    parts = [part.to_numpy()[:, :3] for _, part in polygons.get_dataframe().groupby("POLY_ID")]
    np.testing.assert_allclose(parts, LINES, 0, 1e-7)


@either_format
def test_a_zone_keeps_its_hole_and_a_vertex_at_999(run, export, extension):
    zone = wkt_layer(["Polygon ((0 0, 999 0, 999 999, 0 999, 0 0), (1 1, 1 2, 2 2, 2 1, 1 1))"], "EPSG:4527")
    _, result = export(extension, parameters={"FAULTS": zone})
    (feature,) = run("importlines", INPUT=result["FAULTS_FILE"], KIND=1)["OUTPUT"].getFeatures()
    assert feature.geometry().area() == pytest.approx(999**2 - 1, abs=0.01)
    assert "No fault lies on dem" in result.warnings[0]


def test_faults_are_those_of_the_horizon_in_the_crs_of_the_grid(run, export):
    faults = line_layer([[(117, 0), (117, 1)], [(118, 0), (118, 1)]], "EPSG:4490", horizon=["dem", "base"])
    _, result = export("zmap", parameters={"FAULTS": faults})
    ((_, height, line),) = features(run("importlines", INPUT=result["FAULTS_FILE"])["OUTPUT"])
    assert (height, line[0]) == (0, pytest.approx((39_500_000, 0, 0), abs=1e-3))


@pytest.mark.parametrize(("extension", "name"), [("dat", "top_faults.dat"), ("fgr", "top_faults.pol")])
def test_only_an_earlier_export_is_replaced(run, export, tmp_path, extension, name):
    theirs = saved(tmp_path, name, irap())
    with pytest.raises(QgsProcessingException, match="did not write"):
        export(extension, parameters={"FAULTS": line_layer(LINES, None)})
    assert (theirs.read_text(), {path.name for path in tmp_path.iterdir()}) == (irap(), {name, "dem.tif"})
    theirs.unlink()
    for lines in (LINES, LINES[:1]):
        export(extension, parameters={"FAULTS": line_layer(lines, None)})
        assert vertices(run("importlines", INPUT=theirs)["OUTPUT"]) == lines


def test_the_input_is_never_the_output(run, export):
    path, _ = export("dat")
    before = path.read_bytes()
    with pytest.raises(QgsProcessingException, match="also an input"):
        run("exportgrid", INPUT=path, OUTPUT=path, NEGATE=True)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("extension", "heights", "message"),
    [
        ("grd", HEIGHTS, "End it in .zmap"),
        ("zmap", HEIGHTS[:1], "needs two"),
        ("zmap", HEIGHTS * np.nan, "only NoData"),
        ("irap", np.array([[0, 1e7], [0, 0]]), r"10000000 at \(39512364.4, 4321088.3"),
    ],
)
def test_a_failure_leaves_the_folder_as_it_was(export, tmp_path, extension, heights, message):
    old = saved(tmp_path, f"top.{extension}", "old")
    with pytest.raises(QgsProcessingException, match=message):
        export(extension, heights, {"FAULTS": line_layer(LINES, None)})
    assert (old.read_text(), {path.name for path in tmp_path.iterdir()}) == ("old", {old.name, "dem.tif"})


def test_a_grid_that_cannot_be_put_in_place_leaves_no_fault_file(export, tmp_path):
    (tmp_path / "top.zmap").mkdir()
    with pytest.raises(QgsProcessingException, match=r"top\.zmap"):
        export("zmap", parameters={"FAULTS": line_layer(LINES, None)})
    assert {path.name for path in tmp_path.iterdir()} == {"top.zmap", "dem.tif"}


@pytest.mark.parametrize("heights", [HEIGHTS, HEIGHTS.T], ids=["tall", "wide"])
def test_any_tool_writes_a_whole_surfer_grid(tmp_path, heights):
    write_raster(tmp_path / "a.grd", Grid(EAST, NORTH, 10, 20, *heights.shape), "", heights, Progress())
    back = read_raster(tmp_path / "a.grd")
    np.testing.assert_array_equal(back.values, heights)
    assert (back.x[0, 0], back.y[0, 0]) == (EAST + 5, NORTH - 10)


def test_both_tools_run_from_the_command_line(qgis_process, tmp_path):
    faults = qgis_process("importlines", INPUT=saved(tmp_path, "f.pol", irap()), OUTPUT=tmp_path / "f.gpkg")["OUTPUT"]
    dem = raster(tmp_path / "dem.tif", HEIGHTS)
    result = qgis_process("exportgrid", INPUT=dem, FAULTS=faults, OUTPUT=tmp_path / "top.irap")
    np.testing.assert_array_equal(north_up(surface_in(tmp_path / "top.irap")), HEIGHTS)
    np.testing.assert_array_equal(np.loadtxt(result["FAULTS_FILE"])[:3], LINES[0])
