"""Putting blocks in their places: a symbol becomes one point, and any other block is exploded."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...core.arrays import Floats, Mask, length, offsets_of
from ...core.progress import Progress
from ...core.shapes import Lines, Points
from .drawing import LEVEL, SHAPES, Drawing
from .entities import Inserts, read_entities
from .layers import is_fault_layer

SYMBOL_REACH = 0.1  # of the drawing's width; a block that reaches further from its insertion point is part of the map


def read_dxf(path: Path, encoding: str, progress: Progress) -> Drawing:
    """Read a drawing's model space. An empty `encoding` means the one that the file declares."""
    model, blocks = read_entities(path, encoding, progress)
    done: dict[str, Drawing] = {}

    def block(name: str) -> Drawing:
        if name not in done:
            progress.check()
            done[name] = Drawing([])  # what a block that holds itself finds there
            done[name] = filled(*blocks.of(name))
        return done[name]

    def filled(own: Drawing, inserts: Inserts) -> Drawing:
        alike = defaultdict(list)
        for number, key in enumerate(zip(inserts.blocks, inserts.layers)):
            alike[key].append(number)
        width = _width(own, inserts) if alike else 0.0
        parts = [
            part
            for (name, layer), rows in alike.items()
            for part in _inserted(block(name), layer, inserts.places[rows], inserts.axes[rows], width)
        ]
        return Drawing.joined(own, *parts)

    return filled(*model.of(None))


def _width(drawing: Drawing, inserts: Inserts) -> float:
    corners = [*drawing.lines.boxes, drawing.faces.xy, drawing.points.xy, inserts.places[:, :2]]
    return float(length(np.ptp(np.concatenate(corners), axis=0)))


def _inserted(block: Drawing, layer: str, places: Floats, axes: Floats, width: float) -> list[Drawing]:
    """Return what the inserts of one block on one layer add. What is on layer 0 takes their layer."""
    block = replace(block, layers=[layer if name == "0" else name for name in block.layers])
    is_symbol = _are_symbols(block, places, axes, width)
    parts = [] if is_symbol.all() else [_copies(block, places[~is_symbol], axes[~is_symbol])]
    if is_symbol.any():
        places, axes = places[is_symbol], axes[is_symbol]
        parts.append(Drawing([layer], symbols=Points(places[:, :2], places[:, 2], 0)))
        if block.texts:
            parts.append(
                _copies(Drawing(block.layers, text_centres=block.text_centres, texts=block.texts), places, axes)
            )
    return parts


def _are_symbols(block: Drawing, places: Floats, axes: Floats, width: float) -> Mask:
    """A symbol is small and has no heights of its own. A block that is used once at 0 may be a sheet of a flat map."""
    marks = Points.joined(block.lines.vertices(), block.fills.vertices(), block.points, block.symbols)
    xy = np.concatenate([marks.xy, block.faces.xy])
    is_flat = np.all(np.abs(marks.z) <= LEVEL) and (not len(block.faces) or np.abs(block.faces.z).min() <= LEVEL)
    if not len(xy) or not is_flat or any(map(is_fault_layer, block.layers)):
        return np.zeros(len(axes), bool)
    reach = length(xy).max() * np.linalg.norm(axes[:, :2], axis=2).max(axis=1)
    return (reach <= SYMBOL_REACH * width) & ((places[:, 2] != 0) | (len(places) > 1))


def _copies(block: Drawing, places: Floats, axes: Floats) -> Drawing:
    shapes: dict[str, Any] = {}
    for kind in SHAPES:
        if not len(part := getattr(block, kind)):
            continue
        xyz = (np.column_stack([part.xy, part.z]) @ axes + places[:, None]).reshape(-1, 3)
        xy, z, ids = xyz[:, :2], xyz[:, 2], np.tile(part.ids, len(places))
        is_lines = isinstance(part, Lines)
        shapes[kind] = (
            Lines(xy, z, offsets_of(np.tile(part.counts, len(places))), ids) if is_lines else Points(xy, z, ids)
        )
    return Drawing(block.layers, **shapes, texts=block.texts * len(places))
