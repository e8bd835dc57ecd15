"""The nearest data to each node by the shortest path round the walls, and the nearest of another height."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Integers
from ..grid import Window
from ..progress import Progress
from ..shapes import Lines
from .growth import NODES_AT_ONCE, STEPS, Growth, Paths
from .scene import Scene
from .seeds import seeds_and_exits
from .sight import as_complex

MARGIN = 48  # cells round a window that are grown at its own pixel size; data beyond are seen more coarsely
COARSENING = 4  # from one lattice to the next wider one; more is quicker, but rougher at the margin
EXACT_WITHIN = 8.0  # cells; further off, measuring to a crossing and not to the line itself is out by under 1 %
LONGEST_WALK = 32  # segments tried along a contour in search of its closest place
PATHS_AT_ONCE = 1 << 20  # bounds the wait for Cancel


@dataclass(frozen=True)
class Nearest:
    """One growth for the nearest data, or two, over a window that holds the raster."""

    scene: Scene
    window: Window
    growths: list[Growth]

    def strips(self, progress: Progress) -> Iterator[tuple[Window, list[tuple[Floats, Floats]]]]:
        """Yield strips of the raster, with each growth's heights and ground distances. Unreached is NaN at infinity."""
        heights, cell = _heights(self.scene), cell_shape(self.scene)
        contours = _Contours(self.scene.contours, cell)

        def measure(strip: Window) -> tuple[Window, list[tuple[Floats, Floats]]]:
            row, column = np.mgrid[strip.top : strip.bottom, strip.left : strip.right]
            place = (column * cell[0] + row * (cell[1] * 1j)).ravel()
            node = ((row - self.window.top) * self.window.shape[1] + (column - self.window.left)).ravel()
            found = []
            for growth in self.growths:
                paths = growth.paths(node)
                distance = contours.sharpened(paths, place) * min(self.scene.grid.cell_size)
                found.append((heights[paths.source].reshape(strip.shape), distance.reshape(strip.shape)))
            return strip, found

        return progress.map(measure, self.scene.grid.window.strips(NODES_AT_ONCE))


def find_nearest(scene: Scene, progress: Progress, two_heights: bool) -> Nearest:
    """Grow from the data. For two heights, growth also stops at contours."""
    return _find(scene, scene.grid.window, progress, two_heights)


def cell_shape(scene: Scene) -> tuple[float, float]:
    """Return a cell's width and height on the ground, in units of the shorter."""
    width, height = scene.grid.cell_size
    return float(width / min(width, height)), float(height / min(width, height))


def _find(scene: Scene, wanted: Window, progress: Progress, two_heights: bool) -> Nearest:
    # A pixel's outer half lies beyond the last node, and may hold data.
    whole, outside = scene.domain.grown(1), None
    window = wanted.grown(MARGIN).clipped(whole)
    if window != whole:
        coarse = _coarser(window)
        window = Window(
            *(side * COARSENING for side in coarse[:2]), *((side - 1) * COARSENING + 1 for side in coarse[2:])
        )
        outside = _find(_shrunk(scene), coarse, progress.part(0, 0.1), two_heights)
        progress = progress.part(0.1, 1)

    cell = cell_shape(scene)
    seeds, exits = seeds_and_exits(scene, window, cell, two_heights, progress.part(0, 0.2))
    if outside:
        seeds += _from_outside(outside, window, exits, cell)
    first = Growth(exits, cell)
    for paths in _in_batches(seeds, progress):
        first.offer(paths)
    first.grow(progress.part(0.2, 0.6 if two_heights else 1))
    if not two_heights:
        return Nearest(scene, window, [first])
    second = _second_growth(first, exits, seeds, scene, progress)
    second.grow(progress.part(0.6, 1))
    return Nearest(scene, window, [first, second])


def _second_growth(first: Growth, exits: Integers, seeds: list[Paths], scene: Scene, progress: Progress) -> Growth:
    """Start each height's paths into the ground where another height is the nearest."""
    heights = _heights(scene)
    nearest = heights.astype(np.float32)[first.source]
    second = Growth(exits.copy(), cell_shape(scene))
    for paths in _in_batches(seeds, progress):
        second.offer(paths.take(np.flatnonzero(heights[paths.source].astype(np.float32) != nearest[paths.node])))
    is_reached = first.source >= 0
    for bit, shift in enumerate(first.shifts):
        progress.check()
        border = np.flatnonzero((first.exits & (1 << bit) != 0) & (nearest != np.roll(nearest, -shift)) & is_reached)
        second.exits[border] ^= 1 << bit
        second.offer(first.stepped(border, bit))
    return second


