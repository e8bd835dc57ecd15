"""A whole vector layer from a file, read in batches instead of a feature at a time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from osgeo import gdal, ogr

from ..arrays import Integers
from ..progress import Progress
from .raster import gdal_errors

DRIVERS = ("GPKG", "ESRI Shapefile", "FlatGeobuf")
PLAIN_TYPES = (ogr.OFTInteger, ogr.OFTInteger64, ogr.OFTReal, ogr.OFTString)


class Features(NamedTuple):
    """Features as columns. A NULL is None, and so is a missing geometry."""

    ids: Integers
    geometries: list[bytes]
    columns: dict[str, Any]  # a list, or an array of numbers with no NULL


def read_features(path: str, layer_name: str | int, fields: Sequence[str], progress: Progress) -> Features | None:
    """Read geometries as WKB, and some fields; None where a field holds what QGIS might read differently."""
    with gdal_errors(f"read {path}", "Check that the file is whole."), gdal.OpenEx(path, gdal.OF_VECTOR) as dataset:
        layer = dataset.GetLayer(layer_name)
        definitions = {field.GetName(): field for field in layer.schema}
        if not all(name in definitions and _is_plain(definitions[name]) for name in fields):
            return None
        layer.SetIgnoredFields([name for name in definitions if name not in fields])
        # For a shapefile, QGIS lets the user choose an encoding.
        encoding = "ascii" if dataset.GetDriver().ShortName == "ESRI Shapefile" else "utf-8"
        try:
            return read_batches(layer, fields, progress, lambda text: text.decode(encoding))
        except UnicodeDecodeError:
            return None


def count_features(path: Path) -> int:
    """Count the features in a file that has just been written."""
    with gdal_errors(f"write {path.name}", "Check the free space."), gdal.OpenEx(str(path), gdal.OF_VECTOR) as dataset:
        return sum(dataset.GetLayer(number).GetFeatureCount() for number in range(dataset.GetLayerCount()))


def read_batches(
    layer: ogr.Layer, fields: Sequence[str], progress: Progress, decode: Callable[[bytes], str]
) -> Features:
    """Read an open layer to its end."""
    ids, geometries = [np.empty(0, np.int64)], []
    parts: dict[str, list[np.ndarray]] = {name: [] for name in fields}
    for batch in layer.GetArrowStreamAsNumPy():
        progress.check()
        ids.append(batch[layer.GetFIDColumn() or "OGC_FID"].copy())  # the next batch reuses the memory
        stored = batch[layer.GetGeometryColumn() or "wkb_geometry"].tolist()
        geometries += [_little_endian(each) if each and each[0] == ogr.wkbXDR else each for each in stored]
        for name, column in parts.items():
            column.append(batch[name].copy())
    return Features(np.concatenate(ids), geometries, {name: _column(parts[name], decode) for name in parts})


def _little_endian(geometry: bytes) -> bytes:
    """A GeoPackage's geometry comes as it is stored, and GeoServer stores it big-endian."""
    return bytes(ogr.CreateGeometryFromWkb(geometry).ExportToIsoWkb(ogr.wkbNDR))


def _is_plain(field: ogr.FieldDefn) -> bool:
    return field.GetType() in PLAIN_TYPES and field.GetSubType() == ogr.OFSTNone and not field.GetDomainName()


def _column(parts: Sequence[np.ndarray], decode: Callable[[bytes], str]) -> Any:
    is_numeric = bool(parts) and parts[0].dtype.kind in "if"
    if is_numeric and not any(map(np.ma.is_masked, parts)):
        return np.concatenate(list(map(np.asarray, parts)))
    values = list(chain.from_iterable(part.tolist() for part in parts))
    if is_numeric:
        return values
    decoded = {value: decode(value) if isinstance(value, bytes) else value for value in set(values)}
    return list(map(decoded.__getitem__, values))
