"""The Processing provider: a plain list of tools, and the bundled models."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProcessingModelAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .tool import ICONS
from .tools.assign_heights import AssignHeights
from .tools.build_model import BuildModel
from .tools.check_contours import CheckContours
from .tools.contours_to_dem import ContoursToDem
from .tools.dem_to_contours import DemToContours
from .tools.example_data import ExampleData
from .tools.export_ded import ExportDed
from .tools.export_grid import ExportGrid
from .tools.export_mesh import ExportMesh
from .tools.fault_sections import FaultSections
from .tools.fault_throw import FaultThrow
from .tools.import_ded import ImportDed
from .tools.import_dxf import ImportDxf
from .tools.import_grid import ImportGrid
from .tools.import_lines import ImportLines
from .tools.normal_map import NormalMap
from .tools.tie_wells import TieWells

TOOLS = [
    ContoursToDem,
    DemToContours,
    TieWells,
    ExampleData,
    AssignHeights,
    CheckContours,
    BuildModel,
    FaultSections,
    FaultThrow,
    NormalMap,
    ExportMesh,
    ExportDed,
    ImportDed,
    ImportDxf,
    ImportLines,
    ImportGrid,
    ExportGrid,
]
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
            model = QgsProcessingModelAlgorithm()
            model.fromFile(str(path))
            self.addAlgorithm(model)
