"""Named triangle meshes as glTF, Wavefront OBJ, PLY and GOCAD TSurf. Z is up, except in glTF, whose Y is."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..core.arrays import Floats, Integers
from ..core.messages import FaultGridError
from ..core.progress import Progress
from ..geometry.polygons import contains
from .cutoffs import Framework, on_other_sheet
from .fault_matching import Stack
from .fault_surfaces import FaultSurface, all_vertices
from .horizon import Horizon
from .mesh_along_faults import HorizonMesh, Seams, find_seams, mesh_horizon, stretches, weld, with_welds
from .normal_map import FAULT_COLOUR, normal_colours

MAX_NODES = 40_000_000  # in all the horizons, unthinned; about 2 GB of .glb
MAX_NODES_THINNED = 100_000_000  # in one horizon
AT_ONCE = 1 << 14  # nodes or triangles; keeps the temporary arrays in the processor's cache
SUMMED_AT_ONCE = 1 << 18  # triangles; more, as those along the faults reach vertices all over the map


class Part(NamedTuple):
    """One horizon or fault."""

    name: str
    vertices: Floats
    triangles: Integers
    colours: Integers  # red, green and blue bytes for each vertex
    is_fault: bool = False


def require_meshable(nodes: list[int], tolerance: float | None) -> None:
    """Refuse horizons with so many nodes that no viewer would open their mesh."""
    if max(nodes, default=0) > MAX_NODES_THINNED or (not tolerance and sum(nodes) > MAX_NODES):
        raise FaultGridError(
            f"The horizons have {sum(nodes):,} cells, too many for a mesh: the limit is {MAX_NODES // 10**6} million "
            f"in all, or {MAX_NODES_THINNED // 10**6} million each with a tolerance. Give TOLERANCE or larger pixels."
        )


def model_parts(
    framework: Framework, surfaces: list[FaultSurface], tolerance: float | None, progress: Progress
) -> list[Part]:
    """Return a part for each horizon, then one for each fault, in ground coordinates."""
    stack = framework.stack
    separate, firsts = all_vertices(surfaces)
    twins, twin_at = _twins(stack, surfaces, firsts[-1])

    def mesh(number: int) -> HorizonMesh:
        horizon, junctions = stack.horizons[number], framework.junctions[number]
        if horizon.network.overlaps:
            return _mesh_both_sheets(horizon, number, surfaces, firsts, twin_at, junctions, tolerance)
        return mesh_horizon(horizon, find_seams(horizon, number, surfaces, firsts), junctions, tolerance)

    meshes = list(progress.part(0, 0.7).map(mesh, range(len(stack.horizons))))
    welded, shared = weld(np.concatenate([separate, *twins]), np.concatenate([welds for _, welds in meshes]))

    def part(number: int) -> Part:
        return _horizon_part(stack, number, meshes[number].triangles, welded, shared)

    parts = list(progress.part(0.7, 1).map(part, range(len(meshes))))
    faces: dict[str, list[Integers]] = {}
    for surface, first in zip(surfaces, firsts):
        faces.setdefault(surface.cutoffs.fault, []).append(welded[surface.triangles + first])
    for fault, groups in faces.items():
        used, triangles = _renumbered(np.concatenate(groups), len(shared))
        parts.append(Part(fault, shared[used], triangles, np.tile(FAULT_COLOUR, (len(used), 1)), is_fault=True))
    return [part for part in parts if len(part.triangles)]


def _twins(stack: Stack, surfaces: list[FaultSurface], first: int) -> tuple[list[Floats], list[Integers]]:
    """Return, for each surface, the vertices over or under its cutoffs, and a table of their numbers."""
    vertices, tables = [], []
    for surface in surfaces if any(horizon.network.overlaps for horizon in stack.horizons) else []:
        places = twin_vertices(stack.horizons, surface)
        is_there = ~np.isnan(places[..., 2])
        vertices.append(places[is_there])
        tables.append(np.where(is_there, first + np.cumsum(is_there).reshape(is_there.shape) - 1, -1))
        first += len(vertices[-1])
    return vertices, tables


def _horizon_part(stack: Stack, number: int, triangles: Integers, welded: Integers, shared: Floats) -> Part:
    horizon = stack.horizons[number]
    heights, rows = horizon.heights, horizon.grid.rows
    if horizon.network.overlaps:
        heights = np.vstack([heights, horizon.from_below.heights])
    used, triangles = _renumbered(with_welds(triangles, heights.size, welded), heights.size + len(shared))
    vertices, nodes = np.empty((len(used), 3)), used[: np.searchsorted(used, heights.size)]
    for start in range(0, len(nodes), AT_ONCE):
        row, column = np.divmod(nodes[start : start + AT_ONCE], heights.shape[1])
        some = vertices[start : start + len(row)]
        some[:, :2], some[:, 2] = stack.on_ground(number, np.array([column, row % rows]).T), heights[row, column]
    vertices[len(nodes) :] = shared[used[len(nodes) :] - heights.size]
    return Part(horizon.name, vertices, triangles, normal_colours(*_normals(vertices, triangles)))


def _renumbered(triangles: Integers, count: int) -> tuple[Integers, Integers]:
    """Drop triangles that welding has closed. Return the vertices in use, and the triangles counted among those."""
    is_used, kept, stop = np.zeros(count, bool), np.empty(triangles.shape, np.int32), 0
    for start in range(0, len(triangles), AT_ONCE):
        first, second, third = (some := triangles[start : start + AT_ONCE]).T
        some = some.compress((first != second) & (second != third) & (third != first), axis=0)
        is_used.put(some, True)
        kept[stop : stop + len(some)], stop = some, stop + len(some)
    numbers, kept = np.cumsum(is_used, dtype=np.int32) - 1, kept[:stop]
    for start in range(0, stop, AT_ONCE):
        kept[start : start + AT_ONCE] = numbers.take(kept[start : start + AT_ONCE])
    return np.flatnonzero(is_used), kept


def _normals(vertices: Floats, triangles: Integers) -> Floats:
    """Return the east, north and up of the summed normals round each vertex."""
    normals = np.zeros(vertices.shape, np.float32)
    for start in range(0, len(triangles), SUMMED_AT_ONCE):
        some = triangles[start : start + SUMMED_AT_ONCE]
        least, stop = int(some.min()), int(some.max()) + 1
        corners = np.ones(some.size, np.float32), some.ravel() - least, np.arange(0, some.size + 1, 3, dtype=np.int32)
        normals[least:stop] += sparse.csc_matrix(corners, shape=(stop - least, len(some))) @ _faces(vertices, some)
    return normals.T


def _faces(vertices: Floats, triangles: Integers) -> Floats:
    faces = np.empty(triangles.shape, np.float32)
    for start in range(0, len(triangles), AT_ONCE):
        first, second, third = vertices.take(triangles[start : start + AT_ONCE].T, axis=0)
        faces[start : start + AT_ONCE] = np.cross(second - first, third - first)
    return faces


def twin_vertices(horizons: list[Horizon], surface: FaultSurface) -> Floats:
    """Return the (ribs, cutoffs, 3) places over or under a surface's cutoffs; z is NaN where there is none."""
    cutoffs = surface.cutoffs
    twins = cutoffs.xyz * (1, 1, np.nan)
    for column, number in enumerate(cutoffs.horizons):
        if horizons[number].network.overlaps:
            twins[:, column, 2] = on_other_sheet(horizons[number], cutoffs, column)
    return twins


