"""Finding where horizons cross within a fault block, and moving them apart."""

from __future__ import annotations

from functools import cache
from itertools import combinations

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from ..core.arrays import Floats, Integers, Mask, dot, length, ranges, unit
from ..core.grid import Grid, Window
from ..core.messages import counted, place
from ..core.progress import Progress
from ..core.shapes import Lines
from ..faults.drawn import DrawnFaults
from ..framework.fault_names import FLATTEST, LEAST_REACH
from ..geometry.crossings import AXES, find_crossings
from ..geometry.polygons import nodes_within
from .mapped_horizon import MappedHorizon

EASING = 6  # cells each way from a pinch-out over which its crease is rounded; more would move more sound ground
MARGIN = 64  # cells round a crossing that may move with it: the easing, and the ground up to a nearby fault
ON_A_DATUM = 1.0  # cells
NODES_SAMPLED = 100_000

SAME_PLACE = 1e-3  # cells
OVERLAP = 0.1  # cells; the ground between two lines runs this far past each line, so that no node slips between


def thickness(over: MappedHorizon, under: MappedHorizon) -> Floats:
    """Return the vertical distance between two horizons; NaN where a fault lies between them."""
    apart = over.heights - under.heights
    apart.put(_between(over, under), np.nan)
    return apart


def keep_in_order(members: list[MappedHorizon], least: float, progress: Progress, *, may_move: bool) -> None:
    """Report and part crossing horizons, in place. Those seen from above are one stack, and from below another."""
    if all(member.horizon.lower_sheet is None for member in members):
        _keep_in_order(members, least, progress, may_move=may_move)
        return
    above, below = zip(*(member.sheets() for member in members))
    progress = progress.without_repeats()
    _keep_in_order(list(above), least, progress.part(0, 0.5), may_move=may_move)
    _keep_in_order(list(below), least, progress.part(0.5, 1), may_move=may_move)
    for member, moved in zip(members, below):
        if (lower := member.horizon.lower_sheet) is not None:
            np.copyto(lower, moved.heights, where=~np.isnan(lower))


def _keep_in_order(members: list[MappedHorizon], least: float, progress: Progress, *, may_move: bool) -> None:
    """Report where horizons, listed from the top down, are under `least` apart, and part them in place."""
    pairs, faulty = _Pairs(members, progress), []
    for over, under in combinations(range(len(members)), 2):
        if (spare := pairs.spare(over, under, least)) is not None:
            _report(members[over], members[under], spare, least, progress, may_move=may_move)
            faulty.append({over, under})
    if not (may_move and (faulty or least)):
        return
    # A float32 rounds by up to half a step, so each unit gets a whole step more than it needs.
    step = np.spacing(np.float32(max(np.nanmax(np.abs(each.heights)) for each in members) + least * len(members)))
    rooms = [units * least + (2 * units - 1) * float(step) if least else 0.0 for units in range(len(members))]
    ranked = sorted(range(len(members)), key=lambda number: -len(members[number].evidence))
    turns = [
        (better, worse, rooms[abs(worse - better)]) for turn, worse in enumerate(ranked) for better in ranked[:turn]
    ]
    for number, (better, worse, room) in enumerate(turns):
        if {better, worse} in faulty and (spare := pairs.spare(better, worse, room)) is not None:
            _part(members[better], members[worse], spare, 1 if better < worse else -1)
        progress.reach(number / len(turns))
    # Parting one pair may have brought another together. This pass leaves none so.
    for better, worse, room in turns:
        if (spare := pairs.spare(better, worse, room)) is not None:
            limit = members[better].heights - np.float32(room if better < worse else -room)
            np.copyto(members[worse].heights, limit, where=spare < 0)


class _Pairs:
    """Compares the horizons of a stack, finding only once where faults lie between each two."""

    def __init__(self, members: list[MappedHorizon], progress: Progress) -> None:
        self._members, self._progress = members, progress
        self._between = cache(lambda over, under: _between(members[over], members[under]))

    def spare(self, one: int, other: int, room: float) -> Floats | None:
        """Return how much more than `room` two horizons are apart, or None if they are nowhere too close."""
        self._progress.check()
        over, under = sorted((one, other))
        spare = self._members[over].heights - self._members[under].heights - np.float32(room)
        if np.any(spare < 0):
            spare.put(self._between(over, under), np.nan)
        return spare if np.any(spare < 0) else None


