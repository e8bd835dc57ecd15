"""Which strands on different horizons are one fault surface, and which places along them lie abreast."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..core.arrays import Floats, dot, length, unit
from ..core.messages import listing
from ..core.progress import Progress
from ..faults.fault import Fault, Form, Strand
from ..geometry.paths import evenly, points_at, signed_area, travel, without_repeats
from .fault_names import name_faults
from .horizon import Horizon

GUIDE_POINTS = 200  # enough to follow a fault's bends; what lies between them goes by length
GUIDE_SMOOTHING = 9  # points, an odd number; keeps neighbouring ribs from crossing inside a small bend
SLOWEST = 0.2  # the least progress along the guide for each unit of length along a wall


class Cut(NamedTuple):
    """Where a fault cuts one horizon: a strand, turned to run the same way as those on the others."""

    horizon: int
    strand: Strand
    is_reversed: bool


@dataclass(frozen=True)
class Stack:
    """Horizons in any order. Ground coordinates are the model's map coordinates, scaled to true lengths."""

    horizons: list[Horizon]

    @cached_property
    def scale(self) -> Floats:
        """The ground length of one unit of the model's x, y and z."""
        in_model_crs = next((each for each in self.horizons if each.to_model is np.asarray), self.horizons[0])
        return np.array([*in_model_crs.grid.ground_scale, 1.0])

    def on_ground(self, horizon: int, cells: Floats) -> Floats:
        """Convert a horizon's (n, 2) cell units to ground coordinates."""
        return self.horizons[horizon].place(cells) * self.scale[:2]

    def cell_size(self, horizon: int) -> float:
        """Return the shorter side of a horizon's cells on the ground."""
        return self._cell_sizes[horizon]

    def finest_cell(self, cuts: list[Cut]) -> float:
        """Return the least cell size among the horizons of some cuts."""
        return min(self.cell_size(cut.horizon) for cut in cuts)

    @cached_property
    def _cell_sizes(self) -> list[float]:
        corner = np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]])
        placed = np.array([self.on_ground(horizon, corner) for horizon in range(len(self.horizons))])
        return length(placed[:, 1:] - placed[:, :1]).min(axis=1).tolist()


def match_strands(stack: Stack, progress: Progress) -> list[tuple[str, list[Cut]]]:
    """Group strands by fault: one group for its trunk, and one for each branch. The longest cut is first."""
    by_name: dict[str, dict[int, list[Strand]]] = {}
    trunk_ends: dict[str, Floats] = {}
    cell = max(map(stack.cell_size, range(len(stack.horizons))))
    names, shapeless = name_faults(stack.horizons, stack.on_ground, cell, progress), []
    for number, horizon in sorted(enumerate(stack.horizons), key=lambda entry: entry[1].name):
        progress.check()
        for name, fault in _by_name(names[number], horizon.network.faults).items():
            if strands := _strands(horizon, fault, trunk_ends.get(name)):
                by_name.setdefault(name, {})[number] = strands
                trunk_ends.setdefault(name, horizon.place(strands[0].ends))
            else:
                shapeless.append(f"{fault.label} on {horizon.name}")
    if shapeless:
        progress.warn(
            f"Left out faults that are drawn with no length, or as a polygon with no area: {listing(shapeless)}."
        )
    _report_unmatched(stack, by_name, progress)
    return [(name, group) for name, strands in by_name.items() for group in _groups(stack, strands)]


def _by_name(names: list[str], faults: list[Fault]) -> dict[str, Fault]:
    """Put together the faults of one horizon that are a single one on another."""
    found: dict[str, Fault] = {}
    for name, fault in zip(names, faults):
        first = found.get(name)
        found[name] = replace(first, traces=first.traces + fault.traces) if first else fault
    return found


def _strands(horizon: Horizon, fault: Fault, tips: Floats | None) -> list[Strand]:
    """Return a fault's strands on a horizon, given any tips, in the model, that it has on another."""
    rings = [trace.outline for trace in fault.traces if trace.form in (Form.POLYGON, Form.LOOP)]
    like = None
    if rings and tips is not None and any(len(trace.strands) > 1 for trace in fault.traces):  # it has arms
        vertices = np.concatenate(rings)
        like = vertices[length(horizon.place(vertices) - tips[:, None]).argmin(axis=1)]
    strands = horizon.network.strands(fault, horizon.zone_loops, like)
    overlaps = [fault.is_reverse and not each.is_line for each in strands]
    return [each.overlapping(horizon.hanging_side(each)) if does else each for each, does in zip(strands, overlaps)]


