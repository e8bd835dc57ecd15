"""The whole job of giving heights to traced lines: each source in turn, the most direct first."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from enum import Enum
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers, Mask
from ..contour_map import Faults
from ..errors import counted, listing
from ..faults.network import build_network
from ..grid import Grid
from ..preparing.trimming import cut_at_walls
from ..progress import Progress
from ..shapes import Lines, Points
from .between import fill_between
from .gaps import typical_spacing
from .labels import agreed, carried, claim_labels
from .neighbours import Neighbours, find_neighbours, walk_every_line
from .slopes import usual_interval
from .transects import heights_along

LANES_BETWEEN_LINES = 6  # as for a default grid, so that the same gaps between faults count as closed
LANES_ACROSS = (500, 4000)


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

    faults: Faults = field(default_factory=Faults)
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


def _neighbours(lines: Lines, faults: Faults) -> tuple[Integers, Neighbours]:
    """Cut the lines at the faults. Return each piece's feature, and which pieces are neighbours."""
    (west, south), (east, north) = lines.boxes[0].min(axis=0), lines.boxes[1].max(axis=0)
    span = max(east - west, north - south) or 1.0
    pixel = span / np.clip(span / typical_spacing(lines) * LANES_BETWEEN_LINES, *LANES_ACROSS)
    grid = Grid(west, north, pixel, pixel, int((north - south) / pixel) + 1, int((east - west) / pixel) + 1)
    pieces, walls = grid.in_cells(lines), Lines()
    if len(faults):
        walls = build_network(faults.in_cells(grid), grid.window).walls
        pieces = cut_at_walls(pieces, walls).pieces
    return pieces.ids, find_neighbours(walk_every_line(pieces, walls, grid.window), len(pieces))


def _report_labels(labels: Points, feature: Integers, given: Floats, progress: Progress) -> None:
    if len(unused := labels.ids[feature < 0]):
        progress.warn(
            f"Left out {counted(len(unused), 'label')} not clearly on one line or point: {listing(unused.tolist())}."
        )
    known = np.append(given, np.nan)[feature]
    if len(overruled := labels.ids[np.isfinite(known) & ~np.isclose(known, labels.z, rtol=1e-7)]):
        progress.warn(f"Kept given heights against {counted(len(overruled), 'label')}: {listing(overruled.tolist())}.")
