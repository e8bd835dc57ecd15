"""The ground that a dipping fault sweeps in plan between two horizons, where they lie in different blocks."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Floats, Mask, dot, length, ranges, unit
from ..contour_map import Faults
from ..faults.naming import FaultName
from ..geometry.polygons import nodes_within
from ..grid import Grid
from ..shapes import Lines

FLATTEST = 4.0  # a fault's run for each unit of fall; lines further apart than this allows are different faults
LEAST_REACH = 10.0  # cells, for two maps that only fail to register
SAME_PLACE = 1e-3  # cells
OVERLAP = 0.1  # cells; the swept ground runs this far past each line, so that no node slips between


def swept_ground(first: Faults, second: Faults, grid: Grid, separation: float) -> Mask:
    """Return the nodes between each fault's lines on two horizons that are up to `separation` apart vertically."""
    lines = [grid.in_cells(faults.lines) for faults in (first, second)]
    if not (len(first) and len(second)) or np.array_equal(lines[0].xy, lines[1].xy):
        return np.zeros(grid.window.shape, bool)
    reach = max(FLATTEST * separation / min(grid.cell_size), LEAST_REACH)
    names = [fault_of_each(faults) for faults in (first, second)]
    # Lines whose name is on one horizon only are matched by place and direction, like those with none.
    numbers = {name: number for number, name in enumerate(sorted((set(names[0]) & set(names[1])) - {""}), 1)}
    one, other = (
        _steps(each, np.array([numbers.get(name, 0) for name in own]), reach) for each, own in zip(lines, names)
    )
    corners = np.concatenate([_quadrangles(one, other, reach), _quadrangles(other, one, reach)])
    xy = corners[:, [0, 1, 2, 3, 0]].reshape(-1, 2)
    rings = Lines(xy, np.zeros(len(xy)), np.arange(0, len(xy) + 1, 5), np.arange(len(corners)))
    return nodes_within(rings, grid.window)


def fault_of_each(faults: Faults) -> list[str]:
    """Return the fault that each line belongs to; "" where it has no name."""
    return [FaultName.parse(name).fault for name in faults.names]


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
