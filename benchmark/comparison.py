"""Accuracy tables that set FaultGrid beside the peers."""

import numpy as np

from .report import figure, percent
from .scores import geometric_mean, score

RATIO = "FaultGrid / best peer"


def compare(bench, names):
    """Return tables of RMSE, slope error and cells in their true band, with a row a case."""
    scores, shares = {}, {}
    for name in bench.chosen(names):
        case = bench.cases.load(name)
        grids = {"FaultGrid": bench.run_faultgrid(name, case, repeats=1).heights, **bench.peer_heights(name, case)}
        scored = np.isfinite(grids["FaultGrid"]) & np.isfinite(case.truth)
        scores[name] = {
            title: None if heights is None else score(case, heights, scored) for title, heights in grids.items()
        }
        shares[name] = scored.sum() / np.isfinite(case.truth).sum()
    return {
        "RMSE, m": _errors(scores, lambda found: found.rmse),
        "Slope error, m per 100 m": _errors(scores, lambda found: 100 * found.slope),
        "Cells in their true band": [
            {"Case": name, **_cells(row, lambda found: percent(found.in_band)), "Cells scored": percent(shares[name])}
            for name, row in scores.items()
        ],
    }


def _errors(scores, error):
    rows, ratios = [], []
    for name, row in scores.items():
        rows.append({"Case": name, **_cells(row, lambda found: figure(error(found)))})
        own, *others = (error(found) for found in row.values() if found)
        if others:
            ratios.append(own / min(others))
            rows[-1][RATIO] = figure(ratios[-1])
    return [*rows, {"Case": "Geometric mean", RATIO: figure(geometric_mean(ratios))}] if len(ratios) > 1 else rows


def _cells(row, text):
    return {title: text(found) if found else "stopped" for title, found in row.items()}
