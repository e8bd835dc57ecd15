"""The edges that a horizon's mesh shares with the sections."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from ..arrays import Floats, Integers, Mask, quarter_turned, unit
from ..geometry.polygons import contains
from ..geometry.triangulation import edges_of
from ..sections.cutoffs import STEP, Sheet
from ..sections.horizon import Horizon
from ..sections.surfaces import Section

LONGEST_DETOUR = 20  # times a blunt end's width; bounds the search for a way across the section
NO_PATCHES = np.empty((0, 3), np.int64)


class Seams(NamedTuple):
    """Stretches of cutoff, each with the ground to its right on the map."""

    cells: Floats  # (n, 2, 2): start and end
    vertices: Integers  # (n, 2): the sections' vertices there
    patches: Integers  # (m, 3): triangles that close the gap between a zone's blunt end and its section

    @classmethod
    def joined(cls, groups: list[Seams]) -> Seams:
        none = cls(np.empty((0, 2, 2)), np.empty((0, 2), np.int64), NO_PATCHES)
        return cls(*map(np.concatenate, zip(none, *groups)))

    def take(self, which: Mask) -> Seams:
        return Seams(self.cells[which], self.vertices[which], self.patches)

    def reversed(self) -> Seams:
        """Return the same stretches with the ground on their other side."""
        return Seams(self.cells[:, ::-1], self.vertices[:, ::-1], self.patches)


def stretches(sheet: Sheet, column: int, vertex_at: Integers) -> Seams:
    """Return the measured stretches of one cutoff, given the (ribs, cutoffs) vertices; -1 is none."""
    is_there = sheet.is_measured[:, column] & (vertex_at[:, column] >= 0)
    ribs = np.flatnonzero(is_there[:-1] & is_there[1:])[:, None] + ((0, 1) if column % 2 else (1, 0))
    return Seams(sheet.cells[ribs, column], vertex_at[ribs, column], NO_PATCHES)


def find_seams(horizon: Horizon, number: int, sections: list[Section], firsts: Integers) -> Seams:
    """Collect the seams seen from above on a horizon. `firsts` counts the vertices before each section's."""
    seams, ends = [], []
    for section, first in zip(sections, firsts):
        sheet = section.sheet
        for column in np.flatnonzero(sheet.horizons == number).tolist():
            if not sheet.is_beneath(column):
                seams.append(stretches(sheet, column, section.vertex_at + first))
            if column % 2 and not sheet.members[column // 2].strand.hanging:
                ends += [(section, first, place) for place in _blunt_ends(section, column - 1)]
    cells = np.array([section.sheet.cells[place] for section, _, place in ends]).reshape(-1, 2, 2)
    beyond = cells.mean(axis=1) + 2 * STEP * quarter_turned(unit(cells[:, 1] - cells[:, 0]))
    for end in np.flatnonzero(horizon.surface.grid.window.covers(beyond) & ~contains(horizon.zones, beyond)):
        section, first, place = ends[end]
        vertices = section.vertex_at[place]
        seams.append(Seams(cells[end, None], vertices[None] + first, _patch(section, *vertices) + first))
    return Seams.joined(seams)


def _blunt_ends(section: Section, left: int) -> list[tuple[list[int], list[int]]]:
    """Return the ribs and columns of the two corners at each end where a zone's walls do not meet."""
    sheet, right = section.sheet, left + 1
    on_left, on_right = (np.flatnonzero(~np.isnan(sheet.cells[:, column, 0])) for column in (left, right))
    ends = [([on_left[0], on_right[0]], [left, right]), ([on_right[-1], on_left[-1]], [right, left])]
    return [end for end in ends if sheet.is_measured[end].all() and np.ptp(sheet.cells[end], axis=0).max() > STEP]


def _patch(section: Section, start: int, end: int) -> Integers:
    """Return a fan between a straight edge and the shortest way along the section's edges, which may be the same."""
    edges = np.unique(edges_of(section.triangles), axis=0)
    lengths = np.linalg.norm(np.subtract(*section.vertices[edges.T]), axis=1)
    graph = sparse.csr_matrix((lengths, edges.T), shape=(len(section.vertices),) * 2)
    limit = LONGEST_DETOUR * np.linalg.norm(section.vertices[start] - section.vertices[end])
    before = dijkstra(graph, directed=False, indices=start, return_predecessors=True, limit=limit)[1]
    way = [end]
    while before[way[-1]] not in (start, -9999):  # scipy's mark for no way
        way.append(before[way[-1]])
    return np.column_stack([np.full(len(way) - 1, start), way[:-1], way[1:]]).astype(np.int64)
