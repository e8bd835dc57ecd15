"""Cross-sections and fault symbols of a bed cut by a planar fault."""

from dataclasses import replace

import numpy as np
import pytest

from .....algorithms.api.horizons import fault_symbols
from .....algorithms.api.rock import cross_sections
from .....algorithms.core.grid import Grid
from .....algorithms.core.messages import FaultGridError
from .....algorithms.core.progress import Progress
from .....algorithms.core.shapes import Lines
from .....algorithms.framework.horizon import Horizon
from .....algorithms.framework.rock.columns import between
from ....support.beds import FOOTWALL, HANGING_WALL, THRUST, CutBed
from ....support.stacks import GRID, horizon

QUIET = Progress()


def cut(bed, *lines):
    base = bed.horizon(bed.thickness, Grid(-20, 630, 14, 14, 48, 75))
    return cross_sections([bed.horizon(), base], Lines.of(lines), progress=QUIET)


@pytest.mark.parametrize("bed", [CutBed(), CutBed(throw=12), THRUST, replace(THRUST, throw=-15)])
@pytest.mark.parametrize("line", [[(100, 300), (900, 300)], [(800, 520), (250, 60)]])
def test_horizons_run_to_their_cutoffs_on_a_fault_of_the_apparent_dip(bed, line):
    found = cut(bed, line)
    assert found.table["name"].tolist() == ["Top", "Top", "Base", "Base", "F"]
    heading = np.subtract(line[1], line[0]) / np.hypot(*np.subtract(*line))
    assert found.table["dip"][-1] == pytest.approx(np.degrees(np.arctan(abs(bed.fall @ heading))), abs=0.05)
    for number, below in enumerate([0, 0, 30, 30]):
        own = found.lines.take(np.array([number]))
        misses = [np.abs(own.z - bed.height(own.xy, side, below)).max() for side in (FOOTWALL, HANGING_WALL)]
        assert min(misses) < 0.01
        assert np.abs(own.z - bed.fault_height(own.xy))[[0, -1]].min() < 0.1
    fault = found.lines.take(np.array([4]))
    assert fault.z == pytest.approx(bed.fault_height(fault.xy), abs=0.02)


@pytest.mark.parametrize("bed", [CutBed(), CutBed(throw=12), THRUST, replace(THRUST, throw=-15)])
def test_the_unit_is_filled_up_to_the_fault(bed):
    section = cut(bed, [(100, 300), (900, 300)]).sections[0]
    thickness = sum(np.maximum(roof - floor, 0) for _, roof, floor in between(*section.levels))
    area = np.diff(section.distance) @ (thickness[1:] + thickness[:-1]) / 2
    assert area == pytest.approx(sum(bed.volumes(box=(100, 299.5, 900, 300.5))), rel=1e-4)


def test_a_bent_line_may_cross_a_fault_twice_and_end_in_its_gap():
    found = cut(CutBed(dip_direction=90, slope=(0, 0)), [(100, 100), (800, 100), (800, 400), (510, 400)])
    faults = found.table["kind"] == "fault"
    assert found.table["dip"][faults] == pytest.approx([60, 60], abs=0.01)
    assert sorted(found.table["start"][faults]) == pytest.approx([403, 1290], abs=0.01)


def test_single_lines_dip_by_their_shift_between_horizons():
    stack = [
        horizon(name, lambda x, _, at=at, z=z: z - 10.0 * (x > at), [[(at, -50), (at, 650)]])
        for name, at, z in (("Top", 403, 0), ("Base", 503, -100))
    ]
    line = Lines.of([[(100, 300), (900, 300)]])
    assert cross_sections(stack, line, progress=QUIET).table["dip"][-1] == pytest.approx(45)
    assert cross_sections(stack[:1], line, progress=QUIET).table["dip"][-1] == 90


def test_a_horizon_stops_where_its_data_do():
    heights = np.zeros(GRID.window.shape)
    heights[:, 40:50] = np.nan
    table = cross_sections(
        [Horizon("Top", GRID, heights)], Lines.of([[(-200, 300), (1200, 300)]]), progress=QUIET
    ).table
    assert [*table["start"], *table["end"]] == pytest.approx([200, 700, 600, 1200], abs=5.1)


def test_lines_that_cut_nothing_are_named():
    warnings, top = [], [CutBed().horizon()]
    lines = Lines.of([[(0, 900), (9, 900)], [(5, 5), (5, 5)], [(100, 300), (900, 300)]], ids=[7, 8, 9])
    assert set(cross_sections(top, lines, progress=Progress(warn=warnings.append)).lines.ids) == {9}
    assert warnings[0].endswith("7, 8.")
    with pytest.raises(FaultGridError, match="No section line crosses"):
        cross_sections(top, lines.take(np.arange(2)), progress=QUIET)


def to_the_right(line):
    east, north = line[-1] - line[0]
    return np.array([north, -east]) / np.hypot(east, north)


@pytest.mark.parametrize("bed", [CutBed(), CutBed(dip_direction=290), THRUST, replace(THRUST, dip_direction=200)])
@pytest.mark.parametrize("form", ["pair", "polygon"])
def test_marks_are_on_the_hanging_walls_cutoff_and_point_into_it(bed, form):
    lines, table = fault_symbols(bed.horizon(form=form), progress=QUIET)
    assert table["kind"].tolist() == (["gap", "normal"] if bed.throw > 0 else ["reverse", "hidden"])
    (marked,) = lines.take(~np.isnan(table["throw"]))
    assert bed.height(marked, HANGING_WALL) == pytest.approx(bed.fault_height(marked), abs=0.01)
    assert to_the_right(marked) @ bed.fall > 0
    across = bed.fall + bed.slope
    assert np.nanmax(table["throw"]) == pytest.approx(
        abs(bed.throw) * (bed.fall @ across) / (across @ across), rel=0.01
    )


@pytest.mark.parametrize("way", [1, -1])
def test_ticks_change_sides_where_the_throw_does(way):
    top = horizon("Top", lambda x, y: (x > 503) * (y - 200) / 10, [[(503, 0), (503, 600)][::way]])
    lines, table = fault_symbols(top, progress=QUIET)
    sides = {round(to_the_right(line)[0]): (line[:, 1].min(), line[:, 1].max()) for line in lines}
    assert [*sides[1], *sides[-1]] == pytest.approx([0, 200, 200, 600], abs=11)
    assert np.sort(table["throw"]) == pytest.approx([40, np.nan], abs=0.1, nan_ok=True)


def test_no_line_is_drawn_between_a_faults_pieces_and_no_tick_without_throw():
    pieces = [[(503, 0), (503, 250)], [(503, 350), (503, 600)], [(100, 100), (200, 300)]]
    top = horizon("Top", lambda x, y: (x > 503) * np.maximum(np.abs(y - 300) - 50, 0) / 10, pieces, ["F", "F", "G"])
    lines, table = fault_symbols(top, progress=QUIET)
    assert lines.lengths[table["fault"] == "F"] == pytest.approx([250, 250], abs=1)
    assert table["kind"][table["fault"] == "G"].tolist() == ["unmeasured"]
