"""Gridding several horizons on one grid, in an order that is found from their data."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..core.arrays import Floats, Mask
from ..core.grid import Grid
from ..core.messages import FaultGridError
from ..core.progress import Progress
from ..core.shapes import Points
from ..faults.network import FaultNetwork
from ..geometry.polygons import nodes_within
from ..gridding.contour_map import ContourMap
from ..gridding.pipeline import Settings, grid_horizon
from ..gridding.tidying import tidy
from ..gridding.zones import MappedNodes, Unmapped
from .conform import choose_leader, follow, may_follow
from .mapped_horizon import Evidence, MappedHorizon
from .ordering import keep_in_order

SAMPLES_COMPARED = 2000  # of a horizon's data, to find its place in the order
DRAFT_CELLS = 250_000  # of the surfaces that stand in beyond the grid


@dataclass(frozen=True)
class Rules:
    """How horizons bear on each other."""

    conform: bool = True  # whether one known only from wells follows a neighbour
    keep_order: bool = True
    min_thickness: float = 0.0

    def __post_init__(self) -> None:
        if not 0 <= self.min_thickness < np.inf or (self.min_thickness and not self.keep_order):
            raise FaultGridError("A minimum thickness must be 0 or more, and needs the horizons kept in order.")


def grid_stack(
    maps: dict[str, ContourMap], grid: Grid, rules: Rules, settings: Settings, progress: Progress
) -> list[MappedHorizon]:
    """Grid the horizons, and list them from the top down. Every message names its horizon."""
    # Horizons are placed, and follow one another, on whole surfaces.
    whole = replace(settings, unmapped=Unmapped.FILL) if settings.unmapped is Unmapped.BLANK else settings
    members = _Builder(maps, grid, rules, whole, progress.part(0, 0.85)).build()
    for member in members if settings.unmapped is Unmapped.BLANK else []:
        *followers, source = member.contour_map, *member.leaders  # the last was gridded from its own data
        is_mapped = _is_mapped(source, grid, progress.unseen())
        for other in followers:
            is_mapped |= nodes_within(other.mapped_ground.on(grid), grid.window)
        member.heights[~is_mapped] = np.nan
    members = [member.refreshed() for member in members]
    keep_in_order(members, rules.min_thickness, progress.part(0.85, 1), may_move=rules.keep_order)
    return [member.refreshed() for member in members]


def _is_mapped(contour_map: ContourMap, grid: Grid, progress: Progress) -> Mask:
    scene = tidy(contour_map, FaultNetwork(contour_map.faults, grid), progress)
    is_mapped, is_lost = MappedNodes(contour_map, scene).masks(grid.window)
    return is_mapped & ~is_lost


def misties(members: list[MappedHorizon]) -> tuple[Points, Floats, np.ndarray]:
    """Return every horizon's points, the model's height at each, and its horizon's name."""
    tops = [member.contour_map.points for member in members]
    model = [each.heights_nearest(each.horizon.grid.to_cells(own.xy), own.z) for each, own in zip(members, tops)]
    names = np.array([member.name for member in members], object).repeat([len(own) for own in tops])
    return Points.joined(*tops), np.concatenate(model), names


@dataclass(frozen=True)
class _Builder:
    """Grids from the best-mapped horizon to the worst, placing each among those that are done."""

    maps: dict[str, ContourMap]
    grid: Grid
    rules: Rules
    settings: Settings
    progress: Progress
    is_draft: bool = False

    def build(self) -> list[MappedHorizon]:
        evidence = {name: Evidence.of(contour_map, self.grid) for name, contour_map in self.maps.items()}
        ranked = sorted(evidence, key=lambda name: -len(evidence[name]))
        members: list[MappedHorizon] = []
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

    def _member(
        self, name: str, evidence: Evidence, neighbours: list[MappedHorizon], progress: Progress
    ) -> MappedHorizon:
        contour_map = self.maps[name]
        if leader := choose_leader(neighbours, evidence.points, self._read):
            return follow(name, contour_map, evidence, leader, self._read, progress)
        if neighbours:
            progress.info("Its points are parallel to no neighbouring horizon, so it is gridded from them alone.")
        return MappedHorizon(grid_horizon(contour_map, self.grid, self.settings, progress, name), contour_map, evidence)

    def _position(self, data: Points, members: list[MappedHorizon]) -> int:
        """Count the horizons that lie above most of some data, at the same places."""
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

    def _read(self, member: MappedHorizon, cells: Floats) -> Floats:
        """Read a horizon at points. Data beyond the grid count too, so there it is read from a draft."""
        heights = member.horizon.heights_at(cells)
        beyond = ~self.grid.window.grown(1).covers(cells)
        if beyond.any() and not self.is_draft:
            draft = self._drafts[member.name].horizon
            heights[beyond] = draft.heights_at(draft.grid.to_cells(self.grid.to_map(cells[beyond])))
        return heights

    @cached_property
    def _drafts(self) -> dict[str, MappedHorizon]:
        corners = np.concatenate([contour_map.data_corners for contour_map in self.maps.values()])
        pixel = self.grid.pixel_width
        pixel *= max(1, np.sqrt(np.prod(np.ptp(corners, axis=0) / pixel + 1) / DRAFT_CELLS))
        grid, quiet = Grid.around(corners, pixel, 1, self.grid.ground_scale), self.progress.unseen()
        builder = replace(self, grid=grid, settings=Settings(), progress=quiet, is_draft=True)
        return {member.name: member for member in builder.build()}


def _about(name: str, progress: Progress) -> Progress:
    return replace(
        progress,
        info=lambda text: progress.info(f"{name}: {text}"),
        warn=lambda text: progress.warn(f"{name}: {text}"),
    )
