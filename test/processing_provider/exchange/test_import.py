"""faultgrid:importlines."""

import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qgis.core import QgsProcessingException

from ....algorithms.core.messages import FaultGridError
from ....algorithms.core.progress import Progress
from ....algorithms.io.text import import_lines as line_files
from ....algorithms.io.text import rows, source
from ....algorithms.io.text.import_lines import closed, shells_of
from ...support.layers import line_layer, polygon_layer, read_raster
from .files import (
    EAST,
    LINES,
    NAMED_TEXTS,
    NAMES,
    NORTH,
    TEXTS,
    ZMAP_HEADER,
    bln,
    charisma,
    features,
    irap,
    openworks_polygons,
    openworks_sticks,
    saved,
    vertices,
    zmap,
)


@pytest.fixture
def load(run, tmp_path):
    return lambda name, text, **options: run("importlines", INPUT=saved(tmp_path, name, text), **options)


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("extension", ["", ".dat"])
def test_each_format_is_read_exactly_whatever_it_is_called(load, name, extension):
    layer = load(name + extension, TEXTS[name], CRS="EPSG:4527")["OUTPUT"]
    assert features(layer) == list(zip(NAMES if name == "map.bln" else [None, None], [-1500.5, -1520], LINES))
    assert layer.crs().authid() == "EPSG:4527"


def in_data(change):
    """Change the rows of numbers only."""
    return lambda text: re.sub(r"(?m)^\d{3}.*", lambda row: change(row[0]), text)


def separated_by(separator):
    return in_data(lambda row: re.sub("[ ,]", separator, row))


AS_SAVED = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n \n"),
    "no last line break": str.rstrip,
    "end-of-file mark": lambda text: text + "\x1a",
    "indented": lambda text: text.replace("\n", " \n  "),
    "comments": lambda text: "#GRID\n#points of a map\n" + in_data(lambda row: "! 1 2 3\n" + row)(text),
    "title": lambda text: "Top Valysar, 2024\nX Y Z\n" + text,
    "tabs": separated_by("\t"),
    "spaces": separated_by("   "),
    "no-break spaces": separated_by("\xa0"),
    "commas": separated_by(", "),
    "semicolons": separated_by(";"),
    "padded by a spreadsheet": lambda text: separated_by(",")(text).replace("\n", ",,\n"),
    "quoted": in_data(lambda row: '"' + re.sub("[ ,]", '","', row) + '"'),
    "decimal commas": lambda text: in_data(lambda row: row.replace(".", ","))(separated_by(";")(text)),
    "typeset minus": lambda text: text.replace("-", "−"),
    "exponents": lambda text: re.sub(r"-1520(\.0+)?", "-1.52E+03", text),
}


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("way", AS_SAVED)
def test_text_as_people_save_it_gives_the_same(load, name, way):
    assert features(load(name, AS_SAVED[way](TEXTS[name]))["OUTPUT"]) == features(load(name, TEXTS[name])["OUTPUT"])


@pytest.mark.parametrize("name", TEXTS)
def test_rows_are_read_across_batches(load, monkeypatch, name):
    monkeypatch.setattr(rows, "BYTES_AT_ONCE", 7)
    assert vertices(load(name, TEXTS[name])["OUTPUT"]) == LINES


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("2", None),
        ("2,0", None),
        ('2,1 "fault 1"', "fault 1"),
        ('2,1 "12"', "12"),
        ("2,0,E1", "E1"),
        ('2,0,"North, upper","id 7"', "North, upper"),
        ('2 "断层 F1"', "断层 F1"),
    ],
)
def test_bln_headers(load, header, name):
    assert features(load("a.bln", f"{header}\n0,0\n5,1\n")["OUTPUT"]) == [(name, None, [(0, 0), (5, 1)])]


def test_names_in_another_encoding_stay_apart_and_are_reported(load):
    result = load("a.bln", bln(names=["Юг", "Яр"]).encode("cp1251"))
    assert len({name for name, _, _ in features(result["OUTPUT"])}) == 2
    assert "not UTF-8" in result.warnings[0]


def test_zmap_fields_are_found_by_type_and_a_new_name_starts_a_line(load):
    header = (
        "@F, FALT, 80, 1\nNAME, 1, 20, 1, 1, 20,,\nY, 2, 2, 1, 21, 40,,\nX, 3, 1, 1, 41, 60,,\nS, 4, 35, 1, 61, 70\n@\n"
    )
    body = "Main fault 2 1 1\nMain fault 4 3 1\n#2 6 5 1\n#2 8 7 1\n 1 1 1\n 2 2 1\n"
    assert features(load("a.dat", header + body)["OUTPUT"]) == [
        ("Main fault", None, [(1, 2), (3, 4)]),
        ("#2", None, [(5, 6), (7, 8)]),
        (None, None, [(1, 1), (2, 2)]),
    ]


