"""Tidying a map for gridding: barriers from the faults, contours cut at them, and data in fault zones left out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..contours.shake import MOST_MOVED, measure_shake, without_shake
from ..contours.trimming import carried_to_barriers, clear_of_barriers, contour_slip, cut_at_barriers
from ..core.arrays import Floats, Mask
from ..core.grid import Grid, Window
from ..core.messages import FaultGridError, counted, listing, place
from ..core.progress import Progress
from ..core.shapes import Lines, Points
from ..faults.drawn import FaultName
from ..faults.fault import Form
from ..faults.network import NUDGE, SNAP, TOUCH, FaultNetwork, edge_extensions
from ..faults.stated_throw import tapered_throws
from ..geometry.crossings import AXES, WHOLE_LINK, Crossings, find_crossings
from ..geometry.polygons import contains, enclosing
from ..geometry.segments import SegmentIndex
from .contour_map import ContourMap
from .fault_blocks import Blocks
from .sealing import leading_nowhere, seals

SAME_PLACE = WHOLE_LINK // 10_000
ALL_IN_ZONES = "All the data lie in fault zones. Check that the fault polygons are not the fault blocks."
UNSEEN_SHAKE = 0.02  # cells; a smaller one does not show in the raster

if TYPE_CHECKING:
    from .constraints.interface import Constraint

LEVEL = 1e-6  # of the greatest height; a line whose Z varies by less is a level contour


@dataclass(frozen=True)
class Scene:
    """A tidied map in the grid's cell units."""

    grid: Grid
    domain: Window  # the raster's nodes, grown to hold all the data
    contours: Lines  # level, and ending on the barriers that they meet; none lies in a fault zone
    points: Points  # spot heights, and samples of any contour that is not level; none lies in a fault zone
    barriers: Lines  # every line that cuts links, with gaps closed; none passes exactly through a node
    zones: Lines  # the fault zones, as polygons
    slip: float = SNAP  # how far past a barrier, or short of it, a contour is taken to end on it
    mapped: Lines = field(default_factory=Lines)  # the mapped ground, as polygons
    boundary: Lines = field(default_factory=Lines)
    throws: Lines = field(default_factory=Lines)  # the walls with a stated throw, as `faults.stated_throw` gives them
    creases: Lines = field(default_factory=Lines)  # 3D lines that the surface passes through and may fold along
    constraints: Sequence[Constraint] = ()  # the map's own, still in map units
    z_scale: float = 1.0  # see ContourMap
    shake: float = 0.0  # how far the contours strayed before they were steadied
    sealed_blocks: Blocks | None = None  # the blocks before any seal was left open, so as to reach unmapped ground

    def contour_crossings(self, window: Window, axis: int, step: int = 1, origin: ArrayLike = (0, 0)) -> Crossings:
        """Cross the contours with a lattice. One that is drawn twice, as where map sheets overlap, counts once."""
        crossings = find_crossings(self.contours, window, axis, step, origin)
        close = np.flatnonzero(np.diff(crossings.keys) < SAME_PLACE)
        line, z = (values[crossings.segments[[close, close + 1]]] for values in (self.contours.owner, self.contours.z))
        doubles = close[(line[0] != line[1]) & (z[0] == z[1])]
        return crossings.take(np.delete(np.arange(len(crossings.keys)), doubles)) if len(doubles) else crossings

    @cached_property
    def cuts(self) -> Lines:
        """Every line that the plate does not bend across."""
        if not len(self.creases):
            return self.barriers
        return Lines.joined(self.barriers, self.creases, edge_extensions(self.creases, self.domain))

    @cached_property
    def barrier_index(self) -> SegmentIndex:
        """Finds the barriers within SNAP of a place."""
        return SegmentIndex(self.barriers, SNAP)

    @cached_property
    def cut_index(self) -> SegmentIndex:
        return SegmentIndex(self.cuts, SNAP) if len(self.creases) else self.barrier_index

    @cached_property
    def blocks(self) -> Blocks:
        return Blocks(self)

    def with_points(self, points: Points) -> Scene:
        """Return the scene with other points, keeping what does not depend on them."""
        if points is self.points:
            return self
        scene = replace(self, points=points)
        vars(scene).update(cuts=self.cuts, barrier_index=self.barrier_index, cut_index=self.cut_index)
        return scene

    def as_given(self) -> Scene:
        """Return the scene with the user's own values, such as depths, for the checks to quote."""
        if self.z_scale == 1:
            return self
        contours = replace(self.contours, z=self.contours.z * self.z_scale)
        return replace(self, contours=contours, points=replace(self.points, z=self.points.z * self.z_scale), z_scale=1)


