"""How results look when QGIS loads them."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import pairwise
from statistics import median

from qgis.core import (
    Qgis,
    QgsBasicNumericFormat,
    QgsCategorizedSymbolRenderer,
    QgsClassificationPrettyBreaks,
    QgsColorRampLegendNodeSettings,
    QgsColorRampShader,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsGraduatedSymbolRenderer,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsPalettedRasterRenderer,
    QgsPalLayerSettings,
    QgsProperty,
    QgsRasterLayer,
    QgsRendererCategory,
    QgsSingleBandPseudoColorRenderer,
    QgsSingleSymbolRenderer,
    QgsSymbol,
    QgsSymbolLayer,
    QgsTextFormat,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtGui import QColor

from ..algorithms.checks.findings import COLOURS

LOW_TO_HIGH = ["#2d3e83", "#2b7fb0", "#52b6a0", "#b6dc86", "#f6e58b", "#f0a252", "#c4483a"]
NEAR_TO_FAR = ["#ffffff", "#f6c66b", "#b5303c", "#3b0f4d"]
ZONE_CLASSES = [
    (0, "#00ffffff", "Undefined"),
    (1, "#d9e7c8", "Surface"),
    (2, "#c4483a", "Fault zone"),
    (3, "#f6c66b", "Inferred from throw"),
    (4, "#c9c3e6", "Extrapolated"),
]
CELLS_SAMPLED = 1_000_000  # for the range of the colours, so that a huge raster opens at once

CONTOUR_COLOUR, FAULT_COLOUR, WELL_COLOUR = "#5b4a3a", "#b01e28", "#1b1b1b"
INDEX_EVERY, MOST_LEVELS = 5, 1000
SHORTEST_LABELLED = 25  # millimetres; labels on shorter contours crowd out those of faults

SOURCE_COLOURS = {
    "unknown": "#d7191c",
    "conflict": "#c51b8a",
    "inferred": "#e08a00",
    "neighbours": "#1f78d1",
    "transect": "#12a19a",
    "across gap": "#5c940d",
    "label": "#2f5d0a",
    "given": CONTOUR_COLOUR,
}

SMALL_TO_GREAT = ["#f6d98b", "#f0a252", "#b5303c", "#3b0f4d"]
CONTRARY_COLOUR = "#00b7ff"
CLASSES = 6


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


def contours(layer: QgsVectorLayer) -> None:
    """Draw thin lines, every fifth level heavier, with the field `height` written along the longer ones."""
    symbol = QgsLineSymbol.createSimple({"color": CONTOUR_COLOUR, "width": "0.15"})
    values = layer.uniqueValues(layer.fields().lookupField("height"), MOST_LEVELS)
    levels = sorted(value for value in values if isinstance(value, (int, float)))
    if INDEX_EVERY < len(levels) < MOST_LEVELS:
        steps = f"height / {INDEX_EVERY * median(high - low for low, high in pairwise(levels))!r}"
        width = QgsProperty.fromExpression(f"if(abs({steps} - round({steps})) < 0.01, 0.35, 0.15)")
        symbol.symbolLayer(0).setDataDefinedProperty(QgsSymbolLayer.Property.StrokeWidth, width)
    layer.setRenderer(QgsSingleSymbolRenderer(symbol))
    _contour_labels(layer, SHORTEST_LABELLED)


def _contour_labels(layer: QgsVectorLayer, shortest: float = 0) -> None:
    on_line = Qgis.LabelLinePlacementFlag.OnLine
    label(layer, "height", CONTOUR_COLOUR, 7, Qgis.LabelPlacement.Curved, on_line, shortest=shortest)


def faults(layer: QgsVectorLayer) -> None:
    """Draw heavy red lines, with the field `name` beside them."""
    layer.setRenderer(QgsSingleSymbolRenderer(QgsLineSymbol.createSimple({"color": FAULT_COLOUR, "width": "0.6"})))
    label(layer, "name", FAULT_COLOUR, 9, Qgis.LabelPlacement.Line)


def wells(layer: QgsVectorLayer) -> None:
    """Draw dots, with the field `name` beside them."""
    symbol = QgsMarkerSymbol.createSimple({"color": WELL_COLOUR, "outline_color": "white", "size": "2.4"})
    layer.setRenderer(QgsSingleSymbolRenderer(symbol))
    label(layer, "name", WELL_COLOUR, 8, Qgis.LabelPlacement.AroundPoint)


def misties(layer: QgsVectorLayer) -> None:
    """Draw wells, with each horizon's residual beside them."""
    wells(layer)
    note(layer, "horizon || ' ' || format_number(residual, 2)")


