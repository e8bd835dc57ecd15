"""Real terrain.

Each DEM is contoured at the interval in its name, with levels 0.37 m above round numbers, and rebuilt on its own grid
with default settings. Every gridder is scored on the cells that FaultGrid fills. Slope error is the RMS length of the
error in the gradient.

Data: Matplotlib's sample data (jacksboro), the B4 Lidar Project through OpenTopography (carrizo), SRTM (grandcanyon)
and the QGIS training data (spain).
"""

from ..comparison import compare


def run(bench):
    return compare(bench, bench.cases.terrain)
