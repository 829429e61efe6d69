"""Choosing among the legal actions, for every tabular learner."""

from typing import NamedTuple

import numpy as np

from ...core.compiled import Array, Record, inlined
from ...core.streams import below


class Legal(NamedTuple):
    """The legal actions in a state are the first `counts[state]` of `actions[state]`, in order."""

    counts: Array
    actions: Array


def legal_from(masks: Array) -> Legal:
    return Legal(masks.sum(axis=1).astype(np.uint8), np.argsort(~masks, axis=1, kind="stable").astype(np.uint8))


@inlined
def random_action(legal: Legal, state: int, rng: Record) -> int:
    return int(legal.actions[state, below(rng, legal.counts[state])])


@inlined
def greedy(q: Array, legal: Legal, state: int) -> int:
    """The legal action of the highest value. Of equals, it is the first."""
    best, best_value = 0, -np.inf
    for action in legal.actions[state, : legal.counts[state]]:
        if q[state, action] > best_value:
            best, best_value = int(action), q[state, action]
    return best


@inlined
def probability(legal: Legal, state: int, action: int, best: int, epsilon: float) -> float:
    """The chance of `action` for a policy that picks at random with probability epsilon, and otherwise plays `best`."""
    at_random = float(epsilon / legal.counts[state])
    return at_random + (1 - epsilon) if action == best else at_random
