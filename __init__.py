"""FaultGrid: a QGIS Processing plugin that turns contours and faults into surfaces."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qgis.gui import QgisInterface


def classFactory(iface: QgisInterface) -> object:
    """Create the plugin. The import waits until here so that `algorithms` can be used without QGIS."""
    from .processing_provider.requirements import Refusal, old_python

    if reason := old_python():
        return Refusal(iface, reason)
    from .plugin import FaultGridPlugin

    return FaultGridPlugin(iface)
