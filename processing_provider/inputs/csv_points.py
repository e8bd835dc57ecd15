"""Points from CSV files, read again as text.

QGIS passes over a row whose coordinates have a decimal comma or a space in them, and GDAL reads "1,250" as 1.25.
Neither says so.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

import numpy as np
from qgis.core import (  # type: ignore[attr-defined]  # the stubs lack QgsCsException
    QgsCoordinateTransform,
    QgsCsException,
    QgsProviderRegistry,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QUrl, QUrlQuery

from ...algorithms.core.arrays import Floats, Integers
from ...algorithms.core.messages import FaultGridError
from ...algorithms.core.progress import Progress
from ...algorithms.core.shapes import Points
from ...algorithms.io.typed_numbers import has_decimal_comma, parse_heights

ROWS_BETWEEN_CHECKS = 4096
INTERPRETING = ("xField", "yField", "zField", "mField", "geomType", "detectTypes", "field", "subset", "decimalPoint")
LINE_ENDS = {b"\r\n": "CR LF", b"\n": "LF", b"\r": "CR"}
_LINE_END, _QUOTED = re.compile(b"|".join(LINE_ENDS)), re.compile(rb'"[^"]*"|\0')  # UTF-16 pads with zeros
_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"(?:field_)?[-+]?\d+(?:[.,_]\d+)?")


class Delimited(NamedTuple):
    """How a layer of points was made from a text file."""

    name: str
    path: Path
    provider: str
    as_text: str  # the source of the same rows with nothing interpreted
    axes: list[str]  # the fields of x, y and any z
    decimal_comma: bool = False  # as the user declared it
    lines_before_rows: int = 1
    may_overflow: bool = False  # whether an unquoted decimal comma would start a new field


class Rows(NamedTuple):
    """The rows that hold anything. The points' ids index them."""

    points: Points
    ids: Integers
    columns: dict[str, list[str]]
    decimal_comma: bool


def describe(layer: QgsVectorLayer) -> Delimited | None:
    """Return how a layer was read, if it takes its coordinates from two columns of a text file."""
    if layer.providerType() == "delimitedtext":
        return _describe_text_layer(layer)
    return _describe_ogr_layer(layer) if layer.providerType() == "ogr" and layer.storageType() == "CSV" else None


def why_no_geometry(name: str, file: Delimited | None, progress: Progress) -> str:
    """Explain a table that was given where shapes are needed."""
    if file is None:
        return (
            f"{name} is a table with no geometry. Load it with Layer > Add Layer > Add Delimited Text Layer, and "
            "choose its X and Y fields and CRS. In a script, give a source such as "
            '"delimitedtext://file:///folder/wells.csv?delimiter=;&xField=x&yField=y".'
        )
    ids, columns = _read_text(file, progress)
    if not len(ids):
        return f"{name} has no rows below its header. Check that the right file was saved."
    x, y = (columns[axis][0] for axis in file.axes[:2])
    return (
        f'QGIS can read none of the coordinates in {name}, such as "{x}" and "{y}" in row {ids[0]}. For decimal '
        'commas, load it with "Decimal separator is comma" (decimalPoint=, in a script). Remove any digit grouping.'
    )


def is_plain(file: Delimited, points: Points) -> bool:
    """Return whether QGIS has plainly read every line in full, which spares reading a large file twice."""
    if any(_NUMBER.fullmatch(axis) and not re.fullmatch(r"field_\d{1,2}", axis) for axis in file.axes[:2]):
        raise FaultGridError(
            f'The first row of {file.name} was taken for field names, but holds a point: "{file.axes[0]}". '
            'Load it again with "First record has field names" off.'
        )
    if file.provider != "delimitedtext" or file.decimal_comma or file.may_overflow or not file.path.is_file():
        return False
    lines = len(file.path.read_bytes().rstrip().splitlines())
    return len(points) == lines - file.lines_before_rows and not (len(file.axes) > 2 and np.isnan(points.z).any())


def read_rows(file: Delimited, fields: Sequence[str], only: Integers | None, progress: Progress) -> Rows:
    """Read the points and some fields: of all rows, or of those that a filter or selection leaves."""
    ids, columns = _read_text(file, progress)
    if file.may_overflow:
        _refuse_overflow(file, ids, [*columns.values()][-1])
    x, y = (columns[axis] for axis in file.axes[:2])
    comma = file.decimal_comma or has_decimal_comma(x + y)
    is_placed = np.array([bool(_DIGIT.search(east) and _DIGIT.search(north)) for east, north in zip(x, y)], bool)
    if only is not None:
        _refuse_hidden_rows(file, ids, x, y, is_placed & ~np.isin(ids, only))
        rows = np.flatnonzero(np.isin(ids, only))
        ids, is_placed = ids[rows], is_placed[rows]
        columns = {name: [values[row] for row in rows] for name, values in columns.items()}
    rows = np.flatnonzero(is_placed)
    east, north, *height = (
        parse_heights([columns[axis][row] for row in rows], ids[rows], "row", axis, decimal_comma=comma, what=what)
        for axis, what in zip(file.axes, ("coordinate", "coordinate", "height"))
    )
    points = Points(np.column_stack([east, north]), height[0] if height else np.full(len(rows), np.nan), rows)
    return Rows(points, ids, {name: columns[name] for name in fields if name in columns}, comma)


