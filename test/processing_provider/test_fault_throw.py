"""faultthrow, and the report of stated throw, through QGIS."""

import re
from html.parser import HTMLParser

import numpy as np
import pytest
from qgis.core import QgsProcessingException, QgsRenderContext, QgsVectorLayer

from ...algorithms.core.grid import Grid
from ...algorithms.synthetic import example_field, random_field
from ...processing_provider import styles
from ..support.layers import line_layer, point_layer, polygon_layer
from ..support.maps import EXTENT, SQUARE, Plane, two_blocks
from ..support.stacks import GRID, TAN_DIP, centres, planar_cutoff, planar_height
from ..support.throws import (
    GREATEST,
    LENGTH,
    RAMP_FAULT,
    THICKNESS,
    TOLERANCE,
    columns_of,
    field_layers,
    ramp,
    throw_errors,
)
from ..support.thrusts import GRID as THRUST_GRID
from ..support.thrusts import Field, Thrust
from .test_model import write_dem

X, Y = centres(GRID)
NORTHWARDS = [(100, 0), (100, 200)]


@pytest.fixture
def measure(run, tmp_path):
    """`measure({name: heights}, faults)`: the run, with its `.points`, `.contacts` and `.page`."""

    def measure(horizons, faults, raster=None, **parameters):
        dems = [write_dem(tmp_path / f"{name}.tif", values, **raster or {}) for name, values in horizons.items()]
        outputs = {"OUTPUT": "memory:", "REPORT": str(tmp_path / "report.html")}
        if len(dems) > 1:
            outputs["JUXTAPOSITION"] = "memory:"
        result = run("faultthrow", DEMS=dems, FAULTS=[faults], **outputs | parameters)
        result.points, result.page = columns_of(result["OUTPUT"]), (tmp_path / "report.html").read_text("utf-8")
        if len(dems) > 1:
            table = columns_of(result["JUXTAPOSITION"])
            result.contacts = dict(zip(zip(table["left_unit"], table["right_unit"]), table["area"], strict=True))
        return result

    return measure


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("depth", [False, True])
def test_throw_is_positive_where_the_right_side_is_lower(measure, way, depth):
    result = measure({"top": ramp(0) * (-1 if depth else 1)}, line_layer([RAMP_FAULT[::way]], name=["F"]), DEPTH=depth)
    points, y = result.points, result.points["xy"][:, 1]
    assert points["throw"] == pytest.approx(way * GREATEST * y / LENGTH, abs=0.01)
    assert points["distance"] == pytest.approx(y if way == 1 else LENGTH - y, abs=0.01)
    assert 0 < np.diff(points["distance"]).min() <= np.diff(points["distance"]).max() <= 10.01
    assert [set(points[name][y > 1]) for name in ("down_azimuth", "heave", "dip")] == [{90}, {0}, {90}]
    assert (set(points["fault"]), set(points["horizon"])) == ({"F"}, {"top"})
    assert not points["sign_change"].any()
    assert ("Depth (m)" in result.page) == depth
    assert not result.warnings


@pytest.mark.parametrize(("form", "sign"), [("pair", 1), ("southward pair", -1), ("polygon", 1)])
def test_a_zone_gives_heave_and_dip(measure, form, sign):
    west, east = planar_cutoff(0, -100, 700), planar_cutoff(-40, -100, 700)
    pair = line_layer([west[::sign], east], name=["FAULTAGE_C1", "FAULTAGE_C2"])
    faults = polygon_layer([[*west, *east[::-1]]]) if form == "polygon" else pair
    points = measure({"top": planar_height(0, 40)(X, Y)}, faults).points
    heave = 40 / (TAN_DIP + 0.05)
    assert points["heave"] == pytest.approx(heave, rel=0.01)
    assert points["throw"] == pytest.approx(sign * heave * TAN_DIP, rel=0.01)
    assert points["dip"] == pytest.approx(60, abs=0.3)
    assert points["down_azimuth"] == pytest.approx(90 - np.degrees(np.arctan(0.08 / (TAN_DIP + 0.05))), abs=0.1)


