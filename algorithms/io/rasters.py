"""Rasters in and out, in any format that GDAL knows."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from osgeo import gdal

from ..core.arrays import Floats, Mask
from ..core.grid import Grid, Window, metres_per_degree
from ..core.messages import FaultGridError
from ..core.progress import Progress

NO_DATA = -99999.0  # below any depth on Earth, in metres or feet, and exact in float32 and in text
NO_DATA_INT16 = -32768
LOWER_SHEET = "FAULTGRID_LOWER_SHEET"  # a metadata item
DEPTHS = "FAULTGRID_DEPTHS"  # an item of the band's metadata, "YES" where it holds depths
METRES_PER_UNIT = {
    **dict.fromkeys(["m", "metre", "metres", "meter", "meters"], 1.0),
    **dict.fromkeys(["ft", "foot", "feet", "international foot"], 0.3048),
    **dict.fromkeys(["us survey foot", "us survey feet", "foot_us", "ftus", "us-ft"], 1200 / 3937),
    "km": 1000.0,
    "cm": 0.01,
}
# Where several drivers claim an extension, the one that people mean by it.
# Not GS7BG for Surfer: GDAL 3.12.2 copies as many rows into it as the raster has columns.
USUAL_DRIVERS = {".tif": "GTiff", ".tiff": "GTiff", ".grd": "GSBG", ".nc": "netCDF", ".img": "HFA"}
WITHOUT_NO_DATA = ("FITS", "XYZ")

MAX_CELLS = 500_000_000  # the whole band is held in memory
UNREADABLE = "Cannot read some of the raster's pixels. If it is truncated, get a fresh copy."
UNPLACED = (0.0, 1.0, 0.0, 0.0, 0.0, 1.0)  # the geotransform of a raster that has none


@contextmanager
def gdal_errors(action: str, remedy: str) -> Iterator[None]:
    """Have GDAL raise errors, on this thread only, and pass them on as "Cannot <action>: <cause>. <remedy>"."""
    try:
        with gdal.ExceptionMgr(useExceptions=True):
            yield
    except (RecursionError, NotImplementedError):  # kinds of RuntimeError that are not GDAL's
        raise
    except RuntimeError as error:
        raise FaultGridError(f"Cannot {action}: {str(error).rstrip('. ')}. {remedy}") from error


class Meaning(NamedTuple):
    """What a band's values are, as far as that is known."""

    is_depth: bool = False
    unit: str = ""

    @classmethod
    def of(cls, band: gdal.Band) -> Meaning:
        return cls(band.GetMetadataItem(DEPTHS) == "YES", band.GetUnitType().strip())


class RasterWriter:
    """Takes a raster a window at a time. NaN becomes NoData; four bands of bytes are red, green, blue and alpha."""

    def __init__(self, dataset: gdal.Dataset) -> None:
        self._dataset = dataset

    def describe(self, description: str) -> None:
        """Say what the first band is."""
        self._dataset.GetRasterBand(1).SetDescription(description)

    def record(self, meaning: Meaning) -> None:
        """Say what the first band's values are, for later tools to obey."""
        band = self._dataset.GetRasterBand(1)
        if meaning.is_depth:
            band.SetMetadataItem(DEPTHS, "YES")
        if meaning.unit:
            band.SetUnitType(meaning.unit)

    def link_lower_sheet(self, own: Path, lower: Path) -> None:
        """Record where the lower sheet will lie, as seen from this raster's own final place."""
        try:
            way = os.path.relpath(lower, own.parent)
        except ValueError:  # on another drive
            way = str(lower)
        self._dataset.SetMetadataItem(LOWER_SHEET, Path(way).as_posix())

    def leave_empty(self) -> None:
        """Record statistics for a raster with no values, or GDAL prints an error when QGIS asks for them."""
        self._dataset.GetRasterBand(1).SetStatistics(0, 0, 0, 0)

    def write(self, window: Window, values: np.ndarray) -> None:
        """Write (rows, columns) or (bands, rows, columns) values."""
        if values.dtype.kind == "f":
            values = np.where(np.isnan(values), np.float32(NO_DATA), values)
        self._dataset.WriteArray(values, window.left, window.top)
        self._dataset.FlushCache()  # or GDAL holds up to 5 % of the machine's memory


