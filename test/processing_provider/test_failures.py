"""Whatever goes wrong in any tool, nothing is lost, nothing half-written is left, and the message is plain."""

import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Event

import numpy as np
import pytest
from qgis.core import (
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsRasterFileWriter,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ...algorithms.core.messages import FaultGridError
from ...algorithms.core.progress import Progress
from ...scripts.profile import start_qgis
from ..support.drawings import new_drawing, save, slope
from ..support.layers import METRIC_CRS, line_layer, point_layer, polygon_layer, read_raster, save_raster

DXF_MODEL, DED_MODEL, MAP_MODEL = "DXF drawings to 3D model", "Contours to DED", "Structure map"
SCAN_MODEL = "Scanned map to DED"
OUTPUTS = {
    "assignheights": {"OUTPUT": "a.gpkg"},
    "buildmodel": {"OUTPUT": "horizons", "SECTIONS": "a.gpkg", "MESH": "a.glb"},
    "checkcontours": {"OUTPUT": "a.gpkg", "REPORT": "a.html"},
    "contourstodem": {"OUTPUT": "a.tif", "ZONES": "b.asc"},
    "demtocontours": {"OUTPUT": "a.shp"},
    "exampledata": {"OUTPUT": "a.gpkg"},
    "exportded": {"OUTPUT": "a.ded"},
    "exportgrid": {"OUTPUT": "a.zmap"},
    "exportmesh": {"OUTPUT": "a.obj"},
    "faultsections": {"OUTPUT": "a.gpkg", "CUTOFFS": "b.geojson"},
    "faultthrow": {"OUTPUT": "a.gpkg", "JUXTAPOSITION": "a.csv", "REPORT": "a.html"},
    "importded": {"OUTPUT": "a.tif"},
    "importdxf": {"CONTOURS": "a.gpkg", "FAULTS": "b.gpkg"},
    "importgrid": {"OUTPUT": "a.tif"},
    "importlines": {"OUTPUT": "a.gpkg"},
    "normalmap": {"OUTPUT": "a.tif"},
    "tiewells": {"OUTPUT": "a.tif", "MISTIES": "a.gpkg"},
    "volumes": {"OUTPUT": "a.gpkg", "REPORT": "a.html"},
    "closures": {"OUTPUT": "a.gpkg", "POINTS": "b.gpkg"},
    "crosssection": {"OUTPUT": "a.gpkg", "REPORT": "a.html"},
    "faultsymbols": {"OUTPUT": "a.gpkg", "HILLSHADE": "a.tif"},
    "joincontours": {"OUTPUT": "a.gpkg"},
    "tracemap": {"OUTPUT": "a.gpkg", "DOUBTS": "b.gpkg"},
    SCAN_MODEL: {"contours": "a.gpkg", "dem": "a.tif", "ded_file": "a.ded"},
    MAP_MODEL: {"labelled_contours": "a.gpkg", "fault_symbols": "b.gpkg"},
    DXF_MODEL: {"horizons": "horizons", "mesh": "a.glb"},
    DED_MODEL: {"ded_file": "a.ded"},
}
TOOLS = [tool for tool in OUTPUTS if tool not in (DXF_MODEL, DED_MODEL, MAP_MODEL, SCAN_MODEL)]
ORIGIN = np.array([500_000, 5_000_000])


def make_inputs(run, folder):
    """Each tool's inputs: a slope with one fault, in a folder with an awkward name."""
    folder = folder / "输入 数据"
    lines = [ORIGIN + np.array([(x, y), (x + 140, y)]) for x in (0, 160) for y in (0, 50, 100, 150)]
    layers = {
        "contours": line_layer(lines, height=[100, 110, 120, 130, 80, 90, 100, 110]),
        "faults": line_layer([ORIGIN + np.array([(150, -10), (150, 160)])], name=["断层"]),
        "wells": point_layer([ORIGIN + 50], height=[112]),
        "labels": point_layer(ORIGIN + np.array([(90, 51), (90, 101)]), height=[110, 120]),
    }
    folder.mkdir()
    contours, faults, wells, labels = (
        run("native:savefeatures", INPUT=layer, OUTPUT=folder / f"{name}.gpkg")["OUTPUT"]
        for name, layer in layers.items()
    )
    gridding = {"CONTOURS": contours, "HEIGHT_FIELD": "height", "FAULTS": faults, "PIXEL_SIZE": 10}
    dem = run("contourstodem", **gridding, OUTPUT=folder / "顶 面.tif")["OUTPUT"]
    (folder / "lines.bln").write_text("2,1\n0,0\n10,10\n")
    drawing = save(slope(new_drawing()), folder / "top.dxf")
    stripes = np.where(np.arange(160)[:, None] % 50 < 2, 0, 255).repeat(300, axis=1).astype(np.uint8)[::-1]
    scan = str(save_raster(folder / "scan.tif", stripes, (ORIGIN[0], 1, 0, ORIGIN[1] + 160, 0, -1), METRIC_CRS))
    return {
        **dict.fromkeys(("buildmodel", "checkcontours", "contourstodem", DED_MODEL), gridding),
        **{
            tool: {"INPUT": dem, "FAULTS": faults}
            for tool in ("demtocontours", "exportgrid", "faultsymbols", "normalmap")
        },
        **{tool: {"DEMS": [dem], "FAULTS": [faults]} for tool in ("exportmesh", "faultsections", "faultthrow")},
        "assignheights": {"INPUT": contours, "FAULTS": faults},
        "closures": {"INPUT": dem, "FAULTS": [faults], "SEALING": True},
        "crosssection": {"DEMS": [dem], "FAULTS": [faults], "LINES": contours, "POINTS": wells},
        "volumes": {"TOP": dem, "FAULTS": [faults], "EVEN_THICKNESS": 2},
        "joincontours": {"INPUT": contours, "FAULTS": faults},
        "tracemap": {"INPUT": scan},
        SCAN_MODEL: {"INPUT": scan, "LABELS": labels, "INTERVAL": 10},
        "exampledata": {},
        "exportded": {"INPUT": dem},
        "importded": {"INPUT": run("exportded", INPUT=dem, OUTPUT=folder / "top.ded")["OUTPUT"]},
        "importdxf": {"INPUT": [drawing]},
        "importgrid": {"INPUT": run("exportgrid", INPUT=dem, OUTPUT=folder / "top.zmap")["OUTPUT"]},
        "importlines": {"INPUT": str(folder / "lines.bln")},
        "tiewells": {"INPUT": dem, "FAULTS": faults, "POINTS": wells},
        MAP_MODEL: gridding | dict.fromkeys(("dem", "hillshade"), "TEMPORARY_OUTPUT"),
        DXF_MODEL: {"INPUT": [drawing], "PIXEL_SIZE": 5},
    }


@pytest.fixture(scope="module")
def inputs(run, tmp_path_factory):
    return make_inputs(run, tmp_path_factory.mktemp("inputs"))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "结果 1").mkdir()
    return tmp_path / "结果 1"


