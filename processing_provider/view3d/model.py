"""The chosen layers as layers that QGIS can draw in 3D. None of these joins the project."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsMapLayer,
    QgsMeshLayer,
    QgsProcessingUtils,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ...algorithms.core.arrays import Floats
from ...algorithms.core.messages import FaultGridError
from ...algorithms.core.progress import Progress
from ...algorithms.framework import mesh_for_screen as display
from ...algorithms.framework.horizon import Horizon
from ...algorithms.framework.mesh import Part
from ...algorithms.io import wkb
from ...algorithms.io.meshes import Coordinates, write_mesh
from ...algorithms.io.rasters import linked_lower_sheet, recorded_meaning
from ..inputs.horizons import gdal_source, read_dem, transformer
from ..inputs.units import height_scale
from . import styles as model_styles
from .choice import Choice, origin

FLAT_WORLD = "EPSG:3857"  # the 3D view cannot work in degrees


class Model(NamedTuple):
    """What to draw, each under the id of the project's layer that it stands for."""

    horizons: dict[str, QgsMeshLayer]
    sections: dict[str, QgsVectorLayer]
    crs: QgsCoordinateReferenceSystem
    box: Floats  # the least and the greatest x, y and z
    stretch: float  # of the map's distances over those on the ground
    doubtful: list[str]  # horizons of which nothing tells whether they hold heights or depths

    @property
    def exaggeration(self) -> float:
        *sides, height = self.box[1] - self.box[0]
        return display.exaggeration(max(sides) / self.stretch, height)


def build(choice: Choice, *, assume_depths: bool = False) -> Model:
    """Mesh the horizons up to the sections, with Z up."""
    layers: list[QgsMapLayer] = [*choice.sections, *choice.horizons]
    own_crs = next((layer.crs() for layer in layers if layer.crs().isValid()), QgsCoordinateReferenceSystem())
    crs = QgsCoordinateReferenceSystem(FLAT_WORLD) if own_crs.isGeographic() else own_crs
    cutoffs = [(lines, layer.crs()) for layer in choice.sections for lines in _read_cutoffs(layer)]
    vertices = [_moved(lines, source, crs).reshape(-1, 3) for lines, source in cutoffs]
    horizons, doubtful = {}, []
    for layer, horizon in _horizons(choice.horizons):
        if np.isnan(horizon.heights).all():
            continue
        candidates = [_moved(lines, source, layer.crs()) for lines, source in cutoffs]
        readings = [
            horizon,
            horizon.with_heights(-horizon.heights, None if horizon.lower_sheet is None else -horizon.lower_sheet),
        ]
        (as_heights, as_depths), fits = zip(*(display.own_cutoffs(each, candidates) for each in readings))
        is_depth = as_depths < as_heights if min(as_heights, as_depths) < np.inf else origin(layer).get("is_depth")
        is_depth = recorded_meaning(gdal_source(layer)).is_depth or is_depth
        if is_depth is None and np.nanmax(horizon.heights) > 0:
            doubtful.append(layer.name())
            is_depth = assume_depths
        xyz, triangles = display.screen_mesh(readings[bool(is_depth)], fits[bool(is_depth)])
        if not len(triangles):
            raise FaultGridError(f"{layer.name()} has too few values side by side to draw. Select the other layers.")
        vertices.append(_moved(xyz, layer.crs(), crs))
        horizons[layer.id()] = _mesh_layer(layer, vertices[-1], triangles, crs)
    if not vertices:
        raise FaultGridError("The rasters hold only NoData. Select horizons that have values.")
    every = np.vstack(vertices)
    box = np.array([every.min(axis=0), every.max(axis=0)])
    stretch = np.cosh(box[:, 1].mean() / 6_378_137) if own_crs.isGeographic() else 1  # Mercator's, at this latitude
    sections = {layer.id(): _drawable(layer) for layer in choice.sections}
    return Model(horizons, sections, crs, box, float(stretch), doubtful)


def _horizons(layers: list[QgsRasterLayer]) -> Iterator[tuple[QgsRasterLayer, Horizon]]:
    """Read each horizon with the lower sheet that was made with it, which is then no horizon of its own."""
    lower_sheets = [linked_lower_sheet(gdal_source(layer)) for layer in layers]
    for layer, path in zip(layers, lower_sheets):
        if any(sheet and sheet.resolve() == Path(gdal_source(layer).path).resolve() for sheet in lower_sheets):
            continue
        (grid, heights), lower = read_dem(layer, may_be_empty=True), None
        if path:
            lower = read_dem(QgsRasterLayer(str(path), path.name, "gdal"), may_be_empty=True)[1]
            lower = lower if lower.shape == heights.shape and not np.isnan(lower).all() else None
        scale = abs(height_scale(recorded_meaning(gdal_source(layer)), layer.crs()))
        yield layer, Horizon(layer.name(), grid, heights * scale, lower_sheet=None if lower is None else lower * scale)


def _read_cutoffs(layer: QgsVectorLayer) -> list[Floats]:
    features = [
        feature
        for feature in layer.getFeatures()
        if feature.hasGeometry() and feature.geometry().constGet().nCoordinates() == 4
    ]
    if not features:
        raise FaultGridError(f'{layer.name()} holds no triangles. Make it again with "Fault sections".')
    rings = wkb.decode([feature.geometry().asWkb().data() for feature in features]).lines
    corners = np.column_stack([rings.xy, rings.z]).reshape(-1, 4, 3)[:, :3]
    upper, lower = (np.array([str(feature[key]) for feature in features], object) for key in ("upper", "lower"))
    return list(display.cutoffs_by_horizon(corners, upper, lower).values())


def _moved(xyz: Floats, source: QgsCoordinateReferenceSystem, target: QgsCoordinateReferenceSystem) -> Floats:
    flat = xyz.reshape(-1, 3)
    convert = transformer(QgsProject.instance().transformContext(), source, target)
    return np.column_stack([convert(flat[:, :2]), flat[:, 2]]).reshape(xyz.shape)


def _mesh_layer(
    source: QgsRasterLayer, vertices: Floats, triangles: np.ndarray, crs: QgsCoordinateReferenceSystem
) -> QgsMeshLayer:
    path = Path(QgsProcessingUtils.generateTempFilename("horizon.ply"))
    write_mesh(
        path,
        [Part("horizon", vertices, triangles, np.zeros(vertices.shape, np.uint8))],
        Coordinates("in map units"),
        Progress(),
    )
    layer = QgsMeshLayer(str(path), source.name(), "mdal")
    if not layer.isValid():
        raise FaultGridError('This QGIS cannot read meshes. Use "Export 3D mesh" and a mesh viewer.')
    layer.setCrs(crs)
    return layer


def _drawable(sections: QgsVectorLayer) -> QgsVectorLayer:
    """Return the layer or, if it has no 3D style, a copy with one."""
    if sections.renderer3D() is None and (copy := sections.clone()) is not None:
        model_styles.sections(copy)
        return copy
    return sections
