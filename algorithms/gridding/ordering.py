"""Finding where horizons cross within a fault block, and moving them apart. "Over" means having greater values."""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy import ndimage

from ..arrays import Floats, Mask
from ..errors import counted, place
from ..grid import Window
from ..progress import Progress
from .member import Member
from .swept import carried, swept_ground

EASING = 6  # cells each way from a pinch-out over which its crease is rounded; more would move more sound ground
ON_A_DATUM = 1.0  # cells
NODES_SAMPLED = 100_000


def thickness(over: Member, under: Member) -> Floats:
    """Return the vertical distance between two horizons; NaN where a fault lies between them."""
    apart = over.heights - under.heights
    apart[_swept(over, under)] = np.nan
    return apart


def keep_in_order(members: list[Member], least: float, progress: Progress, *, may_move: bool) -> None:
    """Report where horizons, listed from the greatest values down, are under `least` apart, and part them in place."""
    pairs = combinations(range(len(members)), 2)
    faulty = [pair for pair in pairs if _report(*(members[each] for each in pair), least, progress, may_move=may_move)]
    if not (may_move and (faulty or least)):
        return
    # A float32 rounds by up to half a step, so each unit gets a whole step more than it needs.
    step = np.spacing(np.float32(max(np.nanmax(np.abs(each.heights)) for each in members) + least * len(members)))
    ranked = sorted(range(len(members)), key=lambda number: -len(members[number].evidence))
    turns = [(better, worse) for turn, worse in enumerate(ranked) for better in ranked[:turn]]

    def room(one: int, other: int) -> np.float32:
        units = abs(one - other)
        return np.float32(units * least + (2 * units - 1) * step if least else 0)

    for number, (better, worse) in enumerate(turns):
        if (min(better, worse), max(better, worse)) in faulty:
            part = progress.part(number / len(turns), (number + 1) / len(turns))
            _part(members[better], members[worse], np.sign(worse - better), room(better, worse), part)
    # Parting one pair may have brought another together. This pass leaves none so.
    for better, worse in turns:
        progress.check()
        _hold_back(members[worse], members[better], np.sign(worse - better), room(better, worse))


def _swept(one: Member, other: Member) -> Mask:
    every = one.heights.size // NODES_SAMPLED + 1
    apart = np.abs(one.heights.ravel()[::every] - other.heights.ravel()[::every])
    separation = float(np.percentile(np.nan_to_num(apart), 95))
    return swept_ground(one.contour_map.faults, other.contour_map.faults, one.surface.grid, separation)


def _report(over: Member, under: Member, least: float, progress: Progress, *, may_move: bool) -> bool:
    """Tell the user, and return, whether two horizons are too close anywhere."""
    if not np.any(over.heights - under.heights < least):
        return False
    apart = thickness(over, under)
    if not np.any(apart < least):
        return False
    row, column = np.unravel_index(np.nanargmin(apart), apart.shape)
    where, closest = place(over.surface.grid.to_map(np.array([column, row]))), apart[row, column]
    outcome = "They have been moved into order." if may_move else "They are left so."
    if closest < 0:
        progress.warn(
            f"{over.name} and {under.name} cross in {counted(int(np.sum(apart < 0)), 'pixel')}, by up to "
            f"{-closest:.3g} at {where}. {outcome}"
        )
    else:
        progress.info(
            f"{over.name} and {under.name} are closer than the minimum thickness in "
            f"{counted(int(np.sum(apart < least)), 'pixel')}, down to {closest:.3g} at {where}. {outcome}"
        )
    return True


def _part(better: Member, worse: Member, side: int, room: np.float32, progress: Progress) -> None:
    """Share out the overlap of two horizons. `side` is 1 if the better-mapped one is over the other, or else -1."""
    swept = _swept(better, worse)
    spare = (better.heights - worse.heights) * np.float32(side) - room
    is_blind = swept | np.isnan(spare)
    spare[is_blind] = np.nan
    is_short, whole = spare < 0, better.surface.grid.window
    if not is_short.any():
        return
    rows, columns = (np.flatnonzero(is_short.any(axis=axis)) for axis in (1, 0))
    window = Window(rows[0], columns[0], rows[-1] + 1, columns[-1] + 1).grown(3 * EASING).clipped(whole)
    inside = window.within(whole)
    to_better, to_worse = better.evidence.distances(window), worse.evidence.distances(window)
    overlap = _eased(spare[inside], np.clip(to_worse / EASING, 0, 1))
    # Against contours, the better-mapped horizon yields only beyond its own, or it would ripple between them.
    doubt = np.maximum(to_better - ON_A_DATUM - better.evidence.spacing * bool(worse.evidence.spacing), 0) ** 2
    share = doubt / (doubt + np.maximum(to_worse - ON_A_DATUM, 0) ** 2 + 1e-3)
    grid = better.surface.grid
    west, north = grid.to_map(window.origin - 0.5)
    part = replace(grid, west=west, north=north, rows=window.shape[0], columns=window.shape[1])
    for member, portion in ((better, share), (worse, share - 1)):
        shift = (side * overlap * portion).astype(np.float32)
        # Where the two cannot be compared, the shift runs on within each block, so that it leaves no step.
        gaps = is_blind[inside] & ~np.isnan(member.heights[inside])
        if gaps.any() and np.nan_to_num(shift).any():
            shift = carried(shift, gaps, member.contour_map.faults, part, 1, progress)
        member.heights[inside] += np.nan_to_num(shift)
        progress.check()


def _eased(spare: Floats, freedom: Floats) -> Floats:
    """Return how far two horizons must part, with the crease where they meet rounded by a parabola."""
    deepest = ndimage.uniform_filter(ndimage.maximum_filter(np.fmax(-spare, 0), 4 * EASING + 1), EASING + 1)
    band = np.minimum(deepest, EASING * _slope(spare)) * freedom
    within = np.maximum(band - np.abs(spare), 0)
    return np.maximum(-spare, 0) + within**2 / np.maximum(4 * band, 1e-12)


def _slope(values: Floats) -> Floats:
    """Return the change per cell, from the gentler side of each node, so that a step at a fault does not count."""
    squares = np.zeros(values.shape, np.float32)
    for axis in (0, 1):
        behind, ahead = (np.abs(np.diff(values, axis=axis, **{end: np.nan})) for end in ("prepend", "append"))
        squares += np.nan_to_num(np.fmin(behind, ahead)) ** 2
    return np.sqrt(squares)


def _hold_back(worse: Member, better: Member, side: int, room: np.float32) -> None:
    limit = better.heights - np.float32(side) * room
    is_past = worse.heights > limit if side > 0 else worse.heights < limit
    if is_past.any():
        np.copyto(worse.heights, limit, where=is_past & ~_swept(better, worse))
