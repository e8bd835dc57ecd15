"""faultgrid:importdxf, on drawings written by an independent library."""

from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsProcessingException, QgsVectorLayer

from ..support.drawings import new_drawing, polyline, save, slope

CORNER = [(0, 0), (10, 0), (10, 10)]
TEMPORARY = dict.fromkeys(["CONTOURS", "POINTS", "FAULTS"], "TEMPORARY_OUTPUT")


@pytest.fixture
def imported(run, tmp_path):
    def import_drawing(space, **parameters):
        return run("importdxf", INPUT=[save(space, tmp_path / "top.dxf")], **TEMPORARY, **parameters)

    return import_drawing


def column(layer, field="height"):
    return [feature[field] for feature in layer.getFeatures()]


def vertices(layer):
    return [[(vertex.x(), vertex.y()) for vertex in feature.geometry().vertices()] for feature in layer.getFeatures()]


@pytest.mark.parametrize("version", ["R12", "R2000", "R2004", "R2007", "R2010", "R2013", "R2018"])
def test_every_version_gives_heights_layers_and_the_horizon(imported, version):
    contours = imported(slope(new_drawing(version), (-100.5, 110, 120)), CRS="EPSG:32631")["CONTOURS"]
    assert [feature.attributes() for feature in contours.getFeatures()] == [
        [height, "top", "CONTOURS"] for height in (-100.5, 110, 120)
    ]
    assert vertices(contours)[1] == [(0, 20), (50, 20), (100, 20)]
    assert contours.crs().authid() == "EPSG:32631"


def header(height=120, **more):
    return {"elevation": (0, 0, height), **more}


RAISED = [(x, y, 120) for x, y in [*CORNER, (20, 15)]]
ENTITIES = {
    "light polyline": lambda space: space.add_lwpolyline(CORNER, dxfattribs={"elevation": 120}),
    "bulge": lambda space: space.add_lwpolyline([(0, 0, 1), (9, 0, 0)], "xyb", dxfattribs={"elevation": 120}),
    "header": lambda space: space.add_polyline2d(CORNER, dxfattribs=header()),
    "header and bulge": lambda space: space.add_polyline2d([(0, 0, 1), (9, 0, 0)], "xyb", dxfattribs=header()),
    "header and vertices": lambda space: space.add_polyline2d(RAISED, dxfattribs=header()),
    "header, mirrored": lambda space: space.add_polyline2d(CORNER, dxfattribs=header(-120, extrusion=(0, 0, -1))),
    "light, mirrored": lambda space: space.add_lwpolyline(
        CORNER, dxfattribs={"elevation": -120, "extrusion": (0, 0, -1)}
    ),
    "3D": lambda space: space.add_polyline3d(RAISED),
    "line": lambda space: space.add_line(*RAISED[:2]),
    "thick line": lambda space: space.add_line(*RAISED[:2], dxfattribs={"thickness": 3}),
    "arc": lambda space: space.add_arc(RAISED[0], 5, 0, 90),
    "circle": lambda space: space.add_circle(RAISED[0], 5),
    "ellipse": lambda space: space.add_ellipse(RAISED[0], (5, 0, 0), 0.5),
    "spline": lambda space: space.add_open_spline(RAISED),
}


@pytest.mark.parametrize("draw", ENTITIES.values(), ids=ENTITIES)
def test_the_height_is_found_in_each_kind_of_entity_and_in_blocks(imported, draw):
    space = new_drawing()
    draw(space)
    draw(space.doc.blocks.new("INNER"))
    outer = space.doc.blocks.new("OUTER")
    outer.add_blockref("INNER", (0, 0, 1), dxfattribs={"zscale": 2})
    outer.add_polyline2d(CORNER, dxfattribs=header(7))
    space.add_blockref("INNER", (100, 0, 5))
    space.add_blockref("OUTER", (200, 0, 10), dxfattribs={"zscale": 3})
    heights = sorted(column(imported(space)["CONTOURS"]))
    assert heights == [10 + 3 * 7, 120, 125, 10 + 3 * (1 + 2 * 120)]


