"""faultgrid:importdxf on symbols, sloping lines and faces, among things that are not ground."""

import itertools

import numpy as np
import pytest
from qgis.core import QgsProcessingException

from ..support.drawings import new_drawing, polyline, save
from ..support.layers import read_raster

KEYS = ("CONTOURS", "POINTS")
TURN = np.linspace(0, 2 * np.pi, 73)
PLACES = [(0, 0), *np.random.default_rng(1).uniform(-60, 60, (20, 2)).tolist()]


@pytest.fixture
def imported(run, tmp_path):
    def import_drawing(space, **parameters):
        outputs = dict.fromkeys(KEYS, "TEMPORARY_OUTPUT")
        return run("importdxf", INPUT=[save(space, tmp_path / "top.dxf")], **outputs, **parameters)

    return import_drawing


def hill(x, y):
    return 111.5 - (x**2 + y**2) / 800


def on_hill(places, above=0):
    return [(x, y, hill(x, y) + above) for x, y in places]


def contoured(version="R2010", layer="L7", down=0):
    space = new_drawing(version)
    for height in range(100, 112, 2):
        ring = np.sqrt(800 * (111.5 - height)) * np.column_stack([np.cos(TURN), np.sin(TURN)])
        polyline(space, ring, height - down, layer)
    return space


def xyz(layer):
    return [(each.x(), each.y(), each.z()) for feature in layer.getFeatures() for each in feature.geometry().vertices()]


def assert_same(found, expected):
    assert sorted(np.round(found, 4).tolist()) == sorted(np.round(expected, 4).tolist())


def symbols(space, places, layer="SPOTS"):
    if "MARK" not in space.doc.blocks:
        mark = space.doc.blocks.new("MARK", base_point=(3, 4, 0))
        mark.add_circle((3, 4), 0.5)
        mark.add_point((3, 4))
        mark.add_attdef("ELEV", (4, 4))
    return [space.add_blockref("MARK", place, dxfattribs={"layer": layer}) for place in places]


def tin(space, layer="TIN", as_mesh=False, above=0):
    steps = range(-60, 61, 15)
    mesh = space.add_polyface(dxfattribs={"layer": layer}) if as_mesh else None
    for x, y in itertools.product(steps[:-1], repeat=2):
        for corner in ((x + 15, y), (x, y + 15)):
            face = on_hill([(x, y), corner, (x + 15, y + 15)], above)
            mesh.append_face(face) if as_mesh else space.add_3dface(face, dxfattribs={"layer": layer})
    return on_hill(itertools.product(steps, repeat=2), above)


def line(space, vertices, layer):
    space.add_polyline3d(vertices, dxfattribs={"layer": layer})
    return vertices


def house(space, layer, x=31, y=22, walls=True):
    plan, base = [(x, y), (x + 10, y), (x + 10, y + 8), (x, y + 8)], hill(x, y)
    space.add_3dface([(*corner, base + 3.3) for corner in plan], dxfattribs={"layer": layer})
    for first, second in itertools.pairwise([*plan, plan[0]] * walls):
        wall = [(*first, base), (*second, base), (*second, base + 3.3), (*first, base + 3.3)]
        space.add_3dface(wall, dxfattribs={"layer": layer})


@pytest.mark.parametrize("version", ["R12", "R2010"])
def test_symbols_are_spot_heights_and_give_the_summit(imported, run, version):
    space = contoured(version)
    symbols(space, on_hill(PLACES))
    result = imported(space)
    assert_same(xyz(result["POINTS"]), on_hill(PLACES))
    assert result["CONTOURS"].featureCount() == 6
    assert "21 symbols used" in result.log
    surface = run("contourstodem", PIXEL_SIZE=2, **{key: result[key] for key in KEYS})["OUTPUT"]
    assert np.nanmax(read_raster(surface).values) == pytest.approx(111.5, abs=0.05)


def test_a_filled_dot_is_a_symbol_also_within_a_sheet_and_counts_once_beside_its_point(imported):
    space = contoured()
    space.doc.blocks.new("DOT").add_hatch().paths.add_polyline_path([(-0.2, 0), (0.2, 0), (0, 0.2)])
    sheet = space.doc.blocks.new("SHEET")
    for x, y, z in on_hill(PLACES):
        sheet.add_blockref("DOT", (x - 5, y, z))
    space.add_blockref("SHEET", (5, 0))
    space.add_point(on_hill(PLACES)[0])
    assert_same(xyz(imported(space)["POINTS"]), on_hill(PLACES))


