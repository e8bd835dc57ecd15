"""Which unit touches which across a fault, and over what area.

The n horizons that a fault cuts bound n + 1 units: unit 0 lies above the first, and unit n below the last.
"""

from __future__ import annotations

from itertools import pairwise, product

import numpy as np

from ..core.arrays import Floats
from .fault_matching import Stack
from .throw import FaultThrow

GENTLEST_DIP = 10.0  # degrees; a flatter fit comes from horizons that nearly touch, and would swell the area
LEAST_SHARE = 1e-6  # of a fault's contact area; less is rounding


def unit_names(stack: Stack, fault: FaultThrow) -> list[str]:
    """Name the units after the horizons that bound them."""
    names = [stack.horizons[profile.horizon].name for profile in fault.profiles]
    return [f"above {names[0]}", *(f"{top} to {base}" for top, base in pairwise(names)), f"below {names[-1]}"]


def unit_bounds(fault: FaultThrow) -> Floats:
    """Return the (ribs, horizons + 2, 2) tops and bases of the units on each side, within the fault's outline.

    None is above the one before: where horizons cross, a unit is absent.
    """
    heights = _in_order(fault.heights)
    edges = heights.copy()
    for side, way in product((0, 1), (slice(None), slice(None, None, -1))):
        _carry_on(heights[way, :, side], edges[way, :, side], fault.along[way])
    top, bottom = (bound.reduce(edges, axis=(1, 2), keepdims=True) for bound in (np.fmax, np.fmin))
    inner = _in_order(heights).clip(bottom, top)
    return np.concatenate([top.repeat(2, axis=2), inner, bottom.repeat(2, axis=2)], axis=1)


def _in_order(heights: Floats) -> Floats:
    return np.where(np.isnan(heights), np.nan, np.fmin.accumulate(heights, axis=1))


def _carry_on(heights: Floats, edges: Floats, along: Floats) -> None:
    """Continue each short cutoff parallel to the nearest longer one, and run the fault's edge from tip to tip."""
    ends = len(along) - 1 - np.isnan(heights[::-1]).argmin(axis=0)
    for short in np.argsort(-ends):
        end = ends[short]
        longer = np.flatnonzero((ends > end) & ~np.isnan(heights[end]))
        if len(longer):
            beside = longer[np.abs(longer - short).argmin()]
            apart, rest = heights[end, short] - heights[end, beside], slice(end + 1, ends[beside] + 1)
            heights[end + 1 :, short] = heights[end + 1 :, beside] + apart
            fade = (along[ends[beside]] - along[rest]) / (along[ends[beside]] - along[end])
            edges[rest, short] = heights[rest, beside] + fade * apart


def contact_areas(fault: FaultThrow) -> Floats:
    """Return the true area over which each left unit touches each right one, between the outermost cutoffs."""
    bounds = unit_bounds(fault)
    left, right = bounds[..., 0], bounds[..., 1]
    slant = 1 / np.sin(np.radians(np.maximum(np.nan_to_num(fault.dip, nan=90), GENTLEST_DIP)))
    areas = np.empty((left.shape[1] - 1,) * 2)
    for row in range(len(areas)):
        top, base = np.minimum(left[:, row, None], right[:, :-1]), np.maximum(left[:, row + 1, None], right[:, 1:])
        contact = np.maximum(top - base, 0) * slant[:, None]
        areas[row] = np.nansum((contact[:-1] + contact[1:]) / 2 * np.diff(fault.along)[:, None], axis=0)
    areas[areas < LEAST_SHARE * areas.sum()] = 0
    return areas


def juxtaposition_table(stack: Stack, faults: list[FaultThrow]) -> dict[str, np.ndarray]:
    """Return a row for each pair of units that touch across a fault that cuts several horizons."""
    rows = []
    for fault in faults:
        if len(fault.profiles) > 1:
            names, areas = unit_names(stack, fault), contact_areas(fault)
            rows += [
                (fault.fault, names[left], names[right], areas[left, right], fault.part)
                for left, right in np.argwhere(areas > 0)
            ]
    kinds = {"fault": object, "left_unit": object, "right_unit": object, "area": float, "part": int}
    columns = np.array(rows, object).reshape(-1, len(kinds)).T
    return {name: column.astype(kind) for (name, kind), column in zip(kinds.items(), columns)}
