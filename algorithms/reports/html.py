"""Pages, tables and SVG charts, in which users' text stays text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from unicodedata import east_asian_width

import numpy as np

from ..core.arrays import Floats, Mask
from ..core.messages import round_step

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #26323c; background: white; max-width: 56rem; margin: 2rem auto;
  padding: 0 1rem }
h1 { font-size: 1.6rem; margin-bottom: .3rem } h2 { font-size: 1.15rem; margin: 2rem 0 .5rem }
table { border-collapse: collapse; margin: .8rem 0 }
th, td { text-align: left; vertical-align: top; padding: .3rem 1.2rem .3rem 0; border-bottom: 1px solid #dde2e6 }
th { border-bottom-color: #26323c } .number { text-align: right; font-variant-numeric: tabular-nums }
.beside { display: flex; flex-wrap: wrap; align-items: flex-start; gap: 1.5rem }
.tight { white-space: nowrap } .note { color: #5d6b76 } svg { max-width: 100%; height: auto }
"""

INK, FAINT = "#26323c", "#5d6b76"
FONT_SIZE, LINE_HEIGHT = 12, 20
BATCH, UNSEEN = 8, 0.2  # places and pixels; they trade the size of a page against the smoothness of its curves
LETTER_WIDTH = 0.56 * FONT_SIZE  # about the mean, for laying out names


class Markup(str):
    """Text that is already HTML."""

    __slots__ = ()


