"""faultgrid:checkcontours, through QGIS."""

import numpy as np
import pytest
from qgis.core import QgsVectorLayer

from ...algorithms.synthetic import example_field
from ...processing_provider import styles
from ..support.layers import line_layer, point_layer, polygon_layer

HEIGHTS = list(range(100, 200, 10))


def stripes(west=0, east=1000):
    """The plane z = 100 + y / 10."""
    return [[(west, y), (east, y)] for y in range(0, 1000, 100)]


@pytest.fixture
def check(run):
    def check(lines=None, heights=HEIGHTS, **inputs):
        result = run("checkcontours", CONTOURS=line_layer(lines or stripes(), z=heights), HEIGHT_FIELD="z", **inputs)
        return list(result["OUTPUT"].getFeatures())

    return check


def only(findings, kind):
    assert [finding["kind"] for finding in findings] == [kind]
    return findings[0]


def place(finding):
    return pytest.approx(tuple(finding.geometry().asPoint()), abs=0.01)


def test_it_takes_the_inputs_of_gridding(provider):
    def inputs(tool):
        return [each.name() for each in provider.algorithm(tool).parameterDefinitions() if not each.isDestination()]

    assert inputs("checkcontours") == inputs("contourstodem")


def test_a_step_across_a_fault_is_no_mistake(check):
    lines, heights = stripes(0, 500) + stripes(500, 1000), HEIGHTS + [height + 70 for height in HEIGHTS]
    assert check(lines, heights, FAULTS=line_layer([[(500, -10), (500, 910)]])) == []
    assert check(heights=[*HEIGHTS[:5], *range(400, 450, 10)], FAULTS=line_layer([[(0, 450), (1000, 450)]])) == []


@pytest.mark.parametrize("wrong", [130, 150, 145, 1400, -140, 0])
def test_a_wrong_height_comes_with_the_likely_one(check, wrong):
    finding = only(check(heights=[*HEIGHTS[:4], wrong, *HEIGHTS[5:]]), "wrong height")
    assert (finding["feature"], finding["likely"]) == (5, 140)
    assert finding["message"] == f"Contour 5 has the height {wrong}, but its neighbours suggest 140."


@pytest.mark.parametrize(("y", "places"), [(300, [(500, 300)]), (400, [(450, 300), (550, 300), (500, 400)])])
def test_contours_that_touch_or_cross(check, y, places):
    lines = stripes()
    lines[2] = [(0, 200), (400, 200), (500, y), (600, 200), (1000, 200)]
    found = [tuple(each.geometry().asPoint()) for each in check(lines)]
    np.testing.assert_allclose(sorted(found), sorted(places))


def test_a_missing_height_is_marked_and_blames_no_neighbour(check):
    finding = only(check(heights=[*HEIGHTS[:4], None, *HEIGHTS[5:]]), "missing height")
    assert (finding["feature"], finding["likely"], place(finding)) == (5, 140, (500, 400))
    only(check(heights=[*HEIGHTS[:8], None, 190]), "missing height")
    only(check(POINTS=point_layer([(5, 50), (9, 50)], z=[105, None]), POINTS_HEIGHT_FIELD="z"), "missing height")


@pytest.mark.parametrize(
    "faults",
    [
        lambda: line_layer([[(500, 330), (500, 470)]]),
        lambda: polygon_layer([[(480, 330), (520, 330), (520, 470), (480, 470)]]),
        lambda: line_layer([[(x, 330), (x, 470)] for x in (480, 520)], name=["FAULTAGE_A1", "FAULTAGE_A2"]),
    ],
)
def test_a_contour_through_a_fault_or_its_zone(check, faults):
    finding = only(check(FAULTS=faults()), "contour through fault")
    assert (finding["feature"], place(finding)) == (5, (500, 400))


