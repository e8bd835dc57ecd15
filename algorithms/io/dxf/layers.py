"""What a drawing's layers say: which the user chose, the heights in their names, and which are faults."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, Integers, Mask, dot
from ...core.messages import FaultGridError
from ...core.progress import Progress
from ...core.shapes import Lines
from ...faults.drawn import PREFIX, FaultName
from ...geometry.paths import chain
from ...geometry.segments import SegmentIndex
from .entities import Drawing

# The last number. R12 allows no point in a name, so that 12.5 is also written 12p5.
_NUMBERED = re.compile(r"(?P<before>.*?)(?P<sign>[-−+]?)(?P<digits>\d+(?:[.,p]\d+)?)(?P<after>\D*)", re.IGNORECASE)
_CONTOUR_WORD = re.compile(
    r"cont|isol|isoh|isob|dgx|等高|等值|等深|горизонтал|изогипс|höhenl|courbe|curva", re.IGNORECASE
)

SLIP = 0.005  # of a fault's size; ends this near are joined whichever way they point
FACING = np.cos(np.radians(50))  # a wider gap is bridged only if both pieces head into it within this angle
RUN_UP = 0.1  # of a piece's length, over which its heading is taken; less would follow a last wobble
ENDS_COMPARED = 8
SAME_LINE = 1e-4  # of a fault's size; wider would forgive rougher copies, but merge close strands
OVERLAP_SAMPLES = 7
# CAD puts "sheet|" or "sheet$0$" before the layers of a drawing that is attached to another.
_FAULT_LAYER = re.compile(rf"(?:.*[|$])?({PREFIX}.*?)(_REVERSE)?", re.IGNORECASE)


def split_patterns(text: str) -> list[str]:
    """Split a list of names at the characters that CAD forbids in one."""
    return [pattern for part in re.split(r"[,;\n]", text) if (pattern := part.strip(" \t\r\"'"))]


def matching(layers: Sequence[str], patterns: Sequence[str]) -> Mask:
    """Return which layers match any pattern, in any letter case; * stands for any text."""
    return np.array([any(_match(pattern, layer) for pattern in patterns) for layer in layers], bool)


def family(layer: str) -> str:
    """Return a name without its number: the same for C_0, C_10 and C_-10."""
    match = _NUMBERED.fullmatch(layer)
    return (f"{match['before']}#{match['after']}" if match else layer).upper()


def suggests_contours(layer: str) -> bool:
    """Return whether a name holds a usual word for contours."""
    return bool(_CONTOUR_WORD.search(layer)) and "control" not in layer.lower()


def heights_in_names(layers: Sequence[str], patterns: Sequence[str]) -> Floats:
    """Return the last number in each name, or in the part of it that a pattern's * stands for; NaN if there is none."""
    matches = [_NUMBERED.fullmatch(_variable_part(layer, patterns)) for layer in layers]
    unsigned = {match["before"].upper() for match in matches if match and match["sign"] in ("", "+")}
    heights = np.full(len(layers), np.nan)
    for number, (layer, match) in enumerate(zip(layers, matches)):
        if not match:
            continue
        before, size = match["before"], float(re.sub(r"[,pP]", ".", match["digits"]))
        is_negative = match["sign"] in ("-", "−")
        if match["sign"] == "-" and before[-1:].isalnum() and before.upper() not in unsigned and size:
            raise FaultGridError(
                f'The layer name "{layer}" could mean {size:g} or -{size:g}. In "Contour layers" (LAYERS), type '
                f'"{before}-*" if the hyphen only separates, or "{before}*" if it is a minus sign.'
            )
        heights[number] = -size if is_negative else size
    return heights


def _variable_part(layer: str, patterns: Sequence[str]) -> str:
    for pattern in patterns:
        match = _match(pattern, layer)
        if match and not re.search(r"\d\*|\*\d", pattern):  # a * within the number, as in C_1*, does not cut it short
            return next((part for part in match.groups()[::-1] if re.search(r"\d", part)), layer)
    return layer


def _match(pattern: str, layer: str) -> re.Match[str] | None:
    return re.fullmatch("(.*)".join(map(re.escape, pattern.split("*"))), layer, re.IGNORECASE)


class DrawnFaults(NamedTuple):
    """Fault traces, with a name and a type for each."""

    lines: Lines
    names: list[str]
    types: list[str]


def is_fault_layer(layer: str) -> bool:
    """Return whether a layer's name marks it as a fault."""
    return bool(_FAULT_LAYER.fullmatch(layer))