@pytest.fixture
def start(provider, inputs, folder):
    """`start(tool)` runs it with all its usual outputs in `folder`."""

    def start(tool, feedback=None, context=None, **changes):
        outputs = {key: str(folder / name) for key, name in OUTPUTS[tool].items()}
        changes = {key: str(value) if isinstance(value, Path) else value for key, value in changes.items()}
        context, feedback = context or QgsProcessingContext(), feedback or QgsProcessingFeedback()
        parameters = inputs[tool] | outputs | changes
        return provider.algorithm(tool).run(parameters, context, feedback, catchExceptions=False)[0]

    return start


@pytest.fixture
def in_project():
    """A context with a project of its own."""
    start_qgis()
    context, project = QgsProcessingContext(), QgsProject()
    context.setProject(project)
    yield context
    project.clear()


@contextmanager
def refused(folder, match):
    """The block fails with a plain message, and leaves the folder as it was."""

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}

    before = contents()
    with pytest.raises(QgsProcessingException, match=match) as caught:
        yield
    assert "Traceback" not in str(caught.value)
    assert "does not handle" not in str(caught.value)
    assert contents() == before


def cancelling_at(percent):
    feedback = QgsProcessingFeedback()
    feedback.progressChanged.connect(lambda reached: reached >= percent and feedback.cancel())
    return feedback


