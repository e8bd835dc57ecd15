"""Order, thickness and well-only horizons in buildmodel, through QGIS."""

from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsProcessingException

from ...algorithms.synthetic import example_field
from ...processing_provider import styles
from ..support.layers import features_of, line_layer, point_layer, read_raster
from ..support.stacks import GRID, centres

X, Y = centres(GRID)
WELLS = [(105, 105), (205, 495), (355, 295), (405, 85)]


def planes(*blocks):
    """Contours along y = constant. A block is horizon, west, east, height at y = 0, rise northwards, and spacing."""
    rows = [
        ([(west, y), (east, y)], level + slope * y, name)
        for name, west, east, level, slope, step in blocks
        for y in range(0, 601, step)
    ]
    lines, heights, names = zip(*rows)
    return {"CONTOURS": line_layer(lines, height=list(map(float, heights)), horizon=names), "HEIGHT_FIELD": "height"}


def stepped(name, at, level, throw=40, step=50):
    return (name, 0, at, level, 0.1, step), (name, at, 1000, level - throw, 0.1, step)


def tops(**horizons):
    rows = [(xy, float(height(*xy)), name) for name, (places, height) in horizons.items() for xy in places]
    places, heights, names = zip(*rows)
    wells = [f"W{x}" for x, _ in places]
    return {"POINTS": point_layer(places, height=heights, horizon=names, name=wells), "POINTS_HEIGHT_FIELD": "height"}


def northwards(*places, **fields):
    return line_layer([[(x, 0), (x, 600)] for x in places], **fields)


@pytest.fixture
def build(run, tmp_path_factory):
    def built(**inputs):
        folder = tmp_path_factory.mktemp("model")
        layout = {"EXTENT": "0,1000,0,600", "PIXEL_SIZE": 10, "MISTIES": "memory:"}
        result = run("buildmodel", **layout | inputs, OUTPUT=str(folder / "h"), THICKNESS=str(folder / "t"))
        paths = [*map(Path, result["DEMS"]), *Path(result["THICKNESS"]).glob("*.tif")]
        return {path.stem: read_raster(path).values for path in paths}, result

    return built


@pytest.mark.parametrize("sign", [1, -1], ids=["heights", "depths"])
def test_a_crossing_of_3_cm_is_reported_and_a_minimum_thickness_survives_float32(build, sign):
    blocks = ("Base", 0, 1000, -3000.57, 0.101, 200), ("Top", 0, 1000, -3000, 0.1, 50)
    inputs = planes(*((*block[:3], sign * block[3], sign * block[4], block[5]) for block in blocks))
    inputs |= {"DEPTH": sign < 0, "EXTENT": "0,1000,-5,605"}
    free, result = build(**inputs, KEEP_ORDER=False)
    assert free["Top-Base"].min() == pytest.approx(-0.03, abs=0.002)
    assert any("cross in" in text and "by up to 0.03" in text.replace("0.029", "0.03") for text in result.warnings)
    for least in (0, 1e-5, 0.01):
        kept, result = build(**inputs, MIN_THICKNESS=least)
        assert list(kept) == ["Top", "Base", "Top-Base"]
        assert (sign * (kept["Top"] - kept["Base"])).min() >= least
        assert kept["Top-Base"].min() >= least
        assert np.array_equal(kept["Top"], free["Top"])
        assert np.abs(kept["Base"] - free["Base"]).max() < 0.032 + least
        assert any("moved into order" in text for text in result.warnings)


def test_the_worse_mapped_horizon_gives_way_without_a_crease(build):
    rasters, _ = build(**planes(("Top", 0, 1000, 0, 0.1, 50), ("Base", 0, 1000, -45, 0.2, 600)))
    assert rasters["Top"] == pytest.approx(Y / 10, abs=0.01)
    far = np.abs(Y - 450) > 70
    assert rasters["Base"][far] == pytest.approx(np.minimum(Y / 5 - 45, Y / 10)[far], abs=0.01)
    assert np.abs(np.diff(rasters["Base"], 2, axis=0)).max() < 0.2  # a plain clip bends by 0.5 twice


