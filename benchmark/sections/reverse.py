"""Reverse faults.

A generated fold with 10 m contours is cut by a thrust with 85 m of throw. The error is the greatest on each sheet
inside the overlap, as a share of the interval. The time is that of a whole qgis_process run that writes both sheets.
"""

import numpy as np
from osgeo import ogr

from ...algorithms.io.wkb import encode_lines
from ...test.support.layers import read_raster
from ...test.support.thrusts import EXTENT, INTERVAL, Field
from ..inputs import add_layer
from ..report import figure

PIXELS = {"thrust-small": 10, "thrust-large": 1}


def run(bench):
    rows = [_row(bench, PIXELS[name]) for name in bench.chosen(list(PIXELS))]
    return {"A thrust": rows} if rows else {}


def _row(bench, pixel):
    field, plan = Field(), bench.scratch / f"thrust-{pixel}.gpkg"
    contours, outline = field.contours(), field.faults(as_polygons=True).lines
    with ogr.GetDriverByName("GPKG").CreateDataSource(str(plan)) as source:
        add_layer(source, "contours", encode_lines(contours), "height", contours.heights)
        add_layer(source, "faults", encode_lines(outline, as_polygons=True), "type", np.array(["reverse"], object))
    upper, lower = bench.scratch / "upper.tif", bench.scratch / "lower.tif"
    timing = bench.time_tool(
        "contourstodem",
        CONTOURS=f"{plan}|layername=contours",
        HEIGHT_FIELD="height",
        FAULTS=f"{plan}|layername=faults",
        EXTENT=f"{EXTENT.west},{EXTENT.east},{EXTENT.south},{EXTENT.north}",
        PIXEL_SIZE=pixel,
        OUTPUT=upper,
        LOWER_SHEET=lower,
    )
    row = {"Pixel, m": figure(pixel), "Seconds": figure(timing.seconds)}
    for title, path in (("Upper sheet, %", upper), ("Lower sheet, %", lower)):
        heights, x, y = read_raster(path)
        misses = np.abs(heights - field.height(x, y, path == upper))[field.in_overlap(x, y, 0.01)]
        row[title] = figure(100 * misses.max() / INTERVAL)
    return row
