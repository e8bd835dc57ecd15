"""faultgrid:exportded."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import (  # type: ignore[attr-defined]  # the stubs lack QgsCsException
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsProcessingContext,
    QgsProcessingParameterBand,
    QgsProcessingParameterPoint,
)

from ...algorithms.core.messages import FaultGridError
from ..call import Call
from ..crs import wkt_of
from ..parameters import Parameter, advanced, choice, explained, file_output, number, raster
from ..tool import Group, Tool

if TYPE_CHECKING:
    from ...algorithms.io.ded.source import Dem

DED_FILES = "MultiGen DED (*.ded *.DED)"


class ExportDed(Tool):
    """Writes any DEM as DED."""

    tool_id = "exportded"
    title = "Export DEM to DED"
    toolbox_group = Group.EXCHANGE
    keywords = "MultiGen, Creator, Presagis, OpenFlight, terrain, simulation, elevation, convert"
    manual = """
        Writes a DEM as a DED terrain file for MultiGen Creator.

        DED holds whole metres on posts of WGS 84 latitude and longitude. A WGS 84 raster is copied post for post,
        unless a spacing is given or its pixels are too fine for the header to place. Any other raster is resampled at
        about its own resolution. One with no CRS, or a local one, needs an origin, and keeps its true size.

        DED has no NoData. Enclosed or narrow voids, such as fault zones, and the corners that resampling leaves, are
        filled smoothly. Wide voids open to the edge, such as sea, take the void height. The log counts both.

        The layout follows MultiGen's format note and the headers of real files. No file has been opened in Creator.
        """

    def declare(self) -> list[Parameter]:
        return [
            raster("INPUT", "DEM", "Any raster that GDAL reads, in any CRS or none."),
            *advanced(explained(QgsProcessingParameterBand("BAND", "Band", 1, "INPUT"), "The band with the heights.")),
            number(
                "SPACING",
                "Post spacing in arc seconds",
                "One arc second is about 30 m. Empty keeps the raster's own resolution.",
                minValue=0,
            ),
            explained(
                QgsProcessingParameterPoint("ORIGIN", "Origin, for a DEM with no CRS", optional=True),
                "The place on Earth of the lower-left corner: longitude,latitude, unless a CRS follows in brackets. "
                "With no CRS, the raster's units are taken as metres.",
            ),
            number(
                "Z_FACTOR",
                "Height factor",
                "Multiplies heights before they are rounded: 0.3048 for feet, -1 for depths. Empty means 1, or the "
                "factor for feet or depths if the raster records them.",
            ),
            number(
                "VOID_HEIGHT",
                "Height of open voids",
                "In metres, after the height factor, for sea and masked ground. Empty means the lowest height.",
                minValue=-32768,
                maxValue=32767,
            ),
            *advanced(
                choice(
                    "DISTANCE_FORMULA",
                    "Distance formula",
                    "For the spacing in feet that the header repeats. Real files use the sphere.",
                    ["MultiGen's sphere", "Geodesic on the Krasovsky ellipsoid"],
                ),
                number(
                    "TILE_DEGREES",
                    "Tile size in degrees",
                    "Splits the file at multiples of this into cells that share their edge posts. Empty writes one.",
                    minValue=0,
                ),
            ),
            file_output("OUTPUT", "DED file", "Import DED reads it back, as does dropping it on QGIS.", DED_FILES),
        ]

    def execute(self, call: Call) -> None:
        from ...algorithms.io.ded.export import Settings, export_ded
        from ...algorithms.io.ded.layout import DistanceFormula

        settings = Settings(
            spacing=call.number("SPACING") or None,
            origin=_origin(call),
            z_factor=call.number("Z_FACTOR"),
            void_height=call.number("VOID_HEIGHT"),
            formula=DistanceFormula(call.choice("DISTANCE_FORMULA")),
            tile_degrees=call.number("TILE_DEGREES") or None,
        )
        call.results["OUTPUT"] = self.parameterAsFileOutput(call.parameters, "OUTPUT", call.context)
        target = Path(call.results["OUTPUT"])
        if target.exists() and target.suffix.lower() != ".ded":  # it may be the input of a model's earlier step
            raise FaultGridError(f"{target} is not a .ded file, and would be lost. Choose another name for the output.")
        export_ded(_dem(call), call.stage(target), settings, call.progress)


def _dem(call: Call) -> Dem:
    from ...algorithms.io.ded.source import Dem
    from ..inputs.horizons import gdal_source, user_no_data

    layer = call.raster("INPUT")
    source = gdal_source(layer)
    band = call.algorithm.parameterAsInt(call.parameters, "BAND", call.context)
    no_data = [least for least, _ in user_no_data(layer, band)]
    crs_wkt = wkt_of(layer.crs(), Qgis.CrsWktVariant.PreferredGdal)
    return Dem(source, band, crs_wkt, no_data[0] if no_data else None)


def _origin(call: Call) -> tuple[float, float] | None:
    """Read ORIGIN as longitude and latitude."""
    if not call.is_given("ORIGIN"):
        return None
    point = call.algorithm.parameterAsPoint(call.parameters, "ORIGIN", call.context)
    # In a context with a project, a bare point would be taken to be in the project's CRS.
    crs = call.algorithm.parameterAsPointCrs(call.parameters, "ORIGIN", QgsProcessingContext())
    if crs.isValid():
        transform = QgsCoordinateTransform(
            crs, QgsCoordinateReferenceSystem("EPSG:4326"), call.context.transformContext()
        )
        try:
            point = transform.transform(point)
        except QgsCsException:
            raise FaultGridError(f"{call.title('ORIGIN')} is nowhere on Earth in its CRS. Check both.") from None
    elif unknown := re.search(r"\[\s*[^\s\]].*", call.text("ORIGIN")):
        raise FaultGridError(f"{call.title('ORIGIN')} has an unknown CRS, {unknown[0]}. Write it as in [EPSG:32650].")
    return point.x(), point.y()
