"""Export DEM to DED, checked by reading the bytes."""

import re
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal
from qgis.core import QgsCoordinateReferenceSystem, QgsProcessingException, QgsRasterLayer, QgsRasterRange

from ...support.layers import line_layer, polygon_layer, reference, save_raster
from .files import distinct, on_posts, read_cells, transformed

UTM, UTM_PIXELS = "EPSG:32650", (260_000, 30, 0, 4_430_000, 0, -30)
DEGREES = on_posts(10, 50, 3, 100)
LOCAL_FEET = 'LOCAL_CS["site",UNIT["foot",0.3048],AXIS["Easting",EAST],AXIS["Northing",NORTH]]'


@pytest.fixture
def export(run, tmp_path):
    """Export an array, or INPUT; the results gain `cells` and `cell`."""

    def export(values=None, geotransform=DEGREES, crs="EPSG:4326", band=None, **parameters):
        if values is not None:
            parameters["INPUT"] = save_raster(tmp_path / "dem.tif", values, geotransform, crs, **(band or {}))
        results = run("exportded", OUTPUT=tmp_path / "dem.ded", **parameters)
        results.cells = read_cells(tmp_path / "dem.ded")
        results.cell = results.cells[0]
        return results

    return export


def to_last_place(value):
    return pytest.approx(value, abs=float(np.spacing(np.float32(value))))


def counts(results):
    """The posts in holes, in corners and in open voids."""
    found = re.search(r"([\d,]+) in enclosed.* ([\d,]+) in the corners.*\nSet ([\d,]+)", results.log)
    return [int(number.replace(",", "")) for number in found.groups()]


def test_the_header_of_the_real_one_cell_file_through_qgis_process(qgis_process, tmp_path):
    heights = np.full((1201, 1201), 1000, np.int16)
    heights[-1, 0], heights[-2, 0], heights[-1, 1] = 548, 2838, 777
    dem = save_raster(tmp_path / "dem.tif", heights, on_posts(-113, 36, 3, 1201))
    qgis_process("exportded", INPUT=dem, OUTPUT=tmp_path / "dem.ded")
    data = (tmp_path / "dem.ded").read_bytes()
    assert data[:24] == b"\0\0\0\x80SSYSDMA1\0\0\0\0V1.0\0\0\0\0"
    assert re.fullmatch(rb"[A-Z][a-z]{2} [A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d \d{4}\n\0", data[24:50])
    assert data[50:128] + data[136:160] == bytes(102)
    assert struct.unpack_from(">ihh", data, 128) == (1, 548, 2838)
    assert struct.unpack_from(">8f", data, 160) == (36, 37, -113, -112, 30, 30, 1201, 1201)
    assert struct.unpack_from(">2f", data, 192) == (to_last_place(245.77937), to_last_place(303.8))
    assert struct.unpack_from(">2h", data, 200) == (548, 2838)
    assert struct.unpack_from(">h", data, 200 + 2 * 1201) == (777,)
    assert len(data) == 200 + 2 * 1201**2


def test_the_headers_of_the_real_four_cell_file(export):
    heights = np.random.default_rng(1).integers(-4, 1440, (2401, 2401), np.int16)
    cells = export(heights, on_posts(-123, 37, 3, 2401), TILE_DEGREES=1).cells
    assert [cell[:4] for cell in cells] == [(s, s + 1, w, w + 1) for w in (-123, -122) for s in (37, 38)]
    for cell in cells:
        delta_x = {37: 242.62547, 38: 239.39766}[cell.south]
        assert cell[4:10] == (30, 30, 1201, 1201, to_last_place(delta_x), to_last_place(303.8))
        top, left = int(39 - cell.north) * 1200, int(cell.west + 123) * 1200
        assert np.array_equal(cell.heights, heights[top : top + 1201, left : left + 1201])


def test_the_krasovsky_geodesic(export):
    cell = export(distinct(4, 5), on_posts(-113, 36, 3, 4), DISTANCE_FORMULA=1).cell
    assert (cell.delta_x, cell.delta_y) == pytest.approx((246.515, 303.371), abs=0.001)


