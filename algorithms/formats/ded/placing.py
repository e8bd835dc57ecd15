"""Putting any raster on the Earth, and choosing the WGS 84 posts that will stand for it."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from osgeo import gdal, osr

from ...arrays import Floats
from ...errors import FaultGridError, place
from ...progress import Progress
from ...rounding import significant
from ..raster_in import UNPLACED
from .posts import MAX_POSTS, MAX_POSTS_ACROSS, NEAR_ENOUGH, Axis, Posts

WGS84 = "+proj=longlat +datum=WGS84"
IN_ANY_AXIS_ORDER = ["CRITERION=EQUIVALENT_EXCEPT_AXIS_ORDER_GEOGCRS", "IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES"]
SAMPLES_ACROSS = 64  # points each way from which the outline and the resolution are judged


@dataclass(frozen=True)
class Placement:
    """Where a raster's pixels lie."""

    crs: osr.SpatialReference
    geotransform: tuple[float, ...]
    rows: int
    columns: int

    def to_map(self, column: Floats, row: Floats) -> Floats:
        """Return the x, y of positions counted in pixels from the raster's first corner."""
        return np.stack([np.ones_like(column), column, row], axis=-1) @ np.reshape(self.geotransform, (2, 3)).T

    def moved(self, east: float, north: float) -> Placement:
        """Return the placement shifted on the map."""
        return replace(self, geotransform=tuple(np.add(self.geotransform, [east, 0, 0, north, 0, 0]).tolist()))


def reference(text: str) -> osr.SpatialReference:
    """Return the horizontal part of a CRS, with x east and y north."""
    crs = osr.SpatialReference()
    crs.SetFromUserInput(text)
    crs.DemoteTo2D()
    crs.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return crs


def place_raster(
    dataset: gdal.Dataset, crs_wkt: str, origin: tuple[float, float] | None, progress: Progress
) -> Placement:
    """Place a raster by its CRS or, where that says nothing of the Earth, by its lower-left corner."""
    geotransform = dataset.GetGeoTransform()
    if geotransform == UNPLACED:
        geotransform = (0.0, 1.0, 0.0, 0.0, 0.0, -1.0)  # as QGIS draws it
    crs = reference(crs_wkt) if crs_wkt else None
    placement = Placement(crs, geotransform, dataset.RasterYSize, dataset.RasterXSize)
    if crs is not None and (crs.IsGeographic() or crs.IsProjected()):
        if origin:
            progress.warn("ORIGIN was not used: the raster's own CRS says where it is.")
        return placement
    if origin is None:
        raise FaultGridError(
            f"The raster has {'a local' if crs else 'no'} CRS, and DED needs latitudes and longitudes. Give ORIGIN, "
            "the longitude and latitude of its lower-left corner, or assign the layer its true CRS."
        )
    return _at_origin(placement, origin, crs.GetLinearUnits() if crs else 1.0)


def own_posts(placement: Placement) -> Posts | None:
    """Return the pixel centres of an unrotated WGS 84 raster as posts, if a header can place them."""
    west, width, shear_x, north, shear_y, height = placement.geotransform
    is_wgs84 = placement.crs.IsSame(reference(WGS84), IN_ANY_AXIS_ORDER)
    if shear_x or shear_y or not (width and height and is_wgs84):
        return None
    latitude, longitude = _centres(north, height, placement.rows), _centres(west, width, placement.columns)
    _require_on_earth(latitude.start, latitude.end, longitude.start, longitude.end, latitude.step)
    posts = Posts(latitude, replace(longitude, start=_wrapped(longitude.start, longitude.step)))
    if posts.is_too_large:
        raise _too_large(posts)
    return posts if posts.latitude.is_placeable and posts.longitude.is_placeable else None


def covering_posts(placement: Placement, spacing: float | None) -> tuple[Posts, tuple[float, float]]:
    """Return posts over a raster, some arc seconds apart, and the size of its pixels in degrees east and north."""
    column, row = np.meshgrid(
        np.linspace(0.5, placement.columns - 0.5, SAMPLES_ACROSS),
        np.linspace(0.5, placement.rows - 0.5, SAMPLES_ACROSS),
    )
    degrees = _in_degrees(placement, column, row)
    nudged = [_in_degrees(placement, column + 0.25, row), _in_degrees(placement, column, row + 0.25)]
    sizes = 4 * np.hypot(*(moved - degrees for moved in nudged)).reshape(-1, 2)
    sizes = sizes[(sizes > 0).all(axis=1)]
    if not len(sizes):
        raise FaultGridError("The raster's coordinates are nowhere on Earth in its CRS. Assign the layer its true CRS.")
    pixel = tuple(np.median(sizes, axis=0).tolist())
    east_step, north_step = (spacing / 3600 if spacing else significant(size * 3600, 4) / 3600 for size in pixel)
    west, east, south, north = _bounds(placement, degrees)
    _require_on_earth(south, north, west, east, pixel[1])
    shift = _wrapped(west, east_step) - west
    latitude = Axis.covering(south, north, north_step, limit=90)
    posts = Posts(latitude, Axis.covering(west + shift, east + shift, east_step))
    if posts.is_too_large:
        raise _too_large(posts)
    return posts, pixel


