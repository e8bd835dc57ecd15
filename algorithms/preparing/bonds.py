"""Bonds: cut links over which the surface still runs on, offset by a stated throw."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..geometry.crossings import FRACTION_BITS, Crossings, find_crossings
from .scene import Scene

# A bond holds as firmly as a plate that spans this share of the fault's length. So data much nearer the fault than
# that overrule the throw, and data further off give way to it.
GUIDING_SPAN = 1 / 6


class Bonds(NamedTuple):
    """The bonds along one axis of a lattice."""

    links: Crossings  # one crossing on each
    jump: Floats  # in height, from a link's first node to its second
    span: Floats  # in links; the bond holds as firmly as a plate this wide


def find_bonds(scene: Scene, walls: Crossings, step: int, origin: Floats) -> Bonds:
    """Find the links that are cut by faults with a stated throw, and by no others."""
    crossings = find_crossings(scene.throws, walls.window, walls.axis, step, origin)
    link, first, count = np.unique(crossings.keys >> FRACTION_BITS, return_index=True, return_counts=True)
    cuts = np.diff(np.searchsorted(walls.keys >> FRACTION_BITS, [link, link + 1]), axis=0)[0]
    drop = crossings.heights_on(scene.throws, step, origin)
    jump = np.add.reduceat(np.where(crossings.forward ^ bool(walls.axis), drop, -drop), first)
    fault_length = scene.throws.ids[scene.throws.owner[crossings.segments[first]]]
    span = np.maximum(GUIDING_SPAN * np.minimum(fault_length, max(scene.domain.shape)) / step, 1)
    return Bonds(crossings.take(first[cuts == count]), jump[cuts == count], span[cuts == count])
