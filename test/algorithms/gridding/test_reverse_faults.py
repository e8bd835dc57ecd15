"""Both sheets of reverse faults against exact surfaces."""

from dataclasses import replace

import numpy as np
import pytest

from ....algorithms.checks.findings import Kind
from ....algorithms.checks.whole_map import check_map
from ....algorithms.contours.trimming import cut_at_barriers
from ....algorithms.core.messages import FaultGridError
from ....algorithms.core.progress import Progress
from ....algorithms.core.shapes import Lines, Points
from ....algorithms.faults.drawn import DrawnFaults
from ....algorithms.framework.cutoffs import build_framework
from ....algorithms.geometry.paths import signed_area
from ....algorithms.gridding.contour_map import ContourMap
from ....algorithms.gridding.pipeline import Settings, grid_horizon
from ....algorithms.stacks.stack import Rules, grid_stack, misties
from ...support.stacks import build, cracks, plan_areas
from ...support.thrusts import GRID, INTERVAL, Field, Thrust, folded

ALLOWED = 0.05 * INTERVAL
X, Y = np.moveaxis(GRID.to_map(np.dstack(np.indices(GRID.window.shape)[::-1])), -1, 0)
FIELDS = {
    "right across": Field(),
    "the other way": Field((Thrust(vergence=-1),)),
    "dying out": Field((Thrust(throw=60, half_length=700),), lambda x, y: folded(x, y) + 0.1 * y),
    "facing each other": Field((Thrust("A", 553), Thrust("B", 1453, -1, 60, 700))),
    "cut by a normal fault": Field(cross_throw=33),
    "throw of whole intervals": Field((Thrust(throw=80),)),
    "a pixel wide": Field((Thrust(throw=7),)),
    "four pixels wide": Field((Thrust(throw=23),)),
    "contours along it": Field((Thrust(throw=165, bend=0),), lambda x, y: 0.12 * x + 10 * np.sin(x / 300) + 0 * y),
}


def gridded(contour_map, grid=GRID):
    warnings = []
    surface = grid_horizon(contour_map, grid, Settings(), Progress(warn=warnings.append))
    assert not warnings
    return surface


def worst_miss(field, surface):
    inside = field.in_overlap(X, Y, 0.1)
    assert np.isnan(surface.lower_sheet[~field.in_overlap(X, Y, -0.1)]).all()
    misses = surface.heights - field.height(X, Y), surface.lower_sheet - field.height(X, Y, False)
    return np.abs(misses)[:, inside].max()


def wells(field, places, faults):
    xy = np.array(places, float)
    z = np.where(faults, field.height(*xy.T), field.height(*xy.T, False))
    return Points(xy, z, np.arange(len(z)))


@pytest.mark.parametrize("name", FIELDS)
def test_both_sheets_are_within_a_twentieth_of_an_interval_and_mesh_without_cracks(name):
    field = FIELDS[name]
    contour_map = field.map(as_polygons=len(name) % 2 == 0)
    surface = gridded(contour_map)
    assert worst_miss(field, surface) < ALLOWED
    assert not check_map(contour_map, (Lines(), Points()), GRID, Progress()).findings

    _, _, parts = build([surface])
    # A fault that cuts the lower sheet too has no vertices there, so that edge is open.
    x, y, _ = cracks(parts, GRID).T
    assert len(x) <= (32 if field.cross_throw else 0)
    assert np.all(np.abs(y - 703 - 0.1 * x) < 0.5)
    assert field.in_overlap(x, y, -0.5).all()
    doubled = sum(abs(signed_area(ring)) for ring in field.faults(as_polygons=True).lines)
    assert plan_areas(parts[0]).min() > -1e-6
    assert plan_areas(parts[0]).sum() == pytest.approx(1990 * 1590 + doubled, abs=0.02 * doubled + 500)


def test_the_footwall_has_no_seam_where_it_passes_under():
    field = Field((Thrust(throw=165, bend=0),), lambda x, y: 0.03 * x + 3 * np.sin(x / 150) + 0 * y)
    surface = gridded(field.map())
    footwall = np.where(np.isnan(surface.lower_sheet), surface.heights, surface.lower_sheet)[80, 90:]
    true_bend = 3 * (10 / 150) ** 2
    assert np.abs(np.diff(footwall, 2)).max() < 2 * true_bend


@pytest.mark.parametrize("slip", [0, -12, 12])
def test_contours_may_be_drawn_in_pieces_that_end_short_or_past(slip):
    field = Field()
    pieces = cut_at_barriers(field.contours(), field.faults().lines, 2).pieces
    pieces = pieces.take(np.random.default_rng(0).permutation(np.flatnonzero(pieces.lengths > 60)))
    if slip < 0:
        pieces = pieces.stretches(np.arange(len(pieces)), np.full(len(pieces), -slip), pieces.lengths + slip)
    else:
        _, xy, heading = pieces.ends(5)
        pieces.xy[np.append(pieces.first, pieces.last)] = xy + slip * heading
    pieces = Lines(pieces.xy, pieces.z, pieces.offsets, np.arange(len(pieces)))
    assert worst_miss(field, gridded(ContourMap(pieces, faults=field.faults()))) < ALLOWED


