"""A raster as it lies over the first horizon's grid, and which of its pixels are mapped."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np

from ...core.arrays import Floats, Integers, Mask
from ...core.shapes import Lines
from ...geometry.polygons import contains, nodes_within
from ..horizon import Horizon

DOT_SPACING = 0.5  # cells between the points that stand for a wall; it may clip a pixel's corner between two
AROUND = np.stack(np.meshgrid(np.arange(-2, 3), np.arange(-2, 3)), axis=-1).reshape(-1, 2)


def grown(mask: Mask, steps: int = 1) -> Mask:
    """Add the eight neighbours of each pixel, some times over."""
    mask = mask.copy()
    for _ in range(steps):
        for view in (mask, mask.T):
            view[1:] |= view[:-1]
            view[:-1] |= view[1:]
    return mask


def crossed_pixels(lines: Lines, shape: tuple[int, int]) -> Mask:
    """Return whether any of some lines in cell units crosses each pixel."""
    is_crossed, (column, row) = np.zeros(shape, bool), np.rint(lines.resampled(DOT_SPACING).xy).astype(np.int64).T
    is_inside = (column >= 0) & (column < shape[1]) & (row >= 0) & (row < shape[0])
    is_crossed[row[is_inside], column[is_inside]] = True
    return is_crossed


class Overlay:
    """A horizon or a thickness, on any grid. Its masks are on its own."""

    def __init__(self, horizon: Horizon, first: Horizon) -> None:
        self.horizon, self._first = horizon, first
        self.is_aligned = horizon is first or (horizon.grid == first.grid and horizon.to_model is first.to_model)

    def own_cells(self, cells: Floats) -> Floats:
        """Convert from the first horizon's cell units."""
        return cells if self.is_aligned else self.horizon.cells_at(self._first.place(cells))

    def on_first(self, own: Lines) -> Lines:
        """Convert lines to the first horizon's cell units."""
        return own if self.is_aligned else replace(own, xy=self._first.cells_at(self.horizon.place(own.xy)))

    @cached_property
    def in_gap(self) -> Mask:
        """Whether each node is in a fault zone."""
        return nodes_within(self.horizon.from_above.zones, self.horizon.grid.window)

    @cached_property
    def is_crossed(self) -> Mask:
        """Whether a wall crosses each pixel."""
        return crossed_pixels(self.horizon.barriers.lines, self.horizon.grid.window.shape)

    @cached_property
    def _is_by_wall(self) -> Mask:
        return grown(self.is_crossed)

    @cached_property
    def is_blanked(self) -> Mask:
        """The pixels that have no value because of a fault: those in its zone, or just beside it."""
        return np.isnan(self.horizon.heights) & (self.in_gap | self._is_by_wall)

    @cached_property
    def is_void(self) -> Mask:
        """The other pixels with no value."""
        return np.isnan(self.horizon.heights) & ~self.is_blanked

    def is_unmapped(self, own: Floats) -> Mask:
        """Return whether each point is in a void, or off the raster."""
        pixel, is_inside, _ = self._pixels(own)
        return self.is_void.ravel()[pixel] | ~is_inside

    def faces_void(self, on_wall: Floats) -> Mask:
        """Tell the places where a wall has no height for want of data, from those where another fault crowds it."""
        return self.is_unmapped(on_wall[:, None] + AROUND).any(axis=1) & ~np.isnan(on_wall[:, 0])

    def are_in_gap(self, own: Floats) -> Mask:
        """Return whether each point is in a fault zone. Away from the walls, it is if its node is."""
        pixel, is_inside, is_node = self._pixels(own)
        in_gap = self.in_gap.ravel()[pixel]
        if (is_doubtful := ~is_node & (self._is_by_wall.ravel()[pixel] | ~is_inside)).any():
            in_gap[is_doubtful] = contains(self.horizon.from_above.zones, own[is_doubtful])
        return in_gap

    def heights_at(self, own: Floats) -> Floats:
        """Read it from above, but not on into a void."""
        (pixel, _, is_node), above = self._pixels(own), self.horizon.from_above
        heights = np.where(is_node, above.clear_heights.ravel()[pixel], np.nan).astype(float)
        unread = np.flatnonzero(np.isnan(heights))
        unread = unread[~self.is_unmapped(own[unread])]
        heights[unread] = above.heights_at(own[unread])
        is_covered = ~np.isnan(above.heights.ravel()[pixel[unread]]) | self.in_gap.ravel()[pixel[unread]]
        if len(unread := unread[np.isnan(heights[unread]) & is_covered]):  # in a wedge too narrow to hold nodes
            heights[unread] = above.planes_at(own[unread]).height
        return heights

    def _pixels(self, own: Floats) -> tuple[Integers, Mask, Mask]:
        """Return each point's pixel, or 0; whether it is on the raster; and whether it is a node, and quick to read."""
        window, nodes = self.horizon.grid.window, np.rint(own)
        (x, y), is_inside = np.moveaxis(nodes, -1, 0), window.covers(nodes)
        pixel = np.where(is_inside, y * window.right + x, 0).astype(np.int64)
        return pixel, is_inside, is_inside & (x == own[..., 0]) & (y == own[..., 1])
