"""Raster and fault layers to a stack of horizons."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from qgis.core import (  # type: ignore[attr-defined]  # the stubs lack QgsCsException
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsLineString,
    QgsMapLayer,
    QgsProcessingFeatureSource,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ...algorithms.core.arrays import Floats
from ...algorithms.core.grid import Grid
from ...algorithms.core.messages import FaultGridError, counted, listing
from ...algorithms.core.shapes import Points
from ...algorithms.faults.drawn import DrawnFaults
from ...algorithms.framework.horizon import Horizon, faults_near, with_footwall
from ...algorithms.io import wkb
from ...algorithms.io.file_names import file_stem, told_apart
from ...algorithms.io.rasters import (
    METRES_PER_UNIT,
    RasterFile,
    band_description,
    linked_lower_sheet,
    read_heights,
    recorded_meaning,
)
from ..call import Call
from ..crs import length_unit, wkt_of
from .contour_map import read_faults, read_points, refuse_stacked_tops
from .units import height_scale, meaning_of, metres_per_unit, stated_meaning, true_to_ground


class ReadStack(NamedTuple):
    """Horizons with Z up, in the unit of the model's CRS."""

    horizons: list[Horizon]
    crs: QgsCoordinateReferenceSystem
    scales: list[float]  # what each raster's values were multiplied by; negative for depths

    @property
    def unit(self) -> str:
        """The unit of the first raster's own values; "" if it is not known."""
        if abs(self.scales[0]) == 1:
            return length_unit(self.crs)
        metres = abs(self.scales[0]) * metres_per_unit(self.crs)
        return min(("m", "ft", "km", "cm"), key=lambda unit: abs(METRES_PER_UNIT[unit] / metres - 1))


def read_stack(call: Call, dems: list[QgsRasterLayer] | None = None) -> ReadStack:
    """Read some rasters, or else DEMS, and FAULTS, with DEPTH and HEIGHT_UNIT for the rasters that record none."""
    dems = dems or [layer for layer in call.layers("DEMS") if isinstance(layer, QgsRasterLayer)]
    if not dems:
        raise FaultGridError(f"{call.title('DEMS')} holds no raster. Choose one for each horizon.")
    crs = next((dem.crs() for dem in dems if dem.crs().isValid()), QgsCoordinateReferenceSystem())
    names = told_apart(map(_horizon_name, dems))
    horizons = []
    scales = [value_scale(call, dem, name, crs) for dem, name in zip(dems, names)]
    for dem, name, scale, faults in zip(dems, names, scales, _faults_on(call, dems, names, _fault_sources(call), crs)):
        grid, heights = read_dem(dem)
        to_model = transformer(call.context.transformContext(), dem.crs(), crs)
        horizon = Horizon(name, grid, heights, faults_near(faults, grid, name, call.progress), None, to_model)
        horizons.append(true_to_ground(horizon, scale, dem.crs() if dem.crs().isValid() else crs))
        call.progress.check()
    upright = [each.name for each, scale in zip(horizons, scales) if scale > 0 and np.nanmin(each.heights) > 0]
    if upright and min(scales) < 0:
        call.progress.warn(
            f"Some rasters record that they hold depths. With no such record, {listing(upright)} is read as heights "
            f"above the datum. If it holds depths too, set {call.title('DEPTH')}."
        )
    return ReadStack(_with_lower_sheets(call, dems, horizons, scales), crs, scales)


def _fault_sources(call: Call) -> list[QgsProcessingFeatureSource]:
    """Read FAULTS, whether the tool takes one layer or a list."""
    if call.algorithm.parameterDefinition("FAULTS").type() == "source":
        return [] if (source := call.features("FAULTS")) is None else [source]
    layers = call.layers("FAULTS") if call.is_given("FAULTS") else []
    return [QgsProcessingFeatureSource(layer, call.context) for layer in layers if isinstance(layer, QgsVectorLayer)]


