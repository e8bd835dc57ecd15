"""Wells and seismic lines on faulted fields.

The first four generated fields are sampled by wells at random, or by 16 lines 750 m apart with a pick every 25 m. Noisy
picks are out by 2 m. Kriging, as for real points, takes no faults. Both are scored on every tenth row and column of
the cells that FaultGrid fills, and a figure is the geometric mean over the four fields.
"""

from itertools import product

import numpy as np

from ..point_peers import estimates
from ..point_sets import sampled
from ..report import figure
from ..scores import geometric_mean, rms

SEEDS, EVERY = (1, 2, 3, 4), 10
SURVEYS = {
    f"{f'{wells}-wells' if wells else 'seismic-lines'}-{'noisy' if noise else 'clean'}": (wells, noise)
    for wells, noise in product((200, 2000, 0), (0, 2))
}


def run(bench):
    rows = []
    for name in bench.chosen(SURVEYS):
        errors = [_errors(bench, f"{name}-{seed}", sampled(seed, *SURVEYS[name])) for seed in SEEDS]
        rows.append(
            {"Case": name, **{title: figure(geometric_mean([each[title] for each in errors])) for title in errors[0]}}
        )
        if "Kriging" in errors[0]:
            ratios = [each["FaultGrid"] / each["Kriging"] for each in errors]
            rows[-1] |= {"FaultGrid / kriging": figure(geometric_mean(ratios)), "Worst field": figure(max(ratios))}
    return {"RMSE, m": rows}


def peer_heights(bench, case):
    nodes = np.stack(np.meshgrid(*(np.arange(0, side, EVERY) for side in case.grid.window.shape[::-1])), axis=-1)
    return estimates(bench, case.contour_map.points, case.grid.to_map(nodes.reshape(-1, 2)), ["Kriging"])


def _errors(bench, name, case):
    own, truth = (each[::EVERY, ::EVERY].ravel() for each in (bench.run_faultgrid(name, case, 1).heights, case.truth))
    heights = {"FaultGrid": own, **peer_heights(bench, case)}
    return {title: rms((each - truth)[np.isfinite(own)]) for title, each in heights.items()}
