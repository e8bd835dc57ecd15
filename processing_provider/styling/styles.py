"""How rasters look when QGIS loads them."""

from __future__ import annotations

import math
from collections.abc import Callable

from qgis.core import (
    QgsBasicNumericFormat,
    QgsColorRampLegendNodeSettings,
    QgsColorRampShader,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsPalettedRasterRenderer,
    QgsRasterLayer,
    QgsSingleBandPseudoColorRenderer,
)
from qgis.PyQt.QtGui import QColor

LOW_TO_HIGH = ["#2d3e83", "#2b7fb0", "#52b6a0", "#b6dc86", "#f6e58b", "#f0a252", "#c4483a"]
NEAR_TO_FAR = ["#ffffff", "#f6c66b", "#b5303c", "#3b0f4d"]
ZONE_CLASSES = [
    (0, "#00ffffff", "Undefined"),
    (1, "#d9e7c8", "Surface"),
    (2, "#c4483a", "Fault zone"),
    (3, "#f6c66b", "Inferred from throw"),
]
CELLS_SAMPLED = 1_000_000  # for the range of the colours, so that a huge raster opens at once


def heights(layer: QgsRasterLayer) -> None:
    """Colour a surface from blue lows to red highs."""
    _ramp(layer, LOW_TO_HIGH)


def depths(layer: QgsRasterLayer) -> None:
    """Colour depths as heights are: blue where deep, and red where shallow."""
    _ramp(layer, LOW_TO_HIGH[::-1])


def surface(*, is_depth: bool) -> Callable[[QgsRasterLayer], None]:
    """Return the style for a horizon."""
    return depths if is_depth else heights


def distances(layer: QgsRasterLayer) -> None:
    """Darken with distance."""
    _ramp(layer, NEAR_TO_FAR)


def zones(layer: QgsRasterLayer) -> None:
    """Give each kind of ground its colour and name."""
    classes = [QgsPalettedRasterRenderer.Class(value, QColor(colour), name) for value, colour, name in ZONE_CLASSES]
    layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, classes))


def gradient(colours: list[str]) -> QgsGradientColorRamp:
    """Blend colours at even steps."""
    stops = [QgsGradientStop(number / (len(colours) - 1), QColor(colour)) for number, colour in enumerate(colours)]
    return QgsGradientColorRamp(stops[0].color, stops[-1].color, False, stops[1:-1])


def _ramp(layer: QgsRasterLayer, colours: list[str]) -> None:
    least, greatest = layer.dataProvider().cumulativeCut(1, 0, 1, layer.extent(), CELLS_SAMPLED)
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1)
    renderer.setClassificationMin(least)
    renderer.setClassificationMax(greatest)
    renderer.createShader(gradient(colours), classificationMode=QgsColorRampShader.ClassificationMode.Continuous)
    renderer.shader().rasterShaderFunction().setLegendSettings(_legend(greatest - least))
    layer.setRenderer(renderer)


def _legend(spread: float) -> QgsColorRampLegendNodeSettings:
    """Round the ends of a ramp to about a hundredth of its range, where QGIS would show six decimals."""
    numbers, settings = QgsBasicNumericFormat(), QgsColorRampLegendNodeSettings()
    numbers.setNumberDecimalPlaces(max(0, 2 - math.floor(math.log10(spread))) if 0 < spread < math.inf else 2)
    settings.setNumericFormat(numbers)
    return settings
