"""How volumes, closures, cross-sections and fault symbols look when QGIS loads them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import cast

from qgis.core import (
    Qgis,
    QgsCategorizedSymbolRenderer,
    QgsContrastEnhancement,
    QgsFillSymbol,
    QgsGeometryGeneratorSymbolLayer,
    QgsLineSymbol,
    QgsMarkerLineSymbolLayer,
    QgsMarkerSymbol,
    QgsProperty,
    QgsRasterLayer,
    QgsRendererCategory,
    QgsSingleBandGrayRenderer,
    QgsSingleSymbolRenderer,
    QgsSymbol,
    QgsSymbolLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QPainter

from .styles import CONTOUR_COLOUR, FAULT_COLOUR, WELL_COLOUR, label, note

INK, GAP_COLOUR, CLOSURE_COLOUR = "#231f20", "#4a4446", "130,20,130"
THROW_COLOUR = "#8c1218"
MARK_SPACING = 3.2  # millimetres


def _by_kind(layer: QgsVectorLayer, symbols: Mapping[str, tuple[str, QgsSymbol | None]]) -> None:
    """Give each value of the field `kind` that is present its name in the legend and its symbol."""
    present = layer.uniqueValues(layer.fields().lookupField("kind"))
    categories = [
        QgsRendererCategory(kind, symbol, name) for kind, (name, symbol) in symbols.items() if kind in present
    ]
    layer.setRenderer(QgsCategorizedSymbolRenderer("kind", categories))


def _line(colour: str, width: float, **more: str) -> QgsLineSymbol:
    return cast(
        QgsLineSymbol, QgsLineSymbol.createSimple({"color": colour, "width": str(width), "joinstyle": "round", **more})
    )


def volumes(layer: QgsVectorLayer) -> None:
    """Outline each polygon, and write its tonnage or else its volume in it."""
    fill = QgsFillSymbol.createSimple({"color": "255,255,255,70", "outline_color": INK, "outline_width": "0.4"})
    layer.setRenderer(QgsSingleSymbolRenderer(fill))
    amount = "if(volume > 0, coalesce(format_number(tonnage, 0) || ' t', format_number(volume, 0)), NULL)"
    label(layer, amount, INK, 8, Qgis.LabelPlacement.Horizontal, is_expression=True)


def closures(layer: QgsVectorLayer) -> None:
    """Lighten each closure, with a dashed outline if it spills off the mapped ground."""
    fill = QgsFillSymbol.createSimple(
        {"color": "255,255,255,110", "outline_color": CLOSURE_COLOUR, "outline_width": "0.5"}
    )
    dashes = QgsProperty.fromExpression("if(off_map, 'dash', 'solid')")
    fill.symbolLayer(0).setDataDefinedProperty(QgsSymbolLayer.Property.StrokeStyle, dashes)
    layer.setRenderer(QgsSingleSymbolRenderer(fill))


def spill_points(layer: QgsVectorLayer) -> None:
    """Draw crests as triangles and spill points as dots, with their levels."""
    shapes = {"crest": ("Crest", "triangle", WELL_COLOUR, "3"), "spill": ("Spill point", "circle", "#1f78d1", "2.4")}
    symbols = {
        kind: (
            name,
            QgsMarkerSymbol.createSimple({"name": shape, "color": colour, "outline_color": "white", "size": size}),
        )
        for kind, (name, shape, colour, size) in shapes.items()
    }
    _by_kind(layer, symbols)
    note(layer, "format_number(level, 1)")


def traces(layer: QgsVectorLayer) -> None:
    """Draw the horizons of a cross-section thin, and its faults heavy."""
    _by_kind(layer, {"horizon": ("Horizon", _line(CONTOUR_COLOUR, 0.4)), "fault": ("Fault", _line(FAULT_COLOUR, 1))})


def fault_symbols(unit: str) -> Callable[[QgsVectorLayer], None]:
    """Return the style with ticks, teeth and filled gaps, whose labels give the throw in a unit."""

    def style(layer: QgsVectorLayer) -> None:
        tick = {"name": "line", "size": "1.1", "offset": "0,0.55", "outline_width": "0.25"}
        tooth = {"name": "triangle", "size": "1.7", "angle": "180", "offset": "0,-0.85", "outline_style": "no"}
        _by_kind(
            layer,
            {
                "normal": ("Normal, ticks on lower side", _marked(tick)),
                "reverse": ("Reverse, teeth on upper side", _marked(tooth)),
                "hidden": ("Footwall cutoff, hidden", _line(INK, 0.25, line_style="dash")),
                "unmeasured": ("Throw not measured", _line(INK, 0.25)),
                "gap": ("Fault gap", _filled()),
            },
        )
        throw = f"format_number(throw, if(throw < 9.95, 1, 0)) || '{f' {unit}'.rstrip()}'"
        words = f"coalesce(name || ' (' || {throw} || ')', {throw})"
        beside = Qgis.LabelPlacement.Curved, Qgis.LabelLinePlacementFlag.BelowLine  # on the right, clear of any gap
        label(layer, words, THROW_COLOUR, 7, *beside, is_expression=True, priority=8, distance=1.6)

    return style


def _marked(mark: dict[str, str]) -> QgsLineSymbol:
    symbol, marks = _line(INK, 0.35), QgsMarkerLineSymbolLayer(True, MARK_SPACING)
    marks.setSubSymbol(QgsMarkerSymbol.createSimple({"color": INK, "outline_color": INK, **mark}))
    marks.setOffsetAlongLine(MARK_SPACING / 2)
    marks.setAverageAngleLength(1.5)
    symbol.appendSymbolLayer(marks)
    return symbol


def _filled() -> QgsLineSymbol:
    """Fill the inside of a closed line."""
    symbol, inside = (
        _line(GAP_COLOUR, 2, capstyle="flat"),
        QgsGeometryGeneratorSymbolLayer.create({"SymbolType": "Fill"}),
    )
    only_in_legend = QgsProperty.fromExpression("kind IS NULL")
    symbol.symbolLayer(0).setDataDefinedProperty(QgsSymbolLayer.Property.LayerEnabled, only_in_legend)
    inside.setGeometryExpression("make_polygon($geometry)")
    inside.setSubSymbol(
        QgsFillSymbol.createSimple({"color": GAP_COLOUR, "outline_color": INK, "outline_width": "0.15"})
    )
    symbol.appendSymbolLayer(inside)
    return symbol


def hillshade(layer: QgsRasterLayer) -> None:
    """Darken the layers beneath."""
    renderer, stretch = QgsSingleBandGrayRenderer(layer.dataProvider(), 1), QgsContrastEnhancement(Qgis.DataType.Byte)
    renderer.setContrastEnhancement(stretch)
    layer.setRenderer(renderer)
    layer.dataProvider().setZoomedInResamplingMethod(layer.dataProvider().ResamplingMethod.Bilinear)
    layer.setResamplingStage(Qgis.RasterResamplingStage.Provider)
    layer.setBlendMode(QPainter.CompositionMode.CompositionMode_Multiply)
