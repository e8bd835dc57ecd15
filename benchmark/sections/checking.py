"""Checking.

Each trial changes one contour, chosen at random from a clean map, by 1, 2, 5 or 10 intervals, up or down. "Found" means
that it alone is blamed. A contour with neighbours on one side only, such as the ring round a summit, has two heights
that both make a valid map; "Offered" also counts the second one, which the message names. Times are of whole
qgis_process runs; checking includes the report with its hold-out error.
"""

from ...algorithms.checks.whole_map import check_map
from ...algorithms.core.progress import Progress
from ...algorithms.core.shapes import Lines, Points
from ...test.support.slips import planted_trials
from ..report import figure

TRIALS = 400
TIMED = ("sparse-100k", "sparse-4m", "2000-faults-4m", "million-points-4m", "mountains-12m", "200k-contours-12m")


def run(bench):
    cases = bench.cases
    planted = [_planted_row(name, cases.load(name)) for name in bench.chosen([*cases.faulted, *cases.terrain])]
    alarms = [_alarms_row(name, cases.load(name)) for name in bench.chosen(cases.untidy)]
    times = [_time_row(bench, name) for name in bench.chosen(name for name in TIMED if name in cases.speed)]
    return {"One wrong height": planted, "Maps that are untidy but right": alarms, "Seconds": times}


def _check(case):
    return check_map(case.contour_map, (Lines(), Points()), case.grid, Progress())


def _alarms_row(name, case, checked=None):
    kinds = [finding.kind.value for finding in (checked or _check(case)).findings]
    found = ", ".join(f"{kinds.count(kind)} {kind}" for kind in dict.fromkeys(kinds))
    return {"Case": name, "Contours": f"{len(case.contour_map.contours):,}", "Findings as drawn": found or "none"}


def _planted_row(name, case):
    checked = _check(case)
    rates = planted_trials(checked.sheets[0], case.interval, TRIALS)
    shares = {
        title: f"{100 * rate:.1f} %" for title, rate in zip(("Found", "Right value", "Offered"), rates, strict=True)
    }
    return _alarms_row(name, case, checked) | shares


def _time_row(bench, name):
    case = bench.cases.load(name)
    outputs = {"OUTPUT": bench.scratch / "findings.gpkg", "REPORT": bench.scratch / "report.html"}
    checking = bench.time_tool("checkcontours", **bench.parameters(name, case), **outputs).seconds
    gridding = bench.run_faultgrid(name, case).timing.seconds
    return {
        "Case": name,
        "Checking": figure(checking),
        "Gridding": figure(gridding),
        "Ratio": f"{checking / gridding:.2f}",
    }
