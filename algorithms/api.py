"""The functions that notebooks and the QGIS tools call. They join gridding, checking and the 3D model.

Each loads the numerics that it needs when it is called, as a small job takes less time than scipy does to load.
"""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import tee
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .core.grid import Grid
from .core.messages import FaultGridError
from .core.progress import Progress
from .core.shapes import Lines, Points
from .faults.network import FaultNetwork
from .framework.cutoffs import Framework, build_framework, cutoff_lines
from .framework.horizon import Horizon, with_footwall
from .gridding.contour_map import ContourMap
from .gridding.extent_and_pixel import Layout, choose_grid, common_grid

if TYPE_CHECKING:
    from .checks.findings import Finding
    from .checks.hold_out import Accuracy
    from .checks.whole_map import Checked
    from .core.arrays import Floats
    from .framework.mesh import Part
    from .framework.throw import FaultThrow
    from .gridding.pipeline import Settings
    from .gridding.zones import Strip
    from .stacks.mapped_horizon import MappedHorizon
    from .stacks.stack import Rules

Table = dict[str, np.ndarray]  # columns by name, as pandas.DataFrame takes them
Pixels = Grid | Layout | float | None
_LOG = logging.getLogger("faultgrid")
LOGGED = Progress(info=_LOG.info, warn=_LOG.warning, threads=os.cpu_count() or 1)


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
    from .gridding.pipeline import horizon_of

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
    from .checks.achieved_throw import report_stated_throws
    from .gridding.pipeline import MAX_CELLS_IN_MEMORY, grid_strips, horizon_of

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
        from .checks.missing_lines import guessed_ground

        return guessed_ground(self.checked.guessed)

    def accuracy(self, settings: Settings | None = None, progress: Progress = LOGGED) -> Accuracy | None:
        """Grid without a fifth of the data, and return the misses at both parts; None if too little is left."""
        from .checks.hold_out import measure_accuracy
        from .gridding.pipeline import Settings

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
    from .checks.findings import Kind
    from .checks.points import without_strays
    from .checks.whole_map import check_map

    contour_map, strays = without_strays(contour_map)
    raster = _grid_for(contour_map, pixels, progress)
    checked = check_map(contour_map, heightless or (Lines(), Points()), raster, progress)
    findings = sorted(strays + checked.findings, key=lambda finding: list(Kind).index(finding.kind))
    return Check(findings, contour_map, raster, checked)


class Model:
    """Horizons, with the faults of one name joined between them.

    `build_model` makes one from maps. Horizons that are already gridded may be in any order and on any grids.

    Examples
    --------
    >>> fault = DrawnFaults.of(Lines.of([[(50, 0), (50, 100)]]), "A")
    >>> step = np.where(np.arange(10) < 5, 20.0, 0.0) * np.ones((10, 1))
    >>> corners, table = Model([Horizon("Top", Grid(0, 100, 10, 10, 10, 10), step, fault)]).fault_surfaces()
    >>> round(float(table["area"].sum()))
    2000
    """

    def __init__(self, horizons: Sequence[Horizon], progress: Progress = LOGGED) -> None:
        if not horizons or not all(isinstance(horizon, Horizon) for horizon in horizons):
            raise FaultGridError("A model needs a list of at least one Horizon.")
        self.horizons = [with_footwall(horizon, progress) for horizon in horizons]
        self.mapped: list[MappedHorizon] = []  # from `build_model`: each horizon with the data that it came from
        self._framework: Framework | None = None

    def framework(self, progress: Progress = LOGGED) -> Framework:
        """Return the faults' cutoffs on the horizons, which are found once and which all else is built on."""
        self._framework = self._framework or build_framework(self.horizons, progress)
        return self._framework

    def cutoffs(self, progress: Progress = LOGGED) -> tuple[Lines, Table]:
        """Return the 3D lines where horizons meet faults, with the `fault`, `horizon` and `side` of each."""
        return cutoff_lines(self.framework(progress))

    def fault_surfaces(self, progress: Progress = LOGGED) -> tuple[Floats, Table]:
        """Return (n, 3, 3) triangles, with the `fault`, `upper`, `lower`, `dip`, `dip_direction` and `area` of each."""
        from .framework.fault_surfaces import build_surfaces, surface_polygons, with_fewer_ribs

        framework = with_fewer_ribs(self.framework(progress.part(0, 0.6)), progress)
        return surface_polygons(framework, build_surfaces(framework, progress.part(0.6, 1)))

    def mesh(self, tolerance: float | None = None, progress: Progress = LOGGED) -> list[Part]:
        """Return a mesh for each horizon and fault, sharing their edges. No pixel is over `tolerance` from it."""
        from .framework.fault_surfaces import build_surfaces
        from .framework.mesh import model_parts, require_meshable

        require_meshable([horizon.heights.size for horizon in self.horizons], tolerance)
        framework = self.framework(progress.part(0, 0.25))
        surfaces = build_surfaces(framework, progress.part(0.25, 0.3))
        return model_parts(framework, surfaces, tolerance, progress.part(0.3, 1))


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
    from .checks.achieved_throw import report_stated_throws
    from .stacks.stack import Rules, grid_stack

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
    from .stacks.well_ties import tied

    wells.require_finite("Well")
    return horizon.with_heights(tied(horizon, wells, radius, progress))


