"""What a kind of data may do. A new kind subclasses `Constraint` in a file of its own, and overrides what it needs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import ClassVar

import numpy as np

from ...core.arrays import Floats, Mask
from ...core.grid import Grid, Window
from ...core.progress import Progress
from ...core.shapes import Lines, Points
from ...framework.horizon import Horizon
from ..contour_map import ContourMap
from ..solver.envelope import Levels
from ..solver.lattice import Lattice
from ..solver.least_squares import Springs, Terms
from ..solver.links import Links
from ..tidying import Scene

Strips = Iterator[tuple[Window, Floats]]  # whole rows of a raster, from top to bottom
Draft = Callable[[ContourMap, Grid, Progress], Horizon]  # grids a map with default settings
CELLS_AT_ONCE = 1 << 22  # in a strip of a whole raster; bounds the temporary arrays of later steps


def in_strips(heights: Floats) -> Strips:
    """Hand on a whole raster."""
    whole = Window(0, 0, *heights.shape)
    return ((window, heights[window.within(whole)]) for window in whole.strips(CELLS_AT_ONCE))


class Constraint:
    """One kind of data, in map units. The methods come in the order in which gridding calls them."""

    needs_whole_raster: ClassVar[bool] = False  # in memory, to finish it

    @property
    def corners(self) -> Floats:
        """Points whose box holds the ground to which it gives heights, which the default extent covers."""
        return np.empty((0, 2))

    @property
    def creases(self) -> Lines:
        """3D lines that the surface passes through, and may fold along."""
        return Lines()

    def negated(self) -> Constraint:
        """Return it with any depths as heights."""
        return self

    def completed(self, contour_map: ContourMap, grid: Grid, draft: Draft, progress: Progress) -> Constraint:
        """Return it with whatever it takes from a draft of the ground."""
        return self

    def screen(self, contours: Lines, points: Points, grid: Grid, progress: Progress) -> tuple[Lines, Points]:
        """Leave out the data, in cell units, that it overrules."""
        return contours, points

    def coarsened(self, scene: Scene, lattices: Sequence[Lattice], progress: Progress) -> Sequence[Fit]:
        """Return how it bears on each lattice, the finest first; or nothing, if it does not."""
        return []

    def finish(self, strips: Strips, scene: Scene) -> Strips:
        """Change the solved raster."""
        return strips


class Fit:
    """A constraint on one lattice. Threads share it, so a tile must change nothing in it."""

    @property
    def least_interval(self) -> float:
        """The smallest usual step between its contours."""
        return np.inf

    @property
    def limits(self) -> tuple[float, float]:
        """The heights beyond which the ground is about to pass a level that its contours lack."""
        return -np.inf, np.inf

    @property
    def tolerance(self) -> float:
        """By how much a large lattice may miss it, and save solving there."""
        return 0.0

    def terms(self, tile: Window, links: Links) -> list[Terms]:
        """Return the terms that tie a tile to the data."""
        return []

    def needs_iterating(self, tile: Window) -> bool:
        """Return whether a large lattice's tile must be solved whole, even if its start meets all the terms."""
        return False

    def tidy(self, tile: Window, z: Floats) -> None:
        """Put right, in place, what interpolation has done to a tile that was not solved whole."""

    def across_faults(self, tile: Window, links: Links, is_live: Mask, distance: Floats | None) -> list[Terms]:
        """Return terms that join fault blocks. `distance` is each node's from data, or None where there are none."""
        return []

    def levels(self, tile: Window) -> Levels | None:
        """Return the contours that a tile must stay within an interval of."""
        return None

    def bound(self, tile: Window, links: Links, distance: Floats) -> Bound | None:
        """Return what keeps a tile above or below something. It acts only where the tile is iterated on."""
        return None


class Bound:
    """A one-sided limit on a tile's heights."""

    creases: ClassVar[bool] = True  # the ground where that meets it, which then has no steady bend

    def springs(self, z: Floats, roughness: Floats) -> Springs:
        """Return its push on the surface as that stands, before each round of iterations."""
        raise NotImplementedError

    def confine(self, z: Floats) -> None:
        """Put heights back within it, in place, after each round."""

    def vouches_for(self, z: Floats) -> Mask:
        """Return which heights it knows to be within an interval of their contours."""
        return np.zeros(z.shape, bool)
