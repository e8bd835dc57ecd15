"""Comparing the throw that was stated for a fault with the throw that its gridded surface has."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from ..core.arrays import cross
from ..core.messages import listing
from ..core.progress import Progress
from ..core.shapes import Lines
from ..faults.network import SNAP
from ..faults.stated_throw import tapered_throws
from ..framework.cutoffs import build_framework
from ..framework.fault_matching import Stack
from ..framework.horizon import Horizon
from ..framework.throw import Profile, throw_profiles
from ..gridding.contour_map import ContourMap

MUCH = 0.25  # of the stated throw; a surface guided by the throw alone comes closer than this
NEARLY = 0.05  # of the stated throw; a grid that misses its peak by less is as good as whole
MOST_VERTICES = 100_000  # along one fault, however far it runs beyond the grid
LITTLE = 0.02  # of the surface's range of heights, for a fault stated to have no throw


def report_stated_throws(horizon: Horizon, contour_map: ContourMap, progress: Progress) -> None:
    """Log each stated throw beside the greatest that the map's surface achieves, and warn where they differ much."""
    network, on = horizon.network, f" on {horizon.name}" if horizon.name else ""
    if np.isnan(network.drawn.throws).all():
        return
    data = horizon.grid.in_cells(contour_map.contours), horizon.grid.in_cells(contour_map.points)
    profiles, overruled = _profiles(horizon, progress), []
    little = LITTLE * (np.nanmax(horizon.heights) - np.nanmin(horizon.heights))
    for fault, walls, throw in tapered_throws(network, *data):
        achieved, tapered = _greatest_beside(Stack([horizon]), walls, profiles.get(fault.label, []))
        name, sign = (
            fault.label + on,
            1 if throw in network.drawn.throws[fault.lines] else -1,
        )  # it may have been turned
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
    for fault in throw_profiles(build_framework([horizon], quiet), quiet):
        profiles.setdefault(fault.fault, []).extend(fault.profiles)
    return profiles


def _greatest_beside(stack: Stack, walls: list[Lines], profiles: list[Profile]) -> tuple[float, float]:
    """Return the greatest achieved and stated throw where a fault is measured, signed along its walls; else NaN."""
    if not (profiles and len(walls[0])):
        return np.nan, np.nan
    wall = walls[0].resampled(max(1, walls[0].lengths[0] / MOST_VERTICES))
    line = stack.on_ground(0, wall.xy)
    tree, heading, found = KDTree(line), np.gradient(line, axis=0), []
    for profile in profiles:
        ribs = np.flatnonzero(~np.isnan(profile.throw))
        apart, nearest = tree.query(profile.xy[ribs])
        is_beside = apart <= np.abs(profile.heave[ribs]) + SNAP * stack.cell_size(0)
        ribs, nearest = ribs[is_beside], nearest[is_beside]
        way = np.sign(cross(heading[nearest], profile.leftwards[ribs]).sum())
        found.append([way * profile.steady_throw[ribs], len(walls) * wall.z[nearest]])
    achieved, stated = (float(row[np.abs(row).argmax()]) if len(row) else np.nan for row in np.hstack(found))
    return achieved, stated
