"""From a scanned map, or from lines in pieces, to whole contours."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from ..core.progress import Progress
from ..core.shapes import Lines
from .common import LOGGED

if TYPE_CHECKING:
    from ..contours.joining.drawn import WholeLines
    from ..contours.tracing.sheet import Tracing


def trace_map(
    pixels: ArrayLike,
    colour: Sequence[float] | None = None,
    mask: Lines | None = None,
    faults: Lines | None = None,
    *,
    progress: Progress = LOGGED,
) -> Tracing:
    """Trace the contours of a scanned map as whole lines.

    Places are in cell units: the centre of the pixel in row r and column c is at x = c, y = r.

    Parameters
    ----------
    pixels
        Bytes, with the shape (rows, columns), or (rows, columns, 3) for red, green and blue.
    colour
        The ink's red, green and blue, from 0 to 255. By default the contours' ink is found.
    mask
        Rings within which to trace.
    faults
        Lines at which contours stop.

    Returns
    -------
    tracing
        Its `lines`, whether each `is_index`, and its `doubts`, each with a place `xy` and a `kind`, the worst first.

    Examples
    --------
    >>> y, x = np.indices((200, 200))
    >>> rings = np.abs(np.hypot(x - 100, y - 100).clip(20, 90) % 20 - 10) < 1.2
    >>> trace_map(~rings).lines.is_closed.tolist()
    [True, True, True, True]
    """
    from ..contours.tracing.scan import Scan
    from ..contours.tracing.sheet import trace_sheet

    mask, faults = mask or Lines(), faults or Lines()
    mask.require_finite("Mask ring")
    mask.require_closed("Mask ring")
    faults.require_finite("Fault")
    return trace_sheet(Scan.of(pixels), colour, mask, faults, progress)


def join_contours(pieces: Lines, faults: Lines | None = None, *, progress: Progress = LOGGED) -> WholeLines:
    """Join the pieces of each contour, across label gaps, dashes and sheet edges.

    Parameters
    ----------
    pieces
        Lines with a height each, or NaN. Those of different heights are never joined.
    faults
        Lines that no join may cross.

    Returns
    -------
    whole
        Its `lines`, and `line_of`, which says into which of them each piece went.

    Examples
    --------
    >>> halves = Lines.of([[(x, y), (x + 45, y)] for y in (0, 10) for x in (0, 55)], [100, np.nan, 110, 110])
    >>> whole = join_contours(halves)
    >>> whole.lines.heights[whole.line_of].tolist()
    [100.0, 100.0, 110.0, 110.0]
    """
    from ..contours.joining.drawn import join_drawn

    faults = faults or Lines()
    pieces.require_finite("Contour")
    faults.require_finite("Fault")
    return join_drawn(pieces, faults, progress)
