"""A whole vector layer from a file, read in batches instead of a feature at a time."""

from __future__ import annotations

from collections.abc import Sequence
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
        names = [layer.GetFIDColumn() or "OGC_FID", layer.GetGeometryColumn() or "wkb_geometry", *fields]
        batches = []
        for batch in layer.GetArrowStreamAsNumPy():
            progress.check()
            batches.append([batch[name].copy() for name in names])  # the next batch reuses the memory
        shares_encoding = dataset.GetDriver().ShortName != "ESRI Shapefile"  # there QGIS lets the user choose one
    if not batches:
        return None
    ids, geometries, *values = zip(*batches)
    try:
        columns = {name: _column(parts, "utf-8" if shares_encoding else "ascii") for name, parts in zip(fields, values)}
    except UnicodeDecodeError:
        return None
    return Features(np.concatenate(ids), _listed(geometries), columns)


def _is_plain(field: ogr.FieldDefn) -> bool:
    return field.GetType() in PLAIN_TYPES and field.GetSubType() == ogr.OFSTNone and not field.GetDomainName()


def _column(parts: Sequence[np.ndarray], encoding: str) -> Any:
    if parts[0].dtype.kind in "if":
        return _listed(parts) if any(map(np.ma.is_masked, parts)) else np.concatenate(list(map(np.asarray, parts)))
    values = _listed(parts)
    decoded = {value: value.decode(encoding) if isinstance(value, bytes) else value for value in set(values)}
    return list(map(decoded.__getitem__, values))


def _listed(parts: Sequence[np.ndarray]) -> list[Any]:
    values = []
    for part in parts:
        values += part.tolist()
    return values
