"""The two published averages and the geodesic distance, against exact answers."""

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

from ....algorithms.core.arrays import cross, length
from ....algorithms.core.grid import Grid, Window
from ....algorithms.core.messages import FaultGridError
from ....algorithms.core.progress import Progress
from ....algorithms.core.shapes import Lines, Points
from ....algorithms.gridding.averages.distance import distance_to_data
from ....algorithms.gridding.averages.quadrants import quadrant_average
from ....algorithms.gridding.averages.two_nearest import two_nearest_contours
from ....algorithms.gridding.tidying import Scene

AVERAGES = [two_nearest_contours, quadrant_average]
ALL = [*AVERAGES, distance_to_data]
OFF_THE_NODES = np.array([1.3e-4, 0.7e-4])


def scene_of(contours=(), levels=(), points=(), walls=(), shape=(90, 120), cell=(1.0, 1.0), domain=None):
    grid = Grid(0.0, 0.0, 1.0, 1.0, *shape, ground_scale=cell)
    xyz = np.reshape(np.asarray(points, float), (-1, 3))
    spots = Points(xyz[:, :2], xyz[:, 2], np.arange(len(xyz)))
    walls = Lines.of([np.add(wall, OFF_THE_NODES) for wall in walls])
    return Scene(grid, domain or grid.window, Lines.of(contours, levels), spots, walls, Lines())


def nodes(scene):
    return np.stack(np.meshgrid(np.arange(scene.grid.columns), np.arange(scene.grid.rows)), axis=-1).astype(float)


def ring(radius, centre=(60.2, 45.3)):
    angle = np.linspace(0, 2 * np.pi, 400)
    return np.column_stack([np.cos(angle), np.sin(angle)]) * radius + centre


def in_sight(starts, ends, walls):
    clear = np.ones(np.broadcast_shapes(starts.shape, ends.shape)[:-1], bool)
    for a, b in zip(walls.xy[walls.segments], walls.xy[walls.segments + 1]):
        straddles = cross(b - a, starts - a) * cross(b - a, ends - a) < -1e-9
        clear &= ~(straddles & (cross(ends - starts, a - starts) * cross(ends - starts, b - starts) < -1e-9))
    return clear


def shortest_paths(scene):
    """From each node to each point, by the visibility graph. The walls must be straight and apart."""
    stops = np.concatenate([scene.points.xy, scene.barriers.xy])

    def hops(starts):
        starts = starts[..., None, :]
        return np.where(
            in_sight(starts, stops, scene.barriers), length((starts - stops) * scene.grid.cell_size), np.inf
        )

    between = shortest_path(hops(stops))[: len(scene.points)]
    return np.min(hops(nodes(scene))[..., None, :] + between, axis=-1)


def quadrant_rule(scene):
    apart = (scene.points.xy - nodes(scene)[..., None, :]) * scene.grid.cell_size
    distance = np.where(in_sight(nodes(scene)[..., None, :], scene.points.xy, scene.barriers), length(apart), np.inf)
    quadrant = 2 * (apart[..., 0] >= 0) + (apart[..., 1] >= 0)
    is_ahead = (quadrant[..., None] == quadrant[..., None, :]) & (distance[..., None] > distance[..., None, :])
    rank_in_quadrant = np.minimum(is_ahead.sum(axis=-1), 2)
    is_needed = np.argsort(np.argsort(rank_in_quadrant * 1e6 + distance, axis=-1), axis=-1) < 5
    area = np.prod((np.ptp(scene.points.xy, axis=0) + 1) * scene.grid.cell_size)
    is_in_circle = (rank_in_quadrant == 1) & (np.pi * distance**2 <= 10 * area / len(scene.points))
    weights = (is_needed | is_in_circle) * distance**-2.0
    return weights @ scene.points.z / weights.sum(axis=-1)


def scattered(count, seed=1, low=(0, 0, 0), high=(119, 89, 100)):
    return np.random.default_rng(seed).uniform(low, high, (count, 3))


def plane(angle, vertices):
    """Contours 25 cells apart on a slope of 0.4, reaching far past the raster."""
    up, along = np.array([np.cos(angle), np.sin(angle)]), np.array([-np.sin(angle), np.cos(angle)])
    steps = np.arange(-8, 9) * 25.0
    lines = [up * step + np.linspace(-250, 250, vertices)[:, None] * along for step in steps]
    scene = scene_of(lines, 0.4 * steps, domain=Window(-330, -330, 330, 330))
    return scene, 0.4 * nodes(scene) @ up