def _at_origin(placement: Placement, origin: tuple[float, float], metres_per_unit: float) -> Placement:
    longitude, latitude = origin
    if not (abs(longitude) <= 360 and abs(latitude) < 90):
        raise FaultGridError(
            f"ORIGIN {place(origin)} is not a longitude and a latitude. Put the longitude first, as in 116.3,39.9, "
            "or add a CRS, as in 440000,4417000 [EPSG:32650]."
        )
    corners = placement.to_map(np.array([0, 1, 0, 1]) * placement.columns, np.array([0, 0, 1, 1]) * placement.rows)
    geotransform = np.multiply(placement.moved(*-corners.min(axis=0)).geotransform, metres_per_unit)
    crs = reference(f"+proj=tmerc +lon_0={longitude:.12f} +lat_0={latitude:.12f} +datum=WGS84 +units=m")
    return replace(placement, crs=crs, geotransform=tuple(geotransform.tolist()))


def _centres(edge: float, size: float, count: int) -> Axis:
    return Axis(min(edge + size / 2, edge + size * (count - 0.5)), abs(size), count)


def _wrapped(longitude: float, step: float) -> float:
    """Bring a longitude to between -180 and 180, leaving one that is a hair under -180 there."""
    return longitude - 360 * math.floor((longitude + 180 + NEAR_ENOUGH * step) / 360)


def _in_degrees(placement: Placement, column: Floats, row: Floats) -> Floats:
    """Return longitudes, with no jump at 180°, and latitudes; NaN for places off the Earth."""
    try:
        transformation = osr.CoordinateTransformation(placement.crs, reference(WGS84))
    except RuntimeError:  # whose text is both CRSs in full
        raise FaultGridError(
            f'The CRS "{placement.crs.GetName()}" cannot be converted to WGS 84. Assign the layer a CRS on Earth, or '
            "none and give ORIGIN."
        ) from None
    degrees = _transformed(transformation, placement.to_map(column, row))
    if placement.crs.IsProjected() and np.isfinite(degrees).any():
        middle = _transformed(transformation, placement.to_map(*np.array([[placement.columns], [placement.rows]]) / 2))
        centre = np.nan_to_num(middle[0, 0])
        degrees[..., 0] = (degrees[..., 0] - centre + 180) % 360 - 180 + centre
    return degrees


def _transformed(transformation: osr.CoordinateTransformation, xy: Floats) -> Floats:
    with osr.ExceptionMgr(useExceptions=False), gdal.quiet_errors():  # a point that fails comes back infinite
        result = np.array(transformation.TransformPoints(xy.reshape(-1, 2).tolist()))[:, :2].reshape(xy.shape)
    return np.where(np.isfinite(result), result, np.nan)


def _bounds(placement: Placement, degrees: Floats) -> tuple[float, float, float, float]:
    """Return west, east, south and north. A raster that holds a pole goes right round it."""
    (west, south), (east, north) = np.nanmin(degrees, axis=(0, 1)).tolist(), np.nanmax(degrees, axis=(0, 1)).tolist()
    if placement.crs.IsProjected() and east - west > 180:
        to_map = osr.CoordinateTransformation(reference(WGS84), placement.crs)
        to_pixels = np.reshape(gdal.InvGeoTransform(placement.geotransform), (2, 3))
        poles = _transformed(to_map, np.array([[0.0, -90], [0, 90]])) @ to_pixels[:, 1:].T + to_pixels[:, 0]
        has_south, has_north = ((poles >= 0) & (poles <= (placement.columns, placement.rows))).all(axis=1)
        if has_south or has_north:
            return -180, 180, -90 if has_south else south, 90 if has_north else north
    return west, east, south, north


def _require_on_earth(south: float, north: float, west: float, east: float, step: float) -> None:
    if max(-south, north) > 90 + min(NEAR_ENOUGH * step, 1e-6) or max(-west, east) > 540:
        raise FaultGridError(
            f"The raster's CRS is in degrees, but it runs from {place((west, south))} to {place((east, north))}. "
            "Assign the layer its true CRS."
        )


def _too_large(posts: Posts) -> FaultGridError:
    rows, columns = posts.latitude.count, posts.longitude.count
    excess = max(math.sqrt(posts.size / MAX_POSTS), max(rows, columns) / MAX_POSTS_ACROSS)
    spacing = 1.1 * excess * 3600 * max(posts.latitude.step, posts.longitude.step)
    return FaultGridError(
        f"{columns:,} × {rows:,} posts are above the limit of {MAX_POSTS // 10**6:,} million, or "
        f"{MAX_POSTS_ACROSS:,} a side. Use a SPACING of {spacing:.2g} arc seconds or more, or clip the raster."
    )
