"""Drogon.

Four horizons of Equinor's synthetic Drogon field (LGPL-3.0; fault polygons Apache-2.0), contoured every 10 m outside
the fault polygons and rebuilt at 20 m. Ground inside the polygons is not scored.
"""

from ..comparison import compare


def run(bench):
    return compare(bench, bench.cases.drogon)
