"""Tracing a whole sheet: strokes tile by tile, and then the joining of all their pieces."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, Mask
from ...core.grid import Window
from ...core.messages import FaultGridError
from ...core.progress import Progress
from ...core.shapes import Lines
from ...geometry.polygons import contains
from ...geometry.segments import SegmentIndex
from ..joining.crossers import find_crossers
from ..joining.pieces import AT_EDGE, Pieces
from ..joining.rounds import follow, join
from ..trimming import carried_to_barriers
from .doubts import Doubts, find_doubts
from .inks import FOREIGN, foreignness, name_of
from .scan import Scan
from .sorting import is_contour, is_line, is_thick
from .strokes import find_strokes
from .survey import NO_LINES, Survey, survey, tiles_within
from .tidying import kept_strokes, pieces_of, trust_in

TILE = 640  # larger ones waste less on margins, but fall out of the processor's cache
ON_FAULT = 3.5  # ink this near to a given fault is the fault's own
OWN = 0.33  # a ruled line that is on average less foreign than this is in the contours' ink
INK_CELL = 3
FAULT_INKS = ("red", "black")


class Tracing(NamedTuple):
    """The lines of a scan, in its cell units."""

    lines: Lines
    is_index: Mask
    doubts: Doubts


def trace_sheet(scan: Scan, colour: Sequence[float] | None, mask: Lines, faults: Lines, progress: Progress) -> Tracing:
    """Trace the lines of one ink. The mask and the faults are in the picture's cell units."""
    found = survey(scan, colour, mask, progress.part(0, 0.05))
    scan, ink = found.scan, name_of(found.hue)
    progress.info(f"Tracing the {ink} ink.")
    has_faults = colour is not None and ink in FAULT_INKS
    pieces = _pieces(found, mask, faults, has_faults, progress.part(0.05, 0.5))
    others = Lines()
    if ink == "black" or ink != name_of(found.contour_hue):
        followed = follow(pieces, progress.part(0.5, 0.6))
        is_other = find_crossers(followed) | (ink != name_of(found.contour_hue) and has_faults)
        pieces, others = (
            pieces.take(~is_other),
            followed.lines.take(is_line(followed) & (np.bincount(followed.line_of, is_other) > 0) & has_faults),
        )
    lines, is_index, doubts = Lines(), np.empty(0, bool), Doubts(np.empty((0, 2)), np.empty(0, object))
    if len(pieces.lines):
        outcome = join(pieces, progress.part(0.6, 0.98))
        is_kept = is_line(outcome) & (has_faults | is_contour(outcome))
        lines, is_index = outcome.lines.take(is_kept), is_thick(outcome, is_kept)[is_kept]
        doubts = find_doubts(outcome, is_kept[outcome.line_of])
    if not len(lines := Lines.joined(lines, others)):
        raise FaultGridError(NO_LINES.format(f" in {ink} ink"))
    lines = carried_to_barriers(lines, pieces.faults, Window(0, 0, *np.multiply(scan.window.shape, scan.zoom)), AT_EDGE)
    lines = Lines(scan.to_cells(lines.xy), np.full(len(lines.xy), np.nan), lines.offsets, np.arange(len(lines)))
    return Tracing(
        lines, np.append(is_index, np.zeros(len(others), bool)), doubts._replace(xy=scan.to_cells(doubts.xy))
    )


def _pieces(found: Survey, mask: Lines, faults: Lines, has_faults: bool, progress: Progress) -> Pieces:
    scan, tiles = found.scan, tiles_within(found.scan, TILE, mask)
    mask, faults = (replace(lines, xy=scan.to_working(lines.xy)) for lines in (mask, faults))
    near_faults, (rows, columns) = SegmentIndex(faults, ON_FAULT), np.multiply(scan.window.shape, scan.zoom)
    is_inked = np.zeros((rows // INK_CELL + 3, columns // INK_CELL + 3), bool)

    def cell_of(xy: Floats) -> tuple[np.ndarray, ...]:
        return tuple(np.clip(xy[:, ::-1] / INK_CELL + 1, 1, np.subtract(is_inked.shape, 2)).astype(np.int64).T)

    def trace(tile: Window) -> tuple[Lines, Lines]:
        strokes = find_strokes(scan, tile, found.darkness, keeps_slanting=has_faults)
        xy = strokes.lines.xy
        row, column = cell_of(xy)
        for down, across in np.ndindex(3, 3):
            is_inked[row + down - 1, column + across - 1] = True
        foreign, ruled = foreignness(strokes, found.hue), strokes.ruled
        # A grid is black, or some other ink than the contours', which may be dead straight too.
        is_own = (np.bincount(ruled, foreign - OWN)[ruled] < 0) & (name_of(found.hue) != "black")
        is_kept = (foreign < FOREIGN) & ((ruled == 0) | is_own) & ~strokes.is_lettering
        is_kept[near_faults.within_reach(xy).point] = False
        return kept_strokes(strokes.lines, is_kept & contains(mask, xy) if len(mask) else is_kept), strokes.frames

    traced = list(progress.map(trace, tiles))
    lines = pieces_of(Lines.joined(*(strokes for strokes, _ in traced)))
    if not len(lines):
        raise FaultGridError(NO_LINES.format(f" in {name_of(found.hue)} ink"))
    border = Lines.of([[(-1, -1), (columns, -1), (columns, rows), (-1, rows), (-1, -1)]])
    edges, weight = (
        Lines.joined(border, mask, *(frames for _, frames in traced)),
        np.add.reduceat(lines.z, lines.first) / lines.counts,
    )
    lines = replace(lines, z=np.full(len(lines.z), np.nan))
    return Pieces(lines, faults, edges, trust_in(lines), weight, lambda xy: ~is_inked[cell_of(xy)])
