"""A few labels give every contour its height, whatever single contacts say."""

import numpy as np
import pytest

from ....algorithms.contours.assign_heights import Clues, assign_heights
from ....algorithms.core.progress import Progress
from ....algorithms.core.shapes import Lines, Points
from ....algorithms.synthetic import random_field

NAN = np.nan


def assigned(parts, given, warnings=None, **clues):
    progress = Progress(warn=[].append if warnings is None else warnings.append)
    return assign_heights(Lines.of(parts), Points(), np.array(given, float), Clues(interval=10, **clues), progress)


def stripes(*ys):
    return [[(0, y), (300, y)] for y in ys]


def ring(x, radius):
    turn = np.arange(41) % 40 * np.pi / 20
    return np.column_stack([x + radius * np.cos(turn), radius * np.sin(turn)])


@pytest.mark.parametrize("way", [1, -1])
def test_the_count_carries_on_into_two_summits_or_hollows_and_is_marked(way):
    parts = [ring(0, 130), ring(0, 115), ring(0, 100), ring(-45, 38), ring(-45, 22), ring(45, 38)]
    heights, sources = assigned(parts, [0, NAN, 20 * way, NAN, NAN, NAN])
    assert heights.tolist() == [way * height for height in (0, 10, 20, 30, 40, 30)]
    assert sources.tolist() == ["given", "neighbours", "given", "inferred", "inferred", "inferred"]


def test_one_label_does_not_say_which_way_is_up():
    assert np.isnan(assigned(stripes(0, 10, 20), [NAN, 50, NAN]).heights).tolist() == [True, False, True]


def test_a_line_that_nearly_touches_the_next_level_is_outvoted():
    """Two contours stop at a smudge, and the end of each points straight at the other's."""
    parts = [
        *stripes(0, 30),
        [(0, 10), (140, 10), (145, 15), (149.9, 15)],
        [(150.1, 15), (155, 15), (160, 20), (300, 20)],
    ]
    parts += [[(0, 20), (138, 20)], [(162, 10), (300, 10)]]
    heights, _ = assigned(parts, [100, 130, 110, NAN, NAN, NAN])
    assert heights[3:].tolist() == [120, 120, 110]


def test_thick_lines_show_where_a_contour_is_missing():
    levels = np.array([0, 1, 2, 3, 4, 5, 6, 8, 9, 10, 11, 12, 13, 14, 15])
    given = np.where(levels <= 1, levels * 10, NAN)
    heights, _ = assigned(stripes(*levels * 10), given, is_index=(levels % 5 == 0) * 1.0)
    assert heights[levels >= 10].tolist() == (levels[levels >= 10] * 10).tolist()


def test_a_label_of_an_index_height_goes_to_the_thick_line_beside_it_or_is_left_out():
    warnings, levels = [], np.arange(13)
    labels = Points([(50, 0), (50, 50), (50, 106), (50, 120)], [0, 50, 100, 100])
    heights, _ = assigned(stripes(*levels * 10), [NAN] * 13, warnings, labels=labels, is_index=(levels % 5 == 0) * 1.0)
    assert heights.tolist() == (levels * 10).tolist()
    assert "1 thin line" in warnings[0]


def test_a_height_that_all_its_neighbours_contradict_is_kept_and_named():
    warnings = []
    heights, _ = assigned(stripes(*range(0, 70, 10)), [0, 10, 20, 300, 40, 50, NAN], warnings)
    assert heights.tolist() == [0, 10, 20, 300, 40, 50, 60]
    assert "contradict the height of 1 contour. Check it at (150, 30)" in warnings[0]


def test_a_long_slope_is_counted_to_its_end():
    assert assigned(stripes(*range(0, 600, 4)), [3, 13, *[NAN] * 148]).heights.tolist() == list(range(3, 1500, 10))


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_index_labels_finish_a_faulted_map(seed):
    drawn = random_field(seed).contour_map(interval=10)
    truth, lengths = drawn.contours.heights, drawn.contours.lengths
    is_index = truth % 50 == 0
    heights, _ = assigned(drawn.contours, np.where(is_index, truth, NAN), faults=drawn.faults, is_index=is_index * 1.0)
    assert lengths[heights == truth].sum() > 0.97 * lengths.sum()
    assert lengths[np.abs(heights - truth) > 0].sum() < 0.005 * lengths.sum()
