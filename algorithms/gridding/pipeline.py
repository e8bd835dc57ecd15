"""The whole job for one horizon: tidy the map, grid it by the chosen method, and blank what is not surface."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from ..core.arrays import Floats
from ..core.grid import Grid
from ..core.messages import FaultGridError
from ..core.progress import Progress
from ..core.shapes import Lines
from ..faults.network import FaultNetwork
from ..framework.horizon import Horizon
from ..geometry.crossings import Crossings
from ..geometry.polygons import Cover
from .averages import distance, quadrants, two_nearest
from .averages.smoothed import smoothed
from .constraints.breaklines import Creases
from .constraints.contours import Contours
from .constraints.interface import Strips, in_strips
from .constraints.stated_throw import StatedThrow
from .contour_map import ContourMap
from .error_map import standard_error
from .extent_and_pixel import require_at_most, require_data
from .kriging.picks import Judge, Picks
from .reverse_faults import Overlay, split_sheets
from .solver.solve import contour_crossings, smooth_strips
from .tidying import Scene, tidy
from .voids import fill_voids
from .zones import Strip, Unmapped, classified, within_blocks

MAX_CELLS_IN_MEMORY = 400_000_000  # for the options that need the whole raster at once


class Method(Enum):
    """The ways to grid."""

    SMOOTH = 0
    TWO_NEAREST = 1
    QUADRANTS = 2
    TWO_NEAREST_SMOOTHED = 3


@dataclass(frozen=True)
class Settings:
    """The choices beside the map and the grid."""

    method: Method = Method.SMOOTH
    tension: float | None = None  # from 0 to 1; None chooses it from the data
    fill_fault_zones: bool = False
    max_distance: float | None = None  # on the ground
    with_distance: bool = False
    point_error: float | None = None  # the points' standard deviation; None finds it from them, and 0 honours each
    with_error: bool = False
    use_bands: bool = True  # off only to measure what the bands gain
    unmapped: Unmapped = Unmapped.FILL  # the API chooses this from the layout
    # Shown each tidied map, with its contours' crossings along rows and columns, before that is gridded.
    inspect: Callable[[Scene, Sequence[Crossings], Progress], None] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.method, Method):
            raise FaultGridError(f"The method is {self.method!r}. Give one of {', '.join(map(str, Method))}.")
        if not 0 <= (self.tension or 0) <= 1:
            raise FaultGridError(f"The tension is {self.tension}. Give one from 0 to 1, or leave it empty.")
        if not 0 <= (self.point_error or 0) < np.inf:
            raise FaultGridError(f"The point error is {self.point_error}. Give 0 or more, or leave it empty.")
        if self.max_distance is not None and not self.max_distance > 0:
            raise FaultGridError(f"The maximum distance is {self.max_distance}. Give one above 0, or leave it empty.")

    @property
    def needs_distance(self) -> bool:
        return self.with_distance or self.with_error or self.max_distance is not None


def grid_horizon(
    contour_map: ContourMap, grid: Grid, settings: Settings, progress: Progress, name: str = ""
) -> Horizon:
    """Grid a map into one array."""
    network = FaultNetwork(contour_map.faults, grid)
    return horizon_of(grid_strips(contour_map, network, settings, progress), network, name)


def draft(contour_map: ContourMap, grid: Grid, progress: Progress) -> Horizon:
    """Grid a map with default settings, to learn something that the real run needs."""
    return grid_horizon(contour_map, grid, Settings(), progress)


def horizon_of(strips: Iterator[Strip], network: FaultNetwork, name: str) -> Horizon:
    """Put all of a grid's strips together."""
    upper, lower = zip(*((strip.heights, strip.lower_sheet) for strip in strips))
    return Horizon(name, network.grid, np.vstack(upper), network, None if lower[0] is None else np.vstack(lower))


def grid_strips(
    contour_map: ContourMap, network: FaultNetwork, settings: Settings, progress: Progress
) -> Iterator[Strip]:
    """Grid a map, given the network of its faults. The result comes from top to bottom, and need not fit in memory."""
    grid = network.grid
    _refuse_what_cannot_work(contour_map, grid, settings)
    if network.overlaps:
        yield from _both_sheets(contour_map, network, settings, progress.without_repeats())
        return
    constraints = [each.completed(contour_map, grid, draft, progress) for each in contour_map.constraints]
    scene = tidy(
        replace(contour_map, constraints=constraints) if constraints else contour_map, network, progress.part(0, 0.05)
    )
    zones, half_way = Cover(scene.zones, grid.window), 0.5 if settings.needs_distance else 0.05
    to_data = distance.distance_to_data(scene, progress.part(0.05, half_way)) if settings.needs_distance else None
    strips, picks = _heights(scene, settings, progress.part(half_way, 1))
    if len(scene.barriers):
        strips = within_blocks(strips, scene, zones)
    if settings.fill_fault_zones:
        fill_voids(heights := np.vstack([heights for _, heights in strips]), zones.mask(grid.window))
        strips = in_strips(heights)
    for constraint in constraints:
        strips = constraint.finish(strips, scene)
    errors = None
    if settings.with_error and to_data is not None:
        errors = standard_error(heights := np.vstack([heights for _, heights in strips]), to_data, scene, picks)
        strips = in_strips(heights)
    for strip in classified(
        strips, contour_map, scene, zones, to_data, settings.max_distance, settings.unmapped, progress
    ):
        error = None if errors is None else errors[strip.window.within(grid.window)] + 0 * strip.heights
        yield strip._replace(error=error)


