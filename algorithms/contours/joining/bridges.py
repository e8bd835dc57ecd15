"""Which ends might continue each other, along what curve, and how well each pair fits.

Odds say how much likelier two ends are to lie as they do if they are of one contour than by chance.
"""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from ...core.arrays import Floats, Integers, as_complex, distinct, key_of_pair
from ...core.shapes import Lines
from ..gaps import curved_bridges
from .pieces import SLIP, Ends, Pieces

ENDS_TRIED = 10  # near an end, and as many again ahead of it
ODDS = 8000.0  # more joins poorer fits rather than leave their ends loose
SKEW, BEND = 0.07, 0.15  # radians; what the ends' own roughness adds to the way that the sheet's lines wander
KINK = 0.4  # radians; how far an end may point from the way that its neighbours run
DRIFT = 0.05  # how far a line draws away from its neighbours for each unit of length
STEEPEST = 1.1  # radians; neighbours that run more squarely than this across a gap are no guide to it
FORGOTTEN = 0.8  # radians; where lines usually turn this much across a gap, a heading counts for half
STEPS = 9


def near_pairs(ends: Ends, reach: float, kind: Integers) -> Integers:
    """Return (n, 2) pairs of ends within about a reach of each other, looking also among each end's own kind alone."""
    count, found = len(ends.xy), []
    for apart in [0 * kind, *([4.0 * reach * kind] if kind.any() else [])]:
        tree = cKDTree(np.column_stack([ends.xy, apart]), balanced_tree=False)
        for ahead in (min(0.1 * reach, 5), 0.6 * reach):
            places = np.column_stack([ends.xy + ahead * ends.heading, apart])
            found.append(tree.query(places, ENDS_TRIED, distance_upper_bound=reach / 2)[1])
    one, other = np.repeat(np.arange(count), len(found) * ENDS_TRIED), np.hstack(found).ravel()
    is_pair = (other < count) & (one != other)
    keys = key_of_pair(np.minimum(one, other)[is_pair], np.maximum(one, other)[is_pair], count)
    return np.column_stack(np.divmod(distinct(keys), max(count, 1)))


def odds_of_gaps(gap: Floats) -> Floats:
    """Judge pairs by their distance alone."""
    return ODDS / (gap + 4) ** 2


def odds_of_arcs(pairs: Ends, pieces: Pieces) -> Floats:
    """Judge pairs of ends by their own headings, against how the sheet's lines wander over such a distance."""
    gap, skew, bend = pairs.turns()
    usual_skew, usual_bend = (np.interp(gap, pieces.wandering[0], usual) for usual in pieces.wandering[1:])
    fit = _heavy_tailed(skew, np.sqrt((SLIP / gap) ** 2 + SKEW**2 + usual_skew**2 + (0.1 * bend) ** 2))
    fit *= _heavy_tailed(bend, BEND + usual_bend)
    return odds_of_gaps(gap) * fit


def arcs(pairs: Ends, pieces: Pieces) -> Lines:
    """Draw a curve from end to end. It heeds their headings only as far as the sheet's lines keep to one."""
    gap = pairs.turns()[0]
    memory = 1 / (1 + (np.interp(gap, *pieces.wandering[::2]) / FORGOTTEN) ** 2)
    return curved_bridges(pairs.xy, pairs.heading * memory[:, None, None])


def following_neighbours(pairs: Ends, pieces: Pieces) -> tuple[Lines, Floats]:
    """Draw a bridge that runs as the lines round it do, and judge the pair by how nearly that leads from end to end."""
    start, chord = as_complex(pairs.xy[:, :1]), as_complex(pairs.xy[:, 1:] - pairs.xy[:, :1])
    along, aside = np.linspace(0, 1, STEPS + 1), np.zeros((len(start), STEPS + 1))
    for _ in range(2):
        places = start + chord * (along + 1j * aside)
        flow = pieces.flow_at((places[:, 1:] + places[:, :-1]) / 2)
        slope = np.tan(np.clip(np.angle(flow * chord.conj() ** 2) / 2, -STEEPEST, STEEPEST))
        aside[:, 1:] = np.cumsum(slope, axis=1) / STEPS
        miss = aside[:, -1].copy()
        aside -= miss[:, None] * along
    places, gap = start + chord * (along + 1j * aside), np.abs(chord[:, 0])
    kinks = np.angle((places[:, [1, -2]] - places[:, [0, -1]]) * as_complex(pairs.heading).conj())
    fit = _heavy_tailed(miss, (SLIP / gap + DRIFT) / (np.abs(flow).mean(axis=1) ** 2 + 1e-9))
    is_spike = np.abs(np.diff(slope, axis=1)).max(axis=1) > 1.3 * np.tan(STEEPEST)
    xy = places.reshape(-1, 1).view(float)
    bridges = Lines(xy, np.full(len(xy), np.nan), np.arange(0, len(xy) + 1, STEPS + 1), np.arange(len(gap)))
    return bridges, odds_of_gaps(gap) * fit * _heavy_tailed(np.hypot(*kinks.T), KINK) * ~is_spike


def chances(ends: Integers, odds: Floats) -> Floats:
    """Return the probability of each of some (n, 2) pairs of ends, given that an end has one partner at most.

    This is belief propagation. A row of ends that is matched one place out leaves an end over at each side, and loses.
    """
    end, free = np.unique(ends.ravel(), return_inverse=True)[1], np.ones(ends.shape)
    for _ in range(20):
        offers = (odds[:, None] * free[:, ::-1]).ravel()
        free = np.sqrt(free / (1 + np.maximum(np.bincount(end, offers)[end] - offers, 0)).reshape(-1, 2))
    weight = odds * free[:, 0] * free[:, 1]
    return weight / (1 + weight)


def _heavy_tailed(value: Floats, spread: Floats | float) -> Floats:
    """Student's density with three degrees of freedom, less its constant: drawn lines have kinks."""
    return 1 / (1 + (value / spread) ** 2 / 3) ** 2 / spread
