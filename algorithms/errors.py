"""The one error class, and help with wording messages."""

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
