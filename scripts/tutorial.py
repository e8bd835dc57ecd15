"""Follows docs/tutorial.md in the desktop, checks what it says will happen, and takes its pictures.

The pictures of the real scan are drawn by `scan_tutorial`, as they need a file that is not in the repository.
"""

from qgis.core import (
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsProject,
)
from qgis.gui import QgsFileWidget
from qgis.PyQt.QtCore import QSize, QUrl
from qgis.PyQt.QtGui import QImage
from qgis.PyQt.QtWidgets import QApplication, QComboBox, QDockWidget, QGroupBox, QLineEdit

from . import desktop
from .demo import FOLDER
from .dialogs import filled_in, layer, press, run
from .screenshots import publish

WINDOW = (1100, 720)
SMALL_BYTES = 60_000  # a larger picture is cut to 256 colours
TRUE_HEIGHT, MISTYPED = -1220, -1320
CONTROL_WELLS = ("W-3", "W-4", "W-5", "W-6")
SCAN, PLACED_SCAN = FOLDER / "scan.png", FOLDER / "scan_modified.tif"


def follow(iface):
    window = iface.mainWindow()
    window.findChild(QDockWidget, "Browser").hide()
    window.resize(*WINDOW)
    run("exampledata")
    grid(iface)
    check(iface)
    measure_throw()
    georeference(iface)


def top_map():
    return {"CONTOURS": layer("top_contours"), "POINTS": layer("top_wells"), "FAULTS": layer("top_faults")}


def grid(iface):
    with filled_in("contourstodem", **top_map()) as dialog:
        dialog.resize(760, 560)
        shoot("tutorial_dialog.png", dialog)
    shoot_map("tutorial_dem.png", iface)
    desktop.untick("DEM")


def check(iface):
    contours = layer("top_contours")
    longest = max(contours.getFeatures(f"height = {TRUE_HEIGHT}"), key=lambda feature: feature.geometry().length())
    contours.startEditing()
    contours.changeAttributeValue(longest.id(), contours.fields().indexOf("height"), MISTYPED)
    run("checkcontours", **top_map())
    (finding,) = layer("Findings").getFeatures()
    expect(finding["likely"] == TRUE_HEIGHT, finding["message"])
    shoot_map("tutorial_check.png", iface)
    contours.rollBack()
    desktop.untick("Findings")


def measure_throw():
    from qgis.PyQt.QtWebKitWidgets import QWebView

    run("buildmodel", CONTOURS=layer("contours"), POINTS=layer("wells"), FAULTS=layer("faults"))
    report = run("faultthrow", DEMS=list(map(layer, ("Top", "Middle", "Base"))), FAULTS=[layer("faults")])["REPORT"]
    page = QWebView()
    page.resize(1000, 1000)
    page.load(QUrl.fromLocalFile(report))
    page.show()
    desktop.wait(2)
    frame = page.page().mainFrame()
    figure = frame.findFirstElement("#fault-0 svg").geometry()
    frame.setScrollPosition(figure.topLeft())
    desktop.wait()
    save("tutorial_allan.png", page.grab(figure.translated(-frame.scrollPosition())))
    page.close()
    for name in ("Throw", "Fault sections", "Top", "Middle", "Base"):
        desktop.untick(name)


def georeference(iface):
    def choose_scan(dialog):
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(SCAN))

    def choose_settings(dialog):
        dialog.findChild(QComboBox, "cmbTransformType").setCurrentText("Polynomial 1")
        dialog.findChild(QgsFileWidget, "mRasterOutputFile").setFilePath(str(PLACED_SCAN))
        dialog.findChild(QGroupBox, "cbxUserResolution").setChecked(False)

    make_scan()
    press(iface.mainWindow(), "mActionShowGeoreferencer")
    window = next(each for each in QApplication.topLevelWidgets() if each.objectName() == "QgsGeorefPluginGuiBase")
    window.resize(*WINDOW)
    window.statusBar().hide()  # it shows the path of the checkout
    press(window, "mActionOpenRaster", choose_scan)
    press(window, "mActionTransformSettings", choose_settings)
    press(window, "mActionZoomToLayer")
    shoot("tutorial_georeferencer.png", window)
    press(window, "mActionStartGeoref")
    desktop.wait(until=lambda: QgsProject.instance().mapLayersByName(PLACED_SCAN.stem))
    expect(layer(PLACED_SCAN.stem).extent().contains(layer("top_contours").extent()), "The scan is in its place.")
    window.hide()


def make_scan():
    """Draw the top map askew and in grey, with the file in which the georeferencer keeps the points clicked on it."""
    settings = QgsMapSettings()
    settings.setLayers(list(top_map().values())[::-1])
    settings.setDestinationCrs(layer("top_contours").crs())
    settings.setOutputSize(QSize(1200, 920))
    settings.setOutputDpi(130)
    settings.setExtent(layer("top_contours").extent().scaled(1.1))
    settings.setRotation(3)
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    job.renderedImage().convertToFormat(QImage.Format.Format_Grayscale8).save(str(SCAN))
    rows = [f"#CRS: {settings.destinationCrs().toWkt()}", "mapX,mapY,sourceX,sourceY,enable"]
    for place in map(well, CONTROL_WELLS):
        pixel = settings.mapToPixel().transform(place)
        rows.append(f"{place.x()},{place.y()},{pixel.x()},{-pixel.y()},1")
    SCAN.with_suffix(".png.points").write_text("\n".join(rows) + "\n", encoding="utf-8")


def well(name):
    return next(layer("top_wells").getFeatures(f"name = '{name}'")).geometry().asPoint()


def expect(is_true, claim):
    if not is_true:
        raise RuntimeError(f"The tutorial is out of date. This no longer holds: {claim}")
    print(claim)


def shoot_map(name, iface):
    for dock in iface.mainWindow().findChildren(QDockWidget):
        dock.setVisible(dock.objectName() == "Layers")
    iface.messageBar().clearWidgets()
    desktop.wait()
    iface.mapCanvas().setExtent(layer("top_contours").extent().scaled(1.04))
    iface.mapCanvas().refresh()
    desktop.wait(1, until=lambda: not iface.mapCanvas().isDrawing())
    shoot(name, iface.mainWindow())


def shoot(name, widget):
    desktop.wait()
    save(name, widget.grab())


def save(name, picture):
    picture.save(str(FOLDER / name))
    publish(FOLDER / name, SMALL_BYTES)
