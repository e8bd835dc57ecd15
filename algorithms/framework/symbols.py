"""Faults as a structure map draws them: lines with their marks on the right, and the gaps between the walls."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Integers, Mask
from ..core.progress import Progress
from ..core.shapes import Lines
from ..faults.fault import LEFT, Form
from .cutoffs import Cutoffs, Framework
from .fault_names import name_faults
from .horizon import Horizon
from .throw import NOTHING, FaultThrow, throw_profiles

NORMAL, REVERSE, HIDDEN, UNMEASURED, GAP = "normal", "reverse", "hidden", "unmeasured", "gap"
AS_DRAWN = 0.1  # cells; a cutoff that is further from every drawn line only joins up a fault's pieces


class Symbol(NamedTuple):
    """One line of the layer, in cell units."""

    fault: str
    kind: str
    cells: Floats
    throw: float = np.nan  # the fault's greatest, on the line where that is


def find_symbols(framework: Framework, progress: Progress) -> tuple[Lines, dict[str, np.ndarray]]:
    """Return the lines of one horizon on its map, with the `fault`, `name`, `kind` and `throw` of each."""
    (horizon,), stack = framework.stack.horizons, framework.stack
    (labels,) = name_faults([horizon], stack.on_ground, stack.cell_size(0), progress)
    faults = dict(zip(labels, horizon.network.faults))
    throws = {id(each.cutoffs): each for each in throw_profiles(framework, progress.part(0, 0.6))}
    symbols = list(_gaps(horizon, labels))
    for number, cutoffs in enumerate(framework.faults):
        progress.reach(0.6 + 0.4 * number / len(framework.faults))
        least = NOTHING * stack.cell_size(0)
        symbols += _marked(horizon, cutoffs, throws.get(id(cutoffs)), least, faults[cutoffs.fault].is_reverse)
    table = {
        "fault": np.array([each.fault for each in symbols], object),
        "name": np.array([faults[each.fault].name or None for each in symbols], object),
        "kind": np.array([each.kind for each in symbols], object),
        "throw": np.array([each.throw for each in symbols], float),
    }
    return horizon.grid.on_map(Lines.of(each.cells for each in symbols)), table


def _gaps(horizon: Horizon, labels: list[str]) -> Iterator[Symbol]:
    """Yield a ring round each fault zone. It reaches round any holes too, by a slit that has no width."""
    network, label_of = horizon.network, {id(fault): label for fault, label in zip(horizon.network.faults, labels)}
    loops = network.traces(Form.LOOP)
    for fault, trace in [*network.traces(Form.POLYGON, Form.PAIR), *(loops[each] for each in horizon.zone_loops.ids)]:
        holes = [part for hole in trace.holes for part in (hole, trace.outline[:1])]
        yield Symbol(label_of[id(fault)], GAP, np.vstack([trace.outline, *holes]))


def _marked(
    horizon: Horizon, cutoffs: Cutoffs, throw: FaultThrow | None, least: float, is_reverse: bool
) -> Iterator[Symbol]:
    """Yield the lines of one unbranched fault. Ticks or teeth are on the hanging wall's cutoff, and point into it."""
    strand, ribs = cutoffs.cuts[0].strand, len(cutoffs.along)
    lower, peak, greatest = np.zeros(ribs, np.int64), -1, np.nan  # 1 where the right-hand side is lower, -1 the left
    if throw is not None:
        peak, profile = throw.peak
        if (greatest := abs(float(profile.steady_throw[peak]))) > least:
            lower = np.where(profile.is_contrary, -1, 1) * throw.sense * ~np.isnan(cutoffs.xyz[..., 2]).all(axis=1)
    hanging = np.full(ribs, -1 if strand.hanging == LEFT else 1) if strand.hanging else -lower if is_reverse else lower
    for side, column in ((1, 1), (-1, 0), (0, 0)):
        for run in _drawn_runs(horizon, cutoffs.cells[:, column], hanging == side):
            if side or strand.is_line:
                kind = UNMEASURED if not side else REVERSE if is_reverse else NORMAL
                at_peak = greatest if side and hanging[peak] == side and run[0] <= peak <= run[-1] else np.nan
                yield Symbol(cutoffs.fault, kind, cutoffs.cells[run[:: side or 1], column], at_peak)
    if strand.hanging:
        footwall = cutoffs.cells[:, int(strand.hanging == LEFT)]
        for run in _drawn_runs(horizon, footwall, np.ones(ribs, bool)):
            yield Symbol(cutoffs.fault, HIDDEN, footwall[run])


def _drawn_runs(horizon: Horizon, cells: Floats, is_wanted: Mask) -> list[Integers]:
    """Return the ribs of each unbroken stretch of a cutoff that is wanted, and lies on a line of the map."""
    middles = (cells[:-1] + cells[1:]) / 2
    steps = np.flatnonzero(is_wanted[:-1] & ~np.isnan(middles[:, 0]))
    near = horizon.barriers.within_reach(middles[steps])
    steps = steps[np.unique(near.point[near.distance < AS_DRAWN])]
    return [np.append(run, run[-1] + 1) for run in np.split(steps, np.flatnonzero(np.diff(steps) > 1) + 1) if len(run)]
