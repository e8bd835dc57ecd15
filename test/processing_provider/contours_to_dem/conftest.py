"""A short way to grid coordinate lists through the real tool."""

from itertools import count

import pytest

from faultgrid.test.support.layers import line_layer, read_raster
from faultgrid.test.support.maps import EXTENT


@pytest.fixture
def grid(run, tmp_path):
    """`grid(lines, heights, FAULTS=...)`: the raster's `.z`, `.x` and `.y`, with the run's `.log` and `.warnings`."""
    numbers = count()

    def grid(lines=None, heights=None, **parameters):
        defaults = {"EXTENT": EXTENT, "PIXEL_SIZE": 1, "OUTPUT": str(tmp_path / f"dem{next(numbers)}.tif")}
        if lines is not None:
            defaults |= {"CONTOURS": line_layer(lines, height=heights), "HEIGHT_FIELD": "height"}
        results = run("contourstodem", **(defaults | parameters))
        results.z, results.x, results.y = read_raster(results["OUTPUT"])
        return results

    return grid