def _in_batches(seeds: list[Paths], progress: Progress) -> Iterator[Paths]:
    for paths in seeds:
        for start in range(0, len(paths.node), PATHS_AT_ONCE):
            progress.check()
            yield Paths(*(values[start : start + PATHS_AT_ONCE] for values in paths))


def _heights(scene: Scene) -> Floats:
    """Return each source's height, with NaN last for the nodes that have no source."""
    return np.concatenate([scene.contours.z, scene.points.z, [np.nan]])


def _coarser(window: Window) -> Window:
    """Return the nodes of the next coarser lattice that enclose a window."""
    top, left, bottom, right = window
    return Window(top // COARSENING, left // COARSENING, (bottom - 2) // COARSENING + 2, (right - 2) // COARSENING + 2)


def _shrunk(scene: Scene) -> Scene:
    contours, walls = (replace(lines, xy=lines.xy / COARSENING) for lines in (scene.contours, scene.walls))
    points = replace(scene.points, xy=scene.points.xy / COARSENING)
    return replace(scene, domain=_coarser(scene.domain), contours=contours, points=points, walls=walls)


def _from_outside(outside: Nearest, window: Window, exits: Integers, cell: tuple[float, float]) -> list[Paths]:
    """Hand the coarser lattice's paths to the nodes on a window's edges, along open links."""
    rows, columns = window.shape
    top, left = np.arange(0, columns, COARSENING), np.arange(0, rows, COARSENING) * columns
    along_rows, along_columns = np.append(top, top + (rows - 1) * columns), np.append(left, left + columns - 1)
    seeds = []
    for bit, (x, y) in enumerate(STEPS[:4]):
        shared = along_rows if x else along_columns
        row, column = (shared // columns + window.top) // COARSENING, (shared % columns + window.left) // COARSENING
        inside = outside.window.covers(np.column_stack([column, row]))
        coarse = ((row - outside.window.top) * outside.window.shape[1] + column - outside.window.left)[inside]
        for growth in outside.growths:
            _, source, leg, distance = growth.paths(coarse)
            paths = Paths(shared[inside], source, leg * COARSENING, distance * COARSENING).take(source >= 0)
            for _ in range(COARSENING):
                seeds.append(paths)
                node, source, leg, distance = paths.take(exits.ravel()[paths.node] & (1 << bit) != 0)
                moved = leg + complex(x * cell[0], y * cell[1])
                paths = Paths(node + (y * columns + x), source, moved, distance + np.abs(moved) - np.abs(leg))
    return seeds


class _Contours:
    """The contours' segments on the ground, for measuring to the line itself."""

    def __init__(self, contours: Lines, cell: tuple[float, float]) -> None:
        self._starts = as_complex(contours.xy * cell)
        self._courses = np.diff(self._starts, append=0).astype(np.complex64)
        self._is_segment = np.ones(len(contours.xy), bool)
        self._is_segment[contours.last] = False

    def sharpened(self, paths: Paths, place: np.ndarray) -> Floats:
        """Return the paths' lengths, after sliding the start of each short, straight one along its contour."""
        distance = paths.distance.copy()
        is_straight = distance < np.minimum(np.abs(paths.leg) + 0.01, EXACT_WITHIN)
        which = np.flatnonzero(is_straight & (paths.source < len(self._starts)))
        segment, heading = paths.source[which].astype(np.int64), None
        for _ in range(LONGEST_WALK):
            apart, course = (place[which] - self._starts[segment]).astype(np.complex64), self._courses[segment]
            along, square = (apart * course.conj()).real, np.abs(course) ** 2
            gap = np.abs(apart - course * np.clip(along / np.maximum(square, 1e-20), 0, 1))
            distance[which] = np.minimum(distance[which], gap)
            onward = (along >= square).astype(np.int8) - (along < 0)
            heading = onward if heading is None else heading * ((onward == heading) | (square == 0))
            segment += heading
            walks = np.flatnonzero((heading != 0) & self._is_segment[segment])
            which, segment, heading = which[walks], segment[walks], heading[walks]
            if not len(which):
                break
        return distance
