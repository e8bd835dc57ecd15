"""Polygons round labelled ground, which follow its faults and its level between the nodes."""

from __future__ import annotations

import numpy as np

from ...core.arrays import Floats, Integers, least_in_each
from ...core.progress import Progress
from ...core.shapes import Lines
from ...geometry.regions import outline_regions
from .bed import Bed


def outline_ground(bed: Bed, label_of: Integers, levels: Floats, progress: Progress) -> Lines:
    """Return rings, in cell units, round the ground that is above the level of its label. 0 is no label.

    `label_of` has an entry for each node, and a last one, of 0, for none. A scarp goes with the ground under it.
    """
    ground, window = bed.ground, bed.top.grid.window
    nodes, scarp_heights, anchors = bed.scarp_nodes(progress.part(0, 0.4))
    heights, labels = ground.heights.ravel().copy(), label_of[:-1].copy()
    heights[nodes], labels[nodes] = scarp_heights, label_of[anchors]
    labels[~(heights > levels.astype(heights.dtype)[labels])] = 0
    progress.reach(0.6)

    def share(label: Integers, inside: Integers, outside: Integers) -> Floats:
        is_beyond = ~window.covers(outside)
        inner, outer = (xy[:, 1] * window.right + xy[:, 0] for xy in (inside, outside))
        first = window.size * (labels[inner] != label)  # of the sheet that has the label
        high, low = heights[inner + first], np.where(is_beyond, np.nan, heights.take(outer + first, mode="clip"))
        falls = (low <= levels[label]) & (labels.take(outer + first, mode="clip") == 0)
        shares = np.full(len(label), 0.5)
        shares[falls] = ((high - levels[label])[falls] / np.maximum((high - low)[falls], 1e-30)).astype(float)
        # Of two walls on one link, the lower is the foot of the scarp.
        met = bed.top.barriers.meetings(inside.astype(float), outside.astype(float))
        is_lower = (low > high) | ((low == high) & (outer > inner))
        foot = least_in_each(met.query, np.where(is_lower, 1, -1)[met.query] * met.query_fraction)
        link, on_scarp = met.query[foot], ground.in_gap.ravel()[inner] | ground.in_gap.take(outer, mode="clip")
        shares[link] = np.where((falls & on_scarp)[link], shares[link], met.query_fraction[foot])
        return np.where(is_beyond, np.minimum(shares, 0.5), shares)

    return outline_regions(labels.reshape(-1, *window.shape), share)
