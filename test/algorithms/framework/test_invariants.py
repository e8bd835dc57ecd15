"""Sections and throw do not depend on where a map lies, its units or datum, or how its lines were drawn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ....algorithms.core.grid import Grid
from ....algorithms.core.progress import Progress
from ....algorithms.core.shapes import Lines
from ....algorithms.faults.drawn import DrawnFaults
from ....algorithms.framework.cutoffs import build_framework
from ....algorithms.framework.fault_surfaces import build_surfaces, surface_polygons
from ....algorithms.framework.horizon import Horizon
from ....algorithms.framework.juxtaposition import juxtaposition_table
from ....algorithms.framework.throw import throw_points, throw_profiles
from ...support.stacks import GRID, centres

TRACES = {"A": np.array([(283.0, 0), (331, 290), (302, 600)]), "B": np.array([(705.0, 0), (662, 310), (741, 600)])}
LEVELS = {"top": 0, "base": -30}


def heights(level):
    x, y = centres(GRID)
    east_of_a, east_of_b = (x > np.interp(y, trace[:, 1], trace[:, 0]) for trace in TRACES.values())
    return level + 0.05 * x - 0.03 * y - east_of_a * (10 + y / 15) + east_of_b * 20


def measure(*, shift=(0, 0), scale=1, lift=0, mirror=1, way=1, order=1):
    """For each fault: its area, mean dip, mean and greatest throw, and contact areas, in the original's terms."""
    west = shift[0] + min(0, mirror) * GRID.extent.east * scale
    grid = Grid(west, shift[1] + GRID.north * scale, 10 * scale, 10 * scale, GRID.rows, GRID.columns)
    names = list(TRACES)[::order]
    faults = DrawnFaults.of(Lines.of([TRACES[name][::way] * (mirror * scale, scale) + shift for name in names]), names)
    surfaces = {name: heights(level)[:, ::mirror] * scale + lift for name, level in LEVELS.items()}
    framework = build_framework(
        [Horizon(name, grid, surface, faults) for name, surface in surfaces.items()][::order], Progress()
    )
    faces = surface_polygons(framework, build_surfaces(framework, Progress()))[1]
    measured = throw_profiles(framework, Progress())
    points, contacts = throw_points(framework.stack, measured)[1], juxtaposition_table(framework.stack, measured)
    figures = []
    for name in TRACES:
        area, dip = (faces[column][faces["fault"] == name] for column in ("area", "dip"))
        throws = points["throw"][points["fault"] == name] * way * mirror / scale
        figures += [area.sum() / scale**2, np.average(dip, weights=area), throws.mean(), np.abs(throws).max()]
        figures += sorted(contacts["area"][contacts["fault"] == name] / scale**2)
    return figures


@pytest.fixture(scope="module")
def original():
    figures = measure()
    assert figures[1:4] == pytest.approx([90, 30, 50], rel=0.01)
    return figures


@given(
    shift=st.tuples(st.floats(-1e7, 1e7), st.floats(-1e7, 1e7)), scale=st.floats(0.01, 100), lift=st.floats(-5e3, 5e3)
)
def test_moving_rescaling_or_lifting_changes_nothing_else(original, shift, scale, lift):
    assert measure(shift=shift, scale=scale, lift=lift) == pytest.approx(original, rel=1e-3)


@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("order", [1, -1])
def test_mirroring_or_reversing_changes_only_the_sign_of_throw(original, mirror, way, order):
    assert measure(mirror=mirror, way=way, order=order) == pytest.approx(original, rel=1e-3)
