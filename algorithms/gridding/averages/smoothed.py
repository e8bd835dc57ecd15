"""The last step of patent CN1916970: conjugate gradients smooth the two-contour average, from that as their start."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...core.arrays import Floats
from ...core.grid import Window
from ...core.progress import Progress
from ...geometry.crossings import Crossings
from ..constraints.contours import Contours
from ..constraints.points import SpotHeights
from ..solver.lattice import Lattice
from ..solver.least_squares import Relaxation
from ..solver.pyramid import TILE_SIDE, plan
from ..tidying import Scene

ITERATIONS = 40  # they smooth over a few cells; many more would bring back a bare plate's overshoot
OVERLAP = 20  # cells; further than they carry anything that shows


def smoothed(start: Floats, scene: Scene, crossings: Sequence[Crossings], progress: Progress) -> Floats:
    """Move a raster towards the thin plate through the scene's data, given the contours' crossings."""
    datum, raster = float(np.median(np.append(scene.contours.heights, scene.points.z))), scene.grid.window
    lattice = Lattice.of(scene, plan(scene.domain, raster)[0], datum)
    data = Contours(crossings, use_bands=False), SpotHeights()
    fits = [fit for each in data for fit in each.coarsened(scene, [lattice], progress.unseen())]

    def smooth(core: Window) -> Floats:
        part = core.grown(OVERLAP).clipped(raster)
        z, tile = start[part.within(raster)] - np.float32(datum), part.seen_from(scene.domain)
        is_known = ~np.isnan(z)
        links = lattice.links(tile, scene.grid.cell_size[0] / scene.grid.cell_size[1])[0].within(is_known)
        terms = [*links.bending(), *(terms for fit in fits for terms in fit.terms(tile, links))]
        z[~is_known] = 0
        Relaxation(terms, z, is_known, links.blocks).improve(z, ITERATIONS)
        return np.where(is_known, z + np.float32(datum), np.nan)[core.within(part)]

    if min(raster.shape) < 3:  # too narrow to bend
        return start
    corners = np.mgrid[: raster.bottom : TILE_SIDE, : raster.right : TILE_SIDE].reshape(2, -1).T.tolist()
    cores = [Window(top, left, top + TILE_SIDE, left + TILE_SIDE).clipped(raster) for top, left in corners]
    heights = np.empty_like(start)
    for core, values in zip(cores, progress.map(smooth, cores)):
        heights[core.within(raster)] = values
    return heights
