"""The wedges against dipping faults, for a bed that is known by its top and its thickness. In cell units.

The fault carries on down through the bed at the dip of the top's scarp. So the footwall runs on past its cutoff, and
the hanging wall falls short of its own, each by a wedge.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, Integers, Mask, cross, dot, length, unit
from ..horizon import Horizon
from ..juxtaposition import GENTLEST_DIP
from .edges import Edges

SLICES = 8  # upright pieces in a wedge; they matter only where a level or a boundary cuts it


class Wedges(NamedTuple):
    """Upright pieces. Those that are taken from the hanging wall have a weight below 0."""

    cells: Floats
    row: Integers
    side: Integers
    roof: Floats
    floor: Floats
    weight: Floats
    in_gap: Mask


def wedges(top: Horizon, edges: Edges, thickness_at: Callable[[Floats], Floats]) -> Wedges:
    """Return the wedges along every stretch of cutoff that has another beside it."""
    is_usable = edges.is_measured & ~np.isnan(edges.z).any(axis=1, keepdims=True)
    is_usable &= (length(edges.cells[:, 0] - edges.cells[:, 1]) > 1e-6)[:, None]
    row, side = np.nonzero(is_usable[:-1] & is_usable[1:] & (np.diff(edges.cut) == 0)[:, None])
    places, heights = ((values[row] + values[row + 1]) / 2 for values in (edges.cells, edges.z))
    own, higher = np.arange(len(row)), heights.argmax(axis=1)
    step = places[own, 1 - higher] - places[own, higher]
    down_dip, fall = unit(step), np.ptp(heights, axis=1) / np.maximum(length(step), 1e-6)
    eyes, rise = edges.viewpoints[row, side], np.zeros(len(row))
    for number, sheet in enumerate((top.from_above, top.from_below)):
        is_on = edges.sheet[row, side] == number
        rise[is_on] = np.nan_to_num(dot(sheet.planes_at(eyes[is_on]).gradient, down_dip[is_on]))
    thickness = np.fmax(thickness_at(eyes), 0)
    is_steep = fall + rise > np.tan(np.radians(GENTLEST_DIP)) * length(down_dip * top.grid.cell_size)
    is_steep &= top.grid.window.covers(np.rint(places[own, side]))
    width = thickness * is_steep / np.where(is_steep, fall + rise, 1)
    is_reverse = edges.sheet[row].any(axis=1)
    is_footwall = np.where(is_reverse, edges.sheet[row, side] == 1, side == higher)
    area = np.abs(cross(edges.cells[row + 1, side] - edges.cells[row, side], down_dip)) * width
    wedge = np.flatnonzero(width).repeat(SLICES)
    run = width[wedge] * (np.arange(len(wedge)) % SLICES + 0.5) / SLICES
    z = heights[wedge, side[wedge]]
    return Wedges(
        places[wedge, side[wedge]] + run[:, None] * down_dip[wedge],
        row[wedge],
        side[wedge],
        z - fall[wedge] * run,
        z + rise[wedge] * run - thickness[wedge],
        (np.where(is_footwall, area, -area) / SLICES)[wedge],
        (is_footwall & ~is_reverse)[wedge] & (run < length(step)[wedge]),
    )
