"""Real points.

Five-fold cross-validation, on the grid that FaultGrid chooses for the whole set, with default settings. Sets along
tracks are withheld in blocks, twenty across the map. The peers are ordinary kriging by GSTools, with the best of four
fitted variograms; verde's spline, with its damping cross-validated; and GMT at tension 0.35. "Out of range" is the
furthest that any fold's DEM leaves the range of its data, as a share of that. "Within 90 %" is the share of withheld
points that lie within 1.645 times ERROR.
"""

from functools import partial

import numpy as np

from ..peers import PEERS, gmt
from ..point_peers import estimates
from ..point_sets import folds, real_sets
from ..report import figure, percent
from ..scores import NINETY, geometric_mean, rms, sample

GMT = PEERS["gmt"]._replace(title="GMT", command=partial(gmt, 0.35))


def run(bench):
    sets, rows, ratios = real_sets(bench.cases.data) if bench.cases.data else {}, [], []
    for name in bench.chosen(sets):
        points = sets[name]()
        results = [_fold(bench, f"{name}-{number}", *fold) for number, fold in enumerate(folds(name, points))]
        misses, is_within, beyond = zip(*results)
        errors = {title: rms(np.concatenate([each[title] for each in misses])) for title in misses[0]}
        rows.append(
            {"Set": name, "Points": f"{len(points):,}", **{title: figure(rmse) for title, rmse in errors.items()}}
        )
        own = errors.pop("FaultGrid")
        if errors:
            ratios.append(own / min(errors.values()))
            rows[-1]["FaultGrid / best peer"] = figure(ratios[-1])
        rows[-1] |= {"Out of range": percent(max(0, *beyond)), "Within 90 %": percent(np.concatenate(is_within).mean())}
    mean = [{"Set": "Geometric mean", "FaultGrid / best peer": figure(geometric_mean(ratios))}] if ratios else []
    return {"RMSE at the withheld points": rows + mean}


def peer_heights(bench, name, case, withheld):
    heights = estimates(bench, case.contour_map.points, withheld.xy)
    if PEERS["gmt"] in bench.peers:
        heights[GMT.title] = sample(bench.kept_heights(GMT, name, case), case.grid, withheld.xy)
    return heights


def _fold(bench, name, case, withheld):
    dem, error = bench.with_error(name, case)
    heights = {"FaultGrid": sample(dem, case.grid, withheld.xy), **peer_heights(bench, name, case, withheld)}
    misses, z = {title: each - withheld.z for title, each in heights.items()}, case.contour_map.points.z
    is_within = np.abs(misses["FaultGrid"]) <= NINETY * sample(error, case.grid, withheld.xy)
    return misses, is_within, max(np.nanmax(dem) - z.max(), z.min() - np.nanmin(dem)) / np.ptp(z)
