"""Volumes against exact solids."""

from dataclasses import replace

import numpy as np
import pytest

from .....algorithms.api.rock import measure_volumes
from .....algorithms.core.grid import Grid
from .....algorithms.core.messages import FaultGridError
from .....algorithms.core.progress import Progress
from .....algorithms.core.shapes import Lines
from .....algorithms.framework.horizon import Horizon
from .....algorithms.geometry.coverage import ring_areas
from ....support.beds import THRUST, CutBed, ring
from ....support.stacks import GRID, centres, horizon

EXACT = 0.003
X, Y = centres(GRID)


def measured(*horizons, **options):
    warnings = []
    return measure_volumes(*horizons, **options, progress=Progress(warn=warnings.append)), " ".join(warnings)


def level(height, name="Top"):
    return Horizon(name, GRID, np.zeros(X.shape) + height)


def random_bed(seed):
    generator = np.random.default_rng(seed)
    is_thrust = seed % 3 == 2
    return CutBed(
        generator.uniform(5, 70),
        generator.uniform(3, 70) * (-1 if is_thrust else 1),
        generator.uniform(30, 50) if is_thrust else generator.uniform(45, 85),
        generator.uniform(0, 360),
        tuple(generator.uniform(-0.08, 0.08, 2)),
    )


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("floor", ["base", "thickness"])
def test_each_block_has_its_wedge(seed, floor):
    bed, form = random_bed(seed), ["pair", "polygon"][seed % 2]
    contact = None if seed < 6 else -bed.thickness - max(bed.throw, 0) + 5
    given = {floor: bed.horizon(bed.thickness, form=form) if floor == "base" else bed.thickness}
    found, warnings = measured(bed.horizon(form=form), contact=contact, **given)
    assert found.table["volume"] == pytest.approx(bed.volumes(contact), rel=EXACT)
    assert found.curve.volume[0] == pytest.approx(found.table["volume"].sum())
    assert not warnings


@pytest.mark.parametrize("bed", [CutBed(), THRUST])
def test_the_curve_is_the_volume_above_each_level(bed):
    curve = measured(bed.horizon(), bed.horizon(bed.thickness))[0].curve
    exact = [sum(bed.volumes(height)) for height in curve.levels[::20]]
    assert curve.volume[::20] == pytest.approx(exact, abs=EXACT * exact[0])
    assert curve.area[-1] == curve.volume[-1] == 0


def test_a_repeated_section_counts_twice():
    bed = replace(THRUST, dip_direction=90, slope=(0, 0))
    found, _ = measured(bed.horizon(), bed.horizon(30), areas=Lines.of([ring(300, 100, 700, 500)]))
    area = (400 + 50 * 3**0.5) * 400
    assert [found.table[name][0] for name in ("area", "volume", "mean_thickness")] == pytest.approx(
        [area, 30 * area, 30], rel=1e-3
    )


@pytest.mark.parametrize("grid", [Grid(-33, 640, 7, 7, 100, 155), Grid(-50, 650, 23, 17, 42, 48)])
def test_the_base_may_be_on_another_grid(grid):
    bed = CutBed()
    found, warnings = measured(bed.horizon(), bed.horizon(30, grid), contact=-40)
    assert found.table["volume"] == pytest.approx(bed.volumes(-40), rel=EXACT)
    assert not warnings


def test_a_raster_of_thickness_is_read_on_its_own_side_of_the_fault():
    line = [[(503, -50), (503, 650)]]
    top = horizon("Top", lambda x, _: -20.0 * (x > 503), line)
    thickness = horizon("Thickness", lambda x, y: np.where(x > 503, 8, 2) + y / 300, line)
    assert measured(top, thickness=thickness)[0].table["volume"] == pytest.approx(
        [497 * 600 * 9, 503 * 600 * 3], rel=2e-4
    )


def test_blocks_end_on_their_faults():
    lines = [[(403.3, -50), (403.3, 650)], [(403.3, 204), (1050, 204)], [(100, 300), (200, 400)]]
    top = horizon("Top", lambda x, y: -20.0 * (x > 403.3) * (1 + (y > 204)), lines, ["A", "B", "C"])
    found, _ = measured(top, thickness=1)
    areas = [403.3 * 600, 596.7 * 396, 596.7 * 204]
    assert found.table["area"] == pytest.approx(areas, rel=3e-4)
    assert np.bincount(found.outlines.ids, ring_areas(found.outlines)) == pytest.approx(areas, rel=1e-3)


def test_a_wedge_too_narrow_for_nodes_is_not_unmapped():
    lines = [[(501, -50), (501, 650)], [(501, 40), (551, 650)]]
    top = horizon("Top", lambda x, y: -20.0 * (x > 501) * (1 + (x > 501 + (y - 40) * 50 / 610)), lines, ["A", "B"])
    assert measured(top, thickness=1)[0].unmapped < 5


