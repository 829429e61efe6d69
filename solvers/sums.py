"""The exact distribution of a sum over a round's steps, such as its discounted return."""

from typing import Any, NamedTuple

import numpy as np

from ..core.compiled import Array
from ..core.errors import InputError
from .objective import distinct
from .returns import Returns

MOST_SUMS = 5_000
"""The most values that the sum may have part-way through a round. Only a discount on resplits makes more."""


class TooManySums(InputError):
    """The error for a distribution with too many values to list."""


class Steps(NamedTuple):
    """Transitions under one policy, each of which adds an amount to the sum."""

    states: Array
    chances: Array
    """The probability of each transition, given its state."""
    next_states: Array
    amounts: Array


def _by_amount_and_next_state(steps: Steps, count: int, next_count: int) -> tuple[Array, Any]:
    """Return the distinct amounts, and a sparse matrix of probabilities by state and `amount * next_count + next`."""
    from scipy.sparse import csr_matrix  # slow to import, and a plain score has no need of it

    amounts, which = distinct(steps.amounts)
    places = steps.states, which * next_count + steps.next_states
    return amounts, csr_matrix((steps.chances, places), (count, len(amounts) * next_count))


def sum_over_a_round(start: Array, moves: Steps, endings: Steps, gamma: float) -> Returns:
    """Return the distribution of the discounted sum, from the first states `start`. The endings' next states are 0.

    The joint distribution of the state and the sum so far is carried forward, a step at a time.
    """
    from scipy.sparse import csr_matrix

    count = len(start)
    on_moves, moving = _by_amount_and_next_state(moves, count, count)
    on_endings, ending = _by_amount_and_next_state(endings, count, 1)
    sums, here, discount = np.zeros(1), csr_matrix(start[None]), 1.0
    totals, chances = [], []
    while here.nnz:
        if len(sums) > MOST_SUMS:
            raise TooManySums("the discounted return has too many values to list under these rules: use gamma=1")
        ended, moved = (here @ ending).tocoo(), (here @ moving).tocoo()
        totals.append(sums[ended.row] + discount * on_endings[ended.col])
        chances.append(ended.data)
        which, next_states = np.divmod(moved.col, count)
        sums, rows = distinct(sums[moved.row] + discount * on_moves[which])
        here, discount = csr_matrix((moved.data, (rows, next_states)), (len(sums), count)), discount * gamma
    return Returns.of(np.concatenate(totals), np.concatenate(chances))
