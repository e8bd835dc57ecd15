"""What a fault's name says: which lines are one fault, and which are the two walls of a pair."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

PREFIX = "FAULTAGE_"
_PREFIXED = re.compile(PREFIX + r"(.+?)([12]?)", re.IGNORECASE)


class FaultName(NamedTuple):
    """FAULTAGE_C2 is wall 2 of the fault C. Only that prefix pairs lines: F2 is the fault F2, wall 0."""

    fault: str
    wall: int

    @classmethod
    def parse(cls, name: str) -> FaultName:
        match = _PREFIXED.fullmatch(name)
        return cls(match[1].upper(), int(match[2] or 0)) if match else cls(name, 0)

    @property
    def partner(self) -> FaultName:
        """The other wall of a pair."""
        return FaultName(self.fault, 3 - self.wall)

    def __str__(self) -> str:
        return f"{PREFIX}{self.fault}{self.wall}" if self.wall else self.fault


def group_by_name(names: Iterable[str]) -> dict[FaultName, list[int]]:
    """Return the positions of each name, leaving out the empty one."""
    groups = defaultdict(list)
    for position, name in enumerate(names):
        if name:
            groups[FaultName.parse(name)].append(position)
    return dict(groups)
