"""Labels go to the right line or point, across gaps and never across a fault."""

import numpy as np
import pytest

from ....algorithms.contours.labels import heights_from_labels
from ....algorithms.core.shapes import Lines, Points
from ....algorithms.synthetic import example_field

NAN = np.nan


def labels_of(*rows):
    table = np.array(rows, float).reshape(-1, 3)
    return Points(table[:, :2], table[:, 2], np.arange(len(table)))


def broken(y, start=40, stop=60):
    return [[(0, y), (start, y)], [(stop, y), (100, y)]]


def line_heights(parts, labels, faults=()):
    return heights_from_labels(Lines.of(parts), Points(), labels_of(*labels), Lines.of(faults))[0]


def with_label_gaps(contours, gap):
    """Break each long contour twice, and put a label in the first gap only."""
    line = np.flatnonzero(contours.lengths > 8 * gap)
    total = contours.lengths[line]
    starts, stops = [0 * total, total / 3 + gap, total * 2 / 3 + gap], [total / 3, total * 2 / 3, total]
    pieces = contours.stretches(np.tile(line, 3), np.concatenate(starts), np.concatenate(stops))
    return Lines.joined(pieces, contours.take(contours.lengths <= 8 * gap)), contours.at(line, total / 3 + gap / 2)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-5, 50), (1000, 39_500_000)])
def test_a_label_in_a_gap_belongs_to_its_ends_and_not_to_a_nearer_contour(scale, shift):
    lines = Lines.of(np.array([*broken(0), [(0, 3), (100, 3)], [(0, -3), (100, -3)]]) * scale + shift)
    labels = labels_of((48 * scale + shift, -2 * scale + shift, 120))
    np.testing.assert_array_equal(heights_from_labels(lines, Points(), labels, Lines())[0], [120, 120, NAN, NAN])


def test_a_ladder_of_labels_keeps_its_rungs_apart():
    heights = line_heights([part for y in range(0, 24, 4) for part in broken(y)], [(50, y, y) for y in range(0, 24, 4)])
    np.testing.assert_array_equal(heights, np.repeat(range(0, 24, 4), 2))


@pytest.mark.parametrize(("start", "stop"), [(50, 50), (49, 51), (50.3, 52)])
def test_a_height_never_crosses_a_fault(start, stop):
    parts = [*broken(0, start, stop), *broken(30, start, stop)]
    np.testing.assert_array_equal(line_heights(parts, [(20, 1, 5)])[:2], [5, 5])
    np.testing.assert_array_equal(line_heights(parts, [(20, 1, 5)], [[(50, -9), (50, 40)]])[:2], [5, NAN])


def test_labels_that_disagree_or_lie_midway_or_far_off_give_nothing():
    parts = [[(0, y), (100, y)] for y in (0, 10, 20, 30)]
    heights = line_heights(parts, [(20, 0, 100), (80, 0, 110), (50, 15, 120), (50, 31, 130), (50, 90, 2024)])
    np.testing.assert_array_equal(heights, [NAN, NAN, NAN, 130])


def test_a_spot_height_keeps_its_label_even_beside_a_contour():
    lines = Lines.of([[(0, y), (100, y)] for y in (0, 10, 20)])
    labels = labels_of((10, 0, 100), (10, 10, 110), (10, 20, 120), (72, 9, 106.4))
    heights, spots = heights_from_labels(lines, labels_of((70, 6, NAN), (40, 15, NAN)), labels, Lines())
    np.testing.assert_array_equal(heights, [100, 110, 120])
    np.testing.assert_array_equal(spots, [106.4, NAN])


def test_nothing_to_label_and_no_labels():
    assert heights_from_labels(Lines(), labels_of((0, 0, NAN)), labels_of((1, 1, 7)), Lines())[1].tolist() == [7]
    assert np.isnan(line_heights(broken(0), [])).all()


def test_the_example_field_with_gaps_gets_no_wrong_height():
    contour_map = example_field().contour_map()
    pieces, labels = with_label_gaps(contour_map.contours, 80)
    heights = heights_from_labels(pieces, Points(), labels, contour_map.faults.lines)[0]
    known = np.isfinite(heights)
    np.testing.assert_array_equal(heights[known], pieces.heights[known])
    assert known[: 3 * len(labels)].mean() > 0.97
