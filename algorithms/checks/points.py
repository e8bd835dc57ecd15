"""Points that disagree with the contours round them, and vertices that a slip of the mouse has put astray."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from ..contours.adjacency import Neighbours, Walk, uphill_sides, usual_interval
from ..core.arrays import Floats, Mask, as_complex, length
from ..geometry.crossings import WHOLE_LINK
from ..gridding.contour_map import ContourMap
from ..gridding.extent_and_pixel import stray_vertices
from ..gridding.tidying import Scene
from .findings import Finding, Kind, height_text

TOLERANCE = 0.2  # intervals; contours are drawn smoother than the points that they rest on
TINY = 2.0  # cells; a contour smaller than this may lie unseen between the lanes round a point

SPIKE = 4.0  # times its own base, its line's mean segment, and a cell; a sharp valley is drawn with more vertices


def disagreeing_points(
    scene: Scene, heights: Floats, walks: Sequence[Walk], neighbours: Neighbours, tolerance: float = TOLERANCE
) -> list[Finding]:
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
    wrong = np.flatnonzero(np.any(are_enclosed, axis=0) & (excess > tolerance * interval))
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


def without_strays(contour_map: ContourMap) -> tuple[ContourMap, list[Finding]]:
    """Report and remove the vertices that lie far from all others, so that a grid can be laid over the rest."""
    found: dict[tuple[str, int], Finding] = {}
    while strays := stray_vertices(contour_map):
        contours, points = contour_map.contours, contour_map.points
        places = as_complex(np.array([xy for _, _, xy in strays]))
        is_kept = ~np.isin(as_complex(contours.xy), places)
        # A contour that strays a second time lies off the map as a whole.
        again = [feature for noun, feature, _ in strays if noun == "contour" and (noun, feature) in found]
        is_kept &= ~np.isin(contours.ids, again)[contours.owner]
        points = points.take(~np.isin(as_complex(points.xy), places))
        contour_map = replace(contour_map, contours=contours.with_vertices(is_kept), points=points)
        for noun, feature, xy in strays:
            what = f"Point {feature} lies" if noun == "point" else f"Contour {feature} has a vertex"
            message = f"{what} far from all the other data. Move or delete it."
            found.setdefault((noun, feature), Finding(Kind.STRAY_VERTEX, tuple(xy), message, feature))
    return contour_map, list(found.values())


def spikes(scene: Scene) -> list[Finding]:
    """Report the vertices, inside the map, to which a contour darts out and straight back."""
    lines = scene.contours
    steps = np.diff(lines.travel)  # 0 from one line to the next, so no end counts
    reach = np.minimum(steps[:-1], steps[1:])
    vertex = np.flatnonzero(reach > SPIKE) + 1
    usual = (lines.lengths / (lines.counts - 1))[lines.owner[vertex]]
    vertex = vertex[reach[vertex - 1] > SPIKE * np.maximum(usual, length(lines.xy[vertex + 1] - lines.xy[vertex - 1]))]
    return [
        Finding(Kind.STRAY_VERTEX, tuple(xy), f"Contour {feature} has a spike. Move or delete its tip.", feature)
        for feature, xy in zip(
            lines.ids[lines.owner[vertex]].tolist(), scene.grid.to_map(lines.xy[vertex]), strict=True
        )
    ]
