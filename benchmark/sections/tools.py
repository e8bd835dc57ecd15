"""Every tool.

Wall-clock seconds, with default settings and files as outputs, on three generated fields of three horizons. The small
one has 10,000 cells and 2 faults. The usual one has 500,000 cells and 10 faults. The tenfold one has ten times its
cells, faults and contour vertices. Line files have a vertex for every ten cells, and scans a pixel for each.
qgis_process includes QGIS's start;
processing.run is in a running QGIS that has run the tool before. Growth is tenfold over usual, for processing.run.
"""

import subprocess
import sys

from ..fields import SCAN_INTERVAL, SIZES, FieldFiles
from ..report import figure
from . import volumes

CASES = [name for name in SIZES if name.startswith("tools-")]
STARTS = 3
MAP_OUTPUTS = {"dem": ".tif", "hillshade": ".tif", "labelled_contours": ".gpkg", "fault_symbols": ".gpkg"}
TIME_LOADING = """
import sys, time
from faultgrid.scripts.profile import start_qgis
start_qgis()
import processing
before, start = set(sys.modules), time.perf_counter()
sys.modules["faultgrid"].classFactory(None).initProcessing()
print(time.perf_counter() - start, *{"numpy", "scipy"} & set(sys.modules) - before)
"""


def run(bench):
    whole, running = {}, {}
    for name in bench.chosen(CASES):
        size, folder = name.removeprefix("tools-"), bench.scratch / name
        folder.mkdir()
        for tool, parameters in jobs(FieldFiles(bench.cases, name), folder).items():
            whole.setdefault(tool, {})[size] = bench.time_tool(tool, **parameters).seconds
            if tool not in running:
                bench.time_running(tool, 1, **parameters)  # loads the numerics
            running.setdefault(tool, {})[size] = bench.time_running(tool, **parameters).seconds
    rows = [_row(tool, whole[tool], running[tool]) for tool in sorted(whole, key=str.lower)]
    return {"Seconds": rows, "Loading the provider": [_loading()] if rows else []}


def jobs(files, folder):
    """Return each tool's parameters. Some read what an earlier one writes."""
    top, stack = files.top_map, files.stack
    dem = {"INPUT": stack["DEMS"][0], "FAULTS": stack["FAULTS"][0]}
    drawn = {key: folder / f"drawn-{key.lower()}.gpkg" for key in ("CONTOURS", "FAULTS")}
    placed, ded, interval = {"ORIGIN": "116,40"}, folder / "top.ded", files.size.interval
    traced = {"contours": folder / "traced.gpkg", "dem": folder / "traced.tif", "ded_file": folder / "traced.ded"}
    every = {
        "exampledata": ({}, ".gpkg"),
        "contourstodem": (top, ".tif"),
        "checkcontours": (top, ".gpkg"),
        "assignheights": ({"INPUT": files.partly_labelled, "FAULTS": top["FAULTS"], "INTERVAL": interval}, ".gpkg"),
        "joincontours": ({"INPUT": files.partly_labelled, "FAULTS": top["FAULTS"]}, ".gpkg"),
        "tracemap": ({"INPUT": files.scan}, ".gpkg"),
        "Scanned map to DED": (
            {"INPUT": files.scan, "LABELS": files.scan_labels, "INTERVAL": SCAN_INTERVAL, **placed, **traced},
            None,
        ),
        "demtocontours": ({**dem, "INTERVAL": interval}, ".gpkg"),
        "tiewells": ({**dem, "POINTS": files.wells}, ".tif"),
        "normalmap": (dem, ".tif"),
        "importdxf": ({"INPUT": files.drawings, **drawn}, None),
        "buildmodel": ({**top, **drawn}, ""),
        "faultsections": (stack, ".gpkg"),
        "faultthrow": (stack, ".gpkg"),
        "exportmesh": (stack, ".glb"),
        "exportgrid": (dem, ".zmap"),
        "importgrid": ({"INPUT": folder / "exportgrid.zmap"}, ".tif"),
        "importlines": ({"INPUT": files.line_file}, ".gpkg"),
        "exportded": ({"INPUT": dem["INPUT"], **placed, "OUTPUT": ded}, None),
        "importded": ({"INPUT": ded}, ".tif"),
        "Contours to DED": ({**top, **placed, "ded_file": folder / "model.ded"}, None),
        "Structure map": ({**top, **{key: folder / f"map-{key}{kind}" for key, kind in MAP_OUTPUTS.items()}}, None),
        **{tool: (inputs, None) for tool, inputs in volumes.jobs(files, folder).items()},
        "DXF drawings to 3D model": (
            {"INPUT": files.drawings, "PIXEL_SIZE": top["PIXEL_SIZE"], "horizons": folder / "horizons"},
            None,
        ),
    }
    return {
        tool: inputs if extension is None else {**inputs, "OUTPUT": folder / f"{tool}{extension}"}
        for tool, (inputs, extension) in every.items()
    }


def _row(tool, whole, running):
    row = {"Tool": tool}
    for interface, times in (("qgis_process", whole), ("processing.run", running)):
        row.update({f"{interface}, {size}": figure(seconds) for size, seconds in times.items()})
    if {"usual", "tenfold"} <= set(running) and tool != "exampledata":  # which has no input
        row["Growth"] = f"{running['tenfold'] / running['usual']:.1f}"
    return row


def _loading():
    """Time the plugin's imports and its registering of the tools, in a new process that has just started QGIS."""
    command = [sys.executable, "-c", TIME_LOADING]
    answers = [
        subprocess.run(command, capture_output=True, text=True, check=True).stdout.split() for _ in range(STARTS)
    ]
    milliseconds = 1000 * min(float(answer[0]) for answer in answers)
    return {"Added to QGIS's start, ms": figure(milliseconds), "Numerics loaded": ", ".join(answers[0][1:]) or "none"}
