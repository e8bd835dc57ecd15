"""Heights as people type them: "110,5", "+120", " 130 m", "−350"."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from .arrays import Floats, Integers
from .errors import FaultGridError

_NOTHING = re.compile(r"|-+|n/?a|#n/a|nan|null|none", re.IGNORECASE)
_HEIGHT = re.compile(
    r"([-+±]?)\s*([\d.,' ]*\d[.,]?)(e[-+]?\d+)?\s*(?:m|ft|feet|met(?:er|re)s?|米|м|')?\.?", re.IGNORECASE
)
_DASHES = str.maketrans(dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}\N{HYPHEN}", "-"))
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2},\d{3}")
_PLAIN = re.compile(r"\d*[.,]?\d*")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,' ])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")


def parse_height(text: str) -> float:
    """Read one height; NaN if the text is blank or a word for nothing. A ValueError finishes "which ..."."""
    text = unicodedata.normalize("NFKC", text).translate(_DASHES).strip()
    if _NOTHING.fullmatch(text):
        return np.nan
    if not (match := _HEIGHT.fullmatch(text)):
        raise ValueError("is not a number")
    sign, digits, exponent = match.groups("")
    if _THOUSANDS_OR_DECIMALS.fullmatch(digits):
        raise ValueError(f"could be {float(digits.replace(',', '.')):g} or {digits.replace(',', '')}")
    if not _PLAIN.fullmatch(digits):
        if not (grouped := _GROUPED.fullmatch(digits)):
            raise ValueError("is not a number")
        digits = digits.replace(grouped[1], "")
    return float(sign.strip("±") + digits.replace(",", ".") + exponent)


def parse_heights(texts: Sequence[str], ids: Integers, noun: str, field: str) -> Floats:
    """Read a text field's heights, or name the first feature whose text is unclear."""
    heights = {}
    for text in dict.fromkeys(texts):
        try:
            heights[text] = parse_height(text)
        except ValueError as problem:
            raise FaultGridError(
                f'{noun.capitalize()} {ids[texts.index(text)]} has the height "{text}", which {problem}. '
                f'Correct it, or convert the field "{field}" to a number.'
            ) from None
    return np.array([heights[text] for text in texts], float)
