"""The one place where drawn lines are joined into faults. In any units.

`slip` is the widest gap or overshoot that is taken for a slip of the hand.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import median
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Mask, cross, dot, length, unit
from ..core.shapes import Lines
from ..geometry.paths import alongside, evenly, travel, without_repeats
from ..geometry.polygons import outer_rings
from .drawn import DrawnFaults, FaultName
from .fault import Fault, Form, Strand, Trace

SLIP, LEAST_SLIP = 0.025, 0.0005  # of a usual fault's length; and at least, of the size of them all
MOST_PIECES = 4  # count towards one fault's length, as a whole field's may share a name
RUN_UP = 0.1  # of a piece's length, over which its heading is taken; less would follow a last wobble
ENDS_COMPARED = 8
FACING = np.cos(np.radians(50))  # two pieces face each other if both head into their gap within this angle
TRUNK = 0.4  # of the length of a name's traces; if less lies in line, the name is one that many faults share
SIDE_STEP, OVERLAP = 0.15, 0.25  # of the length of two pieces
SPLAY = np.cos(np.radians(35))  # a piece that meets a trunk at a wider angle is another fault
IN_LINE = 0.5  # the cosine of the sharpest turn at which pieces that step sideways are still one fault


class Gaps(NamedTuple):
    """Pairs of ends of pieces, each with the step from the first to the second, and their outward headings."""

    step: Floats
    first: Floats
    second: Floats
    lengths: Floats  # of the two pieces together

    @property
    def straightness(self) -> Floats:
        return -dot(self.first, self.second)

    @property
    def ahead(self) -> Floats:
        """How far each end lies ahead of the other, whichever is less."""
        return np.minimum(dot(self.step, self.first), -dot(self.step, self.second))


class Chain(NamedTuple):
    """Pieces in order, each with 1 if it runs the way of the longest, or else -1."""

    links: list[tuple[int, int]]
    is_ring: bool  # whether its own two ends could be joined too

    def turned(self, pieces: Sequence[Floats]) -> list[Floats]:
        """Return its pieces, all running its way."""
        return [pieces[piece][::way] for piece, way in self.links]


def interpret(drawn: DrawnFaults, least_slip: float) -> tuple[float, list[Fault]]:
    """Return the slip and the faults. The slip comes from those alone, so that no pixel size changes which join."""
    named = _by_fault(drawn)
    faults = assemble(drawn, slip := max(_slip_of(drawn, named), least_slip))
    if len(faults) > len(named):  # a name that many share made the usual fault seem longer
        faults = assemble(drawn, slip := max(_slip_of(drawn, [fault.lines for fault in faults]), least_slip))
    return slip, faults


def _slip_of(drawn: DrawnFaults, faults: list[list[int]]) -> float:
    lines = drawn.lines
    spans = np.where(lines.is_closed, lines.lengths / 2, lines.lengths).tolist()
    pieces = ([spans[line] for line in lines] for lines in faults)
    usual = median(min(sum(each), MOST_PIECES * median(each)) for each in pieces)
    return max(SLIP * usual, LEAST_SLIP * math.sqrt(np.ptp(lines.xy, axis=0).prod()))


def _by_fault(drawn: DrawnFaults) -> list[list[int]]:
    groups = defaultdict(list)
    for line, (name, feature) in enumerate(zip(drawn.names, drawn.lines.ids.tolist())):
        groups[FaultName.parse(name).fault or feature].append(line)
    return list(groups.values())


def assemble(drawn: DrawnFaults, slip: float) -> list[Fault]:
    """Group lines into faults, and each fault's into traces. Traces that cannot be one fault lose their name."""
    names, parts = list(map(FaultName.parse, drawn.names)), list(drawn.lines)
    features, is_polygon, is_closed = drawn.lines.ids.tolist(), drawn.is_polygon.tolist(), drawn.lines.is_closed
    faults = []
    for lines in _by_fault(drawn):
        loose = [line for line in lines if not is_polygon[line]]
        walls = [[line for line in loose if names[line].wall == wall] for wall in (1, 2)]
        lone_wall = None if all(walls) else next((names[line] for line in loose if names[line].wall), None)
        is_reverse = any(drawn.is_reverse[line] for line in lines)
        traces = _with_holes(drawn, parts, [line for line in lines if is_polygon[line]], Form.POLYGON)
        if all(walls):
            walls = [[line for line in wall if not is_loop(parts[line], slip)] or wall for wall in walls]
            traces.append(_pair(drawn, parts, walls, slip))
            loose = sorted(set(loose).difference(*walls))
        if is_reverse:  # its closed lines are all zones, so one inside another is a hole
            rings = [line for line in loose if is_closed[line] and is_loop(parts[line], slip)]
            traces += _with_holes(drawn, parts, rings, Form.LOOP)
            loose = sorted(set(loose).difference(rings))
        traces += _lines_and_loops(drawn, parts, loose, slip)
        if _can_be_one_fault(traces, slip):
            faults.append(Fault(names[lines[0]].fault, features[lines[0]], lines, is_reverse, traces, lone_wall))
            continue
        singly = [[line] for trace in traces if trace.form is Form.LINE for line in trace.lines]
        traces = [trace for trace in traces if trace.form is not Form.LINE]
        traces += [trace for line in singly for trace in _lines_and_loops(drawn, parts, line, slip)]
        for trace in sorted(traces, key=lambda each: min(each.lines)):
            own = sorted(trace.lines)
            faults.append(Fault("", features[own[0]], own, bool(drawn.is_reverse[own].any()), [trace], lone_wall))
    return faults