def test_a_well_wins_over_a_neighbour_that_is_only_extrapolated(build):
    wells = tops(Base=([*WELLS, (905, 305)], lambda x, y: y / 10 + (3 if x > 900 else -10)))
    rasters, result = build(**planes(("Top", 0, 500, 0, 0.1, 50)), **wells)
    assert rasters["Top-Base"].min() >= 0
    assert max(abs(row["residual"]) for row in features_of(result["MISTIES"])) < 0.05
    assert rasters["Top"][X < 500] == pytest.approx(Y[X < 500] / 10, abs=0.01)


def test_a_well_that_contradicts_a_contour_has_a_mistie(build):
    wells = tops(Base=([*WELLS, (905, 300)], lambda x, y: y / 10 + (3 if x > 900 else -10)))
    _, result = build(**planes(("Top", 0, 1000, 0, 0.1, 50)), **wells)
    styles.misties(result["MISTIES"])
    assert "residual" in result["MISTIES"].labeling().settings().fieldName
    residuals = {row["well"]: row["residual"] for row in features_of(result["MISTIES"])}
    assert residuals == pytest.approx({"W105": 0, "W205": 0, "W355": 0, "W405": 0, "W905": -3}, abs=0.3)


@pytest.mark.parametrize("names", [["F", "F"], ["", ""], ["F", "f 1"]])
def test_the_offset_of_a_dipping_fault_is_no_crossing(build, names):
    faults = northwards(503, 533, name=names, horizon=["Top", "Base"])
    rasters, result = build(**planes(*stepped("Top", 503, 0), *stepped("Base", 533, -15, step=100)), FAULTS=faults)
    assert not any("cross" in text for text in result.warnings)
    assert rasters["Base"] == pytest.approx(Y / 10 - 15 - 40 * (X > 533), abs=0.01)
    assert rasters["Top-Base"] == pytest.approx(np.where((X > 503) & (X < 533), np.nan, 15), abs=0.01, nan_ok=True)


def test_giving_way_leaves_no_step_beside_a_dipping_fault(build):
    faults = northwards(503, 553, name=["F"] * 2, horizon=["Top", "Base"])
    blocks = planes(*stepped("Top", 503, 0), *stepped("Base", 553, -15, step=100))
    rasters, _ = build(**blocks, FAULTS=faults, MIN_THICKNESS=20)
    assert rasters["Base"] == pytest.approx(Y / 10 - 20 - 40 * (X > 553), abs=0.02)


def test_many_thin_units_all_keep_their_minimum(build):
    levels = {"C": (-2, 50), "A": (0, 100), "E": (-4, 60), "B": (-1, 600), "D": (-3, 300)}
    blocks = [(name, 0, 1000, 2000 + level, 0.1, step) for name, (level, step) in levels.items()]
    rasters, _ = build(**planes(*blocks), MIN_THICKNESS=1.7)
    assert list(rasters)[:5] == list("ABCDE")
    thicknesses = -np.diff([rasters[name] for name in "ABCDE"], axis=0)
    assert 1.7 <= thicknesses.min() <= thicknesses.max() < 1.71


@pytest.mark.parametrize("wells", [WELLS, WELLS[:1]], ids=["four wells", "one well"])
@pytest.mark.parametrize("at", [None, 563], ids=["inherited fault", "own fault"])
def test_a_well_only_horizon_takes_its_neighbours_shape_and_faults(build, wells, at):
    faults = (
        northwards(503, at or 0, name=["F"] * 2, horizon=["Top", "Base"]) if at else northwards(503, horizon=["Top"])
    )
    inputs = planes(*stepped("Top", 503, 0)) | tops(Base=(wells, lambda _, y: y / 10 - 30))
    rasters, result = build(**inputs, FAULTS=faults, SECTIONS="memory:")
    assert rasters["Base"] == pytest.approx(Y / 10 - 30 - 40 * ((at or 503) < X), abs=0.05)
    assert "Base" in {row["lower"] for row in features_of(result["SECTIONS"])}
    assert not result.warnings


def test_with_wells_alone_the_horizon_that_has_fewer_follows(build):
    def dome(x, y):
        return 50 - np.hypot(x - 800, y - 300) / 10

    wells = tops(Top=([*WELLS, (805, 305), (995, 105)], dome), Base=(WELLS, lambda x, y: dome(x, y) - 12))
    assert build(**wells)[0]["Top-Base"] == pytest.approx(12, abs=0.2)


