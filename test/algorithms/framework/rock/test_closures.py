"""Closures against shapes with known spill points, and against flooding node by node."""

import heapq
from itertools import product

import numpy as np
import pytest
from scipy import ndimage

from .....algorithms.api.rock import find_closures
from .....algorithms.core.grid import Grid
from .....algorithms.core.progress import Progress
from .....algorithms.core.shapes import Lines
from .....algorithms.faults.drawn import DrawnFaults
from .....algorithms.framework.horizon import Horizon
from .....algorithms.geometry.coverage import ring_areas
from ....support.beds import DOME_AREA, DOME_VOLUME, dome_and_saddle, ring
from ....support.stacks import GRID, centres, horizon

X, Y = centres(GRID)
FAULT = [[(603, -50), (603, 650)]]


def closures(*horizons, **options):
    return find_closures(*horizons, **options, progress=Progress())


def row(found, number=0):
    return {name: values[number] for name, values in found.table.items()}


def nose(throw, below=0):
    """Return a ridge that rises east to a fault, and beyond it is higher by the throw and rises on.

    West of the fault its crest is at 60.3, and it leaves the west of the map at 0.5.
    """
    return lambda x, y: 0.1 * x - 90 * ((y - 295) / 290) ** 2 + throw * (x > 603) - below


@pytest.mark.parametrize("sign", [1, -1])
def test_a_paraboloid(sign):
    found = closures(Horizon("Top", GRID, sign * dome_and_saddle(X, Y)), lows=sign < 0)
    assert row(found) == {
        "crest": sign * 100,
        "spill": sign * 60,
        "relief": 40,
        "area": pytest.approx(DOME_AREA, rel=0.005),
        "volume": pytest.approx(DOME_VOLUME, rel=0.005),
        "on_fault": False,
        "fault_level": pytest.approx(np.nan, nan_ok=True),
        "off_map": False,
        "spills_at": "saddle",
    }
    assert (found.crests.tolist(), found.spill_points.tolist()) == ([[305, 295]], [[505, 295]])
    assert ring_areas(found.outlines) == pytest.approx([DOME_AREA], rel=0.005)


@pytest.mark.parametrize("lows", [False, True])
def test_a_base_limits_the_volume(lows):
    top = dome_and_saddle(X, Y)
    surfaces = (10 - top, -top) if lows else (top, top - 10)
    found = closures(*(Horizon(name, GRID, each) for name, each in zip(("Top", "Base"), surfaces)), lows=lows)
    assert found.table["volume"] == pytest.approx([DOME_VOLUME * (1 - 0.75**2)], rel=0.005)
    assert found.table["crest"] == pytest.approx([-100 if lows else 100])


def flooded(heights):
    """Return the level to which each node fills, by working in from the edge."""
    levels = np.full(heights.shape, np.nan)
    edge = [
        at for at in np.ndindex(heights.shape) if 0 in at or at[0] == len(heights) - 1 or at[1] == heights.shape[1] - 1
    ]
    heapq.heapify(queue := [(-heights[at], at) for at in edge])
    while queue:
        depth, at = heapq.heappop(queue)
        if np.isnan(levels[at]):
            levels[at] = -depth
            for near in product(
                *(range(max(each - 1, 0), min(each + 2, size)) for each, size in zip(at, heights.shape))
            ):
                heapq.heappush(queue, (max(depth, -heights[near]), near))
    return levels


@pytest.mark.parametrize("seed", range(6))
def test_rough_and_terraced_ground_fills_as_flooding_does(seed):
    heights = 100 * ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(30, 40)), seed % 3)
    heights = (heights / 4).round() if seed > 2 else heights
    levels = flooded(heights)
    pools, count = ndimage.label(heights > levels, np.ones((3, 3)))
    expected = zip(*(ndimage.maximum(each, pools, range(1, count + 1)) for each in (heights, levels)))
    found = closures(Horizon("Top", Grid(0, 30, 1, 1, 30, 40), heights), min_relief=0)
    assert sorted(zip(found.table["crest"], found.table["spill"])) == sorted(expected)
    assert count


def test_fluid_crosses_to_the_higher_side_unless_the_fault_seals():
    top = horizon("Top", nose(20), FAULT)
    assert not len(closures(top).crests)
    found = closures(top, sealing=True)
    assert len(found.crests) == 1
    trap = row(found)
    assert (trap["crest"], trap["fault_level"], trap["spill"]) == pytest.approx((60.3, 60.3, 0.5), abs=0.2)
    assert (trap["on_fault"], trap["off_map"]) == (True, True)
    assert found.crests[0] == pytest.approx((603, 295), abs=6)
    assert found.outlines.xy[:, 0].max() == pytest.approx(603, abs=0.01)
    # The section across the nose is a parabola, so the volume goes as the relief to the power 2.5.
    assert trap["volume"] == pytest.approx(8 / 15 * 290 / 90**0.5 / 0.1 * 59.8**2.5, rel=0.005)


def test_the_higher_side_fills_down_to_the_other():
    trap = row(closures(horizon("Top", nose(-25), FAULT)))
    assert (trap["relief"], trap["on_fault"], trap["spills_at"]) == (pytest.approx(25, abs=0.2), True, "fault")


