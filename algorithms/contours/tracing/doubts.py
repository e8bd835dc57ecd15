"""The places on a traced sheet that a person should look at. In working pixels."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ...core.arrays import Floats, Mask
from ..joining.rounds import Outcome

MESSAGES = {
    "doubtful join": "Two ends were joined here, but may be of different contours. Split the line if they are.",
    "out of step": "The lines here do not count up with those round them. One may be missing, or be no contour.",
    "loose end": "A line stops here, and no partner is sure enough. Join it if the contour goes on.",
}
SURE_JOIN = 0.85
LONG_BRIDGE = 80.0  # even a sure bridge as long as this may stray from its contour
IN_STEP = 0.4  # the least backing of a piece that fits
WELL_SEEN = 10.0  # sightings, without which a piece cannot be said not to fit
LOOSE = 0.1  # a gap loses only what lies in it, but a false join can put a whole line at a wrong height
SAME_PLACE = 30.0


class Doubts(NamedTuple):
    """Places to look at, the worst first."""

    xy: Floats
    kind: np.ndarray

    @property
    def messages(self) -> np.ndarray:
        """What is in doubt at each, and what to do."""
        return np.array([MESSAGES[kind] for kind in self.kind], object)


def find_doubts(outcome: Outcome, is_kept: Mask) -> Doubts:
    """Rank places by the length of line that is at stake there. `is_kept` says which pieces are in the result."""
    joined, pieces = outcome.joined, outcome.joined.pieces
    joins = joined.joins.take(is_kept[joined.joins.ends[:, 0] // 2])
    joins = joins.take((joins.chance < SURE_JOIN) | (joins.bridges.lengths > LONG_BRIDGE))
    odd = np.flatnonzero(is_kept & (outcome.backing < IN_STEP) & (outcome.facing.seen(len(is_kept)) > WELL_SEEN))
    loose = np.flatnonzero(joined.is_loose & is_kept.repeat(2) & ~pieces.is_at_edge)
    places = [
        joins.bridges.midpoints().xy,
        pieces.lines.take(odd).midpoints().xy,
        pieces.ends(loose, joined.cut[loose]).xy,
    ]
    stakes = [
        (1 - joins.chance) * joined.length[joins.ends[:, 0] // 2] / 2 + joins.bridges.lengths,
        pieces.lengths[odd],
        LOOSE * joined.length[loose // 2],
    ]
    order = np.argsort(-np.concatenate(stakes), kind="stable")
    xy, kind = np.vstack(places)[order], np.repeat(np.array(list(MESSAGES), object), list(map(len, places)))[order]
    is_worst, pairs = np.ones(len(xy), bool), cKDTree(xy).query_pairs(SAME_PLACE, output_type="ndarray")
    is_worst[pairs[~np.isin(pairs[:, 0], pairs[:, 1]), 1]] = False
    return Doubts(xy[is_worst], kind[is_worst])