def tidy(contour_map: ContourMap, network: FaultNetwork, progress: Progress) -> Scene:
    """Convert a map to the cell units of its faults' network and tidy it, reporting every change."""
    grid, constraints = network.grid, contour_map.constraints
    contours, shake = _steadied(contour_map.contours, grid, progress)
    contours, points = grid.in_cells(contours), grid.in_cells(contour_map.points)
    if not len(contour_map.data_corners):
        raise FaultGridError(ALL_IN_ZONES)
    domain = _domain(contour_map, grid)
    barriers = zones = throws = sealed = Lines()
    for constraint in constraints:
        contours, points = constraint.screen(contours, points, grid, progress)
    slip = contour_slip(contours, network)
    if len(network):
        _report_faults(network, domain, progress)
        sealed = seals(contour_map, network, contours, domain)
        barriers = network.barriers(domain, sealed)
        progress.reach(0.3)
        contours, stubs = cut_at_barriers(contours, barriers, slip)
        if len(trimmed := stubs.ids[stubs.lengths > TOUCH]):
            progress.info(f"Trimmed {counted(len(trimmed), 'contour end')} just past a fault: {listing(trimmed)}.")
        if shake:
            contours = clear_of_barriers(contours, barriers, MOST_MOVED * shake)
        contours = carried_to_barriers(contours, barriers, domain, slip)
        progress.reach(0.8)
        zones = find_zones(network, contours, points)
        if len(zones):
            contours = contours.take(lie_outside(zones, contours.midpoints(), "contour", progress))
            points = points.take(lie_outside(zones, points, "point", progress))
        throws = Lines.joined(
            *(wall for each in tapered_throws(network, contours, points, sealed) for wall in each.walls)
        )
    creases = grid.in_cells(Lines.joined(*(constraint.creases for constraint in constraints)))
    _require_relief([contours.z, points.z, creases.z], contour_map.z_scale, has_throw=len(throws) > 0)
    contours, points = _with_sloping_lines_as_points(contours, points)
    creases = replace(creases, xy=creases.xy + NUDGE[::-1])
    mapped = contour_map.mapped_ground.on(grid)
    scene = Scene(
        grid,
        domain,
        contours,
        points,
        barriers,
        zones,
        slip,
        mapped,
        grid.in_cells(contour_map.boundary),
        throws,
        creases,
        constraints,
        contour_map.z_scale,
        shake,
    )
    if len(sealed) and (is_open := leading_nowhere(sealed, scene.blocks)).any():
        return replace(scene, barriers=network.barriers(domain, sealed.take(~is_open)), sealed_blocks=scene.blocks)
    return scene


def find_zones(network: FaultNetwork, pieces: Lines, points: Points) -> Lines:
    """Return the fault zones: polygons, the ground between pairs, and closed lines with no data inside."""
    loops, pairs = network.outlines(Form.LOOP), network.outlines(Form.PAIR)
    if len(pairs) or len(loops):
        middles = pieces.midpoints()
        grazing = (
            SegmentIndex(Lines.joined(network.lines, pairs, loops), contour_slip(pieces, network) / 2)
            .nearest(middles.xy)
            .point
        )
        middles = middles.take(np.delete(np.arange(len(middles)), grazing))
        _refuse_contours_in_pairs(network, middles)
        loops = loops.take(~np.isin(loops.ids, enclosing(loops, np.concatenate([middles.xy, points.xy]))[1]))
    return network.zones(loops)


