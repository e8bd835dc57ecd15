"""Throw, heave and dip along each fault, from the difference between its left and right cutoffs."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..core.arrays import Floats, Integers, Mask, azimuth, joined_tables, quarter_turned, unit
from ..core.messages import listing, place
from ..core.progress import Progress
from ..geometry.paths import points_at, travel
from .cutoffs import Cutoffs, Framework
from .fault_matching import Stack
from .fault_surfaces import cuts_from_top, in_profile

STRIKE_REACH = 1.5  # cells each way; a longer chord steadies the strike of a ragged line, but rounds its corners
# The running median reaches this far each way. Further passes over wider spikes, but shaves a fault's peak.
STEADY_RIBS, STEADY_HEAVES = 5, 2.0
SPIKE = 0.05  # of the greatest throw; a smooth peak stands less far above that median
NOTHING = 1e-3  # cells; a smaller offset has no direction
# Gridding leaves a little throw of either sign near tips and junctions. A change of sign must outdo all three of these.
CONTRARY_SHARE = 0.05  # of the greatest throw on the horizon
CONTRARY_RELIEF = 0.005  # of the horizon's range of heights along the faults
CONTRARY_CELLS = 3.0  # the length over which it exceeds both


@dataclass(frozen=True)
class Profile:
    """One fault on one horizon, on the ground, by rib. It runs as its cutoffs do, and is NaN where not measured."""

    horizon: int
    is_reversed: bool  # drawn the other way on this horizon
    distance: Floats  # from the start of the line as drawn
    xy: Floats  # half-way between the cutoffs
    leftwards: Floats
    throw: Floats
    heave: Floats
    dip: Floats
    is_contrary: Mask  # the throw is against that of most of the fault

    @cached_property
    def steady_throw(self) -> Floats:
        """The throw, with a running median for the spikes where another fault reaches one wall before the other."""
        steady, is_known = self.throw.copy(), ~np.isnan(self.throw)
        spacing = np.ptp(self.distance[is_known]) / is_known.sum()
        reach = STEADY_RIBS + STEADY_HEAVES * np.abs(self.heave[is_known]).max() / max(spacing, 1e-9)
        half = int(min(reach, is_known.sum() / 10))
        windows = sliding_window_view(np.pad(steady[is_known], half, "edge"), 2 * half + 1)
        steady[is_known] = np.median(windows, axis=1)
        return np.where(np.abs(self.throw - steady) > SPIKE * np.nanmax(np.abs(steady)), steady, self.throw)


@dataclass(frozen=True)
class FaultThrow:
    """An unbranched fault's profiles, from the top horizon down."""

    fault: str
    part: int  # 1 for the trunk; branches and separate pieces count on
    along: Floats  # (ribs,) from 0
    heights: Floats  # (ribs, profiles, 2) of the left and right cutoffs, spanning gaps
    dip: Floats  # (ribs,) degrees, through all the horizons; NaN where they do not fix it
    profiles: list[Profile]
    cutoffs: Cutoffs

    @property
    def label(self) -> str:
        """What a message calls it."""
        return self.fault if self.part == 1 else f"{self.fault}, part {self.part}"

    @property
    def changes_sign(self) -> bool:
        """Whether the throw is clearly contrary anywhere."""
        return any(profile.is_contrary.any() for profile in self.profiles)

    @cached_property
    def throws(self) -> Floats:
        """The (ribs, profiles) throw."""
        return np.column_stack([profile.throw for profile in self.profiles])

    @cached_property
    def sense(self) -> int:
        """1 if the right-hand side is on the whole the lower, else -1."""
        return 1 if np.nansum(self.throws.T * np.gradient(self.along)) >= 0 else -1

    @cached_property
    def peak(self) -> tuple[int, Profile]:
        """The rib and the profile with the greatest steady throw."""
        profile = max(self.profiles, key=lambda each: np.nanmax(np.abs(each.steady_throw)))
        return int(np.nanargmax(np.abs(profile.steady_throw))), profile


def throw_profiles(framework: Framework, progress: Progress) -> list[FaultThrow]:
    """Measure every fault that has heights on both sides, and report the rest and any change of sign."""
    relief, parts, faults = _relief(framework), Counter[str](), []
    for number, cutoffs in enumerate(framework.faults):
        progress.reach(number / len(framework.faults))
        if fault := _measure(framework.stack, cutoffs, parts[cutoffs.fault] + 1):
            parts[cutoffs.fault] += 1
            faults.append(_flagged(framework.stack, fault, relief))
    if idle := [cutoffs.fault for cutoffs in framework.faults if not parts[cutoffs.fault]]:
        progress.warn(f"Some faults have no throw to measure, as no DEM has values on both sides: {listing(idle)}.")
    if changes := [change for fault in faults for change in sign_changes(framework.stack, fault)]:
        progress.warn(
            f"The throw changes sign along {listing(changes)}. This usually means a mapping mistake: check the "
            "heights of the contours there, and that the line is one fault."
        )
    return faults


def sign_changes(stack: Stack, fault: FaultThrow) -> list[str]:
    """Say on which horizons a fault's throw is contrary, and where most so."""
    changes = []
    for profile in fault.profiles:
        if profile.is_contrary.any():
            xy = profile.xy[np.where(profile.is_contrary, np.abs(profile.throw), 0).argmax()] / stack.scale[:2]
            decimals = 1 - int(np.floor(np.log10(stack.cell_size(profile.horizon) / stack.scale[1])))
            changes.append(f"{fault.label} on {stack.horizons[profile.horizon].name} at {place(xy.round(decimals))}")
    return changes