@pytest.mark.parametrize(("down", "across"), [(-1, 1), (1, -1), (-1, -1)])
def test_a_mirrored_raster_is_copied_the_right_way_round(export, down, across):
    step, heights = 1 / 1200, distinct(4, 6)
    left, top = 10 + step * (2.5 - 3 * across), 50 + step * (1.5 + 2 * down)
    cell = export(heights[::down, ::across].copy(), (left, step * across, 0, top, 0, -step * down)).cell
    assert (cell.west, cell.south) == (10, 50)
    assert np.array_equal(cell.heights, heights)


def test_longitudes_from_0_to_360_are_written_west_negative(export):
    assert export(distinct(4, 6), on_posts(247, 36, 3, 4)).cell.west == -113
    cell = export(distinct(4, 7), on_posts(247, 36, 3, 4), SPACING=6).cell
    assert cell.west == -113
    assert cell.heights.min() < 0 < np.ptp(cell.heights)


@pytest.mark.parametrize(
    ("crs", "geotransform"),
    [
        (UTM, UTM_PIXELS),
        ("EPSG:32719", (700_000, 25, 0, 6_100_000, 0, 25)),  # south-up
        (UTM, (500_000, 24, 18, 4_000_000, 18, -24)),  # rotated
        (UTM, (500_000, 0.1, 0, 4_000_000, 0, -0.1)),  # finer than float32's steps
        ("EPSG:32760", (818_000, 30, 0, 8_120_000, 0, -30)),  # across 180°
        ("EPSG:4230", (2, 1e-4, 0, 41, 0, -1e-4)),  # another datum
        ("EPSG:4326", (116.300003, 2e-6, 0, 39.9, 0, -2e-6)),
        ("EPSG:3031", (-40_000, 1000, 0, 30_000, 0, -1000)),  # round the pole
    ],
)
def test_a_marker_lands_within_a_post(export, crs, geotransform):
    heights = np.zeros((90, 120), np.float32)
    heights[20, 95] = 1000
    results = export(heights, geotransform, crs)
    cell = results.cell
    true = transformed(*gdal.ApplyGeoTransform(geotransform, 95.5, 20.5), crs, "EPSG:4326")
    longitude, latitude = (degrees.flat[cell.heights.argmax()] for degrees in cell.degrees)
    assert abs((longitude - true[0] + 180) % 360 - 180) * 36000 < cell.delta_longitude
    assert abs(latitude - true[1]) * 36000 < cell.delta_latitude
    assert cell.heights.max() > 250
    assert 0.9 < cell.heights.size / heights.size < 3
    assert "Filled" not in results.log or counts(results)[::2] == [0, 0]


@given(st.floats(-179, 179), st.floats(-80, 80), st.floats(-2.3, 1), st.sampled_from([None, 9]))
def test_posts_lie_where_the_header_says(run, tmp_path_factory, west, south, exponent, posts_a_cell):
    folder, seconds = tmp_path_factory.mktemp("posts"), 10**exponent
    row, column = np.indices((30, 40))
    dem = save_raster(folder / "dem.tif", 100.0 * column + 300 * row[::-1], on_posts(west, south, seconds, 30))
    run("exportded", INPUT=dem, OUTPUT=folder / "dem.ded", TILE_DEGREES=posts_a_cell and posts_a_cell * seconds / 3600)
    for cell in read_cells(folder / "dem.ded"):
        longitude, latitude = cell.degrees
        assert abs(longitude.max() - cell.east) <= 0.2 * seconds / 3600
        assert abs(latitude.max() - cell.north) <= 0.2 * seconds / 3600
        east, north = (longitude - west) * 3600 / seconds, (latitude - south) * 3600 / seconds
        inside = (east >= 1) & (east <= 38) & (north >= 1) & (north <= 28)
        assert np.all(abs(cell.heights - 100 * east - 300 * north)[inside] <= 0.1 * 400 + 0.5)


