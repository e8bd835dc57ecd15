"""Exact coverage of pixels, outlines round labels, and vertical lines through triangles."""

import numpy as np
import pytest

from ....algorithms.core.arrays import cross
from ....algorithms.core.grid import Window
from ....algorithms.core.shapes import Lines
from ....algorithms.geometry.coverage import cover, ring_areas
from ....algorithms.geometry.piercing import TriangleIndex
from ....algorithms.geometry.polygons import contains, enclosing
from ....algorithms.geometry.regions import outline_regions

WINDOW = Window(0, 0, 9, 12)


@pytest.mark.parametrize("seed", range(6))
def test_coverage_is_that_of_a_fine_lattice(seed):
    generator, turns = np.random.default_rng(seed), np.linspace(0, 2 * np.pi, 12)[:-1]
    star = generator.uniform(3, 9, (11, 1)) * np.column_stack([np.cos(turns), np.sin(turns)])
    middle = generator.uniform(2, 8, 2)
    rings = [np.vstack([each, each[:1]]) + middle for each in (star[:: 1 if seed % 2 else -1], star / 5)]
    polygon = Lines.of([each.round() + 0.5 for each in rings[:1]] if seed > 3 else rings, ids=0)
    found, shares = cover(polygon, WINDOW)[0], np.zeros(WINDOW.size)
    pixel, run = found.over(np.arange(WINDOW.size, dtype=np.int64))
    shares[pixel] = found.share[run]
    fine = (np.mgrid[:360, :480][::-1].reshape(2, -1).T + 0.5) / 40 - 0.5
    assert shares == pytest.approx(contains(polygon, fine).reshape(9, 40, 12, 40).mean(axis=(1, 3)).ravel(), abs=0.02)


@pytest.mark.parametrize("seed", range(4))
def test_each_node_lies_in_its_own_outline_alone(seed):
    labels = np.random.default_rng(seed).integers(0, 4, (1, *WINDOW.shape))
    rings, nodes = outline_regions(labels), np.indices(WINDOW.shape)[::-1].reshape(2, -1).T + 1e-6
    point, label = enclosing(rings, nodes)
    assert np.bincount(point, label, WINDOW.size).tolist() == labels.ravel().tolist()
    assert rings.is_closed.all()
    assert (np.bincount(rings.ids, -ring_areas(rings))[1:] > 0).all()


def test_every_triangle_over_a_point_is_found():
    generator = np.random.default_rng(0)
    corners, xy = generator.uniform(-20, 20, (60, 3, 3)), generator.uniform(-15, 15, (300, 2))
    corners[:20, 1, 1] = corners[:20, 0, 1]
    shares = cross(
        np.roll(corners, -1, 1)[..., :2] - xy[:, None, None], np.roll(corners, 1, 1)[..., :2] - xy[:, None, None]
    )
    shares /= shares.sum(axis=2, keepdims=True)
    point, triangle, z = TriangleIndex(corners).pierced_at(xy)
    assert sorted(zip(point, triangle)) == sorted(zip(*np.nonzero((shares > 0).all(axis=2))))
    assert z == pytest.approx((shares * corners[..., 2]).sum(axis=2)[point, triangle])
