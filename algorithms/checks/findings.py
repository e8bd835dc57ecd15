"""What a check reports."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple


class Kind(Enum):
    """The kinds of mistake, gravest first. The values are public: they fill the field `kind`."""

    STRAY_VERTEX = "stray vertex"
    WRONG_HEIGHT = "wrong height"
    CROSSING = "crossing contours"
    POINT_DISAGREES = "point disagrees"
    MISSING_HEIGHT = "missing height"
    MISSING_LINES = "missing lines"
    THROUGH_FAULT = "contour through fault"
    FAULT_GAP = "fault gap"
    EMPTY_BLOCK = "block with no data"


COLOURS = dict(
    zip(
        Kind,
        ("#000000", "#d7191c", "#f08c00", "#c51b8a", "#7b4fc9", "#8c510a", "#1f78d1", "#12a19a", "#5c940d"),
        strict=True,
    )
)


class Finding(NamedTuple):
    """One mistake, at a place in map coordinates."""

    kind: Kind
    xy: tuple[float, float]
    message: str
    feature: int | None = None
    likely_height: float | None = None
    other_feature: int | None = None


def height_text(height: float) -> str:
    """Write a height with all the digits that a map would show, and no rounding noise."""
    return f"{height + 0:.7g}"
