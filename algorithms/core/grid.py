"""Where a raster lies, and rectangles of its nodes.

A node is a pixel's centre. In cell units, node (row, column) lies at x = column, y = row, so y runs south.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple, TypeVar

import numpy as np

from .arrays import Floats, Integers, Mask
from .messages import FaultGridError
from .shapes import Lines, Points

Shapes = TypeVar("Shapes", Lines, Points)


class Extent(NamedTuple):
    """A rectangle in map units."""

    west: float
    south: float
    east: float
    north: float


class Window(NamedTuple):
    """The nodes in rows `top` to `bottom - 1` and columns `left` to `right - 1`, which may lie outside the raster."""

    top: int
    left: int
    bottom: int
    right: int

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return self.bottom - self.top, self.right - self.left

    @property
    def size(self) -> int:
        """The number of nodes."""
        return self.shape[0] * self.shape[1]

    @property
    def origin(self) -> Floats:
        """The x, y of the first node."""
        return np.array([self.left, self.top], float)

    def grown(self, margin: int) -> Window:
        """Return the window with a margin all round."""
        return Window(self.top - margin, self.left - margin, self.bottom + margin, self.right + margin)

    def clipped(self, other: Window) -> Window:
        """Return the part that is also in another window."""
        top, left = max(self.top, other.top), max(self.left, other.left)
        return Window(top, left, max(top, min(self.bottom, other.bottom)), max(left, min(self.right, other.right)))

    def within(self, outer: Window) -> tuple[slice, slice]:
        """Return the slices that pick this window from an array over a larger one."""
        rows = slice(self.top - outer.top, self.bottom - outer.top)
        return rows, slice(self.left - outer.left, self.right - outer.left)

    def seen_from(self, outer: Window) -> Window:
        """Return the window with rows and columns counted from another's first node."""
        return Window(self.top - outer.top, self.left - outer.left, self.bottom - outer.top, self.right - outer.left)

    def covers(self, xy: Floats | Integers) -> Mask:
        """Return whether each point lies among the nodes."""
        x, y = xy[..., 0], xy[..., 1]
        return (x >= self.left) & (x <= self.right - 1) & (y >= self.top) & (y <= self.bottom - 1)

    def strips(self, cells: int) -> list[Window]:
        """Split into runs of whole rows, each of about this many cells."""
        rows = max(1, cells // self.shape[1])
        tops = range(self.top, self.bottom, rows)
        return [Window(top, self.left, min(top + rows, self.bottom), self.right) for top in tops]


@dataclass(frozen=True)
class Grid:
    """A north-up raster's place on the map, from its top left corner. Values lie at the pixels' centres."""

    west: float
    north: float
    pixel_width: float
    pixel_height: float
    rows: int
    columns: int
    ground_scale: tuple[float, float] = (1.0, 1.0)  # ground length of a map unit along x and y: metres, for degrees

    def __post_init__(self) -> None:
        if not (
            0 < self.pixel_width < math.inf
            and 0 < self.pixel_height < math.inf
            and math.isfinite(self.west + self.north)
        ):
            raise FaultGridError(f"{self} needs a corner and pixel sizes that are numbers, and the sizes above 0.")

    @property
    def window(self) -> Window:
        """All the nodes."""
        return Window(0, 0, self.rows, self.columns)

    @property
    def extent(self) -> Extent:
        """The outer edges of the pixels."""
        south, east = self.north - self.rows * self.pixel_height, self.west + self.columns * self.pixel_width
        return Extent(self.west, south, east, self.north)

    @property
    def geotransform(self) -> tuple[float, ...]:
        """The six numbers by which GDAL places a raster."""
        return self.west, self.pixel_width, 0.0, self.north, 0.0, -self.pixel_height

    @property
    def cell_size(self) -> tuple[float, float]:
        """A pixel's width and height on the ground."""
        return self.pixel_width * self.ground_scale[0], self.pixel_height * self.ground_scale[1]

    @property
    def is_in_degrees(self) -> bool:
        """Whether the map is in longitude and latitude. No projection shrinks the ground so much."""
        return self.ground_scale[1] > 1e4

    @classmethod
    def around(cls, xy: Floats, pixel: float, margin: int = 0, ground_scale: tuple[float, float] = (1, 1)) -> Grid:
        """Return a grid of square pixels that covers some points, with a margin of pixels all round."""
        columns, rows = (np.ptp(xy, axis=0) // pixel + 1 + 2 * margin).astype(np.int64).tolist()
        west, north = float(xy[:, 0].min()) - margin * pixel, float(xy[:, 1].max()) + margin * pixel
        return cls(west, north, pixel, pixel, rows, columns, ground_scale)

    def part(self, window: Window) -> Grid:
        """Return the grid of a window's nodes."""
        west, north = self.to_map(window.origin - 0.5).tolist()
        return replace(self, west=west, north=north, rows=window.shape[0], columns=window.shape[1])

    def coarsened(self, factor: int) -> Grid:
        """Return a grid from the same corner, with pixels some times as wide and high, that covers this one."""
        width, height = self.pixel_width * factor, self.pixel_height * factor
        rows, columns = math.ceil(self.rows / factor), math.ceil(self.columns / factor)
        return replace(self, pixel_width=width, pixel_height=height, rows=rows, columns=columns)

    def to_cells(self, xy: Floats) -> Floats:
        """Convert map coordinates to cell units."""
        cells = np.empty(xy.shape)
        cells[..., 0] = (xy[..., 0] - self.west) / self.pixel_width - 0.5
        cells[..., 1] = (self.north - xy[..., 1]) / self.pixel_height - 0.5
        return cells

    def to_map(self, cells: Floats | Integers) -> Floats:
        """Convert cell units to map coordinates."""
        return (cells + 0.5) * (self.pixel_width, -self.pixel_height) + (self.west, self.north)

    def in_cells(self, shapes: Shapes) -> Shapes:
        """Convert lines or points from map coordinates to cell units."""
        return replace(shapes, xy=self.to_cells(shapes.xy))

    def on_map(self, shapes: Shapes) -> Shapes:
        """Convert lines or points from cell units to map coordinates."""
        return replace(shapes, xy=self.to_map(shapes.xy))


class Zone(IntEnum):
    """The kinds of ground that a pixel may be. The values are public: they fill the output ZONES."""

    UNDEFINED = 0
    SURFACE = 1
    FAULT = 2
    INFERRED = 3
    EXTRAPOLATED = 4


def metres_per_degree(latitude: float) -> tuple[float, float]:
    """Return the length of a degree of longitude and of latitude on the WGS 84 ellipsoid."""
    at_equator, eccentricity_squared = math.radians(6378137), 0.00669438
    flattening = 1 - eccentricity_squared * math.sin(math.radians(latitude)) ** 2
    east = at_equator * math.cos(math.radians(latitude)) / math.sqrt(flattening)
    return east, at_equator * (1 - eccentricity_squared) / flattening**1.5


def extent_of(xy: Floats) -> Extent:
    """Return the box round some points."""
    x, y = xy.T
    return Extent(float(x.min()), float(y.min()), float(x.max()), float(y.max()))