@pytest.mark.parametrize("write", [bln, irap, zmap])
@pytest.mark.parametrize("null", [(999, 999, 999), (1e30, 1e30, 1e30), (EAST, 1e30, 5), (-999.25, -999.25, 0)])
def test_a_null_place_ends_a_line(load, write, null):
    assert vertices(load("a.txt", write([[*LINES[0], null, *LINES[1], null]]))["OUTPUT"]) == LINES


@pytest.mark.parametrize(("write", "null"), [(bln, 1.70141e38), (irap, 999), (irap, 1e30), (zmap, 1e30)])
def test_a_null_height_is_no_height(load, write, null):
    flat = [[(x, y, null) for x, y, _ in line] for line in LINES]
    assert [each[1:] for each in features(load("a.txt", write(flat))["OUTPUT"])] == [
        (None, [vertex[:2] for vertex in line]) for line in LINES
    ]
    one_missing = [[flat[0][0], *LINES[0][1:]], LINES[1]]
    assert vertices(load("a.txt", write(one_missing))["OUTPUT"]) == LINES


def test_zmap_has_the_null_that_its_header_names(load):
    text = zmap([[(0, 0, -1), (1, 1, -1)]]).replace("1.0E+30", "-1.0")
    assert features(load("a.dat", text)["OUTPUT"]) == [(None, None, [(0, 0), (1, 1)])]


def test_999_is_kept_where_it_is_real(load):
    contours = [[(990, y, z), (999, y, z)] for y, z in [(998, 997), (999, 998), (1000, 999)]]
    for write in (irap, zmap):
        assert vertices(load("a.txt", write(contours))["OUTPUT"]) == contours
    slope = [[(0, 0, 990), (1, 0, 999), (2, 0, 1005)]]
    assert features(load("a.pol", irap(slope))["OUTPUT"]) == [(None, None, *slope)]


@pytest.mark.parametrize("write", [bln, irap, zmap])
def test_polygons_are_closed_once(load, write):
    result = load("a.txt", write([LINES[0], LINES[1] + LINES[1][:1]]), KIND=1)
    assert vertices(result["OUTPUT"]) == [line + line[:1] for line in LINES]
    assert all(feature.geometry().isGeosValid() for feature in result["OUTPUT"].getFeatures())
    assert "Closed 1 polygon" in result.log


def square(low, high, z=0):
    return [(low, low, z), (high, low, z), (high, high, z), (low, high, z)]


def test_a_ring_inside_its_like_is_a_hole(load):
    layer = load("a.pol", irap([square(2, 8), square(0, 10), square(4, 6), square(0.5, 1.5, 7)]), KIND=1)["OUTPUT"]
    assert [feature.geometry().area() for feature in layer.getFeatures()] == [64, 4, 1]


def test_what_is_too_short_is_listed(load):
    result = load("a.pol", irap([[(7, 8, 0)], [(5, 6, 0), (1, 1, 0)], square(0, 1)]), KIND=1)
    assert result["OUTPUT"].featureCount() == 1
    assert ["(7, 8)" in result.warnings[0], "(5, 6)" in result.warnings[1]] == [True, True]


def test_an_irap_file_with_no_last_999_is_read_with_a_warning(load):
    result = load("a.pol", irap().removesuffix("999.0 999.0 999.0\n"))
    assert vertices(result["OUTPUT"]) == LINES
    assert "cut short" in result.warnings[0]


@pytest.mark.parametrize("name", NAMED_TEXTS)
@pytest.mark.parametrize("way", AS_SAVED)
def test_openworks_and_charisma_give_named_lines_however_they_are_saved(load, name, way):
    result = load(name, AS_SAVED[way](NAMED_TEXTS[name]), KIND=0)
    assert (features(result["OUTPUT"]), result.warnings) == (list(zip(NAMES, [-1500.5, -1520], LINES)), [])


@pytest.mark.parametrize("write", [charisma, openworks_sticks])
@pytest.mark.parametrize("name", ["F1", "12 Time out", "7"])
def test_sticks_of_one_fault_stay_apart(load, write, name):
    sticks = [[(x, y, 1500 + x / 8), (x, y + 50, 1700)] for x, y in [(0, 0), (100, 0), (200, 10)]]
    result = load("a", write(sticks, [name] * 3))
    assert (features(result["OUTPUT"]), result.warnings) == ([(name, None, stick) for stick in sticks], [])


