"""Height bands: between the 100 and the 120 contour the ground lies between 100 and 120, as no other is drawn there.

A plate through the contours ignores that. Here each edge of a node's band pushes on it, the harder the likelier
it is that ground so rough, and so far from data, would cross the edge. That moves the node towards its expected
height given the band. On smooth ground the push vanishes.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...contours.adjacency import NO_SIDE, Facing, Runs, facing_sides, runs_between
from ...contours.trimming import not_continued
from ...core.arrays import Floats, Integers, Mask, components
from ...core.grid import Window
from ...core.progress import Progress
from ...core.shapes import Lines, Points
from ...faults.network import TOUCH
from ...geometry.crossings import Crossings
from ...geometry.polygons import Cover
from ..solver.lattice import Lattice
from ..solver.least_squares import Springs
from ..solver.links import Links
from ..tidying import Scene
from .interface import Bound

CLEARANCE = 1e-4  # of a band's width; keeps the ground off the level itself, where a contour would wander
# How far the ground may be from the plate, for its roughness and its distance from data, and at most in band widths.
# More spread centres rugged ground in its band; less leaves gentle ground to the plate.
SPREAD, MOST_SPREAD = 1.45, 0.39
STRENGTH = 12.1  # of the push, against a plate that spans one cell
LEAST_DISTANCE, LEAST_SPACING = 0.38, 0.48  # cells; nothing finer is resolved
SPACING_ROUNDS = 1  # cells over which distance is averaged into the spacing of the contours
CREDIBLE = 0.02  # the spread, in band widths, below which the plate is believed before an unproved band
FADING = 0.5  # the push dies away as a bell curve inside an edge; a longer tail would terrace even slopes
SLIGHT, FAR_OUTSIDE = 0.03, 1.0  # of a band's width
DIVIDED_SPREAD = 0.5  # half-interval contours leave the ground half the room

MOST = 2 / 3  # of what a side faces is at most its usual step away; the rest may be seen through gaps
UNSEEN, DISPUTED = 0, 1  # regions without a band: no contour is in line of sight, or those in sight disagree
SKIPS_A_LEVEL = 1.5  # times a side's usual step to its neighbours
STRAY_RUNS = 2  # so few between sides at odds are rounding, where contours all but touch
SPREADING_ROUNDS = 6  # how far "which side is up" is passed along between contours of one height


@dataclass(frozen=True)
class Regions:
    """The ground between contours, by region, and the band that each lies in."""

    of_side: Integers  # with two more entries, UNSEEN, for NO_SIDE and OUT_OF_WINDOW to index
    low: Floats  # NaN for no band
    high: Floats
    is_sealed: Mask  # none of its contours has a loose end, so a line of sight cannot have come through a gap
    is_complete: Mask  # nor has any contour in its fault block, so all of the block has been mapped
    is_proved: Mask  # it is sealed, and no further contour can have been left undrawn in it
    is_divided: Mask  # half-interval contours run through part of it
    intervals: Floats  # the usual one in each fault block; NaN for a block without contours

    def of_runs(self, runs: Runs) -> Integers:
        """Return each run's region. One that ends on a fault may pass a contour that stops short of it."""
        region = self.either(self.of_side[runs.at_start], self.of_side[runs.at_stop])
        before = runs.crossings.runs_before
        before = before[runs.at_stop[before] == NO_SIDE]
        by_fault = np.append(before, before + 1)
        region[by_fault[~self.is_sealed[region[by_fault]]]] = DISPUTED
        return region

    def either(self, first: Integers, second: Integers) -> Integers:
        """Return the region of ground that two are seen from: the one whose band holds the other's."""
        region = first.copy()
        differ = np.flatnonzero(first != second)
        one, other = first.flat[differ], second.flat[differ]

        def holds(outer: Integers, inner: Integers) -> Mask:
            return (inner == UNSEEN) | ((self.low[outer] <= self.low[inner]) & (self.high[inner] <= self.high[outer]))

        region.flat[differ] = np.where(holds(one, other), one, np.where(holds(other, one), other, DISPUTED))
        return region


