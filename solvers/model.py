"""A game on the infinite deck as an explicit MDP, solved by backward induction.

No state can recur within a round, so one sweep in the right order is exact.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..core.compiled import Array, compiled, read_only
from ..games.cards import PACK, PACK_COUNTS, TEN
from .analysis import TIE, Analysis, Decisions

DRAW = PACK_COUNTS / PACK
"""The chance of each value on the infinite deck, Aces first."""


@dataclass
class Outcomes:
    """Transitions and endings as a builder finds them. Arguments broadcast together."""

    moves: list[Sequence[Array]] = field(default_factory=list)
    endings: list[Sequence[Array]] = field(default_factory=list)

    def go(self, state: Any, action: Any, chance: Any, next_state: Any) -> None:
        self.moves.append(_possible(state, action, chance, next_state))

    def end(self, state: Any, action: Any, chance: Any, reward: Any, bust: Any = 0, natural: Any = 0) -> None:
        self.endings.append(_possible(state, action, chance, reward, bust, natural))


def _possible(*columns: Any) -> list[Array]:
    arrays = np.broadcast_arrays(*columns)
    possible = arrays[2] > 0
    return [array[possible] for array in arrays]


@compiled
def _ordered(first_move: Array, next_states: Array) -> Array:
    """The states, each before all those that it can lead to (Kahn's algorithm)."""
    count = len(first_move) - 1
    ways_in = np.zeros(count, np.int64)
    for next_state in next_states:
        ways_in[next_state] += 1
    order = np.zeros(count, np.int64)
    end = 0
    for state in range(count):
        if ways_in[state] == 0:
            order[end] = state
            end += 1
    for place in range(count):
        for move in range(first_move[order[place]], first_move[order[place] + 1]):
            ways_in[next_states[move]] -= 1
            if ways_in[next_states[move]] == 0:
                order[end] = next_states[move]
                end += 1
    return order


@compiled
def _add_best_futures(order: Array, graph: tuple[Array, Array, Array, Array], q: Array) -> None:
    first_move, actions, chances, next_states = graph
    values = np.zeros(len(order))
    for state in order[::-1]:
        for move in range(first_move[state], first_move[state + 1]):
            q[state, actions[move]] += chances[move] * values[next_states[move]]
        values[state] = q[state, 0]
        for value in q[state]:
            values[state] = max(values[state], value)


@compiled
def _spread(order: Array, graph: tuple[Array, Array, Array, Array], policy: Array, visits: Array) -> None:
    first_move, actions, chances, next_states = graph
    for state in order:
        for move in range(first_move[state], first_move[state + 1]):
            visits[next_states[move]] += visits[state] * policy[state, actions[move]] * chances[move]


class Model:
    """States, each with an observation and its legal actions, and where those actions lead."""

    def __init__(self, observations: Array, masks: Array, start: Array, outcomes: Outcomes) -> None:
        self.observations, self.masks, self.start = read_only(observations), read_only(masks), read_only(start)
        self.moves = [np.concatenate(column) for column in zip(*outcomes.moves, strict=True)]
        self.endings = [np.concatenate(column) for column in zip(*outcomes.endings, strict=True)]
        by_state = np.argsort(self.moves[0], kind="stable")
        states, actions, chances, next_states = (column[by_state] for column in self.moves)
        assert next_states.min() >= 0, "a move leads to an observation that is not listed"
        first_move = np.searchsorted(states, np.arange(len(start) + 1))
        self._graph = (first_move, actions, chances, next_states)

    @cached_property
    def _order(self) -> Array:
        return _ordered(self._graph[0], self._graph[-1])

    @cached_property
    def _expected(self) -> dict[str, Array]:
        """What each action in each state brings at once, on average."""
        states, actions, chances, rewards, busts, naturals = self.endings
        amounts = {"reward": rewards, "square": rewards**2, "win": rewards > 0, "push": rewards == 0}
        amounts |= {"loss": rewards < 0, "bust": busts, "natural": naturals}
        pairs = states * self.masks.shape[1] + actions
        return {
            name: np.bincount(pairs, chances * amount, self.masks.size).reshape(self.masks.shape)
            for name, amount in amounts.items()
        }

    @cached_property
    def q(self) -> Array:
        """The optimal action values, and minus infinity for illegal actions."""
        q = np.where(self.masks, self._expected["reward"], -np.inf)
        _add_best_futures(self._order, self._graph, q)
        return read_only(q)

    @cached_property
    def best(self) -> Array:
        return read_only((self.q > self.q.max(axis=1, keepdims=True) - TIE).argmax(axis=1))

    @cached_property
    def optimum(self) -> float:
        return float(self.start @ self.q.max(axis=1))

    def values(self, policy: Array) -> Array:
        """Each state's value under a policy. One sweep for each step that a round can take reaches it."""
        states, actions, chances, next_states = self.moves
        at_once, weights = (policy * self._expected["reward"]).sum(axis=1), policy[states, actions] * chances
        values, before = at_once, np.full(len(at_once), np.nan)
        while not np.array_equal(values, before):
            values, before = at_once + np.bincount(states, weights * values[next_states], len(values)), values
        return np.asarray(values)

    def visits(self, policy: Array) -> Array:
        """The chance of passing through each state, for probabilities by state and legal action."""
        visits = self.start.copy()
        _spread(self._order, self._graph, np.ascontiguousarray(policy), visits)
        return visits

    def analyse(self, policy: Array) -> Analysis:
        visits = self.visits(policy)
        taken = visits[:, None] * policy
        rates = {name: float((taken * amounts).sum()) for name, amounts in self._expected.items()}
        value, square = rates.pop("reward"), rates.pop("square")
        loss_each_time = np.where(self.masks, self.q.max(axis=1, keepdims=True) - self.q, 0)
        hands = np.zeros((len(visits), TEN), np.int8)
        decisions = Decisions(self.observations, hands, visits, policy, self.best, visits[:, None] * loss_each_time)
        return Analysis(value, self.optimum, decisions, rates, max(square - value**2, 0) ** 0.5)
