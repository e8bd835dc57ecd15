"""Tying a gridded horizon to wells: their misties are spread as a broad correction, each within its own fault block."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from ..core.arrays import Floats, bilinear, length
from ..core.grid import Grid
from ..core.messages import FaultGridError, counted, listing
from ..core.progress import Progress
from ..core.shapes import Lines, Points
from ..framework.horizon import Horizon
from ..geometry.polygons import Cover, contains
from ..gridding.constraints.bounds import Bounds
from ..gridding.constraints.points import SpotHeights
from ..gridding.kriging.ground import FEWEST_JUDGED, ODD
from ..gridding.kriging.twins import merged, named_twins
from ..gridding.solver.solve import smooth_strips
from ..gridding.tidying import Scene
from ..gridding.voids import fill_voids
from ..gridding.zones import within_blocks

TREND = 0.25  # of the wells' spacing: a trend runs on about this far, then levels
ROOM = 0.1  # of the misties' range; how far the correction may pass it, so that it rounds off over a well
FAR_BETTER = 0.1  # of the misties
SLIPS_OF_UNIT = {
    -1.0: "their sign were reversed",
    0.3048: "they were feet and it metres",
    1 / 0.3048: "they were metres and it feet",
}
CLUSTER = 0.25  # of the wells' spacing; nearer wells are a cluster
ROUNDS, MET = 5, 0.005  # the second is of the greatest mistie
ALONG_A_FACE = 6.0  # times its distance from the rim; how far a well in a fault zone bears
STEPS_IN_A_RADIUS, WELLS_IN_REACH = 64, 8  # of the lattice on which the correction is faded


def tied(horizon: Horizon, wells: Points, radius: float | None, progress: Progress) -> Floats:
    """Return a horizon's heights, moved to meet some wells. `radius` is how far each bears, on the ground."""
    grid, upper = horizon.grid, horizon.from_above
    if radius is not None and not 2 * max(grid.cell_size) <= radius < np.inf:
        raise FaultGridError(
            f"The radius is {radius:g}. Give at least two pixels, which is {2 * max(grid.cell_size):.3g}, or leave it "
            "empty. On a map in degrees, give it in metres."
        )
    wells = grid.in_cells(wells)
    misties = replace(wells, z=wells.z - upper.heights_at(wells.xy))
    is_off = np.isnan(misties.z)
    if is_off.all():
        raise FaultGridError(f"No well lies where {horizon.name} has a height. Check the CRS of each, and any filter.")
    if is_off.any():
        where = f"where {horizon.name} has no height"
        progress.warn(f"Left out {counted(int(is_off.sum()), 'well')} {where}: {listing(wells.ids[is_off])}.")
    misties = misties.take(~is_off)
    _require_like_values(wells.z[~is_off], misties.z, horizon.name)
    misties = merged(misties, named_twins(misties, upper.barriers, grid, misties.z, progress))
    spacing = _spacing(misties.xy, grid)
    pairs = KDTree(misties.xy).query_pairs(CLUSTER * spacing, output_type="ndarray")
    pairs = np.delete(pairs, upper.barriers.meetings(*misties.xy[pairs.T]).query, axis=0)
    correction, left = np.zeros(grid.window.shape, np.float32), merged(misties, pairs)
    # Only a cluster's mean spreads far. The later rounds meet each of its wells, and any beside a fault, where the
    # plate and the sampler read a well a little differently.
    close_by = min(radius or np.inf, max(4 * CLUSTER * spacing, 4) * max(grid.cell_size))
    for round_number, reach in enumerate([radius] + [close_by] * (ROUNDS - 1)):
        stretch = progress.part(round_number / ROUNDS, (round_number + 1) / ROUNDS)
        correction += _correction(left, upper, reach, stretch.without_log() if round_number else stretch)
        moved = upper.with_heights(upper.heights + correction).heights_at(misties.xy) - upper.heights_at(misties.xy)
        left = replace(misties, z=np.nan_to_num(misties.z - moved))
        if np.abs(left.z).max() <= MET * np.abs(misties.z).max() + 1e-3:
            break
    return horizon.heights + correction


def _require_like_values(tops: Floats, misties: Floats, name: str) -> None:
    """Stop if the wells would fit far better with the other sign, or in another unit."""
    for factor, cause in SLIPS_OF_UNIT.items():
        if np.median(np.abs(tops * factor - (tops - misties))) < FAR_BETTER * np.median(np.abs(misties)):
            raise FaultGridError(
                f"The wells miss {name} by about {np.median(np.abs(misties)):.4g}, but would fit it if {cause}. Give "
                "both as heights or both as depths, in one unit."
            )


