"""One gridded horizon with its faults, and reading its heights beside them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.polynomial import polynomial
from numpy.typing import ArrayLike

from ..core.arrays import Floats, Integers, Mask, dot, length, quarter_turned, unit
from ..core.grid import Grid
from ..core.messages import FaultGridError, listing
from ..core.progress import Progress
from ..core.shapes import Lines, as_places
from ..faults.drawn import DrawnFaults
from ..faults.fault import LEFT, RIGHT, Form, Strand
from ..faults.network import FaultNetwork
from ..faults.sampling import Planes, sample_side
from ..geometry.crossings import AXES, find_crossings
from ..geometry.paths import evenly, points_at, signed_area, travel
from ..geometry.polygons import nodes_within
from ..geometry.segments import SegmentIndex

REACH = 3.0  # cells; a wider fit steadies the slope, but follows a fold less closely
FAR_REACH = 7.0  # for corners between faults, where too few nodes are within the usual reach
ON_THE_LINE = 0.02  # cells; another program may have given such a node to either side
BESIDE = 1e-3  # cells from a wall to where its side is seen from
CUT_SQUARE = 1.5  # cells from a barrier within which interpolation might mix its two sides
SLOPES_COMPARED = 40_000  # for the usual one
FIT_DEGREE = 3  # undoes a change of CRS to millimetres over 100 km; more is slower
STEPS_COMPARED = 64  # along each wall of an overlap, to tell where the upper sheet ends


class Horizon:
    """A gridded surface with its faults. Z is always up.

    Parameters
    ----------
    name
        What messages and tables call it.
    grid
        Where the heights lie.
    heights
        One for each pixel's centre, with rows from north to south, and NaN where there is none. Where a reverse fault
        repeats the section, these are the hanging wall's.
    faults
        In the grid's map units.
    lower_sheet
        Like `heights`, for the footwall under reverse faults.
    to_model
        Converts (n, 2) map coordinates to those of a model whose horizons differ in their CRS.

    Examples
    --------
    >>> horizon = Horizon("Top", Grid(0, 20, 10, 10, 2, 2), [[100, 110], [100, 110]])
    >>> horizon.sample([(10, 10)])
    array([105.])
    """

    def __init__(
        self,
        name: str,
        grid: Grid,
        heights: ArrayLike,
        faults: DrawnFaults | FaultNetwork | None = None,
        lower_sheet: ArrayLike | None = None,
        to_model: Callable[[Floats], Floats] = np.asarray,
    ) -> None:
        self.name, self.grid, self.to_model = name, grid, to_model
        self.heights = self._on_grid(heights, "heights")
        self.lower_sheet = None if lower_sheet is None else self._on_grid(lower_sheet, "lower sheet")
        self.network = faults if isinstance(faults, FaultNetwork) else FaultNetwork(faults or DrawnFaults(), grid)

    def _on_grid(self, values: ArrayLike, what: str) -> Floats:
        array = (
            np.ma.filled(values.astype(float), np.nan) if isinstance(values, np.ma.MaskedArray) else np.asarray(values)
        )
        if array.shape != self.grid.window.shape:
            raise FaultGridError(
                f"The shape of the {what} of {self.name} is {array.shape}, but its grid has {self.grid.rows} rows and "
                f"{self.grid.columns} columns. Give one value for each pixel."
            )
        return array if array.dtype.kind == "f" else array.astype(float)

    def with_heights(self, heights: Floats, lower_sheet: Floats | None = None) -> Horizon:
        """Return a horizon with the same faults and other heights."""
        return Horizon(self.name, self.grid, heights, self.network, lower_sheet, self.to_model)

    def sample(self, xy: ArrayLike) -> Floats:
        """Return the height at (n, 2) points on the map, each from its own side of every fault; NaN where none is."""
        cells = self.grid.to_cells(as_places(xy, "The points to sample"))
        heights, is_a_place = np.full(len(cells), np.nan), np.isfinite(cells).all(axis=1)
        heights[is_a_place] = self.heights_at(cells[is_a_place])
        return heights

    def heights_at(self, cells: Floats) -> Floats:
        """Do as `sample` does, in cell units."""
        from scipy.ndimage import map_coordinates  # loading scipy takes longer than a small model does

        heights = map_coordinates(self.heights, cells.T[::-1], float, order=1, cval=np.nan)
        near = self.barriers.within_reach(cells)
        heights[near.point[near.distance < CUT_SQUARE]] = np.nan
        if len(unread := np.flatnonzero(np.isnan(heights) & self.grid.window.grown(1).covers(cells))):
            planes = self.planes_at(cells[unread])
            heights[unread] = np.where(planes.nearest <= CUT_SQUARE, planes.height, np.nan)
        return heights

    def planes_at(self, viewpoints: Floats) -> Planes:
        """Extrapolate the surface to points in cell units, from their own side of every fault."""
        return self.from_above._planes(viewpoints)

    def _planes(self, viewpoints: Floats) -> Planes:
        planes = sample_side(self.clear_heights, np.zeros(2), self.barriers, viewpoints)
        if len(loose := np.flatnonzero(~planes.is_firm)):
            wider = sample_side(self.clear_heights, np.zeros(2), self._far_barriers, viewpoints[loose])
            for values, better in zip(planes, wider):
                values[loose] = better
        return planes

    def place(self, cells: Floats) -> Floats:
        """Convert (n, 2) cell units to the model's map coordinates."""
        return self.to_model(self.grid.to_map(cells))

    def cells_at(self, xy: Floats) -> Floats:
        """Undo `place`. From another CRS, points far off the grid come out nearer to it, but still off it."""
        if self.to_model is np.asarray:
            return self.grid.to_cells(xy)
        middle, half_size, terms = self._from_model
        x, y = ((xy - middle) / half_size).clip(-2, 2).T
        return np.transpose(polynomial.polyval2d(x, y, terms))

    @cached_property
    def _from_model(self) -> tuple[Floats, Floats, Floats]:
        """Fit a polynomial to the way back, as one projection is a very smooth function of another."""
        sides = (np.linspace(-1, count, 3 * FIT_DEGREE) for count in (self.grid.columns, self.grid.rows))
        cells = np.stack(np.meshgrid(*sides), axis=-1).reshape(-1, 2)
        xy = self.place(cells)
        middle, half_size = xy.mean(axis=0), np.ptp(xy, axis=0) / 2
        x, y = ((xy - middle) / half_size).T
        powers = polynomial.polyvander2d(x, y, [FIT_DEGREE] * 2)
        return middle, half_size, np.linalg.lstsq(powers, cells, rcond=None)[0].reshape(FIT_DEGREE + 1, -1, 2)

    @cached_property
    def barriers(self) -> SegmentIndex:
        return SegmentIndex(self.network.barriers(self.grid.window), REACH)

    @cached_property
    def _far_barriers(self) -> SegmentIndex:
        return SegmentIndex(self.barriers.lines, FAR_REACH)

    @cached_property
    def clear_heights(self) -> Floats:
        """The heights, less those that lie on a barrier."""
        heights, window = self.heights.copy(), self.grid.window
        crossings = np.concatenate([find_crossings(self.barriers.lines, window, axis).xy for axis in AXES])
        nodes = np.rint(crossings)
        column, row = nodes[(length(crossings - nodes) < ON_THE_LINE) & window.covers(nodes)].astype(np.int64).T
        heights[row, column] = np.nan
        return heights

    @cached_property
    def zone_loops(self) -> Lines:
        """The closed lines that outline a fault zone, and not a block."""
        loops = self.network.outlines(Form.LOOP)
        return loops.take(np.array([self.from_above._outlines_a_zone(loop) for loop in loops], bool))

    @cached_property
    def zones(self) -> Lines:
        """The rings of all the fault zones."""
        return self.network.zones(self.zone_loops)

    def in_overlaps(self) -> Mask:
        """Return whether a reverse fault repeats the section at each node."""
        return nodes_within(self.network.overlap_rings, self.grid.window)

    @cached_property
    def hanging(self) -> Integers:
        """The side of each overlap that is the hanging wall."""
        return np.array([self.hanging_side(overlap.strand) for overlap in self.network.overlaps], np.int64)

    @property
    def from_above(self) -> Horizon:
        """The ordinary horizon seen from above, in which a reverse fault is only the edge of its hanging wall."""
        return self._sheets[0] if self.network.overlaps else self

    @property
    def from_below(self) -> Horizon:
        """The ordinary horizon that is seen from below."""
        return self._sheets[1] if self.network.overlaps else self

    @cached_property
    def _sheets(self) -> list[Horizon]:
        footwall = np.nan if self.lower_sheet is None else self.lower_sheet
        return [
            Horizon(self.name, self.grid, heights, self.network.faults_of_sheet(sides), None, self.to_model)
            for heights, sides in (
                (self.heights, self.hanging),
                (np.where(self.in_overlaps(), footwall, self.heights), -self.hanging),
            )
        ]

    def hanging_side(self, overlap: Strand) -> int:
        """Return the hanging wall: the side that runs into the overlap without a step, or else the higher."""
        outside, steps = [], []
        for wall, side in ((overlap.left, LEFT), (overlap.right, RIGHT)):
            places, leftwards = along_wall(wall, STEPS_COMPARED)
            beyond, within = (self._planes(places + way * BESIDE * leftwards) for way in (side, -side))
            outside.append(beyond.height)
            steps.append(np.where(within.is_firm, np.abs(beyond.height - within.height), np.nan))
        lead = np.nansum(steps[1] - steps[0]) or np.nansum(outside[0] - outside[1])
        return LEFT if (lead or np.isnan(steps[1]).sum() - np.isnan(steps[0]).sum()) > 0 else RIGHT

    def _outlines_a_zone(self, loop: Floats) -> bool:
        """Tell by whether one side is empty, or the ground only kinks at the line, as at the foot of a ramp."""
        points = evenly(loop, int(np.clip(travel(loop)[-1], 8, 200)))
        on_loop = self.barriers.nearest(points[:-1] + np.diff(points, axis=0) / 2)
        course = unit(self.barriers.lines.xy[on_loop.segment + 1] - self.barriers.lines.xy[on_loop.segment])
        inwards = BESIDE * quarter_turned(course) * np.sign(signed_area(loop))
        inside, outside = self.planes_at(on_loop.xy + inwards), self.planes_at(on_loop.xy - inwards)
        is_step = np.abs(inside.height - outside.height) > length(inside.gradient - outside.gradient)
        is_block = is_step | (np.isnan(outside.height) & ~np.isnan(inside.height))
        return bool(is_block.sum() <= len(is_block) / 2)


