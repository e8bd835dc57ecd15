"""Which faults on different horizons are one, and what that is called.

A name says so, if the faults lie near enough for it to be true. Otherwise it goes by place, strike and sense of throw.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np

from ..core.arrays import Mask, length
from ..core.messages import counted, listing
from ..core.progress import Progress
from ..faults.fault import Fault
from .fault_likeness import ENOUGH, RUNS, Course, Key, Link, OnGround, courses_on, links_among, links_between
from .horizon import Horizon

FLATTEST, FLATTEST_THRUST = 4.0, 12.0  # run for each unit of fall; lines further apart are different faults
ASKEW = np.cos(np.radians(45))  # namesakes that nearly all along differ more in strike are different faults
LEAST_REACH = 10.0  # cells, for two maps that only fail to register
AFRESH = 0.25  # of a horizon's namesakes; if more are impossible, it counts its own faults
CLEAR = 0.5  # of the shorter fault, that must run with the other for a clear match
RIVAL = 0.8  # of a match's likeness; a rival with more makes it doubtful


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
        courses = {key: course for number in from_top for key, course in courses_on(horizons, number, on_ground)}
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


def _strangers(names: dict[Key, str], courses: dict[Key, Course], from_top: list[int], cell: float) -> list[Key]:
    """Return the faults that are not the one above of their name, as where each map counts its own."""
    last: dict[str, Key] = {}
    strangers: list[Key] = []
    for number in from_top:
        own = [key for key in courses if key[0] == number and names[key]]
        above = {key: last[names[key]] for key in own if names[key] in last}
        false = {key for key in above if not _can_join(courses[above[key]], courses[key], cell)}
        usual = ({link.run for link in links_between(above[key], key, courses, cell)} for key in above)
        odd = [key for key, runs in zip(above, usual) if 0 not in runs]
        others = links_among([above[key] for key in odd], odd, dict.fromkeys(names, ""), courses, cell)
        placed = {key for link in others if link.run == 0 and link.share > CLEAR for key in link.keys}
        if len(false) > AFRESH * len(above) or len(placed) == 2 * len(odd):
            false.update(odd)
        strangers += sorted(false)
        last.update({names[key]: key for key in own if key not in false})
    return strangers


def _can_join(above: Course, below: Course, cell: float) -> bool:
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
    families: dict[Key, list[Key]], names: dict[Key, str], courses: dict[Key, Course], from_top: list[int], cell: float
) -> list[tuple[Link, bool]]:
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
            links = _at_best_dip(list(links_among(free[0], free[1], names, courses, cell)))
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


def _at_best_dip(links: list[Link]) -> list[Link]:
    """Keep the links of the dip that pairs the most faults, lest each of a parallel set take its neighbour."""
    paired: list[set[Key]] = [set() for _ in RUNS]
    for link in (links := sorted(links, key=lambda link: -link.likeness)):
        if paired[link.run].isdisjoint(link.keys):
            paired[link.run].update(link.keys)
    run = np.argmax([len(each) for each in paired])
    return [link for link in links if link.run == run]


def _rivals(link: Link, other: Link, taken: list[dict[Key, Mask]]) -> bool:
    """Tell whether another link, nearly as good and still open, wants the same stretch of one of a link's faults."""
    if other is link or other.likeness < RIVAL * link.likeness:
        return False
    end = int(other.keys[1] == link.keys[1])
    is_open = taken[1 - end][other.keys[1 - end]][other.stretches[1 - end]].mean() < 0.5
    return bool(is_open and other.stretches[end][link.stretches[end]].mean() > 0.5)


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
    matches: list[tuple[Link, bool]],
    labels: dict[Key, str],
    faults: dict[Key, Fault],
    horizons: Sequence[Horizon],
    progress: Progress,
) -> None:
    def told(link: Link) -> str:
        return " with ".join(f"{faults[key].label} on {horizons[key[0]].name}" for key in link.keys)

    if matches:
        joined = counted(len({labels[link.keys[0]] for link, _ in matches}), "fault")
        pairs = "; ".join(told(link) for link, _ in matches)
        progress.info(f"Matched {joined} that differ between horizons by place, strike and throw: {pairs}.")
    if doubtful := [told(link) for link, is_doubtful in matches if is_doubtful]:
        progress.warn(f"These matches are doubtful: {'; '.join(doubtful)}. To settle one, name it on each horizon.")
