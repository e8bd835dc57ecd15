"""From a horizon's fault lines, however drawn, to unbranched stretches with a left and a right wall. In cell units."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

import numpy as np

from ..core.arrays import Floats, length, unit
from ..core.shapes import Lines
from ..faults.drawn import FaultName
from ..faults.network import NUDGE, SNAP
from ..faults.strand import Strand, strand_between, strands_within
from ..geometry.paths import chain, without_repeats
from ..geometry.polygons import contains
from .horizon import Horizon

IN_LINE = 0.5  # the cosine of the sharpest turn at which two pieces are still one fault


def fault_names(horizons: list[Horizon]) -> list[list[str]]:
    """Return the fault that each line is part of. Unnamed features are one fault only if they are the same shape."""
    labels: dict[tuple[int, bytes], str] = {}
    taken: set[str] = set()
    names = []
    for horizon in horizons:
        lines = horizon.faults.lines
        names.append([FaultName.parse(name).fault for name in horizon.faults.names])
        for line in np.flatnonzero(horizon.faults.names == ""):
            feature = int(lines.ids[line])
            shape = horizon.to_model(lines.xy[lines.first[np.argmax(lines.ids == feature)] + np.arange(2)])
            key = feature, shape.round(4).tobytes()
            if key not in labels:
                label = f"feature {feature}"
                labels[key] = f"{label} of {horizon.name}" if label in taken else label
                taken.add(label)
            names[-1][line] = labels[key]
    return names


def find_strands(horizon: Horizon, names: list[str], like: dict[str, Floats]) -> dict[str, list[Strand]]:
    """Return each fault's strands, longest first. `like` has the ends, in the model, of those on other horizons."""
    faults = horizon.faults_in_cells
    parts = [without_repeats(line + NUDGE) for line in faults.lines]
    members = defaultdict(list)
    for line, name in enumerate(names):
        if len(parts[line]) > 1:
            members[name].append(line)
    strands = {}
    for name, lines in members.items():
        drawn: dict[int, list[Floats]] = {0: [], 1: [], 2: []}
        for line in lines:
            if not faults.is_polygon[line]:
                drawn[FaultName.parse(faults.names[line]).wall].append(parts[line])
        found = []
        if drawn[1] and drawn[2]:
            found.append(strand_between(chain(drawn.pop(1))[0], chain(drawn.pop(2))[0]))
        rings = [parts[line] for line in lines if faults.is_polygon[line]]
        found += [Strand(trace, trace) for traces in drawn.values() for trace in traces]
        is_reverse = bool(faults.is_reverse[lines].any())
        found = _closing_loops(_joined(found, SNAP), horizon, rings, is_reverse=is_reverse)
        found += _from_rings(rings, horizon, like.get(name))
        found = [_bridged(strand, horizon.network.bridges) for strand in _joined(found, np.inf)]
        if is_reverse:
            found = [_overlapping(strand, horizon) for strand in found if not strand.is_lens]
        if found:
            strands[name] = sorted(found, key=lambda strand: (strand.is_lens, -strand.length))
    return strands


def _overlapping(strand: Strand, horizon: Horizon) -> Strand:
    return strand if strand.is_trace else strand.overlapping(horizon.hanging_side(strand))


def _closing_loops(strands: list[Strand], horizon: Horizon, rings: list[Floats], *, is_reverse: bool) -> list[Strand]:
    """Close traces that nearly meet themselves, and move those that outline a zone to the rings."""
    kept = []
    zone_vertices = horizon.zone_loops.xy[:, 0]
    for strand in strands:
        line = strand.left
        if not strand.is_trace or length(line[0] - line[-1]) > SNAP or strand.length < 4 * SNAP:
            kept.append(strand)
            continue
        loop = np.vstack([line[:-1] if length(line[0] - line[-1]) < 1e-6 else line, line[:1]])
        if is_reverse or np.isin(loop[:, 0], zone_vertices).mean() > 0.5:
            rings.append(loop)
        else:
            kept.append(Strand(loop, loop))
    return kept


def _from_rings(rings: list[Floats], horizon: Horizon, like: Floats | None) -> list[Strand]:
    strands = []
    for number, ring in enumerate(rings):
        larger = [other for other in rings[:number] + rings[number + 1 :] if np.all(np.ptp(other, 0) > np.ptp(ring, 0))]
        is_lens = bool(larger) and bool(contains(Lines.of(larger), ring).all())
        ends = None if like is None else ring[length(horizon.place(ring) - like[:, None]).argmin(axis=1)]
        strands += strands_within(ring, ends, is_lens=is_lens)
    return strands


def _joined(strands: list[Strand], gap: float) -> list[Strand]:
    """Join strands end to end, the nearest and straightest first. Across a wide gap they must be in line."""
    strands = sorted(strands, key=lambda strand: -strand.length)
    while len(strands) > 1:
        middles = np.array([strand.middle(9) for strand in strands])
        ends = middles[:, [0, -1]].reshape(-1, 2)
        outwards = unit(ends - middles[:, [1, -2]].reshape(-1, 2))
        apart = ends - ends[:, None]
        straightness = -outwards @ outwards.T
        is_ahead = np.sum(apart * (outwards[:, None] - outwards), axis=-1) > -2 * SNAP
        fits = (length(apart) <= SNAP) | ((length(apart) <= gap) & is_ahead & (straightness > IN_LINE))
        owner = np.arange(len(ends)) // 2
        is_open = np.array([not (strand.is_closed or strand.is_lens) for strand in strands])[owner]
        fits &= (owner[:, None] < owner) & is_open[:, None] & is_open
        if not fits.any():
            break
        here, there = np.unravel_index(np.where(fits, length(apart) - SNAP * straightness, np.inf).argmin(), fits.shape)
        longer, other = strands[here // 2], strands.pop(there // 2)
        other = other.reversed() if here % 2 == there % 2 else other
        first, second = (longer, other) if here % 2 else (other, longer)
        strands[here // 2] = Strand(_end_to_end(first.left, second.left), _end_to_end(first.right, second.right))
    return strands


def _end_to_end(first: Floats, second: Floats) -> Floats:
    """Join two lines, leaving out the last vertex of the first if it overshoots the start of the second."""
    overshoots = (second[0] - first[-1]) @ (first[-1] - first[-2]) < 0 and length(second[0] - first[-1]) <= SNAP
    return without_repeats(np.vstack([first[:-1] if overshoots else first, second]))


def _bridged(strand: Strand, bridges: Lines) -> Strand:
    """Carry a trace on over the small gaps that gridding closes."""
    line = strand.left
    if not strand.is_trace or strand.is_closed:
        return strand
    for _ in range(2):
        stops = bridges.xy[bridges.last[length(bridges.xy[bridges.first] - line[-1]) < 1e-9]]
        ahead = (stops - line[-1]) @ unit(line[-1] - line[-2])
        line = (np.vstack([line, stops[ahead.argmax()]]) if np.any(ahead > 1e-6) else line)[::-1]
    return replace(strand, left=line, right=line)