def along_wall(wall: Floats, count: int) -> tuple[Floats, Floats]:
    """Return evenly spaced places on a wall, clear of its ends, and the direction to the left on the map at each."""
    distance = (np.arange(count) + 0.5) / count * travel(wall)[-1]
    behind, places, ahead = (points_at(wall, distance + step) for step in (-BESIDE, 0, BESIDE))
    return places, -quarter_turned(unit(ahead - behind))


def faults_near(faults: DrawnFaults, grid: Grid, name: str, progress: Progress) -> DrawnFaults:
    """Leave out, with a warning, the lines that lie further from a raster than its own size."""
    if not len(faults):
        return faults
    if grid.is_in_degrees and grid.extent.east > 180:  # a raster across 180° runs on to 360
        faults = replace(
            faults,
            lines=replace(faults.lines, xy=np.column_stack([faults.lines.xy[:, 0] % 360, faults.lines.xy[:, 1]])),
        )
    (least, greatest), (start, stop) = faults.lines.boxes, np.reshape(grid.extent, (2, 2))
    is_near = np.all((greatest >= 2 * start - stop) & (least <= 2 * stop - start), axis=1)
    if not is_near.all():
        far = listing(map(faults.label, np.flatnonzero(~is_near).tolist()))
        progress.warn(f"Left out faults that lie far off {name}: {far}. If they should be on it, check their CRS.")
    return faults.take(is_near)


