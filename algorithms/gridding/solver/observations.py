"""The terms that tie a tile to the data, each at its exact place between the nodes and on its own side of a fault."""

from __future__ import annotations

import numpy as np

from ...core.arrays import Floats, Integers, Mask
from ...core.grid import Window
from ...core.shapes import Points
from ...faults.sampling import nearest_in_sight
from ...geometry.crossings import AXES, FRACTION_BITS, WHOLE_LINK
from ..fault_blocks import Bonds
from .lattice import SPECK, Level
from .least_squares import Terms
from .links import Links

# Against a bending weight of 1. More fits closer, but follows a shaky hand and slows the conjugate gradients.
CONTOUR_WEIGHT = 400.0
CREASE_WEIGHT = 100.0
POINT_WEIGHT = 3000.0
EXTRAPOLATED, UNSUPPORTED = 0.25, 1e-3  # shares of those, for a datum beyond the last link, or with no link to lean on
ON_WALL = WHOLE_LINK // 1000  # a crossing this near a wall could belong to either side


def contour_terms(level: Level, tile: Window, links: Links, axis: int) -> Terms:
    """Fit each contour where it crosses a link. On a cut link, extend the last whole link on the contour's side."""
    crossings, stride, is_open = level.contours[axis], links.stride(axis), links.along(axis).ravel()
    found, node, fraction = crossings.on_links(tile)
    weight = np.full(len(node), CONTOUR_WEIGHT, np.float32)
    if len(cut := np.flatnonzero(~is_open[node])):
        keys, cuts = crossings.keys[found[cut]], level.cuts[axis].keys
        link_start = keys >> FRACTION_BITS << FRACTION_BITS
        is_before = np.searchsorted(cuts, keys + ON_WALL) == np.searchsorted(cuts, link_start)
        is_after = np.searchsorted(cuts, keys - ON_WALL) == np.searchsorted(cuts, link_start + WHOLE_LINK)
        shift = is_after.astype(np.int64) - is_before
        usable = _is_link(is_open, node[cut] + shift * stride)
        node[cut] += usable * shift * stride
        fraction[cut] -= shift
        weight[cut] *= usable * EXTRAPOLATED
    return _on_links(stride, node, fraction, weight, level.heights[crossings.segments[found]])


def crease_terms(level: Level, tile: Window, links: Links, axis: int) -> Terms:
    """Bring the ground on each side of a crease to it, so that the two sides meet there without a tear."""
    stride, is_open = links.stride(axis), links.along(axis).ravel()
    found, node, fraction = level.cuts[axis].on_links(tile)
    heights = level.cut_heights[axis][found]
    is_first, is_last = np.diff(node, prepend=-1) != 0, np.diff(node, append=-1) != 0
    before, after = (np.flatnonzero(is_nearest & ~np.isnan(heights)) for is_nearest in (is_first, is_last))
    crossing, shift = np.concatenate([before, after]), np.repeat([-1, 1], [len(before), len(after)])
    node, fraction = node[crossing], fraction[crossing]
    usable = _is_link(is_open, node + shift * stride)
    # A node alone between two cuts is held to the height of each, the more firmly the nearer: it ends up in line.
    weight = np.where(usable, CREASE_WEIGHT, 1 / (np.abs(fraction - (shift > 0)) + 1 / CREASE_WEIGHT))
    place = np.where(usable, fraction - shift, shift > 0)
    return _on_links(stride, node + usable * shift * stride, place, weight.astype(np.float32), heights[crossing])


def bond_terms(bonds: Bonds, tile: Window, links: Links, is_live: Mask, distance: Floats | None = None) -> Terms:
    """Return the second differences that use a bond, each less the jumps in it.

    Given each node's distance from data, bonds slacken where both sides have data near; without, they are rigid.
    """
    found, node, _ = bonds.links.on_links(tile)
    stride, live = links.stride(bonds.links.axis), is_live.ravel()
    firmness, jump = links.along(bonds.links.axis).ravel().astype(np.float32), np.zeros(tile.size, np.float32)
    firmness[node] = live[node] & live[node + stride]
    if distance is not None:
        gap, span = np.maximum(distance.flat[node], distance.flat[node + stride]), bonds.span[found]
        firmness[node] *= gap**2 / (gap**2 + span**2) / span**3
    jump[node] = bonds.jump[found]
    first = np.unique([node - stride, node])
    first = first[(first >= 0) & (first + 2 * stride < tile.size)]
    weight = np.minimum(firmness[first], firmness[first + stride])
    coefficients = np.repeat(np.array([[1], [-2], [1]], np.float32), len(first), axis=1)
    return Terms((0, stride, 2 * stride), coefficients, weight, jump[first + stride] - jump[first], first)