def test_a_block_with_a_well_but_no_neighbour_is_not_lost(build):
    wells = tops(Base=([*WELLS, (805, 305)], lambda x, y: y / 10 - 30 - 40 * (x > 503)))
    rasters, _ = build(**planes(("Top", 0, 503, 0, 0.1, 50)), **wells, FAULTS=northwards(503))
    assert np.isnan(rasters["Top"][X > 503]).all()
    assert rasters["Base"] == pytest.approx(Y / 10 - 30 - 40 * (X > 503), abs=0.5)


def test_wells_outside_the_extent_still_count(build):
    inputs = planes(*stepped("Top", 503, 0)) | tops(Base=(WELLS, lambda _, y: y / 10 - 30))
    rasters, result = build(**inputs, FAULTS=northwards(503), EXTENT="600,1000,0,600")
    assert rasters["Base"] == pytest.approx(Y[:, 60:] / 10 - 70, abs=0.05)
    assert not any(row["residual"] for row in features_of(result["MISTIES"]))


def test_a_surface_that_is_not_parallel_is_gridded_alone(build):
    places = [*WELLS, (805, 505), (905, 105)]
    inputs = planes(*stepped("Seam", 503, 0)) | tops(Ground=(places, lambda x, _: 200 + x / 500))
    rasters, _ = build(**inputs, FAULTS=northwards(503, horizon=["Seam"]))
    assert rasters["Ground"] == pytest.approx(200 + X / 500, abs=0.1)


def test_the_order_comes_from_shared_places_not_from_mean_heights(build):
    wells = tops(Sand=([(105, 5), (805, 15), (405, 55)], lambda _, y: y / 10 + 5))
    assert list(build(**planes(("Shale", 0, 1000, 0, 0.1, 50)), **wells)[0]) == ["Sand", "Shale", "Sand-Shale"]


def test_a_stated_throw_fills_an_empty_block_on_every_horizon(build):
    inputs = planes(("Top", 0, 503, 1000, 0.1, 50)) | tops(Base=(WELLS, lambda _, y: 1030 + y / 10))
    rasters, _ = build(**inputs, FAULTS=northwards(503, throw=[20]), THROW_FIELD="throw", DEPTH=True)
    assert rasters["Base"] == pytest.approx(1030 + Y / 10 + 20 * (X > 503), abs=1)


def test_a_horizon_with_only_faults_is_left_out_by_name(build):
    inputs = planes(*stepped("Top", 503, 0)) | tops(Base=(WELLS, lambda _, y: y / 10 - 30))
    rasters, result = build(**inputs, FAULTS=northwards(503, 520, horizon=["Top", "Middle"]))
    assert list(rasters) == ["Top", "Base", "Top-Base"]
    assert any("Left out Middle" in text for text in result.warnings)


def test_a_minimum_thickness_is_never_silently_ignored(build):
    with pytest.raises(QgsProcessingException, match="MIN_THICKNESS"):
        build(**planes(("Top", 0, 1000, 0, 0.1, 50)), MIN_THICKNESS=1, KEEP_ORDER=False)


def test_the_example_base_comes_back_from_its_wells_and_dipping_faults(build):
    field = example_field()
    grid, top, base = field.grid(30), field.contour_map(0), field.contour_map(2)
    west, south, east, north = grid.extent
    lines, horizons = [*top.faults.lines, *base.faults.lines], ["Top"] * len(top.faults) + ["Base"] * len(base.faults)
    inputs = {
        "CONTOURS": line_layer(list(top.contours), height=top.contours.heights, horizon=["Top"] * len(top.contours)),
        "HEIGHT_FIELD": "height",
        "POINTS": point_layer(np.column_stack([base.points.xy, base.points.z]), horizon=["Base"] * len(base.points)),
        "FAULTS": line_layer(lines, name=[*top.faults.names, *base.faults.names], horizon=horizons),
        "EXTENT": f"{west},{east},{south},{north}",
        "PIXEL_SIZE": 30,
    }
    following, alone = (build(**inputs, CONFORM=flag)[0]["Base"] - field.truth(grid, 2) for flag in (True, False))
    assert np.sqrt(np.nanmean(following**2)) < np.sqrt(np.nanmean(alone**2)) / 2
    assert np.isnan(following).sum() == np.isnan(field.truth(grid, 2)).sum()