def with_footwall(horizon: Horizon, progress: Progress, remedy: str = "") -> Horizon:
    """If a horizon lacks a lower sheet, carry the footwall's plane on from the nearest place where it is last seen."""
    network = horizon.network
    if horizon.lower_sheet is not None or not network.overlaps:
        return horizon
    from scipy.spatial import KDTree

    progress.warn(
        f"{horizon.name} has no lower sheet, so the footwall is carried on at an even dip under "
        f"{listing(overlap.fault.label for overlap in network.overlaps)}. {remedy}".strip()
    )
    fronts = network.sheet_edges(horizon.hanging)
    places = np.vstack([along_wall(front, int(span) + 1)[0] for front, span in zip(fronts, fronts.lengths)])
    planes = horizon.from_below.planes_at(places)
    heights = np.full(horizon.heights.shape, np.nan, np.float32)
    if len(known := np.flatnonzero(planes.is_firm)):
        row, column = np.nonzero(horizon.in_overlaps() & ~np.isnan(horizon.heights))
        nodes = np.column_stack([column, row])
        nearest = known[KDTree(places[known]).query(nodes)[1]]
        heights[row, column] = planes.height[nearest] + dot(planes.gradient[nearest], nodes - places[nearest])
    return horizon.with_heights(horizon.heights, heights)


def usual_step(heights: Floats) -> float:
    """Return the median rise from one pixel to the next, in the steepest direction."""
    every = int(np.sqrt(heights.size / SLOPES_COMPARED)) + 1
    here, east, south = (heights[y:, x:][:-1:every, :-1:every] for y, x in ((0, 0), (0, 1), (1, 0)))
    rows, columns = len(south), east.shape[1]
    steps = np.hypot(*(other[:rows, :columns] - here[:rows, :columns] for other in (east, south)))
    return float(np.median(steps[~np.isnan(steps)])) if not np.isnan(steps).all() else 0.0


def are_upside_down(z: Floats, horizons: list[Horizon]) -> bool:
    """Tell whether some heights lie far off the horizons, and would lie near them with the other sign."""
    ranges = [(np.nanmin(each.heights), np.nanmax(each.heights)) for each in horizons]
    as_given, negated = (np.median(np.abs(each - each.clip(np.min(ranges), np.max(ranges)))) for each in (z, -z))
    return bool(as_given > 10 * negated)