def element(name: str, *children: object, **attributes: object) -> Markup:
    """Write an HTML or SVG element. In an attribute's name, `class_` stands for class and `_` for a hyphen."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"' for key, value in attributes.items()
    )
    return Markup(f"<{name}{written}>{_joined(children)}</{name}>")


def table(heads: Sequence[str], rows: Iterable[Sequence[object]], numeric: Sequence[int] = ()) -> Markup:
    """Write a table, with the columns numbered in `numeric` set flush right."""

    def row(cell: str, values: Sequence[object]) -> Markup:
        styles = ({"class_": "number"} if column in numeric else {} for column in range(len(values)))
        return element("tr", *(element(cell, value, **style) for value, style in zip(values, styles, strict=True)))

    return element("table", row("th", heads), *(row("td", values) for values in rows))


def write_page(path: Path, title: str, *parts: object) -> None:
    """Write a page that needs no other file, with the title as its heading."""
    head = Markup('<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">')
    page = element(
        "html",
        element("head", head, element("title", title), element("style", Markup(STYLE))),
        element("body", element("h1", title), *parts),
        lang="en",
    )
    path.write_text(f"<!DOCTYPE html>\n{page}\n", encoding="utf-8")


def write_figures(path: Path, width: float, figures: Sequence[tuple[Markup, float]]) -> None:
    """Write figures, each with its height, one under another as an SVG file."""
    tops = np.cumsum([0, *(height for _, height in figures)]).tolist()
    # Not every program draws one SVG inside another.
    groups = (Markup(f"<g{each.removeprefix('<svg').removesuffix('</svg>')}</g>") for each, _ in figures)
    placed = (element("g", each, transform=f"translate(0 {top})") for each, top in zip(groups, tops))
    size = {"width": width, "height": tops[-1], "viewBox": f"0 0 {width} {tops[-1]}"}
    path.write_text(element("svg", *placed, xmlns="http://www.w3.org/2000/svg", **size) + "\n", encoding="utf-8")


def _joined(parts: Iterable[object]) -> str:
    return "".join(part if isinstance(part, Markup) else escape(str(part), quote=False) for part in parts)


@dataclass(frozen=True)
class Axes:
    """A rectangle of a figure, in screen pixels, and the values at its left, right, bottom and top edges."""

    left: float
    top: float
    width: float
    height: float
    x_range: tuple[float, float]
    y_range: tuple[float, float]

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    def x(self, values: Floats | float) -> Floats:
        """Convert values to pixels from the figure's left edge."""
        return np.asarray(np.interp(values, self.x_range, (self.left, self.right)).round(1))

    def y(self, values: Floats | float) -> Floats:
        """Convert values to pixels from the figure's top edge."""
        return np.asarray(np.interp(values, self.y_range, (self.bottom, self.top)).round(1))

    def line(self, x: Floats, y: Floats, colour: str, width: float = 1.6, **style: object) -> Markup:
        """Draw a line that breaks where `y` is NaN."""
        steps = "".join(f"M{self._pixels(x[run], y[run])}" for run in runs(~np.isnan(y)))
        return element("path", d=steps, fill="none", stroke=colour, stroke_width=width, **style)

    def steps(self, x: Floats, y: Floats) -> str:
        """Write the places of any line for a path, without those that are within a pixel of both their neighbours."""
        pixels = np.column_stack([self.x(x), self.y(y)])
        is_far = np.abs(np.diff(pixels, axis=0)).max(axis=1, initial=0) > 1
        is_kept = np.append(True, is_far | np.diff(pixels // 1, axis=0).any(axis=1)) | np.append(is_far, True)
        return " ".join(map(str, pixels[is_kept].ravel().tolist()))

    def band(self, x: Floats, upper: Floats, lower: Floats, fill: str) -> Markup:
        """Fill between two lines, where both are known."""
        steps = "".join(
            f"M{self._pixels(x[run], upper[run])} {self._pixels(x[run][::-1], lower[run][::-1])}z"
            for run in runs(~np.isnan(upper + lower))
        )
        return element("path", d=steps, fill=fill)

    def frame(self, y_title: str, x_title: str = "", y_sign: int = 1) -> list[Markup]:
        """Draw the border, rules and scales. With no `x_title`, the chart shares the scale of the one below.

        With no `y_title`, it shares that of the one to its left.
        """
        x_ticks, y_ticks = ticks(*self.x_range, self.width / 70), ticks(*self.y_range, self.height / 26)
        marks = [f"M{x} {self.bottom}v4" for x in self.x(x_ticks)] + [f"M{self.left} {y}h-4" for y in self.y(y_ticks)]
        rules = "".join(f"M{self.left} {y}H{self.right}" for y in self.y(y_ticks))
        parts = [
            element("path", d=rules, stroke=INK, stroke_opacity=0.1),
            element(
                "path",
                d=f"M{self.left} {self.top}H{self.right}V{self.bottom}H{self.left}z{''.join(marks)}",
                fill="none",
                stroke=FAINT,
            ),
        ]
        if y_title:
            parts += [text(_tick(y_sign * tick), self.left - 8, float(self.y(tick)) + 4, "end") for tick in y_ticks]
            parts.append(text(y_title, -(self.top + self.bottom) / 2, 14, "middle", transform="rotate(-90)"))
        if x_title:
            parts += [text(_tick(tick), float(self.x(tick)), self.bottom + 18, "middle") for tick in x_ticks]
            parts.append(text(x_title, (self.left + self.right) / 2, self.bottom + 36, "middle"))
        return parts

    def _pixels(self, x: Floats, y: Floats) -> str:
        """Write a path's places, with only the first, last and extremes of those that crowd two pixels' width."""
        x, y = self.x(x), self.y(y)
        is_first = np.diff(x // 2, prepend=-1) != 0
        starts, column = np.flatnonzero(is_first), np.cumsum(is_first) - 1
        order = np.lexsort((y, column))
        kept = np.unique(np.concatenate([[0, len(x) - 1], order[starts], order[np.roll(is_first, -1)]]))
        return " ".join(map(str, _straightened(x[kept], y[kept]).ravel().tolist()))


def _straightened(x: Floats, y: Floats) -> Floats:
    """Drop the inner places of each batch that is straight to the eye. `x` runs one way."""
    number, reach = np.arange(len(x)), np.abs(x - x[0])
    is_end = (number % BATCH == 0) | (number == len(x) - 1)
    is_bent = np.abs(y - np.interp(reach, reach[is_end], y[is_end])) > UNSEEN
    return np.column_stack([x, y])[is_end | (np.bincount(number // BATCH, is_bent) > 0)[number // BATCH]]


def figure(label: str, width: float, height: float, *parts: Markup) -> Markup:
    """Wrap the parts of a figure, on white."""
    return element(
        "svg",
        element("rect", width=width, height=height, fill="white"),
        *parts,
        viewBox=f"0 0 {width} {height}",
        width=width,
        font_family="Helvetica, Arial, sans-serif",
        font_size=FONT_SIZE,
        fill=INK,
        stroke_linejoin="round",
        role="img",
        aria_label=label,
    )


def text(words: str, x: float, y: float, anchor: str = "start", **style: object) -> Markup:
    """Write words with their baseline at a place."""
    return element("text", words, x=round(x, 1), y=round(y, 1), text_anchor=anchor, **style)


def legend(rows: list[list[tuple[Markup, str]]], left: float, top: float, width: float) -> tuple[list[Markup], float]:
    """Set rows of symbols, 24 wide and 12 high, with their names, wrapping long rows. Also return the bottom."""
    parts = []
    for row in rows:
        x = left
        for symbol, name in row:
            span = 46 + text_width(name)
            if x > left and x + span > left + width:
                x, top = left, top + LINE_HEIGHT
            parts.append(element("g", symbol, text(name, 30, 10), transform=f"translate({x:.0f} {top:.0f})"))
            x += span
        top += LINE_HEIGHT
    return parts, top


def stroke_key(colour: str, **style: object) -> Markup:
    """Draw a line for a legend."""
    return element("path", d="M0 6h24", stroke=colour, stroke_width=2, **style)


def swatch(fill: str) -> Markup:
    """Draw a fill for a legend."""
    return element("rect", width=24, height=12, fill=fill, stroke=FAINT, stroke_width=0.5)


def clear_of_earlier(boxes: Floats) -> Mask:
    """Choose, in order, the boxes that overlap none already chosen."""
    is_chosen = np.zeros(len(boxes), bool)
    for number, box in enumerate(boxes):
        chosen = boxes[is_chosen]
        is_chosen[number] = not np.all((chosen[:, :2] < box[2:]) & (chosen[:, 2:] > box[:2]), axis=1).any()
    return is_chosen


def text_width(words: str) -> float:
    """Estimate how many pixels some words take."""
    return LETTER_WIDTH * sum(1.8 if east_asian_width(letter) in "WF" else 1 for letter in words)


def ticks(least: float, greatest: float, most: float) -> Floats:
    """Return round values in a range, no more than `most` steps across it."""
    step = round_step(greatest - least, most)
    return np.arange(np.ceil(least / step), np.floor(greatest / step) + 1) * step


def padded(values: Floats, share: float, least: float = 0.5) -> tuple[float, float]:
    """Return the range of some values, with a margin each way."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    margin = max(share * (high - low), (least - (high - low)) / 2)
    return low - margin, high + margin


def runs(is_in: Mask) -> list[slice]:
    """Return each unbroken stretch of a mask."""
    return [slice(*ends) for ends in np.flatnonzero(np.diff(is_in, prepend=False, append=False)).reshape(-1, 2)]


def _tick(value: float) -> str:
    return f"{round(value, 9) + 0:,.10g}".replace("-", "−")