def test_a_reverse_fault_has_negative_heave(run, tmp_path):
    thrust = Thrust(throw=60, bend=0)
    contour_map = Field((thrust,), lambda x, y: 0.1 * y + 0 * x).map()
    faults = line_layer(contour_map.faults.lines, name=contour_map.faults.names, sense=["reverse"] * 2)
    west, south, east, north = THRUST_GRID.extent
    dem = run(
        "contourstodem",
        CONTOURS=line_layer(contour_map.contours, height=contour_map.contours.heights),
        HEIGHT_FIELD="height",
        FAULTS=faults,
        FAULT_TYPE_FIELD="sense",
        EXTENT=f"{west},{east},{south},{north}",
        PIXEL_SIZE=10,
        OUTPUT=str(tmp_path / "upper.tif"),
        LOWER_SHEET=str(tmp_path / "lower.tif"),
    )
    result = run("faultthrow", DEMS=[dem["OUTPUT"]], FAULTS=[faults], FAULT_TYPE_FIELD="sense", OUTPUT="memory:")
    points, width = columns_of(result["OUTPUT"]), abs(thrust.wall(True) - thrust.wall(False))[0, 0]
    assert points["heave"] == pytest.approx(-width, rel=0.01)
    assert np.abs(points["throw"]) == pytest.approx(60, abs=1)
    assert points["dip"] == pytest.approx(np.degrees(np.arctan2(60, width)), abs=0.5)
    assert points["down_azimuth"] == pytest.approx(90, abs=0.1)


def test_sand_touches_sand_only_where_throw_is_under_its_thickness(measure):
    result = measure({"base": ramp(-THICKNESS), "top": ramp(0)}, line_layer([RAMP_FAULT]))
    parted = LENGTH * THICKNESS / GREATEST
    itself = THICKNESS * parted / 2
    assert result.contacts == pytest.approx(
        {
            ("top to base", "top to base"): itself,
            ("top to base", "above top"): THICKNESS * LENGTH - itself,
            ("below base", "top to base"): THICKNESS * LENGTH - itself,
            ("below base", "above top"): (GREATEST - THICKNESS) * (LENGTH - parted) / 2,
        },
        rel=0.03,
    )


def test_single_lines_dip_between_horizons_and_may_run_either_way(measure):
    east = {"top": 403, "base": 403 + 100 / TAN_DIP}
    heights = {"top": -20.0 * (east["top"] < X), "base": -100 - 20.0 * (east["base"] < X)}
    lines = [[(east["top"], 0), (east["top"], 600)], [(east["base"], 600), (east["base"], 0)]]
    result = measure(heights, line_layer(lines, name=["F", "F"], horizon=["top", "base"]))
    assert result.points["throw"] == pytest.approx(np.where(result.points["horizon"] == "top", 20, -20))
    assert result.points["dip"] == pytest.approx(60, abs=0.01)
    assert result.points["down_azimuth"] == pytest.approx(90)
    assert result.contacts["top to base", "top to base"] == pytest.approx(80 * 600 / np.sin(np.radians(60)), rel=0.03)
    assert not result.warnings


def test_contact_runs_from_tip_to_tip_where_a_fault_is_shorter_below(measure):
    lines = [[(503, 100), (503, 500)], [(503, 200), (503, 400)]]
    result = measure({"top": 0 * X, "base": 0 * X - 50}, line_layer(lines, name=["F", "F"], horizon=["top", "base"]))
    assert result.contacts == pytest.approx({("top to base", "top to base"): 50 * (400 + 200) / 2})
    assert np.isnan(result.points["down_azimuth"]).all()


def test_a_unit_is_absent_where_its_horizons_cross(measure):
    result = measure({"top": 0 * X, "base": 0.1 * (Y - 500)}, line_layer([RAMP_FAULT]))
    assert result.contacts == pytest.approx({("top to base", "top to base"): 50 * 500 / 2}, rel=0.03)


def test_a_change_of_sign_is_flagged(measure):
    result = measure({"top": (X > 503) * (Y - 450) / 10}, line_layer([RAMP_FAULT], name=["F"]))
    y = result.points["xy"][:, 1]
    assert np.array_equal(result.points["sign_change"][abs(y - 450) > 1], y[abs(y - 450) > 1] > 450)
    assert "changes sign along F on top at (503, 600)" in result.warnings[0]
    assert "changes sign" in result.page

    layer = result["OUTPUT"]
    styles.throw(layer)
    context = QgsRenderContext()
    layer.renderer().startRender(context, layer.fields())
    for feature in layer.getFeatures():
        context.expressionContext().setFeature(feature)
        assert layer.renderer().willRenderFeature(feature, context)
    layer.renderer().stopRender(context)


def test_a_horizon_thrown_against_the_others_is_flagged(measure):
    points = measure({"top": -20.0 * (X > 503), "base": -99 + 9.0 * (X > 503)}, line_layer([RAMP_FAULT])).points
    assert np.array_equal(points["sign_change"], points["horizon"] == "base")


def test_a_crossing_fault_does_not_swell_the_greatest_throw(measure):
    heights = np.where(X > 540, -20.0, np.where(X < 480, 0, np.nan)) - 70 * (Y > 303 + 0.3 * (X - 500))
    lines = [[(480, 0), (480, 600)], [(540, 0), (540, 600)], [(0, 153), (1000, 453)]]
    result = measure({"top": heights}, line_layer(lines, name=["FAULTAGE_A1", "FAULTAGE_A2", "B"]))
    assert re.search(r">A</a></td><td[^>]*>\d+</td><td[^>]*>20.0<", result.page)
    assert not result.warnings