def test_a_vertex_snapped_to_something_flat_does_not_spoil_its_contour(imported):
    space = new_drawing()
    space.add_polyline3d([*RAISED, (30, 15, 0)])
    assert column(imported(space)["CONTOURS"]) == [120]


def test_a_large_block_is_read_to_its_end(imported):
    space = new_drawing("R12")
    block = space.doc.blocks.new("SHEET")
    for number in range(10_050):
        block.add_point((number, 0, 5))
    space.add_blockref("SHEET", (0, 0))
    assert imported(space)["POINTS"].featureCount() == 10_050


def test_roads_frames_and_annotation_are_left_out_and_listed(imported):
    space = slope(new_drawing(), (0, 10, 20))
    polyline(space, [(0, -9), (100, -9)], layer="ROAD")
    polyline(space, [(-5, -5), (105, -5), (105, 45), (-5, 45), (-5, -5)], layer="FRAME")
    space.add_polyline3d([(0, 0, 3), (5, 5, 9)], dxfattribs={"layer": "PIPE"})
    space.add_point((5, 5), dxfattribs={"layer": "TREES"})
    space.add_point((5, 6, 3.5), dxfattribs={"layer": "SPOTS"})
    space.add_point((5, 0, 0), dxfattribs={"layer": "SPOTS"})
    space.add_text("Title", dxfattribs={"insert": (1, 2, 30)})
    space.add_3dface(RAISED[:3])
    space.add_leader(RAISED)
    space.add_linear_dim((0, 2), (0, 0), (3, 0)).render()
    space.doc.layout().add_line(*RAISED[:2])
    result = imported(space)
    assert column(result["CONTOURS"]) == [0, 10, 20]
    assert column(result["POINTS"]) == [3.5, 0]
    assert all(f"{layer} (1)" in " ".join(result.warnings) for layer in ("ROAD", "FRAME", "PIPE", "TREES"))
    assert "3 contours from 0 to 20" in result.log


@pytest.mark.parametrize(
    ("heights", "line"),
    [
        ((100, 110, 120), [(0, -20), (100, -20)]),
        ((10, 20, 30), [(30, -5), (40, 45)]),
        ((10, 20, 30), [(-5, -5), (105, -5), (105, 45), (-5, 45), (-5, -5)]),
    ],
    ids=["far below the series", "across the contours", "a frame"],
)
def test_a_flat_line_on_the_contour_layer_is_not_always_sea_level(imported, heights, line):
    space = slope(new_drawing(), heights)
    polyline(space, line)
    result = imported(space)
    assert column(result["CONTOURS"]) == list(heights)
    assert "CONTOURS (1)" in result.warnings[0]


@pytest.mark.parametrize(("layer", "chosen"), [("Index contours", ""), ("C0", ""), ("SHORE", "shore, c*")])
def test_a_zero_contour_alone_on_its_layer_is_kept(imported, layer, chosen):
    space = slope(new_drawing(), (10, 20), "C10")
    polyline(space, [(0, -20), (100, -20)], layer=layer)
    assert column(imported(space, LAYERS=chosen)["CONTOURS"]) == [10, 20, 0]


@pytest.mark.parametrize("chosen", ["", "*CONTOURS"])
@pytest.mark.parametrize("layer", ["CONTOURS", "MINOR CONTOURS"])
def test_contours_left_flat_between_index_contours_are_not_sea_level(imported, layer, chosen):
    space = new_drawing()
    for height in range(10, 201, 10):
        polyline(space, [(0, height), (100, height)], *((0, layer) if height % 50 else (height, "CONTOURS")))
    assert column(imported(space, LAYERS=chosen)["CONTOURS"]) == [50, 100, 150, 200]