def _can_be_one_fault(traces: list[Trace], slip: float) -> bool:
    """Tell whether enough of some traces lie in line or splay from that trunk."""
    if len(traces) * TRUNK <= 1:
        return True
    courses = [trace.outline if trace.form is Form.LINE else _tip_to_tip(trace.outline) for trace in traces]
    lengths = np.array([travel(course)[-1] for course in courses])
    found = chains(courses, slip, lambda gaps: _carry_on(gaps, np.maximum(slip, OVERLAP * gaps.lengths)))
    trunk = max(([piece for piece, _ in chain.links] for chain in found), key=lambda pieces: lengths[pieces].sum())
    along = np.vstack([evenly(courses[piece], int(lengths[piece] / slip) + 2) for piece in trunk])
    touches = np.array([length(along[:, None] - course[[0, -1]]).min() <= slip for course in courses])
    strikes = unit(np.array([course[-1] - course[0] for course in courses]))
    touches &= np.abs(strikes @ strikes[trunk[lengths[trunk].argmax()]]) > SPLAY
    touches[trunk] = True
    return bool(lengths[touches].sum() >= TRUNK * lengths.sum())


def _tip_to_tip(ring: Floats) -> Floats:
    first = ring[length(ring - ring[0]).argmax()]
    return np.array([first, ring[length(ring - first).argmax()]])


def one_line(pieces: list[Floats], slip: float) -> Floats:
    """Join pieces across any gap, as for one wall of a pair."""
    while len(pieces) > 1:
        found = chains(pieces, slip, lambda gaps: np.ones(len(gaps.step), bool), opens_loops=True)
        pieces = [end_to_end(chain.turned(pieces), slip) for chain in found]
    return pieces[0]


def run_on(pieces: list[Floats], slip: float) -> list[Floats]:
    """Join pieces that meet, and then those that face each other. Branches and parallel strands stay apart."""
    lines = [end_to_end(chain.turned(pieces), slip) for chain in chains(pieces, slip)]
    found = ((chain, end_to_end(chain.turned(lines), slip)) for chain in chains(lines, slip, _face))
    return [_closed(line) if chain.is_ring else line for chain, line in found]


