"""Grids one horizon of the example field through the real qgis_process, and draws the result."""

import sys
import tempfile
import time

from qgis.core import QgsExpression, QgsVectorLayer

from .picture import draw_structure_map
from .profile import ROOT, ProcessError, Profile, start_qgis

FOLDER = ROOT / "build" / "demo"


def main():
    start_qgis()
    FOLDER.mkdir(parents=True, exist_ok=True)
    example, dem, picture = FOLDER / "example.gpkg", FOLDER / "dem.tif", FOLDER / "dem.png"
    with tempfile.TemporaryDirectory() as folder:
        profile = Profile.with_checkout(folder)
        run_aloud(profile, "exampledata", OUTPUT=example)
        horizon = first_horizon(example)
        contours, faults, wells = (source(example, layer, horizon) for layer in ("contours", "faults", "wells"))
        run_aloud(
            profile,
            "contourstodem",
            CONTOURS=contours,
            HEIGHT_FIELD="height",
            FAULTS=faults,
            POINTS=wells,
            POINTS_HEIGHT_FIELD="height",
            OUTPUT=dem,
        )
    draw_structure_map(picture, horizon, dem, contours=contours, faults=faults, wells=wells)
    print(f"\nExample data:  {example}\nDEM:           {dem}\nPicture:       {picture}")


def run_aloud(profile, tool, **parameters):
    print(f"qgis_process run faultgrid:{tool} ... ", end="", flush=True)
    start = time.perf_counter()
    results = profile.run(tool, **parameters)
    print(f"{time.perf_counter() - start:.1f} s")
    for warning in results.warnings:
        print(f"  {warning}")


def first_horizon(example):
    contours = QgsVectorLayer(f"{example}|layername=contours")
    return next(contours.getFeatures())["horizon"]


def source(example, layer, horizon):
    """The QGIS data source for the features of one horizon."""
    return f"{example}|layername={layer}|subset=horizon = {QgsExpression.quotedString(horizon)}"


if __name__ == "__main__":
    try:
        main()
    except ProcessError as error:
        sys.exit(f"failed:\n{error}")
