"""Reading drawings and layers.

Drawings of a million vertices go to a GeoPackage within a running QGIS, through qgis_process, and through ogr2ogr,
which leaves R12 contours at height 0. Layers are read into arrays within a running QGIS: in batches from the file, and
a feature at a time, as a selection or a filter needs.
"""

import time
from contextlib import ExitStack
from functools import partial
from types import SimpleNamespace

import numpy as np
from osgeo import gdal

from ...algorithms.core.shapes import Lines
from ...algorithms.gridding.contour_map import ContourMap
from ...scripts.profile import load_provider
from ..inputs import write_map
from ..report import figure
from ..stopwatch import time_command
from ..texts import write_drawing

# The number of lines, and of vertices in each.
DRAWINGS = {"dxf-r12": (2000, 500), "dxf-r2000": (2000, 500), "dxf-r2000-short-lines": (100_000, 10)}
LAYERS = {"million-points": (1_000_000, 1), "200k-contours": (200_000, 10), "5m-vertices": (5000, 1000)}


def run(bench):
    return {"Importing DXF": list(_drawings(bench)), "Reading layers": list(_layers(bench))}


def wavy_lines(count, vertices):
    """Contours of a corrugated slope, a thousand levels high."""
    column, level = np.divmod(np.repeat(np.arange(count), vertices), 1000)
    x = 5.0 * (column * vertices + np.tile(np.arange(vertices), count))
    xy = np.column_stack([500_000 + x, 6_000_000 + 20 * level + 30 * np.sin(x / 90)])
    return Lines(xy, level + 100.0, np.arange(count + 1) * vertices, np.arange(count))


def _drawings(bench):
    path = bench.scratch / "drawing.dxf"
    parameters = {"INPUT": [str(path)], "CONTOURS": bench.scratch / "contours.gpkg"}

    for name in bench.chosen(DRAWINGS):
        write_drawing(path, wavy_lines(*DRAWINGS[name]), as_r12="r12" in name)
        command = f"rm -f peer.gpkg && ogr2ogr peer.gpkg {path.name}"
        peer = bench.best(partial(time_command, command, bench.scratch, bench.profile.environment)).seconds
        bench.time_running("importdxf", 1, **parameters)  # loads the numerics
        inside = bench.time_running("importdxf", **parameters).seconds
        whole = bench.time_tool("importdxf", **parameters).seconds
        yield {
            "Case": name,
            "ogr2ogr, s": figure(peer),
            "Within QGIS, s": figure(inside),
            "Over ogr2ogr": figure(inside / peer),
            "qgis_process with its start, s": figure(whole),
        }


def _layers(bench):
    for name in bench.chosen(LAYERS):
        lines, package = wavy_lines(*LAYERS[name]), bench.scratch / f"{name}.gpkg"
        content = ContourMap(points=lines.vertices()) if LAYERS[name][1] == 1 else ContourMap(lines)
        with gdal.ExceptionMgr():
            write_map(SimpleNamespace(contour_map=content), package)
            gdal.VectorTranslate(str(package.with_suffix(".shp")), str(package))
        for path in (package, package.with_suffix(".shp")):
            batches, one_by_one = _time_reading(path)
            yield {"Case": path.name, "In batches, s": figure(batches), "A feature at a time, s": figure(one_by_one)}


def _time_reading(path):
    tool = load_provider().algorithm("contourstodem")

    from qgis.core import QgsProcessingContext, QgsProcessingFeedback, QgsVectorLayer

    from ...processing_provider.call import Call
    from ...processing_provider.inputs.layers import read_table

    layer = QgsVectorLayer(str(path))
    call = Call(tool, {"POINTS": layer}, QgsProcessingContext(), QgsProcessingFeedback(), ExitStack())
    for source in (call.features("POINTS"), layer):
        start = time.perf_counter()
        read_table(call, source, ["height"], layer.crs()).numbers("height", "point")
        yield time.perf_counter() - start
