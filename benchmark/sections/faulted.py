"""Generated faulted surfaces.

Random fields of a million cells with wedges, crossing and dying faults, contoured every 10 m. Only surfit takes
faults; the other peers get the contours alone. Fault zones are not scored, nor is slope across a fault.
"""

from ..comparison import compare


def run(bench):
    return compare(bench, bench.cases.faulted)
