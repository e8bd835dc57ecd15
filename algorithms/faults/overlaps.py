"""The ground that reverse faults double. In cell units.

Taken one at a time, the sheets are ordinary surfaces: each breaks only along the wall where it ends.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..core.arrays import Floats, Integers
from ..core.grid import Grid
from ..core.shapes import Lines
from ..geometry.paths import chain
from ..geometry.polygons import contains
from .drawn import FaultName, Faults
from .network import SNAP, is_loop
from .strand import LEFT, Strand, strand_between, strands_within


@dataclass(frozen=True)
class Overlaps:
    """The pairs and polygons that are marked as reverse. Their walls are left and right as they lie on the map."""

    grid: Grid
    strands: list[Strand]
    facts: Faults  # for each strand, its fault's name, feature and throw
    others: Faults  # the rest of the faults, in map units

    def __len__(self) -> int:
        return len(self.strands)

    @cached_property
    def rings(self) -> Lines:
        """A ring for each overlap, whose id is its number."""
        return Lines.of(np.vstack([strand.left, strand.right[::-1], strand.left[:1]]) for strand in self.strands)

    @cached_property
    def walls(self) -> Lines:
        """The left and the right wall of each overlap in turn."""
        return Lines.of(wall for strand in self.strands for wall in (strand.left, strand.right))

    def edges(self, sides: Integers) -> Lines:
        """Return where the sheet from each overlap's LEFT or RIGHT side ends, which is at the far wall."""
        return Lines.of(strand.right if side == LEFT else strand.left for strand, side in zip(self.strands, sides))

    def faults_of(self, sides: Integers) -> Faults:
        """Return, in map units, the faults of the surface that has these sheets in the overlaps."""
        traces = self.grid.on_map(replace(self.edges(sides), ids=self.facts.lines.ids))
        return Faults.joined(self.others, replace(self.facts, lines=traces))


def find_overlaps(faults: Faults, grid: Grid) -> Overlaps:
    """Find the overlaps among faults in map units. To mark any line of a fault as reverse is to mark it all."""
    strands: list[Strand] = []
    sources: list[int] = []
    throws: list[float] = []
    is_other = np.ones(len(faults), bool)
    if faults.is_reverse.any():
        parts = list(grid.in_cells(faults.lines))
        for lines in _reverse_faults(faults):
            for members, found in _strands_of(faults, lines, parts):
                is_other[members] = False
                strands += found
                sources += [members[0]] * len(found)
                throws += [next((each for each in faults.throws[members] if not np.isnan(each)), np.nan)] * len(found)
    facts = faults.take(np.array(sources, np.int64))
    facts = Faults.of(facts.lines, [FaultName.parse(name).fault for name in facts.names], False, throws)
    others = faults.take(is_other)
    return Overlaps(grid, strands, facts, replace(others, is_reverse=np.zeros(len(others), bool)))


def _reverse_faults(faults: Faults) -> list[list[int]]:
    groups = defaultdict(list)
    for line, name in enumerate(faults.names):
        groups[FaultName.parse(name).fault or int(faults.lines.ids[line])].append(line)
    return [lines for lines in groups.values() if faults.is_reverse[lines].any()]


def _strands_of(faults: Faults, lines: list[int], parts: list[Floats]) -> list[tuple[list[int], list[Strand]]]:
    """Return the strands of one fault's pair, polygons and closed lines, each lot with the lines that it uses."""
    drawn: dict[int, list[int]] = {0: [], 1: [], 2: []}
    rings = [line for line in lines if faults.is_polygon[line]]
    for line in lines:
        if not faults.is_polygon[line]:
            drawn[FaultName.parse(faults.names[line]).wall].append(line)
    found = []
    if drawn[1] and drawn[2]:
        walls = (chain([parts[line] for line in drawn[wall]])[0] for wall in (1, 2))
        found.append((drawn[1] + drawn[2], [strand_between(*walls)]))
    chains = chain([parts[line] for line in drawn[0]], SNAP) if drawn[0] else []
    if len(chains) == 1 and is_loop(chains[0]):
        found.append((drawn[0], strands_within(np.vstack([chains[0], chains[0][:1]]))))
    else:
        rings += [line for line in drawn[0] if is_loop(parts[line])]
    for line in rings:
        around = Lines.of(parts[other] for other in rings if other != line)
        is_hole = len(around) and contains(around, parts[line]).all()
        found.append(([line], [] if is_hole else strands_within(np.vstack([parts[line], parts[line][:1]]))))
    return found
