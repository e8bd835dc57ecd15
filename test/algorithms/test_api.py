"""The Python API as its manual and its docstrings show it."""

import doctest
import importlib
import logging
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import faultgrid

MANUAL = Path(faultgrid.__file__).parent / "docs" / "python.md"


def test_the_manuals_example_prints_what_the_manual_says(capsys):
    code, printed = re.search(r"```python\n(.*?)```.*?```text\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL).groups()
    exec(code, {})
    assert capsys.readouterr().out == printed


def test_the_manual_names_all_of_the_api():
    assert [name for name in faultgrid.__all__ if f"`{name}" not in MANUAL.read_text("utf-8")] == []


@pytest.mark.parametrize("module", sorted({getattr(faultgrid, name).__module__ for name in faultgrid.__all__}))
def test_the_examples_in_the_docstrings_run(module):
    names = {name: getattr(faultgrid, name) for name in faultgrid.__all__}
    assert doctest.testmod(importlib.import_module(module), globs=names | {"np": np}).failed == 0


def test_warnings_reach_the_logger(caplog):
    contours = faultgrid.Lines.of([[(x, 0), (x, 60)] for x in range(0, 70, 10)], [10, 20, 30, 90, 50, 60, 70])
    with caplog.at_level(logging.WARNING, "faultgrid"):
        faultgrid.grid(faultgrid.ContourMap(contours), 1)
    assert "its neighbours suggest 40" in caplog.text


@pytest.mark.parametrize("pixels", [None, 5, faultgrid.Grid(0, 9, 1, 1, 9, 9)])
def test_an_empty_map_is_refused(pixels):
    with pytest.raises(faultgrid.FaultGridError, match="no contours or points"):
        faultgrid.grid(faultgrid.ContourMap(), pixels)


OPEN_RING = faultgrid.Lines.of([[(0, 0), (9, 0), (9, 9)]])
MASKED = faultgrid.Points([(0, 0), (9, 0)], np.ma.masked_equal([10, -9999], -9999))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: faultgrid.ContourMap(points=MASKED), "Point 1 has a height that is NaN"),
        (lambda: faultgrid.Settings(method=0), "Method.SMOOTH"),
        (lambda: faultgrid.DrawnFaults.of(OPEN_RING, is_reverse="normal"), "is_reverse cannot be read"),
        (lambda: faultgrid.DrawnFaults.of(OPEN_RING, is_reverse=np.nan), "True or False"),
        (lambda: faultgrid.ContourMap(boundary=OPEN_RING), "Boundary 0 is open"),
        (lambda: faultgrid.Lakes(OPEN_RING), "Lake 0 is open"),
        (lambda: faultgrid.Lines.sloping([[(0, 0), (1, 1)]]), "x, y and z"),
    ],
)
def test_what_would_be_misread_is_refused(build, message):
    with pytest.raises(faultgrid.FaultGridError, match=message):
        build()


def fault_at(x):
    return faultgrid.DrawnFaults.of(faultgrid.Lines.of([[(x, 0), (x, 1000)]]), "A")


def faulted_slope():
    """Rises by 1 in 10 to the north, and is 30 lower east of x = 500."""
    rows = np.arange(0, 1001, 100)
    parts = [[(west, y), (west + 500, y)] for west in (0, 500) for y in rows]
    return faultgrid.ContourMap(faultgrid.Lines.of(parts, np.append(rows, rows - 300) / 10), faults=fault_at(500))


def test_a_point_with_no_place_has_no_height():
    heights = faultgrid.grid(faulted_slope(), 10).sample([(np.nan, 1), (200, 450)])
    assert heights == pytest.approx([np.nan, 45], abs=0.1, nan_ok=True)


def test_a_sloping_breakline_is_followed():
    ridge = faultgrid.Breaklines(faultgrid.Lines.sloping([[(105, 445, 42), (305, 445, 48)]]))
    horizon = faultgrid.grid(replace(faulted_slope(), constraints=[ridge]), 10)
    assert horizon.sample([(155, 445), (255, 445)]) == pytest.approx([43.5, 46.5], abs=0.2)


def test_a_horizon_of_wells_keeps_its_own_fault_though_the_ids_agree():
    base = faultgrid.ContourMap(points=faultgrid.Points([(200, 200), (800, 200)], [-80, -110]), faults=fault_at(600))
    model = faultgrid.build_model({"Top": faulted_slope(), "Base": base}, 10)
    assert set(model.horizons[1].network.drawn.lines.xy[:, 0]) == {600}


def test_depths_withhold_the_contours_that_heights_do():
    levels = np.arange(8)
    bowl = faultgrid.ContourMap(faultgrid.Lines.of([[(x, 0), (x, 100)] for x in 40 * np.sqrt(levels)], levels * 10))
    as_heights, as_depths = (faultgrid.check(each, 1).accuracy().hold_out for each in (bowl, bowl.from_depths()))
    assert as_depths[0] == pytest.approx(as_heights[0], abs=0.01)
