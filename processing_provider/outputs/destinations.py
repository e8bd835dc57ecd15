"""What an output's value names, and the layers that already stand there."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsDataSourceUri,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProperty,
    QgsProviderRegistry,
)


def destination_text(value: object, context: QgsProcessingContext) -> str:
    """Return an output's value as it was typed."""
    if isinstance(value, QgsProcessingOutputLayerDefinition):
        value = value.sink
    return value.valueAsString(context.expressionContext())[0] if isinstance(value, QgsProperty) else str(value)


def appends(value: object) -> bool:
    """Return whether an output is set to "Append to layer"."""
    return isinstance(value, QgsProcessingOutputLayerDefinition) and value.useRemapping()


def is_file_name(destination: str) -> bool:
    """Tell a whole file, which can be staged, from a temporary layer or a table in a database."""
    has_provider_prefix = destination.find(":") > 1  # "memory:", "ogr:dbname=..."; not "C:"
    return not (has_provider_prefix or destination == "TEMPORARY_OUTPUT" or "|layername=" in destination)


def table_in_file(destination: str) -> tuple[Path, str] | None:
    """Return the file and the name of a layer given as "ogr:dbname=... table=..." or "file|layername=..."."""
    if destination.startswith("ogr:"):
        address = QgsDataSourceUri(destination.removeprefix("ogr:"))
        return (Path(address.database()), address.table()) if address.database() else None
    file, _, table = destination.partition("|layername=")
    return (Path(file), table) if table else None


def table_destination(file: Path, table: str) -> str:
    """Spell a layer in a file as Processing needs it."""
    address = QgsDataSourceUri()
    address.setDatabase(str(file))
    address.setDataSource("", table, "geom")
    return f"ogr:{address.uri()}"


def file_of(layer: QgsMapLayer) -> str:
    """Return the file that a layer is read from, or ""."""
    return _source_parts(layer).get("path") or ""


def is_stored_in(layer: QgsMapLayer, file: Path, table: str = "") -> bool:
    """Return whether a layer is read from a file and, if one is named, from that table of it."""
    own = Path(file_of(layer))
    if not (own.is_file() and file.is_file() and file.samefile(own)):
        return False
    if not table:
        return True
    # A source that names no layer opens the first.
    sublayers = [] if _source_parts(layer).get("layerName") else layer.dataProvider().subLayers()
    name = sublayers[0].split(layer.dataProvider().sublayerSeparator())[1] if sublayers else ""
    return table.casefold() == (name or _source_parts(layer).get("layerName") or "").casefold()


def _source_parts(layer: QgsMapLayer) -> dict[str, str]:
    return QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
