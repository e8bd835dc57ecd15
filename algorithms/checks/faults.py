"""Mistakes in the faults: gaps between them, and the blocks that they cut off from all data."""

from __future__ import annotations

import numpy as np

from ..arrays import least_in_each, length
from ..contour_map import Faults
from ..faults.network import SNAP, Network
from ..geometry.polygons import contains
from ..geometry.segments import SegmentIndex
from ..grid import Grid
from ..gridding.blocks import Blocks
from ..gridding.scene import Scene
from ..gridding.surface import STRANDED_NODES
from ..shapes import Lines
from .findings import Finding, Kind

NARROWEST_GAP = 0.25  # cells; a narrower one cannot be seen on the map, and is closed anyway
WIDEST_GAP = 4 * SNAP  # cells; a fault that ends further from the next is taken to die out
HEADING_FOR = 0.5  # the least cosine between a fault's course and the way across its gap
NODES_SAMPLED = 250_000


def fault_gaps(faults: Faults, network: Network, grid: Grid) -> list[Finding]:
    """Report fault ends that stop just short of another fault. The faults are in cell units."""
    closed = network.bridges.take(network.bridges.lengths > NARROWEST_GAP)
    gaps = Lines.joined(closed, _open_gaps(faults.lines))
    middles, widths = gaps.midpoints().xy, length((gaps.xy[gaps.last] - gaps.xy[gaps.first]) * grid.cell_size)
    # Facing ends find each other twice, and the two cutoffs of a pair are joined however far apart they end.
    kept = np.unique(middles.round(), axis=0, return_index=True)[1]
    kept = np.setdiff1d(kept, SegmentIndex(network.pairs, NARROWEST_GAP / 4).nearest(middles).point)
    findings = []
    for gap in kept[~contains(network.pairs, middles[kept])]:
        name, feature = faults.names[gaps.ids[gap]], int(faults.lines.ids[gaps.ids[gap]])
        outcome = (
            "Gridding closes the gap at this pixel size, but not at a much finer one."
            if gap < len(closed)
            else "The surface runs on through the gap. Extend the fault, unless it dies out here."
        )
        message = f"Fault {name or feature} stops {widths[gap]:.3g} short of another. {outcome}"
        findings.append(Finding(Kind.FAULT_GAP, tuple(grid.to_map(middles[gap])), message, feature))
    return findings


def _open_gaps(lines: Lines) -> Lines:
    """Join each free end to the nearest fault ahead of it, if that is near."""
    line, ends, heading = lines.ends(SNAP)
    near = SegmentIndex(lines, WIDEST_GAP).within_reach(ends)
    near = near.take(lines.owner[near.segment] != line[near.point])
    near = near.take(least_in_each(near.point, near.distance))
    ahead = np.sum((near.xy - ends[near.point]) * heading[near.point], axis=1)
    is_open = (near.distance > SNAP) & (ahead > HEADING_FOR * near.distance)
    near = near.take(is_open)
    return Lines.between(ends[near.point], near.xy, line[near.point])


def empty_blocks(scene: Scene, boundary: Lines) -> list[Finding]:
    """Report the fault blocks that would be NoData. The boundary is in cell units."""
    if not len(scene.walls):
        return []
    blocks, grid = Blocks(scene), scene.grid
    is_empty = ~blocks.has_data & (blocks.sizes > STRANDED_NODES)
    if not is_empty.any():
        return []
    step = int(np.sqrt(grid.window.size / NODES_SAMPLED)) or 1
    row, column = (axis.ravel() for axis in np.mgrid[: grid.rows : step, : grid.columns : step])
    block = blocks.at(column, row)
    xy, block = np.column_stack([column, row])[is_empty[block]].astype(float), block[is_empty[block]]
    is_wanted = ~contains(scene.zones, xy) & (contains(boundary, xy) if len(boundary) else True)
    xy, block = xy[is_wanted], block[is_wanted]
    middles = np.column_stack([np.bincount(block, values)[block] / np.bincount(block)[block] for values in xy.T])
    central = least_in_each(block, length(xy - middles))
    advice = "has no contour or point, and will be NoData. Add one, or draw it as a polygon if it is a fault zone."
    return [
        Finding(Kind.EMPTY_BLOCK, tuple(place), f"This fault block of {size:,} pixels {advice}")
        for place, size in zip(grid.to_map(xy[central]), blocks.sizes[block[central]])
    ]
