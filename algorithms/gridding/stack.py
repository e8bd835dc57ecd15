"""Gridding several horizons on one grid."""

from __future__ import annotations

from dataclasses import replace

from ..contour_map import ContourMap
from ..errors import FaultGridError
from ..grid import Grid, Surface
from ..progress import Progress
from .surface import Settings, grid_surface


def grid_stack(maps: dict[str, ContourMap], grid: Grid, progress: Progress) -> dict[str, Surface]:
    """Grid each horizon from its own map. Every message names its horizon."""
    surfaces = {}
    for number, (name, contour_map) in enumerate(maps.items()):
        part = progress.part(number / len(maps), (number + 1) / len(maps))
        try:
            surfaces[name] = grid_surface(contour_map, grid, Settings(), _about(name, part))
        except FaultGridError as error:
            raise FaultGridError(f"{name}: {error}") from error
    return surfaces


def _about(name: str, progress: Progress) -> Progress:
    return replace(
        progress,
        info=lambda text: progress.info(f"{name}: {text}"),
        warn=lambda text: progress.warn(f"{name}: {text}"),
    )
