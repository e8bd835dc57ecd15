"""Where a raster lies on the Earth, and the posts of latitude and longitude that cover it."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from itertools import pairwise, product

import numpy as np
from osgeo import gdal, osr

from ...core.arrays import Floats
from ...core.grid import Grid, Window
from ...core.messages import FaultGridError, place, significant
from ...core.progress import Progress
from ..rasters import UNPLACED

TENTHS_PER_DEGREE = 36_000  # a header gives spacings in tenths of an arc second
MISPLACEMENT = 0.1  # in posts: the most by which a stored bound may miss its post
NEAR_ENOUGH = 0.01  # in posts: an overhang this small is rounding, and earns no further post
MAX_POSTS, MAX_POSTS_ACROSS, MAX_CELLS = 2_000_000_000, 1_000_000, 10_000

WGS84 = "+proj=longlat +datum=WGS84"
IN_ANY_AXIS_ORDER = ["CRITERION=EQUIVALENT_EXCEPT_AXIS_ORDER_GEOGCRS", "IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES"]
SAMPLES_ACROSS = 64  # points each way from which the outline and the resolution are judged


def stored(value: float) -> float:
    """Return a number as a header holds it."""
    return float(np.float32(value))


@dataclass(frozen=True)
class Axis:
    """Evenly spaced posts, from the south or from the west, in degrees."""

    start: float
    step: float
    count: int

    @classmethod
    def covering(cls, low: float, high: float, step: float, limit: float = math.inf) -> Axis:
        """Return posts that span a range, stay within ± the limit, and have bounds that a header can hold.

        They lie on multiples of the step as far as float32 allows, so that neighbouring files match.
        """
        first = math.floor(low / step + NEAR_ENOUGH) * step
        start = stored(max(first, -limit))
        if start > low + NEAR_ENOUGH * step:
            start = max(start - abs(float(np.spacing(np.float32(start)))), -limit)
        steps = min(math.ceil((high - start) / step - NEAR_ENOUGH), (limit - start) / step + NEAR_ENOUGH)
        axis = cls(start, step, max(1, int(steps)) + 1)
        if axis.is_placeable:
            return axis
        # The posts are closer than float32's own steps, so stretch them a little to end on one of those.
        end = stored(axis.end)
        end += abs(float(np.spacing(np.float32(end)))) * (end < axis.end)
        steps = max(1, round((end - start) / step))
        return cls(start, (end - start) / steps, steps + 1)

    @property
    def end(self) -> float:
        """The last post."""
        return self.start + (self.count - 1) * self.step

    @property
    def is_placeable(self) -> bool:
        """Whether a header can say where these posts are."""
        return bool(self._can_bound(np.array([self.start, self.end])).all())

    def part(self, first: int, stop: int) -> Axis:
        """Return the posts from `first` to `stop - 1`."""
        return replace(self, start=self.start + first * self.step, count=stop - first)

    def runs(self, degrees: float | None) -> list[tuple[int, int]]:
        """Cut at the posts nearest to multiples of some degrees. Each run is (first, stop), and shares its ends."""
        cuts = [0, self.count - 1]
        if degrees:
            usable = np.flatnonzero(self._can_bound(self.start + np.arange(self.count) * self.step))
            multiples = np.arange(math.ceil(self.start / degrees), self.end / degrees) * degrees
            nearest = usable[np.searchsorted((usable[1:] + usable[:-1]) / 2, (multiples - self.start) / self.step)]
            cuts[1:1] = np.unique(nearest[(nearest > 1) & (nearest < self.count - 2)]).tolist()  # no slivers
        return [(first, last + 1) for first, last in pairwise(cuts)]

    def _can_bound(self, degrees: Floats) -> np.ndarray:
        tenths = self.step * TENTHS_PER_DEGREE
        drift = self.count * abs(stored(tenths) / tenths - 1)
        return np.abs(degrees.astype(np.float32) - degrees) / self.step + drift <= MISPLACEMENT


@dataclass(frozen=True)
class Posts:
    """A rectangle of posts: a cell, or a whole file."""

    latitude: Axis
    longitude: Axis

    @property
    def size(self) -> int:
        """The number of posts."""
        return self.latitude.count * self.longitude.count

    @property
    def is_too_large(self) -> bool:
        """Whether there are more posts than the tools take."""
        return self.size > MAX_POSTS or max(self.latitude.count, self.longitude.count) > MAX_POSTS_ACROSS

    @property
    def grid(self) -> Grid:
        """The north-up raster with a post at the centre of each pixel."""
        width, height = self.longitude.step, self.latitude.step
        west, north = self.longitude.start - width / 2, self.latitude.end + height / 2
        return Grid(west, north, width, height, self.latitude.count, self.longitude.count)

    def part(self, window: Window) -> Posts:
        """Return the posts in a window of the grid."""
        rows = self.latitude.count
        latitude = self.latitude.part(rows - window.bottom, rows - window.top)
        return Posts(latitude, self.longitude.part(window.left, window.right))

    def cells(self, degrees: float | None) -> list[Window]:
        """Split the grid into cells that share their edge posts: columns from the west, each from the south."""
        if degrees and degrees < 2 * max(self.latitude.step, self.longitude.step):
            raise FaultGridError(f"Cells of {degrees:g}° would be under two posts apart. Use a larger TILE_DEGREES.")
        rows, columns, height = self.latitude.runs(degrees), self.longitude.runs(degrees), self.latitude.count
        if len(rows) * len(columns) > MAX_CELLS:
            raise FaultGridError(
                f"Cells of {degrees:g}° would number {len(rows) * len(columns):,}, above the limit of {MAX_CELLS:,}. "
                "Use a larger TILE_DEGREES."
            )
        return [
            Window(height - north, west, height - south, east)
            for (west, east), (south, north) in product(columns, rows)
        ]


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
