"""The page that sums up a check."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..checks.findings import COLOURS, Finding, Kind
from ..checks.hold_out import ONE_IN, Accuracy
from ..core.arrays import Floats
from ..core.grid import Grid
from ..core.messages import counted, place
from ..core.shapes import Lines
from ..gridding.contour_map import ContourMap
from .html import Markup, element, table, write_page

MOST_LISTED = 300
MOST_DRAWN = 5_000  # findings, and points
MOST_VERTICES_DRAWN = 30_000
MAP_SIZE, MARGIN = 560, 12  # screen pixels
FINE = 4  # steps of the drawing to a screen pixel


def write_report(
    path: Path,
    name: str,
    contour_map: ContourMap,
    grid: Grid,
    findings: Sequence[Finding],
    accuracy: Accuracy | None,
    caution: str = "",
) -> None:
    """Write the counts, a map of the findings, the accuracy, and the first findings in full."""
    shapes = {
        "contour": contour_map.contours.ids,
        "point": contour_map.points.ids,
        "fault": contour_map.faults.lines.ids,
    }
    inputs = ", ".join(
        counted(int(np.count_nonzero(np.diff(ids))) + 1, noun) for noun, ids in shapes.items() if len(ids)
    )
    counts = Counter(finding.kind for finding in findings)
    kinds = [(_legend(kind), f"{counts[kind]:,}") for kind in Kind]
    write_page(
        path,
        f"Check of {name}",
        element("p", f"{inputs}; pixel size {grid.pixel_width:g}.", class_="note"),
        element("h2", counted(len(findings), "finding") if findings or caution else "No mistakes found"),
        *([element("p", caution)] if caution else []),
        element(
            "div", table(["Kind", "Found"], kinds, numeric=[1]), _map(contour_map, grid, findings), class_="beside"
        ),
        element("h2", "Accuracy"),
        *_accuracy(accuracy),
        *_details(findings),
    )


def _legend(kind: Kind) -> Markup:
    return element("span", element("span", "● ", style=f"color:{COLOURS[kind]}"), kind.value, class_="tight")


def _accuracy(accuracy: Accuracy | None) -> list[Markup]:
    if accuracy is None:
        return [element("p", "There are too few data to withhold any.")]
    largest = np.abs(np.concatenate([[1e-9], *accuracy.fit, *accuracy.hold_out])).max()
    decimals = int(np.clip(3 - np.log10(largest), 2, 4))
    rows = [
        (
            f"{title}, {noun}",
            f"{len(misses):,}",
            *(f"{round(value, decimals) + 0:,.{decimals}f}" for value in _statistics(misses)),
        )
        for title, both in (("Fit to the data", accuracy.fit), ("Hold-out error", accuracy.hold_out))
        for noun, misses in zip(both._fields, both, strict=True)
        if len(misses)
    ]
    return [
        table(["Surface less data", "Samples", "RMSE", "Mean", "95 % within", "Largest"], rows, numeric=range(1, 6)),
        element(
            "p",
            f"From a trial surface with pixels of {accuracy.pixel_size:g}, made without one in {ONE_IN} of the contour "
            "levels and of the points. The fit is measured on the data that it used, and the hold-out error on the "
            "rest, both in the units of the heights. The real surface has all the data, and so should do better.",
            class_="note",
        ),
    ]


def _statistics(misses: Floats) -> list[float]:
    return [np.sqrt(np.mean(misses**2)), float(misses.mean()), *np.quantile(np.abs(misses), [0.95, 1])]


def _details(findings: Sequence[Finding]) -> list[Markup]:
    if not findings:
        return []
    rows = [
        (_legend(each.kind), each.message, element("span", place(each.xy), class_="tight"))
        for each in findings[:MOST_LISTED]
    ]
    parts = [element("h2", "Findings"), table(["Kind", "Message", "Place"], rows)]
    if len(findings) > MOST_LISTED:
        parts.append(element("p", f"The point layer holds the other {len(findings) - MOST_LISTED:,}.", class_="note"))
    return parts


def _map(contour_map: ContourMap, grid: Grid, findings: Sequence[Finding]) -> Markup:
    """Draw the map, north up, with a dot for each finding."""
    size = np.array([grid.columns, grid.rows]) * grid.cell_size
    size = np.maximum(size * MAP_SIZE / size.max(), 1) * FINE
    west, south, east, north = grid.extent
    canvas = Grid(west, north, (east - west) / size[0], (north - south) / size[1], 1, 1)
    shown = findings[:MOST_DRAWN]
    places = canvas.to_cells(np.reshape([each.xy for each in shown], (-1, 2))).clip(0, size).round()
    dots = [
        element("circle", element("title", each.message), cx=x, cy=y, r=6 * FINE, fill=COLOURS[each.kind])
        for each, (x, y) in zip(shown, places, strict=True)
    ]
    spots = canvas.to_cells(contour_map.points.xy[:: len(contour_map.points) // MOST_DRAWN + 1])
    width, height = (size + 2 * MARGIN * FINE).round()
    return element(
        "svg",
        _path(canvas.in_cells(contour_map.contours), "#a8998a", 0.6),
        _path(canvas.in_cells(contour_map.faults.lines), "#26323c", 1.6),
        element("path", d="".join(f"M{x:.0f} {y:.0f}h1" for x, y in spots), stroke="#26323c", stroke_width=3 * FINE),
        element("g", *reversed(dots), stroke="white", stroke_width=1.5 * FINE),
        viewBox=f"{-MARGIN * FINE} {-MARGIN * FINE} {width} {height}",
        width=width / FINE,
        stroke_linecap="round",
        role="img",
        aria_label="Map of the findings",
    )


def _path(lines: Lines, colour: str, width: float) -> Markup:
    lines = lines.take(np.sort(np.argsort(-lines.lengths)[:MOST_DRAWN]))
    lines = lines.thinned(max(2 * FINE, float(lines.lengths.sum()) / MOST_VERTICES_DRAWN))
    steps = "".join("M" + " ".join(map(str, line.round().astype(np.int64).ravel().tolist())) for line in lines)
    return element("path", d=steps, fill="none", stroke=colour, stroke_width=width * FINE)
