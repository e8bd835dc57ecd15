"""Which faults on different horizons are one, and what that is called.

A name says so, if the faults lie near enough for it to be true. Otherwise it goes by place, strike and sense of throw.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Integers, Mask, dot, length, quarter_turned, unit
from ..core.messages import counted, listing
from ..core.progress import Progress
from ..faults.fault import Fault
from ..geometry.paths import evenly
from .horizon import Horizon

SAMPLES = 24  # along each strand
FLATTEST, FLATTEST_THRUST = 4.0, 12.0  # run for each unit of fall; lines further apart are different faults
ASKEW = np.cos(np.radians(45))  # namesakes that nearly all along differ more in strike are different faults
AFRESH = 0.25  # of a horizon's namesakes; if more are impossible, it counts its own faults
LEAST_REACH = 10.0  # cells, for two maps that only fail to register
RUNS, LEEWAY = np.array([0.5, 0, 1, 1.75]), 0.5  # for each unit of fall; the most usual first
LOOSE = 2.0  # cells; how well a line is drawn
FAINT = 0.2  # of the usual throw; a smaller one hardly has a sense
ENOUGH, CLEAR = 0.3, 0.5  # of the shorter fault, that must run with the other for a match, and for a clear one
RIVAL = 0.8  # of a match's likeness; a rival with more makes it doubtful

OnGround = Callable[[int, Floats], Floats]  # from a horizon's cell units
Key = tuple[int, int]  # a horizon, and a fault of its network


@dataclass(frozen=True)
class _Course:
    """Samples along the middle of a fault on one horizon, on the ground."""

    xy: Floats
    heading: Floats
    span: Floats  # the length that each stands for
    width: Floats
    height: Floats
    down: Floats  # towards the lower side; as long as that is clear, up to 1
    is_reverse: bool


class _Link(NamedTuple):
    likeness: float  # the length over which two faults run together, over the geometric mean of theirs
    share: float  # that length, over the shorter's
    keys: tuple[Key, Key]
    stretches: tuple[Mask, Mask]  # the samples of each that run with the other
    run: int  # which of RUNS it supposes


def name_faults(horizons: Sequence[Horizon], on_ground: OnGround, cell: float, progress: Progress) -> list[list[str]]:
    """Return what each horizon's faults are called. Those of one name are one fault."""
    faults = {
        (number, rank): fault for number, each in enumerate(horizons) for rank, fault in enumerate(each.network.faults)
    }
    names = {key: fault.name for key, fault in faults.items()}
    from_top = sorted(
        range(len(horizons)), key=lambda number: (-_usual_height(horizons[number]), horizons[number].name)
    )
    keys = sorted(faults, key=lambda key: (from_top.index(key[0]), key[1]))
    families = {key: [key] for key in keys}
    if len(horizons) > 1:
        courses = {key: course for number in from_top for key, course in _courses(horizons, number, on_ground)}
        if strangers := _strangers(names, courses, from_top, cell):
            told = listing([f"{names[key]} on {horizons[key[0]].name}" for key in strangers])
            progress.warn(f"Some faults lie too far from their namesakes above, or askew, and go by place: {told}.")
            names.update(dict.fromkeys(strangers, ""))
        _join_namesakes(families, names, {key: _drawing(horizons[key[0]], faults[key]) for key in keys})
        matches = _match(families, names, courses, from_top, cell)
    labels = _labels([families[key] for key in keys], names, faults, horizons, keys)
    if len(horizons) > 1:
        _report(matches, labels, faults, horizons, progress)
    return [[labels[number, rank] for rank in range(len(each.network.faults))] for number, each in enumerate(horizons)]


