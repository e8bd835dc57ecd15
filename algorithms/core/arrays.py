"""Names for array types, and the idioms for ragged arrays, groups and plane vectors."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def offsets_of(counts: Integers) -> Integers:
    """Return where each group starts, and the total, for groups of these sizes laid end to end."""
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def ranges(starts: Integers | int, counts: Integers) -> tuple[Integers, Integers]:
    """Lay the ranges `start, ..., start + count - 1` end to end. Return each entry's range, and its value."""
    owner = np.repeat(np.arange(len(counts), dtype=np.int64), counts)
    return owner, np.arange(len(owner), dtype=np.int64) + (starts - offsets_of(counts)[:-1])[owner]


def key_of_pair(major: Integers, minor: Integers | int, count: int) -> Integers:
    """Return one number for each pair, such as a row and a column, whose second member is below `count`.

    It has 64 bits, whatever the members have. numpy's default integer has only 32 on Windows before numpy 2.
    """
    return major.astype(np.int64, copy=False) * count + minor


def least_in_each(group: Integers, value: Floats) -> Integers:
    """Return the index of the least value in each group, in the order of the groups."""
    order = np.lexsort((value, group))
    return order[np.diff(group[order], prepend=-1) != 0]


def greatest_in_group(values: Floats, group: Integers) -> Floats:
    """Give each of some items the greatest value in its group."""
    greatest = np.full(group.max(initial=0) + 1, -np.inf)
    np.fmax.at(greatest, group, values)
    return greatest[group]


def distinct(values: Integers) -> Integers:
    """Return each value once, in order. Sorting is several times quicker than np.unique, which hashes."""
    ordered = np.sort(values, axis=None)
    return ordered[np.diff(ordered, prepend=ordered[:1] - 1) != 0]


def joined_tables(tables: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """Put tables with the same columns one under another."""
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def azimuth(directions: Floats) -> Floats:
    """Return degrees clockwise from grid north."""
    return np.degrees(np.arctan2(directions[..., 0], directions[..., 1])).round(6) % 360


def cross(first: Floats, second: Floats) -> Floats:
    """Return the cross product of plane vectors: positive where the second points left of the first, with y up."""
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]


def dot(first: Floats, second: Floats) -> Floats:
    """Return the scalar product of plane vectors."""
    return first[..., 0] * second[..., 0] + first[..., 1] * second[..., 1]


def length(vectors: Floats) -> Floats:
    """Return the length of plane vectors."""
    return np.sqrt(vectors[..., 0] ** 2 + vectors[..., 1] ** 2)


def unit(vectors: Floats) -> Floats:
    """Scale plane vectors to length 1, leaving those of no length."""
    return vectors / np.maximum(length(vectors), 1e-300)[..., None]


def quarter_turned(vectors: Floats) -> Floats:
    """Turn plane vectors anticlockwise with y up: to their left in map units, and to their right in cell units."""
    return vectors[..., ::-1] * (-1, 1)


def as_complex(xy: Floats) -> np.ndarray:
    """Return points as x + iy."""
    return np.ascontiguousarray(xy, float).view(complex)[..., 0]


def bilinear(values: Floats | Integers, rows: Floats, columns: Floats) -> Floats:
    """Interpolate an array at every pair of some fractional rows and columns. Beyond its edge it is level."""
    for axis, positions in enumerate((rows, columns)):
        inside = np.clip(positions, 0, values.shape[axis] - 1)
        share = np.expand_dims(inside % 1, 1 - axis).astype(np.float32)
        before, after = (values.take(pick(inside).astype(np.int64), axis) for pick in (np.floor, np.ceil))
        values = before + share * np.subtract(after, before, dtype=np.result_type(values, share))
    return np.asarray(values)


def components(count: int, links: Integers) -> Integers:
    """Label the groups that (n, 2) links join some items into."""
    from scipy import sparse  # loading scipy takes longer than many a small job
    from scipy.sparse.csgraph import connected_components

    graph = sparse.coo_matrix((np.ones(len(links), bool), links.T), shape=(count, count))
    return connected_components(graph, directed=False)[1]
