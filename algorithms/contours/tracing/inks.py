"""What a scan is drawn with: how wide and dark its lines are, and which of its inks is that of the contours.

An ink's hue is how it shares what it absorbs among red, green and blue. That is the same for a faint line as for a
solid one, and on a tint as on white.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...core.arrays import Floats, length
from .strokes import Strokes, darkness

HUES = {"brown": (0.1, 0.12), "black": (0, 0), "red": (0.36, 0), "blue": (-0.3, -0.08), "green": (-0.25, 0.3)}
FAVOUR = np.array([6, 1, 1, 1, 1])  # brown wins against this many times its length of another ink
SAME_HUE = 0.09  # inks that differ by less cannot be told apart
FOREIGN = 0.55  # of the way to another ink's hue; less leaves out more of the grid, but also contours that it tints
HUE_RUN = 6  # pixels each way over which a line's hue is averaged; more is steadier, but blurs where it changes
LONG = 25  # pixels; a shorter mark may be a speck, or a dot of a printed tint
INKED = 0.15  # the least darkness that is not the paper's grain


class Pen(NamedTuple):
    """The usual line of a scan."""

    width: float  # pixels, at half its darkness
    darkness: float


def usual_pen(samples: Sequence[np.ndarray]) -> Pen | None:
    """Measure the long marks on some tiles. Return None if there are none."""
    widths, darknesses = [np.empty(0)], [np.empty(0)]
    for pixels in samples:
        ink = darkness(pixels, 20)
        peak = ndimage.maximum_filter(ink, 5)
        marks, count = ndimage.label((ink > peak / 2) & (ink > INKED), np.ones((3, 3)))
        is_long = [max(part.stop - part.start for part in box) >= LONG for box in ndimage.find_objects(marks, count)]
        mask = np.append(False, is_long).astype(bool)[marks]
        # Crofton's formula gives the outline's length from the number of steps on to a mark and off it.
        edges = (np.diff(mask, axis=0, append=False) * 1.0 + np.diff(mask, axis=1, append=False)) * np.pi / 4
        area, outline = (ndimage.uniform_filter(each, 21)[mask & (edges > 0)] for each in (mask * 1.0, edges))
        widths.append(2 * area / outline)
        darknesses.append(peak[mask & (edges > 0)])
    if not sum(map(len, widths)):
        return None
    return Pen(float(np.quantile(np.concatenate(widths), 0.4)), float(np.quantile(np.concatenate(darknesses), 0.1)))


def hue_of(absorbed: Floats) -> Floats:
    """Return how much more green than red is absorbed, and how much more blue than green, as shares of all."""
    return np.diff(absorbed, axis=-1) / np.maximum(absorbed.sum(axis=-1, keepdims=True), 0.05)


def name_of(hue: Floats) -> str:
    """Return the printing ink that is nearest to a hue."""
    return min(HUES, key=lambda name: float(length(hue - HUES[name])))


def find_ink(samples: Sequence[Strokes], near: Floats | None = None) -> Floats:
    """Return the hue of the contours' ink, or of the ink on the sheet that is most like a given hue."""
    hues: list[Floats] = [np.empty((0, 2))]
    lengths: list[Floats] = [np.empty(0)]
    for lines, absorbed, *_ in (sample for sample in samples if len(sample.lines)):
        is_long = lines.lengths > LONG
        hues.append(hue_of(np.add.reduceat(absorbed, lines.first))[is_long])
        lengths.append(lines.lengths[is_long])
    hue, weight = np.concatenate(hues), np.concatenate(lengths)
    known = np.array(list(HUES.values()))
    nearest = length(hue[:, None] - known).argmin(axis=1)
    if near is None:
        ink = np.argmax(np.bincount(nearest, weight, len(known)) * FAVOUR)
    else:
        ink = length(near - known).argmin()
    if not (is_like := nearest == ink).any():
        return known[ink] if near is None else near
    return np.average(hue[is_like], axis=0, weights=weight[is_like])


def foreignness(strokes: Strokes, hue: Floats) -> Floats:
    """Return how far each vertex's hue has gone from an ink's, at 0, towards that of any other ink, at 1."""
    others = np.array(list(HUES.values())) - hue
    others = others[(length(others) > SAME_HUE) & (np.array(list(HUES)) != name_of(hue))]
    lines = strokes.lines
    window = np.arange(len(lines.xy))[:, None] + [-HUE_RUN, HUE_RUN + 1]
    start, stop = np.clip(window, lines.first[lines.owner, None], lines.last[lines.owner, None] + 1).T
    total = np.cumsum(np.vstack([np.zeros(3), strokes.absorbed]), axis=0)
    return ((hue_of(total[stop] - total[start]) - hue) @ (others.T / length(others) ** 2)).max(axis=1)
