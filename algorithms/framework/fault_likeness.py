"""How well two faults on different horizons run together, by place, strike and sense of throw."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Integers, Mask, dot, length, quarter_turned, unit
from ..geometry.paths import evenly
from .horizon import Horizon

SAMPLES = 24  # along each strand
RUNS, LEEWAY = np.array([0.5, 0, 1, 1.75]), 0.5  # for each unit of fall; the most usual first
LOOSE = 2.0  # cells; how well a line is drawn
FAINT = 0.2  # of the usual throw; a smaller one hardly has a sense
ENOUGH = 0.3  # of the shorter fault, that must run with the other for a match

OnGround = Callable[[int, Floats], Floats]  # from a horizon's cell units
Key = tuple[int, int]  # a horizon, and a fault of its network


@dataclass(frozen=True)
class Course:
    """Samples along the middle of a fault on one horizon, on the ground."""

    xy: Floats
    heading: Floats
    span: Floats  # the length that each stands for
    width: Floats
    height: Floats
    down: Floats  # towards the lower side; as long as that is clear, up to 1
    is_reverse: bool


class Link(NamedTuple):
    """Two faults that run together."""

    likeness: float  # the length over which two faults run together, over the geometric mean of theirs
    share: float  # that length, over the shorter's
    keys: tuple[Key, Key]
    stretches: tuple[Mask, Mask]  # the samples of each that run with the other
    run: int  # which of RUNS it supposes


def courses_on(horizons: Sequence[Horizon], number: int, on_ground: OnGround) -> Iterator[tuple[Key, Course]]:
    """Yield the course of each fault on one horizon."""
    horizon = horizons[number]
    strands = [
        (rank, strand)
        for rank, fault in enumerate(horizon.network.faults)
        for trace in fault.traces
        for strand in trace.strands[:1] + [each for each in trace.strands[1:] if not each.is_lens]
    ]
    if not strands:
        return
    rank = np.array([rank for rank, _ in strands]).repeat(SAMPLES)
    left, right = (
        np.array([evenly(getattr(each, wall), 2 * SAMPLES + 1)[1::2] for _, each in strands])
        for wall in ("left", "right")
    )
    leftwards = -quarter_turned(unit(np.gradient(left + right, axis=1))) / 2
    eyes = np.reshape([left + leftwards, right - leftwards], (-1, 2))
    on_left, on_right = horizon.planes_at(eyes).height.reshape(2, -1)
    left, right = (on_ground(number, wall.reshape(-1, 2)).reshape(wall.shape) for wall in (left, right))
    steps = np.gradient((left + right) / 2, axis=1).reshape(-1, 2)
    throw, height = np.nan_to_num(on_left - on_right), np.fmax(on_left, on_right) / 2 + np.fmin(on_left, on_right) / 2
    sense = throw / (np.abs(throw) + FAINT * np.median(np.abs(throw)) + 1e-12)
    down, width = -sense[:, None] * quarter_turned(unit(steps)), length(left - right).ravel()
    columns = (left + right).reshape(-1, 2) / 2, unit(steps), length(steps), width, height, down
    starts = np.flatnonzero(np.diff(rank, prepend=-1))
    for start, (xy, heading, span, wide, high, lower) in zip(
        starts, zip(*(np.split(each, starts[1:]) for each in columns))
    ):
        is_reverse = horizon.network.faults[rank[start]].is_reverse
        yield (number, int(rank[start])), Course(xy, heading, span, wide, high, lower, is_reverse)


def _fall(upper: Floats, lower: Floats) -> Floats:
    """Return how far some heights lie above others; where unknown, as far as is usual among them."""
    fall = upper - lower
    if (is_unknown := np.isnan(fall)).any():
        fall[is_unknown] = 0 if is_unknown.all() else np.median(fall[~is_unknown])
    return fall


def links_among(
    uppers: list[Key], lowers: list[Key], names: dict[Key, str], courses: dict[Key, Course], cell: float
) -> Iterator[Link]:
    """Yield the links between two horizons' faults, except between two that both have names."""
    if not (uppers and lowers):
        return
    least, greatest = (np.array([bound(courses[key].xy, axis=0) for key in lowers]) for bound in (np.min, np.max))
    levels = np.array([np.fmin.reduce(courses[key].height) for key in lowers])
    widths = np.array([courses[key].width.max() for key in lowers])
    for upper in uppers:
        course = courses[upper]
        fall = np.abs(_fall(np.fmax.reduce(course.height), levels))
        reach = ((RUNS.max() + 2 * LEEWAY) * fall + 3 * LOOSE * cell + widths + course.width.max())[:, None]
        is_near = ((least - reach < course.xy.max(axis=0)) & (greatest + reach > course.xy.min(axis=0))).all(axis=1)
        for lower in (lowers[near] for near in np.flatnonzero(is_near) if not (names[upper] and names[lowers[near]])):
            yield from links_between(upper, lower, courses, cell)


def links_between(upper: Key, lower: Key, courses: dict[Key, Course], cell: float) -> list[Link]:
    """Return a link for each of RUNS at which two faults run together."""
    above, below = courses[upper], courses[lower]
    ones, lengths = _runs_with(above, below, cell), (above.span.sum(), below.span.sum())
    if not (ones @ above.span > ENOUGH * min(lengths)).any():  # as for most pairs, which spares looking back
        return []
    others = _runs_with(below, above, cell)
    together = np.minimum(ones @ above.span, others @ below.span)
    return [
        Link(
            together[run] / np.sqrt(np.prod(lengths)),
            together[run] / min(lengths),
            (upper, lower),
            (ones[run] > ones[run].max() / 3, others[run] > others[run].max() / 3),
            run,
        )
        for run in np.flatnonzero(together > ENOUGH * min(lengths)).tolist()
    ]


def _runs_with(own: Course, other: Course, cell: float) -> Floats:
    """Return, from 0 to 1 and for each of RUNS, how well each sample of a fault goes with the nearest of another."""
    nearest: Integers = length(own.xy[:, None] - other.xy).argmin(axis=1)
    step, heading, down = other.xy[nearest] - own.xy, other.heading[nearest], other.down[nearest]
    fall, along = _fall(own.height, other.height[nearest]), dot(step, heading)
    beyond = np.maximum(np.abs(along) - other.span[nearest], 0)  # its end
    # A normal fault dips towards its lower side, and a reverse one away from it.
    expected = fall[:, None] * (own.down + down) / (-2 if own.is_reverse or other.is_reverse else 2)
    aside = dot(step, quarter_turned(heading)) - RUNS[:, None] * dot(expected, quarter_turned(heading))
    leeway = LEEWAY * np.abs(fall) + LOOSE * cell + (own.width + other.width[nearest]) / 4
    in_place = np.exp(-(aside**2 + 4 * beyond**2) / (2 * leeway**2))
    return np.asarray(in_place * dot(own.heading, heading) ** 6 * (1 + np.minimum(dot(own.down, down), 0)) ** 2)
