"""Maps whose true surface is known: generated ones, and contoured real grids."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from osgeo import gdal, ogr
from scipy import ndimage

from ..algorithms.core.arrays import offsets_of
from ..algorithms.core.grid import Grid
from ..algorithms.core.shapes import Points
from ..algorithms.faults.drawn import DrawnFaults
from ..algorithms.geometry.polygons import Cover, contains
from ..algorithms.gridding.contour_map import ContourMap
from ..algorithms.io.wkb import decode
from ..algorithms.synthetic import random_field
from ..test.support.maps import keep_vertices
from .inputs import NO_DATA

LEVEL_OFFSET = 0.37  # integer DEMs have many cells exactly on round levels


@dataclass(frozen=True)
class Case:
    contour_map: ContourMap
    grid: Grid
    truth: np.ndarray | None  # NaN where nothing is scored; None for a grid too large to hold
    interval: float
    offset: float = 0.0  # levels lie this far above the multiples of the interval

    def with_map(self, **changes):
        return replace(self, contour_map=replace(self.contour_map, **changes))


def generated(seed, cells, interval=10, **options):
    """A random field. Its contours get a vertex every pixel, since peers see only the vertices."""
    field = random_field(seed, **options)
    grid, drawn = _grid_of(field, cells), field.contour_map(interval=interval)
    drawn = replace(drawn, contours=drawn.contours.resampled(grid.pixel_width))
    return Case(drawn, grid, field.truth(grid).astype(np.float32), interval)


def scattered(seed, cells, count):
    """Points at random on a field without faults."""
    field = random_field(seed, faults=0)
    xy = np.random.default_rng(seed).uniform(field.extent[:2], field.extent[2:], (count, 2))
    grid, points = _grid_of(field, cells), Points(xy, field.height(xy), np.arange(count))
    return Case(ContourMap(points=points), grid, field.truth(grid).astype(np.float32), field.interval)


def terrain(path, pixel_size, interval, zoom=1, shape=None):
    """A DEM, with its cells taken as square, perhaps enlarged by cubic splines and mirrored to a larger shape."""
    truth, _ = read_raster(path)
    if zoom > 1:
        truth = ndimage.zoom(truth, zoom, mode="reflect", grid_mode=True)
    if shape:
        truth = np.pad(truth, [(0, more) for more in np.subtract(shape, truth.shape)], "symmetric")
    grid = Grid(0, len(truth) * pixel_size / zoom, pixel_size / zoom, pixel_size / zoom, *truth.shape)
    return Case(ContourMap(contours_of(truth, grid, interval)), grid, truth, interval, LEVEL_OFFSET)


def horizon(path, interval):
    """A horizon with its fault polygons, inside which nothing is contoured or scored."""
    truth, grid = read_raster(path)
    with ogr.Open(str(path.with_name(f"{path.stem}_faults.gpkg"))) as source:
        features = list(source.GetLayer())
        rings = decode([feature.geometry().ExportToIsoWkb(ogr.wkbNDR) for feature in features]).lines
        names = [features[number].items().get("fault", "") for number in rings.ids]
    contours = contours_of(truth, grid, interval).resampled(grid.pixel_width / 4)
    contours = keep_vertices(contours, ~contains(rings, contours.xy))
    truth[Cover(grid.in_cells(rings), grid.window).mask(grid.window)] = np.nan
    return Case(ContourMap(contours, faults=DrawnFaults.of(rings, names, True)), grid, truth, interval, LEVEL_OFFSET)


def on_finer_grid(case, cells):
    """The same map on about this many cells, without its truth."""
    grid, zoom = case.grid, (cells / case.grid.window.size) ** 0.5
    size, rows, columns = grid.pixel_width / zoom, round(grid.rows * zoom), round(grid.columns * zoom)
    return replace(case, grid=Grid(grid.west, grid.north, size, size, rows, columns), truth=None)


def in_pieces(case, count):
    """The same map with its contours cut into about this many lines."""
    contours = case.contour_map.contours
    pieces = np.maximum(np.round(contours.lengths * count / contours.lengths.sum()), 1).astype(int)
    line = np.repeat(np.arange(len(contours)), pieces)
    piece, size = np.arange(len(line)) - offsets_of(pieces)[line], (contours.lengths / pieces)[line]
    return case.with_map(contours=contours.stretches(line, piece * size, (piece + 1) * size))


def contours_of(heights, grid, interval):
    """Contour a grid as gdal_contour does."""
    with gdal.GetDriverByName("MEM").Create("", grid.columns, grid.rows, 1, gdal.GDT_Float64) as raster:
        raster.SetGeoTransform(grid.geotransform)
        raster.WriteArray(np.nan_to_num(heights, nan=NO_DATA))
        raster.GetRasterBand(1).SetNoDataValue(NO_DATA)
        with ogr.GetDriverByName("GPKG").CreateDataSource("/vsimem/contours.gpkg") as source:
            layer = source.CreateLayer("contours", geom_type=ogr.wkbLineString25D, options=["SPATIAL_INDEX=NO"])
            gdal.ContourGenerate(raster.GetRasterBand(1), interval, LEVEL_OFFSET, [], True, NO_DATA, layer, -1, -1)
            lines = decode([feature.geometry().ExportToIsoWkb(ogr.wkbNDR) for feature in layer]).lines
    gdal.Unlink("/vsimem/contours.gpkg")
    return lines


def read_raster(path):
    """Return float32 heights with NaN for NoData, and their grid."""
    with gdal.Open(str(path)) as raster:
        heights = raster.GetRasterBand(1).ReadAsMaskedArray().astype(np.float32).filled(np.nan)
        west, width, _, north, _, height = raster.GetGeoTransform()
    return heights, Grid(west, north, width, abs(height), *heights.shape)  # one of the terrains is south-up


def _grid_of(field, cells):
    return field.grid((field.extent.east - field.extent.west) / round(cells**0.5))
