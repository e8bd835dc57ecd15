"""Giving one contour of a clean map a wrong height, and seeing whether the check finds it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...algorithms.checks.whole_map import ROUNDS
from ...algorithms.checks.wrong_heights import wrong_heights
from ...algorithms.contours.adjacency import find_neighbours, walk_every_line

SLIPS = (1, 2, 5, 10)  # intervals


class Rates(NamedTuple):
    found: float
    right_value: float
    offered: float


def planted_trials(scene, interval, trials):
    contours, random = scene.contours, np.random.default_rng(0)
    neighbours = find_neighbours(walk_every_line(contours, scene.barriers, scene.domain), len(contours))
    outcomes = []
    for line in random.integers(len(contours), size=trials):
        slip, truth = random.choice(SLIPS) * random.choice([-1, 1]) * interval, contours.heights[line]
        spoilt = replace(contours, z=contours.z + slip * (contours.owner == line))
        findings = wrong_heights(replace(scene, contours=spoilt), neighbours, ROUNDS)
        found = [finding.feature for finding in findings] == [contours.ids[line]]
        is_right = found and np.isclose(findings[0].likely_height, truth)
        outcomes.append((found, is_right, is_right or (found and f"else {truth:.7g})" in findings[0].message)))
    return Rates(*np.mean(outcomes, axis=0))
