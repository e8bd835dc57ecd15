"""Splitting a fault polygon into two walls at its tips, and two more for each branch. All in cell units."""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from ..core.arrays import Floats, Integers, length, unit
from ..core.shapes import Lines
from ..geometry.paths import points_at, signed_area, subdivided, travel, without_repeats
from ..geometry.segments import SegmentIndex
from ..geometry.triangulation import edges_of, find_edges, triangulate

MOST_STEPS = 300  # added round an outline; more would find shorter branches in very thin polygons
NECK = 0.1  # of a step
MOST_TWISTS = 50  # an outline with more is a scribble
SHORTEST_BRANCH = 3.0  # cells, beyond twice the width of its mouth; anything less is a bulge in the wall
ACROSS = 0.6  # the cosine to the strike below which an edge at a tip is a blunt end, and no wall

Walls = tuple[Floats, Floats]  # left and right on the map, running the same way


def split_outline(ring: Floats, like: Floats | None = None) -> list[Walls]:
    """Return the walls between the tips furthest apart, then those of each branch from its mouth to its tip.

    `like` holds the two ends of the same fault on another horizon, so that both take the same arms for the trunk.
    """
    ring = without_repeats(ring)
    if len(ring) < 4:
        return []
    perimeter = travel(ring)[-1]
    ring = _untangled(ring, perimeter / MOST_STEPS)
    width = 2 * signed_area(ring) / perimeter
    xy = subdivided(ring, length(np.diff(ring, axis=0)), max(width, perimeter / MOST_STEPS))[:-1]
    skeleton = _Skeleton(xy)
    walls = skeleton.split(*skeleton.furthest_tips())
    if len(walls) > 1:
        tips = np.array([walls[0][0][0], *(left[-1] for left, _ in walls)])
        apart = length(xy[tips] - xy[tips, None])
        first, last = tips[
            list(divmod(apart.argmax(), len(tips))) if like is None else length(xy[tips] - like[:, None]).argmin(axis=1)
        ]
        walls = skeleton.split(first, last) if first != last else walls
    return [_without_blunt_ends(xy[left], xy[right], width) for left, right in walls if min(len(left), len(right)) > 1]


def _untangled(ring: Floats, step: float) -> Floats:
    """Return a ring anticlockwise. Where it crosses itself, its sides instead come within a step, and part."""
    for _ in range(MOST_TWISTS):
        lines = Lines.of([ring])
        met = SegmentIndex(lines, float(lines.lengths[0]) / len(ring)).met_by(lines)
        apart = met.segment - met.query
        if not len(crossings := np.flatnonzero((apart > 1) & (apart < len(ring) - 2))):
            break
        # The two segments that meet are cut short of the place, and the loop between them is turned round.
        first, (before, after) = crossings[0], (met.query[crossings[0]], met.segment[crossings[0]])
        here = lines.distance_to(np.array([before, after]), np.array([met.query_fraction[first], met.fraction[first]]))
        gap = min(step, float(np.diff(here)[0])) * NECK
        starts, stops = np.append(0, here + gap), np.append(here - gap, lines.lengths)
        head, loop, tail = lines.stretches(np.zeros(3, np.int64), starts.clip(0, stops), stops.clip(0))
        ring = without_repeats(np.vstack([head, loop[::-1], tail, head[:1]]))
    return ring if signed_area(ring) > 0 else ring[::-1]


