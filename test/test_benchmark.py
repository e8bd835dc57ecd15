"""The benchmark measures what it says, and is fair to the peers."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from shlex import quote
from unittest.mock import MagicMock

import numpy as np
import pytest
from osgeo import gdal, ogr

from ..algorithms import synthetic as contouring
from ..algorithms.core.grid import Grid
from ..algorithms.core.shapes import Lines
from ..algorithms.faults.drawn import DrawnFaults
from ..algorithms.gridding.contour_map import ContourMap
from ..benchmark import __main__ as command
from ..benchmark import cases, flaws, maps
from ..benchmark.bench import Bench
from ..benchmark.cases import Cases
from ..benchmark.comparison import compare
from ..benchmark.peers import PEERS
from ..benchmark.report import table
from ..benchmark.scores import sample, score
from ..benchmark.sections import tools
from ..benchmark.stopwatch import CommandError, time_command


@pytest.fixture(autouse=True)
def _gdal_raises():
    with gdal.ExceptionMgr(), ogr.ExceptionMgr():
        yield


def plane(interval=4):
    """Rises by 1 a cell to the east and by 2 a cell to the south."""
    grid = Grid(500_000, 6_000_000, 10, 10, 40, 60)
    truth = np.add.outer(2.0 * np.arange(grid.rows), np.arange(grid.columns))
    return maps.Case(ContourMap(maps.contours_of(truth, grid, interval)), grid, truth, interval, maps.LEVEL_OFFSET)


@pytest.fixture
def bench(tmp_path):
    only_plane = Cases(cache=tmp_path / "cache")
    only_plane.faulted = {"plane": plane}
    return Bench(only_plane, [], tmp_path)


@pytest.mark.parametrize("peer", PEERS.values(), ids=PEERS)
def test_each_peer_is_on_the_same_grid_as_the_truth(bench, peer):
    if not peer.is_installed:
        pytest.skip(f"{peer.title} is not installed")
    bench.peers, case = [peer], plane()
    error = (bench.peer_heights("plane", case)[peer.title] - case.truth)[5:-5, 5:-5]
    assert abs(error.mean()) < 0.2  # half a cell out would give 0.5 or more


def test_faultgrid_is_on_the_same_grid_as_the_truth(bench):
    (row,) = compare(bench, ["plane"])["RMSE, m"]
    assert float(row["FaultGrid"]) < 0.3


def test_scores_of_known_errors():
    case = plane()
    assert score(case, case.truth + 1) == pytest.approx((1, 0, 0.75))
    assert score(case, case.truth + 0.3 * np.arange(60)).slope == pytest.approx(0.03)


def test_slope_is_not_scored_across_a_fault():
    case = plane()
    wall = case.grid.on_map(Lines.of([[(29.5, -1), (29.5, 41)]]))
    stepped = case.truth + 10 * (np.arange(60) >= 30)
    assert score(case.with_map(faults=DrawnFaults.of(wall)), stepped).slope == 0 < score(case, stepped).slope


@pytest.mark.parametrize("flaw", flaws.ANYWHERE, ids=lambda flaw: flaw.__name__)
def test_a_flaw_changes_the_map_but_tells_no_lie(flaw):
    def bowl(interval):
        case = plane()
        truth = case.truth**2 / 100
        return replace(case, truth=truth, contour_map=ContourMap(maps.contours_of(truth, case.grid, interval)))

    case = flaw(bowl, 10)
    data = [case.contour_map.contours.vertices(), case.contour_map.points]
    assert sum(map(len, data)) != len(bowl(10).contour_map.contours.xy)
    for points in data:
        assert sample(case.truth, case.grid, points.xy) == pytest.approx(points.z, abs=0.01)


def test_a_case_is_built_once(bench):
    built = []
    bench.cases.faulted["counted"] = lambda: built.append(1) or plane()
    assert bench.cases.load("counted").grid == bench.cases.load("counted").grid
    assert built == [1]


def test_kept_files_go_when_code_that_their_maker_imports_changes(bench, tmp_path, monkeypatch):
    stale = bench.cases.folder("plane") / "map.gpkg"
    stale.touch()
    assert (bench.cases.folder("plane") / stale.name).exists()
    (tmp_path / "changed.py").write_text("# something else")
    monkeypatch.setattr(contouring, "__file__", tmp_path / "changed.py")
    monkeypatch.setattr(cases, "code_stamp", cases.code_stamp.__wrapped__)
    assert not (bench.cases.folder("plane") / stale.name).exists()


def test_a_peer_runs_again_only_when_its_input_changes(bench):
    bench.peers, kept = [PEERS["tin"]], bench.cases.cache / "peers"
    for case in (plane(), plane(), plane(interval=5)):
        bench.peer_heights("plane", case)
    assert len(list(kept.iterdir())) == 2


def test_every_tool_is_timed(provider):
    jobs = tools.jobs(MagicMock(), Path())
    assert set(jobs) == {tool.name() for tool in provider.algorithms()}


def test_the_stopwatch_sees_the_commands_own_memory(tmp_path):
    hungry = f"""{quote(sys.executable)} -c 'b"x" * int(1e8)'"""
    assert time_command("true", tmp_path, os.environ).peak_bytes < 5e7 < time_command(hungry, tmp_path, None).peak_bytes


def test_the_stopwatch_reports_stopped_and_failed_commands(tmp_path):
    assert not time_command("sleep 60", tmp_path, None, limit=0.1).finished
    with pytest.raises(CommandError, match="such option"):
        time_command("printf 'no %s option' such; exit 1", tmp_path, None)


def test_rows_may_lack_columns():
    assert table([{"Case": "a"}, {"Case": "b", "Time": 2}]) == "| Case | Time |\n| --- | ---: |\n| a |  |\n| b | 2 |"


def test_the_command_finds_its_sections():
    assert {"terrain", "faulted", "speed"} <= set(command.SECTIONS)
