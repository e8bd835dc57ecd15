"""Untidy maps.

A generated field and two terrains, each spoilt in one way, gridded with and without the knowledge that ground between
two contours lies between their heights. Spot heights are compared with the DEM by bilinear interpolation.
"""

import os

import numpy as np

from ...algorithms.core.progress import Progress
from ...algorithms.gridding.pipeline import Settings, grid_horizon
from ..report import figure, percent
from ..scores import sample, score


def run(bench):
    return {"RMSE, m": [_row(name, bench.cases.load(name)) for name in bench.chosen(bench.cases.untidy)]}


def _row(name, case):
    default, plain = (
        grid_horizon(case.contour_map, case.grid, settings, Progress(threads=os.cpu_count())).heights
        for settings in (Settings(), Settings(use_bands=False))
    )
    with_bands, without = score(case, default).rmse, score(case, plain).rmse
    row = {
        "Case": name,
        "With bands": figure(with_bands),
        "Without": figure(without),
        "Ratio": f"{with_bands / without:.3f}",
        "Cells scored": percent(np.isfinite(default - case.truth).sum() / np.isfinite(case.truth).sum()),
    }
    if len(points := case.contour_map.points):
        misses = np.abs(sample(default, case.grid, points.xy) - points.z)
        row["Worst spot height, of an interval"] = percent(misses.max() / case.interval)
    return row
