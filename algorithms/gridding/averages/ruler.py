"""Exact distances from nodes to the data beside them, where a growing front is too rough."""

from __future__ import annotations

import numpy as np

from ...arrays import Floats, Integers, as_complex
from ...grid import Window
from ...preparing.scene import Scene
from .growth import Ruler

REACH = 3.0  # cells; further is more exact round points and sharp bends, but slower on dense contours
GREATEST_CORRECTION = 1.0  # cells; a straight line that saves more has cut through a barrier
LONGEST_WALK = 64  # segments tried along a contour in search of its closest place


def ruler_for(scene: Scene, window: Window, cell: tuple[float, float]) -> Ruler:
    """Return a ruler from a window's nodes to sources: contours' segments, then points."""
    contours = scene.contours
    starts = as_complex((np.concatenate([contours.xy, scene.points.xy]) - window.origin) * cell)
    is_segment = np.arange(len(starts) + 1) < len(contours.xy)
    is_segment[contours.last] = False
    courses = (np.diff(starts, append=0) * is_segment[:-1]).astype(np.complex64)

    def measure(node: Integers, source: Integers, rough: Floats) -> Floats:
        row = node // window.shape[1]
        place = (node - row * window.shape[1]) * cell[0] + row * (cell[1] * 1j)
        segment = source.astype(np.int64)
        exact, heading = _gap(place - starts.take(segment), courses.take(segment))
        which = np.flatnonzero((heading != 0) & is_segment.take(segment) & is_segment.take(segment + heading))
        segment, heading = segment[which], heading[which]
        for _ in range(LONGEST_WALK):
            if not len(which):
                break
            segment += heading
            course = courses.take(segment)
            gap, onward = _gap(place.take(which) - starts.take(segment), course)
            exact[which] = np.minimum(exact.take(which), gap)
            walks = np.flatnonzero(((onward == heading) | (course == 0)) & is_segment.take(segment + heading))
            which, segment, heading = which.take(walks), segment.take(walks), heading.take(walks)
        return np.where(exact < rough - GREATEST_CORRECTION * max(cell), rough, np.minimum(exact, rough))

    return Ruler(REACH * max(cell), measure)


def _gap(apart: np.ndarray, course: np.ndarray) -> tuple[Floats, Integers]:
    """Return the distance to segments, and -1 or 1 where the closest place is the start or the end."""
    apart = apart.astype(np.complex64)
    along = (apart * course.conj()).real / np.maximum(np.abs(course) ** 2, 1e-20)
    return np.abs(apart - course * np.clip(along, 0, 1)), (along > 1).view(np.int8) - (along < 0)