def _both_sheets(
    contour_map: ContourMap, network: FaultNetwork, settings: Settings, progress: Progress
) -> Iterator[Strip]:
    upper, lower, hanging = split_sheets(contour_map, network, draft, progress)
    overlay, grid = Overlay(network, hanging, contour_map.boundary), network.grid
    share = overlay.window.size / (overlay.window.size + grid.window.size)
    footwall: Floats = np.empty((0, 0))
    if overlay.window.size:
        require_at_most(overlay.grid, MAX_CELLS_IN_MEMORY, " round the reverse faults")
        lower, plain = (
            replace(lower, boundary=Lines()),
            replace(settings, with_distance=False, with_error=False, unmapped=Unmapped.FILL),
        )
        footwall = grid_horizon(lower, overlay.grid, plain, progress.part(0, share)).heights
    for strip in grid_strips(upper, FaultNetwork(upper.faults, grid), settings, progress.part(share, 1)):
        yield strip._replace(lower_sheet=overlay.join(strip.window, strip.heights, footwall))


def _refuse_what_cannot_work(contour_map: ContourMap, grid: Grid, settings: Settings) -> None:
    require_data(contour_map)
    if settings.method is not Method.SMOOTH:
        require_at_most(grid, min(two_nearest.MAX_CELLS, quadrants.MAX_CELLS), " for this method")
        if contour_map.constraints or not np.isnan(contour_map.faults.throws).all():
            raise FaultGridError("Only the Smooth method uses throw, breaklines, streams, lakes and bounds. Choose it.")
        if settings.point_error or settings.with_error:
            raise FaultGridError("Only the Smooth method takes a point error, or gives an error map. Choose it.")
    if grid.is_in_degrees and (settings.max_distance or np.inf) < min(grid.cell_size) / 2:
        raise FaultGridError(
            f"The maximum distance, {settings.max_distance:g}, is under half a pixel. On a map in degrees, give it in "
            f"metres: a pixel is about {min(grid.cell_size):.3g} m."
        )
    if settings.needs_distance:
        require_at_most(grid, distance.MAX_CELLS, " for distances and errors")
    if settings.fill_fault_zones or any(each.needs_whole_raster for each in contour_map.constraints):
        require_at_most(grid, MAX_CELLS_IN_MEMORY, " with streams or filled fault zones")


def _heights(scene: Scene, settings: Settings, progress: Progress) -> tuple[Strips, Picks]:
    crossings = contour_crossings(scene, progress.part(0, 0.03))
    if settings.inspect:
        settings.inspect(scene, crossings, progress)
    if settings.method is not Method.SMOOTH:
        heights = _averaged(scene, crossings, settings.method, progress.part(0.03, 1))
        return iter([(scene.grid.window, heights)]), Picks(scene.points)
    judged = 0.03 if len(scene.contours) else 0.3
    picks = Judge(
        scene, settings.point_error, settings.tension is None, settings.with_error, progress.part(0.03, judged)
    ).picks()
    fitted = scene.with_points(picks.points)
    constraints = [Contours(crossings, settings.use_bands), Creases(), *picks.constraints(scene), StatedThrow()]
    strips = smooth_strips(fitted, [*constraints, *scene.constraints], settings.tension, progress.part(judged, 1))
    for constraint in (*constraints, picks.odd):
        strips = constraint.finish(strips, scene)
    return strips, picks


def _averaged(scene: Scene, crossings: Sequence[Crossings], method: Method, progress: Progress) -> Floats:
    if method is Method.QUADRANTS:
        return quadrants.quadrant_average(scene, progress)
    if method is Method.TWO_NEAREST:
        return two_nearest.two_nearest_contours(scene, progress)
    start = two_nearest.two_nearest_contours(scene, progress.part(0, 0.3))
    return smoothed(start, scene, crossings, progress.part(0.3, 1))
