"""Draws a DEM as a structure map with QGIS's own renderers: colour, hillshade, contours, faults and wells."""

import numpy as np
from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsHillshadeRenderer,
    QgsLayoutExporter,
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutItemScaleBar,
    QgsLayoutSize,
    QgsLegendStyle,
    QgsMapLayerLegendUtils,
    QgsPrintLayout,
    QgsProject,
    QgsRasterLayer,
    QgsTextFormat,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QRectF, QSizeF
from qgis.PyQt.QtGui import QColor, QPainter

from ..processing_provider import styles
from ..test.support.layers import read_raster

INK = "#26323c"
MARGIN, MAP_WIDTH, SIDEBAR_WIDTH = 5, 190, 36  # millimetres
DOTS_PER_INCH = 120
SHADED_SLOPE = 0.3  # the median slope is exaggerated to this: more shows finer relief, but dulls the colours


def draw_structure_map(path, title, dem, *, contours, faults, wells):
    """Write a picture to `path`. The vector layers are given as QGIS data sources."""
    raster = read_raster(dem)
    project = QgsProject()
    colours = styled(QgsRasterLayer(str(dem), "Height"), styles.heights)
    layers = [
        styled(QgsVectorLayer(wells, "Wells"), styles.wells),
        styled(QgsVectorLayer(faults, "Faults"), styles.faults),
        styled(QgsVectorLayer(contours, "Contours"), styles.contours),
        shade_layer(dem, raster),
        colours,
    ]
    project.addMapLayers(layers)

    layout = QgsPrintLayout(project)
    layout.initializeDefaults()
    map_item = add_map(layout, layers, colours)
    add_sidebar(layout, map_item, title, [*layers[:3], colours])
    page = QgsLayoutSize(MAP_WIDTH + SIDEBAR_WIDTH + 3 * MARGIN, map_item.rect().height() + 2 * MARGIN)
    layout.pageCollection().page(0).setPageSize(page)
    if not QgsLayoutExporter(layout).renderPageToImage(0, dpi=DOTS_PER_INCH).save(str(path)):
        raise OSError(f"{path} could not be written.")


def draw_colours(path, raster):
    """Write an RGBA raster as a picture, pixel for pixel."""
    with gdal.ExceptionMgr(), gdal.config_option("GDAL_PAM_ENABLED", "NO"):
        gdal.Translate(str(path), str(raster))


def styled(layer, style):
    style(layer)
    return layer


def shade_layer(dem, raster):
    layer = QgsRasterLayer(str(dem), "Hillshade")
    slopes = np.hypot(*np.gradient(raster.values, layer.rasterUnitsPerPixelX()))
    renderer = QgsHillshadeRenderer(layer.dataProvider(), 1, 315, 40)
    renderer.setZFactor(SHADED_SLOPE / np.nanmedian(slopes))
    layer.setRenderer(renderer)
    layer.dataProvider().setZoomedInResamplingMethod(layer.dataProvider().ResamplingMethod.Bilinear)
    layer.setResamplingStage(Qgis.RasterResamplingStage.Provider)
    layer.brightnessFilter().setBrightness(55)  # level ground should keep its colour
    layer.setOpacity(0.7)
    layer.setBlendMode(QPainter.CompositionMode.CompositionMode_Multiply)
    return layer


def add_map(layout, layers, dem):
    extent = dem.extent()
    item = QgsLayoutItemMap(layout)
    item.attemptSetSceneRect(QRectF(MARGIN, MARGIN, MAP_WIDTH, MAP_WIDTH * extent.height() / extent.width()))
    item.setCrs(dem.crs())
    item.setExtent(extent)
    item.setLayers(layers)
    item.setFrameEnabled(True)
    item.setFrameStrokeColor(QColor(INK))
    layout.addLayoutItem(item)
    return item


def add_sidebar(layout, map_item, title, layers):
    heading = QgsLayoutItemLabel(layout)
    heading.setText(title)
    heading.setTextFormat(text_format(13))

    scale = QgsLayoutItemScaleBar(layout)
    scale.setLinkedMap(map_item)
    scale.setStyle("Line Ticks Up")
    scale.setTextFormat(text_format(8))
    scale.applyDefaultSize(Qgis.DistanceUnit.Kilometers)
    scale.setUnitsPerSegment(1)
    scale.setNumberOfSegmentsLeft(0)
    scale.setNumberOfSegments(1)

    for item, top in ((heading, 0), (legend(layout, layers), 12), (scale, map_item.rect().height() - 10)):
        layout.addLayoutItem(item)
        item.attemptSetSceneRect(QRectF(MAP_WIDTH + 2 * MARGIN, MARGIN + top, SIDEBAR_WIDTH, 12))


def legend(layout, layers):
    """A legend of `layers`, of which the last is the DEM."""
    item = QgsLayoutItemLegend(layout)
    item.setAutoUpdateModel(False)
    item.setBoxSpace(0)
    item.model().rootGroup().clear()
    *_, dem_node = [item.model().rootGroup().addLayer(layer) for layer in layers]
    QgsMapLayerLegendUtils.setLegendNodeOrder(dem_node, [1])  # the colour bar, without the band's name
    QgsMapLayerLegendUtils.setLegendNodeSymbolSize(dem_node, 1, QSizeF(7, 50))
    item.model().refreshLayerLegend(dem_node)
    for component in (QgsLegendStyle.Style.Subgroup, QgsLegendStyle.Style.SymbolLabel):
        item.rstyle(component).setTextFormat(text_format(9))
    return item


def text_format(points):
    style = QgsTextFormat()
    style.setSize(points)
    style.setColor(QColor(INK))
    return style
