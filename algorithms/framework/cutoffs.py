"""Where each horizon meets each fault, on either side. Fault surfaces and meshes are built on this one routine.

A fault's cutoffs are a table. Each column is one cutoff. Each row is a rib: the places on all the cutoffs
that lie abreast, about a cell on from the last.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from ..core.arrays import Floats, Integers, Mask, dot, length, offsets_of, quarter_turned, unit
from ..core.progress import Progress
from ..core.shapes import Lines
from ..faults.fault import LEFT, RIGHT
from ..geometry.paths import points_at, subdivided, travel
from ..geometry.polygons import contains
from ..geometry.segments import SegmentIndex
from .fault_matching import Cut, Guide, Stack, match_strands
from .horizon import BESIDE, Horizon

STEP = 0.02  # cells; where faults meet, a cutoff jumps in height between ribs this far to either side
SAME_RIB = STEP / 4
JUNCTION_BINS = 4.0  # cells; smaller bins take longer to fill than they save
SHARP = 0.08  # radians; cutting a gentler corner leaves the drawn line by under 0.02 cells
FURTHEST_NODE = 2.5  # cells; a height from further off is a guess
NEAR, PAST_RELIEF = 10, 0.1  # cells, and how far a guess may pass the range of the ground within those
LONGEST_WEDGE = 30.0  # cells; how far a cutoff is carried on into a corner too narrow to hold nodes


@dataclass(frozen=True)
class Cutoffs:
    """The cutoffs of one unbranched fault surface. Columns 2k and 2k + 1 are the left and right of cut k."""

    BY_RIB: ClassVar = ("along", "leftwards", "cells", "xyz", "is_measured")

    fault: str
    cuts: list[Cut]
    along: Floats  # (ribs,) ground distance
    leftwards: Floats  # (ribs, 2) on the ground
    cells: Floats  # (ribs, cutoffs, 2) in the cell units of each cutoff's own horizon
    xyz: Floats  # (ribs, cutoffs, 3) on the ground; z is NaN beyond a cutoff's ends
    is_measured: Mask  # (ribs, cutoffs); false where a cutoff only spans a gap, such as another fault's zone

    @property
    def horizons(self) -> Integers:
        """The horizon of each cutoff."""
        return np.repeat([cut.horizon for cut in self.cuts], 2)

    def is_footwall(self, column: int) -> bool:
        """Return whether a cutoff is the edge of a lower sheet, under a reverse fault."""
        return self.cuts[column // 2].strand.is_footwall(RIGHT if column % 2 else LEFT)


class Framework(NamedTuple):
    """Horizons, the cutoffs of their faults, and the places on each horizon, in cell units, where faults meet."""

    stack: Stack
    faults: list[Cutoffs]
    junctions: list[Floats]


class _Wall(NamedTuple):
    cutoffs: int
    column: int
    line: Floats


class _Stations(NamedTuple):
    """The places on one wall where ribs meet it."""

    ribs: slice
    distance: Floats
    cells: Floats
    outwards: Floats
    viewpoints: Floats


def build_framework(horizons: list[Horizon], progress: Progress) -> Framework:
    """Match faults between horizons, and extrapolate each horizon to each wall from that side only."""
    stack = Stack(horizons)
    groups = match_strands(stack, progress)
    walls: list[list[_Wall]] = [[] for _ in horizons]
    for number, (_, cuts) in enumerate(groups):
        for cut, (horizon, strand, _) in enumerate(cuts):
            walls[horizon] += [_Wall(number, 2 * cut, strand.left), _Wall(number, 2 * cut + 1, strand.right)]
    junctions, steps = [], {}
    for on_horizon, (places, distances) in zip(walls, progress.part(0.1, 0.2).map(_junctions, walls), strict=True):
        junctions.append(places)
        steps.update({(wall.cutoffs, wall.column): found for wall, found in zip(on_horizon, distances)})

    faults, stations = [], []
    for number, (fault, cuts) in enumerate(groups):
        cutoffs, found = _lay_ribs(stack, fault, cuts, [steps[number, column] for column in range(2 * len(cuts))])
        faults.append(cutoffs)
        stations.append(found)

    def measure(horizon: int) -> None:
        for is_footwall, ground in enumerate((horizons[horizon].from_above, horizons[horizon].from_below)):
            edges = [wall for wall in walls[horizon] if faults[wall.cutoffs].is_footwall(wall.column) == is_footwall]
            own = [stations[wall.cutoffs][wall.column] for wall in edges]
            for (number, column, _), places, sampled in zip(edges, own, _sample(ground, own) if own else []):
                heights, is_measured = _without_gaps(ground, places, steps[number, column], *sampled)
                faults[number].xyz[places.ribs, column, 2] = heights
                faults[number].is_measured[places.ribs, column] = is_measured

    list(progress.part(0.4, 1).map(measure, [horizon for horizon, found in enumerate(walls) if found]))
    return Framework(stack, faults, junctions)


def _junctions(walls: list[_Wall]) -> tuple[Floats, list[Floats]]:
    """Return the places where the walls of different strands meet, and how far along each wall they lie."""
    if not walls:
        return np.empty((0, 2)), []
    lines = Lines.of(wall.line for wall in walls)
    # An end that only touches another wall must count too.
    for end, inner in ((lines.first, lines.first + 1), (lines.last, lines.last - 1)):
        lines.xy[end] += STEP / 2 * unit(lines.xy[end] - lines.xy[inner])
    hits = SegmentIndex(lines, JUNCTION_BINS).met_by(lines)
    differ = lines.owner[hits.query] // 2 != lines.owner[hits.segment] // 2
    segment, fraction = hits.segment[differ], hits.fraction[differ]
    owner, distance = lines.owner[segment], lines.distance_to(segment, fraction)
    order = np.lexsort((distance, owner))
    by_wall = np.split(distance[order] - STEP / 2, offsets_of(np.bincount(owner, minlength=len(walls)))[1:-1])
    return lines.at(owner, distance).xy, by_wall


def _lay_ribs(stack: Stack, fault: str, cuts: list[Cut], steps: list[Floats]) -> tuple[Cutoffs, list[_Stations]]:
    """Put a rib at every end, corner and junction of any wall, and others between them."""
    guide = Guide(stack, cuts[0])
    cell = stack.finest_cell(cuts)
    walls = [(horizon, line) for horizon, strand, _ in cuts for line in (strand.left, strand.right)]
    measures: list[tuple[Floats, Floats]] = []
    for horizon, strand, _ in cuts:
        measures.append(guide.measure(horizon, strand.left))
        measures.append(measures[-1] if strand.is_line else guide.measure(horizon, strand.right))
    needed = [
        np.interp(np.concatenate([_corners(line), step - STEP, step + STEP]), *measure)
        for (_, line), step, measure in zip(walls, steps, measures)
    ]
    marks = np.sort(np.concatenate(needed))
    marks = marks[np.diff(marks, prepend=-np.inf) > SAME_RIB * cell]
    along = subdivided(marks, np.diff(marks), cell)

    shape = len(along), len(walls)
    cells, xyz = np.full((*shape, 2), np.nan), np.full((*shape, 3), np.nan)
    stations = []
    for column, ((horizon, line), (distances, abreast)) in enumerate(zip(walls, measures)):
        first, last = np.searchsorted(along, abreast[[0, -1]] + 1e-9 * cell, "right") - 1
        distance = np.interp(along[first : last + 1], abreast, distances)
        distance[[0, -1]] = distances[[0, -1]]
        stations.append(_stations(slice(first, last + 1), line, distance, is_left=column % 2 == 0))
        cells[first : last + 1, column] = stations[-1].cells
        xyz[first : last + 1, column, :2] = stack.on_ground(horizon, stations[-1].cells)
    return Cutoffs(fault, cuts, along, guide.leftwards(along), cells, xyz, np.zeros(shape, bool)), stations


def _corners(line: Floats) -> Floats:
    """Return how far along a line its ends and sharp corners lie."""
    course = unit(np.diff(line, axis=0))
    return travel(line)[np.concatenate([[True], length(np.diff(course, axis=0)) > SHARP, [True]])]


def _stations(ribs: slice, line: Floats, distance: Floats, *, is_left: bool) -> _Stations:
    # An end may lie on another fault, so it is seen from just short of it.
    inner = np.clip(distance, STEP, travel(line)[-1] - STEP)
    places = points_at(line, np.concatenate([distance, inner - BESIDE, inner, inner + BESIDE]))
    cells, behind, seen_from, ahead = places.reshape(4, -1, 2)
    outwards = quarter_turned(unit(behind - ahead if is_left else ahead - behind))
    return _Stations(ribs, distance, cells, outwards, seen_from + BESIDE * outwards)


def _sample(horizon: Horizon, walls: list[_Stations]) -> list[tuple[Floats, Floats, Mask]]:
    """Return, along each wall, the height and gradient of the ground beside it, and where there may be such ground."""
    cells, outwards, viewpoints = (
        np.concatenate([getattr(wall, name) for wall in walls]) for name in ("cells", "outwards", "viewpoints")
    )
    raster = horizon.grid.window
    # A wall along the raster's edge is only where a polygon was clipped.
    has_ground = raster.grown(1).covers(cells) & raster.grown(1).covers(cells + 1.6 * outwards)
    has_ground[has_ground] = ~contains(horizon.zones, viewpoints[has_ground])
    planes = horizon.planes_at(viewpoints[has_ground])
    heights, gradient = np.full(len(cells), np.nan), np.zeros((len(cells), 2))
    gradient[has_ground] = planes.gradient
    heights[has_ground] = np.where(planes.nearest <= FURTHEST_NODE, planes.height, np.nan)
    heights += dot(gradient, cells - viewpoints)
    loose = np.flatnonzero(has_ground)[~planes.is_firm]
    heights[loose] = _within_relief(horizon, cells[loose], heights[loose])
    bounds = np.cumsum([len(wall.cells) for wall in walls])[:-1]
    return list(zip(*(np.split(values, bounds) for values in (heights, gradient, has_ground))))


def _within_relief(horizon: Horizon, cells: Floats, heights: Floats) -> Floats:
    """Return some extrapolated heights, with NaN for any that leaves the range of the ground round about."""
    span, (rows, columns) = np.arange(-NEAR, NEAR + 1, 2), horizon.heights.shape
    column, row = (np.rint(cells).astype(np.int64)[..., None] + span).swapaxes(0, 1)
    around = horizon.heights[row.clip(0, rows - 1)[:, :, None], column.clip(0, columns - 1)[:, None]]
    least, greatest = (bound.reduce(around, axis=(1, 2)) for bound in (np.fmin, np.fmax))
    slack = PAST_RELIEF * (greatest - least) + 1e-6 * np.abs(greatest)
    return np.where((heights >= least - slack) & (heights <= greatest + slack), heights, np.nan)


def _without_gaps(
    horizon: Horizon, wall: _Stations, steps: Floats, heights: Floats, gradient: Floats, has_ground: Mask
) -> tuple[Floats, Mask]:
    """Carry heights into the corners between faults, then span what gaps remain. Also return where none is spanned."""
    known, blind = np.flatnonzero(~np.isnan(heights)), np.flatnonzero(np.isnan(heights) & has_ground)
    if not len(known):
        return heights, np.zeros(len(heights), bool)
    if len(blind) and len(steps):
        stretch = np.searchsorted(steps, np.clip(wall.distance, STEP, wall.distance[-1] - STEP))
        after = np.searchsorted(known, blind)
        for source in (known[np.maximum(after - 1, 0)], known[np.minimum(after, len(known) - 1)]):
            corner = steps[np.clip(stretch[blind] - (source > blind), 0, len(steps) - 1)]
            is_towards = (corner - wall.distance[source]) * (blind - source) > 0
            fits = (stretch[source] == stretch[blind]) & is_towards
            fits &= np.abs(corner - wall.distance[source]) <= LONGEST_WEDGE
            rise = dot(gradient[source], wall.cells[blind] - wall.cells[source])
            heights[blind[fits]] = _within_relief(horizon, wall.cells[blind[fits]], (heights[source] + rise)[fits])
    is_measured = ~np.isnan(heights)
    return np.interp(wall.distance, wall.distance[is_measured], heights[is_measured], np.nan, np.nan), is_measured


def viewpoints_of(cutoffs: Cutoffs, column: int) -> Floats:
    """Return, at each rib, the place just beside a cutoff from which its own ground is seen; NaN beyond its ends."""
    places = cutoffs.cells[:, column].copy()
    line = places[is_drawn := ~np.isnan(places[:, 0])]
    if len(line) > 1:
        places[is_drawn] = _stations(slice(None), line, travel(line), is_left=column % 2 == 0).viewpoints
    return places


def on_other_sheet(horizon: Horizon, cutoffs: Cutoffs, column: int) -> Floats:
    """Return, at each rib, the height of the lower sheet under a cutoff, or of the upper sheet over it."""
    ribs = np.flatnonzero(~np.isnan(cutoffs.cells[:, column, 0]))
    line, heights = cutoffs.cells[ribs, column], np.full(len(cutoffs.along), np.nan)
    if len(ribs) < 2:
        return heights
    places = _stations(slice(None), line, travel(line), is_left=column % 2 == 0)
    sheet = horizon.from_above if cutoffs.is_footwall(column) else horizon.from_below
    (sampled,) = _sample(sheet, [places])
    heights[ribs] = _without_gaps(sheet, places, np.empty(0), *sampled)[0]
    return heights


def cutoff_lines(framework: Framework) -> tuple[Lines, dict[str, np.ndarray]]:
    """Return the cutoffs as 3D lines on the map, with each one's fault, horizon and side, looking along it."""
    lines, facts = [], []
    for cutoffs in framework.faults:
        for column, horizon in enumerate(cutoffs.horizons):
            xyz = cutoffs.xyz[~np.isnan(cutoffs.xyz[:, column, 2]), column] / framework.stack.scale
            is_reversed = cutoffs.cuts[column // 2].is_reversed
            if len(xyz) > 1:
                lines.append(xyz[::-1] if is_reversed else xyz)
                side = "left" if column % 2 == is_reversed else "right"
                facts.append((cutoffs.fault, framework.stack.horizons[horizon].name, side))
    xyz = np.concatenate([np.empty((0, 3)), *lines])
    offsets = offsets_of(np.array([len(line) for line in lines], np.int64))
    columns = dict(zip(("fault", "horizon", "side"), np.array(facts, object).reshape(-1, 3).T))
    return Lines(xyz[:, :2], xyz[:, 2], offsets, np.arange(len(lines))), columns
