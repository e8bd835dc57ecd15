"""Scanned maps in any format that GDAL knows: colour, paletted, grey or 1-bit, and placed on the map or not."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from osgeo import gdal

from ..core.arrays import Floats
from ..core.grid import Window
from ..core.messages import FaultGridError
from ..core.progress import Progress
from .rasters import UNPLACED, UNREADABLE, RasterFile, gdal_errors

MAX_PIXELS = 600_000_000  # the picture is held in memory, at up to three bytes a pixel
PIXELS_AT_ONCE = 1 << 22
COLOURS = (gdal.GCI_RedBand, gdal.GCI_GreenBand, gdal.GCI_BlueBand)


class PlacedScan(NamedTuple):
    """A picture, and the ways between its cell units and the map's."""

    pixels: np.ndarray  # bytes: (rows, columns), or (rows, columns, 3) for colour
    to_map: Callable[[Floats], Floats]
    to_cells: Callable[[Floats], Floats]


def read_scan(source: RasterFile, name: str, around: Floats, progress: Progress) -> PlacedScan:
    """Read a scan, or only the part round some places on the map if any are given. What is transparent is white."""
    with gdal_errors(f"read {name}", "Check the file, or export it as a GeoTIFF."), source.open() as dataset:
        to_map, to_cells = _placing(dataset)
        window = Window(0, 0, dataset.RasterYSize, dataset.RasterXSize)
        if len(around):
            cells = np.clip(to_cells(around), -1e9, 1e9)
            (left, top), (right, bottom) = (
                bound(cells, axis=0).astype(np.int64).tolist() for bound in (np.min, np.max)
            )
            if not Window(top, left, bottom + 1, right + 1).clipped(window).size:
                raise FaultGridError(f"The mask lies outside {name}. Check the CRS of each, or draw the mask again.")
            window = Window(top, left, bottom, right).grown(32).clipped(window)
        if window.size > MAX_PIXELS:
            raise FaultGridError(
                f"{name} has {window.size // 10**6:,} million pixels to trace, above the limit of "
                f'{MAX_PIXELS // 10**6} million. Trace it in parts with a mask, and then use "Join contours".'
            )
        pixels = _read(dataset, window, name, progress)
    return PlacedScan(pixels, lambda cells: to_map(cells + window.origin), lambda xy: to_cells(xy) - window.origin)


def _placing(dataset: gdal.Dataset) -> tuple[Callable[[Floats], Floats], Callable[[Floats], Floats]]:
    """Place a scan as QGIS shows it. One with no georeference hangs from the origin, with pixels of size 1."""
    geotransform = dataset.GetGeoTransform()
    if geotransform == UNPLACED and dataset.GetGCPCount():
        transformer = gdal.Transformer(dataset, None, ["METHOD=GCP_POLYNOMIAL"])

        def moved(xy: Floats, is_from_map: bool) -> Floats:
            return np.reshape(transformer.TransformPoints(is_from_map, xy.tolist())[0] if len(xy) else [], (-1, 3))[
                :, :2
            ]

        return lambda cells: moved(cells + 0.5, False), lambda xy: moved(xy, True) - 0.5
    rows = np.reshape((0, 1, 0, 0, 0, -1) if geotransform == UNPLACED else geotransform, (2, 3)).astype(float)
    corner, steps = rows[:, 0], rows[:, 1:].T
    return lambda cells: (cells + 0.5) @ steps + corner, lambda xy: (xy - corner) @ np.linalg.inv(steps) - 0.5


def _read(dataset: gdal.Dataset, window: Window, name: str, progress: Progress) -> np.ndarray:
    bands = [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
    by_meaning = {band.GetColorInterpretation(): band for band in bands}
    alpha = by_meaning.get(gdal.GCI_AlphaBand)
    shown = [by_meaning[each] for each in COLOURS if each in by_meaning]
    shown = shown if len(shown) == 3 else bands[: 3 if len(bands) >= 3 else 1]
    shades = _shades(shown, name)
    pixels = np.empty((max(len(shown), len(shades)), *window.shape), np.uint8)
    for strip in window.strips(PIXELS_AT_ONCE):
        progress.reach((strip.top - window.top) / window.shape[0])
        values = [
            band.ReadAsArray(strip.left, strip.top, *strip.shape[::-1]) for band in [*shown, *filter(None, [alpha])]
        ]
        if any(each is None for each in values):
            raise FaultGridError(UNREADABLE)
        part = pixels[(slice(None), *strip.within(window))]
        for number, band in enumerate(part):
            shades[number % len(shades)].take(values[number % len(shown)], out=band, mode="clip")
        if alpha:
            part[:, values[-1] == 0] = 255
        dataset.FlushCache()  # or GDAL holds up to 5 % of the machine's memory
    return pixels[0] if len(pixels) == 1 else np.moveaxis(pixels, 0, 2)


def _shades(bands: list[gdal.Band], name: str) -> np.ndarray:
    """Return the byte that each value stands for: one row, or three for a palette with colours."""
    if len(bands) == 1 and (table := bands[0].GetColorTable()):
        palette = np.array([table.GetColorEntry(entry) for entry in range(table.GetCount())], np.uint8)
        colours = np.where(palette[:, 3] == 0, np.uint8(255), palette[:, :3].T)
        return colours[:1] if np.all(colours == colours[0]) else colours
    if bands[0].DataType not in (gdal.GDT_Byte, gdal.GDT_UInt16):
        raise FaultGridError(
            f"{name} holds {gdal.GetDataTypeName(bands[0].DataType)} values, as a DEM does, and not a picture. For a "
            'DEM, use "DEM and faults to contours". Save a scan with 8 or 16 bits a band.'
        )
    if bands[0].DataType == gdal.GDT_Byte and len(bands) == 3:
        return np.arange(256, dtype=np.uint8)[None]
    bits = max(max(int(band.ComputeRasterMinMax(False)[1]) for band in bands).bit_length(), 1)
    return np.linspace(0, 255, 2**bits).round().astype(np.uint8)[None]
