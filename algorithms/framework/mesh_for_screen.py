"""A light mesh of a horizon for the screen, made from finished results alone: its raster and the fault sections."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import maximum_filter
from scipy.spatial import KDTree

from ..core.arrays import Floats, Integers, length, ranges
from .horizon import Horizon
from .mesh_thinning import corners_of, lattice_triangles, squares_among

MAX_NODES = 300_000  # in one horizon; more would be finer than a screen, and slow to open
DOT_SPACING = 0.1  # mesh squares between the points that stand for a cutoff
RIM_REACH = 1.6  # mesh squares; so that every corner of a square that a cutoff crosses is drawn to it
SHEET_MARGIN = 3  # mesh squares by which a lower sheet runs on past its overlap, so that no gap shows
CLOSE_FIT = 0.05  # of a raster's relief; cutoffs that miss it by more were made from another
MODEL_HEIGHT = 0.35  # of its width, once exaggerated; more parts the horizons, but makes hills into spikes
EXAGGERATIONS = np.outer([1, 10, 100], [1, 1.5, 2, 3, 4, 5, 7]).ravel()


def cutoffs_by_horizon(corners: Floats, upper: np.ndarray, lower: np.ndarray) -> dict[str, Floats]:
    """Recover each horizon's cutoffs from (n, 3, 3) section triangles, each of which has its flattest side on one."""
    rising = np.take_along_axis(corners, np.argsort(corners[:, :, 2], axis=1)[:, :, None], axis=1)
    below, above = np.diff(rising[:, :, 2], axis=1).T
    is_upper = above < below
    sides, horizons = np.where(is_upper[:, None, None], rising[:, 1:], rising[:, :2]), np.where(is_upper, upper, lower)
    return {name: sides[horizons == name] for name in dict.fromkeys(horizons)}


def own_cutoffs(horizon: Horizon, candidates: list[Floats]) -> tuple[float, Floats]:
    """Return how far the best-fitting set of cutoffs misses a horizon, and its (n, 2, 3) segments.

    They are told by their heights, so that renaming a layer changes nothing. If none fits, the miss is infinite.
    """
    gaps = [np.fmin.reduce([_gaps(sheet, each) for sheet in _sheets(horizon)]) for each in candidates]
    misses = [np.nanmedian(each) if np.isfinite(each).any() else np.inf for each in gaps]
    relief = float(np.nanmax(horizon.heights) - np.nanmin(horizon.heights))
    allowed = min(CLOSE_FIT * relief, horizon.grid.cell_size[1])
    if min(misses, default=np.inf) > allowed:
        return np.inf, np.empty((0, 2, 3))
    best = int(np.argmin(misses))
    # At a fault's tips, the flattest side of a triangle may run to another horizon.
    return misses[best], candidates[best][~(gaps[best] > allowed).reshape(-1, 2).any(axis=1)]


def _sheets(horizon: Horizon) -> list[Horizon]:
    """Return a horizon as seen from above and, if it has a lower sheet, from below."""
    if (lower := horizon.lower_sheet) is None:
        return [horizon]
    return [horizon, horizon.with_heights(np.where(np.isnan(lower), horizon.heights, lower))]


def _gaps(horizon: Horizon, cutoffs: Floats) -> Floats:
    """Return the gap in height between each end of a cutoff and the best of the nodes round it, or NaN."""
    vertices = cutoffs.reshape(-1, 3)
    nodes = np.rint(horizon.grid.to_cells(vertices[:, :2]))[:, None] + np.mgrid[-1:2, -1:2].reshape(2, -1).T
    is_inside = horizon.grid.window.covers(nodes.reshape(-1, 2)).reshape(len(nodes), -1)
    column, row = np.where(is_inside[..., None], nodes, 0).astype(np.int64).transpose(2, 0, 1)
    gaps = np.abs(horizon.heights[row, column] - vertices[:, 2:])
    return np.fmin.reduce(np.where(is_inside, gaps, np.nan), axis=1)


