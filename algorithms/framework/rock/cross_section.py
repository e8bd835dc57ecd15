"""Horizons and faults where an upright section along a line cuts them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csgraph, csr_matrix
from scipy.spatial import KDTree

from ...core.arrays import Floats, Integers, Mask, components, dot, key_of_pair, length, unit
from ...core.progress import Progress
from ...core.shapes import Lines
from ...geometry.paths import points_at, subdivided, travel
from ...geometry.segments import SegmentIndex
from ...geometry.triangulation import edges_of
from ..cutoffs import Cutoffs, Framework
from ..fault_surfaces import LEAN, build_surfaces
from .columns import Columns, Levels

SPACING = 0.5  # of the finest cell, between stations
MOST_STATIONS = 200_000  # along one line, apart from those at faults
BESIDE = 2e-3  # of the finest cell, from a fault to the station on either side of it
PAST_END = 0.01  # of a line's length; one that is drawn from well to well may stop a little short
BINS = 4.0  # cells; smaller bins take longer to fill than they save


class Trace(NamedTuple):
    """An unbroken line of a horizon or a fault in a section."""

    name: str
    horizon: int  # -1 for a fault
    distance: Floats
    z: Floats

    @property
    def leaning(self) -> Floats:
        """The distances or, for an upright line, which GEOS takes for invalid, a hair's breadth from those."""
        return self.distance + LEAN * (self.z - self.z.mean()) * (np.ptp(self.distance) < LEAN * np.ptp(self.z))

    @property
    def apparent_dip(self) -> float:
        """Degrees from the horizontal, overall. The upright scarp of a single line stands for its middle."""
        first = np.flatnonzero(np.abs(np.diff(self.distance, prepend=np.inf)) > 1e-3 * np.ptp(self.z))
        z = (np.minimum.reduceat(self.z, first) + np.maximum.reduceat(self.z, first)) / 2
        run, rise = self.distance[first] - self.distance[first].mean(), z - z.mean()
        return float(np.degrees(np.arctan2(rise @ rise, abs(run @ rise)))) if len(first) > 1 else 90.0


@dataclass(frozen=True)
class CrossSection:
    """One section. Distances are along its line on the ground."""

    line: Floats  # in ground coordinates
    distance: Floats  # of the stations
    levels: list[Levels]  # of each horizon, at the stations
    traces: list[Trace]

    def projected(self, xy: Floats, reach: float) -> tuple[Integers, Floats, Floats]:
        """Return the points on the ground that are abreast and in reach, and how far along and off each lies."""
        line = Lines.of([self.line])
        near = SegmentIndex(line, reach).nearest(xy)
        along = line.distance_to(near.segment, near.fraction)
        heading = unit(self.line[near.segment + 1] - self.line[near.segment])
        past, span = dot(xy[near.point] - near.xy, heading), line.lengths[0]
        is_abreast = np.abs(along + past - span / 2) <= (0.5 + PAST_END) * span
        return near.point[is_abreast], along[is_abreast], near.distance[is_abreast]


def cut_sections(framework: Framework, lines: list[Floats], progress: Progress) -> list[CrossSection]:
    """Cut a section along each of some lines in ground coordinates."""
    stack = framework.stack
    cell = min(map(stack.cell_size, range(len(stack.horizons))))
    spacing = max(BINS * cell, sum(travel(line)[-1] for line in lines) / MOST_STATIONS)
    dots = KDTree(Lines.of(lines).resampled(spacing).xy)
    near = [_near_ribs(cutoffs, dots, spacing) for cutoffs in framework.faults]
    faults = [cutoffs for cutoffs, ribs in zip(framework.faults, near) if ribs.any()]
    surfaces = build_surfaces(framework._replace(faults=faults), progress.without_log().part(0, 0.3))
    wanted = np.concatenate([np.empty(0, bool), *(ribs for ribs in near if ribs.any())])
    columns, names = Columns(stack, faults, surfaces, wanted), [surface.cutoffs.fault for surface in surfaces]
    return list(progress.part(0.3, 1).map(lambda line: _cut(columns, names, line, cell), lines))


def _near_ribs(cutoffs: Cutoffs, dots: KDTree, spacing: float) -> Mask:
    """Tell the ribs whose triangles may reach some lines, given as dots."""
    least, greatest = (bound.reduce(cutoffs.xyz[..., :2], axis=1) for bound in (np.fmin, np.fmax))
    is_near, reach = ~np.isnan(least[:, 0]), np.nanmax(length(greatest - least)) + 2 * spacing
    is_near[is_near] = np.isfinite(dots.query((least + greatest)[is_near] / 2, distance_upper_bound=reach)[0])
    return is_near


