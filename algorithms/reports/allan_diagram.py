"""One fault's figure: its throw profile above its Allan diagram, on one scale of distance."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.arrays import Floats, azimuth, quarter_turned
from ..core.messages import significant
from ..framework.fault_matching import Stack
from ..framework.juxtaposition import unit_bounds, unit_names
from ..framework.throw import FaultThrow
from .html import FAINT, INK, Axes, Markup, element, figure, legend, padded, runs, stroke_key, swatch, text

WIDTH, LEFT_MARGIN, RIGHT_MARGIN = 880, 72, 16  # screen pixels
PROFILE_HEIGHT, ALLAN_HEIGHT = 150, 340
# A horizon's line, and the paler fill of the unit below it.
LINES = ["#a86a00", "#17629c", "#2c7a3f", "#84439b", "#0f7f80", "#7a4a2b", "#b8437e", "#59621a"]
FILLS = ["#f7d774", "#94c4e8", "#a5d6a0", "#cfb0de", "#8fd8d2", "#d2b095", "#f4b6d2", "#cdd37e"]
ABOVE, BELOW, CONTRARY, ALARM = "#ffffff", "#d5d9dd", "#fbdcd8", "#b5281b"
DASHES = "5 3"
COMPASS = "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW".split()  # noqa: SIM905


@dataclass(frozen=True)
class Look:
    """What all the figures of a report share."""

    stack: Stack
    from_top: list[int]  # the horizons, whose order gives their colours
    unit: str  # of length; "" if unknown
    is_depth: bool

    def titled(self, quantity: str, power: str = "") -> str:
        """Put the unit after a quantity."""
        return f"{quantity} ({self.unit}{power})" if self.unit else quantity

    def colour(self, horizon: int, palette: list[str]) -> str:
        """Pick a horizon's colour."""
        return palette[self.from_top.index(horizon) % len(palette)]


def compass(direction: Floats) -> str:
    """Name the nearest of sixteen directions."""
    return COMPASS[round(float(azimuth(direction)) / 22.5) % 16]


def side_names(fault: FaultThrow) -> tuple[str, str]:
    """Name the left and the right side by the compass, unless the fault curves too far for that."""
    leftwards = np.nanmean(fault.peak[1].leftwards, axis=0)
    return (compass(leftwards), compass(-leftwards)) if np.hypot(*leftwards) > 0.5 else ("left", "right")


