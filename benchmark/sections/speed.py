"""Speed.

Wall-clock time of the whole process, from reading the input to the written raster: for FaultGrid, qgis_process with
its start-up and a GeoPackage; for the peers, binary points (a raster for GRASS) prepared beforehand. "Start aside" is
the same job through processing.run, in a QGIS that has run it before. A name ends with the number of cells.
Sparse cases are a generated field with seven faults; mountains are the spain terrain enlarged
seven times (1.1 million vertices), and dense is that terrain enlarged twice and mirrored (3.8 million).
">" marks a peer stopped at the time limit. SAGA gets the better of all threads and one, where one
takes under ten seconds. GRASS and GMT at tension 0.25 are timed only if --peers names them.
"""

from ..report import at_least, figure
from ..scores import rms

WITH_EVERY_METHOD = ("sparse-4m", "mountains-12m")
METHODS = ("Two nearest contours", "Quadrant weighted average", "Two nearest, smoothed")


def run(bench):
    seconds, errors, methods = [], [], []
    for name in bench.chosen(bench.cases.speed):
        case = bench.cases.load(name)
        own, running, peers = bench.run_faultgrid(name, case), _running(bench, name, case), bench.time_peers(name, case)
        row = {"Case": name, "qgis_process": figure(own.timing.seconds), "Start aside": figure(running)}
        row |= {title: at_least(run.timing.seconds, run.timing) for title, run in peers.items()}
        if peers:
            fastest = min(run.timing for run in peers.values())
            row["Fastest peer / start aside"] = at_least(fastest.seconds / running, fastest)
        seconds.append(row)
        errors.append({"Case": name, **_errors({"FaultGrid": own, **peers}, case.truth)})
        if name in WITH_EVERY_METHOD:
            methods.append(_methods(bench, name, case, own.timing.seconds))
    return {
        "Seconds": seconds,
        "RMSE of those runs, m": errors,
        "FaultGrid's methods, seconds (and over the default's)": methods,
    }


def _errors(runs, truth):
    return {title: figure(rms(run.heights - truth)) for title, run in runs.items() if run.timing.finished}


def _methods(bench, name, case, default):
    row = {"Case": name, "Smooth": figure(default)}
    for method, title in enumerate(METHODS, 1):
        seconds = bench.run_faultgrid(name, case, METHOD=method).timing.seconds
        row[title] = f"{figure(seconds)} ({seconds / default:.1f})"
    return row


def _running(bench, name, case):
    parameters = {**bench.parameters(name, case), "OUTPUT": bench.scratch / "running.tif"}
    bench.time_running("contourstodem", 1, **parameters)  # loads the numerics
    return bench.time_running("contourstodem", **parameters).seconds
