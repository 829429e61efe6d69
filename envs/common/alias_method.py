"""Drawing from a transition model in constant time, by Walker's alias method as Vose (1991) builds it.

A distribution over n outcomes becomes n equally likely columns. Each holds its own outcome up to a threshold, and
another, its alias, above that. So one random number picks a column and then one of the two.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...core.compiled import Array, Record, compiled, inlined, read_only, record
from ...core.streams import next_bits
from ...solvers.dynamics import Dynamics, Transitions

SPAN = record(first="u4", count="u4")
"""The dtype of a span: the range of alias-table columns that belongs to one distribution."""
FIRST_STATE = -1
"""The index of the start-state distribution in `AliasTables.spans`, where it comes last."""
_WHOLE = 2**32


class AliasTables(NamedTuple):
    """A transition model in the form that the alias method samples from, with outcomes coded as integers.

    An outcome leads to the state `next_states[outcome]`, with the reward `payouts[outcome]`. The state `end` is the
    terminal one. An outcome below `end` is the number of its next state, and pays nothing.
    """

    spans: Array
    """The range of columns for each state-action pair, at `state * actions + action`, and last the start state's."""
    columns: Array
    end: int
    payouts: Array
    next_states: Array

    def outcome_by_slot(self) -> Array:
        """Return the outcomes as a flat array: slot `2 * c` is column `c`'s own, and slot `2 * c + 1` its alias."""
        return np.column_stack([self.columns["own"], self.columns["alias"]]).ravel().astype(np.int64)


@compiled
def _fill_columns(first: Array, chances: Array, thresholds: Array, aliases: Array) -> None:
    """Fill `thresholds` and `aliases` by Vose's method, for each distribution `chances[first[i] : first[i + 1]]`."""
    short, tall = np.zeros(len(chances), np.int64), np.zeros(len(chances), np.int64)
    for row in range(len(first) - 1):
        start, stop = first[row], first[row + 1]
        total, shorts, talls = chances[start:stop].sum(), 0, 0
        for column in range(start, stop):
            thresholds[column], aliases[column] = chances[column] * (stop - start) / total, column
            if thresholds[column] < 1:
                short[shorts] = column
                shorts += 1
            else:
                tall[talls] = column
                talls += 1
        while shorts > 0 and talls > 0:  # top up a short column from a tall one, which may then be short itself
            filled, giving = short[shorts - 1], tall[talls - 1]
            aliases[filled] = giving
            thresholds[giving] -= 1 - thresholds[filled]
            shorts -= 1
            if thresholds[giving] < 1:
                short[shorts] = giving
                shorts += 1
                talls -= 1


def _numbered_outcomes(transitions: Transitions, end: int) -> tuple[Array, Array, Array]:
    """Return each outcome's reward and next state, as `AliasTables` has them, and each transition's outcome."""
    outcomes = transitions.next_states.copy()
    pays = (outcomes == end) | (transitions.rewards != 0)
    rewards, reward = np.unique(transitions.rewards[pays], return_inverse=True)
    keys, which = np.unique(outcomes[pays] * len(rewards) + reward, return_inverse=True)
    outcomes[pays] = end + which
    next_states, reward = np.divmod(keys, len(rewards))
    return np.append(np.zeros(end), rewards[reward]), np.append(np.arange(end), next_states).astype(np.uint32), outcomes


@lru_cache(maxsize=4)
def alias_tables_of(dynamics: Dynamics) -> AliasTables:
    transitions, played_pairs, start = dynamics.transitions, dynamics.played_pairs, dynamics.start
    end, firsts = len(start) - 1, np.flatnonzero(start)
    payouts, next_states, outcomes = _numbered_outcomes(transitions, end)
    outcomes = np.append(outcomes, firsts)
    first = np.append(transitions.first, len(outcomes))
    assert np.diff(first).max() < 2**20, "`pick_column` would overflow"
    thresholds, aliases = np.zeros(len(outcomes)), np.zeros(len(outcomes), np.int64)
    _fill_columns(first, np.append(transitions.chances, start[firsts]), thresholds, aliases)

    outcome_type = "u2" if len(payouts) <= 2**16 else "u4"  # small tables stay in the processor's cache
    columns = np.zeros(len(outcomes), (np.record, record(threshold="u4", own=outcome_type, alias=outcome_type)))
    columns["threshold"] = np.clip(np.round(thresholds * _WHOLE), 0, _WHOLE - 1)
    columns["own"], columns["alias"] = outcomes, outcomes[aliases]
    rows = np.append(played_pairs, played_pairs.size)
    spans = np.zeros(len(rows), (np.record, SPAN))
    spans["first"], spans["count"] = first[rows], np.diff(first)[rows]
    return AliasTables(read_only(spans), read_only(columns), end, read_only(payouts), read_only(next_states))


@inlined
def pick_column(first: np.uint32, count: np.uint32, bits: np.uint64) -> tuple[np.uint32, np.uint32]:
    """Return a random one of `count` columns from `first`, and a uniform 32-bit height, from the top 44 of `bits`."""
    point = (bits >> np.uint64(20)) * np.uint64(count)
    height = (point >> np.uint64(12)) & np.uint64(_WHOLE - 1)
    return np.uint32(np.uint64(first) + (point >> np.uint64(44))), np.uint32(height)


@inlined
def outcome_at(column: Record, height: np.uint32) -> np.uint32:
    """Return a column's own outcome if `height` is below its threshold, and otherwise its alias.

    Bit arithmetic replaces the `if`, which the processor would mispredict half the time.
    """
    own, alias = np.uint32(column.own), np.uint32(column.alias)
    return np.uint32(alias ^ ((own ^ alias) * np.uint32(height < column.threshold)))


@inlined
def draw(columns: Array, span: Record, stream: Record) -> int:
    """Sample an outcome from the alias-table columns in the range `span`, with the random generator `stream`."""
    column, height = pick_column(span.first, span.count, next_bits(stream))
    return int(outcome_at(columns[column], height))


@inlined
def slot_drawn(columns: Array, span: Record, stream: Record) -> int:
    """Sample from the alias-table columns in `span`: return `2 * c` for column `c`, or `2 * c + 1` for its alias."""
    column, height = pick_column(span.first, span.count, next_bits(stream))
    return 2 * int(column) + int(height >= columns[column].threshold)
