"""The shape that the plate has at rest, found once on a coarse lattice and handed on to the finer ones.

On smooth ground the plate rests in the steadiest bend. A weak block, whose data do not set its tilt, also rests in the
dip and bend of the ground across its faults.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...core.arrays import Floats, Mask, bilinear
from ...core.grid import Window
from ...geometry.crossings import AXES
from .lattice import Lattice
from .least_squares import Terms
from .links import Links
from .steady_bend import kinks, smooth_share, spans, steadied

FIRMNESS = 16.0  # a weak block keeps to its borrowed dip over about its own width divided by the root of this
WEAK_SPAN = 20.0  # the smoothness taken for a weak block, which shows none of its own
RUNS_ON = 4.0  # times the usual distance from data, which is about one contour spacing
MARGIN, AT_THE_EDGE = 4, 0.25  # nodes, and the smoothness left: nothing there shows whether a bend lasts
WELL_HELD = 20  # the shares in kinks that set a weak block's tilt; one with fewer takes the dip of the ground round it
# The middle of each of a plate's differences from its first node, down and across: three of bend, then two of dip.
MIDDLES = ((0, 1), (1, 0), (0.5, 0.5), (0, 0.5), (0.5, 0))


@dataclass(frozen=True)
class RestShape:
    """Each of the plate's differences at every node of a lattice with one every `step` cells."""

    step: int
    differences: Floats

    @cached_property
    def is_bent(self) -> bool:
        """Whether any ground is smooth."""
        return bool(self.differences[:3].any())

    def bending(self, flat: list[Terms], tile: Window, step: int) -> list[Terms]:
        """Return a tile's terms of bending, as measured from this shape."""
        return [replace(terms, target=self._on(tile, step, number, 2)) for number, terms in enumerate(flat)]

    def dipping(self, links: Links, weak_sizes: Floats, tile: Window, step: int) -> list[Terms]:
        """Return terms that tilt a tile's weak blocks, given each node's size of block in cells, or infinity."""
        level = links.stretching((FIRMNESS * step**2 / weak_sizes).astype(np.float32))
        return [replace(terms, target=self._on(tile, step, 3 + axis, 1)) for axis, terms in zip(AXES, level)]

    def _on(self, tile: Window, step: int, number: int, order: int) -> Floats:
        scale, (down, across) = step / self.step, MIDDLES[number]
        rows, columns = np.arange(tile.top, tile.bottom) + down, np.arange(tile.left, tile.right) + across
        field = self.differences[number] * np.float32(scale**order)
        return bilinear(field, rows * scale - down, columns * scale - across).ravel()


class Footing(NamedTuple):
    """What each node of a lattice has to go by."""

    is_sound: Mask  # its block's data set its tilt
    is_weak: Mask
    may_steady: Mask  # its block has contours. Points alone always look smooth, and nothing bounds their overshoot
    distance: Floats  # from data
    has_weak_blocks: bool  # even if they are too small for this lattice


def find_rest_shape(
    z: Floats, lattice: Lattice, links: Links, data: list[Terms], footing: Footing, ease: Callable[[], None]
) -> RestShape | None:
    """Return the rest shape of a fitted lattice, if that is not flat, and put `z` in it. `ease` keeps `z` in bounds."""
    is_sound, is_weak, may_steady, distance, has_weak_blocks = footing
    is_sound = is_sound & (may_steady | _is_well_tied(links, data))
    span = spans(z, links, distance < 1) * (is_sound & may_steady)
    if span.any() and (plate := _differences(z, links, span, is_sound)) is not None:
        usual = links.blocks.totals(distance) / links.blocks.totals(np.ones_like(z))
        far = np.where(is_weak, max(z.shape), distance / (usual + 1e-9))
        faults = [kinks(links, axis, *lattice.fault_links(axis), far) for axis in AXES]
        span[is_weak] = WEAK_SPAN
        span *= _fading(lattice.mapped.mask(lattice.stage.whole), distance, links)
        np.copyto(z, steadied(z, links, data + faults, span, plate[:3]), where=span > 0)
        ease()
        is_sound = is_sound | (
            is_weak & (links.blocks.totals(np.add(*(each.shares(z) for each in faults))) > WELL_HELD)
        )
    elif not has_weak_blocks:
        return None
    differences = _differences(z, links, span, is_sound)
    return None if differences is None else RestShape(lattice.step, differences)


def _fading(is_mapped: Mask, distance: Floats, links: Links) -> Floats:
    """Return how much smoothness is left at and past the map's edge. A bend that ran on would turn a hill's foot up."""
    reach = RUNS_ON * links.blocks.totals(distance * is_mapped) / (links.blocks.totals(is_mapped) + 1) + 1
    inland = ndimage.distance_transform_edt(np.pad(is_mapped, 1))[1:-1, 1:-1]
    kept = np.interp(inland - distance, (MARGIN, 2 * MARGIN), (AT_THE_EDGE, 1))
    return np.asarray(kept / (1 + (ndimage.distance_transform_edt(~is_mapped) / reach) ** 6))


def _is_well_tied(links: Links, data: list[Terms]) -> Mask:
    """Find the patches of whole squares with more data than a plane needs. A block may hinge at a narrow neck."""
    patch, count = ndimage.label(links.squares)
    ties = sum(
        np.bincount(patch.flat[terms.ties()[0]], minlength=count + 1) for terms in data if terms.target is not None
    )
    return (patch > 0) & (np.zeros(count + 1) + ties > 3)[patch]


def _differences(z: Floats, links: Links, span: Floats, is_sound: Mask) -> Floats | None:
    """Return the shape of the sound nodes, carried out to their faults and on over the other ground."""
    own = links.within(is_sound)
    families = [*own.bending(), *own.stretching(np.ones(z.shape, np.float32))]
    values = np.array([terms.values(z) for terms in families])
    values[:3] *= smooth_share(span)
    counts = np.array([(terms.weight > 0).reshape(z.shape) for terms in families], np.float32)
    near, near_counts = (np.array([own.blurred(each.copy(), 2) for each in fields]) for fields in (values, counts))
    is_known = (near_counts > 1e-6).all(axis=0)
    return (
        _spread(np.where(counts > 0, values, near / np.maximum(near_counts, 1e-6)), is_known)
        if is_known.any()
        else None
    )


def _spread(fields: Floats, is_known: Mask) -> Floats:
    """Fill in each of some fields smoothly from its known nodes, through ever coarser means of them."""
    if is_known.all():
        return fields
    rows, columns = is_known.shape
    padded = np.pad(np.concatenate([fields, [is_known]]) * is_known, ((0, 0), (0, rows % 2), (0, columns % 2)))
    sums = padded.reshape(len(padded), -1, 2, (columns + 1) // 2, 2).sum(axis=(2, 4))
    coarse = _spread(sums[:-1] / np.maximum(sums[-1], 1), sums[-1] > 0)
    finer = [bilinear(each, np.arange(rows) / 2 - 0.25, np.arange(columns) / 2 - 0.25) for each in coarse]
    return np.where(is_known, fields, finer).astype(np.float32)
