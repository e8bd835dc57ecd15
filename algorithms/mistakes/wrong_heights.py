"""Which of the corrections that neighbours suggest are worth reporting, and in what words."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Mask
from ..faults.network import SNAP
from ..labelling.neighbours import Neighbours
from ..labelling.slopes import usual_interval
from ..preparing.scene import Scene
from .findings import Finding, Kind, height_text
from .levels import Corrections, corrections

BOTH_SIDES = 1.9  # a line's shares add up to 1 for each side on which it sees neighbours well
SMALL_CHANGE = 2.5  # intervals; a glimpse through a gap skips a contour or two, but no more
SCRAP = 4.0  # times the distance to its neighbours; a shorter loose line parts no ground, so its sides mean little


def wrong_heights(scene: Scene, neighbours: Neighbours, rounds: int) -> list[Finding]:
    """Report each contour whose height disagrees with its neighbours. More rounds untangle adjacent mistakes."""
    contours = scene.contours
    found = corrections(contours.heights, neighbours, rounds)
    if not len(found.line):
        return []
    found = found.take(~_may_be_a_glimpse(scene, found, neighbours))
    line, likely, possible = found.take(np.unique(contours.ids[found.line], return_index=True)[1])
    middles = scene.grid.on_map(contours.take(line).midpoints())
    findings = list(map(_finding, middles.ids.tolist(), middles.xy, contours.heights[line], likely, possible))
    pair = np.searchsorted(neighbours.line, line)
    for alone in np.flatnonzero(neighbours.is_lone[pair]):
        other = contours.ids[neighbours.other[pair[alone]]]
        doubt = f" It has only contour {other} to go by, which may be the wrong one instead."
        findings[alone] = findings[alone]._replace(message=findings[alone].message + doubt)
    return findings


def apart_from(crossings: list[Finding], wrong: list[Finding]) -> list[Finding]:
    """Drop the wrong heights of contours that cross others: it is their course that puts them out of order."""
    tangled = {feature for finding in crossings for feature in (finding.feature, finding.other_feature)}
    return [finding for finding in wrong if finding.feature not in tangled]


def _may_be_a_glimpse(scene: Scene, found: Corrections, neighbours: Neighbours) -> Mask:
    """Find the small corrections that may come of seeing through a gap, and that nothing else confirms."""
    contours, line = scene.contours, found.line
    near = neighbours.take(np.isin(neighbours.line, line))
    around = np.union1d(line, near.other)
    which, ends, _ = contours.take(around).ends(SNAP)
    is_loose = scene.domain.grown(-int(SNAP)).covers(ends)
    is_loose[scene.wall_index.nearest(ends).point] = False
    broken = around[which[is_loose]]
    is_by_a_gap = np.isin(line, broken) | np.isin(line, near.line[np.isin(near.other, broken)])
    distance = (
        np.bincount(near.line, near.sightings)[line] / np.bincount(near.line, near.sightings / near.distance)[line]
    )
    is_scrap = np.isin(line, broken) & (contours.take(line).lengths < SCRAP * distance)
    is_confirmed = (np.bincount(near.line, near.shares)[line] > BOTH_SIDES) & ~is_scrap
    interval = usual_interval(contours.heights, neighbours).widest
    is_small = np.abs(found.likely - contours.heights[line]) < SMALL_CHANGE * interval
    return is_by_a_gap & is_small & ~is_confirmed


def _finding(feature: int, xy: Floats, given: float, likely: float, possible: float) -> Finding:
    if possible != given and _digits(possible) == _digits(given) != _digits(likely):
        likely, possible = possible, likely
    doubt = f" (or else {height_text(possible)})" if np.isfinite(possible) else ""
    message = (
        f"Contour {feature} has the height {height_text(given)}, but its neighbours suggest {height_text(likely)}"
        f"{' (unless the slope turns sharply here)' if possible == given else doubt}."
    )
    return Finding(Kind.WRONG_HEIGHT, tuple(xy), message, feature, float(likely))


def _digits(height: float) -> list[str]:
    """Return what a lost sign, a slipped point or two swapped digits leave unchanged."""
    return sorted(height_text(abs(height)).replace(".", "").replace("0", ""))