def _between(one: MappedHorizon, other: MappedHorizon) -> Integers:
    every = one.heights.size // NODES_SAMPLED + 1
    apart = np.abs(one.heights.ravel()[::every] - other.heights.ravel()[::every])
    separation = float(np.percentile(np.nan_to_num(apart), 95))
    return np.flatnonzero(ground_between(one.faults, other.faults, one.horizon.grid, separation))


def _report(
    over: MappedHorizon, under: MappedHorizon, spare: Floats, least: float, progress: Progress, *, may_move: bool
) -> None:
    row, column = np.unravel_index(np.nanargmin(spare), spare.shape)
    where, closest = place(over.horizon.grid.to_map(np.array([column, row]))), spare[row, column] + least
    outcome = "They have been moved into order." if may_move else "They are left so."
    if crossed := int(np.sum(spare < -np.float32(least))):
        progress.warn(
            f"{over.name} and {under.name} cross in {counted(crossed, 'pixel')}, by up to {-closest:.3g} at {where}. "
            f"{outcome}"
        )
    else:
        progress.info(
            f"{over.name} and {under.name} are closer than the minimum thickness in "
            f"{counted(int(np.sum(spare < 0)), 'pixel')}, down to {closest:.3g} at {where}. {outcome}"
        )


def _part(better: MappedHorizon, worse: MappedHorizon, spare: Floats, side: int) -> None:
    """Share out the overlap of two horizons. `side` is 1 if the better-mapped one is over the other, or else -1."""
    is_short, whole = spare < 0, better.horizon.grid.window
    rows, columns = (np.flatnonzero(is_short.any(axis=axis)) for axis in (1, 0))
    window = Window(rows[0], columns[0], rows[-1] + 1, columns[-1] + 1).grown(MARGIN).clipped(whole)
    inside = window.within(whole)
    to_better, to_worse = better.evidence.distances(window), worse.evidence.distances(window)
    overlap = _eased(spare[inside], np.clip(to_worse / EASING, 0, 1))
    # Against contours, the better-mapped horizon yields only beyond its own, or it would ripple between them.
    doubt = np.maximum(to_better - ON_A_DATUM - better.evidence.spacing * bool(worse.evidence.spacing), 0) ** 2
    share = doubt / (doubt + np.maximum(to_worse - ON_A_DATUM, 0) ** 2 + 1e-3)
    for member, portion in ((better, share), (worse, share - 1)):
        shift = side * overlap * portion
        if (gaps := np.isnan(shift) & ~np.isnan(member.heights[inside])).any():
            _run_on(shift, gaps, member, window)
        member.heights[inside] += np.nan_to_num(shift)


