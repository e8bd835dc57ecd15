"""Draws the pictures of the structure map, closures and cross-section in docs/images, from the example field."""

from qgis.core import QgsRasterLayer

from ..test.support.layers import line_layer
from . import demo
from .picture import draw_map, draw_svg, loaded_results
from .profile import run_in_process

MAP = ["fault_symbols", "labelled_contours", "hillshade", "dem"]
WIDTHS = 190, 52  # of the map and of its legend, in millimetres
SECTION = [(500_100, 6_001_500), (503_000, 6_002_500), (505_900, 6_002_900)]


def draw():
    """Return the pictures' paths. The demo must have been built."""
    paths = [demo.FOLDER / f"{name}.png" for name in ("structure_map", "closures", "cross_section")]
    top = {"CONTOURS": demo.source("top_contours"), "HEIGHT_FIELD": "height", "FAULTS": demo.source("top_faults")}
    symbols, contours, _, dem = layers = list(loaded_results("Structure map", MAP, **top).values())
    draw_map(paths[0], "Top horizon", layers, [symbols, contours, dem], widths=WIDTHS)

    symbols, *_, dem = layers = list(loaded_results("Structure map", MAP, **top).values())
    traps = loaded_results("closures", ["POINTS", "OUTPUT"], INPUT=dem.source(), FAULTS=[top["FAULTS"]], SEALING=True)
    layers = [traps["POINTS"], symbols, traps["OUTPUT"], *layers[1:]]
    draw_map(paths[1], "Sealing faults", layers, [*traps.values(), dem], widths=WIDTHS)

    dems, svg = sorted(map(str, demo.HORIZONS.glob("*.tif"))), paths[2].with_suffix(".svg")
    line = line_layer([SECTION], QgsRasterLayer(dems[0]).crs().authid())
    wells = {"POINTS": demo.source("wells"), "MAX_DISTANCE": 400}
    run_in_process("crosssection", DEMS=dems, FAULTS=[demo.source("faults")], LINES=line, **wells, REPORT=svg)
    draw_svg(paths[2], svg)
    return paths
