"""A cross-section as a figure, with its scales, legend and location map."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, unit
from ..core.messages import significant
from ..core.progress import Progress
from ..framework.mesh_for_screen import exaggeration
from ..framework.rock.columns import Levels, between
from ..framework.rock.cross_section import CrossSection, Trace
from ..geometry.paths import travel
from .allan_diagram import FILLS, LEFT_MARGIN, LINES, WIDTH, Look, compass
from .html import (
    FAINT,
    FONT_SIZE,
    INK,
    Axes,
    Markup,
    clear_of_earlier,
    element,
    figure,
    legend,
    padded,
    runs,
    stroke_key,
    swatch,
    text,
    text_width,
    write_figures,
    write_page,
)
from .location_map import WIDTH as MAP_WIDTH
from .location_map import LocationMap

FAULT, BELOW = "#b01e28", "#e7e4de"
RIGHT_MARGIN = 32  # screen pixels; half of the last distance on the scale may stand in it
TOP_MARGIN, LEAST_HEIGHT, MOST_HEIGHT = 52, 120, 900  # screen pixels
SHAPE = 1.6  # a section reads best this much taller than a 3D model does
OVERSHOOT = 16  # screen pixels that a fault is drawn on past its last cutoff
END_LABEL = 56  # screen pixels that the name of each end takes
NUDGES = np.array(sorted(range(-32, 33, 2), key=abs))  # screen pixels that a well's name may move to find room
SMALL = 10  # the size of the names of faults and wells


class Tops(NamedTuple):
    """Well tops, in ground coordinates."""

    xyz: Floats
    wells: np.ndarray  # names; "" where there is none
    horizons: np.ndarray  # numbers in the stack; -1 where it is not known


@dataclass(frozen=True)
class Style:
    """What all the sections of a report share."""

    look: Look
    z_scale: float  # what the user's values were multiplied by
    z_unit: str
    z_factor: float | None
    tops: Tops
    reach: float | None  # on the ground, for the tops; by default a twentieth of each section's length


def write_sections(
    path: Path, sections: Sequence[CrossSection], names: Sequence[str], style: Style, progress: Progress
) -> list[int]:
    """Write a page of figures, or one SVG file. Return how many tops each figure shows."""
    where, figures, shown = LocationMap(style.look.stack, style.look.from_top[0], style.look.unit), [], []
    for number, (section, name) in enumerate(zip(sections, names)):
        progress.reach(number / len(sections))
        drawing = _Figure(section, name, style)
        figures.append(drawing.draw(where))
        shown.append(len(drawing.near[1]))
    if path.suffix.lower() == ".svg":
        write_figures(path, WIDTH, figures)
    else:
        spaced = (element("section", each, style="margin-top:2rem;break-inside:avoid") for each, _ in figures)
        write_page(path, "Cross-sections" if len(figures) > 1 else "Cross-section", *spaced)
    return shown


@dataclass(frozen=True)
class _Figure:
    section: CrossSection
    name: str
    style: Style

    @cached_property
    def near(self) -> tuple[Tops, Floats, Floats]:
        """The tops within reach, and how far along the line and off it each lies."""
        tops, reach = self.style.tops, self.style.reach
        reach = travel(self.section.line)[-1] / 20 if reach is None else reach
        which, along, off = self.section.projected(tops.xyz[:, :2], reach + 1e-6)
        return Tops._make(values[which] for values in tops), along, off

    @cached_property
    def axes(self) -> Axes:
        """The plot, with heights in the map's unit. It is as exaggerated as asked, even if that makes it narrow."""
        z = np.concatenate([*(trace.z for trace in self.section.traces), self.near[0].xyz[:, 2]])
        length, width = float(travel(self.section.line)[-1]), WIDTH - LEFT_MARGIN - RIGHT_MARGIN
        lowest, highest = padded(z, 0.14, 1e-3 * length)
        factor = self.style.z_factor or exaggeration(SHAPE * length, highest - lowest)
        scale = min(width / length, MOST_HEIGHT / factor / (highest - lowest))
        spare = max(LEAST_HEIGHT / scale / factor - (highest - lowest), 0) / 2
        lowest, highest = lowest - spare, highest + spare
        height = round((highest - lowest) * scale * factor, 1)
        return Axes(
            LEFT_MARGIN, TOP_MARGIN + self._headroom, round(length * scale, 1), height, (0, length), (lowest, highest)
        )

    @cached_property
    def _headroom(self) -> float:
        return round(max((0.72 * SMALL / FONT_SIZE * text_width(name) for name, _ in self._wells), default=0))

    def draw(self, where: LocationMap) -> tuple[Markup, float]:
        """Return the figure and its height."""
        axes, style, look, line = self.axes, self.style, self.style.look, self.section.line
        factor = (axes.height / np.ptp(axes.y_range)) / (axes.width / np.ptp(axes.x_range))
        is_letter = len(self.name) <= 2
        ends = (self.name, self.name + "\N{PRIME}") if is_letter else ("start", "end")
        title = "Section {}–{}".format(*ends) if is_letter else self.name
        # The scale shows the user's own values.
        values = axes.y_range[0] / abs(style.z_scale), axes.y_range[1] / abs(style.z_scale)
        quantity = ("Depth" if style.z_scale < 0 else "Height") + f" ({style.z_unit})" * bool(style.z_unit)
        frame = Axes(axes.left, axes.top, axes.width, axes.height, axes.x_range, values).frame(
            quantity, look.titled("Distance along the section"), -1 if style.z_scale < 0 else 1
        )
        keys, keys_end = legend(self._keys(), LEFT_MARGIN, axes.bottom + 56, WIDTH - LEFT_MARGIN - MAP_WIDTH - 30)
        plan, map_end = where.draw(line, ends, self.near[0].xyz[:, :2], WIDTH - RIGHT_MARGIN, axes.bottom + 54)
        ways = (compass(line[0] - line[1]), compass(line[-1] - line[-2]))
        height = round(max(keys_end, map_end)) + 6
        return figure(
            title,
            WIDTH,
            height,
            text(title, LEFT_MARGIN, 18, font_size=16, font_weight="bold"),
            text(f"Vertical exaggeration ×{significant(factor, 3):g}", WIDTH - RIGHT_MARGIN, 18, "end", fill=FAINT),
            text(f"{ends[0]} ({ways[0]})" if is_letter else ways[0], axes.left, axes.top - 8, font_weight="bold"),
            text(
                f"({ways[1]}) {ends[1]}" if is_letter else ways[1], axes.right, axes.top - 8, "end", font_weight="bold"
            ),
            *self._units(),
            *frame,
            *self._bends(),
            *self._horizons(),
            *self._faults(),
            *self._well_marks(),
            *keys,
            plan,
        ), height

    def _units(self) -> list[Markup]:
        look, axes, distance = self.style.look, self.axes, self.section.distance
        levels = [self.section.levels[horizon] for horizon in look.from_top]
        bottom = np.full(len(distance), axes.y_range[0])
        fills, parts = [*(look.colour(horizon, FILLS) for horizon in look.from_top[:-1]), BELOW], []
        for (top, base), fill in zip(pairwise([*levels, Levels(bottom, bottom, bottom, *levels[0][3:])]), fills):
            steps = []
            for _, roof, floor in between(top, base):
                is_rock = np.convolve(roof > floor, np.ones(3))[1:-1] > 0  # a wedge ends at the next station
                for run in runs(is_rock & ~np.isnan(roof + floor)):
                    there, back = np.maximum(roof, floor)[run], floor[run][::-1]
                    steps.append(f"M{axes.steps(distance[run], there)} {axes.steps(distance[run][::-1], back)}z")
            parts.append(element("path", d="".join(steps), fill=fill))
        return parts[::-1]

    def _bends(self) -> list[Markup]:
        """Mark where the line turns, unless it does so all along."""
        x, axes = self.axes.x(travel(self.section.line)[1:-1]), self.axes
        if not 0 < len(x) < axes.width / 40:
            return []
        steps = "".join(f"M{each} {axes.top}V{axes.bottom}" for each in x)
        return [element("path", d=steps, stroke=FAINT, stroke_width=0.7, stroke_dasharray="2 4")]

    def _horizons(self) -> list[Markup]:
        return [
            element(
                "path",
                d=f"M{self.axes.steps(trace.distance, trace.z)}",
                fill="none",
                stroke=self.style.look.colour(trace.horizon, LINES),
                stroke_width=1.6,
            )
            for trace in self.section.traces
            if trace.horizon >= 0
        ]

    def _faults(self) -> list[Markup]:
        """Draw the faults, each a little way on past its ends, with the names that there is room for."""
        axes, strokes, names, boxes = self.axes, [], [], []
        named = {fault.name for horizon in self.style.look.stack.horizons for fault in horizon.network.faults}
        for trace in sorted((each for each in self.section.traces if each.horizon < 0), key=_height, reverse=True):
            pixels = np.column_stack([axes.x(trace.distance), axes.y(trace.z)])
            course = np.diff(pixels, axis=0)
            # The steep stretches set the direction, as a scarp with little throw may lie flat.
            beyond = min(OVERSHOOT, travel(pixels)[-1] / 2) * unit(np.abs(unit(course)[:, 1]) ** 4 @ course)
            tips = np.clip([pixels[0] - beyond, pixels[-1] + beyond], (axes.left, axes.top), (axes.right, axes.bottom))
            steps = " ".join(map(str, np.vstack([tips[0], pixels, tips[1]]).round(1).ravel().tolist()))
            strokes.append(element("path", element("title", trace.name), d=f"M{steps}"))
            if trace.name in named:
                name, box = self._fault_name(trace.name, tips)
                names.append(name)
                boxes.append(box)
        return [
            element("g", *strokes, fill="none", stroke=FAULT, stroke_width=1.5, stroke_linecap="round"),
            element("g", *compress(names, clear_of_earlier(np.array(boxes))), fill=FAULT, font_size=SMALL),
        ]

    def _fault_name(self, name: str, tips: Floats) -> tuple[Markup, list[float]]:
        """Set a short name over a fault, and a long one upright at the end that has more room. Also return its box."""
        axes, span = self.axes, text_width(name) * SMALL / FONT_SIZE + 6
        (x, y), (low_x, low_y) = tips[np.argsort(tips[:, 1])].tolist()
        if span < 4 * SMALL:
            x, y = min(max(x, axes.left + span / 2), axes.right - span / 2), max(y - 4, axes.top + SMALL)
            return text(name, x, y, "middle"), [x - span / 2, y - SMALL, x + span / 2, y]
        x, y = (
            (x, max(y, axes.top + span))
            if y - axes.top > axes.bottom - low_y
            else (low_x, min(low_y + span, axes.bottom))
        )
        turned = text(name, span / 2, SMALL / 3, "middle", transform=f"translate({x:.1f} {y:.1f}) rotate(-90)")
        return turned, [x - SMALL / 2, y - span, x + SMALL / 2, y]

    @cached_property
    def _wells(self) -> list[tuple[str, np.ndarray]]:
        """Each well's label and its tops from the highest down, the nearest well first."""
        found: dict[object, list[int]] = {}
        tops, _, off = self.near
        for top in np.argsort(-tops.xyz[:, 2], kind="stable").tolist():
            found.setdefault(tops.wells[top] or tuple(tops.xyz[top, :2]), []).append(top)
        in_unit = f" {self.style.look.unit}".rstrip()
        return [
            (f"{name} ({off[own].min():,.0f}{in_unit} off)" if isinstance(name, str) else "", np.array(own))
            for name, own in sorted(found.items(), key=lambda entry: off[entry[1]].min())
        ]

    def _well_marks(self) -> list[Markup]:
        (tops, along, _), axes, look = self.near, self.axes, self.style.look
        x, y = axes.x(along), axes.y(tops.xyz[:, 2])
        heads = np.array([x[own[0]] for _, own in self._wells])
        parts = []
        for (name, own), head, at in zip(self._wells, heads, self._places_of_names(heads).tolist()):
            course = " ".join(map(str, np.column_stack([x[own], y[own]]).ravel().tolist()))
            steps = f"M{head} {axes.top} {course}" if name else f"M{course}"
            if not np.isnan(at):
                is_clear = axes.left + END_LABEL < at < axes.right - END_LABEL  # the ends have their own labels
                rise, way = axes.top - (10 if is_clear else 22), "start" if at < axes.right - self._headroom else "end"
                turn = f"rotate({-45 if way == 'start' else 45} {at} {rise})"
                parts.append(text(name, at, rise, way, font_size=SMALL, transform=turn))
                steps += f"M{head} {axes.top}L{at} {rise + 2}" * is_clear
            parts.append(element("path", element("title", name), d=steps, fill="none", stroke=INK, stroke_width=0.6))
        colours = [look.colour(horizon, LINES) if horizon >= 0 else INK for horizon in tops.horizons]
        return parts + list(map(_dot, x, y, colours))

    def _places_of_names(self, heads: Floats) -> Floats:
        """Return the free place nearest to each well's head, for its name; NaN if there is none, or no name."""
        places, taken = np.full(len(heads), np.nan), np.empty(0)
        for well in (well for well, (name, _) in enumerate(self._wells) if name):
            tried = (heads[well] + NUDGES).round(1)
            if len(free := tried[(np.abs(tried[:, None] - taken) >= 1.5 * SMALL).all(axis=1)]):
                places[well], taken = free[0], np.append(taken, free[0])
        return places

    def _keys(self) -> list[list[tuple[Markup, str]]]:
        look = self.style.look
        names = [look.stack.horizons[horizon].name for horizon in look.from_top]
        lines = [(stroke_key(look.colour(horizon, LINES)), name) for horizon, name in zip(look.from_top, names)]
        fills = [swatch(look.colour(horizon, FILLS)) for horizon in look.from_top]
        units = [
            *zip(fills, (f"{top} to {base}" for top, base in pairwise(names))),
            (swatch(BELOW), f"below {names[-1]}"),
        ]
        others = [
            (any(trace.horizon < 0 for trace in self.section.traces), stroke_key(FAULT), "fault"),
            (self._wells, _dot(12, 6, INK), "well top, projected onto the section"),
            (self._bends(), stroke_key(FAINT, stroke_dasharray="2 4"), "bend in the section"),
        ]
        return [lines, units, [(symbol, name) for is_there, symbol, name in others if is_there]]


def _height(trace: Trace) -> float:
    return float(np.ptp(trace.z))


def _dot(x: float, y: float, colour: str) -> Markup:
    return element("circle", cx=x, cy=y, r=3.2, fill=colour, stroke="white")
