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
from .levels import IndexLevels, Links, likeliest_levels
from .trimming import contour_slip, cut_at_barriers

LANES_BETWEEN_LINES = 6  # as for a default grid, so that the same gaps between faults count as closed
LANES_ACROSS = (500, 4000)

SAME_PLACE = 1e-7  # of a transect's length; at a vertex it meets two segments of one contour

OFF_LEVEL = 0.05  # intervals; a height converted from feet and rounded is nearer than this to its level

TRUSTED_SHARE = 0.25  # of what a line sees on one side; less may be a glimpse past the end of the line between
ROUNDS = 8  # each uses the slopes that the last made known


class Source(Enum):
    """Where a height came from. The values are public: they fill the field `height_from`."""

    GIVEN = "given"
    LABEL = "label"
    GAP = "across gap"
    TRANSECT = "transect"
    NEIGHBOURS = "neighbours"
    INFERRED = "inferred"
    CONFLICT = "conflict"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Clues:
    """What there is to go by. A transect's height is that of the first contour it crosses."""

    faults: DrawnFaults = field(default_factory=DrawnFaults)
    labels: Points = field(default_factory=Points)
    transects: Lines = field(default_factory=Lines)
    interval: float | None = None  # signed: the change from one contour to the next along a transect
    is_index: Floats | None = None  # for each feature: 1 if it is drawn thick, 0 if thin, or NaN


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
    claims = claim_labels(lines, points, _on_thick_lines(lines, clues), clues.faults.lines)
    feature = np.maximum(np.append(lines.ids, -1)[claims.line], np.append(points.ids, -1)[claims.point])
    _report_labels(clues.labels, feature, given, progress)
    labelled, is_disputed = agreed(feature, clues.labels.z, count)
    result.offer(labelled, Source.LABEL, is_disputed)
    progress.reach(0.2)
    if not len(lines):
        return result

    gaps = claims.gaps._replace(lines=lines.ids[claims.gaps.lines])
    chain, is_sure = gaps.chains(count), result.sources != Source.UNKNOWN.value
    is_disputed = agreed(chain, result.heights, count)[1]
    is_disputed[chain[result.is_disputed]] = True
    result.offer(carried(result.heights, result.is_disputed, chain), Source.GAP, is_disputed[chain])
    whole = Lines.joined(lines, replace(gaps.bridges, ids=gaps.lines[:, 0]))
    if len(clues.transects) and clues.interval:
        crossed = whole.ids[_crossed(SegmentIndex(clues.transects, typical_spacing(whole)), whole)[2]]
        _offer_transects(result, whole, chain, clues, clues.interval, progress)
        is_sure[crossed] |= result.sources[crossed] != Source.UNKNOWN.value
    progress.reach(0.3)
    if not is_sure[lines.ids].all() and np.isfinite(result.heights[lines.ids]).any():
        _count_from_neighbours(result, is_sure, whole, gaps.lines, clues, progress.part(0.3, 1))
    return result


def _on_thick_lines(lines: Lines, clues: Clues) -> Points:
    """Move labels of index heights on to the thick lines beside them. A printed number covers the thin ones too."""
    labels = clues.labels
    if clues.is_index is None or not clues.interval or not len(lines):
        return labels
    index = IndexLevels.of(clues.is_index[lines.ids], lines.lengths, np.full(len(lines), np.nan))
    turns, reach = labels.z / abs(clues.interval * index.every), typical_spacing(lines)
    near = SegmentIndex(lines.take(index.is_index == 1), reach).nearest(labels.xy)
    is_moved = np.abs(turns - turns.round())[near.point] < OFF_LEVEL / index.every
    is_moved[SegmentIndex(clues.faults.lines, reach).meetings(labels.xy[near.point], near.xy).query] = False
    xy = labels.xy.copy()
    xy[near.point[is_moved]] = near.xy[is_moved]
    return replace(labels, xy=xy)


def _offer_transects(
    result: Assigned, lines: Lines, chain: Integers, clues: Clues, interval: float, progress: Progress
) -> None:
    known = agreed(chain, result.heights, len(chain))[0]
    found = heights_along(clues.transects, lines, chain[lines.ids], known, clues.faults.lines, interval, progress)
    heights, is_disputed = agreed(*found, len(chain))
    result.offer(heights[chain], Source.TRANSECT, is_disputed[chain])


