"""Reading layers: straight from the file or through QGIS, and CSV files as people save them."""

from contextlib import ExitStack

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsField,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QMetaType

from ...algorithms.core.messages import FaultGridError
from ...processing_provider.call import Call
from ...processing_provider.inputs import layers as layers_in
from ...processing_provider.inputs.contour_map import read_map
from ..support.layers import METRIC_CRS, read_raster, wkt_layer

FIELDS = {"height": [1.5, None, -3.25, 4.0], "level": [7, 8, None, 2**40], "label": [" 12,5", None, "", "B"]}
SHAPES = {
    "points": ["Point (1 2)", None, "Point (3 4)", "Point (5.1 6.2)"],
    "multipoints": ["MultiPointZ ((1 2 3),(2 3 4))", None, "MultiPointZ ((3 4 0))", "MultiPointZ ((5 6 7))"],
    "lines": ["LineStringZM (0 0 1 9, 1 1 2 9)", None, "LineStringZM (2 2 3 9, 3 3 4 9, 4 3 4 9)", None],
    "polygons": [
        "MultiPolygon (((0 0, 0 9, 9 9, 0 0), (1 4, 2 6, 1 6, 1 4)), ((20 0, 20 9, 29 9, 20 0)))",
        "MultiPolygon (((0 0, 0 1, 1 1, 0 0)))",
        None,
        None,
    ],
}


@pytest.fixture
def call_with(provider):
    def make(layer=None, **parameters):
        context = QgsProcessingContext()
        if layer is not None:
            context.temporaryLayerStore().addMapLayer(layer)
        return Call(provider.algorithm("contourstodem"), parameters, context, QgsProcessingFeedback(), ExitStack())

    return make


def saved(layer, path):
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.fileEncoding = QgsVectorFileWriter.driverForExtension(path.suffix), "UTF-8"
    QgsVectorFileWriter.writeAsVectorFormatV3(layer, str(path), QgsCoordinateTransformContext(), options)
    return QgsVectorLayer(str(path))


def read(call, fields, crs=METRIC_CRS):
    return layers_in.read_table(call, call.features("POINTS"), fields, QgsCoordinateReferenceSystem(crs))


def contents(table):
    shapes = [*vars(table.points).values(), table.lines.xy, table.lines.z, table.lines.offsets, table.lines.ids]
    numbers = [table.numbers(name, "point") for name in ("HEIGHT", "level")]
    return [*shapes, table.is_ring, table.feature_ids, *numbers, *map(table.texts, table.columns)]


@pytest.mark.parametrize("extension", ["gpkg", "shp", "fgb"])
@pytest.mark.parametrize("shapes", SHAPES.values(), ids=SHAPES)
def test_batches_give_the_table_that_qgis_gives(call_with, tmp_path, monkeypatch, extension, shapes):
    layer = saved(wkt_layer(shapes, **FIELDS), tmp_path / f"layer.{extension}")
    call, fields = call_with(POINTS=layer), ["HEIGHT", "level", "label"]
    through_qgis = layers_in.read_table(call, layer, fields, layer.crs())
    monkeypatch.delattr(layers_in, "_read_one_by_one")
    np.testing.assert_equal(contents(read(call, fields)), contents(through_qgis))


def test_batches_join_up_when_only_a_late_one_has_nulls_and_long_text(call_with, tmp_path):
    rows = [f"{number},0,{number / 4},{number},a" for number in range(66_000)]  # a batch holds 65,536
    (tmp_path / "rows.csv").write_text("\n".join(["x,y,height,level,label", *rows, "1,2,,," + "é" * 300, ""]), "utf-8")
    options = ["X_POSSIBLE_NAMES=x", "Y_POSSIBLE_NAMES=y", "AUTODETECT_TYPE=YES"]
    with gdal.ExceptionMgr(), gdal.OpenEx(str(tmp_path / "rows.csv"), gdal.OF_VECTOR, open_options=options) as source:
        gdal.VectorTranslate(str(tmp_path / "rows.gpkg"), source, layerCreationOptions=["SPATIAL_INDEX=NO"])
    table = read(call_with(POINTS=str(tmp_path / "rows.gpkg")), ["height", "label"])
    np.testing.assert_array_equal(table.numbers("height", "point"), [*np.arange(66_000) / 4, np.nan])
    np.testing.assert_array_equal(table.points.xy[:, 0], [*range(66_000), 1])
    assert table.texts("label").tolist() == ["a"] * 66_000 + ["é" * 300]


