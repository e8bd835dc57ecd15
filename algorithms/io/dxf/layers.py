"""What a drawing's layers say: which the user chose, the heights in their names, and which are faults."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ...core.arrays import Floats, Integers, Mask
from ...core.messages import FaultGridError
from ...core.progress import Progress
from ...core.shapes import Lines
from ...faults.assembly import one_line, run_on
from ...faults.drawn import PREFIX, DrawnFaults, FaultName
from ...geometry.segments import SegmentIndex
from .drawing import Drawing

# The last number. R12 allows no point in a name, so that 12.5 is also written 12p5.
_NUMBERED = re.compile(r"(?P<before>.*?)(?P<sign>[-−+]?)(?P<digits>\d+(?:[.,p]\d+)?)(?P<after>\D*)", re.IGNORECASE)
_CONTOUR_WORD = re.compile(
    r"cont|isol|isoh|isob|dgx|等高|等值|等深|горизонтал|изогипс|höhenl|courbe|curva", re.IGNORECASE
)

SLIP = 0.005  # of a fault's size; ends this near are joined whichever way they point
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


def named_like_levels(layers: Sequence[str]) -> list[str]:
    """Return the names whose numbers may be heights: several of one family, and not just a count as in EDGE1, EDGE2."""
    families: dict[str, dict[str, str]] = defaultdict(dict)
    for layer in layers:
        if layer != "0" and (match := _NUMBERED.fullmatch(layer)):
            families[family(layer)][match["digits"].lstrip("0")] = layer
    return [
        layer
        for members in families.values()
        if len(members) > 1 and set(members) - {"", *map(str, range(1, len(members) + 1))}
        for layer in members.values()
    ]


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
    names, is_reverse = [], []
    for name, members in layers.items():
        progress.check()
        is_paired = bool(name.wall) and name.partner in layers
        pieces = _without_overlaps(drawing.lines.take(np.isin(drawing.lines.ids, members)))
        slip = SLIP * float(np.ptp(pieces.xy, axis=0).max())
        joined = [one_line(list(pieces), slip)] if is_paired else run_on(list(pieces), slip)
        if name.wall and not is_paired:
            progress.warn(f"{spelling[name]} has no {name.partner}, so it is used as a single trace.")
        if len(joined) > 1:
            progress.info(f"{spelling[name]} stays in {len(joined)} lines, which do not run on from one another.")
        traces += map(_without_repeats, joined)
        names += [spelling[name]] * len(joined)
        is_reverse += [name in reverse] * len(joined)
    return DrawnFaults.of(Lines.of(traces), names, is_reverse=is_reverse)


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


def _without_repeats(line: Floats) -> Floats:
    moves = np.diff(line, axis=0, prepend=np.nan).any(axis=1)
    return line[moves] if moves.sum() > 1 else line
