"""The closures of a faulted horizon, each down to the level at which it spills.

Fluid moves between the nodes of the ground and along its cutoffs, which are nodes too, and may cross a fault at a rib.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats, Integers, Mask, components, least_in_each
from ...core.progress import Progress
from ...core.shapes import Lines
from ..horizon import Horizon
from .bed import Bed
from .outlines import outline_ground
from .overlay import grown
from .pieces import Pieces
from .spill import Saddles, filled_together, find_highs, highest_saddles, spill_saddles

SADDLE, FAULT, EDGE, SEALED = "saddle", "fault", "edge", "sealed"
BROAD = 25  # pixels; noise does not raise so many together by the least relief


@dataclass(frozen=True)
class Traps:
    """Closures, the greatest volume first. Places are (n, 3) on the map, and sizes are on the ground."""

    rings: Lines  # an id is a closure
    crest: Floats
    spill: Floats
    spills_at: np.ndarray  # SADDLE, FAULT, EDGE or SEALED
    fault_level: Floats  # the highest place at which a fault holds it in; NaN if none does
    area: Floats
    volume: Floats
    unmapped: Floats
    shallow: int  # how many more have too little relief


def upside_down(horizon: Horizon) -> Horizon:
    """Return a horizon whose highs are this one's lows."""
    if not horizon.network.overlaps:
        return horizon.with_heights(-horizon.heights)
    return horizon.with_heights(-horizon.from_below.heights, np.where(horizon.in_overlaps(), -horizon.heights, np.nan))


