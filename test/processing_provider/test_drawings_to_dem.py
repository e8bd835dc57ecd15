"""From drawings to surfaces: the example field, map sheets, and what contourstodem must refuse."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsVectorLayer

from ...algorithms.contours.trimming import cut_at_barriers
from ...algorithms.core.shapes import Lines
from ...algorithms.faults.drawn import DrawnFaults
from ...algorithms.synthetic import example_field
from ..support.drawings import draw_map, new_drawing, polyline, save, slope
from ..support.layers import line_layer, point_layer, read_raster

KEYS = ("CONTOURS", "POINTS", "FAULTS")
FIELD = example_field()
WEST, SOUTH, EAST, NORTH = FIELD.extent
GRID = {"EXTENT": f"{WEST},{EAST},{SOUTH},{NORTH}", "PIXEL_SIZE": 30}


def imported(run, paths, **parameters):
    outputs = run("importdxf", INPUT=paths, **dict.fromkeys(KEYS, "TEMPORARY_OUTPUT"), **parameters)
    return {key: outputs[key] for key in KEYS}


def surface(run, **parameters):
    return read_raster(run("contourstodem", **GRID, **parameters)["OUTPUT"]).values


@pytest.fixture(scope="module")
def top():
    return FIELD.contour_map()


@pytest.fixture(scope="module")
def from_layers(run, top):
    return surface(
        run,
        CONTOURS=line_layer(list(top.contours), height=top.contours.heights),
        POINTS=point_layer(top.points.xy, height=top.points.z),
        FAULTS=line_layer(list(top.faults.lines), name=top.faults.names),
        HEIGHT_FIELD="height",
        POINTS_HEIGHT_FIELD="height",
    )


def test_the_example_field_in_r12_gives_the_surface_of_its_layers(run, tmp_path, top, from_layers):
    layers = imported(run, [save(draw_map(new_drawing("R12"), top), tmp_path / "top.dxf")])
    np.testing.assert_allclose(surface(run, **layers), from_layers, atol=1e-3)


def sheet(top, west, east):
    """Clip a map to a strip, and frame it."""
    edges = Lines.of([[(x, SOUTH - 1), (x, NORTH + 1)] for x in (west, east)])

    def clipped(lines):
        pieces = Lines.joined(*cut_at_barriers(lines, edges, 2))
        x = pieces.midpoints().xy[:, 0]
        return pieces.take((x > west) & (x < east))

    traces = clipped(top.faults.lines)
    wells = top.points.take((top.points.xy[:, 0] > west) & (top.points.xy[:, 0] < east))
    part = replace(
        top, contours=clipped(top.contours), points=wells, faults=DrawnFaults.of(traces, top.faults.names[traces.ids])
    )
    space = draw_map(new_drawing("R12"), part)
    polyline(space, [(west, SOUTH), (east, SOUTH), (east, NORTH), (west, NORTH), (west, SOUTH)], layer="FRAME")
    return space


@pytest.mark.parametrize("overlap", [0, 150])
def test_adjoining_sheets_grid_without_a_seam(run, tmp_path, top, from_layers, overlap):
    joins = [WEST - 1, WEST + 1900, WEST + 3900, EAST + 1]  # each runs through faults, the second through the pair
    paths = [
        save(sheet(top, west - overlap, east + overlap), tmp_path / f"{west:.0f}.dxf")
        for west, east in itertools.pairwise(joins)
    ]
    np.testing.assert_allclose(
        surface(run, **imported(run, paths, HORIZON="Top")), from_layers, atol=FIELD.interval / 100
    )


def test_horizons_are_not_mixed(run, tmp_path):
    paths = [save(slope(new_drawing()), tmp_path / f"{name}.dxf") for name in ("upper", "lower")]
    with pytest.raises(QgsProcessingException, match=r"upper, lower\. Filter.*Build horizon model.*HORIZON"):
        run("contourstodem", **imported(run, paths))


@pytest.mark.parametrize("key", KEYS)
def test_a_drawing_given_straight_points_to_the_importer(run, tmp_path, key):
    path = save(slope(new_drawing("R12")), tmp_path / "top.dxf")
    contours = imported(run, [path])["CONTOURS"]
    for drawing in (path, QgsVectorLayer(f"{path}|layername=entities|geometrytype=LineString")):
        with pytest.raises(QgsProcessingException, match="faultgrid:importdxf"):
            run("contourstodem", **{"CONTOURS": contours, key: drawing})


def test_a_drawing_that_lost_heights_in_conversion_points_to_the_importer(run, tmp_path):
    space = slope(new_drawing())
    space.add_polyline2d([(0, 60), (100, 60)], dxfattribs={"elevation": (0, 0, 130)})
    with gdal.ExceptionMgr():
        gdal.VectorTranslate(str(tmp_path / "top.gpkg"), save(space, tmp_path / "top.dxf"))
    with pytest.raises(QgsProcessingException, match=r"converted from DXF.*faultgrid:importdxf"):
        run("contourstodem", CONTOURS=tmp_path / "top.gpkg")
