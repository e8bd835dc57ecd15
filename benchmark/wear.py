"""A map as a person would have drawn it, with every common flaw at once."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from ..algorithms.core.shapes import Lines
from ..algorithms.faults.drawn import DrawnFaults
from ..algorithms.geometry.polygons import contains, nodes_within
from ..algorithms.geometry.segments import SegmentIndex
from ..test.support.maps import keep_vertices
from .scores import beside_faults, sample

# The RMS shake of the hand, in pixels. That on terrain is what noise of 0.15 leaves when it is smoothed so.
ON_TERRAIN, ON_HORIZONS = 0.056, 0.5
SHAKE_SPAN = 2  # vertices over which a shake is smoothed
LABEL, BETWEEN_LABELS, INDEX = 12, 120, 5  # pixels; and one contour in so many is an index contour
STEEPEST = 0.02
SHORT_OF_FAULTS = 5  # pixels, at most
TURN, LOBES = np.radians(3), 5


def worn(tidy, seed):
    """Spoil a case. Even seeds give a turned sheet and odd ones a lobed outline; only ground inside is scored."""
    case, generator = tidy(), np.random.default_rng(seed)
    grid, faults = case.grid, case.contour_map.faults
    outline = grid.on_map(_outline(grid, seed % 2, generator))
    contours = case.contour_map.contours
    is_index = np.round((contours.z - case.offset) / case.interval) % INDEX == 0
    slope = np.nan_to_num(np.where(beside_faults(case), 0, np.hypot(*np.gradient(case.truth))))
    is_kept = contains(outline, contours.xy)
    is_kept &= ~is_index | (contours.travel / grid.pixel_width % BETWEEN_LABELS > LABEL)
    is_kept &= is_index | (sample(slope, grid, contours.xy) < np.quantile(slope, 1 - STEEPEST))
    if len(faults):
        near = SegmentIndex(faults.lines, SHORT_OF_FAULTS * grid.pixel_width).nearest(contours.xy)
        short = generator.uniform(0, SHORT_OF_FAULTS * grid.pixel_width, len(contours))
        is_kept[near.point[near.distance < short[contours.owner[near.point]]]] = False
        faults = _clipped(faults, outline, grid.pixel_width)
    shake = ndimage.gaussian_filter1d(generator.normal(size=contours.xy.shape), SHAKE_SPAN, axis=0)
    shake[contours.last[contours.is_closed]] = shake[contours.first[contours.is_closed]]
    shake *= (ON_HORIZONS if len(faults) else ON_TERRAIN) * grid.pixel_width / shake.std()
    contours = keep_vertices(replace(contours, xy=contours.xy + shake), is_kept)
    truth = np.where(nodes_within(grid.in_cells(outline), grid.window), case.truth, np.nan)
    return replace(case.with_map(contours=contours, faults=faults), truth=truth)


def _outline(grid, is_lobed, generator):
    half = (np.array([grid.columns, grid.rows]) - 1) / 2
    if is_lobed:
        angle = np.linspace(0, 2 * np.pi, 361)
        radius = 0.86 + 0.13 * np.sin(LOBES * angle + generator.uniform(0, 2 * np.pi))
        ring = half * radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    else:
        turn = np.array([[np.cos(TURN), np.sin(TURN)], [-np.sin(TURN), np.cos(TURN)]])
        ring = (half - half[::-1] * np.sin(TURN)) * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]) @ turn
    return Lines.of([np.vstack([ring[:-1], ring[:1]]) + half])


def _clipped(faults, outline, pixel):
    """Stop the lines at the outline. Polygons stay whole."""
    if faults.is_polygon.any():
        return faults
    lines = replace(faults.lines, ids=np.arange(len(faults))).resampled(pixel / 10)
    kept = np.flatnonzero(contains(outline, lines.xy))
    starts = (np.diff(kept, prepend=-2) > 1) | (np.diff(lines.owner[kept], prepend=-1) > 0)
    first, last = kept[starts], kept[np.roll(starts, -1)]
    line = lines.owner[first]
    start, stop = (lines.travel[end] - lines.travel[lines.first[line]] for end in (first, last))
    pieces = faults.lines.stretches(line, start, stop)
    return DrawnFaults.of(replace(pieces, ids=np.arange(len(line))), faults.names[line])
