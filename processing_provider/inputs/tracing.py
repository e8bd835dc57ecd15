"""What tracing and joining read besides their main input."""

from __future__ import annotations

from qgis.core import QgsCoordinateReferenceSystem

from ...algorithms.core.messages import FaultGridError
from ...algorithms.core.shapes import Lines
from ..call import Call
from .layers import read_table


def read_outlines(call: Call, key: str, crs: QgsCoordinateReferenceSystem) -> Lines:
    """Read the lines or polygon rings of an optional layer."""
    if (source := call.features(key)) is None:
        return Lines()
    lines = read_table(call, source, [], crs).lines
    if key == "MASK" and not (len(lines) and lines.is_closed.all()):
        raise FaultGridError(f"{call.title(key)} holds no polygons. Draw one round the map, or leave it empty.")
    return lines


def read_colour(call: Call, key: str) -> tuple[int, int, int] | None:
    """Read an optional colour as red, green and blue."""
    colour = call.algorithm.parameterAsColor(call.parameters, key, call.context)
    return (colour.red(), colour.green(), colour.blue()) if colour.isValid() else None
