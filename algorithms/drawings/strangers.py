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
NEXT_LEVEL = 1.5  # contour intervals
MISFITS_ALLOWED = 0.25  # of a layer's doubtful lines; a true one may have only the far side of a fault beside it
ALONG = (0.1, 0.3, 0.5, 0.7, 0.9)  # where along a doubtful line its neighbours are looked for
CONTOUR_SAMPLES = 100_000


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
    index = SegmentIndex(doubtful, float(np.max(greatest - least)) / BINS_ACROSS or 1)
    hits = index.met_by(contours)
    line, level = doubtful.owner[hits.segment], contours.z[hits.query]
    met = np.unique(np.column_stack([line, level])[level != doubtful.heights[line]], axis=0)
    return ~is_frame & (np.bincount(met[:, 0].astype(np.int64), minlength=len(doubtful)) < LEVELS_CROSSED)


def fit_neighbours(doubtful: Lines, contours: Lines) -> Mask:
    """Return which doubtful lines lie beside a contour of the next level, on a layer where nearly all do.

    A layer of contours that were left flat runs with the rest, and only this tells it from the shoreline.
    """
    steps = np.diff(np.unique(contours.heights))
    if not len(doubtful) or not len(steps) or not contours.lengths.any():
        return np.ones(len(doubtful), bool)
    from scipy.spatial import cKDTree  # takes longer to load than most drawings do to read

    marks = contours.resampled(float(contours.lengths.sum()) / CONTOUR_SAMPLES)
    line = np.repeat(np.arange(len(doubtful)), len(ALONG))
    places = doubtful.at(line, np.outer(doubtful.lengths, ALONG).ravel())
    difference = np.abs(marks.z[cKDTree(marks.xy).query(places.xy)[1]] - places.z).reshape(-1, len(ALONG))
    fits = difference.min(axis=1) <= NEXT_LEVEL * steps.max()
    misfits, lines = np.bincount(doubtful.ids, ~fits), np.bincount(doubtful.ids)
    return fits & (misfits <= np.maximum(1, MISFITS_ALLOWED * lines))[doubtful.ids]
