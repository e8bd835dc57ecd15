"""What the comments at the top of a file say about its coordinates."""

from __future__ import annotations

import re

from .source import HEAD

_COMMENT = rb'\n[ \t"]*[!#]'
_CRS = re.compile(
    _COMMENT + rb"(?: Coordinate system: EPSG:"  # as FaultGrid writes it
    # In OpenWorks, the codes further down are those of the datum and of the source.
    rb'| Export cartographic reference system:(?:[^\n]*\n){1,8}?[ \t"]*!\s*epsg code\s*:\s*)(\d{4,6})\b'
)
_TIME = re.compile(
    _COMMENT + rb"[^\n]{0,80}?\b(?:domain|z[ _]?units?)[ \t]*[:=][ \t]*(?:time|twt|ms|msec|milliseconds?)\b",
    re.IGNORECASE,
)
_ROTATION = re.compile(_COMMENT + rb"[^\n]{0,80}?\brotation(?: angle)?[ \t]*[:=][ \t]*([-+]?\d+\.?\d*)", re.IGNORECASE)


def stated_rotation(text: bytes) -> float:
    """Return an angle that is given only in a comment, or 0."""
    return float(match[1]) if (match := _ROTATION.search(text, 0, HEAD)) else 0.0


def stated_crs(text: bytes) -> str:
    """Return a CRS such as "EPSG:23031", or ""."""
    return f"EPSG:{match[1].decode()}" if (match := _CRS.search(text, 0, HEAD)) else ""


def states_time(text: bytes) -> bool:
    """Return whether Z is said to be seismic time."""
    return _TIME.search(text, 0, HEAD) is not None
