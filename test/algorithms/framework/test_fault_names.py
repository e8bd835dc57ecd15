"""Telling which faults are one, with names that are good, shared, misleading or missing."""

import numpy as np
import pytest

import faultgrid

from ....algorithms.core.grid import Grid
from ....algorithms.core.progress import Progress
from ....algorithms.core.shapes import Lines
from ....algorithms.faults.drawn import DrawnFaults
from ....algorithms.framework.horizon import Horizon
from ....algorithms.synthetic import random_field
from ...support.stacks import centres

GRID = Grid(0, 600, 10, 10, 60, 100)
X, Y = centres(GRID)


def measured(*horizons):
    """Return the throw, with the `log` and `warnings` in its table."""
    log, warnings = [], []
    throw = faultgrid.measure_throw(horizons, progress=Progress(log.append, warnings.append))
    throw.table.update(log=" ".join(log), warnings=" ".join(warnings))
    return throw


def stepped(name, level, steps, names="", lines=None):
    """A level horizon that steps down eastwards by a throw at each x."""
    heights = level - sum(throw * (x < X) for x, throw in steps.items())
    lines = lines or [[(x, -10), (x, 610)] for x in steps]
    return Horizon(name, GRID, heights, DrawnFaults.of(Lines.of(lines), names))


def throws_by_fault(throw):
    return {fault.label: [round(np.nanmedian(each.throw)) for each in fault.profiles] for fault in throw.faults}


@pytest.mark.parametrize("name", ["", "UNKNOWN"])
@pytest.mark.parametrize("seed", [21, 22])
def test_faults_without_names_of_their_own_are_matched_on_a_generated_field(seed, name):
    field = random_field(seed, faults=14, horizons=3)
    grid, drawn = field.grid(25), [field.contour_map(number, 1000).faults for number in range(3)]

    def horizons(named):
        faults = (each if named else DrawnFaults.of(each.lines, name) for each in drawn)
        return [Horizon(f"H{number}", grid, field.truth(grid, number), each) for number, each in enumerate(faults)]

    true, found = (faultgrid.Model(horizons(named)).fault_surfaces(Progress())[1] for named in (True, False))
    assert len(set(found["fault"])) == len(set(true["fault"]))
    assert found["area"].sum() == pytest.approx(true["area"].sum(), rel=1e-3)


def test_the_sense_of_throw_tells_near_faults_apart_and_names_do_not_depend_on_the_order():
    top, base = stepped("Top", 0, {403: 20, 523: -20}), stepped("Base", -100, {453: 20, 473: -20})
    throw = measured(top, base)
    assert (
        throws_by_fault(throw)
        == throws_by_fault(measured(base, top))
        == {"feature 0": [20, 20], "feature 1": [-20, -20]}
    )
    assert "feature 0 on Top with feature 0 on Base" in throw.table["log"]
    assert not throw.table["warnings"]


def test_a_match_with_a_close_rival_is_reported_as_doubtful():
    throw = measured(stepped("Top", 0, {403: 20}), stepped("Base", -100, {433: 10, 473: 10}))
    assert "doubtful: feature 0 on Top with" in throw.table["warnings"]


def test_a_fault_that_splits_downwards_is_one_and_keeps_the_name_that_it_has():
    pieces = [[(453, -10), (453, 280)], [(453, 320), (453, 610)]]
    throw = measured(stepped("Top", 0, {403: 20}, "Main"), stepped("Base", -100, {453: 20}, lines=pieces))
    assert throws_by_fault(throw) == {"Main": [20, 20]}


def test_names_that_each_horizon_counts_afresh_make_no_sheet_across_the_field():
    top, base = stepped("Top", 0, {103: 20, 903: 30}, ["1", "2"]), stepped("Base", -50, {128: 20, 928: 30}, ["2", "1"])
    throw = measured(top, base)
    assert throws_by_fault(throw) == {"1": [20, 20], "2": [30, 30]}
    assert "too far from their namesakes" in throw.table["warnings"]


def test_pieces_of_one_name_are_not_joined_across_the_map():
    lines = [[(103, -10), (103, 250)], [(803, 300), (803, 610)]]
    throw = measured(stepped("Top", 0, {103: 20, 803: 20}, "A", lines))
    assert sorted(np.ptp(fault.along) for fault in throw.faults) == pytest.approx([260, 310], abs=1)