def test_what_qgis_adds_to_a_file_is_honoured(call_with, tmp_path):
    points = [f"Point ({500_000 + number} 0)" for number in range(3)]
    layer = saved(wkt_layer(points, height=[1.0, 2.0, 3.0]), tmp_path / "layer.gpkg")
    call = call_with(layer, POINTS=layer)

    def heights(value=layer, field="height"):
        call.parameters["POINTS"] = value
        return read(call, [field]).numbers(field, "point").tolist()

    layer.selectByIds([2])
    assert heights(QgsProcessingFeatureSourceDefinition(layer.id(), selectedFeaturesOnly=True)) == [2]
    assert heights(QgsProcessingFeatureSourceDefinition(layer.id(), featureLimit=2)) == [1, 2]
    assert heights(QgsProcessingFeatureSourceDefinition(layer.id(), filterExpression="height > 2")) == [3]
    assert heights(field="fid") == [1, 2, 3]
    assert read(call, [], "EPSG:4326").points.xy[0] == pytest.approx((3, 0))
    layer.addExpressionField("-height", QgsField("depth", QMetaType.Type.Double))
    assert heights(field="depth") == [-1, -2, -3]
    layer.setSubsetString("height < 3")
    assert heights() == [1, 2]
    layer.setSubsetString("")
    layer.startEditing()
    layer.changeAttributeValue(1, layer.fields().lookupField("height"), 9.0)
    assert heights() == [9, 2, 3]
    layer.rollBack()


def test_a_shapefile_is_read_in_the_encoding_that_the_user_chose(call_with, tmp_path):
    layer = saved(wkt_layer(["Point (0 0)"], name=["é"]), tmp_path / "layer.shp")
    layer.setProviderEncoding("latin1")
    assert read(call_with(POINTS=layer), ["name"]).texts("name").tolist() == [next(layer.getFeatures())["name"]]


WELLS = [(500100.5, 6000200.25, -1510.5), (500900, 6000100, -1520), (500400.125, 6000800, -350.125)]
CLEAN = "name,x,y,z\nA,500100.5,6000200.25,-1510.5\nB,500900,6000100,-1520\nC,500400.125,6000800,-350.125\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED_AS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "tabs": EUROPEAN.replace(";", "\t"),
    "empty rows": "\ufeff" + EUROPEAN.replace("\n", "\r\n;;;\r\n\r\n"),
    "grouped": EUROPEAN.replace("500100", "500 100").replace("6000200", "6.000.200").replace("1510", "1\xa0510"),
    "quoted thousands": CLEAN.replace("500100.5", '"500,100.5"').replace("-1510.5", '"-1,510.5"'),
    "units and totals": CLEAN.replace("z\n", "z\n,m,m,m MSL\n") + "Mean,,,-1126.9\n",
    "typed heights": CLEAN.replace("-1520", "−1520 m") + "D,500500,6000500,n/a\n",
    "LF, then CR LF": CLEAN.replace("\n", "\r\n").replace("\r\n", "\n", 2),
    "a cell of two lines": CLEAN.replace("\n", "\r\n").replace("B,", '"B\nnorth",'),
    "null markers": CLEAN + "D,500500,6000500,-9999\nE,500600,6000500,1e30\n",
}


def loaded(tmp_path, text, way):
    path = tmp_path / "wells 1.csv"
    path.write_bytes(text.encode())
    delimiter = "%5Ct" if "\t" in text else ";" if ";" in text else ","
    with_z = way.endswith("Z")
    if way.startswith("ogr"):
        options = "".join(f"|option:{axis}_POSSIBLE_NAMES={axis.lower()}" for axis in "XYZ"[: 2 + with_z])
        layer = QgsVectorLayer(f"{path}{options}|option:AUTODETECT_TYPE=YES", "wells", "ogr")
    else:
        options = "&zField=z" * with_z + "&decimalPoint=," * ("comma" in way)
        source = f"{path.as_uri()}?type=csv&delimiter={delimiter}&xField=x&yField=y{options}"
        layer = QgsVectorLayer(source, "wells", "delimitedtext")
    layer.setCrs(QgsCoordinateReferenceSystem(METRIC_CRS))
    return {"POINTS": layer, "POINTS_HEIGHT_FIELD": None if with_z else "z"}


def wells_in(call, crs=METRIC_CRS):
    points = read_map(call, QgsCoordinateReferenceSystem(crs)).points
    return list(zip(*points.xy.T.tolist(), points.z.tolist()))


