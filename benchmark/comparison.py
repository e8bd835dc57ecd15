"""Accuracy tables that set FaultGrid beside the peers."""

import numpy as np

from .report import figure, percent
from .scores import geometric_mean, score

RATIO, OVER_SURFIT = "FaultGrid / best other peer", "FaultGrid / surfit"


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
    rows, ratios = [], {RATIO: [], OVER_SURFIT: []}
    for name, row in scores.items():
        rows.append({"Case": name, **_cells(row, lambda found: figure(error(found)))})
        errors = {title: error(found) for title, found in row.items() if found}
        own, surfit = errors.pop("FaultGrid"), errors.pop("surfit", None)
        for column, other in ((RATIO, min(errors.values(), default=None)), (OVER_SURFIT, surfit)):
            if other is not None:
                ratios[column].append(own / other)
                rows[-1][column] = figure(own / other)
    means = {column: figure(geometric_mean(values)) for column, values in ratios.items() if len(values) > 1}
    return [*rows, {"Case": "Geometric mean", **means}] if means else rows


def _cells(row, text):
    return {title: text(found) if found else "stopped" for title, found in row.items()}
