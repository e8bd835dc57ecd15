"""One run of a tool: its parameters' values, its log, and the files that it has yet to put in place."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, ClassVar

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QThread

from ..algorithms.errors import FaultGridError
from ..algorithms.formats.staging import staged
from ..algorithms.progress import Progress
from . import styles

Style = Callable[[Any], None]  # dresses a layer once it is loaded
ORIGIN = "faultgrid/origin"  # a loaded layer's note of the run that made it, by which the 3D view finds a model


class Call:
    """Reads parameters by key. An optional one that is left empty reads as None, or as "" for text."""

    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
        pending_files: ExitStack,
    ) -> None:
        self.algorithm = algorithm
        self.parameters = parameters
        self.context = context
        self.results: dict[str, Any] = {}
        self.progress = Progress(
            info=feedback.pushInfo,
            warn=feedback.pushWarning,
            show=lambda fraction: feedback.setProgress(100 * fraction),
            is_cancelled=feedback.isCanceled,
            threads=_threads(context),
        )
        self._pending_files = pending_files
        self._started = time.time()
        self._targets: list[Path] = []
        self._sources: list[tuple[QgsProcessingFeatureSource, str]] = []

    def title(self, key: str) -> str:
        """Return what a message calls a parameter: its label in the dialog, and its key for scripts."""
        return f'"{self.algorithm.parameterDefinition(key).description()}" ({key})'

    def is_given(self, key: str) -> bool:
        """Return whether the user gave a value for a parameter that this tool has."""
        return self.algorithm.parameterDefinition(key) is not None and self.parameters.get(key) not in (None, "", [])

    def text(self, key: str) -> str:
        """Read text, or a field's name."""
        return self.algorithm.parameterAsString(self.parameters, key, self.context)

    def number(self, key: str) -> float | None:
        """Read a number."""
        return self.algorithm.parameterAsDouble(self.parameters, key, self.context) if self.text(key) else None

    def flag(self, key: str) -> bool:
        """Read a check box."""
        return self.algorithm.parameterAsBoolean(self.parameters, key, self.context)

    def choice(self, key: str) -> int:
        """Read the number of an option."""
        return self.algorithm.parameterAsEnum(self.parameters, key, self.context)

    def crs(self, key: str) -> QgsCoordinateReferenceSystem:
        """Read a CRS; an invalid one where there is none."""
        return self.algorithm.parameterAsCrs(self.parameters, key, self.context)

    def features(self, key: str) -> QgsProcessingFeatureSource | None:
        """Read a vector layer, or its selected features."""
        if not self.is_given(key):
            return None
        source = self.algorithm.parameterAsSource(self.parameters, key, self.context)
        if source is None:
            raise FaultGridError(self.algorithm.invalidSourceError(self.parameters, key))
        self._sources.append((source, key))
        return source

    def layer_behind(self, source: object) -> tuple[QgsVectorLayer | None, bool]:
        """Return the layer of a source from `features`, and whether the source is all of it, as it is stored."""
        key = next((key for known, key in self._sources if known is source), None)
        if key is None:
            return None, False
        value, is_whole = self.parameters[key], True
        if isinstance(value, QgsProcessingFeatureSourceDefinition):
            is_whole = not value.selectedFeaturesOnly and value.featureLimit < 0 and not value.filterExpression
            value = value.source
        layer = self.algorithm.parameterAsVectorLayer({key: value}, key, self.context)
        return layer, is_whole and layer is not None and not layer.subsetString() and not layer.isEditable()

    def raster(self, key: str) -> QgsRasterLayer:
        """Read a raster layer that must be there."""
        layer = self.algorithm.parameterAsRasterLayer(self.parameters, key, self.context)
        if layer is None:
            raise FaultGridError(self.algorithm.invalidRasterError(self.parameters, key))
        return layer

    def layers(self, key: str) -> list[QgsMapLayer]:
        """Read a list of layers."""
        return self.algorithm.parameterAsLayerList(self.parameters, key, self.context)

    def output_file(self, key: str, style: Style | None = None) -> Path | None:
        """Return where to write an output that is one file, or None if it is not wanted."""
        if not self.is_given(key):
            return None
        self.results[key] = self.algorithm.parameterAsOutputLayer(self.parameters, key, self.context)
        self.style_when_loaded(self.results[key], style)
        return self.stage(Path(self.results[key]))

    def stage(self, target: Path) -> Path:
        """Return where to write a file, which moves to its target only if the whole run succeeds."""
        if target.exists() and any(target.samefile(path) for path in self._input_files()):
            raise FaultGridError(f"{target} is also an input, and would be lost. Choose another name for the output.")
        if target in self._targets:
            raise FaultGridError(f"Two outputs are both named {target}. Give each its own file.")
        self._targets.append(target)
        return self._pending_files.enter_context(staged(target))

    def style_when_loaded(self, destination: str, style: Style | None) -> None:
        """Have an output styled if QGIS is going to load it."""
        if style and self.context.willLoadLayerOnCompletion(destination):
            origin: dict[str, Any] = {"run": self._started, "is_surface": style is styles.heights}
            if self.algorithm.parameterDefinition("DEPTH"):
                origin["is_depth"] = self.flag("DEPTH")
            if self.is_given("DEMS"):
                origin["dems"] = [layer.source() for layer in self.layers("DEMS")]
            self.context.layerToLoadOnCompletionDetails(destination).setPostProcessor(_Styler(style, origin))

    def _input_files(self) -> list[Path]:
        names: list[str] = []
        for parameter in self.algorithm.parameterDefinitions():
            key = parameter.name()
            if parameter.isDestination() or not self.is_given(key):
                continue
            if parameter.type() in ("file", "multilayer"):
                names += self.algorithm.parameterAsFileList(self.parameters, key, self.context)
            if parameter.type() == "multilayer" and parameter.layerType() == Qgis.ProcessingSourceType.File:  # type: ignore[attr-defined]
                continue  # opening a drawing as a layer takes longer than importing it
            if parameter.type() in ("source", "raster", "multilayer"):
                names += map(_file_of, self.layers(key))
        return [Path(name) for name in names if name and Path(name).is_file()]


class _Styler(QgsProcessingLayerPostProcessorInterface):
    waiting: ClassVar[list[_Styler]] = []  # QGIS loads layers after the tool is gone, and holds no Python reference

    def __init__(self, style: Style, origin: dict[str, Any]) -> None:
        super().__init__()
        self._style, self._origin = style, origin
        self.waiting.append(self)

    def postProcessLayer(self, layer: QgsMapLayer, context: object, feedback: object) -> None:
        self._style(layer)
        layer.setCustomProperty(ORIGIN, self._origin)
        layer.triggerRepaint()
        self.waiting.remove(self)


def _file_of(layer: QgsMapLayer) -> str:
    return QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()).get("path", "")


def _threads(context: QgsProcessingContext) -> int:
    allowed = context.maximumThreads()
    return allowed if allowed > 0 else QThread.idealThreadCount()
