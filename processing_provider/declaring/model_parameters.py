"""The parameters that describe a stack of gridded horizons, shared by every tool that takes one."""

from __future__ import annotations

from qgis.core import Qgis, QgsProcessingParameterMultipleLayers

from .map_parameters import depth, fault_type
from .parameters import Parameter, advanced, explained, field, number

MESH_FILES = "glTF binary (*.glb);;Wavefront OBJ (*.obj);;Stanford PLY (*.ply);;GOCAD TSurf (*.ts)"


def stack(*, needs_faults: bool = True) -> list[Parameter]:
    """Declare DEMS, FAULTS and its fields, DEPTH and LOWER_SHEETS."""
    kinds = Qgis.ProcessingSourceType
    return [
        explained(
            QgsProcessingParameterMultipleLayers("DEMS", "Horizons", kinds.Raster),
            "One raster for each horizon, in any order and on any grids. Results are in the CRS of the first.",
        ),
        explained(
            QgsProcessingParameterMultipleLayers(
                "FAULTS", "Faults", kinds.VectorAnyGeometry, optional=not needs_faults
            ),
            "Lines or polygons: one layer for each horizon, in the same order, or one layer for all.",
        ),
        field(
            "FAULT_NAME_FIELD",
            "Fault name field",
            'Faults of one name are joined between horizons. Empty means the field "name", if any.',
            "FAULTS",
        ),
        field(
            "FAULT_HORIZON_FIELD",
            "Fault horizon field",
            'In a single layer, the name of the raster that each fault lies on. Empty means the field "horizon", or '
            "else the same faults on all.",
            "FAULTS",
        ),
        fault_type(),
        depth(),
        *advanced(
            explained(
                QgsProcessingParameterMultipleLayers("LOWER_SHEETS", "Lower sheets", kinds.Raster, optional=True),
                "One for each horizon with reverse faults, in order. Empty means those made with the horizons.",
            )
        ),
    ]


def tolerance() -> Parameter:
    """Declare TOLERANCE."""
    help_text = "Thins the horizons while no cell is further than this above or below the mesh. Empty keeps every cell."
    return number("TOLERANCE", "Mesh tolerance", help_text, minValue=0)
