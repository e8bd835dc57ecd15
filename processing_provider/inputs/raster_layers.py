"""What QGIS knows of a raster layer that its file does not say."""

from __future__ import annotations

from qgis.core import QgsProviderRegistry, QgsRasterLayer

from ...algorithms.errors import FaultGridError
from ...algorithms.formats.raster_in import RasterFile


def gdal_source(layer: QgsRasterLayer) -> RasterFile:
    """Return how GDAL opens a layer, or refuse one that it cannot."""
    if layer.providerType() != "gdal":
        raise FaultGridError(f"{layer.name()} is not a raster that GDAL reads. Export it as a GeoTIFF first.")
    registry = QgsProviderRegistry.instance()
    parts = registry.decodeUri("gdal", layer.source())
    if not (options := parts.pop("openOptions", None)):
        return RasterFile(layer.source())
    return RasterFile(registry.encodeUri("gdal", parts), options)


def user_no_data(layer: QgsRasterLayer, band: int = 1) -> list[tuple[float, float]]:
    """Return the ranges of values that the user has added to a layer's NoData."""
    return [(values.min(), values.max()) for values in layer.dataProvider().userNoDataValues(band)]
