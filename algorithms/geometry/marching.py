"""Following levels across a mesh of triangles or quadrangles, from edge to edge, into whole lines."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.sparse import csgraph, csr_matrix

from ..core.arrays import Integers, offsets_of, ranges
from .triangulation import find_edges


class Marched(NamedTuple):
    """The vertices of lines, in order: each lies on an edge between a low and a high corner, at a level."""

    low: Integers
    high: Integers
    level: Integers
    offsets: Integers  # where each line starts; a ring repeats its first vertex


def march(faces: Integers, band: Integers) -> Marched:
    """Trace every level through faces whose corners run anticlockwise, keeping high ground on the left.

    `band` is the last level at or below each corner. A triangle among quadrangles repeats a corner.
    """
    here, there = faces.ravel(), np.roll(faces, -1, axis=1).ravel()
    at_here, at_there = band[here], band[there]
    falls, rises = np.flatnonzero(at_here > at_there), np.flatnonzero(at_here < at_there)
    # A line enters a face by an edge that falls, and leaves by one that rises.
    entry, level = ranges(at_there[falls] + 1, at_here[falls] - at_there[falls])
    leaving, leaving_level = ranges(at_here[rises] + 1, at_there[rises] - at_here[rises])
    if not len(entry):
        return Marched(entry, entry, entry, np.zeros(1, np.int64))
    levels = int(np.ptp(level)) + 1
    entries = np.argsort(falls[entry] // faces.shape[1] * levels + level, kind="stable")
    way_out = np.empty(len(entry), np.int64)
    way_out[entries] = rises[
        leaving[np.argsort(rises[leaving] // faces.shape[1] * levels + leaving_level, kind="stable")]
    ]

    # The next step is on the same edge, seen from the face beyond, at the same level.
    twin = np.full(len(here), -1)
    twin[rises] = find_edges(np.column_stack([there[falls], here[falls]]), np.column_stack([here[rises], there[rises]]))
    beyond = twin[way_out]
    first_step = offsets_of(at_here[falls] - at_there[falls])
    following = np.where(beyond < 0, -1, first_step[beyond] + level - at_here[way_out] - 1)

    order, offsets = chained_steps(following)
    last = order[offsets[1:] - 1]
    low = np.insert(there[falls[entry[order]]], offsets[1:], here[way_out[last]])
    high = np.insert(here[falls[entry[order]]], offsets[1:], there[way_out[last]])
    return Marched(low, high, np.insert(level[order], offsets[1:], level[last]), offsets + np.arange(len(offsets)))


def chained_steps(following: Integers) -> tuple[Integers, Integers]:
    """Put steps in order, given the one after each or -1. Return them line by line, and where each line starts."""
    steps = np.arange(len(following))
    before = np.full(len(following) + 1, -1)
    before[following] = steps
    following = np.where(before[following] == steps, following, -1)  # where faces overlap, one line goes on
    count, line = csgraph.connected_components(_graph(following), directed=False)
    heads = np.empty(count, np.int64)
    heads[line] = steps  # a ring may start anywhere
    starts = np.flatnonzero(before[:-1] < 0)
    heads[line[starts]] = starts
    tails, ends = before[heads], np.flatnonzero(following < 0)
    tails[line[ends]] = ends
    # With each line's tail tied to the next one's head, one walk puts them all in order.
    following[tails] = np.append(heads[1:], -1)
    order = csgraph.breadth_first_order(_graph(following), heads[0], return_predecessors=False)
    return order, offsets_of(np.bincount(line))


def _graph(following: Integers) -> csr_matrix:
    is_linked = following >= 0
    links = following[is_linked].astype(np.int32)
    return csr_matrix(
        (np.ones(len(links)), links, offsets_of(is_linked.view(np.int8)).astype(np.int32)), (len(following),) * 2
    )
