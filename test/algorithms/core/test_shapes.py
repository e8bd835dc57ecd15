"""What cannot be used is refused where it is built, and named."""

import numpy as np
import pytest

from ....algorithms.core.grid import Grid
from ....algorithms.core.messages import FaultGridError
from ....algorithms.core.shapes import Lines, Points
from ....algorithms.faults.drawn import DrawnFaults
from ....algorithms.framework.horizon import Horizon
from ....algorithms.gridding.contour_map import ContourMap

LINE = [(0, 0), (9, 9)]
REFUSED = {
    r"shape \(n, 2\), and not \(2, 3\)": lambda: Points([(0, 0, 1), (1, 1, 1)], [1, 2]),
    "one height for each of the 2 points": lambda: Points(LINE, [1, 2, 3]),
    "point's height cannot be read": lambda: Points(LINE, ["1", "high"]),
    "rows of two numbers": lambda: Points([(0, 0), (1,)], [1, 2]),
    "Point 1 has a height that is NaN": lambda: ContourMap(points=Points(LINE, [1, np.nan])),
    "Point 7 has a coordinate": lambda: ContourMap(points=Points([(0, np.inf)], [1], [7])),
    "Contour 1 has a coordinate": lambda: ContourMap(Lines.of([LINE, [(0, 0), (np.nan, 1)]], 5)),
    "Contour 0 has a height": lambda: ContourMap(Lines.of([LINE])),
    "Line 1 has fewer than two": lambda: Lines.of([LINE, LINE[:1]]),
    "vertices of line 0": lambda: Lines.of(LINE),
    "one height for each of the 1 line": lambda: Lines.of([LINE], [1, 2]),
    "Build them with Lines.of": lambda: Lines([LINE], [1]),
    "contours must be Lines, and not Points": lambda: ContourMap(Points(LINE, 1)),
    "faults must be DrawnFaults": lambda: ContourMap(faults=Lines.of([LINE])),
    "one name for each": lambda: DrawnFaults.of(Lines.of([LINE]), ["A", "B"]),
    "name must be text": lambda: DrawnFaults.of(Lines.of([LINE]), [np.nan]),
    "polygon 0 is open": lambda: DrawnFaults.of(Lines.of([[*LINE, (0, 9)]]), is_polygon=True),
    "sizes above 0": lambda: Grid(0, 0, 10, -10, 5, 5),
    r"is \(3, 2\), but its grid has 2 rows": lambda: Horizon("Top", Grid(0, 0, 1, 1, 2, 3), np.zeros((3, 2))),
}


@pytest.mark.parametrize(("message", "build"), REFUSED.items(), ids=range(len(REFUSED)))
def test_bad_arrays_are_refused_with_what_is_wrong(message, build):
    with pytest.raises(FaultGridError, match=message):
        build()


def test_a_grid_round_some_points_holds_them_with_its_margin():
    grid = Grid.around(np.array([(3.0, 4), (103, 57)]), 10, margin=2)
    assert grid.extent == (-17, -23, 133, 77)
