"""faultgrid:exampledata."""

import numpy as np
import pytest
from qgis.core import QgsProcessingContext, QgsProcessingException, QgsProcessingFeedback, QgsProject, QgsVectorLayer

from ...algorithms.synthetic import example_field

FIELDS = {"contours": ["height", "horizon"], "faults": ["name", "horizon"], "wells": ["name", "height", "horizon"]}


@pytest.fixture(scope="module")
def example(run, tmp_path_factory):
    return run("exampledata", OUTPUT=tmp_path_factory.mktemp("example") / "油田 example.gpkg")


def layer_of(example, name):
    return QgsVectorLayer(f"{example['OUTPUT']}|layername={name}")


@pytest.mark.parametrize("name", FIELDS)
def test_each_layer_comes_whole_and_for_the_top_horizon(example, name):
    whole, top = layer_of(example, name), layer_of(example, f"top_{name}")
    assert whole.fields().names() == top.fields().names() == ["fid", *FIELDS[name]]
    assert whole.crs().authid() == "EPSG:32631"
    horizons = [feature["horizon"] for feature in whole.getFeatures()]
    assert set(horizons) == {"Top", "Middle", "Base"}
    assert [feature["horizon"] for feature in top.getFeatures()] == ["Top"] * horizons.count("Top")
    assert f"top_{name}" in example.log


@pytest.mark.parametrize("name", ["contours", "wells"])
def test_heights_are_the_true_ones(example, name):
    field = example_field()
    for feature in layer_of(example, name).getFeatures():
        xy = np.array([(vertex.x(), vertex.y()) for vertex in feature.geometry().vertices()])
        assert field.height(xy, field.horizons.index(feature["horizon"])) == pytest.approx(feature["height"], abs=0.05)


def test_layers_load_labelled_with_only_the_top_horizon_showing(provider):
    from processing.gui.Postprocessing import handleAlgorithmResults

    project, context, feedback = QgsProject(), QgsProcessingContext(), QgsProcessingFeedback()
    context.setProject(project)
    tool = provider.algorithm("exampledata")
    assert tool.run({"OUTPUT": "TEMPORARY_OUTPUT"}, context, feedback)[1]
    assert handleAlgorithmResults(tool, context, feedback)

    nodes = project.layerTreeRoot().findLayers()
    assert len(nodes) == 6
    assert all(node.layer().labelsEnabled() for node in nodes)
    assert [node.name() for node in nodes if node.isVisible()] == ["top_wells", "top_faults", "top_contours"]


def test_running_again_replaces_the_file(run, example):
    count = layer_of(example, "wells").featureCount()
    assert layer_of(run("exampledata", OUTPUT=example["OUTPUT"]), "wells").featureCount() == count == 24


def test_a_format_with_one_layer_is_refused(run, tmp_path):
    with pytest.raises(QgsProcessingException, match=r"\.gpkg"):
        run("exampledata", OUTPUT=tmp_path / "example.shp")
    assert list(tmp_path.iterdir()) == []
