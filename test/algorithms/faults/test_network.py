"""However a fault is drawn, every use of it takes the same thing from the one network."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import faultgrid

from ....algorithms.core.grid import Grid
from ....algorithms.core.shapes import Lines, Points
from ....algorithms.faults.drawn import DrawnFaults
from ....algorithms.faults.fault import Form
from ....algorithms.faults.network import FaultNetwork
from ....algorithms.faults.stated_throw import tapered_throws
from ....algorithms.gridding.contour_map import ContourMap

GRID = Grid(0, 200, 1, 1, 200, 200)
CORNERS = Points([(0, 0), (0, 200), (200, 0), (200, 200)], [100, 102, 100, 102])


def lens(gap):
    """A thin outline from south to north and back, whose end misses its start by a gap."""
    along = np.linspace(0, np.pi, 21)
    west, east = (np.column_stack([100 + side * 4 * np.sin(along), 30 + 140 * along / np.pi]) for side in (-1, 1))
    return np.vstack([west, east[-2:0:-1], west[:1] + np.array([gap, 0])])


def crescent(degrees):
    along = np.linspace(0, 1, 41)
    angle, width = np.radians(degrees * along + 100), 3 * np.sin(np.pi * along)
    turn = np.cos(angle) + 1j * np.sin(angle)  # Wine has no complex exp
    ring = np.concatenate([(60 + width) * turn, ((60 - width) * turn)[-2:0:-1], 60 * turn[:1]]) + (100 + 100j)
    return np.column_stack([ring.real, ring.imag])


def network_of(lines, names="A", **facts):
    return FaultNetwork(DrawnFaults.of(Lines.of(lines), names, **facts), GRID)


@pytest.mark.parametrize(
    "lines", [[lens(0.001)], [lens(1.5)], [lens(0)[:15], lens(0)[:13:-1]]], ids=["1 mm", "1.5 px", "pieces"]
)
def test_a_closed_line_keeps_its_throw_whatever_its_small_gaps(lines):
    def throw_of(drawn):
        horizon = faultgrid.grid(
            ContourMap(points=CORNERS, faults=DrawnFaults.of(Lines.of(drawn), "A", throws=20)), GRID
        )
        return faultgrid.measure_throw([horizon]).table["throw"].max()

    assert throw_of([lens(0)]) > 13
    assert throw_of(lines) == pytest.approx(throw_of([lens(0)]), rel=0.02)


@pytest.mark.parametrize("degrees", [90, 240, 320])
def test_a_curved_polygon_has_one_pair_of_tips(degrees):
    ring = crescent(degrees)
    network = network_of([ring], is_polygon=True, throws=20)
    (strand,) = network.strands(network.faults[0], Lines())
    (tapered,) = tapered_throws(network, Lines(), GRID.in_cells(CORNERS))
    tips = GRID.to_cells(ring[[0, 40]])
    assert np.sort(strand.ends, axis=0) == pytest.approx(np.sort(tips, axis=0), abs=0.01)
    for wall in tapered.walls:
        assert wall.xy[[0, -1]] == pytest.approx(strand.ends, abs=0.01)
        assert (wall.z[0], wall.z.max(), wall.z[-1]) == pytest.approx((0, 10, 0), abs=0.05)


@given(st.permutations(range(5)), st.lists(st.sampled_from([1, -1]), min_size=5, max_size=5), st.floats(-1.5, 1.5))
def test_pieces_in_any_order_and_direction_are_one_trace_with_one_throw(order, ways, gap):
    stops = [20, 50, 100, 130, 160, 180]
    pieces = [np.array([(100, stops[piece]), (100, stops[piece + 1] - gap)])[::way] for piece, way in zip(order, ways)]
    network = network_of(pieces, throws=20.0 * np.array(ways))
    (trace,) = network.faults[0].traces
    way = ways[order.index(1)]  # that of the longest
    assert trace.form is Form.LINE
    assert (way * np.diff(GRID.to_map(trace.outline)[:, 1]) > -1e-9).all()
    (tapered,) = tapered_throws(network, Lines(), GRID.in_cells(CORNERS))
    assert tapered.throw == 20 * way


def test_pieces_with_different_throws_do_not_die_out_where_they_meet():
    network = network_of([[(100, 20), (100, 110)], [(100, 110), (100, 180)]], throws=[10, 30])
    south, north = (each.walls[0].z for each in tapered_throws(network, Lines(), GRID.in_cells(CORNERS)))
    assert (south[0], south[-1], north[0], north[-1]) == pytest.approx((0, 10, 30, 0), abs=0.01)


def test_a_branch_of_the_same_name_stays_a_branch():
    network = network_of([[(100, 100), (160, 170)], [(100, 20), (100, 100)], [(100, 100), (100, 170)]])
    trunk, branch = network.strands(network.faults[0], Lines())
    assert (trunk.length, branch.length) == pytest.approx((150, np.hypot(60, 70)), abs=0.01)


def test_each_form_is_told_apart():
    pair = [[(20, 20), (20, 80)], [(25, 80), (25, 20)]]
    lines, names = (
        [*pair, lens(0), crescent(90), [(150, 0), (150, 50)]],
        ["FAULTAGE_P1", "FAULTAGE_P2", "", "C", "FAULTAGE_L2"],
    )
    network = network_of(
        lines, names, is_polygon=[False, False, False, True, False], is_reverse=[False, True, False, False, False]
    )
    found = [(fault.label, [trace.form for trace in fault.traces], fault.lone_wall) for fault in network.faults]
    assert found == [
        ("P", [Form.PAIR], None),
        ("feature 2", [Form.LOOP], None),
        ("C", [Form.POLYGON], None),
        ("L", [Form.LINE], ("L", 2)),
    ]
    assert [overlap.fault.name for overlap in network.overlaps] == ["P"]
