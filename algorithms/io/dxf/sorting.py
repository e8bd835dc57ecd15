"""Sorting a drawing into contours, spot heights, faults, and what is left out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from ...core.arrays import Floats, Integers, Mask
from ...core.progress import Progress
from ...core.shapes import Lines, Points
from ...faults.drawn import DrawnFaults
from ...geometry.segments import BINS_ACROSS, SegmentIndex
from ..typed_numbers import label_height
from .drawing import DECIMALS, LEVEL, Drawing
from .layers import drawn_faults, family, heights_in_names, is_fault_layer, matching, suggests_contours
from .relief import Relief, sort_relief

DIMENSION_POINTS = "DEFPOINTS"  # the layer on which CAD keeps the handles of dimensions

STEPS_BEYOND = 2  # a height further than this many contour intervals outside all the others is not of their series
LEVELS_CROSSED = 2  # a contour may touch one of another level at a fault, but a line that meets two is no contour
NEXT_LEVEL = 1.5  # contour intervals
MISFITS_ALLOWED = 0.25  # of a layer's doubtful lines; a true one may have only the far side of a fault beside it
ALONG = (0.1, 0.3, 0.5, 0.7, 0.9)  # where along a doubtful line its neighbours are looked for
CONTOUR_SAMPLES = 100_000


class HeightSource(Enum):
    """Where a drawing keeps its heights."""

    GEOMETRY = 0
    LAYER_NAME = 1
    LABELS = 2


@dataclass(frozen=True)
class Sorted:
    """What a drawing was understood to hold. The ids of the contours and points index `layers`."""

    layers: list[str]
    contours: Lines
    points: Points
    faults: DrawnFaults
    left_out: dict[tuple[str, str], Integers]  # by noun and reason, the layer of each shape
    relief: Relief


def sort_drawing(drawing: Drawing, source: HeightSource, patterns: Sequence[str], progress: Progress) -> Sorted:
    """Sort a drawing. `patterns` name the contour layers; with none, any layer that has heights is one."""
    is_fault = np.array([is_fault_layer(name) for name in drawing.layers], bool)
    is_data = ~is_fault & np.array([name.upper() != DIMENSION_POINTS for name in drawing.layers], bool)
    named = matching(drawing.layers, patterns) & is_data
    line_layers = named if patterns else is_data
    point_layers = named if _names_point_layer(drawing, named) else is_data
    lines = drawing.lines.take(line_layers[drawing.lines.ids])
    marks = Points.joined(drawing.points, drawing.symbols)
    points = marks.take(point_layers[marks.ids])
    is_symbol = (np.arange(len(marks)) >= len(drawing.points))[point_layers[marks.ids]]
    faults = drawn_faults(drawing, progress)
    levels = _levels(lines)
    if source is HeightSource.GEOMETRY:
        heights, is_certain = _from_geometry(drawing.layers, lines, levels, named)
        spot_heights = points.z
    elif source is HeightSource.LAYER_NAME:
        heights, spot_heights, is_certain = _from_layer_names(drawing.layers, lines, points, patterns)
    else:
        heights, spot_heights, is_certain = _from_labels(drawing, is_data, lines, points, faults.lines, bool(patterns))
    progress.reach(0.5)
    # One line alone on a layer that the user named is taken at its word; a layer of many may have been left flat.
    vouched_for = named & (np.bincount(lines.ids, minlength=len(named)) == 1)
    contours = replace(lines, z=np.repeat(heights, lines.counts))
    is_contour = _belong(contours, is_certain, vouched_for[lines.ids])
    contours, slopes = contours.take(is_contour), np.isnan(levels) & ~is_contour
    points = replace(points, z=spot_heights)
    symbols, points = replace(points, z=np.nan_to_num(points.z)).take(is_symbol), points.take(~is_symbol)
    is_spot = _have_heights(points, contours.heights) if source is HeightSource.GEOMETRY else ~np.isnan(points.z)
    spots, faces = points.take(is_spot), drawing.faces.take(line_layers[drawing.faces.ids])
    relief = sort_relief(drawing.layers, named, contours, lines.take(slopes), faces, symbols, spots)
    left_out = {
        ("line", "no height"): lines.ids[~is_contour & ~slopes],
        ("point", "no height"): points.ids[~is_spot],
        **relief.left_out,
    }
    for noun, ids, chosen in (
        ("line", drawing.lines.ids, line_layers),
        ("face", drawing.faces.ids, line_layers),
        ("point", drawing.points.ids, point_layers),
        ("symbol", drawing.symbols.ids, point_layers),
    ):
        left_out[noun, "layer not chosen"] = ids[(is_data & ~chosen)[ids]]
    spots = Points.joined(spots, relief.points)
    return Sorted(drawing.layers, contours.take(relief.is_contour), spots, faults, left_out, relief)


def labels_in(drawing: Drawing, layers: Mask) -> Points:
    """Return the texts on some layers that are numbers, with their values as heights."""
    values = {text: label_height(text) for text in set(drawing.texts)}
    labels = replace(drawing.text_centres, z=np.array([values[text] for text in drawing.texts], float))
    return labels.take(np.isfinite(labels.z) & layers[labels.ids])


def _names_point_layer(drawing: Drawing, named: Mask) -> bool:
    """Naming the contour layers does not turn spot heights away; naming a layer of points chooses among those too."""
    return bool(named[np.setdiff1d(np.append(drawing.points.ids, drawing.symbols.ids), drawing.lines.ids)].any())


def _from_geometry(layers: list[str], lines: Lines, levels: Floats, named: Mask) -> tuple[Floats, Mask]:
    """Return each line's height, and whether that is certain. A Z of 0 may mean none."""
    is_certain = ~np.isnan(levels) & (levels != 0)
    return np.where(_may_be_contour_layer(layers, lines.ids[is_certain], named)[lines.ids], levels, np.nan), is_certain


