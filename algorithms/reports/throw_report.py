"""The page that shows each fault's throw."""

from __future__ import annotations

from itertools import compress
from pathlib import Path

import numpy as np

from ..core.arrays import Floats
from ..core.messages import counted, natural_order
from ..core.progress import Progress
from ..framework.fault_matching import Stack
from ..framework.juxtaposition import contact_areas, unit_names
from ..framework.throw import FaultThrow, sign_changes
from ..geometry.paths import evenly
from .allan_diagram import ALARM, LEFT_MARGIN, WIDTH, Look, ThrowFigure, side_names
from .html import (
    FAINT,
    FONT_SIZE,
    INK,
    Markup,
    clear_of_earlier,
    element,
    figure,
    table,
    text,
    text_width,
    ticks,
    write_page,
)

MOST_DRAWN = 300  # faults, those of greatest throw; a browser struggles with many more figures
MAP_VERTICES = 120  # of each fault
MAP_WIDTH, MAP_HEIGHT, MAP_MARGIN = 600, 380, 28  # screen pixels


def write_report(
    path: Path, stack: Stack, faults: list[FaultThrow], unit: str, progress: Progress, *, is_depth: bool = False
) -> None:
    """Write a summary and a map, then each fault's figure and contact areas."""
    look = Look(stack, _from_top(faults), unit, is_depth)
    by_throw = sorted(faults, key=lambda fault: -abs(fault.peak[1].steady_throw[fault.peak[0]]))
    drawn, sections = sorted(by_throw[:MOST_DRAWN], key=lambda fault: natural_order(fault.label)), []
    for number, fault in enumerate(drawn):
        progress.reach(number / len(drawn))
        sections.append(_section(look, fault, f"fault-{number}"))
    names = ", ".join(stack.horizons[horizon].name for horizon in look.from_top)
    summary = f"{counted(len({fault.fault for fault in faults}), 'fault')} on {names}."
    if len(drawn) < len(faults):
        summary += f" The {MOST_DRAWN} of greatest throw are shown; the point layer holds all."
    write_page(
        path,
        "Fault throw",
        element("p", summary, class_="note"),
        _summary(look, drawn),
        _map(look, by_throw[:MOST_DRAWN]),
        element(
            "p",
            "An Allan diagram shows the fault face on, with the line where each horizon meets it on either side. A "
            "plain colour is a unit against itself, and stripes are two units against each other.",
            class_="note",
        ),
        *sections,
    )


def _from_top(faults: list[FaultThrow]) -> list[int]:
    """Order the horizons as the fault that cuts most has them, and any others after."""
    fullest_first = sorted(faults, key=lambda fault: -len(fault.profiles))
    return list(dict.fromkeys(profile.horizon for fault in fullest_first for profile in fault.profiles))


def _summary(look: Look, faults: list[FaultThrow]) -> Markup:
    rows = []
    for number, fault in enumerate(faults):
        rib, profile = fault.peak
        # Each dip counts by its throw, as the dip of a small scarp is mostly noise.
        dips = np.ma.masked_invalid(np.column_stack([each.dip for each in fault.profiles]) + 0 * fault.throws)
        dip = np.ma.average(dips, weights=np.nan_to_num(np.abs(fault.throws)) + 1e-12) if dips.count() else None
        rows.append(
            (
                element("a", fault.label, href=f"#fault-{number}"),
                f"{np.ptp(fault.along[~np.isnan(fault.throws).all(axis=1)]):,.0f}",
                f"{abs(profile.steady_throw[rib]):,.1f}",
                look.stack.horizons[profile.horizon].name,
                side_names(fault)[int(profile.steady_throw[rib] > 0)] if profile.steady_throw[rib] else "",
                "" if dip is None else f"{dip:.0f}°",
                element("span", "changes sign", style=f"color:{ALARM}") if fault.changes_sign else "",
            )
        )
    heads = ["Fault", look.titled("Length"), look.titled("Greatest throw"), "On", "Down to", "Mean dip", ""]
    return table(heads, rows, numeric=[1, 2, 5])


