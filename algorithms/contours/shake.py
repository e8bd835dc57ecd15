"""A shaky hand is not relief: how far contours wander about their true course, and that course. In any units.

Relief makes a contour stray further from a smooth curve the longer the stretch. A shake does so only up to some length,
and then no further. So where the straying stays level over a doubling of the length, it is the hand's.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import solveh_banded
from scipy.spatial import KDTree

from ..core.arrays import Floats, Integers, Mask, cross, dot, length, quarter_turned, unit
from ..core.shapes import Lines
from .gaps import typical_spacing

STRETCHES = 1000  # sampled at each length
LENGTHS = 2 ** np.arange(0, 8, 0.5)  # of a quarter of a stretch, in usual segments
FOURTH_DIFFERENCE, THIRD_DIFFERENCE = np.array([1, -4, 6, -4, 1]), np.array([-1, 3, -3, 1])
LEVEL = 1.3  # the most that a shake grows as the length doubles; natural ground grows 1.5 to 5 times
SLIGHT = 0.1  # of the length; a line that strays further is winding
FACETS = 0.004  # of the length; a line that strays less only has the corners of any digitised curve
LONG_ENOUGH = 0.2  # the least share of the contours that must hold such stretches
CUT_OFF = 0.3  # of the span; the length over which lines are smoothed
STEADY, TRIES = 0.1, 8  # a line that strays less than this share of the shake, in so many places, is left as it is
MEDIAN_OF_NORMAL = 0.6745
TOGETHER = 0.3  # the greatest correlation between the shakes of neighbours
MOST_MOVED = 3.0  # times the shake; what stands out further is a true corner
VERTICES_TO_A_SPAN = 16


class Shake(NamedTuple):
    """How far lines wander, as a standard deviation, and the least and greatest steps at which that is all they do."""

    size: float
    grain: float
    span: float


def measure_shake(contours: Lines) -> Shake | None:
    """Return the shake of some contours, if it can be told from their relief."""
    if not len(contours):
        return None
    sample = np.setdiff1d(np.arange(0, len(contours.xy), len(contours.xy) // STRETCHES + 1), contours.last)
    steps = LENGTHS * np.median(contours.travel[sample + 1] - contours.travel[sample])
    lengths = contours.lengths
    steps = steps[[np.sum((lengths - 4 * step).clip(0)) > LONG_ENOUGH * lengths.sum() for step in steps]]
    sizes = np.array([_usual_straying(contours, step) for step in steps])
    level = np.flatnonzero((sizes[2:] < LEVEL * sizes[:-2]) & (sizes[2:] < SLIGHT * steps[:-2]))
    if not len(level) or sizes[level[-1]] < FACETS * steps[level[0]]:
        return None
    return Shake(float(sizes[level[-1]]), float(steps[level[0]]), float(steps[level[-1] + 2]))


def without_shake(contours: Lines, shake: Shake) -> Lines | None:
    """Return contours with the shake smoothed out. Their ends stay, so that they still meet what they met.

    Return None if neighbours wander together, as they do over spurs and gullies of one size.
    """
    lines = contours.resampled(shake.span / VERTICES_TO_A_SPAN)
    # Third differences cost an arc next to nothing, so bends are not cut off.
    stiffness = (CUT_OFF * shake.span * (lines.counts - 1) / np.maximum(lines.lengths, shake.size))[lines.owner] ** 6
    stiffness[:-3] *= lines.owner[:-3] == lines.owner[3:]
    bands, force = np.zeros((4, len(lines.xy))), np.zeros(lines.xy.shape)
    pull = stiffness[:-3, None] * np.diff(lines.xy, 3, axis=0)
    for first, share in enumerate(THIRD_DIFFERENCE):
        force[first : first + len(pull)] -= share * pull
        for apart, other in enumerate(THIRD_DIFFERENCE[first:]):
            bands[apart, first : first + len(pull)] += share * other * stiffness[:-3]
    bands[0] += 1
    ends = np.append(lines.first, lines.last)
    bands[0, ends] += stiffness[ends] * 1e6
    move = solveh_banded(bands, force, lower=True, check_finite=False)
    move /= np.maximum(length(move) / (MOST_MOVED * shake.size), 1)[:, None]
    move[ends] = 0
    if _likeness(lines, move) > TOGETHER:
        return None
    is_shaky = _are_shaky(contours, shake)
    mixed = Lines.joined(replace(lines, xy=lines.xy + move).take(is_shaky), contours.take(~is_shaky))
    return mixed.take(np.argsort(np.argsort(~is_shaky, kind="stable")))


def _likeness(lines: Lines, move: Floats) -> float:
    """Return the correlation between the moves of contours and those of their neighbours."""
    own = lines.segments[:: len(lines.xy) // STRETCHES + 1]
    smooth = lines.xy + move
    across = quarter_turned(unit(smooth[own + 1] - smooth[own])) * typical_spacing(lines)
    other = KDTree(smooth, balanced_tree=False).query(smooth[own] + across)[1]
    one, two = (move[each[lines.z[own] != lines.z[other]]] for each in (own, other))
    return float(dot(one, two).sum() / (np.linalg.norm(one) * np.linalg.norm(two) or 1))


def _usual_straying(lines: Lines, step: float) -> float:
    room = np.cumsum((lines.lengths - 4 * step).clip(0))
    along = np.linspace(0, room[-1], STRETCHES, endpoint=False)
    line = np.searchsorted(room, along, "right")
    return float(np.median(_straying(lines, line, room[line] - along, step)) / MEDIAN_OF_NORMAL)


def _straying(lines: Lines, line: Integers, start: Floats, step: Floats | float) -> Floats:
    """Return how far some stretches stray from a cubic, at five places `step` apart."""
    places = np.array([lines.at(line, start + count * step).xy for count in range(5)])
    across = cross(unit(places[3] - places[1]), np.tensordot(FOURTH_DIFFERENCE, places, 1))
    return np.abs(across) / np.linalg.norm(FOURTH_DIFFERENCE)


def _are_shaky(lines: Lines, shake: Shake) -> Mask:
    """Tell the lines that show a shake from those of a steadier hand, as a map may mix its sources."""
    line, share = np.arange(len(lines)).repeat(TRIES), np.resize(np.linspace(0, 1, TRIES), TRIES * len(lines))
    step = np.minimum(shake.grain, lines.lengths / 4)[line]
    straying = _straying(lines, line, share * (lines.lengths[line] - 4 * step), step)
    return straying.reshape(-1, TRIES).mean(axis=1) > STEADY * shake.size * step[::TRIES] / shake.grain