@pytest.mark.parametrize(
    ("gap", "outcome"), [(3, "closes the gap"), (10, "runs on through"), (0, None), (40, None), (-9, None)]
)
def test_a_gap_between_faults(check, gap, outcome):
    faults = line_layer([[(100, 450), (500 - gap, 450)], [(500, 410), (500, 490)]], name=["West", "East"])
    findings = check(FAULTS=faults, PIXEL_SIZE=2)
    if outcome:
        assert f"West stops {gap} short" in only(findings, "fault gap")["message"]
    assert [outcome in finding["message"] for finding in findings] == [True] * bool(outcome)


def test_a_block_with_no_data(check):
    faults = line_layer([[(-5, 420), (1005, 420)], [(-5, 480), (1005, 480)]])
    assert 420 < only(check(FAULTS=faults), "block with no data").geometry().asPoint().y() < 480


def test_a_stray_vertex_does_not_hide_other_mistakes(check):
    lines = [[(x + 500_000, y + 6_000_000) for x in range(0, 1001, 100)] for y in range(0, 1000, 100)]
    lines[2].insert(4, (0, 0))
    findings = check(lines, [*HEIGHTS[:6], 1600, *HEIGHTS[7:]])
    assert [(each["kind"], each["feature"]) for each in findings] == [("stray vertex", 3), ("wrong height", 7)]
    assert place(findings[0]) == (0, 0)


def test_a_spike_is_a_stray_vertex(check):
    lines = stripes()
    lines[2] = [(x, 280 if x == 500 else 200) for x in range(0, 1001, 5)]
    assert place(only(check(lines), "stray vertex")) == (500, 280)


def test_a_point_outside_its_band(check):
    points = point_layer([(200, 450), (300, 450), (400, 400), (500, 401), (500, 1500)], z=[141, 156, 140, 139, 500])
    finding = only(check(POINTS=points, POINTS_HEIGHT_FIELD="z"), "point disagrees")
    assert finding["message"].endswith("156, but the contours put the ground there between 140 and 150.")


def test_the_example_field_is_clean_and_its_report_gives_both_errors(run, tmp_path):
    drawn = example_field().contour_map()
    result = run(
        "checkcontours",
        CONTOURS=line_layer(list(drawn.contours), z=drawn.contours.heights),
        HEIGHT_FIELD="z",
        POINTS=point_layer(np.column_stack([drawn.points.xy, drawn.points.z])),
        FAULTS=line_layer(list(drawn.faults.lines), name=drawn.faults.names),
        REPORT=tmp_path / "report.html",
    )
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert result["OUTPUT"].featureCount() == 0
    assert all(words in page for words in ("No mistakes found", "Fit to the data, contours", "Hold-out error, points"))


def test_names_stay_text_in_a_report_that_needs_no_other_file(run, tmp_path):
    contours = line_layer(stripes(), z=HEIGHTS)
    contours.setName("<i>Top</i> & 煤")
    faults = line_layer([[(100, 450), (490, 450)], [(500, 410), (500, 490)]], name=["<script>alert(1)</script>", "B"])
    outputs = {"OUTPUT": tmp_path / "found.gpkg", "REPORT": tmp_path / "report.html"}
    result = run("checkcontours", CONTOURS=contours, HEIGHT_FIELD="z", FAULTS=faults, **outputs)
    page = outputs["REPORT"].read_text(encoding="utf-8")
    assert "&lt;i&gt;Top&lt;/i&gt; &amp; 煤" in page
    assert "&lt;script&gt;" in page
    assert not any(text in page for text in ("<script", "<i>", "src=", "href="))
    layer = QgsVectorLayer(result["OUTPUT"])
    styles.findings(layer)
    assert [category.value() for category in layer.renderer().categories()] == ["fault gap"]


@pytest.mark.parametrize("count", [3, 60])
def test_points_alone_are_enough(run, tmp_path, count):
    xy = np.random.default_rng(1).uniform(0, 100, (count, 2))
    result = run("checkcontours", POINTS=point_layer(np.column_stack([xy, xy[:, 0]])), REPORT=tmp_path / "report.html")
    assert result["OUTPUT"].featureCount() == 0
    assert ("Hold-out error, points" in (tmp_path / "report.html").read_text(encoding="utf-8")) == (count > 5)
