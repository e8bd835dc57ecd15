"""The parameters that describe a contour map, shared by every tool that takes one."""

from __future__ import annotations

from qgis.core import QgsProcessingParameterExtent

from .parameters import LINES, POINTS, POLYGONS, Parameter, advanced, distance, explained, features, field, flag

HEIGHT_HELP = 'A number or text. Empty means the Z of a 3D layer, or the field "height" of a 2D one.'


def contours() -> list[Parameter]:
    """Declare CONTOURS and HEIGHT_FIELD."""
    return [
        features(
            "CONTOURS", "Contours", "Lines or polygon rings. Contours or points alone are enough.", [LINES, POLYGONS]
        ),
        field("HEIGHT_FIELD", "Contour height field", HEIGHT_HELP, "CONTOURS"),
    ]


def points() -> list[Parameter]:
    """Declare POINTS and POINTS_HEIGHT_FIELD."""
    return [
        features("POINTS", "Points", "Spot heights or well tops.", [POINTS]),
        field("POINTS_HEIGHT_FIELD", "Point height field", HEIGHT_HELP, "POINTS"),
    ]


def faults() -> list[Parameter]:
    """Declare FAULTS, FAULT_NAME_FIELD and FAULT_TYPE_FIELD."""
    return [
        features(
            "FAULTS",
            "Faults",
            "A line is a barrier that may end anywhere; a polygon is a fault zone. No heights are needed.",
            [LINES, POLYGONS],
        ),
        field(
            "FAULT_NAME_FIELD",
            "Fault name field",
            'Lines named FAULTAGE_x1 and FAULTAGE_x2 bound a fault zone. Empty means the field "name", if any.',
            "FAULTS",
        ),
        fault_type(),
    ]


def fault_type() -> Parameter:
    """Declare FAULT_TYPE_FIELD."""
    help_text = (
        '"normal" or "reverse". A reverse pair or polygon outlines ground where the horizon is doubled. Empty means '
        'the field "type", if it holds only those words.'
    )
    return advanced(field("FAULT_TYPE_FIELD", "Fault type field", help_text, "FAULTS"))[0]


def throw() -> list[Parameter]:
    """Declare THROW_FIELD."""
    help_text = (
        "The greatest vertical offset: positive where the right-hand side, looking along the line, is lower. "
        "A pair runs as its line 1, a polygon northwards. It guides the surface where data are few."
    )
    return advanced(field("THROW_FIELD", "Throw field", help_text, "FAULTS"))


def depth() -> Parameter:
    """Declare DEPTH."""
    help_text = "Tick if values grow downwards. Rasters then hold depths too; 3D results always have Z up."
    return flag("DEPTH", "Values are depths", help_text)


def grid() -> list[Parameter]:
    """Declare EXTENT and PIXEL_SIZE."""
    return [
        explained(
            QgsProcessingParameterExtent("EXTENT", "Extent", optional=True),
            "Empty means that of the data. It grows right and down to whole pixels. Data outside it still count.",
        ),
        distance(
            "PIXEL_SIZE",
            "Pixel size",
            "In the data's map units. Empty chooses it from the spacing of the data.",
            "CONTOURS",
        ),
    ]
