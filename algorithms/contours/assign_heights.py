"""Giving heights to traced lines: from labels, from transects, and by counting between their neighbours."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from enum import Enum
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from ..core.arrays import Floats, Integers, Mask, components, key_of_pair
from ..core.grid import Grid
from ..core.messages import counted, listing, place
from ..core.progress import Progress
from ..core.shapes import Lines, Points
from ..faults.drawn import DrawnFaults
from ..faults.network import FaultNetwork
from ..geometry.segments import SegmentIndex
from .adjacency import SAME_LEVEL, Neighbours, find_neighbours, uphill_sides, usual_interval, walk_every_line
from .gaps import typical_spacing
from .labels import agreed, carried, claim_labels
from .trimming import contour_slip, cut_at_barriers

LANES_BETWEEN_LINES = 6  # as for a default grid, so that the same gaps between faults count as closed
LANES_ACROSS = (500, 4000)

SAME_PLACE = 1e-7  # of a transect's length; at a vertex it meets two segments of one contour

TRUSTED_SHARE = 0.25  # of what a line sees on one side; less may be a glimpse past the end of the line between
ROUNDS = 8  # each uses the slopes that the last made known


class Source(Enum):
    """Where a height came from. The values are public: they fill the field `height_from`."""

    GIVEN = "given"
    LABEL = "label"
    GAP = "across gap"
    TRANSECT = "transect"
    NEIGHBOURS = "neighbours"
    CONFLICT = "conflict"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Clues:
    """What there is to go by. A transect's height is that of the first contour it crosses."""

    faults: DrawnFaults = field(default_factory=DrawnFaults)
    labels: Points = field(default_factory=Points)
    transects: Lines = field(default_factory=Lines)
    interval: float | None = None  # signed: the change from one contour to the next along a transect


class Assigned(NamedTuple):
    """A height, or NaN, and the value of a Source for each feature."""

    heights: Floats
    sources: np.ndarray

    def offer(self, heights: Floats, source: Source, is_disputed: Mask | bool = False) -> None:
        """Take the heights of features that are still open, and close those in dispute."""
        is_open = self.sources == Source.UNKNOWN.value
        is_taken = is_open & np.isfinite(heights)
        self.heights[is_taken], self.sources[is_taken] = heights[is_taken], source.value
        self.sources[is_open & is_disputed] = Source.CONFLICT.value

    @property
    def is_disputed(self) -> Mask:
        """Whether each feature was offered different heights."""
        return self.sources == Source.CONFLICT.value


def assign_heights(lines: Lines, points: Points, given: Floats, clues: Clues, progress: Progress) -> Assigned:
    """Find heights for features whose `given` one is NaN. The ids of the lines and points index `given`."""
    count = len(given)
    result = Assigned(np.full(count, np.nan), np.full(count, Source.UNKNOWN.value, object))
    result.offer(given, Source.GIVEN)
    claims = claim_labels(lines, points, clues.labels, clues.faults.lines)
    feature = np.maximum(np.append(lines.ids, -1)[claims.line], np.append(points.ids, -1)[claims.point])
    _report_labels(clues.labels, feature, given, progress)
    labelled, is_disputed = agreed(feature, clues.labels.z, count)
    result.offer(labelled, Source.LABEL, is_disputed)
    progress.reach(0.5)
    if not len(lines):
        return result

    gaps = claims.gaps._replace(lines=lines.ids[claims.gaps.lines])
    chain = gaps.chains(count)
    is_disputed = agreed(chain, result.heights, count)[1]
    is_disputed[chain[result.is_disputed]] = True
    result.offer(carried(result.heights, result.is_disputed, chain), Source.GAP, is_disputed[chain])
    whole = Lines.joined(lines, replace(gaps.bridges, ids=gaps.lines[:, 0]))
    if len(clues.transects) and clues.interval:
        _offer_transects(result, whole, chain, clues, clues.interval, progress)
    progress.reach(0.7)
    if np.isnan(result.heights[lines.ids]).any() and np.isfinite(result.heights).any():
        result.offer(_from_neighbours(whole, result.heights, chain, clues, progress), Source.NEIGHBOURS)
    return result


