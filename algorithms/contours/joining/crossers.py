"""Roads, streams and faults that are drawn in the contours' own ink. They cross many lines, as no contour does."""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from ...core.arrays import Mask, cross, length, unit
from ...core.shapes import Lines
from .pieces import crossing_pairs
from .rounds import Outcome
from .standing import look_across

LONG = 60.0  # the least credit of a line whose crossing counts, so that lettering has no say
LEAST_CROSSINGS = 3
SAME_PLACE = 30.0
PARALLEL, COMPANY = 0.15, 0.1  # radians, and sightings for each unit of length, of about 0.25 at most
CROSSED_EVERY = 350.0  # at least; a contour meets roads less often


def find_crossers(followed: Outcome) -> Mask:
    """Return whether each piece is of such a line, given the lines that come of joining with crossings allowed.

    Of two lines that cross, the one to go is that which is crossed more often, and is straighter.
    """
    joined, lines = followed.joined, followed.lines
    credit = np.bincount(followed.line_of, joined.pieces.credit)
    joins = joined.joins.take(joined.credit[joined.joins.ends[:, 0] // 2] > LONG)
    line, hits = followed.line_of[joins.ends[:, 0] // 2], joined.pieces.hit_by(joins.bridges)
    one, other = crossing_pairs(joins.bridges, joins.bridges)
    pairs = np.vstack(
        [
            np.column_stack([line[hits.bridge], followed.line_of[hits.end // 2]]),
            np.column_stack([line[one], line[other]])[one < other],
        ]
    )
    xy = joins.bridges.midpoints().xy[np.append(hits.bridge, one[one < other])]
    is_real = (pairs[:, 0] != pairs[:, 1]) & (credit[pairs] > LONG).all(axis=1)
    pairs, xy = pairs[is_real], xy[is_real]
    # The two sides of a road are one crossing.
    places = np.column_stack([xy.repeat(2, axis=0), 2 * SAME_PLACE * pairs.ravel()])
    share = 1 / cKDTree(places).query_ball_point(places, SAME_PLACE, return_length=True)
    crossings = np.bincount(pairs.ravel(), share, len(lines))
    straightness = length(lines.xy[lines.first] - lines.xy[lines.last]) / lines.lengths
    suspicion = crossings / lines.lengths * (0.1 + straightness**8)
    losses = np.bincount(pairs.ravel(), share * (suspicion[pairs] > suspicion[pairs[:, ::-1]]).ravel(), len(lines))
    is_crosser = (losses >= LEAST_CROSSINGS) & (3 * losses > 2 * crossings) & (losses * CROSSED_EVERY > lines.lengths)
    return (is_crosser & ~_runs_with_neighbours(lines, credit > LONG))[followed.line_of]


def _runs_with_neighbours(lines: Lines, is_long: Mask) -> Mask:
    """Return whether each line has a parallel one on each side for a good part of its way."""
    long, has_company = lines.take(is_long), np.zeros(len(lines), bool)
    seen = look_across(long, Lines())
    course = unit(long.xy[seen.segments + 1] - long.xy[seen.segments])
    is_parallel = np.abs(cross(course[:, 0], course[:, 1])) < PARALLEL
    side = (2 * long.owner[seen.segments] + (seen.sides > 0))[is_parallel]
    has_company[is_long] = (
        np.bincount(side.ravel(), minlength=2 * len(long)).reshape(-1, 2).min(axis=1) > COMPANY * long.lengths
    )
    return has_company
