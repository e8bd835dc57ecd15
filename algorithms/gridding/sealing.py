"""A fault that reaches the edge of the mapped ground does not die there: it is carried straight on. In cell units."""

from __future__ import annotations

import numpy as np

from ..contours.trimming import cut_at_barriers
from ..core.arrays import Floats, Mask, distinct, least_in_each, quarter_turned, unit
from ..core.grid import Grid, Window, extent_of
from ..core.shapes import Lines
from ..faults.assembly import RUN_UP
from ..faults.fault import Form
from ..faults.network import SNAP, TOUCH, FaultNetwork
from ..geometry.polygons import contains
from ..geometry.segments import SegmentIndex
from .contour_map import ContourMap
from .fault_blocks import Blocks
from .mapped_ground import MappedGround

AT_OUTLINE, AT_BOUNDARY = 0, 1  # the ids of seals
SLIVER, SAMPLES_ACROSS = 0.25, 8  # of the spacing squared: a block with less mapped ground is unmapped
NEAR_EDGE = 0.05  # of the map's size; a fault that ends further in dies out there, however sparse the data


def seals(contour_map: ContourMap, network: FaultNetwork, contours: Lines, domain: Window) -> Lines:
    """Return a line from each tip that has no room for another contour or point between it and unmapped ground."""
    grid, ground = network.grid, contour_map.mapped_ground
    outline, boundary = grid.in_cells(ground.outline), grid.in_cells(contour_map.boundary)
    room = (
        min(
            ground.spacing,
            NEAR_EDGE * float(np.ptp(np.reshape(extent_of(contour_map.data_corners), (2, 2)), axis=0).max()),
        )
        / grid.pixel_width
    )
    room = max(room, 1)
    start, heading = _tips(network, SegmentIndex(Lines.joined(outline, boundary), room))
    edges = np.where(heading > 0, (domain.right, domain.bottom), domain.origin - 1)
    reach = ((edges - start) / np.where(heading == 0, -1e-9, heading)).min(axis=1)
    rays = Lines.between(start, start + heading * reach[:, None], np.full(len(start), AT_OUTLINE))
    rays = rays.take(domain.grown(-int(SNAP) - 1).covers(start))  # the rest seal on the domain's own edge
    if not len(rays):
        return rays
    index, start = SegmentIndex(rays, room / 4), rays.xy[rays.first]
    out, back = _way_out(index, outline, room)
    if len(boundary):
        out_of_boundary, back_in_boundary = _way_out(index, boundary, SNAP)
        rays.ids[np.isfinite(out_of_boundary)] = AT_BOUNDARY
        out, back = np.minimum(out, out_of_boundary), np.where(np.isinf(out), back_in_boundary, back)
    # A contour ahead shows that the ground runs on unbroken, and a fault ahead that this one ends on it.
    contour, fault = (_meetings(index, lines, TOUCH) for lines in (contours, network.lines))
    is_seal = (out < np.minimum(contour, fault)) & np.isfinite(out)
    stop = np.minimum.reduce([contour, fault + TOUCH, back, rays.lengths])
    found = _until_they_meet(rays.stretches(np.flatnonzero(is_seal), np.zeros(is_seal.sum()), stop[is_seal]))
    return cut_at_barriers(found, found, TOUCH / 10).pieces  # so that each lies between two blocks


def _tips(network: FaultNetwork, edges: SegmentIndex) -> tuple[Floats, Floats]:
    """Return the place and heading of the tips of lines and zones that touch the mapped ground or its edges."""
    courses = []
    for form in (Form.LINE, Form.PAIR, Form.POLYGON):
        outlines, traces = network.outlines(form), network.traces(form)
        places = outlines.resampled(edges.reach).vertices()
        for number in distinct(places.ids[edges.within_reach(places.xy).point]).tolist():
            strands = traces[number][1].strands[:1]
            courses += [each.left if each.is_line else each.middle(round(1 / RUN_UP) + 1) for each in strands]
    lines = Lines.of(courses)
    ends = lines.open_ends
    return lines.xy[ends], lines.heading_at(ends, RUN_UP * lines.lengths[lines.owner[ends]])


def _way_out(rays: SegmentIndex, polygons: Lines, room: float) -> tuple[Floats, Floats]:
    """Return how far each ray goes to leave some polygons, infinite if over `room`, and how far to come back."""
    out = np.where(contains(polygons, rays.lines.xy[rays.lines.first]), _meetings(rays, polygons, 0), 0)
    return np.where(out <= room, out, np.inf), _meetings(rays, polygons, out + room)


def _meetings(rays: SegmentIndex, others: Lines, beyond: Floats | float) -> Floats:
    """Return how far along each ray it first meets some lines, beyond some distance."""
    met, first = rays.met_by(others), np.full(len(rays.lines), np.inf)
    ray = met.segment // 2
    distance = met.fraction * rays.lines.lengths[ray]
    np.minimum.at(first, ray, np.where(distance >= np.broadcast_to(beyond, first.shape)[ray], distance, np.inf))
    return first


def _until_they_meet(rays: Lines) -> Lines:
    """Stop a ray at another that is there sooner, or the two would cut off ground that has no data."""
    met, stop = SegmentIndex(rays, SNAP).met_by(rays), rays.lengths
    ray, other = met.segment // 2, met.query // 2
    own, others = met.fraction * stop[ray], met.query_fraction * stop[other]
    later = np.flatnonzero(own > others)
    for meeting in later[np.argsort(own[later])]:
        if others[meeting] <= stop[other[meeting]]:
            stop[ray[meeting]] = min(stop[ray[meeting]], own[meeting] + TOUCH)
    return rays.stretches(np.arange(len(rays)), np.zeros(len(rays)), stop)


def leading_nowhere(seals: Lines, blocks: Blocks) -> Mask:
    """Find seals to leave open, so that each block that they cut off from all data has one way to a block with some."""
    middles, across = seals.midpoints().xy, quarter_turned(unit(seals.xy[seals.last] - seals.xy[seals.first]))
    domain = blocks.domain
    nodes = np.clip(np.rint([middles + across, middles - across]), domain.origin, (domain.right - 1, domain.bottom - 1))
    sides = np.array([blocks.at(*side.astype(np.int64).T) for side in nodes])
    is_reached, is_open = blocks.is_live.copy(), np.zeros(len(seals), bool)
    while len(ways := np.flatnonzero((is_reached[sides].sum(axis=0) == 1) & (seals.ids == AT_OUTLINE))):
        beyond = np.where(is_reached[sides[0, ways]], sides[1, ways], sides[0, ways])
        is_open[ways[least_in_each(beyond, -seals.lengths[ways])]] = is_reached[beyond] = True
    return is_open


def are_mapped(blocks: Blocks, ground: MappedGround, grid: Grid) -> Mask:
    """Return whether each block has more than a sliver of mapped ground."""
    domain, spacing = blocks.domain, ground.spacing / grid.pixel_width
    step = max(spacing / SAMPLES_ACROSS, 1)
    samples = np.floor(np.mgrid[domain.left : domain.right : step, domain.top : domain.bottom : step].reshape(2, -1).T)
    inside = samples[contains(grid.in_cells(ground.outline), samples)].astype(np.int64)
    return np.bincount(blocks.at(*inside.T), minlength=len(blocks.sizes)) * step**2 > SLIVER * spacing**2