def test_polygons_that_say_so_come_as_polygons_in_the_crs_that_they_name(load):
    layer = load("a.dat", openworks_polygons())["OUTPUT"]
    assert (vertices(layer), layer.crs().authid()) == ([line + line[:1] for line in LINES], "EPSG:4527")
    result = load("a.dat", openworks_polygons(), CRS="EPSG:32631")
    assert result["OUTPUT"].crs().authid() == "EPSG:32631"
    assert "names EPSG:4527" in result.warnings[0]


@pytest.mark.parametrize(("kind", "areas"), [("EXCLUSIVE", [100, 36]), ("INCLUSIVE", [64])])
def test_only_an_inclusive_polygon_is_a_hole(load, kind, areas):
    text = openworks_polygons([square(0, 10, -1), square(2, 8, -1)], ["UNKNOWN"] * 2, kinds=["EXCLUSIVE", kind])
    layer = load("a.dat", text)["OUTPUT"]
    assert [feature.geometry().area() for feature in layer.getFeatures()] == areas
    assert vertices(layer)[0][0] == (0, 0)  # -1 is this file's null


def test_polygons_in_time_are_read_in_plan(load):
    result = load("a.dat", openworks_polygons(domain="TIME"), KIND=0)
    assert features(result["OUTPUT"]) == [(name, None, [at[:2] for at in line]) for name, line in zip(NAMES, LINES)]
    assert "time, not depth" in result.warnings[0]


@pytest.mark.parametrize("text", [openworks_sticks(domain="TIME"), "! Z units: ms\n" + zmap()], ids=["sticks", "zmap"])
def test_lines_in_time_are_marked_and_have_no_height(load, text):
    result = load("a.dat", text)
    assert [each[1:] for each in features(result["OUTPUT"])] == [(None, line) for line in LINES]
    assert {feature["domain"] for feature in result["OUTPUT"].getFeatures()} == {"time"}
    assert "time, not depth" in result.warnings[0]


@pytest.mark.parametrize("name", ["faults", "faults.2024"])
def test_the_command_line_takes_a_file_of_any_name(qgis_process, tmp_path, name):
    result = qgis_process("importlines", INPUT=saved(tmp_path, name, irap()), OUTPUT=tmp_path / "a.gpkg")
    assert vertices(result["OUTPUT"]) == LINES


REFUSED = [
    ("a.bln", "", "is empty"),
    ("a.bln", "x, y\n", "No row"),
    ("a", "?" + openworks_sticks(), "Row 2 .* not the start"),
    ("a.bln", bln().encode("utf-16"), "UTF-16"),
    ("a.bln", "3,1\n0,0\n1,1\n", 'Row 1 of a.bln, "3,1", promises more'),
    ("a.bln", "1,1\n0,0\n5.5,7\n", "Row 3 .* Check the count"),
    ("a.bln", "2,1\n0,0,5\n\n1,5\n", "Row 4 .* more or fewer"),
    ("a.bln", "2,1\n0,0\n1,1O\n", "Row 3 .* no number for y"),
    ("a.bln", "1,1\n0,0\n", "no line of two"),
    ("a.pol", "4O0 1 2\n1 1 2\n1 2 2\n", "Row 1 .* no number for x"),
    ("a.pol", "-O.5 1 2\n1 1 2\n1 2 2\n", "Row 1 .* number for x"),
    ("a.pol", "1 1 1.2.3\n", "no number for z"),
    ("a.pol", "136,272 939,322\n", "decimals or thousands"),
    ("a.pol", "1,250.5 2,300.5\n", "grouped digits"),
    ("a.xyz", "1 1 5\n2 3 4\n", "holds points"),
    ("a.irap", "-996 2 1.0 1.0\n0 1 0 1\n", "is a grid"),
    ("a.grd", "DSAA\n2 2\n0 1\n", "is a grid"),
    ("a.dat", "@a, GRID, 5\n", 'ZMap. grid with "Import grid"'),
    ("a.cps", "FSASCI 0 1 COMPUTED 0 1e30\n", 'CPS-3 grid with "Import grid"'),
    ("a.gri", b"\0\0\0\x20\xff\xff\xfc\x1c", 'binary grid with "Import grid"'),
    ("a", openworks_polygons().rsplit("\n", 2)[0], "Row 20 .* promises 3 vertices, but 2 follow"),
    ("a", openworks_polygons().replace("DEPTH          3", "DEPTH"), "Row 11 .* number of vertices"),
    ("a", charisma()[:-14], "Row 6 .* cut short"),
    ("a", openworks_sticks().replace(" 2F2", " 7F2"), "Row 5 .* 1, 2 or 3"),
    ("a.dat", ZMAP_HEADER[:-2], "has no end"),
    ("a.dat", ZMAP_HEADER, "no line"),
    ("a.dat", zmap()[:-12], "Row 13 .* 4 separate values"),
    ("a.dat", zmap().replace("2, 2, 1,", "2, 2"), "Row 4 .* should describe"),
    ("a.dat", zmap().replace("4, 35,", "4, 3,"), "points, not lines"),
]