def _is_link(is_open: Mask, node: Integers) -> Mask:
    return (node >= 0) & is_open[node]


def _on_links(stride: int, node: Integers, fraction: Floats, weight: Floats, heights: Floats) -> Terms:
    shares = np.stack([1 - fraction, fraction]).astype(np.float32)
    return Terms((0, stride), shares, weight, heights.astype(np.float32, copy=False), node)


def data_terms(level: Level, tile: Window, links: Links) -> list[Terms]:
    """Return all the terms that have data in a tile."""
    families = [contour_terms(level, tile, links, axis) for axis in AXES]
    families += [crease_terms(level, tile, links, axis) for axis in AXES if level.cut_heights]
    return [family for family in (*families, *point_terms(level, level.points, tile, links)) if len(family.weight)]


def point_terms(level: Level, points: Points, tile: Window, links: Links, weight: float = POINT_WEIGHT) -> list[Terms]:
    """Fit each point bilinearly. Where a fault cuts its square, use the nearest node in sight and its slopes.

    Ground under a pixel wide has no slope across it, so a point there leans on the nearest wider place. Where there is
    none, its height is good only to a pixel's rise. The terms after the first then level the links beside it, or two
    such points would set a steep slope.
    """
    points = level.points_in(points, tile)
    xy, last_node = points.xy / level.step - tile.origin, np.array(tile.shape[::-1]) - 1
    corner = np.clip(np.floor(xy), 0, last_node - 1).astype(np.int64)
    x, y = (xy - corner).T.astype(np.float32)
    shares = np.stack([(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y])
    weights = np.full(len(xy), weight, np.float32)
    down = links.stride(1)
    cut = np.flatnonzero(~links.squares[corner[:, 1], corner[:, 0]])
    weights[cut] *= points.ids[cut] != SPECK  # a scrap of contour in a corner would bend it more than it tells
    cut, levelling = cut[weights[cut] > 0], []
    if len(cut) and len(level.cut_index.lines):
        home, found = nearest_in_sight(level.cut_index, points.xy[cut] + level.corner, level.step, level.corner)
        home -= tile.left, tile.top
        found &= ((home >= 0) & (home <= last_node)).all(axis=1)
        home = np.clip(home, 0, last_node) @ (1, down)
        weights[cut] *= found * np.where(links.has_slopes[home], 1, UNSUPPORTED)
        home = links.nearest_with_slopes(home)
        corner[cut], shares[:, cut] = _one_sided(xy[cut], home, links)
        narrow = home[found & ~links.has_slopes[home]]
        levelling = [_level_at(narrow, links, axis, weight * UNSUPPORTED) for axis in AXES]
    return [Terms((0, 1, down, down + 1), shares, weights, points.z.astype(np.float32), corner @ (1, down)), *levelling]


def _level_at(nodes: Integers, links: Links, axis: int, weight: float) -> Terms:
    """Return the slope of the links on both sides of some nodes."""
    stride = links.stride(axis)
    first = np.concatenate([nodes - stride, nodes])
    first = first[_is_link(links.along(axis).ravel(), first)]
    ones = np.ones(len(first), np.float32)
    return Terms((0, stride), np.stack([-ones, ones]), weight * ones, None, first)


def _one_sided(xy: Floats, flat: Integers, links: Links) -> tuple[Integers, Floats]:
    """Write points as a home node, given by flat index, plus its slopes: a square's corner, and four shares."""
    home, each = np.column_stack(np.divmod(flat, links.stride(1))[::-1]), np.arange(len(xy))
    forward = np.column_stack([links.along(axis).ravel()[flat] for axis in AXES])
    backward = np.column_stack([links.along(axis).ravel()[flat - links.stride(axis)] for axis in AXES])
    at_far_edge = home == np.array(links.east.shape[::-1]) - 1
    looks_back = at_far_edge | (backward & (~forward | (xy < home)))
    lean = np.where(looks_back, home - xy, xy - home) * (forward | backward)
    own = looks_back @ (1, 2)  # the home node's place among the square's four corners
    shares = np.zeros((4, len(xy)))
    shares[own, each], shares[own ^ 1, each], shares[own ^ 2, each] = 1 - lean.sum(axis=1), lean[:, 0], lean[:, 1]
    return home - looks_back, shares
