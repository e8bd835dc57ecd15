"""A coal-mine plan with both walls' contours between two cutoffs, through every tool."""

import ezdxf
import numpy as np
import pytest
from qgis.core import QgsProcessingException

from ..support.layers import features_of, line_layer, read_raster
from ..support.thrusts import INTERVAL, Field, Thrust

THROW, HEAVE = 85, 85 * 3**0.5
# The fault falls 30° to the west, and 1 in 10 to the south as the seams do.
DIP, DIP_DIRECTION = np.degrees(np.arctan(np.hypot(3**-0.5, 0.1))), 270 - np.degrees(np.arctan(0.1 * 3**0.5))
SEAMS = {
    name: Field((Thrust(x=1003 + level * 3**0.5, bend=0),), lambda x, y, level=level: level + 0.1 * (y - 800) + 0 * x)
    for name, level in (("upper coal", 0), ("lower coal", -60))
}
SEAM = SEAMS["upper coal"]
GRID = {"EXTENT": "0,2000,0,1600", "PIXEL_SIZE": 10}
TEMPORARY = "TEMPORARY_OUTPUT"


def plan(sign=1, **fields):
    contours, faults = SEAM.contours(), SEAM.faults()
    return {
        "CONTOURS": line_layer(list(contours), height=sign * contours.heights),
        "HEIGHT_FIELD": "height",
        "FAULTS": line_layer(list(faults.lines), name=faults.names, **fields),
    }


def assert_both_sheets(upper, lower, sign=1):
    (above, x, y), below = read_raster(upper), read_raster(lower).values
    inside = SEAM.in_overlap(x, y)
    assert np.abs(sign * above - SEAM.height(x, y)).max() < 0.05 * INTERVAL
    assert np.abs(sign * below - SEAM.height(x, y, False))[inside].max() < 0.05 * INTERVAL
    assert np.isnan(below[~inside]).all()


def column(layer, name):
    return np.array([feature[name] for feature in features_of(layer)])


def assert_thrust(sections):
    area = column(sections, "area")
    assert np.average(column(sections, "dip"), weights=area) == pytest.approx(DIP, abs=0.05)
    assert np.average(column(sections, "dip_direction"), weights=area) == pytest.approx(DIP_DIRECTION, abs=0.05)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_crossings_are_no_error_and_give_two_sheets(run, tmp_path, sign):
    inputs = plan(sign, sense=[" Reverse", None]) | {"FAULT_TYPE_FIELD": "sense", "DEPTH": sign < 0}
    files = {"OUTPUT": str(tmp_path / "coal.tif"), "LOWER_SHEET": str(tmp_path / "under" / "coal.tif")}
    assert not run("contourstodem", **inputs, **GRID, **files).warnings
    assert_both_sheets(*files.values(), sign)
    checked = run("checkcontours", **inputs, **GRID, OUTPUT=TEMPORARY, REPORT=str(tmp_path / "check.html"))
    assert checked["OUTPUT"].featureCount() == 0

    stack = {"DEMS": [files["OUTPUT"]], "FAULTS": [inputs["FAULTS"]], "FAULT_TYPE_FIELD": "sense", "DEPTH": sign < 0}
    sections = run("faultsections", **stack, OUTPUT=TEMPORARY)
    assert not sections.warnings
    assert_thrust(sections["OUTPUT"])
    throw = run("faultthrow", **stack, OUTPUT=TEMPORARY)["OUTPUT"]
    for name, truth in (("throw", THROW), ("heave", -HEAVE), ("dip", 30), ("down_azimuth", 90)):
        assert column(throw, name) == pytest.approx(truth, abs=0.5)


def test_a_lower_sheet_can_be_given_or_else_is_extrapolated(run, tmp_path):
    inputs = plan(type=["reverse"] * 2)
    made = run("contourstodem", **inputs, **GRID, OUTPUT=TEMPORARY, LOWER_SHEET=str(tmp_path / "lower.tif"))
    assert 'Using the field "type"' in str(made.log)
    moved = (tmp_path / "lower.tif").rename(tmp_path / "moved.tif")
    stack = {"DEMS": [made["OUTPUT"]], "FAULTS": [inputs["FAULTS"]], "OUTPUT": TEMPORARY}
    given, guessed = run("faultsections", **stack, LOWER_SHEETS=[str(moved)]), run("faultsections", **stack)
    assert not given.warnings
    assert "has no lower sheet" in str(guessed.warnings)
    assert_thrust(given["OUTPUT"])
    assert_thrust(guessed["OUTPUT"])
    with pytest.raises(QgsProcessingException, match="holds 2 rasters, but reverse faults overlap on 1 horizon"):
        run("faultsections", **stack, LOWER_SHEETS=[str(moved), made["OUTPUT"]])


@pytest.mark.parametrize("fields", [{}, {"type": ["major", "minor"]}])
def test_an_unmarked_pair_is_told_how_to_say_reverse(run, fields):
    with pytest.raises(QgsProcessingException, match=r'"reverse".*FAULT_TYPE_FIELD.*_REVERSE'):
        run("contourstodem", **plan(**fields), **GRID, OUTPUT=TEMPORARY)


def test_an_unknown_type_is_named(run):
    with pytest.raises(QgsProcessingException, match='Fault 2 has the type "revers"'):
        run("contourstodem", **plan(sense=["reverse", "revers"]), FAULT_TYPE_FIELD="sense", OUTPUT=TEMPORARY)


def test_drawings_go_straight_to_a_model_whose_rasters_keep_their_lower_sheets(run, tmp_path):
    for name, seam in SEAMS.items():
        drawing, contours, faults = ezdxf.new(), seam.contours(), seam.faults()
        for line, height in zip(contours, contours.heights):
            drawing.modelspace().add_lwpolyline(line, dxfattribs={"layer": "CONTOURS", "elevation": height - 500})
        for line, layer in zip(faults.lines, ("FAULTAGE_R1_REVERSE", "FAULTAGE_R2")):
            drawing.modelspace().add_lwpolyline(line, dxfattribs={"layer": layer})
        drawing.saveas(tmp_path / f"{name}.dxf")
    drawings = [str(path) for path in tmp_path.glob("*.dxf")]
    layers = run("importdxf", INPUT=drawings, CONTOURS=TEMPORARY, FAULTS=TEMPORARY)
    inputs = {"CONTOURS": layers["CONTOURS"], "HEIGHT_FIELD": "height", "FAULTS": layers["FAULTS"]}
    outputs = {"OUTPUT": str(tmp_path / "model"), "SECTIONS": TEMPORARY, "MESH": str(tmp_path / "built.obj")}
    model = run("buildmodel", **inputs, **GRID, **outputs)
    assert not model.warnings
    assert_thrust(model["SECTIONS"])

    folder = (tmp_path / "model").rename(tmp_path / "moved")
    stack = {"DEMS": [str(folder / f"{name}.tif") for name in SEAMS], "FAULTS": [layers["FAULTS"]]}
    assert sorted(path.stem for path in (folder / "lower").iterdir()) == sorted(SEAMS)
    assert not run("exportmesh", **stack, OUTPUT=str(tmp_path / "again.obj")).warnings
    assert (tmp_path / "again.obj").read_text() == (tmp_path / "built.obj").read_text()
