"""What every tool has in common: its place in the toolbox, and turning failures into plain messages."""

from __future__ import annotations

from contextlib import suppress
from enum import Enum
from inspect import cleandoc
from pathlib import Path
from traceback import format_exc
from typing import Any, ClassVar

from qgis.core import (  # type: ignore[attr-defined]  # the stubs lack QgsProcessingException
    Qgis,
    QgsMessageLog,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterDefinition,
)
from qgis.PyQt.QtGui import QIcon

from ..algorithms.core.messages import FaultGridError
from ..algorithms.io.staging import Staging
from .call import Call, open_layers
from .requirements import missing_library
from .translation import translate_parameter, translated

ICONS = Path(__file__).parent.parent / "icons"


class Group(Enum):
    """The toolbox's folders."""

    PREPARE = "Prepare data"
    SURFACES = "Surfaces"
    FAULTS = "Faults and 3D"
    RESULTS = "Volumes, sections and maps"
    EXCHANGE = "Import and export"


class Tool(QgsProcessingAlgorithm):
    """A subclass sets the class attributes, and writes `declare` and `execute`."""

    tool_id: ClassVar[str]
    title: ClassVar[str]
    toolbox_group: ClassVar[Group]
    keywords: ClassVar[str]  # for the toolbox's search, separated by commas
    manual: ClassVar[str]  # plain paragraphs; the first is one sentence that sums the tool up
    layers_written: ClassVar[tuple[str, ...]] = ()  # for an output that holds several, which a rerun may replace

    def declare(self) -> list[QgsProcessingParameterDefinition]:
        """Return the parameters, inputs first."""
        raise NotImplementedError

    def execute(self, call: Call) -> None:
        """Read the inputs, call the numerics, and write the outputs."""
        raise NotImplementedError

    def name(self) -> str:
        return self.tool_id

    def displayName(self) -> str:
        return translated(self.title)

    def group(self) -> str:
        return translated(self.toolbox_group.value)

    def groupId(self) -> str:
        return self.toolbox_group.name.lower()

    def tags(self) -> list[str]:
        return self.keywords.split(", ")

    def shortDescription(self) -> str:
        return self.shortHelpString().partition("\n")[0]

    def shortHelpString(self) -> str:
        # QGIS starts a paragraph at every line break.
        return translated("\n".join(paragraph.replace("\n", " ") for paragraph in cleandoc(self.manual).split("\n\n")))

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(ICONS / f"{self.tool_id}.svg")

    def createInstance(self) -> Tool:
        return type(self)()

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        for parameter in self.declare():
            translate_parameter(parameter)
            self.addParameter(parameter)

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        if problem := missing_library():
            raise QgsProcessingException(problem)
        earlier_results = context.layersToLoadOnCompletion()  # those of a model's other steps
        try:
            with Staging() as staging:
                call = Call(self, parameters, context, feedback, staging)
                call.check_outputs()
                self.execute(call)
                call.finish()
        except Exception as error:  # noqa: BLE001  # a user is never shown a traceback
            context.setLayersToLoadOnCompletion(earlier_results)  # type: ignore[arg-type]
            raise QgsProcessingException(_message(error, feedback)) from None
        self._replaced, self._obsolete = call.replaced, staging.obsolete
        return call.results

    def postProcessAlgorithm(self, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> dict[str, Any]:
        """Have open layers let go of the files that were replaced. QGIS calls this on the main thread."""
        layers = open_layers(context, getattr(self, "_replaced", []))
        for layer in layers:
            layer.reload()
        for file in getattr(self, "_obsolete", []):
            with suppress(OSError):
                file.unlink()
        for layer in layers:
            layer.reload()  # without the old statistics, which it saved as it let go
            layer.triggerRepaint()
        return {}


def _message(error: Exception, feedback: QgsProcessingFeedback) -> str:
    if feedback.isCanceled():
        return "Cancelled. Nothing was written."
    if isinstance(error, MemoryError):
        return "There is not enough memory for this job. Use a larger pixel or a smaller area."
    if isinstance(error, OSError):
        return f"{error}. Check that the folder can be used and has room, and that no other program holds the file."
    if isinstance(error, (FaultGridError, QgsProcessingException)):
        return str(error)
    QgsMessageLog.logMessage(format_exc(), "FaultGrid", Qgis.MessageLevel.Critical)
    return (
        f"FaultGrid met a case that it does not handle ({type(error).__name__}: {error}). Nothing was written. Please "
        "report it, with the details in the FaultGrid tab of the Log Messages panel."
    )
