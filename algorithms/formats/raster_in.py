"""Reading a raster's first band as a surface."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from osgeo import gdal

from ..errors import FaultGridError
from ..grid import Grid, Surface
from ..gridding.layout import metres_per_degree
from .raster import gdal_errors

MAX_CELLS = 500_000_000  # the whole band is held in memory
UNPLACED = (0.0, 1.0, 0.0, 0.0, 0.0, 1.0)  # the geotransform of a raster that has none


def read_surface(
    source: str, name: str, *, in_degrees: bool = False, no_data: Sequence[tuple[float, float]] = ()
) -> Surface:
    """Read a band north-up, with its scale and offset applied. NoData, and values in the given ranges, become NaN."""
    with gdal_errors(f"read {name}", "Check the file, or export it as a GeoTIFF."), gdal.Open(source) as dataset:
        geotransform = dataset.GetGeoTransform()
        west, width, shear_x, north, shear_y, height = (0, 1, 0, 0, 0, -1) if geotransform == UNPLACED else geotransform
        rows, columns = dataset.RasterYSize, dataset.RasterXSize
        if shear_x or shear_y:
            raise FaultGridError(f'{name} is a rotated raster. Make it north-up with "Warp (reproject)" first.')
        if rows * columns > MAX_CELLS:
            raise FaultGridError(f"{name} has over {MAX_CELLS // 1_000_000} million cells. Clip or resample it first.")
        band = dataset.GetRasterBand(1)
        heights = band.ReadAsArray(buf_type=gdal.GDT_Float64 if band.DataType == gdal.GDT_Float64 else gdal.GDT_Float32)
        heights[np.isinf(heights) | (band.GetMaskBand().ReadAsArray() == 0)] = np.nan
        for least, greatest in no_data:
            heights[(heights >= least) & (heights <= greatest)] = np.nan
        heights *= band.GetScale() or 1
        heights += band.GetOffset() or 0
    west, north = min(west, west + columns * width), max(north, north + rows * height)
    grid = Grid(west, north, abs(width), abs(height), rows, columns)
    if in_degrees:
        if max(abs(grid.north), abs(grid.extent.south)) > 90 + grid.pixel_height:
            raise FaultGridError(f"The CRS of {name} is in degrees, but its coordinates are not. Set the layer's CRS.")
        grid = replace(grid, ground_scale=metres_per_degree((grid.north + grid.extent.south) / 2))
    return Surface(grid, np.ascontiguousarray(heights[:: -1 if height > 0 else 1, :: -1 if width < 0 else 1]))


def band_description(source: str) -> str:
    """Return what a raster says that its first band is."""
    with gdal_errors(f"read {source}", "Check the file."), gdal.Open(source) as dataset:
        return str(dataset.GetRasterBand(1).GetDescription())
