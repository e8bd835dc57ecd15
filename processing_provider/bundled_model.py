"""A model that comes with the plugin, in the toolbox's own folders and in QGIS's language."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProcessingModelAlgorithm

from .tool import Group
from .translation import translate_parameter, translated


class BundledModel(QgsProcessingModelAlgorithm):
    """Its name is its id, and so stays in English."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self.fromFile(str(path))
        self.setHelpContent({key: translated(text) for key, text in self.helpContent().items()})
        for parameter in self.parameterDefinitions():
            translate_parameter(parameter)

    def displayName(self) -> str:
        return translated(self.name())

    def group(self) -> str:
        return translated(super().group())

    def groupId(self) -> str:
        return Group(super().group()).name.lower()

    def createInstance(self) -> BundledModel:
        return BundledModel(self._path)
