"""The whole model as named meshes that share their vertices along the faults."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Integers
from ..errors import FaultGridError
from ..formats.meshes import Part
from ..progress import Progress
from ..sections.cutoffs import Cutoffs
from ..sections.matching import Stack
from ..sections.surfaces import Section, all_vertices
from .doubled import mesh_doubled, twin_vertices
from .horizon_mesh import HorizonMesh, mesh_horizon, weld, with_welds
from .normals import FAULT_COLOUR, normal_colours
from .seams import find_seams

MAX_NODES = 40_000_000  # in all the horizons, unthinned; about 2 GB of .glb
MAX_NODES_THINNED = 100_000_000  # in one horizon
TRIANGLES_AT_ONCE = 1 << 20


def require_meshable(nodes: list[int], tolerance: float | None) -> None:
    """Refuse horizons with so many nodes that no viewer would open their mesh."""
    if max(nodes, default=0) > MAX_NODES_THINNED or (not tolerance and sum(nodes) > MAX_NODES):
        raise FaultGridError(
            f"The horizons have {sum(nodes):,} cells, too many for a mesh: the limit is {MAX_NODES // 10**6} million "
            f"in all, or {MAX_NODES_THINNED // 10**6} million each with a tolerance. Give TOLERANCE or larger pixels."
        )


def model_parts(cutoffs: Cutoffs, sections: list[Section], tolerance: float | None, progress: Progress) -> list[Part]:
    """Return a part for each horizon, then one for each fault, in ground coordinates."""
    stack = cutoffs.stack
    separate, firsts = all_vertices(sections)
    twins, twin_at = _twins(stack, sections, firsts[-1])

    def mesh(number: int) -> HorizonMesh:
        horizon, junctions = stack.horizons[number], cutoffs.junctions[number]
        if len(horizon.overlaps):
            return mesh_doubled(horizon, number, sections, firsts, twin_at, junctions, tolerance)
        return mesh_horizon(horizon, find_seams(horizon, number, sections, firsts), junctions, tolerance)

    meshes = list(progress.part(0, 0.7).map(mesh, range(len(stack.horizons))))
    welded, shared = weld(np.concatenate([separate, *twins]), np.concatenate([welds for _, welds in meshes]))

    def part(number: int) -> Part:
        return _horizon_part(stack, number, meshes[number].triangles, welded, shared)

    parts = list(progress.part(0.7, 1).map(part, range(len(meshes))))
    faces: dict[str, list[Integers]] = {}
    for section, first in zip(sections, firsts):
        faces.setdefault(section.sheet.fault, []).append(welded[section.triangles + first])
    for fault, groups in faces.items():
        used, triangles = _renumbered(np.concatenate(groups), len(shared))
        parts.append(Part(fault, shared[used], triangles, np.tile(FAULT_COLOUR, (len(used), 1)), is_fault=True))
    return [part for part in parts if len(part.triangles)]


def _twins(stack: Stack, sections: list[Section], first: int) -> tuple[list[Floats], list[Integers]]:
    """Return, for each section, the vertices over or under its cutoffs, and a table of their numbers."""
    vertices, tables = [], []
    for section in sections if any(len(horizon.overlaps) for horizon in stack.horizons) else []:
        places = twin_vertices(stack.horizons, section)
        is_there = ~np.isnan(places[..., 2])
        vertices.append(places[is_there])
        tables.append(np.where(is_there, first + np.cumsum(is_there).reshape(is_there.shape) - 1, -1))
        first += len(vertices[-1])
    return vertices, tables


def _horizon_part(stack: Stack, number: int, triangles: Integers, welded: Integers, shared: Floats) -> Part:
    horizon = stack.horizons[number]
    heights, rows = horizon.surface.heights, horizon.surface.grid.rows
    if len(horizon.overlaps):
        heights = np.vstack([heights, horizon.lower.surface.heights])
    used, triangles = _renumbered(with_welds(triangles, heights.size, welded), heights.size + len(shared))
    row, column = np.divmod(used[used < heights.size], heights.shape[1])
    nodes = np.column_stack([stack.on_ground(number, np.column_stack([column, row % rows])), heights[row, column]])
    vertices = np.vstack([nodes, shared[used[len(nodes) :] - heights.size]])
    return Part(horizon.name, vertices, triangles, normal_colours(*_normals(vertices, triangles)))


def _renumbered(triangles: Integers, count: int) -> tuple[Integers, Integers]:
    """Drop triangles that welding has closed. Return the vertices in use, and the triangles counted among those."""
    first, second, third = triangles.T
    triangles = triangles[(first != second) & (second != third) & (third != first)]
    is_used = np.zeros(count, bool)
    is_used[triangles] = True
    return np.flatnonzero(is_used), (np.cumsum(is_used, dtype=np.int32) - 1)[triangles]


def _normals(vertices: Floats, triangles: Integers) -> Floats:
    """Return the east, north and up of the summed normals round each vertex."""
    sums, coordinates = np.zeros((3, len(vertices))), np.ascontiguousarray(vertices.T)
    for start in range(0, len(triangles), TRIANGLES_AT_ONCE):
        corners = np.ascontiguousarray(triangles[start : start + TRIANGLES_AT_ONCE].T, np.intp)
        first, second, third = (coordinates.take(corner, axis=1) for corner in corners)
        for axis, values in enumerate(np.cross(second - first, third - first, axis=0)):
            sums[axis] += np.bincount(corners.ravel(), np.tile(values, 3), len(vertices))
    return sums