def _usual_height(horizon: Horizon) -> float:
    some = horizon.heights.ravel()[:: horizon.heights.size // 10_000 + 1]
    return float(np.median(some[~np.isnan(some)])) if not np.isnan(some).all() else 0.0


def _courses(horizons: Sequence[Horizon], number: int, on_ground: OnGround) -> Iterator[tuple[Key, _Course]]:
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
        yield (number, int(rank[start])), _Course(xy, heading, span, wide, high, lower, is_reverse)


def _fall(upper: Floats, lower: Floats) -> Floats:
    """Return how far some heights lie above others; where unknown, as far as is usual among them."""
    fall = upper - lower
    return np.where(np.isnan(fall), 0 if np.isnan(fall).all() else np.nanmedian(fall), fall)


def _strangers(names: dict[Key, str], courses: dict[Key, _Course], from_top: list[int], cell: float) -> list[Key]:
    """Return the faults that are not the one above of their name, as where each map counts its own."""
    last: dict[str, Key] = {}
    strangers: list[Key] = []
    for number in from_top:
        own = [key for key in courses if key[0] == number and names[key]]
        above = {key: last[names[key]] for key in own if names[key] in last}
        false = {key for key in above if not _can_join(courses[above[key]], courses[key], cell)}
        usual = ({link.run for link in _links_between(above[key], key, courses, cell)} for key in above)
        odd = [key for key, runs in zip(above, usual) if 0 not in runs]
        others = _links([above[key] for key in odd], odd, dict.fromkeys(names, ""), courses, cell)
        placed = {key for link in others if link.run == 0 and link.share > CLEAR for key in link.keys}
        if len(false) > AFRESH * len(above) or len(placed) == 2 * len(odd):
            false.update(odd)
        strangers += sorted(false)
        last.update({names[key]: key for key in own if key not in false})
    return strangers


def _can_join(above: _Course, below: _Course, cell: float) -> bool:
    """Tell whether two faults are near enough, and near enough in strike, to be one."""
    apart = length(below.xy[:, None] - above.xy) - (below.span + below.width)[:, None] - above.span - above.width
    here, there = np.unravel_index(apart.argmin(), apart.shape)
    run = FLATTEST_THRUST if above.is_reverse or below.is_reverse else FLATTEST
    is_far = apart[here, there] > run * abs(above.height[there] - below.height[here]) + LEAST_REACH * cell
    is_parallel = np.abs(below.heading @ above.heading.T) > ASKEW
    return not is_far and max(is_parallel.any(axis=0).mean(), is_parallel.any(axis=1).mean()) > ENOUGH


def _drawing(horizon: Horizon, fault: Fault) -> bytes:
    lines, line = horizon.network.drawn.lines, fault.lines[0]
    return horizon.to_model(lines.xy[[lines.first[line], lines.first[line] + 1, lines.last[line]]]).round(4).tobytes()


def _join_namesakes(families: dict[Key, list[Key]], names: dict[Key, str], drawings: dict[Key, bytes]) -> None:
    """Join the faults of one name, and those without that are one drawing."""
    first: dict[str | bytes, Key] = {}
    for key in families:
        _join(families, first.setdefault(names[key] or drawings[key], key), key)


def _join(families: dict[Key, list[Key]], one: Key, other: Key) -> None:
    if families[one] is not families[other]:
        families[one] += families[other]
        families.update(dict.fromkeys(families[other], families[one]))


def _match(
    families: dict[Key, list[Key]], names: dict[Key, str], courses: dict[Key, _Course], from_top: list[int], cell: float
) -> list[tuple[_Link, bool]]:
    """Join faults that run together, the most alike first. Return each link, and whether it is doubtful."""
    matches = []
    # The stretches of each fault that are already joined to one below, and to one above.
    ranks = {key: [from_top.index(each[0]) - from_top.index(key[0]) for each in families[key]] for key in courses}
    taken = [
        {key: np.full(len(course.xy), any(way * rank > 0 for rank in ranks[key])) for key, course in courses.items()}
        for way in (1, -1)
    ]
    for apart in range(1, len(from_top)):
        for pair in zip(from_top, from_top[apart:]):
            free = [[key for key in courses if key[0] == at and not own[key].all()] for at, own in zip(pair, taken)]
            links = _at_best_dip(list(_links(free[0], free[1], names, courses, cell)))
            rivals = defaultdict(list)
            for link in links:
                for key in link.keys:
                    rivals[key].append(link)
            for link in links:
                ends = list(zip(taken, link.keys, link.stretches))
                is_free = all(own[key][stretch].mean() < 0.5 for own, key, stretch in ends)
                if is_free and len({names[each] for key in link.keys for each in families[key]} - {""}) < 2:
                    _join(families, *link.keys)
                    matches.append(
                        (
                            link,
                            link.share < CLEAR
                            or any(_rivals(link, each, taken) for key in link.keys for each in rivals[key]),
                        )
                    )
                    for own, key, stretch in ends:
                        own[key] |= stretch
    return matches


def _at_best_dip(links: list[_Link]) -> list[_Link]:
    """Keep the links of the dip that pairs the most faults, lest each of a parallel set take its neighbour."""
    paired: list[set[Key]] = [set() for _ in RUNS]
    for link in (links := sorted(links, key=lambda link: -link.likeness)):
        if paired[link.run].isdisjoint(link.keys):
            paired[link.run].update(link.keys)
    run = np.argmax([len(each) for each in paired])
    return [link for link in links if link.run == run]


def _rivals(link: _Link, other: _Link, taken: list[dict[Key, Mask]]) -> bool:
    """Tell whether another link, nearly as good and still open, wants the same stretch of one of a link's faults."""
    if other is link or other.likeness < RIVAL * link.likeness:
        return False
    end = int(other.keys[1] == link.keys[1])
    is_open = taken[1 - end][other.keys[1 - end]][other.stretches[1 - end]].mean() < 0.5
    return bool(is_open and other.stretches[end][link.stretches[end]].mean() > 0.5)


def _links(
    uppers: list[Key], lowers: list[Key], names: dict[Key, str], courses: dict[Key, _Course], cell: float
) -> Iterator[_Link]:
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
            yield from _links_between(upper, lower, courses, cell)


def _links_between(upper: Key, lower: Key, courses: dict[Key, _Course], cell: float) -> list[_Link]:
    """Return a link for each of RUNS at which two faults run together."""
    above, below = courses[upper], courses[lower]
    ones, others = _runs_with(above, below, cell), _runs_with(below, above, cell)
    together, lengths = np.minimum(ones @ above.span, others @ below.span), (above.span.sum(), below.span.sum())
    return [
        _Link(
            together[run] / np.sqrt(np.prod(lengths)),
            together[run] / min(lengths),
            (upper, lower),
            (ones[run] > ones[run].max() / 3, others[run] > others[run].max() / 3),
            run,
        )
        for run in np.flatnonzero(together > ENOUGH * min(lengths)).tolist()
    ]


def _runs_with(own: _Course, other: _Course, cell: float) -> Floats:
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


def _labels(
    families: list[list[Key]],
    names: dict[Key, str],
    faults: dict[Key, Fault],
    horizons: Sequence[Horizon],
    keys: list[Key],
) -> dict[Key, str]:
    """Call a fault with no name after its first feature on its highest horizon, whatever order those come in."""
    labels: dict[Key, str] = {}
    used = Counter(names.values())
    for key, family in zip(keys, families):
        if key not in labels:
            label = next(filter(None, (names[each] for each in family)), "")
            if not label:
                plain, horizon = faults[key].label, horizons[key[0]].name
                choices = (
                    plain if turn == 0 else f"{plain} of {horizon}" + f" ({turn})" * (turn > 1) for turn in count()
                )
                used[label := next(choice for choice in choices if not used[choice])] += 1
            labels.update(dict.fromkeys(family, label))
    return labels


def _report(
    matches: list[tuple[_Link, bool]],
    labels: dict[Key, str],
    faults: dict[Key, Fault],
    horizons: Sequence[Horizon],
    progress: Progress,
) -> None:
    def told(link: _Link) -> str:
        return " with ".join(f"{faults[key].label} on {horizons[key[0]].name}" for key in link.keys)

    if matches:
        joined = counted(len({labels[link.keys[0]] for link, _ in matches}), "fault")
        pairs = "; ".join(told(link) for link, _ in matches)
        progress.info(f"Matched {joined} that differ between horizons by place, strike and throw: {pairs}.")
    if doubtful := [told(link) for link, is_doubtful in matches if is_doubtful]:
        progress.warn(f"These matches are doubtful: {'; '.join(doubtful)}. To settle one, name it on each horizon.")
