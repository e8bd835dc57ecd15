"""faultgrid:importgrid, on grids written here and by xtgeo."""

import struct
from contextlib import suppress

import numpy as np
import pytest
import xtgeo
from hypothesis import given, settings
from hypothesis import strategies as st
from qgis.core import QgsProcessingException, QgsRasterLayer

from ....algorithms.core.messages import FaultGridError
from ....algorithms.core.progress import Progress
from ....algorithms.io.text import north_up
from ....algorithms.io.text.import_grid import read_grid
from ...support.layers import read_raster
from . import files
from .files import raster, saved

HEIGHTS = np.arange(7 * 4).reshape(7, 4) * 1.25 - 1500.5  # north-up
HEIGHTS[1, 2] = np.nan
WEST, EAST, SOUTH, NORTH = 500_000.5, 500_075.5, 6_000_000, 6_000_300


def wrapped(runs, null, spelling="{:15.4f}"):
    texts = [[spelling.format(value) for value in run] for run in np.nan_to_num(runs, nan=null)]
    return "".join("".join(run[at : at + 5]) + "\n" for run in texts for at in range(0, len(run), 5))


def zmap(heights=HEIGHTS, width=15, spelling="{:15.4f}"):
    return (
        f"! A grid\n@top HEADER, GRID, 5\n{width}, -9999.0000, , 4, 1\n7, 4, {WEST}, {EAST}, {SOUTH}, {NORTH},\n"
        f"0.0, 0.0, 0.0\n@\n+ Values follow\n{wrapped(heights.T, -9999, spelling)}"
    )


def cps3():
    return (
        f'FSASCI 0 1 "Computed" 0 0.1E+11\nFSATTR 0 0\nFSLIMI {WEST} {EAST} {SOUTH} {NORTH} -1500.5 -1466.75\n'
        f"FSNROW 7 4\nFSXINC 25.0 50.0\n->Top 1\n{wrapped(HEIGHTS.T, 1e10, ' {:.4f}')}"
    )


def irap(degrees=0, pivot=(WEST, SOUTH)):
    return (
        f"-996 7 25.0 50.0\n{WEST} {EAST} {SOUTH} {NORTH}\n4 {degrees} {pivot[0]} {pivot[1]}\n0 0 0 0 0 0 0\n"
        f"{wrapped(HEIGHTS[::-1], 9999900)}"
    )


def binary(cuts=range(4, 28, 4), order=">"):
    records = [
        struct.pack(f"{order}2i6f", -996, 7, WEST, EAST, SOUTH, NORTH, 25, 50),
        struct.pack(f"{order}i3f", 4, 0, WEST, SOUTH),
        bytes(28),
        *map(bytes, np.split(np.nan_to_num(HEIGHTS[::-1], nan=1e30).astype(f"{order}f4").ravel(), cuts)),
    ]
    return b"".join(struct.pack(f"{order}i{len(each)}si", len(each), each, len(each)) for each in records)


TEXTS = {"zmap": zmap(), "cps3": cps3(), "irap": irap()}
GRIDS = TEXTS | {
    "binary": binary(),
    "one record": binary([]),
    "uneven records": binary([3, 4, 7, 10, 20]),
    "little-endian": binary(order="<"),
    "padded": binary() + bytes(40),
    "touching values": zmap(width=10, spelling="{:10.4f}"),
    "null as text": zmap().replace("-9999.0000, ,", ", NONE,").replace("-9999.0000", "NONE"),
    "NaN": zmap().replace(" -9999.0000\n", "NaN\n").replace("  -9999.0000", "NaN"),
    "CPS-3 with a value after the null": cps3().replace("E+11", "E+11 0"),
    "CPS-3 with decimal commas": cps3().replace(".", ","),
    "IRAP with decimal commas": irap().replace(".", ","),
}


@pytest.fixture
def load(run, tmp_path):
    def load(content, **options):
        result = run("importgrid", INPUT=saved(tmp_path, "top", content), OUTPUT=tmp_path / "out.tif", **options)
        return read_raster(result["OUTPUT"]), result

    return load


def assert_is_the_grid(found):
    np.testing.assert_array_equal(found.values, HEIGHTS)
    assert [found.x[0, 0], found.x[0, -1], found.y[-1, 0], found.y[0, 0]] == [WEST, EAST, SOUTH, NORTH]


@pytest.mark.parametrize("name", GRIDS)
def test_nodes_become_pixel_centres(load, name):
    found, result = load(GRIDS[name], CRS="EPSG:32631")
    assert_is_the_grid(found)
    assert (QgsRasterLayer(result["OUTPUT"]).crs().authid(), result.warnings) == ("EPSG:32631", [])


AS_SAVED = {
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\x1a",
    "blank and indented rows": lambda text: text.replace("\n", " \n\n  "),
    "title": lambda text: "Top Valysar, 2024\n# a comment\n" + text,
    "tabs": lambda text: text.replace(" ", "\t"),
}


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("way", AS_SAVED)
def test_text_as_people_save_it_gives_the_same(load, name, way):
    assert_is_the_grid(load(AS_SAVED[way](TEXTS[name]))[0])


def test_whole_numbers_have_an_implied_point_only_in_fixed_columns(load):
    found, result = load(zmap(HEIGHTS * 1e4, spelling="{:15.0f}"))
    assert_is_the_grid(found)
    assert "taken as decimals" in result.warnings[0]
    np.testing.assert_array_equal(load(zmap(HEIGHTS * 4, spelling=" {:.0f}"))[0].values, HEIGHTS * 4)


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("! Domain: TIME\n" + zmap(), "time, not depth"),
        (zmap().replace("-9999.0000, ,", "1e30, ,"), "1 node of -9999"),
        (cps3().replace("25.0 50.0", "50.0 25.0"), "FSXINC"),
        ("!Lattice  Rotation Angle: 12.5\n" + cps3(), "rotation of 12.5°"),
    ],
    ids=["time", "undeclared null", "spacing", "rotation"],
)
def test_what_is_doubtful_is_reported(load, text, warning):
    found, result = load(text)
    assert_is_the_grid(found)
    assert warning in result.warnings[0]


