"""volumes and closures through QGIS: units, depths, CRSs and files."""

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import NULL, QgsDistanceArea, QgsGeometry, QgsProcessingException, QgsProject, QgsRectangle
from scipy import ndimage

from ...algorithms.core.grid import Grid
from ...scripts.picture import loaded_results
from ..support.bed_files import bed_files
from ..support.beds import DOME_AREA, DOME_VOLUME, THRUST, CutBed, dome_and_saddle, ring
from ..support.layers import features_of, line_layer, polygon_layer, save_raster, wkt_layer
from ..support.stacks import GRID, centres
from .test_model import write_dem

X, Y = centres(GRID)
FOOT, EXACT = 0.3048, 0.003


def column(layer, name):
    return [feature[name] for feature in features_of(layer)]


@pytest.fixture
def flat(tmp_path):
    return write_dem(tmp_path / "flat.tif", 0 * X - 100)


@pytest.mark.parametrize("bed", [CutBed(), THRUST])
@pytest.mark.parametrize(("scale", "meaning"), [(1, {}), (-1 / FOOT, {"DEPTH": True, "HEIGHT_UNIT": 2})])
def test_a_faulted_bed_above_a_contact(run, tmp_path, bed, scale, meaning):
    report = tmp_path / "report.html"
    result = run(
        "volumes", **bed_files(bed, tmp_path, scale), **meaning, CONTACT=-35 * scale, DENSITY=2.5, REPORT=report
    )
    area, volume, mean, tonnage = (
        np.array(column(result["OUTPUT"], name)) for name in ("area", "volume", "mean_thickness", "tonnage")
    )
    assert volume == pytest.approx(bed.volumes(-35), rel=EXACT)
    assert (*tonnage, *mean) == pytest.approx([*2.5 * volume, *abs(scale) * volume / area])
    assert all(feature.geometry().isGeosValid() for feature in features_of(result["OUTPUT"]))
    page = report.read_text("utf-8")
    assert ("Depth (ft)" if meaning else "Height (m)") in page
    assert f"{volume.sum():,.0f} m³" in page
    assert not result.warnings


def test_the_command_line(qgis_process, tmp_path):
    top, output = write_dem(tmp_path / "top.tif", dome_and_saddle(X, Y)), tmp_path / "volumes.gpkg"
    assert column(qgis_process("volumes", TOP=top, THICKNESS=2, OUTPUT=output)["OUTPUT"], "volume") == pytest.approx(
        [1.2e6]
    )


def test_leases_keep_their_fields_shapes_and_crs(run, tmp_path):
    top = write_dem(tmp_path / "top.tif", 0 * X, origin=(500_000, 5_000_000))
    shapes = [ring(100, 100, 300, 200), ring(900, 100, 1100, 200)]
    shapes = [QgsGeometry.fromRect(QgsRectangle(*each[0], *each[2])) for each in np.add(shapes, (500_000, 5_000_000))]
    leases = wkt_layer([shapes[0].asWkt(), None, shapes[1].asWkt()], name=["<b>North", "None", "East"], area=[1, 2, 3])
    leases = run("native:reprojectlayer", INPUT=leases, TARGET_CRS="EPSG:4326")["OUTPUT"]
    result = run("volumes", TOP=top, EVEN_THICKNESS=2, AREAS=leases, REPORT=tmp_path / "r.html")
    first, shapeless, last = features_of(result["OUTPUT"])
    assert shapeless["volume"] == NULL
    assert (first["name"], result["OUTPUT"].crs().authid()) == ("<b>North", "EPSG:4326")
    assert [first["area"], first["volume"], last["volume"], last["unmapped"]] == pytest.approx([2e4, 4e4, 2e4, 1e4])
    assert "&lt;b&gt;North" in (page := (tmp_path / "r.html").read_text("utf-8"))
    assert "A surface is missing" in page


