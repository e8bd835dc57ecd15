"""How the layers of a structure map look when QGIS loads them."""

from __future__ import annotations

from qgis.core import (
    Qgis,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsPalLayerSettings,
    QgsSingleSymbolRenderer,
    QgsTextFormat,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtGui import QColor

CONTOUR_COLOUR, FAULT_COLOUR, WELL_COLOUR = "#5b4a3a", "#b01e28", "#1b1b1b"


def contours(layer: QgsVectorLayer) -> None:
    """Draw thin lines, with the field `height` written along them."""
    layer.setRenderer(QgsSingleSymbolRenderer(QgsLineSymbol.createSimple({"color": CONTOUR_COLOUR, "width": "0.2"})))
    _label(layer, "height", CONTOUR_COLOUR, 7, Qgis.LabelPlacement.Curved, Qgis.LabelLinePlacementFlag.OnLine)


def faults(layer: QgsVectorLayer) -> None:
    """Draw heavy red lines, with the field `name` beside them."""
    layer.setRenderer(QgsSingleSymbolRenderer(QgsLineSymbol.createSimple({"color": FAULT_COLOUR, "width": "0.6"})))
    _label(layer, "name", FAULT_COLOUR, 9, Qgis.LabelPlacement.Line)


def wells(layer: QgsVectorLayer) -> None:
    """Draw dots, with the field `name` beside them."""
    symbol = QgsMarkerSymbol.createSimple({"color": WELL_COLOUR, "outline_color": "white", "size": "2.4"})
    layer.setRenderer(QgsSingleSymbolRenderer(symbol))
    _label(layer, "name", WELL_COLOUR, 8, Qgis.LabelPlacement.AroundPoint)


def misties(layer: QgsVectorLayer) -> None:
    """Draw wells, with each horizon's residual beside them."""
    wells(layer)
    note(layer, "horizon || ' ' || format_number(residual, 2)")


def note(layer: QgsVectorLayer, expression: str) -> None:
    """Write the value of an expression beside each point, clear of its symbol."""
    _label(layer, expression, WELL_COLOUR, 9, Qgis.LabelPlacement.OrderedPositionsAroundPoint)
    settings = layer.labeling().settings()
    settings.isExpression, settings.priority = True, 10
    settings.offsetType = Qgis.LabelOffsetType.FromSymbolBounds
    layer.setLabeling(QgsVectorLayerSimpleLabeling(settings))


def spot_heights(layer: QgsVectorLayer) -> None:
    """Draw small dots, with the field `height` beside them."""
    symbol = QgsMarkerSymbol.createSimple({"color": CONTOUR_COLOUR, "outline_style": "no", "size": "1.2"})
    layer.setRenderer(QgsSingleSymbolRenderer(symbol))
    _label(layer, "height", CONTOUR_COLOUR, 7, Qgis.LabelPlacement.AroundPoint)


def _label(
    layer: QgsVectorLayer,
    field: str,
    colour: str,
    points: float,
    placement: Qgis.LabelPlacement,
    side: Qgis.LabelLinePlacementFlag = Qgis.LabelLinePlacementFlag.AboveLine,
) -> None:
    text = QgsTextFormat()
    text.setColor(QColor(colour))
    text.setSize(points)
    text.buffer().setEnabled(True)
    text.buffer().setSize(0.6)
    settings = QgsPalLayerSettings()
    settings.fieldName, settings.placement, settings.dist = field, placement, 1.2
    settings.lineSettings().setPlacementFlags(side)
    settings.setFormat(text)
    layer.setLabeling(QgsVectorLayerSimpleLabeling(settings))
    layer.setLabelsEnabled(True)