def plane(x, y):
    return 2000 + 0.02 * (x - WEST) - 0.05 * (y - SOUTH)


@pytest.mark.parametrize("kind", ["irap_ascii", "irap_binary"])
@pytest.mark.parametrize("flip", [1, -1])
@pytest.mark.parametrize("degrees", [0, 0.5, 30, 90, 140, 180, 270, -75])
def test_a_rotated_plane_comes_out_north_up(load, tmp_path, monkeypatch, kind, flip, degrees):
    monkeypatch.setattr(north_up, "CELLS_AT_ONCE", 500)
    surface = xtgeo.RegularSurface(60, 40, 20, 30, WEST, SOUTH, yflip=flip, rotation=degrees, values=0.0)
    x, y = surface.get_xy_values()
    surface.values = plane(x, y)
    surface.values[20:22] = np.ma.masked
    surface.to_file(tmp_path / "written", kind)
    (values, east, north), _ = load((tmp_path / "written").read_bytes())
    is_known = np.isfinite(values)
    np.testing.assert_allclose(values[is_known], plane(east, north)[is_known], atol=1e-3)
    area = is_known.sum() * (east[0, 1] - east[0, 0]) * (north[0, 0] - north[1, 0])
    assert area == (pytest.approx(56 * 39 * 600, rel=0.01) if degrees % 90 else pytest.approx(58 * 40 * 600))


def test_a_grid_turns_about_its_pivot(load):
    found, result = load(irap(180, (EAST, NORTH)))
    np.testing.assert_array_equal(found.values, HEIGHTS[::-1, ::-1])
    assert (found.x[0, 0], found.y[-1, 0]) == pytest.approx((EAST, NORTH), abs=1e-6)
    assert "turns about" in result.warnings[0]


@pytest.mark.parametrize("extension", ["zmap", "irap"])
def test_an_export_comes_back_and_other_tools_take_it(run, qgis_process, tmp_path, extension):
    dem = raster(tmp_path / "dem.tif", HEIGHTS.astype(np.float32))
    run("exportgrid", INPUT=dem, OUTPUT=tmp_path / f"top.{extension}")
    source = (tmp_path / f"top.{extension}").rename(tmp_path / "top")
    back = qgis_process("importgrid", INPUT=source, OUTPUT=tmp_path / "back.tif")["OUTPUT"]
    np.testing.assert_array_equal(read_raster(back), read_raster(dem))
    assert QgsRasterLayer(back).crs().authid() == ("EPSG:4527" if extension == "zmap" else "")
    assert run("demtocontours", INPUT=back, INTERVAL=5)["OUTPUT"].featureCount()


REFUSED = [
    ("", "is empty"),
    ("1 2 3\n", "does not start as"),
    (zmap().encode("utf-16"), "UTF-16"),
    (zmap()[:-31], "26 values, but its header promises 4 × 7 = 28. It is cut short"),
    (zmap()[:-8], "Row 15 .* within a number"),
    (zmap()[:60], "no closing row"),
    (zmap() + "1.0\n", "29 values"),
    (zmap().replace("-1495.5000", "-1495.5O00"), 'Row 8 of top, .* "-1495.5O00" where a number'),
    (zmap().replace("7, 4,", "7,"), "Row 4 .* should give rows"),
    (zmap().replace("7, 4,", "1, 4,"), "two or more"),
    (zmap().replace("7, 4,", "70000, 40000,"), "over the limit"),
    (zmap().replace(str(EAST), str(WEST)), "no grid"),
    (zmap(HEIGHTS * np.nan), "Every node"),
    (cps3().replace("FSNROW 7 4\n", ""), "no FSNROW"),
    (cps3()[:-30], "cut short"),
    (irap()[:40], "within its header"),
    (irap(45).replace("25.0 50.0", "0.001 50.0"), "north-up, top would have"),
    (binary()[:50], "within its header"),
    (binary()[:-9], "26 values"),
    (binary()[:124] + binary()[128:], "damaged at byte 124"),
    (files.zmap(), "holds lines"),
    (files.irap(), "Import lines"),
    ("DSAA\n2 2\n", "as a raster layer"),
]


@pytest.mark.parametrize(("content", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_bad_input_is_named_and_leaves_nothing(load, tmp_path, content, message):
    with pytest.raises(QgsProcessingException, match=message):
        load(content)
    assert [path.name for path in tmp_path.iterdir()] == ["top"]


SCRAPS = [*(bytes([byte]) for byte in b'\n ,;"@!+-.e019\0\x7f\xff'), b"", b"1e999", b"1e30", b"nan"]


@pytest.mark.parametrize("name", [*TEXTS, "binary", "touching values"])
@settings(max_examples=300)
@given(damage=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(SCRAPS)), max_size=3))
def test_a_damaged_file_gives_a_sound_grid_or_a_message(tmp_path_factory, name, damage):
    content = bytearray(GRIDS[name] if name == "binary" else GRIDS[name].encode())
    for where, lost, scrap in damage:
        at = int(where**2 * len(content))  # mostly in the header
        content[at : at + lost] = scrap
    with suppress(FaultGridError):
        found = read_grid(saved(tmp_path_factory.getbasetemp(), "damaged", bytes(content)), Progress())
        assert -1e29 < found.least <= found.greatest < 1e29
