"""Builds small memory layers from coordinate lists, and writes and reads rasters as arrays.

Each builder takes one coordinate list a feature, and one keyword a field:

    line_layer([[(0, 0), (9, 0)], [(0, 5), (9, 5)]], height=[100, 110])

Coordinates are (x, y) or (x, y, z). `crs=None` makes a layer with no CRS.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from osgeo import gdal, gdal_array, osr
from qgis.core import QgsCoordinateReferenceSystem, QgsFeature, QgsField, QgsGeometry, QgsVectorLayer, QgsWkbTypes
from qgis.PyQt.QtCore import QMetaType

from ...scripts.profile import start_qgis

METRIC_CRS = "EPSG:32631"


def point_layer(points, crs=METRIC_CRS, **fields):
    return wkt_layer([_wkt("Point", [point]) for point in points], crs, kind="Point", **fields)


def line_layer(lines, crs=METRIC_CRS, **fields):
    return wkt_layer([_wkt("LineString", line) for line in lines], crs, kind="LineString", **fields)


def polygon_layer(rings, crs=METRIC_CRS, **fields):
    """One polygon a ring; open rings are closed."""
    closed = [ring if np.array_equal(ring[0], ring[-1]) else [*ring, ring[0]] for ring in rings]
    return wkt_layer([_wkt("Polygon", ring) for ring in closed], crs, kind="Polygon", **fields)


def wkt_layer(texts, crs=METRIC_CRS, *, kind="LineString", **fields):
    """A layer of any geometry, such as curves, parts or holes; None is a null one. `kind` types an empty layer."""
    start_qgis()
    geometries = [QgsGeometry.fromWkt(text or "") for text in texts]
    kinds = [QgsWkbTypes.displayString(geometry.wkbType()) for geometry in geometries if not geometry.isNull()]
    layer = QgsVectorLayer(kinds[0] if kinds else kind, "layer", "memory")
    layer.setCrs(QgsCoordinateReferenceSystem(crs or ""))
    columns = {name: [_plain(value) for value in values] for name, values in fields.items()}
    layer.dataProvider().addAttributes([QgsField(name, _field_type(values)) for name, values in columns.items()])
    layer.updateFields()
    for row, geometry in enumerate(geometries):
        feature = QgsFeature(layer.fields())
        feature.setGeometry(geometry)
        feature.setAttributes([values[row] for values in columns.values()])
        assert layer.dataProvider().addFeature(feature), layer.dataProvider().lastError()
    layer.updateExtents()
    return layer


class Raster(NamedTuple):
    """A band with NaN for NoData, and the coordinates of each pixel's centre; all three have one shape."""

    values: np.ndarray
    x: np.ndarray
    y: np.ndarray


def read_raster(path, band=1):
    with gdal.ExceptionMgr(), gdal.Open(str(path)) as dataset:
        values = dataset.GetRasterBand(band).ReadAsMaskedArray().astype(float).filled(np.nan)
        left, width, _, top, _, height = dataset.GetGeoTransform()
    rows, columns = np.indices(values.shape) + 0.5
    return Raster(values, left + columns * width, top + rows * height)


def save_raster(path, values, geotransform, crs="EPSG:4326", **band_settings):
    """Band settings are named as GDAL's setters are: NoDataValue, Scale, Offset, UnitType."""
    bands, (rows, columns) = len(values) if values.ndim == 3 else 1, values.shape[-2:]
    kind = gdal_array.NumericTypeCodeToGDALTypeCode(values.dtype)
    with gdal.ExceptionMgr(), gdal.GetDriverByName("GTiff").Create(str(path), columns, rows, bands, kind) as dataset:
        if geotransform:
            dataset.SetGeoTransform(geotransform)
        if crs:
            dataset.SetSpatialRef(reference(crs))
        for name, value in band_settings.items():
            getattr(dataset.GetRasterBand(1), f"Set{name}")(value)
        dataset.WriteArray(np.ascontiguousarray(values))
    return path


def reference(text):
    with osr.ExceptionMgr():
        crs = osr.SpatialReference()
        crs.SetFromUserInput(text)
    crs.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return crs


def features_of(output):
    """The features of a layer, or of a file."""
    return list((QgsVectorLayer(output) if isinstance(output, str) else output).getFeatures())


def _wkt(kind, vertices):
    text = ", ".join(" ".join(repr(float(number)) for number in vertex) for vertex in vertices)
    suffix = "Z" if len(vertices[0]) == 3 else ""
    return f"{kind}{suffix} (({text}))" if kind == "Polygon" else f"{kind}{suffix} ({text})"


def _plain(value):
    """QGIS refuses numpy scalars as attributes."""
    return value.item() if isinstance(value, np.generic) else value


def _field_type(values):
    if any(isinstance(value, str) for value in values):
        return QMetaType.Type.QString
    return QMetaType.Type.LongLong if all(isinstance(value, int) for value in values) else QMetaType.Type.Double
