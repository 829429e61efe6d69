"""Choosing among the legal actions, for every tabular learner."""

from typing import NamedTuple

import numpy as np

from ...core.compiled import Array, Record, inlined
from ...core.streams import below


class LegalActions(NamedTuple):
    """Each state's legal actions, in order: the first `counts[state]` entries of `actions[state]`."""

    counts: Array
    actions: Array


def legal_actions_from(masks: Array) -> LegalActions:
    return LegalActions(masks.sum(axis=1).astype(np.uint8), np.argsort(~masks, axis=1, kind="stable").astype(np.uint8))


@inlined
def random_action(legal: LegalActions, state: int, rng: Record) -> int:
    return int(legal.actions[state, below(rng, legal.counts[state])])


@inlined
def greedy(q: Array, legal: LegalActions, state: int) -> int:
    """Return the legal action with the highest value in `q`. A tie goes to the lowest action."""
    best, best_value = 0, -np.inf
    for action in legal.actions[state, : legal.counts[state]]:
        if q[state, action] > best_value:
            best, best_value = int(action), q[state, action]
    return best


@inlined
def probability(legal: LegalActions, state: int, action: int, best: int, epsilon: float) -> float:
    """Return the probability of `action` under an epsilon-greedy policy whose greedy action is `best`."""
    at_random = float(epsilon / legal.counts[state])
    return at_random + (1 - epsilon) if action == best else at_random
