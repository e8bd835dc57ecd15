"""Tracing.

Each DEM is printed as a sheet of 1,500 × 1,500 pixels at 300 dpi, with contours 0.15 and 0.3 mm wide, labels, dashes, a
frame, a grid, a road, streams, names, houses and hatching. The scale is such that a twentieth of the contours' length
is closer than 0.4 mm. The sheet is blurred by 0.7 pixels, given noise of 6 levels, and saved as a JPEG of quality 75 or
cut to one bit. On the grey and 1-bit sheets every ink is black. The faulted sheet's faults are given to the tools.

"Found" is the share of the true length with a traced line within 2 pixels, and "Right" the reverse. "Pieces" is traced
lines for each contour. "Wrong level" is the share of the traced length that lies on another level than most of its
line. Each index contour then gets one label, on its middle. "Heights right" is by length, and "RMSE ratio" compares
the DEM with the one from the true contours. The tracer's constants were tuned on the cases marked *, and on no other.

Data: as for real terrain. The real scans are the US Geological Survey's, Wisconsin DNR's, and a textbook figure.
"""

from functools import partial

import numpy as np
from osgeo import gdal

from ...algorithms.api.maps import grid
from ...algorithms.api.tracing import trace_map
from ...algorithms.contours.assign_heights import Clues, assign_heights
from ...algorithms.core.grid import Grid
from ...algorithms.core.messages import FaultGridError
from ...algorithms.core.progress import Progress
from ...algorithms.core.shapes import Lines, Points
from ...algorithms.faults.drawn import DrawnFaults
from ...algorithms.gridding.contour_map import ContourMap
from ...algorithms.io.rasters import RasterFile
from ...algorithms.io.scans import read_scan
from ...test.support import scans
from ..cases import TERRAINS
from ..maps import LEVEL_OFFSET, read_raster
from ..report import figure
from ..scores import rms

SIZE, KINDS = 1500, ("colour", "grey", "1-bit")
TUNED_ON = ("jacksboro-1", "spain-1", "carrizo-1", "carrizo-2", "faulted-1")
PIXEL = 3  # of the DEM, in the scan's
LARGE = {"scan-10m": 3162, "scan-100m": 10_000}


def run(bench):
    data, grounds = bench.cases.data, {f"faulted-{seed}": partial(scans.faulted_ground, SIZE, seed) for seed in (1, 2)}
    for name, (_, (interval, _)) in TERRAINS.items() if data else ():
        for seed in (1, 2):
            grounds[f"{name.partition('_')[0]}-{seed}"] = partial(
                _terrain, data / "terrain" / f"{name}.tif", interval, seed
            )
    cases = {f"scan-{name}-{kind}": (name, kind) for name in grounds for kind in KINDS}
    real = (
        {f"scan-{path.stem}": path for path in sorted(data.glob("scans/*")) if "truth" not in path.name} if data else {}
    )
    return {
        "Generated scans": [_generated_row(*cases[name], *grounds[cases[name][0]]()) for name in bench.chosen(cases)],
        "Real scans": [_real_row(real[name]) for name in bench.chosen(real)],
        "Speed": [_speed_row(bench, name, *grounds["spain-1"]()) for name in bench.chosen(LARGE if data else ())],
    }


def _terrain(path, interval, seed):
    return scans.ground_of(read_raster(path)[0] - LEVEL_OFFSET, interval, SIZE, seed), interval, Lines()


def _generated_row(name, kind, ground, interval, faults):
    sheet = scans.print_sheet(ground, interval, int(name[-1]), kind=kind, faults=faults)
    lines, is_index, doubts = trace_map(sheet.pixels, faults=faults, progress=Progress())
    score = scans.score(sheet, lines, is_index)
    clues = Clues(DrawnFaults.of(faults), scans.index_labels(sheet), interval=interval, is_index=is_index * 1.0)
    heights = assign_heights(lines, Points(), np.full(len(lines), np.nan), clues, Progress()).heights
    traced = Lines.of(lines, heights)
    errors = [_errors(each, ground, faults) for each in (traced.take(np.isfinite(heights)), sheet.contours)]
    is_scored = np.isfinite(errors[0] + errors[1])
    return {
        "Case": f"{name}{'*' * (name in TUNED_ON)}, {kind}",
        "Contours": len(sheet.contours),
        "Found": f"{100 * score.found:.1f} %",
        "Right": f"{100 * score.right:.1f} %",
        "Pieces": f"{score.pieces:.2f}",
        "Wrong level": f"{100 * score.wrong_level:.2f} %",
        "Index right": f"{100 * score.index_right:.1f} %",
        "Doubts": len(doubts.xy),
        "Heights right": f"{100 * scans.heights_right(sheet, traced):.1f} %",
        "RMSE ratio": f"{rms(errors[0][is_scored]) / rms(errors[1][is_scored]):.2f}",
    }


def _errors(contours, ground, faults):
    """Grid the ground inside the frame."""
    first, sheet = int(scans.MARGIN) + 1, Grid(-0.5, 0.5, 1, 1, *ground.shape)
    truth = ground[first:-first:PIXEL, first:-first:PIXEL]
    pixels = Grid(first - PIXEL / 2, PIXEL / 2 - first, PIXEL, PIXEL, *truth.shape)
    drawn = ContourMap(sheet.on_map(contours), faults=DrawnFaults.of(sheet.on_map(faults)))
    return grid(drawn, pixels, progress=Progress()).heights - truth


def _real_row(path):
    pixels = read_scan(RasterFile(str(path)), path.name, np.empty((0, 2)), Progress()).pixels
    row = {"Scan": path.stem, "Pixels": f"{pixels.shape[1]:,} × {len(pixels):,}"}
    try:
        lines, is_index, doubts = trace_map(pixels, progress=Progress())
    except FaultGridError:
        return row | {"Lines": "refused"}
    counts = {
        "Lines": len(lines),
        "Thick": is_index.sum(),
        "Doubts": len(doubts.xy),
        "Loose ends": np.sum(doubts.kind == "loose end"),
    }
    return row | {title: f"{count:,}" for title, count in counts.items()}


def _speed_row(bench, name, ground, interval, _):
    """Mirror the inside of a colour sheet to a larger size, so that its contours run on."""
    edge, side = int(scans.MARGIN) + 5, LARGE[name]
    pixels = scans.print_sheet(ground, interval, 1).pixels[edge:-edge, edge:-edge]
    pixels, path = np.pad(pixels, [(0, side - len(pixels))] * 2 + [(0, 0)], "symmetric"), bench.scratch / "scan.tif"
    with gdal.GetDriverByName("GTiff").Create(str(path), side, side, 3) as dataset:
        dataset.WriteArray(np.moveaxis(pixels, 2, 0))
    del pixels
    outputs = {key: bench.scratch / f"{key}.gpkg" for key in ("OUTPUT", "DOUBTS")}
    timing = bench.time_tool("tracemap", 1, INPUT=path, **outputs)
    return {"Case": name, "Seconds": figure(timing.seconds), "Peak memory, GB": figure(timing.peak_bytes / 1e9)}
