"""Any raster's heights in metres, on WGS 84 posts, a window at a time."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array, osr

from ...core.arrays import Mask
from ...core.grid import Grid, Window
from ...core.messages import FaultGridError, counted, place
from ...core.progress import Progress
from ..rasters import METRES_PER_UNIT, UNREADABLE, Band, Meaning, RasterFile, gdal_progress
from .posts import WGS84, Placement, Posts, stored

LOWEST, HIGHEST = -32768, 32767
LARGEST_FLOAT32 = float(np.finfo(np.float32).max)
WARP_ERROR = 0.02  # pixels by which the warp may stray, to save transforming every post
FOOTPRINT_INSET = 0.1  # pixels; well above the warp's error, so that a post it misses is never taken for a void
FOOTPRINT_PIXELS = 16


@dataclass(frozen=True)
class Dem:
    """A band of a raster, with what the user has said about it."""

    file: RasterFile
    band: int = 1
    crs_wkt: str = ""  # if empty, the file's own
    no_data: float | None = None  # for a file that declares none


def open_dem(dem: Dem) -> gdal.Dataset:
    """Open a raster that has the band, with a geotransform in place of any control points."""
    with gdal.config_option("GTIFF_DIRECT_IO", "YES"):  # skips the block cache where nothing is compressed
        dataset = dem.file.open()
    if not 1 <= dem.band <= dataset.RasterCount:
        raise FaultGridError(f"There is no band {dem.band}: the raster has {counted(dataset.RasterCount, 'band')}.")
    if dataset.GetRasterBand(dem.band).DataType in range(gdal.GDT_CInt16, gdal.GDT_CFloat64 + 1):
        raise FaultGridError(f"Band {dem.band} holds complex numbers. Choose a band of heights.")
    if dataset.GetGCPCount() and dataset.GetGeoTransform(can_return_null=True) is None:
        as_floats = {"outputType": gdal.GDT_Float32, "dstNodata": math.nan}
        return gdal.Warp("", dataset, format="VRT", resampleAlg="bilinear", **as_floats)
    return dataset


def metres_per_value(band: gdal.Band, crs_wkt: str, progress: Progress) -> float:
    """Return the factor that the raster's own unit, and any record that it holds depths, call for."""
    crs = osr.SpatialReference(crs_wkt)
    factor = METRES_PER_UNIT.get(band.GetUnitType().lower(), crs.GetTargetLinearUnits("VERT_CS") if crs_wkt else 1.0)
    is_declared = band.GetUnitType() or crs.IsCompound()
    if factor != 1 and is_declared:
        progress.info(f"The raster declares heights in units of {factor:.7g} m. They were converted to metres.")
    elif not is_declared and crs_wkt and not crs.IsGeographic() and crs.GetLinearUnits() != 1:
        progress.warn(
            f"The CRS's unit is the {crs.GetLinearUnitsName()}, but heights were taken as metres. "
            f"If they are in that unit too, set Z_FACTOR to {crs.GetLinearUnits():.7g}."
        )
    if is_depth := Meaning.of(band).is_depth:
        progress.info("The raster records that it holds depths. They were converted to heights.")
    return (factor if is_declared else 1.0) * (-1 if is_depth else 1)


