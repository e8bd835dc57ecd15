"""Spot heights from symbols, sloping lines and faces."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core.arrays import Integers, Mask
from ...core.shapes import Lines, Points
from .ground import known_from, on_ground, places_of, share_in_group, sure_contours


class Relief(NamedTuple):
    """What the shapes that are neither contours nor plain points add. All ids are layers."""

    points: Points
    is_contour: Mask  # which of the level lines stay
    used: dict[str, Integers]  # by noun
    left_out: dict[tuple[str, str], Integers]  # by noun and reason
    is_checked: bool  # whether there were contours to check against


def sort_relief(
    layers: list[str], named: Mask, level: Lines, sloping: Lines, faces: Lines, symbols: Points, spots: Points
) -> Relief:
    """Take the vertices that lie on the ground, each once and none that is among the `spots` already."""
    is_sure, interval = sure_contours(layers, level, sloping)
    is_doubtful = ~is_sure & ~named[level.ids] & bool(interval or len(faces))
    doubtful = level.take(is_doubtful)
    if not (len(doubtful) or len(sloping) or len(faces) or len(symbols)):
        return Relief(Points(), np.ones(len(level), bool), {}, {}, bool(interval))
    nouns = np.repeat(
        ["symbol", "sloping line", "face", "level line"], [len(symbols), len(sloping), len(faces), len(doubtful)]
    )
    outlines = Lines.joined(sloping, faces, doubtful)
    vertices, ids = Points.joined(symbols, outlines.vertices()), np.concatenate([symbols.ids, outlines.ids])
    shape = np.concatenate([np.arange(len(symbols)), len(symbols) + outlines.owner])
    is_face, is_level = (nouns == "face")[shape], (nouns == "level line")[shape]
    has_height = (vertices.z != 0) | is_level
    has_height[is_face] = _corners_with_height(faces)
    is_ground = has_height.copy()
    if has_height.any():
        known = known_from(level.take(is_sure), interval)
        some = vertices.take(has_height)
        is_ground[has_height] = on_ground(some, shape[has_height], is_face[has_height], named[some.ids], known)
    # A corner that one object shows to be ground is ground in the others too.
    place = places_of(vertices.xy, vertices.z)
    is_ground |= np.isin(place, place[is_ground & is_face]) & ~is_face
    is_raised, is_used = np.bincount(shape, has_height) > 0, np.bincount(shape, is_ground) > 0
    # Some of a layer of roofs or tree crowns fit by chance, and a contour is too strong to leave to that.
    fits = (share_in_group(is_ground, shape) > 0.5)[outlines.first[len(outlines) - len(doubtful) :] + len(symbols)]
    is_contour = np.ones(len(level), bool)
    is_contour[is_doubtful] = is_used[nouns == "level line"] = fits & (share_in_group(fits, doubtful.ids) > 0.5)
    kinds = {noun: nouns == noun for noun in np.unique(nouns).tolist()}
    reasons = {"no height": ~is_raised, "not on the ground": is_raised & ~is_used}
    return Relief(
        _new(vertices.take(is_ground & ~is_level), spots),
        is_contour,
        {noun: ids[is_kind & is_used] for noun, is_kind in kinds.items() if noun != "level line"},
        {(noun, why): ids[is_kind & is_so] for noun, is_kind in kinds.items() for why, is_so in reasons.items()},
        bool(interval),
    )


def _corners_with_height(faces: Lines) -> Mask:
    """A corner at 0 counts if its face drops to it by at most twice as much as any face that is clear of 0."""
    raised = faces.z != 0
    drop = np.maximum.reduceat(faces.z, faces.first) - np.minimum.reduceat(faces.z, faces.first)
    usual = drop[np.logical_and.reduceat(raised, faces.first)].max(initial=0)
    return raised | ((drop > 0) & (drop <= 2 * usual))[faces.owner]


def _new(points: Points, spots: Points) -> Points:
    both = Points.joined(spots, points)
    first = np.sort(np.unique(places_of(both.xy, both.z), return_index=True)[1])
    return both.take(first[first >= len(spots)])
