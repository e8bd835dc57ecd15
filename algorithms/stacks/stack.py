"""Gridding several horizons on one grid, in an order that is found from their data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from ..core.arrays import Floats, Mask
from ..core.grid import Grid
from ..core.messages import FaultGridError
from ..core.progress import Progress
from ..core.shapes import Lines, Points
from ..faults.network import FaultNetwork
from ..framework.horizon import Horizon
from ..geometry.polygons import contains, nodes_within
from ..gridding.averages.distance import distance_to_data
from ..gridding.contour_map import ContourMap
from ..gridding.fault_blocks import IN_A_ROW
from ..gridding.pipeline import Settings, grid_horizon
from ..gridding.tidying import Scene, tidy
from ..gridding.zones import MappedNodes, Unmapped
from .conform import choose_leader, follow, may_follow
from .given_grids import on_stack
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
    maps: dict[str, ContourMap],
    grid: Grid,
    rules: Rules,
    settings: Settings,
    progress: Progress,
    rasters: Sequence[Horizon] = (),
) -> list[MappedHorizon]:
    """Grid the horizons, and list them from the top down. Each raster has a map of its name, perhaps an empty one."""
    # Horizons are placed, and follow one another, on whole surfaces.
    whole = replace(
        settings,
        max_distance=None,
        unmapped=Unmapped.FILL if settings.unmapped is Unmapped.BLANK else settings.unmapped,
    )
    given = {raster.name: raster for raster in rasters}
    members = _Builder(maps, given, grid, rules, whole, progress.part(0, 0.85)).build()
    by_name = {member.name: member for member in members}

    @cache
    def covered(name: str) -> tuple[Mask, Mask]:
        member = by_name[name]
        if name in given:
            return (~np.isnan(member.heights),) * 2
        own = _covered(member, settings, progress.unseen())
        return (own[0] | covered(member.leader)[0], own[1] | covered(member.leader)[1]) if member.leader else own

    if settings.unmapped is Unmapped.BLANK or settings.max_distance:
        for member in members:
            member.heights[~np.logical_and(*covered(member.name))] = np.nan
    members = [member.refreshed() for member in members]
    keep_in_order(members, rules.min_thickness, progress.part(0.85, 1), may_move=rules.keep_order)
    return [member.refreshed() for member in members]


def _covered(member: MappedHorizon, settings: Settings, progress: Progress) -> tuple[Mask, Mask]:
    """Return the nodes that a horizon's own data map, and those within the maximum distance of them."""
    own, grid = member.contour_map, member.horizon.grid
    is_mapped = is_near = np.ones(grid.window.shape, bool)
    is_unbroken = bool(member.leader) or _is_level(own)
    if is_unbroken:  # its thickness runs on across faults
        scene = Scene(grid, grid.window, Lines(), grid.in_cells(own.points), Lines(), Lines())
    else:
        scene = tidy(own, FaultNetwork(own.faults, grid), progress)
    if settings.unmapped is Unmapped.BLANK and is_unbroken:
        is_mapped = nodes_within(own.mapped_ground.on(grid), grid.window)
    elif settings.unmapped is Unmapped.BLANK:
        is_mapped, is_lost = MappedNodes(own, scene).masks(grid.window)
        is_mapped &= ~is_lost
    if settings.max_distance:
        is_near = distance_to_data(scene, progress) <= settings.max_distance
    return is_mapped, is_near


def _is_level(own: ContourMap) -> bool:
    """Tell whether a horizon has only wells, all at one height, as a fluid contact has."""
    return not len(own.contours) and len(np.unique(own.points.z)) == 1 and bool(np.isnan(own.faults.throws).all())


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
    rasters: dict[str, Horizon]
    grid: Grid
    rules: Rules
    settings: Settings
    progress: Progress
    is_draft: bool = False

    def build(self) -> list[MappedHorizon]:
        evidence = {name: Evidence.of(contour_map, self.grid) for name, contour_map in self.maps.items()}
        evidence |= {
            name: Evidence.of_raster(raster, self.maps[name].points, self.grid) for name, raster in self.rasters.items()
        }
        ranked = sorted(evidence, key=lambda name: -len(evidence[name]))
        members: list[MappedHorizon] = []
        for number, name in enumerate(ranked):
            progress = _about(name, self.progress.part(number / len(ranked), (number + 1) / len(ranked)))
            position = self._position(evidence[name].points, members)
            neighbours = members[max(position - 1, 0) : position + 1] if self.rules.conform else []
            neighbours = [each for each in neighbours if may_follow(self.maps[name], each, evidence[ranked[0]])]
            try:
                members.insert(position, self._member(name, evidence[name], neighbours, progress))
            except FaultGridError as error:
                raise FaultGridError(f"{name}: {error}") from error
        return members

    def _member(
        self, name: str, evidence: Evidence, neighbours: list[MappedHorizon], progress: Progress
    ) -> MappedHorizon:
        contour_map = self.maps[name]
        if name in self.rasters:
            return MappedHorizon(on_stack(self.rasters[name], contour_map, self.grid, progress), contour_map, evidence)
        if leader := choose_leader(neighbours, evidence.points, self._read):
            return follow(name, contour_map, evidence, leader, self._read, self.settings, progress)
        if _is_level(contour_map) and len(self.maps) > 1:
            heights = np.full(self.grid.window.shape, contour_map.points.z[0], np.float32)
            if len(contour_map.boundary):
                heights[~nodes_within(self.grid.in_cells(contour_map.boundary), self.grid.window)] = np.nan
            return MappedHorizon(Horizon(name, self.grid, heights, contour_map.faults), contour_map, evidence)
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
            gaps = self._read(member, data.xy) - data.z
            if member.name not in self.rasters and not member.leader:
                gaps[~contains(member.contour_map.mapped_ground.on(self.grid), data.xy)] = np.nan
            position += int(
                (_gap_on_a_plane(member.evidence.points, data) if np.isnan(gaps).all() else np.nanmedian(gaps)) > 0
            )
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
        rasters = (np.reshape(each.grid.extent, (2, 2)) for each in self.rasters.values())
        corners = np.concatenate([*rasters, *(contour_map.data_corners for contour_map in self.maps.values())])
        pixel = self.grid.pixel_width
        pixel *= max(1, np.sqrt(np.prod(np.ptp(corners, axis=0) / pixel + 1) / DRAFT_CELLS))
        grid, quiet = Grid.around(corners, pixel, 1, self.grid.ground_scale), self.progress.unseen()
        builder = replace(self, grid=grid, settings=Settings(), progress=quiet, is_draft=True)
        return {member.name: member for member in builder.build()}


def _gap_on_a_plane(one: Points, other: Points) -> float:
    """Return how far one horizon lies above another that is mapped over different ground, if they share their dip."""
    both = [each.take(np.arange(0, len(each), len(each) // SAMPLES_COMPARED + 1)) for each in (one, other)]
    places = np.vstack([each.xy - each.xy.mean(axis=0) for each in both])
    dip = np.linalg.lstsq(places, np.concatenate([each.z - each.z.mean() for each in both]), rcond=IN_A_ROW)[0]
    first, second = (np.mean(each.z - each.xy @ dip) for each in both)
    return float(first - second)


def _about(name: str, progress: Progress) -> Progress:
    return replace(
        progress,
        info=lambda text: progress.info(f"{name}: {text}"),
        warn=lambda text: progress.warn(f"{name}: {text}"),
    )
