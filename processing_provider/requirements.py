"""What the plugin needs of QGIS's Python. This module loads on any Python 3, and without QGIS."""

from __future__ import annotations

import sys
from importlib.util import find_spec
from platform import python_version
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qgis.gui import QgisInterface

OLDEST_PYTHON, OLDEST_GDAL = (3, 10), 3_08_00_00


def old_python() -> str | None:
    """Say so if Python is too old to load the rest of the plugin."""
    if sys.version_info >= OLDEST_PYTHON:
        return None
    return f"FaultGrid needs Python 3.10 or later, but this QGIS has {python_version()}: install a newer build of QGIS."


def missing_library() -> str | None:
    """Say what this QGIS lacks for the tools to run, if anything."""
    if find_spec("scipy") is None:
        return "FaultGrid needs scipy: install it for the Python that QGIS uses."
    from osgeo import gdal

    if int(gdal.VersionInfo()) >= OLDEST_GDAL:
        return None
    release = gdal.VersionInfo("RELEASE_NAME")
    return f"FaultGrid needs GDAL 3.8 or later, but this QGIS has {release}: install a newer build of QGIS."


class Refusal:
    """Stands in for the plugin where that cannot load, and says why."""

    def __init__(self, iface: QgisInterface, reason: str) -> None:
        self._iface, self._reason = iface, reason

    def initProcessing(self) -> None:
        sys.stderr.write(f"{self._reason}\n")

    def initGui(self) -> None:
        self._iface.messageBar().pushCritical("FaultGrid", self._reason)

    def unload(self) -> None:
        pass
