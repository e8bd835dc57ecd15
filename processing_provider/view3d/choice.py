"""Which of a project's layers make up the model that the user means."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple, TypeGuard

from qgis.core import Qgis, QgsMapLayer, QgsRasterLayer, QgsVectorLayer, QgsWkbTypes

from ...algorithms.core.messages import FaultGridError
from ..call import ORIGIN


class Choice(NamedTuple):
    """The layers of one model."""

    horizons: list[QgsRasterLayer]
    sections: list[QgsVectorLayer]


def choose(layers: list[QgsMapLayer], selected: list[QgsMapLayer]) -> Choice:
    """Take a selection of several layers as it is, or else the latest result with the layers that belong to it.

    QGIS nearly always has one layer selected, whether the user means it or not, so that only breaks ties.
    """
    picked = Choice(list(filter(_is_surface, selected)), list(filter(is_sections, selected)))
    if len(picked.horizons) + len(picked.sections) > 1:
        return picked
    layers = sorted(layers, key=lambda layer: (-_run(layer), layer not in selected))
    surfaces = list(filter(_is_surface, layers))
    made = [layer for layer in surfaces if origin(layer).get("is_surface")]
    stack = [layer for layer in made if _run(layer) == _run(made[0])]
    sections = next(filter(is_sections, layers), None)
    if sections is not None and (len(stack) < 2 or _run(sections) >= _run(stack[0]) or not _run(sections)):
        together = [layer for layer in made if _run(layer) == _run(sections)]
        return Choice(together or _named_in(sections, surfaces) or picked.horizons or stack, [sections])
    if horizons := stack or picked.horizons:
        return Choice(horizons, [])
    raise FaultGridError(
        'There is no model to show. Run "Build horizon model" or "Fault sections" first, or select the horizon '
        "rasters and fault sections in the Layers panel."
    )


def origin(layer: QgsMapLayer) -> dict[str, Any]:
    """Return what the tool that loaded a layer noted on it, if one did."""
    return layer.customProperty(ORIGIN) or {}


def is_sections(layer: QgsMapLayer) -> TypeGuard[QgsVectorLayer]:
    """Return whether a layer holds fault sections."""
    return (
        isinstance(layer, QgsVectorLayer)
        and layer.geometryType() == Qgis.GeometryType.Polygon
        and QgsWkbTypes.hasZ(layer.wkbType())
        and {"fault", "upper", "lower"} <= set(layer.fields().names())
        and layer.featureCount() != 0
    )


def _is_surface(layer: QgsMapLayer) -> TypeGuard[QgsRasterLayer]:
    return isinstance(layer, QgsRasterLayer) and layer.providerType() == "gdal" and layer.bandCount() == 1


def _run(layer: QgsMapLayer) -> float:
    return origin(layer).get("run", 0)


def _named_in(sections: QgsVectorLayer, surfaces: list[QgsRasterLayer]) -> list[QgsRasterLayer]:
    """Return the rasters that the sections were made from or, failing that, the first of each horizon's name."""
    if used := [layer for layer in surfaces if layer.source() in origin(sections).get("dems", [])]:
        return used
    names = {name for key in ("upper", "lower") for name in sections.uniqueValues(sections.fields().indexOf(key))}
    found = {name: layer for layer in reversed(surfaces) for name in (layer.name(), Path(layer.source()).stem)}
    return [layer for layer in surfaces if any(found.get(name) is layer for name in names)]
