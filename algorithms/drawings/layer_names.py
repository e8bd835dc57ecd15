"""What layer names say: which ones the user chose, and the heights in them."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Mask
from ..errors import FaultGridError

# The last number. R12 allows no point in a name, so that 12.5 is also written 12p5.
_NUMBERED = re.compile(r"(?P<before>.*?)(?P<sign>[-−+]?)(?P<digits>\d+(?:[.,p]\d+)?)(?P<after>\D*)", re.IGNORECASE)
_CONTOUR_WORD = re.compile(
    r"cont|isol|isoh|isob|dgx|等高|等值|等深|горизонтал|изогипс|höhenl|courbe|curva", re.IGNORECASE
)


def split_patterns(text: str) -> list[str]:
    """Split a list of names at the characters that CAD forbids in one."""
    return [pattern for part in re.split(r"[,;\n]", text) if (pattern := part.strip(" \t\r\"'"))]


def matching(layers: Sequence[str], patterns: Sequence[str]) -> Mask:
    """Return which layers match any pattern, in any letter case; * stands for any text."""
    return np.array([any(_match(pattern, layer) for pattern in patterns) for layer in layers], bool)


def family(layer: str) -> str:
    """Return a name without its number: the same for C_0, C_10 and C_-10."""
    match = _NUMBERED.fullmatch(layer)
    return (f"{match['before']}#{match['after']}" if match else layer).upper()


def suggests_contours(layer: str) -> bool:
    """Return whether a name holds a usual word for contours."""
    return bool(_CONTOUR_WORD.search(layer)) and "control" not in layer.lower()


def heights_in_names(layers: Sequence[str], patterns: Sequence[str]) -> Floats:
    """Return the last number in each name, or in the part of it that a pattern's * stands for; NaN if there is none."""
    matches = [_NUMBERED.fullmatch(_variable_part(layer, patterns)) for layer in layers]
    unsigned = {match["before"].upper() for match in matches if match and match["sign"] in ("", "+")}
    heights = np.full(len(layers), np.nan)
    for number, (layer, match) in enumerate(zip(layers, matches)):
        if not match:
            continue
        before, size = match["before"], float(re.sub(r"[,pP]", ".", match["digits"]))
        is_negative = match["sign"] in ("-", "−")
        if match["sign"] == "-" and before[-1:].isalnum() and before.upper() not in unsigned and size:
            raise FaultGridError(
                f'The layer name "{layer}" could mean {size:g} or -{size:g}. In "Contour layers" (LAYERS), type '
                f'"{before}-*" if the hyphen only separates, or "{before}*" if it is a minus sign.'
            )
        heights[number] = -size if is_negative else size
    return heights


def _variable_part(layer: str, patterns: Sequence[str]) -> str:
    for pattern in patterns:
        match = _match(pattern, layer)
        if match and not re.search(r"\d\*|\*\d", pattern):  # a * within the number, as in C_1*, does not cut it short
            return next((part for part in match.groups()[::-1] if re.search(r"\d", part)), layer)
    return layer


def _match(pattern: str, layer: str) -> re.Match[str] | None:
    return re.fullmatch("(.*)".join(map(re.escape, pattern.split("*"))), layer, re.IGNORECASE)
