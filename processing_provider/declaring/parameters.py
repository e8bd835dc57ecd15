"""Builders for QGIS's stock parameter types. Each takes a key, a short label and a line of help."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterDistance,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
)

Parameter = QgsProcessingParameterDefinition
POINTS = Qgis.ProcessingSourceType.VectorPoint
LINES = Qgis.ProcessingSourceType.VectorLine
POLYGONS = Qgis.ProcessingSourceType.VectorPolygon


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