def throw_points(stack: Stack, faults: list[FaultThrow]) -> tuple[Floats, dict[str, np.ndarray]]:
    """Return each measured place on the map and its attributes, in the direction that each line is drawn."""
    places, tables = [], []
    for fault in faults:
        for profile in fault.profiles:
            way = -1 if profile.is_reversed else 1
            ribs = np.flatnonzero(~np.isnan(profile.throw))[::way]
            throw = profile.throw[ribs]
            has_sense = np.abs(throw) > NOTHING * stack.cell_size(profile.horizon)
            places.append(profile.xy[ribs] / stack.scale[:2])
            tables.append(
                {
                    "fault": np.full(len(ribs), fault.fault, object),
                    "horizon": np.full(len(ribs), stack.horizons[profile.horizon].name, object),
                    "distance": profile.distance[ribs],
                    "throw": way * throw + 0,
                    "down_azimuth": np.where(has_sense, azimuth(-throw[:, None] * profile.leftwards[ribs]), np.nan),
                    "heave": profile.heave[ribs],
                    "dip": profile.dip[ribs],
                    "sign_change": profile.is_contrary[ribs],
                    "part": np.full(len(ribs), fault.part),
                }
            )
    return np.concatenate(places), joined_tables(tables)


def _relief(framework: Framework) -> Floats:
    """Return each horizon's range of heights along all its cutoffs."""
    least, greatest = np.full((2, len(framework.stack.horizons)), np.nan)
    for cutoffs in framework.faults:
        np.fmin.at(least, cutoffs.horizons, np.fmin.reduce(cutoffs.xyz[..., 2]))
        np.fmax.at(greatest, cutoffs.horizons, np.fmax.reduce(cutoffs.xyz[..., 2]))
    return greatest - least


def _measure(stack: Stack, cutoffs: Cutoffs, part: int) -> FaultThrow | None:
    is_measured = cutoffs.is_measured[:, ::2] & cutoffs.is_measured[:, 1::2]
    # A lens lies inside its fault's zone, so the outer walls already hold all the throw.
    cuts = [
        cut for cut in cuts_from_top(cutoffs) if not cutoffs.cuts[cut].strand.is_lens and is_measured[:, cut].sum() > 1
    ]
    if not cuts:
        return None
    xyz = cutoffs.xyz.reshape(len(cutoffs.along), -1, 2, 3)[:, cuts]
    dip = _overall_dip(xyz, cutoffs.leftwards, np.array([cutoffs.cuts[cut].strand.is_line for cut in cuts]))
    profiles = []
    for cut, walls in zip(cuts, xyz.swapaxes(0, 1)):
        horizon, strand, is_reversed = cutoffs.cuts[cut]
        profile = _profile(horizon, is_reversed, walls, is_measured[:, cut], stack.cell_size(horizon))
        # A single line has no width to give a dip, but its shift from one horizon to the next does.
        profiles.append(replace(profile, dip=dip) if strand.is_line and len(cuts) > 1 else profile)
    return FaultThrow(cutoffs.fault, part, cutoffs.along - cutoffs.along[0], xyz[..., 2], dip, profiles, cutoffs)


def _profile(horizon: int, is_reversed: bool, walls: Floats, is_measured: Mask, cell: float) -> Profile:
    xy, apart = walls[..., :2].mean(axis=1), walls[:, 0] - walls[:, 1]
    is_drawn = ~np.isnan(xy[:, 0])
    walked = travel(xy[is_drawn])
    behind, ahead = (points_at(xy[is_drawn], walked + way * STRIKE_REACH * cell) for way in (-1, 1))
    distance, leftwards = np.full(len(xy), np.nan), np.full(xy.shape, np.nan)
    distance[is_drawn] = walked[-1] - walked if is_reversed else walked
    leftwards[is_drawn] = quarter_turned(unit(ahead - behind))
    throw = np.where(is_measured, apart[:, 2], np.nan)
    heave = np.sum(apart[:, :2] * leftwards, axis=1) + 0
    dip = np.where(np.hypot(throw, heave) > NOTHING * cell, np.degrees(np.arctan2(abs(throw), abs(heave))), np.nan)
    return Profile(horizon, is_reversed, distance, xy, leftwards, throw, heave, dip, np.zeros(len(xy), bool))


def _overall_dip(xyz: Floats, leftwards: Floats, is_line: Mask) -> Floats:
    """Fit a straight line down each rib through the (ribs, cuts, 2, 3) cutoffs."""
    # A single line stands for the middle of its scarp.
    places = np.where(is_line[:, None, None], xyz.mean(axis=2, keepdims=True), xyz).reshape(len(xyz), -1, 3)
    left, up = np.moveaxis(in_profile(places, leftwards), -1, 0)
    rise, run = np.nansum(up * up, axis=1), np.nansum(up * left, axis=1)
    return np.where(rise > 1e-12, np.degrees(np.arctan2(rise, np.abs(run))), np.nan)


def _flagged(stack: Stack, fault: FaultThrow, relief: Floats) -> FaultThrow:
    """Mark each whole stretch where the throw is clearly against that of most of the fault."""
    profiles, widths = [], np.gradient(fault.along)
    for profile in fault.profiles:
        against, cell = np.nan_to_num(-fault.sense * profile.throw), stack.cell_size(profile.horizon)
        greatest = np.nanmax(np.abs(profile.steady_throw))
        noise = max(CONTRARY_SHARE * greatest, CONTRARY_RELIEF * relief[profile.horizon], NOTHING * cell)
        stretch: Integers = np.cumsum(against < 0)
        is_clear = (
            np.bincount(stretch, widths * (np.minimum(against, -fault.sense * profile.steady_throw) > noise))
            >= CONTRARY_CELLS * cell
        )
        profiles.append(replace(profile, is_contrary=is_clear[stretch] & (against > NOTHING * cell)))
    return replace(fault, profiles=profiles)
