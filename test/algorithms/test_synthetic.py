"""The generated fields agree with themselves: maps, heights and throw tell one story."""

from dataclasses import replace

import numpy as np
import pytest

from ...algorithms.core.shapes import Lines
from ...algorithms.geometry.polygons import contains
from ...algorithms.geometry.segments import SegmentIndex
from ...algorithms.synthetic import TrueFault, example_field, random_field

FIELDS = {
    "example top": (example_field(), 0),
    "example base": (example_field(), 2),
    "random": (random_field(1), 0),
    "random with pairs": (random_field(2, horizons=5, paired=0.5), 4),
}


@pytest.fixture(scope="module", params=FIELDS)
def mapped(request):
    field, horizon = FIELDS[request.param]
    return field, horizon, field.contour_map(horizon)


def test_contours_lie_on_the_true_surface(mapped):
    field, horizon, drawn = mapped
    samples = drawn.contours.resampled(7)
    assert np.abs(field.height(samples.xy, horizon) - samples.z).max() < 0.01 * field.interval


def test_contours_cross_no_fault_and_end_only_at_faults_or_the_edge(mapped):
    field, _, drawn = mapped
    contours, walls = drawn.contours, SegmentIndex(drawn.faults.lines, reach=2)
    assert not len(walls.meetings(contours.xy[contours.segments], contours.xy[contours.segments + 1]).query)

    unclosed = contours.take(~contours.is_closed)
    ends = unclosed.xy[np.concatenate([unclosed.first, unclosed.last])]
    inner = ends[np.minimum(ends - field.extent[:2], field.extent[2:] - ends).min(axis=1) > 1]
    assert len(walls.nearest(inner).point) == len(inner) > 50


def test_the_surface_jumps_only_at_drawn_faults_and_changes_band_only_at_drawn_lines(mapped):
    field, horizon, drawn = mapped
    random = np.random.default_rng(0)
    starts = random.uniform(np.add(field.extent[:2], 10), np.subtract(field.extent[2:], 10), (50_000, 2))
    ends = starts + random.uniform(-5, 5, starts.shape)
    start_z, end_z = field.height(starts, horizon), field.height(ends, horizon)

    jumps = np.abs(end_z - start_z) > 3
    assert jumps.sum() > 20
    assert len(set(SegmentIndex(drawn.faults.lines, 10).meetings(starts[jumps], ends[jumps]).query)) == jumps.sum()

    changes = np.abs(np.floor(start_z / field.interval) - np.floor(end_z / field.interval)) > 0
    lines = SegmentIndex(Lines.joined(drawn.contours, drawn.faults.lines), reach=10)
    assert len(lines.nearest(starts[changes]).point) == changes.sum() > 500


def test_the_truth_is_missing_exactly_between_a_pair():
    field = example_field()
    faults, grid = field.contour_map(1).faults, field.grid(15)
    left, right = faults.lines.take(np.isin(faults.names, ["FAULTAGE_C1", "FAULTAGE_C2"]))
    nodes = grid.to_map(np.argwhere(np.ones(grid.window.shape))[:, ::-1])
    in_zone = contains(Lines.of([np.concatenate([left, right[::-1], left[:1]])]), nodes)
    assert in_zone.sum() > 500
    assert np.array_equal(np.isnan(field.truth(grid, 1)).ravel(), in_zone)


def test_throw_heave_and_dip_are_as_stated():
    example = example_field()
    x, y = example.extent.west + 3000, example.extent.south + 2250
    northward = TrueFault("N", (x, y), 0, 1000, throw=40, reach=2000, dip=45, is_paired=True)
    field = replace(example, folds=(), faults=(northward,))
    top, below = field.throw("N"), field.throw("N", 1)
    profile = 40 * (1 - ((top.xy[:, 1] - y) / 1000) ** 2) ** 2
    assert top.heave == pytest.approx(profile)
    assert top.throw == pytest.approx(profile * (1 - (profile / 2 / 2000) ** 2) ** 2)
    assert field.height(np.array([[x - 21, y], [x + 21, y]])) == pytest.approx([-1480, -1520], abs=0.02)
    assert below.xy[:, 0] - top.xy[:, 0] == pytest.approx(field.thickness)


@pytest.mark.parametrize("horizon", range(3))
def test_the_branch_ends_on_its_parent(horizon):
    faults = example_field().contour_map(horizon).faults
    parent, branch = (faults.lines.take(faults.names == name) for name in "AB")
    assert SegmentIndex(parent, 1).nearest(branch.xy[:1]).distance == pytest.approx([0], abs=1e-6)


def test_horizons_stay_in_order():
    for field in (example_field(), random_field(3, horizons=5)):
        stack = [field.truth(field.grid(50), horizon) for horizon in range(len(field.horizons))]
        assert np.nanmax(np.diff(stack, axis=0)) < 0


@pytest.mark.parametrize("faults", [0, 30])
def test_a_seed_fixes_the_field(faults):
    first, again, other = (random_field(seed, faults, wells=5) for seed in (4, 4, 5))
    assert first == again != other
    drawn = first.contour_map()
    assert (len(drawn.faults), len(drawn.points)) == (faults, 5)
