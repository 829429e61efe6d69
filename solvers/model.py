"""A game on the infinite deck as an explicit MDP, solved by backward induction.

No state can recur within a round, so one sweep in the right order is exact.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..core.compiled import Array, compiled, read_only
from ..games.cards import PACK, PACK_COUNTS, TEN
from .analysis import TIE, Analysis, Decisions
from .objective import PLAIN, Objective, tidied
from .returns import Returns

DRAW = PACK_COUNTS / PACK
"""The chance of each value on the infinite deck, Aces first."""


@dataclass
class Outcomes:
    """Transitions and endings as a builder finds them. Arguments broadcast together."""

    moves: list[Sequence[Array]] = field(default_factory=list)
    endings: list[Sequence[Array]] = field(default_factory=list)
    merges: bool = False
    """Whether endings that are alike become one as they are found, which takes time and saves memory."""

    def go(self, state: Any, action: Any, chance: Any, next_state: Any) -> None:
        self.moves.append(_possible(state, action, chance, next_state))

    def end(self, state: Any, action: Any, chance: Any, reward: Any, bust: Any = 0, natural: Any = 0) -> None:
        found = _possible(state, action, chance, reward, bust, natural)
        self.endings.append(_merged(found) if self.merges and len(found[0]) else found)


def _possible(*columns: Any) -> list[Array]:
    arrays = np.broadcast_arrays(*columns)
    possible = arrays[2] > 0
    return [array[possible] for array in arrays]


def _merged(endings: list[Array]) -> list[Array]:
    """With the chances added up of those that differ in nothing else, in the order in which they first come."""
    state, action, chance, reward, bust, natural = endings
    parts = (state, action, np.searchsorted(np.unique(reward), reward), bust.astype(int), natural.astype(int))
    keys = np.ravel_multi_index(parts, [int(part.max()) + 1 for part in parts])
    _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    merged = [column[firsts[order]] for column in endings]
    merged[2] = np.bincount(which, chance)[order]
    return merged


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


Graph = tuple[Array, Array, Array, Array]
"""Where each state's moves begin in the other three arrays, and each move's action, chance and next state."""


@compiled
def _add_best_futures(order: Array, graph: Graph, gamma: float, q: Array) -> None:
    """Bellman's optimality equation. `q` starts as the rewards, and as minus infinity for illegal actions."""
    first_move, actions, chances, next_states = graph
    values = np.zeros(len(order))
    for state in order[::-1]:
        for move in range(first_move[state], first_move[state + 1]):
            q[state, actions[move]] += gamma * chances[move] * values[next_states[move]]
        values[state] = q[state, 0]
        for value in q[state]:
            values[state] = max(values[state], value)


@compiled
def _add_futures(order: Array, graph: Graph, gamma: float, policy: Array, q: Array) -> None:
    """Bellman's equation for a policy. `q` starts as the rewards."""
    first_move, actions, chances, next_states = graph
    values = np.zeros(len(order))
    for state in order[::-1]:
        for move in range(first_move[state], first_move[state + 1]):
            q[state, actions[move]] += gamma * chances[move] * values[next_states[move]]
        for action in range(q.shape[1]):
            values[state] += policy[state, action] * q[state, action]


@compiled
def _spread(order: Array, graph: Graph, gamma: float, policy: Array, visits: Array) -> None:
    first_move, actions, chances, next_states = graph
    for state in order:
        for move in range(first_move[state], first_move[state + 1]):
            visits[next_states[move]] += gamma * visits[state] * policy[state, actions[move]] * chances[move]


def best_actions(q: Array) -> Array:
    """Of actions that tie, the first."""
    return np.asarray((q > q.max(axis=1, keepdims=True) - TIE).argmax(axis=1))


