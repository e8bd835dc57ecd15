"""The patent's strip, and triangulation with fixed edges."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

from ....algorithms.core.arrays import cross
from ....algorithms.geometry import triangulation
from ....algorithms.geometry.triangulation import edges_of, find_edges, strip, triangulate


def areas(xy, triangles):
    first, second, third = xy[triangles.T]
    return cross(second - first, third - first) / 2


def test_five_and_three_vertices_make_six_triangles_that_fill_the_strip():
    first, second = np.linspace(0, 1, 5), np.linspace(0, 1, 3)
    triangles = strip(first, second)
    xy = np.column_stack([np.concatenate([first, second]), [1] * 5 + [0] * 3])
    assert len(triangles) == 6
    assert np.all(areas(xy, triangles) > 0)
    assert areas(xy, triangles).sum() == pytest.approx(1)


def test_the_patents_figure_gives_the_patents_triangles():
    triangles = strip(np.array([0, 0.3, 0.55, 0.95, 1]), np.array([0, 0.5, 0.9])) + 70
    listed = [(70, 71, 75), (71, 75, 76), (71, 72, 76), (72, 76, 77), (72, 73, 77), (73, 74, 77)]
    assert list(map(tuple, np.sort(triangles).tolist())) == listed


@given(st.integers(0, 10_000))
def test_a_zigzag_through_scattered_points_is_kept(seed):
    random = np.random.default_rng(seed)
    xy = np.vstack([np.column_stack([np.linspace(0, 1, 6), random.random(6)]), random.random((150, 2))])
    fixed = np.column_stack([np.arange(5), np.arange(1, 6)])
    triangles = triangulate(xy, fixed)
    edges = edges_of(triangles)
    assert np.all(find_edges(np.vstack([edges, edges[:, ::-1]]), fixed) >= 0)
    assert np.all(areas(xy, triangles) > 0)
    assert areas(xy, triangles).sum() == pytest.approx(ConvexHull(xy).volume)


def test_tiles_give_the_same_short_triangles_as_the_whole(monkeypatch):
    xy = np.unique(np.random.default_rng(1).integers(0, 250, (8000, 2)), axis=0) + 0.0
    monkeypatch.setattr(triangulation, "MANY_POINTS", 0)
    monkeypatch.setattr(triangulation, "TILE_SIDE", 5)

    def short_ones(longest):
        corners = xy[np.sort(triangulate(xy, np.empty((0, 2), int), longest), axis=1)]
        is_short = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(axis=1) <= 8
        return sorted(corners[is_short].tolist())

    assert len(short_ones(8)) > 10_000
    assert short_ones(8) == short_ones(None)