class Throw(NamedTuple):
    """What `measure_throw` found."""

    xy: Floats  # places along the faults, about a pixel apart
    table: Table  # for each: fault, horizon, distance, throw, down_azimuth, heave, dip, sign_change and part
    faults: list[FaultThrow]
    framework: Framework

    def juxtaposition(self) -> Table:
        """Return the `area` over which each `left_unit` touches each `right_unit` across each `fault`."""
        from .framework.juxtaposition import juxtaposition_table

        return juxtaposition_table(self.framework.stack, self.faults)


def measure_throw(horizons: Model | Sequence[Horizon], *, progress: Progress = LOGGED) -> Throw:
    """Measure throw, heave and dip along each fault.

    Each horizon is extrapolated to a fault from each side alone. Throw is the height on the left less that on the
    right, looking along the line as drawn; a pair runs as its line 1, and a polygon northwards. Dip takes heights and
    map coordinates to be in one unit.

    Examples
    --------
    >>> fault = DrawnFaults.of(Lines.of([[(50, 0), (50, 100)]]), "A")
    >>> step = np.where(np.arange(10) < 5, 20.0, 0.0) * np.ones((10, 1))
    >>> throw = measure_throw([Horizon("Top", Grid(0, 100, 10, 10, 10, 10), step, fault)])
    >>> set(throw.table["throw"].round().tolist())
    {20.0}
    """
    from .framework.throw import throw_points, throw_profiles

    framework = (horizons if isinstance(horizons, Model) else Model(horizons, progress)).framework(
        progress.part(0, 0.8)
    )
    if not (faults := throw_profiles(framework, progress.part(0.8, 1))):
        raise FaultGridError(
            "No fault has values on both its sides. Check that the faults lie on the DEMs, and the CRS of each."
        )
    return Throw(*throw_points(framework.stack, faults), faults, framework)


def contour(
    horizon: Horizon, interval: float | None = None, offset: float = 0, *, progress: Progress = LOGGED
) -> Lines:
    """Draw contours that run right up to each fault, and stop there.

    Parameters
    ----------
    horizon
        Where a reverse fault repeats it, the hanging wall is contoured.
    interval
        By default, a round one that gives 10 to 25 levels.
    offset
        Levels lie this far above the multiples of the interval.

    Returns
    -------
    contours
        In map units, with high ground on their left.

    Examples
    --------
    >>> slope = Horizon("Top", Grid(0, 20, 10, 10, 2, 3), [[1, 12, 23], [1, 12, 23]])
    >>> sorted(contour(slope, 10).heights.tolist())
    [10.0, 20.0]
    """
    from .framework.contouring import contour_horizon

    if np.isnan(horizon.heights).all():
        raise FaultGridError(f"{horizon.name or 'The horizon'} has no heights, and so no contours.")
    return contour_horizon(horizon.from_above, interval, offset, progress)


def _layout(pixels: Layout | float | None) -> Layout:
    return pixels if isinstance(pixels, Layout) else Layout(pixels)


def _grid_for(contour_map: ContourMap, pixels: Pixels, progress: Progress) -> Grid:
    if not isinstance(contour_map, ContourMap):
        raise FaultGridError(f"Give the data as a ContourMap, and not as {type(contour_map).__name__}.")
    return pixels if isinstance(pixels, Grid) else choose_grid(contour_map, _layout(pixels), progress)


def _completed(settings: Settings | None, pixels: Pixels, *maps: ContourMap) -> Settings:
    """Add the quick checks, and keep unmapped ground only if it was asked for."""
    from .checks.while_gridding import warn_of_mistakes
    from .gridding.pipeline import Settings
    from .gridding.zones import Unmapped

    is_asked_for = isinstance(pixels, Grid) or _layout(pixels).extent is not None or _layout(pixels).extrapolate
    unmapped = Unmapped.MARK if is_asked_for or any(len(each.boundary) for each in maps) else Unmapped.BLANK
    return replace(settings or Settings(), unmapped=unmapped, inspect=warn_of_mistakes)
