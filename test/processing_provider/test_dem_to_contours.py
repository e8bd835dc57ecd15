"""demtocontours, through QGIS."""

import numpy as np
import pytest
from qgis.core import QgsProcessingException, QgsVectorLayer

from ...algorithms.core.grid import Grid
from ...algorithms.framework import contouring as contours
from ...algorithms.geometry.paths import signed_area
from ...algorithms.geometry.segments import SegmentIndex
from ...algorithms.io.wkb import decode
from ...algorithms.synthetic import random_field
from ..support.layers import features_of, line_layer, polygon_layer, read_raster
from ..support.stacks import GRID, centres, planar_cutoff, planar_height
from .test_model import write_dem

X, Y = centres(GRID)


@pytest.fixture
def contoured(run, tmp_path):
    def contour(values, grid=GRID, crs="EPSG:32631", **options):
        dem = write_dem(tmp_path / "dem.tif", values, grid, crs)
        rows = features_of(run("demtocontours", INPUT=dem, **options, OUTPUT="memory:")["OUTPUT"])
        lines = decode([row.geometry().asWkb().data() for row in rows]).lines
        lines.z[:] = np.array([row["height"] for row in rows])[lines.owner]
        return lines

    return contour


def ends_of(lines):
    return lines.xy[np.concatenate([lines.first[~lines.is_closed], lines.last[~lines.is_closed]])]


@pytest.mark.parametrize("at", [503, 500, 505], ids=["anywhere", "between pixels", "through centres"])
def test_each_side_runs_straight_up_to_the_fault(contoured, at):
    lines = contoured(Y / 10 - 25 * (at < X), FAULTS=line_layer([[(at, 0), (at, 600)]]), INTERVAL=10, OFFSET=2)
    is_east = lines.midpoints().xy[:, 0] > at
    assert sorted(lines.heights[~is_east]) == [2, 12, 22, 32, 42, 52]
    assert sorted(lines.heights[is_east]) == [-18, -8, 2, 12, 22, 32]
    assert lines.z == pytest.approx(lines.xy[:, 1] / 10 - 25 * is_east[lines.owner], abs=1e-3)
    assert np.where(is_east, lines.xy[lines.first, 0], lines.xy[lines.last, 0]) == pytest.approx(at, abs=0.01)


def test_the_ramp_in_a_fault_polygon_is_not_contoured(contoured):
    west, east = planar_cutoff(0), planar_cutoff(-40)
    lines = contoured(planar_height(0, 40)(X, Y), FAULTS=polygon_layer([np.vstack([west, east[::-1]])]), INTERVAL=5)
    x, y = lines.xy.T
    past_west, past_east = (x - np.interp(y, wall[:, 1], wall[:, 0]) for wall in (west, east))
    assert not np.any((past_west > 0.01) & (past_east < -0.01))
    assert min(np.sum(np.abs(past) < 0.01) for past in (past_west, past_east)) >= 9
    assert lines.z == pytest.approx(0.05 * x + 0.08 * y - 40 * (past_west > 1), abs=0.01)


def test_a_faulted_field_gives_its_true_contours_and_grids_back(run, contoured, tmp_path):
    field = random_field(5, paired=0.5)
    grid, drawn = field.grid(30), field.contour_map()
    faults, truth = line_layer(list(drawn.faults.lines), name=drawn.faults.names), field.truth(grid)
    lines = contoured(truth, grid, FAULTS=faults, INTERVAL=10)
    assert len(lines) == pytest.approx(len(drawn.contours), rel=0.03)
    middles = lines.at(lines.owner[lines.segments], lines.distance_to(lines.segments, 0.5))
    assert np.abs(field.height(middles.xy) - middles.z).max() < 0.5
    ends = ends_of(lines)
    ends = ends[grid.window.grown(-1).covers(grid.to_cells(ends))]
    assert len(SegmentIndex(drawn.faults.lines, 1.0).nearest(ends).point) == len(ends) > 150

    west, south, east, north = grid.extent
    inputs = {"CONTOURS": line_layer(list(lines), height=lines.heights), "HEIGHT_FIELD": "height", "FAULTS": faults}
    layout = {"EXTENT": f"{west},{east},{south},{north}", "PIXEL_SIZE": 30}
    back = read_raster(run("contourstodem", **inputs, **layout, OUTPUT=str(tmp_path / "back.tif"))["OUTPUT"])
    assert np.sqrt(np.nanmean((back.values - truth) ** 2)) < 0.5