def test_leases_that_cross_or_overlap_themselves_count_their_ground_once(run, flat):
    def square(west, south, side):
        return "((" + ",".join(f"{x} {y}" for x, y in ring(west, south, west + side, south + side)) + "))"

    shapes = {
        f"MULTIPOLYGON({square(0, 0, 200)},{square(100, 100, 200)})": 7e4,
        "MULTIPOLYGON(((400 0,600 200,600 0,400 200,400 0)))": 2e4,
        f"MULTIPOLYGON({square(0, 400, 100)})": 1e4,
        f"MULTIPOLYGON({square(600, 250, 300)},{square(700, 350, 100)})": 9e4,
        "MULTIPOLYGON(((0 550,50 550,90 550,0 550)))": None,
    }
    result = run("volumes", TOP=flat, EVEN_THICKNESS=1, AREAS=wkt_layer(list(shapes)))
    *volumes, collapsed = column(result["OUTPUT"], "volume")
    assert volumes == pytest.approx(list(shapes.values())[:-1])
    assert collapsed == NULL
    (warning,) = result.warnings
    assert "overlap themselves" in warning


def test_a_map_in_feet_gives_metric_tonnes(run, tmp_path):
    top = write_dem(tmp_path / "top.tif", 0 * X, crs="EPSG:3435", origin=(1_000_000, 1_000_000))
    thickness = save_raster(
        tmp_path / "t.tif", np.full((3, 5), 2.0), (1e6, 200, 0, 1e6 + 600, 0, -200), "EPSG:3435", UnitType="m"
    )
    (block,) = features_of(run("volumes", TOP=top, THICKNESS=str(thickness), DENSITY=1.3)["OUTPUT"])
    assert (block["volume"], block["tonnage"]) == pytest.approx((6e5 * 2 / FOOT, 6e5 * FOOT**2 * 2 * 1.3), rel=1e-5)


@pytest.mark.parametrize(
    ("crs", "grid"),
    [("EPSG:4326", Grid(10, 62, 0.04, 0.04, 60, 100)), ("EPSG:3857", Grid(1e6, 8.6e6, 5000, 5000, 60, 100))],
)
def test_areas_are_those_on_the_ground_all_over_a_large_map(run, tmp_path, crs, grid):
    top, (west, south, east, north) = write_dem(tmp_path / "top.tif", 0 * X, grid, crs), grid.extent
    strips = [
        ring(west, y, west + (east - west) / 9, y + (north - south) / 9) for y in (south, north - (north - south) / 9)
    ]
    result = run("volumes", TOP=top, EVEN_THICKNESS=1, AREAS=polygon_layer(strips, crs))["OUTPUT"]
    ruler = QgsDistanceArea()
    ruler.setSourceCrs(result.crs(), QgsProject.instance().transformContext())
    ruler.setEllipsoid("WGS84")
    assert column(result, "volume") == pytest.approx(
        [ruler.measureArea(each.geometry()) for each in features_of(result)], rel=2e-4
    )


def test_a_base_in_another_crs(run, tmp_path):
    top = write_dem(tmp_path / "top.tif", 0.05 * X + 0.1 * Y, origin=(700_000, 5_000_000))
    wide = Grid(-200, 800, 10, 10, 100, 140)
    base = write_dem(
        tmp_path / "base.tif", np.tensordot([0.05, 0.1], centres(wide), 1) - 7, wide, origin=(700_000, 5_000_000)
    )

    with gdal.ExceptionMgr():
        gdal.Warp(
            turned := str(tmp_path / "turned.tif"), base, dstSRS="EPSG:4326", resampleAlg="bilinear", errorThreshold=0
        )
    result = run("volumes", TOP=top, BASE=turned)
    assert column(result["OUTPUT"], "volume") == pytest.approx([7 * 6e5], rel=1e-3)
    assert not result.warnings


@pytest.mark.parametrize("crs", ["EPSG:4326", "+proj=utm +zone=32 +datum=WGS84 +units=ft"])
def test_basins_on_a_base_in_another_crs_are_measured_in_the_unit_of_the_top(run, tmp_path, crs):
    top = write_dem(tmp_path / "top.tif", 0 * X + 500, crs="EPSG:32632", origin=(500_000, 5_000_000))
    base = write_dem(tmp_path / "flat.tif", -dome_and_saddle(X, Y), crs="EPSG:32632", origin=(500_000, 5_000_000))
    with gdal.ExceptionMgr():
        gdal.Warp(turned := str(tmp_path / "base.tif"), base, dstSRS=crs, resampleAlg="cubic", width=200, height=120)
    result = run("closures", INPUT=top, BASE=turned, LOWS=True, HEIGHT_UNIT=1)
    basin, *_ = features_of(result["OUTPUT"])
    assert [basin["area"], basin["volume"]] == pytest.approx([DOME_AREA, DOME_VOLUME], rel=0.02)
    assert " on base, read as heights" in result.log


