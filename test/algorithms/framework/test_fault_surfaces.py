"""Cutoffs and fault surfaces against exact geometry."""

import numpy as np
import pytest

from ....algorithms.core.grid import Grid
from ....algorithms.core.progress import Progress
from ....algorithms.core.shapes import Lines
from ....algorithms.faults.drawn import DrawnFaults
from ....algorithms.faults.outlines import split_outline
from ....algorithms.framework import fault_surfaces
from ....algorithms.framework.cutoffs import build_framework, cutoff_lines
from ....algorithms.framework.fault_surfaces import build_surfaces, surface_polygons
from ....algorithms.framework.horizon import Horizon
from ....algorithms.geometry.polygons import contains
from ....algorithms.synthetic import example_field
from ...support.stacks import (
    GRID,
    TAN_DIP,
    area,
    assert_one_sheet,
    build,
    centres,
    cracks,
    horizon,
    normals,
    off_plane,
    plan_areas,
    planar,
)

NORTHWARDS = [(503, 0), (503, 600)]
# A fault polygon with a branch to the north-east, and a lens-shaped one.
BRANCHED = [(300, 50), (320, 250), (600, 500), (322, 290), (300, 560), (280, 280), (300, 50)]
LENS = [(500, 50), (540, 300), (500, 550), (460, 300), (500, 50)]


def stepped(level, throw=20):
    return lambda x, y: level - throw * (x > 503) + 0 * y


def assert_planar(horizons):
    framework, (section,), parts = build(horizons)
    _, columns = surface_polygons(framework, [section])
    assert off_plane(section.vertices).max() < 0.01
    assert np.average(columns["dip"], weights=columns["area"]) == pytest.approx(60, abs=0.01)
    assert np.average(columns["dip_direction"], weights=columns["area"]) == pytest.approx(90, abs=0.01)
    assert_one_sheet(section)
    # Any face turned over would take from the sum of the normals.
    assert np.linalg.norm(normals(section.vertices, section.triangles).sum(axis=0)) == pytest.approx(
        area(section), 1e-4
    )
    assert not len(cracks(parts))
    return section, columns


@pytest.mark.parametrize("throw", [40, 100, 130, 250])
@pytest.mark.parametrize("forms", [["pair"] * 3, ["polygon"] * 3, ["opposed", "closed line", "pieces"]])
def test_a_planar_fault_is_covered_once_whatever_its_throw(throw, forms):
    section, _ = assert_planar([planar(level, throw, form) for level, form in zip((0, -100, -200), forms)])
    down_dip = (200 + throw) / (np.tan(np.radians(60)) + 0.05) * 2
    assert area(section) == pytest.approx(600 * down_dip, rel=0.002)


def test_order_and_grids_of_the_horizons_do_not_matter():
    finer = Grid(-33, 600, 7, 6, 100, 150)
    _, columns = assert_planar([planar(-100, grid=finer), planar(-200), planar(0)])
    pairs = {("H0", "H0"), ("H0", "H100"), ("H100", "H100"), ("H100", "H200"), ("H200", "H200")}
    assert set(zip(columns["upper"], columns["lower"])) == pairs


def test_cutoffs_of_different_lengths_are_joined_tip_to_tip():
    horizons = [horizon("long", stepped(0), [NORTHWARDS]), horizon("short", stepped(-120), [[(503, 400), (503, 200)]])]
    _, (section,), _ = build(horizons)
    assert_one_sheet(section)
    assert area(section) == pytest.approx(600 * 20 + (600 + 200) / 2 * 120, rel=0.01)


def test_cutoffs_that_pass_each_other_share_a_vertex():
    def scissors(level):
        return lambda x, y: level - (x > 503) * (y - 200) / 4

    _, (section,), parts = build([horizon(str(level), scissors(level), [NORTHWARDS]) for level in (0, -30, -60)])
    assert_one_sheet(section)
    assert area(section) == pytest.approx(60 * 600 + 200 * 50 / 2 + 400 * 100 / 2, rel=1e-3)
    assert not len(cracks(parts))