@dataclass(frozen=True)
class ThrowFigure:
    """Draws one fault. `key` sets its patterns apart from those of the other figures on a page."""

    look: Look
    fault: FaultThrow
    key: str

    def draw(self) -> Markup:
        """Return the figure, with its own title and legend."""
        fault, has_units = self.fault, len(self.fault.profiles) > 1
        known = fault.along[~np.isnan(fault.heights).all(axis=(1, 2))]
        span, width = (float(known[0]), float(known[-1])), WIDTH - LEFT_MARGIN - RIGHT_MARGIN
        throws = padded(np.append(fault.sense * fault.throws, 0), 0.08)
        upper = Axes(LEFT_MARGIN, 48, width, PROFILE_HEIGHT, span, throws)
        height = ALLAN_HEIGHT if has_units else PROFILE_HEIGHT
        lower = Axes(LEFT_MARGIN, upper.bottom + 32, width, height, span, padded(fault.heights, 0.06))
        stretch = (lower.height / np.ptp(lower.y_range)) / (lower.width / np.ptp(span))
        rows = [self._horizon_keys(), *([self._unit_keys()] if has_units else []), self._side_keys()]
        keys, bottom = legend(rows, LEFT_MARGIN, lower.bottom + 50, width)
        return figure(
            f"Throw profile and Allan diagram of {fault.label}",
            WIDTH,
            bottom + 4,
            text(fault.label, LEFT_MARGIN, 18, font_size=16, font_weight="bold"),
            *_heading(
                upper, "Throw profile", f"positive where the {side_names(fault)[self._up_and_down[1]]} side is lower"
            ),
            *self._profile(upper),
            *_heading(lower, "Allan diagram", f"vertical exaggeration ×{significant(stretch, 2):g}"),
            *(self._units(lower) if has_units else [self._scarp(lower)]),
            *self._cutoffs(lower),
            *self._ends(lower),
            *keys,
        )

    @cached_property
    def _colours(self) -> list[str]:
        return [self.look.colour(profile.horizon, LINES) for profile in self.fault.profiles]

    @cached_property
    def _fills(self) -> list[str]:
        return [ABOVE, *(self.look.colour(profile.horizon, FILLS) for profile in self.fault.profiles[:-1]), BELOW]

    @property
    def _up_and_down(self) -> tuple[int, int]:
        return (0, 1) if self.fault.sense > 0 else (1, 0)

    def _profile(self, axes: Axes) -> list[Markup]:
        along, sense, (rib, highest) = self.fault.along, self.fault.sense, self.fault.peak
        bottom, top = np.repeat([axes.y_range], 2, axis=0).T
        contrary = [
            axes.band(along[[run.start, run.stop - 1]], top, bottom, CONTRARY)
            for run in runs(np.any([profile.is_contrary for profile in self.fault.profiles], axis=0))
        ]
        return [
            *contrary,
            *axes.frame(self.look.titled("Throw")),
            axes.line(np.array(axes.x_range), np.zeros(2), FAINT, 1),
            *(axes.line(along, sense * throw, colour) for throw, colour in zip(self.fault.throws.T, self._colours)),
            element("circle", cx=axes.x(along[rib]), cy=axes.y(sense * highest.steady_throw[rib]), r=3),
        ]

    def _units(self, axes: Axes) -> list[Markup]:
        """Fill the upthrown units, and stripe the downthrown ones over them: a unit against itself comes out plain."""
        (up, down), bounds = self._up_and_down, unit_bounds(self.fault)
        bounds[~np.isnan(self.fault.heights[:, -1]).any(axis=1), -1] = axes.y_range[0]
        bounds[np.isnan(bounds).any(axis=2)] = np.nan
        stripes = [f"url(#{self.key}-{unit})" for unit in range(len(self._fills))]
        patterns = [_stripes(f"{self.key}-{unit}", fill) for unit, fill in enumerate(self._fills)]
        bands = [
            axes.band(self.fault.along, bounds[:, unit, side], bounds[:, unit + 1, side], fill)
            for side, fills in ((up, self._fills), (down, stripes))
            for unit, fill in enumerate(fills)
        ]
        return [element("defs", *patterns), *bands]

    def _scarp(self, axes: Axes) -> Markup:
        left, right = self.fault.heights[:, 0].T
        return axes.band(self.fault.along, left, right, "#eceff1")

    def _cutoffs(self, axes: Axes) -> list[Markup]:
        look, (up, down) = self.look, self._up_and_down
        title, sign = ("Depth", -1) if look.is_depth else ("Height", 1)
        parts = axes.frame(look.titled(title), look.titled("Distance along the fault"), sign)
        for heights, colour in zip(self.fault.heights.swapaxes(0, 1), self._colours):
            parts.append(axes.line(self.fault.along, heights[:, up], colour))
            parts.append(axes.line(self.fault.along, heights[:, down], colour, stroke_dasharray=DASHES))
        return parts

    def _ends(self, axes: Axes) -> list[Markup]:
        if side_names(self.fault)[0] == "left":
            return []
        ahead = -quarter_turned(np.nanmean(self.fault.peak[1].leftwards, axis=0))
        return [
            text(compass(-ahead), axes.left, axes.bottom + 36, font_weight="bold"),
            text(compass(ahead), axes.right, axes.bottom + 36, "end", font_weight="bold"),
        ]

    def _horizon_keys(self) -> list[tuple[Markup, str]]:
        names = [self.look.stack.horizons[profile.horizon].name for profile in self.fault.profiles]
        return [(stroke_key(colour), name) for colour, name in zip(self._colours, names)]

    def _side_keys(self) -> list[tuple[Markup, str]]:
        up, down = (side_names(self.fault)[side] for side in self._up_and_down)
        keys = [(stroke_key(INK), f"{up} side (up)"), (stroke_key(INK, stroke_dasharray=DASHES), f"{down} side (down)")]
        if len(self.fault.profiles) > 1:
            mixed = element("g", swatch(self._fills[2]), swatch(f"url(#{self.key}-1)"))
            keys.append((mixed, "two units in contact"))
        if self.fault.changes_sign:
            keys.append((swatch(CONTRARY), "change of sign"))
        return keys

    def _unit_keys(self) -> list[tuple[Markup, str]]:
        return [(swatch(fill), name) for fill, name in zip(self._fills, unit_names(self.look.stack, self.fault))]


def _heading(axes: Axes, title: str, note: str) -> list[Markup]:
    return [
        text(title, axes.left, axes.top - 7, font_weight="bold"),
        text(note, axes.right, axes.top - 7, "end", fill=FAINT),
    ]


def _stripes(name: str, colour: str) -> Markup:
    stripe = element("rect", width=3.5, height=7, fill=colour)
    return element(
        "pattern", stripe, id=name, width=7, height=7, patternUnits="userSpaceOnUse", patternTransform="rotate(45)"
    )
