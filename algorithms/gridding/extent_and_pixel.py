"""Choosing the grid: its extent and pixel size, and refusing one that cannot work."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Floats, length
from ..core.grid import Extent, Grid, extent_of, metres_per_degree
from ..core.messages import FaultGridError, listing, place
from ..core.progress import Progress
from ..core.shapes import Lines, Points
from ..geometry.crossings import AXES, find_crossings
from .contour_map import ContourMap

MAX_CELLS = 2_000_000_000
MAX_CELLS_IN_A_MODEL = 500_000_000  # in all its horizons, which are held in memory together
MAX_CELLS_ACROSS = 1 << 20  # of the raster and the data together; keeps the crossings' keys within 64 bits
MAX_VERTICES = 100_000_000
PIXELS_BETWEEN_DATA = 6  # by default: enough to round a summit, and more would only make the file larger
PIXELS_BETWEEN_FAULTS, NARROW, LANES = 16, 0.1, 200  # by default, across the narrowest tenth of the ground
DEFAULT_CELLS = (250_000, 25_000_000)  # the fewest, so that faults look sharp, and the most
ROUND_NUMBERS = (1, 2, 2.5, 5, 10)
STRAY_FACTOR = 10  # a vertex this many times further out than all the rest is a mistake
VERTICES_SAMPLED = 20_000


@dataclass(frozen=True)
class Layout:
    """What is asked of a grid. What is None comes from the data.

    Square pixels of exactly `pixel_size` are laid from the top left corner of `extent`, which is west, south, east and
    north. `in_degrees` says that the map is in longitude and latitude. Ground outside the data's outline is left
    empty, unless there is an extent or a boundary, or `extrapolate` asks for it.
    """

    pixel_size: float | None = None
    extent: Sequence[float] | None = None
    in_degrees: bool = False
    extrapolate: bool = False

    def __post_init__(self) -> None:
        if not 0 <= (self.pixel_size or 0) < math.inf:
            raise FaultGridError(f"The pixel size is {self.pixel_size}. Give one above 0, or leave it empty.")
        if self.extent is not None and len(self.extent) != len(Extent._fields):
            raise FaultGridError(f"The extent is {self.extent}. Give four numbers: west, south, east and north.")


def common_grid(maps: Sequence[ContourMap], layout: Layout, progress: Progress, rasters: Sequence[Grid] = ()) -> Grid:
    """Lay one grid over several horizons, by default with the pixel of the finest raster or the most detailed map."""
    detailed = max(maps, key=lambda each: (each.contours.lengths.sum(), len(each.points)))
    together = ContourMap(
        Lines.joined(*(each.contours for each in maps)), Points.joined(*(each.points for each in maps))
    )
    if rasters:
        grid = _grid_over_rasters(rasters, together, detailed.boundary, layout, progress)
    else:
        if layout.extent is None and not len(detailed.boundary):
            diagonal = np.reshape(_data_extent(together, progress, has_extent=False), (2, 2))
            detailed = replace(detailed, boundary=Lines.of([[*diagonal, diagonal[0]]]))
        grid = choose_grid(detailed, layout, progress)
    require_at_most(grid, MAX_CELLS_IN_A_MODEL // len(maps), f" for each of {len(maps)} horizons")
    return grid


def _grid_over_rasters(
    rasters: Sequence[Grid], drawn: ContourMap, boundary: Lines, layout: Layout, progress: Progress
) -> Grid:
    """Keep to the nodes of the finest raster, unless the layout says otherwise, so that it needs no resampling."""
    finest = min(rasters, key=lambda each: each.pixel_width)
    boxes = [each.extent for each in rasters]
    if len(drawn.data_corners):
        boxes.append(_data_extent(drawn, progress, has_extent=layout.extent is not None))
    corners = np.reshape(boxes, (-1, 2))
    origin, pixel = np.array([finest.west, finest.north]), layout.pixel_size or finest.pixel_width
    least, greatest = (np.reshape(extent_of(boundary.xy if len(boundary) else corners), (2, 2)) - origin) / pixel
    whole_pixels = origin + pixel * np.array([np.floor(least + 1e-6), np.ceil(greatest - 1e-6)])
    layout = replace(
        layout, pixel_size=pixel, extent=whole_pixels.ravel().tolist() if layout.extent is None else layout.extent
    )
    return choose_grid(ContourMap(points=Points(np.reshape(extent_of(corners), (2, 2)), 0)), layout, progress)


def choose_grid(contour_map: ContourMap, layout: Layout, progress: Progress) -> Grid:
    """Lay a grid over a map, or refuse one that cannot work."""
    extent = None if layout.extent is None else Extent(*layout.extent)
    pixel_size, in_degrees = layout.pixel_size, layout.in_degrees
    data = _data_extent(contour_map, progress, has_extent=extent is not None)
    if extent and in_degrees and data.east > 180 and extent.west < 0:  # a map across 180° runs on to 360
        extent = extent._replace(west=extent.west + 360, east=extent.east + 360)
    if extent is None:
        extent = extent_of(contour_map.boundary.xy) if len(contour_map.boundary) else data
    width, height = extent.east - extent.west, extent.north - extent.south
    if not (0 < width < math.inf and 0 < height < math.inf):
        raise FaultGridError(f"The extent, {_describe(extent)}, has no area. Give an extent with a width and a height.")
    if extent.west > data.east or extent.east < data.west or extent.south > data.north or extent.north < data.south:
        raise FaultGridError(
            f"The extent or boundary, {_describe(extent)}, lies off the data, {_describe(data)}. Check its CRS."
        )
    if in_degrees and max(abs(data.south), abs(data.north)) > 90:
        raise FaultGridError(f"The CRS is in degrees, but the data, {_describe(data)}, are not. Set the layer's CRS.")
    pixel_size = pixel_size or _default_pixel_size(contour_map, data, width * height)
    # Rounding must not add a row to an extent that is already whole pixels.
    rows, columns = (max(1, math.ceil(min(side / pixel_size, 1e18) - 1e-6)) for side in (height, width))
    if rows == columns == 1:
        unit = "degrees, as the data are" if in_degrees else "the data's map units"
        raise FaultGridError(f"A pixel of {pixel_size:g} covers the whole extent. Give a smaller size, in {unit}.")
    scale = metres_per_degree((data.south + data.north) / 2) if in_degrees else (1.0, 1.0)
    grid = Grid(extent.west, extent.north, pixel_size, pixel_size, rows, columns, scale)
    require_at_most(grid, MAX_CELLS)
    span = float(np.ptp(np.reshape([*extent, *data], (4, 2)), axis=0).max())
    if span / pixel_size > MAX_CELLS_ACROSS:
        raise FaultGridError(
            f"At a pixel size of {pixel_size:g} the data span {span / pixel_size:,.0f} pixels, above the limit of "
            f"{MAX_CELLS_ACROSS:,}. Use {_rounded_up(span / MAX_CELLS_ACROSS):g} or more, or clip the data."
        )
    progress.info(f"The grid has {columns:,} × {rows:,} pixels of {pixel_size:g}.")
    return grid


def require_at_most(grid: Grid, cells: int, reason: str = "") -> None:
    """Refuse a grid of more cells than this, with a pixel size that works."""
    if grid.rows * grid.columns > cells:
        workable = _rounded_up(grid.pixel_width * math.sqrt(grid.rows * grid.columns / cells) * 1.001)
        raise FaultGridError(
            f"A pixel size of {grid.pixel_width:g} gives {grid.columns:,} × {grid.rows:,} cells, above the limit of "
            f"{cells // 1_000_000:,} million{reason}. Use {workable:g} or more."
        )


def require_data(contour_map: ContourMap) -> None:
    """Refuse a map with nothing to grid, or too much."""
    contours, points = contour_map.contours, contour_map.points
    if not len(contours) and not len(points):
        raise FaultGridError("There are no contours or points with a height. Check the layers, filters and selection.")
    if len(contours.xy) + len(points) > MAX_VERTICES:
        raise FaultGridError(
            f"The data have more than {MAX_VERTICES:,} vertices. Simplify the lines, or grid in parts."
        )


def stray_vertices(contour_map: ContourMap) -> list[tuple[str, int, Floats]]:
    """Find the few vertices that lie far outside all the others: "contour" or "point", the feature, and where."""
    contours, points = contour_map.contours, contour_map.points
    count = len(contours.xy) + len(points)
    stride = count // VERTICES_SAMPLED + 1
    sample = np.concatenate([contours.xy[::stride], points.xy[::stride]])
    if len(sample) < 6:
        return []
    centre = np.median(sample, axis=0)
    radii = np.sort(np.abs(sample - centre).max(axis=1))
    limit = STRAY_FACTOR * radii[-2 - len(radii) // 50] or np.inf
    strays = [("point", int(points.ids[i]), points.xy[i]) for i in _further_than(limit, points.xy, centre)]
    for line in _further_than(limit, np.stack(contours.boxes, axis=1), centre):
        xy = contours.xy[contours.first[line] : contours.last[line] + 1]
        strays.append(("contour", int(contours.ids[line]), xy[length(xy - centre).argmax()]))
    # A detailed site within a sparse regional map thins out gradually; a mistake stands alone.
    return [] if np.any((radii > limit / 3) & (radii <= limit)) else strays


def _further_than(limit: float, xy: Floats, centre: Floats) -> list[int]:
    return np.unique(np.nonzero(np.abs(xy - centre) > limit)[0]).tolist()


def _data_extent(contour_map: ContourMap, progress: Progress, *, has_extent: bool) -> Extent:
    require_data(contour_map)
    if strays := stray_vertices(contour_map):
        named = listing(f"{noun} {feature} at {place(xy)}" for noun, feature, xy in strays)
        message = f"Far from all the other data: {named}. Move or delete each stray vertex."
        if not has_extent or any(noun == "contour" for noun, _, _ in strays):
            raise FaultGridError(message if has_extent else f"{message} To keep a distant point, give an extent.")
        progress.warn(message)
    return extent_of(contour_map.data_corners)


def _default_pixel_size(contour_map: ContourMap, data: Extent, area: float) -> float:
    data_area = (data.east - data.west) * (data.north - data.south) or area
    contour_length = contour_map.contours.lengths.sum()
    between_contours = data_area / contour_length if contour_length else math.inf
    between_points = math.sqrt(data_area / len(contour_map.points)) if len(contour_map.points) else math.inf
    coarsest, finest = (math.sqrt(area / cells) for cells in DEFAULT_CELLS)
    across_blocks = _narrow_block(contour_map.faults.lines, data) / PIXELS_BETWEEN_FAULTS
    wanted = min(max(min(between_contours / PIXELS_BETWEEN_DATA, between_points / 2, across_blocks), finest), coarsest)
    power = 10.0 ** math.floor(math.log10(wanted))
    return float(f"{min(ROUND_NUMBERS, key=lambda number: abs(math.log(number * power / wanted))) * power:.3g}")


def _narrow_block(faults: Lines, data: Extent) -> float:
    """Return the width that the narrowest tenth of the ground between faults is under."""
    if not len(faults):
        return math.inf
    corners = np.reshape(data, (2, 2))
    lanes = Grid.around(corners, float(np.ptp(corners, axis=0).max()) / LANES or 1.0)
    found = (find_crossings(lanes.in_cells(faults), lanes.window, axis) for axis in AXES)
    widths = np.sort(np.concatenate([each.take(each.are_inside).gaps_ahead for each in found]))
    narrow = np.searchsorted(np.cumsum(widths), NARROW * len(AXES) * lanes.window.size)
    return float(np.append(widths, math.inf)[narrow]) * lanes.pixel_width


def _rounded_up(size: float) -> float:
    power = 10.0 ** math.floor(math.log10(size))
    return math.ceil(size / power) * power


def _describe(extent: Extent) -> str:
    return f"from {place(extent[:2])} to {place(extent[2:])}"
