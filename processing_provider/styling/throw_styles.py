"""How measured throw looks when QGIS loads it."""

from __future__ import annotations

from qgis.core import (
    QgsClassificationPrettyBreaks,
    QgsGraduatedSymbolRenderer,
    QgsMarkerSymbol,
    QgsProperty,
    QgsSymbolLayer,
    QgsVectorLayer,
)

from .styles import gradient

SMALL_TO_GREAT = ["#f6d98b", "#f0a252", "#b5303c", "#3b0f4d"]
CONTRARY_COLOUR = "#00b7ff"
CLASSES = 6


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
