"""Small maps of planes and hills, as coordinate lists, on a square of side SIZE."""

from dataclasses import replace

import numpy as np

from ...algorithms.core.progress import Progress
from ...algorithms.core.shapes import Lines
from ...algorithms.framework.contouring import contour_horizon
from ...algorithms.framework.horizon import Horizon

SIZE = 200
EXTENT = f"0,{SIZE},0,{SIZE}"
SQUARE = np.array([(0, 0), (SIZE, 0), (SIZE, SIZE), (0, SIZE)], float)


class Plane:
    """z = height + east · x + north · y."""

    def __init__(self, height, east, north):
        self.height, self.gradient = height, np.array([east, north], float)

    def __call__(self, x, y):
        return self.height + self.gradient[0] * x + self.gradient[1] * y

    def contours(self, polygon=SQUARE, interval=10):
        """Return the two-vertex contours within a convex polygon, and their heights."""
        corners = np.asarray(polygon, float)
        z = self(*corners.T)
        following, z_following = np.roll(corners, -1, axis=0), np.roll(z, -1)
        lines, heights = [], []
        for level in np.arange(np.floor(z.min() / interval) + 1, np.ceil(z.max() / interval)) * interval:
            edges = (z <= level) != (z_following <= level)
            share = (level - z[edges]) / (z_following - z)[edges]
            lines.append(corners[edges] + share[:, None] * (following - corners)[edges])
            heights.append(float(level))
        return lines, heights


def side_of(fault, x, y):
    """Positive to the left of a straight line, in map units."""
    (x0, y0), (x1, y1) = fault
    return ((x1 - x0) * (y - y0) - (y1 - y0) * (x - x0)) / np.hypot(x1 - x0, y1 - y0)


def half(fault, sign, polygon=SQUARE, gap=0.0):
    """Return the part of a convex polygon more than `gap` to the left (sign 1) or right (-1) of a straight line."""
    polygon = np.asarray(polygon, float)
    distance = sign * side_of(fault, *polygon.T) - gap
    corners = []
    for here, there, near, far in zip(polygon, np.roll(polygon, -1, axis=0), distance, np.roll(distance, -1)):
        corners += [here] * bool(near >= 0)
        if near * far < 0:
            corners.append(here + near / (near - far) * (there - here))
    return np.array(corners)


def block_contours(*blocks):
    """Return the contours and heights of some planes, each paired with its convex polygon."""
    drawn = [plane.contours(polygon) for plane, polygon in blocks]
    return [line for lines, _ in drawn for line in lines], [height for _, heights in drawn for height in heights]


def two_blocks(fault, left, right, gap=0.0):
    """Return the contours and heights of a plane on each side of a straight fault."""
    return block_contours((left, half(fault, 1, gap=gap)), (right, half(fault, -1, gap=gap)))


def ring(radius, centre=(SIZE / 2, SIZE / 2), count=120):
    angle = np.linspace(0, 2 * np.pi, count + 1) % (2 * np.pi)
    return np.column_stack([np.cos(angle), np.sin(angle)]) * radius + centre


def densified(line, count=50):
    return np.linspace(line[0], line[-1], count)


def keep_vertices(lines, is_kept):
    """Rub out the other vertices, splitting lines there."""
    kept = np.flatnonzero(is_kept)
    starts = np.flatnonzero((np.diff(kept, prepend=-2) > 1) | (np.diff(lines.owner[kept], prepend=-1) > 0))
    pieces = Lines(lines.xy[kept], lines.z[kept], np.append(starts, len(kept)), np.arange(len(starts)))
    return pieces.take(pieces.counts > 1)


def contours_of(heights, grid, interval):
    """Contour a grid out to the edges of its pixels."""
    horizon = Horizon("ground", grid.part(grid.window.grown(1)), np.pad(heights, 1, "edge"))
    lines = contour_horizon(horizon, interval, 0, Progress())
    return replace(lines, xy=np.clip(lines.xy, grid.extent[:2], grid.extent[2:]))
