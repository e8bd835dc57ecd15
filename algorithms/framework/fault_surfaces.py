"""Fault surfaces as triangles between the cutoffs.

On each rib the cutoffs are taken in their order down the fault, not in the order of the horizons, so the surface
never doubles back where throw exceeds their spacing. Where two cutoffs pass each other they share a vertex, and so
every stretch of every cutoff is an edge of the surface.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Floats, Integers, Mask, azimuth, cross, dot, joined_tables, length, offsets_of
from ..core.messages import listing
from ..core.progress import Progress
from ..geometry.triangulation import strip
from .cutoffs import Cutoffs, Framework

SAME_VERTEX = 1e-3  # cells down the fault
LEAN = 2e-6  # sideways for each unit of height; GEOS takes an exactly vertical polygon for invalid

MANY_TRIANGLES = 100_000  # more take longer to write and to draw than to compute
IN_PLAN = 0.2  # cells that a cutoff may move; also the most in height
IN_HEIGHT = 0.02  # of the fault's greatest throw


@dataclass(frozen=True)
class FaultSurface:
    """An unbranched fault's surface, on the ground."""

    cutoffs: Cutoffs  # with a rib added wherever cutoffs pass each other
    vertex_at: Integers  # (ribs, cutoffs); -1 where there is none
    vertices: Floats
    triangles: Integers
    upper: Integers  # each triangle's horizons
    lower: Integers


def build_surfaces(framework: Framework, progress: Progress) -> list[FaultSurface]:
    """Triangulate between the cutoffs, and report the faults that give no surface."""
    surfaces = []
    for number, cutoffs in enumerate(framework.faults):
        progress.reach(number / len(framework.faults))
        if np.any(~np.isnan(cutoffs.xyz[..., 2])):
            surfaces.append(_surface(cutoffs, SAME_VERTEX * framework.stack.finest_cell(cutoffs.cuts)))
    built = {surface.cutoffs.fault for surface in surfaces if len(surface.triangles)}
    if idle := [cutoffs.fault for cutoffs in framework.faults if cutoffs.fault not in built]:
        progress.warn(f"Some faults give no surface, as they lie off the DEMs or offset nothing: {listing(idle)}.")
    return surfaces


def all_vertices(surfaces: list[FaultSurface]) -> tuple[Floats, Integers]:
    """Return the surfaces' vertices end to end, and how many come before each one's."""
    counts = np.array([len(surface.vertices) for surface in surfaces], np.int64)
    return np.concatenate([np.empty((0, 3)), *(surface.vertices for surface in surfaces)]), offsets_of(counts)


