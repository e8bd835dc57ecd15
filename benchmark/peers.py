"""The other gridders. Only surfit takes faults. Each gets the same data, the same grid and every core."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from shlex import quote
from typing import NamedTuple

import numpy as np

from . import inputs
from .cases import kept
from .maps import read_raster

GMT_HEADER_BYTES = 892
SURFIT_NO_DATA = 1e30


class Peer(NamedTuple):
    title: str
    program: str
    command: Callable  # from a case and its folder to a shell command, which writes into the current folder
    output: str
    takes_points: bool = True
    is_timed: bool = True  # by default; those left out are much slower, or much like another
    uses_openmp: bool = False
    library: str = ""  # the environment variable that names a library which its program must load

    @property
    def is_installed(self):
        return shutil.which(self.program) is not None and (not self.library or self.library in os.environ)

    def environment(self, home):
        """A program from outside QGIS's conda environment must not be handed that one's libraries."""
        variables = {**os.environ, "HOME": str(home), "GDAL_NUM_THREADS": "ALL_CPUS"}
        if not Path(sys.prefix, "conda-meta").is_dir() or shutil.which(self.program).startswith(sys.prefix):
            return variables
        path = os.pathsep.join(part for part in os.get_exec_path() if not part.startswith(sys.prefix))
        return {**{key: value for key, value in variables.items() if sys.prefix not in value}, "PATH": path}

    def version(self, home):
        if self.library:  # surfit is built from source, and states no version
            return "from source"
        printed = subprocess.check_output(
            [self.program, "--version"], env=self.environment(home), stderr=subprocess.STDOUT, text=True
        )
        return re.search(r"\d+(\.\d+)+", printed).group()

    def read(self, folder, grid):
        if self.program == "gmt":
            return np.fromfile(folder / self.output, np.float32, offset=GMT_HEADER_BYTES).reshape(grid.window.shape)
        if self.library:
            heights = np.fromfile(folder / self.output, np.float32).reshape(grid.window.shape)
            return np.where(np.abs(heights) < SURFIT_NO_DATA, heights, np.nan)
        heights, found = read_raster(folder / self.output)
        if not np.allclose(found.extent, grid.extent, rtol=0, atol=grid.pixel_width / 100):
            raise ValueError(f"{self.title} made {found}, not {grid}.")
        return heights


def gmt(tension, case, folder):
    # Nodes on the pixel centres: with pixel registration, GMT 6.4's surface is half a cell out.
    (west, north), (east, south) = _corner_nodes(case.grid)
    grid = f"-R{west}/{east}/{south}/{north} -I{case.grid.pixel_width} -bi3d"
    points = _input(folder / "points.bin", inputs.write_doubles, case)
    return f"gmt blockmean {points} {grid} -bo3d | gmt surface {grid} -T{tension} -Gout.grd=bf"


def saga(case, folder):
    grid = case.grid
    (west, north), (east, south) = _corner_nodes(grid)
    target = {"SIZE": grid.pixel_width, "XMIN": west, "XMAX": east, "YMIN": south, "YMAX": north}
    options = " ".join(f"-TARGET_USER_{key}={value}" for key, value in target.items())
    points = _input(folder / "points.sg-pts", inputs.write_point_cloud, case)
    return f"saga_cmd -f=q grid_spline 4 -SHAPES={points} -FIELD=Z {options} -TARGET_OUT_GRID=out.sgrd"


def grass(case, folder):
    map_path = kept(folder / "map.gpkg", partial(inputs.write_map, case))
    burnt = _input(folder / "burnt.tif", partial(inputs.write_burnt, map_path=map_path), case)
    steps = (
        f"r.in.gdal -o input={burnt} output=contours && g.region raster=contours"
        " && r.surf.contour input=contours output=dem && r.out.gdal -c -f input=dem output=out.tif type=Float32"
    )
    return f"grass --tmp-location XY --exec sh -c {quote(steps)}"


def tin(case, folder):
    west, south, east, north = case.grid.extent
    grid = f"-txe {west} {east} -tye {north} {south} -outsize {case.grid.columns} {case.grid.rows}"
    return (
        f"gdal_grid -q -a linear -ot Float32 {grid} {_input(folder / 'xyz.gpkg', inputs.write_vertices, case)} out.tif"
    )


def surfit(case, folder):
    (west, north), (east, south) = _corner_nodes(case.grid)
    grid, step = case.grid, case.grid.pixel_width
    lines = _input(folder / "surfit", inputs.write_line_files, case)
    script = f"""
        load $env(SURFIT); clear_data; set map_name dem; set_solver cg; set tol 1e-6
        foreach path [glob {lines}/contour*] {{ cntr_read $path [file tail $path] }}
        foreach path [glob -nocomplain {lines}/fault*] {{ curv_read $path [file tail $path] }}
        grid_get {west} {east} {step} {south} {north} {step}
        fault *; completer 1 1000; smooth_contour_add 200 *; surfit
        set out [open out.f4 wb]
        for {{set row {grid.rows - 1}}} {{$row >= 0}} {{incr row -1}} {{
            for {{set column 0}} {{$column < {grid.columns}}} {{incr column}} {{
                puts -nonewline $out [binary format f [surf_getValueIJ $column $row dem]]
            }}
        }}
        close $out
    """
    return f"echo {quote(script)} > job.tcl; tclsh job.tcl > log.txt; test -s out.f4"  # it ends with status 46


def _corner_nodes(grid):
    return grid.to_map(np.array([[0, 0], [grid.columns - 1, grid.rows - 1]]))


def _input(path, write, case):
    return quote(str(kept(path, partial(write, case))))


PEERS = {
    "gmt": Peer("GMT T=0", "gmt", partial(gmt, 0), "out.grd"),
    "gmt-tension": Peer("GMT T=0.25", "gmt", partial(gmt, 0.25), "out.grd", is_timed=False),
    "saga": Peer("SAGA", "saga_cmd", saga, "out.sdat", uses_openmp=True),
    "grass": Peer("GRASS", "grass", grass, "out.tif", takes_points=False, is_timed=False),
    "tin": Peer("TIN", "gdal_grid", tin, "out.tif"),
    "surfit": Peer("surfit", "tclsh", surfit, "out.f4", takes_points=False, is_timed=False, library="SURFIT"),
}
