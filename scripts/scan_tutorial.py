"""Follows the tutorial's scan chapter on the Mount Stickney crop, checks the DEM, and draws the chapter's pictures.

python -m faultgrid.scripts.scan_tutorial usgs_stickney.png
"""

import sys
from pathlib import Path

import numpy as np
from osgeo import gdal
from PIL import Image
from qgis.core import (
    QgsBilinearRasterResampler,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsPointXY,
    QgsRasterLayer,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QSize

from ..processing_provider import tracing_styles
from ..test.support.layers import point_layer, save_raster
from .demo import FOLDER
from .profile import load_provider, run_in_process
from .screenshots import IMAGES

PIXEL, CORNER = 4.064, (605_000, 5_313_000)  # 150 dpi at 1:24,000, in about the right place
CRS = "EPSG:26910"
# The column, row and height in feet of the printed contour numbers and spot heights. Model-labelled.
LABELS = [(779, 77, 3000), (901, 231, 4000), (392, 178, 4000), (41, 218, 4000), (523, 457, 3000)]
LABELS += [(606, 594, 4000), (567, 686, 4000), (538, 827, 3000), (19, 709, 3000)]
SPOTS = [(193, 232, 2932), (819, 501, 3706), (533, 648, 4497), (146, 912, 2044), (565, 990, 2484), (411, 20, 4602)]


def main(picture):
    load_provider()
    FOLDER.mkdir(parents=True, exist_ok=True)
    pixels = np.moveaxis(np.asarray(Image.open(picture).convert("RGB")), 2, 0)
    placed = save_raster(FOLDER / "stickney.tif", pixels, (CORNER[0], PIXEL, 0, CORNER[1], 0, -PIXEL), CRS)
    labels = point_layer([on_map(*label[:2]) for label in LABELS], CRS, height=[label[2] for label in LABELS])
    names = {"doubts": "gpkg", "contours": "gpkg", "dem": "tif", "ded_file": "ded"}
    files = {key: str(FOLDER / f"stickney_{key}.{extension}") for key, extension in names.items()}
    run_in_process("Scanned map to DED", INPUT=placed, LABELS=labels, INTERVAL=40, Z_FACTOR=0.3048, **files)

    scan, faded, dem = (QgsRasterLayer(str(path)) for path in (placed, placed, files["dem"]))
    traced, with_heights, doubts = (QgsVectorLayer(files[key]) for key in ("contours", "contours", "doubts"))
    for column, row, height in SPOTS:
        print(f"Spot height {height}: {dem.dataProvider().sample(QgsPointXY(*on_map(column, row)), 1)[0]:.0f}")
    faded.setOpacity(0.55)
    doubts.setSubsetString('"rank" <= 50')
    tracing_styles.traced(traced)
    tracing_styles.doubts(doubts)
    tracing_styles.height_sources(with_heights)
    with_heights.setLabelsEnabled(False)
    with gdal.ExceptionMgr():
        gdal.DEMProcessing(str(FOLDER / "shaded.tif"), files["dem"], "hillshade", zFactor=0.3048, computeEdges=True)
    dem = QgsRasterLayer(str(FOLDER / "shaded.tif"))
    dem.resampleFilter().setZoomedInResampler(QgsBilinearRasterResampler())
    publish("tutorial_traced.jpg", [draw([doubts, traced, faded], (60, 150, 560, 470), 1000)])
    publish("tutorial_heights.jpg", [draw([labels, with_heights], (0, 0, 1000, 1000), 800)])
    publish("tutorial_hillshade.jpg", [draw([dem], (0, 0, 1000, 1000), 800)])
    publish("tracing.jpg", [draw(layers, (640, 160, 980, 600), 440) for layers in ([scan], [traced, faded], [dem])])


def on_map(column, row):
    return CORNER[0] + (column + 0.5) * PIXEL, CORNER[1] - (row + 0.5) * PIXEL


def draw(layers, box, width):
    settings = QgsMapSettings()
    settings.setLayers(layers)
    settings.setExtent(QgsRectangle(*on_map(box[0], box[3]), *on_map(box[2], box[1])))
    settings.setOutputSize(QSize(width, width * (box[3] - box[1]) // (box[2] - box[0])))
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    job.renderedImage().save(str(FOLDER / "panel.png"))
    with Image.open(FOLDER / "panel.png") as panel:
        return np.asarray(panel.convert("RGB"))


def publish(name, panels):
    Image.fromarray(np.hstack(panels)).save(IMAGES / name, quality=70)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