@pytest.mark.parametrize(("throw", "count"), [(20, 0), (-40, 1), (40, 1)])
def test_fluid_crosses_only_where_the_reservoir_touches_itself(throw, count):
    found = closures(horizon("Top", nose(throw), FAULT), horizon("Base", nose(throw, 30), FAULT))
    assert found.table["spill"] == pytest.approx([0.5] * count)


def test_a_dipping_fault_inside_a_dome_changes_nothing_but_the_crest():
    gap = [[(250, 290), (300, 302), (350, 290), (300, 284), (250, 290)]]
    top = horizon("Top", dome_and_saddle, gap, is_polygon=True)
    top.heights[(np.abs(X - 300) < 20) & (np.abs(Y - 293) < 5)] = np.nan
    found = closures(top)
    assert (found.table["volume"], found.table["on_fault"]) == (pytest.approx([DOME_VOLUME], rel=0.005), [False])
    assert len(found.outlines) == 1


def test_a_hole_in_the_data_is_no_way_out():
    heights = dome_and_saddle(X, Y)
    heights[25:28, 28:31] = heights[5:12, 70:74] = np.nan
    assert closures(Horizon("Top", GRID, heights), min_relief=0).table["spill"].tolist() == [60]


def test_a_closure_that_reaches_unmapped_ground_says_so():
    heights = np.where(X < 150, np.nan, dome_and_saddle(X, Y))
    trap = row(closures(Horizon("Top", GRID, heights)))
    assert (trap["spill"], trap["off_map"]) == (77.5, True)


@pytest.mark.parametrize(("sealing", "count"), [(False, 0), (True, 1)])
def test_a_fault_with_no_map_beyond_it_holds_only_if_it_seals(sealing, count):
    top = horizon("Top", lambda x, y: np.where(x > 603, np.nan, nose(0)(x, y)), FAULT)
    assert len(closures(top, sealing=sealing).crests) == count


def test_a_block_within_sealing_faults_is_closed_all_over():
    is_inside = (np.abs(X - 500) < 102) & (np.abs(Y - 300) < 102)
    found = closures(horizon("Top", lambda x, _: 0.1 * x - 30 * is_inside, [ring(398, 198, 602, 402)]), sealing=True)
    assert "sealed" in found.table["spills_at"]
    trap = row(found)
    assert (trap["area"], trap["relief"]) == pytest.approx((204**2, 20.4), rel=0.01)


@pytest.mark.parametrize("strike", [0.1, 0.5, 1.3])
def test_an_even_slope_against_a_slanting_fault_holds_nothing(strike):
    line = [[(500 - 400 * strike, -100), (500 + 400 * strike, 700)]]
    top = horizon("Top", lambda x, y: 0.1 * x - 0.002 * y - 30 * (x - 500 > strike * (y - 300)), line)
    assert not len(closures(top, sealing=True).crests)


def test_a_footwall_traps_under_a_thrust():
    walls = DrawnFaults.of(
        Lines.of([[(x, -50), (x, 650)] for x in (503, 603)]), ["FAULTAGE_R1", "FAULTAGE_R2"], is_reverse=True
    )
    footwall = nose(0)(X, Y)
    top = Horizon("Top", GRID, footwall + 60 * (X > 503), walls, np.where((X > 503) & (X < 603), footwall, np.nan))
    found = closures(top, sealing=True)
    assert found.table["crest"] == pytest.approx([60.3], abs=0.2)
    assert found.outlines.xy[:, 0].max() == pytest.approx(603, abs=0.01)
    assert found.table["volume"] == pytest.approx([8 / 15 * 290 / 90**0.5 / 0.1 * 59.8**2.5], rel=0.01)


def test_what_the_pixels_cannot_resolve_is_left_out():
    heights = dome_and_saddle(X, Y) + np.random.default_rng(0).normal(0, 0.5, X.shape)
    heights[:, 60:] = 0.3 * X[:, 60:] - 100 + np.random.default_rng(1).normal(0, 1.2, (60, 40))
    assert (
        len(closures(Horizon("Top", GRID, heights)).crests)
        == 1
        < len(closures(Horizon("Top", GRID, heights), min_relief=0).crests)
    )
    assert not len(closures(Horizon("Top", GRID, heights), min_relief=45).crests)


@pytest.mark.parametrize("is_cut", [False, True])
def test_a_broad_low_closure_among_steep_slopes_is_kept(is_cut):
    radius = np.hypot(X - 603, Y - 295)
    heights = np.where(radius < 200, 4 * (1 - (radius / 200) ** 2), np.minimum(0, 220 - radius))
    heights[29, :40] = np.maximum(heights[29, :40], 0)  # a level ridge to the edge
    top = Horizon("Top", GRID, heights, DrawnFaults.of(Lines.of(FAULT), "A") if is_cut else None)
    found = closures(top, sealing=True)
    assert found.min_relief > 4
    west = found.table["spill"] == 0
    assert found.table["volume"][west] == pytest.approx([np.pi * 200**2 * 2 / (1 + is_cut)], rel=0.02)
    assert found.table["on_fault"][west].tolist() == [is_cut]


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (5, 1), (2, 2), (9, 9)])
def test_level_or_tiny_ground_has_none(shape):
    assert not len(closures(Horizon("Top", Grid(0, 9, 1, 1, *shape), np.ones(shape))).crests)
