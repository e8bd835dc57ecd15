"""Generated fields of several horizons, as the files that the tools read. Each is written when first asked for."""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from PIL import Image

from ..algorithms.core.shapes import Lines, Points
from ..algorithms.faults.drawn import PREFIX
from ..algorithms.gridding.contour_map import ContourMap
from ..algorithms.synthetic import SIDE, random_field
from ..test.support import scans
from .cases import kept
from .inputs import write_heights, write_map
from .maps import Case
from .texts import write_drawing, write_lines

PAIRED = 0.3
SCAN_INTERVAL, SMALLEST_SCAN = 10, 320
LABELLED = 5  # one contour in so many keeps its height


class Size(NamedTuple):
    seed: int
    cells: float
    faults: int
    horizons: int
    interval: float
    vertex_spacing: float | None = None  # in pixels; by default as traced


# From usual to tenfold, the contours' vertices and the faults' length in pixels grow as the cells do.
SIZES = {
    "model-100-faults": Size(1, 4e6, 100, 5, 10),
    "tools-small": Size(8101, 1e4, 2, 3, 50, 2),
    "tools-usual": Size(8102, 5e5, 10, 3, 10, 2),
    "tools-tenfold": Size(8103, 5e6, 100, 3, 10 / 10**0.5, 2),
}


class FieldFiles:
    def __init__(self, cases, name):
        self.size, self.folder = SIZES[name], cases.folder(name, __name__)
        self.field = random_field(self.size.seed, self.size.faults, self.size.horizons, paired=PAIRED)
        self.grid = self.field.grid(SIDE / round(self.size.cells**0.5))

    @property
    def stack(self):
        """The inputs of the tools that read gridded horizons."""
        dems = self._each(".tif", lambda at, path: write_heights(self.field.truth(self.grid, at), self.grid, path))
        return {"DEMS": dems, "FAULTS": [f"{path}|layername=faults" for path in self._maps]}

    @property
    def top_map(self):
        """The inputs of the tools that grid one horizon."""
        layers = {key: f"{self._maps[0]}|layername={key.lower()}" for key in ("CONTOURS", "FAULTS")}
        return {**layers, "HEIGHT_FIELD": "height", "PIXEL_SIZE": self.grid.pixel_width}

    @property
    def drawings(self):
        return self._each(".dxf", self._write_drawing)

    @property
    def partly_labelled(self):
        """The top horizon's contours, most of them without a height."""
        return f"{kept(self.folder / 'unlabelled.gpkg', self._write_partly_labelled)}|layername=contours"

    @property
    def wells(self):
        """Tops that miss the top horizon by a few metres, five for each fault."""
        generator, extent = np.random.default_rng(0), self.field.extent
        xy = generator.uniform(extent[:2], extent[2:], (5 * self.size.faults, 2))
        tops = Points(xy, self.field.height(xy) + generator.normal(0, 5, len(xy)))
        case = Case(ContourMap(points=tops.take(np.isfinite(tops.z))), self.grid, None, 0)
        return str(kept(self.folder / "wells.gpkg", partial(write_map, case)))

    @property
    def line_file(self):
        """IRAP lines with a vertex for every ten cells."""
        return kept(self.folder / "lines.pol", partial(write_lines, count=int(self.size.cells) // 10))

    @property
    def diagonal(self):
        """A line from corner to corner."""
        case = Case(ContourMap(Lines.of([np.reshape(self.field.extent, (2, 2))], [0])), self.grid, None, 0)
        return f"{kept(self.folder / 'diagonal.gpkg', partial(write_map, case))}|layername=contours"

    @property
    def scan(self):
        return kept(self.folder / "scan.png", lambda path: Image.fromarray(self._sheet.pixels).save(path))

    @property
    def scan_labels(self):
        """A label on each index contour, where QGIS shows a scan that has no georeference."""

        def write(path):
            labels = scans.index_labels(self._sheet)
            write_map(Case(ContourMap(points=Points((labels.xy + 0.5) * (1, -1), labels.z)), self.grid, None, 0), path)

        return str(kept(self.folder / "labels.gpkg", write))

    @cached_property
    def _sheet(self):
        return scans.print_sheet(scans.hills(max(self.grid.rows, SMALLEST_SCAN), 3), SCAN_INTERVAL)

    @property
    def _maps(self):
        return self._each(".gpkg", lambda at, path: write_map(self._cases[at], path))

    @cached_property
    def _cases(self):
        cases, spacing = [], self.size.vertex_spacing
        for at in range(self.size.horizons):
            case = Case(self.field.contour_map(at, self.size.interval), self.grid, None, self.size.interval)
            contours = case.contour_map.contours
            cases.append(
                case.with_map(contours=contours.resampled(spacing * self.grid.pixel_width)) if spacing else case
            )
        return cases

    def _each(self, extension, write):
        names = enumerate(self.field.horizons)
        return [str(kept(self.folder / f"{name}{extension}", partial(write, at))) for at, name in names]

    def _write_drawing(self, at, path):
        contours, faults = self._cases[at].contour_map.contours, self._cases[at].contour_map.faults
        # A last digit would make a single line one wall of a pair.
        layers = [name if name.startswith(PREFIX) else f"{PREFIX}{name}X" for name in faults.names]
        write_drawing(path, Lines.joined(contours, faults.lines), layers=["C"] * len(contours) + layers)

    def _write_partly_labelled(self, path):
        case = self._cases[0]
        contours = case.contour_map.contours
        write_map(case, path, np.where(np.arange(len(contours)) % LABELLED, np.nan, contours.heights))
