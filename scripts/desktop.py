"""Drives the real QGIS desktop on a virtual screen, in a private profile that stays off the network."""

import importlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
import traceback

from .profile import Profile

SCREEN = (1600, 1000)
RAGGED_EDGE = 8  # pixels at the foot of a window that are not repainted without a window manager
PATIENCE = 180  # seconds for a whole script
SETTINGS = r"""
[core]
httpsfeedqgisorg\disabled=true
[plugin-manager]
automatically-check-for-updates=false
[fonts]
downloadMissingFonts=false
[qgis]
checkVersion=false
[PythonPlugins]
faultgrid=true
processing=true
"""


def run_in_desktop(module, function):
    """Start QGIS under Xvfb, call `function(iface)` of a module in it, and close it."""
    if not shutil.which("xvfb-run"):
        sys.exit("This needs xvfb-run and Mesa's OpenGL (on Debian, xvfb, xauth and libgl1-mesa-dri).")
    with tempfile.TemporaryDirectory() as folder:
        profile = Profile.with_checkout(folder)
        script = profile.folder / "start.py"
        (profile.plugins.parents[1] / "QGIS" / "QGIS3.ini").write_text(SETTINGS, encoding="utf-8")
        script.write_text(f"from {__name__} import start\nstart({module!r}, {function!r})\n", encoding="utf-8")
        screen = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 {}x{}x24".format(*SCREEN)]
        qgis = ["qgis", "--noversioncheck", "--nologo", "--code", script]
        environment = {**profile.environment, "QT_QPA_PLATFORM": "xcb"}
        command = [*screen, "timeout", str(PATIENCE), *qgis]
        finished = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    print(finished.stdout, end="")
    if finished.returncode:
        sys.exit(f"QGIS failed with status {finished.returncode}:\n{finished.stderr}")


def start(module, function):
    """Inside QGIS: run the function once the window is up, and leave with its status."""
    from qgis.PyQt.QtCore import QTimer
    from qgis.utils import iface

    def fail(*error):
        traceback.print_exception(*error, file=sys.__stderr__)
        os._exit(1)

    def run():
        sys.stdout, sys.excepthook = sys.__stdout__, fail  # QGIS would show a dialog, and wait
        iface.mainWindow().setGeometry(0, 0, *SCREEN)
        getattr(importlib.import_module(module), function)(iface)
        sys.stdout.flush()
        os._exit(0)  # rather than be asked to save the project

    QTimer.singleShot(500, run)


def wait(seconds=0.5, until=lambda: True):
    """Let QGIS work for a while, and then until a condition holds."""
    from qgis.PyQt.QtCore import QCoreApplication, QEvent, QEventLoop, QTimer

    end = time.monotonic() + seconds
    while time.monotonic() < end or not until():
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)  # a nested loop leaves these waiting
        loop = QEventLoop()
        QTimer.singleShot(100, loop.quit)
        loop.exec()


def open_3d_view(iface):
    """Press the plugin's button, and return the 3D canvas once it is drawn."""
    from qgis.PyQt.QtWidgets import QAction

    iface.mainWindow().findChild(QAction, "faultgridViewModel").trigger()
    wait()
    if not iface.mapCanvases3D():
        raise RuntimeError(iface.messageBar().currentItem().text())
    canvas = iface.mapCanvases3D()[-1]
    wait_until_drawn(canvas)
    return canvas


def wait_until_drawn(canvas):
    wait(2, until=lambda: not canvas.scene().totalPendingJobsCount())
    wait(2)


def untick(layer_name):
    from qgis.core import QgsProject

    project = QgsProject.instance()
    project.layerTreeRoot().findLayer(project.mapLayersByName(layer_name)[0]).setItemVisibilityChecked(False)


def grab(window=None):
    """Return what the screen shows of a QWindow, or the whole screen."""
    from qgis.PyQt.QtWidgets import QApplication

    screen = QApplication.primaryScreen()
    if window is None:
        return screen.grabWindow(0)
    return screen.grabWindow(window.winId(), 0, 0, window.width(), window.height() - RAGGED_EDGE)
