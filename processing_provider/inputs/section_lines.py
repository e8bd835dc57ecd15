"""The lines to cut cross-sections along, and the well tops to show on them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import count, product
from string import ascii_uppercase

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem

from ...algorithms.core.messages import FaultGridError
from ...algorithms.core.shapes import Lines
from ...algorithms.framework.horizon import are_upside_down
from ...algorithms.io.file_names import told_apart
from ...algorithms.reports.section_figure import Tops
from ..call import Call
from .contour_map import read_points, well_names
from .horizons import ReadStack
from .layers import read_table, usual_field
from .units import metres_per_unit


def read_section_lines(call: Call, crs: QgsCoordinateReferenceSystem) -> tuple[Lines, np.ndarray]:
    """Read LINES, with a name for each part."""
    if (source := call.features("LINES")) is not None:
        field = usual_field(call, source, "NAME_FIELD", "name")
        if len((table := read_table(call, source, [field], crs)).lines):
            given = table.texts(field)[table.lines.ids].tolist()
            letters = (each for each in _letters() if each not in given)
            names = told_apart(name or next(letters) for name in given)
            return table.by_feature_id(table.lines), np.array(names, object)
    raise FaultGridError(f"{call.title('LINES')} holds no line. Draw one across the horizons.")


def _letters() -> Iterator[str]:
    return ("".join(letters) for size in count(1) for letters in product(ascii_uppercase, repeat=size))


def read_tops(call: Call, stack: ReadStack) -> Tops:
    """Read POINTS, whose values are taken as the first raster's are."""
    if (source := call.features("POINTS")) is None:
        return Tops(np.empty((0, 3)), np.empty(0, object), np.empty(0, np.int64))
    points, labels = read_points(call, source, stack.crs)
    z = points.z * stack.scales[0]
    if len(z) and are_upside_down(z, stack.horizons):
        call.progress.warn(
            f"The points' values have the other sign from {stack.horizons[0].name}'s, and are turned over."
        )
        z = -z
    numbers = {label: _horizon_of(label, stack) for label in set(labels)}
    horizons = np.array([numbers[label] for label in labels], np.int64)
    xyz = np.column_stack([points.xy * stack.horizons[0].grid.ground_scale, z])
    return Tops(xyz, well_names(call, source, points), horizons)


def _horizon_of(label: str, stack: ReadStack) -> int:
    """Return the horizon of a name, or else the only one whose name holds it; -1 if there is none."""
    wanted, *names = (
        re.sub(r"[\W_]", "", each.casefold()) for each in (label, *(each.name for each in stack.horizons))
    )
    holding = [number for number, name in enumerate(names) if wanted and wanted in name]
    return names.index(wanted) if wanted in names else holding[0] if len(holding) == 1 else -1


def read_reach(call: Call, stack: ReadStack) -> float | None:
    """Read MAX_DISTANCE, which the dialog gives in the unit of LINES, as a length on the ground."""
    reach, source = call.number("MAX_DISTANCE"), call.features("LINES")
    if reach is None or source is None or not source.sourceCrs().isValid():
        return reach
    return reach * metres_per_unit(source.sourceCrs()) / metres_per_unit(stack.crs)
