"""The parameters of the tools that take a top and a base, which are those of a stack of two."""

from __future__ import annotations

from .parameters import Parameter, explained, stack


def faults() -> list[Parameter]:
    """Declare FAULTS and its fields."""
    found = [each for each in stack(needs_faults=False) if each.name().startswith("FAULT")]
    explained(found[0], "Lines or polygons: the top's layer and then the base's, or one layer for both.")
    return found


def lower_sheets() -> Parameter:
    """Declare LOWER_SHEETS."""
    return next(each for each in stack() if each.name() == "LOWER_SHEETS")
