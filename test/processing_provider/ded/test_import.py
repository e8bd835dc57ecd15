"""Import DED, the round trip, and dropping a file on the window."""

import struct
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import QgsProcessingException, QgsProject
from qgis.gui import QgsMessageBar

from ....algorithms.io.ded import export, mosaic
from ....processing_provider.ded_drop import DedDropHandler
from ...support.layers import read_raster, save_raster
from .files import ded_bytes, distinct, on_posts

HEIGHTS = distinct(5, 7)
GOOD = ded_bytes((10, 50, 3, HEIGHTS))
TWO_CELLS = ded_bytes((10, 50, 900, distinct(5, 5)), (11, 50, 900, distinct(5, 5)))


@pytest.fixture(scope="module")
def load(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("import")

    def load(data):
        (folder / "file.ded").write_bytes(data)
        return read_raster(run("importded", INPUT=folder / "file.ded", OUTPUT=folder / "dem.tif")["OUTPUT"])

    return load


def patched(data, offset, layout, value):
    packed = struct.pack(layout, value)
    return data[:offset] + packed + data[offset + len(packed) :]


def round_trip(run, folder, heights, geotransform, **options):
    dem = save_raster(folder / "dem.tif", heights, geotransform)
    run("exportded", INPUT=dem, OUTPUT=folder / "dem.ded", **options)
    run("importded", INPUT=folder / "dem.ded", OUTPUT=folder / "back.tif")
    before, after = read_raster(dem), read_raster(folder / "back.tif")
    assert np.array_equal(before.values, after.values)
    assert max(abs(after.x - before.x).max(), abs(after.y - before.y).max()) <= 0.1 * geotransform[1]


@pytest.mark.parametrize(("west", "south"), [(116.3, 39.9), (-113.2, 36.1), (-70.7, -33.4), (151.2, -33.9)])
def test_a_grid_survives_in_each_quarter_of_the_globe(run, tmp_path, west, south):
    round_trip(run, tmp_path, distinct(37, 53), on_posts(west, south, 1, 37))


def test_a_grid_survives_through_qgis_process(qgis_process, tmp_path):
    round_trip(qgis_process, tmp_path, distinct(37, 53), on_posts(-70.7, -33.4, 3, 37))


@given(
    corner=st.tuples(st.floats(-180, 179.99), st.floats(-89, 85)),
    shape=st.tuples(st.integers(1, 150), st.integers(1, 150)),
    seconds=st.sampled_from([1, 1.5, 3, 30, 100 / 3]),
    posts_a_cell=st.sampled_from([None, 20, 47.3]),
    posts_at_once=st.sampled_from([500, 10**6]),
)
def test_any_grid_survives(run, tmp_path_factory, corner, shape, seconds, posts_a_cell, posts_at_once):
    heights = np.random.default_rng(shape).integers(-32768, 32768, shape, np.int16)
    heights.flat[0], heights.flat[-1] = 32767, -32768 + shape[0] % 2
    degrees = posts_a_cell and posts_a_cell * seconds / 3600
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(export, "POSTS_AT_ONCE", posts_at_once)
        patch.setattr(mosaic, "POSTS_AT_ONCE", posts_at_once)
        folder = tmp_path_factory.mktemp("trip")
        round_trip(run, folder, heights, on_posts(*corner, seconds, shape[0]), TILE_DEGREES=degrees)


@pytest.mark.parametrize("part", [b"DMA1", b"DED1"])
def test_posts_become_pixel_centres(load, part):
    raster = load(ded_bytes((-113, 36, 3, HEIGHTS), part=part))
    assert np.array_equal(raster.values, HEIGHTS)
    assert (raster.x[-1, 0], raster.y[-1, 0], raster.x[0, -1]) == pytest.approx((-113, 36, -112.995), abs=1e-9)


@given(st.permutations([(0, 0), (0, 1), (1, 1)]))
def test_cells_join_in_any_order_and_gaps_are_no_data(load, order):
    whole = distinct(9, 9)
    cells = [(east - 123, 38 - down, 900, whole[4 * down :, 4 * east :][:5, :5]) for down, east in order]
    expected = whole.astype(float)
    expected[5:, :4] = np.nan
    assert np.array_equal(load(ded_bytes(*cells)).values, expected, equal_nan=True)


@pytest.mark.parametrize("order", [1, -1])
def test_a_coarser_cell_is_interpolated(load, order):
    def plane(west, count):
        east, north = np.meshgrid(np.linspace(west, west + 1, count), np.linspace(1, 0, count))
        return west, 0, 3600 / (count - 1), np.rint(600 * east + 60 * north).astype(int)

    raster = load(ded_bytes(*[plane(0, 13), plane(1, 6)][::order]))
    assert raster.values.shape == (13, 25)
    assert raster.values == pytest.approx(600 * raster.x + 60 * raster.y, abs=1e-3)


def test_cells_either_side_of_180_degrees_lie_side_by_side(load):
    whole = distinct(5, 9)
    assert np.array_equal(load(ded_bytes((-180, 0, 900, whole[:, 4:]), (179, 0, 900, whole[:, :5]))).values, whole)


def test_padding_after_the_posts_is_ignored(load):
    assert np.array_equal(load(GOOD + bytes(512)).values, HEIGHTS)


REFUSED = {
    "empty": (b"", "not a MultiGen DED"),
    "foreign": (b"UHL1" + bytes(500), "not a MultiGen DED"),
    "cut in the header": (GOOD[:100], "truncated"),
    "cut in the posts": (GOOD[:-1], "truncated"),
    "little-endian": (ded_bytes((10, 50, 3, HEIGHTS), order="<"), "byte-swapped"),
    "pairs of bytes exchanged": (np.frombuffer(GOOD, "i2").byteswap().tobytes(), "byte-swapped"),
    "little-endian posts": (GOOD[:200] + ded_bytes((10, 50, 3, HEIGHTS), order="<")[200:], "byte-swapped"),
    "another part": (patched(GOOD, 8, "4s", b"DFD1"), "part code 'DFD1'"),
    "countless cells": (patched(GOOD, 128, ">i", 2**31 - 1), "claims 2,147,483,647 cells"),
    "too few cells": (patched(TWO_CELLS, 128, ">i", 1), "has more"),
    "countless posts": (patched(patched(GOOD, 184, ">f", 40_001), 176, ">f", 0.003), "header needs 560,214 bytes"),
    "no spacing": (patched(GOOD, 176, ">f", np.nan), "cell 1"),
    "bounds that disagree": (patched(GOOD, 164, ">f", 51), "cell 1"),
    "cells a world apart": (ded_bytes((0, 0, 1, HEIGHTS), (90, 60, 1, HEIGHTS)), "mostly empty"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_file_is_refused(load, case):
    data, message = REFUSED[case]
    with pytest.raises(QgsProcessingException, match=f"file.ded .*{message}"):
        load(data)


@given(st.integers(0, len(TWO_CELLS) - 1))
def test_a_file_cut_anywhere_is_refused(load, length):
    with pytest.raises(QgsProcessingException, match=r"truncated|not a MultiGen"):
        load(TWO_CELLS[:length])


@pytest.mark.parametrize("offsets", [st.integers(0, 159), st.integers(160, 199), st.integers(200, 239)])
@given(data=st.data())
def test_a_damaged_header_is_refused_or_keeps_the_heights(load, offsets, data):
    damaged = patched(TWO_CELLS, data.draw(offsets), "B", data.draw(st.integers(0, 255)))
    try:
        values, refusal = load(damaged).values, ""
    except QgsProcessingException as error:
        refusal = str(error)
    assert refusal.startswith("file.ded ") if refusal else (values[0, 0], values[-1, -1]) == (-900, -732)


class Desktop:
    """All that the handler needs of the window."""

    def __init__(self):
        self.bar = QgsMessageBar()

    def messageBar(self):  # noqa: N802
        return self.bar


@pytest.mark.usefixtures("provider")
def test_dropping_opens_a_good_file_and_explains_a_bad_one(qgis_app, tmp_path):
    (tmp_path / "Hill.DED").write_bytes(GOOD)
    (tmp_path / "cut.ded").write_bytes(GOOD[:-2])
    desktop, project = Desktop(), QgsProject.instance()
    handler = DedDropHandler(desktop)
    taken = [handler.handleFileDrop(str(tmp_path / name)) for name in ("Hill.DED", "cut.ded", "other.tif")]
    give_up = time.monotonic() + 60
    while not (project.mapLayersByName("Hill") and desktop.bar.currentItem()) and time.monotonic() < give_up:
        qgis_app.processEvents()
    assert taken == [True, True, False]
    assert np.array_equal(read_raster(project.mapLayersByName("Hill")[0].source()).values, HEIGHTS)
    assert "cut.ded is truncated" in desktop.bar.currentItem().text()
    project.removeAllMapLayers()
