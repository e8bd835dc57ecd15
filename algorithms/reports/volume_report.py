"""The page that shows area and volume against depth, and each block's or area's share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ..core.arrays import Floats
from ..core.messages import round_step
from ..framework.rock.volumes import Curve
from .allan_diagram import ALARM, FILLS, LINES, WIDTH
from .html import FAINT, Axes, Markup, element, figure, table, text, write_page

MOST_ROWS = 200  # the greatest; the layer holds all
TABLED_LEVELS = 25  # at most
HEIGHT, LEFT_MARGIN, GUTTER = 400, 72, 28  # screen pixels
MULTIPLES = ["", "thousand ", "million ", "billion "]


def write_volume_report(
    path: Path,
    facts: Sequence[tuple[str, str]],
    curve: Curve,
    heads: Mapping[str, str],
    columns: Mapping[str, np.ndarray],
    warnings: Sequence[str],
    *,
    is_depth: bool,
) -> None:
    """Write the page. `heads` has a title for each column and for "level"; the curve's levels are the user's own."""
    order = np.argsort(-np.nan_to_num(columns["volume"]), kind="stable")
    rows = zip(*(map(_cell, values[order[:MOST_ROWS]].tolist()) for values in columns.values()))
    more = [f"These are the greatest {MOST_ROWS} of {len(order):,}. The layer holds all."] * (len(order) > MOST_ROWS)
    has_rock = len(curve.levels) > 1
    write_page(
        path,
        "Volume and tonnage",
        element("table", *(element("tr", element("th", name), element("td", value)) for name, value in facts)),
        *(element("p", warning, style=f"color:{ALARM}") for warning in warnings),
        *([_charts(curve, heads, -1 if is_depth else 1)] if has_rock else []),
        table([heads[name] for name in columns], rows, numeric=range(1, len(columns))),
        *(element("p", note, class_="note") for note in more),
        *([element("h2", "Above each level"), _level_table(curve, heads)] if has_rock else []),
    )


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return "" if np.isnan(value) else f"{value:,.{0 if abs(value) >= 1000 or not value else 2}f}".replace("-", "−")


def _charts(curve: Curve, heads: Mapping[str, str], sign: int) -> Markup:
    heights, width, parts = sign * curve.levels, (WIDTH - LEFT_MARGIN - 2 * GUTTER) / 2, []
    for number, (name, values) in enumerate((("area", curve.area), ("volume", curve.volume))):
        power = int(np.clip(np.log10(max(float(values.max()), 1) / 2) // 3, 0, len(MULTIPLES) - 1))
        scaled, title = values / 1000**power, heads[name]
        title = title.replace("(", f"({MULTIPLES[power]}") if "(" in title else f"{title} {MULTIPLES[power]}"
        span = (0, 1.05 * float(scaled.max()) or 1), (float(heights[0]), float(heights[-1]))
        axes = Axes(LEFT_MARGIN + number * (width + GUTTER), 28, width, HEIGHT, *span)
        steps = axes.steps(scaled, heights)
        parts += [
            element("path", d=f"M{axes.left} {axes.bottom} {steps} {axes.left} {axes.top}z", fill=FILLS[number]),
            *axes.frame("" if number else heads["level"], title, sign),
            element("path", d=f"M{steps}", fill="none", stroke=LINES[number], stroke_width=2),
            text(f"{name.capitalize()} above each level", axes.left, 20, font_weight="bold"),
            text(_cell(float(values[0])) + " in all", axes.right, 20, "end", fill=FAINT),
        ]
    return figure("Area and volume against depth", WIDTH, HEIGHT + 74, *parts)


def _level_table(curve: Curve, heads: Mapping[str, str]) -> Markup:
    """Table the round levels, and the lowest."""
    steps: Floats = curve.levels / round_step(float(np.ptp(curve.levels)), TABLED_LEVELS)
    is_tabled = np.abs(steps - steps.round()) < 1e-6
    is_tabled[0] = True
    levels, area, volume = (values[is_tabled][::-1].tolist() for values in curve)
    rows = zip(
        (f"{round(level, 6) + 0:,.10g}".replace("-", "−") for level in levels), map(_cell, area), map(_cell, volume)
    )
    return table([heads["level"], heads["area"], heads["volume"]], rows, numeric=range(3))
