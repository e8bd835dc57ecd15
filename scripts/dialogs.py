"""Inside the desktop: fills in and runs dialogs as a user does."""

from contextlib import contextmanager

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QMetaObject, QTimer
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