def unit_of(dem: QgsRasterLayer) -> str:
    """Return the unit that a raster records, or ""."""
    return recorded_meaning(gdal_source(dem)).unit


def value_scale(call: Call, dem: QgsRasterLayer, name: str, crs: QgsCoordinateReferenceSystem) -> float:
    """Return what turns a raster's values into heights in a model's unit."""
    meaning = meaning_of(call, recorded_meaning(gdal_source(dem)), name)
    scale = height_scale(meaning, crs, dem.crs())
    if not meaning.unit and abs(scale) != 1:
        call.progress.warn(
            f"The maps differ in unit, and {name} records none for its values, so they are taken to be in that of its "
            f"own CRS. If they are not, set {call.title('HEIGHT_UNIT')}."
        )
    return scale


def _with_lower_sheets(
    call: Call, dems: list[QgsRasterLayer], horizons: list[Horizon], scales: list[float]
) -> list[Horizon]:
    """Give each horizon with reverse faults the next of LOWER_SHEETS, or else the one that was made with it."""
    repeated = [number for number, horizon in enumerate(horizons) if horizon.network.overlaps]
    given = call.layers("LOWER_SHEETS") if call.is_given("LOWER_SHEETS") else []
    if len(given) != len(repeated):  # a model passes on its lower sheet, even where the map gave it nothing to hold
        given = [layer for layer in given if not _is_empty(layer)]
    if given and len(given) != len(repeated):
        raise FaultGridError(
            f"{call.title('LOWER_SHEETS')} holds {counted(len(given), 'raster')}, but reverse faults overlap on "
            f"{counted(len(repeated), 'horizon')}. Give one for each, and check {call.title('FAULT_TYPE_FIELD')}."
        )
    remedy = f"Grid it with a lower sheet (LOWER_SHEET), or give that in {call.title('LOWER_SHEETS')}."
    for position, number in enumerate(repeated):
        layer = given[position] if given else _linked_layer(dems[number])
        if isinstance(layer, QgsRasterLayer):
            horizon, (grid, lower) = horizons[number], read_dem(layer, may_be_empty=True)
            if grid != horizon.network.grid:
                raise FaultGridError(f"The lower sheet of {horizon.name} is on another grid. Make both in one run.")
            horizons[number] = horizon.with_heights(horizon.heights, lower * scales[number])
        horizons[number] = with_footwall(horizons[number], call.progress, remedy)
    return horizons


def _is_empty(layer: QgsMapLayer) -> bool:
    return isinstance(layer, QgsRasterLayer) and bool(np.isnan(read_dem(layer, may_be_empty=True)[1]).all())


def _linked_layer(dem: QgsRasterLayer) -> QgsRasterLayer | None:
    path = linked_lower_sheet(gdal_source(dem))
    if path is None:
        return None
    layer = QgsRasterLayer(str(path), path.name, "gdal")
    layer.setCrs(dem.crs())
    return layer


def read_horizon(call: Call) -> Horizon:
    """Read INPUT and FAULTS as one horizon, seen from above, with the raster's own values."""
    dem = call.raster("INPUT")
    name, (grid, heights) = _horizon_name(dem), read_dem(dem)
    return Horizon(name, grid, heights, faults_near(faults_of_dem(call, dem), grid, name, call.progress)).from_above


def read_true_horizon(call: Call) -> Horizon:
    """Read INPUT and FAULTS as one horizon, seen from above, with Z up and in the map's unit."""
    dem, horizon = call.raster("INPUT"), read_horizon(call)
    return true_to_ground(horizon, value_scale(call, dem, horizon.name, dem.crs()), dem.crs())


