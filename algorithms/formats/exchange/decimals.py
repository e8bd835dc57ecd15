"""Converting plain decimals eight digits at a time, several times quicker than numpy reads text."""

from __future__ import annotations

import numpy as np

from ...arrays import Floats, Integers

WIDTH = 16  # fifteen digits and a point: exact in a double, so one division rounds correctly
_KEEPS_LAST = np.array([bytes(WIDTH - count) + b"\xff" * count for count in range(WIDTH + 1)], f"V{WIDTH}")
_POINT = np.uint8(ord(".") ^ ord("0"))
# Multiplied by a word in which one byte is 1, each has in its top byte 1 + the number of digits that follow.
_PLACES = np.array([0x100F0E0D0C0B0A09, 0x0807060504030201], np.uint64)
_POWERS = 10.0 ** np.arange(WIDTH + 1)


def plain_decimals(text: bytes, starts: Integers, ends: Integers) -> Floats:
    """Return the fields of a text that are like "-12.5" and short enough as numbers, and the rest as NaN."""
    sign = np.frombuffer(text, np.uint8).take(starts)
    is_negative = sign == ord("-")
    lengths = ends - starts - (is_negative | (sign == ord("+")))
    tails = np.ndarray(len(text) + 1, f"V{WIDTH}", bytes(WIDTH) + text, strides=(1,))
    digits = tails[ends].view(np.uint8) ^ np.uint8(ord("0"))
    digits &= _KEEPS_LAST.take(lengths, mode="clip").view(np.uint8)
    is_point = digits == _POINT
    digits *= ~is_point
    points = is_point.view("<u8")
    high, low = points[::2], points[1::2]
    place = ((high * _PLACES[0] + low * _PLACES[1]) >> np.uint64(56)).astype(np.intp)
    point_count = ((high + low) * np.uint64(0x0101010101010101) >> np.uint64(56)).astype(np.intp)
    others = (digits > 9).view("<u8")
    is_plain = ((others[::2] | others[1::2]) == 0) & (point_count <= 1)
    is_plain &= (lengths > point_count) & (lengths - point_count < WIDTH)

    # The point was read as a 0, which put the digits before it one place too high.
    number = _as_integers(digits)
    scale = _POWERS.take(place - point_count, mode="clip")
    before = (number / _POWERS.take(place, mode="clip")).astype(np.int64) * point_count
    values = (number - 9 * before * scale.astype(np.int64)) / scale
    np.negative(values, out=values, where=is_negative)
    values[~is_plain] = np.nan
    return values


def _as_integers(digits: Integers) -> Integers:
    """Join each sixteen digits into a number: in pairs, then fours, then eights."""
    pairs = digits.view("<u2") * np.uint16(10 << 8 | 1) >> np.uint16(8)
    fours = pairs.view("<u4") * np.uint32(100 << 16 | 1) >> np.uint32(16)
    eights = (fours.view("<u8") * np.uint64(10_000 << 32 | 1) >> np.uint64(32)).view(np.int64)
    return eights[::2] * 10**8 + eights[1::2]
