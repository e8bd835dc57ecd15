"""The standard error of each node. Kriging gives it for points. For contours it is judged from the surface itself.

Three things put a contoured surface out: relief too small for the contours to catch, a shaky hand, and a bend that has
to be guessed, above all beside a fault. Their weights were fitted to the benchmark's maps.
"""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from ..core.arrays import Floats, Mask, bilinear
from ..core.grid import Window
from ..geometry.crossings import AXES, find_crossings
from ..geometry.polygons import nodes_within
from .kriging.picks import Picks
from .solver.least_squares import total_force
from .solver.links import Links
from .tidying import Scene

USUAL_DISTANCE = 2.0  # nodes from data, at least, on the lattice that the surface is judged on; so any pixel agrees
FEWEST_ACROSS = 8  # nodes of that lattice
ROUNDS = 6  # of blurring
ON_A_LINE = 0.3  # nodes; even there the lattice misses something
UNCAUGHT, AT_MOST = 1.72, 0.167  # the second is of an interval
SHAKEN, GUESSED, BY_A_FAULT = 0.38, 0.057, 1.06
ANYWHERE = 0.056  # of the usual roughness; wide gaps between contours look smooth, whatever they hide
UNMAPPED = 0.4  # of the usual slope; how fast the ground may part from the surface outside the map


def standard_error(heights: Floats, to_data: Floats, scene: Scene, picks: Picks) -> Floats:
    """Return how far a new measurement is likely to be from each height, given each node's distance from data."""
    distance = to_data / np.float32(min(scene.grid.cell_size))
    if (is_unreached := np.isnan(distance)).any():  # a filled fault zone, or a block that a stated throw places
        distance[is_unreached] = np.nanmax(distance) + ndimage.distance_transform_edt(is_unreached)[is_unreached]
    if picks.doubt:
        variance = picks.doubt.variance(distance, scene.grid.window)
    else:
        variance = _between_lines(heights, distance, scene)
    return np.sqrt(variance + picks.noise.size**2, dtype=np.float32)


def _between_lines(heights: Floats, distance: Floats, scene: Scene) -> Floats:
    is_mapped = nodes_within(scene.mapped, scene.grid.window)
    typical = float(np.median(distance[is_mapped] if is_mapped.any() else distance))
    step = int(np.clip(typical / USUAL_DISTANCE, 1, max(np.min(heights.shape) // FEWEST_ACROSS, 1)))
    z, far = heights[::step, ::step], distance / float(step) + ON_A_LINE
    window = Window(0, 0, *z.shape)
    east, south = (find_crossings(scene.cuts, window, axis, step).open_links(window) for axis in AXES)
    rough, bend, slope = _shape(z, Links(east, south).within(~np.isnan(z)))
    is_wall = ~(east & south)
    is_wall[-1] = is_wall[:, -1] = False
    rows, columns = (np.arange(side) / step for side in heights.shape)

    def finer(values: Floats) -> Floats:
        return bilinear(values.astype(np.float32), rows, columns)

    def usual(values: Floats) -> float:
        return float(np.sqrt(np.sum(values**2) / (np.count_nonzero(values) or 1)))

    uncaught = np.square(UNCAUGHT * (finer(rough) + ANYWHERE * usual(rough)) * far**3)
    by_fault = 1 / (1 + np.square(finer(_distance_to(is_wall)) / (2 * far + 1.4)))
    return (
        uncaught / (1 + uncaught / (AT_MOST * _interval(scene)) ** 2)
        + np.square(SHAKEN * scene.shake / step * finer(slope))
        + np.square((GUESSED + BY_A_FAULT * by_fault) * finer(bend) * far**1.5)
        + np.square(UNMAPPED * usual(slope) * finer(_distance_to(is_mapped[::step, ::step])))
    )


def _shape(z: Floats, links: Links) -> list[Floats]:
    """Return the local RMS of the force that bends a plate so, of the bend, and of the slope."""
    if min(z.shape) < 3:
        return [np.zeros_like(z)] * 3
    z, bending = np.nan_to_num(z - np.nanmean(z)), links.bending()
    bend = np.sum([terms.values(z) ** 2 * terms.weight.reshape(z.shape) for terms in bending], axis=0)
    squares = np.square(total_force(bending, z) / 4), bend, links.slope_squared(z)
    return [np.sqrt(np.abs(links.blurred(each, ROUNDS))) for each in squares]


def _distance_to(nodes: Mask) -> Floats:
    return ndimage.distance_transform_edt(~nodes) if nodes.any() else np.full(nodes.shape, 1e3 * max(nodes.shape))


def _interval(scene: Scene) -> float:
    steps = np.diff(np.unique(scene.contours.heights))
    return float(np.median(steps)) if len(steps) else np.inf
