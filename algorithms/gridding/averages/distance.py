"""The nearest data to each node by the shortest path round the barriers, and the nearest of another height."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import Floats, Integers, Mask, as_complex, length
from ...core.grid import Window
from ...core.progress import Progress
from ...core.shapes import Lines
from ...geometry.crossings import ALONG_ROWS, AXES, find_crossings
from ...geometry.sight import Obstacles
from ..tidying import Scene
from .growth import CORNERS, Growth, Ruler, Seeds, Tips, exits_of, has_exit

MAX_CELLS = 100_000_000  # the whole grid is held in memory, at up to 50 bytes a cell

MARGIN = 64  # cells round a window that are grown at its own pixel size; data beyond are seen more coarsely
COARSENING = 4  # from one lattice to the next wider one; more is quicker, but rougher at the margin

NUDGE = np.array([3.1e-7, 1.9e-7])  # cells; a contour exactly through a node would lie on neither side of it

REACH = 3.0  # cells; further is more exact round points and sharp bends, but slower on dense contours
GREATEST_CORRECTION = 1.0  # cells; a straight line that saves more has cut through a barrier
LONGEST_WALK = 64  # segments tried along a contour in search of its closest place


def distance_to_data(scene: Scene, progress: Progress) -> Floats:
    """Return each node's distance to the nearest contour or point in ground units, or NaN if it can reach none."""
    distances = find_nearest(scene, progress, ranks=1).distances[..., 0] * np.float32(min(scene.grid.cell_size))
    distances[np.isinf(distances)] = np.nan
    progress.reach(1)
    return distances


@dataclass(frozen=True)
class Nearest:
    """Heights and distances by row, column and rank. Where no data can be reached they are NaN and infinity."""

    window: Window
    heights: Floats
    distances: Floats  # in units of a cell's shorter side


def find_nearest(scene: Scene, progress: Progress, ranks: int) -> Nearest:
    """Find the nearest height to each node of the raster, or the nearest two. For two, contours are barriers too."""
    raster = scene.grid.window
    found = _find(scene, raster, progress, ranks)
    return Nearest(raster, found.heights[raster.within(found.window)], found.distances[raster.within(found.window)])


def cell_shape(scene: Scene) -> tuple[float, float]:
    """Return a cell's width and height on the ground, in units of the shorter."""
    width, height = scene.grid.cell_size
    return float(width / min(width, height)), float(height / min(width, height))


def _find(scene: Scene, wanted: Window, progress: Progress, ranks: int) -> Nearest:
    # A pixel's outer half lies beyond the last node, and may hold data.
    whole, outside = scene.domain.grown(1), None
    window = wanted.grown(MARGIN).clipped(whole)
    if window != whole:
        top, left, bottom, right = coarse = _coarser(window)
        window = Window(
            top * COARSENING, left * COARSENING, (bottom - 1) * COARSENING + 1, (right - 1) * COARSENING + 1
        )
        outside = _find(_shrunk(scene), coarse, progress.part(0, 0.1), ranks)
        progress = progress.part(0.1, 1)

    cell = cell_shape(scene)
    seeds, exits = seeds_and_exits(scene, window, cell, progress.part(0, 0.15), contours_block=ranks > 1)
    if outside:
        seeds += _from_outside(outside, window, exits)
    progress.check()
    ruler = ruler_for(scene, window, cell)
    progress.check()
    growth = Growth(exits, cell, ranks, ruler, Tips(scene.barriers, window, exits, cell))
    growth.grow(seeds, progress.part(0.15, 1))
    return Nearest(window, growth.height.reshape(growth.shape), growth.distance.reshape(growth.shape))


