"""A map's faults, interpreted once. Gridding, checking and the 3D model all take what they need from here.

All in cell units. A barrier is any line that cuts the links between nodes.
"""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Integers, Mask, dot, key_of_pair, least_in_each, length, unit
from ..core.grid import Grid, Window
from ..core.shapes import Lines
from ..geometry.paths import without_repeats
from ..geometry.segments import SegmentIndex
from .assembly import in_line, interpret
from .drawn import DrawnFaults
from .fault import LEFT, Fault, Form, Strand, Trace

SNAP = 2.0  # cells; the raster cannot tell a place this near to a line or an edge from one on it
TOUCH = 0.01  # cells; nearer than this, lines meet and there is nothing to report
HAIRPIN = -0.9  # the cosine of a turn so sharp that the line is doubling back from a tip
# Moves faults off the nodes and lanes that round coordinates put them on, in no direction that anyone would draw.
NUDGE = np.array([1.0e-6, np.e * 1e-6])


class Overlap(NamedTuple):
    """A strand of a reverse fault, between whose walls the section is repeated."""

    fault: Fault
    trace: Trace
    strand: Strand


class FaultNetwork:
    """Faults that were drawn in map units, as they lie on a grid."""

    def __init__(self, drawn: DrawnFaults, grid: Grid) -> None:
        self.drawn, self.grid = drawn, grid
        lines = drawn.in_cells(grid).lines if len(drawn) else Lines()
        self.lines = replace(lines, xy=lines.xy + NUDGE)
        self.slip, self.faults = interpret(replace(drawn, lines=self.lines), TOUCH) if len(drawn) else (SNAP, [])
        self.overlaps: list[Overlap] = []
        self._traces: dict[Form, list[tuple[Fault, Trace]]] = {form: [] for form in Form}  # less the overlaps
        self._is_plain = np.ones(len(drawn), bool)
        for fault in self.faults:
            for trace in fault.traces:
                if fault.is_reverse and trace.form is not Form.LINE:
                    self.overlaps += [Overlap(fault, trace, strand) for strand in trace.strands if not strand.is_lens]
                    self._is_plain[trace.lines] = False
                else:
                    self._traces[trace.form].append((fault, trace))

    def __len__(self) -> int:
        return len(self.drawn)

    def traces(self, *forms: Form) -> list[tuple[Fault, Trace]]:
        """Return the traces of some forms, each with its fault, apart from those where the section is repeated."""
        return [each for form in forms for each in self._traces[form]]

    def outlines(self, form: Form) -> Lines:
        """Return the outlines of the traces of one form, with any holes. Ids count those traces."""
        rings = [
            (number, ring)
            for number, (_, each) in enumerate(self._traces[form])
            for ring in (each.outline, *each.holes)
        ]
        return Lines.of((ring for _, ring in rings), ids=[number for number, _ in rings])

    def zones(self, loops: Lines) -> Lines:
        """Return the rings of all the fault zones, each zone with an id of its own, given the loops that are zones."""
        kinds = self.outlines(Form.POLYGON), self.outlines(Form.PAIR), loops
        return Lines.joined(*(replace(rings, ids=rings.ids * len(kinds) + kind) for kind, rings in enumerate(kinds)))

    def barriers(self, domain: Window, *seals: Lines) -> Lines:
        """Return the faults with their small gaps closed, and carried on past a domain's edge if they reach it."""
        barriers = Lines.joined(*map(self.outlines, Form), self.overlap_walls, _overshooting(self.bridges), *seals)
        return Lines.joined(barriers, edge_extensions(barriers, domain))

    @cached_property
    def bridges(self) -> Lines:
        """The short lines that close the gaps between traces. Each one's id is a drawn line of the trace it leaves."""
        between_walls = [(trace, strand) for _, trace in self.traces(Form.PAIR) for strand in trace.strands]
        between_walls += [(trace, strand) for _, trace, strand in self.overlaps]
        parts = [(trace, wall) for trace, strand in between_walls for wall in (strand.left, strand.right)]
        parts += [(trace, trace.outline) for _, trace in self.traces(Form.LINE, Form.LOOP)]
        first_ring = len(parts)
        parts += [(trace, ring) for _, trace in self.traces(Form.POLYGON) for ring in (trace.outline, *trace.holes)]
        lines = Lines.of((line for _, line in parts), ids=[trace.lines[0] for trace, _ in parts])
        return _bridges(lines, np.arange(len(lines)) >= first_ring, self.slip) if len(lines) else lines

    def strands(self, fault: Fault, zone_loops: Lines, like: Floats | None = None) -> list[Strand]:
        """Return a fault's strands from end to end, the longest first. `like` has its tips on another horizon."""
        zones = {id(self._traces[Form.LOOP][number][1]) for number in zone_loops.ids}
        found = []
        for trace in fault.traces:
            if trace.form is Form.LOOP and not (fault.is_reverse or id(trace) in zones):
                found.append(Strand(ring := without_repeats(trace.outline), ring))
            else:
                found += trace.strands if like is None else trace.strands_like(like)
        found = [self._bridged(each) for each in in_line(found, self.slip) if not (fault.is_reverse and each.is_lens)]
        return sorted(found, key=lambda strand: (strand.is_lens, -strand.length))

    def _bridged(self, strand: Strand) -> Strand:
        """Carry a line on over the small gaps that the barriers close."""
        line, bridges = strand.left, self.bridges
        if not strand.is_line or strand.is_closed:
            return strand
        for _ in range(2):
            stops = bridges.xy[bridges.last[length(bridges.xy[bridges.first] - line[-1]) < 1e-9]]
            ahead = (stops - line[-1]) @ unit(line[-1] - line[-2])
            line = (np.vstack([line, stops[ahead.argmax()]]) if np.any(ahead > 1e-6) else line)[::-1]
        return Strand(line, line)

    @cached_property
    def overlap_rings(self) -> Lines:
        """A ring for each overlap, whose id is its number."""
        return Lines.of(np.vstack([each.left, each.right[::-1], each.left[:1]]) - NUDGE for _, _, each in self.overlaps)

    @cached_property
    def overlap_walls(self) -> Lines:
        """The left and the right wall of each overlap in turn. The ground runs on through its blunt ends."""
        return Lines.of(wall for _, _, strand in self.overlaps for wall in (strand.left, strand.right))

    def sheet_edges(self, sides: Integers) -> Lines:
        """Return where the sheet from each overlap's LEFT or RIGHT side ends, which is at the far wall."""
        edges = self.overlap_walls.take(2 * np.arange(len(sides)) + (sides == LEFT))
        return replace(edges, xy=edges.xy - NUDGE)  # exactly as drawn, so that each meets a contour that it ends on

    @cached_property
    def apart_from_overlaps(self) -> DrawnFaults:
        """The drawn lines that outline no overlap, none of them marked as reverse."""
        plain = self.drawn.take(self._is_plain)
        return replace(plain, is_reverse=np.zeros(len(plain), bool))

    def faults_of_sheet(self, sides: Integers) -> DrawnFaults:
        """Return the faults of the ordinary surface that has the sheet from these sides in the overlaps."""
        faults, traces, _ = zip(*self.overlaps)
        edges = self.grid.on_map(replace(self.sheet_edges(sides), ids=np.array([each.feature for each in faults])))
        edge_faults = DrawnFaults.of(edges, [each.name for each in faults], throws=[each.throws[0] for each in traces])
        return DrawnFaults.joined(self.apart_from_overlaps, edge_faults)


