"""Pieces as people leave them in a drawing make the fault that a clean line would."""

import numpy as np
import pytest

from ....algorithms.core.shapes import Lines
from ....algorithms.faults.assembly import assemble, one_line
from ....algorithms.faults.drawn import DrawnFaults
from ....algorithms.faults.fault import Form

SLIP = 20
EAST_WALL = [(600, 0), (600, 1000)]


def box(west, south, east, north):
    return [(west, south), (east, south), (east, north), (west, north), (west, south)]


def traces_of(parts, names="A", ids=None, **columns):
    (fault,) = assemble(DrawnFaults.of(Lines.of(parts, ids=ids), names, **columns), SLIP)
    return fault.traces


def test_a_ring_named_as_a_wall_is_not_part_of_the_wall():
    wall, ring = [(400, 0), (400, 1000)], box(450, 420, 550, 480)
    pair, loop = traces_of([wall, ring, EAST_WALL], ["FAULTAGE_A1", "FAULTAGE_A1", "FAULTAGE_A2"])
    assert (pair.form, loop.form) == (Form.PAIR, Form.LOOP)
    assert np.array_equal(pair.outline[: pair.turn], wall)


def test_joining_across_any_gap_ends_even_with_rings():
    pieces = [np.array(box(x, 0, x + 100, 100), float) for x in (0, 300)]
    assert len(one_line(pieces, SLIP)) == 10


@pytest.mark.parametrize("jog", [0, 3, 10, 19])
@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1], [1, 2, 0]])
def test_a_short_piece_stays_between_its_neighbours(jog, order):
    corners = np.array([(400, 0), (400, 450), (400 + jog, 450), (400 + jog, 1000)], float)
    pieces = [corners[piece : piece + 2] for piece in order]
    (trace,) = traces_of(pieces)
    assert Lines.of([trace.outline, one_line(pieces, SLIP)]).lengths == pytest.approx(1000 + jog)


def test_an_overshoot_is_trimmed_though_its_last_vertex_is_repeated():
    (trace,) = traces_of([[(500, 0), (500, 510), (500, 510)], [(500, 500), (500, 500), (500, 1000)]])
    assert Lines.of([trace.outline]).lengths == pytest.approx(1000)


@pytest.mark.parametrize("touch", [(400, 450), (600, 450), (500, 0), (500, 1000)])
def test_a_hole_may_touch_its_shell(touch):
    hole = [touch, (480, 500), (520, 520), touch]
    (trace,) = traces_of([box(400, 0, 600, 1000), hole], ids=1, is_polygon=True)
    assert np.array_equal(trace.holes, [hole])


def test_a_closed_line_inside_another_of_a_reverse_fault_is_a_hole():
    hole = box(450, 380, 550, 620)
    (trace,) = traces_of([box(400, 0, 600, 1000), hole], is_reverse=True)
    assert np.array_equal(trace.holes, [hole])