class _Skeleton:
    """The triangles inside an anticlockwise ring, which adjoin as a tree whose leaves are the tips."""

    def __init__(self, xy: Floats) -> None:
        self._xy = xy
        around = np.arange(len(xy))
        triangles = triangulate(xy, np.column_stack([around, np.roll(around, -1)]))
        # A triangle is inside if its corners come in the ring's order.
        self._triangles = triangles[(np.roll(triangles, -1, axis=1) > triangles).sum(axis=1) == 2]
        self._edges = edges_of(self._triangles)
        twin = find_edges(self._edges, self._edges[:, ::-1])
        self._beyond = np.where(twin < 0, -1, twin // 3)
        # Graph nodes are the triangles, then the vertices; only a vertex of a single triangle can be a tip.
        inner = np.flatnonzero(twin >= 0)
        ears = np.flatnonzero(np.bincount(self._triangles.ravel(), minlength=len(xy))[self._edges[:, 0]] == 1)
        places = np.vstack([xy[self._triangles].mean(axis=1), xy])
        first = np.concatenate([inner, ears]) // 3
        second = np.concatenate([twin[inner] // 3, self._edges[ears, 0] + len(self._triangles)])
        steps = length(places[first] - places[second]) + 1e-9
        self._graph = sparse.csr_matrix((steps, (first, second)), shape=(len(places), len(places)))
        self._is_tree = len(self._triangles) == len(xy) - 2

    def furthest_tips(self) -> tuple[int, int]:
        if not self._is_tree:  # the outline touches itself
            first = int(length(self._xy - self._xy[0]).argmax())
            return first, int(length(self._xy - self._xy[first]).argmax())
        first = int(self._distances(0)[0].argmax())
        return first, int(self._distances(first + len(self._triangles))[0].argmax())

    def split(self, first: int, last: int) -> list[tuple[Integers, Integers]]:
        """Return the vertices of the left and right walls between two tips, and of every branch off them."""
        found, waiting = [], [(first, first, last, first + len(self._triangles))]
        while waiting:
            left_start, right_start, tip, root = waiting.pop(0)
            left, right = self._arc(left_start, tip), self._arc(tip, right_start)[::-1]
            for start, stop, triangle in self._mouths(root, tip) if self._is_tree else []:
                branch = self._arc(start, stop)
                mouth = length(self._xy[start] - self._xy[stop])
                if tip not in branch and travel(self._xy[branch])[-1] / 2 > 2 * mouth + SHORTEST_BRANCH:
                    inner = branch[1:-1]
                    if np.isin(inner[0], left) or np.isin(inner[0], right):
                        left, right = left[~np.isin(left, inner)], right[~np.isin(right, inner)]
                        waiting.append((start, stop, inner[self._distances(triangle)[0][inner].argmax()], triangle))
            found.append((left, right))
        return found

    def _mouths(self, root: int, tip: int) -> list[list[int]]:
        """Return the ends of each inner edge beside the way from a graph node to a tip, and the triangle beyond."""
        before = self._distances(root)[1].tolist()
        way = [before[tip + len(self._triangles)]]
        while way[-1] >= 0:
            way.append(before[way[-1]])
        on_way = np.isin(np.arange(len(self._edges)) // 3, way)
        leaving = on_way & (self._beyond >= 0) & ~np.isin(self._beyond, way)
        return np.column_stack([self._edges, self._beyond])[leaving].tolist()

    def _distances(self, node: int) -> tuple[Floats, Integers]:
        """Return how far each tip is from a graph node (-1 for other vertices), and each node's predecessor."""
        distances, before = dijkstra(self._graph, directed=False, indices=node, return_predecessors=True)
        return np.nan_to_num(distances[len(self._triangles) :], posinf=-1), before

    def _arc(self, start: int, stop: int) -> Integers:
        return (start + np.arange((stop - start) % len(self._xy) + 1)) % len(self._xy)


def _without_blunt_ends(left: Floats, right: Floats, width: float) -> Walls:
    for _ in range(2):
        shortest = min(travel(left)[-1], travel(right)[-1])
        span = np.minimum(np.array([2.0, 4.0]) * width, np.array([0.5, 0.75]) * shortest)
        strike = unit(np.diff(points_at(left, span) + points_at(right, span), axis=0)[0])
        left, right = (_from_first_edge_along(wall, strike, 3 * width)[::-1] for wall in (left, right))
    return left, right


def _from_first_edge_along(wall: Floats, strike: Floats, longest_end: float) -> Floats:
    first = int(np.argmax(unit(np.diff(wall, axis=0)) @ strike > ACROSS))
    return wall[first:] if travel(wall)[first] <= longest_end else wall