def _run_on(shift: Floats, gaps: Mask, member: MappedHorizon, window: Window) -> None:
    """Where two horizons cannot be compared, copy the nearest shift in the same block, so that no step is left."""
    barriers = member.horizon.barriers.lines
    is_ground, links = gaps | ~np.isnan(shift), []
    for axis, stride in zip(AXES, (1, window.shape[1])):
        is_open = find_crossings(barriers, window, axis).open_links(window) & (gaps | np.roll(gaps, -stride))
        links.append(np.flatnonzero(is_open & is_ground & np.roll(is_ground, -stride))[:, None] + (0, stride))
    nodes, ends = np.unique(np.concatenate(links).ravel(), return_inverse=True)
    if len(known := np.flatnonzero(~gaps.take(nodes))):
        graph = sparse.csr_matrix((np.ones(len(ends) // 2), (ends[::2], ends[1::2])), (len(nodes),) * 2)
        source = dijkstra(graph, directed=False, indices=known, return_predecessors=True, min_only=True)[2]
        shift.put(nodes[source >= 0], shift.take(nodes[source[source >= 0]]))


def _eased(spare: Floats, freedom: Floats) -> Floats:
    """Return how far two horizons must part, with the crease where they meet rounded by a parabola."""
    deepest = ndimage.uniform_filter(ndimage.maximum_filter(np.fmax(-spare, 0), 4 * EASING + 1), EASING + 1)
    band = np.minimum(deepest, EASING * _slope(spare)) * freedom
    within = np.maximum(band - np.abs(spare), 0)
    return np.maximum(-spare, 0) + within**2 / np.maximum(4 * band, 1e-12)


def _slope(values: Floats) -> Floats:
    """Return the change per cell, from the gentler side of each node, so that a step at a fault does not count."""
    squares = np.zeros(values.shape, np.float32)
    for axis in (0, 1):
        ahead = np.abs(np.diff(values, axis=axis, append=np.float32(np.nan)))
        squares += np.fmax(np.fmin(np.roll(ahead, 1, axis), ahead), 0) ** 2
    return np.sqrt(squares)


def ground_between(first: DrawnFaults, second: DrawnFaults, grid: Grid, separation: float) -> Mask:
    """Return the nodes between each fault's lines on two horizons that are up to `separation` apart vertically."""
    lines = [grid.in_cells(faults.lines) for faults in (first, second)]
    if not (len(first) and len(second)) or np.array_equal(lines[0].xy, lines[1].xy):
        return np.zeros(grid.window.shape, bool)
    reach = max(FLATTEST * separation / min(grid.cell_size), LEAST_REACH)
    names = [faults.fault_names for faults in (first, second)]
    # Lines whose name is on one horizon only are matched by place and direction, like those with none.
    numbers = {name: number for number, name in enumerate(sorted((set(names[0]) & set(names[1])) - {""}), 1)}
    one, other = (
        _steps(each, np.array([numbers.get(name, 0) for name in own]), reach) for each, own in zip(lines, names)
    )
    corners = np.concatenate([_quadrangles(one, other, reach), _quadrangles(other, one, reach)])
    xy = corners[:, [0, 1, 2, 3, 0]].reshape(-1, 2)
    rings = Lines(xy, np.zeros(len(xy)), np.arange(0, len(xy) + 1, 5), np.arange(len(corners)))
    return nodes_within(rings, grid.window)


def _steps(lines: Lines, numbers: np.ndarray, reach: float) -> Floats:
    """Cut lines into steps of up to a cell. Each end is x, y, then direction and fault, scaled to weigh as distance."""
    start, course = lines.xy[lines.segments], np.diff(lines.xy, axis=0)[lines.segments]
    counts = np.ceil(length(course)).astype(np.int64)
    segment, step = ranges(0, counts)
    ends = start[segment, None] + course[segment, None] * ((step[:, None] + (0, 1)) / counts[segment, None])[..., None]
    x, y = unit(course[segment]).T
    # The doubled angle is the same whichever way a line is drawn.
    kind = np.column_stack([(x * x - y * y) / 4, x * y / 2, 2 * numbers[lines.owner[lines.segments]][segment]]) * reach
    return np.concatenate([ends, np.repeat(kind[:, None], 2, axis=1)], axis=2)


def _quadrangles(steps: Floats, targets: Floats, reach: float) -> Floats:
    """Return the four corners between each step and the nearest places on the same fault's other line."""
    if not len(targets):
        return np.empty((0, 4, 2))
    distance, nearest = KDTree(targets.mean(axis=1)).query(steps, distance_upper_bound=reach)
    is_matched = np.isfinite(distance).all(axis=1)
    here, target = steps[is_matched, :, :2], targets[nearest[is_matched]][..., :2]
    start, course = target[:, :, 0], target[:, :, 1] - target[:, :, 0]
    along = dot(here - start, course) / dot(course, course)
    there = start + np.clip(along, 0, 1)[..., None] * course
    span = length(there - here)
    margin = OVERLAP * (there - here) / np.maximum(span, SAME_PLACE)[..., None]
    is_kept = (span.max(axis=1) > SAME_PLACE) & (length(there[:, 1] - there[:, 0]) <= 2 * span.max(axis=1) + 2)
    return np.concatenate([here - margin, (there + margin)[:, ::-1]], axis=1)[is_kept]