def test_a_trace_joins_a_pair_and_pieces_join_across_a_gap():
    pieces = [[(503, 250), (503, 0)], [(503, 251), (503, 330)], [(503, 600), (503, 400)]]
    _, (section,), _ = build([horizon("top", stepped(200), pieces), planar(-100)])
    assert_one_sheet(section)
    assert np.ptp(section.vertices[:, 1]) == pytest.approx(600)


def test_unmatched_names_are_reported_and_a_missing_horizon_is_spanned():
    warnings = []
    horizons = [
        horizon(name, stepped(-100 * at), [NORTHWARDS], [fault]) for at, (name, fault) in enumerate(["aF", "bG", "cF"])
    ]
    sections = build_surfaces(build_framework(horizons, Progress(warn=warnings.append)), Progress())
    assert {each.cutoffs.fault: round(area(each)) for each in sections} == {"F": 600 * 220, "G": 600 * 20}
    assert "G (on b)" in warnings[0]
    assert "F (not on b)" in warnings[1]


@pytest.mark.parametrize("x", [500, 505])
@pytest.mark.parametrize("beyond", [np.greater, np.greater_equal])
def test_nodes_on_the_line_belong_to_neither_side(x, beyond):
    framework, _, parts = build([horizon("top", lambda east, y: y / 10 - 20 * beyond(east, x), [[(x, 0), (x, 600)]])])
    lines, columns = cutoff_lines(framework)
    assert columns["side"].tolist() == ["left", "right"]
    assert lines.z - lines.xy[:, 1] / 10 == pytest.approx(-20 * lines.owner, abs=1e-3)
    assert lines.lengths / (lines.counts - 1) == pytest.approx(10, abs=0.5)
    assert not len(cracks(parts))


def test_sides_follow_each_line_as_it_is_drawn():
    framework, _, _ = build([horizon("a", stepped(0), [NORTHWARDS]), horizon("b", stepped(-50), [NORTHWARDS[::-1]])])
    lines, columns = cutoff_lines(framework)
    heights = dict(zip(zip(columns["horizon"], columns["side"]), lines.heights.round(3)))
    assert heights == {("a", "left"): 0, ("a", "right"): -20, ("b", "left"): -70, ("b", "right"): -50}


def test_a_block_with_no_heights_leaves_the_other_cutoffs():
    def half(level):
        return lambda x, _: np.where(x < 503, level, np.nan)

    _, (section,), _ = build([horizon(str(level), half(level), [NORTHWARDS]) for level in (0.0, -80.0)])
    assert area(section) == pytest.approx(600 * 80)


def test_a_ring_fault_closes():
    turn = np.linspace(0, 2 * np.pi, 41)

    def caldera(level, start):
        ring = np.column_stack([500 + 200 * np.cos(turn + start), 300 + 200 * np.sin(turn + start)]).round(6)

        def height(x, y):
            return level - 30.0 * contains(Lines.of([ring]), np.column_stack([x.ravel(), y.ravel()])).reshape(x.shape)

        return horizon(str(level), height, [ring if level else ring[::-1]])

    _, (section,), parts = build([caldera(0, 0), caldera(-100, np.pi / 2)])
    assert area(section) == pytest.approx(2 * np.pi * 200 * 130, rel=0.005)
    assert not len(cracks(parts))


def test_a_branching_polygon_is_split_at_all_its_tips():
    trunk, branch = split_outline(np.array(BRANCHED) / 10)
    assert {tuple(wall[end]) for wall in trunk for end in (0, -1)} == {(30, 5), (60, 50)}
    assert [tuple(wall[-1]) for wall in branch] == [(30, 56)] * 2


@pytest.mark.parametrize(
    ("rings", "zone_area"),
    [
        ([BRANCHED], 16_260),
        ([LENS], 20_000),
        ([LENS, [(500, 200), (520, 300), (500, 400), (480, 300), (500, 200)]], 16_000),
    ],
    ids=["branched", "lens", "holed"],
)
def test_the_scarps_of_a_polygon_fill_it_exactly(rings, zone_area):
    ground = Horizon("top", GRID, -centres(GRID)[0] / 5, DrawnFaults.of(Lines.of(rings, ids=0), "F", is_polygon=True))
    _, sections, parts = build([ground])
    assert sum(np.abs(plan_areas(section)).sum() for section in sections) == pytest.approx(zone_area, rel=0.01)
    assert plan_areas(parts[0]).sum() == pytest.approx(990 * 590 - zone_area, rel=1e-3)
    assert not len(cracks(parts))


