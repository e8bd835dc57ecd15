"""Arrays to vector layers."""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from qgis.core import (  # type: ignore[attr-defined]  # the stubs lack QgsProcessingException
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureSink,
    QgsFeatureSource,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsProcessingException,
    QgsProcessingFeatureSource,
    QgsProcessingOutputLayerDefinition,
    QgsProperty,
    QgsRemappingProxyFeatureSink,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QMetaType

from ...algorithms.core.arrays import Integers
from ...algorithms.core.messages import FaultGridError, listing
from ...algorithms.core.progress import Progress
from ...algorithms.core.shapes import Lines
from ...algorithms.io.vectors import count_features
from ...algorithms.io.wkb import encode_polygons
from ..call import Call, Style
from ..crs import intact
from .destinations import appends, destination_text, is_file_name, table_destination, table_in_file

Columns = Mapping[str, np.ndarray]  # numbers, with NaN for NULL; or text
FIELD_TYPES = {"f": QMetaType.Type.Double, "i": QMetaType.Type.LongLong, "b": QMetaType.Type.Bool}
FEATURES_AT_ONCE = 4096
SHAPEFILE_NAME_LENGTH = 10
REMEDY = "Check the free space, or choose another format, such as .gpkg."
# These report a failure on closing to nobody, but can be counted at once.
COUNTED_FORMATS = (".gpkg", ".sqlite", ".fgb", ".shp", ".gdb", ".xlsx", ".ods")


def write_features(
    call: Call,
    key: str,
    geometry_type: Qgis.WkbType,
    crs: QgsCoordinateReferenceSystem,
    geometries: Sequence[bytes] | None,
    columns: Columns,
    style: Style | None = None,
    fields: QgsFields | None = None,
) -> None:
    """Write a vector output, if it is wanted, from WKB (None for a plain table) and one array a field."""
    if not call.is_given(key):
        return
    fields = fields_for(columns) if fields is None else fields

    def write(value: object, progress: Progress) -> str:
        try:
            sink, destination = call.algorithm.parameterAsSink(
                {key: value}, key, call.context, fields, geometry_type, intact(crs)
            )
        except QgsProcessingException as error:
            raise FaultGridError(f"Cannot write {call.title(key)}. {error}. {REMEDY}") from error
        if sink is None:
            raise FaultGridError(call.algorithm.invalidSinkError(call.parameters, key))
        try:
            add_features(progress, sink, geometries, columns)
        finally:
            del sink  # closes the file, even while a traceback holds this frame
        return destination

    def write_unstaged(progress: Progress) -> None:
        call.results[key] = write(_as_processing_spells_it(call.parameters[key], typed), progress)
        call.style_when_loaded(call.results[key], style)

    typed = destination_text(call.parameters[key], call.context)
    if appends(call.parameters[key]) and (table := table_in_file(typed)):
        call.results[key] = "{}|layername={}".format(*table)
        call.do_last(partial(_append, call, key, crs, geometries, columns))
    elif is_file_name(typed) and not appends(call.parameters[key]):
        path = _stage(call, key, fields, style)
        write(_redirected(call.parameters[key], str(path), is_loaded=False), call.next_stretch())
        _require_whole(path, len(next(iter(columns.values()))))
    elif typed.startswith("memory:") or typed == "TEMPORARY_OUTPUT":
        write_unstaged(call.next_stretch())
    else:
        call.results[key] = typed
        call.do_last(partial(write_unstaged, Progress()))


def write_regions(
    call: Call, key: str, crs: QgsCoordinateReferenceSystem, rings: Lines, columns: Columns, style: Style
) -> None:
    """Write a multipolygon for each row of the columns, from the rings that have that row as their id."""
    from ...algorithms.geometry.coverage import shells_of

    shells = shells_of(rings)
    parts: list[list[bytes]] = [[] for _ in next(iter(columns.values()))]
    for row, polygon in zip(rings.ids[np.unique(shells)].tolist(), encode_polygons(rings, shells)):
        parts[row].append(polygon)
    kind = Qgis.WkbType.MultiPolygon
    geometries = [struct.pack("<BII", 1, int(kind), len(own)) + b"".join(own) for own in parts]
    write_features(call, key, kind, crs, geometries, columns, style)


def copy_features(
    call: Call, key: str, source: QgsFeatureSource, ids: Integers, added: Columns, style: Style, missing: str = ""
) -> None:
    """Copy an input's features with more columns, which replace any fields so named. `ids` has each row's feature.

    A feature with no row gets NULL for a number, and `missing` for a text.
    """
    if isinstance(source, QgsProcessingFeatureSource):  # as when they were read
        source.setInvalidGeometryCheck(Qgis.InvalidGeometryCheck.NoCheck)
    features, row_of = list(source.getFeatures()), {feature: row for row, feature in enumerate(ids.tolist())}
    rows = np.array([row_of.get(feature.id(), -1) for feature in features])
    filled = {
        name: np.append(each, missing if each.dtype.kind in "OU" else np.nan)[rows] for name, each in added.items()
    }
    columns, fields = with_fields_of(source, features, filled, is_copy=True)
    geometries = [feature.geometry().asWkb().data() for feature in features]
    write_features(call, key, source.wkbType(), source.sourceCrs(), geometries, columns, style, fields)


def with_fields_of(
    source: QgsFeatureSource, features: list[QgsFeature], added: dict[str, np.ndarray], *, is_copy: bool
) -> tuple[dict[str, np.ndarray], QgsFields]:
    """Put the fields of some of a layer's features before some new ones. Only a copy keeps `fid`, which is unique."""
    fields, columns = QgsFields(), {}
    for index, field in enumerate(source.fields().toList()):
        if field.name().lower() not in added and (is_copy or field.name().lower() != "fid"):
            fields.append(field)
            columns[field.name()] = np.fromiter((feature[index] for feature in features), object)
    fields.extend(fields_for(added))
    return columns | added, fields


def _append(
    call: Call, key: str, crs: QgsCoordinateReferenceSystem, geometries: Sequence[bytes] | None, columns: Columns
) -> None:
    """Add to a table in a file. Left to itself, QGIS 3.44 fails to open it, or leaves every field NULL."""
    layer, mapping = QgsVectorLayer(call.results[key], "", "ogr"), call.parameters[key].remappingDefinition()
    if not layer.isValid():
        raise FaultGridError(f"There is no layer {call.results[key]} to append to. Check its name.")
    mapping.setSourceCrs(intact(crs))
    mapping.setDestinationCrs(layer.crs())
    mapping.setDestinationFields(layer.fields())
    mapping.setDestinationWkbType(layer.wkbType())
    sink, expressions = QgsRemappingProxyFeatureSink(mapping, layer.dataProvider()), call.context.expressionContext()
    expressions.setFields(fields_for(columns))
    sink.setExpressionContext(expressions)
    sink.setTransformContext(call.context.transformContext())
    add_features(Progress(), sink, geometries, columns)


def _stage(call: Call, key: str, fields: QgsFields, style: Style | None) -> Path:
    """Return where to write a vector file."""
    name = call.results[key] = call.algorithm.parameterAsOutputLayer(call.parameters, key, call.context)
    if not QgsVectorFileWriter.driverForExtension(Path(name).suffix):
        loading = call.context.layersToLoadOnCompletion()
        call.results[key] += ".gpkg"  # as QGIS's own tools do
        call.context.setLayersToLoadOnCompletion(
            {call.results[key] if source == name else source: details for source, details in loading.items()}
        )
    name = call.results[key]
    cut = {field[:SHAPEFILE_NAME_LENGTH]: field for field in fields.names() if len(field) > SHAPEFILE_NAME_LENGTH}
    if cut and name.lower().endswith(".shp"):
        changes = listing(f"{whole} to {short}" for short, whole in cut.items())
        call.progress.warn(f"A shapefile shortens field names: {changes}. A .gpkg file keeps them.")
        style = partial(_style_with_aliases, cut, style)
    call.style_when_loaded(name, style)
    return call.stage(Path(name))


def _require_whole(path: Path, count: int) -> None:
    if not path.exists():  # QGIS chose a driver that adds an extension of its own
        raise FaultGridError(f'QGIS cannot write a layer named "{path.name}". End the name in .gpkg or .geojson.')
    if count and path.suffix.lower() in COUNTED_FORMATS and count_features(path) != count:
        raise FaultGridError(f"Not every feature of {path.name} could be written. {REMEDY}")


def _style_with_aliases(whole_names: dict[str, str], style: Style | None, layer: QgsVectorLayer) -> None:
    """Show shortened fields under their whole names, by which styles find them too."""
    for short, whole in whole_names.items():
        layer.setFieldAlias(layer.fields().lookupField(short), whole)
    if style:
        style(layer)


def _as_processing_spells_it(value: object, typed: str) -> object:
    """Processing reads "file|layername=..." as an input, but would take it for the name of a new file."""
    if typed.startswith("ogr:") or not (table := table_in_file(typed)):
        return value
    return _redirected(value, table_destination(*table), is_loaded=True)


def _redirected(value: object, destination: str, *, is_loaded: bool) -> QgsProcessingOutputLayerDefinition:
    """Return an output's value with another destination, but the same encoding and other settings."""
    if not isinstance(value, QgsProcessingOutputLayerDefinition):
        return QgsProcessingOutputLayerDefinition(destination)
    moved = QgsProcessingOutputLayerDefinition(value)
    moved.sink = QgsProperty.fromValue(destination)
    if not is_loaded:
        moved.destinationProject = None  # type: ignore[assignment]
    return moved


def fields_for(columns: Columns) -> QgsFields:
    """Describe columns as QGIS fields."""
    fields = QgsFields()
    for name, values in columns.items():
        fields.append(QgsField(name, FIELD_TYPES.get(values.dtype.kind, QMetaType.Type.QString)))
    return fields


def add_features(
    progress: Progress, sink: QgsFeatureSink, geometries: Sequence[bytes] | None, columns: Columns
) -> None:
    """Add a feature to a sink for each row of the columns."""
    values = list(columns.values())
    count = len(values[0]) if values else 0
    # The sink copies what it is given, so two sets of objects serve: one is filled while the other is written.
    fields, geometry = fields_for(columns), QgsGeometry()  # appending finds the values by their fields' names
    features = [QgsFeature(fields) for _ in range(min(count, 2 * FEATURES_AT_ONCE))]

    def filled(first: int) -> list[QgsFeature]:
        some = slice(first, first + FEATURES_AT_ONCE)
        batch = features[first % (2 * FEATURES_AT_ONCE) :][: min(FEATURES_AT_ONCE, max(count - first, 0))]
        for feature, row in zip(batch, map(list, zip(*(_as_attributes(column[some]) for column in values)))):
            feature.setAttributes(row)
        for feature, shape in zip(batch, [] if geometries is None else geometries[some]):
            geometry.fromWkb(shape)
            feature.setGeometry(geometry)
        return batch

    with ThreadPoolExecutor(1) as executor:
        coming = executor.submit(filled, 0)
        for first in range(0, count, FEATURES_AT_ONCE):
            progress.reach(first / count)
            batch, coming = coming.result(), executor.submit(filled, first + FEATURES_AT_ONCE)
            if not sink.addFeatures(batch, QgsFeatureSink.Flag.FastInsert):
                raise FaultGridError(f"Cannot write features: {sink.lastError()}. {REMEDY}")
    if not sink.flushBuffer():
        raise FaultGridError(f"Cannot write features: {sink.lastError()}. {REMEDY}")


def _as_attributes(values: np.ndarray) -> list[object]:
    attributes = values.astype(object)
    if values.dtype.kind == "f":
        attributes[np.isnan(values)] = None
    return attributes.tolist()
