"""Inside the desktop: fills in and runs dialogs as a user does."""

from contextlib import contextmanager

from qgis.core import QgsProject, QgsSettings
from qgis.PyQt.QtCore import QMetaObject, QPoint, Qt, QTimer
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QAction, QApplication, QTextEdit

from .desktop import wait
from .profile import full_id


def layer(name):
    return QgsProject.instance().mapLayersByName(name)[0]


@contextmanager
def filled_in(tool, **parameters):
    """Open a tool's dialog with these values, and press Run on leaving the block."""
    import processing

    dialog = processing.createAlgorithmDialog(full_id(tool), parameters)
    dialog.show()
    wait()
    yield dialog
    dialog.runButton().click()
    wait(until=dialog.runButton().isEnabled)
    if not dialog.results():
        raise RuntimeError(f"{tool} did not run: {dialog.findChild(QTextEdit, 'txtLog').toPlainText()}")
    dialog.hide()


def run(tool, **parameters):
    """Run a tool from its dialog, and return its results."""
    with filled_in(tool, **parameters) as dialog:
        pass
    return dialog.results()


def press(window, action_name, answer=None):
    """Trigger an action. If it opens a modal dialog, `answer(dialog)` fills that in before OK is pressed."""

    def fill_in():
        dialog = QApplication.activeModalWidget()
        answer(dialog)
        QMetaObject.invokeMethod(dialog, "accept")  # a file dialog hides it from Python

    if answer:
        QTimer.singleShot(1000, fill_in)
    window.findChild(QAction, action_name).trigger()
    wait()


def draw_line(iface, target, places, **attributes):
    """Digitise a line with the mouse, and save it."""
    QgsSettings().setValue("digitizing/disable-enter-attribute-values-dialog", True)
    canvas = iface.mapCanvas()
    iface.setActiveLayer(target)
    press(iface.mainWindow(), "mActionToggleEditing")
    press(iface.mainWindow(), "mActionAddFeature")
    for place in places:
        pixel = canvas.getCoordinateTransform().transform(place)
        QTest.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(round(pixel.x()), round(pixel.y())))
    QTest.mouseClick(canvas.viewport(), Qt.MouseButton.RightButton)
    (feature,) = target.getFeatures()
    for name, value in attributes.items():
        feature[name] = value
    target.updateFeature(feature)
    target.commitChanges()
