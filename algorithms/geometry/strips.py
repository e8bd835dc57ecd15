"""Joining two lines with a strip of triangles, as in patent CN1916970."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Integers


def strip(first: Floats, second: Floats) -> Integers:
    """Join two lines, given how far along each of their vertices lies, such as by its share of the line's length.

    Each triangle steps on along the line whose next vertex comes sooner, so n and m vertices make n + m - 2, all
    wound alike. Corners count through the first line's vertices, and on through the second's.
    """
    on_first = np.argsort(np.concatenate([first[1:], second[1:]]), kind="stable") < len(first) - 1
    here, there = np.cumsum(on_first), np.cumsum(~on_first) + len(first)
    return np.column_stack([here - on_first, there - ~on_first, np.where(on_first, here, there)])
