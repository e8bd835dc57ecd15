"""Ground where contours are missing, or so far apart that the surface is a guess. In cell units.

Each sampled node is judged by the shorter of its row and its column between two contours. A label gap lets one of the
two through, but seldom the shorter.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ..contours.adjacency import BARRIER, Neighbours, Walk, walk
from ..contours.gaps import is_alone
from ..core.arrays import Floats, Integers, Mask, least_in_each
from ..core.grid import Window
from ..core.shapes import Lines, Points
from ..faults.network import TOUCH
from ..geometry.crossings import Crossings
from ..geometry.polygons import nodes_within
from ..gridding.tidying import Scene
from .findings import Finding, Kind, height_text

NODES_SAMPLED = 60_000
SKIPS_A_LEVEL = 1.5  # times the widest step in common use
ROOM = 1.5  # times the gaps beside it, that a gap must be to have room for another line; steep ground may drop lines
WIDE = 4.0  # times those gaps; across this, contours say nothing of each other's heights
REMOTE = 10.0  # times the usual gap
MUCH = 0.1  # of the mapped ground
LEAST_SHARE = 0.002  # of the mapped ground, in one finding


class Wanting(NamedTuple):
    """What a map lacks."""

    findings: list[Finding]
    far_apart: Integers  # (n, 2) lines that face each other across wide ground where others are missing
    guessed: float  # the share of the mapped ground that is far from any contour


class _Gaps(NamedTuple):
    """The run between two crossings that each node lies in."""

    width: Floats  # infinite if it is not between two contours
    beside: Floats  # the wider of the gaps before and after it
    is_at_odds: Mask
    first: Integers
    second: Integers


def missing_lines(scene: Scene, crossings: Sequence[Crossings], widest_step: float) -> Wanting:
    """Find where lines are missing, given the contours' crossings along the rows and columns of any one window."""
    window = crossings[0].window
    every = math.ceil(math.sqrt(window.size / NODES_SAMPLED))
    rows, columns = (np.arange(first, stop, every) for first, stop in (window[::2], window[1::2]))
    paths = [
        walk(scene.contours, each.on_lanes(lanes), scene.barriers) for each, lanes in zip(crossings, (rows, columns))
    ]
    if not widest_step or not all(len(path.line) for path in paths):
        return Wanting([], np.empty((0, 2), np.int64), 0.0)
    row, column = np.meshgrid(rows, columns, indexing="ij")
    both = [
        _gaps(path, scene.contours.heights, *place, widest_step)
        for path, place in zip(paths, ((row, column), (column, row)))
    ]
    gaps = _Gaps._make(np.where(both[0].width <= both[1].width, *pair) for pair in zip(*both))
    sampled = replace(scene.mapped, xy=(scene.mapped.xy - window.origin) / every)
    is_mapped = nodes_within(sampled, Window(0, 0, *row.shape))
    usual = np.median(
        [
            *(
                gap
                for path in paths
                for gap in path.gap_ahead[np.isfinite(path.gap_ahead)][:: len(path.line) // 1000 + 1]
            ),
            np.inf,
        ]
    )
    is_remote = _distance_to(paths, scene.points, window, every, row.shape) > REMOTE * usual / 2
    guessed = float((is_mapped & is_remote).sum() / max(is_mapped.sum(), 1))

    is_missing = is_mapped & gaps.is_at_odds & (gaps.width > ROOM * gaps.beside)
    if not is_missing.any():
        return Wanting([], np.empty((0, 2), np.int64), guessed)
    # Beside a loose end, as at a label or just short of a fault, the line that is there says enough.
    ends = scene.contours.xy[scene.contours.open_ends]
    to_end = KDTree(ends[is_alone(ends, TOUCH)]).query(np.column_stack([column[is_missing], row[is_missing]]))[0]
    is_missing[is_missing] = to_end > ROOM * gaps.beside[is_missing]

    patch = ndimage.label(ndimage.binary_dilation(is_missing, iterations=2))[0] * is_missing
    sizes = np.bincount(patch.ravel())
    is_missing &= (sizes >= LEAST_SHARE * is_mapped.sum())[patch]
    nodes = np.flatnonzero(is_missing)
    pairs = np.column_stack([gaps.first.flat[nodes], gaps.second.flat[nodes]])
    findings = []
    for at in least_in_each(patch.flat[nodes], -ndimage.distance_transform_edt(is_missing).flat[nodes]):
        xy = scene.grid.to_map(np.array([column.flat[nodes[at]], row.flat[nodes[at]]]))
        findings.append(_finding(scene.contours.take(pairs[at]), xy, sizes[patch.flat[nodes[at]]] / is_mapped.sum()))
    return Wanting(findings, pairs[(gaps.width > WIDE * gaps.beside).flat[nodes]], guessed)


def not_far_apart(neighbours: Neighbours, far_apart: Integers) -> Neighbours:
    """Leave out the neighbours that have missing lines between them."""
    pairs = far_apart @ (1, 1j)
    return neighbours.take(~np.isin(neighbours.line + 1j * neighbours.other, [pairs, 1j * pairs.conj()]))


def unexplained(findings: list[Finding], wrong: list[Finding]) -> list[Finding]:
    """Drop the gaps beside a contour whose height or course is wrong."""
    blamed = {feature for finding in wrong for feature in (finding.feature, finding.other_feature)}
    return [finding for finding in findings if not {finding.feature, finding.other_feature} & blamed]


def guessed_ground(share: float) -> str:
    """Say so if much of the surface is far from data; else return ""."""
    return f"{share:.0%} of the mapped ground is far from any contour or point, so the surface there is a guess." * (
        share > MUCH
    )


def _gaps(path: Walk, heights: Floats, lane: Integers, node: Integers, widest_step: float) -> _Gaps:
    line = np.pad(path.line, 2, constant_values=BARRIER)
    gap = np.pad(path.gap_ahead, 2, constant_values=np.inf)
    z = np.append(heights, np.nan)[line]
    first = np.searchsorted(path.crossings.keys, path.crossings.key_of(lane, node)) + 1
    rise = z[first + 1] - z[first]
    width = np.where(np.isnan(rise), np.inf, gap[first])
    # A slope that has been falling or rising cannot turn without a contour of the same height.
    before, after = (np.where(np.isinf(gap[at]), np.nan, z[at + 1] - z[at]) for at in (first - 1, first + 1))
    # An interval may widen, as on a chart. But it does not narrow again at once, nor pass over a level of the map.
    levels, (low, high) = np.unique(heights), np.sort([z[first], z[first + 1]], axis=0)
    is_odd = (np.abs(rise) > SKIPS_A_LEVEL * np.maximum(np.abs(before), np.abs(after))) & (before * after != 0)
    is_odd |= np.searchsorted(levels, high) > np.searchsorted(levels, low, "right")
    skips = is_odd & (np.abs(rise) > SKIPS_A_LEVEL * widest_step)
    is_at_odds = skips | (rise * before < 0) | (rise * after < 0)
    beside = np.fmax(
        *(np.where(np.isnan(step), np.nan, gap[at]) for step, at in ((before, first - 1), (after, first + 1)))
    )
    return _Gaps(width, beside, is_at_odds & np.isfinite(width), line[first], line[first + 1])


def _distance_to(paths: Sequence[Walk], points: Points, window: Window, every: int, shape: tuple[int, ...]) -> Floats:
    xy = np.vstack([*(path.crossings.take(path.line != BARRIER).xy for path in paths), points.xy])
    is_empty = np.ones(shape, bool)
    is_empty.flat[
        np.ravel_multi_index(tuple(np.rint((xy - window.origin) / every).astype(np.int64).T[::-1]), shape, "clip")
    ] = False
    return np.asarray(ndimage.distance_transform_edt(is_empty) * every)


def _finding(pair: Lines, xy: Floats, share: float) -> Finding:
    one, other = (f"{feature} (height {height_text(height)})" for feature, height in zip(pair.ids, pair.heights))
    message = (
        f"Lines are missing between contours {one} and {other}, so {100 * share:.2g} % of the surface is a guess. "
        "Draw them, or add spot heights."
    )
    return Finding(Kind.MISSING_LINES, tuple(xy), message, int(pair.ids[0]), other_feature=int(pair.ids[1]))
