"""What a drawing, or one of its blocks, holds."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...core.shapes import Lines, Points

LEVEL = 0.002  # a line whose Z varies by less is level: drawings are often rounded to the millimetre
DECIMALS = 6  # of a height; splines and blocks leave rounding noise that would make one level into many
SHAPES = ("lines", "faces", "fills", "points", "symbols", "text_centres")


@dataclass(frozen=True)
class Drawing:
    """Shapes by kind. Their ids index `layers`."""

    layers: list[str]
    lines: Lines = field(default_factory=Lines)
    faces: Lines = field(default_factory=Lines)  # the outlines of 3DFACEs and of the faces of polyface meshes
    fills: Lines = field(default_factory=Lines)  # the outlines of hatches and solids
    points: Points = field(default_factory=Points)
    symbols: Points = field(default_factory=Points)  # where small blocks are inserted
    text_centres: Points = field(default_factory=Points)
    texts: list[str] = field(default_factory=list)

    @classmethod
    def joined(cls, *sheets: Drawing) -> Drawing:
        """Put drawings into one. As in CAD, names that differ only in letter case are one layer."""
        spellings: dict[str, str] = {}
        for name in (name for sheet in sheets for name in sheet.layers):
            spellings.setdefault(name.upper(), name)
        if len(sheets) == 1 and len(spellings) == len(sheets[0].layers):
            return sheets[0]
        numbers = {name: number for number, name in enumerate(spellings)}
        new = [np.array([numbers[name.upper()] for name in sheet.layers], np.int64) for sheet in sheets]
        shapes: dict[str, Any] = {}
        for kind in SHAPES:
            parts = [getattr(sheet, kind) for sheet in sheets]
            shapes[kind] = parts[0].joined(*(replace(part, ids=ids[part.ids]) for part, ids in zip(parts, new)))
        return cls([*spellings.values()], **shapes, texts=[text for sheet in sheets for text in sheet.texts])
