"""Where growth starts: the nodes next to contours and points, and the links that are left open.

A source is a contour's segment, or a point numbered on from the contours' vertices.
"""

from __future__ import annotations

import numpy as np

from ...arrays import Integers, Mask, as_complex, length
from ...geometry.crossings import ALONG_ROWS, AXES, find_crossings
from ...grid import Window
from ...preparing.scene import Scene
from ...progress import Progress
from ...shapes import Lines
from .growth import Seeds
from .sight import Obstacles
from .steps import exits_of
from .tips import CORNERS

NUDGE = np.array([3.1e-7, 1.9e-7])  # cells; a contour exactly through a node would lie on neither side of it


def seeds_and_exits(
    scene: Scene, window: Window, cell: tuple[float, float], progress: Progress, contours_block: bool
) -> tuple[list[Seeds], Integers]:
    """Return the nodes beside the data, and every node's open steps."""
    contours = scene.contours
    lines = Lines.joined(contours, scene.walls)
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