def test_a_coarser_spacing_keeps_whole_degrees(export):
    cell = export(np.zeros((361, 361), np.int16), on_posts(-113, 36, 10, 361), SPACING=30).cell
    assert cell[:8] == (36, 37, -113, -112, 300, 300, 121, 121)


@pytest.mark.parametrize(
    ("crs", "geotransform", "origin", "metres"),
    [
        (None, (5000, 10, 0, 9000, 0, -10), "116.3,39.9", 10),
        (None, None, "116.3, 39.9", 1),
        (LOCAL_FEET, (0, 100, 0, 0, 0, -100), "116.3,39.9", 30.48),
        (None, (0, 10, 0, 0, 0, -10), "12946456.779,4851421.175 [EPSG:3857]", 10),
    ],
)
def test_origin_places_a_map_at_its_true_size(export, crs, geotransform, origin, metres):
    heights = np.zeros((100, 200), np.int16)
    heights[9, 180] = 1000
    cell = export(heights, geotransform, crs, ORIGIN=origin).cell
    marker = (np.average(degrees, weights=cell.heights) for degrees in cell.degrees)
    distances = transformed(*marker, "EPSG:4326", "+proj=aeqd +lon_0=116.3 +lat_0=39.9 +datum=WGS84")
    assert np.array(distances) / metres == pytest.approx([180.5, 90.5], abs=0.1)


@pytest.mark.usefixtures("provider")
def test_a_bare_origin_is_in_degrees_whatever_the_project_crs(tmp_path):
    import processing
    from qgis.core import QgsProcessingContext, QgsProject

    project, context = QgsProject(), QgsProcessingContext()
    project.setCrs(QgsCoordinateReferenceSystem(UTM))
    context.setProject(project)
    dem = save_raster(tmp_path / "dem.tif", distinct(5, 5), (0, 10, 0, 0, 0, -10), None)
    parameters = {"INPUT": str(dem), "ORIGIN": "-70,-33", "OUTPUT": str(tmp_path / "dem.ded")}
    processing.run("faultgrid:exportded", parameters, context=context)
    cell = read_cells(tmp_path / "dem.ded")[0]
    assert (cell.west, cell.south) == pytest.approx((-70, -33), abs=2e-4)


def test_the_crs_and_no_data_set_on_the_layer_count(export, tmp_path):
    heights = np.full((20, 20), 70, np.int16)
    heights[9, 9] = -500
    layer = QgsRasterLayer(str(save_raster(tmp_path / "bare.tif", heights, UTM_PIXELS, None)))
    layer.setCrs(QgsCoordinateReferenceSystem(UTM))
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(-500, -500)])
    cell = export(INPUT=layer).cell
    assert (round(cell.west), round(cell.south)) == (114, 40)
    assert np.all(cell.heights == 70)


def test_a_raster_placed_by_control_points(export, tmp_path):
    dem = save_raster(tmp_path / "scan.tif", np.full((20, 20), 70, np.int16), None, None)
    points = [gdal.GCP(10 + x / 1000, 50 - y / 1000, 0, x, y) for x, y in [(0, 0), (20, 0), (0, 20)]]
    with gdal.Open(str(dem), gdal.GA_Update) as dataset:
        dataset.SetGCPs(points, reference("EPSG:4326"))
    cell = export(INPUT=dem).cell
    assert (cell.west, cell.north) == pytest.approx((10, 50), abs=0.001)
    assert np.all(cell.heights == 70)