def test_flat_contours_beside_true_spot_heights_are_not_sea_level(imported):
    space = slope(new_drawing(), (0, 0, 0))
    for y in (5, 25):
        space.add_point((50, y, y), dxfattribs={"layer": "SPOTS"})
    result = imported(space, LAYERS="CONTOURS")
    assert (column(result["CONTOURS"]), column(result["POINTS"])) == ([], [5, 25])
    assert "HEIGHT_SOURCE" in result.warnings[0]


def test_spot_heights_alone_take_their_labels(imported):
    space = new_drawing()
    for x in (10, 50):
        space.add_point((x, 0))
        space.add_text(f"{x}.5", height=1, dxfattribs={"insert": (x + 1, 0)})
    assert column(imported(space, HEIGHT_SOURCE=2)["POINTS"]) == [10.5, 50.5]


def test_layers_choose_contours_and_breaklines_and_may_choose_points(imported):
    space = slope(new_drawing())
    polyline(space, CORNER, 135, "ROOFS")
    space.add_polyline3d([(0, 0, 103), (5, 5, 109)], dxfattribs={"layer": "RIDGE"})
    space.add_point((5, 6, 104), dxfattribs={"layer": "SPOTS"})
    space.add_point((5, 7, 150), dxfattribs={"layer": "MASTS"})
    result = imported(space, LAYERS="contours")
    assert (column(result["CONTOURS"]), column(result["POINTS"])) == ([100, 110, 120], [104, 150])
    assert column(imported(space, LAYERS="cont*; SPOTS, ridge")["POINTS"]) == [104, 103, 109]
    with pytest.raises(QgsProcessingException, match=r'"CONTUORS".*choose among: CONTOURS, MASTS'):
        imported(space, LAYERS="CONTUORS")


def on_layers(*names):
    space = new_drawing()
    for number, name in enumerate(names):
        polyline(space, [(0, 20 * number), (100, 20 * number)], layer=name)
    return space


@pytest.mark.parametrize(
    ("names", "chosen", "heights"),
    [
        (["100", "110", "120", "0", "ROAD_2", "A-WALL-1", "FAULTAGE_A1"], "", [100, 110, 120]),
        (["0", "10", "20"], "", [0, 10, 20]),
        (["T2_-10", "T2_0", "T2_12.5"], "", [-10, 0, 12.5]),
        (["C-10", "C0", "C10m", "C20"], "", [-10, 0, 10, 20]),
        (["INDEX 100", "MINOR 110", "MINOR 120", "Layer1"], "", [100, 110, 120]),
        (["EL-350", "EL-360"], "EL*", [-350, -360]),
        (["EL-350", "EL-360"], "EL-*", [350, 360]),
        (["100_V2", "110_V2"], "*_V2", [100, 110]),
    ],
)
def test_heights_from_layer_names(imported, names, chosen, heights):
    assert column(imported(on_layers(*names), HEIGHT_SOURCE=1, LAYERS=chosen)["CONTOURS"]) == heights


def test_a_hyphen_that_may_be_a_minus_sign_is_asked_about(imported):
    with pytest.raises(QgsProcessingException, match=r'"EL-350" could mean 350 or -350.*"EL-\*"'):
        imported(on_layers("EL-350", "EL-360"), HEIGHT_SOURCE=1)


def labelled():
    space = new_drawing()
    for number, text in enumerate(["-10", "%%p0", "+10,0", "20 m"]):
        y = 20 * number
        polyline(space, [(0, y), (20, y), (44, y)])
        polyline(space, [(56, y), (80, y), (100, y)])
        space.add_text(text, height=2, dxfattribs={"insert": (46, y - 1), "layer": "LABELS"})
    return space


