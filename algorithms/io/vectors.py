"""Vector files through GDAL: a whole layer read in batches, and what else a file holds that would be lost."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from osgeo import gdal, ogr

from ..core.arrays import Integers
from ..core.messages import FaultGridError, listing
from ..core.progress import Progress
from .rasters import gdal_errors
from .staging import DATABASES

DRIVERS = ("GPKG", "ESRI Shapefile", "FlatGeobuf")
PLAIN_TYPES = (ogr.OFTInteger, ogr.OFTInteger64, ogr.OFTReal, ogr.OFTString)

OTHER_CONTAINERS = (".gdb", ".xlsx", ".ods")
# A saved style describes a layer, and is no use without it.
HOUSEKEEPING = re.compile(r"(gpkg|gpkgext|rtree|sqlite)_|(layer_styles|geometry_columns|spatial_ref_sys)$")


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


def require_no_other_layers(path: Path, own_layers: Iterable[str] = ()) -> None:
    """Refuse to replace a file that holds anything but the given layers, or one named after the file."""
    if path.suffix.lower() not in DATABASES + OTHER_CONTAINERS or not path.exists() or not path.stat().st_size:
        return
    own = set(map(_plain, [*own_layers, path.stem, path.name.partition(".")[0]]))
    if others := [name for name in _layer_names(path) if _plain(name) not in own]:
        raise FaultGridError(
            f"{path} holds other data, which would be lost: {listing(others)}. Choose a new file or, to add a vector "
            'layer to a GeoPackage, "Save to GeoPackage" with a layer name.'
        )


def _layer_names(path: Path) -> list[str]:
    remedy = "Delete it, or choose another name for the output."
    with (
        gdal_errors(f"tell what {path} holds", remedy),
        gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_RASTER) as dataset,
    ):
        if path.suffix.lower() not in DATABASES:
            return [dataset.GetLayer(number).GetName() for number in range(dataset.GetLayerCount())]
        # Rasters, saved projects and plain tables are not all among GDAL's layers.
        with dataset.ExecuteSQL("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')") as rows:
            return [row[0] for row in rows if not HOUSEKEEPING.match(row[0])]


def _plain(name: str) -> str:
    """Drop the differences that drivers make to a layer's name."""
    return re.sub(r"[\W_]", "", name).casefold()