def _surface(cutoffs: Cutoffs, tolerance: float) -> FaultSurface:
    cutoffs, depths = _with_passing_ribs(*_tapered(cutoffs, _depths(cutoffs)), tolerance)
    vertex_at = _number_vertices(depths, tolerance)
    is_there = vertex_at >= 0
    shares = np.bincount(vertex_at[is_there])
    vertices = np.column_stack(
        [np.bincount(vertex_at[is_there], values) / shares for values in cutoffs.xyz[is_there].T]
    )
    places = _join_ribs(vertex_at)
    triangles, columns = vertex_at.ravel()[places], places % vertex_at.shape[1]
    is_lens = np.repeat([cut.strand.is_lens for cut in cutoffs.cuts], 2)
    is_face = np.all(triangles != np.roll(triangles, 1, axis=1), axis=1)
    if is_lens.any():  # the ground between a lens's walls is horizon
        is_face &= ~(is_lens[columns[:, 0]] & (np.ptp(columns // 2, axis=1) == 0))
    from_top = cuts_from_top(cutoffs)
    ranks = np.argsort(from_top)[columns[is_face].T // 2]
    upper, lower = (cutoffs.horizons[2 * from_top[bound.reduce(ranks)]] for bound in (np.minimum, np.maximum))
    return FaultSurface(cutoffs, vertex_at, vertices, triangles[is_face], upper, lower)


def in_profile(xyz: Floats, leftwards: Floats) -> Floats:
    """Return how far each of (ribs, cutoffs, 3) places lies to the left of the middle of its rib, and above it."""
    is_there = ~np.isnan(xyz[..., 2:])
    middle = np.where(is_there, xyz, 0).sum(axis=1) / np.maximum(is_there.sum(axis=1), 1)
    apart = xyz - middle[:, None]
    return np.stack([dot(apart, leftwards[:, None]), apart[..., 2]], axis=-1)


def _depths(cutoffs: Cutoffs) -> Floats:
    """Return how far each place lies from the middle of its rib, in the fault's overall direction of dip."""
    profile = in_profile(cutoffs.xyz, cutoffs.leftwards)
    known = profile[~np.isnan(profile[..., 1])]
    direction = np.linalg.eigh(known.T @ known)[1][:, -1]
    return profile @ (-direction if direction[1] > 0 else direction)


def _tapered(cutoffs: Cutoffs, depths: Floats) -> tuple[Cutoffs, Floats]:
    """Run the top and bottom edges from the end of a short cutoff to that of the longer one beside it."""
    xyz, depths = cutoffs.xyz.copy(), depths.copy()
    for way in (slice(None), slice(None, None, -1)):
        places, depth, along = xyz[way], depths[way], cutoffs.along[way]
        is_there = ~np.isnan(depth)
        ends = np.where(is_there.any(axis=0), len(depth) - 1 - is_there[::-1].argmax(axis=0), -1)
        for column in np.flatnonzero((ends >= 0) & (ends < ends.max())):
            end = ends[column]
            longer = np.flatnonzero((ends > end) & ~np.isnan(depth[end]))
            apart = depth[end, column] - depth[end, longer]
            if not len(longer) or apart.min() < 0 < apart.max():
                continue
            beside = longer[np.abs(apart).argmin()]
            rest = slice(end + 1, ends[beside] + 1)
            fade = (along[ends[beside]] - along[rest]) / (along[ends[beside]] - along[end])
            places[rest, column] = places[rest, beside] + fade[:, None] * (places[end, column] - places[end, beside])
            depth[rest, column] = depth[rest, beside] + fade * (depth[end, column] - depth[end, beside])
    return replace(cutoffs, xyz=xyz), depths


def _with_passing_ribs(cutoffs: Cutoffs, depths: Floats, tolerance: float) -> tuple[Cutoffs, Floats]:
    first, second = np.triu_indices(depths.shape[1], 1)
    apart = depths[:, first] - depths[:, second]
    side = np.sign(apart) * (np.abs(apart) > tolerance)
    rib, pair = np.nonzero(side[:-1] * side[1:] < 0)
    if not len(rib):
        return cutoffs, depths
    passing = rib + apart[rib, pair] / (apart[rib, pair] - apart[rib + 1, pair])
    positions = np.union1d(np.arange(len(depths)), passing.round(9))
    before, after = np.floor(positions).astype(np.int64), np.ceil(positions).astype(np.int64)

    def between(values: Floats) -> Floats:
        return values[before] + ((values[after] - values[before]).T * (positions - before)).T

    along, leftwards, cells, xyz = map(between, (cutoffs.along, cutoffs.leftwards, cutoffs.cells, cutoffs.xyz))
    is_measured = cutoffs.is_measured[before] & cutoffs.is_measured[after]
    return Cutoffs(cutoffs.fault, cutoffs.cuts, along, leftwards, cells, xyz, is_measured), between(depths)


def _number_vertices(depths: Floats, tolerance: float) -> Integers:
    """Count the vertices down each rib in turn; places at one depth are one vertex."""
    order = np.argsort(depths, axis=1)
    is_new = np.diff(np.take_along_axis(depths, order, axis=1), axis=1, prepend=-np.inf) > tolerance
    vertex_at = np.empty(depths.shape, np.int64)
    np.put_along_axis(vertex_at, order, np.cumsum(is_new).reshape(depths.shape) - 1, axis=1)
    return np.where(np.isnan(depths), -1, vertex_at)


def _join_ribs(vertex_at: Integers) -> Integers:
    """Join each rib to the next by a strip with every cutoff as an edge. Corners are flat indices into the table."""
    ribs, width = np.flatnonzero((vertex_at >= 0).any(axis=1)), vertex_at.shape[1]
    if len(ribs) < 2:
        return np.empty((0, 3), np.int64)
    places, shares, bays = [], [], []
    for own, other in ((ribs[:-1], ribs[1:]), (ribs[1:], ribs[:-1])):
        here, there = vertex_at[own], vertex_at[other]
        order = np.argsort(here * (vertex_at.max() + 2) + there, axis=1, kind="stable")
        is_there, runs_on = (
            np.take_along_axis(mask, order, axis=1) for mask in (here >= 0, (here >= 0) & (there >= 0))
        )
        bay = np.nonzero(is_there)[0]
        places.append((own[:, None] * width + order)[is_there])
        # A cutoff on both ribs has the same share on each, so the strip steps from one such cutoff to the next.
        share = (2 * np.cumsum(runs_on, axis=1) - runs_on + 1)[is_there] * (np.diff(bay, prepend=-1) == 0)
        shares.append(bay * (2 * width + 2) + share)
        bays.append(bay)
    corners = strip(*shares)
    first, second, third = np.concatenate(bays)[corners.T]
    return np.concatenate(places)[corners[(first == second) & (second == third)]]


def cuts_from_top(cutoffs: Cutoffs) -> Integers:
    """Order a fault's horizons by comparing each pair where both are known."""
    heights = np.where(cutoffs.is_measured, cutoffs.xyz[..., 2], np.nan).reshape(len(cutoffs.along), -1, 2)
    above = np.nansum(heights[:, :, None] - heights[:, None], axis=(0, 3))
    return np.argsort(-np.sign(above).sum(axis=1), kind="stable")


def surface_polygons(framework: Framework, surfaces: list[FaultSurface]) -> tuple[Floats, dict[str, np.ndarray]]:
    """Return every triangle's (3, 3) corners on the map, valid as a polygon, and its attributes."""
    scale, names = framework.stack.scale, np.array([horizon.name for horizon in framework.stack.horizons], object)
    corners, tables = [np.empty((0, 3, 3))], [_attributes("", names[:0], names[:0], np.empty((0, 3, 3)))]
    for surface in surfaces:
        on_map = (surface.vertices / scale)[surface.triangles]
        if _is_edge_on(on_map).any():
            on_map = (_leaning(surface) / scale)[surface.triangles]
        kept = ~_is_edge_on(on_map)
        on_ground = surface.vertices[surface.triangles[kept]]
        corners.append(on_map[kept])
        tables.append(
            _attributes(surface.cutoffs.fault, names[surface.upper[kept]], names[surface.lower[kept]], on_ground)
        )
    return np.concatenate(corners), joined_tables(tables)


def _is_edge_on(corners: Floats) -> Mask:
    first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    return np.abs(cross(first, second)) <= 1e-13 * length(first) * length(second)


def _leaning(surface: FaultSurface) -> Floats:
    vertices, is_there = surface.vertices.copy(), surface.vertex_at >= 0
    leftwards = np.empty((len(vertices), 2))
    leftwards[surface.vertex_at[is_there]] = surface.cutoffs.leftwards[np.nonzero(is_there)[0]]
    vertices[:, :2] += LEAN * (vertices[:, 2:] - vertices[:, 2].mean()) * leftwards
    return vertices


def _attributes(fault: str, upper: np.ndarray, lower: np.ndarray, corners: Floats) -> dict[str, np.ndarray]:
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    size = np.linalg.norm(normals, axis=1)
    upwards = normals * np.where(normals[:, 2] < -1e-6 * size, -1, 1)[:, None]
    return {
        "fault": np.full(len(corners), fault, object),
        "upper": upper,
        "lower": lower,
        "dip": np.degrees(np.arctan2(length(upwards), np.abs(upwards[:, 2]))),
        "dip_direction": azimuth(upwards),
        "area": size / 2,
    }


def with_fewer_ribs(framework: Framework, progress: Progress) -> Framework:
    """Return the cutoffs as they are or, if they would make very many triangles, with ribs only where they bend."""
    if 2 * sum(int(cutoffs.is_measured.sum()) for cutoffs in framework.faults) <= MANY_TRIANGLES:
        return framework
    progress.info(f"The model is large, so triangles are longer where the cutoffs are straight to {IN_PLAN:g} cells.")
    faults = []
    for cutoffs in framework.faults:
        progress.check()
        is_kept = _needed_ribs(cutoffs, IN_PLAN * framework.stack.finest_cell(cutoffs.cuts))
        faults.append(replace(cutoffs, **{name: getattr(cutoffs, name)[is_kept] for name in Cutoffs.BY_RIB}))
    return framework._replace(faults=faults)


def _needed_ribs(cutoffs: Cutoffs, tolerance: float) -> Mask:
    """Douglas and Peucker's method, on all the cutoffs at once."""
    throw = np.fmax.reduce(np.abs(cutoffs.xyz[:, ::2, 2] - cutoffs.xyz[:, 1::2, 2]), axis=None, initial=0)
    allowed = np.array([tolerance, tolerance, np.clip(IN_HEIGHT * throw, tolerance / 100, tolerance)])
    is_there = ~np.isnan(cutoffs.xyz[..., 2])
    changes = np.any(np.diff(is_there, axis=0) | np.diff(cutoffs.is_measured, axis=0), axis=1)
    is_kept = np.append(changes, True) | np.append(True, changes)
    if not is_there.any():
        return is_kept
    places, origin = np.ascontiguousarray(cutoffs.xyz.T), cutoffs.xyz.reshape(-1, 3)[is_there.argmax()]
    places = np.where(is_there.T, (places - origin[:, None, None]) / allowed[:, None, None], 0).astype(np.float32, "C")
    while True:
        kept = np.flatnonzero(is_kept)
        misses = _misses(places, cutoffs.along, is_kept)
        worst = np.repeat(np.maximum.reduceat(misses, kept), np.diff(kept, append=len(misses)))
        is_added = (misses == worst) & (misses > 1) & ~is_kept
        if not is_added.any():
            return is_kept
        is_kept |= is_added


def _misses(places: Floats, along: Floats, is_kept: Mask) -> Floats:
    """Return the greatest squared distance on each rib from the straight lines between the kept ribs."""
    kept = np.flatnonzero(is_kept)
    counts = np.diff(kept, append=len(along))
    rates = np.diff(places[..., kept], append=0) / np.diff(along[kept], append=np.inf).astype(np.float32)
    apart = np.repeat(rates, counts, axis=-1) * (along - np.repeat(along[kept], counts)).astype(np.float32)
    apart += np.repeat(places[..., kept], counts, axis=-1) - places
    return np.square(apart, out=apart).sum(axis=0).max(axis=0)
