"""One lattice of the coarse-to-fine pyramid: where the map's lines cross it, and the data terms of any tile on it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Mask
from ..faults.sides import nearest_in_sight
from ..geometry.crossings import AXES, FRACTION_BITS, WHOLE_LINK, Crossings
from ..geometry.segments import SegmentIndex
from ..grid import Window
from ..shapes import Points
from .links import Links
from .plate import Terms

CONTOUR_WEIGHT = 60.0  # against a bending weight of 1; more fits closer, but slows the conjugate gradients
POINT_WEIGHT = 1000.0
ON_WALL = WHOLE_LINK // 1000  # a crossing this near a wall could belong to either side


@dataclass(frozen=True)
class Level:
    """A lattice with a node every `step` cells, counted from the domain's corner. Heights are less a datum."""

    step: int
    contours: list[Crossings]  # along rows and along columns, as are the walls
    heights: Floats  # of each contour vertex
    walls: list[Crossings]
    live_runs: Mask  # for each run between walls along the rows, whether its block has data
    points: Points  # in cell units from the domain's corner, sorted by y
    wall_index: SegmentIndex | None  # in the same units

    def links(self, tile: Window) -> tuple[Links, Mask | None]:
        """Return a tile's links, and which nodes are in a block with data; None if no fault comes into it."""
        east, south = (crossings.open_links(tile) for crossings in self.walls)
        is_live = self.walls[0].paint(self.live_runs, tile)
        if east[:, :-1].all() and south[:-1].all() and is_live.all():
            return Links(east, south), None
        return Links(east & is_live, south & is_live), is_live

    def data_terms(self, tile: Window, links: Links) -> list[Terms]:
        """Return the terms that tie a tile to the contours and points."""
        return [*(self._contour_terms(tile, links, axis) for axis in AXES), self._point_terms(tile, links)]

    def _contour_terms(self, tile: Window, links: Links, axis: int) -> Terms:
        """Fit each contour where it crosses a link. On a cut link, extend the last whole link on its own side."""
        crossings, stride, is_open = self.contours[axis], links.stride(axis), links.along(axis).ravel()
        found, node, fraction = crossings.on_links(tile)
        weight = np.full(len(node), CONTOUR_WEIGHT, np.float32)
        if len(cut := np.flatnonzero(~is_open[node])):
            keys, walls = crossings.keys[found[cut]], self.walls[axis].keys
            link_start = keys >> FRACTION_BITS << FRACTION_BITS
            is_before = np.searchsorted(walls, keys + ON_WALL) == np.searchsorted(walls, link_start)
            is_after = np.searchsorted(walls, keys - ON_WALL) == np.searchsorted(walls, link_start + WHOLE_LINK)
            shift = is_after.astype(int) - is_before
            beside = node[cut] + shift * stride
            usable = (beside >= 0) & is_open[beside]
            node[cut[usable]] = beside[usable]
            fraction[cut] -= shift
            weight[cut] *= usable / 4
        fraction = fraction.astype(np.float32)
        return Terms(
            (0, stride), np.stack([1 - fraction, fraction]), weight, self.heights[crossings.segments[found]], node
        )

    def _point_terms(self, tile: Window, links: Links) -> Terms:
        """Fit each point bilinearly. Where a fault cuts its square, use the nearest node in sight and its slopes."""
        band = slice(*np.searchsorted(self.points.xy[:, 1], np.array([tile.top - 0.5, tile.bottom - 0.5]) * self.step))
        inside = band.start + np.flatnonzero(
            np.abs(self.points.xy[band, 0] / self.step - (tile.left + tile.right - 1) / 2) < tile.shape[1] / 2
        )
        xy = self.points.xy[inside] / self.step - tile.origin
        last_square = np.array(tile.shape[::-1]) - 2
        corner = np.clip(np.floor(xy), 0, last_square).astype(np.int64)
        x, y = (xy - corner).T
        coefficients = np.stack([(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y])
        weight = np.full(len(xy), POINT_WEIGHT, np.float32)
        cut = np.flatnonzero(~links.squares[corner[:, 1], corner[:, 0]])
        if len(cut) and self.wall_index is not None:
            home, found = nearest_in_sight(self.wall_index, self.points.xy[inside[cut]], self.step)
            home = home // self.step - tile.origin.astype(np.int64)
            found &= ((home >= 0) & (home <= last_square + 1)).all(axis=1)
            corner[cut], coefficients[:, cut], is_exact = _one_sided(xy[cut], np.clip(home, 0, last_square + 1), links)
            weight[cut] *= found * np.where(is_exact, 1, 1e-3)
        down = links.stride(1)
        heights = self.points.z[inside].astype(np.float32)
        return Terms((0, 1, down, down + 1), coefficients.astype(np.float32), weight, heights, corner @ (1, down))


def _one_sided(xy: Floats, home: np.ndarray, links: Links) -> tuple[np.ndarray, Floats, Mask]:
    """Write points as a home node plus its slopes: each square's corner, its coefficients, and whether both are there."""
    flat, each = home @ (1, links.stride(1)), np.arange(len(xy))
    forward = np.column_stack([links.along(axis).ravel()[flat] for axis in AXES])
    backward = np.column_stack([links.along(axis).ravel()[flat - links.stride(axis)] for axis in AXES])
    at_far_edge = home == np.array(links.east.shape[::-1]) - 1
    looks_back = at_far_edge | (backward & (~forward | (xy < home)))
    share = np.where(looks_back, home - xy, xy - home) * (forward | backward)
    own = looks_back @ (1, 2)  # the home node's place among the square's four corners
    coefficients = np.zeros((4, len(xy)))
    coefficients[own, each], coefficients[own ^ 1, each], coefficients[own ^ 2, each] = 1 - share.sum(axis=1), *share.T
    return home - looks_back, coefficients, (forward | backward).all(axis=1)
