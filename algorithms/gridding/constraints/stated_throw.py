"""Stated throw: the plate bends on across such a fault, less the jump in height."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats, Mask
from ...core.grid import Window
from ...core.progress import Progress
from ..fault_blocks import ThrowLinks, find_throw_links
from ..solver.lattice import Lattice
from ..solver.least_squares import Terms
from ..solver.links import Links
from ..tidying import Scene
from .interface import Constraint, Fit


class StatedThrow(Constraint):
    """The scene's throws."""

    def coarsened(self, scene: Scene, lattices: Sequence[Lattice], progress: Progress) -> Sequence[Fit]:
        return [
            _Fit([find_throw_links(scene, lanes, each.step, each.corner) for lanes in each.barriers])
            for each in (lattices if len(scene.throws) else [])
        ]


@dataclass(frozen=True)
class _Fit(Fit):
    thrown: Sequence[ThrowLinks]

    def needs_iterating(self, tile: Window) -> bool:
        return any(len(thrown.links.on_links(tile)[1]) for thrown in self.thrown)

    def across_faults(self, tile: Window, links: Links, is_live: Mask, distance: Floats | None) -> list[Terms]:
        return [_bending(thrown, tile, links, is_live, distance) for thrown in self.thrown]


def _bending(thrown: ThrowLinks, tile: Window, links: Links, is_live: Mask, distance: Floats | None) -> Terms:
    """Return the second differences that use a throw link, each less the jumps in it.

    Given each node's distance from data, they slacken where both sides have data near; without, they are rigid.
    """
    found, node, _ = thrown.links.on_links(tile)
    stride, live = links.stride(thrown.links.axis), is_live.ravel()
    firmness, jump = links.along(thrown.links.axis).ravel().astype(np.float32), np.zeros(tile.size, np.float32)
    firmness[node] = live[node] & live[node + stride]
    if distance is not None:
        gap, span = np.maximum(distance.flat[node], distance.flat[node + stride]), thrown.span[found]
        firmness[node] *= gap**2 / (gap**2 + span**2) / span**3
    jump[node] = thrown.jump[found]
    first = np.unique([node - stride, node])
    first = first[(first >= 0) & (first + 2 * stride < tile.size)]
    weight = np.minimum(firmness[first], firmness[first + stride])
    coefficients = np.repeat(np.array([[1], [-2], [1]], np.float32), len(first), axis=1)
    return Terms((0, stride, 2 * stride), coefficients, weight, jump[first + stride] - jump[first], first)