def transformed(xy: Floats, transform: QgsCoordinateTransform) -> Floats:
    """Return points in another CRS; NaN for those that have no place in it."""
    if transform.isShortCircuited():
        return xy
    moved = np.full(xy.shape, np.nan)
    for row, (x, y) in enumerate(xy.tolist()):
        with suppress(QgsCsException):
            point = transform.transform(x, y)
            moved[row] = point.x(), point.y()
    return moved


def _describe_text_layer(layer: QgsVectorLayer) -> Delimited | None:
    names = layer.fields().names()
    url = QUrl.fromEncoded(layer.source().encode())
    query = QUrlQuery(url)
    option = {
        key: query.queryItemValue(key, QUrl.ComponentFormattingOption.FullyDecoded) for key, _ in query.queryItems()
    }
    spelling = {name.lower(): name for name in names}
    axes = [spelling.get(option.get(axis + "Field", "").lower(), "") for axis in "xyz"]
    if not all(axes[:2]) or _is_on(option.get("xyDms", "no")):
        return None
    for key in (*INTERPRETING, "watchFile", "spatialIndex", "subsetIndex"):
        query.removeAllQueryItems(key)
    query.addQueryItem("geomType", "none")
    query.addQueryItem("detectTypes", "no")
    url.setQuery(query)
    has_header = _is_on(option.get("useHeader", "yes"))
    return Delimited(
        layer.name(),
        Path(url.toLocalFile()),
        "delimitedtext",
        bytes(url.toEncoded()).decode(),
        [axis for axis in axes if axis],
        decimal_comma=option.get("decimalPoint") == ",",
        lines_before_rows=int(option.get("skipLines") or 0) + has_header,
        may_overflow=has_header and "," in option.get("delimiter", ",") and names[-1] == f"field_{len(names)}",
    )


def _describe_ogr_layer(layer: QgsVectorLayer) -> Delimited | None:
    names, parts = layer.fields().names(), QgsProviderRegistry.instance().decodeUri("ogr", layer.source())
    option = dict(text.partition("=")[::2] for text in parts.get("openOptions") or [])
    patterns = [option.get(f"{axis}_POSSIBLE_NAMES", "").lower().split(",") for axis in "XYZ"]
    axes = [next((name for name in names if any(fnmatch(name.lower(), one) for one in some)), "") for some in patterns]
    if not all(axes[:2]):
        return None
    kept = [f"{key}={value}" for key, value in option.items() if "POSSIBLE" not in key and "AUTODETECT" not in key]
    as_text = QgsProviderRegistry.instance().encodeUri("ogr", {**parts, "openOptions": kept, "subset": ""})
    return Delimited(layer.name(), Path(parts["path"]), "ogr", as_text, [axis for axis in axes if axis])


def _read_text(file: Delimited, progress: Progress) -> tuple[Integers, dict[str, list[str]]]:
    layer = QgsVectorLayer(file.as_text, file.name, file.provider, QgsVectorLayer.LayerOptions(False))
    names, ids, rows = layer.fields().names(), [], []
    if not set(file.axes) <= set(names):
        raise FaultGridError(f"{file.path} has changed or moved since it was loaded. Load it again.")
    for number, feature in enumerate(layer.getFeatures()):
        if number % ROWS_BETWEEN_CHECKS == 0:
            progress.check()
        row = [str(value).strip() if isinstance(value, (str, int, float)) else "" for value in feature.attributes()]
        if any(row):
            ids.append(feature.id())
            rows.append(row)
    if file.provider == "delimitedtext" and any("\n" in text or "\r" in text for row in rows for text in row):
        _refuse_mixed_line_ends(file)
    return np.array(ids, np.int64), {name: [row[index] for row in rows] for index, name in enumerate(names)}


def _refuse_mixed_line_ends(file: Delimited) -> None:
    """QGIS takes the first line's end for the only kind, and runs the other lines together."""
    ends = _LINE_END.findall(_QUOTED.sub(b"", file.path.read_bytes()))
    if line := next((number for number, end in enumerate(ends, 1) if end != ends[0]), None):
        raise FaultGridError(
            f"{file.name} has mixed line ends, so QGIS runs its rows together: line 1 ends in {LINE_ENDS[ends[0]]}, "
            f"and line {line} in {LINE_ENDS[ends[line - 1]]}. Save it with one kind of line end, and load it again."
        )


def _refuse_overflow(file: Delimited, ids: Integers, last_column: list[str]) -> None:
    for row, text in zip(ids, last_column):
        if _NUMBER.fullmatch(text):
            raise FaultGridError(
                f"Row {row} of {file.name} has more values than the header has names, as when a decimal comma splits "
                "a number in two. Save the file with semicolons between the values, or name every column."
            )


def _refuse_hidden_rows(file: Delimited, ids: Integers, x: list[str], y: list[str], is_absent: np.ndarray) -> None:
    """A row that QGIS could not place is absent whether or not the filter was meant to keep it."""
    for row in np.flatnonzero(is_absent) if file.provider == "delimitedtext" else []:
        try:
            for text in (x[row], y[row]):
                float(text.replace(",", ".") if file.decimal_comma else text)
        except ValueError:
            raise FaultGridError(
                f'QGIS cannot read the coordinates "{x[row]}" and "{y[row]}" in row {ids[row]} of {file.name}, so '
                'a filter or selection misses it. Load the file with "Decimal separator is comma", or ungroup digits.'
            ) from None


def _is_on(setting: str) -> bool:
    return not setting.lower().startswith("n")