def test_symbols_at_0_take_the_height_attribute_and_not_the_number(imported):
    space = new_drawing()
    for number, symbol in enumerate(symbols(space, [(0, 0), (50, 0), (0, 50)])):
        symbol.add_attrib("A_NUMBER", str(number + 1), symbol.dxf.insert)
        symbol.add_attrib("ELEV", f"10{number},5", symbol.dxf.insert)
    assert xyz(imported(space, HEIGHT_SOURCE=2)["POINTS"]) == [(0, 0, 100.5), (50, 0, 101.5), (0, 50, 102.5)]


def test_blocks_of_contours_land_where_cad_puts_them(imported):
    space = contoured()
    inner, outer = (space.doc.blocks.new(name, base_point=(7, -2, 0)) for name in ("INNER", "OUTER"))
    inner.add_polyline3d([(7, 0, 0), (60, 0, 0), (60, 30, 0)])
    outer.add_blockref("inner", (1, 2, -4), dxfattribs={"rotation": 30, "extrusion": (0, 0, -1), "yscale": 2})
    for attributes in ({"rotation": 70, "xscale": -1}, {"extrusion": (0, 0, -1), "zscale": 2}):
        space.add_blockref("OUTER", (9, 5, 100), dxfattribs={"layer": "L7", **attributes})
    nested = outer[0].matrix44()
    expected = [
        tuple((nested @ insert.matrix44()).transform(vertex))
        for insert in space.query("INSERT")
        for vertex in inner[0].points()
    ]
    assert_same(xyz(imported(space)["CONTOURS"])[-6:], expected)


@pytest.mark.parametrize(("height", "source"), [(100, 0), (0, 1)])
def test_small_sheets_of_a_large_map_are_no_symbols(imported, height, source):
    space = new_drawing()
    for number in range(2):
        sheet = space.doc.blocks.new(f"SHEET{number}")
        polyline(sheet, [(0, 0), (90, 0)], layer="ROAD")
        polyline(sheet, [(0, 9), (90, 9)], height, "C100")
        space.add_blockref(sheet.name, (5000 * number, 0, 5 * bool(height)))
    assert imported(space, HEIGHT_SOURCE=source)["CONTOURS"].featureCount() == 2 + 2 * bool(height)


def test_a_flat_ring_that_is_inserted_large_is_a_contour(imported):
    space = new_drawing()
    space.doc.blocks.new("RING").add_circle((0, 0), 1)
    polyline(space, [(-99, -99), (99, -99)], 100)
    for height, radius in ((110, 60), (120, 30)):
        space.add_blockref("RING", (0, 0, height)).set_scale(radius)
    assert [feature["height"] for feature in imported(space)["CONTOURS"].getFeatures()] == [100, 110, 120]


def test_a_small_block_with_heights_of_its_own_is_no_symbol(imported):
    space = contoured()
    polyline(space.doc.blocks.new("TOP"), [(-2, 0), (2, 0), (0, 2), (-2, 0)], 111.4, "L7")
    space.add_blockref("TOP", (0, 0))
    assert xyz(imported(space)["CONTOURS"])[-1] == (-2, 0, 111.4)


@pytest.mark.parametrize("version", ["R12", "R2010"])
@pytest.mark.parametrize("as_mesh", [False, True])
@pytest.mark.parametrize("start", [new_drawing, contoured])
def test_each_corner_of_a_tin_is_one_point_and_buildings_are_not(imported, version, as_mesh, start):
    space = start(version)
    corners = tin(space, as_mesh=as_mesh)
    house(space, "TIN")
    house(space, "ROOFS", -40, walls=False)
    polyline(space, [(-20, -20), (-10, -20), (-10, -10), (-20, -20)], 117.3, "EAVES")
    space.add_solid([(200, 0, 50), (201, 0, 50), (200, 1, 50)])
    result = imported(space)
    assert_same(xyz(result["POINTS"]), corners)
    assert all(z < 112 for *_, z in xyz(result["CONTOURS"]))
    assert "128 faces used; 5 faces left out: not on the ground" in result.log


@pytest.mark.parametrize(("above", "kept"), [(0, False), (-102.5, True)])
def test_a_corner_at_0_counts_where_the_mesh_comes_down_to_0(imported, above, kept):
    space = new_drawing()
    corners = tin(space, above=above)
    space.add_3dface([*on_hill([(60, 45), (60, 60)], above), (70, 50, 0)], dxfattribs={"layer": "TIN"})
    assert_same(xyz(imported(space)["POINTS"]), corners + [(70, 50, 0)] * kept)


