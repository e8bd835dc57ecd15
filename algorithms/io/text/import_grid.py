"""Reading a grid in whichever format it has."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats
from ...core.messages import FaultGridError, counted, listing
from ...core.progress import Progress
from ..typed_numbers import is_null_marker
from . import charisma, cps3, irap, irap_grid, openworks, zmap, zmap_grid
from .comments import stated_crs, stated_rotation, states_time
from .nodes import Lattice
from .north_up import NorthUp
from .source import HEAD, read_bytes, read_text

Reader = Callable[[Path, bytes, Progress], tuple[Lattice, Floats]]
TEXT_FORMATS: list[tuple[str, Callable[[bytes], bool], Reader]] = [
    ("ZMap+", zmap_grid.is_grid, zmap_grid.read_grid),
    ("CPS-3", cps3.is_grid, cps3.read_grid),
    ("IRAP classic", irap_grid.is_text, irap_grid.read_text_grid),
]
FORMATS = "ZMap+, IRAP classic or CPS-3"
_GDAL_GRID = re.compile(rb'\A\nDSAA|\A\n(?i:ncols)\s|\n#ROWS\s*\n[ "]*\d+[ "]*\n#')  # Surfer, Esri and GXF


class ImportedGrid(NamedTuple):
    """A grid, with what its file says about it."""

    raster: NorthUp
    format_title: str
    crs: str  # such as "EPSG:23031"; "" if the file names none
    least: float
    greatest: float


def read_grid(path: Path, progress: Progress) -> ImportedGrid:
    """Read a file. Its header is checked before the rest is read."""
    head = read_bytes(path, HEAD)
    if irap_grid.is_binary(head):
        title, (lattice, values), head = "IRAP binary", irap_grid.read_binary_grid(path, head, progress), b""
    else:
        if b"\0" in head:
            raise FaultGridError(
                f"{path.name} is binary or UTF-16, and not an IRAP binary grid. If QGIS does not open it as a raster "
                f"layer, export it as {FORMATS} in ASCII."
            )
        title, read = _text_format(path.name, head := read_text(path, HEAD))
        lattice, values = read(path, head, progress)
    if (is_marker := is_null_marker(values)).any():
        markers = listing(f"{value:.7g}" for value in np.unique(values[is_marker]))
        progress.warn(f"Took {counted(int(is_marker.sum()), 'node')} of {markers}, far from the rest, as NoData.")
        values[is_marker] = np.nan
    least, greatest = float(np.fmin.reduce(values, axis=None)), float(np.fmax.reduce(values, axis=None))
    if np.isnan(least):
        raise FaultGridError(f"Every node of {path.name} is null. Export a grid with values.")
    if states_time(head):
        progress.warn(f"{path.name} says that its values are time, not depth. Convert them before measuring anything.")
    if not lattice.degrees and (degrees := stated_rotation(head)) % 360:
        progress.warn(
            f"A comment in {path.name} gives a rotation of {degrees:g}°, which is not in its header and was not "
            "applied. If the grid lies wrongly, export it as IRAP classic."
        )
    raster = NorthUp(path.name, lattice, values)
    if raster.is_resampled:
        progress.info(
            f"The grid is rotated by {lattice.degrees:g}°, so its {lattice.columns:,} × {lattice.rows:,} nodes are "
            "interpolated to north-up pixels."
        )
    return ImportedGrid(raster, title, stated_crs(head), least, greatest)


def refuse_grid(path: Path) -> None:
    """Stop if a file that should hold lines is a grid, and say what reads it."""
    if irap_grid.is_binary(read_bytes(path, HEAD)):
        titles = ["IRAP binary"]
    else:
        _refuse_gdal_grid(path.name, head := read_text(path, HEAD))
        titles = [title for title, is_format, _ in TEXT_FORMATS if is_format(head)]
    if titles:
        raise FaultGridError(f'{path.name} is a grid, not lines. Read this {titles[0]} grid with "Import grid".')


def _text_format(file_name: str, head: bytes) -> tuple[str, Reader]:
    for title, is_format, read in TEXT_FORMATS:
        if is_format(head):
            return title, read
    _refuse_gdal_grid(file_name, head)
    tests = zmap.has_table, irap.has_ends, openworks.has_polygons, openworks.has_sticks, charisma.has_sticks
    if any(test(head) for test in tests):
        raise FaultGridError(f'{file_name} holds lines or points, not a grid. Read lines with "Import lines".')
    raise FaultGridError(
        f"{file_name} does not start as a {FORMATS} grid does: with an @ row that says GRID, with -996, or with "
        'FSASCI. Export it as one of those. For lines use "Import lines", and for points "Add Delimited Text Layer".'
    )


def _refuse_gdal_grid(file_name: str, head: bytes) -> None:
    if _GDAL_GRID.search(head):
        raise FaultGridError(f"{file_name} is a grid that QGIS opens as it is. Add it as a raster layer.")
