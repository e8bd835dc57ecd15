"""Whether doubtful lines and points belong with those whose heights are certain.

CAD has no "no height": a road drawn flat has Z = 0, as has the contour at sea level.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Mask
from ..geometry.segments import BINS_ACROSS, SegmentIndex
from ..shapes import Lines

STEPS_BEYOND = 2  # a height further than this many contour intervals outside all the others is not of their series
LEVELS_CROSSED = 2  # a contour may touch one of another level at a fault, but a line that meets two is no contour


def in_series(heights: Floats, certain: Floats) -> Mask:
    """Return which heights lie among the certain ones or just beyond. One level alone rules nothing out."""
    levels = np.unique(certain)
    if len(levels) < 2:
        return np.full(len(heights), len(levels) == 1)
    margin = STEPS_BEYOND * np.diff(levels).max() * 1.001
    return (heights >= levels[0] - margin) & (heights <= levels[-1] + margin)


def run_with(doubtful: Lines, contours: Lines) -> Mask:
    """Return which doubtful lines run as contours would: not across the certain ones, nor as a frame round them."""
    if not len(doubtful) or not len(contours):
        return np.ones(len(doubtful), bool)
    least, greatest = contours.boxes[0].min(axis=0), contours.boxes[1].max(axis=0)
    surrounds = np.all((doubtful.boxes[0] <= least) & (doubtful.boxes[1] >= greatest), axis=1)
    is_frame = surrounds & doubtful.is_closed & (doubtful.counts <= 5) & ~contours.is_closed.all()
    index, segments = SegmentIndex(doubtful, float(np.max(greatest - least)) / BINS_ACROSS or 1), contours.segments
    hits = index.meetings(contours.xy.take(segments, axis=0), contours.xy.take(segments + 1, axis=0))
    line, level = doubtful.owner[hits.segment], contours.z[segments[hits.query]]
    met = np.unique(np.column_stack([line, level])[level != doubtful.heights[line]], axis=0)
    return ~is_frame & (np.bincount(met[:, 0].astype(np.int64), minlength=len(doubtful)) < LEVELS_CROSSED)
