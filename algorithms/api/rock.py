"""From horizons and faults to what a geologist hands in: volumes, closures and cross-sections."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats, Integers, cross
from ..core.messages import FaultGridError, listing
from ..core.progress import Progress
from ..core.shapes import Lines, one_for_each
from ..framework.horizon import Horizon, usual_step
from ..geometry.paths import points_at, without_repeats
from .common import LOGGED, Table
from .horizons import Model

if TYPE_CHECKING:
    from ..framework.cutoffs import Framework
    from ..framework.rock.bed import Bed
    from ..framework.rock.cross_section import CrossSection
    from ..framework.rock.volumes import Amounts, Curve

NOTICED = 1e-4  # of the measured area; less than this unmapped or crossed is in the table, but gets no warning
PLACES_COMPARED = 64  # each way, to tell whether a base lies under its top


class Volumes(NamedTuple):
    """What `measure_volumes` found."""

    outlines: Lines  # the rings of each row's polygon, with the row as their id
    table: Table  # area, volume, mean_thickness and unmapped
    curve: Curve  # `levels`, and the `area` and `volume` of all the rock above each
    unmapped: float  # the whole area over which a surface is missing


def measure_volumes(
    top: Horizon,
    base: Horizon | None = None,
    *,
    thickness: Horizon | float | None = None,
    contact: float | None = None,
    areas: Lines | None = None,
    pixel_areas: ArrayLike | None = None,
    progress: Progress = LOGGED,
) -> Volumes:
    """Measure the rock under a top, in each of its fault blocks or in each of some polygons.

    Parameters
    ----------
    top, base
        On any grids. Faults that cut both bound the rock between them.
    thickness
        Vertical, in place of a base: a number, or a `Horizon` of thicknesses with the top's faults.
    contact
        Only rock above this height counts. With no base and no thickness, all of that does.
    areas
        Rings on the top's map. Those of one id are one polygon, and the id is its row in the table.
    pixel_areas
        The ground area of a pixel in each row of the top, if that changes over the map.

    Examples
    --------
    >>> top = Horizon("Top", Grid(0, 100, 10, 10, 10, 10), np.full((10, 10), -50.0))
    >>> measure_volumes(top, thickness=4, contact=-53).table["volume"].tolist()
    [30000.0]
    """
    from ..framework.rock.volumes import in_blocks, in_polygons

    if base is not None and thickness is not None:
        raise FaultGridError("Give a base or a thickness, and not both.")
    if base is None and thickness is None and contact is None:
        raise FaultGridError("Nothing bounds the rock from below. Give a base, a thickness or a contact.")
    if not isinstance(thickness, Horizon | None) and not 0 < thickness < np.inf:
        raise FaultGridError(f"The thickness is {thickness:g}. Give one above 0.")
    if contact is not None and not np.isfinite(contact):
        raise FaultGridError(f"The contact is {contact}. Give a number, or leave it out.")
    if areas is not None:
        areas.require_finite("Area")
        areas.require_closed("Area")
        if not len(areas) or areas.ids.min() < 0:
            raise FaultGridError("The areas must be one ring or more, with ids that count from 0.")
    level, rows = -np.inf if contact is None else contact, _row_areas(top, pixel_areas)
    bed, rest = _bed(top, base, thickness, rows, progress.part(0, 0.4)), progress.part(0.4, 1)
    found = in_blocks(bed, level, rest) if areas is None else in_polygons(bed, areas, level, rest)
    _report(found, top, "base lies above the top" if thickness is None else "thickness is below 0", progress)
    volume = found.volume.clip(0)  # a sliver of hanging wall may be smaller than its wedge
    mean = np.divide(volume, found.area, out=np.full(len(found.area), np.nan), where=found.area > 0)
    table = {"area": found.area, "volume": volume, "mean_thickness": mean, "unmapped": found.unmapped}
    return Volumes(found.rings, table, found.curve, found.all_unmapped)


def _report(found: Amounts, top: Horizon, crossing: str, progress: Progress) -> None:
    whole = found.curve.area[0] + found.all_unmapped + found.crossed
    if found.all_unmapped > NOTICED * whole:
        progress.warn(
            f"A surface is missing over an area of {found.all_unmapped:,.0f}, or {found.all_unmapped / whole:.2%} of "
            "the ground. Any rock there is not counted."
            + " If that is fault gaps, give the faults."
            * (not len(top.network))
        )
    if found.crossed > NOTICED * whole:
        progress.warn(f"The {crossing} over an area of {found.crossed:,.0f}. The bed is taken to be absent there.")
    if found.shared > NOTICED * whole:
        progress.warn(
            f"The areas overlap by {found.shared:,.0f}. Each counts all of its own ground; the total counts it once."
        )


class Closures(NamedTuple):
    """What `find_closures` found, the greatest volume first."""

    outlines: Lines  # the rings of each row's polygon, with the row as their id
    table: Table  # crest, spill, relief, area, volume, on_fault, fault_level, off_map and spills_at
    crests: Floats  # x and y
    spill_points: Floats
    min_relief: float  # as given, or as chosen
    shallow: int  # how many closures were left out for having no more than that


def find_closures(
    horizon: Horizon,
    base: Horizon | None = None,
    *,
    sealing: bool = False,
    lows: bool = False,
    min_relief: float | None = None,
    pixel_areas: ArrayLike | None = None,
    progress: Progress = LOGGED,
) -> Closures:
    """Find each high that would hold a buoyant fluid, down to the level at which it spills.

    Parameters
    ----------
    horizon, base
        The top of a reservoir, and its base if that is known.
    sealing
        No fluid crosses a fault. Otherwise it does where the reservoir touches itself or, with no base, anywhere.
    lows
        Find the basins that would hold a dense fluid instead. Given a base, they lie on that.
    min_relief
        By default, the usual rise from one pixel to the next; a lower closure is then kept if it is broad.
    pixel_areas
        As for `measure_volumes`.

    Examples
    --------
    >>> hill = np.array([[0, 0, 0, 0], [0, 9, 5, 4], [0, 0, 0, 0]])
    >>> table = find_closures(Horizon("Top", Grid(0, 30, 10, 10, 3, 4), hill), min_relief=0).table
    >>> table["crest"].tolist(), table["spill"].tolist(), table["off_map"].tolist()
    ([9.0], [4.0], [True])
    """
    from ..framework.rock.closures import EDGE, find_traps, upside_down

    if min_relief is not None and not 0 <= min_relief < np.inf:
        raise FaultGridError(f"The least relief is {min_relief:g}. Give 0 or more, or leave it empty.")
    roof, *floors = Model([horizon] if base is None else [horizon, base], progress).horizons
    if lows:
        if floors:
            _require_in_order(roof, floors[0])
        roof, *floors = map(upside_down, [*floors, roof])
    rows = _row_areas(horizon, pixel_areas)
    if lows and floors:
        rows = _row_areas_under(horizon, rows, roof)
    least = usual_step(roof.heights) if min_relief is None else min_relief
    bed = _bed(roof, floors[0] if floors else None, None, rows, progress.part(0, 0.3))
    traps = find_traps(bed, least, progress.part(0.3, 1), is_sealing=sealing, keeps_broad=min_relief is None)
    if len(partial := np.flatnonzero(traps.unmapped > NOTICED * traps.area)):
        progress.warn(
            f"{floors[0].name} is missing over part of closure {listing(partial + 1)}, an area of "
            f"{traps.unmapped.sum():,.0f} in all. Any rock there is not counted."
        )
    sign = -1 if lows else 1
    table = {
        "crest": sign * traps.crest[:, 2] + 0,
        "spill": sign * traps.spill[:, 2] + 0,
        "relief": traps.crest[:, 2] - traps.spill[:, 2],
        "area": traps.area,
        "volume": traps.volume,
        "on_fault": ~np.isnan(traps.fault_level),
        "fault_level": sign * traps.fault_level,
        "off_map": traps.spills_at == EDGE,
        "spills_at": traps.spills_at,
    }
    rings = replace(traps.rings, xy=roof.to_model(traps.rings.xy))
    crests, spill_points = (roof.to_model(places[:, :2]) for places in (traps.crest, traps.spill))
    return Closures(rings, table, crests, spill_points, least, traps.shallow)


class CrossSections(NamedTuple):
    """What `cross_sections` found."""

    lines: Lines  # in 3D on the map, with the id of the line that each was cut along
    section: Integers  # for each, the place of that line among those given
    distance: Floats  # of each vertex along its section, on the ground
    table: Table  # for each line: kind ("horizon" or "fault"), name, start, end and, for a fault, its apparent dip
    sections: dict[int, CrossSection]  # by their place among the given lines; those that meet no horizon are left out
    framework: Framework


def cross_sections(horizons: Model | Sequence[Horizon], lines: Lines, *, progress: Progress = LOGGED) -> CrossSections:
    """Cut horizons and faults along lines on the map. Each horizon runs up to its cutoffs, and stops there.

    Examples
    --------
    >>> fault = DrawnFaults.of(Lines.of([[(50, 0), (50, 100)]]), "A")
    >>> step = np.where(np.arange(10) < 5, 20.0, 0.0) * np.ones((10, 1))
    >>> top = Horizon("Top", Grid(0, 100, 10, 10, 10, 10), step, fault)
    >>> cross_sections([top], Lines.of([[(10, 42), (90, 42)]])).table["name"].tolist()
    ['Top', 'Top', 'A']
    """
    from ..framework.rock.cross_section import cut_sections

    lines.require_finite("Section line")
    framework = (horizons if isinstance(horizons, Model) else Model(horizons, progress)).framework(
        progress.part(0, 0.6)
    )
    scale = framework.stack.scale[:2]
    drawn = {number: each for number, line in enumerate(lines) if len(each := without_repeats(line * scale)) > 1}
    cut = cut_sections(framework, list(drawn.values()), progress.part(0.6, 1)) if drawn else []
    sections = {number: section for number, section in zip(drawn, cut) if section.traces}
    if not sections:
        raise FaultGridError("No section line crosses a horizon. Check that the lines lie on the DEMs, and their CRS.")
    if missed := [lines.ids[number] for number in range(len(lines)) if number not in sections]:
        progress.warn(f"Left out section lines that have no length, or cross no horizon: {listing(missed)}.")
    owners, traces = zip(*((number, trace) for number, section in sections.items() for trace in section.traces))
    places = (points_at(sections[number].line, trace.leaning) / scale for number, trace in zip(owners, traces))
    table = {
        "kind": np.array(["fault" if trace.horizon < 0 else "horizon" for trace in traces], object),
        "name": np.array([trace.name for trace in traces], object),
        "start": np.array([trace.distance[0] for trace in traces]),
        "end": np.array([trace.distance[-1] for trace in traces]),
        "dip": np.array([trace.apparent_dip if trace.horizon < 0 else np.nan for trace in traces]),
    }
    found = Lines.sloping(
        (np.column_stack([xy, trace.z]) for xy, trace in zip(places, traces)), lines.ids[list(owners)]
    )
    distance = np.concatenate([trace.distance for trace in traces])
    return CrossSections(found, np.array(owners), distance, table, sections, framework)


def _bed(
    top: Horizon, base: Horizon | None, thickness: Horizon | float | None, rows: Floats, progress: Progress
) -> Bed:
    from ..framework.rock.bed import Bed

    model = Model([top] if base is None else [top, base], progress)
    for horizon in (*model.horizons, *([thickness] if isinstance(thickness, Horizon) else [])):
        if np.isnan(horizon.heights).all():
            raise FaultGridError(f"{horizon.name} has no values. Choose another raster.")
    if base is not None:
        _require_in_order(top, base)
    return Bed(model.framework(progress.part(0, 0.6)), thickness, rows, progress.part(0.6, 1))


def _require_in_order(top: Horizon, base: Horizon) -> None:
    """Refuse a base that lies mostly above its top, as when depths are taken for heights."""
    row, column = (np.linspace(0, count - 1, PLACES_COMPARED).astype(np.int64) for count in top.heights.shape)
    cells = np.stack(np.meshgrid(column, row), axis=-1).reshape(-1, 2)
    nodes = np.rint(base.cells_at(top.place(cells.astype(float))))
    cells, nodes = (each[base.grid.window.covers(nodes)].astype(np.int64) for each in (cells, nodes))
    apart = top.heights[cells[:, 1], cells[:, 0]] - base.heights[nodes[:, 1], nodes[:, 0]]
    if np.sum(apart < 0) > 9 * np.sum(apart > 0):
        raise FaultGridError(
            f"{base.name} lies above {top.name} nearly everywhere. If their values are depths, say so (DEPTH); "
            "otherwise swap the two."
        )


def _row_areas(top: Horizon, pixel_areas: ArrayLike | None) -> Floats:
    areas = np.prod(top.grid.cell_size) if pixel_areas is None else pixel_areas
    return one_for_each(areas, top.grid.rows, float, "pixel area", "row")


def _row_areas_under(top: Horizon, rows: Floats, base: Horizon) -> Floats:
    """Return the area of a pixel in each row of a base, in the unit of its top's, whatever its own CRS."""
    middles = np.column_stack([np.full(base.grid.rows, base.grid.columns / 2), np.arange(base.grid.rows)])
    here, east, south = (top.cells_at(base.place(middles + step)) for step in np.array([(0, 0), (1, 0), (0, 1)]))
    return np.abs(cross(east - here, south - here)) * np.interp(here[:, 1], np.arange(len(rows)), rows)
