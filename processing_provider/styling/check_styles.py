"""How the results of checking and labelling look when QGIS loads them."""

from __future__ import annotations

from qgis.core import QgsCategorizedSymbolRenderer, QgsMarkerSymbol, QgsRendererCategory, QgsSymbol, QgsVectorLayer
from qgis.PyQt.QtGui import QColor

from ...algorithms.mistakes.findings import COLOURS
from . import map_styles

SOURCE_COLOURS = {
    "unknown": "#d7191c",
    "conflict": "#c51b8a",
    "neighbours": "#1f78d1",
    "transect": "#12a19a",
    "across gap": "#5c940d",
    "label": "#2f5d0a",
    "given": map_styles.CONTOUR_COLOUR,
}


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
    map_styles.note(layer, "'likely ' || round(likely, 3)")


def height_sources(layer: QgsVectorLayer) -> None:
    """Write the heights, and colour features by where these came from: red for those that need a look."""
    is_points = isinstance(QgsSymbol.defaultSymbol(layer.geometryType()), QgsMarkerSymbol)
    (map_styles.spot_heights if is_points else map_styles.contours)(layer)
    categories = []
    for source, colour in SOURCE_COLOURS.items():
        symbol = QgsSymbol.defaultSymbol(layer.geometryType())
        symbol.setColor(QColor(colour))
        categories.append(QgsRendererCategory(source, symbol, source.capitalize()))
    layer.setRenderer(QgsCategorizedSymbolRenderer("height_from", categories))
