"""The shell that QGIS loads: it registers the Processing provider and the desktop extras."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import QgsApplication

from .processing_provider.provider import FaultGridProvider

if TYPE_CHECKING:
    from qgis.gui import QgisInterface

    from .processing_provider.ded_drop import DedDropHandler
    from .processing_provider.view3d.action import ViewAction


class FaultGridPlugin:
    """The desktop calls `initGui`; qgis_process calls only `initProcessing`."""

    def __init__(self, iface: QgisInterface) -> None:
        self._iface = iface
        self._provider: FaultGridProvider | None = None
        self._ded_drop: DedDropHandler | None = None
        self._view_action: ViewAction | None = None

    def initProcessing(self) -> None:
        """Register the tools."""
        if self._provider is None:
            self._provider = FaultGridProvider()
            QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        """Register the tools and the desktop extras."""
        from .processing_provider.ded_drop import DedDropHandler
        from .processing_provider.view3d.action import ViewAction

        self.initProcessing()
        self._view_action = ViewAction(self._iface)
        self._ded_drop = DedDropHandler(self._iface)
        self._iface.registerCustomDropHandler(self._ded_drop)

    def unload(self) -> None:
        """Take away everything that was registered."""
        if self._view_action is not None:
            self._view_action.remove()
            self._view_action = None
        if self._ded_drop is not None:
            self._iface.unregisterCustomDropHandler(self._ded_drop)
            self._ded_drop.cancel()
            self._ded_drop = None
        if self._provider is not None:
            QgsApplication.processingRegistry().removeProvider(self._provider)
            self._provider = None