@contextmanager
def writing_raster(
    path: Path,
    grid: Grid,
    crs_wkt: str,
    progress: Progress,
    *,
    as_bytes: bool = False,
    as_int16: bool = False,
    has_no_data: bool = True,
    bands: int = 1,
) -> Iterator[RasterWriter]:
    """Create a raster in the format that the path's extension names. The progress is that of any final conversion."""
    data_type = gdal.GDT_Byte if as_bytes else gdal.GDT_Int16 if as_int16 else gdal.GDT_Float32
    driver = _driver_for(path, gdal.GetDataTypeName(data_type))
    # Many formats can only be written as a copy of a finished raster.
    geotiff = path if driver.ShortName == "GTiff" else path.with_name(path.name + ".part.tif")
    options = ["BIGTIFF=IF_SAFER", *(["PHOTOMETRIC=RGB", "ALPHA=YES"] if bands == 4 else [])]
    with gdal_errors(f"write {path.name}", "Check the free space, or choose another format, such as .tif."):
        with gdal.GetDriverByName("GTiff").Create(
            str(geotiff), grid.columns, grid.rows, bands, data_type, options
        ) as dataset:
            dataset.SetGeoTransform(grid.geotransform)
            dataset.SetProjection(crs_wkt)
            if has_no_data and not as_bytes:
                dataset.GetRasterBand(1).SetNoDataValue(NO_DATA_INT16 if as_int16 else NO_DATA)
            yield RasterWriter(dataset)
            if geotiff != path:
                if (copy := driver.CreateCopy(str(path), dataset, callback=gdal_progress(progress))) is None:
                    raise RuntimeError("the driver gave no reason")
                copy.Close()
                _require_faithful(path, dataset, progress)
        if geotiff != path:
            gdal.GetDriverByName("GTiff").Delete(str(geotiff))


def write_raster(path: Path, grid: Grid, crs_wkt: str, values: Floats, progress: Progress) -> None:
    """Write a whole raster of heights."""
    with writing_raster(path, grid, crs_wkt, progress) as writer:
        writer.write(grid.window, values)


def gdal_progress(progress: Progress) -> object:
    """Return a callback through which GDAL moves the bar and hears of a cancellation."""

    def report(fraction: float, *_: object) -> bool:
        progress.show(progress.part(0, fraction).end)
        return not progress.is_cancelled()

    return report


