"""Redraws the pictures in docs/images from the example field. To add one, add its steps to `take_screenshots`."""

from PIL import Image

from . import demo, desktop, figures, results
from .profile import ROOT

IMAGES = ROOT / "docs" / "images"
MAX_BYTES = 300_000


def main():
    demo.build()
    IMAGES.mkdir(exist_ok=True)
    publish(demo.PICTURE)
    publish(demo.NORMALS_PICTURE)
    for figure in figures.draw_figures():
        publish(figure)
    for picture in results.draw():
        publish(picture)
    desktop.run_in_desktop(__spec__.name, "take_screenshots")
    desktop.run_in_desktop(f"{__package__}.tutorial", "follow")


def take_screenshots(iface):
    """Inside the desktop: do as a user would."""
    import processing
    from qgis.PyQt.QtWidgets import QAction

    outputs = {"OUTPUT": "TEMPORARY_OUTPUT", "SECTIONS": "TEMPORARY_OUTPUT"}
    processing.runAndLoadResults("faultgrid:buildmodel", {**demo.model_inputs(), **outputs})
    canvas = desktop.open_3d_view(iface)
    shoot("view3d.png", canvas)
    by_normal = iface.mainWindow().findChild(QAction, "faultgridColourByNormal")
    by_normal.setChecked(True)
    desktop.wait_until_drawn(canvas)
    shoot("view3d_normals.png", canvas)
    by_normal.setChecked(False)
    for name in ("Top", "Middle"):
        desktop.untick(name)
    desktop.wait_until_drawn(canvas)
    shoot("view3d_faults.png", canvas)


def shoot(name, window=None):
    """Publish what the screen shows of a window, or the whole screen."""
    desktop.grab(window).save(str(demo.FOLDER / name))
    publish(demo.FOLDER / name)


def publish(picture, full_colour_bytes=MAX_BYTES):
    """Copy a picture into the docs, with 256 colours if it would be too large otherwise."""
    target = IMAGES / picture.name
    with Image.open(picture) as image:
        image.save(target, optimize=True)
        if target.stat().st_size > full_colour_bytes:
            colours = image.convert("RGB")
            colours.quantize(palette=colours.quantize(kmeans=2)).save(target, optimize=True)  # dithers
    if target.stat().st_size > MAX_BYTES:
        raise OSError(f"{target} is over {MAX_BYTES:,} bytes. Take a smaller picture.")
    print(f"{target}: {target.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
