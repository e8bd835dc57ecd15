"""Pieces are joined to their own contours, and to no others."""

import numpy as np
import pytest

from ....algorithms.api.tracing import join_contours
from ....algorithms.contours.consensus import Votes, consensus
from ....algorithms.contours.joining.bridges import chances
from ....algorithms.core.messages import FaultGridError
from ....algorithms.core.progress import Progress
from ....algorithms.core.shapes import Lines
from ....algorithms.geometry.chains import chains_of
from ....algorithms.synthetic import example_field, random_field

NAN = np.nan


def joined(parts, heights=NAN, faults=()):
    return join_contours(Lines.of(parts, heights), Lines.of(faults), progress=Progress())


def broken(contours, every, gap, seed):
    """Cut gaps at random, and reverse half the pieces. Return them, and the contour of each."""
    random, parts, owners = np.random.default_rng(seed), [], []
    for number, total in enumerate(contours.lengths):
        starts = np.arange(random.uniform(0.3, 1) * every, total - 0.3 * every - gap, every)
        bounds = np.concatenate([[0], np.column_stack([starts, starts + gap]).ravel(), [total]]).reshape(-1, 2)
        parts += [
            part[:: random.choice([-1, 1])] for part in contours.stretches(np.full(len(bounds), number), *bounds.T)
        ]
        owners += [number] * len(bounds)
    return Lines.of(parts), np.array(owners)


@pytest.mark.parametrize(("every", "gap"), [(600, 90), (70, 20)], ids=["label gaps", "dashes"])
@pytest.mark.parametrize("seed", [1, 2])
def test_a_faulted_map_without_heights_is_made_whole(every, gap, seed):
    drawn = random_field(seed).contour_map()
    pieces, owner = broken(drawn.contours, every, gap, seed)
    lines, line_of = join_contours(pieces, drawn.faults.lines, progress=Progress())
    assert len(set(zip(line_of, drawn.contours.heights[owner]))) == len(lines)
    assert len(lines) <= 1.1 * len(drawn.contours)
    assert lines.lengths.sum() == pytest.approx(drawn.contours.lengths.sum(), rel=0.01)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-5, 50), (1000, 39_500_000)])
def test_a_row_of_ends_is_not_matched_one_place_out(scale, shift):
    """Across the sheets' edge, each line is nearer to its neighbour's continuation than to its own."""
    parts = [[(x, y + slip), (x + 190, y + slip)] for x, slip in ((0, 0), (210, 5.5)) for y in range(0, 60, 10)]
    line_of = joined(np.array(parts) * scale + shift).line_of
    assert line_of[:6].tolist() == line_of[6:].tolist()


def test_sheets_that_overlap_or_fall_short_are_joined():
    contours = example_field().contour_map().contours.resampled(5)
    middle, parts, heights = np.median(contours.xy[:, 0]), [], []
    for line, height in zip(contours, contours.heights):
        for is_on_sheet, slip in ((line[:, 0] < middle + 3, (0, 0)), (line[:, 0] > middle - 3, (0, 4))):
            runs = [
                run
                for run in np.split(
                    np.flatnonzero(is_on_sheet), np.flatnonzero(np.diff(np.flatnonzero(is_on_sheet)) > 1) + 1
                )
                if len(run) > 1
            ]
            parts, heights = parts + [line[run] + slip for run in runs], heights + [height] * len(runs)
    lines, _ = joined(parts, heights, example_field().contour_map().faults.lines)
    assert len(parts) > len(contours) + 15
    assert abs(len(lines) - len(contours)) <= 2


def test_heights_and_faults_keep_pieces_apart_and_a_piece_without_a_height_takes_one():
    parts = [[(x, y), (x + 30, y)] for y in (0, 10, 20) for x in (0, 35, 70)]
    lines, line_of = joined(parts, [1, NAN, 1, 2, NAN, 9, 3, 3, 3], [[(67, 16), (67, 40)]])
    assert lines.heights[line_of][[0, 1, 2, 3, 5]].tolist() == [1, 1, 1, 2, 9]
    assert line_of[0] == line_of[2]
    assert line_of[6] == line_of[7] != line_of[8]


def test_a_ring_of_single_segments_keeps_its_vertices():
    turn = np.linspace(0, 2 * np.pi, 13)
    ring = (np.column_stack([np.cos(turn), np.sin(turn)]) * 7.3 + 500_000).round(3)
    lines, _ = joined([ring[step : step + 2] for step in np.random.default_rng(0).permutation(12)])
    assert lines.is_closed.tolist() == [True]
    assert set(map(tuple, lines.xy)) == set(map(tuple, ring))


def test_neighbours_that_leave_the_map_side_by_side_stay_apart():
    assert len(joined([[(0, y), (200, y)] for y in range(0, 80, 4)]).lines) == 20


@pytest.mark.parametrize("parts", [[], [[(0, 0), (1, 1)]], [[(3, 3), (3, 3)]], [[(3, 3), (3, 3)], [(0, 0), (9, 0)]]])
def test_next_to_nothing_comes_back_as_it_is(parts):
    lines, line_of = joined(parts)
    assert lines.lengths[line_of].tolist() == Lines.of(parts).lengths.tolist()


def test_a_stray_vertex_is_named_at_once():
    parts = [[(500_000, 6_000_000 + y), (500_090, 6_000_000 + y)] for y in range(0, 200, 10)]
    with pytest.raises(FaultGridError, match=r"vertex at \(0, 0\)"):
        joined([*parts, [(500_000, 5_999_990), (0, 0)]])


def test_chances_are_exact_where_the_offers_form_no_loop():
    # The matchings of the path 0-1-2-3 weigh 1, 2, 3, 4 and 2 · 4.
    assert chances(np.array([(0, 1), (1, 2), (2, 3)]), np.array([2.0, 3, 4])) == pytest.approx(
        [10 / 18, 3 / 18, 12 / 18], abs=1e-3
    )


def test_a_tenth_of_wrong_votes_is_outvoted_among_very_many_items():
    random, count = np.random.default_rng(0), 70_000
    one = np.tile(np.arange(count - 300), 8)
    other, truth = one + random.integers(1, 300, len(one)), random.integers(-50, 50, count)
    is_wrong = random.random(len(one)) < 0.1
    weight = random.uniform(0.5, 1.5, len(one)) * np.where(is_wrong, 0.7, 1)
    value, _ = consensus(Votes(one, other, truth[other] - truth[one] + is_wrong, weight), count)
    assert np.mean(value - truth == np.median(value - truth)) > 0.98


def test_chains_run_through_reversed_pieces_and_round_rings():
    entries, offsets = chains_of(5, np.array([(1, 3), (4, 7), (5, 6)]))
    chains = sorted(sorted(chain.tolist()) for chain in np.split(entries, offsets[1:-1]))
    assert chains == [[0, 3], [4, 6], [8]]
