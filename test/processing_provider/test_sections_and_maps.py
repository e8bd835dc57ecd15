"""crosssection, faultsymbols and the model "Structure map", through QGIS."""

import re
from xml.etree import ElementTree as ET

import numpy as np
import pytest
from qgis.core import (
    QgsExpression,
    QgsExpressionContext,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsRectangle,
)
from qgis.PyQt.QtCore import QSize

from ...scripts.picture import loaded_results
from ..support.bed_files import bed_files
from ..support.beds import HANGING_WALL, THRUST, CutBed
from ..support.layers import features_of, line_layer, point_layer, read_raster
from ..support.stacks import GRID, centres
from ..support.thrusts import Field, Thrust
from .test_model import write_dem

X, Y = centres(GRID)
FOOT, ACROSS = 0.3048, [(100, 300), (900, 300)]


@pytest.fixture
def section(run, tmp_path):
    def section(bed, lines, scale=1, **more):
        files = bed_files(bed, tmp_path, scale)
        dems = [files.pop("BASE"), files.pop("TOP")]
        files = {key: values[::-1] for key, values in files.items()}
        result = run("crosssection", DEMS=dems, **files, LINES=lines, **more, REPORT=tmp_path / "sections.svg")
        result.svg = ET.parse(tmp_path / "sections.svg").getroot()
        result.words = [each.text for each in result.svg.iterfind(".//{*}text")]
        return result

    return section


def drawn_fault(svg):
    (path,) = (each for each in svg.iterfind(".//{*}path") if each.findtext("{*}title") == "F")
    return np.array(re.findall(r"[\d.]+", path.get("d")), float).reshape(-1, 2)


@pytest.mark.parametrize("bed", [CutBed(), THRUST])
@pytest.mark.parametrize("z_factor", [1, 2.5, 40])
def test_the_fault_is_drawn_at_its_apparent_dip(section, bed, z_factor):
    result = section(bed, line_layer([ACROSS]), Z_FACTOR=z_factor)
    run, fall = np.ptp(drawn_fault(result.svg), axis=0)
    assert fall / run == pytest.approx(z_factor * bed.fall[0], rel=0.01)
    assert {"Section A–A\N{PRIME}", f"Vertical exaggeration ×{z_factor}", "top to base", "below base"} <= set(
        result.words
    )


def test_lines_are_in_3d_with_z_up_and_the_figure_is_in_the_users_values(section):
    bed, lines = CutBed(), line_layer([ACROSS, [(0, 900), (9, 900)]], name=["<Main> & co", None])
    result = section(bed, lines, -1 / FOOT, DEPTH=True, HEIGHT_UNIT=2)
    (fault,) = (each for each in features_of(result["OUTPUT"]) if each["kind"] == "fault")
    xyz = np.array([(each.x(), each.y(), each.z()) for each in fault.geometry().vertices()])
    assert xyz[:, 2] == pytest.approx(bed.fault_height(xyz[:, :2]), abs=0.02)
    assert (fault["section"], fault["name"]) == ("<Main> & co", "F")
    assert {"<Main> & co", "Depth (ft)", "200"} <= set(result.words)
    assert "cross no horizon: 2." in result.warnings[0]


def test_well_tops_are_projected_from_within_a_distance(section):
    places = [(800, 325), (800, 325), (200, 380), (930, 300)]
    z = CutBed().height(np.array(places), HANGING_WALL, np.array([0, 30, 0, 0]))
    wells = point_layer(places, name=["W<1>", "W<1>", "Far", "Beyond"], horizon=["Top", "Base", "Top", "Top"], height=z)
    result = section(CutBed(), line_layer([ACROSS]), POINTS=wells)
    assert [each for each in result.words if " off)" in each] == ["W<1> (25 m off)"]
    assert "Far (80 m off)" in section(CutBed(), line_layer([ACROSS]), POINTS=wells, MAX_DISTANCE=90).words
    assert "No point is near" in section(CutBed(), line_layer([ACROSS]), POINTS=wells, MAX_DISTANCE=9).warnings[0]


def test_wells_that_stand_close_together_are_all_named(section):
    wells = point_layer([(800, 310), (803, 320), (806, 330)], name=["P", "Q", "R"], height=[-50] * 3)
    words = section(CutBed(), line_layer([ACROSS]), POINTS=wells).words
    assert [each for each in words if " off)" in each] == ["P (10 m off)", "Q (20 m off)", "R (30 m off)"]


def test_tops_with_z_up_suit_a_depth_raster(run, tmp_path):
    dem, wells = write_dem(tmp_path / "top.tif", 2000 + 0.1 * X), point_layer([(500, 300, -2050)])
    result = run(
        "crosssection", DEMS=[dem], LINES=line_layer([ACROSS]), DEPTH=True, POINTS=wells, REPORT=tmp_path / "r.html"
    )
    assert "turned over" in result.warnings[0]
    assert ">2,050<" in (page := (tmp_path / "r.html").read_text("utf-8"))
    assert "−" not in page


def test_an_upright_fault_is_a_valid_line(run, tmp_path):
    dem, fault = write_dem(tmp_path / "top.tif", 9.0 * (X > 503)), line_layer([[(503, 0), (503, 600)]])
    lines = features_of(run("crosssection", DEMS=[dem], FAULTS=[fault], LINES=line_layer([ACROSS]))["OUTPUT"])
    assert [each.geometry().isGeosValid() for each in lines] == [True] * 3


def test_an_empty_layer_of_lines_is_refused(run, tmp_path):
    with pytest.raises(QgsProcessingException, match="holds no line"):
        run("crosssection", DEMS=[write_dem(tmp_path / "top.tif", X)], LINES=line_layer([]))


