"""Writes DXF drawings with ezdxf, a library that shares no code with the reader."""

import ezdxf
import numpy as np


def new_drawing(version="R2010"):
    """Return a drawing's model space; `save` takes it back."""
    return ezdxf.new(version).modelspace()


def save(space, path, **options):
    space.doc.saveas(path, **options)
    return str(path)


def polyline(space, xy, height=0, layer="CONTOURS", **attributes):
    """Draw as AutoCAD does: the height in the header of a POLYLINE in R12, and a LWPOLYLINE's elevation later."""
    xy = np.asarray(xy, float).tolist()
    if space.doc.dxfversion == "AC1009":
        return space.add_polyline2d(xy, dxfattribs={"layer": layer, "elevation": (0, 0, height), **attributes})
    return space.add_lwpolyline(xy, dxfattribs={"layer": layer, "elevation": height, **attributes})


def slope(space, heights=(100, 110, 120), layer="CONTOURS"):
    """Draw contours 100 long and 20 apart, from y = 0 northwards."""
    for number, height in enumerate(heights):
        polyline(space, [(0, 20 * number), (50, 20 * number), (100, 20 * number)], height, layer)
    return space


def draw_map(space, contour_map):
    """Draw a map in the usual way, with each fault on a layer of its own."""
    for xy, height in zip(contour_map.contours, contour_map.contours.heights):
        polyline(space, xy, height)
    for xy, name in zip(contour_map.faults.lines, contour_map.faults.names):
        polyline(space, xy, layer="FAULTAGE_" + name.removeprefix("FAULTAGE_"))
    for xy, height in zip(contour_map.points.xy, contour_map.points.z):
        space.add_point((*xy, height), dxfattribs={"layer": "WELLS"})
    return space
