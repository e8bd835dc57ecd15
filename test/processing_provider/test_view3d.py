"""What the action "View model in 3D" chooses and builds. `make screenshots` drives it in the desktop."""

import numpy as np
import pytest
from qgis.core import (
    QgsApplication,
    QgsFeatureRequest,
    QgsMesh,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ...algorithms.core.messages import FaultGridError
from ...algorithms.framework.mesh_for_screen import exaggeration
from ...algorithms.framework.normal_map import normal_colours
from ...processing_provider.view3d.choice import choose
from ...processing_provider.view3d.model import build
from ..support.layers import line_layer, read_raster, save_raster
from ..support.thrusts import Field

TOPS, THROW, TEMPORARY = {"Upper": -1000, "Lower": -1100}, 30, "TEMPORARY_OUTPUT"
pytestmark = pytest.mark.usefixtures("provider")


def fault_x(y):
    return 180 + 0.2 * y


def true_height(name, y, is_east):
    return TOPS[name] + 0.1 * y - THROW * is_east


@pytest.fixture(autouse=True)
def _empty_project():
    yield
    QgsProject.instance().clear()


def load(tool, **parameters):
    """Run a tool as its dialog does, and return the layers that it adds, by name."""
    context, feedback, layers = QgsProcessingContext(), QgsProcessingFeedback(), {}
    context.setProject(QgsProject.instance())
    algorithm = QgsApplication.processingRegistry().createAlgorithmById(f"faultgrid:{tool}")
    assert algorithm.run(parameters, context, feedback)[1], feedback.textLog()
    for source, details in context.layersToLoadOnCompletion().items():
        layer = context.temporaryLayerStore().takeMapLayer(QgsProcessingUtils.mapLayerFromString(source, context))
        layer.setName(details.name)
        layers[details.name] = QgsProject.instance().addMapLayer(layer)
        details.postProcessor().postProcessLayer(layer, context, feedback)
    return layers


def loaded(name):
    output = QgsProcessingOutputLayerDefinition(TEMPORARY, QgsProject.instance())
    output.destinationName = name
    return output


def fault():
    return line_layer([[(fault_x(y), y) for y in (-50, 450)]], name=["F"])


def build_model(*, depth=False, sections=True):
    rows = [(name, y, is_east) for name in TOPS for y in range(0, 401, 50) for is_east in (0, 1)]
    contours = line_layer(
        [[(400 * is_east, y), (fault_x(y), y)] for _, y, is_east in rows],
        height=[true_height(*row) * (-1 if depth else 1) for row in rows],
        horizon=[name for name, *_ in rows],
    )
    inputs = {"CONTOURS": contours, "HEIGHT_FIELD": "height", "FAULTS": fault(), "PIXEL_SIZE": 10, "DEPTH": depth}
    return load("buildmodel", **inputs, OUTPUT=TEMPORARY, SECTIONS=loaded("Sections") if sections else None)


def chosen(*selected):
    choice = choose(list(QgsProject.instance().mapLayers().values()), list(selected))
    return {*choice.horizons, *choice.sections}


def triangles_of(layer):
    mesh = QgsMesh()
    layer.dataProvider().populateMesh(mesh)
    vertices = np.array([(point.x(), point.y(), point.z()) for point in map(mesh.vertex, range(mesh.vertexCount()))])
    return vertices[[mesh.face(number) for number in range(mesh.faceCount())]]


@pytest.mark.parametrize("depth", [False, True])
def test_horizons_stand_at_their_heights_and_run_up_to_the_fault_from_both_sides(depth):
    layers = build_model(depth=depth)
    model = build(choose(list(layers.values()), []))
    for name in TOPS:
        x, y, z = triangles_of(model.horizons[layers[name].id()]).T
        is_east = (x - fault_x(y)).mean(axis=0) > 0
        np.testing.assert_allclose(z, true_height(name, y, is_east), atol=0.1)
        area = np.abs((x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])).sum() / 2
        assert area == pytest.approx(390 * 390, rel=0.002)  # a gap of one cell would be 0.026
    assert not model.doubtful


@pytest.mark.parametrize("sign", [1, -1])
def test_a_reverse_fault_shows_both_sheets_and_no_wall_between_them(sign):
    field = Field()
    contours, faults = field.contours(), field.faults()
    layers = load(
        "buildmodel",
        CONTOURS=line_layer(list(contours), height=sign * contours.heights),
        FAULTS=line_layer(list(faults.lines), name=faults.names, type=["reverse"] * 2),
        PIXEL_SIZE=20,
        DEPTH=sign < 0,
        OUTPUT=TEMPORARY,
        SECTIONS=loaded("Sections"),
    )
    (mesh,) = build(choose(list(layers.values()), [])).horizons.values()
    x, y, z = triangles_of(mesh).T
    assert np.ptp(z, axis=0).max() < 15  # the throw is 85
    areas = np.abs((x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])) / 2
    x, y, z = np.mean([x, y, z], axis=1)
    for is_upper in (True, False):
        on_sheet = field.in_overlap(x, y) & (np.abs(z - field.height(x, y, is_upper)) < 5)
        assert areas[on_sheet].sum() == pytest.approx(85 * 3**0.5 * 1580, rel=0.1)


