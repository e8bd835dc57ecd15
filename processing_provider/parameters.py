"""The parameters that tools declare, of QGIS's stock types. Each has a key, a short label and a line of help."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterColor,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterDistance,
    QgsProcessingParameterEnum,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
)

Parameter = QgsProcessingParameterDefinition
POINTS = Qgis.ProcessingSourceType.VectorPoint
LINES = Qgis.ProcessingSourceType.VectorLine
POLYGONS = Qgis.ProcessingSourceType.VectorPolygon

HEIGHT_HELP = 'A number or text. Empty means the Z of a 3D layer, or the field "height" of a 2D one.'

HEIGHT_UNITS = {"As the map (metres for degrees)": "", "Metres": "m", "Feet": "ft", "US survey feet": "US survey foot"}
MESH_FILES = "glTF binary (*.glb);;Wavefront OBJ (*.obj);;Stanford PLY (*.ply);;GOCAD TSurf (*.ts)"


def explained(parameter: Parameter, help_text: str) -> Parameter:
    """Give any parameter its help."""
    parameter.setHelp(help_text)
    return parameter


def advanced(*parameters: Parameter) -> list[Parameter]:
    """Fold rare options away under Advanced."""
    for parameter in parameters:
        parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return list(parameters)


def by_default(output: Any) -> Parameter:
    """Have the dialog make an optional output unless it is told to skip it."""
    output.setCreateByDefault(True)
    return output


def features(
    key: str, label: str, help_text: str, kinds: list[Qgis.ProcessingSourceType], *, optional: bool = True
) -> Parameter:
    """Declare a vector input."""
    return explained(QgsProcessingParameterFeatureSource(key, label, kinds, optional=optional), help_text)


def field(key: str, label: str, help_text: str, layer_key: str) -> Parameter:
    """Declare an optional field of a vector input."""
    parameter = QgsProcessingParameterField(key, label, parentLayerParameterName=layer_key, optional=True)
    return explained(parameter, help_text)


def raster(key: str, label: str, help_text: str, *, optional: bool = False) -> Parameter:
    """Declare a raster input."""
    return explained(QgsProcessingParameterRasterLayer(key, label, optional=optional), help_text)


def number(key: str, label: str, help_text: str, default: float | None = None, **limits: float) -> Parameter:
    """Declare an optional number, with any `minValue` and `maxValue`."""
    kind = Qgis.ProcessingNumberParameterType.Double
    parameter = QgsProcessingParameterNumber(key, label, kind, default, optional=True, **limits)
    return explained(parameter, help_text)


def distance(key: str, label: str, help_text: str, layer_key: str) -> Parameter:
    """Declare an optional length on the map of an input. The dialog converts other units to that layer's."""
    parameter = QgsProcessingParameterDistance(key, label, parentParameterName=layer_key, optional=True, minValue=0)
    return explained(parameter, help_text)


def flag(key: str, label: str, help_text: str, *, default: bool = False) -> Parameter:
    """Declare a check box."""
    return explained(QgsProcessingParameterBoolean(key, label, default), help_text)


def colour(key: str, label: str, help_text: str) -> Parameter:
    """Declare an optional colour."""
    return explained(QgsProcessingParameterColor(key, label, opacityEnabled=False, optional=True), help_text)


def choice(key: str, label: str, help_text: str, options: list[str]) -> Parameter:
    """Declare a list of options, of which the first is the default."""
    return explained(QgsProcessingParameterEnum(key, label, options, defaultValue=0), help_text)


def raster_output(key: str, label: str, help_text: str, *, optional: bool = False) -> Parameter:
    """Declare a raster output."""
    parameter = QgsProcessingParameterRasterDestination(key, label, optional=optional, createByDefault=not optional)
    return explained(parameter, help_text)


def features_output(
    key: str, label: str, help_text: str, kind: Qgis.ProcessingSourceType, *, optional: bool = False
) -> Parameter:
    """Declare a vector output."""
    parameter = QgsProcessingParameterFeatureSink(key, label, kind, optional=optional, createByDefault=not optional)
    return explained(parameter, help_text)


def file_output(key: str, label: str, help_text: str, file_filter: str, *, optional: bool = False) -> Parameter:
    """Declare any other file as an output."""
    parameter = QgsProcessingParameterFileDestination(
        key, label, file_filter, optional=optional, createByDefault=not optional
    )
    return explained(parameter, help_text)


