"""The 3D model.

Speed is the wall-clock time of whole qgis_process runs on a generated field with 100 faults, three in ten drawn as
pairs, on five horizons of four million cells. Drogon's sections come from its four depth grids and their fault
polygons. Its fault sticks are joined to their neighbours by strips, and the distance to those is taken from the middle
of every triangle, weighted by area.
"""

from functools import partial

import numpy as np
from osgeo import ogr
from scipy.spatial import KDTree

from ....algorithms.example.gallery import random_field
from ....algorithms.formats.raster import write_raster
from ....algorithms.progress import Progress
from ..cases import DROGON, kept
from ..inputs import write_map
from ..maps import Case
from ..report import figure

LARGE, REAL = "model-100-faults", "model-drogon"


def run(bench):
    tables = {}
    for name in bench.chosen([LARGE, REAL] if bench.cases.drogon else [LARGE]):
        tables.update(_speed(bench) if name == LARGE else _drogon(bench))
    return tables


def large_stack(bench):
    """Return the DEMS and FAULTS of the large field, and the GeoPackage of each horizon's map."""
    field, folder = random_field(1, faults=100, horizons=5, paired=0.3), bench.cases.folder(LARGE)
    grid = field.grid(3)

    def write_dem(number, path):
        write_raster(path, grid, "", field.truth(grid, number), Progress())

    def write_lines(number, path):
        write_map(Case(field.contour_map(number), grid, None, field.interval), path)

    dems = [kept(folder / f"{number}.tif", partial(write_dem, number)) for number in range(5)]
    maps = [kept(folder / f"{number}.gpkg", partial(write_lines, number)) for number in range(5)]
    return {"DEMS": dems, "FAULTS": [f"{path}|layername=faults" for path in maps]}, maps


def _speed(bench):
    stack, maps = large_stack(bench)
    dems = stack["DEMS"]
    top = {"CONTOURS": f"{maps[0]}|layername=contours", "HEIGHT_FIELD": "height", "PIXEL_SIZE": 3}
    jobs = {
        "Gridding one horizon": ("contourstodem", {**top, "FAULTS": stack["FAULTS"][0]}, "dem.tif"),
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
    folder, output = bench.cases.drogon[f"drogon-{DROGON[0][3:]}"].args[0].parent.resolve(), bench.scratch / "d.gpkg"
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
