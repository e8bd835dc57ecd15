"""How near a surface is to the truth."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..algorithms.geometry.crossings import AXES, find_crossings

NINETY = 1.645  # standard errors each way hold 90 % of a normal distribution


class Score(NamedTuple):
    rmse: float
    slope: float  # RMS length of the error in the gradient, by central differences that cross no fault
    in_band: float  # the share of cells between the same two levels as the truth


def score(case, heights, scored=True):
    """Score the cells that have both a height and a true one, or those of them in a mask."""
    error = np.where(scored, heights.astype(float) - case.truth, np.nan)
    slope = np.hypot(*np.gradient(error, case.grid.pixel_width))[~beside_faults(case)]
    band, true_band = (
        np.floor((z[np.isfinite(error)].astype(float) - case.offset) / case.interval) for z in (heights, case.truth)
    )
    return Score(rms(error), rms(slope), float(np.mean(band == true_band)))


def rms(values):
    return float(np.sqrt(np.nanmean(np.square(values), dtype=float)))


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def beside_faults(case):
    """Mark the nodes at both ends of every link that a fault crosses."""
    window, walls = case.grid.window, case.grid.in_cells(case.contour_map.faults.lines)
    beside = np.zeros(window.size, bool)
    for axis, step in zip(AXES, (1, case.grid.columns)):
        _, node, _ = find_crossings(walls, window, axis).on_links(window)
        beside[node] = beside[node + step] = True
    return beside.reshape(window.shape)


def sample(heights, grid, xy):
    """Interpolate bilinearly at map coordinates."""
    return ndimage.map_coordinates(heights, grid.to_cells(xy).T[::-1], float, order=1, mode="nearest")