def drawn_faults(drawing: Drawing, progress: Progress) -> DrawnFaults:
    """Return the faults. Ending the layer name of either wall in _REVERSE makes the whole fault a reverse one."""
    layers, spelling, reverse = defaultdict(list), {}, set()
    for layer in np.unique(drawing.lines.ids).tolist():
        if match := _FAULT_LAYER.fullmatch(drawing.layers[layer]):
            name = FaultName.parse(match[1])
            layers[name].append(layer)
            spelling[name] = match[1]
            if match[2]:
                reverse |= {name, name.partner}
    traces: list[Floats] = []
    names, types = [], []
    for name, members in layers.items():
        progress.check()
        is_paired = bool(name.wall) and name.partner in layers
        pieces = _without_overlaps(drawing.lines.take(np.isin(drawing.lines.ids, members)))
        joined = chain(list(pieces)) if is_paired else _joined(pieces)
        if name.wall and not is_paired:
            progress.warn(f"{spelling[name]} has no {name.partner}, so it is used as a single trace.")
        if len(joined) > 1:
            progress.info(f"{spelling[name]} stays in {len(joined)} lines, which do not run on from one another.")
        traces += map(_without_repeats, joined)
        names += [spelling[name]] * len(joined)
        types += ["reverse" if name in reverse else "normal"] * len(joined)
    return DrawnFaults(Lines.of(traces), names, types)


def _without_overlaps(pieces: Lines) -> Lines:
    """Trim away what a piece shares with a longer one, as where map sheets overlap or a line was drawn twice."""
    if len(pieces) < 2 or not pieces.lengths.any():
        return pieces
    pieces = pieces.take(np.argsort(-pieces.lengths, kind="stable"))
    index = SegmentIndex(pieces, SAME_LINE * float(np.ptp(pieces.xy, axis=0).max()))

    def lie_on_longer(line: Integers, start: Floats, stop: Floats) -> Mask:
        fractions = np.linspace(0, 1, OVERLAP_SAMPLES)
        samples = np.repeat(line, OVERLAP_SAMPLES)
        near = index.within_reach(pieces.at(samples, (start[:, None] + np.outer(stop - start, fractions)).ravel()).xy)
        is_on = np.isin(np.arange(len(samples)), near.point[pieces.owner[near.segment] < samples[near.point]])
        return is_on.reshape(-1, OVERLAP_SAMPLES).all(axis=1)

    ends = np.concatenate([pieces.first, pieces.last])
    near = index.within_reach(pieces.xy[ends])
    near = near.take(pieces.owner[ends[near.point]] < pieces.owner[near.segment])
    line, cut = pieces.owner[near.segment], pieces.distance_to(near.segment, near.fraction)
    start, stop = np.zeros(len(pieces)), pieces.lengths
    is_head, is_tail = lie_on_longer(line, start[line], cut), lie_on_longer(line, cut, stop[line])
    is_copy = lie_on_longer(np.arange(len(pieces)), start, stop) & (stop > 2 * index.reach)
    is_inside = (cut > index.reach) & (cut < stop[line] - index.reach)
    np.maximum.at(start, line[is_head & is_inside], cut[is_head & is_inside])
    np.minimum.at(stop, line[is_tail & is_inside], cut[is_tail & is_inside])
    is_whole = (start == 0) & (stop == pieces.lengths)
    trimmed = np.flatnonzero(~is_copy & ~is_whole & (start < stop))
    return Lines.joined(pieces.take(is_whole & ~is_copy), pieces.stretches(trimmed, start[trimmed], stop[trimmed]))


def _joined(pieces: Lines) -> list[Floats]:
    """Join pieces that meet or run on from one another. Branches and parallel strands stay apart."""
    slip = SLIP * float(np.ptp(pieces.xy, axis=0).max())
    rings, strands = pieces.take(pieces.is_closed), pieces.take(~pieces.is_closed)
    if not len(strands):
        return list(rings)
    strands = Lines.of(chain(list(strands), slip))
    return [*rings, *(chain([*strands, *_bridges(strands)], 0) if len(strands) > 1 else strands)]


def _bridges(strands: Lines) -> Lines:
    """Return a straight line between each two ends that face each other, and no nearer end."""
    from scipy.spatial import cKDTree  # takes longer to load than most drawings do to read

    ends, line = np.concatenate([strands.first, strands.last]), np.tile(np.arange(len(strands)), 2)
    xy, heading = strands.xy[ends], strands.heading_at(ends, RUN_UP * strands.lengths[line])
    gap, other = cKDTree(xy).query(xy, min(ENDS_COMPARED, len(xy)))
    step = xy[other] - xy[:, None]
    faces = (line[other] != line[:, None]) & ~strands.is_closed[line[other]] & ~strands.is_closed[line, None]
    for course in (heading[:, None], -heading[other]):
        faces &= dot(step, course) > FACING * gap
    end = np.arange(len(xy))
    partner = np.where(faces.any(axis=1), other[end, faces.argmax(axis=1)], end)
    end = end[(partner[partner] == end) & (partner > end)]
    return Lines.between(xy[end], xy[partner[end]], end)


def _without_repeats(line: Floats) -> Floats:
    moves = np.diff(line, axis=0, prepend=np.nan).any(axis=1)
    return line[moves] if moves.sum() > 1 else line
