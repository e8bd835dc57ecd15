"""One gridded horizon with its faults, and reading its heights beside them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..core.arrays import Floats, Integers, Mask, dot, length, quarter_turned, unit
from ..core.grid import Grid, Surface
from ..core.messages import FaultGridError, listing
from ..core.progress import Progress
from ..core.shapes import Lines
from ..faults.drawn import Faults
from ..faults.network import NUDGE, Network, build_network
from ..faults.overlaps import Overlaps, find_overlaps
from ..faults.sampling import Planes, sample_side
from ..faults.strand import LEFT, RIGHT, Strand
from ..geometry.crossings import AXES, find_crossings
from ..geometry.paths import evenly, points_at, signed_area, travel
from ..geometry.polygons import nodes_within
from ..geometry.segments import SegmentIndex

REACH = 3.0  # cells; a wider fit steadies the slope, but follows a fold less closely
FAR_REACH = 7.0  # for corners between faults, where too few nodes are within the usual reach
ON_THE_LINE = 0.02  # cells; another program may have given such a node to either side
BESIDE = 1e-3  # cells from a wall to where its side is seen from
STEPS_COMPARED = 64  # along each wall of an overlap, to tell where the upper sheet ends


@dataclass(frozen=True)
class Horizon:
    """Heights are positive up. The faults are in the raster's CRS, which `to_model` converts to the model's."""

    name: str
    surface: Surface
    faults: Faults = field(default_factory=Faults)
    to_model: Callable[[Floats], Floats] = np.asarray

    def place(self, cells: Floats) -> Floats:
        """Convert (n, 2) cell units to the model's map coordinates."""
        return self.to_model(self.surface.grid.to_map(cells))

    @cached_property
    def faults_in_cells(self) -> Faults:
        return self.faults.in_cells(self.surface.grid)

    @cached_property
    def network(self) -> Network:
        """The same walls that gridding makes of these faults."""
        if not len(self.faults):
            return Network(Lines(), Lines(), Lines(), [], Lines(), Lines(), [])
        faults, grid = self.faults_in_cells, self.surface.grid
        if len(self.overlaps):  # the ground runs on through their blunt ends
            others = self.overlaps.others.in_cells(grid)
            faults = Faults.joined(others, Faults.of(self.overlaps.walls))
        return build_network(faults, grid.window)

    @cached_property
    def walls(self) -> SegmentIndex:
        return SegmentIndex(self.network.walls, REACH)

    @cached_property
    def overlaps(self) -> Overlaps:
        return find_overlaps(self.faults, self.surface.grid)

    @cached_property
    def hanging(self) -> Integers:
        """The side of each overlap that is on top."""
        return np.array([self.hanging_side(strand) for strand in self.overlaps.strands], np.int64)

    @property
    def upper(self) -> Horizon:
        """The horizon as seen from above, in which a reverse fault is only the edge of its upper sheet."""
        return self._sheets[0] if len(self.overlaps) else self

    @property
    def lower(self) -> Horizon:
        """The horizon as seen from below."""
        return self._sheets[1] if len(self.overlaps) else self

    @cached_property
    def _sheets(self) -> list[Horizon]:
        grid, above, below = self.surface.grid, self.surface.heights, self.surface.lower
        from_below = np.where(self.in_overlaps(), np.nan if below is None else below, above)
        return [
            replace(self, surface=Surface(grid, heights), faults=self.overlaps.faults_of(sides))
            for heights, sides in ((above, self.hanging), (from_below, -self.hanging))
        ]

    def in_overlaps(self) -> Mask:
        """Return whether each node lies where a reverse fault doubles the ground."""
        return nodes_within(self.overlaps.rings, self.surface.grid.window)

    def hanging_side(self, overlap: Strand) -> int:
        """Return the side that is on top: the one that runs into the overlap without a step, or else the higher."""
        outside, steps = [], []
        for wall, side in ((overlap.left, LEFT), (overlap.right, RIGHT)):
            places, leftwards = along_wall(wall, STEPS_COMPARED)
            beyond, within = (self._planes(places + way * BESIDE * leftwards) for way in (side, -side))
            outside.append(beyond.height)
            steps.append(np.where(within.is_firm, np.abs(beyond.height - within.height), np.nan))
        lead = np.nansum(steps[1] - steps[0]) or np.nansum(outside[0] - outside[1])
        return LEFT if (lead or np.isnan(steps[1]).sum() - np.isnan(steps[0]).sum()) > 0 else RIGHT

    @cached_property
    def zone_loops(self) -> Lines:
        """The closed lines that outline a fault zone, and not a block."""
        if len(self.overlaps):
            return self.upper.zone_loops
        loops = self.network.loops
        return loops.take(np.array([self._outlines_a_zone(loop) for loop in loops], bool))

    @cached_property
    def zones(self) -> Lines:
        """The rings of all the fault zones."""
        if len(self.overlaps):
            return self.upper.zones
        return self.network.zones(self.zone_loops)

    def in_zones(self) -> Mask:
        """Return whether each node lies in a fault zone."""
        return nodes_within(self.zones, self.surface.grid.window)

    def sample(self, viewpoints: Floats) -> Planes:
        """Extrapolate the surface to points in cell units, from their own side of every fault."""
        return self.upper._planes(viewpoints)

    def _planes(self, viewpoints: Floats) -> Planes:
        planes = sample_side(self.clear_heights, np.zeros(2), self.walls, viewpoints)
        if len(loose := np.flatnonzero(~planes.is_firm)):
            wider = sample_side(self.clear_heights, np.zeros(2), self._far_walls, viewpoints[loose])
            for values, better in zip(planes, wider):
                values[loose] = better
        return planes

    @cached_property
    def _far_walls(self) -> SegmentIndex:
        return SegmentIndex(self.network.walls, FAR_REACH)

    @cached_property
    def clear_heights(self) -> Floats:
        """The heights, less those that lie on a wall."""
        heights = self.surface.heights.copy()
        column, row = self._nodes_on_walls().T
        heights[row, column] = np.nan
        return heights

    def _nodes_on_walls(self) -> Integers:
        window = self.surface.grid.window
        crossings = np.concatenate([find_crossings(self.network.walls, window, axis).xy for axis in AXES])
        nodes = np.rint(crossings)
        return nodes[(length(crossings - nodes) < ON_THE_LINE) & window.covers(nodes)].astype(np.int64)

    def _outlines_a_zone(self, loop: Floats) -> bool:
        """Tell by whether one side is empty, or the ground only kinks at the line, as at the foot of a ramp."""
        points = evenly(loop, int(np.clip(travel(loop)[-1], 8, 200)))
        on_loop = self.walls.nearest(points[:-1] + np.diff(points, axis=0) / 2)
        course = unit(self.walls.lines.xy[on_loop.segment + 1] - self.walls.lines.xy[on_loop.segment])
        inwards = BESIDE * quarter_turned(course) * np.sign(signed_area(loop))
        inside, outside = self.sample(on_loop.xy + inwards), self.sample(on_loop.xy - inwards)
        is_step = np.abs(inside.height - outside.height) > length(inside.gradient - outside.gradient)
        is_block = is_step | (np.isnan(outside.height) & ~np.isnan(inside.height))
        return bool(is_block.sum() <= len(is_block) / 2)


