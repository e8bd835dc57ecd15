"""Draws the manual's figures of method, from the example field and the Python API."""

from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..algorithms.api.maps import grid, grid_in_strips
from ..algorithms.core.grid import Zone
from ..algorithms.core.progress import Progress
from ..algorithms.core.shapes import Lines, Points
from ..algorithms.gridding.contour_map import ContourMap
from ..algorithms.gridding.pipeline import Method, Settings
from ..algorithms.synthetic import example_field
from ..test.support.maps import keep_vertices
from . import demo
from .picture import INK

PIXEL, GAP, CAPTION, FINER = 13, 12, 26, 3  # metres; then the picture's own pixels, and how finely lines are drawn
HEIGHTS = [(52, 94, 148), (104, 170, 170), (214, 222, 160), (226, 170, 100), (168, 84, 66)]
ERRORS = [(255, 252, 235), (250, 190, 110), (190, 60, 50), (70, 10, 40)]
FAULT, GREY = "#b3202c", (205, 205, 205)
TITLES = ["Smooth, the default", "Two nearest contours", "Quadrant weighted average", "Two nearest contours, smoothed"]
FIELD = example_field()
GRID, MAP = FIELD.grid(PIXEL), FIELD.contour_map()


def draw_figures():
    """Write each figure, and yield its path."""
    for name, panels in {"methods": _methods(), "mapped-ground": _mapped_ground(), "wells": _wells()}.items():
        width, height = panels[0].width + GAP, panels[0].height
        sheet = Image.new("RGB", (2 * width - GAP, height * len(panels) // 2), "white")
        for number, panel in enumerate(panels):
            sheet.paste(panel, (number % 2 * width, number // 2 * height))
        sheet.save(path := demo.FOLDER / f"{name}.png")
        yield path


def _methods():
    dems = (grid(MAP, GRID, Settings(method), progress=Progress()).heights for method in Method)
    return [_panel(title, _shaded(dem), MAP.faults.lines) for title, dem in zip(TITLES, dems)]


def _mapped_ground():
    x, y = (GRID.to_cells(MAP.contours.xy) / GRID.window.shape[::-1] - 0.5).T
    contours = keep_vertices(MAP.contours, np.hypot(x, y) < 0.4 + 0.09 * np.sin(3 * np.arctan2(y, x)))
    heights, zones = _rasters(ContourMap(contours, faults=MAP.faults), Settings(), "heights", "zones")
    filled, is_outside = _shaded(heights), (zones == Zone.EXTRAPOLATED)[..., None]
    return [
        _panel("By default", np.where(is_outside, 255, filled), MAP.faults.lines, contours),
        _panel(
            "With an extent: the pale ground is 4 in ZONES",
            np.where(is_outside, (filled + 400) / 2.6, filled),
            MAP.faults.lines,
            contours,
        ),
    ]


def _wells():
    xy = np.random.default_rng(4).uniform(FIELD.extent[:2], FIELD.extent[2:], (120, 2))
    wells = Points(xy, FIELD.height(xy))
    wells = wells.take(np.isfinite(wells.z))
    heights, error = _rasters(
        replace(MAP, contours=Lines(), points=wells), Settings(with_error=True), "heights", "error"
    )
    most = round(float(np.nanpercentile(error, 99)))
    return [
        _panel("The surface from wells and faults", _shaded(heights), MAP.faults.lines, wells=wells.xy),
        _panel(f"ERROR, from 0 (pale) to {most} m", _coloured(error / most, ERRORS), MAP.faults.lines, wells=wells.xy),
    ]


def _rasters(contour_map, settings, *names):
    strips = list(grid_in_strips(contour_map, GRID, settings, progress=Progress())[1])
    return [np.vstack([getattr(strip, name) for strip in strips]) for name in names]


def _coloured(shares, ramp):
    stops = np.linspace(0, 1, len(ramp))
    colours = np.stack([np.interp(shares, stops, channel) for channel in np.transpose(ramp)], axis=-1)
    return np.where(np.isnan(colours), GREY, colours)


def _shaded(heights):
    lowest, highest = MAP.contours.z.min() - FIELD.interval, MAP.contours.z.max() + FIELD.interval
    light = 0.9 + 0.25 * np.tanh(np.nan_to_num(np.add(*np.gradient(heights, PIXEL))) * 4)
    return _coloured((heights - lowest) / (highest - lowest), HEIGHTS) * light[..., None]


def _panel(caption, colours, faults, contours=(), wells=()):
    picture = Image.fromarray(np.clip(colours, 0, 255).astype(np.uint8))
    large = picture.resize((picture.width * FINER, picture.height * FINER), Image.Resampling.BILINEAR)
    pen = ImageDraw.Draw(large)
    for lines, colour, width in ((contours, INK, 1), (faults, FAULT, 5)):
        for xy in lines:
            pen.line(((GRID.to_cells(xy) + 0.5) * FINER).ravel().tolist(), colour, width)
    for x, y in (GRID.to_cells(np.reshape(wells, (-1, 2))) + 0.5) * FINER:
        pen.ellipse((x - 6, y - 6, x + 6, y + 6), INK)
    panel = Image.new("RGB", (picture.width, picture.height + CAPTION), "white")
    panel.paste(large.resize(picture.size, Image.Resampling.LANCZOS))
    ImageDraw.Draw(panel).text((0, picture.height + 3), caption, INK, ImageFont.load_default(15))
    return panel