def report_output(help_text: str) -> Parameter:
    """Declare REPORT, which the dialog makes by default and lists in the Results Viewer."""
    return by_default(file_output("REPORT", "Report", help_text, "HTML files (*.html)", optional=True))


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


def point_error() -> Parameter:
    """Declare POINT_ERROR."""
    help_text = "How far a point may be out, as a standard deviation. 0 honours every point. Empty finds it from them."
    return number("POINT_ERROR", "Point error", help_text, minValue=0)


def bounds() -> list[Parameter]:
    """Declare MINIMUM and MAXIMUM."""
    return [
        number("MINIMUM", "Minimum value", "A floor that the surface comes to rest on, such as 0 for a thickness."),
        number("MAXIMUM", "Maximum value", "Likewise a ceiling, such as sea level over soundings."),
    ]


def boundary() -> Parameter:
    """Declare BOUNDARY."""
    return features("BOUNDARY", "Boundary", "Ground outside these polygons is NoData.", [POLYGONS])


def max_distance() -> Parameter:
    """Declare MAX_DISTANCE."""
    help_text = "Ground further than this, going round faults, is NoData. In map units; metres for degrees."
    return distance("MAX_DISTANCE", "Maximum distance from data", help_text, "CONTOURS")


def well_name() -> Parameter:
    """Declare WELL_FIELD."""
    return field(
        "WELL_FIELD", "Well name field", 'For misties. Empty means the field "name" or "well", if any.', "POINTS"
    )


def rasters(key: str, label: str, help_text: str, *, optional: bool = False) -> Parameter:
    """Declare a list of raster inputs."""
    parameter = QgsProcessingParameterMultipleLayers(key, label, Qgis.ProcessingSourceType.Raster, optional=optional)
    return explained(parameter, help_text)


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


def depth() -> list[Parameter]:
    """Declare DEPTH and HEIGHT_UNIT."""
    return [
        flag(
            "DEPTH",
            "Values are depths",
            "Tick if values grow downwards. Rasters then hold depths too, and record it; 3D results always have Z up.",
        ),
        choice(
            "HEIGHT_UNIT",
            "Unit of the heights",
            "A raster that records its unit follows that. Throw and 3D results are in the map's unit.",
            list(HEIGHT_UNITS),
        ),
    ]


def grid() -> list[Parameter]:
    """Declare EXTENT, PIXEL_SIZE and EXTRAPOLATE."""
    return [
        explained(
            QgsProcessingParameterExtent("EXTENT", "Extent", optional=True),
            "Empty means the mapped ground. One that is given is filled, in whole pixels. Data outside it still count.",
        ),
        distance(
            "PIXEL_SIZE",
            "Pixel size",
            "In the data's map units. Empty chooses it from the spacing of the data.",
            "CONTOURS",
        ),
        *advanced(flag("EXTRAPOLATE", "Fill unmapped ground", "Fills the data's whole box, as giving an extent does.")),
    ]


def stack(*, needs_faults: bool = True) -> list[Parameter]:
    """Declare DEMS, FAULTS and its fields, DEPTH and LOWER_SHEETS."""
    kinds = Qgis.ProcessingSourceType
    return [
        rasters(
            "DEMS",
            "Horizons",
            "One raster for each horizon, in any order and on any grids. Results are in the CRS of the first.",
        ),
        explained(
            QgsProcessingParameterMultipleLayers(
                "FAULTS", "Faults", kinds.VectorAnyGeometry, optional=not needs_faults
            ),
            "Lines or polygons: one layer for each horizon, in the same order, or one layer for all.",
        ),
        field(
            "FAULT_NAME_FIELD",
            "Fault name field",
            'Faults are joined between horizons by name, or else by place. Empty means the field "name", if any.',
            "FAULTS",
        ),
        field(
            "FAULT_HORIZON_FIELD",
            "Fault horizon field",
            'In a single layer, the name of the raster that each fault lies on. Empty means the field "horizon", or '
            "else the same faults on all.",
            "FAULTS",
        ),
        fault_type(),
        *depth(),
        *advanced(
            rasters(
                "LOWER_SHEETS",
                "Lower sheets",
                "One for each horizon with reverse faults, in order. Empty means those made with the horizons.",
                optional=True,
            )
        ),
    ]


def tolerance() -> Parameter:
    """Declare TOLERANCE."""
    help_text = "Thins the horizons while no cell is further than this above or below the mesh. Empty keeps every cell."
    return number("TOLERANCE", "Mesh tolerance", help_text, minValue=0)
