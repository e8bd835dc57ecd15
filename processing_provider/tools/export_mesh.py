"""faultgrid:exportmesh."""

from __future__ import annotations

from qgis.core import QgsRasterLayer

from .. import parameters
from ..call import Call
from ..parameters import Parameter, file_output
from ..tool import Group, Tool


class ExportMesh(Tool):
    """Writes horizons and faults for other 3D programs."""

    tool_id = "exportmesh"
    title = "Export 3D mesh"
    toolbox_group = Group.EXCHANGE
    keywords = "glTF, glb, OBJ, PLY, GOCAD, TSurf, Blender, triangles, model"
    manual = """
        Writes horizons and fault surfaces as one mesh file with named parts.

        The extension chooses the format: .glb, .obj, .ply or GOCAD .ts. Z is up, or Y in glTF, and large coordinates
        keep their precision. Horizons follow the fault lines as drawn and share their edge vertices with the fault
        surfaces. They are coloured by their normals, except in .ts.

        Every cell becomes two triangles unless a tolerance is given.
        """

    def declare(self) -> list[Parameter]:
        return [
            *parameters.stack(needs_faults=False),
            parameters.tolerance(),
            file_output("OUTPUT", "Mesh", "A .glb, .obj, .ply or .ts file.", parameters.MESH_FILES),
        ]

    def execute(self, call: Call) -> None:
        from ...algorithms.api.horizons import Model
        from ...algorithms.framework.mesh import require_meshable
        from ..inputs.horizons import read_stack
        from ..outputs.model import mesh_file, write_model

        path, tolerance = mesh_file(call, "OUTPUT"), call.number("TOLERANCE")
        dems = [layer for layer in call.layers("DEMS") if isinstance(layer, QgsRasterLayer)]
        require_meshable([dem.width() * dem.height() for dem in dems], tolerance)
        horizons, crs, scales = read_stack(call)
        if path:
            write_model(
                path, Model(horizons), crs, tolerance and tolerance * min(map(abs, scales)), call.progress.part(0.05, 1)
            )
