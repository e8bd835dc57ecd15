"""Planted mistakes are found, and maps that are only untidy raise no alarm."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ....algorithms.checks.crossing_contours import crossing_contours
from ....algorithms.checks.faults import CLOSED, OPEN, fault_gaps
from ....algorithms.checks.findings import Kind
from ....algorithms.checks.hold_out import measure_accuracy
from ....algorithms.checks.while_gridding import SEGMENTS_TESTED, warn_of_mistakes
from ....algorithms.checks.whole_map import check_map
from ....algorithms.core.grid import Grid
from ....algorithms.core.progress import Progress
from ....algorithms.core.shapes import Lines, Points
from ....algorithms.faults.drawn import DrawnFaults
from ....algorithms.faults.network import FaultNetwork
from ....algorithms.geometry.crossings import AXES, find_crossings
from ....algorithms.geometry.segments import SegmentIndex
from ....algorithms.gridding.contour_map import ContourMap
from ....algorithms.gridding.extent_and_pixel import Layout, choose_grid
from ....algorithms.gridding.pipeline import Settings
from ....algorithms.gridding.tidying import tidy
from ....algorithms.synthetic import random_field
from ...support.slips import planted_trials
from ..contours.test_labels import with_label_gaps


@cache
def field_map(seed=1):
    return random_field(seed, wells=100, paired=0.3).contour_map()


def scene_of(contour_map, pixel_size=None):
    return scene_on(contour_map, choose_grid(contour_map, Layout(pixel_size), Progress()))


def scene_on(contour_map, grid):
    return tidy(contour_map, FaultNetwork(contour_map.faults, grid), Progress())


def warnings_for(contour_map, pixel_size=None):
    scene, warnings = scene_of(contour_map, pixel_size), []
    crossings = [find_crossings(scene.contours, scene.domain, axis) for axis in AXES]
    warn_of_mistakes(scene, crossings, Progress(warn=warnings.append))
    return warnings


def findings_for(contour_map):
    grid = choose_grid(contour_map, Layout(), Progress())
    return check_map(contour_map, (Lines(), Points()), grid, Progress()).findings


def stripes(places, heights):
    return ContourMap(Lines.of([[(0, y), (100, y)] for y in places], heights))


def test_one_wrong_label_is_found_with_its_value_in_95_of_100_trials():
    scenes = [scene_of(field_map(seed)) for seed in range(4)]
    assert min(len(scene.contours) for scene in scenes) >= 100
    assert np.mean([planted_trials(scene, 10, 100).right_value for scene in scenes]) >= 0.95


def test_several_wrong_labels_are_all_found():
    drawn = field_map()
    wrong = np.argsort(drawn.contours.lengths)[-40::4]
    z = drawn.contours.z + 30 * np.isin(drawn.contours.owner, wrong)
    findings = findings_for(replace(drawn, contours=replace(drawn.contours, z=z)))
    assert {each.feature: each.likely_height for each in findings} == dict(
        zip(wrong, drawn.contours.heights[wrong], strict=True)
    )


@pytest.mark.parametrize(
    "untidy",
    [
        lambda contours: contours,
        lambda contours: with_label_gaps(contours, 100)[0],
        lambda contours: contours.take((contours.heights % 20 == 0) | (contours.heights < np.median(contours.heights))),
        lambda contours: Lines.joined(contours, replace(contours, ids=contours.ids + len(contours))),
    ],
    ids=["clean", "label gaps", "two intervals", "drawn twice"],
)
def test_a_right_map_raises_no_alarm(untidy):
    drawn = replace(field_map(), contours=untidy(field_map().contours))
    assert [each for each in findings_for(drawn) if each.kind is not Kind.EMPTY_BLOCK] == []
    assert warnings_for(drawn) == []


def test_a_level_left_out_is_missing_and_no_line_is_blamed_for_it():
    contours = field_map().contours
    level = np.quantile(contours.heights, 0.5, method="lower")
    findings = findings_for(replace(field_map(), contours=contours.take(contours.heights != level)))
    assert {each.kind for each in findings} - {Kind.EMPTY_BLOCK} == {Kind.MISSING_LINES}


def test_a_crater_and_an_irregular_series_are_no_mistakes():
    turn = np.linspace(0, 2 * np.pi, 60)
    rings = [(radius * np.column_stack([np.cos(turn), np.sin(turn)])).round(6) for radius in (50, 40, 30, 20, 10)]
    assert findings_for(ContourMap(Lines.of(rings, [100, 110, 120, 120, 110]))) == []
    assert findings_for(ContourMap(Lines.of(rings, [1, 2, 5, 10, 20]))) == []


def test_gridding_warns_of_a_wrong_height_and_of_a_contour_through_a_fault():
    drawn = replace(
        stripes(range(0, 60, 10), [0, 5, 100, 15, 20, 25]), faults=DrawnFaults.of(Lines.of([[(50, 33), (50, 47)]]))
    )
    wrong, through = warnings_for(drawn)
    assert wrong.endswith("Contour 2 has the height 100, but its neighbours suggest 10.")
    assert through.startswith("At (50, 40): Contour 4 runs through a fault")


def test_gridding_finds_a_crossing_in_a_map_too_large_to_test_whole():
    x = np.linspace(0, 100, SEGMENTS_TESTED)
    lines = [np.column_stack([x, y + (y == 20) * 12 * np.exp(-((x - 50) ** 2) / 20)]) for y in range(0, 60, 10)]
    warning = warnings_for(ContourMap(Lines.of(lines, range(6))))[0]
    assert warning.endswith(", 30): Contours 2 (height 2) and 3 (height 3) touch or cross.")


def test_five_levels_in_a_cell_make_the_pixel_too_coarse():
    drawn = stripes([0, 50.1, 50.3, 50.5, 50.7, 50.9, 100], range(7))
    (warning,) = warnings_for(drawn, 5)
    assert "pixel is too coarse" in warning
    assert "Use 0.2 or less" in warning
    assert warnings_for(drawn, 0.2) == []


@given(st.integers(0, 10_000))
def test_every_pair_of_lines_that_meet_is_reported(seed):
    random = np.random.default_rng(seed)
    lines = Lines.of(random.uniform(0, 60, (8, 1, 2)) + random.normal(0, 4, (8, 12, 2)).cumsum(axis=1), range(8))
    met = SegmentIndex(lines, 5).meetings(lines.xy[lines.segments], lines.xy[lines.segments + 1])
    pairs = {
        pair
        for pair in zip(lines.owner[lines.segments[met.query]], lines.owner[met.segment], strict=True)
        if pair[0] < pair[1]
    }
    scene = scene_of(ContourMap(lines))
    words = [each.message.split() for each in crossing_contours(scene, scene.contours.segments)]
    assert {(int(each[1]), int(each[5])) for each in words} == pairs


def test_the_hold_out_error_measures_what_was_withheld():
    plane = stripes(range(0, 101, 10), range(0, 101, 10))
    uneven = stripes([0, 10, 24, 30, 40, 50, 60, 74, 80, 90, 100], range(0, 101, 10))
    for drawn, expected in ((plane, 0), (uneven, 4)):
        scene = scene_on(drawn, Grid(0, 100, 0.5, 0.5, 200, 200))
        accuracy = measure_accuracy(scene, drawn, Settings(), Progress())
        assert np.abs(accuracy.fit.contours).max() < 0.1
        assert accuracy.hold_out.contours.mean() == pytest.approx(expected, abs=0.2)


@pytest.mark.parametrize(("gap", "is_closed"), [(1.5, True), (5, False)])
def test_the_check_and_the_gridder_agree_on_the_gap_at_a_hairpin(gap, is_closed):
    grid = Grid(0, 100, 1, 1, 100, 100)
    faults = DrawnFaults.of(Lines.of([[(70, -5), (70, 105)], [(-5, 50), (70 - gap, 50), (40, 50.2)]]))
    contours = Lines.of([[(5, 20), (60, 20)], [(5, 80), (60, 80)]], [10, 20])
    north, south = scene_on(ContourMap(contours, faults=faults), grid).blocks.of_contours
    (finding,) = fault_gaps(FaultNetwork(faults, grid))
    assert (north != south) == is_closed
    assert finding.message.endswith(CLOSED if is_closed else OPEN)
