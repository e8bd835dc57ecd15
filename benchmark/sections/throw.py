"""Fault throw.

Accuracy is measured with 10 m pixels on the example field and on six random fields of seven faults and two horizons.
The rasters are either exact, or gridded by buildmodel from contours at the field's own interval (20 m for the example,
10 m for the rest) or a fraction of it. A profile is one fault on one horizon. It passes if its throw is within 5 % of
its greatest true throw along 95 % of its length; a place with no measurement counts as a miss. Speed is the wall-clock
time of whole qgis_process runs on the 3D model's field of 100 faults.
"""

import numpy as np

from ...algorithms.core.progress import Progress
from ...algorithms.io.rasters import write_raster
from ...algorithms.synthetic import example_field, random_field
from ...scripts.profile import load_provider, run_in_process
from ...test.support.throws import TOLERANCE, columns_of, field_layers, throw_errors
from ..fields import FieldFiles
from ..report import figure
from .model import LARGE

ACCURACY, SPEED = "throw-accuracy", "throw-100-faults"
PIXEL_SIZE = 10
SOURCES = {"Exact": None, "Contours": 1, "Contours at half the interval": 0.5, "Contours at a quarter": 0.25}


def run(bench):
    tables = {}
    for name in bench.chosen([ACCURACY, SPEED]):
        tables.update(_accuracy(bench) if name == ACCURACY else _speed(bench))
    return tables


def _accuracy(bench):
    load_provider()
    fields, rows = [example_field(), *(random_field(seed, horizons=2, paired=0.3) for seed in range(1, 7))], []
    for number, (source, share) in enumerate(SOURCES.items()):
        folders = [bench.scratch / f"throw-{number}-{each}" for each in range(len(fields))]
        errors = [error for field, folder in zip(fields, folders) for error in _errors(field, share, folder)]
        within = np.array([np.mean(error <= TOLERANCE) for error in errors])
        rows.append(
            {
                "Rasters": source,
                "Profiles that pass": f"{np.sum(within >= 0.95)} of {len(errors)}",
                "All length within 5 %": f"{np.mean(np.concatenate(errors) <= TOLERANCE):.1%}",
                "Worst profile": f"{within.min():.1%}",
            }
        )
    return {"Measured against true throw": rows}


def _errors(field, share, folder):
    layers = field_layers(field, field.interval * (share or 1))
    if share:
        dems = run_in_process("buildmodel", **layers, PIXEL_SIZE=PIXEL_SIZE, OUTPUT=str(folder))["DEMS"]
    else:
        folder.mkdir()
        dems, grid = [str(folder / f"{name}.tif") for name in field.horizons], field.grid(PIXEL_SIZE)
        for number, path in enumerate(dems):
            write_raster(folder / path, grid, layers["FAULTS"].crs().toWkt(), field.truth(grid, number), Progress())
    points = run_in_process("faultthrow", DEMS=dems, FAULTS=[layers["FAULTS"]], OUTPUT="memory:")["OUTPUT"]
    return throw_errors(field, columns_of(points), PIXEL_SIZE).values()


def _speed(bench):
    stack, scratch, rows = FieldFiles(bench.cases, LARGE).stack, bench.scratch, []
    points = {"OUTPUT": scratch / "throw.gpkg"}
    jobs = {
        "Points, as a temporary layer": {"OUTPUT": "memory:"},
        "Points, as GeoPackage": points,
        "With juxtaposition and report": {**points, "JUXTAPOSITION": scratch / "j.csv", "REPORT": scratch / "r.html"},
    }
    for title, outputs in jobs.items():
        timing = bench.time_tool("faultthrow", **stack, **outputs)
        rows.append({"Job": title, "Seconds": figure(timing.seconds), "Peak MB": figure(timing.peak_bytes / 1e6)})
    return {"Throw of 100 faults on five horizons": rows}
