"""Meshing a horizon that reverse faults double.

It is two meshes on one plan: all that is seen from above, and the lower sheet inside the overlaps. Each cutoff gets a
twin on the other sheet. Under the upper sheet's edge, the twins are where the two meshes join.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays import Floats, Integers
from ..geometry.polygons import contains
from ..grid import Surface
from ..sections.cutoffs import other_sheet
from ..sections.horizon import Horizon
from ..sections.surfaces import Section
from .horizon_mesh import HorizonMesh, mesh_horizon
from .seams import Seams, find_seams, stretches


def twin_vertices(horizons: list[Horizon], section: Section) -> Floats:
    """Return the (ribs, cutoffs, 3) places over or under a section's cutoffs; z is NaN where there is none."""
    sheet = section.sheet
    twins = sheet.xyz * (1, 1, np.nan)
    for column, number in enumerate(sheet.horizons):
        if len(horizons[number].overlaps):
            twins[:, column, 2] = other_sheet(horizons[number], sheet, column)
    return twins


def mesh_doubled(
    horizon: Horizon,
    number: int,
    sections: list[Section],
    firsts: Integers,
    twins: list[Integers],
    junctions: Floats,
    tolerance: float | None,
) -> HorizonMesh:
    """Triangulate both sheets. The lower one's nodes are counted after the upper's. `twins` numbers the twins."""
    above, below = [find_seams(horizon, number, sections, firsts)], []
    for section, first, twin_at in zip(sections, firsts, twins):
        sheet = section.sheet
        for column in np.flatnonzero(sheet.horizons == number).tolist():
            twin = stretches(sheet, column, twin_at)
            if sheet.is_beneath(column):
                above += [twin, twin.reversed()]
                below.append(stretches(sheet, column, section.vertex_at + first))
            elif sheet.members[column // 2].strand.hanging:
                above.append(twin.reversed())
                below.append(twin)
            else:
                below.append(twin.take(contains(horizon.overlaps.rings, twin.cells.mean(axis=1))))
    inside = np.where(horizon.in_overlaps(), horizon.lower.surface.heights, np.nan)
    upper = mesh_horizon(horizon, Seams.joined(above), junctions, tolerance)
    lower = mesh_horizon(
        replace(horizon, surface=Surface(horizon.surface.grid, inside)), Seams.joined(below), junctions, tolerance
    )
    shifted = upper.triangles + inside.size * (upper.triangles >= inside.size), lower.triangles + inside.size
    return HorizonMesh(np.vstack(shifted), np.vstack([upper.welds, lower.welds]))