def test_heights_from_labels_in_the_gaps_of_broken_lines(imported):
    space = labelled()
    polyline(space, [(10, -10), (12, 70)], layer="ROAD")
    polyline(space, [(-9, -9), (109, -9), (109, 69), (-9, 69), (-9, -9)], layer="FRAME")
    space.add_text("6000000", height=2, dxfattribs={"insert": (70, -11), "layer": "FRAME"})
    space.add_mtext("Top of seam 3", dxfattribs={"insert": (20, 80)})
    space.add_point((85, 30), dxfattribs={"layer": "SPOTS"})
    space.add_text("5.2", height=1, dxfattribs={"insert": (85.5, 30), "layer": "SPOTS"})
    result = imported(space, HEIGHT_SOURCE=2)
    assert column(result["CONTOURS"]) == [-10, -10, 0, 0, 10, 10, 20, 20]
    assert column(result["POINTS"]) == [5.2]


def test_a_drawing_with_no_heights_names_the_ways_on(imported):
    with pytest.raises(
        QgsProcessingException, match=r"no heights.*Text labels \(2\) \(it has 4 numbers.*Assign heights"
    ):
        imported(labelled())
    with pytest.raises(QgsProcessingException, match=r"Layer name \(1\) \(it has the layers C_100, C_110"):
        imported(on_layers("C_100", "C_110"))
    with pytest.raises(QgsProcessingException, match="no lines or points"):
        imported(new_drawing())
    for source in (1, 2):
        with pytest.raises(QgsProcessingException, match=r"Geometry \(0\) \(it has Z"):
            imported(slope(new_drawing()), HEIGHT_SOURCE=source)


def test_fault_names_types_and_lone_walls(imported):
    space = slope(new_drawing())
    long_name = "faultage_Great Northern boundary fault of the eastern block"
    for x, layer in enumerate([long_name, "FAULTAGE_C1", "FAULTAGE_C2_reverse", "Faultage_D1", "FAULTAGE_E_REVERSE"]):
        polyline(space, [(x, 0), (x, 40)], 55, layer)
    result = imported(space)
    assert [feature.attributes() for feature in result["FAULTS"].getFeatures()] == [
        [long_name, "top", "normal"],
        ["FAULTAGE_C1", "top", "reverse"],
        ["FAULTAGE_C2", "top", "reverse"],
        ["Faultage_D1", "top", "normal"],
        ["FAULTAGE_E", "top", "reverse"],
    ]
    assert result.warnings == ["Faultage_D1 has no FAULTAGE_D2, so it is used as a single trace."]
    assert column(result["CONTOURS"]) == [100, 110, 120]


def test_pieces_of_a_fault_are_joined_but_parallel_strands_are_not(imported):
    space = slope(new_drawing())
    for piece, layer in [([(0, 0), (0, 20)], "A"), ([(1, 40), (0, 30)], "a"), ([(0, 25), (0, 20)], "A")]:
        polyline(space, piece, layer="FAULTAGE_" + layer)
    polyline(space, [(0, 20), (0, 0)], layer="FAULTAGE_A")
    for x in (50, 55):
        polyline(space, [(x, 0), (x, 40)], layer="FAULTAGE_B")
    assert vertices(imported(space)["FAULTS"]) == [
        [(0, 0), (0, 20), (0, 25), (0, 30), (1, 40)],
        [(50, 0), (50, 40)],
        [(55, 0), (55, 40)],
    ]


def test_a_fault_drawn_in_a_block_takes_the_layer_of_the_block(imported):
    space = new_drawing()
    space.doc.blocks.new("TRACE").add_lwpolyline(CORNER)
    space.add_blockref("TRACE", (30, 0), dxfattribs={"layer": "FAULTAGE_A"})
    result = imported(space)
    assert vertices(result["FAULTS"]) == [[(30, 0), (40, 0), (40, 10)]]
    assert "holds only faults" in result.warnings[0]


def test_an_entity_that_gdal_cannot_read_stops_the_import_instead_of_cutting_it_short(imported):
    space = slope(new_drawing())
    space.add_spline(RAISED)
    with pytest.raises(QgsProcessingException, match="only fit points"):
        imported(slope(space))


