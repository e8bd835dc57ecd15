"""A horizon known only from wells, as its neighbour plus a gridded thickness."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import ndimage

from ..core.arrays import Floats, Mask
from ..core.grid import Grid, Surface
from ..core.messages import counted, listing
from ..core.progress import Progress
from ..core.shapes import Lines, Points
from ..faults.drawn import Faults
from ..faults.network import build_network
from ..geometry.polygons import nodes_within
from ..gridding.contour_map import ContourMap
from ..gridding.pipeline import Settings, grid_surface
from ..gridding.tidying import find_zones
from .doubled import both_moved
from .member import Evidence, Member
from .ordering import fault_of_each, swept_ground

MOST_WELLS = 1000  # more points than this are a survey, which has a shape of its own
BETTER = 2  # times as much data; between horizons more alike than this, neither is the better guide
FEWEST_TO_JUDGE = 5  # wells, to tell that two horizons are not parallel
UNLIKE = 3.0  # thickness must vary this many times as much as the tops do; any less may be chance
# Of the wells' spacing: a trend in thickness runs on about this far, then levels, as it must not run to nothing.
TREND = 0.25
RIM = 3  # cells of known ground round a gap, enough to give its slope

Reader = Callable[[Member, Floats], Floats]  # a horizon's heights at points in cell units


def may_follow(contour_map: ContourMap, best: Evidence) -> bool:
    """Tell whether a horizon has only wells, and less data than the best-mapped one."""
    return not len(contour_map.contours) and 0 < len(contour_map.points) <= min(MOST_WELLS, len(best) - 1)


def choose_leader(neighbours: list[Member], tops: Points, read: Reader) -> Member | None:
    """Return the best-mapped neighbour that the tops are parallel to; of two much alike, the more nearly parallel."""
    able = []
    for neighbour in neighbours:
        thickness = _thickness(neighbour, tops, read)
        known = ~np.isnan(thickness)
        if known.any() and (known.sum() < FEWEST_TO_JUDGE or thickness[known].std() <= UNLIKE * tops.z[known].std()):
            able.append((neighbour, (thickness[known].std(), np.abs(thickness[known]).mean())))
    most = max((len(neighbour.evidence) for neighbour, _ in able), default=0)
    alike = [each for each in able if len(each[0].evidence) * BETTER > most]
    return min(alike, key=lambda each: each[1])[0] if alike else None


def follow(name: str, own: ContourMap, evidence: Evidence, leader: Member, read: Reader, progress: Progress) -> Member:
    """Hang a horizon from its leader. Thickness runs on unbroken across faults, so a block needs no well."""
    grid, tops = leader.surface.grid, evidence.points
    contour_map = replace(own, faults=_with_inherited(own.faults, leader.contour_map.faults))
    guide = replace(leader, contour_map=contour_map)
    thickness = _thickness(leader, tops, read)
    if not np.array_equal(contour_map.faults.lines.xy, leader.contour_map.faults.lines.xy):
        separation = float(np.nanmax(np.abs(thickness)))
        move = partial(_with_faults_moved, separation=separation, progress=progress.part(0, 0.6))
        guide = replace(guide, surface=both_moved(leader, contour_map, move))
        again = _thickness(guide, tops, read)
        thickness = thickness if np.isnan(again).all() else again
    known = ~np.isnan(thickness)
    wells = replace(own.points, z=thickness).take(known)
    spacing = np.sqrt(np.ptp(tops.xy[known], axis=0).max() ** 2 / len(wells))
    tension = 1 / (1 + (TREND * spacing) ** 2)
    apart = _spread(ContourMap(points=wells), grid, tension, progress.part(0.6, 1))
    least, greatest = np.abs(wells.z).min(), np.abs(wells.z).max()
    progress.info(
        f"Follows {leader.name}, which is {least:.4g} to {greatest:.4g} away in {counted(len(wells), 'well')}."
    )
    lower = None if guide.surface.lower is None else guide.surface.lower + apart
    member = Member(name, contour_map, evidence, Surface(grid, guide.heights + apart, lower))
    if not known.all():
        _fill_from_own_tops(member, tops.take(~known), leader.name, progress.part(1, 1))
    return member


def _fill_from_own_tops(member: Member, unused: Points, leader: str, progress: Progress) -> None:
    """Grid, in place and from the tops alone, any block that has a top but no leader."""
    grid, is_empty = member.surface.grid, np.isnan(member.heights)
    if np.ptp(member.contour_map.points.z) > 0:
        np.copyto(member.heights, _spread(member.contour_map, grid, None, progress), where=is_empty)
    is_lost = np.isnan(member.heights_at(unused.xy))
    if is_lost.any():
        progress.warn(
            f"Left out {counted(int(is_lost.sum()), 'point')} in a fault zone or where {leader} has no height: "
            f"{listing(unused.ids[is_lost])}."
        )
    if not is_lost.all():
        progress.warn(f"Where {leader} has no height, it is gridded from its points: {listing(unused.ids[~is_lost])}.")


def _thickness(leader: Member, tops: Points, read: Reader) -> Floats:
    """Return the tops less the leader. Where that is doubled, take the sheet that gives the more usual thickness."""
    thickness = tops.z - read(leader, tops.xy)
    if leader.surface.lower is None or np.isnan(thickness).all():
        return thickness
    nearest = leader.heights_nearest(tops.xy, tops.z - np.nanmedian(thickness))
    return np.where(np.isnan(nearest), thickness, tops.z - nearest)


def _with_inherited(own: Faults, leaders: Faults) -> Faults:
    """Add the leader's faults that a horizon lacks, unless some of its own lines might be those by another name."""
    is_particular = ~np.isin(own.lines.ids, leaders.lines.ids)
    if not is_particular.any():
        return leaders
    names, leaders_names = set(fault_of_each(own.take(is_particular))), fault_of_each(leaders)
    if "" in names or not names <= set(leaders_names):
        return own
    is_lacking = np.array([name not in ("", *names) for name in leaders_names], bool)
    return Faults.joined(own, leaders.take(is_lacking & ~np.isin(leaders.lines.ids, own.lines.ids)))


