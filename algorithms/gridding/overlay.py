"""Putting the two sheets of a map with reverse faults together, so that neither has a seam where it leaves an overlap.

Ground in front of the upper sheet's edge runs on beneath it, so it takes the heights that the lower map gives.
"""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Floats, Integers
from ..faults.overlaps import Overlaps
from ..geometry.polygons import Cover
from ..grid import Grid, Window
from ..shapes import Lines

LEAST_REACH = 24.0  # cells over which the lower map hands back to the upper; a shorter way would show as a kink
REACH_SHARE = 1 / 32  # of the raster's side, if that is more
BLOCK = 8  # cells; nodes are first looked at in squares of this side, as most are out of reach


class Overlay:
    """Where the lower map is needed, and how much of it each node takes."""

    def __init__(self, overlaps: Overlaps, hanging: Integers, boundary: Lines) -> None:
        self._grid = grid = overlaps.grid
        self._reach = max(LEAST_REACH, REACH_SHARE * np.sqrt(grid.window.size))
        (left, top), (right, bottom) = (
            bound(overlaps.rings.xy, axis=0).astype(np.int64).tolist() for bound in (np.min, np.max)
        )
        self.window = Window(top, left, bottom, right).grown(int(self._reach) + 2).clipped(grid.window)
        self._inside = Cover(overlaps.rings, grid.window)
        self._boundary = Cover(grid.in_cells(boundary), grid.window) if len(boundary) else None
        self._front, self._back = (KDTree(overlaps.edges(sides).resampled(1).xy) for sides in (hanging, -hanging))

    @property
    def grid(self) -> Grid:
        """The part of the raster for which the lower map is needed."""
        return self._grid.part(self.window)

    def join(self, strip: Window, upper: Floats, lower: Floats) -> Floats:
        """Blend the lower map's heights, on `grid`, into a strip of the upper's in place. Return its lower sheet."""
        beneath = np.full(strip.shape, np.nan, np.float32)
        part = strip.clipped(self.window)
        if part.size:
            above, below = upper[part.within(strip)], lower[part.within(self.window)]
            is_inside = self._inside.mask(part)
            is_wanted = is_inside & self._boundary.mask(part) if self._boundary else is_inside
            beneath[part.within(strip)][is_wanted] = below[is_wanted]
            row, column = np.nonzero(self._is_near(part) & ~is_inside & ~np.isnan(below))
            shares = self._shares(np.column_stack([column, row]) + part.origin)
            above[row, column] += shares * (below[row, column] - above[row, column])
        return beneath

    def _is_near(self, part: Window) -> np.ndarray:
        rows, columns = (np.arange(side) // BLOCK for side in part.shape)
        blocks = np.stack(np.meshgrid(np.arange(columns[-1] + 1), np.arange(rows[-1] + 1)), axis=-1)
        distance = self._front.query((blocks + 0.5) * BLOCK + part.origin, distance_upper_bound=self._reach + BLOCK)[0]
        return np.isfinite(distance)[rows[:, None], columns]

    def _shares(self, nodes: Floats) -> Floats:
        """Return 1 at the upper sheet's edge, levelling off to 0 at the lower one's and at the end of the reach."""
        front, back = (edge.query(nodes)[0] for edge in (self._front, self._back))
        fade = np.cos(np.pi / 2 * np.minimum(front / self._reach, 1)) ** 2
        return fade * back**4 / (front**4 + back**4 + 1e-12)