def _offer_transects(
    result: Assigned, lines: Lines, chain: Integers, clues: Clues, interval: float, progress: Progress
) -> None:
    known = agreed(chain, result.heights, len(chain))[0]
    found = heights_along(clues.transects, lines, chain[lines.ids], known, clues.faults.lines, interval, progress)
    heights, is_disputed = agreed(*found, len(chain))
    result.offer(heights[chain], Source.TRANSECT, is_disputed[chain])


def _from_neighbours(lines: Lines, heights: Floats, chain: Integers, clues: Clues, progress: Progress) -> Floats:
    feature, neighbours = _neighbours(lines, clues.faults)
    interval = abs(clues.interval or 0)
    if not interval:
        _, is_regular, interval = usual_interval(heights[feature], neighbours)
        if not is_regular:
            progress.warn("Too few neighbouring contours have heights to tell the interval. Give it, to fill in more.")
            return heights
        progress.info(f"The contour interval is {interval:g}.")
    of_piece = np.unique(chain[feature], return_inverse=True)[1]
    return agreed(feature, fill_between(heights[feature], neighbours, of_piece, interval), len(heights))[0]


def _neighbours(lines: Lines, faults: DrawnFaults) -> tuple[Integers, Neighbours]:
    """Cut the lines at the faults. Return each piece's feature, and which pieces are neighbours."""
    corners = np.concatenate(lines.boxes)
    span = float(np.ptp(corners, axis=0).max()) or 1.0
    grid = Grid.around(corners, span / np.clip(span / typical_spacing(lines) * LANES_BETWEEN_LINES, *LANES_ACROSS))
    pieces, barriers = grid.in_cells(lines), Lines()
    if len(faults):
        network = FaultNetwork(faults, grid)
        barriers = network.barriers(grid.window)
        pieces = cut_at_barriers(pieces, barriers, contour_slip(pieces, network)).pieces
    return pieces.ids, find_neighbours(walk_every_line(pieces, barriers, grid.window), len(pieces))


def _report_labels(labels: Points, feature: Integers, given: Floats, progress: Progress) -> None:
    if len(unused := labels.ids[feature < 0]):
        progress.warn(
            f"Left out {counted(len(unused), 'label')} not clearly on one line or point: {listing(unused.tolist())}."
        )
    known = np.append(given, np.nan)[feature]
    if len(overruled := labels.ids[np.isfinite(known) & ~np.isclose(known, labels.z, rtol=1e-7)]):
        progress.warn(f"Kept given heights against {counted(len(overruled), 'label')}: {listing(overruled.tolist())}.")


def heights_along(
    transects: Lines, lines: Lines, chain: Integers, known: Floats, faults: Lines, interval: float, progress: Progress
) -> tuple[Integers, Floats]:
    """Count intervals along each transect from its own height, and return the chains crossed, with their heights.

    `chain` gives each line's contour, and `known` each chain's height or NaN. A transect with no height of its own
    starts from the first known one that it crosses. It ends at a fault.
    """
    index = SegmentIndex(transects, typical_spacing(lines))
    transect, distance, line = _crossed(index, lines)
    cut, cut_distance, _ = _crossed(index, faults)
    chains: list[Integers] = [chain[:0]]
    heights: list[Floats] = [np.empty(0)]
    for number, (name, start) in enumerate(zip(transects.ids, transects.heights, strict=True)):
        along, crossed = distance[transect == number], chain[line[transect == number]]
        stop = cut_distance[(cut == number) & (cut_distance > 0)].min(initial=np.inf)
        if np.any(along >= stop):
            where = place(transects.at(np.array([number]), np.array([stop])).xy[0])
            progress.warn(f"Transect {name} stops at the fault at {where}. Draw another for the contours beyond.")
        is_new = np.diff(along, prepend=-np.inf) > SAME_PLACE * transects.lengths[number]
        crossed = crossed[(along < stop) & (is_new | (np.diff(crossed, prepend=-1) != 0))]
        counted = _count(crossed, known[crossed], start, interval)
        if problem := _problem(crossed, counted, known[crossed], interval):
            progress.warn(f"Transect {name} is not used: {problem}.")
        else:
            chains.append(crossed)
            heights.append(counted)
    return np.concatenate(chains), np.concatenate(heights)