def _with_faults_moved(leader: Member, follower: ContourMap, separation: float, progress: Progress) -> Floats:
    """Return the leader's surface as it would be with the follower's faults, each block running on up to them."""
    grid, before, after = leader.surface.grid, leader.contour_map.faults, follower.faults
    swept = swept_ground(before, after, grid, separation)
    in_zones = _in_zones(follower, leader)
    gaps = swept | (np.isnan(leader.heights) & _in_zones(leader.contour_map, leader))
    if len(follower.boundary):
        in_zones |= ~nodes_within(grid.in_cells(follower.boundary), grid.window)
    heights = np.where(in_zones, np.float32(np.nan), leader.heights)
    return _carried(heights, gaps & ~in_zones, after, grid, progress)


def _in_zones(contour_map: ContourMap, leader: Member) -> Mask:
    grid = leader.surface.grid
    if not len(contour_map.faults):
        return np.zeros(grid.window.shape, bool)
    network = build_network(contour_map.faults.in_cells(grid), grid.window)
    zones = find_zones(network, Lines(), grid.in_cells(contour_map.points), grid)
    return nodes_within(zones, grid.window)


def _spread(contour_map: ContourMap, grid: Grid, tension: float | None, progress: Progress) -> Floats:
    """Grid points quietly, even if they all have one value."""
    values = contour_map.points.z
    if np.ptp(values) <= np.finfo(np.float32).eps * np.abs(values).max():
        return np.full(grid.window.shape, values[0], np.float32)
    return grid_surface(contour_map, grid, Settings(tension=tension), progress.without_log()).heights


def _carried(values: Floats, gaps: Mask, faults: Faults, grid: Grid, progress: Progress) -> Floats:
    """Return values with some gaps filled, each from its own side of the faults."""
    is_rim = ndimage.maximum_filter(gaps, 2 * RIM + 1) & ~gaps & ~np.isnan(values)
    if not is_rim.any():
        return np.where(gaps, np.float32(np.nan), values)
    row, column = np.nonzero(is_rim)
    rim = Points(grid.to_map(np.column_stack([column, row])), values[is_rim].astype(float), np.arange(len(row)))
    barriers = replace(faults, throws=np.full(len(faults), np.nan))
    return np.where(gaps, _spread(ContourMap(points=rim, faults=barriers), grid, None, progress), values)
