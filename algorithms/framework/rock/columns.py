"""What a vertical line meets: each horizon's sheets, and the faults that join them. In the first horizon's cell units.

With its faults, a horizon is one unbroken surface. In a fault zone that surface is the fault. Where a reverse fault
repeats the section, a line passes through it three times.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, Integers, Mask, dot, length
from ...geometry.piercing import Pierced, TriangleIndex
from ...geometry.polygons import contains
from ..cutoffs import Cutoffs
from ..fault_matching import Stack
from ..fault_surfaces import FaultSurface, all_vertices
from .edges import Edges, first_ribs
from .overlay import Overlay

CARRIED = 5.0  # heaves along a fault that its dip is carried, as where it leaves the map at a slant


class Levels(NamedTuple):
    """A horizon's heights at some points, from the top down. They are all one, unless the section is repeated."""

    upper: Floats
    fault: Floats
    lower: Floats
    in_gap: Mask
    in_overlap: Mask
    rib: Integers  # in a gap, of the fault that fills it; otherwise -1
    side: Integers  # there, the side that lies under the fault: 0 for the left, 1 for the right


def between(top: Levels, base: Levels) -> list[tuple[Floats, Floats, Floats]]:
    """Return the stretches that are under a top and over a base: the sheet above, the roof and the floor of each.

    The first two are under the upper sheet, where that overhangs. A stretch is empty unless its roof is the higher.
    """
    return [
        (sheet, np.minimum(sheet, roof), np.maximum(floor, bottom))
        for sheet, bottom in ((top.upper, top.fault), (top.lower, -np.inf))
        for roof, floor in ((np.inf, base.upper), (base.fault, base.lower))
    ]


class Faces:
    """The triangles of the fault surfaces, each with its place among the cutoffs."""

    def __init__(
        self, stack: Stack, faults: list[Cutoffs], surfaces: list[FaultSurface], ribs_wanted: Mask | None
    ) -> None:
        vertices, firsts = all_vertices(surfaces)
        self.vertices = np.column_stack([stack.horizons[0].cells_at(vertices[:, :2] / stack.scale[:2]), vertices[:, 2]])
        counts = [len(surface.triangles) for surface in surfaces]
        self.surface = np.repeat(np.arange(len(surfaces)), counts)
        self.triangles = np.concatenate([np.empty((0, 3), np.int64), *(each.triangles for each in surfaces)])
        self.triangles += firsts[self.surface, None]
        # A surface may have more ribs than its cutoffs had, or fewer.
        origins = {id(cutoffs.cuts): (cutoffs, first) for cutoffs, first in zip(faults, first_ribs(faults))}
        ribs, on_scarp = np.zeros(len(vertices), np.int64), np.zeros((len(stack.horizons), len(vertices)), bool)
        for surface, first in zip(surfaces, firsts):
            (cutoffs, first_rib), (rib, column) = origins[id(surface.cutoffs.cuts)], np.nonzero(surface.vertex_at >= 0)
            vertex = surface.vertex_at[rib, column]
            ribs[first + vertex] = first_rib + np.searchsorted(cutoffs.along[:-1], surface.cutoffs.along[rib])
            for cut, (horizon, _, _) in enumerate(cutoffs.cuts):
                least, greatest = np.sort(surface.vertex_at[:, 2 * cut : 2 * cut + 2])[rib].T
                on_scarp[horizon, first + vertex[(least >= 0) & (least <= vertex) & (vertex <= greatest)]] = True
        self.rib = ribs[self.triangles].sum(axis=1) // 3
        if ribs_wanted is not None:
            is_kept = ribs_wanted[self.rib]
            self.surface, self.triangles, self.rib = self.surface[is_kept], self.triangles[is_kept], self.rib[is_kept]
        self.on_scarp = on_scarp[:, self.triangles].all(axis=2)  # (horizons, triangles): between its two cutoffs
        self.index = TriangleIndex(self.vertices[self.triangles])
        self.side_under = (self.index.turn < 0).astype(np.int64)


