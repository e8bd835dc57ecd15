"""The last step of gridding: telling the kinds of ground apart, and blanking what is not surface."""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers, Mask
from ..contour_map import ContourMap
from ..errors import FaultGridError, counted, listing, place
from ..geometry.polygons import Cover
from ..grid import Grid, Window
from ..preparing.blocks import Blocks
from ..preparing.stranded import Strips
from ..progress import Progress


class Zone(IntEnum):
    """The kinds of ground."""

    UNDEFINED = 0
    SURFACE = 1
    FAULT = 2
    INFERRED = 3


class Strip(NamedTuple):
    """Whole rows of the result."""

    window: Window
    heights: Floats
    zones: Integers
    distance: Floats | None
    lower: Floats | None = None  # the lower sheet, if there are reverse faults


def classified(
    strips: Strips,
    contour_map: ContourMap,
    grid: Grid,
    blocks: Blocks,
    zones: Cover,
    to_data: Floats | None,
    max_distance: float | None,
    progress: Progress,
) -> Iterator[Strip]:
    """Blank what lies outside the boundary or too far from data, tell the zones apart, and report empty blocks."""
    boundary = Cover(grid.in_cells(contour_map.boundary), grid.window) if len(contour_map.boundary) else None
    kind_of_block = np.where(blocks.is_inferred, Zone.INFERRED, Zone.SURFACE).astype(np.uint8)
    empty_blocks: dict[int, str] = {}
    has_surface = False
    for window, heights in strips:
        is_wanted = np.ones(window.shape, bool) if boundary is None else boundary.mask(window)
        in_zone, is_blank, kinds = zones.mask(window), np.isnan(heights), blocks.paint(kind_of_block, window)
        _note_empty_blocks(empty_blocks, is_blank & is_wanted & ~in_zone, window, blocks, grid)
        reach = None if to_data is None else to_data[window.within(grid.window)]
        if reach is not None and max_distance is not None:
            is_wanted &= (reach <= max_distance) | in_zone
        heights[~is_wanted] = np.nan
        kinds *= is_wanted & ~is_blank
        has_surface = has_surface or bool(kinds.any())
        kinds[in_zone & is_wanted] = Zone.FAULT
        yield Strip(window, heights, kinds, reach)
    if not has_surface:
        raise FaultGridError(
            "No cell gets a height. Check that the extent, boundary and maximum distance reach the data."
        )
    if empty_blocks:
        count, where = counted(len(empty_blocks), "fault block"), listing(empty_blocks.values())
        progress.warn(
            f"Left {count} with no data as NoData, at {where}. To grid such a block, add a contour or a point to it, "
            "or state the throw of its fault."
        )


def _note_empty_blocks(notes: dict[int, str], is_empty: Mask, window: Window, blocks: Blocks, grid: Grid) -> None:
    starts_a_run = is_empty.copy()
    starts_a_run[:, 1:] &= ~is_empty[:, :-1]
    row, column = np.divmod(np.flatnonzero(starts_a_run), window.right)
    numbers, first = np.unique(blocks.at(column, row + window.top), return_index=True)
    for number, xy in zip(numbers.tolist(), grid.to_map(np.column_stack([column, row + window.top])[first])):
        notes.setdefault(number, place(xy))