def test_a_ring_fault_is_down_to_its_middle(measure):
    angle = np.linspace(0, 2 * np.pi, 200) % (2 * np.pi)
    ring = np.column_stack([500 + 203 * np.cos(angle), 300 + 203 * np.sin(angle)])
    points = measure({"top": -15.0 * (np.hypot(X - 500, Y - 300) < 203)}, line_layer([ring])).points
    assert points["throw"] == pytest.approx(-15, abs=0.01)
    inwards = np.degrees(np.arctan2(*((500, 300) - points["xy"]).T))
    assert np.abs((points["down_azimuth"] - inwards + 180) % 360 - 180).max() < 3


def test_degrees_are_measured_in_metres(measure):
    raster = {"grid": Grid(3, 60.006, 1e-4, 1e-4, 60, 100), "crs": "EPSG:4326"}
    faults = line_layer([[(3.00503, 60), (3.00503, 60.006)]], "EPSG:4326")
    result = measure({"top": ramp(0), "base": ramp(-THICKNESS)}, faults, raster)
    assert result.points["xy"][:, 0] == pytest.approx(3.00503)
    assert result.points["distance"].max() == pytest.approx(668, rel=0.02)
    assert result.contacts["top to base", "top to base"] == pytest.approx(5400 * 668 / 600, rel=0.03)


def test_no_throw_is_made_up_where_a_side_has_no_values(measure):
    holed = np.where((X > 503) & (abs(Y - 300) < 100), np.nan, ramp(0))
    result = measure({"top": holed}, line_layer([RAMP_FAULT, [(1500, 0), (1500, 600)]], name=["F", "Far"]))
    assert np.abs(result.points["xy"][:, 1] - 300).min() > 70
    assert "no throw to measure" in result.warnings[0]
    assert "Far" in result.warnings[0]


def test_nothing_is_written_if_nothing_can_be_measured(measure, tmp_path):
    with pytest.raises(QgsProcessingException, match="No fault has values on both its sides"):
        measure({"top": np.where(X > 503, np.nan, ramp(0))}, line_layer([RAMP_FAULT]))
    assert not (tmp_path / "report.html").exists()


def test_juxtaposition_says_why_it_is_empty(measure):
    result = measure({"top": ramp(0)}, line_layer([RAMP_FAULT]), JUXTAPOSITION="memory:")
    assert result["JUXTAPOSITION"].featureCount() == 0
    assert "two horizons" in result.warnings[0]


def test_the_report_needs_no_other_file_and_keeps_names_as_text(measure):
    name, horizon = '</text><script>alert("断层")</script>', "<i>T&'op"
    page = measure({horizon: ramp(0), "base": ramp(-THICKNESS)}, line_layer([RAMP_FAULT], name=[name])).page
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda *tag: tags.append(tag), texts.append
    parser.feed(page)
    assert {name, f"{horizon} to base", "Allan diagram", "Throw profile"} <= set(texts)
    assert not {"script", "i", "link", "img"} & {tag for tag, _ in tags}
    assert all(value[0] == "#" for _, attributes in tags for key, value in attributes if key in ("href", "src"))
    assert not re.search(r"\b(nan|inf)\b", page)


def test_the_command_line_writes_all_three(qgis_process, tmp_path):
    dems = [write_dem(tmp_path / f"{name}.tif", ramp(level)) for name, level in (("top", 0), ("base", -THICKNESS))]
    (tmp_path / "faults.csv").write_text('WKT,name\n"LINESTRING(503 0,503 600)",F\n')
    files = {"OUTPUT": "throw.gpkg", "JUXTAPOSITION": "contacts.csv", "REPORT": "throw.html"}
    paths = {key: str(tmp_path / name) for key, name in files.items()}
    qgis_process("faultthrow", DEMS=dems, FAULTS=[str(tmp_path / "faults.csv")], **paths)
    assert columns_of(QgsVectorLayer(paths["OUTPUT"]))["throw"].max() == pytest.approx(GREATEST, abs=1)
    assert "F,top to base,top to base,5" in (tmp_path / "contacts.csv").read_text()
    assert "<svg" in (tmp_path / "throw.html").read_text("utf-8")


