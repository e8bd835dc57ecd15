"""A CRS that is safe to write.

When a background thread ends, QGIS empties the WKT of each CRS that was first used on it. Such a CRS keeps its code and
still counts as valid, but a file written with it would have none.
"""

from __future__ import annotations

from qgis.core import Qgis, QgsCoordinateReferenceSystem, QgsUnitTypes


def intact(crs: QgsCoordinateReferenceSystem) -> QgsCoordinateReferenceSystem:
    """Return a CRS, made afresh if it has lost its WKT."""
    if not crs.isValid() or crs.toWkt(Qgis.CrsWktVariant.Preferred):
        return crs
    QgsCoordinateReferenceSystem.invalidateCache()
    return QgsCoordinateReferenceSystem(crs.authid() or f"PROJ:{crs.toProj()}")


def wkt_of(crs: QgsCoordinateReferenceSystem, variant: Qgis.CrsWktVariant = Qgis.CrsWktVariant.Wkt1Gdal) -> str:
    """Return a CRS's WKT, or "" if there is no CRS."""
    return intact(crs).toWkt(variant)


def length_unit(crs: QgsCoordinateReferenceSystem) -> str:
    """Return the unit of lengths on the ground, such as "m" or "ft"; "" if it is unknown."""
    if crs.isGeographic():
        return "m"
    if crs.mapUnits() == Qgis.DistanceUnit.Unknown:
        return ""
    if abs(QgsUnitTypes.fromUnitToUnitFactor(crs.mapUnits(), Qgis.DistanceUnit.Feet) - 1) < 1e-3:  # of any survey
        return "ft"
    return QgsUnitTypes.toAbbreviatedString(crs.mapUnits())
