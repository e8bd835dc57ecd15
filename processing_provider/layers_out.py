"""Arrays to vector layers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsProcessingOutputLayerDefinition,
    QgsVectorFileWriter,
)
from qgis.PyQt.QtCore import QMetaType

from ..algorithms.errors import FaultGridError
from .call import Call, Style

Columns = Mapping[str, np.ndarray]  # numbers, with NaN for NULL; or text
FIELD_TYPES = {"f": QMetaType.Type.Double, "i": QMetaType.Type.LongLong, "b": QMetaType.Type.Bool}
FEATURES_AT_ONCE = 4096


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
    is_file = _is_plain_file(call, key)
    parameters = {key: str(call.output_file(key, style))} if is_file else call.parameters
    sink, destination = call.algorithm.parameterAsSink(parameters, key, call.context, fields, geometry_type, crs)
    if sink is None:
        raise FaultGridError(call.algorithm.invalidSinkError(call.parameters, key))
    if not is_file:
        call.results[key] = destination
        call.style_when_loaded(destination, style)
    try:
        add_features(call, sink, geometries, columns)
    finally:
        del sink  # closes the file, even while a traceback holds this frame


def fields_for(columns: Columns) -> QgsFields:
    """Describe columns as QGIS fields."""
    fields = QgsFields()
    for name, values in columns.items():
        fields.append(QgsField(name, FIELD_TYPES.get(values.dtype.kind, QMetaType.Type.QString)))
    return fields


def add_features(call: Call, sink: QgsFeatureSink, geometries: Sequence[bytes] | None, columns: Columns) -> None:
    """Add a feature to a sink for each row of the columns."""
    values = list(columns.values())
    count = len(values[0]) if values else 0
    # The sink copies what it is given, so the same objects serve every batch.
    features, geometry = [QgsFeature() for _ in range(min(count, FEATURES_AT_ONCE))], QgsGeometry()
    for first in range(0, count, FEATURES_AT_ONCE):
        call.progress.check()
        some, batch = slice(first, first + FEATURES_AT_ONCE), features[: count - first]
        for feature, row in zip(batch, map(list, zip(*(_as_attributes(column[some]) for column in values)))):
            feature.setAttributes(row)
        for feature, shape in zip(batch, [] if geometries is None else geometries[some]):
            geometry.fromWkb(shape)
            feature.setGeometry(geometry)
        if not sink.addFeatures(batch, QgsFeatureSink.Flag.FastInsert):
            raise FaultGridError(f"Cannot write features: {sink.lastError()}. Check the format and the free space.")
    if not sink.flushBuffer():
        raise FaultGridError(f"Cannot write features: {sink.lastError()}. Check the format and the free space.")


def _as_attributes(values: np.ndarray) -> list[object]:
    return (np.where(np.isnan(values), None, values) if values.dtype.kind == "f" else values).tolist()  # type: ignore[call-overload]


def _is_plain_file(call: Call, key: str) -> bool:
    """Tell a whole file, which can be staged, from a memory layer or a table in a database."""
    value = call.parameters[key]
    if isinstance(value, QgsProcessingOutputLayerDefinition):
        value = value.sink.valueAsString(call.context.expressionContext())[0]
    has_provider_prefix = str(value).find(":") > 1  # "memory:", "ogr:dbname=..."; not "C:"
    return not has_provider_prefix and bool(QgsVectorFileWriter.driverForExtension(Path(str(value)).suffix))