def find_regions(scene: Scene, block_of_contour: Integers, runs: Sequence[Runs]) -> Regions:
    """Work out the regions and their bands, each from its own fault block alone. The first runs are along rows."""
    height, block = np.repeat(scene.contours.heights, 2), np.repeat(block_of_contour + 1, 2)
    facing = facing_sides(runs)
    region, upward, step, is_disputed = _group_sides(facing, height, block)
    count = int(region.max(initial=DISPUTED)) + 1

    def any_side(sides: Mask | Integers) -> Mask:
        return np.bincount(region[sides], minlength=count) > 0

    seen = np.bincount(facing.side, facing.runs, len(height)).astype(np.int64) * (step > 0)
    usual_step, intervals = (
        _usual(region, step, seen, count),
        _usual(block, step, seen, len(scene.blocks.sizes) + 1)[1:],
    )
    intervals[intervals == 0] = _usual(0 * block, step, seen, 1)[0] or np.nan
    intervals[~scene.blocks.has_contours] = np.nan
    low, high = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(low, region[upward > 0], height[upward > 0])
    np.maximum.at(high, region[upward < 0], height[upward < 0])
    is_summit, is_hollow = np.isinf(high) & ~np.isinf(low), np.isinf(low) & ~np.isinf(high)
    its_block = np.zeros(count, np.int64)
    its_block[region] = block
    for way, near, far, is_end in ((1, low, high, is_summit), (-1, high, low, is_hollow)):
        level = way * _next_level(way * height, block, way * near[is_end], its_block[is_end], usual_step[is_end])
        far[is_end] = np.where(np.isnan(level), near[is_end] + way * usual_step[is_end], level)

    has_loose_end = np.repeat(_have_loose_ends(scene), 2)
    is_sealed = ~any_side(has_loose_end | is_disputed)
    is_open = any_side(facing.side[facing.other == NO_SIDE]) & (is_summit | is_hollow)
    regions = Regions(
        of_side=np.append(region, np.full(2, UNSEEN, np.int32)),
        low=low,
        high=high,
        is_sealed=is_sealed,
        is_complete=~np.isin(its_block, block[has_loose_end]),
        is_proved=is_sealed & ~is_open,
        is_divided=any_side((height > low[region]) & (height < high[region])),
        intervals=intervals,
    )
    has_no_band = ~(low < high)
    has_no_band[_contradicted(regions, scene, runs[0])] = True
    low[has_no_band] = high[has_no_band] = np.nan
    return regions


def _group_sides(facing: Facing, height: Floats, block: Integers) -> tuple[Integers, Floats, Floats, Mask]:
    """Return each side's region, whether it is upward, its usual step, and whether it often faces a side at odds."""
    side, other, count = (values[facing.other != NO_SIDE] for values in facing)
    rise = height[other] - height[side]
    upward = _upward(side, other, count, rise, len(height))
    agrees = np.where(rise == 0, upward[side] == upward[other], (rise * upward[side] > 0) & (rise * upward[other] < 0))
    step = _usual_steps(side, count * (agrees & (rise != 0)), np.abs(rise), block)
    agrees &= (upward[side] != 0) & (np.abs(rise) <= SKIPS_A_LEVEL * np.minimum(step[side], step[other]))
    is_blind = np.bincount(side, count * (agrees & (rise != 0)), len(height)) == 0
    alike = np.isclose(step[side], step[other], rtol=0.1) & (
        (rise == 0) | np.isclose(np.abs(rise), step[side], rtol=0.1)
    )
    alike |= (rise == 0) & (is_blind[side] | is_blind[other])
    group = components(len(height), np.column_stack([side, other])[agrees & alike])
    region = np.where(upward == 0, DISPUTED, DISPUTED + 1 + group)
    is_disputed = np.isin(np.arange(len(height)), side[~agrees & (count > STRAY_RUNS)])
    return region.astype(np.int32), upward, step, is_disputed


