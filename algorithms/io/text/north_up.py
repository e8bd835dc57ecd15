"""From a file's nodes to a north-up raster."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...core.arrays import Floats
from ...core.grid import Grid, Window
from ...core.messages import FaultGridError
from ...core.progress import Progress
from .nodes import MOST_NODES, Lattice

CELLS_AT_ONCE = 1 << 20
SLACK = 0.01  # of a step: how far a node may move for the grid to count as square to the map


class NorthUp:
    """Nodes square to the map become pixel centres. Others are interpolated, to square pixels of the finer step."""

    def __init__(self, file_name: str, lattice: Lattice, values: Floats) -> None:
        self._lattice, self._values = lattice, values
        axes, steps = lattice.axes, np.abs(lattice.steps)
        sides = axes * [[lattice.columns - 1], [lattice.rows - 1]]
        corners = lattice.origin + np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) @ sides
        (west, south), (east, north) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
        self.is_resampled = bool(np.abs(sides).min(axis=1).max() > SLACK * steps.min())
        if self.is_resampled:
            width = height = float(steps.min())
            rows, columns = int((north - south) / height) + 1, int((east - west) / width) + 1
            if rows * columns > MOST_NODES:
                raise FaultGridError(
                    f"Turned north-up, {file_name} would have {columns:,} × {rows:,} pixels, over the limit of "
                    f"{MOST_NODES:,}. Export a coarser grid, or a part."
                )
        else:
            if abs(axes[0, 1]) > abs(axes[0, 0]):  # a quarter turn
                values, axes, steps = values.T, axes[::-1], steps[::-1]
            self._values = values[:: 1 if axes[1, 1] < 0 else -1, :: 1 if axes[0, 0] > 0 else -1]
            (rows, columns), (width, height) = values.shape, steps.tolist()
        self.grid = Grid(west - width / 2, north + height / 2, width, height, rows, columns)

    def strips(self, progress: Progress) -> Iterator[tuple[Window, Floats]]:
        """Yield the raster a few rows at a time."""
        windows = self.grid.window.strips(CELLS_AT_ONCE)
        return zip(windows, progress.map(self._read, windows))

    def _read(self, window: Window) -> Floats:
        if not self.is_resampled:
            return np.ascontiguousarray(self._values[window.top : window.bottom])
        from scipy.ndimage import affine_transform  # loading scipy takes longer than most imports

        to_nodes = np.linalg.inv(self._lattice.axes)
        matrix = np.diag([self.grid.pixel_width, -self.grid.pixel_height]) @ to_nodes
        offset = (self.grid.to_map(window.origin) - self._lattice.origin) @ to_nodes
        # A pixel beside a null node stays empty, so that a fault's gap is never bridged.
        return affine_transform(self._values, matrix.T[::-1, ::-1], offset[::-1], window.shape, order=1, cval=np.nan)
