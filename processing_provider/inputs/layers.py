"""Vector layers to flat arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsFeatureRequest,
    QgsFeatureSource,
    QgsProcessingFeatureSource,
    QgsProviderRegistry,
    QgsVariantUtils,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ...algorithms.core.arrays import Floats, Integers, Mask
from ...algorithms.core.grid import Shapes
from ...algorithms.core.messages import FaultGridError, counted, listing
from ...algorithms.core.shapes import Lines, Points
from ...algorithms.io import vectors as vector
from ...algorithms.io import wkb
from ...algorithms.io.typed_numbers import parse_heights
from ..call import Call
from . import csv_points as delimited_in

FEATURES_BETWEEN_CHECKS = 4096
STORED = Qgis.FieldOrigin.Provider  # not joined, computed or being edited
MIXED_TYPES = (Qgis.WkbType.Unknown, Qgis.WkbType.GeometryCollection)


@dataclass(frozen=True)
class Table:
    """A layer's shapes and some of its fields. The shapes' ids are rows: indices into `feature_ids` and columns."""

    points: Points
    lines: Lines
    is_ring: Mask
    feature_ids: Integers
    columns: dict[str, Any]  # a list, or an array of numbers
    decimal_comma: bool = False  # whether the file is known to use one

    def texts(self, field: str) -> np.ndarray:
        """Return a field as trimmed text, "" for NULL; all "" if the field's name is empty."""
        if not field:
            return np.full(len(self.feature_ids), "", object)
        values = self.columns[field]
        values = values.tolist() if isinstance(values, np.ndarray) else values
        return np.array([value.strip() if type(value) is str else _as_text(value) for value in values], object)

    def numbers(self, field: str, noun: str) -> Floats:
        """Return a numeric or text field as numbers, NaN for NULL."""
        values = self.columns[field]
        if isinstance(values, np.ndarray):
            return values.astype(float)
        if str not in set(map(type, values)):
            return np.array([value if isinstance(value, (int, float)) else np.nan for value in values], float)
        texts = np.where(self.is_placed, self.texts(field), "")  # a row of units or totals has no place
        return parse_heights(texts.tolist(), self.feature_ids, noun, field, decimal_comma=self.decimal_comma)

    @property
    def is_placed(self) -> Mask:
        """Whether each row has a shape."""
        is_placed = np.zeros(len(self.feature_ids), bool)
        is_placed[self.points.ids] = is_placed[self.lines.ids] = True
        return is_placed

    def by_feature_id(self, shapes: Shapes) -> Shapes:
        """Return some of this table's shapes with the ids by which the user knows their features."""
        return replace(shapes, ids=self.feature_ids[shapes.ids])


def read_table(call: Call, source: QgsFeatureSource, fields: Sequence[str], crs: QgsCoordinateReferenceSystem) -> Table:
    """Read a layer's geometry in the given CRS, and the fields whose names are not empty."""
    layer, is_whole = call.layer_behind(source)
    file = None if layer is None else delimited_in.describe(layer)
    if source.wkbType() == Qgis.WkbType.NoGeometry:
        raise FaultGridError(delimited_in.why_no_geometry(source.sourceName(), file, call.progress))
    indices = {name: _field_index(source, name) for name in fields if name}
    transform = QgsCoordinateTransform(source.sourceCrs(), crs, call.context.transformContext())
    is_whole = is_whole and all(layer.fields().fieldOrigin(index) == STORED for index in indices.values())
    features = None
    if layer is not None and is_whole and transform.isShortCircuited():
        features = _read_in_batches(call, layer, indices)
    ids, geometries, columns = features or _read_one_by_one(call, source, indices, crs)
    table = Table(*wkb.decode(geometries), ids, columns)
    if file and not delimited_in.is_plain(file, table.points):
        names = {name: source.fields().at(index).name() for name, index in indices.items()}
        table = _read_as_text(call, file, table, names, transform, is_whole=is_whole)
    return _without_placeless(table, source.sourceName(), call)


def usual_field(call: Call, source: QgsFeatureSource, key: str, usual_name: str) -> str:
    """Return the field chosen for a parameter, or else the layer's field of the usual name, or else ""."""
    if call.is_given(key):
        return call.text(key)
    for name in source.fields().names():
        if name.lower() == usual_name:
            call.progress.info(f'Using the field "{name}" of {source.sourceName()}.')
            return name
    return ""