def test_a_contact_of_the_wrong_sign_is_questioned(run, flat):
    assert "same sign" in run("volumes", TOP=flat, EVEN_THICKNESS=2, CONTACT=101, REPORT="TEMPORARY_OUTPUT").warnings[0]
    assert "same sign" in run("volumes", TOP=flat, EVEN_THICKNESS=2, CONTACT=101, DEPTH=True).warnings[0]
    assert not run("volumes", TOP=flat, EVEN_THICKNESS=2, CONTACT=-101).warnings


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "a base, a thickness or a contact"),
        ({"EVEN_THICKNESS": 1, "DENSITY": 1350}, "is 1350. Give it in t/m³"),
        ({"EVEN_THICKNESS": 1, "BASE": "flat"}, "and not both"),
        ({"THICKNESS": "flat"}, "no value above 0"),
    ],
)
def test_mistakes_are_named(run, flat, given, message):
    with pytest.raises(QgsProcessingException, match=message):
        run("volumes", TOP=flat, **{key: flat if value == "flat" else value for key, value in given.items()})


def test_depths_that_are_not_declared_are_noticed(run, tmp_path):
    with pytest.raises(QgsProcessingException, match=r"base lies above top.*DEPTH"):
        run("volumes", **bed_files(CutBed(), tmp_path, -1))


def test_a_paraboloid_in_feet_of_depth(run, tmp_path):
    top = write_dem(tmp_path / "top.tif", (1000 - dome_and_saddle(X, Y)) / FOOT)
    result = run("closures", INPUT=top, DEPTH=True, HEIGHT_UNIT=2, MIN_RELIEF=130, POINTS="memory:")
    (trap,) = features_of(result["OUTPUT"])
    assert [trap[name] * FOOT for name in ("crest", "spill", "relief")] == pytest.approx([900, 940, 40], abs=1e-3)
    assert [trap["area"], trap.geometry().area(), trap["volume"]] == pytest.approx(
        [DOME_AREA, DOME_AREA, DOME_VOLUME], rel=0.005
    )
    points = [(each["kind"], each["level"], *each.geometry().asPoint()) for each in features_of(result["POINTS"])]
    assert points == [("crest", trap["crest"], 305, 295), ("spill", trap["spill"], 505, 295)]
    result = run("closures", INPUT=top, DEPTH=True, HEIGHT_UNIT=2, MIN_RELIEF=132, POINTS=tmp_path / "none.gpkg")
    assert result.warnings == ["Found 0 closures on top, read as depths."]


@pytest.mark.parametrize("sealing", [False, True])
def test_polygons_on_rough_faulted_ground_are_valid_and_apart(run, tmp_path, sealing):
    generator = np.random.default_rng(3)
    heights = (40 * ndimage.gaussian_filter(generator.normal(size=X.shape), 1.5)).round()
    heights[generator.random(X.shape) < 0.02] = np.nan
    faults = line_layer(generator.uniform(0, (1000, 600), (8, 2, 2)))
    inputs = {"FAULTS": [faults], "SEALING": sealing, "MIN_RELIEF": 0}
    shapes = [
        each.geometry()
        for each in features_of(run("closures", INPUT=write_dem(tmp_path / "t.tif", heights), **inputs)["OUTPUT"])
    ]
    assert len(shapes) > 10
    assert all(shape.isGeosValid() and shape.area() > 0 for shape in shapes)
    assert QgsGeometry.unaryUnion(shapes).area() == pytest.approx(sum(shape.area() for shape in shapes), rel=1e-4)


def test_the_results_are_styled(tmp_path):
    top = write_dem(tmp_path / "top.tif", dome_and_saddle(X, Y))
    points = loaded_results("closures", ["OUTPUT", "POINTS"], INPUT=top)["POINTS"]
    assert [each.label() for each in points.renderer().categories()] == ["Crest", "Spill point"]
    assert loaded_results("volumes", ["OUTPUT"], TOP=top, CONTACT=60)["OUTPUT"].labelsEnabled()