def _require_faithful(path: Path, original: gdal.Dataset, progress: Progress) -> None:
    """Read a converted raster back, as some drivers misplace or garble one without a word."""
    with gdal.Open(str(path)) as copy:
        columns, rows, place = original.RasterXSize, original.RasterYSize, original.GetGeoTransform()
        corners = [(0, 0), (columns, rows)]
        found, wanted = (
            [gdal.ApplyGeoTransform(each, *xy) for xy in corners] for each in (copy.GetGeoTransform(), place)
        )
        if (copy.RasterXSize, copy.RasterYSize) != (columns, rows) or not np.allclose(found, wanted, 0, place[1] / 10):
            raise FaultGridError(f"The format of {path.name} does not keep this raster's place. Use .tif or .gpkg.")
        if original.RasterCount > 1:  # a picture, which may be compressed with loss
            return
        before, after = original.GetRasterBand(1), copy.GetRasterBand(1)
        for row in (0, rows // 2, rows - 1):
            values, copied = (band.ReadAsArray(0, row, columns, 1) for band in (before, after))
            if not np.isclose(copied, values, atol=1e-3)[values != before.GetNoDataValue()].all():
                raise FaultGridError(f"The format of {path.name} does not keep this raster's values. Use .tif.")
        if before.GetNoDataValue() is not None and copy.GetDriver().ShortName in WITHOUT_NO_DATA:
            progress.warn(f"{path.name} cannot mark NoData. Any empty cells hold {before.GetNoDataValue():g}.")


def _driver_for(path: Path, data_type: str) -> gdal.Driver:
    extension = path.suffix.lower()
    usual = [gdal.GetDriverByName(USUAL_DRIVERS[extension])] if extension in USUAL_DRIVERS else []
    for driver in filter(None, [*usual, *map(gdal.GetDriver, range(gdal.GetDriverCount()))]):
        facts = driver.GetMetadata()
        writes = "DCAP_RASTER" in facts and ("DCAP_CREATE" in facts or "DCAP_CREATECOPY" in facts)
        # A virtual raster would only point at the temporary file.
        if writes and extension[1:] in facts.get("DMD_EXTENSIONS", "").split() and driver.ShortName != "VRT":
            if data_type not in facts.get("DMD_CREATIONDATATYPES", data_type).split():
                raise FaultGridError(f"The format of {path.name} cannot hold {data_type} values. Use .tif or .gpkg.")
            return driver
    raise FaultGridError(f'GDAL writes no raster format with the extension of "{path.name}". Use .tif, .asc or .gpkg.')


class RasterFile(NamedTuple):
    """A raster as GDAL knows it."""

    path: str
    options: Sequence[str] = ()  # its open options, each as KEY=VALUE

    def open(self) -> gdal.Dataset:
        return gdal.OpenEx(self.path, gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR, open_options=list(self.options))


class Band:
    """A band of a raster, read north-up with its scale and offset applied."""

    def __init__(self, dataset: gdal.Dataset, number: int = 1, no_data: Sequence[tuple[float, float]] = ()) -> None:
        self._dataset, self._band = dataset, dataset.GetRasterBand(number)  # a band dies with its dataset
        self._no_data, self.is_double = no_data, self._band.DataType == gdal.GDT_Float64
        self.scale, self.offset = self._band.GetScale() or 1, self._band.GetOffset() or 0
        geotransform = dataset.GetGeoTransform()
        west, width, shear_x, north, shear_y, height = (0, 1, 0, 0, 0, -1) if geotransform == UNPLACED else geotransform
        self.is_rotated = bool(shear_x or shear_y or (geotransform == UNPLACED and dataset.GetGCPCount()))
        rows, columns = dataset.RasterYSize, dataset.RasterXSize
        west, north = min(west, west + columns * width), max(north, north + rows * height)
        self.grid = Grid(west, north, abs(width) or 1, abs(height) or 1, rows, columns)
        self._row_step, self._column_step = -1 if height > 0 else 1, -1 if width < 0 else 1

    def read(self, window: Window) -> Floats:
        """Return some of the heights, with NaN where there are none."""
        heights = np.ascontiguousarray(self.read_unconverted(window), float if self.is_double else np.float32)
        heights[np.isinf(heights)] = np.nan
        self._band.FlushCache()  # or GDAL holds up to 5 % of the machine's memory
        return heights

    def read_unconverted(self, window: Window) -> np.ndarray:
        """Return integers where the raster has them and no void, or else floats with NaN."""
        top = window.top if self._row_step > 0 else self.grid.rows - window.bottom
        left = window.left if self._column_step > 0 else self.grid.columns - window.right
        box = left, top, *window.shape[::-1]
        if (values := self._band.ReadAsArray(*box)) is None:  # reading a GeoTIFF directly, GDAL fails without a word
            raise FaultGridError(UNREADABLE)
        voids = [is_void for is_void in self._voids(values, box) if is_void.any()]
        if voids or (self.scale, self.offset) != (1, 0):
            values = values.astype(np.result_type(values.dtype, np.float32), copy=False)
            for is_void in voids:
                values[is_void] = np.nan
            with np.errstate(over="ignore"):  # what overflows is no height
                values *= self.scale
                values += self.offset
        return values[:: self._row_step, :: self._column_step]

    def _voids(self, values: np.ndarray, box: tuple[int, ...]) -> Iterator[Mask]:
        yield from ((values >= least) & (values <= greatest) for least, greatest in self._no_data)
        no_data = self._band.GetNoDataValue()
        if self._band.GetMaskFlags() & gdal.GMF_PER_DATASET:
            yield self._band.GetMaskBand().ReadAsArray(*box) == 0
        elif no_data is None or math.isnan(no_data):
            return
        elif values.dtype.kind == "f" and abs(no_data) > 1e30:
            yield values * math.copysign(1, no_data) > 1e30  # such values are often declared with few digits
        else:  # several times faster than GDAL's mask band, which reads the values again
            yield values == (int(no_data) if float(no_data).is_integer() and abs(no_data) < 2**63 else no_data)


@contextmanager
def reading_band(source: RasterFile, name: str, no_data: Sequence[tuple[float, float]] = ()) -> Iterator[Band]:
    """Open a raster. Values in the given ranges are NoData too."""
    with gdal_errors(f"read {name}", "Check the file, or export it as a GeoTIFF."), source.open() as dataset:
        if (band := Band(dataset, 1, no_data)).is_rotated:
            raise FaultGridError(f'{name} is a rotated raster. Make it north-up with "Warp (reproject)" first.')
        yield band


def read_heights(
    source: RasterFile, name: str, *, in_degrees: bool = False, no_data: Sequence[tuple[float, float]] = ()
) -> tuple[Grid, Floats]:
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
    return grid, heights


def linked_lower_sheet(source: RasterFile) -> Path | None:
    """Return the file of the lower sheet that was made with a raster, if it is still there."""
    with gdal_errors(f"read {source.path}", "Check the file."), source.open() as dataset:
        path = Path(source.path).parent / (dataset.GetMetadataItem(LOWER_SHEET) or "")
    return path if path.is_file() else None


def recorded_meaning(source: RasterFile) -> Meaning:
    """Return what a raster says that the values of its first band are."""
    with gdal_errors(f"read {source.path}", "Check the file."), source.open() as dataset:
        return Meaning.of(dataset.GetRasterBand(1))


def band_description(source: RasterFile) -> str:
    """Return what a raster says that its first band is."""
    with gdal_errors(f"read {source.path}", "Check the file."), source.open() as dataset:
        return str(dataset.GetRasterBand(1).GetDescription())
