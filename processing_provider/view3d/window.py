"""Sets up one of QGIS's 3D views for a model, and keeps it in step with the Layers panel."""

from __future__ import annotations

import math

import numpy as np
from qgis._3d import Qgs3DMapCanvas, QgsDirectionalLightSettings
from qgis.core import (
    QgsApplication,
    QgsColorRampShader,
    QgsFeature,
    QgsGeometry,
    QgsMeshLayer,
    QgsProject,
    QgsReadWriteContext,
    QgsRectangle,
    QgsVector3D,
    QgsVectorLayer,
)
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QObject
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtXml import QDomDocument

from .. import styles
from . import styles as model_styles
from .choice import is_sections
from .model import Model

BACKGROUND = "#f4f6f8"
PITCH, YAW = 60, 30  # degrees from straight down, and round from looking north; low enough to see between horizons
AIM = 0.15  # of the way up the model; perspective makes the near, low corner the largest
FIELD_OF_VIEW = 25  # degrees; wider distorts the near corner
MARGIN = 0.78  # of the distance at which a ball round the model would just fit
LIGHTS = [((0.75, 0.15, -0.65), 1.1), ((-0.4, 0.3, -0.85), 0.8)]  # the direction that each shines in, and its strength
# QGIS cannot colour a mesh by its normal. But mid grey under these lights has the colours of the normal map: exactly
# on level ground, and a little darker on slopes.
NORMAL_LIGHTS = [((-0.5, 0, -0.425), 0.656, "red"), ((0, -0.5, -0.425), 0.656, "lime"), ((0, 0, -1), 0.925, "blue")]
OUTLINE_STRENGTH = 150  # more darkens the slopes too
COLOURS = styles.LOW_TO_HIGH[:-1]  # red is kept for faults
DARKENING = 255  # per cent; QGIS adds light to a mesh's own colour, which would bleach it
COLOUR_BANDS, STRIPES = 40, 109  # every other band is darkened to this per cent, so that they serve as contours


class ModelView(QObject):
    """Lives as long as its canvas, and holds the layers that only the canvas draws."""

    def __init__(self, canvas: Qgs3DMapCanvas, iface: QgisInterface, model: Model, *, by_normal: bool) -> None:
        super().__init__(canvas)
        self._model, self._floor, self._by_normal = model, _floor(model), False
        self._settings, self._camera = canvas.mapSettings(), canvas.cameraController()
        for layer in (self._floor, *model.horizons.values(), *model.sections.values()):
            if layer.project() is None:
                layer.setParent(self)  # the scene would crash if Python freed one first
        self._set_scene()
        self.colour(by_normal=by_normal)
        self._aim_camera()
        self._show_ticked_layers()
        # QGIS's own slots were connected first, so these have the last word.
        iface.mapCanvas().layersChanged.connect(self._show_ticked_layers)
        self._settings.terrainVerticalScaleChanged.connect(self._follow_vertical_scale)
        QgsProject.instance().layersWillBeRemoved["QStringList"].connect(self._drop_layers)

    def _set_scene(self) -> None:
        settings = self._settings
        settings.setLayers([])
        settings.setTerrainRenderingEnabled(False)
        if self._model.crs.isValid():
            settings.setCrs(self._model.crs)
        settings.setExtent(self._floor.extent().scaled(1.01))
        settings.setTerrainVerticalScale(self._model.exaggeration * self._model.stretch)
        settings.setBackgroundColor(QColor(BACKGROUND))
        settings.setEyeDomeLightingEnabled(True)  # outlines each horizon against the next
        settings.setEyeDomeLightingStrength(OUTLINE_STRENGTH)
        settings.setFieldOfView(FIELD_OF_VIEW)

    def colour(self, *, by_normal: bool) -> None:
        """Colour the horizons by the way that they face, or else by height."""
        self._by_normal, (lowest, highest) = by_normal, self._model.box[:, 2]
        self._settings.setLightSources([self._light(*light) for light in (NORMAL_LIGHTS if by_normal else LIGHTS)])
        for layer in self._model.horizons.values():
            style_horizon(layer, lowest, highest, self._settings.terrainVerticalScale(), by_normal=by_normal)

    def _light(
        self, direction: tuple[float, float, float], strength: float, colour: str = "white"
    ) -> QgsDirectionalLightSettings:
        light = QgsDirectionalLightSettings()
        # Which of the scene's axes is up depends on the version of QGIS.
        light.setDirection(self._settings.mapToWorldCoordinates(self._settings.origin() + QgsVector3D(*direction)))
        light.setIntensity(strength)
        light.setColor(QColor(colour))
        return light

    def _follow_vertical_scale(self) -> None:
        """QGIS applies the view's vertical scale to vector layers, but not to meshes."""
        self.colour(by_normal=self._by_normal)
        self._aim_camera()  # scaled from sea level, a deep model moves out of sight

    def _show_ticked_layers(self) -> None:
        own = {**self._model.horizons, **self._model.sections}
        ticked = QgsProject.instance().layerTreeRoot().checkedLayers()
        others = [layer for layer in ticked if layer.renderer3D() and not is_sections(layer)]
        self._settings.setLayers([self._floor, *(own[layer.id()] for layer in ticked if layer.id() in own), *others])

    def _drop_layers(self, ids: list[str]) -> None:
        """Take layers out of the scene before they are deleted, or QGIS 3.44 crashes."""
        self._settings.setLayers([layer for layer in self._settings.layers() if layer.id() not in ids])

    def _aim_camera(self) -> None:
        box = self._model.box * np.array([1, 1, self._settings.terrainVerticalScale()])
        distance = MARGIN * np.linalg.norm(box[1] - box[0]) / 2 / math.sin(math.radians(FIELD_OF_VIEW / 2))
        east, north, _ = box.mean(axis=0)
        middle = self._settings.mapToWorldCoordinates(QgsVector3D(east, north, np.quantile(box[:, 2], AIM)))
        self._camera.setLookingAtPoint(middle, distance, PITCH, YAW)