def _read_in_batches(call: Call, layer: QgsVectorLayer, indices: dict[str, int]) -> vector.Features | None:
    """Read a layer straight from its file, unless QGIS would do anything to it on the way."""
    if layer.providerType() != "ogr" or layer.storageType() not in vector.DRIVERS or _may_curve(layer):
        return None
    parts = QgsProviderRegistry.instance().decodeUri("ogr", layer.source())
    parts = {key: value for key, value in parts.items() if _as_text(value)}
    if not set(parts) <= {"path", "layerName", "layerId"}:
        return None
    names = {name: layer.fields().at(index).name() for name, index in indices.items()}
    which = parts.get("layerName", parts.get("layerId", 0))
    features = vector.read_features(parts["path"], which, list(names.values()), call.progress)
    return features and features._replace(columns={name: features.columns[names[name]] for name in names})


def _read_one_by_one(
    call: Call, source: QgsFeatureSource, indices: dict[str, int], crs: QgsCoordinateReferenceSystem
) -> vector.Features:
    request = QgsFeatureRequest().setSubsetOfAttributes(list(indices.values()))
    if crs.isValid() and source.sourceCrs().isValid():
        request.setDestinationCrs(crs, call.context.transformContext())
    if isinstance(source, QgsProcessingFeatureSource):  # rings that touch themselves are no obstacle here
        source.setInvalidGeometryCheck(Qgis.InvalidGeometryCheck.NoCheck)
    may_curve = _may_curve(source)
    ids, geometries = [], []
    columns: dict[str, list[Any]] = {name: [] for name in indices}
    wanted = [(columns[name].append, index) for name, index in indices.items()]
    for number, feature in enumerate(source.getFeatures(request)):
        if number % FEATURES_BETWEEN_CHECKS == 0:
            call.progress.check()
        geometry = feature.geometry()
        if may_curve:
            geometry.convertToStraightSegment()
        ids.append(feature.id())
        geometries.append(geometry.asWkb().data())
        for append, index in wanted:
            append(feature[index])
    return vector.Features(np.array(ids, np.int64), geometries, columns)


def _read_as_text(
    call: Call,
    file: delimited_in.Delimited,
    shown: Table,
    names: dict[str, str],
    transform: QgsCoordinateTransform,
    *,
    is_whole: bool,
) -> Table:
    """Read a CSV file again. `shown` is what QGIS made of it, and supplies any joined or virtual fields."""
    rows = delimited_in.read_rows(file, list(names.values()), None if is_whole else shown.feature_ids, call.progress)
    if len(unseen := np.setdiff1d(rows.ids[rows.points.ids], shown.feature_ids)):
        call.progress.info(
            f"Also using {counted(len(unseen), 'row')} of {file.name} that QGIS does not show, because of decimal "
            f"commas or grouped digits in the coordinates: {listing(unseen.tolist())}."
        )
    columns = {}
    for name, stored in names.items():
        by_id = {} if stored in rows.columns else dict(zip(shown.feature_ids.tolist(), shown.columns[name]))
        columns[name] = rows.columns[stored] if stored in rows.columns else [by_id[row] for row in rows.ids.tolist()]
    points = replace(rows.points, xy=delimited_in.transformed(rows.points.xy, transform))
    return Table(points, Lines(), np.empty(0, bool), rows.ids, columns, rows.decimal_comma)


def _may_curve(source: QgsFeatureSource) -> bool:
    return QgsWkbTypes.isCurvedType(source.wkbType()) or QgsWkbTypes.flatType(source.wkbType()) in MIXED_TYPES


def _field_index(source: QgsFeatureSource, name: str) -> int:
    index = source.fields().lookupField(name)
    if index < 0:
        known = listing(f'"{field}"' for field in source.fields().names()) or "none"
        raise FaultGridError(f'{source.sourceName()} has no field "{name}". Its fields are: {known}.')
    return index


def _as_text(value: object) -> str:
    if value is None or (not isinstance(value, str) and QgsVariantUtils.isNull(value)):
        return ""
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()


def _without_placeless(table: Table, layer_name: str, call: Call) -> Table:
    if not np.isfinite(table.points.xy).all():
        table = replace(table, points=table.points.take(np.isfinite(table.points.xy).all(axis=1)))
    if not np.isfinite(table.lines.xy).all():
        usable = np.isfinite(np.column_stack(table.lines.boxes)).all(axis=1)
        table = replace(table, lines=table.lines.take(usable), is_ring=table.is_ring[usable])
    placeless = table.feature_ids[~table.is_placed]
    if len(placeless) and len(placeless) == len(table.feature_ids):
        raise FaultGridError(
            f"No feature of {layer_name} has a usable geometry. Check the layer's CRS and, if it was made from a "
            "table, that its X and Y fields are numbers without decimal commas."
        )
    if len(placeless):
        call.progress.warn(
            f"Skipped {counted(len(placeless), 'feature')} of {layer_name} with no usable geometry (coordinates "
            f"missing, not numbers, or outside the CRS): {listing(placeless.tolist())}."
        )
    return table