def ink(layer):
    """Return where a layer darkens each metre of a strip across the fault, without its labels."""
    settings = QgsMapSettings()
    settings.setLayers([layer])
    settings.setOutputSize(QSize(300, 100))
    settings.setExtent(QgsRectangle(350, 250, 650, 350))
    layer.setLabelsEnabled(False)
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    image = job.renderedImage()
    return np.array([[image.pixelColor(x, y).lightness() < 200 for x in range(300)] for y in range(30, 70)]).mean(
        axis=0
    )


@pytest.mark.parametrize(
    ("throw", "dip", "dip_direction"), [(40, 45, 90), (40, 45, 270), (-40, 45, 90), (-40, 45, 270)]
)
@pytest.mark.usefixtures("provider")
def test_the_style_puts_marks_on_the_hanging_wall_and_fills_the_gap(tmp_path, throw, dip, dip_direction):
    files = bed_files(CutBed(throw=throw, dip=dip, dip_direction=dip_direction, slope=(0, 0)), tmp_path, 1 / FOOT)
    layer = loaded_results("faultsymbols", ["OUTPUT"], INPUT=files["TOP"], FAULTS=files["FAULTS"][0], HEIGHT_UNIT=2)[
        "OUTPUT"
    ]
    context, labels = QgsExpressionContext(), set()
    for feature in features_of(layer):
        context.setFeature(feature)
        labels.add(QgsExpression(layer.labeling().settings().fieldName).evaluate(context) or "")
    assert labels == {"", "F (131 ft)"}
    dark, way = ink(layer), 1 if dip_direction == 90 else -1
    front = 153 + way * throw
    assert 0 < dark[front + 3 * way] < 0.7
    assert dark[front - 4 * way] == dark[153 + way * throw // 2] == (throw > 0)


def test_the_hillshade_takes_no_slope_across_a_fault(run, tmp_path):
    depths = write_dem(tmp_path / "top.tif", 0.02 * np.abs(X - 250) + 50 * (X > 503))
    faults = line_layer([[(503, -9), (503, 609)]])
    shade = read_raster(
        run("faultsymbols", INPUT=depths, FAULTS=faults, DEPTH=True, HILLSHADE=tmp_path / "s.tif")["HILLSHADE"]
    ).values
    assert np.ptp(shade[:, 26:]) <= 1
    assert shade[:, :24].min() > shade[:, 26:].max() + 20


def test_symbols_need_faults(run, tmp_path):
    with pytest.raises(QgsProcessingException, match="Give the DEM's faults"):
        run("faultsymbols", INPUT=write_dem(tmp_path / "top.tif", X))


def structure_map(provider, **inputs):
    model = provider.algorithm("Structure map").create()
    outputs = model.destinationParameterDefinitions()
    return loaded_results("Structure map", [each.name() for each in outputs if each.createByDefault()], **inputs)


def test_the_structure_map(provider):
    contours, faults = Field().contours(), Field().faults()
    layers = structure_map(
        provider,
        CONTOURS=line_layer(list(contours), height=-contours.heights),
        FAULTS=line_layer(list(faults.lines), name=faults.names, type=["reverse"] * 2),
        DEPTH=True,
        PIXEL_SIZE=20,
        INTERVAL=25,
    )
    assert set(layers) == {"dem", "hillshade", "labelled_contours", "fault_symbols"}
    assert {each["height"] for each in features_of(layers["labelled_contours"])} >= {425, 450, 475}
    (front,) = (each for each in features_of(layers["fault_symbols"]) if each["kind"] == "reverse")
    hanging, foot = (Field().height(*np.add(Thrust().wall(up), (0.01 - 0.02 * up, 0)).T, up) for up in (True, False))
    assert front["throw"] == pytest.approx(np.max(hanging - foot), rel=0.05)
    assert min(each.x() for each in front.geometry().vertices()) > 1003
    assert layers["hillshade"].extent() == layers["dem"].extent()


def test_a_structure_map_measures_a_thrust_down_to_its_folded_footwall(provider):
    field = Field(fold=lambda x, y: -500 + 0.1 * y + 30 * np.cos((x - 930) / 90))
    contours, faults = field.contours(), field.faults()
    layers = structure_map(
        provider,
        CONTOURS=line_layer(list(contours), height=contours.heights),
        FAULTS=line_layer(list(faults.lines), name=faults.names, type=["reverse"] * 2),
        PIXEL_SIZE=10,
    )
    (front,) = (each for each in features_of(layers["fault_symbols"]) if each["kind"] == "reverse")
    hanging, foot = (field.height(*np.add(Thrust().wall(up), (0.01 - 0.02 * up, 0)).T, up) for up in (True, False))
    assert front["throw"] == pytest.approx(np.max(hanging - foot), rel=0.03)


def test_a_structure_map_needs_no_faults(provider):
    x = np.arange(0, 1001, 100)
    layers = structure_map(provider, CONTOURS=line_layer([[(at, 0), (at, 600)] for at in x], height=x / 10))
    assert layers["fault_symbols"].featureCount() == 0 < layers["labelled_contours"].featureCount()


def test_the_structure_map_loads_with_its_symbols_on_top(provider):
    x, context = np.arange(0, 1001, 250), QgsProcessingContext()
    keys = ["dem", "hillshade", "labelled_contours", "fault_symbols"]
    outputs = {key: QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", QgsProject.instance()) for key in keys}
    inputs = {"CONTOURS": line_layer([[(at, 0), (at, 600)] for at in x], height=x / 10), "PIXEL_SIZE": 50}
    provider.algorithm("Structure map").create().run(inputs | outputs, context, QgsProcessingFeedback())
    rising = sorted(context.layersToLoadOnCompletion().values(), key=lambda details: details.layerSortKey)
    assert [details.name for details in rising] == ["DEM", "Hillshade", "Labelled contours", "Fault symbols"]
