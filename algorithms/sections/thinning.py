"""Leaving out the ribs that add nothing to a large model's sections."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays import Floats, Mask
from ..progress import Progress
from .cutoffs import Cutoffs, Sheet

MANY_TRIANGLES = 100_000  # more take longer to write and to draw than to compute
IN_PLAN = 0.2  # cells that a cutoff may move; also the most in height
IN_HEIGHT = 0.02  # of the fault's greatest throw


def thinned(cutoffs: Cutoffs, progress: Progress) -> Cutoffs:
    """Return the cutoffs as they are or, if they would make very many triangles, with ribs only where they bend."""
    if 2 * sum(int(sheet.is_measured.sum()) for sheet in cutoffs.sheets) <= MANY_TRIANGLES:
        return cutoffs
    progress.info(f"The model is large, so triangles are longer where the cutoffs are straight to {IN_PLAN:g} cells.")
    sheets = []
    for sheet in cutoffs.sheets:
        progress.check()
        is_kept = _needed_ribs(sheet, IN_PLAN * cutoffs.stack.finest_cell(sheet.members))
        sheets.append(replace(sheet, **{name: getattr(sheet, name)[is_kept] for name in Sheet.BY_RIB}))
    return cutoffs._replace(sheets=sheets)


def _needed_ribs(sheet: Sheet, tolerance: float) -> Mask:
    """Douglas and Peucker's method, on all the cutoffs at once."""
    throw = np.fmax.reduce(np.abs(sheet.xyz[:, ::2, 2] - sheet.xyz[:, 1::2, 2]), axis=None, initial=0)
    allowed = np.array([tolerance, tolerance, np.clip(IN_HEIGHT * throw, tolerance / 100, tolerance)])
    is_there = ~np.isnan(sheet.xyz[..., 2])
    changes = np.any(np.diff(is_there, axis=0) | np.diff(sheet.is_measured, axis=0), axis=1)
    is_kept = np.append(changes, True) | np.append(True, changes)
    if not is_there.any():
        return is_kept
    places, origin = np.ascontiguousarray(sheet.xyz.T), sheet.xyz.reshape(-1, 3)[is_there.argmax()]
    places = np.where(is_there.T, (places - origin[:, None, None]) / allowed[:, None, None], 0).astype(np.float32, "C")
    while True:
        kept = np.flatnonzero(is_kept)
        misses = _misses(places, sheet.along, is_kept)
        worst = np.repeat(np.maximum.reduceat(misses, kept), np.diff(kept, append=len(misses)))
        is_added = (misses == worst) & (misses > 1) & ~is_kept
        if not is_added.any():
            return is_kept
        is_kept |= is_added


def _misses(places: Floats, along: Floats, is_kept: Mask) -> Floats:
    """Return the greatest squared distance on each rib from the straight lines between the kept ribs."""
    kept = np.flatnonzero(is_kept)
    counts = np.diff(kept, append=len(along))
    rates = np.diff(places[..., kept], append=0) / np.diff(along[kept], append=np.inf).astype(np.float32)
    apart = np.repeat(rates, counts, axis=-1) * (along - np.repeat(along[kept], counts)).astype(np.float32)
    apart += np.repeat(places[..., kept], counts, axis=-1) - places
    return np.square(apart, out=apart).sum(axis=0).max(axis=0)
