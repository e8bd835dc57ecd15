"""Draws a DEM as a structure map with QGIS's own renderers: colour, hillshade, contours, faults and wells."""

import numpy as np
from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsApplication,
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
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsRasterLayer,
    QgsTextFormat,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QRectF, QSizeF
from qgis.PyQt.QtGui import QColor, QImage, QPainter
from qgis.PyQt.QtSvg import QSvgRenderer

from ..algorithms.core.messages import round_step
from ..processing_provider import styles
from ..test.support.layers import read_raster
from .profile import full_id, load_provider

INK = "#26323c"
MARGIN, MAP_WIDTH, SIDEBAR_WIDTH = 5, 190, 36  # millimetres
DOTS_PER_INCH = 120
SHADED_SLOPE = 0.3  # the median slope is exaggerated to this: more shows finer relief, but dulls the colours


def draw_structure_map(path, title, dem, *, contours, faults, wells):
    """Write a picture to `path`. The vector layers are given as QGIS data sources."""
    raster = read_raster(dem)
    colours = styled(QgsRasterLayer(str(dem), "Height"), styles.heights)
    layers = [
        styled(QgsVectorLayer(wells, "Wells"), styles.wells),
        styled(QgsVectorLayer(faults, "Faults"), styles.faults),
        styled(QgsVectorLayer(contours, "Contours"), styles.contours),
        shade_layer(dem, raster),
        colours,
    ]
    draw_map(path, title, layers, [*layers[:3], colours])


def draw_map(path, title, layers, in_legend, *, extent=None, widths=(MAP_WIDTH, SIDEBAR_WIDTH)):
    """Write a picture of styled layers, from the top down. The last is the DEM, as is the last of `in_legend`."""
    project = QgsProject()
    project.addMapLayers(layers)
    layout = QgsPrintLayout(project)
    layout.initializeDefaults()
    map_item = add_map(layout, layers, extent or layers[-1].extent(), widths[0])
    add_sidebar(layout, map_item, title, in_legend, widths[1])
    page = QgsLayoutSize(sum(widths) + 3 * MARGIN, map_item.rect().height() + 2 * MARGIN)
    layout.pageCollection().page(0).setPageSize(page)
    if not QgsLayoutExporter(layout).renderPageToImage(0, dpi=DOTS_PER_INCH).save(str(path)):
        raise OSError(f"{path} could not be written.")


def draw_colours(path, raster):
    """Write an RGBA raster as a picture, pixel for pixel."""
    with gdal.ExceptionMgr(), gdal.config_option("GDAL_PAM_ENABLED", "NO"):
        gdal.Translate(str(path), str(raster))


def draw_svg(path, svg, zoom=1.25):
    """Write an SVG file as a picture."""
    renderer = QSvgRenderer(str(svg))
    image = QImage(renderer.defaultSize() * zoom, QImage.Format.Format_RGB32)
    image.fill(QColor("white"))
    with QPainter(image) as painter:
        renderer.render(painter)
    if not image.save(str(path)):
        raise OSError(f"{path} could not be written.")


def loaded_results(tool, outputs, **inputs):
    """Run a tool as its dialog does, and return some outputs as the styled layers that it would add, by key."""
    load_provider()
    context, feedback, project = QgsProcessingContext(), QgsProcessingFeedback(), QgsProject()
    context.setProject(project)
    wanted = {key: QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", project) for key in outputs}
    algorithm = QgsApplication.processingRegistry().createAlgorithmById(full_id(tool))
    results, layers = algorithm.run(inputs | wanted, context, feedback, catchExceptions=False)[0], {}
    for key in outputs:
        layer = QgsProcessingUtils.mapLayerFromString(results[key], context)
        details = context.layerToLoadOnCompletionDetails(results[key])
        layers[key] = context.temporaryLayerStore().takeMapLayer(layer)
        layer.setName(algorithm.parameterDefinition(key).description())
        details.postProcessor().postProcessLayer(layer, context, feedback)
    return layers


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


def add_map(layout, layers, extent, width):
    item = QgsLayoutItemMap(layout)
    item.attemptSetSceneRect(QRectF(MARGIN, MARGIN, width, width * extent.height() / extent.width()))
    item.setCrs(layers[-1].crs())
    item.setExtent(extent)
    item.setLayers(layers)
    item.setFrameEnabled(True)
    item.setFrameStrokeColor(QColor(INK))
    layout.addLayoutItem(item)
    return item


def add_sidebar(layout, map_item, title, layers, width):
    heading = QgsLayoutItemLabel(layout)
    heading.setText(title)
    heading.setTextFormat(text_format(13))

    scale = QgsLayoutItemScaleBar(layout)
    scale.setLinkedMap(map_item)
    scale.setStyle("Line Ticks Up")
    scale.setTextFormat(text_format(8))
    scale.applyDefaultSize(Qgis.DistanceUnit.Kilometers)
    scale.setUnitsPerSegment(round_step(map_item.extent().width() / 1000, 8))
    scale.setNumberOfSegmentsLeft(0)
    scale.setNumberOfSegments(1)

    for item, top in ((heading, 0), (legend(layout, layers), 12), (scale, map_item.rect().height() - 10)):
        layout.addLayoutItem(item)
        item.attemptSetSceneRect(QRectF(map_item.rect().width() + 2 * MARGIN, MARGIN + top, width, 12))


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