def hairpins(lines: Lines) -> Integers:
    """Return the vertices at which a line doubles back, which are tips as much as its ends are."""
    inner = np.delete(np.arange(len(lines.xy)), np.append(lines.first, lines.last))
    arriving, leaving = lines.xy[inner] - lines.xy[inner - 1], lines.xy[inner + 1] - lines.xy[inner]
    return inner[dot(unit(arriving), unit(leaving)) < HAIRPIN]


def _bridges(lines: Lines, is_polygon: Mask, slip: float) -> Lines:
    """Join each loose end, hairpin and polygon to every other line within a slip."""
    index, ends = SegmentIndex(lines, slip), lines.open_ends
    corners = np.setdiff1d(np.append(np.flatnonzero(is_polygon[lines.owner]), hairpins(lines)), ends)
    return Lines.joined(_from_ends(index, ends), _from_corners(index, corners))


def _from_corners(index: SegmentIndex, corners: Integers) -> Lines:
    """Join two traces where one's corners come closest to the other."""
    lines = index.lines
    near = index.within_reach(lines.xy[corners])
    near = near.take(lines.ids[lines.owner[corners[near.point]]] != lines.ids[lines.owner[near.segment]])
    couple = key_of_pair(lines.owner[corners[near.point]], lines.owner[near.segment], len(lines))
    near = near.take(least_in_each(couple, near.distance))
    return Lines.between(lines.xy[corners[near.point]], near.xy, lines.ids[lines.owner[corners[near.point]]])


