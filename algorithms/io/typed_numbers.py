"""Heights as people type them: "110,5", "+120", " 130 m", "−350"."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from ..core.arrays import Floats, Integers, Mask
from ..core.messages import FaultGridError

_NOTHING = re.compile(r"|-+|n/?a|#n/a|nan|null|none", re.IGNORECASE)
_HEIGHT = re.compile(
    r"([-+±]?)\s*([\d.,' ]*\d[.,]?)(e[-+]?\d+)?\s*(?:m|ft|feet|met(?:er|re)s?|米|м|')?\.?", re.IGNORECASE
)
_DASHES = str.maketrans(dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}\N{HYPHEN}", "-"))
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2},\d{3}")
_PLAIN = re.compile(r"\d*[.,]?\d*")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,' ])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
_THOUSANDS_BY_POINT = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
_THREE_DECIMALS = re.compile(r"(?<![\d,])\d{1,3},\d{3}(?![\d.,])")
_DECIMAL_COMMA = re.compile(r"\d,(?:\d{1,2}|\d{4,})(?!\d)|(?:\d{4}|[. ]\d{3}),\d")
LOG_NULL, HUGE = -999.25, 1e29  # the null of well logs, and the least of those of gridding programs
NULL_MARKERS = (LOG_NULL, -999, -9999, -99999, -999999, -32768, 9999, 99999, 9999900)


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


def label_height(text: str) -> float:
    """Read the height in a label; NaN for any other text, such as a place name."""
    try:
        return parse_height(text)
    except ValueError:
        return np.nan


def parse_heights(
    texts: Sequence[str], ids: Integers, noun: str, field: str, *, decimal_comma: bool = False, what: str = "height"
) -> Floats:
    """Read a text field's heights, or name the first feature whose text is unclear.

    `decimal_comma` says that the file is known to use one, which settles "1,250" and puts "1.250" in doubt.
    """
    if not decimal_comma and "_" not in "".join(texts):  # Python alone would take 1_0 for 10
        with suppress(ValueError):
            return np.array([text or "nan" for text in texts], float)
    heights: dict[str, float] = dict.fromkeys(texts, np.nan)
    doubts_points = decimal_comma or has_decimal_comma(heights)
    for text in heights:
        try:
            if doubts_points and _THOUSANDS_BY_POINT.fullmatch(text):
                raise ValueError(f"could be {float(text):g} or {text.replace('.', '')}")
            heights[text] = parse_height(_THREE_DECIMALS.sub(r"\g<0>0", text) if decimal_comma else text)
        except ValueError as problem:
            raise FaultGridError(
                f'{noun.capitalize()} {ids[texts.index(text)]} has the {what} "{text}", which {problem}. '
                f'Correct it, or convert the field "{field}" to a number.'
            ) from None
    return np.array([heights[text] for text in texts], float)


def has_decimal_comma(texts: Iterable[str]) -> bool:
    """Return whether any of the texts has a comma that cannot be one between thousands."""
    return bool(_DECIMAL_COMMA.search("\n".join(texts)))


def is_null_marker(heights: Floats) -> Mask:
    """Return which heights are the numbers that well and survey files write for "none"."""
    is_huge, marked = np.abs(heights) >= HUGE, np.isin(heights, NULL_MARKERS)
    real = heights[~marked & ~is_huge & np.isfinite(heights)] if marked.any() else heights[:0]
    if len(real) < 2:
        return is_huge
    margin = np.where(heights == LOG_NULL, 0, np.ptp(real))  # -999 is also a depth like any other
    return is_huge | marked & ((heights < real.min() - margin) | (heights > real.max() + margin))