def _crossed(transects: SegmentIndex, lines: Lines) -> tuple[Integers, Floats, Integers]:
    """Return the transect, the distance along it and the line of every crossing, in order of distance."""
    met = transects.met_by(lines)
    distance = transects.lines.distance_to(met.segment, met.fraction)
    order = np.argsort(distance)
    return transects.lines.owner[met.segment[order]], distance[order], lines.owner[met.query[order]]


def _count(crossed: Integers, known: Floats, start: float, interval: float) -> Floats:
    """Step by the interval. Meeting a contour twice running means that the slope has turned."""
    turns = np.diff(crossed) == 0
    steps = np.where(turns, 0, (-1.0) ** np.cumsum(turns))
    offsets = np.append(0, np.cumsum(steps))[: len(crossed)] * interval
    if np.isnan(start) and np.isfinite(known).any():
        start = (known - offsets)[np.isfinite(known)][0]
    return (start + offsets).round(9)


def _problem(crossed: Integers, counted: Floats, known: Floats, interval: float) -> str:
    if not len(crossed):
        return "it crosses no contour"
    if np.isnan(counted[0]):
        return "it has no start height, and crosses no contour that has a height"
    if len(wrong := np.flatnonzero(np.abs(counted - known) > 0.01 * abs(interval))):
        return (
            f"it counts {counted[wrong[0]]:g} at a contour whose height is {known[wrong[0]]:g}. "
            "Check its direction, its start height and the interval"
        )
    return ""


def fill_between(heights: Floats, neighbours: Neighbours, chain: Integers, interval: float) -> Floats:
    """Fill in each NaN that has only one possible value, given that neighbours differ by at most an interval.

    Lines with the same number in `chain` are pieces of one contour.
    """
    pairs = neighbours.take((neighbours.shares >= TRUSTED_SHARE) & (neighbours.sightings > 1))
    mirrored = pairs._replace(line=pairs.other, side=pairs.other_side, other=pairs.line, other_side=pairs.side)
    pairs = Neighbours._make(map(np.append, pairs, mirrored))
    for _ in range(ROUNDS):
        found = _certain(heights / interval, pairs, chain)
        if np.isnan(found).all():
            break
        heights = np.where(np.isnan(found), heights, (found * interval).round(9))
    return heights


def _certain(levels: Floats, pairs: Neighbours, chain: Integers) -> Floats:
    """Bound each unknown level from above and from below, and return those at which the bounds meet."""
    is_known, count = np.isfinite(levels), len(levels)
    seeds = pairs.take(is_known[pairs.line] & ~is_known[pairs.other])
    if not len(seeds.line):
        return np.full(count, np.nan)
    rise = uphill_sides(levels, pairs)[seeds.line] * seeds.side
    inner = pairs.take(~is_known[pairs.line] & ~is_known[pairs.other])
    links = np.array(np.divmod(np.unique(key_of_pair(chain[inner.line], chain[inner.other], count)), count))
    at_most = _least_sums(links, chain[seeds.other], levels[seeds.line] + (rise >= 0), count)
    at_least = -_least_sums(links, chain[seeds.other], -levels[seeds.line] + (rise <= 0), count)
    # Where a count does not come out, a contour is missing or a height is wrong, and nothing near is certain.
    group = components(count, links.T)
    is_certain = (at_most - at_least < SAME_LEVEL) & ~np.isin(group, group[at_least - at_most > SAME_LEVEL])
    return np.where(is_certain[chain] & ~is_known, at_most[chain], np.nan)


def _least_sums(links: Integers, seeds: Integers, values: Floats, count: int) -> Floats:
    """Return, for each node, the least of a seed's value plus the number of links from it."""
    datum, seeded = values.min() - 1, np.full(count, np.inf)
    np.minimum.at(seeded, seeds, values - datum)
    start = np.flatnonzero(np.isfinite(seeded))
    ends = np.hstack([links, [np.full(len(start), count), start]]).astype(np.int32)
    graph = sparse.csr_matrix((np.append(np.ones(links.shape[1]), seeded[start]), tuple(ends)), shape=(count + 1,) * 2)
    return dijkstra(graph, indices=count)[:-1] + datum