class _Ways:
    """The nodes and the saddles. After the ground's nodes come the cutoffs', by row and side, and last the outside."""

    def __init__(self, bed: Bed, progress: Progress, *, is_sealing: bool) -> None:
        self._bed, self._edges, ground = bed, bed.columns.edges[0], bed.ground
        self._first = ground.heights.size
        self.is_used = bed.cutoff_anchors >= 0
        self._node = self._first + np.arange(self.is_used.size, dtype=np.int64).reshape(-1, 2)
        self.z = np.concatenate(
            [ground.heights.ravel(), np.where(self.is_used, self._edges.z, np.nan).ravel(), [np.inf]]
        )
        high, summits, saddles = find_highs(ground.heights, *ground.links, progress.part(0, 0.8))
        self.summits = np.concatenate([summits, self._node[self.is_used], [len(self.z) - 1]])
        self.high = np.concatenate([high, np.full(len(self.z) - len(high), -1, np.int32)])
        self.high[self.summits] = np.arange(len(self.summits))
        self.outside, (rim, across_holes) = len(self.z) - 1, ground.rims()
        links = [ground.twins, across_holes, self._to_outside(rim), *self._along_cutoffs()]
        crossings = [] if is_sealing else self._across_faults()
        self._crossings = np.concatenate([np.empty((0, 2), np.int64), *(each.ends for each in crossings)])
        self._edge = np.append(rim, self._crossings[self._crossings[:, 1] == self.outside, 0])
        saddles = Saddles.joined(saddles, *(Saddles(ends, self.z[ends].min(axis=1)) for ends in links), *crossings)
        progress.reach(0.85)
        saddles = highest_saddles(saddles, self.high, len(self.summits))
        sealed = self._to_outside(self._lowest_of_sealed(saddles))
        self._sealed = sealed[:, 0]
        self.saddles = Saddles.joined(saddles, Saddles(sealed, self.z[sealed[:, 0]]))
        progress.reach(1)

    def _to_outside(self, nodes: Integers) -> Integers:
        return np.column_stack([nodes, np.full(len(nodes), self.outside)])

    def _along_cutoffs(self) -> list[Integers]:
        """Join each cutoff's node to the ground, and to the next unless another fault parts their ground."""
        ground, anchors, edges = self._bed.ground, self._bed.cutoff_anchors, self._edges
        row, side = np.nonzero(self.is_used[:-1] & self.is_used[1:] & (np.diff(edges.cut) == 0)[:, None])
        is_open = np.ones(len(row), bool)
        for sheet in range(len(ground.sheets)):
            some = np.flatnonzero((edges.sheet[row, side] == sheet) & (anchors[row, side] != anchors[row + 1, side]))
            here, there = (ground.cells_of(anchors[row[some] + step, side[some]]) for step in (0, 1))
            is_open[some] = ~ground.are_apart(here, there, sheet)
        onwards = self._node[row, side][is_open, None] + (0, 2)
        return [np.column_stack([self._node[self.is_used], anchors[self.is_used]]), onwards]

    def opposite(self) -> tuple[Integers, Integers, Floats]:
        """Return the cutoffs' nodes, the nearest across the fault from each, and the other wall's height abreast."""
        edges, (row, side) = self._edges, np.nonzero(self.is_used)
        abreast = edges.row_at[edges.rib[row]]
        nearest = edges.nearest(self.is_used)[abreast, 1 - side]
        is_unmapped = np.isnan(edges.z[abreast, 1 - side])
        is_unmapped[is_unmapped] = self._bed.columns.overlays[0].faces_void(edges.cells[abreast, 1 - side][is_unmapped])
        other = np.where(
            is_unmapped, self.outside, np.where(nearest < 0, self._node[row, side], self._node[nearest, 1 - side])
        )
        return self._node[row, side], other, edges.z[abreast, 1 - side]

    def _across_faults(self) -> list[Saddles]:
        """Fluid crosses at the top of the lower side, if the bed touches itself there."""
        own, other, abreast = self.opposite()
        level = np.fmin(np.minimum(self.z[own], self.z[other]), abreast)
        if not self._bed.has_base:
            return [Saddles(np.column_stack([own, other]), level)]
        floors = np.append(self._floors().ravel(), -np.inf)
        touches = ~(level <= np.fmax(floors[own - self._first], floors[other - self._first]))
        return [Saddles(np.column_stack([own, other])[touches], level[touches])]

    def _floors(self) -> Floats:
        """Return the base's height at each cutoff of the top: its own cutoff's, or else that of the base beneath."""
        columns = self._bed.columns
        base, overlay = columns.edges[1], columns.overlays[1]
        floors = np.vstack([base.z, [np.nan, np.nan]])[base.row_at[self._edges.rib]]
        is_uncut = np.isnan(floors) & self.is_used
        floors[is_uncut] = overlay.heights_at(overlay.own_cells(self._edges.viewpoints[is_uncut]))
        return floors

    def _lowest_of_sealed(self, saddles: Saddles) -> Integers:
        """Return the lowest node of each piece of ground that has no way out."""
        piece = components(len(self.summits), self.high[saddles.ends])
        nodes = np.flatnonzero(np.append(piece != piece[-1], False)[self.high])
        return nodes[least_in_each(piece[self.high[nodes]], self.z[nodes])]

    def places(self, nodes: Integers) -> Floats:
        """Return where some nodes lie, in cell units."""
        cells, on_cutoff = self._bed.ground.cells_of(nodes), (nodes >= self._first) & (nodes != self.outside)
        cells[on_cutoff] = self._edges.cells.reshape(-1, 2)[nodes[on_cutoff] - self._first]
        return cells

    def describe(self, saddle: Integers) -> tuple[Integers, np.ndarray]:
        """Return the lower node of some saddles, and what kind of way out each is."""
        ends = self.saddles.ends[saddle]
        node = ends[np.arange(len(ends)), self.z[ends].argmin(axis=1)]
        # A cutoff and the node beside it are one place, to the raster.
        beside = np.column_stack([self._node[self.is_used], self._bed.cutoff_anchors[self.is_used]])
        kinds = np.full(len(ends), SADDLE, object)
        for kind, nodes in ((FAULT, self._crossings), (EDGE, self._edge)):
            kinds[np.isin(node, np.append(nodes, beside[np.isin(beside, nodes).any(axis=1)]))] = kind
        kinds[np.isin(node, self._sealed)] = SEALED
        return node, kinds


