"""Telling the ground from what stands on it or lies under it, among 3D lines, faces and symbols."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, Integers, Mask, components, cross, greatest_in_group, length
from ...core.shapes import Lines, Points
from .drawing import DECIMALS, LEVEL
from .layers import family, suggests_contours

MISFITS = 0.3  # the share of an object's vertices that may be off the ground
LAYER_VOTES = 8  # an object's layer counts as this many vertices, since a small one may fit by chance
SLACK = 0.1  # of a contour interval, as contours are smoothed
SAMPLES_ACROSS, MOST_SAMPLES = 300, 30_000  # of the contours; they bound the time that the check takes


class Known(NamedTuple):
    """Heights that are surely the ground's, and the step in height that they resolve."""

    points: Points
    step: float


def sure_contours(layers: list[str], level: Lines, sloping: Lines) -> tuple[Mask, float]:
    """Return which level lines are beyond doubt contours, and their interval; or none and 0.

    They are on layers named as contours, or else on the layer of evenly spaced levels that has the longest lines; and
    on any other layer that keeps to the same levels.
    """
    kind = np.unique([family(name) for name in layers], return_inverse=True)[1]
    own = kind[level.ids]
    is_main = np.array([suggests_contours(name) for name in layers], bool)[level.ids]
    weight, against = (np.bincount(kind[each.ids], each.lengths**2, len(layers)) for each in (level, sloping))
    if len(np.unique(level.heights[is_main])) < 2:
        ranked = (each for each in np.argsort(-weight) if weight[each] > against[each])
        is_main |= own == next((each for each in ranked if _is_series(level.heights[own == each])), -1)
    levels = np.unique(level.heights[is_main])
    if len(levels) < 2:
        return is_main, 0.0
    interval = float(np.median(np.diff(levels)))
    is_off = np.abs((level.heights - levels[0] + interval / 2) % interval - interval / 2) > SLACK * interval / 2
    return is_main | ((share_in_group(is_off, own) < 0.5) & (weight > against)[own]), interval


def _is_series(heights: Floats) -> bool:
    steps = np.diff(np.unique(heights))
    return len(steps) > 1 and bool(np.mean(np.abs(steps - np.median(steps)) <= LEVEL) > 0.5)


def known_from(contours: Lines, interval: float) -> Known | None:
    """Return what some contours tell of the ground."""
    if not interval or not contours.lengths.any():
        return None
    spacing = max(np.ptp(contours.xy, axis=0).max() / SAMPLES_ACROSS, contours.lengths.sum() / MOST_SAMPLES)
    return Known(contours.resampled(float(spacing)).vertices(), interval)


def on_ground(vertices: Points, shape: Integers, is_face: Mask, is_chosen: Mask, known: Known | None) -> Mask:
    """Return which vertices of some shapes lie on the ground. The user vouches for those that are chosen.

    Shapes that share corners are one object, which is judged as a whole. With no contours, the widest mesh
    stands in for them.
    """
    node = places_of(vertices.xy, vertices.z, vertices.ids)
    follows = np.flatnonzero(np.diff(shape) == 0)
    body = components(int(node.max()) + 1, np.column_stack([node[follows], node[follows + 1]]))[node]
    _, first = np.unique(node, return_index=True)
    corners, body, is_face, is_chosen = vertices.take(first), body[first], is_face[first], is_chosen[first]
    column = places_of(corners.xy, body)
    is_wall = greatest_in_group(corners.z, column) + greatest_in_group(-corners.z, column) > LEVEL
    stands = (share_in_group(is_wall, body) > MISFITS) & ~is_chosen
    is_open = ~is_chosen & ~stands
    if known is None and (is_mesh := is_face & ~stands & ~is_wall).any():
        is_main = is_mesh & (body == _widest(corners.xy[is_mesh], body[is_mesh]))
        known, is_open = Known(corners.take(is_main), 0.0), is_open & ~is_main
    is_off = np.zeros(len(corners), bool)
    if known is not None and is_open.any():
        is_off[is_open] = _off_ground(corners.take(is_open), body[is_open], known)
    return (~is_wall & ~stands & ~is_off)[node]


def places_of(xy: Floats, *more: Floats | Integers) -> Integers:
    """Number some rows from 0, with one number for those that agree in place and in the other values."""
    table = np.column_stack([xy, *more]).round(DECIMALS)
    order = np.lexsort(table.T)
    numbers = np.empty(len(table), np.int64)
    numbers[order] = np.cumsum(np.diff(table[order], axis=0, prepend=np.nan).any(axis=1)) - 1
    return numbers


def _widest(xy: Floats, body: Integers) -> int:
    width, height = (greatest_in_group(values, body) + greatest_in_group(-values, body) for values in xy.T)
    return int(body[np.argmax(width * height)])


def _off_ground(corners: Points, body: Integers, known: Known) -> Mask:
    excess, is_inside = _excess(corners, known)
    misfits = (excess > SLACK) & is_inside
    layer_share = (np.bincount(corners.ids, misfits) / np.maximum(np.bincount(corners.ids, is_inside), 1))[corners.ids]
    against = np.bincount(body, misfits)[body] + LAYER_VOTES * layer_share
    return (against > MISFITS * (np.bincount(body, is_inside)[body] + LAYER_VOTES)) | (excess > 1)


def _excess(points: Points, known: Known) -> tuple[Floats, Mask]:
    """Return by how many steps each height is beyond what the ground there could be, and if it is amid known ground."""
    from scipy.spatial import Delaunay, QhullError, cKDTree  # takes longer to load than most drawings do to read

    origin = known.points.xy.mean(axis=0)
    marks, xy = known.points.xy - origin, points.xy - origin
    try:
        mesh = Delaunay(marks)
    except QhullError:  # all in one row, which bounds nothing
        return np.zeros(len(points)), np.zeros(len(points), bool)
    corners, heights = marks[mesh.simplices], known.points.z[mesh.simplices]
    relief = np.ptp(heights, axis=1)
    step = known.step or max(float(np.median(relief)), LEVEL)
    triangle = mesh.find_simplex(xy)
    is_inside = triangle >= 0
    expected, leeway = np.empty(len(xy)), np.empty(len(xy))

    # Between two contours the ground strays most half-way; within a ring it may rise or fall by a whole step.
    around, z = corners[triangle[is_inside]] - xy[is_inside, None], heights[triangle[is_inside]]
    weights = cross(np.roll(around, 1, axis=1), np.roll(around, 2, axis=1))
    expected[is_inside] = between = (weights * z).sum(axis=1) / weights.sum(axis=1)
    lowest, highest = z.min(axis=1), z.max(axis=1)
    leeway[is_inside] = np.where(lowest == highest, step, np.minimum(between - lowest, highest - between))

    # Further out it may go on as steeply as anywhere within.
    distance, nearest = cKDTree(marks).query(xy[~is_inside])
    steepest = np.max(relief / length(corners - np.roll(corners, 1, axis=1)).max(axis=1))
    expected[~is_inside], leeway[~is_inside] = known.points.z[nearest], steepest * distance
    return (np.abs(points.z - expected) - leeway) / step, is_inside


def share_in_group(is_so: Mask, group: Integers) -> Floats:
    """Give each of some items the share of its group for which something holds."""
    return np.bincount(group, is_so)[group] / np.bincount(group)[group]
