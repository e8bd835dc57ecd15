"""Files and settings as QGIS's own tools take them: loaded outputs, appending, encodings, open options and units."""

import sqlite3
import struct
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, ogr
from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsProperty,
    QgsRasterLayer,
    QgsRemappingSinkDefinition,
    QgsVectorLayer,
)

from ..support.layers import features_of, line_layer, point_layer, read_raster, save_raster
from ..support.maps import Plane

PLANE = Plane(103, 0.1, 0.2)


@pytest.fixture
def contours():
    lines, heights = PLANE.contours()
    return line_layer(lines, height=heights)


@pytest.fixture
def dem(run, contours, tmp_path):
    return run("contourstodem", CONTOURS=contours, PIXEL_SIZE=5, OUTPUT=tmp_path / "given.tif")["OUTPUT"]


@pytest.fixture
def run_in_project(provider, monkeypatch):
    """Runs a tool in a project, under the rule of Windows that an open file cannot be moved."""
    if not Path("/proc/self/fd").is_dir():
        pytest.skip("The open files cannot be listed here.")
    context, project, move = QgsProcessingContext(), QgsProject(), Path.replace
    context.setProject(project)

    def replace(path, destination):
        if path.resolve() in {link.resolve() for link in Path("/proc/self/fd").iterdir()}:
            run.refusals += 1
            raise PermissionError(13, "The file is being used by another process")
        return move(path, destination)

    def run(tool, **parameters):
        return provider.algorithm(tool).run(parameters, context, QgsProcessingFeedback(), catchExceptions=False)[0]

    monkeypatch.setattr(Path, "replace", replace)
    run.load, run.refusals = project.addMapLayer, 0
    yield run
    project.clear()


def test_a_model_is_built_again_onto_its_loaded_outputs(run_in_project, contours, tmp_path):
    faults = line_layer([[(90, -9), (110, 209)]], name=["A"], throw=[9])
    inputs = {"CONTOURS": contours, "FAULTS": faults, "OUTPUT": str(tmp_path), "SECTIONS": str(tmp_path / "a.gpkg")}
    (file,) = run_in_project("buildmodel", **inputs, PIXEL_SIZE=10)["DEMS"]
    with gdal.ExceptionMgr(), gdal.Open(file) as dataset:
        dataset.BuildOverviews("NEAREST", [2])
    raster, sections = (
        run_in_project.load(each) for each in (QgsRasterLayer(file), QgsVectorLayer(inputs["SECTIONS"]))
    )
    assert raster.dataProvider().block(1, raster.extent(), 4, 4).isValid()
    before = len(features_of(sections))
    run_in_project("buildmodel", **inputs, PIXEL_SIZE=2, THROW_FIELD="throw")
    assert run_in_project.refusals >= 2
    assert raster.width() == 100
    assert raster.dataProvider().block(1, raster.extent(), 100, 100).value(40, 30) == read_raster(file).values[40, 30]
    assert before < len(features_of(sections)) == sections.featureCount() == len(features_of(inputs["SECTIONS"]))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.gpkg", "horizon.tif"]


@pytest.mark.parametrize("name", ["a.shp", "a.geojson", "a.gpkg"])
def test_a_loaded_vector_file_gets_the_new_result(run_in_project, dem, tmp_path, name):
    file = run_in_project("demtocontours", INPUT=dem, INTERVAL=5, OUTPUT=str(tmp_path / name))["OUTPUT"]
    layer = run_in_project.load(QgsVectorLayer(file))
    assert len(features_of(layer)) == 12
    run_in_project("demtocontours", INPUT=dem, INTERVAL=20, OUTPUT=file)
    for shown in (layer, file):
        assert sorted(feature["height"] for feature in features_of(shown)) == [120, 140, 160]


@pytest.mark.parametrize("destination", ["a.shp", "a.gpkg", "a.gpkg|layername=a"])
def test_appending_keeps_the_features_that_were_there(run, dem, tmp_path, destination):
    file = run("demtocontours", INPUT=dem, INTERVAL=50, OUTPUT=tmp_path / destination.partition("|")[0])["OUTPUT"]
    output, mapping = QgsProcessingOutputLayerDefinition(str(tmp_path / destination)), QgsRemappingSinkDefinition()
    layer = QgsVectorLayer(file)
    mapping.setDestinationFields(layer.fields())
    mapping.setDestinationWkbType(layer.wkbType())
    mapping.addMappedField("height", QgsProperty.fromField("height"))
    output.setRemappingDefinition(mapping)
    run("demtocontours", INPUT=dem, INTERVAL=20, OUTPUT=output)
    assert sorted(feature["height"] for feature in features_of(file)) == [120, 140, 150, 160]


