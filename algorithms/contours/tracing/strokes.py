"""The middle of every line on one tile of a scan, with its weight and its hue.

Sizes are in working pixels.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...core.arrays import Floats, Integers, Mask
from ...core.grid import Window
from ...core.shapes import Lines
from ...geometry.chains import end_vertices, smoothed
from .filters import blurred, closed, doubled
from .ruled import find_ruled
from .scan import Scan
from .skeleton import paths, thinned
from .words import is_in_a_word

MARGIN = 40  # round a tile, for the widest filter
WIDEST = 10  # half the width of the heaviest line; anything broader is background
PAPER_REACH = 18  # further finds the paper's own colour among crowded lines, but overlooks narrow tints
LUMA = np.array([0.3, 0.59, 0.11], np.float32)  # JPEG keeps this mixture sharp
FLOW_PASSES = 2  # of blurring the lines' direction, at half size; more steadies faint lines, but cuts tight bends
ALONG = (1.5, 3.0)  # how far each way the evidence for a line is gathered along it
FAINTEST = 0.15  # of the usual line's darkness
SOLID = 0.1  # ink that stands out by this much in all directions is kept whichever way its neighbours run
FLAT_TOP = 0.03  # a line's middle may curve the wrong way by this much of its darkness, as that of a broad one does
LEAST_RIDGE = 0.02  # of the usual line's darkness


class Strokes(NamedTuple):
    """Paths from junction to junction. Their z is their weight: how much ink there is round each vertex."""

    lines: Lines
    absorbed: Floats  # (vertices, bands): the share of the paper's light that the ink takes
    ruled: Integers  # the ruled line that each vertex is on, or 0
    is_lettering: Mask
    frames: Lines  # ruled lines that are met on one side only


def darkness(pixels: np.ndarray, reach: int) -> Floats:
    """Return the share of the background's light that is missing at each pixel."""
    light = np.tensordot(LUMA, pixels, 1) if len(pixels) == 3 else pixels[0].astype(np.float32)
    # Blurring tames the grain, but on a coarse scan it would also fill in the paper between the lines.
    background = closed(blurred(light, int(reach >= WIDEST)).astype(np.uint8), reach)
    return (background - light) / np.maximum(background, np.float32(64))


def find_strokes(scan: Scan, tile: Window, usual_darkness: float, *, keeps_slanting: bool = False) -> Strokes:
    """Trace a tile. The strokes are in the whole scan's working pixels."""
    zoom = scan.zoom
    read = tile.grown(MARGIN // zoom).clipped(scan.window)
    pixels = scan.read(read)
    ink = darkness(pixels, WIDEST // zoom) / np.float32(usual_darkness)
    ink = blurred(doubled(ink) if zoom == 2 else ink, 1)
    flow = _flow(ink)
    ridge = _ridge(ink, flow, zoom)
    own = Window(*(zoom * edge for edge in tile.seen_from(read)))
    lines = paths(thinned((ridge + FLAT_TOP * ink > LEAST_RIDGE) & (ink > FAINTEST), WIDEST), own)
    column, row = lines.xy.astype(np.int64).T
    weight = blurred(ink, 2)[row, column].astype(float)
    absorbed = _absorbed(pixels, row, column, zoom)
    xy = smoothed(lines, _centred(lines, ridge + FLAT_TOP * ink, flow), 3)
    ruled, frames = find_ruled(replace(lines, xy=xy), ink, keeps_slanting)
    return Strokes(
        replace(lines, xy=xy + zoom * read.origin, z=weight),
        absorbed,
        ruled,
        is_in_a_word(lines.xy, ink),
        replace(frames, xy=frames.xy + zoom * read.origin),
    )


def _flow(ink: Floats) -> Floats:
    """Return the cosine and sine of twice the angle of the way across the lines, from the structure tensor."""
    down, across = np.gradient(ink)
    tensor = np.stack([across * across - down * down, 2 * across * down])
    strength = across * across + down * down + np.float32(0.003)
    tensor /= np.sqrt(strength * np.sqrt(strength))  # or a heavy road would turn the faint contours beside it
    tensor = blurred(blurred(tensor, 1)[:, ::2, ::2], FLOW_PASSES)
    tensor /= np.sqrt(tensor[0] ** 2 + tensor[1] ** 2) + np.float32(1e-12)
    return tensor.repeat(2, axis=1).repeat(2, axis=2)[:, : ink.shape[0], : ink.shape[1]]


def _ridge(ink: Floats, flow: Floats, zoom: int) -> Floats:
    """Return minus the ink's second derivative across the lines, averaged along them."""
    padded = np.pad(ink, 1, "edge")
    xx, yy = padded[1:-1, 2:] + padded[1:-1, :-2] - 2 * ink, padded[2:, 1:-1] + padded[:-2, 1:-1] - 2 * ink
    xy = padded[2:, 2:] + padded[:-2, :-2] - padded[2:, :-2] - padded[:-2, 2:]
    ridge = (xx + yy + (xx - yy) * flow[0]) * np.float32(-0.5) - xy * flow[1] * np.float32(0.25)
    inked = np.flatnonzero(ink > FAINTEST / 2)
    angle = np.arctan2(flow[1].ravel()[inked], flow[0].ravel()[inked]) / 2
    east, south, flat = -np.sin(angle), np.cos(angle), ridge.ravel()
    total = flat[inked]
    for distance in ALONG:
        step = (np.rint(distance * south) * ink.shape[1] + np.rint(distance * east)).astype(np.int64)
        total += flat.take(inked + step, mode="clip") + flat.take(inked - step, mode="clip")
    flat[inked] = total / (1 + 2 * len(ALONG))
    # On a coarse scan a thin line is a string of beads, which would run together from line to line.
    return ridge if zoom > 1 else np.maximum(ridge, np.float32(0.1) * ink - xx - yy - np.float32(SOLID))


def _centred(lines: Lines, ridge: Floats, flow: Floats) -> Floats:
    """Move each vertex across its line to the centroid of the ridge. Ends stay, as other paths share them."""
    column, row = lines.xy.astype(np.int64).T
    angle = np.arctan2(flow[1, row, column], flow[0, row, column]) / 2
    across = np.column_stack([np.cos(angle), np.sin(angle)])
    before, middle, after = (
        np.maximum(ndimage.map_coordinates(ridge, (lines.xy + way * across).T[::-1], order=1, mode="nearest"), 0)
        for way in (-1.2, 0, 1.2)
    )
    shift = 1.2 * (after - before) / (before + middle + after + 1e-9)
    shift[end_vertices(lines)] = 0
    return lines.xy + shift[:, None] * across


def _absorbed(pixels: np.ndarray, row: np.ndarray, column: np.ndarray, zoom: int) -> Floats:
    if len(pixels) == 1:
        return np.ones((len(row), 3), np.float32)
    light = blurred(pixels.astype(np.uint16), 1).astype(np.uint8)
    paper = closed(pixels if zoom > 1 else np.ascontiguousarray(light[:, ::2, ::2]), PAPER_REACH // 2)[
        :, row // 2, column // 2
    ]
    return (1 - light[:, row // zoom, column // zoom] / np.maximum(paper, 1)).T