def in_line(strands: list[Strand], slip: float) -> list[Strand]:
    """Join a fault's strands where one carries on from another, even after a step to the side."""
    joined = [strand for strand in strands if strand.is_closed or strand.is_lens]
    loose = [strand for strand in strands if not (strand.is_closed or strand.is_lens)]
    for chain in chains(
        [strand.middle(round(1 / RUN_UP) + 1) for strand in loose], slip, partial(_carry_on, slip=slip)
    ):
        turned = [loose[piece] if way > 0 else loose[piece].reversed() for piece, way in chain.links]
        walls = [strand.left for strand in turned], [strand.right for strand in turned]
        left, right = (without_repeats(end_to_end(pieces, slip)) for pieces in walls)
        joined.append(Strand(left, right))
    return joined


def chains(
    pieces: Sequence[Floats],
    slip: float,
    may_bridge: Callable[[Gaps], Mask] | None = None,
    *,
    opens_loops: bool = False,
) -> list[Chain]:
    """Join the ends that meet, and any others that `may_bridge` allows, the nearest and straightest first."""
    if len(pieces) < 2:
        return [Chain([(0, 1)], False)] * len(pieces)
    lines, partner = Lines.of(pieces), {}  # piece k has the ends 2k and 2k + 1
    far_end, ring_ends = {end: end ^ 1 for end in range(2 * len(lines))}, set()  # of the chain that each end is of
    for one, other in _joints(lines, [not opens_loops and is_loop(piece, slip) for piece in pieces], slip, may_bridge):
        if one in far_end and other in far_end:
            first, last = far_end.pop(one), far_end.pop(other)
            if first == other:
                ring_ends |= {one, other}
            else:
                far_end[first], far_end[last], partner[one], partner[other] = last, first, other, one
    found, is_used = [], np.zeros(len(lines), bool)
    for piece in np.argsort(-lines.lengths, kind="stable").tolist():
        if not is_used[piece]:
            end = 2 * piece
            while end in partner:
                end = partner[end] ^ 1
            entries = [end]
            while entries[-1] ^ 1 in partner:
                entries.append(partner[entries[-1] ^ 1])
            is_used[np.array(entries) // 2] = True
            found.append(Chain([(entry // 2, -1 if entry % 2 else 1) for entry in entries], end in ring_ends))
    return found


def end_to_end(pieces: list[Floats], slip: float) -> Floats:
    """Put pieces one after another, a vertex for a vertex. One that overshoots the next is drawn back along itself."""
    line = np.concatenate(pieces)
    for last in np.cumsum([len(piece) for piece in pieces[:-1]], dtype=np.int64) - 1:
        before = last - 1
        while before > 0 and np.array_equal(line[before], line[last]):
            before -= 1
        course, step = line[last] - line[before], line[last + 1] - line[last]
        if length(step) <= slip and step @ course < 0:
            line[before + 1 : last + 1] += course * max(step @ course / (course @ course), -1)
    return line


def is_loop(line: Floats, slip: float) -> bool:
    """Return whether a line comes back to its start, or nearly."""
    return len(line) > 3 and math.dist(line[0], line[-1]) <= slip < float(np.ptp(line, axis=0).max()) / 2


def _joints(
    lines: Lines, is_closed: list[bool], slip: float, may_bridge: Callable[[Gaps], Mask] | None
) -> list[list[int]]:
    """Return the pairs of ends that may be joined, the best first."""
    from scipy.spatial import KDTree  # takes longer to load than most drawings do to read

    ends = np.column_stack([lines.first, lines.last]).ravel()
    xy, heading = lines.xy[ends], lines.heading_at(ends, RUN_UP * lines.lengths.repeat(2))
    other = KDTree(xy).query(xy, min(ENDS_COMPARED, len(xy)))[1]
    pairs = np.column_stack([np.indices(other.shape)[0].ravel(), other.ravel()])
    pairs = pairs[pairs[:, 0] // 2 != pairs[:, 1] // 2]
    gaps = Gaps(
        xy[pairs[:, 1]] - xy[pairs[:, 0]],
        heading[pairs[:, 0]],
        heading[pairs[:, 1]],
        lines.lengths[pairs // 2].sum(axis=1),
    )
    fits = (length(gaps.step) <= slip) | (may_bridge(gaps) if may_bridge else False)
    fits &= ~np.array(is_closed)[pairs // 2].any(axis=1)
    # A piece no longer than a slip has no heading to go by, and its neighbours must not be joined past it.
    has_heading = (lines.lengths > slip)[pairs // 2].all(axis=1)
    cost = length(gaps.step) - slip * np.where(has_heading, np.minimum(gaps.straightness, 1), 1)
    return pairs[fits][np.lexsort((has_heading[fits], cost[fits]))].tolist()


def _face(gaps: Gaps) -> Mask:
    return gaps.ahead > FACING * length(gaps.step)


def _carry_on(gaps: Gaps, slip: float | Floats) -> Mask:
    """Tell where one piece carries on from another, perhaps after a step to the side, and not too far off."""
    aside = np.abs(cross(gaps.step, unit(gaps.first - gaps.second)))
    is_stepped = (gaps.straightness > IN_LINE) & (gaps.ahead > -slip)
    return (_face(gaps) | is_stepped) & (length(gaps.step) <= gaps.lengths) & (aside <= SIDE_STEP * gaps.lengths)


def _closed(line: Floats) -> Floats:
    return line if np.array_equal(line[0], line[-1]) else np.vstack([line, line[:1]])


def _throughout(outline: Floats, throws: Floats) -> Floats:
    """Give every vertex the first throw that is stated."""
    return np.full(len(outline), next((throw for throw in throws if not np.isnan(throw)), np.nan))


def _lines_and_loops(drawn: DrawnFaults, parts: list[Floats], lines: list[int], slip: float) -> Iterator[Trace]:
    pieces = [parts[line] for line in lines]
    for chain in chains(pieces, slip):
        members, turned = [lines[piece] for piece, _ in chain.links], chain.turned(pieces)
        outline = turned[0] if len(turned) == 1 else end_to_end(turned, slip)
        if is_loop(outline, slip):
            yield Trace(Form.LOOP, members, _closed(outline), _throughout(_closed(outline), drawn.throws[members]))
        else:  # a piece's throw changes sign with its direction
            throws = [drawn.throws[line] * way for line, (_, way) in zip(members, chain.links)]
            yield Trace(Form.LINE, members, outline, np.repeat(throws, [len(piece) for piece in turned]))


def _pair(drawn: DrawnFaults, parts: list[Floats], walls: list[list[int]], slip: float) -> Trace:
    first, second = (one_line([parts[line] for line in lines], slip) for lines in walls)
    lines = [*sorted(walls[0], key=lambda line: -travel(parts[line])[-1]), *walls[1]]
    ring = np.vstack([first, alongside(second, first)[::-1], first[:1]])
    return Trace(Form.PAIR, lines, ring, _throughout(ring, drawn.throws[lines]), turn=len(first))


def _with_holes(drawn: DrawnFaults, parts: list[Floats], rings: list[int], form: Form) -> list[Trace]:
    """Return a trace for each outer ring, with its holes. Those of a polygon are rings of the same feature."""
    lines = np.array(rings, np.int64)
    traits = [drawn.lines.ids[lines]] if form is Form.POLYGON else []
    outer = outer_rings(drawn.lines.take(lines), *traits) if len(rings) > 1 else range(len(rings))
    members: dict[int, list[int]] = {}
    for line, shell in zip(rings, outer):
        members.setdefault(rings[shell], []).extend([line] * (line != rings[shell]))
    return [
        Trace(
            form,
            [line, *holes],
            parts[line],
            _throughout(parts[line], drawn.throws[[line]]),
            [parts[hole] for hole in holes],
        )
        for line, holes in members.items()
    ]
