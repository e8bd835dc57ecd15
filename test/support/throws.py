"""Scoring measured throw against a generated field's truth, and a stack whose contact areas are known."""

import numpy as np
from scipy.spatial import KDTree

from ...algorithms.core.shapes import Lines
from .layers import line_layer
from .stacks import GRID, centres

TOLERANCE = 0.05  # of a fault's greatest true throw
THICKNESS, GREATEST, LENGTH = 30, 50, 600
RAMP_FAULT = [(503, 0), (503, LENGTH)]


def ramp(level):
    """A tilted horizon whose east side drops by nothing in the south and by GREATEST in the north."""
    x, y = centres(GRID)
    return level + 0.05 * x - 0.03 * y - (x > 503) * GREATEST * y / LENGTH


def field_layers(field, interval=None):
    """The inputs of buildmodel for a generated field."""
    maps = [field.contour_map(number, interval) for number in range(len(field.horizons))]

    def layer(parts, **fields):
        return line_layer(Lines.joined(*parts), horizon=np.repeat(field.horizons, list(map(len, parts))), **fields)

    west, south, east, north = field.extent
    contours, faults = [each.contours for each in maps], [each.faults for each in maps]
    return {
        "CONTOURS": layer(contours, height=np.concatenate([each.heights for each in contours])),
        "HEIGHT_FIELD": "height",
        "FAULTS": layer([each.lines for each in faults], name=np.concatenate([each.names for each in faults])),
        "EXTENT": f"{west},{east},{south},{north}",
    }


def columns_of(layer):
    """A point layer or table as one array a field, with NaN for NULL, and any places as "xy"."""
    rows = list(layer.getFeatures())
    columns = {
        field.name(): np.array([row[number] if row[number] != None else np.nan for row in rows])  # noqa: E711
        for number, field in enumerate(layer.fields())
    }
    if layer.isSpatial():
        columns["xy"] = np.array([tuple(row.geometry().asPoint()) for row in rows])
    return columns


def throw_errors(field, points, pixel_size):
    """For each fault and horizon, the error at even steps, as a share of the greatest throw; infinite if unmeasured."""
    errors = {}
    for fault in field.faults:
        for number, horizon in enumerate(field.horizons):
            xy, throw, _ = field.throw(fault.name, number)
            xy, throw = xy[~np.isnan(throw)], throw[~np.isnan(throw)]
            if len(throw):
                own = (points["fault"] == fault.name) & (points["horizon"] == horizon)
                apart, nearest = KDTree(points["xy"][own]).query(xy)
                measured = np.append(points["throw"][own], np.inf)[np.where(apart <= pixel_size, nearest, -1)]
                errors[fault.name, horizon] = np.abs(measured - throw) / np.abs(throw).max()
    return errors