class Columns:
    """Reads horizons and faults along vertical lines."""

    def __init__(
        self, stack: Stack, faults: list[Cutoffs], surfaces: list[FaultSurface], ribs_wanted: Mask | None = None
    ) -> None:
        self.stack, self.faces = stack, Faces(stack, faults, surfaces, ribs_wanted)
        self.overlays = [Overlay(horizon, stack.horizons[0]) for horizon in stack.horizons]
        self.edges = [Edges(faults, number) for number in range(len(stack.horizons))]

    def levels(self, number: int, cells: Floats, pierced: Pierced) -> Levels:
        """Return a horizon's heights at some points, given where those pierce the faults; NaN where it is unmapped."""
        overlay = self.overlays[number]
        horizon, own = overlay.horizon, overlay.own_cells(cells)
        in_gap = overlay.are_in_gap(own)
        in_overlap = contains(horizon.network.overlap_rings, own) & ~in_gap
        fault, rib, side = self._faults_at(number, own, pierced, in_gap | in_overlap)
        upper = np.where(in_gap, fault, np.nan)
        upper[~in_gap] = overlay.heights_at(own[~in_gap])
        lower = upper.copy()
        if in_overlap.any():
            lower[in_overlap] = np.minimum(horizon.from_below.heights_at(own[in_overlap]), upper[in_overlap])
        fault = np.where(np.isnan(fault), (lower + upper) / 2, fault).clip(lower, upper)
        return Levels(upper, fault, lower, in_gap, in_overlap, np.where(in_gap, rib, -1), side)

    def _faults_at(self, number: int, own: Floats, pierced: Pierced, wanted: Mask) -> tuple[Floats, Integers, Integers]:
        """Return the height, rib and underside of a horizon's fault at some points.

        That is its scarp, or else any face of a fault that cuts it, or else, as where faults meet, the nearest cutoff.
        """
        faces, edges, (point, triangle, z) = self.faces, self.edges[number], pierced
        heights, (rib, side) = np.full(len(own), np.nan), np.full((2, len(own)), -1)
        for is_usable in (faces.on_scarp[number, triangle], edges.row_at[faces.rib[triangle]] >= 0):
            used = np.flatnonzero(is_usable & wanted[point] & np.isnan(heights[point]))
            total, count = (np.bincount(point[used], each, len(own))[point[used]] for each in (z[used], None))
            heights[point[used]] = total / count
            rib[point[used]], side[point[used]] = faces.rib[triangle[used]], faces.side_under[triangle[used]]
        if len(missed := np.flatnonzero(wanted & np.isnan(heights))) and len(edges.rib):
            heights[missed], row, side[missed] = self._from_cutoffs(number, own[missed])
            rib[missed] = edges.rib[row]
        return heights, rib, side

    def _from_cutoffs(self, number: int, own: Floats) -> tuple[Floats, Integers, Integers]:
        """Go down from the nearest cutoff at the nearest known dip. Return the heights, and that row and side."""
        edges = self.edges[number]
        tree, drawn = edges.search
        row, side = np.divmod(drawn[tree.query(own)[1]], 2)
        whole, side = edges.nearest_whole[row], np.where(np.isnan(edges.z[row, side]), 1 - side, side)
        step = edges.cells[whole, 1 - side] - edges.cells[whole, side]
        share = (dot(own - edges.cells[row, side], step) / np.maximum(dot(step, step), 1e-12)).clip(0, 1)
        is_near = (whole >= 0) & (length(edges.cells[whole, side] - edges.cells[row, side]) <= CARRIED * length(step))
        fall = np.where(is_near, share * (edges.z[whole, side] - edges.z[whole, 1 - side]), 0)
        is_unknown = ~is_near & np.isnan(edges.z[row, 1 - side])
        is_unknown[is_unknown] = self.overlays[number].faces_void(edges.cells[row, 1 - side][is_unknown])
        return np.where(is_unknown, np.nan, edges.z[row, side] - fall), row, side
