"""DED.

Export and import through qgis_process, against gdal_translate copying the same Int16 raster to an uncompressed
GeoTIFF. "Start-up aside" takes away the same job's time on 11 × 11 posts, and runs the tools inside a running QGIS.
The other cases are Float32 with a sea, a lake and a
fault zone as NoData, in WGS 84 (voids) or in UTM (warp). A name ends with the posts on each side.
"""

import os
import shlex
from functools import partial

import numpy as np
from osgeo import gdal

from ..report import figure
from ..stopwatch import time_command

CASES = [f"ded-{kind}-{side}" for side in (3601, 20000) for kind in ("copy", "voids", "warp")]
TINY, REPEATS = 11, 9


def run(bench):
    whole, ratios = [], []
    dem, ded, back = (bench.scratch / name for name in ("terrain.tif", "terrain.ded", "back.tif"))
    for name in bench.chosen(CASES):
        _, kind, side = name.split("-")
        write_terrain(dem, int(side), kind)
        export = bench.time_tool("exportded", INPUT=dem, OUTPUT=ded)
        load = bench.time_tool("importded", INPUT=ded, OUTPUT=back)
        whole.append({"Case": name, **_figures("Export", export), **_figures("Import", load)})
        if name == CASES[0]:
            ratios = _against_gdal(bench, int(side), dem, ded, back)
        for path in (dem, ded, back):
            path.unlink()
    return {"Whole process": whole, "3601 × 3601 posts, start-up aside": ratios}


def write_terrain(path, side, kind):
    data_type = gdal.GDT_Int16 if kind == "copy" else gdal.GDT_Float32
    x = np.linspace(0, 1, side, dtype=np.float32)
    with gdal.GetDriverByName("GTiff").Create(str(path), side, side, 1, data_type) as dataset:
        degrees = (116 - 1 / 7200, 1 / 3600, 0, 40 + 1 / 7200, 0, -1 / 3600)
        dataset.SetGeoTransform((250_000, 10, 0, 4_430_000, 0, -10) if kind == "warp" else degrees)
        dataset.SetProjection("EPSG:32650" if kind == "warp" else "EPSG:4326")
        dataset.GetRasterBand(1).SetNoDataValue(-32768)
        for top in range(0, side, 256):
            y = x[top : top + 256, None]
            heights = 300 + 900 * x + 200 * np.sin(19 * x) * np.cos(23 * y) + 30 * np.sin(170 * x) * np.sin(130 * y)
            if kind != "copy":
                sea, lake = x < 0.15 + 0.05 * np.sin(15 * y), np.hypot(x - 0.75, y - 0.3) < 0.1
                heights[sea | lake | (abs(x - 0.4 - 0.2 * y) < 0.004)] = -32768
            dataset.WriteArray(heights, 0, top)
            dataset.FlushCache()


def _figures(title, timing):
    return {f"{title}, s": figure(timing.seconds), f"{title}, peak MB": figure(timing.peak_bytes / 1e6)}


def _against_gdal(bench, side, dem, ded, back):
    jobs = {"exportded": {"INPUT": dem, "OUTPUT": ded}, "importded": {"INPUT": ded, "OUTPUT": back}}
    command = shlex.join(["gdal_translate", "-q", str(dem), str(back)])

    def seconds(posts):
        write_terrain(dem, posts, "copy")
        times = {"gdal_translate": bench.best(partial(time_command, command, bench.scratch, os.environ), REPEATS)}
        for tool, parameters in jobs.items():
            times[tool] = bench.time_running(tool, REPEATS, **parameters)
        return {title: timing.seconds for title, timing in times.items()}

    start_up = seconds(TINY)
    net = {title: whole - start_up[title] for title, whole in seconds(side).items()}
    return [
        {"Command": title, "ms": figure(1000 * taken), "Over gdal_translate": f"{taken / net['gdal_translate']:.2f}"}
        for title, taken in net.items()
    ]
