"""Horizon meshes: they cover the ground once, keep to it, and meet the sections."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ....algorithms.core.arrays import cross
from ....algorithms.core.grid import Grid
from ...support.stacks import GRID, build, centres, cracks, horizon, plan_areas, planar


def blocks(lines):
    """A tilted plane that drops by a different throw to the right of each straight line."""

    def height(x, y):
        xy = np.stack([x, y], axis=-1)
        drops = (7 * 2**at * (cross(end - start, xy - start) < 0) for at, (start, end) in enumerate(lines))
        return x / 20 + y / 30 - sum(drops)

    return height


@given(st.integers(0, 10_000))
def test_crossing_faults_leave_no_crack_and_no_ramp(seed):
    random = np.random.default_rng(seed)
    angles = random.uniform(0, np.pi) + np.arange(3) + random.uniform(0, 0.5, 3)
    courses = 1200 * np.column_stack([np.cos(angles), np.sin(angles)])
    lines = random.uniform((200, 150), (800, 450), (3, 1, 2)) + np.stack([-courses, courses], axis=1)
    _, _, parts = build([horizon("top", blocks(lines), lines, list("ABC"))])
    ground = parts[0]
    assert not len(cracks(parts))
    assert plan_areas(ground).min() > -0.1
    assert plan_areas(ground).sum() == pytest.approx(990 * 590, rel=0.005)
    middles = ground.vertices[ground.triangles[plan_areas(ground) > 1]].mean(axis=1)
    assert blocks(lines)(middles[:, 0], middles[:, 1]) == pytest.approx(middles[:, 2], abs=1)


@pytest.mark.parametrize("end", [503, 490, 515], ids=["touching", "short", "past"])
def test_a_branch_meets_its_parent(end):
    def height(x, y):
        return np.where(x > 503, -40.0, np.where(y > 302, 15.0, 0.0))

    _, _, parts = build([horizon("top", height, [[(503, 0), (503, 600)], [(0, 302), (end, 302)]], ["A", "B"])])
    assert not len(cracks(parts))
    assert np.ptp(parts[0].vertices[parts[0].triangles, 2], axis=1).max() < 1e-3


@pytest.mark.parametrize("form", ["pair", "polygon"])
def test_a_zone_with_blunt_ends_inside_the_map_is_closed(form):
    _, _, parts = build([planar(level, 130, form, south=100 - level / 5, north=500) for level in (0, -100)])
    assert not len(cracks(parts))


@pytest.mark.parametrize("tolerance", [0.05, 1.0])
def test_a_thinned_mesh_keeps_within_its_tolerance(tolerance):
    grid = Grid(0, 600, 4, 4, 150, 250)

    def height(x, y):
        z = 30 * np.sin(x / 190) * np.cos(y / 170) - 20 * (x > 503) + 3 * ((x == 202) & (y == 402))
        return np.where(np.hypot(x - 800, y - 200) < 60, np.nan, z)

    ground = [horizon("top", height, [[(503, 0), (503, 600)]], grid=grid)]
    whole, (thin, fault) = build(ground)[2][0], build(ground, tolerance)[2]
    assert len(thin.triangles) < len(whole.triangles) / (3 if tolerance < 1 else 7)
    assert plan_areas(thin).min() > 0
    assert plan_areas(thin).sum() == pytest.approx(plan_areas(whole).sum())
    assert len(cracks([thin, fault], grid)) == len(cracks([whole, fault], grid))  # the rim of the hole

    nodes = np.stack(centres(grid), axis=-1).reshape(-1, 2)
    for corners in thin.vertices[thin.triangles[plan_areas(thin) > 30]][::5]:
        near = nodes[np.all((nodes >= corners[:, :2].min(axis=0)) & (nodes <= corners[:, :2].max(axis=0)), axis=1)]
        weights = np.c_[near, np.ones(len(near))] @ np.linalg.inv(np.c_[corners[:, :2], np.ones(3)])
        inside = np.all(weights > -1e-9, axis=1)
        assert np.abs(weights[inside] @ corners[:, 2] - height(*near[inside].T)).max() <= tolerance


def test_a_horizon_without_faults_is_two_triangles_a_cell():
    (ground,) = build([horizon("top", lambda x, y: x + y, [])])[2]
    assert plan_areas(ground).tolist() == [50] * (2 * (GRID.rows - 1) * (GRID.columns - 1))
