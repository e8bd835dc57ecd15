"""The Python API as its manual and its docstrings show it."""

import doctest
import importlib
import logging
import re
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
