"""Any DEM to a DED file, a strip at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from osgeo import gdal

from ...core.arrays import Integers, Mask
from ...core.grid import Grid, Window
from ...core.messages import FaultGridError, counted
from ...core.progress import Progress
from ..rasters import Band, gdal_errors
from .layout import POSTS_AT_ONCE, DistanceFormula, laid_end_to_end, pack_header, write_posts
from .posts import Posts, covering_posts, own_posts, place_raster
from .source import HIGHEST, LOWEST, Dem, Footprint, Heights, metres_per_value, open_dem, warp

if TYPE_CHECKING:
    from ...gridding.voids import VoidFiller

POSTS_READ_AT_ONCE = 500_000  # few enough to stay in the processor's cache while they are checked and rounded
CACHE_BYTES = 256 << 20  # GDAL would take 5 % of the machine's memory; much less, and a warp reads its input again
LEAST_RELIEF = 10  # metres: with fewer steps than this, terrain looks terraced
USUAL_NO_DATA = (-32768, -32767, -9999)


@dataclass(frozen=True)
class Settings:
    """The choices in an export. None means the default."""

    spacing: float | None = None  # arc seconds
    origin: tuple[float, float] | None = None  # longitude and latitude
    z_factor: float | None = None
    void_height: float | None = None
    formula: DistanceFormula = DistanceFormula.SPHERE
    tile_degrees: float | None = None


def export_ded(dem: Dem, path: Path, settings: Settings, progress: Progress) -> None:
    """Write a DED file. A warp puts a scratch file beside it for a while."""
    if settings.z_factor == 0:
        raise FaultGridError("A Z_FACTOR of 0 would flatten the terrain. Leave it empty to keep the heights.")
    with ExitStack() as stack:
        stack.enter_context(gdal_errors("export the raster", "Check the raster, its CRS and the free space."))
        stack.enter_context(_small_cache())
        dataset = open_dem(dem)
        band, crs_wkt = dataset.GetRasterBand(dem.band), dem.crs_wkt or dataset.GetProjection()
        placement = place_raster(dataset, crs_wkt, settings.origin, progress)
        factor = settings.z_factor or metres_per_value(band, crs_wkt, progress)
        units = (band.GetScale() or 1) * factor, (band.GetOffset() or 0) * factor
        if settings.spacing is None and (posts := own_posts(placement)):
            cells, covers = posts.cells(settings.tile_degrees), None
            progress.info(f"Copying {_described(posts, cells)}, with no resampling.")
            source = Band(dataset, dem.band, [] if dem.no_data is None else [(dem.no_data, dem.no_data)])
        else:
            posts, pixel = covering_posts(placement, settings.spacing)
            cells, covers = posts.cells(settings.tile_degrees), Footprint(placement).covers
            progress.info(f"Resampling to {_described(posts, cells)}.")
            scratch = path.with_name(path.name + ".part.tif")
            stack.callback(scratch.unlink, missing_ok=True)
            warped = stack.enter_context(warp(dataset, dem, placement, posts, pixel, scratch, progress.part(0, 0.6)))
            source, progress = Band(warped), progress.part(0.6, 1)
        source.scale, source.offset = units
        metres = _WholeMetres(Heights(source, posts.grid), covers, settings.void_height, progress)
        _write(path, posts, cells, metres, settings.formula, progress)
        metres.report()


class _WholeMetres:
    """Rounds heights, and from the first void on fills them too, so that a complete raster is read only once."""

    def __init__(
        self, heights: Heights, covers: Callable[[Grid], Mask] | None, void_height: float | None, progress: Progress
    ) -> None:
        self._heights, self._covers, self._void_height, self._progress = heights, covers, void_height, progress
        self._filler: VoidFiller | None = None
        self._has_fractions = False

    def read(self, strip: Window) -> Integers:
        """Return the heights to write for some whole rows."""
        rounded = np.empty(strip.shape, np.int16)
        if self._filler is None and self._round_unless_void(strip, rounded):
            return rounded
        if self._filler is None:
            from ...gridding.voids import VoidFiller

            heights = self._heights
            self._filler = VoidFiller(heights.grid, heights.read, self._covers, self._void_height, self._progress)
        for window, values in self._filler.filled(strip):
            self._round(values, rounded[window.within(strip)])
        return rounded

    def report(self) -> None:
        """Say what became of the voids, and warn of heights that are likely to disappoint."""
        lowest, highest, progress = self._heights.lowest, self._heights.highest, self._progress
        if filler := self._filler:
            progress.info(
                f"Filled {counted(filler.in_holes + filler.in_corners, 'post')} smoothly: {filler.in_holes:,} in "
                f"enclosed or narrow voids, and {filler.in_corners:,} in the corners beyond the raster."
            )
            level = f" at {round(filler.void_height):,} m" if filler.in_open else ""
            progress.info(
                f"Set {counted(filler.in_open, 'post')} in wide voids open to the edge to VOID_HEIGHT{level}."
            )
        if self._has_fractions and 0 < highest - lowest < LEAST_RELIEF:
            progress.warn(
                f"The relief is only {highest - lowest:.3g} m, and DED's whole metres lose most of it. Multiply the "
                "heights with Z_FACTOR, and scale the terrain back in Creator."
            )
        if lowest in USUAL_NO_DATA:
            progress.warn(
                f"{lowest:g} was written as a height. If it marks missing data, set it as the raster's NoData value."
            )

    def _round_unless_void(self, strip: Window, rounded: Integers) -> bool:
        for window in strip.strips(POSTS_READ_AT_ONCE):
            self._progress.check()
            values = self._heights.read(window)
            if values.dtype.kind == "f" and np.isnan(values.min()):
                return False
            self._round(values, rounded[window.within(strip)])
        return True

    def _round(self, values: np.ndarray, rounded: Integers) -> None:
        if values.dtype.kind == "f":
            np.rint(values, out=rounded, casting="unsafe")
            self._has_fractions = self._has_fractions or bool((rounded != values).any())
        else:
            rounded[:] = values


def _write(
    path: Path, posts: Posts, windows: list[Window], metres: _WholeMetres, formula: DistanceFormula, progress: Progress
) -> None:
    parts, whole = [posts.part(window) for window in windows], posts.grid.window
    cells = list(laid_end_to_end(parts))
    lowest, highest = HIGHEST, LOWEST
    with path.open("wb") as file:
        for strip in whole.strips(POSTS_AT_ONCE):
            heights = metres.read(strip)
            lowest, highest = min(lowest, int(heights.min())), max(highest, int(heights.max()))
            for cell, window in zip(cells, windows):
                if (shared := window.clipped(strip)).size:
                    write_posts(file, cell, shared.seen_from(window), heights[shared.within(strip)])
            del heights  # or two strips are held at once
            progress.reach(strip.bottom / whole.bottom)
        file.seek(0)
        file.write(pack_header(parts, lowest, highest, formula))


def _described(posts: Posts, cells: list[Window]) -> str:
    east, north = posts.longitude, posts.latitude
    spacing = f"{east.step * 3600:.6g} × {north.step * 3600:.6g} arc seconds apart"
    return f"{east.count:,} × {north.count:,} posts, {spacing}, in {counted(len(cells), 'cell')}"


@contextmanager
def _small_cache() -> Iterator[None]:
    usual = gdal.GetCacheMax()
    gdal.SetCacheMax(min(usual, CACHE_BYTES))
    try:
        yield
    finally:
        gdal.SetCacheMax(max(usual, gdal.GetCacheMax()))  # another export may have restored it meanwhile
