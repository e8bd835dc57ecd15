"""Quick filters for pictures, whose last two axes are rows and columns."""

from __future__ import annotations

import numpy as np

from ...core.arrays import Floats


def blurred(image: np.ndarray, passes: int) -> np.ndarray:
    """Average with the weights 1, 2, 1 along the last two axes. Each pass adds a variance of half a pixel squared."""
    for _ in range(passes):
        for axis in (-1, -2):
            before, middle, after = _shifted(image, axis, 1)
            image = before + after
            image += middle
            image += middle
        image = image * np.float32(1 / 16) if image.dtype.kind == "f" else image >> 4
    return image


def closed(image: np.ndarray, reach: int) -> np.ndarray:
    """Fill in whatever is dark and no wider than twice the reach. This is many times quicker than scipy's closing."""
    for extreme in (np.maximum, np.minimum):
        for axis in (-1, -2):
            done = 0
            while done < reach:
                step = min(2 * done + 1, reach - done)
                before, middle, after = _shifted(image, axis, step)
                image, done = extreme(extreme(before, after), middle), done + step
    return image


def doubled(image: Floats) -> Floats:
    """Split each pixel into four, by a windowed sinc, which keeps lines apart that are little over two pixels apart."""
    weights = np.sinc(offsets := np.arange(-3, 4) + 0.25) * np.sinc(offsets / 3.5)
    for _ in range(2):
        padded = np.pad(image, ((3, 3), (0, 0)), "edge")
        halves = [
            sum(weight * padded[tap : tap + len(image)] for tap, weight in enumerate((way / weights.sum()).tolist()))
            for way in (weights, weights[::-1])
        ]
        image = np.ascontiguousarray(np.stack(halves, axis=1).reshape(2 * len(image), -1).T)
    return image


def _shifted(image: np.ndarray, axis: int, step: int) -> list[np.ndarray]:
    """Return the image moved back, unmoved and moved on along the last axis or the one before, repeating its edge."""
    size = image.shape[axis]
    padded = np.concatenate([image.take([0] * step, axis), image, image.take([-1] * step, axis)], axis)
    parts = (slice(start, start + size) for start in (0, step, 2 * step))
    return [padded[..., part] if axis == -1 else padded[..., part, :] for part in parts]
