"""Grid lines and frames: dead straight, unbroken, and met by other lines, as no contour is. On one tile."""

from __future__ import annotations

import numpy as np

from ...core.arrays import Floats, Integers, cross, dot, quarter_turned, unit
from ...core.shapes import Lines

ANGLES = 720  # in half a turn
TRIED = np.arange(-10, 11)  # of those, round each vertex's own direction
LEAST_VOTES = 8  # vertices in line, of which one in three votes
MOST_LINES = 40  # tried on a tile
SHORTEST = 150  # a contour may well be straight for less
UNBROKEN = 0.3  # of the usual darkness
BESIDE = 1.8  # how far from its middle a ruled line's ink draws a stroke aside
# How many lines must meet it, and what share of the ink within what distance must not run with it:
IF_UPRIGHT, IF_SLANTING = (3, 0.25, 8.0), (8, 0.65, 60.0)
UPRIGHT = 0.06  # radians; a straight line that slants more may be a fault
MET_EVERY = 100.0  # a contour is met less often than this, by roads and the grid


def find_ruled(lines: Lines, ink: Floats, keeps_slanting: bool) -> tuple[Integers, Lines]:
    """Number the ruled lines from 1. Return the one that each vertex of a tile is on, or 0; and the frames."""
    ruled, frames, vertex = np.zeros(len(lines.xy), np.int64), [], np.arange(len(lines.xy))
    ahead, behind = np.minimum(vertex + 5, lines.last[lines.owner]), np.maximum(vertex - 5, lines.first[lines.owner])
    course = unit(lines.xy[ahead] - lines.xy[behind])
    for angle, offset in _straight_lines(lines.xy[::3], course[::3], ink) if len(lines) else ():
        along = np.array([np.cos(angle), np.sin(angle)])
        is_upright, stretches = np.abs(along).min() < UPRIGHT, _inked_stretches(ink, along, offset)
        if not len(stretches) or (keeps_slanting and not is_upright):
            continue
        least_meetings, least_across, reach = IF_UPRIGHT if is_upright else IF_SLANTING
        aside = cross(along, lines.xy) - offset
        near = np.flatnonzero(np.abs(aside) < reach)
        place, aside, is_across = dot(along, lines.xy[near]), aside[near], np.abs(cross(along, course[near])) > 0.4
        for start, stop in stretches:
            is_beside = (place > start - 2) & (place < stop + 2)
            met = (place[is_beside & is_across & (np.abs(aside - side) < 0.75)] for side in (-7, 7))
            meetings = [len(np.unique(places // 30)) for places in met]
            is_met = sum(meetings) >= max(least_meetings, (stop - start) / MET_EVERY)
            if is_met and is_across[is_beside & (np.abs(aside) > 3)].mean() > least_across:
                ruled[near[is_beside & (np.abs(aside) < BESIDE)]] = ruled.max() + 1
                if min(meetings) == 0 and _is_frame(ink, along, offset, start, stop):
                    frames.append(np.outer([start, stop], along) + offset * quarter_turned(along))
    return ruled, Lines.of(frames)


def _is_frame(ink: Floats, along: Floats, offset: float, start: float, stop: float) -> bool:
    """Return whether a stretch of line has bare paper all along one side."""
    place = np.arange(start + 12, stop - 12)
    sides = (_sampled(ink, along, offset + side, place) for side in (-7, 7))
    return any(np.mean(side < UNBROKEN) > 0.97 for side in sides)


def _sampled(ink: Floats, along: Floats, offset: float, place: Floats) -> Floats:
    """Return the ink at some places on a line, and NaN beyond the tile."""
    column, row = np.rint(np.outer(along, place) + offset * quarter_turned(along)[:, None]).astype(np.int64)
    is_inside = (row >= 0) & (row < ink.shape[0]) & (column >= 0) & (column < ink.shape[1])
    return np.where(is_inside, ink.take(row * ink.shape[1] + column, mode="clip"), np.nan)


def _straight_lines(xy: Floats, course: Floats, ink: Floats) -> list[tuple[float, float]]:
    """Return the direction and the offset of the lines that most vertices lie along: the Hough transform."""
    directions, reach = np.arange(ANGLES) * np.pi / ANGLES, int(np.hypot(*ink.shape)) + 2
    own = np.rint(np.arctan2(course[:, 1], course[:, 0]) * ANGLES / np.pi).astype(np.int64)
    angle = (own[:, None] + TRIED) % ANGLES
    offset = np.cos(directions)[angle] * xy[:, 1:] - np.sin(directions)[angle] * xy[:, :1] + reach
    bins = angle * 2 * reach + offset.astype(np.int64)
    votes = np.bincount(bins.ravel())[bins]
    # Each vertex then backs only its best line, so that one line gives one peak.
    peaks, backers = np.unique(bins[np.arange(len(bins)), votes.argmax(axis=1)], return_counts=True)
    peaks = peaks[np.argsort(-backers, kind="stable")[: min(MOST_LINES, np.sum(backers >= LEAST_VOTES))]]
    return list(zip(directions[peaks // (2 * reach)], peaks % (2 * reach) - reach + 0.5))


def _inked_stretches(ink: Floats, along: Floats, offset: float) -> Floats:
    """Return where each long and unbroken stretch of ink on a line starts and stops."""
    place = np.arange(-(reach := sum(ink.shape)), reach, 2.0)
    is_inked = _sampled(ink, along, offset, place) > UNBROKEN
    stretches = place[np.flatnonzero(np.diff(is_inked))].reshape(-1, 2)
    return stretches[stretches[:, 1] - stretches[:, 0] >= SHORTEST]
