"""The rock under a top, as upright pieces that each belong to one side of every fault. In the top's cell units.

A pixel that is clear of faults is one piece. One that a wall or a level crosses is sampled at several places.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from scipy.spatial import KDTree

from ...core.arrays import Floats, Integers, Mask, distinct, ranges
from ...core.progress import Progress
from ...geometry.piercing import Pierced
from ...geometry.polygons import nodes_within
from ..cutoffs import Framework
from ..fault_surfaces import build_surfaces, with_fewer_ribs
from ..horizon import Horizon
from .columns import Columns, Levels, between
from .ground import Ground
from .overlay import Overlay, crossed_pixels, grown
from .pieces import TOUCHING, Pieces
from .wedges import wedges

SAMPLES = 30_000  # shared among the divided pixels, whose errors cancel the better, the more of them there are
MOST_SAMPLES = 34  # in one pixel
PIXELS_AT_ONCE, SAMPLES_AT_ONCE = 1 << 16, 1 << 15  # keep the temporary arrays in the processor's cache
# Irrational steps, so that the samples spread evenly within a pixel, and along a line of pixels in any direction.
GOLDEN, SHIFTS = 0.6180339887, np.array([[0.7548776662, 0.4142135624], [0.5698402910, 0.7320508076]])


class Bed:
    """The rock under a framework's first horizon: down to its second, or by a thickness, or else without end."""

    def __init__(
        self, framework: Framework, thickness: Horizon | float | None, row_areas: Floats, progress: Progress
    ) -> None:
        self.top, self.row_areas = framework.stack.horizons[0], row_areas  # of a pixel on the ground
        # A single line on one horizon is upright, and so has nothing under it.
        sloping = [each for each in framework.faults if len(each.cuts) > 1 or not each.cuts[0].strand.is_line]
        thinned = with_fewer_ribs(framework._replace(faults=sloping), progress.without_log())
        surfaces = build_surfaces(thinned, progress.part(0.3, 0.6))
        self.columns = Columns(framework.stack, framework.faults, surfaces)
        progress.reach(0.8)
        self.ground = Ground(self.columns.overlays[0])
        progress.reach(1)
        self.has_base = len(framework.stack.horizons) > 1
        self._is_by_thickness = thickness is not None
        thickness = np.inf if thickness is None else thickness
        self._thickness = Overlay(thickness, self.top) if isinstance(thickness, Horizon) else thickness
        self._overlays = self.columns.overlays + [each for each in [self._thickness] if isinstance(each, Overlay)]

    def measure(
        self,
        reduce: Callable[[Pieces], tuple[Floats, ...]],
        wanted: Mask | None,
        is_divided: Mask | None,
        progress: Progress,
        *,
        with_anchors: bool = True,
    ) -> list[Floats]:
        """Sum what a function makes of each batch of the pieces in some pixels, or in all. Weights are ground areas."""
        is_divided = self._is_crossed if is_divided is None else self._is_crossed | is_divided
        wanted = np.ones(is_divided.shape, bool) if wanted is None else wanted
        progress.reach(0.02)
        is_plain = wanted & ~(is_divided | self._is_faulted)
        divided, faulted = np.flatnonzero(wanted & is_divided), np.flatnonzero(wanted & self._is_faulted & ~is_divided)
        count = int(np.clip(SAMPLES // max(len(divided), 1), 1, MOST_SAMPLES))
        progress.reach(0.05)
        if with_anchors:
            self.anchors_at(divided[:0], divided[:0])  # once, before the threads all want them
        jobs: list[Callable[[], Pieces]] = [
            partial(self._sampled, pixels[first : first + SAMPLES_AT_ONCE // max(each, 1)], each, with_anchors)
            for pixels, each in ((divided, count), (faulted, 0))
            for first in range(0, len(pixels), SAMPLES_AT_ONCE // max(each, 1))
        ]
        jobs += [partial(self._plain, is_plain.ravel(), first) for first in range(0, is_plain.size, PIXELS_AT_ONCE)]
        if self._is_by_thickness:
            jobs.append(self._wedges)

        def reduced(job: Callable[[], Pieces]) -> tuple[Floats, ...]:
            pieces = job()
            return reduce(pieces.scaled(self.row_areas[pieces.pixel // self.top.grid.columns]))

        sums = list(next(results := progress.part(0.05, 1).map(reduced, jobs)))
        for result in results:
            sums = [total + more for total, more in zip(sums, result)]
        return sums

    def range_of_heights(self) -> tuple[float, float]:
        """Return about the lowest and the highest place in the rock."""
        top, last = self.top, self.columns.stack.horizons[-1]
        highest = np.fmax.reduce(self.columns.edges[0].z, axis=None, initial=np.nanmax(top.heights))
        thickness = self._thickness
        greatest = float(np.nanmax(thickness.horizon.heights)) if isinstance(thickness, Overlay) else thickness
        below = 0 if self.has_base else greatest
        return float(np.nanmin(last.from_below.heights) - below), float(highest)

    def at_level(self, level: float) -> Mask | None:
        """Return the pixels in which a level may cross the top: those with a neighbour on its other side."""
        if not np.isfinite(level):
            return None
        heights, shape = self.ground.heights, self.top.grid.window.shape
        return (grown(heights > level) & grown(heights <= level)).reshape(-1, *shape).any(axis=0)

    def joined_to(self, pieces: Pieces, labels: Integers) -> Integers:
        """Return the label of each piece's anchor. A sliver between faults has none, and takes the nearest."""
        anchor = pieces.anchor
        if len(loose := np.flatnonzero((anchor < 0) & ~np.isnan(pieces.roof))) and len(self._shore[0]):
            anchor, (nodes, tree) = anchor.copy(), self._shore
            anchor[loose] = nodes[tree.query(self.ground.cells_of(pieces.pixel[loose]))[1]]
        return labels[anchor]

    @cached_property
    def _shore(self) -> tuple[Integers, KDTree]:
        nodes = distinct(self.cutoff_anchors[self.cutoff_anchors >= 0])
        return nodes, KDTree(self.ground.cells_of(nodes), balanced_tree=False)

    @cached_property
    def cutoff_anchors(self) -> Integers:
        """The node beside each of the top's cutoffs, by row and side; -1 where it was not measured."""
        edges = self.columns.edges[0]
        anchors = np.full(edges.z.shape, -1, np.int64)
        for sheet in range(len(self.ground.sheets)):
            is_on = edges.is_measured & (edges.sheet == sheet)
            anchors[is_on] = self.ground.anchors(edges.viewpoints[is_on], sheet)
        return anchors

    def anchors_at(self, rib: Integers, side: Integers) -> Integers:
        """Return the node of the top nearest to some ribs, on some sides; -1 where the fault does not cut the top."""
        return self._anchors_by_rib[rib, side]

    @cached_property
    def _anchors_by_rib(self) -> Integers:
        edges, none = self.columns.edges[0], np.full((1, 2), -1)
        nearest = np.take_along_axis(np.vstack([self.cutoff_anchors, none]), edges.nearest(self.cutoff_anchors >= 0), 0)
        return np.vstack([nearest, none])[np.append(edges.row_at, -1)]

    @cached_property
    def under_faces(self) -> tuple[Integers, Integers]:
        """Pairs of a pixel and a triangle of a fault surface that touches it."""
        return self.columns.faces.index.pixels(self.top.grid.window)

    def scarp_nodes(self, progress: Progress) -> tuple[Integers, Floats, Integers]:
        """Return the nodes in and beside the top's gaps that are no ground, with a height and an anchor for each."""
        is_void = self.columns.overlays[0].is_void
        nodes = np.flatnonzero(~(is_void | self.ground.is_known[: len(is_void)]))

        def read(some: Integers) -> tuple[Floats, Integers]:
            cells = self.ground.cells_of(some)
            top = self.columns.levels(0, cells, self.columns.faces.index.pierced_at(cells))
            return top.upper, np.where(np.isnan(top.upper), -1, self._anchors_of(top, cells)[0])

        heights, anchors = zip(*progress.map(read, np.array_split(nodes, len(nodes) // SAMPLES_AT_ONCE + 1)))
        return nodes, np.concatenate(heights), np.concatenate(anchors)

    @cached_property
    def _is_crossed(self) -> Mask:
        """The pixels that a wall crosses."""
        shape = self.top.grid.window.shape
        is_crossed = np.zeros(shape, bool)
        for each in self._overlays:
            if each.is_aligned:
                is_crossed |= each.is_crossed
            else:
                walls = each.on_first(each.horizon.barriers.lines)
                is_crossed |= crossed_pixels(walls, shape)
        return is_crossed

    @cached_property
    def _is_faulted(self) -> Mask:
        """The pixels with a fault over or under them, or with no value beside one."""
        is_faulted = self.ground.in_gap.copy()
        is_faulted.ravel()[self.under_faces[0]] = True
        for each in self._overlays:
            horizon = each.horizon
            for rings in (horizon.network.overlap_rings, *[horizon.from_above.zones] * (horizon is not self.top)):
                if len(rings):
                    is_faulted |= nodes_within(each.on_first(rings), self.top.grid.window)
            if each.is_aligned:
                is_faulted |= each.is_blanked
        return is_faulted

    def _plain(self, is_plain: Mask, first: int) -> Pieces:
        pixel = first + np.flatnonzero(is_plain[first : first + PIXELS_AT_ONCE])
        roof = self.top.heights.ravel()[pixel]
        if self.has_base:
            floor = self._at_nodes(self.columns.overlays[1], pixel)
        elif isinstance(self._thickness, Overlay):
            floor = roof - self._at_nodes(self._thickness, pixel).astype(float)
        else:
            floor = roof - np.full(len(pixel), self._thickness)
        return Pieces(pixel, roof.astype(float), floor, np.ones(len(pixel)), np.ones(len(pixel), bool), pixel)

    def _at_nodes(self, overlay: Overlay, pixel: Integers) -> Floats:
        if overlay.is_aligned:
            return overlay.horizon.heights.ravel()[pixel]
        return overlay.heights_at(overlay.own_cells(self.ground.cells_of(pixel)))

    def _thickness_at(self, cells: Floats) -> Floats:
        if isinstance(self._thickness, Overlay):
            return self._thickness.heights_at(self._thickness.own_cells(cells))
        return np.full(len(cells), self._thickness)

    def _sampled(self, pixel: Integers, count: int, with_anchors: bool) -> Pieces:
        """Return the pieces at `count` places in each of some pixels or, for 0, at their nodes."""
        cells = self.ground.cells_of(pixel)
        if count:
            steps = np.arange(count)[:, None] * (1 / count, GOLDEN)
            cells = (cells[:, None] + (np.einsum("ij,jk", cells, SHIFTS)[:, None] + steps) % 1 - 0.5).reshape(-1, 2)
        pierced = self.columns.faces.index.pierced_at(cells)
        top = self.columns.levels(0, cells, pierced)
        stretches, is_unmapped = self._stretches(top, cells, pierced)
        sheet, roof, floor = (np.concatenate(values) for values in zip(*stretches))
        # Each unmapped or empty line keeps one piece, so that it can be reported.
        is_kept = ((roof > floor).reshape(4, -1) & ~is_unmapped).ravel()
        is_kept[2 * len(cells) : 3 * len(cells)] |= ~is_kept.reshape(4, -1).any(axis=0)
        floor[2 * len(cells) : 3 * len(cells)][is_unmapped & ~np.isnan(top.lower)] = np.nan
        kind, point = np.divmod(np.flatnonzero(is_kept), len(cells))
        sheet, roof, floor = sheet[is_kept], roof[is_kept], floor[is_kept]
        anchor = self._anchors_of(top, cells)[kind // 2, point] if with_anchors else np.full(len(point), -1)
        weight = np.full(len(point), 1 / max(count, 1))
        pieces = Pieces(point, roof, floor, weight, ~(roof < sheet), anchor)
        if with_anchors and self.has_base:
            pieces = self._split_at_faults(pieces, sheet, pierced)
        point = pieces.pixel
        return pieces._replace(pixel=pixel[point // max(count, 1)], cells=cells[point] if count else None)

    def _stretches(self, top: Levels, cells: Floats, pierced: Pierced) -> tuple[list[tuple[Floats, ...]], Mask]:
        """Return what `between` does, and where a surface that it needs is unmapped."""
        if not self._is_by_thickness:
            bottom = np.full(len(cells), -np.inf)
            base = self.columns.levels(1, cells, pierced) if self.has_base else Levels(bottom, bottom, bottom, *top[3:])
            return [*between(top, base)], np.isnan(top.lower + base.lower)
        thickness = np.zeros(len(cells))
        thickness[~top.in_gap] = self._thickness_at(cells[~top.in_gap])
        sheets = (top.upper, thickness * top.in_overlap), (top.upper, 0), (top.lower, thickness), (top.lower, 0)
        return [(sheet, sheet, sheet - each) for sheet, each in sheets], np.isnan(top.lower + thickness)

    def _anchors_of(self, top: Levels, cells: Floats) -> Integers:
        """Return the (2, points) nodes that the rock under the upper sheet, and under the lower, is joined to."""
        anchors = np.tile(self.anchors_at(top.rib, top.side), (2, 1))
        on_ground = ~(top.in_gap | np.isnan(top.upper))
        anchors[:, on_ground] = self.ground.anchors(cells[on_ground])
        if top.in_overlap.any():
            anchors[1, top.in_overlap] = self.ground.anchors(cells[top.in_overlap], 1)
        return anchors

    def _split_at_faults(self, pieces: Pieces, sheet: Floats, pierced: Pierced) -> Pieces:
        """Give what lies under each fault to that fault's underside. Here `pixel` counts the points."""
        faces, order = self.columns.faces, np.argsort(pierced.point + _rank(-pierced.z))
        point, triangle, z = pierced.point[order], pierced.triangle[order], pierced.z[order]
        first = np.searchsorted(point, pieces.pixel)
        piece, hit = ranges(first, np.searchsorted(point, pieces.pixel, "right") - first)
        anchor = self.anchors_at(faces.rib[triangle[hit]], faces.side_under[triangle[hit]])
        cuts = (anchor >= 0) & (z[hit] < sheet[piece] - TOUCHING) & (z[hit] > pieces.floor[piece] + TOUCHING)
        piece, anchor, level = piece[cuts], anchor[cuts], np.minimum(z[hit], pieces.roof[piece])[cuts]
        source = np.insert(np.arange(len(sheet)), piece + 1, piece)
        parts, added = pieces.take(source), piece + 1 + np.arange(len(piece))
        parts.roof[added], parts.floor[added - 1], parts.anchor[added] = level, level, anchor
        parts.is_topmost[added] = False
        return parts

    def _wedges(self) -> Pieces:
        edges, window = self.columns.edges[0], self.top.grid.window
        cells, row, side, roof, floor, weight, in_gap = wedges(self.top, edges, self._thickness_at)
        column, line = np.rint(cells).clip(0, (window.right - 1, window.bottom - 1)).astype(np.int64).T
        anchor = self.anchors_at(edges.rib[row], side)
        return Pieces(line * window.right + column, roof, floor, weight, in_gap, anchor, cells)


def _rank(values: Floats) -> Floats:
    """Squeeze values into 0 to 0.5, in their order, to sort by after a whole number."""
    return (values - values.min()) / (2 * np.ptp(values) + 1) if len(values) else values
