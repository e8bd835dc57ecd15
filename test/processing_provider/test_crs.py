"""Results keep their CRS, whichever thread QGIS first met it on."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from qgis.core import QgsCoordinateReferenceSystem, QgsRasterLayer, QgsVectorLayer

from ..support.layers import line_layer


@pytest.mark.usefixtures("provider")
@pytest.mark.parametrize(
    ("tool", "file", "opened", "code"),  # codes that no other test uses
    [
        ("contourstodem", "a.tif", QgsRasterLayer, "EPSG:32717"),
        ("assignheights", "a.gpkg", QgsVectorLayer, "EPSG:32718"),
    ],
)
def test_a_crs_first_used_on_a_thread_that_has_ended_is_still_written(run, tmp_path, tool, file, opened, code):
    with ThreadPoolExecutor(1) as background:
        background.submit(QgsCoordinateReferenceSystem, code).result().toWkt()
    time.sleep(0.1)  # QGIS clears up after Python has let go of the thread
    contours = line_layer([[(0, y), (100, y)] for y in (0, 50, 100)], code, height=[1, 2, 3])
    result = opened(run(tool, CONTOURS=contours, INPUT=contours, OUTPUT=tmp_path / file)["OUTPUT"])
    assert result.crs().authid() == code
