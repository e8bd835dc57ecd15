"""Vector layers to flat arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeatureRequest,
    QgsFeatureSource,
    QgsProcessingFeatureSource,
    QgsVariantUtils,
    QgsWkbTypes,
)

from ..algorithms.arrays import Floats, Integers, Mask
from ..algorithms.errors import FaultGridError, counted, listing
from ..algorithms.formats import wkb
from ..algorithms.grid import Shapes
from ..algorithms.heights import parse_heights
from ..algorithms.shapes import Lines, Points
from .call import Call

FEATURES_BETWEEN_CHECKS = 4096


@dataclass(frozen=True)
class Table:
    """A layer's shapes and some of its fields. The shapes' ids are rows: indices into `feature_ids` and columns."""

    points: Points
    lines: Lines
    is_ring: Mask
    feature_ids: Integers
    columns: dict[str, list[Any]]

    def texts(self, field: str) -> np.ndarray:
        """Return a field as trimmed text, "" for NULL; all "" if the field's name is empty."""
        values = self.columns[field] if field else [None] * len(self.feature_ids)
        return np.array([_as_text(value) for value in values], object)

    def numbers(self, field: str, noun: str) -> Floats:
        """Return a numeric or text field as numbers, NaN for NULL."""
        values = self.columns[field]
        if str not in set(map(type, values)):
            return np.array([value if type(value) in (int, float) else np.nan for value in values], float)
        return parse_heights(self.texts(field).tolist(), self.feature_ids, noun, field)

    def by_feature_id(self, shapes: Shapes) -> Shapes:
        """Return some of this table's shapes with the ids by which the user knows their features."""
        return replace(shapes, ids=self.feature_ids[shapes.ids])


def read_table(call: Call, source: QgsFeatureSource, fields: Sequence[str], crs: QgsCoordinateReferenceSystem) -> Table:
    """Read a layer's geometry in the given CRS, and the fields whose names are not empty."""
    indices = {name: _field_index(source, name) for name in fields if name}
    request = QgsFeatureRequest().setSubsetOfAttributes(list(indices.values()))
    if crs.isValid() and source.sourceCrs().isValid():
        request.setDestinationCrs(crs, call.context.transformContext())
    if isinstance(source, QgsProcessingFeatureSource):  # rings that touch themselves are no obstacle here
        source.setInvalidGeometryCheck(Qgis.InvalidGeometryCheck.NoCheck)
    may_curve = QgsWkbTypes.isCurvedType(source.wkbType()) or source.wkbType() == Qgis.WkbType.Unknown
    ids, geometries, rows = [], [], []
    for number, feature in enumerate(source.getFeatures(request)):
        if number % FEATURES_BETWEEN_CHECKS == 0:
            call.progress.check()
        geometry = feature.geometry()
        if may_curve:
            geometry.convertToStraightSegment()
        ids.append(feature.id())
        geometries.append(geometry.asWkb().data())
        rows.append(feature.attributes())
    columns = {name: [row[index] for row in rows] for name, index in indices.items()}
    table = Table(*wkb.decode(geometries), np.array(ids, np.int64), columns)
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
    points = table.points.take(np.isfinite(table.points.xy).all(axis=1))
    usable = np.isfinite(np.column_stack(table.lines.boxes)).all(axis=1)
    lines = table.lines.take(usable)
    placeless = np.ones(len(table.feature_ids), bool)
    placeless[points.ids] = placeless[lines.ids] = False
    if placeless.any():
        call.progress.warn(
            f"Skipped {counted(placeless.sum(), 'feature')} of {layer_name} with no usable geometry: "
            f"{listing(table.feature_ids[placeless].tolist())}."
        )
    return replace(table, points=points, lines=lines, is_ring=table.is_ring[usable])