def screen_mesh(horizon: Horizon, cutoffs: Floats) -> tuple[Floats, Integers]:
    """Return vertices on the map with Z up, and triangles. The mesh is torn along the cutoffs and drawn out to them."""
    stride = int(np.ceil(np.sqrt(horizon.heights.size / MAX_NODES)))
    if horizon.lower_sheet is None:
        return _torn_mesh(horizon, cutoffs, stride)
    above, below = _sheets(horizon)
    margin = SHEET_MARGIN * stride if len(cutoffs) else 0
    hidden = np.where(maximum_filter(~np.isnan(horizon.lower_sheet), 2 * margin + 1), below.heights, np.nan)
    upper, upper_triangles = _torn_mesh(above, _edges_of(above, below, cutoffs), stride)
    lower, lower_triangles = _torn_mesh(horizon.with_heights(hidden), _edges_of(below, above, cutoffs), stride)
    return np.vstack([upper, lower]), np.vstack([upper_triangles, lower_triangles + len(upper)])


def _edges_of(sheet: Horizon, other: Horizon, cutoffs: Floats) -> Floats:
    """Keep the cutoffs on one sheet. Where it overhangs the other, add their shadows on that for the ground beyond."""
    own_gap, other_gap = (_gaps(each, cutoffs).reshape(-1, 2).sum(axis=1) for each in (sheet, other))
    ends = cutoffs[own_gap < other_gap].reshape(-1, 3)
    last = np.array(other.heights.shape[::-1]) - 1
    column, row = np.clip(np.rint(other.grid.to_cells(ends[:, :2])), 0, last).astype(np.int64).T
    shadows = np.column_stack([ends[:, :2], other.heights[row, column]]).reshape(-1, 2, 3)
    shadows = shadows[np.isfinite(shadows).all(axis=(1, 2))]
    return np.concatenate([cutoffs[~(own_gap > other_gap)], shadows])


def _torn_mesh(horizon: Horizon, cutoffs: Floats, stride: int) -> tuple[Floats, Integers]:
    grid = horizon.grid
    heights = horizon.heights[::stride, ::stride]
    nodes = np.column_stack([np.indices(heights.shape)[::-1].reshape(2, -1).T, heights.ravel()])
    squares = squares_among(~np.isnan(heights))
    is_moved = np.zeros(len(nodes), bool)
    if len(cutoffs):
        ends = cutoffs.reshape(-1, 3)
        points = _dotted(np.column_stack([grid.to_cells(ends[:, :2]) / stride, ends[:, 2]]), np.hypot(*heights.shape))
        # A cutoff may clip a square's corner between two dots.
        cut = np.floor(points[:, None, :2] + DOT_SPACING * np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)]))
        column, row = cut[np.all((cut >= 0) & (cut < squares.shape[::-1]), axis=2)].astype(np.int64).T
        squares[row, column] = False
        rim = np.flatnonzero(corners_of(squares) & corners_of(~squares))
        rim = rim[np.isfinite(KDTree(points[:, :2]).query(nodes[rim, :2], distance_upper_bound=RIM_REACH)[0])]
        # The two cutoffs of a vertical fault differ only in height, so that must count in choosing one.
        weights = np.array([1, 1, 1 / (stride * grid.pixel_height * grid.ground_scale[1])])
        nodes[rim], is_moved[rim] = points[KDTree(points * weights).query(nodes[rim] * weights)[1]], True
    triangles = lattice_triangles(heights, squares, None)
    used, triangles = np.unique(triangles[~is_moved[triangles].all(axis=1)], return_inverse=True)
    return np.column_stack([grid.to_map(nodes[used, :2] * stride), nodes[used, 2]]), triangles.reshape(-1, 3)


def _dotted(ends: Floats, longest: float) -> Floats:
    """Return close points along segments, given as their ends in turn."""
    start, course = ends[::2], ends[1::2] - ends[::2]
    counts = np.ceil(np.minimum(length(course[:, :2]), longest) / DOT_SPACING).astype(np.int64) + 2
    segment, step = ranges(0, counts)
    fraction = step / (counts[segment] - 1)
    return start[segment] + fraction[:, None] * course[segment]


def exaggeration(width: float, height: float) -> float:
    """Return a round vertical exaggeration at which a model of this size reads well."""
    return float(EXAGGERATIONS[EXAGGERATIONS * height <= MODEL_HEIGHT * width].max(initial=1)) if height else 1.0
