"""Comparing the throw that was stated for a fault with the throw that its gridded surface has."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import tee

import numpy as np
from scipy.spatial import KDTree

from ..core.arrays import cross
from ..core.grid import Grid, Surface
from ..core.messages import listing
from ..core.progress import Progress
from ..core.shapes import Lines
from ..faults.network import SNAP
from ..faults.stated_throw import tapered_faults
from ..framework.cutoffs import find_cutoffs
from ..framework.fault_matching import Stack
from ..framework.horizon import Horizon
from ..framework.strands import fault_names
from ..framework.throw import Profile, measure_throw
from ..gridding.contour_map import ContourMap
from ..gridding.pipeline import MAX_CELLS_IN_MEMORY, surface_of
from ..gridding.zones import Strip

MUCH = 0.25  # of the stated throw; a surface guided by the throw alone comes closer than this
NEARLY = 0.05  # of the stated throw; a grid that misses its peak by less is as good as whole
MOST_VERTICES = 100_000  # along one fault, however far it runs beyond the grid
LITTLE = 0.02  # of the surface's range of heights, for a fault stated to have no throw


def reporting_throws(
    strips: Iterator[Strip], contour_map: ContourMap, grid: Grid, progress: Progress
) -> Iterator[Strip]:
    """Pass strips on. If a throw is stated, keep them too, and report it after the last."""
    if np.isnan(contour_map.faults.throws).all():
        return strips
    if grid.window.size > MAX_CELLS_IN_MEMORY:
        progress.info("The achieved throw is not reported, as the grid is too large to hold in memory.")
        return strips

    def kept() -> Iterator[Strip]:
        passed, held = tee(strips)
        yield from passed
        report_stated_throws(surface_of(held, grid), contour_map, progress)

    return kept()


def report_stated_throws(surface: Surface, contour_map: ContourMap, progress: Progress, horizon_name: str = "") -> None:
    """Log each stated throw beside the greatest that the map's surface achieves, and warn where they differ much."""
    faults, on = contour_map.faults, f" on {horizon_name}" if horizon_name else ""
    if np.isnan(faults.throws).all():
        return
    if contour_map.is_depth:  # back to heights, and so to the throws as the user signed them
        surface, faults = surface.negated(), replace(faults, throws=-faults.throws)
    horizon, grid = Horizon("", surface, faults), surface.grid
    profiles, names = _profiles(horizon, progress), fault_names([horizon])[0]
    little, overruled = LITTLE * (np.nanmax(surface.heights) - np.nanmin(surface.heights)), []
    data = grid.in_cells(contour_map.contours), grid.in_cells(contour_map.points)
    for lines, sides, throw in tapered_faults(horizon.faults_in_cells, *data):
        achieved, tapered = _greatest_beside(Stack([horizon]), sides, profiles.get(names[lines[0]], []))
        name, sign = names[lines[0]] + on, 1 if throw in faults.throws[lines] else -1  # a line may have been turned
        stated = f"stated {sign * throw + 0:g}"
        if np.isnan(achieved):
            progress.info(f"Throw of {name}: {stated}, but not measured, as the surface is not on both its sides.")
            continue
        decimals = 1 if abs(throw) >= 10 else 2
        both = f"{stated}, achieved {round(sign * achieved, decimals) + 0:g}"
        if abs(tapered) < (1 - NEARLY) * abs(throw):
            both += f" on a stretch where the stated throw tapers to {round(sign * tapered, decimals) + 0:g}"
        progress.info(f"Throw of {name}: {both}.")
        if abs(achieved - tapered) > (MUCH * abs(throw) or little):
            overruled.append(f"{name} ({both})")
    if overruled:
        progress.warn(
            f"The data overrule the stated throw of {listing(overruled)}. Check the heights beside each fault, and the "
            "throw's sign: positive where the right-hand side, looking along the line, is lower."
        )


def _profiles(horizon: Horizon, progress: Progress) -> dict[str, list[Profile]]:
    quiet = progress.unseen()
    profiles: dict[str, list[Profile]] = {}
    for fault in measure_throw(find_cutoffs([horizon], quiet), quiet):
        profiles.setdefault(fault.fault, []).extend(fault.profiles)
    return profiles


def _greatest_beside(stack: Stack, sides: list[Lines], profiles: list[Profile]) -> tuple[float, float]:
    """Return the greatest achieved and stated throw where a fault is measured, signed along its sides; else NaN."""
    if not (profiles and len(sides[0])):
        return np.nan, np.nan
    side = sides[0].resampled(max(1, sides[0].lengths[0] / MOST_VERTICES))
    line = stack.on_ground(0, side.xy)
    tree, heading, found = KDTree(line), np.gradient(line, axis=0), []
    for profile in profiles:
        ribs = np.flatnonzero(~np.isnan(profile.throw))
        apart, nearest = tree.query(profile.xy[ribs])
        is_beside = apart <= np.abs(profile.heave[ribs]) + SNAP * stack.cell_size(0)
        ribs, nearest = ribs[is_beside], nearest[is_beside]
        way = np.sign(cross(heading[nearest], profile.leftwards[ribs]).sum())
        found.append([way * profile.steady_throw[ribs], len(sides) * side.z[nearest]])
    achieved, stated = (float(row[np.abs(row).argmax()]) if len(row) else np.nan for row in np.hstack(found))
    return achieved, stated
