"""The ground that a map covers, found from the map alone so that no pixel size changes it. All in map units.

It is the data's convex hull, less the bays at whose shores the contours or points stop. A bay that lies along the sides
of contours is a plain, and ground that data or faults enclose is kept whatever its size.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull, Delaunay, KDTree, QhullError

from ..contours.gaps import carried_on, is_alone
from ..core.arrays import Floats, Integers, Mask, components, cross, distinct, key_of_pair, length, unit
from ..core.grid import Grid
from ..core.shapes import Lines, Points

ASKEW = 0.0437  # of a bin; keeps the frame and round coordinates off the bins' edges
BINS_ACROSS, FINER = 47.7, 8  # data are thinned to one in a bin, and near empty ground to one in a finer bin
WIDE = 2.0  # times the usual gap between data; a narrower inlet is not a bay
CLEAR = 3  # finer bins, from a fault
LARGE_BAY, MANY_STOPS = 0.01, 4  # a bay under this share of the hull is only a gap, unless so many lines stop at it
NEIGHBOURS = 3  # the furthest of so many gives a point's own spacing
SQUARE = 0.01  # the cosine of the angle at a sheet's corner, at most
ROUND_END = np.radians(np.linspace(-90, 90, 7))


class _Kind(IntEnum):
    """What a sample is. Of several in one bin, the first kind stays."""

    FAULT = 0
    END = 1  # of a contour that no other carries on
    POINT = 2
    CORNER = 3  # of the sheet's frame
    SIDE = 4  # of a contour


@dataclass(frozen=True)
class MappedGround:
    """A polygon through the outermost data, and a rim that reaches a little beyond them."""

    outline: Lines  # its edges, in no order
    rim: Floats  # (n, 2, 2): the ends of the edges that the rim lies along
    rim_widths: Floats  # at each of those
    spacing: float  # the usual gap between data

    def on(self, grid: Grid) -> Lines:
        """Return all of it as polygons in cell units, with a rim wide enough for every pixel that holds data."""
        widths = np.hypot(self.rim_widths, grid.pixel_width)
        return grid.in_cells(Lines.joined(self.outline, _capsules(self.rim, widths)))


def mapped_ground(contours: Lines, points: Points, faults: Lines, corners: Floats) -> MappedGround:
    """Find the mapped ground of some data, whose box is that of `corners`."""
    side = float(np.ptp(corners, axis=0).max()) / BINS_ACROSS or 1.0
    bins = Grid.around(np.vstack([corners - side * ASKEW, corners + side * ASKEW]), side, 1)
    margin = bins.pixel_width / FINER
    xy, kind = _samples(contours, points, bins)
    own_spacing = KDTree(xy).query(xy, [min(NEIGHBOURS + 1, len(xy))])[0][:, 0] * (kind == _Kind.POINT)
    few = np.unique(_bin_of(xy, bins), return_index=True)[1]
    spacing = max(_Mesh(xy[few]).usual_gap(kind[few]), margin)
    near = _bounding(faults, xy[kind != _Kind.CORNER], spacing, margin)
    if len(near):
        is_kept = np.isinf(KDTree(near).query(xy, distance_upper_bound=margin / 2)[0])
        xy, kind = np.vstack([xy[is_kept], near]), np.append(kind[is_kept], np.full(len(near), _Kind.FAULT))
        own_spacing = np.append(own_spacing[is_kept], np.zeros(len(near)))
    mesh = _Mesh(xy)
    is_wide = mesh.lengths > WIDE * np.maximum(own_spacing[mesh.edges].max(axis=-1), max(spacing, bins.pixel_width))
    is_mapped = np.append(~mesh.bays(is_wide, kind, margin, spacing), False)
    here, there = is_mapped[:-1, None], is_mapped[mesh.neighbours]
    outline = mesh.edges[here & ~there]
    # The rim also takes in whatever stands in a bay. It stops at a fault that bounds the map.
    is_short = (mesh.lengths < 3 * margin) & (kind[mesh.edges] != _Kind.CORNER).all(axis=-1)
    strays = np.setdiff1d(np.flatnonzero(kind != _Kind.CORNER), mesh.edges[is_mapped[:-1]])
    edges = np.vstack([outline, mesh.edges[is_short & ~here & ~there], np.column_stack([strays, strays])])
    edges = edges[(kind[edges] != _Kind.FAULT).any(axis=1) | (length(xy[edges[:, 1]] - xy[edges[:, 0]]) > spacing)]
    edge_lines = Lines.between(xy[outline[:, 0]], xy[outline[:, 1]], np.full(len(outline), -1))
    return MappedGround(edge_lines, xy[edges], np.maximum(own_spacing / 2, np.sqrt(2) * margin)[edges], spacing)


class _Mesh:
    """The Delaunay triangles of some samples. Edge k of a triangle lies between it and its neighbour k, or -1."""

    def __init__(self, xy: Floats) -> None:
        try:
            found = Delaunay(xy - xy[0])
            self.corners, self.neighbours = found.simplices, found.neighbors
        except QhullError:  # data in a line have no inside
            self.corners = self.neighbours = np.empty((0, 3), np.int64)
        self._xy, self.edges = xy, self.corners[:, [[1, 2], [2, 0], [0, 1]]]
        courses = xy[self.edges[..., 1]] - xy[self.edges[..., 0]]
        self.lengths, self.areas = length(courses), np.abs(cross(courses[:, 0], courses[:, 1])) / 2

    def _depths(self, xy: Floats) -> Floats:
        """Return how far inside the hull some places lie."""
        first, second = self._xy[self.edges[self.neighbours < 0].T]
        return np.abs(cross(unit(second - first), xy[:, None] - first)).min(axis=1, initial=np.inf)

    def usual_gap(self, kind: Integers) -> float:
        """Return the size of triangle that half the ground among the data lies in smaller ones than."""
        is_among = np.isin(kind[self.corners], (_Kind.SIDE, _Kind.POINT)).any(axis=1)
        sizes, areas = np.median(self.lengths[is_among], axis=1), self.areas[is_among]
        order = np.argsort(sizes)
        return float(np.interp(areas.sum() / 2, np.cumsum(areas[order]), sizes[order])) if len(sizes) else 0.0

    def bays(self, is_wide: Mask, kind: Integers, margin: float, spacing: float) -> Mask:
        """Find the triangles that open to the outside by wide edges, in bays where data stop or faults close."""
        count, kinds, xy = len(self.corners), kind[self.corners], self._xy
        # Lines stop short at a loose end, and where a fault runs on alone; but not on a fault or near the frame.
        is_fault = kind == _Kind.FAULT
        apart = np.empty(len(xy))
        for own in (is_fault, ~is_fault):
            apart[own] = KDTree(xy[~own]).query(xy[own])[0]
        is_alone = is_fault & (apart > spacing / 2)
        is_stop = np.isin(kind, (_Kind.END, _Kind.POINT)) & (apart > CLEAR * margin)
        is_stop[is_stop] = self._depths(xy[is_stop]) > spacing
        is_walled = (kinds == _Kind.FAULT).all(axis=1)
        is_loose = np.append(((kind != _Kind.SIDE) & ~is_fault | is_alone)[self.corners].any(axis=1) | is_walled, True)

        triangle, edge = np.nonzero(is_wide & is_loose[:-1, None] & is_loose[self.neighbours])
        links = np.column_stack([triangle, self.neighbours[triangle, edge] % (count + 1)])  # the last is the outside
        group = components(count + 1, links)
        is_open = (group == group[-1])[:-1]
        # Slivers along a straight frame would join the mouths of all its valleys into one bay.
        is_inland = np.append(is_open, False)
        is_inland[:-1][is_open] = self._depths(xy[self.corners[is_open]].mean(axis=1)) > margin
        bay = components(count + 1, links[is_inland[links].all(axis=1)])[:-1]

        def in_bay(values: Mask | Floats, where: Integers = bay) -> Floats:
            return np.bincount(where, values, count + 1)[bay]

        owner, vertex = np.divmod(distinct(key_of_pair(bay[:, None], self.corners, len(xy))), len(xy))
        has_no_shore = in_bay(kind[vertex] == _Kind.SIDE, owner) == 0
        is_large = in_bay(self.areas) > LARGE_BAY * self.areas.sum()
        is_bay = in_bay(is_stop[vertex], owner) >= MANY_STOPS
        is_bay |= is_large & (has_no_shore | (in_bay((is_stop | is_alone)[vertex], owner) > 1))
        # A gap that runs right through scattered points, as between survey lines, has data on both sides.
        is_through = (in_bay(~is_inland[links[:, 1]], bay[triangle]) > 1) & (
            in_bay((kinds != _Kind.POINT).any(axis=1)) == 0
        )
        is_bay = (is_inland[:-1] & is_bay & ~is_through) | (is_open & is_walled)
        # A sliver goes only with a bay that it borders, and so does a corner that proves false.
        joined = (links < count).all(axis=1) & (np.append(is_bay, False) | ~is_inland)[links].all(axis=1)
        with_slivers = components(count + 1, links[joined])[:-1]
        is_bay = np.isin(with_slivers, with_slivers[is_bay])
        false_corners = xy[self.corners[is_bay][kinds[is_bay] == _Kind.CORNER]]
        is_false = (kind == _Kind.CORNER) & (KDTree(false_corners).query(xy)[0] < WIDE * spacing)
        return is_bay | is_false[self.corners].any(axis=1)


def _samples(contours: Lines, points: Points, bins: Grid) -> tuple[Floats, Integers]:
    """Return the thinned data, and the kind of each."""
    fine = bins.pixel_width / FINER
    sides = contours.resampled(fine).xy
    is_inland = _inland(np.vstack([sides, points.xy]), bins)
    ends = contours.open_ends[~is_inland[_bin_of(contours.xy[contours.open_ends], bins)]]
    ends = ends[is_alone(contours.xy[ends], fine / 100)]
    ends = np.setdiff1d(ends, carried_on(contours, ends, bins.pixel_width))
    groups = contours.xy[ends], points.xy, sides
    xy, kind = np.vstack(groups), np.repeat([_Kind.END, _Kind.POINT, _Kind.SIDE], [len(each) for each in groups])
    finer = Grid(bins.west, bins.north, fine, fine, bins.rows * FINER, bins.columns * FINER)
    place, first = _bin_of(xy, bins), np.full(bins.window.size + finer.window.size, len(xy))
    np.minimum.at(first, np.where(is_inland[place], place, bins.window.size + _bin_of(xy, finer)), np.arange(len(xy)))
    xy, kind = xy[first[first < len(xy)]], kind[first[first < len(xy)]]
    corners = _sheet_corners(xy, contours.vertices().take(ends), fine)
    return np.vstack([xy, corners]), np.append(kind, np.full(len(corners), _Kind.CORNER))


def _bin_of(xy: Floats, bins: Grid) -> Integers:
    return np.ravel_multi_index(tuple(np.rint(bins.to_cells(xy)).astype(np.int64).T[::-1]), bins.window.shape, "clip")


def _inland(data: Floats, bins: Grid) -> Mask:
    """Return, by flat index, whether each bin and all round it hold data."""
    has_data = np.bincount(_bin_of(data, bins), minlength=bins.window.size).reshape(bins.window.shape) > 0
    return ndimage.binary_erosion(has_data, np.ones((3, 3))).ravel()


def _bounding(faults: Lines, data: Floats, spacing: float, margin: float) -> Floats:
    """Return samples of the faults that lie near data, but not among them."""
    if not len(faults):
        return np.empty((0, 2))
    xy = faults.resampled(max(margin, float(faults.lengths.sum()) / 100_000)).xy
    bins = Grid.around(data, max(spacing, margin * FINER), 2)
    xy = xy[~_inland(data, bins)[_bin_of(xy, bins)]]
    xy = xy[np.unique(_bin_of(xy, Grid.around(data, margin, round(spacing / margin) + 1)), return_index=True)[1]]
    return xy[np.isfinite(KDTree(data).query(xy, distance_upper_bound=spacing)[0])]


def _sheet_corners(xy: Floats, ends: Points, tolerance: float) -> Floats:
    """Return where the sides of a sheet's frame meet: square sides of the hull, on which several contours end."""
    try:
        sides = ConvexHull(xy - xy[0]).equations
    except QhullError:
        return np.empty((0, 2))
    reach = (ends.xy - xy[0]) @ sides[:, :2].T + sides[:, 2]
    levels = np.where(reach > -tolerance, ends.z[:, None], np.nan)
    sides = sides[np.fmin.reduce(levels, initial=np.inf) < np.fmax.reduce(levels, initial=-np.inf)]
    pairs = sides[np.argwhere(np.triu(np.abs(sides[:, :2] @ sides[:, :2].T) < SQUARE))]
    corners = np.linalg.solve(pairs[..., :2], -pairs[..., 2:])[..., 0] + xy[0]
    return corners[np.unique(np.rint((corners - xy[0]) / tolerance), axis=0, return_index=True)[1]]


def _capsules(ends: Floats, radii: Floats) -> Lines:
    """Return a polygon round each pair of discs."""
    course = ends[:, 1] - ends[:, 0]
    angles = np.arctan2(course[:, 1], course[:, 0])[:, None, None] + np.array([ROUND_END + np.pi, ROUND_END])
    rings = (ends[:, :, None] + radii[..., None, None] * np.stack([np.cos(angles), np.sin(angles)], axis=-1)).reshape(
        len(ends), 2 * len(ROUND_END), 2
    )
    xy = np.concatenate([rings, rings[:, :1]], axis=1).reshape(-1, 2)
    return Lines(xy, np.full(len(xy), np.nan), np.arange(len(ends) + 1) * (rings.shape[1] + 1), np.arange(len(ends)))
