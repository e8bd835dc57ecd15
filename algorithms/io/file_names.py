"""Users' names made fit for files, and told apart."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

LONGEST_STEM = 200  # bytes; file systems allow 255, with the extension and that of any companion file
_FORBIDDEN = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]|^[. ]|[. ]$')
_DEVICE = re.compile(r"^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))", re.IGNORECASE)


def file_stem(name: str) -> str:
    """Return a name that every system takes for a plain file in the same folder."""
    short = name.encode()[:LONGEST_STEM].decode(errors="ignore")
    return _DEVICE.sub("_", _FORBIDDEN.sub("_", short)) or "_"


def told_apart(names: Iterable[str]) -> list[str]:
    """Add a number to each name that differs from an earlier one by no more than its case."""
    wanted = list(names)
    used: set[str] = set()
    taken, result = set(map(_folded, wanted)), []
    for name in wanted:
        unique, number = name, 1
        while _folded(unique) in (used if number == 1 else taken):
            number += 1
            unique = f"{name}_{number}"
        taken.add(_folded(unique))
        used.add(_folded(unique))
        result.append(unique)
    return result


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
