"""Whole numbers for some items, from votes on their differences of which a few are wrong."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Integers, key_of_pair

SWEEPS = 3


class Votes(NamedTuple):
    """Each says that the value of `other` is that of `one` plus `step`."""

    one: Integers
    other: Integers
    step: Integers
    weight: Floats

    @classmethod
    def between(cls, pairs: Integers, steps: Integers, weight: Floats) -> Votes:
        """Return a vote for each of some (n, 2) pairs."""
        return cls(pairs[:, 0], pairs[:, 1], steps, weight)

    @classmethod
    def joined(cls, *groups: Votes) -> Votes:
        return cls._make(map(np.concatenate, zip(*groups)))

    def support(self, values: Integers, modulus: int) -> Floats:
        """Return by how much the votes for each item's value outweigh those against, from 0 to nearly 1."""
        miss = values[self.other] - values[self.one] - self.step
        signed = np.where((miss % modulus if modulus else miss) == 0, self.weight, -self.weight)
        net, total = (
            sum(np.bincount(item, each * (self.one != self.other), len(values)) for item in (self.one, self.other))
            for each in (signed, self.weight)
        )
        return np.maximum(net, 0) / (total + 1)


def consensus(votes: Votes, count: int, modulus: int = 0) -> tuple[Integers, Integers]:
    """Return a value for each item, and the group within which values can be compared. A modulus of 2 gives a side.

    Each item merges with the one that it is surest of, and their votes are added, so that bad ones are outvoted. The
    groups merge in turn. On the way back each may still change its mind.
    """
    votes = _added_up(votes, count, modulus)
    if not len(votes.one):
        return np.zeros(count, np.int64), np.arange(count)
    one, other, step, weight = Votes.joined(votes, Votes(votes.other, votes.one, -votes.step, votes.weight))
    pair = np.cumsum(np.diff(key_of_pair(votes.one, votes.other, count), prepend=-1) != 0)
    lead = 2 * votes.weight - np.bincount(pair, votes.weight)[pair]
    best = _greatest(one, np.tile(np.argsort(np.argsort(lead, kind="stable")), 2), count)
    parent, value = np.arange(count), np.zeros(count, np.int64)
    parent[one[best]], value[one[best]] = other[best], -step[best]
    roots = np.flatnonzero((parent[parent] == np.arange(count)) & (parent > np.arange(count)))
    parent[roots], value[roots] = roots, 0
    while np.any(parent[parent] != parent):
        parent, value = parent[parent], value + value[parent]
    kept, group = np.unique(parent, return_inverse=True)
    left_over = votes.step + value[votes.one] - value[votes.other]
    shift, whole = consensus(Votes(group[votes.one], group[votes.other], left_over, votes.weight), len(kept), modulus)
    return _polished(Votes(one, other, step, weight), value + shift[group], modulus), whole[group]


def _added_up(votes: Votes, count: int, modulus: int) -> Votes:
    """Return each different vote once, from the lower item to the higher, in order."""
    one, other, step, weight = (each[votes.one != votes.other] for each in votes)
    step = np.where(one < other, step, -step).astype(np.int64)
    step = step % modulus if modulus else step
    span = 2 * int(np.abs(step).max(initial=0)) + 1
    pair = key_of_pair(np.minimum(one, other), np.maximum(one, other), count)
    keys, vote = np.unique(key_of_pair(pair, step + span // 2, span), return_inverse=True)
    return Votes(*np.divmod(keys // span, count), keys % span - span // 2, np.bincount(vote, weight))


def _greatest(item: Integers, rank: Integers, count: int) -> Integers:
    top = np.full(count, -1, np.int64)
    np.maximum.at(top, item, rank)
    return np.flatnonzero(rank == top[item])


def _polished(votes: Votes, value: Integers, modulus: int) -> Integers:
    """Move items to the value that their strongest dissenter wants, where that has more votes than their own."""
    generator, count = np.random.default_rng(0), len(value)
    for _ in range(SWEEPS):
        miss = value[votes.other] - votes.step - value[votes.one]
        miss = miss % modulus if modulus else miss
        against = np.flatnonzero(miss)
        against = against[np.argsort(votes.weight[against], kind="stable")]
        move = np.zeros(count, np.int64)
        move[votes.one[against]] = miss[against]
        gain = np.bincount(votes.one, votes.weight * ((miss == move[votes.one]) * 1 - (miss == 0)), count)
        value = value + move * ((gain > 0) & (generator.random(count) < 0.6))  # or two neighbours would keep swapping
    return value % modulus if modulus else value