def test_a_polygon_whose_walls_cross_is_measured_all_along():
    twisted = [(480, 20), (520, 20), (515, 290), (485, 310), (480, 580), (520, 580), (515, 312), (485, 288), (480, 20)]
    heights = np.where(np.abs(X - 500) < 25, np.nan, -30.0 * (X > 500))
    throw = measured(Horizon("Top", GRID, heights, DrawnFaults.of(Lines.of([twisted]), "A", is_polygon=True)))
    assert throws_by_fault(throw) == {"A": [30]}
    assert np.ptp(throw.xy[:, 1]) > 540


def test_a_fault_with_no_length_is_named():
    lines = [[(503, -10), (503, 610)], [(200, 200), (200, 200)]]
    throw = measured(stepped("Top", 0, {503: 20}, ["A", "Dot"], lines))
    assert "no length, or as a polygon with no area: Dot on Top" in throw.table["warnings"]


def test_a_steep_slope_is_not_carried_along_a_sliver_of_nodata():
    lines = [[(503, -10), (503, 610)], [(503, 590), (560, -10)]]
    heights = -100.0 * (X > 503) + np.where((X > 503) & (X < 540), 4 * (Y - 300).clip(-20, 30), 0)
    heights[(X > 503) & (X < 503 + (590 - Y) * 0.095) & (Y > 320)] = np.nan
    throw = measured(Horizon("Top", GRID, heights, DrawnFaults.of(Lines.of(lines), ["A", "B"])))
    assert np.abs(throw.table["throw"]).max() < 1.2 * (np.nanmax(heights) - np.nanmin(heights))


def test_names_counted_afresh_are_seen_through_though_each_is_within_reach_of_its_namesake():
    top = stepped("Top", 0, {203: 10, 453: 20, 703: 30}, ["1", "2", "3"])
    base = stepped("Base", -150, {253: 10, 503: 20, 753: 30}, ["3", "1", "2"])
    assert throws_by_fault(measured(top, base)) == {"1": [10, 10], "2": [20, 20], "3": [30, 30]}


def test_once_many_names_fail_the_rest_go_by_place_too():
    top = stepped("Top", 0, {53: 10, 403: 20, 553: 30, 953: 40}, ["1", "2", "3", "4"])
    base = stepped("Base", -50, {78: 10, 428: 20, 978: 40}, ["4", "3", "1"])
    assert throws_by_fault(measured(top, base)) == {"1": [10, 10], "2": [20, 20], "3": [30], "4": [40, 40]}


@pytest.mark.parametrize("names", ["", ["A", "B", "C", "D"]])
@pytest.mark.parametrize("shift", [0, 100, 200])
def test_parallel_faults_are_not_matched_to_their_neighbours(shift, names):
    steps = {153 + 150 * rank: 4 + rank for rank in range(4)}
    base = stepped("Base", -200, {x + shift + 1: throw for x, throw in steps.items()}, names)
    assert sorted(throws_by_fault(measured(stepped("Top", 0, steps, names), base)).values()) == [
        [throw, throw] for throw in steps.values()
    ]


def test_namesakes_at_right_angles_are_two_faults():
    across = DrawnFaults.of(Lines.of([[(-10, 303), (1010, 303)]]), "A")
    throw = measured(stepped("Top", 0, {503: 20}, "A"), Horizon("Base", GRID, -150 - 20.0 * (Y > 303), across))
    assert [len(fault.profiles) for fault in throw.faults] == [1, 1]


def test_a_named_thrust_may_be_very_flat():
    def thrust(name, level, x):
        faults = DrawnFaults.of(Lines.of([[(x, -10), (x, 610)]]), "Sole", is_reverse=True)
        return Horizon(name, GRID, level + 10.0 * (x < X), faults)

    assert throws_by_fault(measured(thrust("Top", 0, 103), thrust("Base", -120, 803))) == {"Sole": [-10, -10]}


@pytest.mark.parametrize(
    "lines",
    [
        [[(400 + 25 * rank, 110 * rank), (400 + 25 * rank, 110 * rank + 135)] for rank in range(5)],
        [[(500, 30), (500, 570)], [(500, 120), (650, 420)], [(500, 270), (350, 540)], [(500, 360), (590, 570)]],
    ],
    ids=["en echelon", "splays"],
)
def test_overlapping_and_branching_pieces_keep_their_name(lines):
    assert [fault.name for fault in stepped("Top", 0, {500: 20}, "Main", lines).network.faults] == ["Main"]
