"""How fault surfaces and cutoffs look, on the map and in the 3D view."""

from __future__ import annotations

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from qgis.core import Qgis, QgsFillSymbol, QgsLineSymbol, QgsSingleSymbolRenderer, QgsVectorLayer
from qgis.PyQt.QtGui import QColor

if TYPE_CHECKING:
    from qgis._3d import QgsLine3DSymbol, QgsPolygon3DSymbol

FACE_COLOUR, CUTOFF_COLOUR = "#c4483a", "#40120e"
FLOOR_COLOUR = "#a9aeb4"


def sections(layer: QgsVectorLayer) -> None:
    """Fill the triangles with no seams, and show both their sides in 3D at their true heights."""
    fill = QgsFillSymbol.createSimple({"color": FACE_COLOUR, "outline_color": FACE_COLOUR, "outline_width": "0.2"})
    layer.setRenderer(QgsSingleSymbolRenderer(fill))
    layer.setOpacity(0.6)
    if _has_3d():
        from qgis._3d import Qgs3DTypes, QgsPolygon3DSymbol

        symbol = QgsPolygon3DSymbol()
        symbol.setAddBackFaces(True)
        symbol.setCullingMode(Qgs3DTypes.CullingMode.Back)  # or the two sides flicker through each other
        _show_in_3d(layer, symbol, FACE_COLOUR)


def cutoffs(layer: QgsVectorLayer) -> None:
    """Draw thin dark lines, in 3D at their true heights."""
    layer.setRenderer(QgsSingleSymbolRenderer(QgsLineSymbol.createSimple({"color": CUTOFF_COLOUR, "width": "0.25"})))
    if _has_3d():
        from qgis._3d import QgsLine3DSymbol

        symbol = QgsLine3DSymbol()
        symbol.setRenderAsSimpleLines(True)
        _show_in_3d(layer, symbol, CUTOFF_COLOUR)


def floor(layer: QgsVectorLayer) -> None:
    """Draw a grey plate in 3D that does not block the view from below."""
    from qgis._3d import Qgs3DTypes, QgsPolygon3DSymbol

    symbol = QgsPolygon3DSymbol()
    symbol.setCullingMode(Qgs3DTypes.CullingMode.Back)
    _show_in_3d(layer, symbol, FLOOR_COLOUR)


def _has_3d() -> bool:
    return find_spec("qgis._3d") is not None  # QGIS can be built without it


def _show_in_3d(layer: QgsVectorLayer, symbol: QgsPolygon3DSymbol | QgsLine3DSymbol, colour: str) -> None:
    from qgis._3d import QgsVectorLayer3DRenderer, QgsVectorLayer3DTilingSettings

    # Later releases of QGIS 4 have it in `core`.
    home = "qgis.core" if hasattr(import_module("qgis.core"), "QgsPhongMaterialSettings") else "qgis._3d"
    material = import_module(home).QgsPhongMaterialSettings()
    material.setDiffuse(QColor(colour).darker(200))  # the two add up in full light
    material.setAmbient(QColor(colour).darker(150))
    material.setSpecular(QColor("black"))
    symbol.setMaterialSettings(material)
    symbol.setAltitudeClamping(Qgis.AltitudeClamping.Absolute)
    symbol.setAltitudeBinding(Qgis.AltitudeBinding.Vertex)
    renderer, tiling = QgsVectorLayer3DRenderer(symbol), QgsVectorLayer3DTilingSettings()
    tiling.setZoomLevelsCount(1)  # QGIS 3.40 loses some of the tiles of an exaggerated layer
    renderer.setTilingSettings(tiling)
    layer.setRenderer3D(renderer)