def test_a_hill_gives_rings_that_run_anticlockwise_at_exact_levels(contoured):
    lines = contoured(0.55 - np.hypot(X - 500, Y - 300).clip(max=250) / 500, INTERVAL=0.1)
    assert sorted(lines.heights) == [0.1, 0.2, 0.3, 0.4, 0.5]
    assert lines.is_closed.all()
    assert all(signed_area(ring) > 0 for ring in lines)


def test_rough_integers_with_holes_give_valid_lines_that_do_not_cross(run, tmp_path):
    values = np.random.default_rng(0).integers(0, 9, X.shape).astype(float)[:20, :20]
    values[5:8, 5:9] = np.nan
    dem = write_dem(tmp_path / "dem.tif", values, Grid(0, 200, 10, 10, 20, 20))
    rows = features_of(run("demtocontours", INPUT=dem, INTERVAL=2, OUTPUT="memory:")["OUTPUT"])
    assert {row["height"] for row in rows} == {2, 4, 6, 8}
    assert all(row.geometry().isGeosValid() and row.geometry().length() > 0 for row in rows)
    low, high = ([row.geometry() for row in rows if row["height"] == level] for level in (4, 6))
    assert not any(one.intersects(other) for one in low for other in high)


def test_noise_is_crossed_once_on_every_link_and_no_line_breaks(contoured):
    values = np.random.default_rng(1).uniform(0, 50, X.shape).astype(np.float32)
    lines = contoured(values, INTERVAL=10)
    crossings = sum(np.abs(np.diff(values // 10, axis=axis)).sum() for axis in (0, 1))
    assert len(lines.xy) - lines.is_closed.sum() == crossings
    assert not GRID.window.grown(-1).covers(GRID.to_cells(ends_of(lines))).any()


def test_degrees(contoured):
    grid, fault = Grid(10, 60, 1e-4, 1e-4, 60, 100), [(10.00503, 59.99), (10.00503, 60.01)]
    lines = contoured(Y / 10 - 25 * (X > 503), grid, "EPSG:4326", FAULTS=line_layer([fault], "EPSG:4326"), INTERVAL=20)
    assert np.sum(np.abs(ends_of(lines)[:, 0] - 10.00503) < 1e-7) == len(lines) == 5


@pytest.mark.parametrize(
    ("values", "interval", "message"),
    [
        (Y, 0.001, "over 10,000 levels. Use 0.1 or more"),
        (np.where(X < 50, -3e38, Y), 10, "set it as the layer's NoData"),
        (Y, 0, "Give one above 0"),
        (Y, 1000, "No contour crosses"),
        (Y * 0 + 7, None, "Every value of dem is 7"),
    ],
)
def test_an_interval_that_cannot_work_is_refused(contoured, values, interval, message):
    with pytest.raises(QgsProcessingException, match=message):
        contoured(values, INTERVAL=interval)


def test_too_many_vertices_are_refused(contoured, monkeypatch):
    monkeypatch.setattr(contours, "MOST_VERTICES", 10_000)
    with pytest.raises(QgsProcessingException, match=r"58,410 vertices.*Use 10 or more"):
        contoured(Y, INTERVAL=1)


def test_the_command_line_chooses_a_round_interval(qgis_process, tmp_path):
    result = qgis_process("demtocontours", INPUT=write_dem(tmp_path / "d.tif", Y), OUTPUT=str(tmp_path / "c.gpkg"))
    assert sorted(row["height"] for row in QgsVectorLayer(result["OUTPUT"]).getFeatures()) == list(range(50, 600, 50))
