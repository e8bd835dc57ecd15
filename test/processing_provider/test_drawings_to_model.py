"""The bundled model "DXF drawings to 3D model", through qgis_process."""

import numpy as np
import pytest
import trimesh
from qgis.core import QgsVectorLayer

from ...algorithms.synthetic import example_field
from ..support.drawings import draw_map, new_drawing, save, slope
from ..support.layers import read_raster

MODEL = "DXF drawings to 3D model"


@pytest.mark.usefixtures("qgis_app")
def test_drawings_of_the_example_field_give_its_horizons_and_faults(qgis_process, tmp_path):
    field = example_field()
    paths = [
        save(draw_map(new_drawing("R12"), field.contour_map(number)), tmp_path / f"{name}.dxf")
        for number, name in enumerate(field.horizons)
    ]
    outputs = {"horizons": tmp_path / "out", "fault_sections": tmp_path / "faults.gpkg", "mesh": tmp_path / "all.glb"}
    outputs["faults"] = tmp_path / "lines.gpkg"
    assert qgis_process(MODEL, INPUT=paths, CRS="EPSG:32631", PIXEL_SIZE=30, **outputs).warnings == []

    for number, name in enumerate(field.horizons):
        values, x, y = read_raster(tmp_path / "out" / f"{name}.tif")
        truth = field.height(np.column_stack([x.ravel(), y.ravel()]), number)
        assert np.nanmedian(np.abs(values.ravel() - truth)) < field.interval / 20
    sections = QgsVectorLayer(str(outputs["fault_sections"]))
    assert sections.crs().authid() == "EPSG:32631"
    assert {feature["fault"] for feature in sections.getFeatures()} == set("ABCDE")
    assert set(trimesh.load(outputs["mesh"]).geometry) == {*field.horizons, *"ABCDE"}
    dems = sorted(outputs["horizons"].glob("*.tif"))
    measured = qgis_process("faultthrow", DEMS=dems, FAULTS=[outputs["faults"]], OUTPUT=tmp_path / "throw.gpkg")
    assert "Measured 5 faults" in measured.log


def test_skipping_the_faults_output_does_not_take_the_faults_out_of_the_model(run, tmp_path):
    path = save(draw_map(new_drawing(), example_field().contour_map(0)), tmp_path / "top.dxf")
    results = run(MODEL, INPUT=[path], PIXEL_SIZE=50, horizons=tmp_path / "out", fault_sections="TEMPORARY_OUTPUT")
    assert {feature["fault"] for feature in results["fault_sections"].getFeatures()} == set("ABCDE")


def test_a_drawing_needs_no_faults_points_or_crs(qgis_process, tmp_path):
    qgis_process(MODEL, INPUT=[save(slope(new_drawing()), tmp_path / "top.dxf")], horizons=tmp_path / "out")
    values, _, y = read_raster(tmp_path / "out" / "top.tif")
    assert values == pytest.approx(100 + y / 2, abs=0.1)


def test_the_model_and_each_of_its_parameters_have_help(provider):
    model = provider.algorithm(MODEL)
    assert "FAULTAGE_A" in model.shortHelpString()
    assert all(model.helpContent().get(parameter.name()) for parameter in model.parameterDefinitions())
