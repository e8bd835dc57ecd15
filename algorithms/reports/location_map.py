"""A small map of where a cross-section runs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..core.arrays import Floats, unit
from ..core.shapes import Lines
from ..framework.fault_matching import Stack
from ..geometry.regions import outline_regions
from .html import FAINT, INK, Axes, Markup, element, text, ticks

WIDTH, HEIGHT = 250, 170  # screen pixels, at most
NODES_ACROSS = 150  # in the outline of the mapped ground; about one for each screen pixel
FILLED = 0.8  # of the frame; the rest is for the names of the ends
GROUND, FAULTS = "#eef0e6", "#c9867f"


@dataclass(frozen=True)
class LocationMap:
    """Draws one horizon's mapped ground and faults, north up."""

    stack: Stack
    horizon: int
    unit: str

    @cached_property
    def _shapes(self) -> tuple[Lines, Lines]:
        """The outline and the faults, in ground coordinates."""
        horizon = self.stack.horizons[self.horizon]
        every = max(horizon.heights.shape) // NODES_ACROSS + 1
        rings = outline_regions(~np.isnan(horizon.heights[None, ::every, ::every]))
        outline, faults = replace(rings, xy=rings.xy * every), horizon.network.lines
        faults = faults.resampled(every) if len(faults) else faults
        faults = faults.with_vertices(horizon.grid.window.grown(every).covers(faults.xy))
        outline, faults = (replace(each, xy=self.stack.on_ground(self.horizon, each.xy)) for each in (outline, faults))
        return outline, faults

    def draw(
        self, line: Floats, ends: tuple[str, str], wells: Floats, right: float, top: float
    ) -> tuple[Markup, float]:
        """Return the map, with its top right corner at a place, and its bottom."""
        outline, faults = self._shapes
        every = np.vstack([outline.xy, line])
        middle, size = (every.min(axis=0) + every.max(axis=0)) / 2, np.ptp(every, axis=0)
        scale = FILLED / float(np.max(size / (WIDTH, HEIGHT)))
        width, height = WIDTH, round(max(size[1] * scale / FILLED, HEIGHT / 2))
        x_range, y_range = (middle[:, None] + np.outer([width, height], [-0.5, 0.5]) / scale).tolist()
        axes = Axes(right - width, top, width, height, tuple(x_range), tuple(y_range))

        def path(lines: Lines | list[Floats], **style: object) -> Markup:
            return element("path", d="".join(f"M{axes.steps(*each.T)}" for each in lines), **style)

        tips = line[[0, -1]] + 9 / scale * unit(line[[0, -1]] - line[[1, -2]])
        bar = ticks(0, width / scale, 7)[1]
        parts = [
            path(outline, fill=GROUND, fill_rule="evenodd"),
            path(faults, fill="none", stroke=FAULTS, stroke_width=0.6),
            path([line], fill="none", stroke=INK, stroke_width=1.8),
            *(element("circle", cx=axes.x(x), cy=axes.y(y), r=1.8, fill="white", stroke=INK) for x, y in wells),
            *(
                text(end, float(axes.x(x)), float(axes.y(y)) + 4, "middle", font_weight="bold")
                for end, (x, y) in zip(ends, tips)
            ),
            element("rect", x=axes.left, y=top, width=width, height=height, fill="none", stroke=FAINT),
            element("path", d=f"M{axes.left} {axes.bottom + 9}v4h{bar * scale:.1f}v-4", fill="none", stroke=FAINT),
            text(f"{bar:,.10g} {self.unit}".strip(), axes.left + bar * scale + 6, axes.bottom + 16, fill=FAINT),
            text("North is up", right, axes.bottom + 16, "end", fill=FAINT),
        ]
        return element("g", *parts), axes.bottom + 20