def read_wells(call: Call, dem: QgsRasterLayer) -> Points:
    """Read those of POINTS that lie on a DEM's horizon, in its CRS."""
    if (source := call.features("POINTS")) is None:
        raise FaultGridError(f"Give the wells in {call.title('POINTS')}.")
    (wells, horizons), name = read_points(call, source, dem.crs()), _horizon_name(dem)
    if len(named := [label for label in dict.fromkeys(horizons) if label]) > 1:
        if not (own := _labels_of(dem, name, named)) and len({label.casefold() for label in named}) > 1:
            raise FaultGridError(
                f"The wells have tops of {listing(named)}, but the surface is called {name}. Rename its layer to "
                "match, or filter the wells to one horizon."
            )
        wells = wells.take(np.isin([label.casefold() for label in horizons], ["", *map(str.casefold, own or named)]))
    refuse_stacked_tops(call, wells, dem.crs(), sheets=1)
    return wells


def read_grids(call: Call, crs: QgsCoordinateReferenceSystem) -> list[Horizon]:
    """Read GRIDS as horizons without faults, in a model's CRS and unit of height."""
    layers = [
        layer for layer in (call.layers("GRIDS") if call.is_given("GRIDS") else []) if isinstance(layer, QgsRasterLayer)
    ]
    horizons, context = [], call.context.transformContext()
    for layer, name in zip(layers, told_apart(map(_horizon_name, layers))):
        grid, heights = read_dem(layer)
        own, stated = value_scale(call, layer, name, crs), height_scale(stated_meaning(call), crs)
        if own != stated:
            call.progress.warn(
                f"{name} is converted to what {call.title('DEPTH')} and {call.title('HEIGHT_UNIT')} say of the other "
                "inputs and the results. If the wells are given as it is, set those two to match it."
            )
        scale = own / abs(stated)
        horizon = Horizon(name, grid, heights * scale)
        if (to_model := transformer(context, layer.crs(), crs)) is not np.asarray:
            from ...algorithms.stacks.given_grids import reprojected

            horizon = reprojected(horizon, to_model, transformer(context, crs, layer.crs()))
        horizons.append(horizon)
        call.progress.check()
    return horizons


def faults_of_dem(call: Call, dem: QgsRasterLayer) -> DrawnFaults:
    """Read those of FAULTS that lie on a DEM's horizon, in its CRS."""
    return _faults_on(call, [dem], [_horizon_name(dem)], _fault_sources(call), dem.crs())[0]


def read_dem(layer: QgsRasterLayer, *, may_be_empty: bool = False) -> tuple[Grid, Floats]:
    """Read a raster layer's first band."""
    source, no_data = gdal_source(layer), user_no_data(layer)
    grid, heights = read_heights(source, layer.name(), in_degrees=layer.crs().isGeographic(), no_data=no_data)
    if not may_be_empty and np.isnan(heights).all():
        raise FaultGridError(f"{layer.name()} holds only NoData. Choose a raster with values.")
    return grid, heights


def transformer(
    context: QgsCoordinateTransformContext, source: QgsCoordinateReferenceSystem, target: QgsCoordinateReferenceSystem
) -> Callable[[Floats], Floats]:
    """Return a function that converts (n, 2) coordinates between two CRSs, or leaves them if either is unknown."""
    transform = QgsCoordinateTransform(source, target, context)
    if transform.isShortCircuited() or not transform.isValid():
        return np.asarray

    def convert(xy: Floats) -> Floats:
        if not len(xy):
            return xy
        line = QgsLineString(*np.vstack([xy, xy[:1]]).T.tolist())  # one vertex alone would be no line
        try:
            line.transform(transform)
        except QgsCsException:
            raise FaultGridError(
                f"Cannot convert a raster from {source.userFriendlyIdentifier()} to {target.userFriendlyIdentifier()}. "
                "Check the CRS of each."
            ) from None
        return wkb.decode([line.asWkb().data()]).lines.xy[: len(xy)]

    return convert


