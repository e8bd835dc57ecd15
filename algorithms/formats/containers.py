"""Files that hold several layers, and so more than the output that would replace them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from osgeo import gdal

from ..errors import FaultGridError, listing
from .raster import gdal_errors
from .staging import DATABASES

OTHER_CONTAINERS = (".gdb", ".xlsx", ".ods")
# A saved style describes a layer, and is no use without it.
HOUSEKEEPING = re.compile(r"(gpkg|gpkgext|rtree|sqlite)_|(layer_styles|geometry_columns|spatial_ref_sys)$")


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
