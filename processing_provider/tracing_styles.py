"""How traced contours and their doubts look when QGIS loads them."""

from __future__ import annotations

from qgis.core import (
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsProperty,
    QgsSingleSymbolRenderer,
    QgsSymbolLayer,
    QgsVectorLayer,
)

from . import styles

TRACED_COLOUR, DOUBT_COLOUR = "#1f4fd1", "#d7191c"


def traced(layer: QgsVectorLayer) -> None:
    """Draw in a colour that no contour is printed in, with index contours thick."""
    symbol = QgsLineSymbol.createSimple({"color": TRACED_COLOUR})
    width = QgsProperty.fromExpression('if("index", 0.45, 0.18)')
    symbol.symbolLayer(0).setDataDefinedProperty(QgsSymbolLayer.Property.StrokeWidth, width)
    layer.setRenderer(QgsSingleSymbolRenderer(symbol))


def doubts(layer: QgsVectorLayer) -> None:
    """Ring each place, so that the scan shows through, and number the worst."""
    ring = {"color": "0,0,0,0", "outline_color": DOUBT_COLOUR, "outline_width": "0.5", "size": "4"}
    layer.setRenderer(QgsSingleSymbolRenderer(QgsMarkerSymbol.createSimple(ring)))
    styles.note(layer, 'if("rank" <= 50, "rank", NULL)')
