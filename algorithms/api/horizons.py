"""From gridded horizons to fault surfaces, meshes, throw and contours."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..core.messages import FaultGridError
from ..core.progress import Progress
from ..core.shapes import Lines
from ..framework.cutoffs import Framework, build_framework, cutoff_lines
from ..framework.horizon import Horizon, with_footwall
from .common import LOGGED, Table

if TYPE_CHECKING:
    from ..core.arrays import Floats
    from ..framework.mesh import Part
    from ..framework.throw import FaultThrow
    from ..stacks.mapped_horizon import MappedHorizon


class Model:
    """Horizons, with the faults of one name joined between them.

    `build_model` makes one from maps. Horizons that are already gridded may be in any order and on any grids.

    Examples
    --------
    >>> fault = DrawnFaults.of(Lines.of([[(50, 0), (50, 100)]]), "A")
    >>> step = np.where(np.arange(10) < 5, 20.0, 0.0) * np.ones((10, 1))
    >>> corners, table = Model([Horizon("Top", Grid(0, 100, 10, 10, 10, 10), step, fault)]).fault_surfaces()
    >>> round(float(table["area"].sum()))
    2000
    """

    def __init__(self, horizons: Sequence[Horizon], progress: Progress = LOGGED) -> None:
        if not horizons or not all(isinstance(horizon, Horizon) for horizon in horizons):
            raise FaultGridError("A model needs a list of at least one Horizon.")
        self.horizons = [with_footwall(horizon, progress) for horizon in horizons]
        self.mapped: list[MappedHorizon] = []  # from `build_model`: each horizon with the data that it came from
        self._framework: Framework | None = None

    def framework(self, progress: Progress = LOGGED) -> Framework:
        """Return the faults' cutoffs on the horizons, which are found once and which all else is built on."""
        self._framework = self._framework or build_framework(self.horizons, progress)
        return self._framework

    def cutoffs(self, progress: Progress = LOGGED) -> tuple[Lines, Table]:
        """Return the 3D lines where horizons meet faults, with the `fault`, `horizon` and `side` of each."""
        return cutoff_lines(self.framework(progress))

    def fault_surfaces(self, progress: Progress = LOGGED) -> tuple[Floats, Table]:
        """Return (n, 3, 3) triangles, with the `fault`, `upper`, `lower`, `dip`, `dip_direction` and `area` of each."""
        from ..framework.fault_surfaces import build_surfaces, surface_polygons, with_fewer_ribs

        framework = with_fewer_ribs(self.framework(progress.part(0, 0.6)), progress)
        return surface_polygons(framework, build_surfaces(framework, progress.part(0.6, 1)))

    def mesh(self, tolerance: float | None = None, progress: Progress = LOGGED) -> list[Part]:
        """Return a mesh for each horizon and fault, sharing their edges. No pixel is over `tolerance` from it."""
        from ..framework.fault_surfaces import build_surfaces
        from ..framework.mesh import model_parts, require_meshable

        require_meshable([horizon.heights.size for horizon in self.horizons], tolerance)
        framework = self.framework(progress.part(0, 0.25))
        surfaces = build_surfaces(framework, progress.part(0.25, 0.3))
        return model_parts(framework, surfaces, tolerance, progress.part(0.3, 1))


class Throw(NamedTuple):
    """What `measure_throw` found."""

    xy: Floats  # places along the faults, about a pixel apart
    table: Table  # for each: fault, horizon, distance, throw, down_azimuth, heave, dip, sign_change and part
    faults: list[FaultThrow]
    framework: Framework

    def juxtaposition(self) -> Table:
        """Return the `area` over which each `left_unit` touches each `right_unit` across each `fault`."""
        from ..framework.juxtaposition import juxtaposition_table

        return juxtaposition_table(self.framework.stack, self.faults)


def measure_throw(horizons: Model | Sequence[Horizon], *, progress: Progress = LOGGED) -> Throw:
    """Measure throw, heave and dip along each fault.

    Each horizon is extrapolated to a fault from each side alone. Throw is the height on the left less that on the
    right, looking along the line as drawn; a pair runs as its line 1, and a polygon northwards. Dip takes heights and
    map coordinates to be in one unit.

    Examples
    --------
    >>> fault = DrawnFaults.of(Lines.of([[(50, 0), (50, 100)]]), "A")
    >>> step = np.where(np.arange(10) < 5, 20.0, 0.0) * np.ones((10, 1))
    >>> throw = measure_throw([Horizon("Top", Grid(0, 100, 10, 10, 10, 10), step, fault)])
    >>> set(throw.table["throw"].round().tolist())
    {20.0}
    """
    from ..framework.throw import throw_points, throw_profiles

    framework = (horizons if isinstance(horizons, Model) else Model(horizons, progress)).framework(
        progress.part(0, 0.8)
    )
    if not (faults := throw_profiles(framework, progress.part(0.8, 1))):
        raise FaultGridError(
            "No fault has values on both its sides. Check that the faults lie on the DEMs, and the CRS of each."
        )
    return Throw(*throw_points(framework.stack, faults), faults, framework)


def contour(
    horizon: Horizon, interval: float | None = None, offset: float = 0, *, progress: Progress = LOGGED
) -> Lines:
    """Draw contours that run right up to each fault, and stop there.

    Parameters
    ----------
    horizon
        Where a reverse fault repeats it, the hanging wall is contoured.
    interval
        By default, a round one that gives 10 to 25 levels.
    offset
        Levels lie this far above the multiples of the interval.

    Returns
    -------
    contours
        In map units, with high ground on their left.

    Examples
    --------
    >>> slope = Horizon("Top", Grid(0, 20, 10, 10, 2, 3), [[1, 12, 23], [1, 12, 23]])
    >>> sorted(contour(slope, 10).heights.tolist())
    [10.0, 20.0]
    """
    from ..framework.contouring import contour_horizon

    if np.isnan(horizon.heights).all():
        raise FaultGridError(f"{horizon.name or 'The horizon'} has no heights, and so no contours.")
    return contour_horizon(horizon.from_above, interval, offset, progress)


def fault_symbols(horizon: Horizon, *, progress: Progress = LOGGED) -> tuple[Lines, Table]:
    """Return the lines by which a structure map shows faults, with the `fault`, `name`, `kind` and `throw` of each.

    A "normal" or a "reverse" line is the hanging wall's cutoff, and has that wall on its right. A "hidden" one is the
    footwall's under a thrust, a "gap" is a ring round a fault zone, and an "unmeasured" one has no throw to show.
    `throw` is a fault's greatest, on the one line where that is.

    Examples
    --------
    >>> fault = DrawnFaults.of(Lines.of([[(50, 0), (50, 100)]]), "A")
    >>> step = np.where(np.arange(10) < 5, 20.0, 0.0) * np.ones((10, 1))
    >>> lines, table = fault_symbols(Horizon("Top", Grid(0, 100, 10, 10, 10, 10), step, fault))
    >>> table["kind"].tolist(), table["throw"].round().tolist()
    (['normal'], [20.0])
    """
    from ..framework.symbols import find_symbols

    return find_symbols(Model([horizon], progress).framework(progress.part(0, 0.6)), progress.part(0.6, 1))
