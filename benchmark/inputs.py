"""A case as the files that each gridder reads best. Writing them is not timed."""

import struct

import numpy as np
from osgeo import gdal, ogr

from ..algorithms.core.shapes import Lines, Points
from ..algorithms.io.wkb import encode_lines, encode_points

NO_DATA = -99999
SAGA_DOUBLE = 10


def write_map(case, path, heights=None):
    """A GeoPackage as a user would have it, with the layers contours, points and faults."""
    contours, points, faults = case.contour_map.contours, case.contour_map.points, case.contour_map.faults
    are_polygons, heights = bool(faults.is_polygon.any()), contours.heights if heights is None else heights
    with ogr.GetDriverByName("GPKG").CreateDataSource(str(path)) as source:
        add_layer(source, "contours", encode_lines(contours), "height", heights)
        add_layer(source, "points", encode_points(points.xy), "height", points.z)
        add_layer(source, "faults", encode_lines(faults.lines, as_polygons=are_polygons), "name", faults.names)


def write_heights(heights, grid, path):
    """A plain GeoTIFF with no CRS."""
    with gdal.GetDriverByName("GTiff").Create(str(path), grid.columns, grid.rows, 1, gdal.GDT_Float32) as raster:
        raster.SetGeoTransform(grid.geotransform)
        raster.GetRasterBand(1).SetNoDataValue(NO_DATA)
        raster.WriteArray(np.nan_to_num(heights, nan=NO_DATA))


def write_doubles(case, path):
    """Bare x, y, z."""
    path.write_bytes(xyz_of(case).tobytes())


def write_point_cloud(case, path):
    """SAGA's own binary format."""
    fields = b"".join(struct.pack("<iic", SAGA_DOUBLE, 1, name) for name in (b"X", b"Y", b"Z"))
    path.write_bytes(b"SGPC01" + struct.pack("<ii", 24, 3) + fields + xyz_of(case).tobytes())


def write_vertices(case, path):
    """Every point as a vertex of one line, which GDAL reads far faster than a feature each."""
    table = xyz_of(case)
    line = Lines(table[:, :2], table[:, 2], np.array([0, len(table)]), np.zeros(1, int))
    with ogr.GetDriverByName("GPKG").CreateDataSource(str(path)) as source:
        add_layer(source, "vertices", encode_lines(line, with_z=True), "height", line.heights)


def write_line_files(case, path):
    """A folder with a text file for each contour and each fault."""
    path.mkdir()
    contours = case.contour_map.contours
    for number, (line, height) in enumerate(zip(contours, contours.heights)):
        np.savetxt(path / f"contour{number}", np.column_stack([line, np.full(len(line), height)]), "%.12g")
    for number, line in enumerate(case.contour_map.faults.lines):
        np.savetxt(path / f"fault{number}", line, "%.12g")


def write_burnt(case, path, map_path):
    """A raster with heights only in the cells that hold data."""
    grid = case.grid
    with gdal.GetDriverByName("GTiff").Create(str(path), grid.columns, grid.rows, 1, gdal.GDT_Float32) as raster:
        raster.SetGeoTransform(grid.geotransform)
        raster.GetRasterBand(1).SetNoDataValue(np.nan)
        raster.GetRasterBand(1).Fill(np.nan)
        with ogr.Open(str(map_path)) as source, gdal.quiet_errors():  # GDAL warns of the missing CRS
            for layer in source:
                if layer.GetName() != "faults":
                    gdal.RasterizeLayer(raster, [1], layer, options=["ATTRIBUTE=height"])


def xyz_of(case):
    points = Points.joined(case.contour_map.contours.vertices(), case.contour_map.points)
    return np.column_stack([points.xy, points.z]).astype("<f8")


def add_layer(source, name, geometries, field, values):
    if not geometries:
        return
    layer = source.CreateLayer(name, geom_type=ogr.CreateGeometryFromWkb(geometries[0]).GetGeometryType())
    layer.CreateField(ogr.FieldDefn(field, ogr.OFTReal if values.dtype.kind == "f" else ogr.OFTString))
    layer.StartTransaction()
    for geometry, value in zip(geometries, values.tolist()):
        feature = ogr.Feature(layer.GetLayerDefn())
        feature.SetGeometryDirectly(ogr.CreateGeometryFromWkb(geometry))
        feature.SetField(0, value)
        layer.CreateFeature(feature)
    layer.CommitTransaction()