def _cut(columns: Columns, names: list[str], line: Floats, cell: float) -> CrossSection:
    stack, corners = columns.stack, travel(line)

    def cells_at(distance: Floats) -> Floats:
        return stack.horizons[0].cells_at(points_at(line, distance) / stack.scale[:2])

    even = subdivided(corners, np.diff(corners), max(SPACING * cell, corners[-1] / MOST_STATIONS))
    faults = _fault_traces(columns, names, cells_at(corners), corners)
    walls = [
        [
            _meetings(sheet.barriers, overlay.own_cells(cells_at(even)), even)
            for sheet in (overlay.horizon.from_above, overlay.horizon.from_below)
        ]
        for overlay in columns.overlays
    ]
    breaks = np.concatenate([*(each for pair in walls for each in pair), *(fault.distance for fault in faults)])
    distance = np.unique(np.concatenate([even, breaks - BESIDE * cell, breaks + BESIDE * cell]).clip(0, corners[-1]))
    is_clear = np.diff(np.searchsorted(np.sort(breaks), distance + np.array([[-0.5], [0.5]]) * BESIDE * cell), axis=0)
    distance = distance[is_clear[0] == 0]
    cells = cells_at(distance)
    pierced = columns.faces.index.pierced_at(cells)
    levels = [columns.levels(number, cells, pierced) for number in range(len(walls))]
    traces = [
        Trace(stack.horizons[number].name, number, along, z)
        for number, (each, pair) in enumerate(zip(levels, walls))
        for along, z in _horizon_lines(distance, each, pair)
    ]
    return CrossSection(line, distance, levels, traces + faults)


def _meetings(barriers: SegmentIndex, cells: Floats, distance: Floats) -> Floats:
    met = barriers.meetings(cells[:-1], cells[1:])
    return np.sort(distance[met.query] + met.query_fraction * np.diff(distance)[met.query])


def _horizon_lines(distance: Floats, levels: Levels, walls: list[Floats]) -> list[tuple[Floats, Floats]]:
    """Join the stations that no wall parts. In an overlap, those of the lower sheet are counted after the upper's."""
    z, steps, count = np.concatenate([levels.upper, levels.lower]), [], len(distance)
    z[np.tile(levels.in_gap, 2)] = np.nan
    wanted: list[Mask | bool] = [True, levels.in_overlap[:-1] | levels.in_overlap[1:]]
    for station, own, is_wanted in zip(np.arange(count) + np.outer([0, count], levels.in_overlap), walls, wanted):
        is_open = (np.diff(np.searchsorted(own, distance)) == 0) & ~np.isnan(np.diff(z[station])) & is_wanted
        steps.append(np.column_stack([station[:-1], station[1:]])[is_open])
    used, line = np.unique(np.vstack(steps)), components(2 * count, np.vstack(steps))
    used = used[np.lexsort((used % count, line[used]))]
    parts = np.split(used, np.flatnonzero(np.diff(line[used])) + 1)
    return [(distance[part % count], z[part]) for part in parts if len(part)]


def _fault_traces(columns: Columns, names: list[str], cells: Floats, corners: Floats) -> list[Trace]:
    """Follow each fault from edge to edge of its triangles, along a line in cell units."""
    faces, line = columns.faces, Lines.of([cells])
    edges = np.sort(edges_of(faces.triangles), axis=1)
    start, end = faces.vertices[edges[:, 0]], faces.vertices[edges[:, 1]]
    met = SegmentIndex(line, BINS).meetings(start[:, :2], end[:, :2])
    # Where the line starts or ends over a triangle, that is a way in or out of it too.
    tips = faces.index.pierced_at(cells[[0, -1]])
    triangle = np.concatenate([met.query // 3, tips.triangle])
    along = np.append(corners[met.segment] + met.fraction * np.diff(corners)[met.segment], corners[-tips.point])
    z = np.append(start[met.query, 2] + met.query_fraction * (end - start)[met.query, 2], tips.z)
    crossing = key_of_pair(
        key_of_pair(edges[met.query, 0], edges[met.query, 1], len(faces.vertices)), met.segment, len(cells)
    )
    _, first, place = np.unique(
        np.append(crossing, -1 - np.arange(len(tips.z))), return_index=True, return_inverse=True
    )
    order = np.lexsort((along, triangle))
    rank = np.arange(len(order)) - np.searchsorted(triangle[order], triangle[order])
    way_in = np.flatnonzero((rank[:-1] % 2 == 0) & (np.diff(triangle[order]) == 0))
    steps = place[order[way_in[:, None] + (0, 1)]]
    return [
        Trace(names[faces.surface[triangle[first[path[0]]]]], -1, along[first[path]], z[first[path]])
        for path in _paths(steps, z[first])
    ]


def _paths(steps: Integers, z: Floats) -> list[Integers]:
    """Return the places along each chain of (n, 2) steps, from its higher end."""
    if not len(steps):
        return []
    graph = csr_matrix((np.ones(len(steps)), steps.T.astype(np.int32)), (len(z), len(z)))
    chain, sides = components(len(z), steps), np.bincount(steps.ravel(), minlength=len(z))
    order = np.lexsort((-z, sides, chain))
    heads = order[(np.diff(chain[order], prepend=-1) != 0) & (sides[order] > 0)]
    return [csgraph.depth_first_order(graph, head, directed=False, return_predecessors=False) for head in heads]


def from_top(sections: list[CrossSection]) -> list[int]:
    """Order the horizons by comparing each pair where both are known, or else by their mean heights."""
    z = np.hstack([[levels.upper for levels in section.levels] for section in sections])
    mean = np.nansum(z, axis=1) / np.maximum(np.sum(~np.isnan(z), axis=1), 1)
    lead = np.array([np.nansum(np.sign(row - z), axis=1) for row in z])
    return np.argsort(-np.sign(np.where(lead, lead, mean[:, None] - mean)).sum(axis=1), kind="stable").tolist()
