"""Opens a DED file that is dropped on the QGIS window."""

from __future__ import annotations

from html import escape
from pathlib import Path

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingUtils,
    QgsProject,
    QgsRasterLayer,
)
from qgis.gui import QgisInterface, QgsCustomDropHandler

from . import styles


class DedDropHandler(QgsCustomDropHandler):
    """Runs Import DED in the background, so that a large file neither freezes QGIS nor resists cancelling."""

    def __init__(self, iface: QgisInterface) -> None:
        super().__init__()
        self._iface = iface
        self._running: list[_Import] = []  # a task does not keep its context and feedback alive

    def handleFileDrop(self, file: str) -> bool:
        if Path(file).suffix.lower() != ".ded":
            return False
        job = _Import(Path(file))
        self._running.append(job)
        job.task.executed.connect(lambda succeeded, _: self._finish(job, succeeded))
        QgsApplication.taskManager().addTask(job.task)
        return True

    def cancel(self) -> None:
        """Stop the imports that are still running, and wait for them."""
        for job in list(self._running):
            job.task.cancel()
            job.task.waitForFinished()

    def _finish(self, job: _Import, succeeded: bool) -> None:
        self._running.remove(job)
        if succeeded:
            layer = QgsRasterLayer(job.target, job.name)
            styles.heights(layer)
            QgsProject.instance().addMapLayer(layer)
        elif not job.isCanceled():
            self._iface.messageBar().pushCritical("Import DED", escape(job.error))


class _Import(QgsProcessingFeedback):
    """One import, which listens for its own error."""

    def __init__(self, source: Path) -> None:
        super().__init__()
        self.name, self.error = source.stem, ""
        self.target = QgsProcessingUtils.generateTempFilename("DEM.tif")
        self._context = QgsProcessingContext()
        tool = QgsApplication.processingRegistry().algorithmById("faultgrid:importded")
        parameters = {"INPUT": str(source), "OUTPUT": self.target}
        self.task = QgsProcessingAlgRunnerTask(tool, parameters, self._context, self)

    def reportError(self, error: str, fatalError: bool = False) -> None:
        self.error = self.error or error