def test_long_extended_data_do_not_hide_a_mirrored_elevation(imported):
    space = new_drawing("R12")
    polyline(space, CORNER, -120, extrusion=(0, 0, -1)).set_xdata("ACAD", [(1000, "x" * 200)] * 5)
    assert column(imported(space)["CONTOURS"]) == [120]


@pytest.mark.parametrize(
    ("version", "declared", "written", "chosen"),
    [
        ("R2000", "gbk", "gbk", ""),
        ("R2007", "gbk", "utf-8", ""),
        ("R2000", "cp1252", "gbk", "gbk"),
        ("R2000", "cp1252", "gbk", "ANSI_936"),
        ("R2000", "cp1252", "cp1252", ""),  # as \U+ escapes
    ],
)
def test_chinese_layer_names(run, tmp_path, version, declared, written, chosen):
    space = slope(new_drawing(version), layer="等高线")
    space.doc.encoding = declared
    path = save(space, tmp_path / "煤层 3.dxf", encoding=written)
    feature = next(run("importdxf", INPUT=path, ENCODING=chosen, **TEMPORARY)["CONTOURS"].getFeatures())
    assert feature.attributes() == [100, "煤层 3", "等高线"]


def test_a_wrong_or_unknown_encoding_is_named(run, tmp_path):
    path = save(slope(new_drawing("R2007"), layer="等高线"), tmp_path / "top.dxf", encoding="gbk")
    assert "ENCODING" in run("importdxf", INPUT=path, **TEMPORARY).warnings[0]
    with pytest.raises(QgsProcessingException, match='"Chinese!!x" is not an encoding'):
        run("importdxf", INPUT=path, ENCODING="Chinese!!x", **TEMPORARY)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda _: "", "missing or empty"),
        (lambda _: "AC1027\0\0", "is a DWG drawing"),
        (lambda _: "x,y\n1,2\n", "Cannot read top.dxf as DXF"),
        (lambda text: text[: text.rindex("VERTEX")], "Cannot read top.dxf as DXF"),
        (lambda text: text[: text.rindex("  0\nPOLYLINE")], "Cannot read top.dxf as DXF"),
    ],
)
def test_a_spoilt_file_is_refused_and_leaves_nothing(run, tmp_path, spoil, message):
    path = Path(save(slope(new_drawing("R12")), tmp_path / "top.dxf"))
    path.write_text(spoil(path.read_text()))
    with pytest.raises(QgsProcessingException, match=message):
        run("importdxf", INPUT=[str(path)], CONTOURS=tmp_path / "contours.gpkg")
    assert list(tmp_path.iterdir()) == [path]


def test_files_of_one_name_are_not_merged_unasked(run, tmp_path):
    (tmp_path / "other").mkdir()
    paths = [save(slope(new_drawing()), folder / "top.dxf") for folder in (tmp_path, tmp_path / "other")]
    with pytest.raises(QgsProcessingException, match='would both be the horizon "top"'):
        run("importdxf", INPUT=paths, **TEMPORARY)


@pytest.mark.usefixtures("qgis_app")
def test_the_command_writes_files_for_several_horizons(qgis_process, tmp_path):
    paths = [save(slope(new_drawing("R12"), (base, base + 10)), tmp_path / f"seam.{base}.DXF") for base in (100, 200)]
    result = qgis_process("importdxf", INPUT=paths, CONTOURS=tmp_path / "contours.gpkg", FAULTS=tmp_path / "faults.shp")
    contours = QgsVectorLayer(result["CONTOURS"])
    assert column(contours, "horizon") == ["seam.100", "seam.100", "seam.200", "seam.200"]
    assert np.array_equal(column(contours), [100, 110, 200, 210])
    assert QgsVectorLayer(result["FAULTS"]).fields().names() == ["name", "horizon", "type"]
