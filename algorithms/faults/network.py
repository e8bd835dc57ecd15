"""From fault lines, as drawn, to walls that do not leak and the zones between them. All in cell units."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Floats, Integers, Mask, dot, least_in_each, length, unit
from ..core.grid import Window
from ..core.shapes import Lines
from ..geometry.paths import alongside, chain
from ..geometry.polygons import contains
from ..geometry.segments import SegmentIndex
from .drawn import FaultName, Faults, group_by_name

SNAP = 2.0  # cells; a gap or an overshoot up to this is taken for a slip of the hand
TOUCH = 0.01  # cells; nearer than this, lines meet and there is nothing to report
HAIRPIN = -0.9  # the cosine of a turn so sharp that the line is doubling back from a tip
# Moves walls off the nodes and lanes that round coordinates put them on, in no direction that anyone would draw.
NUDGE = np.array([1.0e-6, np.e * 1e-6])


@dataclass(frozen=True)
class Network:
    """The walls that faults make, and the rings that may hold fault zones."""

    walls: Lines
    polygons: Lines  # always zones
    pairs: Lines  # a ring for each pair; its id indexes `pair_names`
    pair_names: list[FaultName]
    loops: Lines  # closed lines, which are zones if they hold no data
    bridges: Lines  # the walls that close gaps; their ids index the faults' lines
    unpaired: list[FaultName]

    def zones(self, loops: Lines) -> Lines:
        """Return the rings of all the fault zones, each zone with an id of its own, given the loops that are zones."""
        kinds = self.polygons, self.pairs, loops
        return Lines.joined(*(replace(rings, ids=rings.ids * len(kinds) + kind) for kind, rings in enumerate(kinds)))


def build_network(faults: Faults, domain: Window) -> Network:
    """Pair lines by name, close small gaps, and carry walls that reach the domain's edge on past it."""
    lines = replace(faults.lines, xy=faults.lines.xy + NUDGE)
    parts = list(lines)
    groups = group_by_name(np.where(faults.is_polygon, "", faults.names))
    pair_names = [name for name in groups if name.wall == 1 and name.partner in groups]
    paired = {*pair_names, *(name.partner for name in pair_names)}
    pairs = Lines.of(
        _ring_between(*(chain([parts[line] for line in groups[wall]])[0] for wall in (name, name.partner)))
        for name in pair_names
    )
    traces = [[line] for line in np.flatnonzero(~faults.is_polygon & (faults.names == "")).tolist()]
    traces += [members for name, members in groups.items() if name not in paired]
    loops = _loops(parts, traces)
    bridges = _bridges(lines, faults.is_polygon)
    is_paired = np.isin(np.arange(len(lines)), [line for name in paired for line in groups[name]])
    is_loop_already = np.isin(loops.xy[loops.first, 0], lines.xy[lines.first[lines.is_closed], 0])
    walls = Lines.joined(lines.take(~is_paired), pairs, loops.take(~is_loop_already), _overshooting(bridges))
    return Network(
        walls=Lines.joined(walls, edge_extensions(walls, domain)),
        polygons=lines.take(faults.is_polygon),
        pairs=pairs,
        pair_names=pair_names,
        loops=loops,
        bridges=bridges,
        unpaired=[name for name in groups if name.wall and name not in paired],
    )


def _loops(parts: list[Floats], traces: list[list[int]]) -> Lines:
    """Return a ring for each trace whose pieces come back to their start."""
    return Lines.of(
        np.vstack([joined, joined[:1]])
        for members in traces
        for joined in chain([parts[line] for line in members], SNAP)
        if is_loop(joined)
    )


def _ring_between(first: Floats, second: Floats) -> Floats:
    return np.vstack([first, alongside(second, first)[::-1], first[:1]])


def is_loop(line: Floats) -> bool:
    """Return whether a line comes back to its start, or nearly."""
    return len(line) > 3 and bool(length(line[0] - line[-1]) <= SNAP < np.ptp(line, axis=0).max() / 2)


def hairpins(lines: Lines) -> Integers:
    """Return the vertices at which a line doubles back, which are tips as much as its ends are."""
    inner = np.delete(np.arange(len(lines.xy)), np.append(lines.first, lines.last))
    arriving, leaving = lines.xy[inner] - lines.xy[inner - 1], lines.xy[inner + 1] - lines.xy[inner]
    return inner[dot(unit(arriving), unit(leaving)) < HAIRPIN]


