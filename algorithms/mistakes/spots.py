"""Points whose height lies outside the band of the contours round them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Floats, Mask
from ..geometry.crossings import WHOLE_LINK
from ..labelling.neighbours import Neighbours, Walk
from ..labelling.slopes import uphill_sides, usual_interval
from ..preparing.scene import Scene
from .findings import Finding, Kind, height_text

TOLERANCE = 0.2  # intervals; contours are drawn smoother than the points that they rest on
TINY = 2.0  # cells; a contour smaller than this may lie unseen between the lanes round a point


def disagreeing_points(scene: Scene, heights: Floats, walks: Sequence[Walk], neighbours: Neighbours) -> list[Finding]:
    """Report such points, given the height of each line of the walks along the rows and the columns."""
    points, interval = scene.points, usual_interval(heights, neighbours).widest
    if not len(points) or not interval:
        return []
    step, uphill = np.full(len(heights) + 1, interval), np.append(uphill_sides(heights, neighbours), 0)
    chief = neighbours.take(neighbours.shares > 0.5)
    np.fmax.at(step, chief.line, np.abs(heights[chief.other] - heights[chief.line]))
    bands = [
        _band(path, points.xy, beyond, np.append(heights, np.nan), uphill, step) for path in walks for beyond in (0, 1)
    ]
    lows, highs, are_enclosed = zip(*bands, strict=True)
    low, high = np.fmin.reduce(lows), np.fmax.reduce(highs)
    least, greatest = scene.contours.boxes
    if len(tiny := np.flatnonzero(np.all(greatest - least < TINY, axis=1))):
        distance, nearest = cKDTree((least + greatest)[tiny] / 2).query(points.xy, distance_upper_bound=TINY)
        level = np.append(heights[tiny], np.nan)[np.where(np.isfinite(distance), nearest, -1)]
        low, high = np.fmin(low, level - interval), np.fmax(high, level + interval)
    excess = np.maximum(low - points.z, points.z - high)
    wrong = np.flatnonzero(np.any(are_enclosed, axis=0) & (excess > TOLERANCE * interval))
    return [
        Finding(
            Kind.POINT_DISAGREES,
            tuple(place),
            f"Point {points.ids[point]} has the height {height_text(points.z[point])}, but the contours put the ground "
            f"there between {height_text(low[point])} and {height_text(high[point])}.",
            int(points.ids[point]),
        )
        for point, place in zip(wrong, scene.grid.to_map(points.xy[wrong]), strict=True)
    ]


def _band(
    path: Walk, xy: Floats, beyond: int, heights: Floats, uphill: np.ndarray, step: Floats
) -> tuple[Floats, Floats, Mask]:
    """Look both ways along the lane before or beyond each point. Return the heights allowed, and if both ways end."""
    crossings = path.crossings
    low, high, ends = np.full(len(xy), np.nan), np.full(len(xy), np.nan), np.zeros(len(xy), np.int64)
    if not len(path.line):
        return low, high, ends == 2
    lane = np.floor(xy[:, 1 - crossings.axis]).astype(np.int64) + beyond
    after = np.searchsorted(
        crossings.keys, crossings.key_of(lane, 0) + (xy[:, crossings.axis] * WHOLE_LINK).astype(np.int64)
    )
    lanes = crossings.lanes
    for at, way in ((after - 1, 1), (after % len(lanes), -1)):
        is_seen = (lanes[at] == lane) & (after != (0 if way > 0 else len(lanes)))
        line = np.where(is_seen, path.line[at], -1)
        rise = uphill[line] * path.side_ahead[at] * way
        low = np.fmin(low, heights[line] - step[line] * (rise <= 0))
        high = np.fmax(high, heights[line] + step[line] * (rise >= 0))
        ends += is_seen
    return low, high, ends == 2
