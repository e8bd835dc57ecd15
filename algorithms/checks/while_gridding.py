"""The checks that every gridding run makes. They look at a bounded sample, so they may miss, but never guess."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..contours.adjacency import BARRIER, Neighbours, Walk, facing, find_neighbours, usual_interval, walk
from ..core.arrays import Floats, Integers, distinct, least_in_each, ranges
from ..core.grid import Grid
from ..core.messages import place, significant
from ..core.progress import Progress
from ..geometry.crossings import Crossings
from ..gridding.tidying import Scene
from .crossing_contours import crossing_contours, through_faults
from .findings import Finding
from .missing_lines import guessed_ground, missing_lines, not_far_apart, unexplained
from .points import disagreeing_points
from .wrong_heights import apart_from, wrong_heights

CROSSINGS_SAMPLED = (8_000, 100_000)  # along each axis, for the smallest and the largest rasters
CELLS_PER_CROSSING = 16
MANY_LINES = 20_000  # with more, nearly every crossing brings a new pair of neighbours to weigh
SEGMENTS_TESTED = 3_000  # exactly, for contours that cross; a map with no more is tested whole
SUSPECTS = 60
POINTS_TESTED = 5_000
FAR_OFF = 1.0  # intervals outside its band, and so up to two from its contours
LEVELS_IN_A_CELL = 5
COARSE_SHARE = 0.01  # of the crossings; below it, crowded levels are a cliff and not a fault of the pixel size
WARNINGS_OF_A_KIND = 3


def warn_of_mistakes(scene: Scene, crossings: Sequence[Crossings], progress: Progress) -> None:
    """Warn of likely mistakes, given the contours' crossings along the rows and columns of any one window."""
    if not len(scene.contours):
        return
    scene = scene.as_given()
    most = int(np.clip(crossings[0].window.size // CELLS_PER_CROSSING, *CROSSINGS_SAMPLED))
    if len(scene.contours) > MANY_LINES:
        most = min(most, MANY_LINES)
    walks = [walk(scene.contours, lanes.thinned(most), scene.barriers) for lanes in crossings]
    tangles = crossing_contours(scene, _suspect_segments(scene, walks))
    _warn(tangles, progress)
    neighbours = find_neighbours(walks, len(scene.contours))
    # Two contours on their own may just belong to a block that is drawn at a wider interval.
    wanting = missing_lines(scene, crossings, usual_interval(scene.contours.heights, neighbours).widest)
    neighbours = not_far_apart(neighbours, wanting.far_apart)
    wrong = apart_from(tangles, wrong_heights(scene, neighbours.take(~neighbours.is_lone), rounds=2))
    _warn(wrong, progress)
    _warn(unexplained(wanting.findings, tangles + wrong), progress)
    _warn(_far_off_points(scene, crossings, neighbours), progress)
    if remark := guessed_ground(wanting.guessed):
        progress.info(remark)
    _warn(through_faults(scene), progress)
    if message := coarse_pixel(scene.grid, scene.contours.heights, walks):
        progress.warn(message)


def _far_off_points(scene: Scene, crossings: Sequence[Crossings], neighbours: Neighbours) -> list[Finding]:
    if not len(scene.points):
        return []
    points = scene.points.take(np.arange(0, len(scene.points), len(scene.points) // POINTS_TESTED + 1))
    walks = []
    for lanes in crossings:
        passing = distinct(np.add.outer(np.floor(points.xy[:, 1 - lanes.axis]).astype(np.int64), (0, 1)))
        walks.append(walk(scene.contours, lanes.on_lanes(passing), scene.barriers))
    return disagreeing_points(replace(scene, points=points), scene.contours.heights, walks, neighbours, FAR_OFF)


def coarse_pixel(grid: Grid, heights: Floats, walks: Sequence[Walk]) -> str:
    """Say so if many levels often fall inside one cell, with a pixel size that would part them; else return ""."""
    steps = LEVELS_IN_A_CELL - 1
    widths: list[Floats] = []
    places: list[Floats] = []
    for path in walks:
        close = np.flatnonzero(path.gap_ahead < 1)
        run = close[: -steps + 1][close[steps - 1 :] - close[: -steps + 1] == steps - 1, None] + np.arange(steps + 1)
        width, rises = path.gap_ahead[run[:, :-1]].sum(axis=1), np.sign(np.diff(heights[path.line[run]]))
        is_crowded = (width < 1) & (np.abs(rises.sum(axis=1)) == steps) & (path.line[run] != BARRIER).all(axis=1)
        widths.append(width[is_crowded])
        places.append(path.crossings.take(run[is_crowded, steps // 2]).xy)
    width = np.concatenate(widths)
    if len(width) <= COARSE_SHARE * sum(len(path.line) for path in walks):
        return ""
    pixel, worst = grid.pixel_width, grid.to_map(np.concatenate(places)[width.argmin()])
    fine_enough = significant(pixel * max(float(np.median(width)), 0.01) / steps, 1)
    return (
        f"The pixel is too coarse for these contours: {LEVELS_IN_A_CELL} or more levels fall inside one pixel of "
        f"{pixel:g}, as at {place(worst)}, and are fitted together. "
        f"Use {fine_enough:g} or less to keep them apart."
    )


def _suspect_segments(scene: Scene, walks: Sequence[Walk]) -> Integers:
    """Return the segments round the places where neighbours come closest, above all those that swap sides."""
    contours = scene.contours
    if len(contours.xy) <= SEGMENTS_TESTED:
        return contours.segments
    heights, columns = contours.heights, []
    for path in walks:
        at = facing(path)
        at = at[heights[path.line[at]] != heights[path.line[at + 1]]]
        ends = np.array([at, at + 1])
        columns.append((path.crossings.segments[ends], path.side_ahead[ends] * [[1], [-1]], path.gap_ahead[at]))
    segments, sides, gaps = (np.concatenate(values, axis=-1) for values in zip(*columns, strict=True))
    nearest = np.argpartition(gaps, SEGMENTS_TESTED)[:SEGMENTS_TESTED] if len(gaps) > SEGMENTS_TESTED else slice(None)
    segments, sides, gaps = segments[:, nearest], sides[:, nearest], gaps[nearest]
    lines = contours.owner[segments].astype(np.int64)
    pair = lines.min(axis=0) * len(contours) + lines.max(axis=0)
    stance = np.where(lines[0] < lines[1], 2 * sides[0] + sides[1], 2 * sides[1] + sides[0])
    closest = least_in_each(8 * pair + stance + 4, gaps)
    _, which, stances = np.unique(pair[closest], return_inverse=True, return_counts=True)
    suspects = segments[:, closest[np.lexsort((gaps[closest], stances[which] == 1))[:SUSPECTS]]].ravel()
    line, reach = contours.owner[suspects], SEGMENTS_TESTED // (2 * len(suspects) or 1)
    first = np.maximum(suspects - reach, contours.first[line])
    return np.unique(ranges(first, np.minimum(suspects + reach, contours.last[line]) - first)[1])


def _warn(findings: list[Finding], progress: Progress) -> None:
    for finding in findings[:WARNINGS_OF_A_KIND]:
        progress.warn(f"At {place(finding.xy)}: {finding.message}")
    if len(findings) > WARNINGS_OF_A_KIND:
        more = len(findings) - WARNINGS_OF_A_KIND
        progress.warn(f'There are at least {more:,} more like these. "Check contours and faults" marks them all.')
