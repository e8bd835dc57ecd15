"""Outlines round the nodes that share a label. All in cell units."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..core.arrays import Floats, Integers, distinct, key_of_pair
from ..core.shapes import Lines
from .marching import march

CLEAR = 1e-3  # of a link, between an outline and a node, so that no ring touches itself or another

# From the label, and the x, y of a node inside and of its neighbour outside, to the share of that link that is inside.
Share = Callable[[Integers, Integers, Integers], Floats]


def outline_regions(labels: Integers, share: Share | None = None) -> Lines:
    """Return rings with the labels as their ids, which run anticlockwise on the map, and clockwise round holes.

    `labels` is (sheets, rows, columns), and 0 for none. A node is inside a label that it has on any sheet. By default
    the outline passes half-way between the nodes.
    """
    padded = np.pad(labels, ((0, 0), (1, 1), (1, 1)))
    size, columns, flat = padded[0].size, padded.shape[2], padded.reshape(len(padded), -1)
    steps, is_mixed = np.array([0, columns, columns + 1, 1]), np.zeros(size - columns - 1, bool)
    for step in steps[1:]:
        is_mixed |= (flat[:, : len(is_mixed)] != flat[:, step : step + len(is_mixed)]).any(axis=0)
    squares = np.flatnonzero(is_mixed)[:, None]
    label, square = np.divmod(distinct(key_of_pair(flat[:, squares + steps], squares, size)), size)
    corners = (key_of_pair(label, square, size)[label > 0, None] + steps).ravel()
    keys, faces = np.unique(corners, return_inverse=True)
    label, node = np.divmod(keys, size)
    low, high, _, offsets = march(faces.reshape(-1, 4), (flat[:, node] == label).any(axis=0).astype(np.int64))
    inside, outside = (np.column_stack(np.divmod(node[corner], columns)[::-1]) - 1 for corner in (high, low))
    shares = np.full(len(high), 0.5) if share is None else share(label[high], inside, outside).clip(CLEAR, 1 - CLEAR)
    xy = inside + shares[:, None] * (outside - inside)
    return Lines(xy, np.full(len(xy), np.nan), offsets, label[high[offsets[:-1]]])