def _correction(misties: Points, horizon: Horizon, radius: float | None, progress: Progress) -> Floats:
    grid, has_height, in_zone = horizon.grid, ~np.isnan(horizon.heights), contains(horizon.zones, misties.xy)
    correction = _spread(misties.take(~in_zone), horizon, horizon.zones, progress.part(0, 0.8))
    is_zone = Cover(horizon.zones, grid.window).mask(grid.window)
    if (is_alone := np.isnan(correction) & ~is_zone & has_height).any():
        share = is_alone.sum() / has_height.sum()
        progress.info(f"Fault blocks with no well are left as they are. They hold {share:.1%} of {horizon.name}.")
    correction[np.isnan(correction) & ~is_zone] = 0
    if (is_zone & has_height).any():  # the surface ramps across its fault gaps, and so must this
        fill_voids(correction, is_zone)
    bearing = misties.xy[np.abs(misties.z) >= MET * np.abs(misties.z).max()]
    correction = np.nan_to_num(correction) * (_fading(bearing, grid, radius) if radius else 1)
    if in_zone.any():
        correction += (
            _on_fault_faces(misties.take(in_zone), horizon.with_heights(correction), progress.part(0.8, 1)) * is_zone
        )
    return correction


def levelling_tension(wells: Floats, grid: Grid) -> float:
    """Return the tension that lets a trend among some wells, in cell units, run on only a little."""
    return 1 / (1 + (TREND * _spacing(wells, grid)) ** 2)


def _spacing(wells: Floats, grid: Grid) -> float:
    return float(np.ptp(wells, axis=0).max() / np.sqrt(len(wells))) or max(grid.window.shape)


def _spread(misties: Points, horizon: Horizon, zones: Lines, progress: Progress) -> Floats:
    """Return a smooth surface through some misties; NaN in blocks that have none."""
    grid = horizon.grid
    if not len(misties):
        return np.full(grid.window.shape, np.nan, np.float32)
    scene = Scene(grid, grid.window.grown(2), Lines(), misties, horizon.network.barriers(grid.window), zones)
    scene.blocks.is_weak[:] = False  # a block borrows no tilt from the misties across its fault
    bounds = Bounds.round(misties.z, ROOM)
    strips = smooth_strips(scene, [SpotHeights(), bounds], levelling_tension(misties.xy, grid), progress)
    spread = np.vstack([heights for _, heights in within_blocks(strips, scene, Cover(zones, grid.window))])
    return _without_lone_shifts(spread, scene)


def _without_lone_shifts(spread: Floats, scene: Scene) -> Floats:
    """Fade a mistie that is unlike the rest and alone in its block, or one odd well would move ground however far."""
    misties, grid, usual = scene.points, scene.grid, float(np.median(scene.points.z))
    block, apart = scene.blocks.holding(misties.xy), np.abs(misties.z - usual)
    is_lone = (np.bincount(block + 1)[block + 1] == 1) & (apart > ODD * np.median(apart)) & (block >= 0)
    if len(misties) < FEWEST_JUDGED or not is_lone.any():
        return spread
    fading = _fading(misties.xy[is_lone], grid, float(length(np.ptp(misties.xy, axis=0) * grid.cell_size)) / 2)
    is_theirs = scene.blocks.paint(np.isin(np.arange(len(scene.blocks.sizes)), block[is_lone]), grid.window)
    return np.where(is_theirs, usual + (spread - usual) * fading, spread)


def _on_fault_faces(misties: Points, correction: Horizon, progress: Progress) -> Floats:
    """Return what must be added inside the fault zones to meet the wells that lie in them. It is 0 on their rims."""
    left = replace(misties, z=np.nan_to_num(misties.z - correction.heights_at(misties.xy)))
    rims = correction.zones.resampled(1).vertices()
    grid, reach = correction.grid, ALONG_A_FACE * (KDTree(rims.xy).query(left.xy)[0].max() + 1)
    rims = rims.take(grid.window.covers(rims.xy) & (KDTree(left.xy).query(rims.xy)[0] > 2))
    held = Points.joined(left, replace(rims, z=np.zeros(len(rims))))
    spread = _spread(held, Horizon(correction.name, grid, correction.heights), Lines(), progress)
    return spread * _fading(left.xy, grid, reach * max(grid.cell_size))


def _fading(wells: Floats, grid: Grid, radius: float) -> Floats:
    """Return a share for each node: 1 at a well, and 0 beyond the radius of all."""
    cell = np.array(grid.cell_size) / radius
    step = max(1 / (STEPS_IN_A_RADIUS * cell.max()), 1)
    rows, columns = (np.arange(side) / step for side in grid.window.shape)
    nodes = np.stack(np.meshgrid(np.arange(columns[-1] + 1), np.arange(rows[-1] + 1)), axis=-1) * step
    apart = KDTree(wells * cell).query(nodes * cell, WELLS_IN_REACH, distance_upper_bound=1)[0]
    # Level round each well, so that the lattice does not blunt it.
    out = np.clip((apart - 2 * step * cell.max()) / (1 - 2 * step * cell.max() + 1e-9), 0, 1)
    return bilinear((1 - np.prod(out**2 * (3 - 2 * out), axis=-1)).astype(np.float32), rows, columns)
