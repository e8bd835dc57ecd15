"""What a raster's values and a map's lengths stand for. Beyond here, Z is up and all lengths are in one unit."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from qgis.core import (  # type: ignore[attr-defined]  # the stubs lack QgsCsException
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsDistanceArea,
    QgsPointXY,
    QgsUnitTypes,
)

from ...algorithms.core.grid import Grid
from ...algorithms.io.rasters import METRES_PER_UNIT, Meaning
from ..call import Call
from ..parameters import HEIGHT_UNITS

if TYPE_CHECKING:
    from ...algorithms.framework.horizon import Horizon

TRUE_TO_SCALE = 0.01  # a projection that is out by less, as a survey's own grid is, is taken at its word
MOST_STRETCHED = 20.0  # beyond this, the coordinates are not those of their CRS
MEASURED_OVER = 100.0  # map units


def stated_meaning(call: Call) -> Meaning:
    """Return what DEPTH and HEIGHT_UNIT say."""
    return Meaning(
        call.is_depth, list(HEIGHT_UNITS.values())[call.choice("HEIGHT_UNIT")] if call.is_given("HEIGHT_UNIT") else ""
    )


def meaning_of(call: Call, recorded: Meaning, name: str) -> Meaning:
    """Return what a raster's values are: as it records, or else as the user says."""
    stated, is_known = stated_meaning(call), recorded.unit.lower() in METRES_PER_UNIT
    if recorded.is_depth and not stated.is_depth:
        call.progress.info(f"{name} records that it holds depths.")
    if is_known and stated.unit and METRES_PER_UNIT[stated.unit.lower()] != METRES_PER_UNIT[recorded.unit.lower()]:
        call.progress.warn(
            f'{name} records its unit as "{recorded.unit}", which is used in place of {call.title("HEIGHT_UNIT")}.'
        )
    elif recorded.unit and not (is_known or stated.unit):
        call.progress.warn(
            f'{name} records its unit as "{recorded.unit}", which is no length. Its values are taken to be in the '
            "map's unit, so dips and areas may be wrong. Convert it to heights or depths first."
        )
    return Meaning(recorded.is_depth or stated.is_depth, recorded.unit if is_known else stated.unit)


def height_scale(
    meaning: Meaning, crs: QgsCoordinateReferenceSystem, own_crs: QgsCoordinateReferenceSystem | None = None
) -> float:
    """Return what turns some values into heights in a map's unit. Those with no unit have that of their own CRS."""
    own = metres_per_unit(own_crs if own_crs is not None and own_crs.isValid() else crs)
    ratio = METRES_PER_UNIT.get(meaning.unit.lower(), own) / metres_per_unit(crs)
    return (1.0 if abs(ratio - 1) < 1e-5 else ratio) * (-1 if meaning.is_depth else 1)  # one foot is as good as another


def metres_per_unit(crs: QgsCoordinateReferenceSystem) -> float:
    """Return the size of a map's unit of length, which for degrees or no CRS is the metre."""
    unit = Qgis.DistanceUnit.Meters if crs.isGeographic() or not crs.isValid() else crs.mapUnits()
    return QgsUnitTypes.fromUnitToUnitFactor(unit, Qgis.DistanceUnit.Meters)


def true_to_ground(horizon: Horizon, scale: float, crs: QgsCoordinateReferenceSystem) -> Horizon:
    """Return a horizon with its heights scaled, and with a grid that knows how its projection stretches the ground."""
    from ...algorithms.framework.horizon import Horizon

    grid = replace(horizon.grid, ground_scale=_ground_scale(horizon.grid, crs))
    if scale == 1 and grid == horizon.grid:
        return horizon
    lower = None if horizon.lower_sheet is None else horizon.lower_sheet * scale
    return Horizon(horizon.name, grid, horizon.heights * scale, horizon.network, lower, horizon.to_model)


def _ground_scale(grid: Grid, crs: QgsCoordinateReferenceSystem) -> tuple[float, float]:
    ruler = QgsDistanceArea()
    ruler.setSourceCrs(crs, QgsCoordinateTransformContext())
    if (
        crs.isGeographic()
        or not crs.isValid()
        or not ruler.setEllipsoid(crs.ellipsoidAcronym())
        or not ruler.willUseEllipsoid()
    ):
        return grid.ground_scale
    middle = np.reshape(grid.extent, (2, 2)).mean(axis=0)
    try:
        metres = [
            ruler.measureLine(QgsPointXY(*middle), QgsPointXY(*(middle + step))) for step in MEASURED_OVER * np.eye(2)
        ]
    except QgsCsException:
        return grid.ground_scale
    east, north = np.array(metres) / MEASURED_OVER / metres_per_unit(crs)
    is_stretched = max(abs(east - 1), abs(north - 1)) > TRUE_TO_SCALE
    is_sound = all(1 / MOST_STRETCHED < each < MOST_STRETCHED for each in (east, north))
    return (float(east), float(north)) if is_stretched and is_sound else grid.ground_scale