def find_traps(bed: Bed, least_relief: float, progress: Progress, *, is_sealing: bool, keeps_broad: bool) -> Traps:
    """Find every closure of a bed's top that holds a node, and has more than some relief or, if asked, is broad."""
    ways, grid = _Ways(bed, progress.part(0, 0.4), is_sealing=is_sealing), bed.top.grid
    pairs, saddle_levels = ways.high[ways.saddles.ends], ways.saddles.level
    saddle = spill_saddles(pairs, saddle_levels, len(ways.summits))
    spill, summit = np.append(saddle_levels, np.inf)[saddle], ways.z[ways.summits]
    progress.reach(0.45)
    group = filled_together(pairs, saddle_levels, spill)
    crests = least_in_each(group, -summit)
    holds_node = np.bincount(group, (ways.summits < bed.ground.heights.size) & (summit > spill)) > 0
    is_kept = holds_node & (summit[crests] > spill[crests] + least_relief)
    if keeps_broad:
        is_kept |= np.bincount(group, _sums_above(bed.ground.heights, ways.high, spill)) > BROAD * least_relief
    crests = crests[is_kept]
    closure_of = np.append((np.cumsum(is_kept, dtype=np.int32) * is_kept)[group], np.int32(0))[ways.high]
    levels, labels = np.append(np.inf, spill[crests]), np.append(closure_of[: bed.ground.heights.size], np.int32(0))
    progress.reach(0.5)

    area, volume, unmapped = _measure(bed, labels, levels, progress.part(0.5, 0.85))[:, 1:]
    rings = outline_ground(bed, labels, levels, progress.part(0.85, 1))
    margins = np.minimum(least_relief, np.append(0, summit[crests] - spill[crests]) / 2)
    order = np.argsort(-volume, kind="stable")
    rings.ids[:] = np.argsort(order)[rings.ids - 1]
    crests = crests[order]
    outlet, kinds = ways.describe(saddle[crests])
    return Traps(
        grid.on_map(rings),
        np.column_stack([grid.to_map(ways.places(ways.summits[crests])), summit[crests]]),
        np.column_stack([grid.to_map(ways.places(outlet)), spill[crests]]),
        kinds,
        _fault_levels(ways, closure_of, levels, margins)[1:][order],
        area[order],
        volume[order],
        unmapped[order],
        int(np.sum(holds_node & ~is_kept)),
    )


def _sums_above(heights: Floats, high: Integers, spill: Floats) -> Floats:
    """Return how far the nodes of each high lie above its spill level, in all."""
    z, high = heights.ravel(), high[: heights.size]
    nodes = np.flatnonzero(z > spill.astype(z.dtype)[high])
    return np.bincount(high[nodes], z[nodes] - spill[high[nodes]], len(spill)) * 1.0


def _fault_levels(ways: _Ways, closure_of: Integers, levels: Floats, margins: Floats) -> Floats:
    """Return the highest cutoff of each closure that has none of the closure across the fault from it."""
    own, other, _ = ways.opposite()
    closure = closure_of[own]
    is_held = (closure_of[other] != closure) | (ways.z[other] < levels[closure])
    is_held &= ways.z[own] > (levels + margins)[closure]
    highest = np.full(len(levels), np.nan)
    np.fmax.at(highest, closure[is_held], ways.z[own][is_held])
    return highest


def _measure(bed: Bed, labels: Integers, levels: Floats, progress: Progress) -> Floats:
    """Return the area, the volume and the unmapped area of each closure."""
    heights, window = bed.ground.heights, bed.top.grid.window
    is_inside: Mask = (heights.ravel() > levels.astype(heights.dtype)[labels[:-1]]).reshape(-1, *window.shape)
    is_inside = is_inside.any(axis=0)
    wanted, (pixel, triangle), faces = grown(is_inside), bed.under_faces, bed.columns.faces
    is_divided = wanted & grown(~is_inside & bed.ground.is_known[: window.bottom])
    under = labels[bed.anchors_at(faces.rib, faces.side_under)]
    reaches = faces.vertices[faces.triangles, 2].max(axis=1, initial=-np.inf) > levels[under]
    wanted.ravel()[pixel[reaches[triangle]]] = True

    def reduce(pieces: Pieces) -> tuple[Floats, ...]:
        closure = bed.joined_to(pieces, labels)
        unmapped = pieces.weight * (np.isnan(pieces.floor) & (pieces.roof > levels[closure]))
        return tuple(
            np.bincount(closure, each, len(levels)) * 1.0 for each in (*pieces.above(levels[closure]), unmapped)
        )

    return np.array(bed.measure(reduce, wanted, is_divided, progress))
