"""Volumes, closures, cross-sections and fault symbols.

Everything runs through processing.run with default settings. The exact cases have 10 m pixels: a bed 30 m thick, cut by
a planar fault that dips 60° with 40 m of throw, or by a thrust that dips 30° with 50 m; and a paraboloid 200 m in
radius. A bed's error is that of its worse block. On Volve, the ground in each horizon's fault polygons is blanked, and
the truth is the continuous grids with no faults. The volume is that above 3,120 m within x 433,300 to 436,700 and
y 6,477,400 to 6,479,700, and the closure is the one round (435400, 6478780). Speed is on the usual and tenfold fields
of "Every tool", with every output as a file: volumes between two horizons, the closures of one, one section across
three, and the symbols and hillshade of one. Each time is the best of a few, taken in turn with the others.
"""

import time

import numpy as np
from qgis.core import QgsGeometry, QgsPointXY, QgsRasterLayer

from ...algorithms.core.progress import Progress
from ...algorithms.geometry.polygons import nodes_within
from ...algorithms.io.vectors import read_features
from ...algorithms.io.wkb import decode
from ...scripts.profile import load_provider, run_in_process
from ...test.support.bed_files import bed_files
from ...test.support.beds import DOME_VOLUME, THRUST, CutBed, dome_and_saddle, ring
from ...test.support.layers import features_of, polygon_layer, save_raster
from ...test.support.stacks import GRID, centres
from ..fields import FieldFiles
from ..maps import read_raster
from ..report import figure

EXACT, VOLVE, SPEED = "volumes-exact", "volumes-volve", "volumes-speed"
FIELD, CONTACT, CREST = ring(433_300, 6_477_400, 436_700, 6_479_700), 3120, QgsPointXY(435_400, 6_478_780)


def run(bench):
    load_provider()
    cases = {EXACT: _exact, **({VOLVE: _volve} if bench.cases.volve else {}), SPEED: _speed}
    return dict(cases[name](bench) for name in bench.chosen(cases))


def _volumes(tool, **inputs):
    return np.array([each["volume"] for each in features_of(run_in_process(tool, **inputs)["OUTPUT"])])


def _exact(bench):
    rows = []
    for title, bed, contact in (
        ("Dipping fault", CutBed(), None),
        ("Dipping fault, with a contact", CutBed(), -35),
        ("Thrust", THRUST, None),
        ("Thrust, with a contact", THRUST, 0),
    ):
        files = bed_files(bed, bench.scratch)
        top = {"TOP": files["TOP"], **{key: files[key][:1] for key in ("FAULTS", "LOWER_SHEETS")}}
        for floor, inputs in (("base", files), ("thickness", {**top, "EVEN_THICKNESS": bed.thickness})):
            errors = _volumes("volumes", **inputs, CONTACT=contact) / bed.volumes(contact) - 1
            rows.append({"Case": f"{title}, by {floor}", "Error": f"{100 * max(errors, key=abs):+.3f} %"})
    dome = save_raster(bench.scratch / "dome.tif", dome_and_saddle(*centres(GRID)), GRID.geotransform, None)
    (error,) = _volumes("closures", INPUT=dome) / DOME_VOLUME - 1
    return "Volume against the exact", [*rows, {"Case": "A paraboloid's closure", "Error": f"{100 * error:+.3f} %"}]


def _volve(bench):
    folder, names = bench.cases.data / "volve", ("top", "base")
    whole, faults = ([str(folder / pattern.format(name)) for name in names] for pattern in ("{}.tif", "{}_faults.gpkg"))
    crs, blanked = QgsRasterLayer(whole[0]).crs().authid(), []
    for name, path, polygons in zip(names, whole, faults):
        depths, grid = read_raster(path)
        rings = decode(read_features(polygons, 0, [], Progress()).geometries).lines
        depths[nodes_within(grid.in_cells(rings), grid.window)] = np.nan
        blanked.append(str(save_raster(bench.scratch / f"{name}.tif", depths, grid.geotransform, crs)))
    rows, areas = [], polygon_layer([FIELD], crs)
    for title, (top, base), given in (
        ("Continuous grids", whole, []),
        ("Gaps blanked, without the faults", blanked, []),
        ("Gaps blanked, with the faults", blanked, faults),
    ):
        (volume,) = _volumes("volumes", TOP=top, BASE=base, FAULTS=given, DEPTH=True, CONTACT=CONTACT, AREAS=areas)
        spills = [_spill(INPUT=top, FAULTS=given[:1]), _spill(INPUT=top, BASE=base, FAULTS=given)]
        rows.append((title, volume, spills))
    return "Volve (Equinor)", [
        {
            "Input": title,
            "Volume, million m³": f"{volume / 1e6:.1f}",
            "Difference": f"{100 * (volume / rows[0][1] - 1):+.1f} %",
            "Spill, m": f"{spills[0]:,.0f}",
            "Spill with the base, m": f"{spills[1]:,.0f}",
        }
        for title, volume, spills in rows
    ]


def _spill(**inputs):
    closures = features_of(run_in_process("closures", **inputs, DEPTH=True)["OUTPUT"])
    return next(each["spill"] for each in closures if each.geometry().contains(QgsGeometry.fromPointXY(CREST)))


def jobs(files, folder):
    """Return the four tools' parameters for a generated field."""
    stack = files.stack
    top, base, faults = stack["DEMS"][0], stack["DEMS"][1], stack["FAULTS"]
    inputs = {
        "volumes": {"TOP": top, "BASE": base, "FAULTS": faults[:2], "REPORT": folder / "volumes.html"},
        "closures": {"INPUT": top, "FAULTS": faults[:1], "POINTS": folder / "spill_points.gpkg"},
        "crosssection": {**stack, "LINES": files.diagonal, "REPORT": folder / "section.html"},
        "faultsymbols": {"INPUT": top, "FAULTS": faults[0], "HILLSHADE": folder / "hillshade.tif"},
    }
    return {tool: {**each, "OUTPUT": folder / f"{tool}.gpkg"} for tool, each in inputs.items()}


def _speed(bench):
    times = {}
    for size in ("usual", "tenfold"):
        files = FieldFiles(bench.cases, f"tools-{size}")
        every = {"contourstodem": {**files.top_map, "OUTPUT": bench.scratch / "dem.tif"}, **jobs(files, bench.scratch)}
        for _ in range(max(bench.repeats, 2)):
            for tool, inputs in every.items():
                started = time.process_time()
                wall = bench.time_running(tool, 1, **inputs).seconds
                times.setdefault(tool, {}).setdefault(size, []).append((wall, time.process_time() - started))
    rows = []
    for tool, found in times.items():
        best = {size: np.min(each, axis=0) for size, each in found.items()}
        row = {f"{clock}, {size}": figure(best[size][at]) for at, clock in enumerate(("Wall", "CPU")) for size in best}
        rows.append({"Tool": tool, **row, "Growth of CPU": f"{best['tenfold'][1] / best['usual'][1]:.1f}"})
    return "Seconds, beside gridding one horizon of the same field", rows
