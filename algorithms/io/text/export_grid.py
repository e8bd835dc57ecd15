"""Writing a grid, and its faults beside it, in the format that a file's extension names."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from ...core.messages import FaultGridError, listing
from ...core.progress import Progress
from ...core.shapes import Lines
from ..typed_numbers import is_null_marker
from . import irap, zmap
from .columns import Values

LARGEST_COORDINATE = 1e12  # leaves decimals in a field of 15 digits


class Format(NamedTuple):
    """A grid format with its line format."""

    title: str
    write_grid: Callable[[BinaryIO, Values, str, Progress], None]
    write_lines: Callable[[BinaryIO, Lines, np.ndarray, str], None]
    is_own_lines: Callable[[bytes], bool]
    lines_extension: str  # empty for the grid's own
    has_names: bool


ZMAP = Format("ZMap+", zmap.write_grid, zmap.write_lines, zmap.is_own_lines, "", has_names=True)
IRAP = Format("IRAP classic", irap.write_grid, irap.write_lines, irap.is_own_lines, ".pol", has_names=False)
FORMATS = {".zmap": ZMAP, ".dat": ZMAP, ".fgr": IRAP, ".irap": IRAP}


def format_for(path: Path) -> Format:
    """Return the format that a file's extension names."""
    if path.suffix.lower() not in FORMATS:
        raise FaultGridError(
            f'"{path.name}" names no grid format of this tool. End it in .zmap or .dat for ZMap+, or in .fgr or .irap '
            'for IRAP classic. For Surfer and other formats, use "Translate (convert format)".'
        )
    return FORMATS[path.suffix.lower()]


def faults_path(grid_path: Path) -> Path:
    """Return where a grid's faults go. The user never typed this name, so only an earlier export may be replaced."""
    chosen = format_for(grid_path)
    path = grid_path.with_name(f"{grid_path.stem}_faults{chosen.lines_extension or grid_path.suffix}")
    if path.exists() and not (path.is_file() and chosen.is_own_lines(path.read_bytes())):
        raise FaultGridError(
            f"The faults would replace {path}, which FaultGrid did not write. Move it, or give the grid another name."
        )
    return path


def write_faults(path: Path, chosen: Format, lines: Lines, names: np.ndarray, note: str, *, negate: bool) -> None:
    """Write lines and rings with their names and heights, or at 0 if they have none."""
    z = np.where(is_null_marker(lines.z), np.nan, -lines.z if negate else lines.z)
    has_heights = np.bincount(lines.owner, ~np.isnan(z), len(lines)) > 0
    z[~has_heights[lines.owner]] = 0  # readers may drop a vertex whose z is null
    is_far = (np.abs(np.column_stack([lines.xy, z])) >= LARGEST_COORDINATE).any(axis=1)
    if is_far.any():
        raise FaultGridError(
            f"These faults have a coordinate beyond ±{LARGEST_COORDINATE:g}: "
            f"{listing(lines.ids[lines.owner[is_far]].tolist())}. Remove the stray vertices."
        )
    with path.open("wb") as file:
        chosen.write_lines(file, replace(lines, z=z), names, note)
