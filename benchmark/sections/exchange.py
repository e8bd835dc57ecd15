"""ZMap+, IRAP and BLN.

Grids are Float32 GeoTIFFs with voids, and a name ends with the nodes on each side. Each program reads the GeoTIFF and
writes the text; xtgeo gets its array from GDAL. Line files hold contours of 200 vertices, and a name ends with the
vertices in all. FaultGrid makes a QGIS layer of them, and xtgeo only a table. "Whole process" includes start-up, and
for FaultGrid's lines a GeoPackage. "Running" is the call alone, with the program loaded. xtgeo holds a grid's whole
text in memory, so it is not run on the largest.
"""

import os
import shlex
import sys
import warnings
from functools import partial

from osgeo import gdal

from ...scripts.profile import run_in_process
from ..report import figure
from ..stopwatch import time_call, time_command
from ..texts import write_lines
from .ded import write_terrain

GRIDS = [f"exchange-{kind}-{side}" for side in (300, 3000, 10000) for kind in ("zmap", "irap")]
LINES = [f"exchange-lines-{kind}-{count}" for count in (2000, 2000000) for kind in ("pol", "zmap", "bln")]
LARGEST_FOR_XTGEO = 3000
XTGEO_WRITES = """
import numpy, xtgeo
from osgeo import gdal
gdal.UseExceptions()
with gdal.Open({source!r}) as dataset:
    values = numpy.ma.masked_equal(dataset.ReadAsArray(), -32768)[::-1].T
xtgeo.RegularSurface(*values.shape, 10, 10, values=values).to_file({target!r}, {kind!r})
"""
XTGEO_READS = "import xtgeo; xtgeo.polygons_from_file({source!r})"


def run(bench):
    grids = [row for name in bench.chosen(GRIDS) for row in _grid_rows(bench, name)]
    lines = [row for name in bench.chosen(LINES) for row in _line_rows(bench, name)]
    return {"Writing grids": grids, "Reading lines": lines}


def _grid_rows(bench, name):
    _, kind, side = name.split("-")
    source, target = str(bench.scratch / "terrain.tif"), str(bench.scratch / f"grid.{kind}")
    write_terrain(source, int(side), "warp")
    job = {"INPUT": source, "OUTPUT": target}
    rivals = {"FaultGrid": (bench.time_tool("exportgrid", **job), partial(run_in_process, "exportgrid", **job))}
    if kind == "zmap":
        whole = _time_process(bench, "gdal_translate", "-q", "-of", "ZMap", source, target)
        rivals["GDAL"] = whole, partial(gdal.Translate, target, source, format="ZMap")
    if int(side) <= LARGEST_FOR_XTGEO:
        rivals["xtgeo"] = _script(bench, XTGEO_WRITES.format(source=source, target=target, kind=f"{kind}_ascii"))
    rows = _rows(bench, name, rivals)
    (bench.scratch / f"grid.{kind}").unlink()
    return rows


def _line_rows(bench, name):
    *_, kind, count = name.split("-")
    source = bench.scratch / f"lines.{kind}"
    write_lines(source, int(count))
    whole = bench.time_tool("importlines", INPUT=source, OUTPUT=bench.scratch / "lines.gpkg")
    rivals = {"FaultGrid": (whole, partial(run_in_process, "importlines", INPUT=source))}
    if kind != "bln":
        rivals["xtgeo"] = _script(bench, XTGEO_READS.format(source=str(source)))
    return _rows(bench, name, rivals)


def _time_process(bench, *words):
    return bench.best(partial(time_command, shlex.join(words), bench.scratch, os.environ))


def _script(bench, code):
    return _time_process(bench, sys.executable, "-c", code), partial(exec, code, {})


def _rows(bench, name, rivals):
    return [
        {
            "Case": name,
            "Program": title,
            "Whole process, s": figure(whole.seconds),
            "Peak MB": figure(whole.peak_bytes / 1e6),
            "Running, s": figure(bench.best(partial(_time_call, call)).seconds),
        }
        for title, (whole, call) in rivals.items()
    ]


def _time_call(call):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # xtgeo's use of pandas
        return time_call(call)
