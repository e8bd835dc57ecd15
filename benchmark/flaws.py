"""The ways in which real maps are untidy. Each takes a function from a contour interval to a tidy case."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from ..algorithms.core.arrays import length
from ..algorithms.core.shapes import Lines, Points
from ..algorithms.geometry.segments import SegmentIndex
from ..test.support.maps import keep_vertices
from .scores import beside_faults, sample


def label_gaps(tidy, interval):
    """A gap of 12 pixels in every 120, where a label stood."""
    case = tidy(interval)
    contours = case.contour_map.contours
    return case.with_map(contours=keep_vertices(contours, contours.travel / case.grid.pixel_width % 120 > 12))


def short_ends(tidy, interval):
    """Contours stop 5 pixels short of faults."""
    case = tidy(interval)
    contours, walls = case.contour_map.contours, case.contour_map.faults.lines
    near = SegmentIndex(walls, 5 * case.grid.pixel_width).nearest(contours.xy).point
    return case.with_map(contours=keep_vertices(contours, ~np.isin(np.arange(len(contours.xy)), near)))


def long_ends(tidy, interval):
    """Contours run on for 1.5 pixels past faults."""
    case = tidy(interval)
    contours, xy = case.contour_map.contours, case.contour_map.contours.xy.copy()
    for end, inward in ((contours.first, 1), (contours.last, -1)):
        end_of_open = end[~contours.is_closed]
        outward = contours.xy[end_of_open] - contours.xy[end_of_open + inward]
        xy[end_of_open] += outward * (1.5 * case.grid.pixel_width / length(outward))[:, None]
    return case.with_map(contours=replace(contours, xy=xy))


def missing_level(tidy, interval):
    """The level with the most vertices is left out."""
    case = tidy(interval)
    contours = case.contour_map.contours
    levels, counts = np.unique(contours.z, return_counts=True)
    return case.with_map(contours=contours.take(contours.heights != levels[counts.argmax()]))


def half_levels(tidy, interval):
    """Half-interval contours are added on the gentlest third of the ground, and end in the open."""
    case, extra = tidy(interval), tidy(interval / 2).contour_map.contours
    extra = extra.take(np.round((extra.heights - case.offset) / interval * 2) % 2 == 1)
    slope = ndimage.gaussian_filter(np.hypot(*np.gradient(case.truth)), 4)
    extra = keep_vertices(extra, sample(slope, case.grid, extra.xy) < np.quantile(slope, 1 / 3))
    return case.with_map(contours=Lines.joined(case.contour_map.contours, extra))


def empty_margin(tidy, interval):
    """No contours within a tenth of the map's size from its edge."""
    case = tidy(interval)
    contours, grid = case.contour_map.contours, case.grid
    position = grid.to_cells(contours.xy) / (grid.columns, grid.rows)
    return case.with_map(contours=keep_vertices(contours, np.abs(position - 0.5).max(axis=1) < 0.4))


def spot_heights(tidy, interval):
    """Up to 200 spot heights are added, at random but not beside a fault."""
    case = tidy(interval)
    grid = case.grid
    xy = grid.to_map(np.random.default_rng(0).uniform(0, (grid.columns - 1, grid.rows - 1), (200, 2)))
    points = Points(xy, sample(np.where(beside_faults(case), np.nan, case.truth), grid, xy), np.arange(len(xy)))
    return case.with_map(points=points.take(np.isfinite(points.z)))


ANYWHERE = (label_gaps, missing_level, half_levels, empty_margin, spot_heights)
AT_FAULTS = (short_ends, long_ends)