def _coarser(window: Window) -> Window:
    """Return the nodes of the next coarser lattice that enclose a window."""
    top, left, bottom, right = window
    return Window(top // COARSENING, left // COARSENING, (bottom - 2) // COARSENING + 2, (right - 2) // COARSENING + 2)


def _shrunk(scene: Scene) -> Scene:
    contours, barriers = (replace(lines, xy=lines.xy / COARSENING) for lines in (scene.contours, scene.barriers))
    points = replace(scene.points, xy=scene.points.xy / COARSENING)
    return replace(scene, domain=_coarser(scene.domain), contours=contours, points=points, barriers=barriers)


def _from_outside(outside: Nearest, window: Window, exits: Integers) -> list[Seeds]:
    """Hand the coarser lattice's distances to a window's edges, interpolating along open links."""
    rows, columns = window.shape
    along_row, down_column = np.arange(columns), np.arange(rows) * columns
    edges = [(along_row + start, (1, 0)) for start in (0, (rows - 1) * columns)]
    edges += [(down_column + start, (0, 1)) for start in (0, columns - 1)]
    seeds = []
    for edge, step in edges:
        shared = edge[::COARSENING]
        row = (shared // columns + window.top) // COARSENING - outside.window.top
        column = (shared % columns + window.left) // COARSENING - outside.window.left
        is_open = has_exit(exits.take(edge[:-1]), step).reshape(-1, COARSENING).all(axis=1)
        for height, distance in zip(outside.heights[row, column].T, outside.distances[row, column].T * COARSENING):
            seeds.append(Seeds.of(shared, distance, height).take(np.isfinite(distance)))
            gap = np.flatnonzero(is_open & (height[:-1] == height[1:]))
            for offset in range(1, COARSENING):
                between = distance[gap] + (distance[gap + 1] - distance[gap]) * (offset / COARSENING)
                seeds.append(Seeds.of(edge[gap * COARSENING + offset], between, height[gap]))
    return seeds


def seeds_and_exits(
    scene: Scene, window: Window, cell: tuple[float, float], progress: Progress, contours_block: bool
) -> tuple[list[Seeds], Integers]:
    """Return the nodes beside the data, and every node's open steps."""
    contours = scene.contours
    lines = Lines.joined(contours, scene.barriers)
    lines.xy[: len(contours.xy)] += NUDGE
    first_barrier = 0 if contours_block else len(contours.xy)
    is_seen = np.arange(len(lines)) >= len(contours)
    seeds, links = [], []
    for axis in AXES:
        progress.reach(axis / 3)
        crossings = find_crossings(lines, window, axis)
        progress.check()
        found, node, fraction = crossings.on_links(window)
        segment = crossings.segments[found]
        is_seen[lines.owner[crossings.segments]] = True
        is_open = np.ones(window.shape, bool)
        is_open[(slice(None), -1) if axis == ALONG_ROWS else -1] = False
        is_open.ravel()[node[segment >= first_barrier]] = False
        links.append(is_open)
        shift = 1 if axis == ALONG_ROWS else window.shape[1]
        # Of several lines across one link, each end sees only the closest.
        for end, change in enumerate((np.diff(node, prepend=-1), np.diff(node, append=-1))):
            sees = np.flatnonzero((change != 0) & (segment < len(contours.xy)))
            distance, source = np.abs(end - fraction[sees]) * cell[axis], segment[sees]
            seeds.append(Seeds.of(node[sees] + end * shift, distance, contours.z[source], source))

    progress.reach(2 / 3)
    specks = contours.first[~is_seen[: len(contours)]]  # too small to cross a link, so they count as points
    barriers = lines.take(is_seen & (lines.first >= first_barrier)) if len(specks) + len(scene.points) else Lines()
    return seeds + _round_points(scene, specks, barriers, window, cell), exits_of(*links)


def _round_points(
    scene: Scene, specks: Integers, barriers: Lines, window: Window, cell: tuple[float, float]
) -> list[Seeds]:
    """Return those corners of their cells that points can see."""
    source = np.concatenate([specks, len(scene.contours.xy) + np.arange(len(scene.points))])
    xy = np.concatenate([scene.contours.xy[specks], scene.points.xy])
    height = np.concatenate([scene.contours.z[specks], scene.points.z])
    inside = window.covers(xy)
    source, xy, height = source[inside], xy[inside], height[inside]
    corner = np.minimum(np.floor(xy), (window.right - 2, window.bottom - 2))
    node = _node_at(corner, window)
    obstacles, is_close = _obstacles_near(barriers, node, window)
    close = np.flatnonzero(is_close)
    seeds = []
    for offset in CORNERS:
        sees = np.ones(len(xy), bool)
        sees[close] = ~obstacles.hide(xy, close, as_complex(corner[close] + offset))
        distance = length((corner + offset - xy) * cell)
        seeds.append(Seeds.of(node + (offset[1] * window.shape[1] + offset[0]), distance, height, source).take(sees))
    return seeds


def _obstacles_near(barriers: Lines, node: Integers, window: Window) -> tuple[Obstacles, Mask]:
    """Index the barriers that may enter the cells after some nodes, and say which cells they may enter."""
    segments = barriers.segments
    if not len(segments):
        return Obstacles(barriers, segments), np.zeros(len(node), bool)
    starts = barriers.xy[segments]
    is_long = length(barriers.xy[segments + 1] - starts) > 2
    is_near = _around(node, window)[_node_at(starts, window)]
    long = segments[is_long]
    trodden = _node_at(Lines.between(barriers.xy[long], barriers.xy[long + 1], long).resampled(2).xy, window)
    trodden = np.concatenate([trodden, _node_at(starts[is_near], window)])
    return Obstacles(barriers, segments[is_long | is_near]), _around(trodden, window)[node]


def _around(node: Integers, window: Window) -> Mask:
    """Return whether each node of the window is within two rows and columns of some nodes."""
    marked = np.zeros(window.size, bool)
    marked[node] = True
    for shift in (1, 1, window.shape[1], window.shape[1]):
        marked = marked | np.roll(marked, shift) | np.roll(marked, -shift)
    return marked


def _node_at(xy: np.ndarray, window: Window) -> Integers:
    rows, columns = window.shape
    column = np.clip(xy[:, 0] - window.left, 0, columns - 1).astype(np.int64)
    return np.clip(xy[:, 1] - window.top, 0, rows - 1).astype(np.int64) * columns + column


def ruler_for(scene: Scene, window: Window, cell: tuple[float, float]) -> Ruler:
    """Return a ruler from a window's nodes to sources: contours' segments, then points."""
    contours = scene.contours
    starts = as_complex((np.concatenate([contours.xy, scene.points.xy]) - window.origin) * cell)
    is_segment = np.arange(len(starts) + 1) < len(contours.xy)
    is_segment[contours.last] = False
    courses = (np.diff(starts, append=0) * is_segment[:-1]).astype(np.complex64)

    def measure(node: Integers, source: Integers, rough: Floats) -> Floats:
        row = node // window.shape[1]
        place = (node - row * window.shape[1]) * cell[0] + row * (cell[1] * 1j)
        segment = source.astype(np.int64)
        exact, heading = _gap(place - starts.take(segment), courses.take(segment))
        which = np.flatnonzero((heading != 0) & is_segment.take(segment) & is_segment.take(segment + heading))
        segment, heading = segment[which], heading[which]
        for _ in range(LONGEST_WALK):
            if not len(which):
                break
            segment += heading
            course = courses.take(segment)
            gap, onward = _gap(place.take(which) - starts.take(segment), course)
            exact[which] = np.minimum(exact.take(which), gap)
            walks = np.flatnonzero(((onward == heading) | (course == 0)) & is_segment.take(segment + heading))
            which, segment, heading = which.take(walks), segment.take(walks), heading.take(walks)
        return np.where(exact < rough - GREATEST_CORRECTION * max(cell), rough, np.minimum(exact, rough))

    return Ruler(REACH * max(cell), measure)


def _gap(apart: np.ndarray, course: np.ndarray) -> tuple[Floats, Integers]:
    """Return the distance to segments, and -1 or 1 where the closest place is the start or the end."""
    apart = apart.astype(np.complex64)
    along = (apart * course.conj()).real / np.maximum(np.abs(course) ** 2, 1e-20)
    return np.abs(apart - course * np.clip(along, 0, 1)), (along > 1).view(np.int8) - (along < 0)