def _upward(side: Integers, other: Integers, count: Integers, rise: Floats, sides: int) -> Floats:
    """Return 1 for each side on which the ground is above the contour, -1 for below, and 0 where nothing tells."""
    upward, says = np.zeros(sides), np.sign(rise)
    for _ in range(SPREADING_ROUNDS):
        votes = np.bincount(side, count * says, sides).reshape(-1, 2)
        upward += np.sign(votes - votes[:, ::-1]).ravel()
        undecided = (upward[side] == 0) & (rise == 0)
        side, other, count, rise = side[undecided], other[undecided], count[undecided], rise[undecided]
        says = upward[other]
    return upward


def _usual_steps(side: Integers, count: Integers, step: Floats, block: Integers) -> Floats:
    """Return each side's usual step in height to its neighbours; without any, its other side's, or else its block's."""
    own = _usual(side, step, count, len(block))
    opposite = own[np.arange(len(block)) ^ 1]
    return np.where(
        own > 0, own, np.where(opposite > 0, opposite, _usual(block[side], step, count, block.max() + 1)[block])
    )


def _usual(group: Integers, step: Floats, weight: Integers, count: int) -> Floats:
    """Return the step that most of each group's weight is at or below; 0 for a group with none."""
    counted = np.flatnonzero(weight)
    order = counted[np.lexsort((step[counted], group[counted]))]
    total = np.bincount(group, weight, count)
    reached = np.searchsorted(np.cumsum(weight[order]), np.cumsum(total) - (1 - MOST) * total)
    return np.where(total > 0, np.append(step[order], 0)[reached], 0)


def _next_level(levels: Floats, level_blocks: Integers, height: Floats, block: Integers, step: Floats) -> Floats:
    """Return a block's next level up, or NaN, passing over half-interval ones that are nearer than the local step."""
    known = np.append(np.unique(level_blocks + 1j * levels), np.inf)  # complex numbers sort by block, then by level
    above = known[np.searchsorted(known, block + 1j * (height + 0.9 * step), "right")]
    return np.where(above.real == block, above.imag, np.nan)


def mapped_nodes(contours: Lines) -> Window:
    """Return the nodes within the box round the contours. Beyond it, that no contour is drawn proves nothing."""
    least, greatest = contours.boxes
    left, top = np.ceil(least.min(axis=0) - TOUCH).astype(np.int64).tolist()
    right, bottom = (np.floor(greatest.max(axis=0) + TOUCH).astype(np.int64) + 1).tolist()
    return Window(top, left, bottom, right)


def _have_loose_ends(scene: Scene) -> Mask:
    """Find the contours with an end that meets no barrier, other piece or map edge."""
    contours = scene.contours
    vertices = np.column_stack([contours.first, contours.last]).ravel()
    ends, box = contours.xy[vertices], mapped_nodes(contours)
    near = scene.barrier_index.within_reach(ends)
    is_on_barrier = np.isin(np.arange(len(ends)), near.point[near.distance <= TOUCH])
    is_inland = ((ends > box.origin + TOUCH) & (ends < np.array([box.right, box.bottom]) - 1 - TOUCH)).all(axis=1)
    loose = not_continued(contours, vertices[is_inland & ~is_on_barrier])
    return np.isin(np.arange(len(contours)), contours.owner[loose])


def _contradicted(regions: Regions, scene: Scene, rows: Runs) -> Integers:
    """Find the regions that hold a spot height or a crease outside their band: a contour must be missing there."""
    points = Points.joined(scene.points, scene.creases.resampled(2).vertices())
    corner = np.floor(points.xy - scene.domain.origin).astype(np.int64)
    inside = rows.crossings.window.covers(corner) & rows.crossings.window.covers(corner + 1)
    if not inside.any():
        return np.empty(0, np.int64)
    (column, row), z, of_run = corner[inside].T, points.z[inside], regions.of_runs(rows)
    around = np.array(
        [of_run[rows.crossings.run_at(row + down, column + right)] for down in (0, 1) for right in (0, 1)]
    )
    region = around[0]
    return region[(around == region).all(axis=0) & ((z < regions.low[region]) | (z > regions.high[region]))]


