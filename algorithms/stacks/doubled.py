"""Stacks with reverse faults. The horizons as seen from above are an ordinary stack, and so are those from below."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from ..core.arrays import Floats, Integers, length
from ..core.grid import Surface
from ..core.progress import Progress
from ..faults.overlaps import Overlaps, find_overlaps
from ..faults.strand import LEFT
from ..geometry.polygons import nodes_within
from ..gridding.contour_map import ContourMap
from .member import Member
from .ordering import keep_in_order

COMPARED = 17  # places along an overlap, to find it on another horizon


def keep_sheets_in_order(members: list[Member], least: float, progress: Progress, *, may_move: bool) -> None:
    """Keep the upper sheets in order, and then any lower ones, in place."""
    if all(member.surface.lower is None for member in members):
        keep_in_order(members, least, progress, may_move=may_move)
        return
    above, below = zip(*(member.sheets() for member in members))
    progress = progress.without_repeats()
    keep_in_order(list(above), least, progress.part(0, 0.5), may_move=may_move)
    keep_in_order(list(below), least, progress.part(0.5, 1), may_move=may_move)
    for member, moved in zip(members, below):
        if (lower := member.surface.lower) is not None:
            np.copyto(lower, moved.heights, where=~np.isnan(lower))


def both_moved(leader: Member, follower: ContourMap, move: Callable[[Member, ContourMap], Floats]) -> Surface:
    """Return the leader's sheets as they would be with the follower's faults, given how to move one sheet."""
    grid = leader.surface.grid
    overlaps = find_overlaps(follower.faults, grid)
    if not len(overlaps):
        return Surface(grid, move(leader.sheets()[0], follower))
    hanging = _hanging_like(overlaps, leader)
    upper, lower = (
        move(sheet, replace(follower, faults=overlaps.faults_of(sides)))
        for sheet, sides in zip(leader.sheets(), (hanging, -hanging))
    )
    is_inside = nodes_within(overlaps.rings, grid.window)
    # Footwall that the move lays bare was the leader's lower sheet.
    row, column = np.nonzero(~is_inside & (np.abs(upper - lower) > 0))
    front, back = (
        KDTree(overlaps.edges(sides).resampled(1).xy).query(np.column_stack([column, row]))[0]
        for sides in (hanging, -hanging)
    )
    upper[row, column] = np.where(front < back, lower[row, column], upper[row, column])
    return Surface(grid, upper, np.where(is_inside, lower, np.float32(np.nan)))


def _hanging_like(overlaps: Overlaps, leader: Member) -> Integers:
    """Return the side of each overlap that is on top in the leader's nearest one, of the same name if there is one."""
    guide = leader.horizon()
    if not len(guide.overlaps):  # then nothing offsets the sheets
        return np.full(len(overlaps), LEFT)
    courses = np.array([strand.middle(COMPARED) for strand in guide.overlaps.strands])
    sides = []
    for strand, name in zip(overlaps.strands, overlaps.facts.names):
        own = strand.middle(COMPARED)
        apart = length(own[:, None, None] - courses).min(axis=2).mean(axis=0)
        match = np.lexsort((apart, guide.overlaps.facts.names != name))[0]
        is_opposed = (own[-1] - own[0]) @ (courses[match, -1] - courses[match, 0]) < 0
        sides.append(guide.hanging[match] * (-1 if is_opposed else 1))
    return np.array(sides)
