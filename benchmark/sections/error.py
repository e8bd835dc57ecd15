"""The error map.

"Within 90 %" is the share of cells whose true height lies within 1.645 times ERROR of the DEM's. The last column is the
RMSE of the tenth of the cells with the largest ERROR, over that of the tenth with the smallest.
"""

import numpy as np

from ..report import figure, percent
from ..scores import NINETY, rms


def run(bench):
    rows, cases = [], bench.cases
    for name in bench.chosen(cases.worn_terrain | cases.worn_faulted | cases.drogon | cases.volve):
        case = cases.load(name)
        dem, error = bench.with_error(name, case)
        is_scored = np.isfinite(dem - case.truth)
        misses, error = np.abs(dem - case.truth)[is_scored], error[is_scored]
        tenths = np.array_split(misses[np.argsort(error)], 10)
        within, ratio = percent(np.mean(misses <= NINETY * error)), figure(rms(tenths[-1]) / rms(tenths[0]))
        rows.append({"Case": name, "Within 90 %": within, "Largest tenth / smallest": ratio})
    return {"ERROR against the truth": rows}