class Limits(NamedTuple):
    """The band of each region, or of each node. All are float32, so that one look-up fetches them together."""

    low: Floats
    width: Floats
    has_band: Floats
    is_proved: Floats
    room: Floats  # scales the spread
    slack: Floats  # how far outside an unproved band the ground may be, and still be put back

    @property
    def edges(self) -> tuple[Floats, Floats]:
        """The least and greatest height within it."""
        return self.low + self.width * CLEARANCE, self.low + self.width * (1 - CLEARANCE)

    def confine(self, z: Floats, belief: Floats) -> None:
        """Put heights back in their bands, in place, as far as those are believed."""
        floor, ceiling = self.edges
        change = np.minimum(np.maximum(z, floor), ceiling) - z
        # Where the springs have left the ground far outside a band on an incomplete map, it is the band that is wrong.
        z += np.maximum(self.is_proved, belief / (1 + np.square(np.square(change / self.slack)))) * change


@dataclass(frozen=True)
class BandMap:
    """The region of every run of one lattice."""

    regions: Regions
    limits: Floats  # the regions' Limits, stacked
    crossings: Sequence[Crossings]
    run_regions: Sequence[Integers]
    box: Window  # round the contours
    mapped: Cover

    def is_mapped(self, tile: Window) -> Mask:
        """Return whether a contour would have been drawn at each node of a tile, had there been one."""
        is_mapped, inside = np.zeros(tile.shape, bool), self.box.clipped(tile).within(tile)
        is_mapped[inside] = self.mapped.mask(tile)[inside]
        return is_mapped

    def confine(self, tile: Window, z: Floats) -> None:
        """Put heights back in their proved bands, in place. A row alone tells those."""
        floor, ceiling = (self.crossings[0].paint(edge, tile) for edge in self._proved_edges)
        if len(nodes := np.flatnonzero((z < floor) | (z > ceiling))):
            nodes = nodes[self.is_mapped(tile).ravel()[nodes]]
            z.flat[nodes] = np.clip(z.flat[nodes], floor.flat[nodes], ceiling.flat[nodes])

    @cached_property
    def _proved_edges(self) -> Floats:
        limits = Limits(*self.limits)
        unbounded = np.array([[-np.inf], [np.inf]], np.float32)
        return np.where(limits.is_proved > 0, limits.edges, unbounded).take(self.run_regions[0], axis=1)

    def of_nodes(self, tile: Window) -> Limits:
        """Return the band of each node of a tile."""
        painted = (lanes.paint(region, tile) for lanes, region in zip(self.crossings, self.run_regions))
        return Limits(*self.limits.take(self.regions.either(*painted) * self.is_mapped(tile), axis=1, mode="clip"))