def test_depths_with_no_sections_are_turned_over_too():
    model = build(choose(list(build_model(depth=True, sections=False).values()), []))
    assert model.box[:, 2] == pytest.approx([-1129.5, -960.5], abs=0.1)


def test_files_opened_afresh_are_matched_by_name_and_their_depths_told_from_the_sections(tmp_path):
    layers = build_model(depth=True)
    rasters = [QgsRasterLayer(layers[name].source(), f"{name} depth") for name in TOPS]
    sections = layers["Sections"].materialize(QgsFeatureRequest())
    model = build(choose([*rasters, sections], []))
    assert len(model.horizons) == 2
    assert model.box[:, 2] == pytest.approx([-1130, -960], abs=0.2)  # the sections reach the rasters' edges
    assert model.sections[sections.id()].renderer3D() is not None
    assert sections.renderer3D() is None

    alone = choose(rasters, rasters)
    assert not build(alone).doubtful
    assert build(alone).box[1, 2] == pytest.approx(-960.5, abs=0.1)

    for number, raster in enumerate(rasters):  # as another program, or the first release, would have written them
        place = (
            raster.extent().xMinimum(),
            raster.rasterUnitsPerPixelX(),
            0,
            raster.extent().yMaximum(),
            0,
            -raster.rasterUnitsPerPixelY(),
        )
        path = save_raster(
            tmp_path / f"{number}.tif", read_raster(raster.source()).values, place, raster.crs().authid()
        )
        rasters[number] = QgsRasterLayer(str(path), raster.name())
    assert build(choose([*rasters, sections], [])).box[:, 2] == pytest.approx([-1130, -960], abs=0.2)
    alone = choose(rasters, rasters)
    assert build(alone).doubtful == ["Upper depth", "Lower depth"]
    assert build(alone, assume_depths=True).box[1, 2] == pytest.approx(-960.5, abs=0.1)


def test_the_latest_model_is_chosen_unless_several_layers_are_selected():
    old, new = build_model(), build_model()
    assert chosen() == chosen(old["Upper"]) == set(new.values())
    assert chosen(old["Upper"], old["Sections"]) == {old["Upper"], old["Sections"]}
    unfaulted = build_model(sections=False)
    assert chosen() == set(unfaulted.values())
    again = load("faultsections", DEMS=[old["Lower"]], FAULTS=[fault()], OUTPUT=loaded("Again"))
    assert chosen() == {old["Lower"], again["Again"]}


def test_with_nothing_to_show_the_message_says_what_to_run():
    with pytest.raises(FaultGridError, match=r"Build horizon model.*select"):
        choose([fault(), QgsVectorLayer("PolygonZ", "buildings", "memory")], [])


def test_an_empty_lower_sheet_is_passed_over():
    contours = line_layer([[(0, y), (100, y)] for y in (0, 50, 100)], height=[1, 2, 3])
    outputs = {"OUTPUT": loaded("DEM"), "LOWER_SHEET": loaded("Lower")}
    layers = load("contourstodem", CONTOURS=contours, HEIGHT_FIELD="height", **outputs)
    assert list(build(choose(list(layers.values()), [])).horizons) == [layers["DEM"].id()]


def test_horizons_get_a_3d_renderer_of_qgis():
    from qgis._3d import Qgs3D

    from ...processing_provider.view3d.window import style_horizon

    Qgs3D.initialize()
    layer, _ = build(choose(list(build_model().values()), [])).horizons.values()
    style_horizon(layer, -1130, -960, 2)
    assert layer.renderer3D().type() == "mesh"


@pytest.mark.parametrize(
    ("width", "height", "factor"), [(6000, 600, 3), (1000, 900, 1), (50_000, 100, 150), (10, 0, 1)]
)
def test_the_exaggeration_is_round_and_never_flattens(width, height, factor):
    assert exaggeration(width, height) == factor


@pytest.mark.parametrize("east_and_north", [(0, 0), (0.3, 0), (-0.2, 0.3), (0.1, -0.4)])
def test_the_lights_give_the_colours_of_the_normal_map(east_and_north):
    from ...processing_provider.view3d.window import NORMAL_LIGHTS

    normal = np.append(east_and_north, 1) / np.linalg.norm([*east_and_north, 1])
    light = [strength * -normal @ way / np.linalg.norm(way) for way, strength, _ in NORMAL_LIGHTS]
    ambient = 0.075  # as measured on the screen
    assert 255 * (ambient + np.array(light)) == pytest.approx(normal_colours(*normal), abs=10)
