"""The plan of the coarse-to-fine solve: its lattices, their tiles, and the effort spent on each."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ..grid import Window

COARSEST_NODES = 1500  # solved directly, at a cost that grows faster than the count
TILE_SIDE = 384  # larger tiles waste less on overlap; smaller ones stay in the processor's cache
# Conjugate-gradient iterations: at least this many on the finest lattice and twice as many on each coarser one,
# and more on any lattice small enough for them to be cheap.
FEWEST_ITERATIONS, MOST_ITERATIONS = 10, 300
ITERATIONS_AT_A_MILLION_NODES = 30
HELD_RIM = 2  # nodes; what a bending term reaches


@dataclass(frozen=True)
class Stage:
    """A lattice with a node every `step` cells, and the tiles of it that the raster depends on.

    Tiles are laid out on the whole lattice, so a part of the map comes out exactly as it does in the whole.
    """

    step: int
    whole: Window
    tile_rows: list[list[Window]]
    iterations: int
    overlap: int

    @property
    def solved(self) -> Window:
        """The nodes that the tiles cover."""
        first, last = self.tile_rows[0][0], self.tile_rows[-1][-1]
        return Window(first.top, first.left, last.bottom, last.right)

    def padded(self, tile: Window) -> Window:
        """Return a tile with its overlap, starting and ending on nodes of the next coarser lattice."""
        grown = tile.grown(self.overlap)
        return grown._replace(bottom=grown.bottom | 1, right=grown.right | 1).clipped(self.whole)


def plan(shape: tuple[int, int], wanted: Window) -> list[Stage]:
    """List the stages, finest first, that give a window of a domain of this shape."""
    stages: list[Stage] = []
    rows, columns = shape
    while not stages or stages[-1].whole.size > COARSEST_NODES:
        whole = Window(0, 0, max(rows | 1, 5), max(columns | 1, 5))
        by_size = ITERATIONS_AT_A_MILLION_NODES * math.sqrt(1e6 / whole.size)
        iterations = round(min(max(FEWEST_ITERATIONS * 2 ** len(stages), by_size), MOST_ITERATIONS))
        overlap = 2 * math.ceil(1.5 * math.sqrt(iterations))  # how far the iterations carry a disturbance
        tile_rows = [
            [Window(top, left, bottom, right) for left, right in _spans(whole.right, wanted.left, wanted.right)]
            for top, bottom in _spans(whole.bottom, wanted.top, wanted.bottom)
        ]
        stages.append(Stage(2 ** len(stages), whole, tile_rows, iterations, overlap))
        wanted = halved(stages[-1].padded(stages[-1].solved))
        rows, columns = halved(whole).shape
    return stages


def halved(window: Window) -> Window:
    """Return the nodes of the next coarser lattice that lie in a window that starts and ends on them."""
    return Window(window.top // 2, window.left // 2, window.bottom // 2 + 1, window.right // 2 + 1)


def _spans(size: int, start: int, stop: int) -> list[tuple[int, int]]:
    count = math.ceil(size / TILE_SIDE)
    edges = [*(number * size // count & ~1 for number in range(count)), size]
    return [(first, last) for first, last in zip(edges, edges[1:]) if first < stop and last > start]
