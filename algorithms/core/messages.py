"""What users read: the one error class, and lists, places and numbers that read well."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable

LISTED_AT_MOST = 8


class FaultGridError(Exception):
    """Something the user can put right. The message says what is wrong, where, and what to do."""


def listing(items: Iterable[object]) -> str:
    """Join items with commas, cutting a long list short: "4, 7, 9 and 120 more"."""
    distinct = list(dict.fromkeys(items))
    shown = ", ".join(map(str, distinct[:LISTED_AT_MOST]))
    return shown if len(distinct) <= LISTED_AT_MOST else f"{shown} and {len(distinct) - LISTED_AT_MOST:,} more"


def counted(count: int, noun: str) -> str:
    """Put a count before a noun with a regular plural: "1 fault", "1,200 faults"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def place(xy: Iterable[float]) -> str:
    """Write map coordinates so that they can be pasted into the QGIS locator bar."""
    return "(" + ", ".join(f"{round(value, 6) + 0:.9g}" for value in xy) + ")"


def round_step(span: float, steps: float) -> float:
    """Return the least of 1, 2 and 5 times a power of ten that divides a span into at most so many steps."""
    power = 10.0 ** math.floor(math.log10(span / steps))
    return next((size * power for size in (1, 2, 5) if size * power * steps >= span), 10 * power)


def significant(value: float, digits: int) -> float:
    """Round to some significant digits."""
    return float(f"{value:.{digits}g}")


def natural_order(name: str) -> list[str]:
    """Return a sort key that ignores case and puts F2 before F10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.casefold())]