@pytest.mark.parametrize("way", ["text", "text with Z", "ogr", "ogr with Z"])
@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_wells_as_people_save_them(call_with, tmp_path, text, way):
    assert wells_in(call_with(**loaded(tmp_path, text, way))) == WELLS


def test_decimal_commas_give_the_same_surface_and_are_reported(run, tmp_path):
    clean = run("contourstodem", PIXEL_SIZE=20, **loaded(tmp_path, CLEAN, "text"))
    for way in ("text, comma", "text"):
        result = run("contourstodem", PIXEL_SIZE=20, **loaded(tmp_path, EUROPEAN, way))
        np.testing.assert_array_equal(read_raster(result["OUTPUT"]).values, read_raster(clean["OUTPUT"]).values)
    assert "2 rows of wells that QGIS does not show" in result.log


def test_rows_read_again_are_reprojected(call_with, tmp_path):
    assert wells_in(call_with(**loaded(tmp_path, EUROPEAN, "text")), "EPSG:32731")[0] == pytest.approx(
        np.add(WELLS[0], (0, 10_000_000, 0)), abs=1e-3
    )


@pytest.mark.parametrize(
    ("text", "way", "message"),
    [
        (CLEAN.replace("-1520", '"-1,520"'), "text", "could be 1.52 or 1520"),
        (CLEAN.replace("-1520", '"-1,520"'), "ogr with Z", "could be 1.52 or 1520"),
        (EUROPEAN.replace("-1520", "-1.520"), "text, comma", "could be -1.52 or -1520"),
        (CLEAN.replace("500900", '"500,900"'), "ogr", 'coordinate "500,900", which could be'),
        (CLEAN.replace("500900", "5009OO"), "text", 'Row 3 has the coordinate "5009OO"'),
        (EUROPEAN.replace("500900", "500900,5"), "text", 'such as "500100,5".*Decimal separator is comma'),
        (CLEAN.replace("\n", "\r\n", 2), "text", "mixed line ends.*line 1 ends in CR LF, and line 3 in LF"),
        (EUROPEAN.replace("\n", "\r\n", 1), "text with Z", "mixed line ends.*line 2 in LF"),
        (CLEAN.replace("\nC", "\rC"), "text", "mixed line ends.*line 3 in CR"),
        ("name,x,y,z\n", "text", "no rows below its header"),
        (CLEAN.replace(".", ","), "text", "Row 2 of wells has more values than the header"),
        (CLEAN + CLEAN.partition("\n")[2].replace(",-", ",-1"), "text", "tops of several horizons"),
    ],
)
def test_an_unclear_file_is_refused_with_the_cause(call_with, tmp_path, text, way, message):
    with pytest.raises(FaultGridError, match=message):
        wells_in(call_with(**loaded(tmp_path, text, way)))


def test_a_filter_is_honoured_unless_it_cannot_see_every_row(call_with, tmp_path):
    parameters = loaded(tmp_path, EUROPEAN, "text, comma")
    parameters["POINTS"].setSubsetString("name <> 'B'")
    assert wells_in(call_with(**parameters)) == WELLS[::2]
    parameters = loaded(tmp_path, EUROPEAN, "text")
    parameters["POINTS"].setSubsetString("name <> 'C'")
    with pytest.raises(FaultGridError, match=r"row 2 of wells.*Decimal separator is comma"):
        wells_in(call_with(**parameters))


def test_a_first_row_taken_for_a_header_is_named(call_with, tmp_path):
    (tmp_path / "wells.csv").write_text("500100,6000200,5\n500200,6000300,6\n")
    source = f"{(tmp_path / 'wells.csv').as_uri()}?xField=500100&yField=6000200&zField=5"
    with pytest.raises(FaultGridError, match="taken for field names"):
        wells_in(call_with(POINTS=QgsVectorLayer(source, "wells", "delimitedtext")))


def test_a_table_without_geometry_is_refused_with_a_source_that_works(run, tmp_path):
    path = tmp_path / "wells.csv"
    path.write_text(EUROPEAN)
    with pytest.raises(QgsProcessingException, match="table with no geometry") as refusal:
        run("contourstodem", POINTS=path, POINTS_HEIGHT_FIELD="z")
    source = str(refusal.value).split('"')[-2].replace("file:///folder/wells.csv", path.as_uri())
    result = run("contourstodem", POINTS=source, POINTS_HEIGHT_FIELD="z", PIXEL_SIZE=20)
    assert np.isfinite(read_raster(result["OUTPUT"]).values).all()
