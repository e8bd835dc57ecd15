"""The menu entry and toolbar button "View model in 3D"."""

from __future__ import annotations

from html import escape
from importlib.util import find_spec
from typing import TYPE_CHECKING

from qgis.core import Qgis, QgsProject
from qgis.gui import QgisInterface
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction, QApplication, QPushButton

from ...algorithms.core.messages import FaultGridError, counted, listing
from ..requirements import missing_library
from ..tool import ICONS
from .choice import Choice, choose

if TYPE_CHECKING:
    from .model import Model
    from .window import ModelView

TITLE, MENU, VIEW_NAME = "View model in 3D", "&FaultGrid", "FaultGrid model"
BY_NORMAL = "Colour 3D horizons by their normal"
NO_3D = 'This QGIS has no 3D view. Install one that has, or use "Export 3D mesh" and a mesh viewer.'


class ViewAction:
    """Opens one 3D view, and replaces it when asked again."""

    def __init__(self, iface: QgisInterface) -> None:
        self._iface = iface
        self._view: ModelView | None = None
        self._action = QAction(QIcon(str(ICONS / "view3d.svg")), TITLE, iface.mainWindow())
        self._action.setObjectName("faultgridViewModel")
        self._action.setStatusTip("Shows the selected horizons and fault sections, or else the latest model.")
        self._action.triggered.connect(lambda: self._run())  # noqa: PLW0108 - drops the signal's argument
        self._by_normal = QAction(BY_NORMAL, iface.mainWindow())
        self._by_normal.setObjectName("faultgridColourByNormal")
        self._by_normal.setStatusTip("Red, green and blue show how far the ground faces east, north and up.")
        self._by_normal.setCheckable(True)
        self._by_normal.toggled.connect(self._recolour)
        iface.addPluginToMenu(MENU, self._action)
        iface.addPluginToMenu(MENU, self._by_normal)
        iface.addToolBarIcon(self._action)

    def remove(self) -> None:
        """Take away the action and its view."""
        self._close_view()
        self._iface.removeToolBarIcon(self._action)
        for action in (self._action, self._by_normal):
            self._iface.removePluginMenu(MENU, action)
            action.deleteLater()

    def _recolour(self, is_ticked: bool) -> None:
        if self._view is not None and not sip.isdeleted(self._view):  # the user may have closed it
            self._view.colour(by_normal=is_ticked)

    def _run(self, *, assume_depths: bool = False) -> None:
        QApplication.setOverrideCursor(Qt.CursorShape.WaitCursor)
        try:
            if problem := missing_library() or (None if find_spec("qgis._3d") else NO_3D):
                raise FaultGridError(problem)
            layers = [node.layer() for node in QgsProject.instance().layerTreeRoot().findLayers()]
            valid = [layer for layer in layers if layer is not None and layer.isValid()]
            selected = [layer for layer in self._iface.layerTreeView().selectedLayersRecursive() if layer in valid]
            self._report(self._open(choose(valid, selected), assume_depths), assume_depths)
        except (FaultGridError, OSError) as error:
            self._iface.messageBar().pushWarning(TITLE, escape(str(error)))
        finally:
            QApplication.restoreOverrideCursor()

    def _open(self, choice: Choice, assume_depths: bool) -> Model:
        from .model import build
        from .window import ModelView

        model = build(choice, assume_depths=assume_depths)
        self._close_view()
        for layer in (*choice.horizons, *choice.sections):
            QgsProject.instance().layerTreeRoot().findLayer(layer).setItemVisibilityCheckedParentRecursive(True)
        canvas = self._iface.createNewMapCanvas3D(VIEW_NAME)
        if canvas is None:
            raise FaultGridError(NO_3D)
        self._enlarge_window()
        self._view = ModelView(canvas, self._iface, model, by_normal=self._by_normal.isChecked())
        return model

    def _enlarge_window(self) -> None:
        """A floating view opens small and square; a docked one is left as it is. The Layers panel stays in sight."""
        main = self._iface.mainWindow().geometry().intersected(self._iface.mainWindow().screen().availableGeometry())
        for window in QApplication.topLevelWidgets():
            if window.windowTitle() == VIEW_NAME and window.isVisible():
                window.setGeometry(main.adjusted(main.width() // 5, main.height() // 6, -40, -40))

    def _close_view(self) -> None:
        if self._view is not None:
            self._iface.closeMapCanvas3D(VIEW_NAME)
            self._view = None
        QgsProject.instance().viewsManager().remove3DView(VIEW_NAME)

    def _report(self, model: Model, assume_depths: bool) -> None:
        text = counted(len(model.horizons), "horizon") + (" with fault sections" if model.sections else "")
        text += f"; vertical scale ×{model.exaggeration:g}. Untick a layer to see beneath it."
        if model.doubtful:
            text += f" Read as {'depths' if assume_depths else 'heights'}: {listing(model.doubtful)}."
        bar = self._iface.messageBar()
        message = bar.createMessage(TITLE, escape(text))
        if model.doubtful:
            button = QPushButton(f"Read as {'heights' if assume_depths else 'depths'}")
            button.clicked.connect(lambda: self._run(assume_depths=not assume_depths))
            self._action.destroyed.connect(button.hide)
            message.layout().addWidget(button)
        bar.pushWidget(message, Qgis.MessageLevel.Info, 15)
