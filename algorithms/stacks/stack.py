"""Gridding several horizons on one grid, in an order that is found from their data."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..core.arrays import Floats
from ..core.grid import Grid
from ..core.messages import FaultGridError
from ..core.progress import Progress
from ..core.shapes import Points
from ..gridding.contour_map import ContourMap
from ..gridding.pipeline import Settings, grid_surface
from .conform import choose_leader, follow, may_follow
from .doubled import keep_sheets_in_order
from .member import Evidence, Member

SAMPLES_COMPARED = 2000  # of a horizon's data, to find its place in the order
DRAFT_CELLS = 250_000  # of the surfaces that stand in beyond the grid


@dataclass(frozen=True)
class Rules:
    """How horizons bear on each other."""

    conform: bool = True  # whether one known only from wells follows a neighbour
    keep_order: bool = True
    min_thickness: float = 0.0


def grid_stack(maps: dict[str, ContourMap], grid: Grid, rules: Rules, progress: Progress) -> list[Member]:
    """Grid the horizons, and list them from the greatest values down. Every message names its horizon."""
    members = _Builder(maps, grid, rules, progress.part(0, 0.85)).build()
    keep_sheets_in_order(members, rules.min_thickness, progress.part(0.85, 1), may_move=rules.keep_order)
    return members


def misties(members: list[Member]) -> tuple[Points, Floats, np.ndarray]:
    """Return every horizon's points, the model's height at each, and its horizon's name."""
    tops = [member.contour_map.points for member in members]
    model = [each.heights_nearest(each.surface.grid.to_cells(own.xy), own.z) for each, own in zip(members, tops)]
    names = np.array([member.name for member in members], object).repeat([len(own) for own in tops])
    return Points.joined(*tops), np.concatenate(model), names


@dataclass(frozen=True)
class _Builder:
    """Grids from the best-mapped horizon to the worst, placing each among those that are done."""

    maps: dict[str, ContourMap]
    grid: Grid
    rules: Rules
    progress: Progress
    is_draft: bool = False

    def build(self) -> list[Member]:
        evidence = {name: Evidence.of(contour_map, self.grid) for name, contour_map in self.maps.items()}
        ranked = sorted(evidence, key=lambda name: -len(evidence[name]))
        members: list[Member] = []
        for number, name in enumerate(ranked):
            progress = _about(name, self.progress.part(number / len(ranked), (number + 1) / len(ranked)))
            position = self._position(evidence[name].points, members)
            follows = self.rules.conform and may_follow(self.maps[name], evidence[ranked[0]])
            neighbours = members[max(position - 1, 0) : position + 1] if follows else []
            try:
                members.insert(position, self._member(name, evidence[name], neighbours, progress))
            except FaultGridError as error:
                raise FaultGridError(f"{name}: {error}") from error
        return members

    def _member(self, name: str, evidence: Evidence, neighbours: list[Member], progress: Progress) -> Member:
        contour_map = self.maps[name]
        if leader := choose_leader(neighbours, evidence.points, self._read):
            return follow(name, contour_map, evidence, leader, self._read, progress)
        if neighbours:
            progress.info("Its points are parallel to no neighbouring horizon, so it is gridded from them alone.")
        return Member(name, contour_map, evidence, grid_surface(contour_map, self.grid, Settings(), progress))

    def _position(self, data: Points, members: list[Member]) -> int:
        """Count the horizons that have greater values than most of some data, at the same places."""
        data = data.take(np.arange(0, len(data), len(data) // SAMPLES_COMPARED + 1))
        if not len(data):
            return 0
        is_inside = self.grid.window.covers(data.xy)
        data = data.take(is_inside) if is_inside.any() else data
        position = 0
        for member in members:
            heights = self._read(member, data.xy)
            if np.isnan(heights).all():
                heights[:] = np.median(member.evidence.points.z)
            position += int(np.nanmedian(heights - data.z) > 0)
        return position

    def _read(self, member: Member, cells: Floats) -> Floats:
        """Read a horizon at points. Data beyond the grid count too, so there it is read from a draft."""
        heights = member.heights_at(cells)
        beyond = ~self.grid.window.grown(1).covers(cells)
        if beyond.any() and not self.is_draft:
            draft = self._drafts[member.name]
            heights[beyond] = draft.heights_at(draft.surface.grid.to_cells(self.grid.to_map(cells[beyond])))
        return heights

    @cached_property
    def _drafts(self) -> dict[str, Member]:
        corners = np.concatenate([contour_map.data_corners for contour_map in self.maps.values()])
        (west, _), (_, north), size = corners.min(axis=0), corners.max(axis=0), np.ptp(corners, axis=0)
        pixel = np.array([self.grid.pixel_width, self.grid.pixel_height])
        pixel *= max(1, np.sqrt(np.prod(size / pixel + 1) / DRAFT_CELLS))
        columns, rows = (size // pixel + 2).astype(np.int64).tolist()
        grid = Grid(west, north, pixel[0], pixel[1], rows, columns, self.grid.ground_scale)
        quiet = self.progress.unseen()
        return {member.name: member for member in _Builder(self.maps, grid, self.rules, quiet, is_draft=True).build()}


def _about(name: str, progress: Progress) -> Progress:
    return replace(
        progress,
        info=lambda text: progress.info(f"{name}: {text}"),
        warn=lambda text: progress.warn(f"{name}: {text}"),
    )