@pytest.mark.parametrize(("name", "text", "message"), REFUSED, ids=[message for *_, message in REFUSED])
def test_bad_input_is_named_and_leaves_nothing(load, tmp_path, name, text, message):
    with pytest.raises(QgsProcessingException, match=message):
        load(name, text, OUTPUT=tmp_path / "out.gpkg")
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_file_over_the_limit_is_refused(load, monkeypatch):
    monkeypatch.setattr(source, "LARGEST_FILE", 10)
    with pytest.raises(QgsProcessingException, match="over the limit"):
        load("a.bln", bln())


@settings(max_examples=200)
@given(st.lists(st.from_regex(r"[-+]?[0-9]{0,17}\.?[0-9]{0,17}|[-+.e019]{1,18}|9{1,15}\.9{0,15}", fullmatch=True)))
def test_numbers_are_read_as_python_reads_them(fields):
    fields = list(filter(None, fields))
    expected = np.full(len(fields), np.nan)
    for at, field in enumerate(fields):
        with suppress(ValueError):
            expected[at] = float(field)
    np.testing.assert_array_equal(rows.split_rows("", f"\n{' '.join(fields)}\n".encode(), Progress()).values, expected)


SCRAPS = [*(bytes([byte]) for byte in b'\n\r\t ,;"@!#+-.e019\xff'), b"", b"999 999 999\n", b"1e999", b"1e30", b"nan"]


@pytest.mark.parametrize("name", TEXTS | NAMED_TEXTS)
@settings(max_examples=200)
@given(damage=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 40), st.sampled_from(SCRAPS)), max_size=6))
def test_damaged_text_gives_sound_lines_or_a_message(tmp_path_factory, name, damage):
    text = bytearray((TEXTS | NAMED_TEXTS)[name].encode())
    for where, lost, scrap in damage:
        text[int(where * len(text)) : int(where * len(text)) + lost] = scrap
    with suppress(FaultGridError):
        lines, names, *_ = line_files.read_lines(saved(tmp_path_factory.getbasetemp(), name, bytes(text)), Progress())
        assert (lines.counts > 1).all()
        assert (np.abs(lines.xy) < 1e29).all()
        assert not (np.abs(lines.z) >= 1e29).any()
        rings = closed(lines, name, Progress())
        assert rings.is_closed.all()
        assert len(shells_of(rings, names[rings.ids])) == len(rings)


@pytest.mark.parametrize("kind", [0, 1])
def test_imported_lines_give_the_same_dem_as_layers(run, load, kind):
    contours = [
        [(EAST + x, NORTH + y, y / 10 + throw) for x in ends]
        for y in range(100, 601, 100)
        for throw, ends in [(0, (0, 280)), (25, (320, 600))]
    ]
    fault = [(EAST + x, NORTH + y) for x, y in [(285, 50), (285, 650), (315, 650), (315, 50)][: 2 + 2 * kind]]
    layers = {
        "CONTOURS": line_layer(contours, None),
        "FAULTS": (polygon_layer if kind else line_layer)([fault], None),
    }
    imported = {
        "CONTOURS": load("c.bln", bln(contours, ["iso"] * len(contours)))["OUTPUT"],
        "FAULTS": load("f.pol", irap([fault]), KIND=kind)["OUTPUT"],
    }
    expected = read_raster(run("contourstodem", PIXEL_SIZE=10, **layers)["OUTPUT"])
    assert expected.values[25, 33] - expected.values[25, 26] == pytest.approx(25, abs=0.5)
    for field in (None, "height"):
        dem = run("contourstodem", PIXEL_SIZE=10, HEIGHT_FIELD=field, **imported)["OUTPUT"]
        np.testing.assert_array_equal(read_raster(dem).values, expected.values)
