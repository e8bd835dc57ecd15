"""Contouring.

Rasters have four million cells, and the output is a GeoPackage. Times are wall-clock seconds of whole commands;
"start-up" is the same qgis_process command on a raster of 100 cells. gdal_contour takes no faults. "Gridded back" is
the RMSE between the raster and contourstodem's result from these contours, as a share of the interval.
"""

from functools import partial

import numpy as np

from ....algorithms.formats.raster import write_raster
from ....algorithms.grid import Grid
from ....algorithms.progress import Progress
from .. import maps
from ..cases import kept
from ..report import figure
from ..stopwatch import time_command


def run(bench):
    cases = {
        "contour-7-faults": partial(maps.generated, 1, 4e6, 10),
        "contour-100-faults": partial(maps.generated, 1, 4e6, 10, faults=100, paired=0.3),
    }
    if bench.cases.terrain:
        cases["contour-mountains"] = partial(bench.cases.terrain["spain-20"], zoom=4)
    return {"Four million cells": [_row(bench, name, cases[name]()) for name in bench.chosen(cases)]}


def _row(bench, name, case):
    dem = kept(
        bench.cases.folder(name) / "dem.tif", lambda path: write_raster(path, case.grid, "", case.truth, Progress())
    )
    tiny, output = bench.scratch / "tiny.tif", bench.scratch / "contours.gpkg"
    write_raster(tiny, Grid(0, 10, 1, 1, 10, 10), "", np.eye(10), Progress())
    start_up = bench.time_tool("demtocontours", INPUT=tiny, OUTPUT=output)
    gridding = bench.parameters(name, case)
    faults = {"FAULTS": gridding["FAULTS"]} if "FAULTS" in gridding else {}
    own = bench.time_tool("demtocontours", INPUT=dem, **faults, INTERVAL=case.interval, OUTPUT=output)
    command = f"rm -f peer.gpkg && gdal_contour -q -a height -i {case.interval} '{dem}' peer.gpkg"
    peer = bench.best(partial(time_command, command, bench.scratch, bench.profile.environment))
    back = bench.scratch / "back.tif"
    bench.time_tool("contourstodem", 1, **{**gridding, "CONTOURS": output}, OUTPUT=back)
    error = np.sqrt(np.nanmean((maps.read_raster(back)[0] - case.truth) ** 2))
    return {
        "Case": name,
        "FaultGrid": figure(own.seconds),
        "Of which start-up": figure(start_up.seconds),
        "gdal_contour": figure(peer.seconds),
        "Peak MB": figure(own.peak_bytes / 1e6),
        "Gridded back, %": figure(100 * error / case.interval),
    }
