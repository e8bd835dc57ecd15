"""Horizons known only from wells.

Three of Drogon's four horizons are given as contours at 10 m with their fault polygons, and the fourth as its 7 to 9
well tops. The error is the RMSE, in metres, against the withheld depth grid, over the pixels that every method fills.
"Alone" grids the tops with no other horizon, without faults or with the withheld horizon's own polygons.
"""

from dataclasses import replace

import numpy as np
from osgeo import ogr

from ...algorithms.core.progress import Progress
from ...algorithms.core.shapes import Points
from ...algorithms.faults.drawn import DrawnFaults
from ...algorithms.gridding.contour_map import ContourMap
from ...algorithms.gridding.pipeline import Settings, grid_horizon
from ...algorithms.stacks.stack import Rules, grid_stack
from ..report import figure


def run(bench):
    rows = [_row(bench, name) for name in bench.chosen(bench.cases.drogon)]
    return {"Drogon (Equinor) with one horizon's contours withheld: RMSE, m": rows} if rows else {}


def _row(bench, withheld):
    cases = {name: bench.cases.load(name) for name in bench.cases.drogon}
    case, tops = cases[withheld], _tops(bench.cases.drogon[withheld].args[0])
    maps, faults = _with_distinct_faults(cases), case.contour_map.faults

    def in_stack(own):
        stack = {**maps, withheld: ContourMap(points=tops, faults=own)}
        members = grid_stack(stack, case.grid, Rules(), Settings(), Progress())
        return next(member.heights for member in members if member.name == withheld)

    def alone(own):
        return grid_horizon(ContourMap(points=tops, faults=own), case.grid, Settings(), Progress()).heights

    errors = {
        "Alone": alone(DrawnFaults()) - case.truth,
        "In the stack": in_stack(DrawnFaults()) - case.truth,
        "Alone, own faults": alone(faults) - case.truth,
        "In the stack, own faults": in_stack(maps[withheld].faults) - case.truth,
    }
    is_scored = ~np.isnan(list(errors.values())).any(axis=0)
    scores = {title: figure(np.sqrt(np.mean(error[is_scored] ** 2))) for title, error in errors.items()}
    return {"Horizon": withheld.removeprefix("drogon-"), "Tops": str(len(tops)), **scores}


def _with_distinct_faults(cases):
    """Number the fault features as one layer would."""
    maps = {}
    for number, (name, case) in enumerate(cases.items()):
        faults = case.contour_map.faults
        lines = replace(faults.lines, ids=faults.lines.ids * len(cases) + number)
        maps[name] = replace(case.contour_map, faults=replace(faults, lines=lines))
    return maps


def _tops(dem):
    with ogr.Open(str(dem.with_name("well_tops.gpkg"))) as source:
        xyz = np.array([top.geometry().GetPoint() for top in source.GetLayer() if top["horizon"] == dem.stem[3:]])
    return Points(xyz[:, :2], xyz[:, 2], np.arange(len(xyz)))
