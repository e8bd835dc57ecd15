"""faultgrid:assignheights, through QGIS."""

import numpy as np
import pytest
from qgis.core import QgsProcessingException, QgsVectorLayer

from ...algorithms.contours.assign_heights import Source
from ...processing_provider import styles
from ..support.layers import line_layer, point_layer, wkt_layer


def stripes(count, west=0, east=100):
    return [[(west, 10 * row), (east, 10 * row)] for row in range(count)]


def rings(*radii):
    turn = np.linspace(0, 2 * np.pi, 41)
    return [(radius * np.column_stack([np.cos(turn), np.sin(turn)])).round(6).tolist() for radius in radii]


def column(result, name="height"):
    return [feature[name] or None for feature in result["OUTPUT"].getFeatures()]


def test_labels_as_typed_carry_across_gaps_and_the_rest_is_counted(run):
    lines = [[(0, 0), (45, 0)], [(55, 0), (80, 0)], [(83, 0), (100, 0)], *stripes(5)[1:]]
    labels = point_layer([(50, 0), (30, 31), (70, 12)], Text=["100,5", " +130.5 m", "Mill"])
    result = run("assignheights", INPUT=line_layer(lines, note=list("abcdefg")), LABELS=labels, INTERVAL=10)
    assert column(result) == [100.5, 100.5, 100.5, 110.5, 120.5, 130.5, 140.5]
    assert column(result, "height_from")[2:] == ["across gap", "neighbours", "neighbours", "label", "inferred"]
    assert column(result, "note") == list("abcdefg")
    assert any('"Mill"' in warning for warning in result.warnings)


@pytest.mark.parametrize(("interval", "expected"), [(10, [100, 110, 120]), (-2.5, [100, 97.5, 95])])
def test_a_transect_counts_from_its_start_and_turns_at_a_summit(run, interval, expected):
    transects = line_layer([[(-40, 0), (40, 0)]], first=[100])
    result = run(
        "assignheights",
        INPUT=line_layer(rings(30, 20, 10)),
        TRANSECTS=transects,
        START_FIELD="first",
        INTERVAL=interval,
    )
    assert column(result) == expected
    assert not result.warnings


def test_a_transect_counts_a_contour_whose_gap_it_passes_through(run):
    lines = [stripes(1)[0], [(0, 10), (47, 10)], [(53, 10), (100, 10)], stripes(3)[2]]
    result = run(
        "assignheights", INPUT=line_layer(lines), TRANSECTS=line_layer([[(50, -5), (50, 25)]], start=[5]), INTERVAL=5
    )
    assert column(result) == [5, 10, 10, 15]


def test_neither_transects_nor_counting_cross_a_fault(run):
    contours = line_layer(stripes(5), z=[None, None, None, None, 140.0])
    inputs = {"INPUT": contours, "HEIGHT_FIELD": "z", "FAULTS": line_layer([[(-5, 15), (105, 15)]]), "INTERVAL": 10}
    result = run("assignheights", **inputs, TRANSECTS=line_layer([[(50, -5), (50, 45)]], start=[100]))
    assert column(result) == [100, 110, None, None, 140]
    assert "stops at the fault at (50, 15)" in result.warnings[0]


def test_a_transect_without_a_start_counts_from_a_known_contour(run):
    contours = line_layer(stripes(3), HEIGHT=[None, 50.0, None])
    result = run("assignheights", INPUT=contours, TRANSECTS=line_layer([[(50, -5), (50, 45)]]), INTERVAL=10)
    assert column(result) == [40, 50, 60]
    assert result["OUTPUT"].fields().names() == ["height", "height_from"]


def test_clues_that_disagree_are_flagged_and_given_heights_kept(run):
    transects = line_layer([[(20, -5), (20, 15)], [(80, 5), (80, 15)], [(50, 15), (50, 35)]], start=[100, 300, 7])
    result = run(
        "assignheights",
        INPUT=line_layer(stripes(4), height=[None, None, None, 900.0]),
        TRANSECTS=transects,
        INTERVAL=10,
    )
    assert column(result) == [100, None, None, 900]
    assert column(result, "height_from") == ["transect", "conflict", "unknown", "given"]
    assert "counts 17 at a contour whose height is 900" in result.warnings[0]


@pytest.mark.parametrize(
    ("known", "expected"),
    [
        ([100, 110, 120, None, None, 150], [100, 110, 120, 130, 140, 150]),
        ([100, 110, 120, None, None, 140], None),  # a ridge or a valley, but where?
        ([100, 110, 120, None, None, None, 140, 150], None),  # a ridge and a valley, but where?
        ([100, 110, 120, None, None, 170], None),  # a contour is missing
    ],
)
def test_only_certain_heights_are_filled_in(run, known, expected):
    result = run("assignheights", INPUT=line_layer(stripes(len(known)), height=known))
    assert column(result) == (expected or known)


def test_spot_points_take_labels_from_another_crs(run):
    spots = point_layer([(500_000, 0), (500_500, 0), (509_000, 0)])
    labels = point_layer([(3.0001, 0), (3.0046, 0)], "EPSG:4326", value=[12.5, 14])
    assert column(run("assignheights", INPUT=spots, LABELS=labels, LABEL_FIELD="value")) == [12.5, 14, None]


def test_geometry_is_copied_as_it_is_and_the_result_is_styled(run, tmp_path):
    shapes = ["MultiLineStringZ ((0 0 7, 9 0 7),(0 5 7, 9 5 7))", None]
    layer = QgsVectorLayer(run("assignheights", INPUT=wkt_layer(shapes), OUTPUT=tmp_path / "out.gpkg")["OUTPUT"])
    features = list(layer.getFeatures())
    assert [feature.geometry().length() for feature in features[:1]] == [18]
    assert [feature["height_from"] for feature in features] == ["given", "unknown"]
    styles.height_sources(layer)
    assert {category.value() for category in layer.renderer().categories()} == {source.value for source in Source}


@pytest.mark.parametrize(
    ("clues", "message"),
    [
        (dict, "no height to start from"),
        (lambda: {"TRANSECTS": line_layer([[(5, -5), (5, 50)]], start=[1])}, "Transects need"),
        (lambda: {"LABELS": point_layer([(5, 0)], other=[1])}, "No label holds a height"),
    ],
)
def test_missing_clues_are_named(run, clues, message):
    with pytest.raises(QgsProcessingException, match=message):
        run("assignheights", INPUT=line_layer(stripes(3)), **clues())
