"""Fault surfaces, cutoffs and meshes to layers and files."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from qgis.core import Qgis, QgsCoordinateReferenceSystem

from ...algorithms.api.horizons import Model
from ...algorithms.core.messages import FaultGridError, counted, place
from ...algorithms.core.progress import Progress
from ...algorithms.io.wkb import encode_lines, encode_triangles
from ..call import Call
from ..crs import length_unit
from ..view3d import styles as model_styles
from .layers import write_features


def write_sections(
    call: Call,
    key: str,
    model: Model,
    crs: QgsCoordinateReferenceSystem,
    progress: Progress,
    *,
    may_be_empty: bool = False,
) -> None:
    """Write a polygon for each triangle, if the output is wanted."""
    if call.is_given(key):
        corners, columns = progress.run(model.fault_surfaces)
        if not (may_be_empty or len(corners)):
            raise FaultGridError("No fault offsets a DEM. Check that the faults lie on the DEMs, and the CRS of each.")
        write_features(call, key, Qgis.WkbType.PolygonZ, crs, encode_triangles(corners), columns, model_styles.sections)
        faults = counted(len(set(columns["fault"])), "fault surface")
        call.progress.info(f"Made {faults} of {counted(len(corners), 'triangle')}.")


def write_cutoffs(call: Call, key: str, model: Model, crs: QgsCoordinateReferenceSystem) -> None:
    """Write a 3D line for each cutoff, if the output is wanted."""
    if call.is_given(key):
        lines, columns = model.cutoffs(call.progress.unseen())
        geometries = encode_lines(lines, with_z=True)
        write_features(call, key, Qgis.WkbType.LineStringZ, crs, geometries, columns, model_styles.cutoffs)


def mesh_file(call: Call, key: str) -> Path | None:
    """Return where to write a mesh, or None if it is not wanted. A name with no known format is refused at once."""
    from ...algorithms.io.meshes import encoder_for  # meshes load scipy, which fault surfaces spare

    if not call.is_given(key):
        return None
    call.results[key] = call.algorithm.parameterAsFileOutput(call.parameters, key, call.context)
    encoder_for(Path(call.results[key]))
    return call.stage(Path(call.results[key]))


def write_model(
    path: Path,
    model: Model,
    crs: QgsCoordinateReferenceSystem,
    tolerance: float | None,
    progress: Progress,
) -> None:
    """Write the horizons and faults as a mesh. Degrees, or a stretched map, become true lengths from the middle."""
    from ...algorithms.io.meshes import Coordinates, write_mesh

    parts = progress.part(0, 0.7).run(model.mesh, tolerance)
    if not parts:
        raise FaultGridError("No DEM has four neighbouring cells with values, so there is nothing to mesh.")
    coordinates = f"in {crs.userFriendlyIdentifier() if crs.isValid() else 'map units'}"
    if ((scale := model.framework().stack.scale) != 1).any():
        middle = np.round(parts[0].vertices.mean(axis=0) / scale, 4) * (1, 1, 0)
        parts = [part._replace(vertices=part.vertices - middle * scale) for part in parts]
        unit, per = "feet" if length_unit(crs) == "ft" else "metres", "degree" if crs.isGeographic() else "map unit"
        coordinates = (
            f"in {unit} east and north of {place(middle[:2])} in "
            f"{crs.userFriendlyIdentifier()}, at {scale[0]:.3f} and {scale[1]:.3f} to a {per}"
        )
    write_mesh(path, parts, Coordinates(coordinates, length_unit(crs) or "m"), progress.part(0.7, 1))
    triangles = sum(len(part.triangles) for part in parts)
    progress.info(f"The mesh has {counted(len(parts), 'part')} and {counted(triangles, 'triangle')}, {coordinates}.")
