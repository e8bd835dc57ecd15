"""Spreading a fault's stated throw along it. All in cell units.

The result is lines with the local throw as z: how much lower the ground is on the right, looking along the line on
the map. A zone's outline carries half on each wall. A line's id is the length over which it should guide the surface.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ..core.arrays import Floats, Mask, length
from ..core.shapes import Lines, Points
from ..geometry.paths import alongside, chain, subdivided, travel, without_repeats
from ..geometry.segments import SegmentIndex
from .drawn import FaultName, Faults, group_by_name
from .network import NUDGE, SNAP

TAPER_PIECES = 32
HULL_VERTICES = 20_000  # sampled; enough to place the data's outline within a pixel or two


def stated_throws(faults: Faults, contours: Lines, points: Points) -> Lines:
    """Return the faults that have a throw, tapered to nothing at each free tip."""
    return Lines.joined(*(side for _, sides, _ in tapered_faults(faults, contours, points) for side in sides))


def tapered_faults(faults: Faults, contours: Lines, points: Points) -> list[tuple[list[int], list[Lines], float]]:
    """List each such fault's lines, its one or two tapered sides, and its throw as signed along those."""
    if np.isnan(faults.throws).all():
        return []
    lines = replace(faults.lines, xy=faults.lines.xy + NUDGE)
    tips = _Tips(lines, contours, points)
    tapered = []
    for members, sides, throw in _with_throw(faults, lines):
        is_free = tips.are_free(np.mean([side[[0, -1]] for side in sides], axis=0), members)
        tapered.append((members, [_tapered(side, throw / len(sides), is_free) for side in sides], throw))
    return tapered


def _with_throw(faults: Faults, lines: Lines) -> list[tuple[list[int], list[Floats], float]]:
    """List each fault's lines, its one or two sides running the way that its throw is signed, and the throw."""
    parts, lengths = list(lines), lines.lengths
    is_ring = faults.is_polygon | lines.is_closed
    found = [([ring], _between_tips(parts[ring]), faults.throws[ring]) for ring in np.flatnonzero(is_ring).tolist()]
    groups = group_by_name(np.where(is_ring, "", faults.names))
    groups |= {FaultName(f"\0{line}", 0): [int(line)] for line in np.flatnonzero(~is_ring & (faults.names == ""))}
    for name, members in groups.items():
        if name.wall and name.partner in groups:
            if name.wall == 1:
                both = [*sorted(members, key=lambda line: -lengths[line]), *groups[name.partner]]
                first, second = (chain([parts[line] for line in groups[wall]])[0] for wall in (name, name.partner))
                throw = next((throw for throw in faults.throws[both] if not np.isnan(throw)), np.nan)
                found.append((both, [first, alongside(second, first)], throw))
            continue
        # Pieces make one fault only where they agree on the throw, which changes sign with a piece's direction.
        for size in np.unique(np.abs(faults.throws[members])):
            pieces = [
                parts[line][:: -1 if faults.throws[line] < 0 else 1]
                for line in members
                if abs(faults.throws[line]) == size
            ]
            found += [(members, [joined], size) for joined in chain(pieces, SNAP)] if pieces else []
    return [fault for fault in found if not np.isnan(fault[2])]


def _between_tips(ring: Floats) -> list[Floats]:
    """Split a ring at its two furthest vertices into two sides that run northwards, or eastwards if level."""
    one = int(length(ring - ring.mean(axis=0)).argmax())
    other = int(length(ring - ring[one]).argmax())
    start, end = sorted((one, other), key=lambda vertex: (-round(ring[vertex, 1], 3), ring[vertex, 0]))
    turned, split = np.roll(ring[:-1], -start, axis=0), (end - start) % (len(ring) - 1)
    return [turned[: split + 1], np.vstack([turned[:1], turned[: split - 1 : -1]])]


def _tapered(side: Floats, throw: float, is_free: Mask) -> Lines:
    side = without_repeats(side)
    span = travel(side)[-1]
    if span == 0:
        return Lines()
    xy = subdivided(side, length(np.diff(side, axis=0)), span / TAPER_PIECES)
    # A half sine between two free tips, a quarter with one, and level with none.
    phase = np.interp(travel(xy), [0, span], np.where(is_free, [0, np.pi], np.pi / 2))
    return Lines(xy, throw * np.sin(phase), np.array([0, len(xy)]), np.array([round(span)]))


class _Tips:
    """Tells where a fault dies out: inside the data's convex hull, and not on another fault."""

    def __init__(self, faults: Lines, contours: Lines, points: Points) -> None:
        self._index = SegmentIndex(faults, SNAP)
        stride = (len(contours.xy) + len(points)) // HULL_VERTICES + 1
        data = [contours.xy[::stride], contours.xy[contours.first], contours.xy[contours.last], points.xy[::stride]]
        try:
            self._sides = ConvexHull(np.concatenate(data)).equations
        except (QhullError, ValueError):  # data in a line have no inside
            self._sides = np.zeros((1, 3))

    def are_free(self, tips: Floats, own_lines: list[int]) -> Mask:
        is_free = (tips @ self._sides[:, :2].T + self._sides[:, 2]).max(axis=1) < -SNAP
        near = self._index.within_reach(tips)
        is_free[near.point[~np.isin(self._index.lines.owner[near.segment], own_lines)]] = False
        return is_free
