"""The pages, without QGIS."""

from html.parser import HTMLParser

import numpy as np

import faultgrid

from ....algorithms.core.grid import Grid
from ....algorithms.core.progress import Progress
from ....algorithms.core.shapes import Lines
from ....algorithms.faults.drawn import DrawnFaults
from ....algorithms.framework.horizon import Horizon
from ....algorithms.gridding.contour_map import ContourMap
from ....algorithms.reports import check_report, throw_report

NAME = '<b id="x">A & B'


def text_of(path):
    """The page's text, if the name has made no element of it."""
    parser, text = HTMLParser(), []
    parser.handle_data = text.append
    parser.feed(path.read_text(encoding="utf-8"))
    assert '<b id="x">' not in path.read_text(encoding="utf-8")
    return " ".join(text)


def test_the_throw_report_gives_the_throw_and_keeps_names_as_text(tmp_path):
    fault, step = DrawnFaults.of(Lines.of([[(50, 0), (50, 100)]]), NAME), np.tile(np.repeat([20.0, 0], 5), (10, 1))
    throw = faultgrid.measure_throw([Horizon(NAME, Grid(0, 100, 10, 10, 10, 10), step, fault)])
    throw_report.write_report(tmp_path / "a.html", throw.framework.stack, throw.faults, "m", Progress())
    assert f"{NAME} 100 20.0 {NAME} E 90°" in " ".join(text_of(tmp_path / "a.html").split())


def test_the_check_report_quotes_depths_as_they_were_given(tmp_path):
    contours = Lines.of([[(x, 0), (x, 60)] for x in range(0, 70, 10)], [10, 20, 30, 90, 50, 60, 70])
    found = faultgrid.check(ContourMap(contours).from_depths(), 1)
    check_report.write_report(
        tmp_path / "a.html", NAME, found.contour_map, found.grid, found.findings, found.accuracy()
    )
    assert "Contour 3 has the height 90, but its neighbours suggest 40." in text_of(tmp_path / "a.html")
    assert found.findings[0].likely_height == 40