def _report_unmatched(stack: Stack, by_name: dict[str, dict[int, list[Strand]]], progress: Progress) -> None:
    names = [horizon.name for horizon in stack.horizons]
    alone = [f"{name} (on {names[min(found)]})" for name, found in by_name.items() if len(found) == 1 < len(names)]
    if alone:
        progress.warn(
            f"Unmatched faults, which are on one horizon only and so give only their scarps: {listing(alone)}. "
            "To join a fault up, give it the same name on each horizon."
        )
    partial = [
        f"{name} (not on {', '.join(other for number, other in enumerate(names) if number not in found)})"
        for name, found in by_name.items()
        if 1 < len(found) < len(names)
    ]
    if partial:
        progress.warn(
            f"Some faults are unmatched on some horizons, and are joined between the rest: {listing(partial)}."
        )


def _groups(stack: Stack, strands: dict[int, list[Strand]]) -> list[list[Cut]]:
    """Put the trunks in one group, and each branch with the nearest that has none on its horizon yet."""
    courses = {
        (horizon, rank): stack.on_ground(horizon, strand.middle(17))
        for horizon, found in strands.items()
        for rank, strand in enumerate(found)
    }
    ranked = [
        (rank > 0, -round(travel(course)[-1], 3), stack.horizons[horizon].name, rank, horizon)
        for (horizon, rank), course in courses.items()
    ]
    groups: list[tuple[Floats, list[Cut]]] = []
    for is_branch, _, _, rank, horizon in sorted(ranked):
        strand, own = strands[horizon][rank], courses[horizon, rank]
        apart = [
            np.inf
            if not strand.is_lens and any(cut.horizon == horizon for cut in cuts)
            else length(own[:, None] - guide).min(axis=1).mean()
            for guide, cuts in groups
        ]
        if min(apart, default=np.inf) > (travel(own)[-1] if is_branch and not strand.is_lens else 1e300):
            groups.append((own, [Cut(horizon, strand, False)]))
            continue
        guide, cuts = groups[int(np.argmin(apart))]
        if strand.is_closed and cuts[0].strand.is_closed:
            is_reversed = signed_area(own) * signed_area(guide) < 0
            strand = _starting_near(strand, stack.on_ground(horizon, strand.left), guide[0])
        else:
            nearest = length(own[:-1, None] - guide[:-1]).argmin(axis=1)
            is_reversed = float(np.sum(np.diff(own, axis=0) * np.diff(guide, axis=0)[nearest])) < 0
        cuts.append(Cut(horizon, strand.reversed() if is_reversed else strand, is_reversed))
    return [cuts for _, cuts in groups]


def _starting_near(ring: Strand, on_ground: Floats, start: Floats) -> Strand:
    first = int(length(on_ground[:-1] - start).argmin())
    line = without_repeats(np.vstack([ring.left[first:], ring.left[: first + 1]]))
    return Strand(line, line)


class Guide:
    """A smooth line down the middle of a fault's longest strand, along which all its cutoffs are measured."""

    def __init__(self, stack: Stack, longest: Cut) -> None:
        strand = longest.strand
        middle = strand.middle(GUIDE_POINTS)
        # Blunt and oblique ends bend the middle line, so it is cut short and carried straight on.
        trim = min(float(length(strand.left[[0, -1]] - strand.right[[0, -1]]).max()), strand.length / 4)
        middle = points_at(middle, np.linspace(trim, travel(middle)[-1] - trim, GUIDE_POINTS))
        xy = stack.on_ground(longest.horizon, middle)
        padded = np.pad(xy, ((GUIDE_SMOOTHING // 2,) * 2, (0, 0)), "reflect", reflect_type="odd")
        self._xy = sliding_window_view(padded, GUIDE_SMOOTHING, axis=0).mean(axis=-1)
        self._along, self._heading = travel(self._xy), unit(np.gradient(self._xy, axis=0))
        self._stack, self._is_closed = stack, strand.is_closed

    def measure(self, horizon: int, wall: Floats) -> tuple[Floats, Floats]:
        """Return distances along a wall, in cells, and how far along the guide each lies abreast; both rise."""
        distance = np.linspace(0, travel(wall)[-1], GUIDE_POINTS)
        if self._is_closed and np.array_equal(wall[0], wall[-1]):
            return distance, np.linspace(0, self._along[-1], GUIDE_POINTS)
        xy = self._stack.on_ground(horizon, evenly(wall, GUIDE_POINTS))
        own = self._xy - self._xy[0]
        nearest = ((xy - self._xy[0]) @ own.T - length(own) ** 2 / 2).argmax(axis=1)
        least = SLOWEST * travel(xy)
        gain = self._along[nearest] + dot(xy - self._xy[nearest], self._heading[nearest]) - least
        return distance, least + (np.maximum.accumulate(gain) + np.minimum.accumulate(gain[::-1])[::-1]) / 2

    def leftwards(self, along: Floats) -> Floats:
        """Return the direction to the left of the guide."""
        east, north = (np.interp(along, self._along, values) for values in self._heading.T)
        return unit(np.column_stack([-north, east]))
