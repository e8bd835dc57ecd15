"""The layers that heights are assigned to and from."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsFeatureSource

from ...algorithms.contours.assign_heights import Clues
from ...algorithms.contours.labels import agreed
from ...algorithms.core.arrays import Floats
from ...algorithms.core.messages import FaultGridError, counted, listing
from ...algorithms.core.shapes import Lines, Points
from ...algorithms.faults.drawn import DrawnFaults
from ...algorithms.io.typed_numbers import is_null_marker, label_height
from ..call import Call
from .contour_map import read_faults
from .layers import Table, read_table, usual_field

INDEX = "index"
FLAGS = {"1": 1.0, "true": 1.0, "yes": 1.0, "0": 0.0, "false": 0.0, "no": 0.0, "": np.nan}


def read_input(call: Call) -> tuple[QgsFeatureSource, Table, Floats]:
    """Read INPUT with any field `index`, and the height that each of its rows already has, or NaN."""
    source = call.features("INPUT")
    if source is None or not source.featureCount():
        raise FaultGridError(f"{call.title('INPUT')} has no features. Check the layer, its filter and the selection.")
    field, horizon_field = usual_field(call, source, "HEIGHT_FIELD", "height"), usual_field(call, source, "", "horizon")
    index_field = INDEX if source.fields().lookupField(INDEX) >= 0 else ""
    table = read_table(call, source, [field, horizon_field, index_field], source.sourceCrs())
    if len(horizons := set(table.texts(horizon_field)) - {""}) > 1:
        raise FaultGridError(
            f"{source.sourceName()} holds several horizons: {listing(sorted(horizons))}. Filter or select one."
        )
    if field:
        given = table.numbers(field, "feature")
    else:
        shapes = Points.joined(table.lines.vertices(), table.points)
        given = agreed(shapes.ids, shapes.z, len(table.feature_ids))[0]
        given[given == 0] = np.nan  # what a drawing holds where it has no height
    return source, table, np.where(is_null_marker(given), np.nan, given)


def index_flags(table: Table) -> Floats | None:
    """Return whether each row is an index contour, or None if the field is missing or holds anything but flags."""
    words = [text.lower() for text in table.texts(INDEX)] if INDEX in table.columns else ["?"]
    return np.array([FLAGS[word] for word in words]) if set(words) <= set(FLAGS) else None


def read_clues(call: Call, crs: QgsCoordinateReferenceSystem, table: Table, given: Floats) -> Clues:
    """Read FAULTS, LABELS, TRANSECTS and INTERVAL."""
    faults, labels, transects = (call.features(key) for key in ("FAULTS", "LABELS", "TRANSECTS"))
    if labels is None and transects is None and np.isnan(given).all():
        ways = ", ".join(map(call.title, ("LABELS", "TRANSECTS")))
        raise FaultGridError(f"There is no height to start from. Give {ways} or {call.title('HEIGHT_FIELD')}.")
    if transects is not None and not call.number("INTERVAL"):
        raise FaultGridError(f"Transects need {call.title('INTERVAL')}. Give it, negative if they run downhill.")
    return Clues(
        DrawnFaults() if faults is None else read_faults(call, faults, crs)[0],
        Points() if labels is None else _read_labels(call, labels, crs),
        Lines() if transects is None else _read_transects(call, transects, crs),
        call.number("INTERVAL"),
        index_flags(table),
    )


def _read_labels(call: Call, source: QgsFeatureSource, crs: QgsCoordinateReferenceSystem) -> Points:
    field = usual_field(call, source, "LABEL_FIELD", "text") or usual_field(call, source, "LABEL_FIELD", "height")
    table = read_table(call, source, [field], crs)
    labels = table.points
    if field:
        texts = table.texts(field)[labels.ids]
        labels = replace(labels, z=np.array([label_height(text) for text in texts], float))
        if len(words := texts[np.isnan(labels.z) & (texts != "")]):
            shown = listing(f'"{word}"' for word in words)
            call.progress.warn(f"Left out {counted(len(words), 'label')} with no clear height: {shown}.")
    if np.isnan(labels.z).all() or not (field or labels.z.any()):
        raise FaultGridError(f"No label holds a height. Choose the field with them in {call.title('LABEL_FIELD')}.")
    return table.by_feature_id(labels.take(np.isfinite(labels.z)))


def _read_transects(call: Call, source: QgsFeatureSource, crs: QgsCoordinateReferenceSystem) -> Lines:
    field = usual_field(call, source, "START_FIELD", "start")
    table = read_table(call, source, [field], crs)
    starts = table.numbers(field, "transect") if field else np.full(len(table.feature_ids), np.nan)
    return table.by_feature_id(replace(table.lines, z=starts[table.lines.ids][table.lines.owner]))
