"""A scan, read a tile at a time at the size that suits its lines."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import Floats
from ...core.grid import Window
from ...core.messages import FaultGridError


@dataclass(frozen=True)
class Scan:
    """A picture, and how it is scaled to working pixels, in which its usual line is two to four wide."""

    bands: np.ndarray  # (1 or 3, rows, columns) bytes
    shrink: int = 1  # each square of this many pixels is read as one
    zoom: int = 1  # or each pixel is split in two each way, once it is read
    is_negative: bool = False

    @classmethod
    def of(cls, pixels: ArrayLike) -> Scan:
        """Wrap an array of (rows, columns) greys or (rows, columns, 3) colours, from 0 to 255."""
        array = np.asarray(pixels)
        if array.ndim < 2 or array.shape[2:] not in ((), (3,)) or array.dtype not in (np.uint8, bool):
            raise FaultGridError(
                "Give the scan as bytes with the shape (rows, columns) or (rows, columns, 3), and not as "
                f"{array.dtype} with the shape {array.shape}."
            )
        return cls(np.moveaxis(np.atleast_3d(array * np.uint8(255) if array.dtype == bool else array), 2, 0))

    @property
    def window(self) -> Window:
        """All the pixels, as they are read."""
        return Window(0, 0, self.bands.shape[1] // self.shrink, self.bands.shape[2] // self.shrink)

    def tiles(self, side: int) -> list[Window]:
        """Split into nearly equal parts, each at most so many working pixels wide and high."""
        tops, lefts = (
            np.linspace(0, size, -(-size * self.zoom // side) + 1).astype(np.int64).tolist()
            for size in self.window.shape
        )
        return [Window(top, left, bottom, right) for top, bottom in pairwise(tops) for left, right in pairwise(lefts)]

    def read(self, part: Window) -> np.ndarray:
        """Return a window's (1 or 3, rows, columns) bytes, with dark lines on light paper."""
        top, left, bottom, right = (self.shrink * edge for edge in part)
        pixels = np.ascontiguousarray(self.bands[:, top:bottom, left:right])
        if self.shrink > 1:
            total = np.zeros((len(pixels), *part.shape), np.uint32)
            for row, column in np.ndindex(self.shrink, self.shrink):
                total += pixels[:, row :: self.shrink, column :: self.shrink]
            pixels = (total // self.shrink**2).astype(np.uint8)
        return 255 - pixels if self.is_negative else pixels

    def to_working(self, cells: Floats) -> Floats:
        """Convert the picture's cell units to working pixels."""
        return (cells + 0.5) * (self.zoom / self.shrink) - 0.5

    def to_cells(self, xy: Floats) -> Floats:
        """Convert working pixels to the picture's cell units."""
        return (xy + 0.5) * (self.shrink / self.zoom) - 0.5
