"""Every check, over the whole map."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..contours.adjacency import Neighbours, find_neighbours, usual_interval, walk_every_line
from ..contours.assign_heights import fill_between
from ..contours.trimming import contour_slip, cut_at_barriers
from ..core.arrays import Floats
from ..core.grid import Grid
from ..core.progress import Progress
from ..core.shapes import Lines, Points
from ..faults.network import SNAP, FaultNetwork
from ..geometry.crossings import AXES, find_crossings
from ..geometry.polygons import contains
from ..geometry.segments import SegmentIndex
from ..gridding.contour_map import ContourMap
from ..gridding.pipeline import draft
from ..gridding.reverse_faults import split_sheets
from ..gridding.tidying import Scene, tidy
from .crossing_contours import crossing_contours, through_faults
from .faults import empty_blocks, fault_gaps
from .findings import Finding, Kind, height_text
from .missing_lines import missing_lines, not_far_apart, unexplained
from .points import disagreeing_points, spikes
from .while_gridding import coarse_pixel
from .wrong_heights import apart_from, wrong_heights

ROUNDS = 8  # of correcting wrong heights; mistakes next to each other take one each


class Checked(NamedTuple):
    """What was found, and the tidied map: a scene for each sheet of the surface."""

    findings: list[Finding]
    sheets: list[Scene]
    from_above: ContourMap  # the map of the first sheet
    guessed: float  # the share of its mapped ground that is far from data


def check_map(contour_map: ContourMap, heightless: tuple[Lines, Points], grid: Grid, progress: Progress) -> Checked:
    """Find the mistakes in a map. `heightless` holds the contours and points that were left out of it."""
    (unknown_lines, unknown_points), network = heightless, FaultNetwork(contour_map.faults, grid)
    findings = [
        Finding(Kind.MISSING_HEIGHT, tuple(xy), f"Point {feature} has no height, and is left out.", feature)
        for feature, xy in zip(unknown_points.ids.tolist(), unknown_points.xy, strict=True)
    ]
    if len(network):
        contours, in_zones = _outside_zones(contour_map.contours, network)
        contour_map = replace(contour_map, contours=contours)
        findings += in_zones + fault_gaps(network)
    maps = split_sheets(contour_map, network, draft, progress)[:2] if network.overlaps else (contour_map,)
    progress, sheets, shares = progress.without_repeats(), [], []
    for number, (sheet_map, unknown) in enumerate(zip(maps, (grid.in_cells(unknown_lines), Lines()))):
        part = progress.part(number / len(maps), (number + 1) / len(maps))
        faults = FaultNetwork(sheet_map.faults, grid) if network.overlaps else network
        sheets.append(tidy(sheet_map, faults, part.part(0.1, 0.4)))
        found, guessed = check_sheet(sheets[-1].as_given(), unknown, part.part(0.4, 1))
        shares.append(guessed)
        found += empty_blocks(sheets[-1], grid.in_cells(contour_map.boundary))
        # Outside the overlaps, the lower sheet's mistakes are the upper's over again.
        known = {(each.kind, each.feature, each.other_feature) for each in findings} if number else set()
        findings += [each for each in found if (each.kind, each.feature, each.other_feature) not in known]
    return Checked(findings, sheets, maps[0], shares[0])


def check_sheet(scene: Scene, heightless: Lines, progress: Progress) -> tuple[list[Finding], float]:
    """Check one sheet, which is ground that does not overlap itself. Also return the share that is far from data."""
    contours = scene.contours
    tangles = crossing_contours(scene, contours.segments)
    findings = tangles + through_faults(scene) + spikes(scene)
    progress.reach(0.4)
    lines = (
        Lines.joined(contours, cut_at_barriers(heightless, scene.barriers, scene.slip).pieces)
        if len(heightless)
        else contours
    )
    if not len(lines):
        return findings, 0.0
    heights = np.append(contours.heights, np.full(len(lines) - len(contours), np.nan))
    walks = walk_every_line(lines, scene.barriers, scene.domain)
    neighbours = find_neighbours(walks, len(lines))
    progress.reach(0.8)
    with_heights = neighbours.take(np.maximum(neighbours.line, neighbours.other) < len(contours))
    crossings = [find_crossings(contours, scene.domain, axis) for axis in AXES]
    wanting = missing_lines(scene, crossings, usual_interval(heights, with_heights).widest)
    wrong = apart_from(tangles, wrong_heights(scene, not_far_apart(with_heights, wanting.far_apart), ROUNDS))
    if not len(heightless):  # or they are the missing lines, and are reported
        findings += unexplained(wanting.findings, tangles + wrong)
    if message := coarse_pixel(scene.grid, heights, walks[:2]):
        progress.warn(message)
    for finding in wrong:  # so that its victims are not reported too
        heights[np.flatnonzero(contours.ids == finding.feature)] = finding.likely_height
    findings += wrong + _missing_heights(lines, heights, neighbours, scene.grid)
    return findings + disagreeing_points(scene, heights, walks[:2], neighbours), wanting.guessed


def _outside_zones(contours: Lines, network: FaultNetwork) -> tuple[Lines, list[Finding]]:
    """Report and remove the stretches of contour that lie in a fault polygon or between a pair of cutoffs."""
    grid, zones = network.grid, network.zones(loops=Lines())
    if not len(zones) or not len(contours):
        return contours, []
    pieces = grid.in_cells(contours)
    pieces = cut_at_barriers(pieces, zones, contour_slip(pieces, network)).pieces
    middles = pieces.midpoints()
    is_inside = contains(zones, middles.xy)
    inside = middles.take(is_inside)
    grazing = SegmentIndex(zones, SNAP / 8).nearest(inside.xy).point
    inside = inside.take(np.delete(np.arange(len(inside)), grazing))
    advice = (
        'runs into a fault zone, where the horizon is absent. End it at the edge, or give the fault the type "reverse".'
    )
    findings = [
        Finding(Kind.THROUGH_FAULT, tuple(xy), f"Contour {feature} {advice}", feature)
        for feature, xy in zip(inside.ids.tolist(), grid.to_map(inside.xy), strict=True)
    ]
    return grid.on_map(pieces.take(~is_inside)) if is_inside.any() else contours, findings


def _missing_heights(lines: Lines, heights: Floats, neighbours: Neighbours, grid: Grid) -> list[Finding]:
    missing = np.flatnonzero(np.isnan(heights))
    if not len(missing):
        return []
    interval = usual_interval(heights, neighbours).widest
    likely = fill_between(heights, neighbours, np.arange(len(lines)), interval) if interval else heights
    missing = missing[np.unique(lines.ids[missing], return_index=True)[1]]
    middles, findings = grid.on_map(lines.take(missing).midpoints()), []
    for feature, xy, height in zip(middles.ids.tolist(), middles.xy, likely[missing].tolist(), strict=True):
        hint = f" Its neighbours suggest {height_text(height)}." if np.isfinite(height) else ""
        message = f"Contour {feature} has no height, and is left out.{hint}"
        findings.append(Finding(Kind.MISSING_HEIGHT, tuple(xy), message, feature, height if hint else None))
    return findings
