"""Heights from lines drawn across the contours. In any map units."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Integers
from ..errors import place
from ..geometry.segments import SegmentIndex
from ..progress import Progress
from ..shapes import Lines
from .gaps import typical_spacing

SAME_PLACE = 1e-7  # of a transect's length; at a vertex it meets two segments of one contour


def heights_along(
    transects: Lines, lines: Lines, chain: Integers, known: Floats, faults: Lines, interval: float, progress: Progress
) -> tuple[Integers, Floats]:
    """Count intervals along each transect from its own height, and return the chains crossed, with their heights.

    `chain` gives each line's contour, and `known` each chain's height or NaN. A transect with no height of its own
    starts from the first known one that it crosses. It ends at a fault.
    """
    index = SegmentIndex(transects, typical_spacing(lines))
    transect, distance, line = _crossed(index, lines)
    cut, cut_distance, _ = _crossed(index, faults)
    chains: list[Integers] = [chain[:0]]
    heights: list[Floats] = [np.empty(0)]
    for number, (name, start) in enumerate(zip(transects.ids, transects.heights, strict=True)):
        along, crossed = distance[transect == number], chain[line[transect == number]]
        stop = cut_distance[(cut == number) & (cut_distance > 0)].min(initial=np.inf)
        if np.any(along >= stop):
            where = place(transects.at(np.array([number]), np.array([stop])).xy[0])
            progress.warn(f"Transect {name} stops at the fault at {where}. Draw another for the contours beyond.")
        is_new = np.diff(along, prepend=-np.inf) > SAME_PLACE * transects.lengths[number]
        crossed = crossed[(along < stop) & (is_new | (np.diff(crossed, prepend=-1) != 0))]
        counted = _count(crossed, known[crossed], start, interval)
        if problem := _problem(crossed, counted, known[crossed], interval):
            progress.warn(f"Transect {name} is not used: {problem}.")
        else:
            chains.append(crossed)
            heights.append(counted)
    return np.concatenate(chains), np.concatenate(heights)


def _crossed(transects: SegmentIndex, lines: Lines) -> tuple[Integers, Floats, Integers]:
    """Return the transect, the distance along it and the line of every crossing, in order of distance."""
    met = transects.met_by(lines)
    distance = transects.lines.distance_to(met.segment, met.fraction)
    order = np.argsort(distance)
    return transects.lines.owner[met.segment[order]], distance[order], lines.owner[met.query[order]]


def _count(crossed: Integers, known: Floats, start: float, interval: float) -> Floats:
    """Step by the interval. Meeting a contour twice running means that the slope has turned."""
    turns = np.diff(crossed) == 0
    steps = np.where(turns, 0, (-1.0) ** np.cumsum(turns))
    offsets = np.append(0, np.cumsum(steps))[: len(crossed)] * interval
    if np.isnan(start) and np.isfinite(known).any():
        start = (known - offsets)[np.isfinite(known)][0]
    return (start + offsets).round(9)


def _problem(crossed: Integers, counted: Floats, known: Floats, interval: float) -> str:
    if not len(crossed):
        return "it crosses no contour"
    if np.isnan(counted[0]):
        return "it has no start height, and crosses no contour that has a height"
    if len(wrong := np.flatnonzero(np.abs(counted - known) > 0.01 * abs(interval))):
        return (
            f"it counts {counted[wrong[0]]:g} at a contour whose height is {known[wrong[0]]:g}. "
            "Check its direction, its start height and the interval"
        )
    return ""