def _refuse_contours_in_pairs(network: FaultNetwork, middles: Points) -> None:
    piece, pair = enclosing(network.outlines(Form.PAIR), middles.xy)
    if len(piece):
        name = FaultName(network.traces(Form.PAIR)[pair[0]][0].name, 1)
        raise FaultGridError(
            f"Contours run between {name} and {name.partner}, such as contour {middles.ids[piece[0]]} at "
            f"{place(network.grid.to_map(middles.xy[piece[0]]))}, so that ground is no gap. If it is a reverse fault, "
            'say "reverse" in a field "type" (FAULT_TYPE_FIELD), or end its DXF layer\'s name in _REVERSE. If they '
            "are two separate faults, give them names that do not differ only by a final 1 and 2."
        )


def lie_outside(zones: Lines, places: Points, noun: str, progress: Progress, ground: str = "fault zones") -> Mask:
    """Return which data lie outside some polygons, and warn of the rest."""
    inside = contains(zones, places.xy)
    if inside.any():
        features = np.unique(places.ids[inside])
        progress.warn(f"Left out what lies in {ground}, from {counted(len(features), noun)}: {listing(features)}.")
    return ~inside


def _steadied(contours: Lines, grid: Grid, progress: Progress) -> tuple[Lines, float]:
    """Return contours without their shake, and the size of that in cells."""
    shake = measure_shake(contours)
    if not shake or shake.size < UNSEEN_SHAKE * grid.pixel_width or not (steady := without_shake(contours, shake)):
        return contours, 0.0
    progress.info(f"The contours stray about {shake.size:.2g} from smooth curves. That is smoothed out as a shake.")
    return steady, shake.size / grid.pixel_width


def _domain(contour_map: ContourMap, grid: Grid) -> Window:
    corners = grid.to_cells(contour_map.data_corners)
    left, top = np.minimum(np.floor(corners.min(axis=0, initial=0) + TOUCH), 0).astype(np.int64).tolist()
    right, bottom = (np.ceil(corners.max(axis=0, initial=0) - TOUCH) + 1).astype(np.int64).tolist()
    return Window(top, left, max(bottom, grid.rows), max(right, grid.columns))


def _require_relief(heights: list[Floats], z_scale: float, *, has_throw: bool) -> None:
    extremes = [bound(z) * z_scale + 0 for z in heights if len(z) for bound in (np.min, np.max)]
    if not extremes:
        raise FaultGridError(ALL_IN_ZONES)
    if min(extremes) == max(extremes) and not has_throw:
        raise FaultGridError(f"Every height is {extremes[0]:g}, so there is no relief to grid. Check the height field.")


def _with_sloping_lines_as_points(contours: Lines, points: Points) -> tuple[Lines, Points]:
    lowest, highest = (bound.reduceat(contours.z, contours.first) for bound in (np.minimum, np.maximum))
    slopes = highest - lowest > LEVEL * np.abs(highest).max(initial=0)
    if not slopes.any():
        return contours, points
    samples = contours.take(slopes).resampled(1)
    inner = np.delete(np.arange(len(samples.xy)), [*samples.first, *samples.last])  # an end may lie on a barrier
    return contours.take(~slopes), Points.joined(points, samples.vertices().take(inner), samples.midpoints())


def _report_faults(network: FaultNetwork, domain: Window, progress: Progress) -> None:
    faults, grid = network.drawn, network.grid
    for name in filter(None, (fault.lone_wall for fault in network.faults)):
        progress.warn(f"{name} has no {name.partner}, so it is used as a single trace.")
    if len(gaps := network.bridges.take(network.bridges.lengths > TOUCH)):
        where = (f"{faults.label(line)} at {place(xy)}" for line, xy in zip(gaps.ids, grid.to_map(gaps.xy[gaps.first])))
        slip = network.slip * grid.pixel_width
        progress.info(f"Joined {counted(len(gaps), 'fault end')} to a fault within {slip:.3g}: {listing(where)}.")
    cuts_a_link = np.zeros(len(faults), bool)
    for axis in AXES:
        crossings = find_crossings(network.lines, domain, axis)
        cuts_a_link[faults.lines.owner[crossings.segments[domain.covers(crossings.xy)]]] = True
    if not cuts_a_link.all():
        idle = listing(map(faults.label, np.flatnonzero(~cuts_a_link).tolist()))
        progress.warn(f"Some faults cut nothing, as they lie off the map or within one pixel: {idle}. Check their CRS.")