@pytest.mark.parametrize("placing", [(DEGREES, "EPSG:4326"), (UTM_PIXELS, UTM)])
class TestCopiedOrWarped:
    def test_scale_offset_and_factor_apply_in_that_order(self, export, placing):
        band = {"Scale": 0.1, "Offset": 500}
        assert np.all(export(np.full((9, 9), 1234, np.uint16), *placing, band, Z_FACTOR=-2).cell.heights == -1247)

    def test_declared_feet_become_metres(self, export, placing):
        assert np.all(export(np.full((9, 9), 1000, np.int16), *placing, {"UnitType": "ft"}).cell.heights == 305)

    def test_the_band_is_chosen(self, export, placing):
        bands = np.full((2, 9, 9), [[[5]], [[8]]], np.int16)
        assert np.all(export(bands, *placing, BAND=2).cell.heights == 8)

    @pytest.mark.parametrize(
        ("kind", "void", "declared"),
        [("i2", -32768, -32768), ("u1", 255, 255), ("f4", np.nan, None), ("f4", -3.4028235e38, -3.40282e38),
         ("f4", -999.9, -999.9), ("f8", -1.7e308, -1.7e308)],
    )  # fmt: skip
    def test_every_kind_of_no_data_is_a_void(self, export, placing, kind, void, declared):
        heights = np.full((30, 30), 70, kind)
        heights[10:15, 10:15] = void
        results = export(heights, *placing, declared and {"NoDataValue": declared})
        assert np.all(results.cell.heights == 70)
        assert counts(results)[::2] == [pytest.approx(25, abs=5), 0]

    @pytest.mark.parametrize(("void", "declared"), [(-999.9, -999.9), (-3.4028235e38, -3.40282e38)])
    def test_no_data_that_is_declared_beside_the_file_is_a_void(self, export, placing, tmp_path, void, declared):
        heights = np.full((30, 30), 70, np.float32)
        heights[10:15, 10:15] = void
        path = save_raster(tmp_path / "beside.tif", heights, *placing)
        band = f'<PAMRasterBand band="1"><NoDataValue>{declared}</NoDataValue></PAMRasterBand>'
        (tmp_path / "beside.tif.aux.xml").write_text(f"<PAMDataset>{band}</PAMDataset>")
        assert np.all(export(INPUT=path).cell.heights == 70)

    def test_a_mask_band_makes_voids(self, export, placing, tmp_path):
        heights = np.full((30, 30), 70, np.int16)
        heights[10:15, 10:15] = 0
        with gdal.Open(str(save_raster(tmp_path / "masked.tif", heights, *placing)), gdal.GA_Update) as dataset:
            dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
            dataset.GetRasterBand(1).GetMaskBand().WriteArray(255 * (heights > 0).astype(np.uint8))
        assert np.all(export(INPUT=tmp_path / "masked.tif").cell.heights == 70)

    @pytest.mark.parametrize(("void_height", "sea"), [(None, 100), (0, 0), (-20, -20)])
    def test_sea_is_flat_while_a_fault_zone_and_a_lake_are_filled(self, export, placing, void_height, sea):
        heights = np.tile(np.linspace(500, 100, 100, dtype=np.float32), (100, 1))
        heights[:, :25] = heights[:, 50:54] = heights[40:60, 65:85] = np.nan
        results = export(heights, *placing, VOID_HEIGHT=void_height)
        middle = results.cell.heights[len(results.cell.heights) // 2]
        assert np.all(middle[:23] == sea)
        assert np.diff(middle[30:-4]) == pytest.approx(-4, abs=1)
        assert counts(results)[::2] == pytest.approx([800, 2500], rel=0.03)
        assert results.cell.heights.min() == sea

    @pytest.mark.parametrize("height", [32767.5, -32769, np.inf, -3.4e38])
    def test_heights_beyond_int16_are_refused(self, export, placing, height, tmp_path):
        (tmp_path / "dem.ded").write_text("older")
        with pytest.raises(QgsProcessingException, match=r"outside DED's range.*Z_FACTOR"):
            export(np.full((9, 9), height), *placing)
        assert (tmp_path / "dem.ded").read_text() == "older"
        assert {path.suffix for path in tmp_path.iterdir()} <= {".tif", ".xml", ".ded"}

    def test_a_truncated_raster_is_refused(self, export, placing, tmp_path):
        whole = save_raster(tmp_path / "whole.tif", np.ones((300, 300), np.int16), *placing)
        gdal.Translate(str(tmp_path / "cut.tif"), str(whole)).Close()
        (tmp_path / "cut.tif").write_bytes((tmp_path / "cut.tif").read_bytes()[:90_000])
        with pytest.raises(QgsProcessingException, match=r"Cannot (export|read some of) the raster"):
            export(INPUT=tmp_path / "cut.tif")


def test_corners_carry_on_from_the_edge_with_no_step(export):
    row, column = np.indices((150, 150))
    results = export(1000.0 + 2 * row + 3 * column, (500_000, 24, 18, 4_000_000, 18, -24), UTM)
    heights = results.cell.heights
    assert counts(results) == [0, pytest.approx(heights.size - 150**2, rel=0.02), 0]
    assert 1000 <= heights.min() < heights.max() <= 1745
    assert max(abs(np.diff(heights, axis=axis)).max() for axis in (0, 1)) <= 8


def test_no_land_is_invented_in_a_corner_out_to_sea(export):
    heights = np.full((150, 150), 800.0)
    heights[:, :50] = np.nan
    written = export(heights, (500_000, 24, 18, 4_000_000, 18, -24), UTM, VOID_HEIGHT=0).cell.heights
    assert np.all(written[-60:, :60] == 0)
    assert np.all(written[:40, -40:] > 780)


def test_low_relief_points_to_the_factor(export):
    heights = np.linspace(10, 12.4, 100).reshape(10, 10)
    assert "Z_FACTOR" in export(heights).warnings[0]
    assert export(heights, Z_FACTOR=100).warnings == export(heights.round()).warnings == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"crs": None}, "no CRS.*Give ORIGIN"),
        ({"crs": LOCAL_FEET}, "local CRS.*Give ORIGIN"),
        ({"crs": None, "ORIGIN": "39.9,116.3"}, "longitude first"),
        ({"geotransform": UTM_PIXELS}, "true CRS"),
        ({"geotransform": (1e12, 1, 0, 1e12, 0, -1), "crs": UTM}, "true CRS"),
        ({"crs": None, "ORIGIN": "1,2 [EPSG:999999]"}, "unknown CRS"),
        ({"crs": "IAU_2015:49900"}, "cannot be converted to WGS 84"),
        ({"BAND": 2}, "no band 2"),
        ({"SPACING": 1e-5}, "Use a SPACING of"),
        ({"Z_FACTOR": 0}, "would flatten"),
        ({"TILE_DEGREES": 1e-9}, "larger TILE_DEGREES"),
        ({"band": {"NoDataValue": 1}}, "every pixel is NoData"),
    ],
)
def test_bad_input_is_explained(export, arguments, message):
    with pytest.raises(QgsProcessingException, match=message):
        export(np.ones((9, 9), np.int16), **arguments)