class Model:
    """States, each with an observation and its legal actions, and where those actions lead.

    All of a round's reward comes as it ends. A `policy` here is probabilities by state and legal action.
    """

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
    def reachable(self) -> Array:
        """Which states some policy can come to."""
        return read_only(self.visits(self.masks / self.masks.sum(axis=1, keepdims=True)) > 0)

    # Rewards

    def _on_ending(self, amounts: Array) -> Array:
        """By state and action, the mean of an amount that each ending brings."""
        states, actions, chances, *_ = self.endings
        sums = np.bincount(states * self.masks.shape[1] + actions, chances * amounts, self.masks.size)
        return sums.reshape(self.masks.shape)

    @cached_property
    def _expected(self) -> dict[str, Array]:
        """What each action in each state brings at once, on average."""
        *_, rewards, busts, naturals = self.endings
        amounts = {"reward": rewards, "square": rewards**2, "win": rewards > 0, "push": rewards == 0}
        amounts |= {"loss": rewards < 0, "bust": busts, "natural": naturals}
        return {name: read_only(self._on_ending(amount)) for name, amount in amounts.items()}

    @cached_property
    def _payouts(self) -> tuple[Array, Any]:
        """The rewards that can occur, and a matrix of the chance that each state and action ends on each."""
        from scipy.sparse import csr_matrix  # slow to import, and a plain score has no need of it

        states, actions, chances, rewards = (column[self.reachable[self.endings[0]]] for column in self.endings[:4])
        distinct, which = np.unique(tidied(rewards), return_inverse=True)
        pairs = states * self.masks.shape[1] + actions
        return distinct, csr_matrix((chances, (pairs, which)), (self.masks.size, len(distinct)))

    def rewards(self, objective: Objective = PLAIN) -> Array:
        """The mean reward of each action in each state, or the mean utility."""
        if objective.utility is None:
            return self._expected["reward"]
        distinct, chances = self._payouts
        return np.asarray(chances @ objective.worth(distinct)).reshape(self.masks.shape)

    # Values

    def best_q(self, objective: Objective = PLAIN) -> Array:
        """The optimal action values, and minus infinity for illegal actions."""
        return self._plain_q if objective.is_plain else self._best_q(objective)

    @cached_property
    def _plain_q(self) -> Array:
        return read_only(self._best_q(PLAIN))

    def _best_q(self, objective: Objective) -> Array:
        q = np.where(self.masks, self.rewards(objective), -np.inf)
        _add_best_futures(self._order, self._graph, float(objective.gamma), q)
        return q

    def q(self, policy: Array, objective: Objective = PLAIN) -> Array:
        """A policy's action values, and minus infinity for illegal actions."""
        q = self.rewards(objective).copy()
        _add_futures(self._order, self._graph, float(objective.gamma), np.array(policy, order="C"), q)
        return np.where(self.masks, q, -np.inf)

    def values(self, policy: Array, objective: Objective = PLAIN) -> Array:
        """Each state's value under a policy."""
        return np.asarray((policy * np.where(self.masks, self.q(policy, objective), 0)).sum(axis=1))

    # Where a policy goes

    def visits(self, policy: Array, gamma: float = 1.0) -> Array:
        """The chance of passing through each state, discounted by `gamma` for each step on the way."""
        visits = self.start.copy()
        _spread(self._order, self._graph, float(gamma), np.array(policy, order="C"), visits)
        return visits

    def returns(self, policy: Array, gamma: float = 1.0) -> Returns:
        distinct, chances = self._payouts
        steps = [self.visits(policy)] if gamma == 1 else self._by_step(policy)
        weights = np.array([chances.T @ (here[:, None] * policy).ravel() for here in steps])
        return Returns.of(np.outer(gamma ** np.arange(len(weights)), distinct).ravel(), weights.ravel())

    def _by_step(self, policy: Array) -> Iterator[Array]:
        """The chance of being in each state at the first step, at the second, and so on."""
        states, actions, chances, next_states = self.moves
        here, onward = self.start, policy[states, actions] * chances
        while here.any():
            yield here
            here = np.bincount(next_states, here[states] * onward, len(here))

    def analyse(self, policy: Array, against: Array | None = None, objective: Objective = PLAIN) -> Analysis:
        visits = self.visits(policy)
        rates = {name: float((visits[:, None] * policy * amounts).sum()) for name, amounts in self._expected.items()}
        mean, square = rates.pop("reward"), rates.pop("square")
        weights = (visits if objective.gamma == 1 else self.visits(policy, objective.gamma))[:, None]
        value = float((weights * policy * self.rewards(objective)).sum())
        q = self.best_q(objective) if against is None else self.q(against, objective)
        other = np.eye(q.shape[1])[best_actions(q)] if against is None else against
        others_values = np.einsum("sa,sa->s", other, np.where(self.masks, q, 0))
        losses = weights * np.where(self.masks, others_values[:, None] - q, 0)
        decisions = Decisions(self.observations, np.zeros((len(visits), TEN), np.int8), visits, policy, other, losses)
        return Analysis(value, float(self.start @ others_values), decisions, rates, max(square - mean**2, 0) ** 0.5)
