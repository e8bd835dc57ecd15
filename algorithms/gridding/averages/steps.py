"""The eight steps from a node to its neighbours, and which of them are open."""

from __future__ import annotations

import numpy as np

from ...arrays import Integers, Mask

STEPS = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1))  # x, y; one bit each in a node's exits


def exits_of(east: Mask, south: Mask) -> Integers:
    """Return each node's open steps as bits, given its open links. A diagonal is open if two links lead there."""
    columns = east.shape[1]
    east, south = east.ravel(), south.ravel()
    west, north = np.roll(east, 1), np.roll(south, columns)
    exits = np.zeros(east.size, np.uint8)
    for bit, (x, y) in enumerate(STEPS):
        across, down = east if x > 0 else west, south if y > 0 else north
        if x and y:
            is_open = (across & np.roll(down, -x)) | (down & np.roll(across, -y * columns))
        else:
            is_open = across if x else down
        exits |= is_open.view(np.uint8) * np.uint8(1 << bit)
    return exits.reshape(-1, columns)


def has_exit(exits: Integers, step: tuple[int, int]) -> Mask:
    """Return whether a step is among each of some nodes' exits."""
    return exits & (1 << STEPS.index(step)) != 0
