"""A horizon as triangles that run right up to its cutoffs and end on the surfaces' own vertices.

Away from faults the grid's squares are used as they are. The band along the faults is triangulated in plan, with the
cutoffs as fixed edges, and then slit along them. All in cell units.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from ..core.arrays import Floats, Integers, Mask, components, distinct, length, quarter_turned, unit
from ..geometry.polygons import contains, nodes_within
from ..geometry.triangulation import edges_of, find_edges, triangulate
from .cutoffs import SAME_RIB, STEP, Cutoffs
from .fault_surfaces import FaultSurface
from .horizon import Horizon
from .mesh_thinning import corners_of, lattice_triangles, squares_among

# Cells from a wall within which nodes are left out. Above √½, so that no cutoff vertex disturbs a whole square.
CLEARANCE = 0.75
CLEAR_SPAN = 1.45  # cells; a wall across a shorter edge between nodes would be within the clearance of one
LONGEST_REACH = 4.0  # cells; a longer edge that leaves the band spans ground with no heights
WIDEST_CHINK = 0.25  # cells; cutoffs that end this near each other were meant to meet

LONGEST_DETOUR = 20  # times a blunt end's width; bounds the search for a way across the surface
NO_PATCHES = np.empty((0, 3), np.int64)


class HorizonMesh(NamedTuple):
    """Triangles, anticlockwise on the map. A corner is a flat node index or, past those, a surface's vertex."""

    triangles: Integers
    welds: Integers  # (n, 2): the surfaces' vertices that are one corner of the ground, as where faults meet


def mesh_horizon(horizon: Horizon, seams: Seams, junctions: Floats, tolerance: float | None) -> HorizonMesh:
    """Triangulate all of a horizon that has heights."""
    squares, band = mesh_band(horizon, seams, junctions)
    triangles = lattice_triangles(horizon.heights, squares, tolerance)
    return band._replace(triangles=np.vstack([triangles, band.triangles], dtype=np.int32))


def weld(vertices: Floats, welds: Integers) -> tuple[Integers, Floats]:
    """Merge the vertices that (n, 2) welds join. Return each one's new number, and the merged vertices."""
    welded = components(len(vertices), welds)
    return welded, np.column_stack([np.bincount(welded, values) / np.bincount(welded) for values in vertices.T])


def with_welds(triangles: Integers, nodes: int, welded: Integers) -> Integers:
    """Give the corners past a horizon's nodes their numbers after welding, in place."""
    on_fault = triangles >= nodes
    triangles[on_fault] = welded[triangles[on_fault] - nodes] + nodes
    return triangles


def mesh_band(horizon: Horizon, seams: Seams, junctions: Floats) -> tuple[Mask, HorizonMesh]:
    """Return the grid's squares that are clear of faults, and triangles for the ground between those and the seams."""
    heights = horizon.heights
    is_near = _near_walls(horizon)
    in_zone = nodes_within(horizon.zones, horizon.grid.window)
    is_kept = ~(np.isnan(heights) | is_near | in_zone)
    squares = squares_among(is_kept)
    if not len(seams.cells) or not squares.size:
        return squares, HorizonMesh(np.empty((0, 3), np.int64), np.empty((0, 2), np.int64))
    band = ~squares_among(~is_near)
    nodes = np.flatnonzero(is_kept & corners_of(band))
    places, ends = _plan_vertices(seams.cells, junctions)
    is_edge = ends[:, 0] != ends[:, 1]
    ends, vertices = ends[is_edge], seams.vertices[is_edge]
    xy = np.vstack([places, np.column_stack(np.divmod(nodes, heights.shape[1])[::-1])])
    in_plan = triangulate(xy, ends, 2 * LONGEST_REACH)
    in_plan = in_plan[_is_ground(horizon, xy, in_plan, ends, len(places), band)]
    corners, welds = _slit(xy, in_plan, ends, vertices, len(places))
    is_node = in_plan >= len(places)
    joined = np.where(
        is_node, np.concatenate([np.zeros(len(places), np.int64), nodes])[in_plan], corners + heights.size
    )
    joined = joined[np.all(is_node | (corners >= 0), axis=1), ::-1]
    return squares, HorizonMesh(np.vstack([joined, seams.patches + heights.size]), welds)


def _near_walls(horizon: Horizon) -> Mask:
    window = horizon.grid.window
    points = horizon.barriers.lines.resampled(0.25).xy
    is_near = np.zeros(window.shape, bool)
    for corner in ((0, 0), (0, 1), (1, 0), (1, 1)):
        nodes = np.floor(points) + corner
        column, row = nodes[(length(nodes - points) < CLEARANCE) & window.covers(nodes)].astype(np.int64).T
        is_near[row, column] = True
    return is_near