def test_a_map_of_depths_has_its_least_value_on_top():
    contour_map = Field().map()
    in_depth = replace(contour_map, contours=replace(contour_map.contours, z=-contour_map.contours.z)).from_depths()
    assert worst_miss(Field(), gridded(in_depth)) < ALLOWED


def test_a_well_goes_to_the_nearer_sheet_and_one_through_both_to_each():
    field = Field()
    tops = wells(field, [(1035, 405), (1035, 805), (1005, 1205), (1005, 1205)], [True, False, True, False])
    tops = replace(tops, z=tops.z + 1)
    surface = gridded(replace(field.map(), points=tops))
    column, row = np.rint(GRID.to_cells(tops.xy)).astype(int).T
    found = np.where([True, False, True, False], surface.heights[row, column], surface.lower_sheet[row, column])
    assert found == pytest.approx(tops.z, abs=0.3)


def test_a_stated_throw_carries_the_footwall_where_it_has_no_data():
    field = Field(fold=lambda x, y: 0.1 * y + 0 * x)
    contours = field.contours()
    faults = replace(field.faults(), throws=np.full(2, 85.0))
    surface = gridded(ContourMap(contours.take(contours.boxes[0][:, 0] < 100), faults=faults))
    assert worst_miss(field, surface) < 1


@pytest.mark.parametrize("west", [0, 1000, 1700])
def test_a_window_agrees_with_the_whole(west):
    contour_map = Field().map()
    whole, part = gridded(contour_map), gridded(contour_map, replace(GRID, west=west, columns=30))
    for sheet in ("heights", "lower_sheet"):
        np.testing.assert_allclose(getattr(part, sheet), getattr(whole, sheet)[:, west // 10 :][:, :30], atol=0.1)


def test_a_single_line_or_a_closed_one_may_be_reverse():
    field = Field()
    outline = field.faults(as_polygons=True)
    closed = DrawnFaults.of(outline.lines, is_reverse=True)
    surface = gridded(ContourMap(field.contours(), faults=closed))
    assert worst_miss(field, surface) < ALLOWED
    (cutoffs,) = build_framework([surface], Progress()).faults
    assert np.nanmedian(cutoffs.xyz[:, 0, 2] - cutoffs.xyz[:, 1, 2]) == pytest.approx(89, abs=3)
    trace = DrawnFaults.of(Lines.of([[(1000, 0), (1000, 1600)]]), is_reverse=True)
    sides = Lines.of([[(x, 0), (x, 1600)] for x in (0, 500, 1500, 2000)], [0, 10, 0, 10])
    assert gridded(ContourMap(sides, faults=trace)).lower_sheet is None


def test_data_only_in_the_overlap_are_refused():
    tops = wells(Field(), [(1035, 405), (1035, 805), (1005, 1205)], [True, False, True])
    with pytest.raises(FaultGridError, match="nothing tells the sheets apart"):
        gridded(ContourMap(points=tops, faults=Field().faults()))


def test_a_mistake_on_either_sheet_is_found_once():
    contour_map = Field().map()
    contours = contour_map.contours
    for west in (True, False):
        lines = np.flatnonzero((contours.boxes[0][:, 0] < 100) == west)
        line = lines[len(lines) // 2]
        wrong = replace(contours, z=contours.z + 100 * (contours.owner == line))
        (finding,) = check_map(replace(contour_map, contours=wrong), (Lines(), Points()), GRID, Progress()).findings
        assert (finding.kind, finding.feature) == (Kind.WRONG_HEIGHT, line)


@pytest.mark.parametrize("shift", [0, -70])
def test_a_horizon_known_from_wells_follows_both_sheets(shift):
    field, deeper = Field(), Field((Thrust(x=1003 + shift),), lambda x, y: folded(x, y) - 40)
    tops = wells(deeper, [(300, 300), (1700, 500), (500, 1300), (1500, 1400), (990, 800)], [1, 1, 1, 1, 0])
    faults = deeper.faults()
    faults = replace(faults, lines=replace(faults.lines, ids=faults.lines.ids + 2 * bool(shift)))
    cuts = grid_stack(
        {"A": field.map(), "B": ContourMap(points=tops, faults=faults)}, GRID, Rules(), Settings(), Progress()
    )
    assert worst_miss(deeper, cuts[1].horizon) < ALLOWED
    assert np.abs(cuts[1].heights - deeper.height(X, Y))[~deeper.in_overlap(X, Y, -0.1)].max() < ALLOWED
    assert misties(cuts)[1] == pytest.approx(tops.z, abs=0.1)


def test_lower_sheets_are_kept_in_order_too():
    maps = {"A": Field().map(), "B": Field(fold=lambda x, y: folded(x, y) - 4).map()}
    over, under = (each.horizon for each in grid_stack(maps, GRID, Rules(min_thickness=6), Settings(), Progress()))
    assert np.nanmin(over.heights - under.heights) >= 6
    assert np.nanmin(over.lower_sheet - under.lower_sheet) >= 6