@pytest.mark.parametrize("cell", [(1.0, 1.0), (15.0, 30.0)])
@pytest.mark.parametrize("seed", range(6))
def test_distance_round_walls_is_within_3_percent_or_a_cell(seed, cell):
    ends = np.random.default_rng(seed).uniform((0, 10), (28, 80), (3, 2, 2))
    walls = ends + np.array([(12, 0), (46, 0), (80, 0)])[:, None]
    scene = scene_of(points=scattered(2, seed), walls=walls, cell=cell)
    truth = shortest_paths(scene).min(axis=-1)
    assert np.all(np.abs(distance_to_data(scene, Progress()) - truth) <= np.maximum(0.03 * truth, max(cell)))


def test_distance_beside_a_contour_is_finer_than_a_cell():
    scene = scene_of([ring(30)], [5])
    truth = np.abs(length(nodes(scene) - (60.2, 45.3)) - 30)
    np.testing.assert_allclose(distance_to_data(scene, Progress()), truth, rtol=0.01, atol=0.002)


def test_far_data_count_without_a_grid_that_reaches_them():
    points, walls = [(-900_000, 400_000, 1)], [[(-300_000, -200_000), (-310_000, 500_000)]]
    scene = scene_of(points=points, walls=walls, domain=Window(-900_000, -900_000, 900_000, 900_000))
    np.testing.assert_allclose(distance_to_data(scene, Progress()), shortest_paths(scene)[..., 0], rtol=0.03)
    for average in AVERAGES:
        assert np.all(average(scene, Progress()) == 1)


@pytest.mark.parametrize("vertices", [2, 3001])
@pytest.mark.parametrize("degrees", [0, 20, 45, 90, 135])
def test_two_nearest_gives_back_a_plane(degrees, vertices):
    scene, truth = plane(np.radians(degrees), vertices)
    np.testing.assert_allclose(two_nearest_contours(scene, Progress()), truth, atol=0.05)


def test_two_nearest_stops_at_contours_and_leaves_one_height_flat():
    scene = scene_of([ring(40), ring(15), ring(12)], [100, 110, 120])
    heights, radius = two_nearest_contours(scene, Progress()), length(nodes(scene) - (60.2, 45.3))
    np.testing.assert_allclose(heights, np.interp(radius, [12, 15, 40], [120, 110, 100]), atol=0.1)
    assert np.all(heights[radius < 11.9] == 120)
    assert np.all(heights[radius > 40] == 100)


def test_a_spot_height_shapes_only_its_own_side_of_a_contour():
    scene = scene_of([ring(20)], [100], points=[(80.1, 45.3, 105)])
    heights, radius = two_nearest_contours(scene, Progress()), length(nodes(scene) - (60.2, 45.3))
    assert np.all(heights[radius > 20] == 100)
    assert heights[45, 60] == pytest.approx(102.5, abs=0.1)


def test_two_nearest_weighs_points_by_their_paths_round_a_wall():
    scene = scene_of(points=[(20.3, 40.6, 0), (100.5, 30.2, 100)], walls=[[(55, 15), (65, 70)]])
    paths = shortest_paths(scene)
    np.testing.assert_allclose(two_nearest_contours(scene, Progress()), 100 * paths[..., 0] / paths.sum(-1), atol=1)


@pytest.mark.parametrize("cell", [(1.0, 1.0), (15.0, 30.0)])
@pytest.mark.parametrize("count", [3, 20, 70])
def test_quadrants_follow_the_rule(count, cell):
    scene = scene_of(points=scattered(count), cell=cell)
    assert np.mean(np.abs(quadrant_average(scene, Progress()) - quadrant_rule(scene)) < 0.01) > 0.995


def test_quadrants_use_points_outside_the_raster():
    points = scattered(100, low=(-200, -200, 0), high=(300, 300, 100))
    scene = scene_of(points=points, domain=Window(-200, -200, 301, 301))
    assert np.mean(np.abs(quadrant_average(scene, Progress()) - quadrant_rule(scene)) < 0.01) > 0.99


def test_quadrants_use_no_point_behind_a_wall_that_ends():
    points = scattered(60) * (1, 1, 0)
    points[0] = (52.4, 40.3, 1000)
    scene = scene_of(points=points, walls=[[(58, 30), (61, 47)]])
    heights, sees = quadrant_average(scene, Progress()), in_sight(nodes(scene), points[0, :2], scene.barriers)
    assert np.all(heights[~sees] == 0)
    assert np.mean(np.abs(heights - quadrant_rule(scene)) < 0.01) > 0.99