def _section(look: Look, fault: FaultThrow, key: str) -> Markup:
    parts = [ThrowFigure(look, fault, key).draw()]
    if changes := sign_changes(look.stack, fault):
        parts.append(element("p", f"The throw changes sign: {'; '.join(changes)}.", style=f"color:{ALARM}"))
    if len(fault.profiles) > 1:
        parts.append(_contacts(look, fault))
    return element("section", *parts, id=key, style="margin-top:3rem;break-inside:avoid")


def _contacts(look: Look, fault: FaultThrow) -> Markup:
    names, areas, (left, right) = unit_names(look.stack, fault), contact_areas(fault), side_names(fault)
    rows, columns = (np.flatnonzero((areas >= 0.5).any(axis=axis)).tolist() for axis in (1, 0))

    def cell(row: int, column: int) -> Markup:
        area = f"{areas[row, column]:,.0f}" if areas[row, column] >= 0.5 else "–"
        return element("b" if row == column and areas[row, column] >= 0.5 else "span", area)

    heads = ["", *(names[column] for column in columns)]
    body = [(names[row], *(cell(row, column) for column in columns)) for row in rows]
    caption = f"{look.titled('Contact area', '²')} of units on the {left} side (rows) with the {right} side (columns)"
    contacts = table(heads, body, numeric=range(1, len(heads)))
    return element(
        "div", element("p", caption, class_="note"), contacts, style=f"font-size:13px;margin-left:{LEFT_MARGIN}px"
    )


def _map(look: Look, faults: list[FaultThrow]) -> Markup:
    """Draw each fault on its horizon of greatest throw, north up."""
    places = np.vstack([fault.peak[1].xy[~np.isnan(fault.peak[1].throw)] for fault in faults]) * (1, -1)
    size = np.ptp(places, axis=0)
    scale = 1 / max(size[0] / MAP_WIDTH, size[1] / MAP_HEIGHT, 1e-9)
    corner = places.min(axis=0) - np.array([(WIDTH - size[0] * scale) / 2, MAP_MARGIN]) / scale
    strokes, names, boxes = zip(*(_on_map(fault, (fault.peak[1].xy * (1, -1) - corner) * scale) for fault in faults))
    bar, bottom = ticks(0, MAP_WIDTH / scale, 8)[1], round(size[1] * scale) + 2 * MAP_MARGIN
    caption = f"{bar:,g} {look.unit}".strip() + ". North is up; ticks are on the lower side."
    return figure(
        "Map of the faults",
        WIDTH,
        bottom + 12,
        element("g", *strokes, fill="none", stroke_width=1.5),
        element(
            "g",
            *compress(names, clear_of_earlier(np.array(boxes))),
            font_weight="bold",
            stroke="white",
            stroke_width=3,
            paint_order="stroke",
        ),
        element("path", d=f"M1 {bottom}v4h{bar * scale:.1f}v-4", fill="none", stroke=FAINT),
        text(caption, bar * scale + 10, bottom + 5, fill=FAINT),
    )


def _on_map(fault: FaultThrow, pixels: Floats) -> tuple[Markup, Markup, list[float]]:
    """Return a fault's line, with three ticks on its lower side, its name on the other, and the name's box."""
    profile = fault.peak[1]
    ribs = np.flatnonzero(~np.isnan(profile.throw))
    marked = ribs[len(ribs) * np.arange(1, 4) // 4]
    downwards = np.where(profile.throw[marked, None] < 0, -1, 1) * profile.leftwards[marked] * (-1, 1)
    steps = "M" + " ".join(map(str, evenly(pixels[ribs], MAP_VERTICES).round(1).ravel().tolist()))
    steps += "".join(f"M{x:.1f} {y:.1f}l{u:.1f} {v:.1f}" for x, y, u, v in np.hstack([pixels[marked], 6 * downwards]))
    x, y = pixels[marked[1]] - (7, 12) * downwards[1]
    width = text_width(fault.label) + 6
    left = x - width * (downwards[1, 0] > 0)
    return (
        element("path", element("title", fault.label), d=steps, stroke=ALARM if fault.changes_sign else INK),
        text(fault.label, x, y + 4, "end" if downwards[1, 0] > 0 else "start"),
        [left, y, left + width, y + FONT_SIZE],
    )