def tables(path):
    with closing(sqlite3.connect(path)) as database:
        return {name for (name,) in database.execute("SELECT table_name FROM gpkg_contents")}


def test_every_tool_is_tried_here(provider):
    assert {tool.name() for tool in provider.algorithms()} == set(OUTPUTS)


@pytest.mark.parametrize("tool", OUTPUTS)
def test_a_rerun_replaces_its_results_unless_cancelled_or_out_of_space(start, folder, tool):
    start(tool)
    start(tool)
    assert all((folder / name).exists() for name in OUTPUTS[tool].values())
    assert not list(folder.rglob(".*"))
    with refused(folder, "Cancelled"):
        start(tool, cancelling_at(40 if tool == SCAN_MODEL else 60))  # in the second step of a model
    resource = pytest.importorskip("resource")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    with refused(folder, "space|room"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (300, usual[1]))
        try:
            start(tool)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@pytest.mark.parametrize("tool", TOOLS)
def test_if_the_last_output_cannot_be_written_none_is(start, folder, tool):
    (folder / "file").write_text("in the way")
    key, name = list(OUTPUTS[tool].items())[-1]
    with refused(folder, "Cannot write in the folder"):
        start(tool, **{key: folder / "file" / name})


def test_if_a_file_cannot_move_into_place_the_older_ones_come_back(start, folder):
    start("contourstodem")
    (folder / "c.prj").write_text("another layer's")
    with refused(folder, "c.prj, which belongs to other data"):
        start("contourstodem", PIXEL_SIZE=5, ZONES=folder / "c.asc")


@pytest.mark.parametrize("make", [Path.mkdir, os.mkfifo])
def test_only_a_file_is_replaced(start, folder, make):
    make(folder / "b.asc")
    with refused(folder, "folder or a device"):
        start("contourstodem")


def test_an_older_files_companions_go_with_it(start, folder):
    start("demtocontours")
    for name in ("a.qix", "a.sbn", "a.qml"):
        (folder / name).write_text("old")
    start("demtocontours")
    assert [path.name for path in folder.iterdir() if path.read_bytes() == b"old"] == ["a.qml"]


@pytest.mark.parametrize("tool", ["demtocontours", "contourstodem", "exampledata"])
@pytest.mark.parametrize("table", ["wells_2024", "qgis_projects"])
def test_a_geopackage_with_other_tables_is_not_replaced(start, folder, tool, table):
    start(tool, OUTPUT=folder / "a.gpkg")
    start(tool, OUTPUT=folder / "a.gpkg")
    with closing(sqlite3.connect(folder / "a.gpkg")) as database:
        database.execute(f"CREATE TABLE {table} (name TEXT)")
    with refused(folder, f"would be lost: {table}"):
        start(tool, OUTPUT=folder / "a.gpkg")


def test_a_name_without_an_extension_is_guarded_too(start, folder):
    start("exampledata")
    with refused(folder, "would be lost"):
        start("demtocontours", OUTPUT=folder / "a")


@pytest.mark.parametrize("spelling", ["ogr:dbname='{}' table=\"{}\" (geom)", "{}|layername={}"])
def test_a_layer_is_added_to_a_geopackage_only_if_all_goes_well(start, folder, spelling):
    file = start("assignheights")["OUTPUT"]
    with refused(folder, "Cancelled"):
        start("faultthrow", cancelling_at(80), OUTPUT=spelling.format(file, "a"))
    with refused(folder, "also an input"):
        start("assignheights", INPUT=file, OUTPUT=spelling.format(file, "a"))
    added = start("assignheights", INPUT=file, OUTPUT=spelling.format(file, "new"))["OUTPUT"]
    assert tables(file) == {"a", "new"}
    assert QgsVectorLayer(added).featureCount() == 8


