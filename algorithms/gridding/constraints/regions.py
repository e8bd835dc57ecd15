"""The regions that contours divide a map into, and the heights between which each must lie.

Each contour has two sides, numbered 2 · line and 2 · line + 1. Sides that face each other along a row or a column
bound the same region. Label gaps and loose ends let a few runs slip through to the wrong region; they are outvoted.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...contours.adjacency import NO_SIDE, Facing, Runs, facing_sides
from ...contours.trimming import not_continued
from ...core.arrays import Floats, Integers, Mask, components
from ...core.grid import Window
from ...core.shapes import Lines, Points
from ...faults.network import TOUCH
from ..tidying import Scene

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

    def of_runs(self, runs: Runs) -> Integers:
        """Return each run's region, negated where the run may lead out into unmapped ground."""
        at_start, at_stop = self.of_side[runs.at_start], self.of_side[runs.at_stop]
        region = at_start.copy()
        differ = np.flatnonzero(at_start != at_stop)
        seen, other = np.maximum(at_start[differ], at_stop[differ]), np.minimum(at_start[differ], at_stop[differ])
        signed = np.where(self.is_complete[seen], seen, -seen)
        region[differ] = np.where((other == UNSEEN) & self.is_sealed[seen], signed, DISPUTED)
        return region

    def of_nodes(self, along_rows: Integers, along_columns: Integers) -> Integers:
        """Return each node's region: that of both its runs, or of a sure one if the other sees no contour."""
        region = np.abs(along_rows)
        differ = np.flatnonzero(region != np.abs(along_columns))
        first, second = along_rows.flat[differ], along_columns.flat[differ]
        seen = np.maximum(first, second)
        region.flat[differ] = np.where((np.minimum(first, second) == UNSEEN) & self.is_sealed[seen], seen, DISPUTED)
        return region


def find_regions(scene: Scene, block_of_contour: Integers, runs: Sequence[Runs]) -> Regions:
    """Work out the regions and their bands, each from its own fault block alone. The first runs are along rows."""
    height, block = np.repeat(scene.contours.heights, 2), np.repeat(block_of_contour + 1, 2)
    facing = facing_sides(runs)
    region, upward, step, is_disputed = _group_sides(facing, height, block)
    count = int(region.max(initial=DISPUTED)) + 1

    def any_side(sides: Mask | Integers) -> Mask:
        return np.bincount(region[sides], minlength=count) > 0

    low, high, usual_step = np.full(count, np.inf), np.full(count, -np.inf), np.zeros(count)
    np.minimum.at(low, region[upward > 0], height[upward > 0])
    np.maximum.at(high, region[upward < 0], height[upward < 0])
    np.maximum.at(usual_step, region, step)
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
    group = components(len(height), np.column_stack([side, other])[agrees])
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
    """Return each side's mean step in height to its neighbours; without any, its other side's, or else its block's."""
    total, seen = np.bincount(side, count * step, len(block)), np.bincount(side, count, len(block))
    in_block = np.bincount(block, total) / np.maximum(np.bincount(block, seen), 1)
    own, opposite = total / np.maximum(seen, 1), np.arange(len(block)) ^ 1
    return np.where(seen > 0, own, np.where(seen[opposite] > 0, own[opposite], in_block[block]))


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