def _horizon_name(dem: QgsRasterLayer) -> str:
    """Return the layer's name or, where that only repeats a file named after a horizon, the horizon's own."""
    stem = Path(gdal_source(dem).path).stem
    if dem.name() not in (stem, stem.partition(".")[0]):  # QGIS stops at the first dot
        return dem.name()
    described = band_description(gdal_source(dem))
    return described if described and stem.startswith(file_stem(described)) else stem


def _faults_on(
    call: Call,
    dems: list[QgsRasterLayer],
    names: list[str],
    layers: list[QgsProcessingFeatureSource],
    crs: QgsCoordinateReferenceSystem,
) -> list[DrawnFaults]:
    """Return the faults of each DEM, in that DEM's CRS."""
    if not layers:
        return [DrawnFaults()] * len(dems)
    if len(layers) not in (1, len(dems)):
        raise FaultGridError(
            f"There are {counted(len(layers), 'fault layer')} for {counted(len(dems), 'DEM')}. Give one layer for each "
            f"DEM, in the same order, or merge them into one and set {call.title('FAULT_HORIZON_FIELD')}."
        )
    read: dict[tuple[int, str], tuple[DrawnFaults, np.ndarray]] = {}
    used: set[str] = set()
    chosen, labels = [], {}
    for dem, name, layer in zip(dems, names, layers * (len(dems) // len(layers))):
        own_crs = dem.crs() if dem.crs().isValid() else crs
        if (key := (id(layer), wkt_of(own_crs))) not in read:
            read[key] = read_faults(call, layer, own_crs)
        faults, horizons = read[key]
        named = [label for label in dict.fromkeys(horizons) if label]
        own = named if len(layers) == len(dems) and len(named) == 1 else _labels_of(dem, name, named)
        chosen.append(faults.take(np.isin(horizons, np.array(["", *own], object))))
        labels.update(dict.fromkeys(named))
        used.update(own)
    _report_unused(call, list(labels), used, names)
    return chosen


def _report_unused(call: Call, labels: list[str], used: set[str], names: list[str]) -> None:
    """Speak up about the values of the faults' horizon field that name no DEM."""
    if labels and not used:
        raise FaultGridError(
            f"The faults lie on the horizons {listing(labels)}, but the DEMs are called {listing(names)}. Rename the "
            "DEM layers to match, or filter the faults to one horizon for each."
        )
    if unused := [label for label in labels if label not in used]:
        # A top and its base, each with its own faults, are often two of many horizons.
        is_doubtful = len(names) > 1 and (call.is_given("DEMS") or len(used) < len(names))
        report = call.progress.warn if is_doubtful else call.progress.info
        report(f"Left out the faults on {listing(unused)}, as the DEMs are called {listing(names)}.")


def _labels_of(dem: QgsRasterLayer, name: str, labels: list[str]) -> list[str]:
    """Return the values of a horizon field that mean a DEM: its name exactly, or else it or its file in any case."""
    aliases = {
        alias.strip().casefold()
        for alias in (dem.name(), Path(gdal_source(dem).path).stem, Path(gdal_source(dem).path).name)
    }
    return [name] if name in labels else [label for label in labels if file_stem(label).casefold() in aliases]


def gdal_source(layer: QgsRasterLayer) -> RasterFile:
    """Return how GDAL opens a layer, or refuse one that it cannot."""
    if layer.providerType() != "gdal":
        raise FaultGridError(f"{layer.name()} is not a raster that GDAL reads. Export it as a GeoTIFF first.")
    registry = QgsProviderRegistry.instance()
    parts = registry.decodeUri("gdal", layer.source())
    if not (options := parts.pop("openOptions", None)):
        return RasterFile(layer.source())
    return RasterFile(registry.encodeUri("gdal", parts), options)


def user_no_data(layer: QgsRasterLayer, band: int = 1) -> list[tuple[float, float]]:
    """Return the ranges of values that the user has added to a layer's NoData."""
    return [(values.min(), values.max()) for values in layer.dataProvider().userNoDataValues(band)]