def _from_ends(index: SegmentIndex, ends: Integers) -> Lines:
    """Carry an end straight on to a line that it is heading for, and otherwise take the shortest way there."""
    lines = index.lines
    near = index.within_reach(lines.xy[ends])
    other = lines.owner[near.segment]
    walked = lines.travel[lines.first[other]] + lines.distance_to(near.segment, near.fraction)
    is_own_end = (lines.owner[ends[near.point]] == other) & (
        np.abs(walked - lines.travel[ends[near.point]]) <= 4 * index.reach
    )
    near = near.take(~is_own_end)
    near = near.take(least_in_each(key_of_pair(near.point, lines.owner[near.segment], len(lines)), near.distance))
    end, other = ends[near.point], lines.owner[near.segment]
    start, stop, reach = lines.xy[end], near.xy, 2 * index.reach * lines.heading_at(end, index.reach)
    hits = index.meetings(start - reach, start + reach)
    is_target = (lines.owner[hits.segment] == other[hits.query]) & (lines.owner[end] != other)[hits.query]
    bridge, ahead = hits.query[is_target], 2 * hits.query_fraction[is_target] - 1
    stop[bridge] = start[bridge] + ahead[:, None] * reach[bridge]
    has_crossed = np.isin(np.arange(len(end)), bridge[ahead < -TOUCH])
    return Lines.between(start, stop, lines.ids[lines.owner[end]]).take(~has_crossed)


def _overshooting(bridges: Lines) -> Lines:
    """Lengthen bridges a hair, so that rounding leaves no crack."""
    start, stop = bridges.xy[bridges.first], bridges.xy[bridges.last]
    hair = (stop - start) / np.maximum(bridges.lengths, 1e-12)[:, None] * 1e-7
    return Lines.between(start, stop + hair, bridges.ids)


def edge_extensions(barriers: Lines, domain: Window) -> Lines:
    """Run a barrier straight out from wherever one reaches an edge, as coarse grids reach further than the domain."""
    extensions = []
    for axis, outwards, edge in (
        (0, -1, domain.left),
        (0, 1, domain.right - 1),
        (1, -1, domain.top),
        (1, 1, domain.bottom - 1),
    ):
        beyond = outwards * (barriers.xy[:, axis] - edge)
        near = np.flatnonzero(beyond >= -SNAP - 1)  # the domain's nodes lie up to a cell outside the data
        visit = np.cumsum((np.diff(near, prepend=-2) > 1) | (np.diff(barriers.owner[near], prepend=-1) != 0))
        outermost = near[least_in_each(visit, -beyond[near])]
        stop = barriers.xy[outermost]
        stop[:, axis] += outwards * (max(domain.shape) / 8 + 8 * SNAP)
        extensions.append(Lines.between(barriers.xy[outermost], stop, barriers.ids[barriers.owner[outermost]]))
    return Lines.joined(*extensions)
