"""Streams, lakes and breaklines.

Streams follow the true DEM's steepest descent wherever 200 cells or more drain through, and every other one is drawn
upstream. "Near" is within three cells. The timed runs, through qgis_process, add a lake without a height and an
embankment of four breaklines.
"""

from dataclasses import replace

import numpy as np
from osgeo import ogr
from scipy import ndimage

from ...algorithms.core.shapes import Lines
from ...algorithms.io.wkb import encode_lines
from ...test.support.maps import ring
from ..inputs import add_layer
from ..report import figure
from ..scores import rms, sample

CASES = ("spain-40", "jacksboro-40", "carrizo-2", "mountains-12m")
DRAINING_CELLS, NEAR = 200, 3
MOST_CELLS_TRACED = 500_000  # a larger DEM's streams are traced on every so many cells
AROUND = np.array([(row, column) for row in (-1, 0, 1) for column in (-1, 0, 1) if row or column])


def run(bench):
    accuracy, seconds = [], []
    for name in bench.chosen(name for name in CASES if name in bench.cases.builders):
        case = bench.cases.load(name)
        stride = int(np.ceil((case.truth.size / MOST_CELLS_TRACED) ** 0.5))
        paths = [path * stride for path in stream_paths(case.truth[::stride, ::stride])]
        lake, inputs = _write_inputs(bench.scratch / f"{name}-features.gpkg", case, paths)
        plain = bench.run_faultgrid(name, case)
        if stride == 1:
            with_streams = bench.run_faultgrid(name, case, 1, STREAMS=inputs["STREAMS"])
            accuracy.append({"Case": name, **_along_streams(case, paths, plain.heights, with_streams.heights)})
        full = bench.run_faultgrid(name, case, **inputs)
        seconds.append(
            {
                "Case": name,
                "Plain": figure(plain.timing.seconds),
                "With all three": figure(full.timing.seconds),
                "Ratio": figure(full.timing.seconds / plain.timing.seconds),
                "Lake's relief, m": f"{np.ptp(sample(full.heights, case.grid, lake)):.4f}",
            }
        )
    return {"RMSE near streams, m": accuracy, "Seconds": seconds}


def stream_paths(heights):
    """Return the rows and columns of each reach, running downstream from a head or a junction to the next."""
    padded = np.pad(heights, 1, constant_values=np.inf)
    falls = [(heights - np.roll(padded, -step, (0, 1))[1:-1, 1:-1]) / np.hypot(*step) for step in AROUND]
    steps = AROUND[np.argmax(falls, axis=0)] @ (heights.shape[1], 1) * (np.max(falls, axis=0) > 0)
    below, draining = (np.arange(heights.size) + steps.ravel()).tolist(), [1] * heights.size
    for cell in np.argsort(-heights.ravel()).tolist():
        draining[below[cell]] += draining[cell] * (below[cell] != cell)
    cells = [cell for cell, count in enumerate(draining) if count >= DRAINING_CELLS and below[cell] != cell]
    inflows = np.bincount([below[cell] for cell in cells], minlength=heights.size)
    paths = []
    for cell in (cell for cell in cells if inflows[cell] != 1):
        path = [cell, below[cell]]
        while inflows[path[-1]] == 1 and below[path[-1]] != path[-1]:
            path.append(below[path[-1]])
        paths.append(np.column_stack(np.divmod(path, heights.shape[1])))
    return paths


def _along_streams(case, paths, plain, with_streams):
    is_stream = np.zeros(case.truth.shape, bool)
    is_stream[tuple(np.concatenate(paths).T)] = True
    near = ndimage.distance_transform_edt(~is_stream) <= NEAR
    row = {"Reaches": len(paths)}
    for title, heights in (("without", plain), ("with", with_streams)):
        row[f"RMSE {title}"] = figure(rms((heights - case.truth)[near]))
        rises = [np.diff(heights[tuple(path.T)]) for path in paths]
        row[f"Reaches that rise and fall, {title}"] = sum(rise.max() > 0 > rise.min() for rise in rises)
    row["Reaches that run the wrong way"] = sum(rise.max() > 0 for rise in rises)
    return row


def _write_inputs(path, case, paths):
    """Write the three layers. Return some points in the lake, and the tool's parameters."""
    grid, size = case.grid, min(case.truth.shape)
    streams = Lines.of(grid.to_map(cells[:: (-1) ** number, ::-1]) for number, cells in enumerate(paths))
    centre = np.array(np.unravel_index(ndimage.uniform_filter(case.truth, size // 20).argmin(), case.truth.shape))
    centre = np.clip(centre[::-1], size / 20, np.array(case.truth.shape[::-1]) - size / 20)
    lake = Lines.of([grid.to_map(ring(size / 40, centre))])
    edges = Lines.of(grid.to_map(np.linspace((0.3, 0.4), (0.6, 0.5), 200) * size + (0, out)) for out in (-5, -2, 2, 5))
    edges = replace(
        edges, z=sample(case.truth, grid, edges.xy) + np.array([0, 0.3, 0.3, 0])[edges.owner] * case.interval
    )
    layers = {
        "STREAMS": encode_lines(streams),
        "LAKES": encode_lines(lake, as_polygons=True),
        "BREAKLINES": encode_lines(edges, with_z=True),
    }
    with ogr.GetDriverByName("GPKG").CreateDataSource(str(path)) as source:
        for key, geometries in layers.items():
            add_layer(source, key, geometries, "number", np.arange(len(geometries), dtype=float))
    return grid.to_map(ring(size / 40 - 2, centre)), {key: f"{path}|layername={key}" for key in layers}
