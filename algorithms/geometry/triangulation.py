"""Triangles: Delaunay ones that keep given edges, strips between two lines, and how they adjoin."""

from __future__ import annotations

import numpy as np

from ..core.arrays import Floats, Integers, cross, dot, length, offsets_of

SHEAR = 2.0**-7  # takes the corners of a grid's squares off their common circles, over which Qhull is slow
QHULL = "Qbb Qc Qz Q12 Q5 Q7"  # scipy's defaults, then no closing check of precision, and depth first: half the time
MANY_POINTS = 20_000  # Qhull takes ever longer for each point beyond about this many
TILE_SIDE = 40  # times the longest side; smaller tiles spend more on their margins
OFF_CENTRE = 1e-3  # keeps the middles of triangles on a grid off the tiles' borders


def triangulate(xy: Floats, edges: Integers, longest: float | None = None) -> Integers:
    """Triangulate distinct points anticlockwise (with y up), keeping each (n, 2) edge that crosses no other.

    Given `longest`, triangles with a longer side may be left out, which makes many points much quicker.
    """
    triangles = _in_tiles(xy, longest) if longest and len(xy) > MANY_POINTS else _delaunay(xy)
    if not len(triangles):
        return triangles
    present = edges_of(triangles)
    missing = edges[(find_edges(present, edges) < 0) & (find_edges(present, edges[:, ::-1]) < 0)]
    if not len(missing):
        return triangles
    fans = _Fans(xy, triangles, edges)
    for start, end in missing.tolist():
        fans.force_edge(start, end)
    return fans.triangles()


def _delaunay(xy: Floats) -> Integers:
    from scipy.spatial import Delaunay, QhullError  # a small model needs only strips, and takes less time than this

    try:
        x, y = (xy - np.round(xy.mean(axis=0))).T
        return Delaunay(np.column_stack([x + SHEAR * y, y]), qhull_options=QHULL).simplices.astype(np.int64)
    except QhullError:  # the points lie in a line
        return np.empty((0, 3), np.int64)


