"""A horizon known only from wells, as its neighbour plus a gridded thickness."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ..core.arrays import Floats, Integers, Mask, length
from ..core.grid import Grid
from ..core.messages import counted, listing
from ..core.progress import Progress
from ..core.shapes import Lines, Points
from ..faults.drawn import DrawnFaults
from ..faults.fault import LEFT
from ..faults.network import FaultNetwork
from ..framework.horizon import Horizon
from ..geometry.polygons import nodes_within
from ..gridding.constraints.bounds import Bounds, bounds_of
from ..gridding.contour_map import ContourMap
from ..gridding.kriging.ground import FEWEST_JUDGED
from ..gridding.pipeline import Settings, grid_horizon
from ..gridding.tidying import find_zones
from .mapped_horizon import Evidence, MappedHorizon
from .ordering import ground_between
from .well_ties import levelling_tension

MOST_WELLS = 1000  # more points than this are a survey, which has a shape of its own
BETTER = 2  # times as much data; between horizons more alike than this, neither is the better guide
FEWEST_TO_JUDGE = 5  # wells, to tell that two horizons are not parallel
UNLIKE = 3.0  # thickness must vary this many times as much as the tops do; any less may be chance
DEVIATION = 0.1  # of the wells' spacing; tops so near to each other are in one well
SAME_PLACE = 0.1  # cells
COMPARED = 17  # places along an overlap, to find it on another horizon
RIM = 3  # cells of known ground round a gap, enough to give its slope

Reader = Callable[[MappedHorizon, Floats], Floats]  # a horizon's heights at points in cell units


def may_follow(contour_map: ContourMap, neighbour: MappedHorizon, best: Evidence) -> bool:
    """Tell whether a horizon has only wells: those of a neighbour, or a few, and less data than the best-mapped one."""
    tops = contour_map.points
    if len(contour_map.contours) or not len(tops):
        return False
    if len(tops) <= min(MOST_WELLS, len(best) - 1):
        return True
    spacing = float(np.ptp(tops.xy, axis=0).max()) / np.sqrt(len(tops))
    return bool(np.mean(~np.isnan(_in_same_wells(neighbour, tops.xy, DEVIATION * spacing))) > 0.5)


def _in_same_wells(leader: MappedHorizon, xy: Floats, reach: float) -> Floats:
    """Return the leader's own pick within reach of each of some places on the map, or NaN."""
    own = leader.contour_map.points
    return np.append(own.z, np.nan)[KDTree(own.xy).query(xy, distance_upper_bound=reach + 1e-12)[1]]


def choose_leader(neighbours: list[MappedHorizon], tops: Points, read: Reader) -> MappedHorizon | None:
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


def follow(
    name: str,
    own: ContourMap,
    evidence: Evidence,
    leader: MappedHorizon,
    read: Reader,
    settings: Settings,
    progress: Progress,
) -> MappedHorizon:
    """Hang a horizon from its leader. Thickness runs on unbroken across faults, so a block needs no well."""
    grid, tops = leader.horizon.grid, evidence.points
    contour_map, guide = replace(own, faults=_with_inherited(own.faults, leader.faults)), leader.horizon
    network, thickness = FaultNetwork(contour_map.faults, grid), _thickness(leader, tops, read)
    if not np.array_equal(contour_map.faults.lines.xy, leader.faults.lines.xy):
        separation = float(np.nanmax(np.abs(thickness)))
        move = partial(_with_faults_moved, follower=own, separation=separation, progress=progress.part(0, 0.6))
        guide = _both_sheets_moved(leader, network, move)
        again = _thickness(replace(leader, horizon=guide), tops, read)
        thickness = thickness if np.isnan(again).all() else again
    # In a well with both picks, the thickness is free of whatever put both out, such as a wrong datum.
    measured = tops.z - _in_same_wells(leader, own.points.xy, SAME_PLACE * grid.pixel_width)
    is_measured = ~np.isnan(measured + thickness) & (guide.lower_sheet is None)
    thickness, known = np.where(is_measured, measured, thickness), ~np.isnan(thickness)
    wells = replace(own.points, z=thickness).take(known)
    apart = _gridded_thickness(
        wells, thickness[is_measured if is_measured.any() else known], grid, settings, progress.part(0.6, 1)
    )
    least, greatest = np.abs(wells.z).min(), np.abs(wells.z).max()
    progress.info(
        f"Follows {leader.name}, which is {least:.4g} to {greatest:.4g} away in {counted(len(wells), 'well')}."
    )
    bounds = bounds_of(own.constraints)
    lower = None if guide.lower_sheet is None else np.clip(guide.lower_sheet + apart, *bounds)
    member = MappedHorizon(
        Horizon(name, grid, np.clip(guide.heights + apart, *bounds), network, lower),
        contour_map,
        evidence,
        leader.name,
    )
    if not known.all():
        _fill_from_own_tops(member, tops.take(~known), leader.name, progress.part(1, 1))
    return member