def _floor(model: Model) -> QgsVectorLayer:
    """Return a level plate under the model. QGIS ignores meshes in working out how far to draw, but not this."""
    (west, south, bottom), (east, north, top) = model.box.tolist()
    plate = QgsGeometry.fromRect(QgsRectangle(west, south, east, north).scaled(1.04))
    plate.get().addZValue(bottom - 0.05 * (top - bottom) - 0.001 * (east - west))
    feature, layer = QgsFeature(), QgsVectorLayer("PolygonZ", "Floor", "memory")
    feature.setGeometry(plate)
    layer.setCrs(model.crs)
    layer.dataProvider().addFeature(feature)
    layer.updateExtents()
    model_styles.floor(layer)
    return layer


def style_horizon(layer: QgsMeshLayer, lowest: float, highest: float, scale: float, *, by_normal: bool = False) -> None:
    """Colour a mesh by height, or grey. Python has no class for its 3D renderer, so that comes from its saved form."""
    ramp = styles.gradient([QColor(colour).darker(DARKENING).name() for colour in COLOURS])
    shader = QgsColorRampShader(lowest, highest, ramp, QgsColorRampShader.Type.Discrete)
    shader.setClassificationMode(QgsColorRampShader.ClassificationMode.EqualInterval)
    shader.classifyColorRamp(COLOUR_BANDS, -1)
    bands = shader.colorRampItemList()
    for band in bands[::2]:
        band.color = band.color.darker(STRIPES)
    shader.setColorRampItemList(bands)
    document = QDomDocument()
    renderer, symbol, data, advanced = map(
        document.createElement, ("renderer-3d", "symbol", "data", "advanced-settings")
    )
    data.setAttribute("culling-mode", "no-culling")
    for name, value in {
        "renderer-3d-enabled": 1,
        "smoothed-triangle": 1,
        "level-of-detail": -1,
        "vertical-scale": scale,
        "vertical-group-index": 0,  # the vertices' own heights
        "texture-type": 0 if by_normal else 1,  # one colour, or a ramp by height
        "texture-single-color": "128,128,128,255",
        "min-color-ramp-shader": lowest,
        "max-color-ramp-shader": highest,
    }.items():
        advanced.setAttribute(name, str(value))
    advanced.appendChild(shader.writeXml(document))
    symbol.appendChild(data)
    symbol.appendChild(advanced)
    renderer.appendChild(symbol)
    maker = QgsApplication.renderer3DRegistry().rendererMetadata("mesh")
    layer.setRenderer3D(maker.createRenderer(renderer, QgsReadWriteContext()))