def warp(
    dataset: gdal.Dataset,
    dem: Dem,
    placement: Placement,
    posts: Posts,
    pixel: tuple[float, float],
    path: Path,
    progress: Progress,
) -> gdal.Dataset:
    """Resample a band's raw values onto posts in a scratch file. Bilinear weights make no new peak or pit."""
    band, grid = dataset.GetRasterBand(dem.band), posts.grid
    has_mask = band.GetMaskFlags() & gdal.GMF_PER_DATASET
    mask = f"mask,{dem.band}" if has_mask else None
    placed = gdal.Translate("", dataset, format="VRT", bandList=[dem.band], maskBand=mask)
    placed.SetGeoTransform(placement.geotransform)
    placed.SetSpatialRef(placement.crs)
    no_data = band.GetNoDataValue() if band.GetNoDataValue() is not None else dem.no_data
    if no_data is None and not has_mask and band.DataType in (gdal.GDT_Float32, gdal.GDT_Float64):
        no_data = math.nan
    if no_data is not None and band.DataType == gdal.GDT_Float32:
        # The warp misses -999.9 as an .aux.xml file declares it, and needs it as the pixels hold it.
        no_data = stored(no_data) if abs(no_data) <= LARGEST_FLOAT32 else no_data
    # Left to itself, GDAL takes a rotation for a loss of resolution, and blurs.
    scale = min(1.0, math.sqrt(pixel[0] * pixel[1] / (grid.pixel_width * grid.pixel_height)))
    scales = [f"XSCALE={scale}", f"YSCALE={scale}"]
    warped = gdal.Warp(
        str(path),
        placed,
        **_onto(grid),
        format="GTiff",
        creationOptions=["TILED=YES", "BIGTIFF=IF_SAFER"],
        outputType=gdal.GDT_Float32,
        srcNodata=no_data,
        dstNodata=math.nan,
        resampleAlg="bilinear",
        errorThreshold=WARP_ERROR,
        warpOptions=[*scales, f"NUM_THREADS={progress.threads}", "OPTIMIZE_SIZE=YES"],
        callback=gdal_progress(progress),
    )
    if warped is None:
        raise FaultGridError(UNREADABLE)
    return warped


class Footprint:
    """Tells the posts that a warped raster covers from the empty corners round it."""

    def __init__(self, placement: Placement) -> None:
        size = np.array([placement.columns, placement.rows])
        corner = placement.to_map(*np.full((2, 1), FOOTPRINT_INSET))[0]
        sides = np.reshape(placement.geotransform, (2, 3))[:, 1:] * (size - 2 * FOOTPRINT_INSET) / FOOTPRINT_PIXELS
        self._sheet = gdal_array.OpenArray(np.ones((FOOTPRINT_PIXELS, FOOTPRINT_PIXELS), np.uint8))
        self._sheet.SetGeoTransform(np.column_stack([corner, sides]).ravel().tolist())
        self._sheet.SetSpatialRef(placement.crs)
        self._error = WARP_ERROR * FOOTPRINT_PIXELS / float(size.max())

    def covers(self, grid: Grid) -> Mask:
        """Return whether each node of a WGS 84 grid lies on the raster."""
        warped = gdal.Warp("", self._sheet, format="MEM", errorThreshold=self._error, **_onto(grid))
        return warped.ReadAsArray() > 0


class Heights:
    """Reads a band that lies on the posts, refuses what DED cannot hold, and keeps the range of what it has read."""

    def __init__(self, band: Band, grid: Grid) -> None:
        self._band, self.grid = band, grid
        self.lowest, self.highest = math.inf, -math.inf

    def read(self, window: Window) -> np.ndarray:
        """Return north-up metres: integers where the raster has them and no void, or else floats with NaN."""
        values = self._band.read_unconverted(window)
        self._check(values, window, np.fmin.reduce(values, None), np.fmax.reduce(values, None))
        return values

    def _check(self, values: np.ndarray, window: Window, lowest: np.generic, highest: np.generic) -> None:
        for extreme in (lowest, highest):
            height = extreme.item()
            if height < LOWEST - 0.5 or height >= HIGHEST + 0.5:
                where = self.grid.to_map(np.argwhere(values == extreme)[0][::-1] + window.origin)
                raise FaultGridError(
                    f"The height {height:g} at {place(where)} is outside DED's range, {LOWEST:,} to {HIGHEST:,} m. If "
                    "it marks missing data, set it as the raster's NoData value; otherwise scale with Z_FACTOR."
                )
            if not math.isnan(height):
                self.lowest, self.highest = min(self.lowest, height), max(self.highest, height)


def _onto(grid: Grid) -> dict[str, object]:
    return {"dstSRS": WGS84, "outputBounds": tuple(grid.extent), "width": grid.columns, "height": grid.rows}
