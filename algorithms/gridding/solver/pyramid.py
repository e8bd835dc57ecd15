"""The plan of the coarse-to-fine solve: its lattices, their tiles, and the effort spent on each."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise

from ...core.grid import Window

COARSEST_NODES = 1500  # solved directly, at a cost that grows faster than the count
SHAPE_NODES = 17_000  # at most, in the lattice that gives the rest shape; its cost grows as the square of this
TILE_SIDE = 400  # larger tiles waste less on overlap; smaller ones stay in the processor's cache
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
    finds_shape: bool

    @property
    def is_brief(self) -> bool:
        """Whether its iterations are too few to reach beyond the nearest nodes."""
        return self.iterations <= 2 * FEWEST_ITERATIONS

    @property
    def is_one_tile(self) -> bool:
        """Whether the whole lattice is solved at once."""
        return self.whole.size <= TILE_SIDE**2

    @property
    def tiles(self) -> list[Window]:
        """The tiles, row by row."""
        return [tile for row in self.tile_rows for tile in row]

    @property
    def solved(self) -> Window:
        """The nodes that the tiles cover."""
        first, last = self.tile_rows[0][0], self.tile_rows[-1][-1]
        return Window(first.top, first.left, last.bottom, last.right)

    @property
    def reach(self) -> Window:
        """The nodes that the tiles cover with their overlap."""
        return self.padded(self.solved)

    def movable(self, tile: Window) -> Window:
        """Return a padded tile less the rim that is held where the lattice goes on beyond it."""
        inner = tile.grown(-HELD_RIM)
        return Window(*(edge if edge == limit else inside for edge, limit, inside in zip(tile, self.whole, inner)))

    def padded(self, tile: Window) -> Window:
        """Return a tile with its overlap, starting and ending on nodes of the next coarser lattice."""
        grown = tile.grown(self.overlap)
        return grown._replace(bottom=grown.bottom | 1, right=grown.right | 1).clipped(self.whole)


def plan(domain: Window, raster: Window) -> list[Stage]:
    """List the stages, finest first, that give a raster within a domain. Their nodes count from its corner."""
    stages: list[Stage] = []
    wanted, (rows, columns) = raster.seen_from(domain), domain.shape
    while not stages or stages[-1].whole.size > COARSEST_NODES:
        whole = Window(0, 0, max(rows | 1, 5), max(columns | 1, 5))
        by_size = ITERATIONS_AT_A_MILLION_NODES * math.sqrt(1e6 / whole.size)
        iterations = round(min(max(FEWEST_ITERATIONS * 2 ** len(stages), by_size), MOST_ITERATIONS))
        overlap = 2 * math.ceil(1.5 * math.sqrt(iterations))  # how far the iterations carry a disturbance
        tile_rows = [
            [Window(top, left, bottom, right) for left, right in _spans(whole.right, wanted.left, wanted.right)]
            for top, bottom in _spans(whole.bottom, wanted.top, wanted.bottom)
        ]
        finds_shape = whole.size <= SHAPE_NODES and not any(stage.finds_shape for stage in stages)
        stages.append(
            Stage(
                2 ** len(stages),
                whole,
                tile_rows if whole.size > TILE_SIDE**2 else [[whole]],
                iterations,
                overlap,
                finds_shape,
            )
        )
        wanted = halved(stages[-1].reach)
        rows, columns = halved(whole).shape
    return stages


def halved(window: Window) -> Window:
    """Return the nodes of the next coarser lattice that lie in a window that starts and ends on them."""
    return Window(window.top // 2, window.left // 2, window.bottom // 2 + 1, window.right // 2 + 1)


def _spans(size: int, start: int, stop: int) -> list[tuple[int, int]]:
    count = math.ceil(size / TILE_SIDE)
    edges = [*(number * size // count & ~1 for number in range(count)), size]
    return [(first, last) for first, last in pairwise(edges) if first < stop and last > start]