def test_no_ground_follows_a_fault_far_off_the_map():
    top = horizon("Top", lambda x, y: np.where(y > 300, np.nan, -20.0 * (x > 503)), [[(503, -50), (503, 650)]])
    assert measured(top, thickness=1)[0].table["area"].sum() == pytest.approx(300_000, abs=400)


def test_a_gap_that_was_blanked_generously_loses_nothing():
    bed = CutBed()
    top, base = bed.horizon(), bed.horizon(30)
    for each in (top, base):
        each.heights[:, :-1][np.isnan(each.heights[:, 1:])] = np.nan
    found, _ = measured(top, base)
    assert found.table["volume"] == pytest.approx(bed.volumes(), rel=EXACT)


@pytest.mark.parametrize("bed", [CutBed(), THRUST])
def test_polygons_may_overlap_and_have_holes(bed):
    boxes = [(203, 107, 641, 455), (480, 33, 777, 522), (300, 200, 530, 300)]
    areas = Lines.of([ring(*boxes[0]), ring(*boxes[1])[::-1], ring(*boxes[2])], ids=[0, 1, 0])
    found, warnings = measured(bed.horizon(), bed.horizon(30), areas=areas)
    first, second, hole = (sum(bed.volumes(box=box)) for box in boxes)
    shared = sum(bed.volumes(box=(480, 107, 641, 455))) - sum(bed.volumes(box=(480, 200, 530, 300)))
    assert found.table["volume"] == pytest.approx([first - hole, second], rel=EXACT)
    assert found.curve.volume[0] == pytest.approx(first - hole + second - shared, rel=EXACT)
    assert "overlap by 51,0" in warnings


def test_a_polygon_has_its_exact_area_however_small():
    triangle = np.array([(0, 0), (7, 1), (3, 5), (0, 0)])
    areas = Lines.of([triangle * size + (212.3, 101.7) for size in (0.1, 1, 47)])
    found, _ = measured(level(0), thickness=2, areas=areas)
    assert found.table["volume"] == pytest.approx(2 * 16 * np.array([0.1, 1, 47]) ** 2)


def test_a_polygon_that_ends_on_a_fault_gets_nothing_from_beyond():
    line = [[(503, -50), (503, 650)]]
    top, base = (
        horizon(name, height, line)
        for name, height in (("Top", lambda x, _: 0 * x), ("Base", lambda x, _: -1.0 - 50 * (x > 503)))
    )
    assert measured(top, base, areas=Lines.of([ring(403, 100, 503, 500)]))[0].table["volume"] == pytest.approx(
        [40_000], rel=1e-3
    )


def test_a_contact_alone_bounds_the_rock():
    found, _ = measured(level(0.1 * X), contact=93.3)
    assert (found.table["area"][0], found.table["volume"][0]) == pytest.approx((67 * 600, 67 * 6.7 / 2 * 600), rel=1e-3)


@pytest.mark.parametrize("missing", [0, 1])
def test_unmapped_ground_is_reported(missing):
    surfaces = level(0), level(-10, "Base")
    surfaces[missing].heights[20:30, 40:60] = np.nan
    found, warnings = measured(*surfaces)
    assert (found.unmapped, found.table["volume"].sum()) == (20_000, 5_800_000)
    assert "missing over an area of 20,000" in warnings
    found, _ = measured(*surfaces, areas=Lines.of([ring(500, 0, 1100, 600), ring(2000, 0, 2100, 50)]))
    assert found.table["unmapped"] == pytest.approx([10_000 + 60_000, 5000])
    assert found.table["volume"] == pytest.approx([2_900_000, 0])


def test_areas_that_miss_the_map_are_all_unmapped():
    found, warnings = measured(level(0), thickness=1, areas=Lines.of([ring(0, 900, 50, 950)]))
    assert (found.table["volume"].tolist(), found.table["unmapped"].tolist()) == ([0], [2500])
    assert "100.00%" in warnings


def test_fault_gaps_without_their_faults_are_reported():
    bed = CutBed()
    assert "give the faults" in measured(Horizon("Top", GRID, bed.horizon().heights), thickness=3)[1]


def test_a_bed_is_absent_where_its_surfaces_cross():
    found, warnings = measured(level(0), level(0.01 * (X - 700), "Base"))
    assert (found.table["area"][0], found.table["volume"][0]) == pytest.approx((700 * 600, 700 * 600 * 3.5))
    assert "base lies above the top" in warnings


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "Nothing bounds"),
        ({"base": level(5, "Base")}, "Base lies above Top"),
        ({"base": level(-5), "thickness": 5}, "not both"),
        ({"base": level(np.nan, "Base")}, "Base has no values"),
        ({"thickness": -1}, "above 0"),
        ({"contact": np.nan}, "Give a number"),
        ({"thickness": 1, "areas": Lines.of([[(0, 0), (9, 0), (9, 9)]])}, "is open"),
    ],
)
def test_what_cannot_be_measured_is_refused(given, message):
    with pytest.raises(FaultGridError, match=message):
        measure_volumes(level(0), **given)
