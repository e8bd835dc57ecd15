"""DED bytes read and written from the format's description alone, and places on Earth."""

import struct
from typing import NamedTuple

import numpy as np
from osgeo import osr

from ...support.layers import reference


class Cell(NamedTuple):
    south: float
    north: float
    west: float
    east: float
    delta_latitude: float
    delta_longitude: float
    rows: float
    columns: float
    delta_x: float
    delta_y: float
    heights: np.ndarray  # north-up

    @property
    def degrees(self):
        """Each post's longitude and latitude."""
        row, column = np.indices(self.heights.shape)
        return self.west + column * self.delta_longitude / 36000, self.south + row[::-1] * self.delta_latitude / 36000


def read_cells(path):
    data = path.read_bytes()
    (count,) = struct.unpack_from(">i", data, 128)
    cells, offset = [], 160 + 40 * count
    for number in range(count):
        fields = struct.unpack_from(">10f", data, 160 + 40 * number)
        rows, columns = int(fields[6]), int(fields[7])
        heights = np.frombuffer(data, ">i2", rows * columns, offset).reshape(columns, rows)
        cells.append(Cell(*fields, np.rot90(heights).astype(int)))
        offset += 2 * rows * columns
    assert offset == len(data)
    return cells


def ded_bytes(*cells, part=b"DMA1", order=">"):
    """Each cell is (west, south, arc seconds, north-up heights)."""
    lowest, highest = min(np.min(cell[3]) for cell in cells), max(np.max(cell[3]) for cell in cells)
    data = struct.pack(f"{order}i4s8s8s", 128, b"SSYS", part, b"V1.0").ljust(128, b"\0")
    data += struct.pack(f"{order}ihh", len(cells), lowest, highest).ljust(32, b"\0")
    for west, south, seconds, heights in cells:
        rows, columns = heights.shape
        north, east = south + (rows - 1) * seconds / 3600, west + (columns - 1) * seconds / 3600
        data += struct.pack(f"{order}10f", south, north, west, east, 10 * seconds, 10 * seconds, rows, columns, 1, 1)
    return data + b"".join(np.rot90(cell[3], -1).astype(f"{order}i2").tobytes() for cell in cells)


def distinct(rows, columns):
    return (np.arange(rows * columns).reshape(rows, columns) * 7 - 900).astype(np.int16)


def on_posts(west, south, seconds, rows):
    """The geotransform of a north-up raster, from its south-west post."""
    step = seconds / 3600
    return west - step / 2, step, 0, south + (rows - 0.5) * step, 0, -step


def transformed(x, y, source, target):
    transformation = osr.CoordinateTransformation(reference(source), reference(target))
    points = np.array(transformation.TransformPoints(np.column_stack([np.ravel(x), np.ravel(y)]).tolist()))
    return points[:, 0].reshape(np.shape(x)), points[:, 1].reshape(np.shape(x))