def _count_from_neighbours(
    result: Assigned, is_sure: Mask, lines: Lines, gaps: Integers, clues: Clues, progress: Progress
) -> None:
    """Solve for all the heights that are not sure. One that was only carried across a gap may be overruled."""
    pieces, neighbours = _neighbours(lines, clues.faults)
    feature, count = pieces.ids, len(is_sure)
    progress.reach(0.3)
    interval = abs(clues.interval or 0)
    if not interval:
        _, is_regular, interval = usual_interval(result.heights[feature], neighbours)
        if not is_regular:
            if np.isnan(result.heights[feature]).any():
                progress.warn(
                    "Too few neighbouring contours have heights to tell the interval. Give it, to fill in more."
                )
            return
        progress.info(f"The contour interval is {interval:g}.")
    known = np.where(is_sure, result.heights, np.nan)[feature]
    if np.isnan(known).all():
        return
    base = _base_level(known[np.isfinite(known)] / interval)
    levels = known / interval - base
    is_between = np.abs(levels - levels.round()) > OFF_LEVEL  # as a supplementary contour is
    levels = np.where(is_between, np.nan, levels.round())
    links = Links.of(neighbours, _continued(feature, gaps, count))
    links = links.take(~is_between[links.line] & ~is_between[links.other])
    is_index = np.full(len(feature), np.nan) if clues.is_index is None else clues.is_index[feature]
    index = IndexLevels.of(is_index, pieces.lengths, levels)
    if len(astray := np.flatnonzero(index.belong_to_thick(levels) & (result.sources[feature] == Source.LABEL.value))):
        places = listing(map(place, pieces.take(astray).midpoints().xy))
        progress.warn(
            f"Left out the labels of {counted(len(astray), 'thin line')}, as they are index heights: {places}."
        )
        levels[astray], is_sure[feature[astray]] = np.nan, False
        result.heights[feature[astray]], result.sources[feature[astray]] = np.nan, Source.UNKNOWN.value
    found = likeliest_levels(levels, links, index, progress.part(0.3, 0.9))
    _report_outvoted(found, np.isfinite(levels), links, pieces, progress)

    heights = agreed(feature, ((found + base) * interval).round(9), count)[0]
    is_overruled = ~is_sure & np.isfinite(heights) & ~(np.abs(heights - result.heights) < OFF_LEVEL * interval)
    result.heights[is_overruled], result.sources[is_overruled] = np.nan, Source.UNKNOWN.value
    fitting = neighbours.take(~(np.abs(found[neighbours.line] - found[neighbours.other]) > 1))
    of_piece = np.unique(components(count, gaps)[feature], return_inverse=True)[1]
    counted_out = agreed(feature, fill_between(result.heights[feature], fitting, of_piece, interval), count)[0]
    result.offer(np.where(np.abs(counted_out - heights) < OFF_LEVEL * interval, heights, np.nan), Source.NEIGHBOURS)
    result.offer(heights, Source.INFERRED)


def _base_level(levels: Floats) -> float:
    """Return the fraction of an interval by which most of the known levels lie above whole numbers."""
    fractions = levels - np.floor(levels + OFF_LEVEL)
    _, first, counts = np.unique(np.rint(fractions / OFF_LEVEL), return_index=True, return_counts=True)
    return float(fractions[first[counts.argmax()]])


def _continued(feature: Integers, gaps: Integers, count: int) -> Integers:
    """Pair the pieces of one feature with each other, and with those of the features beyond its gaps."""
    chief = np.full(count, -1)
    chief[feature[::-1]] = np.arange(len(feature))[::-1]
    pairs = np.vstack([np.column_stack([np.arange(len(feature)), chief[feature]]), chief[gaps]])
    return pairs[(pairs[:, 0] != pairs[:, 1]) & (pairs.min(axis=1) >= 0)]


def _report_outvoted(levels: Floats, is_known: Mask, links: Links, pieces: Lines, progress: Progress) -> None:
    if len(odd := np.flatnonzero(is_known & (links.votes(levels) < -1))):
        places = listing(map(place, pieces.take(odd).midpoints().xy))
        progress.warn(f"The neighbours contradict the height of {counted(len(odd), 'contour')}. Check it at {places}.")


def _neighbours(lines: Lines, faults: DrawnFaults) -> tuple[Lines, Neighbours]:
    """Cut the lines at the faults. Return the pieces, whose ids are their features, and which are neighbours."""
    corners = np.concatenate(lines.boxes)
    span = float(np.ptp(corners, axis=0).max()) or 1.0
    grid = Grid.around(corners, span / np.clip(span / typical_spacing(lines) * LANES_BETWEEN_LINES, *LANES_ACROSS))
    pieces, barriers = grid.in_cells(lines), Lines()
    if len(faults):
        network = FaultNetwork(faults, grid)
        barriers = network.barriers(grid.window)
        pieces = cut_at_barriers(pieces, barriers, contour_slip(pieces, network)).pieces
    return grid.on_map(pieces), find_neighbours(walk_every_line(pieces, barriers, grid.window), len(pieces))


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
