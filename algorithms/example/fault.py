"""A normal fault as a formula: where it cuts each horizon, and how far it moves the ground."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import brentq

from ..arrays import Floats, Mask
from ..grid import Extent

LEFT, RIGHT = 1, -1
KNOTS = 80  # vertices from tip to tip; even, as a branch may be cut off exactly at its centre


@dataclass(frozen=True)
class Fault:
    """A gently winding fault whose throw dies out at both tips and away from it on both sides.

    In its own frame, `along` runs from the centre to the forward tip and `across` to the left. `depth` is how far a
    horizon lies below the top one; the fault moves towards its lower side by depth / tan(dip).
    """

    name: str
    centre: tuple[float, float]
    azimuth: float  # degrees clockwise from north
    half_length: float
    throw: float  # at the centre; positive when the right-hand side is lower
    reach: float  # how far to each side the ground is moved
    bend: float = 0.0  # the greatest departure from a straight line
    dip: float = 60.0
    is_paired: bool = False  # drawn as two cutoffs with a zone between, or else as one line
    parent: Fault | None = None  # a branch exists on one side of its parent only
    parent_side: int = LEFT

    def to_map(self, along: Floats | float, across: Floats | float) -> Floats:
        """Convert from the fault's frame to map coordinates."""
        return self.centre + np.stack([along, across], axis=-1) @ self._axes

    def offset(self, along: Floats | float, side: int, depth: float) -> Floats:
        """Return how far across the cutoff on one side lies. It is straight between knots, exactly as it is drawn."""
        return np.asarray(np.interp(along, self._knots, self._cutoffs[side]) + self._shift(depth))

    def displace(self, xy: Floats, depth: float) -> Floats:
        """Return how far the fault lifts the ground at each point; NaN in its zone."""
        along, across = self._to_frame(xy)
        is_left = across > self.offset(along, LEFT, depth)
        fade = _bell(along / self.half_length) * _bell((across - self._shift(depth)) / self.reach)
        lift = np.where(is_left, 0.5, -0.5) * self.throw * fade
        if self.is_paired:
            lift[~is_left & (across > self.offset(along, RIGHT, depth))] = np.nan
        if self.parent is None:
            return lift
        return np.where(self.parent.clearance(xy, self.parent_side, depth) > 0, lift, 0)

    def clearance(self, xy: Floats, side: int, depth: float) -> Floats:
        """Return how far beyond the cutoff on one side each point lies."""
        along, across = self._to_frame(xy)
        return side * (across - self.offset(along, side, depth))

    def box(self, depth: float) -> tuple[Floats, Floats]:
        """Return the least and greatest x, y of the ground that the fault moves."""
        half = np.array([self.half_length, self.reach]) @ np.abs(self._axes)
        middle = self.to_map(0.0, self._shift(depth))
        return middle - half, middle + half

    def stations(self, side: int, depth: float, extent: Extent) -> Floats:
        """Return how far along each vertex of a cutoff lies, from end to end; none if it misses the extent."""

        def room(along: Floats | float) -> Floats:
            xy = self.to_map(along, self.offset(along, side, depth))
            inside = np.minimum(xy - extent[:2], extent[2:] - xy).min(axis=-1)
            return np.minimum(inside, self.parent.clearance(xy, self.parent_side, depth)) if self.parent else inside

        is_kept: Mask = room(self._knots) > 0
        if not is_kept.any():
            return np.empty(0)
        first, last = np.flatnonzero(is_kept)[[0, -1]]
        start = [brentq(room, *self._knots[first - 1 : first + 1])] if first > 0 else []
        end = [brentq(room, *self._knots[last : last + 2])] if last < KNOTS - 1 else []
        return np.unique(np.concatenate([start, self._knots[first : last + 1], end]))

    @cached_property
    def _axes(self) -> Floats:
        east, north = np.sin(np.radians(self.azimuth)), np.cos(np.radians(self.azimuth))
        return np.array([[east, north], [-north, east]])

    @cached_property
    def _knots(self) -> Floats:
        return np.linspace(-self.half_length, self.half_length, KNOTS)

    @cached_property
    def _cutoffs(self) -> dict[int, Floats]:
        position = self._knots / self.half_length
        heave = self.is_paired * abs(self.throw) * _bell(position) / np.tan(np.radians(self.dip))
        return {side: self.bend * np.sin(4 * position) + side * heave / 2 for side in (LEFT, RIGHT)}

    def _shift(self, depth: float) -> float:
        return -np.sign(self.throw) * depth / np.tan(np.radians(self.dip))

    def _to_frame(self, xy: Floats) -> tuple[Floats, Floats]:
        local = (xy - self.centre) @ self._axes.T
        return local[..., 0], local[..., 1]


def _bell(position: Floats) -> Floats:
    """Fall smoothly from 1 at 0 to nothing at ±1."""
    return np.maximum(1 - position**2, 0) ** 2
