"""The surface whose bend changes least, on one small lattice.

A plate runs straight past its last contour and sags between distant ones, but smooth ground bends on as it was bending.
Where a fault has no data near it, the dip square to the fault also carries on from its other wall.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.arrays import Floats, Integers, Mask
from .least_squares import Terms, solve_banded
from .links import Links

STEADINESS = 20.0  # the weight of a change of bend, against a contour's of 400
KINK = 0.01  # the weight of a change of dip across a fault, against that
# In squared nodes: ground whose bend lasts less far than this is rough, and is left to the plate.
SMOOTH = 2.0
HALF_STEADY = 0.5  # likewise; within a smooth block, the bend and its change count alike where it lasts this far
ROUNDS = 6  # of blurring, over which smoothness is judged
FAR = 4.0  # times its block's mean distance from data; nearer than this, a wall goes by its own
# The nodes round a cut link that give both walls' slopes, as steps along it and across it from its first node.
WALL_NODES = np.array([(-1, 0), (0, 0), (1, 0), (2, 0), (0, -1), (0, 1), (1, -1), (1, 1)])


def spans(z: Floats, links: Links, is_known: Mask) -> Floats:
    """Return the square of the distance, in nodes, over which the ground round each node keeps its bend.

    It is 0 throughout a block whose bend is mostly rough where it is known, as any plate is smooth far from data.
    """
    bend, change = (_mean_square(terms, z, links) for terms in (links.bending(), links.twisting()))
    span = bend / (change + 1e-9 * bend + 1e-20)
    return span * (links.blocks.totals(is_known * bend * np.sign(span - SMOOTH)) > 0)


def smooth_share(span: Floats) -> Floats:
    """Return how far ground is taken for smooth, from 0 to 1."""
    return span**2 / (span**2 + HALF_STEADY**2)


def steadied(z: Floats, links: Links, data: list[Terms], span: Floats, bend: Floats) -> Floats:
    """Return the surface through some data. `bend` has the three second differences of `z`, by node."""
    share = smooth_share(span.ravel())
    terms = [replace(each, weight=each.weight * STEADINESS * share) for each in links.twisting()]
    terms += [replace(each, weight=each.weight * STEADINESS * (1 - share + 1e-6)) for each in links.bending()]
    return solve_banded(z, terms + [_on_bent_ground(each, bend.reshape(3, -1), z.shape[1]) for each in data])


def kinks(links: Links, axis: int, node: Integers, normal: Floats, remoteness: Floats) -> Terms:
    """Return the change in the dip square to a fault across some cut links, given how remote from data each node is."""
    along, across = links.stride(axis), links.stride(1 - axis)
    place = np.column_stack(np.divmod(node, links.stride(1)))
    inside = ((place >= 1) & (place < np.array(links.east.shape) - 2)).all(axis=1)
    node, normal = node[inside], normal[inside]
    coefficients = np.outer([1, -1, -1, 1, 0, 0, 0, 0], normal[:, axis] / links.length(axis) ** 2)
    is_whole = links.has(axis, node - along) & links.has(axis, node + along)
    for wall, sign in ((0, -1), (1, 1)):
        before, after = (1.0 * links.has(1 - axis, node + wall * along - back * across) for back in (1, 0))
        share = sign * normal[:, 1 - axis] / links.length(1 - axis) ** 2 / np.maximum(before + after, 1)
        coefficients[[4 + 2 * wall, 1 + wall, 5 + 2 * wall]] += share * [-before, before - after, after]
        is_whole &= before + after > 0
    gap = np.maximum(remoteness.flat[node], remoteness.flat[node + along])
    weight = KINK * STEADINESS * is_whole * np.abs(normal[:, axis]) * gap**8 / (gap**8 + FAR**8)
    offsets = WALL_NODES @ (along, across)
    order = np.argsort(offsets)
    return Terms(
        (offsets[order] - offsets.min()).tolist(), coefficients[order], weight, 0 * weight, node + offsets.min()
    )


def _on_bent_ground(terms: Terms, bend: Floats, columns: int) -> Terms:
    """Return listed terms that hold on a plane, with what the bend adds to each: a tie on a link is only a chord."""
    first = terms.places(0)
    rows, across = (np.array(each)[:, None] for each in np.divmod(np.array(terms.offsets) + 2, columns))
    x, y, shares = across - 2, rows, np.asarray(terms.coefficients)
    xx, yy, xy = (
        (shares * one * other).sum(axis=0)
        - (shares * one).sum(axis=0) * (shares * other).sum(axis=0) * shares.sum(axis=0)
        for one, other in ((x, x), (y, y), (x, y))
    )
    added = np.sum(bend[:, first] * [xx / 2, yy / 2, xy], axis=0)
    return replace(terms, target=added + (0 if terms.target is None else terms.target))


def _mean_square(families: Sequence[Terms], z: Floats, links: Links) -> Floats:
    weights = np.array([terms.weight.reshape(z.shape) for terms in families])
    squares = weights * np.square([terms.values(z) for terms in families])
    return links.blurred(squares.sum(axis=0), ROUNDS) / (links.blurred(weights.sum(axis=0), ROUNDS) + 1e-9)