def band_maps(
    scene: Scene, lattices: Sequence[Lattice], contours: Sequence[Sequence[Crossings]], progress: Progress
) -> Sequence[BandMap | None]:
    """Find the bands once, and lay them on each lattice, given its crossings along both axes."""
    steps = [lattice.step for lattice in lattices]
    pairs = [pair for crossings, lattice in zip(contours, lattices) for pair in zip(crossings, lattice.barriers)]
    runs = list(progress.part(0, 0.4).map(lambda pair: runs_between(scene.contours, *pair), pairs))
    # For a window of the map, contours further out are seen only by the coarser lattices, which reach further.
    areas = [run.crossings.window.size * step**2 for run, step in zip(runs[::2], steps)]
    needed = next(number for number, area in enumerate(areas) if area >= scene.domain.size)
    runs[: 2 * needed] = [run.within_window() for run in runs[: 2 * needed]]
    regions = find_regions(scene, scene.blocks.of_contours, runs[: 2 * needed + 2])
    run_regions = list(progress.part(0.7, 1).map(regions.of_runs, runs))
    limits = np.array(_limits(regions, lattices[0].datum), np.float32)
    top, left, bottom, right = np.array(mapped_nodes(scene.contours)) - np.tile(scene.domain[:2], 2)
    return [
        BandMap(
            regions,
            limits,
            [run.crossings for run in runs[2 * number : 2 * number + 2]],
            run_regions[2 * number : 2 * number + 2],
            Window(*(-(-int(edge) // step) for edge in (top, left, bottom, right))),
            lattices[number].mapped,
        )
        for number, step in enumerate(steps)
    ]


def _limits(regions: Regions, datum: float) -> Limits:
    has_band = ~np.isnan(regions.low)
    return Limits(
        low=np.where(has_band, regions.low - datum, 0),
        width=np.where(has_band, regions.high - regions.low, 1),
        has_band=1.0 * has_band,
        is_proved=1.0 * (has_band & regions.is_proved),
        room=np.where(regions.is_divided, DIVIDED_SPREAD, 1),
        slack=np.where(regions.is_complete | ~has_band, np.inf, SLIGHT * (regions.high - regions.low)),
    )


class Bands(Bound):
    """The push of a tile's bands, given each node's distance from data in cells."""

    creases = False

    def __init__(self, limits: Limits, links: Links, distance: Floats) -> None:
        self._limits, self._links, self._distance, self._belief = limits, links, distance, limits.is_proved

    @cached_property
    def _scales(self) -> tuple[Floats, Floats, Floats]:
        distance = self._distance + LEAST_DISTANCE
        spacing = self._links.blurred(self._distance.copy(), SPACING_ROUNDS) + LEAST_SPACING
        # The wider its span, the sooner a plate gives way.
        return distance, spacing, STRENGTH * np.sqrt(distance / np.sqrt(spacing)) / (np.square(spacing) * spacing)

    def confine(self, z: Floats) -> None:
        self._limits.confine(z, self._belief)

    def vouches_for(self, z: Floats) -> Mask:
        return (self._limits.has_band > 0) & (np.abs((z - self._limits.low) / self._limits.width - 0.5) < 0.5 + SLIGHT)

    def springs(self, z: Floats, roughness: Floats) -> Springs:
        """Return the push of both edges of each node's band."""
        limits, (distance, spacing, full_strength) = self._limits, self._scales
        spread_a_cell = SPREAD * np.sqrt(roughness) / limits.width
        # An unproved band may hide an undrawn contour, so it must not bend ground that is smooth enough to trust.
        doubt = np.square(np.square(spread_a_cell * spacing))
        place = (z - limits.low) / limits.width
        # Nor is it believed where the plate is far outside it: the row and the column have both seen past a loose end.
        is_near = np.abs(place - 0.5) < 0.5 + FAR_OUTSIDE
        self._belief = np.maximum(limits.is_proved, limits.has_band * is_near * doubt / (doubt + CREDIBLE**4))
        spread = spread_a_cell * distance * limits.room
        spread /= np.sqrt(1 + np.square(spread / MOST_SPREAD))
        spread += CLEARANCE
        (up, firmness_below), (down, firmness_above) = _edge(place / spread), _edge((1 - place) / spread)
        strength = full_strength * self._belief
        force = (up - down) * spread * limits.width * strength
        return Springs(force, (firmness_below + firmness_above) * strength)


def _edge(clearance: Floats) -> tuple[Floats, Floats]:
    """Return a softened ramp that is 0 far inside an edge and grows with the overshoot beyond it, and its slope."""
    bounded, inside = np.clip(clearance, -15, 5), np.clip(clearance, 0, 5)
    lift = 1 + np.exp(-bounded - FADING * inside * inside)
    return np.log(lift) + np.clip(bounded - clearance, 0, np.inf), (1 - 1 / lift) * (1 + 2 * FADING * inside)
