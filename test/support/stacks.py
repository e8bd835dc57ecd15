"""Small stacks of horizons with known truth, and checks on the meshes made of them."""

import numpy as np

from ...algorithms.core.arrays import components, cross
from ...algorithms.core.grid import Grid
from ...algorithms.core.progress import Progress
from ...algorithms.core.shapes import Lines
from ...algorithms.faults.drawn import DrawnFaults
from ...algorithms.framework.cutoffs import build_framework
from ...algorithms.framework.fault_surfaces import build_surfaces
from ...algorithms.framework.horizon import Horizon
from ...algorithms.framework.mesh import model_parts
from ...algorithms.geometry.triangulation import edges_of, find_edges

GRID = Grid(0, 600, 10, 10, 60, 100)
TAN_DIP = np.tan(np.radians(60))


def centres(grid):
    row, column = np.indices(grid.window.shape)
    return np.moveaxis(grid.to_map(np.stack([column, row], axis=-1)), -1, 0)


def horizon(name, height, lines, names=None, is_polygon=False, grid=GRID):
    faults = DrawnFaults.of(Lines.of(lines), names or ["F"] * len(lines), is_polygon)
    return Horizon(name, grid, height(*centres(grid)), faults)


def off_plane(xyz):
    """The distance from the fault x = 400 - z / tan 60°, which dips east."""
    return np.abs((xyz[..., 0] - 400) * TAN_DIP + xyz[..., 2]) / 2


def planar_cutoff(level, south=0, north=600, count=2):
    y = np.linspace(south, north, count)
    return np.column_stack([(400 * TAN_DIP - level - 0.08 * y) / (TAN_DIP + 0.05), y])


def planar_height(level, throw):
    """A tilted horizon that ramps down the fault."""

    def height(x, y):
        footwall = level + 0.05 * x + 0.08 * y
        return np.clip((400 - x) * TAN_DIP, footwall - throw, footwall)

    return height


def planar(level, throw=40, form="pair", grid=GRID, south=0, north=600):
    west, east = planar_cutoff(level, south, north, 5), planar_cutoff(level - throw, south, north, 3)
    lines, names = {
        "pair": ([west, east], ["FAULTAGE_F1", "FAULTAGE_F2"]),
        "opposed": ([west[::-1], east], ["FAULTAGE_F2", "FAULTAGE_F1"]),
        "pieces": ([west[2:], east, west[2::-1]], ["FAULTAGE_F1", "FAULTAGE_F2", "FAULTAGE_F1"]),
        "polygon": ([np.vstack([west, east[::-1], west[:1]])], ["F"]),
        "closed line": ([np.vstack([east, west[::-1], east[:1]])], ["F"]),
    }[form]
    return horizon(f"H{-level}", planar_height(level, throw), lines, names, form == "polygon", grid)


def build(horizons, tolerance=None):
    """Return the cutoffs, the sections and the mesh's parts."""
    framework = build_framework(horizons, Progress())
    sections = build_surfaces(framework, Progress())
    return framework, sections, model_parts(framework, sections, tolerance, Progress())


def normals(vertices, triangles):
    first, second, third = vertices[triangles.T]
    return np.cross(second - first, third - first) / 2


def area(mesh):
    return np.linalg.norm(normals(mesh.vertices, mesh.triangles), axis=1).sum()


def plan_areas(mesh):
    first, second, third = mesh.vertices[mesh.triangles.T]
    return cross(second - first, third - first) / 2


def assert_one_sheet(mesh):
    """The triangles are joined edge to edge, wound alike, and none is there twice."""
    edges = edges_of(mesh.triangles)
    assert len(np.unique(edges, axis=0)) == len(edges)
    twin = find_edges(edges, edges[:, ::-1])
    assert (
        components(len(mesh.triangles), np.column_stack([np.flatnonzero(twin >= 0), twin[twin >= 0]]) // 3).max() == 0
    )


def open_edges(ground, faults):
    """Return the (n, 2, 3) edges of a horizon's rim that no fault has too. Meshes are (vertices, triangles)."""
    corners = [vertices[triangles].reshape(-1, 3) for vertices, triangles in (ground, *faults)]
    places, numbers = np.unique(np.vstack(corners), axis=0, return_inverse=True)
    own, others = (edges_of(part.reshape(-1, 3)) for part in np.split(numbers.ravel(), [len(corners[0])]))
    return places[own[find_edges(np.vstack([own[:, ::-1], others, others[:, ::-1]]), own) < 0]]


def cracks(parts, grid=GRID):
    """Return the middles of the horizons' open edges that are not at the edge of the grid."""
    faults = [(part.vertices, part.triangles) for part in parts if part.is_fault]
    edges = [open_edges((part.vertices, part.triangles), faults) for part in parts if not part.is_fault]
    middles = np.vstack(edges).mean(axis=1)
    return middles[grid.window.grown(-3).covers(grid.to_cells(middles))]