def test_a_folder_keeps_the_users_own_files(start, folder):
    start("contourstodem", OUTPUT=folder / "horizons" / "horizon.tif")
    with refused(folder, "not made by this tool"):
        start("buildmodel")


@pytest.mark.parametrize(
    ("tool", "key"),
    [("assignheights", "INPUT"), ("contourstodem", "FAULTS"), ("normalmap", "INPUT"), ("faultsections", "FAULTS")]
    + [(tool, "INPUT") for tool in ("importded", "importgrid", "importlines", "exportded")]
    + [(DED_MODEL, "CONTOURS")],
)
def test_an_input_is_never_replaced(start, inputs, tool, key):
    path = Path(np.ravel(inputs[tool][key])[0])
    with refused(path.parent, "would be lost"):
        start(tool, **{next(iter(OUTPUTS[tool])): path.parent / ".." / path.parent.name / path.name})


def test_a_selection_is_all_that_is_read_and_its_file_is_still_an_input(start, inputs, in_project):
    file = Path(inputs["assignheights"]["INPUT"])
    layer = in_project.project().addMapLayer(QgsVectorLayer(str(file)))
    layer.selectByIds([1, 2, 3])
    selection = QgsProcessingFeatureSourceDefinition(layer.id(), selectedFeaturesOnly=True)
    assert QgsVectorLayer(start("assignheights", None, in_project, INPUT=selection)["OUTPUT"]).featureCount() == 3
    with refused(file.parent, "also an input"):
        start("assignheights", None, in_project, INPUT=selection, OUTPUT=file)


@pytest.mark.parametrize("name", ["a.gpkg", "a.shp"])
def test_an_open_layer_shows_the_new_result_unless_it_is_being_edited(start, folder, in_project, name):
    file = start("demtocontours", INTERVAL=20, OUTPUT=folder / name)["OUTPUT"]
    layer = in_project.project().addMapLayer(QgsVectorLayer(file))
    assert {feature["height"] % 20 for feature in layer.getFeatures()} == {0}
    start("demtocontours", None, in_project, INTERVAL=10, OUTPUT=file)
    for shown in (layer, QgsVectorLayer(file)):
        assert {feature["height"] % 20 for feature in shown.getFeatures()} == {0, 10}
        assert shown.featureCount() == len(list(shown.getFeatures()))
    layer.startEditing()
    with refused(folder, "being edited"):
        start("demtocontours", None, in_project, OUTPUT=file)


def test_an_open_raster_shows_the_new_result(start, in_project):
    layer = in_project.project().addMapLayer(QgsRasterLayer(start("contourstodem")["OUTPUT"]))
    start("contourstodem", None, in_project, PIXEL_SIZE=5)
    assert layer.width() == 60


def test_a_failure_leaves_a_models_other_results_to_be_loaded(start, folder, in_project):
    def loaded(name):
        return QgsProcessingOutputLayerDefinition(str(folder / name), in_project.project())

    start("contourstodem", None, in_project, OUTPUT=loaded("good.tif"))
    with refused(folder, "Cancelled"):
        start("contourstodem", cancelling_at(50), in_project, OUTPUT=loaded("bad.tif"))
    assert list(in_project.layersToLoadOnCompletion()) == [str(folder / "good.tif")]
    assert in_project.layerToLoadOnCompletionDetails(str(folder / "good.tif")).postProcessor() is not None


def test_a_shapefile_says_which_names_it_shortens_and_is_still_styled(start, folder, in_project):
    feedback, file = QgsProcessingFeedback(), str(folder / "a.shp")
    start("faultsections", feedback, in_project, OUTPUT=QgsProcessingOutputLayerDefinition(file, in_project.project()))
    assert "dip_direction to dip_direct" in feedback.textLog()
    layer = QgsVectorLayer(file)
    in_project.layerToLoadOnCompletionDetails(file).postProcessor().postProcessLayer(layer, in_project, feedback)
    assert layer.fields().lookupField("dip_direction") >= 0
    assert {feature["fault"] for feature in layer.getFeatures()} == {"断层"}


