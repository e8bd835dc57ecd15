"""Scans of maps whose contours are known, and how well a tracing matches them. In the scan's cell units.

A sheet is printed at 300 dpi to the sizes of a national map series, and then blurred, speckled and saved as a JPEG.
"""

from __future__ import annotations

import io
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from scipy.spatial import cKDTree

from ...algorithms.core.arrays import least_in_each
from ...algorithms.core.grid import Grid
from ...algorithms.core.progress import Progress
from ...algorithms.core.shapes import Lines
from ...algorithms.faults.drawn import DrawnFaults
from ...algorithms.faults.network import FaultNetwork
from ...algorithms.framework.contouring import contour_horizon
from ...algorithms.framework.horizon import Horizon
from ...algorithms.synthetic import random_field

MM = 300 / 25.4
FINE = 3  # each pixel is drawn as this many each way
THIN, THICK, RULED, STREAM, ROAD, FAULT = (width * MM for width in (0.15, 0.3, 0.12, 0.2, 0.4, 0.45))
TIGHT = 0.4 * MM  # the scale is such that a twentieth of the contours' length is closer than this
SHORTEST = 4 * MM  # a draughtsman leaves out smaller rings
MARGIN = 3 * MM
INDEX_EVERY = 5
BLUR, NOISE, QUALITY = 0.7, 6, 75
INKS = {"brown": (170, 100, 50), "black": (35, 35, 35), "blue": (40, 140, 200), "red": (215, 45, 40)}
PAPER, WOODS = (250, 246, 235), (210, 238, 180)
NAMES = ("Mill Creek", "Bald Knob", "Quarry", "Stony Ford", "Long Ridge", "BM 412", "Spring", "Old Camp")
NEAR = 2.0  # pixels, about the width of a contour; a traced line this close to a true one is right


class Sheet(NamedTuple):
    pixels: np.ndarray  # (rows, columns, 3) bytes, or (rows, columns) for black and white
    contours: Lines
    is_index: np.ndarray
    faults: Lines
    interval: float


def ground_of(dem, interval, size, seed):
    """Enlarge a random square of a DEM to a sheet's pixels, at the scale that suits its slopes."""
    slope = np.hypot(*np.gradient(dem.astype(float))).ravel()
    slope = np.sort(slope[np.isfinite(slope)])
    steep = slope[np.searchsorted(np.cumsum(slope), 0.95 * slope.sum())]
    zoom = max(TIGHT * steep / interval, size / (min(dem.shape) - 1))
    corner = np.random.default_rng(seed).uniform(0, np.array(dem.shape) - 1 - size / zoom + 1e-9)
    return ndimage.affine_transform(dem.astype(float), [1 / zoom] * 2, corner, (size, size), mode="nearest")