def _plan_vertices(cells: Floats, junctions: Floats) -> tuple[Floats, Integers]:
    """Return the distinct places among the ends of stretches, and each end's. A step at a junction is one place."""
    xy = cells.reshape(-1, 2).copy()
    if len(junctions):
        distance, nearest = KDTree(junctions).query(xy, distance_upper_bound=1.5 * STEP)
        xy[np.isfinite(distance)] = junctions[nearest[np.isfinite(distance)]]
    labels = components(len(xy), KDTree(xy, balanced_tree=False).query_pairs(SAME_RIB / 4, output_type="ndarray"))
    return xy[np.unique(labels, return_index=True)[1]], labels.reshape(-1, 2).astype(np.int64)


def _is_ground(horizon: Horizon, xy: Floats, triangles: Integers, seams: Integers, first_node: int, band: Mask) -> Mask:
    """Tell the triangles of the band from those over whole squares, fault zones and ground with no heights."""
    edges = edges_of(triangles)
    is_seam = find_edges(seams, edges) >= 0
    is_behind = (find_edges(seams[:, ::-1], edges) >= 0) & ~is_seam
    start, end = xy.take(edges.T, axis=0)
    on_seam, middles, spans = _on_any_side(is_seam), (start[::3] + start[1::3] + start[2::3]) / 3, length(end - start)
    strays = (spans > LONGEST_REACH) & ~is_seam
    strays[strays] = ~_is_in(band, (start[strays] + end[strays]) / 2)
    is_ground = (on_seam | _is_in(band, middles)) & ~_on_any_side(is_behind | strays)

    from_node, to_node = (edges >= first_node).T
    between_cutoffs = np.flatnonzero(is_ground & ~on_seam & ~_on_any_side(from_node))
    is_ground[between_cutoffs[contains(horizon.zones, middles[between_cutoffs])]] = False
    # Where a cutoff stops short of its wall, as at the edge of the data, nothing may reach round it.
    is_clear = from_node & to_node & (spans < CLEAR_SPAN)
    checked = np.flatnonzero((from_node | to_node) & ~is_clear & np.repeat(is_ground, 3))
    is_ground[checked[_meet_walls(horizon, xy, edges.take(checked, axis=0))] // 3] = False
    return is_ground


def _on_any_side(of_edges: Mask) -> Mask:
    return of_edges[::3] | of_edges[1::3] | of_edges[2::3]


def _meet_walls(horizon: Horizon, xy: Floats, edges: Integers) -> Mask:
    """Return whether each edge meets a wall away from its ends. Most come twice, and are tried once."""
    keys = np.minimum(*edges.T) * len(xy) + np.maximum(*edges.T)
    tried = distinct(keys)
    start, end = xy.take(np.divmod(tried, len(xy)), axis=0)
    return np.isin(keys, tried[horizon.barriers.meetings(start + (end - start) / 10, end - (end - start) / 10).query])


def _is_in(squares: Mask, xy: Floats) -> Mask:
    """Return whether each point is in one of the squares; past the edge, the nearest square counts."""
    column, row = np.clip(np.floor(xy), 0, np.array(squares.shape[::-1]) - 1).astype(np.int64).T
    return squares[row, column]


def _slit(
    xy: Floats, triangles: Integers, seams: Integers, vertices: Integers, first_node: int
) -> tuple[Integers, Integers]:
    """Give each corner on a cutoff the surfaces' vertex on its own side, or -1; and pair vertices that share a side."""
    edges = edges_of(triangles)
    start = np.arange(len(edges))
    end = start - start % 3 + (start + 1) % 3
    seam, twin, from_cutoff = find_edges(seams, edges), np.full(len(edges), -1), edges[:, 0] < first_node
    twin[from_cutoff] = find_edges(edges, edges[from_cutoff, ::-1])
    joins = np.flatnonzero((seam < 0) & (twin >= 0))
    sides = components(len(edges), np.column_stack([joins, end[twin[joins]]]))
    side = sides[np.concatenate([start[seam >= 0], end[seam >= 0]])]
    vertex = vertices[seam[seam >= 0]].T.ravel()
    chosen = np.full(len(edges), -1)
    chosen[side] = vertex
    corners = chosen[sides]
    is_chink = (seam < 0) & (twin < 0) & (corners >= 0) & (corners[end] >= 0)
    is_chink[is_chink] = length(np.subtract(*xy[edges[is_chink].T])) < WIDEST_CHINK
    welds = np.vstack([np.column_stack([vertex, chosen[side]]), np.column_stack([corners, corners[end]])[is_chink]])
    return corners.reshape(-1, 3), welds[welds[:, 0] != welds[:, 1]]


class Seams(NamedTuple):
    """Stretches of cutoff, each with the ground to its right on the map."""

    cells: Floats  # (n, 2, 2): start and end
    vertices: Integers  # (n, 2): the surfaces' vertices there
    patches: Integers  # (m, 3): triangles that close the gap between a zone's blunt end and its surface

    @classmethod
    def joined(cls, groups: list[Seams]) -> Seams:
        none = cls(np.empty((0, 2, 2)), np.empty((0, 2), np.int64), NO_PATCHES)
        return cls(*map(np.concatenate, zip(none, *groups)))

    def take(self, which: Mask) -> Seams:
        return Seams(self.cells[which], self.vertices[which], self.patches)

    def reversed(self) -> Seams:
        """Return the same stretches with the ground on their other side."""
        return Seams(self.cells[:, ::-1], self.vertices[:, ::-1], self.patches)


def stretches(cutoffs: Cutoffs, column: int, vertex_at: Integers) -> Seams:
    """Return the measured stretches of one cutoff, given the (ribs, cutoffs) vertices; -1 is none."""
    is_there = cutoffs.is_measured[:, column] & (vertex_at[:, column] >= 0)
    ribs = np.flatnonzero(is_there[:-1] & is_there[1:])[:, None] + ((0, 1) if column % 2 else (1, 0))
    return Seams(cutoffs.cells[ribs, column], vertex_at[ribs, column], NO_PATCHES)


def find_seams(horizon: Horizon, number: int, surfaces: list[FaultSurface], firsts: Integers) -> Seams:
    """Collect the seams seen from above on a horizon. `firsts` counts the vertices before each surface's."""
    seams, ends = [], []
    for surface, first in zip(surfaces, firsts):
        cutoffs = surface.cutoffs
        for column in np.flatnonzero(cutoffs.horizons == number).tolist():
            if not cutoffs.is_footwall(column):
                seams.append(stretches(cutoffs, column, surface.vertex_at + first))
            if column % 2 and not cutoffs.cuts[column // 2].strand.hanging:
                ends += [(surface, first, place) for place in _blunt_ends(surface, column - 1)]
    cells = np.array([surface.cutoffs.cells[place] for surface, _, place in ends]).reshape(-1, 2, 2)
    beyond = cells.mean(axis=1) + 2 * STEP * quarter_turned(unit(cells[:, 1] - cells[:, 0]))
    for end in np.flatnonzero(horizon.grid.window.covers(beyond) & ~contains(horizon.zones, beyond)):
        surface, first, place = ends[end]
        vertices = surface.vertex_at[place]
        seams.append(Seams(cells[end, None], vertices[None] + first, _patch(surface, *vertices) + first))
    return Seams.joined(seams)


def _blunt_ends(surface: FaultSurface, left: int) -> list[tuple[list[int], list[int]]]:
    """Return the ribs and columns of the two corners at each end where a zone's walls do not meet."""
    cutoffs, right = surface.cutoffs, left + 1
    on_left, on_right = (np.flatnonzero(~np.isnan(cutoffs.cells[:, column, 0])) for column in (left, right))
    ends = [([on_left[0], on_right[0]], [left, right]), ([on_right[-1], on_left[-1]], [right, left])]
    return [end for end in ends if cutoffs.is_measured[end].all() and np.ptp(cutoffs.cells[end], axis=0).max() > STEP]


def _patch(surface: FaultSurface, start: int, end: int) -> Integers:
    """Return a fan between a straight edge and the shortest way along the surface's edges, which may be the same."""
    edges = np.unique(edges_of(surface.triangles), axis=0)
    lengths = np.linalg.norm(np.subtract(*surface.vertices[edges.T]), axis=1)
    graph = sparse.csr_matrix((lengths, edges.T), shape=(len(surface.vertices),) * 2)
    limit = LONGEST_DETOUR * np.linalg.norm(surface.vertices[start] - surface.vertices[end])
    before = dijkstra(graph, directed=False, indices=start, return_predecessors=True, limit=limit)[1]
    way = [end]
    while before[way[-1]] not in (start, -9999):  # scipy's mark for no way
        way.append(before[way[-1]])
    return np.column_stack([np.full(len(way) - 1, start), way[:-1], way[1:]]).astype(np.int64)
