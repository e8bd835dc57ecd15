"""Decoding WKB of every kind, against geometries that OGR builds from known coordinates."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ....algorithms.io.wkb import decode

ogr = pytest.importorskip("osgeo.ogr")

VERTEX = st.tuples(*[st.integers(-999, 999)] * 4)
KINDS = ["POINT", "LINESTRING", "POLYGON", "MULTIPOINT", "MULTILINESTRING", "MULTIPOLYGON"]


@st.composite
def geometries(draw):
    """Return WKB, and the kind and x, y, z of each part."""
    kind, dimensions = draw(st.sampled_from(KINDS)), draw(st.sampled_from(["", "Z", "M", "ZM"]))
    size = (1, 1) if "POINT" in kind else (2, 5)
    parts = draw(st.lists(st.lists(VERTEX, min_size=size[0], max_size=size[1]), max_size=1 if kind in KINDS[:2] else 3))
    if not parts:
        empty = ogr.CreateGeometryFromWkt(f"{kind.replace('POINT', 'POLYGON')} EMPTY").ExportToIsoWkb(ogr.wkbNDR)
        return draw(st.sampled_from([None, b"", bytes(empty)])), []
    if "POLYGON" in kind:
        parts = [[*part, part[0]] for part in parts]
    texts = [f"({','.join(' '.join(map(str, each[: 2 + len(dimensions)])) for each in part)})" for part in parts]
    body = ",".join(f"({text})" if kind == "MULTIPOLYGON" else text for text in texts)
    geometry = ogr.CreateGeometryFromWkt(f"{kind} {dimensions} {body if kind in KINDS[:2] else f'({body})'}")
    if draw(st.booleans()):
        geometry = ogr.CreateGeometryFromWkt(f"GEOMETRYCOLLECTION {dimensions} ({geometry.ExportToIsoWkt()})")
    export = geometry.ExportToWkb if "M" not in dimensions and draw(st.booleans()) else geometry.ExportToIsoWkb
    truth = [(kind, [(x, y, z if "Z" in dimensions else np.nan) for x, y, z, _ in part]) for part in parts]
    return bytes(export(ogr.wkbNDR)), truth


@settings(max_examples=150)
@given(st.lists(geometries(), max_size=6))
def test_every_part_comes_back_in_order(cases):
    points, lines, is_ring = decode([geometry for geometry, _ in cases])
    parts = [(number, kind, part) for number, (_, truth) in enumerate(cases) for kind, part in truth]
    for shapes, are_points in ((points, True), (lines, False)):
        wanted = [(number, part) for number, kind, part in parts if ("POINT" in kind) == are_points]
        assert shapes.ids.tolist() == [number for number, _ in wanted]
        vertices = np.reshape([vertex for _, part in wanted for vertex in part], (-1, 3))
        np.testing.assert_array_equal(np.column_stack([shapes.xy, shapes.z]), vertices)
    assert lines.counts.tolist() == [len(part) for _, part in wanted]
    assert is_ring.tolist() == ["POLYGON" in kind for _, kind, _ in parts if "POINT" not in kind]