def hills(size, seed):
    """Smooth random ground for tests, to be contoured at an interval of 10."""
    ground = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(size // 8 + 2,) * 2), 9, mode="reflect")
    ground = ndimage.zoom(ground, 8)[:size, :size]
    return 500 + ground * (10 / 7) / np.quantile(np.hypot(*np.gradient(ground)), 0.98)


def print_sheet(ground, interval, seed=0, *, kind="colour", faults=None, overprint=True):
    """Print and scan the map of some ground. The kind is "colour", "grey" or "1-bit"."""
    random, faults = np.random.default_rng(seed), faults or Lines()
    contours = true_contours(ground, interval, faults)
    is_index = np.rint(contours.heights / interval) % INDEX_EVERY == 0
    plates = {ink: Plate(ground.shape) for ink in INKS}
    _draw_contours(plates["brown"], contours, is_index, random)
    for fault in faults:
        plates["red"].line(fault, FAULT)
    if overprint:
        _overprint(plates, ground, random)
    light = np.full((*ground.shape, 3), PAPER, np.float32)
    if kind == "colour":
        patches = random.normal(size=np.array(ground.shape) // 150 + 2)
        light[ndimage.zoom(patches, 150, order=1)[: len(light), : light.shape[1]] > 0] = WOODS
    for ink, plate in plates.items():
        light *= 1 - plate.coverage()[..., None] * (1 - np.float32(INKS[ink if kind == "colour" else "black"]) / 255)
    return Sheet(_scanned(light, kind, random), contours, is_index, faults, interval)


def true_contours(ground, interval, faults):
    grid, margin = Grid(-0.5, 0.5, 1, 1, *ground.shape), int(MARGIN)
    heights = np.pad(ground[margin:-margin, margin:-margin], margin, constant_values=np.nan).astype(np.float32)
    horizon = Horizon("", grid, heights, FaultNetwork(DrawnFaults.of(grid.on_map(faults)), grid))
    lines = grid.in_cells(contour_horizon(horizon, interval, 0, Progress()))
    return lines.take(lines.lengths >= SHORTEST).resampled(1.5)


class Plate:
    """What one ink covers."""

    def __init__(self, shape):
        self.image = Image.new("L", (shape[1] * FINE, shape[0] * FINE))
        self.pen = ImageDraw.Draw(self.image)

    def line(self, xy, width):
        """Stamp discs along the line, as Pillow's own wide lines lie up to half a dot to one side."""
        for x, y in (Lines.of([xy]).resampled(0.4).xy + 0.5) * FINE:
            half = (width * FINE - 1) / 2
            self.pen.ellipse((x - half, y - half, x + half, y + half), 255)

    def text(self, words, xy, size, angle=0.0):
        font = ImageFont.load_default(size * FINE)
        side = int(font.getlength(words) + 2 * size * FINE)
        stamp = Image.new("L", (side, side))
        ImageDraw.Draw(stamp).text((side / 2, side / 2), words, 255, font, "mm")
        corner = np.rint((np.asarray(xy) + 0.5) * FINE - side / 2).astype(int).tolist()
        self.image.paste(255, corner, stamp.rotate(angle, Image.Resampling.BILINEAR))

    def coverage(self):
        return np.asarray(self.image.reduce(FINE), np.float32) / 255


def _draw_contours(plate, contours, is_index, random):
    """Break index contours for a label about every 80 mm, and dash 15 mm of one other contour in ten."""
    for number, total in enumerate(contours.lengths):
        line, gaps = np.array([number]), []
        if is_index[number]:
            words = f"{contours.heights[number]:.0f}"
            half = (0.6 * len(words) + 0.4) * MM
            for start in np.arange(0, total - 30 * MM, 80 * MM):
                tried = start + random.uniform(5 * MM, min(75 * MM, total - start - 5 * MM), 12)
                first, last = (contours.at(line.repeat(12), tried + way * half).xy for way in (-1, 1))
                best = np.hypot(*(last - first).T).argmax()  # the straightest
                across, down = (last - first)[best]
                plate.text(words, (first + last)[best] / 2, 2 * MM, -np.degrees(np.arctan(down / (across or 1e-9))))
                gaps.append((tried[best] - half, tried[best] + half))
        elif total > 20 * MM and random.random() < 0.1:
            starts = random.uniform(2 * MM, total - 18 * MM) + np.arange(0, 15 * MM, 2 * MM)
            gaps = [(start, start + 0.5 * MM) for start in starts]
        bounds = np.array([0, *np.ravel(gaps), total]).reshape(-1, 2)
        for stretch in contours.stretches(line.repeat(len(bounds)), *bounds.T):
            plate.line(stretch, THICK if is_index[number] else THIN)


def _overprint(plates, ground, random):
    """A frame, a grid, roads, streams, names, houses and a hatched field."""
    size, black = len(ground), plates["black"]
    near, far = int(MARGIN), size - 1 - int(MARGIN)
    black.line([(near, near), (far, near), (far, far), (near, far), (near, near)], THICK)
    for place in np.arange(near + random.uniform(10, 30) * MM, far - 5 * MM, 40 * MM):
        black.line([(place, near), (place + size / 80, far)], RULED)
        black.line([(near, place + size / 80), (far, place)], RULED)
    along = np.linspace(near, far, 200)
    for axis in range(max(1, size // 1000)):
        bends = sum(size / 25 / k * np.sin(k * 5 * along / size + random.uniform(0, 7)) for k in (1, 2, 4))
        road = np.column_stack([along, random.uniform(0.25, 0.75) * size + bends])
        plates["red"].line(road[:, ::-1] if axis % 2 else road, ROAD)
    for stream in _streams(ground, max(1, size // 350), random):
        plates["blue"].line(stream, STREAM)
    for number in range(max(1, size**2 // 300_000)):
        black.text(NAMES[number % len(NAMES)], random.uniform(0.12, 0.88, 2) * size, 2.6 * MM)
        x, y = random.uniform(0.1, 0.9, 2) * size * FINE
        black.pen.rectangle((x, y, x + 0.6 * MM * FINE, y + 0.6 * MM * FINE), 255)
    corner = random.uniform(0.15, 0.75, 2) * size
    for step in np.arange(0, 6 * MM, 0.8 * MM):
        black.line(corner + np.array([(step, 0), (step + 4 * MM, 4 * MM)]), RULED)


def _streams(ground, count, random):
    """Run down the slope from random places, and keep the lower part, which lies in a valley."""
    slopes = np.gradient(ndimage.gaussian_filter(ground[::4, ::4], 3))[::-1]
    xy, heading, path = random.uniform(0.1, 0.9, (count, 2)) * len(ground), np.zeros((count, 2)), []
    for _ in range(300):
        down = -np.column_stack([ndimage.map_coordinates(each, xy.T[::-1] / 4, order=1) for each in slopes])
        heading = 0.8 * heading + 0.2 * down / np.maximum(np.hypot(*down.T), 1e-12)[:, None]
        path.append(xy := xy + 2 * heading)
    for stream in np.stack(path, axis=1):
        has_stopped = np.hypot(*(stream[20:] - stream[:-20]).T) < 15
        has_stopped |= (np.abs(stream[:-20] - len(ground) / 2) > len(ground) / 2 - MARGIN).any(axis=1)
        if (stop := np.append(has_stopped, True).argmax()) > 40:
            yield stream[stop // 4 : stop]


def _scanned(light, kind, random):
    light = ndimage.gaussian_filter(light if kind == "colour" else light.mean(axis=2), BLUR, axes=(0, 1))
    pixels = np.clip(light + NOISE * random.standard_normal(light.shape, np.float32), 0, 255).astype(np.uint8)
    if kind == "1-bit":
        return np.where(pixels > 160, 255, 0).astype(np.uint8)
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=QUALITY)
    return np.asarray(Image.open(file))


class Score(NamedTuple):
    found: float  # the share of the true length that has a traced line near
    right: float  # the share of the traced length that has a true line near
    pieces: float  # traced lines for each true contour that has any
    wrong_level: float  # the share of the traced length that lies on another level than most of its line
    index_right: float  # the share of the traced length that is rightly marked as an index contour, or not


def score(sheet, lines, is_index=None):
    true, traced = sheet.contours.resampled(0.5), lines.resampled(0.5)
    found = np.isfinite(cKDTree(traced.xy).query(true.xy, distance_upper_bound=NEAR)[0]).mean()
    distance, vertex = cKDTree(true.xy).query(traced.xy, distance_upper_bound=NEAR)
    is_right = np.isfinite(distance)
    line, contour = traced.owner[is_right].astype(np.int64), true.owner[vertex[is_right]]
    pairs, counts = np.unique(line * len(true) + contour, return_counts=True)
    chief = pairs[least_in_each(pairs // len(true), -counts)]
    of_line = np.zeros(len(lines), int)
    of_line[chief // len(true)] = chief % len(true)
    wrong = np.sum(true.heights[contour] != true.heights[of_line[line]]) / len(traced.xy)
    marked = np.nan if is_index is None else np.mean(is_index[line] == sheet.is_index[contour])
    return Score(found, is_right.mean(), len(chief) / len(np.unique(chief % len(true))), wrong, marked)


def index_labels(sheet):
    """One label for each index contour, on its middle."""
    return sheet.contours.take(sheet.is_index).midpoints()


def heights_right(sheet, lines):
    """The share of the traced length, near a true contour, that has its height."""
    true, traced = sheet.contours.resampled(0.5), lines.resampled(2)
    distance, vertex = cKDTree(true.xy).query(traced.xy, distance_upper_bound=NEAR)
    return np.isclose(true.z[vertex[np.isfinite(distance)]], traced.z[np.isfinite(distance)]).mean()


def faulted_ground(size, seed):
    """A generated field as a sheet's ground, with the interval that suits it and its fault lines."""
    field = random_field(seed)
    west, south, east, north = field.extent
    pixel = min(east - west, north - south) / size
    grid = Grid(west, north, pixel, pixel, size, size)
    return field.truth(grid), field.interval, grid.in_cells(field.contour_map().faults.lines)