def test_a_file_is_written_in_the_chosen_encoding(run, tmp_path):
    output = QgsProcessingOutputLayerDefinition(str(tmp_path / "a.shp"))
    output.createOptions = {"fileEncoding": "GBK"}
    run("assignheights", INPUT=line_layer([[(0, 0), (9, 9)]], height=[1], note=["等高线"]), OUTPUT=output)
    assert "等高线".encode("gbk") in (tmp_path / "a.dbf").read_bytes()


def test_a_geopackage_with_big_endian_geometry_is_read(run, contours, tmp_path):
    wells = point_layer([(x, 50, PLANE(x, 50)) for x in (30, 150)])
    files = {}
    for key, layer in (("CONTOURS", contours), ("POINTS", wells)):
        options = {"LAYER_NAME": "data", "LAYER_OPTIONS": "SPATIAL_INDEX=NO"}
        run("native:savefeatures", INPUT=layer, **options, OUTPUT=tmp_path / f"{key}.gpkg")
        files[key] = str(tmp_path / f"{key}.gpkg")
        with closing(sqlite3.connect(files[key])) as database, database:
            for feature in layer.getFeatures():
                geometry = ogr.CreateGeometryFromWkb(feature.geometry().asWkb().data()).ExportToIsoWkb(ogr.wkbXDR)
                blob = struct.pack(">2sBBi", b"GP", 0, 0, 32631) + geometry
                database.execute("UPDATE data SET geom = ? WHERE fid = ?", (blob, feature.id()))
    results = run("contourstodem", **files, PIXEL_SIZE=5, OUTPUT=tmp_path / "dem.tif")
    values, x, y = read_raster(results["OUTPUT"])
    assert not results.warnings
    assert np.abs(values - PLANE(x, y)).max() < 0.01


@pytest.mark.parametrize(
    ("tool", "name"),
    [("demtocontours", "a.geojson"), ("exportgrid", "a.irap"), ("exportded", "a.ded"), ("exportmesh", "a.ply")],
)
def test_a_raster_is_opened_with_its_layers_options(run, tmp_path, tool, name):
    heights, place = np.arange(12.0).reshape(3, 4), (10, 0.01, 0, 50, 0, -0.01)
    save_raster(right := tmp_path / "dem.tif", heights, place)
    (tmp_path / "other").mkdir()
    save_raster(wrong := tmp_path / "other" / "dem.tif", heights, place)
    Path(f"{wrong}.aux.xml").write_text(
        "<PAMDataset><GeoTransform>20, 0.02, 0, 40, 0, -0.02</GeoTransform></PAMDataset>"
    )
    written = []
    for source in (str(right), f"{wrong}|option:GEOREF_SOURCES=INTERNAL"):
        layer = QgsRasterLayer(source, "dem")
        written.append(Path(run(tool, INPUT=layer, DEMS=[layer], OUTPUT=tmp_path / name)["OUTPUT"]).read_bytes())
    assert written[0] == written[1]


@pytest.mark.parametrize(("crs", "unit"), [("EPSG:2263", "ft"), ("EPSG:2222", "ft"), ("EPSG:32631", "m"), (None, "m")])
def test_a_tsurf_states_the_unit_of_its_crs(run, tmp_path, crs, unit):
    dem = save_raster(tmp_path / "dem.tif", np.eye(3), (1e6, 10, 0, 2e5, 0, -10), crs)
    run("exportmesh", DEMS=[str(dem)], OUTPUT=tmp_path / "a.ts")
    assert f'AXIS_UNIT "{unit}" "{unit}" "{unit}"' in (tmp_path / "a.ts").read_text()


def test_lengths_on_the_map_have_a_unit_selector(provider):
    lengths = [
        (tool, parameter)
        for tool in provider.algorithms()
        for parameter in tool.parameterDefinitions()
        if parameter.name() in ("PIXEL_SIZE", "MAX_DISTANCE", "RADIUS")
    ]
    assert len(lengths) == 12
    for tool, parameter in lengths:
        assert parameter.type() == "distance"
        assert tool.parameterDefinition(parameter.parentParameterName()) is not None