def test_branches_are_matched_between_horizons():
    longer_north = [
        (300, 598) if corner == (300, 560) else (480, 390) if corner == (600, 500) else corner for corner in BRANCHED
    ]
    horizons = [
        horizon(name, lambda x, y, level=level: level - x / 5 + 0 * y, [ring], is_polygon=True)
        for name, level, ring in (("a", 0, BRANCHED), ("b", -100, longer_north))
    ]
    _, sections, _ = build(horizons)
    assert [len(section.cutoffs.cuts) for section in sections] == [2, 2]
    assert sorted(round(section.vertices[:, 0].max(), -2) for section in sections) == [300, 600]


@pytest.fixture(scope="module")
def example():
    field = example_field()
    grid = field.grid(25)
    surfaces = [field.truth(grid, at) for at in range(3)]
    horizons = [
        Horizon(name, grid, surfaces[at], field.contour_map(at).faults) for at, name in enumerate(field.horizons)
    ]
    return field, *build(horizons)


def test_the_example_fields_cutoffs_lie_on_its_horizons(example):
    field, framework, sections, parts = example
    for cutoffs in framework.faults:
        for column, number in enumerate(cutoffs.horizons):
            inner = np.flatnonzero(cutoffs.is_measured[:, column])[1:-1]
            xyz, outwards = cutoffs.xyz[inner, column], cutoffs.leftwards[inner] * (-1) ** column
            assert np.nanmax(np.abs(field.height(xyz[:, :2] + 0.02 * outwards, number) - xyz[:, 2])) < 0.5
    for section in sections:
        assert_one_sheet(section)
    assert not len(cracks(parts, field.grid(25)))


def test_a_large_model_loses_only_ribs_that_add_nothing(example, monkeypatch):
    _, framework, _, _ = example
    assert fault_surfaces.with_fewer_ribs(framework, Progress()) is framework
    monkeypatch.setattr(fault_surfaces, "MANY_TRIANGLES", 0)
    for dense, thin in zip(framework.faults, fault_surfaces.with_fewer_ribs(framework, Progress()).faults):
        assert len(thin.along) < len(dense.along) / 2
        rebuilt = np.apply_along_axis(lambda values, a=dense, b=thin: np.interp(a.along, b.along, values), 0, thin.xyz)
        assert np.abs(rebuilt - dense.xyz)[dense.is_measured].max() <= fault_surfaces.IN_PLAN * 25


def test_faults_off_the_grid_give_nothing():
    warnings = []
    off = horizon("top", stepped(0), [[(-300, 0), (-300, 600)]], grid=GRID)
    assert build_surfaces(build_framework([off], Progress()), Progress(warn=warnings.append)) == []
    assert "no surface" in warnings[0]


@pytest.mark.parametrize("is_polygon", [False, True])
def test_an_oblique_fault_that_dies_out_at_different_lengths_stays_on_its_plane(is_polygon):
    axes = np.array([[0.8, 0.6], [-0.6, 0.8]])  # down the dip, and along the strike

    def dying(level, reach):
        def throw(along):
            return 90 * np.maximum(1 - (along / reach) ** 2, 0)

        def height(x, y):
            across, along = np.moveaxis((np.stack([x, y], axis=-1) - (500, 300)) @ axes.T, -1, 0)
            return np.clip(-across * TAN_DIP, level - along / 7 - throw(along), level - along / 7)

        along = np.linspace(-reach, reach, 41)
        high, low = (
            np.c_[(along / 7 + drop - level) / TAN_DIP, along] @ axes + (500, 300) for drop in (0, throw(along))
        )
        if is_polygon:
            return horizon(str(level), height, [np.vstack([high, low[::-1]])], is_polygon=True)
        return horizon(str(level), height, [high, low], ["FAULTAGE_F1", "FAULTAGE_F2"])

    _, (section,), parts = build([dying(40, 250), dying(0, 150), dying(-40, 210)])
    assert np.abs((section.vertices[:, :2] - (500, 300)) @ axes[0] * TAN_DIP + section.vertices[:, 2]).max() / 2 < 5
    assert_one_sheet(section)
    assert not len(cracks(parts))