@pytest.mark.parametrize(("crs", "origin"), [("EPSG:32631", None), (None, "116.3,39.9")])
def test_the_model_turns_contours_into_ded(run, tmp_path, crs, origin):
    eastings = 500_000 + np.array([0, 200, 400, 600, 800, 1000])
    contours = line_layer([[(x, 0), (x, 600)] for x in eastings], crs, height=[100, 120, 140, 260, 280, 300])
    faults = polygon_layer([[(500_450, -50), (500_550, -50), (500_550, 650), (500_450, 650)]], crs)
    path = tmp_path / "map.ded"
    run("Contours to DED", CONTOURS=contours, HEIGHT_FIELD="height", FAULTS=faults, ORIGIN=origin, ded_file=path)
    (cell,) = read_cells(path)
    assert (cell.west, cell.south) == pytest.approx((116.3, 39.9) if origin else (3, 0), abs=3e-4)
    assert (cell.columns - 1) * cell.delta_x * 0.3048 == pytest.approx(1000, rel=0.04)
    profile = cell.heights[len(cell.heights) // 2]
    assert profile[[0, -1]] == pytest.approx([100, 300], abs=3)
    assert np.all(np.diff(profile) >= 0)


def test_the_model_has_help_on_itself_and_every_input(provider):
    model = provider.algorithm("Contours to DED")
    assert "MultiGen Creator" in model.shortHelpString()
    assert [item.name() for item in model.parameterDefinitions() if not item.isDestination() and not item.help()] == []
    assert {item.name() for item in model.parameterDefinitions()} <= set(model.helpContent())
