"""faultgrid:importdxf."""

from __future__ import annotations

import codecs
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import (
    Qgis,
    QgsProcessingParameterCrs,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterString,
)

from ...algorithms.core.messages import FaultGridError, listing
from .. import styles
from ..call import Call
from ..parameters import LINES, POINTS, Parameter, advanced, by_default, choice, explained, features_output
from ..tool import Group, Tool

if TYPE_CHECKING:
    from ...algorithms.io.dxf.sorting import Sorted


class ImportDxf(Tool):
    """Reads CAD drawings into layers that the other tools take as they are."""

    tool_id = "importdxf"
    title = "Import contours and faults from DXF"
    toolbox_group = Group.EXCHANGE
    keywords = "cad, autocad, drawing, dwg, faultage, map sheet, elevation, polyline"
    manual = """
        Reads contours, spot heights and faults from CAD drawings, one horizon a file.

        Heights come from the geometry, the layer names or text labels. Lines without a height, such as roads and
        frames, are left out, and the log lists what became of each layer.

        Symbols at a height, the vertices of sloping lines and the corners of faces become spot heights, unless the
        contours show that they are not on the ground.

        A layer named FAULTAGE_A is the fault A, and its pieces are joined. FAULTAGE_C1 and FAULTAGE_C2 are the two
        walls of one fault. End a layer's name in _REVERSE to mark a reverse fault.

        For adjoining sheets of one map, give all the files and a horizon name.
        """

    def declare(self) -> list[Parameter]:
        extras = [
            features_output("POINTS", "Spot heights", "With height, horizon and layer.", POINTS, optional=True),
            features_output("FAULTS", "Faults", "With name, horizon and type.", LINES, optional=True),
        ]
        return [
            explained(
                QgsProcessingParameterMultipleLayers("INPUT", "DXF files", Qgis.ProcessingSourceType.File),
                "R12 to 2018. Each file is one horizon, named after it.",
            ),
            explained(
                QgsProcessingParameterCrs("CRS", "CRS of the drawings", optional=True),
                "A DXF file has none of its own. Coordinates are not changed.",
            ),
            choice(
                "HEIGHT_SOURCE",
                "Heights from",
                "The elevation or Z of each line, the last number in its layer's name, or the number written on it.",
                ["Geometry", "Layer name", "Text labels"],
            ),
            _text(
                "LAYERS", "Contour layers", "Names, with commas between; * is any text. Empty means all with heights."
            ),
            _text("HORIZON", "Horizon name", "Makes all the files one surface of this name, as for map sheets."),
            *advanced(_text("ENCODING", "Text encoding", "Such as GBK or CP1251, if layer names come out garbled.")),
            features_output("CONTOURS", "Contours", "With height (also as Z), horizon and layer.", LINES),
            *map(by_default, extras),
        ]

    def execute(self, call: Call) -> None:
        from ...algorithms.io.dxf.blocks import read_dxf
        from ...algorithms.io.dxf.drawing import Drawing
        from ...algorithms.io.dxf.layers import matching, split_patterns
        from ...algorithms.io.dxf.sorting import HeightSource, sort_drawing
        from ...algorithms.io.dxf.summary import report, require_heights

        files, encoding, source = _files_by_horizon(call), _encoding(call), HeightSource(call.choice("HEIGHT_SOURCE"))
        typed = call.parameters.get("LAYERS")
        patterns = split_patterns(",".join(typed) if isinstance(typed, list) else call.text("LAYERS"))
        drawings = {}
        for done, (horizon, paths) in enumerate(files.items(), 1):
            drawings[horizon] = Drawing.joined(*(read_dxf(path, encoding, call.progress) for path in paths))
            call.progress.reach(0.6 * done / len(files))
        layers = [name for drawing in drawings.values() for name in drawing.layers]
        if unknown := [f'"{pattern}"' for pattern in patterns if not matching(layers, [pattern]).any()]:
            raise FaultGridError(
                f"Nothing is drawn on a layer {listing(unknown)}. In {call.title('LAYERS')}, choose among: "
                f"{listing(sorted(layers))}."
            )
        results = {}
        for done, (horizon, drawing) in enumerate(drawings.items()):
            progress = call.progress.part(0.6, 0.8).part(done / len(files), (done + 1) / len(files))
            results[horizon] = sort_drawing(drawing, source, patterns, progress)
            report(horizon, drawing, results[horizon], source, progress)
            require_heights(horizon, drawing, results[horizon], source, progress)
        _write(call, results)


def _text(key: str, label: str, help_text: str) -> Parameter:
    return explained(QgsProcessingParameterString(key, label, optional=True), help_text)


def _files_by_horizon(call: Call) -> dict[str, list[Path]]:
    names = call.algorithm.parameterAsFileList(call.parameters, "INPUT", call.context)
    if not names:
        raise FaultGridError(f"There is nothing to import. Choose at least one file in {call.title('INPUT')}.")
    horizon = call.text("HORIZON").strip()
    files: dict[str, list[Path]] = defaultdict(list)
    for path in dict.fromkeys(Path(name.partition("|")[0]).absolute() for name in names):
        if not horizon and path.stem in files:
            raise FaultGridError(
                f'{files[path.stem][0]} and {path} would both be the horizon "{path.stem}". Rename one or, if they are '
                f"sheets of one map, give {call.title('HORIZON')}."
            )
        files[horizon or path.stem].append(path)
    return files


def _encoding(call: Call) -> str:
    """Return the encoding in a spelling that GDAL knows, as it would pass over an unknown one in silence."""
    typed = call.text("ENCODING").strip()
    try:
        name = typed and codecs.lookup(typed.upper().replace("ANSI_", "CP")).name
    except LookupError:
        raise FaultGridError(f'"{typed}" is not an encoding. Use a name such as GBK, CP1251 or UTF-8.') from None
    return name.upper().replace("ISO8859", "ISO-8859").replace("EUC_", "EUC-")


def _write(call: Call, results: dict[str, Sorted]) -> None:
    import numpy as np

    from ...algorithms.core.shapes import Lines, Points
    from ...algorithms.io.wkb import encode_lines, encode_points
    from ..outputs.layers import write_features

    def sources(parts: Sequence[Lines | Points]) -> dict[str, np.ndarray]:
        layers = [np.array(each.layers, object)[part.ids] for each, part in zip(results.values(), parts)]
        return {"horizon": np.repeat(list(results), list(map(len, parts))), "layer": np.concatenate(layers)}

    crs, kinds = call.crs("CRS"), Qgis.WkbType
    contours, spots = [each.contours for each in results.values()], [each.points for each in results.values()]
    lines, points, faults = Lines.joined(*contours), Points.joined(*spots), [each.faults for each in results.values()]
    columns = {"height": lines.heights, **sources(contours)}
    geometries = encode_lines(lines, with_z=True)
    write_features(call, "CONTOURS", kinds.LineStringZ, crs, geometries, columns, styles.contours)
    geometries = encode_points(np.column_stack([points.xy, points.z]))
    columns = {"height": points.z, **sources(spots)}
    write_features(call, "POINTS", kinds.PointZ, crs, geometries, columns, styles.spot_heights)
    columns = {
        "name": np.array([name for each in faults for name in each.names], object),
        "horizon": np.repeat(list(results), [len(each.names) for each in faults]),
        "type": np.array(
            ["reverse" if is_reverse else "normal" for each in faults for is_reverse in each.is_reverse], object
        ),
    }
    geometries = encode_lines(Lines.joined(*(each.lines for each in faults)))
    write_features(call, "FAULTS", kinds.LineString, crs, geometries, columns, styles.faults)
