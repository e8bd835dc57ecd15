"""Contouring.

Rasters have four million cells, and the output is a GeoPackage. Times are wall-clock seconds of whole commands;
"start-up" is the same qgis_process command on a raster of 100 cells. gdal_contour takes no faults. "Gridded back" is
the RMSE between the raster and contourstodem's result from these contours, as a share of the interval.
"""

from functools import partial

import numpy as np

from ...algorithms.core.grid import Grid
from .. import maps
from ..inputs import write_heights
from ..report import figure
from ..stopwatch import time_command


def run(bench):
    return {
        "Four million cells": [
            _row(bench, name, bench.cases.load(name)) for name in bench.chosen(bench.cases.contouring)
        ]
    }


def _row(bench, name, case):
    dem = bench.cases.truth_file(name, case)
    tiny, output = bench.scratch / "tiny.tif", bench.scratch / "contours.gpkg"
    write_heights(np.eye(10), Grid(0, 10, 1, 1, 10, 10), tiny)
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
