"""Streams: lines along which the ground only falls, in the floor of their valleys."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.sparse.linalg import spsolve

from ...core.arrays import Floats, Integers, components, greatest_in_group, least_in_each
from ...core.grid import Window
from ...core.progress import Progress
from ...core.shapes import Lines, Points
from ...faults.network import TOUCH
from ...geometry.crossings import AXES, find_crossings
from ...geometry.segments import SegmentIndex
from ..solver.lattice import Lattice
from ..solver.least_squares import Springs, Terms, pressing
from ..solver.links import Links
from ..tidying import Scene
from .interface import Bound, Constraint, Fit, Strips, in_strips
from .lakes import water_of
from .points import point_terms

STREAM_WEIGHT = 30.0  # presses a bed down firmly, yet gives way to contours
CROSSING_WEIGHT = 1e4  # of a contour's height on a stream, against the evenness of its fall
LEVEL_REACH = 1e-6  # of the relief, over a cell; a reach that falls less lies beyond the last contour
CLEAR_FALL = 0.02  # of the streams' relief; a line that falls less takes its direction from its network
DRAWN_ONE_WAY = 5  # if at least so many lines fall clearly, and all as drawn, the rest are drawn downstream too
UNCLEAR_FALL = 0.25  # of an interval; past its network's last contour, nothing tells the way of a line that falls less


@dataclass(frozen=True)
class Streams(Constraint):
    """Lines without heights, drawn either way, along which the surface never rises."""

    needs_whole_raster: ClassVar[bool] = True
    lines: Lines

    def coarsened(self, scene: Scene, lattices: Sequence[Lattice], progress: Progress) -> Sequence[Fit]:
        beds = lattices[0].placed(self._pixels(scene).even_beds(scene.contours))
        return [_Fit(each, beds.take(np.arange(0, len(beds), each.step))) for each in lattices]

    def finish(self, strips: Strips, scene: Scene) -> Strips:
        heights = np.vstack([heights for _, heights in strips])
        self._pixels(scene).carve(heights, water_of(scene).heights(scene.grid.window), scene.contours)
        return in_strips(heights)

    def _pixels(self, scene: Scene) -> _Pixels:
        return _Pixels(scene.grid.in_cells(self.lines), scene.domain)


@dataclass(frozen=True)
class _Fit(Fit):
    lattice: Lattice
    beds: Points

    def needs_iterating(self, tile: Window) -> bool:
        return len(self.lattice.points_in(self.beds, tile)) > 0

    def bound(self, tile: Window, links: Links, distance: Floats) -> Bound | None:
        terms = point_terms(self.lattice, self.beds, tile, links, STREAM_WEIGHT)
        return _Pressing(terms[0]) if terms else None


@dataclass(frozen=True)
class _Pressing(Bound):
    beds: Terms

    def springs(self, z: Floats, roughness: Floats) -> Springs:
        return pressing(self.beds, z)


class _Pixels:
    """The pixels that streams, in cell units, pass through. A visit is one passage; visits run line by line."""

    def __init__(self, lines: Lines, domain: Window) -> None:
        self._lines = lines
        every_line = np.arange(len(lines))
        line: list[Integers] = [every_line, every_line]
        distance = [np.zeros(len(lines)), lines.lengths]
        corners = domain.origin - 0.5
        for axis in AXES:  # the edges of the pixels are the lanes of a lattice half a cell out
            edges = find_crossings(lines, Window(0, 0, domain.shape[0] + 1, domain.shape[1] + 1), axis, 1, corners)
            line.append(lines.owner[edges.segments])
            distance.append(lines.distance_to(edges.segments, edges.fractions_on(lines, 1, corners)))
        owner, along = np.concatenate(line), np.concatenate(distance)
        order = np.lexsort((along, owner))
        owner, along = owner[order], along[order]
        entry = np.flatnonzero((np.diff(owner) == 0) & (np.diff(along) > TOUCH))
        middle = (along[entry] + along[entry + 1]) / 2
        xy = lines.at(owner[entry], middle).xy
        inside = domain.covers(np.rint(xy))
        self._line, self._distance, self._xy = owner[entry][inside], middle[inside], xy[inside]
        column, row = (np.rint(self._xy) - domain.origin).astype(np.int64).T
        pixels, self._pixel = np.unique(row * domain.shape[1] + column, return_inverse=True)
        self._nodes = np.column_stack(np.divmod(pixels, domain.shape[1])) + domain[:2]  # row and column
        self._steps = np.flatnonzero((np.diff(self._line) == 0) & (np.diff(entry[inside]) < 4))  # visits with a next

    def even_beds(self, contours: Lines) -> Points:
        """Return the heights of an even fall from contour to contour. Real beds mostly sag below that."""
        if not len(self._steps) or not len(contours):
            return Points()
        height = self._even_fall(contours)[self._pixel]
        falls = self._steps[np.abs(np.diff(height)[self._steps]) > LEVEL_REACH * np.ptp(contours.heights)]
        return Points(self._xy, height, self._line).take(np.union1d(falls, falls + 1))

    def carve(self, heights: Floats, water: Floats, contours: Lines) -> None:
        """Make the raster, in place, never rise downstream nor stand above a stream's banks, except in lakes."""
        row, column = self._nodes.T
        on_raster = (row >= 0) & (row < heights.shape[0]) & (column >= 0) & (column < heights.shape[1])
        row, column = row * on_raster, column * on_raster
        lake = np.where(on_raster, water[row, column], np.nan)
        bed = np.where(on_raster & np.isnan(lake), heights[row, column], lake).astype(float)
        known = ~np.isnan(bed)
        steps = self._steps[known[self._pixel[self._steps]] & known[self._pixel[self._steps + 1]]]
        if not len(steps):
            return
        downstream = self._downstream(steps, bed, contours)
        # Half-way between cutting every rise and filling every hollow moves the ground least.
        bed = (_least_upstream(downstream, bed) - _least_upstream(downstream.T, -bed)) / 2
        bed = _least_upstream(downstream, np.fmin(bed, self._lowest_bank(heights, row[known], column[known])))
        bed = np.fmax(bed, -_least_upstream(downstream.T, -lake))
        is_carved = known & np.isnan(lake)
        heights[row[is_carved], column[is_carved]] = bed[is_carved]

    def _even_fall(self, contours: Lines) -> Floats:
        """Return each pixel's height, straight between the contours that the streams cross; NaN if they cross none."""
        hits = SegmentIndex(self._lines, 1).met_by(contours)
        line, distance = self._lines.owner[hits.segment], self._lines.distance_to(hits.segment, hits.fraction)
        start = self._lines.travel[self._lines.first] + np.arange(len(self._lines))
        walked, crossed = (start[self._line] + self._distance), start[line] + distance
        step = self._steps[np.clip(np.searchsorted(walked[self._steps], crossed) - 1, 0, None)]
        on_step = (self._line[step] == line) & (crossed < walked[step + 1] + 1)
        share = np.clip((crossed - walked[step]) / (walked[step + 1] - walked[step]), 0, 1)
        step, share = step[on_step], share[on_step]
        at_contours = self._rows(step, 1 - share, share)
        root = np.diff(walked)[self._steps] ** -0.5
        slopes = self._rows(self._steps, root, -root)
        normal = slopes.T @ slopes + CROSSING_WEIGHT * (at_contours.T @ at_contours)
        _, network = connected_components(normal, directed=False)
        is_known = np.isin(network, network[self._pixel[step]])
        load = CROSSING_WEIGHT * (at_contours.T @ contours.z[hits.query[on_step]])
        return np.where(is_known, spsolve((normal + sparse.diags(1.0 * ~is_known)).tocsc(), load), np.nan)

    def _rows(self, steps: Integers, here: Floats, next_: Floats) -> sparse.csr_matrix:
        entries = np.tile(np.arange(len(steps)), 2), self._pixel[np.concatenate([steps, steps + 1])]
        return sparse.csr_matrix((np.concatenate([here, next_]), entries), shape=(len(steps), len(self._nodes)))

    def _downstream(self, steps: Integers, bed: Floats, contours: Lines) -> sparse.csr_matrix:
        """Link each pixel to the next downstream. Where nothing tells which that is, link both ways: it is level."""
        ends, shape = np.array([self._pixel[steps], self._pixel[steps + 1]]), (len(bed), len(bed))
        either_way = sparse.csr_matrix((np.ones(len(steps)), tuple(ends)), shape=shape)
        network, line = components(len(bed), ends.T), self._line[steps]
        outlets = least_in_each(network, np.nan_to_num(bed, nan=np.inf))
        to_outlet = dijkstra(either_way, directed=False, indices=outlets, unweighted=True, min_only=True)
        fall, nearing = (np.bincount(line, values[ends[0]] - values[ends[1]]) for values in (bed, to_outlet))
        is_clear = np.abs(fall) > CLEAR_FALL * (np.nanmax(bed) - np.nanmin(bed))
        is_as_drawn, is_untold = np.where(is_clear | (nearing == 0), fall, nearing) > 0, np.zeros_like(is_clear)
        if is_clear.sum() >= DRAWN_ONE_WAY and (fall[is_clear] > 0).all():
            is_as_drawn[:] = True
        elif len(levels := np.unique(contours.heights)) > 1:
            last_contour = -greatest_in_group(np.nan_to_num(-self._even_fall(contours), nan=-np.inf), network)
            is_past = np.bincount(line, (bed > last_contour)[ends].any(axis=0)) == 0
            is_untold = is_past & ~is_clear & (np.abs(fall) < UNCLEAR_FALL * np.median(np.diff(levels)))
        links = np.hstack([ends[:, (is_as_drawn | is_untold)[line]], ends[::-1, (~is_as_drawn | is_untold)[line]]])
        return sparse.csr_matrix((np.ones(links.shape[1]), tuple(links)), shape=shape)

    def _lowest_bank(self, heights: Floats, row: Integers, column: Integers) -> Floats:
        """Return the lower of the two pixels beside each stream pixel, where those are not in a stream themselves."""
        steps = self._steps
        east, south = (self._xy[steps + 1] - self._xy[steps]).T
        span = np.maximum(np.hypot(east, south), TOUCH)
        across = np.rint(np.column_stack([east, -south]) / span[:, None]).astype(np.int64)  # in rows and columns
        lowest = np.full(len(self._nodes), np.nan)
        for side in (1, -1):
            bank = self._nodes[self._pixel[steps]] + side * across
            usable = ((bank >= 0) & (bank < heights.shape)).all(axis=1)
            usable &= ~np.isin(bank @ (heights.shape[1], 1), row * heights.shape[1] + column)
            np.fmin.at(lowest, self._pixel[steps[usable]], heights[tuple(bank[usable].T)])
        return lowest


def _least_upstream(downstream: sparse.spmatrix, values: Floats) -> Floats:
    """Return the least value at or upstream of each pixel, NaN aside, as the shortest path from one common source."""
    known = np.flatnonzero(~np.isnan(values))
    if not len(known):
        return values
    count, rank = len(values), np.argsort(values[known])
    entry = sparse.csr_matrix(
        (np.arange(1.0, len(known) + 1), (np.zeros(len(known)), known[rank])), shape=(1, count + 1)
    )
    graph = sparse.vstack(
        [sparse.hstack([downstream / (4.0 * downstream.sum()), sparse.csr_matrix((count, 1))]), entry]
    )
    reached = dijkstra(graph.tocsr(), indices=count)[:-1]
    return np.append(values[known[rank]], np.nan)[np.minimum(reached - 1, len(known)).astype(np.int64)]
