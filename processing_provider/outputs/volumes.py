"""Volumes to a layer, the log and a report."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ...algorithms.api.rock import Volumes
from ...algorithms.core.messages import counted
from ...algorithms.framework.horizon import are_upside_down
from ...algorithms.reports.volume_report import write_volume_report
from .. import result_styles
from ..call import Call
from ..crs import length_unit
from ..inputs.horizons import ReadStack
from ..inputs.layers import Table
from ..inputs.units import metres_per_unit
from .layers import copy_features, write_regions


def write_volumes(
    call: Call, stack: ReadStack, volumes: Volumes, areas: Table | None, report: Path | None, warnings: list[str]
) -> None:
    """Write OUTPUT and any REPORT, with levels and thicknesses in the top's own unit."""
    scale, unit, density = stack.scales[0], length_unit(stack.crs), call.number("DENSITY")
    tonnes = (density or np.nan) * metres_per_unit(stack.crs) ** 3
    found, area, volume = volumes.table, float(volumes.curve.area[0]), float(volumes.curve.volume[0])
    columns = {
        "area": found["area"],
        "volume": found["volume"],
        "mean_thickness": found["mean_thickness"] / abs(scale),
        "tonnage": found["volume"] * tonnes,
        "unmapped": found["unmapped"],
    }
    # A feature with no usable polygon was not measured, which is not the same as holding nothing.
    rows = np.arange(len(found["area"])) if areas is None else np.unique(areas.lines.ids)
    columns = {name: values[rows] for name, values in columns.items()}
    if areas is None or (source := call.features("AREAS")) is None:
        names, noun = rows + 1, "block"
        write_regions(call, "OUTPUT", stack.crs, volumes.outlines, {"block": names, **columns}, result_styles.volumes)
    else:
        ids, noun = areas.feature_ids[rows], "area"
        names = areas.texts("name" * ("name" in areas.columns))[rows]
        names = np.array([name or f"feature {feature}" for name, feature in zip(names, ids.tolist())], object)
        copy_features(call, "OUTPUT", source, ids, columns, result_styles.volumes)

    def amount(value: float, power: str) -> str:
        return f"{value:,.{2 if 0 < value < 1000 else 0}f} {unit}{power * bool(unit)}".strip()

    totals = [("Area", amount(area, "²")), ("Volume", amount(volume, "³"))]
    totals += [("Mean thickness", f"{volume / area / abs(scale):,.2f} {stack.unit}".strip())] if area else []
    totals += [("Tonnage", f"{volume * tonnes:,.0f} t at {density:g} t/m³")] if density else []
    totals += [("Unmapped", amount(volumes.unmapped, "²"))]
    summary = "; ".join(f"{name.lower()} {value}" for name, value in totals)
    call.progress.info(f"Read {stack.horizons[0].name} as {'depths' if scale < 0 else 'heights'}.")
    call.progress.info(f"In {counted(len(rows), noun)}: {summary}.")
    if doubt := _doubt(call, stack, volume):
        call.progress.warn(doubt)
    if report:
        titles = {"level": "Depth" if scale < 0 else "Height", "name": noun.capitalize()}
        titles |= {name: name.replace("_", " ").capitalize() for name in columns}
        units = {"level": stack.unit, "mean_thickness": stack.unit, "tonnage": "t"}
        units |= {"area": f"{unit}²", "volume": f"{unit}³", "unmapped": f"{unit}²"} if unit else {}
        heads = {name: f"{title} ({units[name]})" if units.get(name) else title for name, title in titles.items()}
        shown = {"name": names} | {name: values for name, values in columns.items() if density or name != "tonnage"}
        curve = volumes.curve._replace(levels=volumes.curve.levels / scale)
        notes = warnings + [doubt] * bool(doubt)
        write_volume_report(report, _inputs(call, stack) + totals, curve, heads, shown, notes, is_depth=scale < 0)


def _doubt(call: Call, stack: ReadStack, volume: float) -> str:
    """Question a result of nothing, and a contact that seems to have the wrong sign."""
    contact, heights = call.number("CONTACT"), stack.horizons[0].heights
    if contact is None:
        return "" if volume else "There is no rock. Check that the surfaces and the areas lie on each other."
    least, greatest = sorted(float(bound(heights)) / stack.scales[0] for bound in (np.nanmin, np.nanmax))
    if volume and not are_upside_down(np.array([contact * stack.scales[0]]), stack.horizons):
        return ""
    return (
        f"{'Nothing that was measured' if not volume else 'All of the top'} lies above the contact at {contact:g}. "
        f"{stack.horizons[0].name} runs from {least:g} to {greatest:g}: give the contact with the same sign and unit, "
        f"and check {call.title('DEPTH')}."
    )


def _inputs(call: Call, stack: ReadStack) -> list[tuple[str, str]]:
    facts = [(role, horizon.name) for role, horizon in zip(("Top", "Base"), stack.horizons)]
    facts += [("Thickness", call.raster("THICKNESS").name())] if call.is_given("THICKNESS") else []
    for key, name in (("EVEN_THICKNESS", "Thickness"), ("CONTACT", "Contact")):
        facts += [] if (value := call.number(key)) is None else [(name, f"{value:,.10g} {stack.unit}".strip())]
    return facts
