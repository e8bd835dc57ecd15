"""The display of patent CN1916970: ground coloured by the way it faces, and its shading."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from ..core.arrays import Floats, Integers, Mask
from ..core.grid import Window, Zone
from ..core.progress import Progress
from ..geometry.crossings import AXES, Crossings, find_crossings
from ..geometry.polygons import Cover
from .horizon import Horizon, usual_step

FAULT_COLOUR = np.array([196, 72, 58], np.uint8)  # no upward normal has so little blue
SUN = np.array([-0.6, 0.6, 0.53])  # towards it: in the north-west, and low
SHADED_SLOPE = 0.2  # the usual slope is exaggerated to this: more shows finer relief, but dulls the colours under it
LEVEL_SHADE = 232  # leaves some room for slopes that face the sun
CELLS_AT_ONCE = 1 << 18


def normal_colours(east: Floats, north: Floats, up: Floats) -> Integers:
    """Return red, green and blue along a last axis: each of the unit normal's parts, from -1 to 1, as 0 to 255."""
    scale = 127.5 / np.maximum(np.sqrt(east**2 + north**2 + up**2), 1e-30)
    return np.stack([(part * scale + 128).astype(np.uint8) for part in (east, north, up)], axis=-1)


def normal_map(
    horizon: Horizon, zones: Integers | None, exaggeration: float, progress: Progress
) -> Iterator[tuple[Window, Integers]]:
    """Yield strips of red, green, blue and alpha bands. `zones` gives the kind of ground at each node."""

    def colour(east: Floats, north: Floats, is_ground: Mask, in_zone: Mask) -> Integers:
        colours = normal_colours(east, north, np.ones(east.shape, np.float32))
        colours[~is_ground] = 0
        colours[in_zone] = FAULT_COLOUR
        return np.concatenate([np.moveaxis(colours, -1, 0), (is_ground | in_zone)[None] * np.uint8(255)])

    return _painted(horizon, zones, exaggeration, colour, progress)


def hillshade(horizon: Horizon, progress: Progress) -> Iterator[tuple[Window, Integers]]:
    """Yield strips of one band, to multiply a map's colours by. It is white where there is no ground."""

    def shade(east: Floats, north: Floats, is_ground: Mask, _: Mask) -> Integers:
        towards_east, towards_north = (SUN[:2] / SUN[2]).tolist()
        light = (1 + east * towards_east + north * towards_north) / np.sqrt(1 + east**2 + north**2)
        return np.where(is_ground, (LEVEL_SHADE * (0.5 + light.clip(0) / 2)).clip(0, 255), 255).astype(np.uint8)[None]

    slope = usual_step(horizon.heights) / min(horizon.grid.cell_size)
    return _painted(horizon, None, SHADED_SLOPE / slope if slope else 1, shade, progress)


def _painted(
    horizon: Horizon,
    zones: Integers | None,
    exaggeration: float,
    paint: Callable[[Floats, Floats, Mask, Mask], Integers],
    progress: Progress,
) -> Iterator[tuple[Window, Integers]]:
    """Yield strips of the bands that `paint` makes of the falls to the east and north, the ground and the zones."""
    grid = horizon.grid
    walls = [find_crossings(horizon.barriers.lines, grid.window, axis) for axis in AXES]
    fault_zones = Cover(horizon.zones, grid.window)

    def bands(strip: Window) -> tuple[Window, Integers]:
        around = strip.grown(1).clipped(grid.window)
        in_zone = fault_zones.mask(around)
        is_ground = ~np.isnan(horizon.heights[around.within(grid.window)])
        if zones is not None:
            kinds = zones[around.within(grid.window)]
            in_zone = (in_zone | (kinds == Zone.FAULT)) & (kinds != Zone.UNDEFINED)
            is_ground &= kinds != Zone.UNDEFINED
        is_ground &= ~in_zone
        eastwards, southwards = _slopes(horizon, walls, around, is_ground)
        width, height = (side / exaggeration for side in grid.cell_size)
        return strip, paint(-eastwards / width, southwards / height, is_ground, in_zone)[:, strip.within(around)[0]]

    return progress.map(bands, grid.window.strips(CELLS_AT_ONCE))


def _slopes(horizon: Horizon, walls: list[Crossings], window: Window, is_ground: Mask) -> Floats:
    """Return the rise per cell along rows and columns: the mean over each node's links that no fault cuts."""
    heights = np.where(is_ground, horizon.clear_heights[window.within(horizon.grid.window)], np.nan)
    slopes, is_unlinked = np.empty((2, *window.shape), np.float32), np.zeros(window.shape, bool)
    for axis, crossings in zip(AXES, walls):
        rise = np.roll(heights, -1, axis=1 - axis) - heights
        is_link = crossings.open_links(window) & ~np.isnan(rise)
        rise[~is_link] = 0
        links = is_link.astype(np.uint8) + np.roll(is_link, 1, axis=1 - axis)
        slopes[axis] = (rise + np.roll(rise, 1, axis=1 - axis)) / np.maximum(links, 1)
        is_unlinked |= links == 0
    row, column = np.nonzero(is_unlinked & is_ground)
    xy = np.column_stack([column, row]) + window.origin
    beside = np.unique(horizon.barriers.near(xy)[0])
    slopes[:, row[beside], column[beside]] = np.nan_to_num(horizon.planes_at(xy[beside]).gradient.T)
    return slopes
