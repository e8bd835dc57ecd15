"""Reading a raster's first band as a surface."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from osgeo import gdal

from ..arrays import Floats
from ..errors import FaultGridError
from ..grid import Grid, Surface, Window, metres_per_degree
from .raster import LOWER_SHEET, gdal_errors

MAX_CELLS = 500_000_000  # the whole band is held in memory
UNPLACED = (0.0, 1.0, 0.0, 0.0, 0.0, 1.0)  # the geotransform of a raster that has none


class RasterFile(NamedTuple):
    """A raster as GDAL knows it."""

    path: str
    options: Sequence[str] = ()  # its open options, each as KEY=VALUE

    def open(self) -> gdal.Dataset:
        return gdal.OpenEx(self.path, gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR, open_options=list(self.options))


class Band:
    """A raster's first band, read north-up with its scale and offset applied. NoData becomes NaN."""

    def __init__(self, dataset: gdal.Dataset, name: str, no_data: Sequence[tuple[float, float]]) -> None:
        geotransform = dataset.GetGeoTransform()
        west, width, shear_x, north, shear_y, height = (0, 1, 0, 0, 0, -1) if geotransform == UNPLACED else geotransform
        rows, columns = dataset.RasterYSize, dataset.RasterXSize
        if shear_x or shear_y or (geotransform == UNPLACED and dataset.GetGCPCount()):
            raise FaultGridError(f'{name} is a rotated raster. Make it north-up with "Warp (reproject)" first.')
        west, north = min(west, west + columns * width), max(north, north + rows * height)
        self.grid = Grid(west, north, abs(width), abs(height), rows, columns)
        self._band, self._no_data = dataset.GetRasterBand(1), no_data
        self._row_step, self._column_step = -1 if height > 0 else 1, -1 if width < 0 else 1
        self.is_double = self._band.DataType == gdal.GDT_Float64

    def read(self, window: Window) -> Floats:
        """Read some of the heights."""
        band, (rows, columns) = self._band, window.shape
        top = window.top if self._row_step > 0 else self.grid.rows - window.bottom
        left = window.left if self._column_step > 0 else self.grid.columns - window.right
        data_type = gdal.GDT_Float64 if self.is_double else gdal.GDT_Float32
        heights = band.ReadAsArray(left, top, columns, rows, buf_type=data_type)
        heights[np.isinf(heights) | (band.GetMaskBand().ReadAsArray(left, top, columns, rows) == 0)] = np.nan
        band.FlushCache()  # or GDAL holds up to 5 % of the machine's memory
        for least, greatest in self._no_data:
            heights[(heights >= least) & (heights <= greatest)] = np.nan
        heights *= band.GetScale() or 1
        heights += band.GetOffset() or 0
        return np.ascontiguousarray(heights[:: self._row_step, :: self._column_step])


@contextmanager
def reading_band(source: RasterFile, name: str, no_data: Sequence[tuple[float, float]] = ()) -> Iterator[Band]:
    """Open a raster. Values in the given ranges are NoData too."""
    with gdal_errors(f"read {name}", "Check the file, or export it as a GeoTIFF."), source.open() as dataset:
        yield Band(dataset, name, no_data)


def read_surface(
    source: RasterFile, name: str, *, in_degrees: bool = False, no_data: Sequence[tuple[float, float]] = ()
) -> Surface:
    """Read a whole band."""
    with reading_band(source, name, no_data) as band:
        grid = band.grid
        if grid.window.size > MAX_CELLS:
            raise FaultGridError(f"{name} has over {MAX_CELLS // 1_000_000} million cells. Clip or resample it first.")
        heights = band.read(grid.window)
    if in_degrees:
        if max(abs(grid.north), abs(grid.extent.south)) > 90 + grid.pixel_height:
            raise FaultGridError(f"The CRS of {name} is in degrees, but its coordinates are not. Set the layer's CRS.")
        grid = replace(grid, ground_scale=metres_per_degree((grid.north + grid.extent.south) / 2))
    return Surface(grid, heights)


def linked_lower_sheet(source: RasterFile) -> Path | None:
    """Return the file of the lower sheet that was made with a raster, if it is still there."""
    with gdal_errors(f"read {source.path}", "Check the file."), source.open() as dataset:
        path = Path(source.path).parent / (dataset.GetMetadataItem(LOWER_SHEET) or "")
    return path if path.is_file() else None


def band_description(source: RasterFile) -> str:
    """Return what a raster says that its first band is."""
    with gdal_errors(f"read {source.path}", "Check the file."), source.open() as dataset:
        return str(dataset.GetRasterBand(1).GetDescription())