def _levels(lines: Lines) -> Floats:
    """Return each line's Z, or NaN if it slopes. A few vertices at 0 were snapped to something flat: skip them."""
    is_zero = lines.z == 0
    is_slip = is_zero & np.repeat(
        2 * np.add.reduceat(is_zero, lines.first, dtype=np.int64) < lines.counts - 1, lines.counts
    )
    z = np.where(is_slip, np.nan, lines.z)
    lowest, highest = np.fmin.reduceat(z, lines.first), np.fmax.reduceat(z, lines.first)
    return np.where(highest - lowest <= LEVEL, np.round((lowest + highest) / 2, DECIMALS) + 0.0, np.nan)


def _may_be_contour_layer(layers: list[str], with_heights: Integers, named: Mask) -> Mask:
    families = {family(layers[layer]) for layer in np.unique(with_heights)}
    return named | np.array([family(name) in families or suggests_contours(name) for name in layers], bool)


def _from_layer_names(
    layers: list[str], lines: Lines, points: Points, patterns: Sequence[str]
) -> tuple[Floats, Floats, Mask]:
    """Unless layers are named, trust the largest family of names: ROAD_2 and CAD's own layer 0 hold numbers too."""
    used = np.unique(np.concatenate([lines.ids, points.ids]))
    families = np.array([family(name) for name in layers], object)
    main = max(families[used].tolist(), key=lambda name: ("#" in name, np.sum(families[used] == name)), default="")
    is_main = matching(layers, patterns) if patterns else families == main
    # A name that stands alone, such as A-ROAD-1, is worth no question about its hyphen.
    readable = [
        layer
        for layer in used
        if is_main[layer] or not (layers[layer].count("-") and np.sum(families == families[layer]) == 1)
    ]
    heights = np.full(len(layers), np.nan)
    heights[readable] = heights_in_names([layers[layer] for layer in readable], patterns)
    is_certain = is_main & ~np.isnan(heights) & (bool(patterns) | (np.array(layers, object) != "0"))
    own_z = np.where(points.z != 0, points.z, np.nan)
    return heights[lines.ids], np.where(is_certain[points.ids], heights[points.ids], own_z), is_certain[lines.ids]


def _from_labels(
    drawing: Drawing, label_layers: Mask, lines: Lines, points: Points, faults: Lines, are_named: bool
) -> tuple[Floats, Floats, Mask]:
    """Unless layers are named, trust the one with most labelled lines: a road may have a number beside it too."""
    from ...contours.labels import heights_from_labels

    labels = labels_in(drawing, label_layers)
    bare, spots = replace(lines, z=np.full(len(lines.z), np.nan)), replace(points, z=np.full(len(points), np.nan))
    heights, spot_heights = heights_from_labels(bare, spots, labels, faults)
    is_certain = ~np.isnan(heights)
    if not are_named and is_certain.any():
        is_certain &= lines.ids == np.bincount(lines.ids[is_certain]).argmax()
        fits = _belong(replace(lines, z=np.repeat(heights, lines.counts)), is_certain, np.zeros_like(is_certain))
        on_contour_layer = np.isin(lines.ids, lines.ids[fits])
        if not on_contour_layer.all():  # the other lines may have taken labels that were meant for contours
            labels = labels.take(in_series(labels.z, heights[fits]))
            heights[:] = np.nan
            heights[on_contour_layer], spot_heights = heights_from_labels(
                bare.take(on_contour_layer), spots, labels, faults
            )
            is_certain &= ~np.isnan(heights)
    return heights, np.where(points.z != 0, points.z, spot_heights), is_certain


def _belong(lines: Lines, is_certain: Mask, is_vouched_for: Mask) -> Mask:
    """Return which lines are contours: the certain ones, and those with a height that fit in with them."""
    belongs = is_certain | (is_vouched_for & ~np.isnan(lines.heights) & is_certain.any())
    doubtful = np.flatnonzero(~belongs & ~np.isnan(lines.heights) & in_series(lines.heights, lines.heights[is_certain]))
    if len(doubtful):
        certain = lines.take(is_certain)
        doubtful = doubtful[run_with(lines.take(doubtful), certain)]
        belongs[doubtful] = fit_neighbours(lines.take(doubtful), certain)
    return belongs


def _have_heights(points: Points, levels: Floats) -> Mask:
    """A point at 0 counts if its layer has heights, and the map comes down to 0."""
    raised = points.z != 0
    zero_fits = in_series(np.zeros(1), np.concatenate([points.z[raised], levels]))
    return raised | (zero_fits & np.isin(points.ids, points.ids[raised]))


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
