"""The middle lines of a mask, as paths of pixels from junction to junction."""

from __future__ import annotations

from functools import cache

import numpy as np

from ...core.arrays import Integers, Mask
from ...core.grid import Window
from ...core.shapes import Lines
from ...geometry.chains import chains_of, pairs_at_nodes

AROUND = ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1))  # anticlockwise from the east


def thinned(mask: Mask, most_peels: int) -> Mask:
    """Peel a mask from each side in turn, until it is one pixel wide. Lines keep their ends, and stay connected."""
    image = np.pad(mask, 1).view(np.uint8)
    flat, steps = image.ravel(), np.array(AROUND) @ (image.shape[1], 1)
    pixels = np.flatnonzero(flat)
    for _ in range(most_peels):
        before = len(pixels)
        for side in steps[[2, 6, 0, 4]]:
            edge = pixels[flat[pixels + side] == 0]
            pattern = np.zeros(len(edge), np.uint8)
            for bit, step in enumerate(steps):
                pattern |= flat[edge + step] << np.uint8(bit)
            flat[edge[_is_spare()[pattern]]] = 0
            pixels = pixels[flat[pixels] > 0]
        if len(pixels) == before:
            break
    return image[1:-1, 1:-1].view(bool)


@cache
def _is_spare() -> Mask:
    """For each pattern of neighbours, whether they are several, and stay in one piece without the pixel."""
    has = (np.arange(256)[:, None] >> np.arange(8)) & 1 > 0
    runs = ~has[:, ::2] & (has[:, 1::2] | np.roll(has, -2, axis=1)[:, ::2])
    return (runs.sum(axis=1) == 1) & (has.sum(axis=1) > 1)


def paths(skeleton: Mask, own: Window) -> Lines:
    """Follow the links that start in a window, so that tiles which share an edge share the ends of their paths."""
    columns = skeleton.shape[1] + 2
    flat = np.pad(skeleton, 1).ravel()
    row, column = np.nonzero(skeleton[own.top : own.bottom, own.left : own.right])
    pixels = (row.astype(np.int64) + own.top + 1) * columns + column + own.left + 1
    east, south, west = flat[pixels + 1], flat[pixels + columns], flat[pixels - 1]
    is_linked = {
        1: east,
        columns: south,
        columns + 1: flat[pixels + columns + 1] & ~east & ~south,
        columns - 1: flat[pixels + columns - 1] & ~west & ~south,
    }
    ends: Integers = np.concatenate([pixels[has, None] + [0, step] for step, has in is_linked.items()]).ravel()
    pairs = pairs_at_nodes(ends)
    y, x = np.divmod(ends[pairs[:, 0]], columns)
    inner = own.grown(-1).covers(np.column_stack([x, y]) - 1)  # on the edge, the next tile may add a third link
    entries, offsets = chains_of(len(ends) // 2, pairs[inner])
    y, x = np.divmod(np.insert(ends[entries], offsets[1:], ends[entries[offsets[1:] - 1] ^ 1]), columns)
    xy = np.column_stack([x, y]) - 1.0
    return Lines(xy, np.zeros(len(xy)), offsets + np.arange(len(offsets)), np.arange(len(offsets) - 1))
