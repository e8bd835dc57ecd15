"""Vertices that a slip of the mouse has put far from where they belong."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays import as_complex, length
from ..contour_map import ContourMap
from ..preparing.layout import stray_vertices
from ..preparing.scene import Scene
from .findings import Finding, Kind

SPIKE = 4.0  # times its own base, its line's mean segment, and a cell; a sharp valley is drawn with more vertices


def without_strays(contour_map: ContourMap) -> tuple[ContourMap, list[Finding]]:
    """Report and remove the vertices that lie far from all others, so that a grid can be laid over the rest."""
    found: dict[tuple[str, int], Finding] = {}
    while strays := stray_vertices(contour_map):
        contours, points = contour_map.contours, contour_map.points
        places = as_complex(np.array([xy for _, _, xy in strays]))
        is_kept = ~np.isin(as_complex(contours.xy), places)
        # A contour that strays a second time lies off the map as a whole.
        again = [feature for noun, feature, _ in strays if noun == "contour" and (noun, feature) in found]
        is_kept &= ~np.isin(contours.ids, again)[contours.owner]
        points = points.take(~np.isin(as_complex(points.xy), places))
        contour_map = replace(contour_map, contours=contours.with_vertices(is_kept), points=points)
        for noun, feature, xy in strays:
            what = f"Point {feature} lies" if noun == "point" else f"Contour {feature} has a vertex"
            message = f"{what} far from all the other data. Move or delete it."
            found.setdefault((noun, feature), Finding(Kind.STRAY_VERTEX, tuple(xy), message, feature))
    return contour_map, list(found.values())


def spikes(scene: Scene) -> list[Finding]:
    """Report the vertices, inside the map, to which a contour darts out and straight back."""
    lines = scene.contours
    steps = np.diff(lines.travel)  # 0 from one line to the next, so no end counts
    reach = np.minimum(steps[:-1], steps[1:])
    vertex = np.flatnonzero(reach > SPIKE) + 1
    usual = (lines.lengths / (lines.counts - 1))[lines.owner[vertex]]
    vertex = vertex[reach[vertex - 1] > SPIKE * np.maximum(usual, length(lines.xy[vertex + 1] - lines.xy[vertex - 1]))]
    return [
        Finding(Kind.STRAY_VERTEX, tuple(xy), f"Contour {feature} has a spike. Move or delete its tip.", feature)
        for feature, xy in zip(
            lines.ids[lines.owner[vertex]].tolist(), scene.grid.to_map(lines.xy[vertex]), strict=True
        )
    ]
