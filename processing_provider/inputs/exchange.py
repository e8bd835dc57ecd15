"""The file and the CRS that the tools for exchange formats take."""

from __future__ import annotations

from qgis.core import QgsCoordinateReferenceSystem, QgsProcessingParameterCrs, QgsProcessingParameterFile

from ..call import Call
from ..parameters import Parameter, explained


def file_and_crs(label: str, help_text: str, usual_files: str) -> list[Parameter]:
    """Declare INPUT and CRS."""
    # QGIS refuses a file that matches no filter, and *.* needs a dot.
    file = QgsProcessingParameterFile("INPUT", label, fileFilter=f"All files (*);;{usual_files}")
    crs = QgsProcessingParameterCrs("CRS", "CRS of the file", optional=True)
    return [
        explained(file, help_text),
        explained(crs, "Empty means the one that the file's comments name, if any. Coordinates are not changed."),
    ]


def crs_of_file(call: Call, file_name: str, stated: str) -> QgsCoordinateReferenceSystem:
    """Return the CRS that the user gave, or else the one that the file states."""
    given, own = call.crs("CRS"), QgsCoordinateReferenceSystem(stated)
    if not own.isValid():
        return given
    if not given.isValid():
        call.progress.info(f"Using {stated}, which {file_name} names.")
        return own
    if given != own:
        call.progress.warn(f"{file_name} names {stated}, but {call.title('CRS')} is different, and was used.")
    return given
