"""faultsections, buildmodel, exportmesh and normalmap, through QGIS."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest
import trimesh
from osgeo import osr
from qgis.core import Qgis, QgsProcessingException, QgsRasterLayer

from ...algorithms.core.grid import Grid
from ...algorithms.io.file_names import file_stem, told_apart
from ...processing_provider.view3d import styles as model_styles
from ..support.layers import METRIC_CRS, features_of, line_layer, polygon_layer, read_raster, reference, save_raster
from ..support.stacks import GRID, centres, off_plane, open_edges, planar_cutoff, planar_height

ORIGIN = np.array([39_500_000.0, 4_000_000.0])
FAR_CRS = "EPSG:4527"  # with an eight-digit easting
LEVELS = {"top": 0, "middle": -100, "base": -200}
NORTHWARDS = [(503, 0), (503, 600)]

pytestmark = pytest.mark.filterwarnings("ignore:.*ZPOSITIVE:UserWarning")


def write_dem(path, values, grid=GRID, crs=METRIC_CRS, origin=(0, 0), south_up=False, scale=None):
    top, step = (grid.extent.south, grid.pixel_height) if south_up else (grid.north, -grid.pixel_height)
    geotransform = grid.west + origin[0], grid.pixel_width, 0, top + origin[1], 0, step
    stored = np.nan_to_num(values / (scale or 1), nan=-9999)[:: -1 if south_up else 1]
    stored = stored.round().astype(np.int32) if scale else stored.astype(np.float32)
    return str(save_raster(path, stored, geotransform, crs, NoDataValue=-9999, Scale=scale or 1))


def stepped(level=0):
    return level - 20.0 * (centres(GRID)[0] > 503)


def corners(output):
    return np.array([[(v.x(), v.y(), v.z()) for v in feature.geometry().vertices()] for feature in features_of(output)])


def total(output, field):
    return sum(feature[field] for feature in features_of(output))


@pytest.fixture
def planar(tmp_path):
    """The inputs for a 60° fault through three tilted horizons, held as depths, far from the origin."""
    dems = [
        write_dem(tmp_path / f"{name}.tif", -planar_height(level, 40)(*centres(GRID)), crs=FAR_CRS, origin=ORIGIN)
        for name, level in LEVELS.items()
    ]
    lines = [planar_cutoff(level - drop) + ORIGIN for level in LEVELS.values() for drop in (0, 40)]
    faults = line_layer(lines, FAR_CRS, name=["FAULTAGE_C1", "FAULTAGE_C2"] * 3, on=np.repeat(list(LEVELS), 2))
    return {"DEMS": dems[::-1], "FAULTS": [faults], "FAULT_HORIZON_FIELD": "on", "DEPTH": True}


def test_a_planar_fault_comes_back_as_its_plane(run, planar):
    result = run("faultsections", **planar, OUTPUT="memory:", CUTOFFS="memory:")
    rows = features_of(result["OUTPUT"])
    assert off_plane(corners(result["OUTPUT"]) - (*ORIGIN, 0)).max() < 0.01
    assert [row["dip"] for row in rows] == pytest.approx([60] * len(rows), abs=0.1)
    assert {(row["fault"], row["upper"], row["lower"]) for row in rows} >= {
        ("C", "top", "middle"),
        ("C", "base", "base"),
    }
    assert len(features_of(result["CUTOFFS"])) == 6
    assert not result.warnings


def test_vertical_faults_are_valid_for_the_next_tool(run, tmp_path):
    dems = [write_dem(tmp_path / f"{level}.tif", stepped(level)) for level in (0, -15, -50)]
    output = run("faultsections", DEMS=dems, FAULTS=[line_layer([NORTHWARDS])], OUTPUT=str(tmp_path / "s.gpkg"))[
        "OUTPUT"
    ]
    assert total(output, "area") == pytest.approx(600 * 70)
    assert np.abs(corners(output)[..., 0] - 503).max() < 1e-3
    assert len(features_of(run("native:centroids", INPUT=output, OUTPUT="memory:")["OUTPUT"])) == len(
        features_of(output)
    )


def test_rasters_may_be_south_up_scaled_or_in_another_crs(run, tmp_path):
    origin = np.array([600_000.0, 5_000_000.0])
    to_degrees = osr.CoordinateTransformation(reference(METRIC_CRS), reference("EPSG:4326"))
    west, north, _ = to_degrees.TransformPoint(origin[0] - 50, origin[1] + 650)
    degrees = Grid(west, north, 1.4e-4, 1e-4, 66, 100)
    lon_lat = np.stack(centres(degrees), axis=-1).reshape(-1, 2)
    east = np.array(to_degrees.GetInverse().TransformPoints(lon_lat))[:, 0].reshape(66, 100) - origin[0]
    y = centres(GRID)[1]
    dems = [
        write_dem(tmp_path / "a.tif", stepped() + y / 10, origin=origin, south_up=True, scale=0.01),
        write_dem(tmp_path / "b.tif", -100 - 20.0 * (east > 503), degrees, "EPSG:4326"),
    ]
    faults = [line_layer([NORTHWARDS + origin], name=["F"])]
    for order in (dems, dems[::-1]):
        output = run("faultsections", DEMS=order, FAULTS=faults, OUTPUT="memory:")["OUTPUT"]
        assert total(output, "area") == pytest.approx(600 * 150, rel=0.01)
    xyz = corners(run("faultsections", DEMS=dems, FAULTS=faults, OUTPUT="memory:")["OUTPUT"]).reshape(-1, 3)
    assert np.abs(xyz[:, 0] - origin[0] - 503).max() < 0.01
    assert xyz[xyz[:, 2].argmax(), 1] - origin[1] == pytest.approx(600, abs=0.1)


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        (lambda: [line_layer([NORTHWARDS])] * 3, "3 fault layers for 2 DEMs"),
        (lambda: [line_layer([NORTHWARDS] * 2, horizon=["x", "y"])], "lie on the horizons x, y.*called a, b"),
        (lambda: [line_layer([[(9e5, 0), (9e5, 600)]])], "No fault offsets a DEM"),
        (lambda: [line_layer([])], "No fault offsets a DEM"),
    ],
)
def test_bad_faults_are_named_and_nothing_is_written(run, tmp_path, faults, message):
    dems = [write_dem(tmp_path / f"{name}.tif", stepped()) for name in "ab"]
    with pytest.raises(QgsProcessingException, match=message):
        run("faultsections", DEMS=dems, FAULTS=faults(), OUTPUT=str(tmp_path / "s.gpkg"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.tif", "b.tif"]


def test_the_3d_style_shows_both_sides_at_true_height():
    layer = polygon_layer([[(0, 0, 0), (1, 0, 0), (0, 1, 1)]])
    model_styles.sections(layer)
    model_styles.cutoffs(line_layer([[(0, 0, 0), (1, 0, 0)]]))
    assert layer.renderer3D().symbol().addBackFaces()
    assert layer.renderer3D().symbol().altitudeClamping() == Qgis.AltitudeClamping.Absolute


def read_parts(path):
    """Return (vertices, triangles) by name, as other libraries read them."""
    if path.suffix == ".ts":
        import xtgeo

        parts = {}
        for number, text in enumerate(path.read_text().split("GOCAD TSurf")[1:]):  # xtgeo takes one surface a file
            (single := path.with_name(f"{number}.ts")).write_text("GOCAD TSurf" + text)
            surface = xtgeo.triangulated_surface_from_file(single)
            parts[surface.name] = surface.vertices * (1, 1, -1), surface.triangles  # xtgeo turns Z down
        return parts
    if path.suffix == ".ply":
        mesh = trimesh.load(path, process=False)
        numbers = mesh.metadata["_ply_raw"]["face"]["data"]["part"]
        names = [line.split()[-1].decode() for line in path.read_bytes()[:999].splitlines() if b"comment part" in line]
        return {name: (mesh.vertices, mesh.faces[numbers == number]) for number, name in enumerate(names)}
    scene = trimesh.load_scene(path, process=False, split_objects=True, group_material=False)
    placed = {node: scene.graph[node] for node in scene.graph.nodes_geometry}
    z_up = trimesh.transformations.rotation_matrix(
        np.pi / 2 * (path.suffix == ".glb"), (1, 0, 0)
    )  # as Blender turns it
    return {
        node: (trimesh.transform_points(scene.geometry[name].vertices, z_up @ matrix), scene.geometry[name].faces)
        for node, (matrix, name) in placed.items()
    }


@pytest.mark.parametrize("extension", [".glb", ".obj", ".ply", ".ts"])
def test_meshes_read_back_whole_precise_and_without_cracks(run, planar, tmp_path, extension):
    parts = read_parts(
        Path(run("exportmesh", **planar, TOLERANCE=0.1, OUTPUT=str(tmp_path / f"m{extension}"))["OUTPUT"])
    )
    parts = {name: (np.asarray(xyz) - (*ORIGIN, 0), np.asarray(faces)) for name, (xyz, faces) in parts.items()}
    assert set(parts) == {*LEVELS, "C"}
    assert off_plane(parts["C"][0][parts["C"][1]]).max() < 0.01
    for name, level in LEVELS.items():
        x, y, z = parts[name][0][parts[name][1]].reshape(-1, 3).T
        assert np.abs(planar_height(level, 40)(x, y) - z).max() < 0.01
        assert np.all(trimesh.Trimesh(*parts[name], process=False).face_normals[:, 2] > 0.99)
        assert not GRID.window.grown(-1).covers(GRID.to_cells(open_edges(parts[name], [parts["C"]]).mean(axis=1))).any()


def test_names_stay_names_and_colours_go_along(run, tmp_path):
    name = 'F "1"\nv 1 2 3 }'
    inputs = {"DEMS": [write_dem(tmp_path / "top.tif", stepped())], "FAULTS": [line_layer([NORTHWARDS], name=[name])]}
    for extension in (".obj", ".ts", ".ply"):
        assert len(read_parts(Path(run("exportmesh", **inputs, OUTPUT=str(tmp_path / f"m{extension}"))["OUTPUT"]))) == 2
    assert trimesh.load(tmp_path / "m.ply", process=False).visual.vertex_colors[0].tolist() == [128, 128, 255, 255]
    data = Path(run("exportmesh", **inputs, OUTPUT=str(tmp_path / "m.glb"))["OUTPUT"]).read_bytes()
    nodes = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])["nodes"]
    assert [node["name"] for node in nodes] == ["top", name.replace("\n", "_")]
    with pytest.raises(QgsProcessingException, match=r"\.glb, \.obj"):
        run("exportmesh", **inputs, OUTPUT=str(tmp_path / "m.stl"))


def colours(path):
    return np.stack([np.nan_to_num(read_raster(path, band).values) for band in range(1, 5)], axis=-1)


@pytest.mark.parametrize("sign", [1, -1], ids=["heights", "depths"])
def test_a_faulted_plane_has_one_colour(run, tmp_path, sign):
    x, y = centres(GRID)
    heights = np.where(y > 550, np.nan, 0.3 * x - 0.4 * y + stepped())
    dem, faults = write_dem(tmp_path / "dem.tif", sign * heights), line_layer([NORTHWARDS])
    picture = colours(
        run("normalmap", INPUT=dem, FAULTS=faults, DEPTH=sign < 0, OUTPUT=str(tmp_path / "n.tif"))["OUTPUT"]
    )
    expected = 127.5 * (1 + np.array([-0.3, 0.4, 1]) / np.sqrt(1.25))
    assert np.abs(picture[y < 550] - (*expected, 255)).max() <= 0.5
    assert not picture[y > 550].any()


@pytest.mark.parametrize("given", ["FAULTS", "ZONES"])
def test_a_fault_zone_has_its_own_colour_and_tints_nothing(run, tmp_path, given):
    x, _ = centres(GRID)
    in_zone = (x > 480) & (x < 520)
    zones = {
        "FAULTS": polygon_layer([[(480, 0), (520, 0), (520, 600), (480, 600)]]),
        "ZONES": write_dem(tmp_path / "zones.tif", 1.0 + in_zone),
    }
    dem = write_dem(tmp_path / "dem.tif", np.clip(x, 480, 520))
    picture = colours(run("normalmap", INPUT=dem, **{given: zones[given]}, OUTPUT=str(tmp_path / "n.tif"))["OUTPUT"])
    assert np.unique(picture[in_zone], axis=0).tolist() == [[196, 72, 58, 255]]
    assert np.unique(picture[~in_zone], axis=0).tolist() == [[128, 128, 255, 255]]


def test_file_names_are_safe_and_distinct():
    names = ["T/2", "T:2", "t_2_2", "..", "CON", "top", "Top", "煤层 3", "x" * 300]
    expected = ["T_2", "T_2_3", "t_2_2", "__", "_CON", "top", "Top_2", "煤层 3", "x" * 200]
    assert told_apart(map(file_stem, names)) == expected


def test_a_model_is_built_and_its_rasters_feed_the_other_tools(run, tmp_path):
    names = {"../base": 1100, "Top: 1": 1000}
    contours = [
        ([(west, y), (east, y)], depth + y / 10 + drop, name)
        for name, depth in names.items()
        for west, east, drop in ((0, 503, 0), (503, 1000, 20))
        for y in range(0, 601, 100)
    ]
    lines, depths, horizons = zip(*contours)
    faults = line_layer([NORTHWARDS] * 2, name=["F"] * 2, horizon=list(names))
    result = run(
        "buildmodel",
        CONTOURS=line_layer(lines, depth=depths, unit=horizons),
        HEIGHT_FIELD="depth",
        HORIZON_FIELD="unit",
        FAULTS=faults,
        PIXEL_SIZE=10,
        DEPTH=True,
        OUTPUT=str(tmp_path / "model"),
        SECTIONS="memory:",
        MESH=str(tmp_path / "model.glb"),
    )
    assert result["DEMS"] == [str(tmp_path / "model" / name) for name in ("Top_ 1.tif", "_._base.tif")]
    top = read_raster(result["DEMS"][0])
    assert top.values == pytest.approx(1000 + top.y / 10 + 20 * (top.x > 503), abs=0.1)
    assert corners(result["SECTIONS"])[..., 2].max() == pytest.approx(-1000, abs=0.1)
    assert set(read_parts(tmp_path / "model.glb")) == {*names, "F"}
    for dems in (result["DEMS"], [QgsRasterLayer(path, name) for path, name in zip(result["DEMS"][::-1], names)]):
        again = run("faultsections", DEMS=dems, FAULTS=[faults], DEPTH=True, OUTPUT="memory:")["OUTPUT"]
        assert (
            total(again, "area") == pytest.approx(total(result["SECTIONS"], "area")) == pytest.approx(600 * 120, 1e-3)
        )
        assert {row["upper"] for row in features_of(again)} == set(names)


def test_the_example_builds_on_the_command_line(qgis_process, run, tmp_path):
    data = run("exampledata", OUTPUT=str(tmp_path / "example.gpkg"))["OUTPUT"] + "|layername="
    inputs = {"CONTOURS": data + "contours", "HEIGHT_FIELD": "height", "FAULTS": data + "faults", "PIXEL_SIZE": 40}
    result = qgis_process("buildmodel", **inputs, OUTPUT=str(tmp_path / "model"), SECTIONS=str(tmp_path / "s.gpkg"))
    assert [Path(path).stem for path in result["DEMS"]] == ["Top", "Middle", "Base"]
    rows = features_of(result["SECTIONS"])
    assert {row["fault"] for row in rows} == set("ABCDE")
    dips, areas = zip(*((row["dip"], row["area"]) for row in rows if row["fault"] == "C"))
    assert np.average(dips, weights=areas) == pytest.approx(40, abs=2)


def test_defaults_build_one_unnamed_horizon_with_no_faults(run):
    contours = line_layer([[(0, y, y + 5), (1000, y, y + 5)] for y in (0, 300, 600)])
    temporary = dict.fromkeys(("OUTPUT", "SECTIONS", "MESH"), "TEMPORARY_OUTPUT")
    result = run("buildmodel", CONTOURS=contours, PIXEL_SIZE=50, **temporary)
    assert [Path(path).name for path in result["DEMS"]] == ["horizon.tif"]
    assert not features_of(result["SECTIONS"])
    ((xyz, _),) = read_parts(Path(result["MESH"])).values()
    assert xyz[:, 2] == pytest.approx(xyz[:, 1] + 5, abs=0.1)


def test_a_misspelt_horizon_does_not_silently_lose_its_faults(run, tmp_path):
    contours = line_layer([[(0, y, y + 5), (1000, y, y + 5)] for y in (0, 600)], horizon=["Top"] * 2)
    with pytest.raises(QgsProcessingException, match="Faults lie on Tpo"):
        run("buildmodel", CONTOURS=contours, FAULTS=line_layer([NORTHWARDS], horizon=["Tpo"]), OUTPUT=str(tmp_path))
