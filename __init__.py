"""FaultGrid: a QGIS Processing plugin that turns contours and faults into surfaces."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qgis.gui import QgisInterface

    from .plugin import FaultGridPlugin


def classFactory(iface: QgisInterface) -> FaultGridPlugin:
    """Create the plugin. The import waits until here so that `algorithms` can be used without QGIS."""
    from .plugin import FaultGridPlugin

    return FaultGridPlugin(iface)