def test_quadrants_do_not_depend_on_how_densely_lines_are_digitised():
    (sparse, truth), (dense, _) = plane(0.3, 2), plane(0.3, 3001)
    heights = quadrant_average(sparse, Progress())
    np.testing.assert_allclose(heights, quadrant_average(dense, Progress()), atol=1e-3)
    assert np.abs(heights - truth).max() < 3


@pytest.mark.parametrize("average", AVERAGES)
@pytest.mark.parametrize("wall", [[(60, -9), (60, 99)], [(6, -9), (116, 101)], [(-9, 40.5), (129, 47)]])
def test_nothing_leaks_through_a_wall_and_no_cell_is_stranded(average, wall):
    def side(xy):
        return cross(np.subtract(wall[1], wall[0]), xy - wall[0] - OFF_THE_NODES) > 0

    points = scattered(400)
    points[:, 2] = 100 * side(points[:, :2])
    scene = scene_of(points=points, walls=[wall])
    np.testing.assert_allclose(average(scene, Progress()), 100 * side(nodes(scene)), atol=1e-4)


@pytest.mark.parametrize("method", ALL)
def test_only_a_sealed_block_without_data_is_empty(method):
    pocket = [(80, 20), (100, 20), (100, 70), (70, 70), (70, 10), (110, 10)]
    scene = scene_of(
        points=[(5, 5, 7)], walls=[pocket, [(20.5, 30.5), (40.5, 30.5), (40.5, 50.5), (20.5, 50.5), (20.5, 30.5)]]
    )
    empty = np.zeros((90, 120), bool)
    empty[31:51, 21:41] = True
    result = method(scene, Progress())
    assert result.dtype == np.float32
    np.testing.assert_array_equal(np.isnan(result), empty)


@pytest.mark.parametrize("average", AVERAGES)
def test_a_contour_within_one_cell_and_a_raster_of_one_cell(average):
    assert np.all(average(scene_of([ring(0.2, (9.5, 9.5))], [3]), Progress()) == 3)
    assert average(scene_of(points=[(0.3, -0.2, 4)], shape=(1, 1)), Progress()).tolist() == [[4]]


@pytest.mark.parametrize("method", ALL)
def test_threads_change_nothing_and_progress_only_rises(method):
    scene = scene_of([ring(30)], [50], scattered(30), [[(100, 5), (140, 200)]], shape=(300, 300))
    shown = []
    np.testing.assert_array_equal(method(scene, Progress(show=shown.append, threads=3)), method(scene, Progress()))
    assert np.all(np.diff(shown) > -1e-9)
    assert shown[-1] == pytest.approx(1)
    with pytest.raises(FaultGridError, match="Cancelled"):
        method(scene, Progress(is_cancelled=lambda: True))


@pytest.mark.parametrize("degrees", [8, 22, 38, 67])
def test_distance_along_the_back_of_a_long_wall(degrees):
    along = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    scene = scene_of(points=[(12.3, 3.4, 0)], walls=[[(10, 10), 10 + 400 * along]], shape=(200, 200))
    truth = shortest_paths(scene)[..., 0]
    assert np.all(np.abs(distance_to_data(scene, Progress()) - truth) <= np.maximum(0.03 * truth, 1))


def test_distance_round_a_curved_wall():
    scene = scene_of(points=[(10.2, 45.3, 0)], walls=[ring(35)])
    x, y = np.moveaxis(nodes(scene) - (60.2, 45.3), -1, 0)
    radius = np.maximum(np.hypot(x, y), 35)
    arc = np.abs(np.arctan2(y, -x)) - np.arccos(35 / 50) - np.arccos(35 / radius)
    truth = np.where(arc > 0, np.sqrt(50**2 - 35**2) + 35 * arc + np.sqrt(radius**2 - 35**2), np.hypot(x + 50, y))
    outside = radius > 35.01
    np.testing.assert_allclose(distance_to_data(scene, Progress())[outside], truth[outside], rtol=0.03)


@pytest.mark.parametrize("method", ALL)
def test_a_window_agrees_with_the_whole_map(method):
    def from_corner(corner, shape):
        rings = [ring(radius, (200.2, 200.3)) - corner for radius in range(10, 200, 20)]
        wall = np.array([(100, 120), (260, 290)]) - corner
        domain = Window(-corner, -corner, 400 - corner, 400 - corner)
        return method(scene_of(rings, range(10), walls=[wall], shape=shape, domain=domain), Progress())

    whole, part = from_corner(0, (400, 400))[141:181, 141:191], from_corner(141, (40, 50))
    assert np.mean(np.abs(part - whole) < 0.01) > 0.99