def _fill_from_own_tops(member: MappedHorizon, unused: Points, leader: str, progress: Progress) -> None:
    """Grid, in place and from the tops alone, any block that has a top but no leader."""
    grid, is_empty = member.horizon.grid, np.isnan(member.heights)
    if np.ptp(member.contour_map.points.z) > 0:
        np.copyto(member.heights, _spread(member.contour_map, grid, Settings(), progress.without_log()), where=is_empty)
    is_lost = np.isnan(member.horizon.heights_at(unused.xy))
    if is_lost.any():
        progress.warn(
            f"Left out {counted(int(is_lost.sum()), 'point')} in a fault zone or where {leader} has no height: "
            f"{listing(unused.ids[is_lost])}."
        )
    if not is_lost.all():
        progress.warn(f"Where {leader} has no height, it is gridded from its points: {listing(unused.ids[~is_lost])}.")


def _thickness(leader: MappedHorizon, tops: Points, read: Reader) -> Floats:
    """Return the tops less the leader. In an overlap, take the sheet that gives the more usual thickness."""
    thickness = tops.z - read(leader, tops.xy)
    if leader.horizon.lower_sheet is None or np.isnan(thickness).all():
        return thickness
    nearest = leader.heights_nearest(tops.xy, tops.z - np.nanmedian(thickness))
    return np.where(np.isnan(nearest), thickness, tops.z - nearest)


def _with_inherited(own: DrawnFaults, leaders: DrawnFaults) -> DrawnFaults:
    """Add the leader's faults that a horizon lacks, unless some of its own lines might be those by another name."""
    is_particular = ~_is_among(own.lines, leaders.lines)
    if not is_particular.any():
        return leaders
    names, leaders_names = set(own.take(is_particular).fault_names), leaders.fault_names
    if "" in names or not names <= set(leaders_names):
        return own
    is_lacking = np.array([name not in ("", *names) for name in leaders_names], bool)
    return DrawnFaults.joined(own, leaders.take(is_lacking & ~_is_among(leaders.lines, own.lines)))


def _is_among(lines: Lines, others: Lines) -> Mask:
    drawn = {line.tobytes() for line in others}
    return np.array([line.tobytes() in drawn for line in lines], bool)


def _both_sheets_moved(
    leader: MappedHorizon, network: FaultNetwork, move: Callable[[MappedHorizon, FaultNetwork], Floats]
) -> Horizon:
    """Return the leader as it would be with the follower's faults, given how to move one sheet."""
    grid = network.grid
    if not network.overlaps:
        return Horizon(leader.name, grid, move(leader.sheets()[0], network), network)
    hanging = _hanging_like(network, leader.horizon)
    upper, lower = (
        move(sheet, FaultNetwork(network.faults_of_sheet(sides), grid))
        for sheet, sides in zip(leader.sheets(), (hanging, -hanging))
    )
    is_inside = nodes_within(network.overlap_rings, grid.window)
    # Footwall that the move lays bare was the leader's lower sheet.
    row, column = np.nonzero(~is_inside & (np.abs(upper - lower) > 0))
    front, back = (
        KDTree(network.sheet_edges(sides).resampled(1).xy).query(np.column_stack([column, row]))[0]
        for sides in (hanging, -hanging)
    )
    upper[row, column] = np.where(front < back, lower[row, column], upper[row, column])
    return Horizon(leader.name, grid, upper, network, np.where(is_inside, lower, np.float32(np.nan)))


