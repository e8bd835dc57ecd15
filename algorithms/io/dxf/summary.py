"""Telling the user what was understood of a drawing, and the way on if nothing was."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from ...core.arrays import Floats, Integers
from ...core.messages import FaultGridError, counted, listing, natural_order
from ...core.progress import Progress
from .drawing import Drawing
from .layers import family, is_fault_layer, named_like_levels
from .sorting import HeightSource, Sorted, labels_in

ROWS_AT_MOST = 40  # past this, layers that differ only in a number share a row
WIDEST_NAME = 32
WITHOUT_HEIGHT = {
    HeightSource.GEOMETRY: 'If they are the 0 contour, name their layer with the others in "Contour layers" (LAYERS); '
    'if their heights are in layer names or labels, set "Heights from" (HEIGHT_SOURCE).',
    HeightSource.LAYER_NAME: 'If any are contours, name their layers with the others in "Contour layers" (LAYERS).',
    HeightSource.LABELS: 'If any are contours, "Assign heights to contours" can work them out from their neighbours.',
}


def report(horizon: str, drawing: Drawing, result: Sorted, source: HeightSource, progress: Progress) -> None:
    """Log a row for each layer, and warn of what was left out that might have been wanted."""
    names = np.array(result.layers, object)
    if len(names) > ROWS_AT_MOST:
        families = np.array([name if is_fault_layer(name) else family(name) for name in names], object)
        names = np.where([np.sum(families == name) > 1 for name in families], families, names)
    rows = defaultdict(list)
    for noun, ids, heights in (
        ("contour", result.contours.ids, result.contours.heights),
        ("point", result.points.ids, result.points.z),
    ):
        for name, layers in _by_name(names, ids).items():
            found = heights[np.isin(ids, layers)]
            rows[name].append(f"{counted(len(found), noun)} {_span(found)}")
    for layer, count in _counts(drawing.lines.ids):
        if is_fault_layer(names[layer]):
            rows[names[layer]].append(f"fault, {counted(count, 'piece')}")
    tallies = [
        *((noun, " used", ids) for noun, ids in result.relief.used.items()),
        *((noun, f" left out: {reason}", ids) for (noun, reason), ids in result.left_out.items()),
        ("text", "", drawing.text_centres.ids),
    ]
    for noun, fate, ids in tallies:
        for name, layers in _by_name(names, ids).items():
            rows[name].append(counted(int(np.isin(ids, layers).sum()), noun) + fate)
    width = min(max(map(len, names), default=0), WIDEST_NAME)
    progress.info(f"Horizon {horizon}, layer by layer:")
    for name in sorted(set(names), key=natural_order):
        progress.info(f"  {name + ':':<{width + 1}}  {'; '.join(rows[name]) or 'nothing usable'}")
    _warn_of_left_out(horizon, drawing, result, source, progress)


def require_heights(horizon: str, drawing: Drawing, result: Sorted, source: HeightSource, progress: Progress) -> None:
    """Stop if a drawing gave no contour and no point, with what it offers instead. One of faults alone may pass."""
    if len(result.contours) or len(result.points):
        return
    drawn = np.concatenate([drawing.lines.ids, drawing.faces.ids, drawing.points.ids, drawing.symbols.ids])
    others = [drawing.layers[layer] for layer in np.unique(drawn)]
    others = [name for name in others if not is_fault_layer(name)]
    if not others and not len(result.faults):
        raise FaultGridError(f"{horizon} has no lines or points in model space. Check that the right file was saved.")
    if not others:
        progress.warn(
            f"{horizon} holds only faults. If its contours are in another file, import both with one name in "
            '"Horizon name" (HORIZON).'
        )
        return
    place = ("on the ground at a Z other than 0", "on a layer with a number in its name", "beside a number")[
        source.value
    ]
    ways = " or ".join(way for other, way in _ways_on(drawing, others).items() if other is not source)
    advice = f'If it has them elsewhere, set "Heights from" (HEIGHT_SOURCE) to {ways}. ' if ways else ""
    raise FaultGridError(
        f"{horizon} has no heights: no line or point is {place}. {advice}"
        'Check any "Contour layers" (LAYERS). For contours drawn without heights, load the drawing as a layer and use '
        '"Assign heights to contours".'
    )


def _ways_on(drawing: Drawing, layers: list[str]) -> dict[HeightSource, str]:
    """Name the sources of heights of which a drawing shows some sign."""
    ways = {}
    if any(shapes.z.any() for shapes in (drawing.lines, drawing.points, drawing.symbols)):
        ways[HeightSource.GEOMETRY] = "Geometry (0) (it has Z values)"
    if numbered := named_like_levels(layers):
        ways[HeightSource.LAYER_NAME] = f"Layer name (1) (it has the layers {listing(numbered)})"
    if labels := len(labels_in(drawing, np.ones(len(drawing.layers), bool))):
        ways[HeightSource.LABELS] = f"Text labels (2) (it has {counted(labels, 'number')} as text)"
    return ways


def _warn_of_left_out(horizon: str, drawing: Drawing, result: Sorted, source: HeightSource, progress: Progress) -> None:
    for (noun, reason), ids in result.left_out.items():
        if len(ids) and reason != "layer not chosen":
            layers = listing(f"{result.layers[layer]} ({count:,})" for layer, count in _counts(ids))
            remedy = WITHOUT_HEIGHT[source] if noun == "line" else ""
            progress.warn(f"{horizon}: left out {counted(len(ids), noun)} ({reason}) on {layers}. {remedy}".strip())
    if not result.relief.is_checked and len(mixed := np.unique(result.points.ids)) > 1 and len(result.relief.points):
        progress.info(
            f"{horizon} has no contours to check the points against. They come from "
            f"{listing(result.layers[layer] for layer in mixed)}: see that all of these are ground."
        )
    drawn = set(drawing.lines.ids.tolist())
    if empty := [name for layer, name in enumerate(result.layers) if is_fault_layer(name) and layer not in drawn]:
        progress.warn(f"{horizon}: there are no lines on {listing(empty)}. Draw a fault as a line, not as a hatch.")
    if garbled := [name for name in result.layers if "\\x" in name]:
        progress.warn(f'{horizon}: cannot spell the layers {listing(garbled)}. Set "Text encoding" (ENCODING).')


def _by_name(names: np.ndarray, ids: Integers) -> dict[str, list[int]]:
    layers = defaultdict(list)
    for layer, _ in _counts(ids):
        layers[names[layer]].append(layer)
    return layers


def _counts(ids: Integers) -> list[tuple[int, int]]:
    return [(layer, count) for layer, count in enumerate(np.bincount(ids).tolist()) if count]


def _span(heights: Floats) -> str:
    lowest, highest = heights.min(), heights.max()
    return f"at {lowest:g}" if lowest == highest else f"from {lowest:g} to {highest:g}"
