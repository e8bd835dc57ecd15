"""From maps and wells to gridded horizons, and the mistakes in a map."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import tee
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..core.grid import Grid
from ..core.messages import FaultGridError
from ..core.progress import Progress
from ..core.shapes import Lines, Points
from ..faults.network import FaultNetwork
from ..framework.horizon import Horizon
from ..gridding.contour_map import ContourMap
from ..gridding.extent_and_pixel import Layout, choose_grid, common_grid
from .common import LOGGED
from .horizons import Model

if TYPE_CHECKING:
    from ..checks.findings import Finding
    from ..checks.hold_out import Accuracy
    from ..checks.whole_map import Checked
    from ..gridding.pipeline import Settings
    from ..gridding.zones import Strip
    from ..stacks.stack import Rules

Pixels = Grid | Layout | float | None


def grid(
    contour_map: ContourMap,
    pixels: Pixels = None,
    settings: Settings | None = None,
    *,
    name: str = "",
    progress: Progress = LOGGED,
) -> Horizon:
    """Grid contours and points into a surface that breaks at faults.

    By default the surface is a thin plate: it minimises z_xx² + 2 z_xy² + z_yy², less every difference that a fault
    cuts, passes through the data, and stays between the contours. This extends patent CN1916970 (Hu et al., 2007).

    Parameters
    ----------
    contour_map
        The data. Their x and y share one unit, which heights need not.
    pixels
        A pixel size, a `Layout`, or an exact `Grid`. By default the grid suits the data.
    settings
        The method, and other choices.
    name
        What the horizon is called.
    progress
        Where messages go; by default to the logger "faultgrid".

    Returns
    -------
    horizon
        Float32 heights at the pixels' centres. They are NaN in fault zones, in blocks with no data, and outside the
        mapped ground unless a `Layout` or a `Grid` asks for that.

    Examples
    --------
    >>> contours = Lines.of([[(x, 0), (x, 100)] for x in (0, 50, 100)], heights=[10, 20, 30])
    >>> grid(ContourMap(contours), 2).sample([(25, 40)]).round(2)
    array([15.])
    """
    from ..gridding.pipeline import horizon_of

    network, strips = grid_in_strips(contour_map, pixels, settings, progress=progress)
    return horizon_of(strips, network, name)


def grid_in_strips(
    contour_map: ContourMap, pixels: Pixels = None, settings: Settings | None = None, *, progress: Progress = LOGGED
) -> tuple[FaultNetwork, Iterator[Strip]]:
    """Do as `grid` does, for a raster that need not fit in memory.

    Returns
    -------
    network
        The faults as they were understood, with the raster's `grid`.
    strips
        Whole rows from north to south, each with its `window`, `heights` and `zones`, and any `distance` and `error`.

    Examples
    --------
    >>> wells = Points([(0, 0), (90, 0), (0, 60)], [10, 20, 30])
    >>> network, strips = grid_in_strips(ContourMap(points=wells), 10)
    >>> [strip.heights.shape for strip in strips]
    [(6, 9)]
    """
    from ..checks.achieved_throw import report_stated_throws
    from ..gridding.pipeline import MAX_CELLS_IN_MEMORY, grid_strips, horizon_of

    network = FaultNetwork(contour_map.faults, _grid_for(contour_map, pixels, progress))
    strips = grid_strips(contour_map, network, _completed(settings, pixels, contour_map), progress)
    if np.isnan(contour_map.faults.throws).all():
        return network, strips
    if network.grid.window.size > MAX_CELLS_IN_MEMORY:
        progress.info("The achieved throw is not reported, as the grid is too large to hold in memory.")
        return network, strips

    def reporting_throws() -> Iterator[Strip]:
        passed, held = tee(strips)
        yield from passed
        report_stated_throws(horizon_of(held, network, ""), contour_map, progress)

    return network, reporting_throws()


class Check(NamedTuple):
    """What `check` found, gravest first, and the map and grid that it went by."""

    findings: list[Finding]
    contour_map: ContourMap  # without its stray vertices
    grid: Grid
    checked: Checked

    @property
    def caution(self) -> str:
        """What is to be said if much of the ground is far from data, mistakes or none; else ""."""
        from ..checks.missing_lines import guessed_ground

        return guessed_ground(self.checked.guessed)

    def accuracy(self, settings: Settings | None = None, progress: Progress = LOGGED) -> Accuracy | None:
        """Grid without a fifth of the data, and return the misses at both parts; None if too little is left."""
        from ..checks.hold_out import measure_accuracy
        from ..gridding.pipeline import Settings

        return measure_accuracy(self.checked.sheets[0], self.checked.from_above, settings or Settings(), progress)


def check(
    contour_map: ContourMap,
    pixels: Pixels = None,
    *,
    heightless: tuple[Lines, Points] | None = None,
    progress: Progress = LOGGED,
) -> Check:
    """Find the mistakes in a map, such as wrong heights, contours that cross, and gaps between faults.

    Parameters
    ----------
    contour_map, pixels, progress
        As for `grid`.
    heightless
        Contours and points that have no height, for which one is suggested.

    Returns
    -------
    check
        Its `findings` each have a `kind`, a place `xy`, a `message`, and perhaps a `feature` and a `likely_height`.

    Examples
    --------
    >>> contours = Lines.of([[(x, 0), (x, 60)] for x in range(0, 70, 10)], heights=[10, 20, 30, 90, 50, 60, 70])
    >>> check(ContourMap(contours), 1).findings[0].message
    'Contour 3 has the height 90, but its neighbours suggest 40.'
    """
    from ..checks.findings import Kind
    from ..checks.points import without_strays
    from ..checks.whole_map import check_map

    contour_map, strays = without_strays(contour_map)
    raster = _grid_for(contour_map, pixels, progress)
    checked = check_map(contour_map, heightless or (Lines(), Points()), raster, progress)
    findings = sorted(strays + checked.findings, key=lambda finding: list(Kind).index(finding.kind))
    return Check(findings, contour_map, raster, checked)


def build_model(
    maps: Mapping[str, ContourMap],
    pixels: Pixels = None,
    rules: Rules | None = None,
    settings: Settings | None = None,
    *,
    rasters: Sequence[Horizon] = (),
    progress: Progress = LOGGED,
) -> Model:
    """Grid several horizons on one grid, and keep them in order.

    A horizon known only from wells takes the shape and the faults of its best-mapped neighbour. Where two cross within
    a fault block, the worse-mapped one gives way.

    Parameters
    ----------
    maps
        Each horizon's data by its name, in any order.
    pixels, settings, progress
        As for `grid`.
    rules
        How the horizons bear on each other.
    rasters
        Horizons that are already gridded. One that has a map of its name takes the faults, and is tied to the wells.

    Returns
    -------
    model
        Its `horizons` run from the top down.

    Examples
    --------
    >>> top = ContourMap(Lines.of([[(x, 0), (x, 100)] for x in (0, 50, 100)], heights=[10, 20, 30]))
    >>> base = ContourMap(points=Points([(50, 50)], [-5]))
    >>> model = build_model({"Base": base, "Top": top}, 5)
    >>> [(each.name, round(each.sample([(95, 20)]).item())) for each in model.horizons]
    [('Top', 29), ('Base', 4)]
    """
    from ..checks.achieved_throw import report_stated_throws
    from ..stacks.stack import Rules, grid_stack

    maps = {each.name: ContourMap(faults=each.network.drawn) for each in rasters} | dict(maps)
    if not maps:
        raise FaultGridError("A model needs the map of at least one horizon.")
    settings = _completed(settings, pixels, *maps.values())
    if not isinstance(pixels, Grid):
        pixels = common_grid(list(maps.values()), _layout(pixels), progress, [each.grid for each in rasters])
    mapped = grid_stack(maps, pixels, rules or Rules(), settings, progress, rasters)
    for each in mapped:
        report_stated_throws(each.horizon, each.contour_map, progress)
    model = Model([each.horizon for each in mapped], progress)
    model.mapped = mapped
    return model


def tie_to_wells(
    horizon: Horizon, wells: Points, radius: float | None = None, *, progress: Progress = LOGGED
) -> Horizon:
    """Move a surface to meet some wells, by a broad and smooth correction that does not cross faults.

    Parameters
    ----------
    horizon
        Its blocks without a well stay as they are.
    wells
        The horizon's tops, with Z up.
    radius
        How far each well bears. By default the correction levels off, and does not die out.

    Examples
    --------
    >>> flat = Horizon("Top", Grid(0, 100, 10, 10, 10, 10), np.full((10, 10), -50.0))
    >>> tie_to_wells(flat, Points([(20, 20)], [-42])).sample([(80, 80)]).round(2)
    array([-42.])
    """
    from ..stacks.well_ties import tied

    wells.require_finite("Well")
    return horizon.with_heights(tied(horizon, wells, radius, progress))


def _layout(pixels: Layout | float | None) -> Layout:
    return pixels if isinstance(pixels, Layout) else Layout(pixels)


def _grid_for(contour_map: ContourMap, pixels: Pixels, progress: Progress) -> Grid:
    if not isinstance(contour_map, ContourMap):
        raise FaultGridError(f"Give the data as a ContourMap, and not as {type(contour_map).__name__}.")
    return pixels if isinstance(pixels, Grid) else choose_grid(contour_map, _layout(pixels), progress)


def _completed(settings: Settings | None, pixels: Pixels, *maps: ContourMap) -> Settings:
    """Add the quick checks, and keep unmapped ground only if it was asked for."""
    from ..checks.while_gridding import warn_of_mistakes
    from ..gridding.pipeline import Settings
    from ..gridding.zones import Unmapped

    is_asked_for = isinstance(pixels, Grid) or _layout(pixels).extent is not None or _layout(pixels).extrapolate
    unmapped = Unmapped.MARK if is_asked_for or any(len(each.boundary) for each in maps) else Unmapped.BLANK
    return replace(settings or Settings(), unmapped=unmapped, inspect=warn_of_mistakes)
