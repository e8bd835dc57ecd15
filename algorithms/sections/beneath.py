"""Giving a horizon the lower sheet of its reverse faults."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays import dot
from ..errors import FaultGridError, listing
from ..grid import Surface
from ..progress import Progress
from .horizon import Horizon, along_wall


def with_lower_sheet(horizon: Horizon, lower: Surface | None, remedy: str, progress: Progress) -> Horizon:
    """Return a horizon with a lower sheet or, if it needs one and there is none, with a guess at it."""
    if lower is not None:
        if lower.grid != horizon.surface.grid:
            raise FaultGridError(f"The lower sheet of {horizon.name} is on another grid. Make both in one run.")
        return replace(horizon, surface=replace(horizon.surface, lower=lower.heights))
    if not len(horizon.overlaps):
        return horizon
    facts = horizon.overlaps.facts
    progress.warn(
        f"{horizon.name} has no lower sheet, so the footwall is carried on at an even dip under "
        f"{listing(map(facts.label, range(len(facts))))}. {remedy}"
    )
    return with_lower_sheet(horizon, _extrapolated(horizon), remedy, progress)


def _extrapolated(horizon: Horizon) -> Surface:
    """Give each node of an overlap the footwall's plane from the nearest place where it is last seen."""
    from scipy.spatial import KDTree

    fronts = horizon.overlaps.edges(horizon.hanging)
    places = np.vstack([along_wall(front, int(span) + 1)[0] for front, span in zip(fronts, fronts.lengths)])
    planes = horizon.lower.sample(places)
    heights = np.full(horizon.surface.heights.shape, np.nan, np.float32)
    if len(known := np.flatnonzero(planes.is_firm)):
        row, column = np.nonzero(horizon.in_overlaps() & ~np.isnan(horizon.surface.heights))
        nodes = np.column_stack([column, row])
        nearest = known[KDTree(places[known]).query(nodes)[1]]
        rise = dot(planes.gradient[nearest], nodes - places[nearest])
        heights[row, column] = planes.height[nearest] + rise
    return Surface(horizon.surface.grid, heights)
