"""Making polygons of the lines in a file, which say neither that they close nor which are holes."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...arrays import Integers, offsets_of
from ...errors import counted
from ...geometry.polygons import contains, enclosing
from ...heights import HUGE
from ...progress import Progress
from ...shapes import Lines
from .lines import keeping, levels


def closed(lines: Lines, file_name: str, progress: Progress) -> Lines:
    """Return the lines as rings, without those too short to make one."""
    is_open = ~lines.is_closed
    at, first = lines.offsets[1:][is_open], lines.first[is_open]
    xy, z = np.insert(lines.xy, at, lines.xy[first], axis=0), np.insert(lines.z, at, lines.z[first])
    rings = Lines(xy, z, offsets_of(lines.counts + is_open), lines.ids)
    is_ring = rings.counts > 3
    rings = keeping(
        rings, is_ring, f"{file_name} holds no polygon of three or more corners. Read it as lines.", progress
    )
    if count := int(np.sum(is_open & is_ring)):
        progress.info(f"Closed {counted(count, 'polygon')} whose first point was not repeated.")
    return rings


def outer_rings(rings: Lines, names: np.ndarray) -> Integers:
    """Return each ring's outer ring. One wholly inside another of the same name and height is a hole in it."""
    outer = np.arange(len(rings))
    rings, level = replace(rings, ids=outer.copy()), np.nan_to_num(levels(rings), nan=HUGE)
    inner, round_it = enclosing(rings, rings.xy[rings.first])
    least, greatest = rings.boxes
    is_boxed = np.all((least[inner] > least[round_it]) & (greatest[inner] < greatest[round_it]), axis=1)
    is_nested = is_boxed & (names[inner] == names[round_it]) & (level[inner] == level[round_it])
    inner, round_it = inner[is_nested], round_it[is_nested]
    depth = np.bincount(inner, minlength=len(rings))
    is_hole = (depth[inner] % 2 == 1) & (depth[inner] == depth[round_it] + 1)
    for hole, shell in zip(inner[is_hole], round_it[is_hole]):
        if contains(rings.take(np.array([shell])), rings.xy[rings.first[hole] : rings.last[hole]]).all():
            outer[hole] = shell
    return outer