def _bridges(lines: Lines, is_polygon: Mask) -> Lines:
    """Join each loose end, hairpin and polygon to every other line within SNAP that it does not already cross."""
    index = SegmentIndex(lines, SNAP)
    ends = lines.open_ends
    is_corner = is_polygon[lines.owner]
    is_corner[hairpins(lines)] = True
    is_corner[ends] = False
    vertices = np.concatenate([ends, np.flatnonzero(is_corner)])
    near = index.within_reach(lines.xy[vertices])
    vertex, is_end = vertices[near.point], near.point < len(ends)
    line, other = lines.owner[vertex], lines.owner[near.segment]
    walked = lines.travel[lines.first[other]] + lines.distance_to(near.segment, near.fraction)
    way_round = np.abs(walked - lines.travel[vertex])  # along the line, for an end that is near its own
    wanted = np.flatnonzero(
        np.where(is_end, (line != other) | (way_round > 4 * SNAP), lines.ids[line] != lines.ids[other])
    )
    pairing = np.where(is_end, near.point, len(ends) + line) * len(lines) + other
    chosen = wanted[least_in_each(pairing[wanted], near.distance[wanted])]
    start, stop, line, other = lines.xy[vertex[chosen]], near.xy[chosen], line[chosen], other[chosen]

    # A line that was heading for the other is carried straight on; one that has just crossed it needs no bridge.
    reach = 2 * SNAP * lines.heading_at(vertex[chosen], SNAP) * is_end[chosen, None]
    hits = index.meetings(start - reach, start + reach)
    is_target = (lines.owner[hits.segment] == other[hits.query]) & (line != other)[hits.query]
    bridge, ahead = hits.query[is_target], 2 * hits.query_fraction[is_target] - 1
    stop[bridge] = start[bridge] + ahead[:, None] * reach[bridge]
    bridges = Lines.between(start, stop, line.astype(np.int64))
    return bridges.take(np.delete(np.arange(len(bridges)), bridge[ahead < -TOUCH]))


def _overshooting(bridges: Lines) -> Lines:
    """Lengthen bridges a hair, so that rounding leaves no crack."""
    start, stop = bridges.xy[bridges.first], bridges.xy[bridges.last]
    hair = (stop - start) / np.maximum(bridges.lengths, 1e-12)[:, None] * 1e-7
    return Lines.between(start, stop + hair, bridges.ids)


def boundary_extensions(faults: Lines, boundary: Lines, domain: Window) -> Lines:
    """Run faults that end at the boundary, or outside it, straight on, so that no surface reaches round them there."""
    line, start, heading = faults.ends(4 * SNAP)
    outside, stop = start + SNAP * heading, start + 2 * max(domain.shape) * heading
    is_wanted = ~contains(boundary, outside)
    is_wanted[SegmentIndex(boundary, SNAP).meetings(outside, stop).query] = False  # it would come back into view
    return Lines.between(start + NUDGE, stop + NUDGE, faults.ids[line]).take(is_wanted)


def edge_extensions(walls: Lines, domain: Window) -> Lines:
    """Run a wall straight out from wherever one reaches an edge, since coarse grids reach further than the domain."""
    extensions = []
    for axis, outwards, edge in (
        (0, -1, domain.left),
        (0, 1, domain.right - 1),
        (1, -1, domain.top),
        (1, 1, domain.bottom - 1),
    ):
        beyond = outwards * (walls.xy[:, axis] - edge)
        near = np.flatnonzero(beyond >= -SNAP - 1)  # the domain's nodes lie up to a cell outside the data
        visit = np.cumsum((np.diff(near, prepend=-2) > 1) | (np.diff(walls.owner[near], prepend=-1) != 0))
        outermost = near[least_in_each(visit, -beyond[near])]
        stop = walls.xy[outermost]
        stop[:, axis] += outwards * (max(domain.shape) / 8 + 8 * SNAP)
        extensions.append(Lines.between(walls.xy[outermost], stop, walls.ids[walls.owner[outermost]]))
    return Lines.joined(*extensions)
