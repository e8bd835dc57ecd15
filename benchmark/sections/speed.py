"""Speed.

Wall-clock time of the whole process, from reading the input to the written raster: for FaultGrid, qgis_process with
its start-up and a GeoPackage; for the peers, binary points (a raster for GRASS) prepared beforehand. A name ends with
the number of cells. Sparse cases are a generated field with seven faults; mountains are the spain terrain enlarged
seven times (1.1 million vertices), and dense is that terrain enlarged twice and mirrored (3.8 million).
">" marks a peer stopped at the time limit. SAGA gets the better of all threads and one, where one
takes under ten seconds. GRASS and GMT at tension 0.25 are timed only if --peers names them.
"""

from ..peers import PEERS
from ..report import at_least, figure
from ..scores import rms

IN_RUNNING_QGIS = ("sparse-100k",)
WITH_EVERY_METHOD = ("sparse-4m", "mountains-12m")


def run(bench):
    seconds, ratios, errors, methods, running = [], [], [], [], []
    for name in bench.chosen(bench.cases.speed):
        case = bench.cases.load(name)
        own, peers = bench.run_faultgrid(name, case), bench.time_peers(name, case)
        runs = {"FaultGrid": own, **peers}
        seconds.append({"Case": name, **_times(runs), **_over_gmt(own, peers)})
        errors.append({"Case": name, **_errors(runs, case.truth)})
        if peers:
            ratios.append({"Case": name, **_times(peers, own.timing.seconds)})
        if name in WITH_EVERY_METHOD:
            methods.append(_methods(bench, name, case, own.timing.seconds))
        if name in IN_RUNNING_QGIS:
            running.append(_in_running_qgis(bench, name, case))
    return {
        "Seconds": seconds,
        "A peer's time over FaultGrid's": ratios,
        "RMSE of those runs, m": errors,
        "FaultGrid's methods, seconds (and over the default's)": methods,
        "Inside a running QGIS, seconds": running,
    }


def _times(runs, unit=1):
    return {title: at_least(run.timing.seconds / unit, run.timing) for title, run in runs.items()}


def _over_gmt(own, peers):
    if (gmt := peers.get(PEERS["gmt"].title)) is None:
        return {}
    return {"FaultGrid / GMT": ("" if gmt.timing.finished else "< ") + figure(own.timing.seconds / gmt.timing.seconds)}


def _errors(runs, truth):
    return {title: figure(rms(run.heights - truth)) for title, run in runs.items() if run.timing.finished}


def _methods(bench, name, case, default):
    row = {"Case": name, "Smooth": figure(default)}
    for method, title in enumerate(("Two nearest contours", "Quadrant weighted average"), 1):
        seconds = bench.run_faultgrid(name, case, METHOD=method).timing.seconds
        row[title] = f"{figure(seconds)} ({seconds / default:.1f})"
    return row


def _in_running_qgis(bench, name, case):
    parameters = {**bench.parameters(name, case), "OUTPUT": bench.scratch / "running.tif"}
    bench.time_running("contourstodem", 1, **parameters)  # loads the numerics
    return {"Case": name, "FaultGrid": figure(bench.time_running("contourstodem", **parameters).seconds)}