def misties_before(layer: QgsVectorLayer) -> None:
    """Draw wells, with the mistie that a tie took out beside each."""
    wells(layer)
    note(layer, 'format_number("before", 2)')


def note(layer: QgsVectorLayer, expression: str) -> None:
    """Write the value of an expression beside each point, clear of its symbol."""
    placement = Qgis.LabelPlacement.OrderedPositionsAroundPoint
    label(layer, expression, WELL_COLOUR, 9, placement, is_expression=True, priority=10)
    settings = layer.labeling().settings()
    settings.offsetType = Qgis.LabelOffsetType.FromSymbolBounds
    layer.setLabeling(QgsVectorLayerSimpleLabeling(settings))


def spot_heights(layer: QgsVectorLayer) -> None:
    """Draw small dots, with the field `height` beside them."""
    symbol = QgsMarkerSymbol.createSimple({"color": CONTOUR_COLOUR, "outline_style": "no", "size": "1.2"})
    layer.setRenderer(QgsSingleSymbolRenderer(symbol))
    label(layer, "height", CONTOUR_COLOUR, 7, Qgis.LabelPlacement.AroundPoint)


def label(
    layer: QgsVectorLayer,
    field: str,
    colour: str,
    points: float,
    placement: Qgis.LabelPlacement,
    side: Qgis.LabelLinePlacementFlag = Qgis.LabelLinePlacementFlag.AboveLine,
    *,
    is_expression: bool = False,
    priority: int = 5,
    shortest: float = 0,
    distance: float = 1.2,
) -> None:
    """Write a field's value, or an expression's, with a pale rim, on features of at least some millimetres."""
    text = QgsTextFormat()
    text.setColor(QColor(colour))
    text.setSize(points)
    text.buffer().setEnabled(True)
    text.buffer().setSize(0.6)
    text.buffer().setOpacity(0.7)
    settings = QgsPalLayerSettings()
    settings.fieldName, settings.placement, settings.dist = field, placement, distance
    settings.isExpression, settings.priority = is_expression, priority
    settings.thinningSettings().setMinimumFeatureSize(shortest)
    settings.lineSettings().setPlacementFlags(side)
    settings.setFormat(text)
    layer.setLabeling(QgsVectorLayerSimpleLabeling(settings))
    layer.setLabelsEnabled(True)


def findings(layer: QgsVectorLayer) -> None:
    """Give each kind of finding its colour, and write the likely height beside it."""
    present = layer.uniqueValues(layer.fields().lookupField("kind"))
    categories = [
        QgsRendererCategory(
            kind.value,
            QgsMarkerSymbol.createSimple({"color": colour, "outline_color": "white", "size": "5"}),
            kind.value.capitalize(),
        )
        for kind, colour in COLOURS.items()
        if kind.value in present
    ]
    layer.setRenderer(QgsCategorizedSymbolRenderer("kind", categories))
    note(layer, "'likely ' || round(likely, 3)")


def height_sources(layer: QgsVectorLayer) -> None:
    """Write the heights, and colour features by where these came from: red for those that need a look."""
    is_points = isinstance(QgsSymbol.defaultSymbol(layer.geometryType()), QgsMarkerSymbol)
    (spot_heights if is_points else _contour_labels)(layer)
    categories = []
    for source, colour in SOURCE_COLOURS.items():
        symbol = QgsSymbol.defaultSymbol(layer.geometryType())
        symbol.setColor(QColor(colour))
        categories.append(QgsRendererCategory(source, symbol, source.capitalize()))
    layer.setRenderer(QgsCategorizedSymbolRenderer("height_from", categories))


def throw(layer: QgsVectorLayer) -> None:
    """Darken with the size of the throw, and ring the points where it changes sign."""
    marker = QgsMarkerSymbol.createSimple({"size": "1.8", "outline_width": "0.5", "outline_color": "0,0,0,0"})
    ring = QgsProperty.fromExpression(f"if(sign_change, '{CONTRARY_COLOUR}', 'transparent')")
    marker.symbolLayer(0).setDataDefinedProperty(QgsSymbolLayer.Property.StrokeColor, ring)
    renderer = QgsGraduatedSymbolRenderer("abs(throw)")
    renderer.setSourceSymbol(marker)
    renderer.setSourceColorRamp(gradient(SMALL_TO_GREAT))
    breaks = QgsClassificationPrettyBreaks()
    breaks.setLabelPrecision(1)
    renderer.setClassificationMethod(breaks)
    renderer.updateClasses(layer, CLASSES)
    layer.setRenderer(renderer)
