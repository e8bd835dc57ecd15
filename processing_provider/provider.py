"""The Processing provider: every tool in `tools/`, and the bundled models."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from . import tools
from .bundled_model import BundledModel
from .tool import ICONS, Tool

for _module in iter_modules(tools.__path__):
    import_module(f"{tools.__name__}.{_module.name}")
TOOLS = [tool for tool in Tool.__subclasses__() if tool.__module__.startswith(tools.__name__)]
MODELS = Path(__file__).parent / "models"


class FaultGridProvider(QgsProcessingProvider):
    """Offers the tools as `faultgrid:<tool id>`."""

    def id(self) -> str:
        return "faultgrid"

    def name(self) -> str:
        return "FaultGrid"

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(ICONS / "faultgrid.svg")

    def loadAlgorithms(self) -> None:
        for tool in TOOLS:
            self.addAlgorithm(tool())
        for path in sorted(MODELS.glob("*.model3")):
            self.addAlgorithm(BundledModel(path))
