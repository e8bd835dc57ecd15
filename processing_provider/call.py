"""One run of a tool: its parameters' values, its log, and the files that it has yet to put in place."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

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
    QgsProcessingOutputLayerDefinition,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QThread

from ..algorithms.core.messages import FaultGridError
from ..algorithms.core.progress import Progress
from ..algorithms.io.staging import Staging, require_replaceable
from . import styles
from .outputs.destinations import appends, destination_text, is_file_name, is_stored_in, table_in_file

if TYPE_CHECKING:
    from ..algorithms.core.arrays import Floats

Style = Callable[[Any], None]  # dresses a layer once it is loaded
ORIGIN = "faultgrid/origin"  # a loaded layer's note of the run that made it, by which the 3D view finds a model
EXTREME = 1e20  # no real size or factor comes near this or its inverse, and sums with more can overflow


class Call:
    """Reads parameters by key. An optional one that is left empty reads as None, or as "" for text."""

    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
        staging: Staging,
    ) -> None:
        self.algorithm = algorithm
        self.parameters = parameters
        self.context = context
        self.results: dict[str, Any] = {}
        self.progress = Progress(
            info=feedback.pushInfo,
            warn=feedback.pushWarning,
            show=self._show,
            is_cancelled=feedback.isCanceled,
            threads=_threads(context),
        )
        self.replaced: list[tuple[Path, str]] = []  # each file written, with its table if it is not the whole file
        self._feedback, self._staging, self._shown = feedback, staging, 0.0
        self._last_steps: list[Callable[[], None]] = []
        self._started = time.time()
        self._sources: list[tuple[QgsProcessingFeatureSource, str]] = []

    def title(self, key: str) -> str:
        """Return what a message calls a parameter: its label in the dialog, and its key for scripts."""
        return f'"{self.algorithm.parameterDefinition(key).description()}" ({key})'

    def is_given(self, key: str) -> bool:
        """Return whether the user gave a value for a parameter that this tool has."""
        value = self.parameters.get(key)
        if isinstance(value, QgsProcessingOutputLayerDefinition):  # batch mode wraps even an output that is left empty
            value = destination_text(value, self.context)
        return self.algorithm.parameterDefinition(key) is not None and value not in (None, "", [])

    def text(self, key: str) -> str:
        """Read text, or a field's name."""
        return self.algorithm.parameterAsString(self.parameters, key, self.context)

    def number(self, key: str) -> float | None:
        """Read a number, which must be finite and not absurdly large or small."""
        if not self.text(key):
            return None
        number = self.algorithm.parameterAsDouble(self.parameters, key, self.context)
        if number and not 1 / EXTREME <= abs(number) <= EXTREME:
            raise FaultGridError(f"{self.title(key)} is {number}. Give an ordinary number, or leave it empty.")
        return number

    def flag(self, key: str) -> bool:
        """Read a check box."""
        return self.algorithm.parameterAsBoolean(self.parameters, key, self.context)

    @property
    def is_depth(self) -> bool:
        """Whether the tool's values are depths. Readers turn those into heights, and writers turn them back."""
        return self.is_given("DEPTH") and self.flag("DEPTH")

    def as_given(self, heights: Floats) -> Floats:
        """Return heights as the values that the user works in, or the other way round."""
        return -heights if self.is_depth else heights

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
        self._require_free(target)
        self.replaced.append((target, ""))
        return self._staging.add(target)

    def next_stretch(self) -> Progress:
        """Return the first half of what is left of the bar, for writing an output."""
        return self.progress.part(self._shown, 1).part(0, 0.5)

    def do_last(self, step: Callable[[], None]) -> None:
        """Put off what cannot be staged, such as writing to a database, until all else has succeeded."""
        self._last_steps.append(step)

    def check_outputs(self) -> None:
        """Refuse outputs that would do harm, before any time is spent."""
        for parameter in self.algorithm.destinationParameterDefinitions():
            if not self.is_given(parameter.name()) or parameter.type() == "folderDestination":
                continue
            destination = destination_text(self.parameters[parameter.name()], self.context)
            if appends(self.parameters[parameter.name()]):
                self.replaced.append(table_in_file(destination) or (Path(destination), ""))
            elif is_file_name(destination):
                self._require_free(Path(destination))
            elif table := table_in_file(destination):
                if parameter.type() != "sink":
                    raise FaultGridError(f"{self.title(parameter.name())} needs a file of its own, not a layer in one.")
                if table in self.replaced:
                    raise FaultGridError(f"Two outputs are both named {table[1]}. Give each its own layer.")
                self._require_free(*table)
                self.replaced.append(table)

    def finish(self) -> None:
        """Put every output in place. From here on, Cancel comes too late."""
        self.progress.reach(1)
        self.progress.check()
        with self._staging.moving_into_place():
            for step in self._last_steps:
                step()

    def style_when_loaded(self, destination: str, style: Style | None) -> None:
        """Have an output styled if QGIS is going to load it."""
        if style and self.context.willLoadLayerOnCompletion(destination):
            origin: dict[str, Any] = {"run": self._started, "is_surface": style in (styles.heights, styles.depths)}
            if self.algorithm.parameterDefinition("DEPTH"):
                origin["is_depth"] = self.is_depth
            if self.is_given("DEMS"):
                origin["dems"] = [layer.source() for layer in self.layers("DEMS")]
            self.context.layerToLoadOnCompletionDetails(destination).setPostProcessor(_Styler(style, origin))

    def _show(self, fraction: float) -> None:
        self._shown = max(self._shown, fraction)
        self._feedback.setProgress(100 * self._shown)

    def _require_free(self, file: Path, table: str = "") -> None:
        """Refuse to write over an input, unsaved edits, or other layers."""
        from ..algorithms.io.vectors import require_no_other_layers

        if not file.exists():
            return
        name = f"The layer {table} of {file}" if table else str(file)
        files, layers = self._inputs()
        if any(map(file.samefile, files)) or any(is_stored_in(layer, file, table) for layer in layers):
            raise FaultGridError(f"{name} is also an input, and would be lost. Choose another name for the output.")
        if any(layer.isEditable() for layer in open_layers(self.context, [(file, table)])):
            raise FaultGridError(f"{name} is being edited. Stop editing it, or choose another name for the output.")
        require_replaceable(file)
        if not table:
            require_no_other_layers(file, getattr(self.algorithm, "layers_written", ()))

    def _inputs(self) -> tuple[list[Path], list[QgsMapLayer]]:
        names: list[str] = []
        layers: list[QgsMapLayer] = []
        for parameter in self.algorithm.parameterDefinitions():
            key, kind = parameter.name(), parameter.type()
            if parameter.isDestination() or not self.is_given(key):
                continue
            # Opening a drawing as a layer takes longer than importing it.
            if kind == "file" or (kind == "multilayer" and parameter.layerType() == Qgis.ProcessingSourceType.File):  # type: ignore[attr-defined]
                names += self.algorithm.parameterAsFileList(self.parameters, key, self.context)
            elif kind == "source":
                layer = self.layer_behind(self.features(key))[0]
                layers += [] if layer is None else [layer]
            elif kind in ("raster", "multilayer"):
                layers += self.layers(key)
        return [Path(name) for name in names if Path(name).is_file()], layers


def open_layers(context: QgsProcessingContext, places: Iterable[tuple[Path, str]]) -> list[QgsMapLayer]:
    """Return the project's layers that are read from any of some files, or tables in files."""
    layers = project.mapLayers().values() if (project := context.project()) else []
    return [layer for place in places for layer in layers if is_stored_in(layer, *place)]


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


def _threads(context: QgsProcessingContext) -> int:
    allowed = context.maximumThreads()
    return allowed if allowed > 0 else QThread.idealThreadCount()
