"""faultgrid:tracemap, faultgrid:joincontours and the model that starts from a scan, through QGIS."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from osgeo import gdal
from PIL import Image
from qgis.core import QgsProcessingException, QgsVectorLayer
from scipy.spatial import cKDTree

from ....algorithms.core.shapes import Lines
from ....algorithms.io.wkb import decode
from ....processing_provider import tracing_styles
from ...support import scans
from ...support.layers import (
    METRIC_CRS,
    features_of,
    line_layer,
    point_layer,
    polygon_layer,
    read_raster,
    reference,
    save_raster,
)
from ..ded.files import read_cells

SIZE = 700  # more than a tile
PLACE = (500_000, 2, 0, 6_000_000, 0, -2)
UNPLACED = (0, 1, 0, 0, 0, -1)
FAULT = [(250, 20), (330, 350), (480, 680)]


@cache
def sheet(kind="colour", size=SIZE, overprint=True):
    return scans.print_sheet(scans.hills(size, 3), 10, 3, kind=kind, overprint=overprint)


def plain():
    return sheet("colour", 320, False)


@cache
def faulted(kind):
    y, x = np.indices((SIZE, SIZE))
    ground = scans.hills(SIZE, 3) + 24 * (x > np.interp(y, *np.transpose(FAULT)[::-1]))
    return scans.print_sheet(ground, 10, 3, kind=kind, faults=Lines.of([FAULT]), overprint=False)


def saved(folder, pixels, place=PLACE):
    bands = np.moveaxis(pixels, 2, 0) if pixels.ndim == 3 else pixels
    return str(save_raster(folder / "scan.tif", bands, place, METRIC_CRS))


def on_map(cells, place=PLACE):
    return (np.asarray(cells) + 0.5) @ np.reshape(place, (2, 3))[:, 1:].T + place[::3]


def lines_of(output, place=PLACE):
    lines = decode([feature.geometry().asWkb().data() for feature in features_of(output)]).lines
    return replace(lines, xy=(lines.xy - place[::3]) @ np.linalg.inv(np.reshape(place, (2, 3))[:, 1:].T) - 0.5)


def assert_traced(truth, lines):
    score = scans.score(truth, lines)
    assert min(score.found, score.right) >= 0.95
    assert score.pieces <= 1.3
    assert score.wrong_level < 0.01


@pytest.mark.parametrize("kind", ["colour", "grey", "1-bit"])
def test_an_overprinted_sheet_is_traced_whole(run, tmp_path, kind):
    result = run("tracemap", INPUT=saved(tmp_path, sheet(kind).pixels), DOUBTS="TEMPORARY_OUTPUT")
    lines, is_index = lines_of(result["OUTPUT"]), np.array([each["index"] for each in features_of(result["OUTPUT"])])
    assert_traced(sheet(kind), lines)
    assert scans.score(sheet(kind), lines, is_index).index_right > 0.98
    assert np.median(cKDTree(sheet(kind).contours.resampled(0.1).xy).query(lines.xy)[0]) < 0.25
    assert result["OUTPUT"].crs().authid() == METRIC_CRS
    tracing_styles.traced(result["OUTPUT"])
    tracing_styles.doubts(result["DOUBTS"])


@pytest.mark.parametrize(("kind", "east", "south"), [("colour", 0.4, 0), ("colour", 0.3, 0.4), ("grey", 0.3, 0.4)])
def test_the_straight_contours_of_a_plane_are_not_taken_for_the_grid(run, tmp_path, kind, east, south):
    y, x = np.indices((500, 500))
    truth = scans.print_sheet(503 + east * x + south * y, 10, kind=kind)
    assert scans.score(truth, lines_of(run("tracemap", INPUT=saved(tmp_path, truth.pixels))["OUTPUT"])).found > 0.95


def test_words_in_the_open_are_left_out_and_a_small_ring_is_not(run, tmp_path):
    plate, turn = scans.Plate((300, 400)), np.linspace(0, 2 * np.pi, 60)
    for radius in (9, 130):
        plate.line(np.column_stack([200 + radius * np.cos(turn), 150 + radius * np.sin(turn)]), scans.THIN)
    plate.text("BOOM 8060", (200, 90), 30)
    lines = lines_of(run("tracemap", INPUT=saved(tmp_path, np.uint8(255 - 220 * plate.coverage())))["OUTPUT"])
    assert sorted(lines.lengths) == pytest.approx([2 * np.pi * 9, 2 * np.pi * 130], rel=0.05)


FORMS = {
    "paletted.png": lambda image: image.quantize(64),
    "lossy.jpg": lambda image: image,
    "grey with alpha.png": lambda image: image.convert("LA"),
    "16-bit.png": lambda image: Image.fromarray(np.asarray(image.convert("L")).astype(np.uint16) * 257),
    "1-bit.png": lambda image: image.convert("L").point(lambda value: value > 185, "1"),
    "1-bit fax.tif": lambda image: image.convert("L").point(lambda value: value > 185, "1"),
    "cmyk.tif": lambda image: image.convert("CMYK"),
    "blueprint.png": lambda image: Image.fromarray(255 - np.asarray(image)),
    "dim.png": lambda image: Image.fromarray((np.asarray(image) * np.linspace(0.5, 1, 320)[:, None]).astype(np.uint8)),
}


@pytest.mark.parametrize("name", FORMS)
def test_any_form_of_picture_with_no_georeference(run, tmp_path, name):
    FORMS[name](Image.fromarray(plain().pixels)).save(tmp_path / name)
    assert_traced(plain(), lines_of(run("tracemap", INPUT=tmp_path / name)["OUTPUT"], UNPLACED))


@pytest.mark.parametrize("zoom", [0.6, 2, 4])
def test_any_resolution_gives_the_same_lines(run, tmp_path, zoom):
    pixels = np.asarray(Image.fromarray(plain().pixels).resize((int(320 * zoom),) * 2, Image.Resampling.LANCZOS))
    place = (PLACE[0], 2 / zoom, 0, PLACE[3], 0, -2 / zoom)
    assert_traced(plain(), lines_of(run("tracemap", INPUT=saved(tmp_path, pixels, place))["OUTPUT"]))


@pytest.mark.parametrize("has_control_points", [False, True])
def test_a_scan_that_lies_askew_is_placed_as_qgis_shows_it(run, tmp_path, has_control_points):
    place = (500_000, 1.8, 0.6, 6_000_000, 0.6, -1.8)
    path = saved(tmp_path, plain().pixels, None if has_control_points else place)
    if has_control_points:
        corners = [(0, 0), (300, 0), (0, 300), (300, 300)]
        with gdal.ExceptionMgr(), gdal.Open(path, gdal.GA_Update) as dataset:
            points = [gdal.GCP(*on_map(np.subtract(each, 0.5), place), 0, *each) for each in corners]
            dataset.SetGCPs(points, reference(METRIC_CRS))
    assert_traced(plain(), lines_of(run("tracemap", INPUT=path)["OUTPUT"], place))


def test_only_the_mask_is_traced(run, tmp_path):
    mask = polygon_layer([on_map([(200, 150), (600, 150), (200, 550)])])
    lines = lines_of(run("tracemap", INPUT=saved(tmp_path, sheet().pixels), MASK=mask)["OUTPUT"])
    inside = [(xy[:, 0] > 199) & (xy[:, 1] > 149) & (xy.sum(axis=1) < 751) for xy in (lines.xy, sheet().contours.xy)]
    assert inside[0].all()
    assert lines.lengths.sum() == pytest.approx(1.5 * inside[1].sum(), rel=0.06)


@pytest.mark.parametrize("kind", ["colour", "grey"])
def test_contours_stop_at_given_faults(run, tmp_path, kind):
    result = run("tracemap", INPUT=saved(tmp_path, faulted(kind).pixels), FAULTS=line_layer([on_map(FAULT)]))
    assert_traced(faulted(kind), lines_of(result["OUTPUT"]))


@pytest.mark.parametrize(("kind", "colour"), [("colour", "#d8483f"), ("grey", "#202020")])
def test_a_red_or_black_colour_traces_faults(run, tmp_path, kind, colour):
    lines = lines_of(run("tracemap", INPUT=saved(tmp_path, faulted(kind).pixels), COLOR=colour)["OUTPUT"])
    assert np.mean(cKDTree(lines.resampled(0.5).xy).query(Lines.of([FAULT]).resampled(1).xy)[0] < scans.FAULT / 2) > 0.9
    assert len(lines) == 1 if kind == "colour" else scans.score(faulted(kind), lines).found > 0.95


def test_a_stain_that_hides_too_much_leads_the_doubts(run, tmp_path):
    pixels = sheet("colour", SIZE, False).pixels.copy()
    pixels[240:460, 240:460] = scans.PAPER
    doubts = features_of(run("tracemap", INPUT=saved(tmp_path, pixels), DOUBTS="TEMPORARY_OUTPUT")["DOUBTS"])
    assert [doubt["rank"] for doubt in doubts] == list(range(1, len(doubts) + 1))
    off_middle = np.abs(np.array([list(doubt.geometry().asPoint()) for doubt in doubts]) - on_map((350, 350))).max(
        axis=1
    )
    is_at_stain = np.abs(off_middle / PLACE[1] - 110) < 10
    assert is_at_stain[:5].sum() >= 4
    assert {doubt["kind"] for doubt, is_there in zip(doubts, is_at_stain) if is_there} >= {"loose end"}


@pytest.mark.parametrize(
    ("pixels", "more", "message"),
    [
        (lambda: np.full((300, 300), 240, np.uint8), dict, "shows no lines"),
        (lambda: np.zeros((1, 1), np.uint8), dict, "shows no lines"),
        (lambda: scans.hills(64, 1), dict, "as a DEM does"),
        (lambda: np.asarray(Image.fromarray(sheet().pixels).reduce(6)), dict, r"too coarse.* \d times"),
        (lambda: plain().pixels, lambda: {"COLOR": "#2080d0"}, "no lines in blue ink"),
        (lambda: plain().pixels, lambda: {"MASK": polygon_layer([[(0, 0), (9, 0), (0, 9)]])}, "mask lies outside"),
    ],
)
def test_what_cannot_be_traced_is_explained(run, tmp_path, pixels, more, message):
    with pytest.raises(QgsProcessingException, match=message):
        run("tracemap", INPUT=saved(tmp_path, pixels()), **more())


def test_the_model_turns_a_scan_and_three_labels_into_ded(run, tmp_path):
    thick = sheet().contours.take(sheet().is_index)
    longest = [np.argmax(thick.lengths * (thick.heights == height)) for height in np.unique(thick.heights)[1:4]]
    labels = thick.take(np.array(longest)).midpoints()
    outputs = {"ded_file": tmp_path / "map.ded", "dem": tmp_path / "dem.tif", "contours": tmp_path / "lines.gpkg"}
    inputs = {"INPUT": saved(tmp_path, sheet().pixels), "LABELS": point_layer(on_map(labels.xy), height=labels.z)}
    run("Scanned map to DED", **inputs, INTERVAL=10, **outputs)
    dem = read_raster(outputs["dem"])
    truth = scans.hills(SIZE, 3)[((PLACE[3] - dem.y) // 2).astype(int), ((dem.x - PLACE[0]) // 2).astype(int)]
    assert np.sqrt(np.mean((dem.values - truth) ** 2)) < 2
    (cell,) = read_cells(outputs["ded_file"])
    assert np.ptp(cell.heights) == pytest.approx(np.ptp(truth), abs=10)


def test_contours_to_ded_levels_a_lake(run, tmp_path):
    contours = line_layer([[(x, 0), (x, 600)] for x in range(500_000, 501_001, 200)], height=range(100, 220, 20))
    lakes = polygon_layer([[(500_420, 200), (500_580, 200), (500_580, 400), (500_420, 400)]], level=[143])
    run("Contours to DED", CONTOURS=contours, LAKES=lakes, LAKE_HEIGHT_FIELD="level", ded_file=tmp_path / "map.ded")
    (cell,) = read_cells(tmp_path / "map.ded")
    assert cell.heights[len(cell.heights) // 2, cell.heights.shape[1] // 2] == 143


def test_joined_lines_keep_the_fields_of_their_longest_pieces(run, tmp_path):
    parts = [[(0, 0), (30, 0)], [(36, 0), (100, 0)], [(0, 10), (60, 10)], [(66, 10), (100, 10)], [(0, 20), (100, 20)]]
    pieces = line_layer(parts, z=["100", None, "110", "110", None], sheet=list("abcde"))
    stored = run("native:savefeatures", INPUT=pieces, OUTPUT=tmp_path / "pieces.gpkg")["OUTPUT"]
    output = QgsVectorLayer(
        run("joincontours", INPUT=stored, HEIGHT_FIELD="z", OUTPUT=tmp_path / "whole.gpkg")["OUTPUT"]
    )
    rows = [
        (each["sheet"], each["height"] or None, each["pieces"], each.geometry().length())
        for each in output.getFeatures()
    ]
    assert sorted(rows) == [("b", 100, 2, pytest.approx(100)), ("c", 110, 2, pytest.approx(100)), ("e", None, 1, 100)]