def test_every_raster_format_on_offer_reads_back_right_or_is_refused(start, folder):
    wanted, written = read_raster(start("contourstodem")["OUTPUT"]), set()
    for extension in [*QgsRasterFileWriter.supportedFormatExtensions(), "asc"]:
        path = folder / extension / f"dem.{extension}"
        try:
            start("contourstodem", OUTPUT=path, ZONES=None)
        except QgsProcessingException as error:
            assert ".tif" in str(error)  # noqa: PT017
            assert not path.parent.exists()
        else:
            np.testing.assert_allclose(read_raster(path), wanted, rtol=0, atol=1e-3, err_msg=extension)
            written.add(extension)
    assert written >= {"tif", "gpkg", "asc", "grd", "img", "sdat", "bil"}


def test_two_runs_at_once_leave_one_whole_result(start, folder):
    with ThreadPoolExecutor(2) as executor:
        list(executor.map(lambda size: start("contourstodem", PIXEL_SIZE=size), (5, 6)))
    assert read_raster(folder / "a.tif").values.shape == read_raster(folder / "b.asc").values.shape
    assert not list(folder.rglob(".*"))


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e300, 1e-300])
@pytest.mark.parametrize(("tool", "key"), [("contourstodem", "PIXEL_SIZE"), ("demtocontours", "OFFSET")])
def test_a_number_must_be_ordinary(start, folder, tool, key, value):
    with refused(folder, key):
        start(tool, **{key: value})


def test_cancel_does_not_wait_for_a_step_that_cannot_be_interrupted():
    said, is_released, is_finished = [], Event(), Event()

    def work(progress):
        progress.info("started")
        is_released.wait(60)
        is_finished.set()

    with pytest.raises(FaultGridError, match="Cancelled"):
        Progress(info=said.append, is_cancelled=lambda: bool(said)).run(work)
    assert not is_finished.is_set()
    is_released.set()


@pytest.mark.parametrize("tool", ["contourstodem", "buildmodel", "checkcontours"])
@pytest.mark.parametrize(
    ("build", "shape", "throw", "message"),
    [
        (point_layer, (150, 75), 0, "holds only points"),
        (line_layer, [(150, 0), (150, 150)], np.inf, "is infinite"),
        (line_layer, [(150, 0), (150, 1e12)], 0, "stray vertex"),
        (polygon_layer, [(-50, -50), (400, -50), (400, 400), (-50, 400)], 0, "All the data lie in fault zones"),
    ],
)
def test_faults_that_cannot_be_used_are_refused(start, folder, tool, build, shape, throw, message):
    with refused(folder, message):
        start(tool, FAULTS=build([ORIGIN + np.array(shape)], throw=[throw]), THROW_FIELD="throw")


@pytest.mark.parametrize("method", range(3))
@pytest.mark.parametrize(
    ("build", "shapes"),
    [
        (line_layer, []),
        (line_layer, [[(75, 75), (75, 75)]]),
        (line_layer, [[(5000, 0), (5000, 150)]]),
        (line_layer, [[(50, 20), (250, 130), (250, 20), (50, 130)]]),
        (polygon_layer, [[(100, 20), (160, 20), (160, 130), (100, 130)], [(130, 60), (190, 60), (190, 120)]]),
        (polygon_layer, [[(100, 20), (100, 130), (100, 90)]]),
    ],
    ids=["none", "no length", "off the map", "self-crossing", "overlapping", "no area"],
)
def test_awkward_faults_with_no_throw_leave_a_plane_a_plane(start, method, build, shapes):
    contours = line_layer([[(0, y), (300, y)] for y in range(0, 151, 25)], None, height=range(100, 131, 5))
    values, _, y = read_raster(
        start("contourstodem", CONTOURS=contours, FAULTS=build(shapes), METHOD=method, ZONES=None)["OUTPUT"]
    )
    assert np.isnan(values).mean() < 0.25
    assert np.nanmax(np.abs(values - 100 - y / 5)) < (5 if method else 0.1)
