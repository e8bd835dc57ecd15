"""Builds the 3D model of the example field through the real qgis_process, and draws its top horizon."""

import sys
import tempfile
import time

from .picture import draw_colours, draw_structure_map
from .profile import ROOT, ProcessError, Profile, start_qgis

FOLDER = ROOT / "build" / "demo"
EXAMPLE, HORIZONS, SECTIONS = FOLDER / "example.gpkg", FOLDER / "horizons", FOLDER / "sections.gpkg"
MESH, NORMALS, PICTURE = FOLDER / "model.glb", FOLDER / "normalmap.tif", FOLDER / "dem.png"
NORMALS_PICTURE = NORMALS.with_suffix(".png")
SUMMARY = f"""
Results in {FOLDER}:
  {EXAMPLE.name:15} the contours, faults and wells that went in
  {HORIZONS.name + "/":15} a raster for each horizon
  {SECTIONS.name:15} the fault surfaces
  {MESH.name:15} horizons and faults, for a mesh viewer
  {NORMALS.name:15} the top horizon, coloured by the way it faces

Pictures:
  {PICTURE}
  {NORMALS_PICTURE}

To see it in 3D, run `make install`, open the horizons and {SECTIONS.name} in QGIS, and choose
Plugins > FaultGrid > View model in 3D."""


def main():
    try:
        build()
    except ProcessError as error:
        sys.exit(f"failed:\n{error}")
    print(SUMMARY)


def build():
    start_qgis()
    FOLDER.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        profile = Profile.with_checkout(folder)
        run_aloud(profile, "exampledata", OUTPUT=EXAMPLE)
        outputs = {"OUTPUT": HORIZONS, "SECTIONS": SECTIONS, "MESH": MESH}
        top = run_aloud(profile, "buildmodel", **model_inputs(), TOLERANCE=0.25, **outputs)["DEMS"][0]
        run_aloud(profile, "normalmap", INPUT=top, FAULTS=source("top_faults"), Z_FACTOR=6, OUTPUT=NORMALS)
    layers = {name: source(f"top_{name}") for name in ("contours", "faults", "wells")}
    draw_structure_map(PICTURE, "Top horizon", top, **layers)
    draw_colours(NORMALS_PICTURE, NORMALS)


def model_inputs():
    """What buildmodel takes from the example."""
    layers = {"CONTOURS": source("contours"), "FAULTS": source("faults"), "POINTS": source("wells")}
    return {**layers, "HEIGHT_FIELD": "height", "POINTS_HEIGHT_FIELD": "height", "PIXEL_SIZE": 7.5}


def source(layer):
    return f"{EXAMPLE}|layername={layer}"


def run_aloud(profile, tool, **parameters):
    print(f"qgis_process run faultgrid:{tool} ... ", end="", flush=True)
    start = time.perf_counter()
    results = profile.run(tool, **parameters)
    print(f"{time.perf_counter() - start:.1f} s")
    for warning in results.warnings:
        print(f"  {warning}")
    return results


if __name__ == "__main__":
    main()