def _in_tiles(xy: Floats, longest: float) -> Integers:
    """Triangulate each tile with a margin, and keep the short triangles whose middles lie in it."""
    side, margin, found = TILE_SIDE * longest, 2 * longest, [np.empty((0, 3), np.int64)]
    for row in _tiles_near(xy[:, 1], side, longest):
        in_row = np.flatnonzero(np.abs(xy[:, 1] - (row + 0.5) * side) < side / 2 + margin)
        x = xy[in_row, 0]
        for column in _tiles_near(x, side, longest):
            points = in_row[np.abs(x - (column + 0.5) * side) < side / 2 + margin]
            triangles = points[_delaunay(xy[points])]
            first, second, third = xy.take(triangles.T, axis=0)
            is_short = np.max([length(second - first), length(third - second), length(first - third)], 0) <= longest
            across, down = ((first + second + third + OFF_CENTRE) / 3 // side).T
            found.append(triangles[is_short & (across == column) & (down == row)])
    return np.concatenate(found)


def _tiles_near(places: Floats, side: float, reach: float) -> Floats:
    return np.unique(np.concatenate([places - reach, places + reach]) // side)


def edges_of(triangles: Integers) -> Integers:
    """Return the three directed edges of each triangle. Edge 3t + k starts at corner k of triangle t."""
    return triangles.take([0, 1, 1, 2, 2, 0], axis=1).reshape(-1, 2)


def find_edges(edges: Integers, wanted: Integers) -> Integers:
    """Return where each wanted directed edge is among the edges, or -1."""
    found = np.full(len(wanted), -1)
    # Most edges share no ends with the other set, and dropping those first is much quicker than searching.
    offered, asked = _sharing_ends(edges, wanted), _sharing_ends(wanted, edges)
    if len(offered):
        keys, asked_keys = _keys(edges.take(offered, axis=0)), _keys(wanted.take(asked, axis=0))
        order = np.argsort(keys)
        nearest = order[np.minimum(np.searchsorted(keys[order], asked_keys), len(keys) - 1)]
        found[asked] = np.where(keys[nearest] == asked_keys, offered[nearest], -1)
    return found


def _sharing_ends(edges: Integers, others: Integers) -> Integers:
    """Return the edges that start where one of the others starts, and end where one ends."""
    is_start, is_end = np.zeros((2, max(edges.max(initial=0), others.max(initial=0)) + 1), bool)
    is_start[others[:, 0]] = is_end[others[:, 1]] = True
    return np.flatnonzero(is_start[edges[:, 0]] & is_end[edges[:, 1]])


def _keys(edges: Integers) -> Integers:
    return (edges[:, 0].astype(np.int64) << 32) + edges[:, 1]


class _Fans:
    """A triangulation under repair. Few edges are missing, so a vertex's triangles are unpacked only when needed."""

    def __init__(self, xy: Floats, triangles: Integers, fixed: Integers) -> None:
        self._xy, self._triangles = xy, triangles
        self._corners = np.argsort(triangles, axis=None)
        self._offsets = offsets_of(np.bincount(triangles.ravel(), minlength=len(xy)))
        self._fixed = set(_keys(np.sort(fixed, axis=1)).tolist())
        self._fans: dict[int, dict[int, int]] = {}

    def triangles(self) -> Integers:
        untouched = ~np.isin(self._triangles, list(self._fans)).any(axis=1)
        unpacked = [
            (vertex, second, third)
            for vertex, fan in self._fans.items()
            for second, third in fan.items()
            if not any(other < vertex and other in self._fans for other in (second, third))
        ]
        return np.vstack([self._triangles[untouched], np.array(unpacked, np.int64).reshape(-1, 3)])

    def force_edge(self, start: int, end: int) -> None:
        """Take out the triangles that an edge crosses, and fill the hole on each side of it."""

        def is_left(vertex: int) -> bool:
            return bool(cross(self._xy[end] - self._xy[start], self._xy[vertex] - self._xy[start]) >= 0)

        fan = self._fan(start)
        ahead = [(right, left) for right, left in fan.items() if is_left(left) and not is_left(right)]
        if not ahead or end in fan or end in fan.values():
            return
        rights, lefts = [ahead[0][0]], [ahead[0][1]]
        crossed = [(start, *ahead[0])]
        while crossed[-1][2] != end:
            right, left = rights[-1], lefts[-1]
            beyond = self._fan(left).get(right)
            is_fixed = (min(left, right) << 32) + max(left, right) in self._fixed
            if beyond is None or is_fixed or (left, right, beyond) in crossed:
                return
            crossed.append((left, right, beyond))
            if beyond != end:
                (lefts if is_left(beyond) else rights).append(beyond)
        for first, second, third in crossed:
            del self._fan(first)[second], self._fan(second)[third], self._fan(third)[first]
        self._fill(start, end, lefts)
        self._fill(end, start, rights[::-1])

    def _fill(self, start: int, end: int, rim: list[int]) -> None:
        holes = [(start, end, rim)]
        while holes:
            start, end, rim = holes.pop()
            if rim:
                to_start, to_end = self._xy[start] - self._xy[rim], self._xy[end] - self._xy[rim]
                widest = int(np.arctan2(np.abs(cross(to_start, to_end)), dot(to_start, to_end)).argmax())
                apex = rim[widest]
                self._fan(start)[end], self._fan(end)[apex], self._fan(apex)[start] = apex, start, end
                holes += [(start, apex, rim[:widest]), (apex, end, rim[widest + 1 :])]

    def _fan(self, vertex: int) -> dict[int, int]:
        """Map the second corner of each triangle that starts at a vertex to its third."""
        if vertex not in self._fans:
            triangle, corner = np.divmod(self._corners[self._offsets[vertex] : self._offsets[vertex + 1], None], 3)
            self._fans[vertex] = dict(self._triangles[triangle, (corner + np.array([1, 2])) % 3].tolist())
        return self._fans[vertex]


def strip(first: Floats, second: Floats) -> Integers:
    """Join two lines, given how far along each of their vertices lies, such as by its share of the line's length.

    Each triangle steps on along the line whose next vertex comes sooner, so n and m vertices make n + m - 2, all
    wound alike. Corners count through the first line's vertices, and on through the second's.
    """
    on_first = np.argsort(np.concatenate([first[1:], second[1:]]), kind="stable") < len(first) - 1
    here, there = np.cumsum(on_first), np.cumsum(~on_first) + len(first)
    return np.column_stack([here - on_first, there - ~on_first, np.where(on_first, here, there)])
