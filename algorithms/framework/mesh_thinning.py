"""Triangles over whole squares of a grid: two a square, or fewer where the ground is nearly plane."""

from __future__ import annotations

import numpy as np

from ..core.arrays import Floats, Integers, Mask

LARGEST = 128  # cells along the side of a thinned triangle; a power of two


def corners_of(squares: Mask) -> Mask:
    """Return whether each node is a corner of any of these squares."""
    padded = np.pad(squares, 1)
    return padded[1:, 1:] | padded[:-1, 1:] | padded[1:, :-1] | padded[:-1, :-1]


def squares_among(nodes: Mask) -> Mask:
    """Return whether all four corners of each square are among these nodes."""
    return nodes[1:, 1:] & nodes[:-1, 1:] & nodes[1:, :-1] & nodes[:-1, :-1]


def lattice_triangles(heights: Floats, squares: Mask, tolerance: float | None) -> Integers:
    """Cover the squares with triangles of flat node indices, anticlockwise on the map.

    With a tolerance, right triangles are halved only until no node is further than that above or below them. Every
    node on the rim of the squares is kept, so that other triangles can be joined on.
    """
    columns = heights.shape[1]
    if not tolerance:
        first = np.flatnonzero(np.pad(squares, ((0, 0), (0, 1)))).astype(np.int32)
        return (first[:, None] + np.array([0, columns, 1, 1, columns, columns + 1], np.int32)).reshape(-1, 3)
    padding = [(0, -side % LARGEST) for side in squares.shape]
    squares = np.pad(squares, padding)
    is_used = corners_of(squares)
    errors = _errors(np.where(is_used, np.pad(heights, padding), 0), is_used, is_used & corners_of(~squares))
    row, column = np.moveaxis(_halved(errors > tolerance), -1, 0)
    inside = squares[row.sum(axis=1) // 3, column.sum(axis=1) // 3]
    return (row * columns + column)[inside].astype(np.int32)


def _errors(heights: Floats, is_used: Mask, is_rim: Mask) -> Floats:
    """Bound, at the middle of every hypotenuse, the error of the two triangles on it if they are left whole.

    Halving moves a triangle by no more than the miss at that middle, so the bound is that plus the worst half's.
    """
    errors = np.pad(np.where(is_rim, np.float32(np.inf), np.float32(0)), LARGEST)
    heights, is_used = np.pad(heights, LARGEST), np.pad(is_used, LARGEST)
    rows, columns = is_rim.shape

    def raise_errors(top: int, left: int, step: int, end: tuple[int, int], halves: list[tuple[int, int]]) -> None:
        def at(down: int, right: int) -> tuple[slice, slice]:
            return (
                slice(LARGEST + top + down, LARGEST + rows + down, step),
                slice(LARGEST + left + right, LARGEST + columns + right, step),
            )

        miss = np.abs(heights[at(0, 0)] - (heights[at(*end)] + heights[at(-end[0], -end[1])]) / 2) * is_used[at(0, 0)]
        errors[at(0, 0)] += miss + np.max([errors[at(*half)] for half in halves], axis=0, initial=0)

    for reach in (1 << level for level in range(LARGEST.bit_length() - 1)):
        slants = [(down, right) for down in (-reach // 2, reach // 2) for right in (-reach // 2, reach // 2)]
        raise_errors(0, reach, 2 * reach, (0, reach), slants if reach > 1 else [])
        raise_errors(reach, 0, 2 * reach, (reach, 0), slants if reach > 1 else [])
        sides = [(0, reach), (0, -reach), (reach, 0), (-reach, 0)]
        for top in (reach, 3 * reach):
            for left in (reach, 3 * reach):  # the diagonals of neighbouring squares slant opposite ways
                raise_errors(top, left, 4 * reach, (reach, reach if top == left else -reach), sides)
    return errors[LARGEST:-LARGEST, LARGEST:-LARGEST]


def _halved(must_split: Mask) -> Integers:
    """Return (n, 3, 2) rows and columns: the ends of each triangle's hypotenuse, then its right angle."""
    tiles = np.stack(np.meshgrid(*(np.arange(side // LARGEST) for side in must_split.shape)), axis=-1).reshape(-1, 2)
    falling = [[(1, 1), (0, 0), (1, 0)], [(0, 0), (1, 1), (0, 1)]]
    rising = [[(0, 1), (1, 0), (1, 1)], [(1, 0), (0, 1), (0, 0)]]
    halves = np.array([falling, rising])[tiles.sum(axis=1) % 2]
    triangles = ((tiles[:, None, None] + halves) * LARGEST).reshape(-1, 3, 2).astype(np.int32)
    leaves = []
    for _ in range(2 * (LARGEST.bit_length() - 1)):
        middle = (triangles[:, 0] + triangles[:, 1]) // 2
        splits = must_split[middle[:, 0], middle[:, 1]]
        leaves.append(triangles[~splits])
        (start, end, apex), middle = np.moveaxis(triangles[splits], 1, 0), middle[splits]
        triangles = np.concatenate([np.stack([apex, start, middle], axis=1), np.stack([end, apex, middle], axis=1)])
    return np.concatenate([*leaves, triangles])
