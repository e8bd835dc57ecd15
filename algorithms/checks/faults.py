"""Mistakes in the faults: gaps between them, and the blocks that they cut off from all data."""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from ..core.arrays import Floats, Integers, Mask, dot, key_of_pair, least_in_each, length, unit
from ..core.shapes import Lines
from ..faults.fault import Form
from ..faults.network import FaultNetwork, hairpins
from ..geometry.polygons import contains
from ..geometry.segments import Closest, SegmentIndex
from ..gridding.tidying import Scene
from ..gridding.zones import MOST_NODES
from .findings import Finding, Kind

NARROWEST_GAP = 1 / 8  # of a slip; a narrower one cannot be seen on the map, and is closed anyway
WIDEST_GAP = 4  # slips; a fault that ends further from the next is taken to die out
HEADING_FOR = 0.5  # the least cosine between a fault's course and the way across its gap
CLOSED = "Gridding closes the gap."
OPEN = "The surface runs on through the gap. Extend the fault, unless it dies out here."
NODES_SAMPLED = 250_000


def fault_gaps(network: FaultNetwork) -> list[Finding]:
    """Report where a fault stops just short of another."""
    faults, grid, lines, index = (
        network.drawn,
        network.grid,
        network.lines,
        SegmentIndex(network.lines, WIDEST_GAP * network.slip),
    )
    line, tips, heading, is_end = _tips(lines, network.slip)
    near = index.within_reach(tips)
    fault = np.arange(len(lines))  # the two walls of a pair share a number, as the gap between them is meant
    for trace in (trace for each in network.faults for trace in each.traces if trace.form is Form.PAIR):
        fault[trace.lines] = trace.lines[0]
    near = near.take(fault[lines.owner[near.segment]] != fault[line[near.point]])
    near = near.take(least_in_each(near.point, near.distance))
    ahead = dot(near.xy - tips[near.point], heading[near.point])
    is_closed = near.distance <= network.slip
    is_gap = (near.distance > NARROWEST_GAP * network.slip) & (
        (is_closed & is_end[near.point]) | (ahead > HEADING_FOR * near.distance)
    )

    own, middles = line[near.point], (tips[near.point] + near.xy) / 2
    findings = []
    for gap in _narrowest_nearby(np.flatnonzero(is_gap), own, near, middles, network, fault):
        width = length((near.xy[gap] - tips[near.point[gap]]) * grid.cell_size)
        feature, outcome = int(lines.ids[own[gap]]), CLOSED if is_closed[gap] else OPEN
        message = f"Fault {faults.names[own[gap]] or feature} stops {width:.3g} short of another. {outcome}"
        findings.append(Finding(Kind.FAULT_GAP, tuple(grid.to_map(middles[gap])), message, feature))
    return findings


def _narrowest_nearby(
    gaps: Integers, line: Integers, near: Closest, middles: Floats, network: FaultNetwork, fault: Integers
) -> list[int]:
    """Keep the gaps near which their two faults neither meet nor come closer. `line` has each gap's tip."""
    lines, widest = network.lines, WIDEST_GAP * network.slip
    met = SegmentIndex(lines, NARROWEST_GAP * network.slip).met_by(
        lines
    )  # small bins, so that each segment has few to test
    joints = lines.xy[met.query] + met.query_fraction[:, None] * (lines.xy[met.query + 1] - lines.xy[met.query])
    one = fault[np.append(line, lines.owner[met.query])]
    other = fault[lines.owner[np.append(near.segment, met.segment)]]
    couple = key_of_pair(np.minimum(one, other), np.maximum(one, other), len(lines))
    rank = np.argsort(np.argsort(np.append(near.distance, np.zeros(len(joints))), kind="stable"))
    # Each couple of faults lies on a plane of its own, out of the others' reach.
    rivals = cKDTree(np.column_stack([np.vstack([middles, joints]), couple * 2.0 * widest]))
    return [gap for gap in gaps if rank[gap] == rank[rivals.query_ball_point(rivals.data[gap], widest)].min()]


def _tips(lines: Lines, run_up: float) -> tuple[Integers, Floats, Floats, Mask]:
    """Return the line, place and heading of each end and of each hairpin bend, and which are ends."""
    line, xy, heading = lines.ends(run_up)
    bends = hairpins(lines)
    onward = unit(lines.xy[bends] - lines.xy[bends - 1])
    is_end = np.arange(len(line) + len(bends)) < len(line)
    return np.append(line, lines.owner[bends]), np.vstack([xy, lines.xy[bends]]), np.vstack([heading, onward]), is_end


def empty_blocks(scene: Scene, boundary: Lines) -> list[Finding]:
    """Report the fault blocks that would be NoData. The boundary is in cell units."""
    if not len(scene.barriers):
        return []
    blocks, grid = scene.blocks, scene.grid
    is_empty = ~blocks.is_live & (blocks.sizes > MOST_NODES)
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
        for place, size in zip(grid.to_map(xy[central]), blocks.sizes[block[central]], strict=True)
    ]
