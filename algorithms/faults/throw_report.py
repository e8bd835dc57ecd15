"""The page that shows each fault's throw."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from ..errors import counted
from ..formats.charts import FAINT, INK, figure, text, ticks
from ..formats.html import Markup, element, table, write_page
from ..geometry.paths import evenly
from ..progress import Progress
from .juxtaposition import contact_areas, unit_names
from .matching import Stack
from .throw import FaultThrow, sign_changes
from .throw_figure import ALARM, Look, ThrowFigure, side_names

MOST_DRAWN = 300  # faults, those of greatest throw; a browser struggles with many more figures
MOST_NAMED = 40  # on the map
MAP_WIDTH, MAP_HEIGHT, MAP_MARGIN = 520, 380, 28  # screen pixels


def write_report(
    path: Path, stack: Stack, faults: list[FaultThrow], unit: str, progress: Progress, *, is_depth: bool = False
) -> None:
    """Write a summary and a map, then each fault's figure and contact areas."""
    look = Look(stack, _from_top(faults), unit, is_depth)
    by_throw = sorted(faults, key=lambda fault: -np.nanmax(np.abs(fault.throws)))
    drawn, sections = sorted(by_throw[:MOST_DRAWN], key=_natural_order), []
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


def _natural_order(fault: FaultThrow) -> list[str]:
    """Put F2 before F10."""
    return [piece.zfill(12) if piece.isdigit() else piece for piece in re.split(r"(\d+)", fault.label.casefold())]


def _summary(look: Look, faults: list[FaultThrow]) -> Markup:
    rows = []
    for number, fault in enumerate(faults):
        rib, profile = fault.peak
        # Each dip counts by its throw, as the dip of a small scarp is mostly noise.
        dips = np.ma.masked_invalid(np.column_stack([each.dip for each in fault.profiles]) + 0 * fault.throws)
        dip = np.ma.average(dips, weights=np.nan_to_num(np.abs(fault.throws)) + 1e-12) if dips.count() else None
        is_contrary = any(each.is_contrary.any() for each in fault.profiles)
        rows.append(
            (
                element("a", fault.label, href=f"#fault-{number}"),
                f"{np.ptp(fault.along[~np.isnan(fault.throws).all(axis=1)]):,.0f}",
                f"{abs(profile.throw[rib]):,.1f}",
                look.stack.horizons[profile.horizon].name,
                side_names(fault)[int(profile.throw[rib] > 0)] if profile.throw[rib] else "",
                "" if dip is None else f"{dip:.0f}°",
                element("span", "changes sign", style=f"color:{ALARM}") if is_contrary else "",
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

    heads = [f"{look.titled('Contact area', '²')}: {left} side ↓, {right} side →", *(names[each] for each in columns)]
    body = [(names[row], *(cell(row, column) for column in columns)) for row in rows]
    return element("div", table(heads, body, numeric=range(1, len(heads))), style="font-size:13px;margin-left:72px")


def _map(look: Look, faults: list[FaultThrow]) -> Markup:
    """Draw each fault on its horizon of greatest throw, north up, with ticks on the lower side."""
    profiles = [fault.peak[1] for fault in faults]
    lines = [each.xy[~np.isnan(each.throw)] * (1, -1) for each in profiles]
    corner, size = np.vstack(lines).min(axis=0), np.ptp(np.vstack(lines), axis=0)
    scale = 1 / max(size[0] / MAP_WIDTH, size[1] / MAP_HEIGHT, 1e-9)
    corner = corner - (np.array([(MAP_WIDTH - size[0] * scale) / 2, 0]) + MAP_MARGIN) / scale
    strokes, names = [], []
    for fault, profile, line in zip(faults, profiles, lines):
        pixels = (line - corner) * scale
        downwards = (np.sign(profile.throw)[:, None] * profile.leftwards * (-1, 1))[~np.isnan(profile.throw)]
        marked = (np.array([0.25, 0.5, 0.75]) * len(line)).astype(int)
        steps = "M" + " ".join(map(str, evenly(pixels, 60).round(1).ravel().tolist()))
        steps += "".join(
            f"M{x:.1f} {y:.1f}l{u:.1f} {v:.1f}" for x, y, u, v in np.hstack([pixels, 6 * downwards])[marked]
        )
        colour = ALARM if any(each.is_contrary.any() for each in fault.profiles) else INK
        strokes.append(element("path", element("title", fault.label), d=steps, stroke=colour))
        x, y = pixels[marked[1]] - 7 * downwards[marked[1]]
        names.append(
            text(fault.label, x, y + 4 - 5 * downwards[marked[1], 1], "end" if downwards[marked[1], 0] > 0 else "start")
        )
    bar, bottom = ticks(0, MAP_WIDTH / scale, 8)[1], round(size[1] * scale) + 2 * MAP_MARGIN
    return figure(
        "Map of the faults",
        MAP_WIDTH + 2 * MAP_MARGIN,
        bottom + 12,
        element("g", *strokes, fill="none", stroke_width=1.5),
        element("g", *names[:MOST_NAMED], font_weight="bold", stroke="white", stroke_width=3, paint_order="stroke"),
        element("path", d=f"M1 {bottom}v4h{bar * scale:.1f}v-4", fill="none", stroke=FAINT),
        text(
            f"{bar:,g} {look.unit}. North is up; ticks are on the lower side.", bar * scale + 10, bottom + 5, fill=FAINT
        ),
    )