def _hanging_like(network: FaultNetwork, leader: Horizon) -> Integers:
    """Return each overlap's hanging wall as in the leader's nearest one, of the same name if there is one."""
    if not (guides := leader.network.overlaps):  # then nothing offsets the sheets
        return np.full(len(network.overlaps), LEFT)
    courses, sides = np.array([guide.strand.middle(COMPARED) for guide in guides]), []
    for fault, _, strand in network.overlaps:
        own = strand.middle(COMPARED)
        apart = length(own[:, None, None] - courses).min(axis=2).mean(axis=0)
        match = np.lexsort((apart, np.array([guide.fault.name != fault.name for guide in guides])))[0]
        is_opposed = (own[-1] - own[0]) @ (courses[match, -1] - courses[match, 0]) < 0
        sides.append(leader.hanging[match] * (-1 if is_opposed else 1))
    return np.array(sides)


def _with_faults_moved(
    leader: MappedHorizon, network: FaultNetwork, follower: ContourMap, separation: float, progress: Progress
) -> Floats:
    """Return the leader's surface as it would be with the follower's faults, each block running on up to them."""
    grid, in_zones = network.grid, _in_zones(network, follower.points)
    gaps = ground_between(leader.faults, network.drawn, grid, separation)
    gaps |= np.isnan(leader.heights) & _in_zones(leader.horizon.network, leader.contour_map.points)
    if len(follower.boundary):
        in_zones |= ~nodes_within(grid.in_cells(follower.boundary), grid.window)
    heights = np.where(in_zones, np.float32(np.nan), leader.heights)
    return _carried(heights, gaps & ~in_zones, network.drawn, grid, progress)


def _in_zones(network: FaultNetwork, points: Points) -> Mask:
    return nodes_within(find_zones(network, Lines(), network.grid.in_cells(points)), network.grid.window)


def _gridded_thickness(wells: Points, surest: Floats, grid: Grid, settings: Settings, progress: Progress) -> Floats:
    """Grid how far some wells' tops lie above the leader. If the surest all have one sign, so has the result."""
    side = 1 if np.median(surest) > 0 else -1
    bounds = [Bounds(0)] if (side * surest >= 0).all() else []
    wells = replace(wells, z=np.maximum(side * wells.z, 0 if bounds else -np.inf))
    about = replace(
        progress,
        info=lambda text: progress.info(f"Thickness: {text}"),
        warn=lambda text: progress.warn(f"Thickness: {text}"),
    )
    # A few wells set a trend that would soon run to nothing, so it is levelled off.
    tension = levelling_tension(grid.to_cells(wells.xy), grid) if len(wells) < FEWEST_JUDGED else None
    plate = Settings(tension=tension, point_error=settings.point_error)
    return side * _spread(ContourMap(points=wells, constraints=bounds), grid, plate, about)


def _spread(contour_map: ContourMap, grid: Grid, settings: Settings, progress: Progress) -> Floats:
    """Grid points, even if they all have one value."""
    values = contour_map.points.z
    if np.ptp(values) <= np.finfo(np.float32).eps * np.abs(values).max():
        return np.full(grid.window.shape, values[0], np.float32)
    return grid_horizon(contour_map, grid, settings, progress).heights


def _carried(values: Floats, gaps: Mask, faults: DrawnFaults, grid: Grid, progress: Progress) -> Floats:
    """Return values with some gaps filled, each from its own side of the faults."""
    is_rim = ndimage.maximum_filter(gaps, 2 * RIM + 1) & ~gaps & ~np.isnan(values)
    if not is_rim.any():
        return np.where(gaps, np.float32(np.nan), values)
    row, column = np.nonzero(is_rim)
    rim = Points(grid.to_map(np.column_stack([column, row])), values[is_rim].astype(float), np.arange(len(row)))
    barriers = replace(faults, throws=np.full(len(faults), np.nan))
    plate = Settings(tension=0, point_error=0)
    return np.where(gaps, _spread(ContourMap(points=rim, faults=barriers), grid, plate, progress.without_log()), values)