def test_sloping_lines_alone_give_their_heights_and_walls_do_not(imported):
    space = new_drawing()
    edges = [line(space, on_hill((x, 20 * number) for x in range(0, 50, 10)), f"EDGE{number}") for number in (1, 2)]
    line(space, [(5, 5, 0), edges[0][0]], "EDGE1")
    house(space, "HOUSE")
    result = imported(space)
    assert_same(xyz(result["POINTS"]), edges[0] + edges[1])
    assert "no contours to check" in result.log


ACROSS = [(x, 0.3 * x + 11) for x in range(-70, 71, 7)]
NOT_GROUND = {
    "pipe": lambda space: line(space, on_hill(ACROSS, -1.2), "OTHER"),
    "pipes": lambda space: [line(space, pair, "OTHER") for pair in itertools.pairwise(on_hill(ACROSS, -1.2))],
    "cable": lambda space: line(space, on_hill(ACROSS, 8), "RIDGE"),
    "far off": lambda space: line(space, [(100, 100, 140), (110, 100, 141)], "OTHER"),
    "house": lambda space: house(space, "OTHER"),
    "roof outline": lambda space: polyline(space, [(40, 0), (50, 0), (50, 9), (40, 0)], 113.3, "OTHER"),
    "tree crowns": lambda space: [
        space.add_circle(centre, 0.5, dxfattribs={"layer": "OTHER"})
        for centre in on_hill([(90, 0), (0, 90)], 3.1) + on_hill([(70, 0)]) + on_hill([(0, -99)], 5)
    ],
    "tree tops": lambda space: symbols(space, on_hill(PLACES, 1.9), "OTHER"),
    "drain inverts": lambda space: symbols(space, on_hill(PLACES, -0.9), "OTHER"),
    "flat symbols": lambda space: symbols(space, PLACES, "RIDGE"),
    "flat face": lambda space: space.add_3dface([(0, 0), (9, 0), (0, 9)]),
    "design surface": lambda space: tin(space, above=1.5),
}


@pytest.mark.parametrize("layer", ["L7", "CONTOURS"])
@pytest.mark.parametrize("draw", NOT_GROUND.values(), ids=NOT_GROUND)
def test_what_is_not_ground_is_left_out_and_named(imported, draw, layer):
    space = contoured(layer=layer)
    ridge = line(space, on_hill((x, -0.5 * x) for x in range(-100, 101, 5)), "RIDGE")
    draw(space)
    result = imported(space)
    assert_same(xyz(result["POINTS"]), ridge)
    assert result["CONTOURS"].featureCount() == 6
    assert len(result.warnings) == 1
    assert "LAYERS" not in result.warnings[0]


def test_rough_ground_is_not_taken_for_something_else(imported):
    space = contoured()
    noise = np.random.default_rng(2).normal(0, 0.2, len(PLACES))
    places = [(x, y, z + error) for (x, y, z), error in zip(on_hill(PLACES), noise)]
    on_contours = [(np.sqrt(800 * (111.5 - z)), 0, z + 0.1) for z in range(100, 112, 2)]
    symbols(space, places)
    line(space, on_contours, "TRACK")
    assert_same(xyz(imported(space)["POINTS"]), places + on_contours)


def test_a_line_along_a_tin_is_ground_though_the_contours_miss_its_ditch(imported):
    space = contoured()
    corners = tin(space)
    ditch = line(space, on_hill([(75, 45), (75, 60)], -1.5), "DITCH")
    space.add_3dface([*ditch, corners[-1]], dxfattribs={"layer": "TIN"})
    assert not imported(space).warnings


def test_an_end_snapped_to_0_is_dropped_on_a_coast_too(imported):
    space = contoured(down=99)
    line(space, [(90, 0, hill(90, 0) - 99), (94, 0, 0)], "EDGE")
    assert_same(xyz(imported(space)["POINTS"]), on_hill([(90, 0)], -99))


def test_a_layer_that_the_user_names_is_not_doubted(imported):
    space = contoured()
    ditch = line(space, on_hill(ACROSS, -3), "DITCH")
    assert_same(xyz(imported(space, LAYERS="L7, DITCH")["POINTS"]), ditch)


def test_layers_that_are_merely_counted_are_not_offered_as_heights(imported):
    space = new_drawing()
    for number in (1, 2):
        polyline(space, [(0, number), (50, number)], layer=f"EDGE{number}")
    with pytest.raises(QgsProcessingException, match="no heights") as error:
        imported(space)
    assert "HEIGHT_SOURCE" not in str(error.value)