def along_wall(wall: Floats, count: int) -> tuple[Floats, Floats]:
    """Return evenly spaced places on a wall, clear of its ends, and the direction to the left on the map at each."""
    distance = (np.arange(count) + 0.5) / count * travel(wall)[-1]
    behind, places, ahead = (points_at(wall, distance + step) for step in (-BESIDE, 0, BESIDE))
    return places + NUDGE, -quarter_turned(unit(ahead - behind))


def faults_near(faults: Faults, grid: Grid, name: str, progress: Progress) -> Faults:
    """Leave out, with a warning, the lines that lie further from a raster than its own size."""
    if not len(faults):
        return faults
    (least, greatest), (start, stop) = faults.lines.boxes, np.reshape(grid.extent, (2, 2))
    is_near = np.all((greatest >= 2 * start - stop) & (least <= 2 * stop - start), axis=1)
    if not is_near.all():
        far = listing(map(faults.label, np.flatnonzero(~is_near).tolist()))
        progress.warn(f"Left out faults that lie far off {name}: {far}. If they should be on it, check their CRS.")
    return faults.take(is_near)


def with_lower_sheet(horizon: Horizon, lower: Surface | None, remedy: str, progress: Progress) -> Horizon:
    """Return a horizon with a lower sheet or, if it needs one and there is none, with a guess at it."""
    if lower is not None:
        if lower.grid != horizon.surface.grid:
            raise FaultGridError(f"The lower sheet of {horizon.name} is on another grid. Make both in one run.")
        return replace(horizon, surface=replace(horizon.surface, lower=lower.heights))
    if not len(horizon.overlaps):
        return horizon
    facts = horizon.overlaps.facts
    progress.warn(
        f"{horizon.name} has no lower sheet, so the footwall is carried on at an even dip under "
        f"{listing(map(facts.label, range(len(facts))))}. {remedy}"
    )
    return with_lower_sheet(horizon, _extrapolated(horizon), remedy, progress)


def _extrapolated(horizon: Horizon) -> Surface:
    """Give each node of an overlap the footwall's plane from the nearest place where it is last seen."""
    from scipy.spatial import KDTree

    fronts = horizon.overlaps.edges(horizon.hanging)
    places = np.vstack([along_wall(front, int(span) + 1)[0] for front, span in zip(fronts, fronts.lengths)])
    planes = horizon.lower.sample(places)
    heights = np.full(horizon.surface.heights.shape, np.nan, np.float32)
    if len(known := np.flatnonzero(planes.is_firm)):
        row, column = np.nonzero(horizon.in_overlaps() & ~np.isnan(horizon.surface.heights))
        nodes = np.column_stack([column, row])
        nearest = known[KDTree(places[known]).query(nodes)[1]]
        rise = dot(planes.gradient[nearest], nodes - places[nearest])
        heights[row, column] = planes.height[nearest] + rise
    return Surface(horizon.surface.grid, heights)
