"""Volve.

The top and base of the reservoir in Equinor's Volve field, contoured every 20 m outside the fault polygons and rebuilt
at 25 m. Ground inside the polygons is not scored.
"""

from ..comparison import compare


def run(bench):
    return compare(bench, bench.cases.volve)