def _mesh_both_sheets(
    horizon: Horizon,
    number: int,
    surfaces: list[FaultSurface],
    firsts: Integers,
    twins: list[Integers],
    junctions: Floats,
    tolerance: float | None,
) -> HorizonMesh:
    """Triangulate both sheets. The lower one's nodes are counted after the upper's. `twins` numbers the twins."""
    above, below = [find_seams(horizon, number, surfaces, firsts)], []
    for surface, first, twin_at in zip(surfaces, firsts, twins):
        cutoffs = surface.cutoffs
        for column in np.flatnonzero(cutoffs.horizons == number).tolist():
            twin = stretches(cutoffs, column, twin_at)
            if cutoffs.is_footwall(column):
                above += [twin, twin.reversed()]
                below.append(stretches(cutoffs, column, surface.vertex_at + first))
            elif cutoffs.cuts[column // 2].strand.hanging:
                above.append(twin.reversed())
                below.append(twin)
            else:
                below.append(twin.take(contains(horizon.network.overlap_rings, twin.cells.mean(axis=1))))
    inside = np.where(horizon.in_overlaps(), horizon.from_below.heights, np.nan)
    upper = mesh_horizon(horizon, Seams.joined(above), junctions, tolerance)
    lower = mesh_horizon(horizon.with_heights(inside), Seams.joined(below), junctions, tolerance)
    shifted = upper.triangles + inside.size * (upper.triangles >= inside.size), lower.triangles + inside.size
    return HorizonMesh(np.vstack(shifted), np.vstack([upper.welds, lower.welds]))
