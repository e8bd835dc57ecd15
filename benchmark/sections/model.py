"""The 3D model.

Speed is the wall-clock time of whole qgis_process runs on a generated field with 100 faults, three in ten drawn as
pairs, on five horizons of four million cells. Drogon's sections come from its four depth grids and their fault
polygons. Its fault sticks are joined to their neighbours by strips, and the distance to those is taken from the middle
of every triangle, weighted by area.
"""

import numpy as np
from osgeo import ogr
from scipy.spatial import KDTree

from ..cases import DROGON
from ..fields import FieldFiles
from ..report import figure

LARGE, REAL = "model-100-faults", "model-drogon"


def run(bench):
    tables = {}
    for name in bench.chosen([LARGE, REAL] if bench.cases.drogon else [LARGE]):
        tables.update(_speed(bench) if name == LARGE else _drogon(bench))
    return tables


def _speed(bench):
    files = FieldFiles(bench.cases, LARGE)
    stack = files.stack
    dems = stack["DEMS"]
    top = files.top_map
    jobs = {
        "Gridding one horizon": ("contourstodem", top, "dem.tif"),
        "Sections, as GeoPackage": ("faultsections", stack, "sections.gpkg"),
        "Sections, as a temporary layer": ("faultsections", stack, None),
        "Mesh, tolerance 0.5 m, as .glb": ("exportmesh", {**stack, "TOLERANCE": 0.5}, "mesh.glb"),
        "Normal map of one horizon": ("normalmap", {"INPUT": dems[0], "FAULTS": stack["FAULTS"][0]}, "normals.tif"),
    }
    rows = []
    for title, (tool, inputs, output) in jobs.items():
        timing = bench.time_tool(tool, **inputs, OUTPUT=bench.scratch / output if output else "memory:")
        rows.append({"Job": title, "Seconds": figure(timing.seconds), "Peak MB": figure(timing.peak_bytes / 1e6)})
    return {"100 faults on five horizons": rows}


def _drogon(bench):
    folder, output = bench.cases.data / "drogon", bench.scratch / "d.gpkg"
    bench.time_tool(
        "faultsections",
        repeats=1,
        DEMS=[folder / f"{name}.tif" for name in DROGON],
        FAULTS=[folder / f"{name}_faults.gpkg" for name in DROGON],
        FAULT_NAME_FIELD="fault",
        DEPTH=True,
        OUTPUT=output,
    )
    sections, sticks = _by_fault(output), _by_fault(folder / "fault_sticks.gpkg")
    measured = {name: _distances(np.array(sections[name])[:, :3], sticks[name]) for name in sorted(sections)}
    measured["All"] = [np.concatenate(values) for values in zip(*measured.values())]
    rows = [
        {
            "Fault": name,
            "Median": figure(_quantile(apart, areas, 0.5)),
            "90th percentile": figure(_quantile(apart, areas, 0.9)),
        }
        for name, (apart, areas) in measured.items()
    ]
    return {"Drogon (Equinor; 20 m cells): distance between sections and fault sticks, m": rows}


def _by_fault(path):
    shapes = {}
    with ogr.Open(str(path)) as source:
        for feature in source.GetLayer():
            geometry = feature.GetGeometryRef()
            points = (geometry.GetGeometryRef(0) if geometry.GetGeometryCount() else geometry).GetPoints()
            shapes.setdefault(feature["fault"], []).append(np.array(points))
    return shapes


def _distances(triangles, sticks):
    """Return each triangle's distance to the sticks' surface, and its area."""
    ends = np.array([stick[[stick[:, 2].argmin(), stick[:, 2].argmax()]] for stick in sticks]) * (1, 1, -1)
    points = np.linspace(ends[:, 0], ends[:, 1], 300, axis=1)
    between = np.linspace(points[:-1], points[1:], 100).reshape(-1, 3)
    areas = np.linalg.norm(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]), axis=1) / 2
    return KDTree(between).query(triangles.mean(axis=1))[0], areas


def _quantile(values, weights, share):
    order = np.argsort(values)
    return values[order][np.searchsorted(np.cumsum(weights[order]), share * weights.sum())]