@pytest.mark.parametrize(("field", "interval"), [(example_field(), 10), (random_field(1, paired=0.3), 5)])
def test_throw_from_contours_is_within_a_twentieth_along_each_fault(run, tmp_path, field, interval):
    layers = field_layers(field, interval)
    dems = run("buildmodel", **layers, PIXEL_SIZE=10, OUTPUT=str(tmp_path))["DEMS"]
    result = run("faultthrow", DEMS=dems, FAULTS=[layers["FAULTS"]], OUTPUT="memory:")
    errors = throw_errors(field, columns_of(result["OUTPUT"]), 10)
    assert len(errors) == len(field.faults) * len(field.horizons)
    assert min(np.mean(error <= TOLERANCE) for error in errors.values()) >= 0.95
    assert not result.warnings


def test_throw_from_exact_rasters_is_right_where_faults_cross_and_branch(measure):
    field = random_field(5, paired=0.3)
    grid = field.grid(10)
    points = measure({"H1": field.truth(grid)}, field_layers(field)["FAULTS"], {"grid": grid}).points
    assert min(np.mean(error <= TOLERANCE) for error in throw_errors(field, points, 10).values()) >= 0.95


@pytest.fixture
def stated(run, tmp_path):
    """Grid two planes, the eastern one lower by `drop`, and return the run."""

    def stated(tool, drop, faults, depth=False):
        lines, heights = two_blocks(NORTHWARDS, Plane(103, 0.31, 0.17), Plane(103 - drop, 0.31, 0.17))
        contours = line_layer(lines, height=np.array(heights) * (-1 if depth else 1))
        inputs = {"CONTOURS": contours, "HEIGHT_FIELD": "height", "FAULTS": faults, "THROW_FIELD": "throw"}
        output = tmp_path / ("dem.tif" if tool == "contourstodem" else "model")
        result = run(tool, **inputs, EXTENT=EXTENT, PIXEL_SIZE=2, DEPTH=depth, OUTPUT=str(output))
        result.throws = np.array(re.findall(r"Throw of F.*: stated (\S+), achieved (\S+)\.", result.log), float)
        return result

    return stated


@pytest.mark.parametrize("tool", ["contourstodem", "buildmodel"])
def test_a_stated_throw_of_40_where_contours_imply_0_reports_both(stated, tool):
    result = stated(tool, 0, line_layer([NORTHWARDS], name=["F"], throw=[40]))
    assert result.throws[0, 0] == 40
    assert abs(result.throws[0, 1]) < 10
    assert any("overrule" in warning and "stated 40, achieved" in warning for warning in result.warnings)


@pytest.mark.parametrize("tool", ["contourstodem", "buildmodel"])
@pytest.mark.parametrize("depth", [False, True])
@pytest.mark.parametrize("way", [1, -1])
def test_a_throw_that_the_contours_bear_out_is_reported_as_stated(stated, tool, depth, way):
    result = stated(tool, 20, line_layer([NORTHWARDS[::way]], name=["F"], throw=[20 * way]), depth)
    assert result.throws == pytest.approx(np.array([[20 * way] * 2]), abs=0.3)
    assert not result.warnings


def test_a_throw_stated_with_the_wrong_sign_is_warned_of(stated):
    result = stated("contourstodem", 20, line_layer([NORTHWARDS], name=["F"], throw=[-20]))
    assert result.throws[0, 1] > 15
    assert "overrule" in result.warnings[0]


def test_only_faults_with_a_stated_throw_are_reported(stated):
    lines = [NORTHWARDS, SQUARE[[0, 3]] / 4 + 20, [(300, 0), (300, 200)]]
    result = stated("contourstodem", 20, line_layer(lines, name=["F", "G", "H"], throw=[20, None, 5]))
    assert len(result.throws) == 1
    assert "Throw of G" not in result.log
    assert "Throw of H: stated 5, but not measured" in result.log


@pytest.mark.parametrize("north", [200, 50])
@pytest.mark.parametrize("is_polygon", [False, True])
def test_a_throw_that_guides_few_data_raises_no_alarm_even_if_only_its_tip_is_gridded(run, tmp_path, north, is_polygon):
    wells = point_layer([(x, y, 100 + 0.01 * y) for x, y in SQUARE])
    lens, line = [(100, 170), (103, 100), (100, 30), (97, 100)], [(100, 30), (100, 170)]
    faults = polygon_layer([lens], throw=[20]) if is_polygon else line_layer([line], throw=[20])
    inputs = {"POINTS": wells, "FAULTS": faults, "THROW_FIELD": "throw", "EXTENT": f"0,200,0,{north}"}
    result = run("contourstodem", **inputs, PIXEL_SIZE=2, OUTPUT=str(tmp_path / "dem.tif"))
    achieved = float(re.search(r"stated 20, achieved (\d+\.?\d*)", result.log)[1])
    assert achieved == pytest.approx(20 * np.sin(np.pi * min((north - 30) / 140, 0.5)), abs=5)
    assert ("tapers to" in result.log) == (north == 50)
    assert not result.warnings
