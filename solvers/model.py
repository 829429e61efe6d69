"""A game on the infinite deck as an explicit MDP, solved by backward induction.

No state can recur within a round, so one sweep in the right order is exact.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..core.compiled import Array, read_only
from ..core.errors import InputError
from ..games.cards import PACK, PACK_COUNTS, TEN
from .analysis import TIE, Analysis, Decisions
from .objective import PLAIN, Objective, rounded
from .returns import Returns

DRAW = PACK_COUNTS / PACK
"""The probability of drawing each card value from the infinite deck, Aces first."""


class NoModel(InputError, AttributeError):
    """The error for rules that have no transition model `P`. As an AttributeError, it makes `hasattr` False."""


@dataclass
class Outcomes:
    """A collector for the transitions of a `Model` that is being built. Each method broadcasts its arguments."""

    moves: list[Sequence[Array]] = field(default_factory=list)
    endings: list[Sequence[Array]] = field(default_factory=list)
    merges: bool = False
    """Whether to merge identical endings as they are added, which takes time and saves memory."""

    def go(self, state: Any, action: Any, chance: Any, next_state: Any) -> None:
        """Add transitions in which `action` leads from `state` to `next_state` with probability `chance`."""
        self.moves.append(_possible(state, action, chance, next_state))

    def end(self, state: Any, action: Any, chance: Any, reward: Any, bust: Any = 0, natural: Any = 0) -> None:
        """Add terminal transitions, which pay `reward`. `bust` and `natural` flag the rounds that count as such."""
        found = _possible(state, action, chance, reward, bust, natural)
        self.endings.append(_merged(found) if self.merges and len(found[0]) else found)


def _possible(*columns: Any) -> list[Array]:
    """Broadcast the columns together, and drop the rows whose probability, the third column, is 0."""
    arrays = np.broadcast_arrays(*columns)
    possible = arrays[2] > 0
    return [array[possible] for array in arrays]


def _merged(endings: list[Array]) -> list[Array]:
    """Merge endings that differ only in probability, keeping the order in which they first appear."""
    state, action, chance, reward, bust, natural = endings
    parts = (state, action, np.searchsorted(np.unique(reward), reward), bust.astype(int), natural.astype(int))
    keys = np.ravel_multi_index(parts, [int(part.max()) + 1 for part in parts])
    _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    merged = [column[firsts[order]] for column in endings]
    merged[2] = np.bincount(which, chance)[order]
    return merged


class _Level(NamedTuple):
    """The states that one step of backward induction updates, with their transitions, all to states updated earlier."""

    states: Array
    pairs: Array
    """Each transition's state and action, as the flat index `state * actions + action`."""
    chances: Array
    next_states: Array


def best_actions(q: Array) -> Array:
    """Return the greedy action for each row of `q`, breaking ties in favour of the first."""
    return np.asarray((q > q.max(axis=1, keepdims=True) - TIE).argmax(axis=1))


def _mean(policy: Array, q: Array) -> Array:
    """Return the mean of each row of `q` under `policy`, leaving out the illegal actions."""
    return np.asarray((policy * np.where(q == -np.inf, 0, q)).sum(axis=1))


class Model:
    """A finite episodic MDP: states with observations and action masks, a start distribution, and transitions.

    All of a round's reward comes on its last step. A `policy` here is an array of probabilities by state and action,
    with none on illegal actions. The states may include some that no policy reaches.
    """

    def __init__(self, observations: Array, masks: Array, start: Array, outcomes: Outcomes) -> None:
        self.observations, self.masks, self.start = read_only(observations), read_only(masks), read_only(start)
        self.moves = [np.concatenate(column) for column in zip(*outcomes.moves, strict=True)]
        self.endings = [np.concatenate(column) for column in zip(*outcomes.endings, strict=True)]
        assert self.moves[-1].min() >= 0, "a move leads to an observation that is not listed"

    @cached_property
    def _levels(self) -> list[_Level]:
        """The states, grouped by the greatest number of non-terminal transitions that can follow them."""
        states, actions, chances, next_states = self.moves
        level_of, leads_on = np.zeros(len(self.start), np.int16), np.arange(len(states))
        while len(leads_on):
            level = level_of.max() + 1
            level_of[states[leads_on]] = level
            leads_further = level_of[next_states[leads_on]] == level
            assert not leads_further.all(), "a state can recur within a round"
            leads_on = leads_on[leads_further]
        levels, level_of_move, pairs = [], level_of[states], states * self.masks.shape[1] + actions
        for level in range(level_of.max() + 1):
            own = np.flatnonzero(level_of_move == level)
            levels.append(_Level(np.flatnonzero(level_of == level), pairs[own], chances[own], next_states[own]))
        return levels

    @cached_property
    def reachable(self) -> Array:
        """A mask of the states that some policy can reach."""
        return read_only(self.visits(self.masks / self.masks.sum(axis=1, keepdims=True)) > 0)

    # Rewards

    @cached_property
    def _expected(self) -> dict[str, Array]:
        """By state and action: the expected immediate reward, its expected square, and each outcome's probability."""
        states, actions, chances, rewards, busts, naturals = self.endings
        pairs = states * self.masks.shape[1] + actions
        amounts = {"reward": rewards, "square": rewards**2, "win": rewards > 0, "push": rewards == 0}
        amounts |= {"loss": rewards < 0, "bust": busts, "natural": naturals}
        sums = {name: np.bincount(pairs, chances * amount, self.masks.size) for name, amount in amounts.items()}
        return {name: read_only(by_pair.reshape(self.masks.shape)) for name, by_pair in sums.items()}

    @cached_property
    def _payouts(self) -> tuple[Array, Any]:
        """The distinct final rewards, and a sparse matrix of their probabilities by state-action pair."""
        from scipy.sparse import csr_matrix  # slow to import, and a plain score has no need of it

        states, actions, chances, rewards = (column[self.reachable[self.endings[0]]] for column in self.endings[:4])
        distinct, which = np.unique(rounded(rewards), return_inverse=True)
        pairs = states * self.masks.shape[1] + actions
        return distinct, csr_matrix((chances, (pairs, which)), (self.masks.size, len(distinct)))

    def rewards(self, objective: Objective = PLAIN) -> Array:
        """Return the expected immediate reward by state and action, or the expected utility if `objective` has one."""
        if objective.utility is None:
            return self._expected["reward"]
        distinct, chances = self._payouts
        return np.asarray(chances @ objective.worth(distinct)).reshape(self.masks.shape)

    # Values

    def best_q(self, objective: Objective = PLAIN) -> Array:
        """Return the optimal action values, with minus infinity for illegal actions."""
        return self._plain_q if objective.is_plain else self.q(None, objective)

    @cached_property
    def _plain_q(self) -> Array:
        return read_only(self.q(None))

    def q(self, policy: Array | None, objective: Objective = PLAIN) -> Array:
        """Return the action values of `policy`, or for None the optimal ones, with minus infinity for illegal actions.

        One backward sweep solves the Bellman equation.
        """
        q, values = np.where(self.masks, self.rewards(objective), -np.inf), np.zeros(len(self.start))
        for states, pairs, chances, next_states in self._levels:
            np.add.at(q.ravel(), pairs, objective.gamma * chances * values[next_states])
            values[states] = q[states].max(axis=1) if policy is None else _mean(policy[states], q[states])
        return q

    def values(self, policy: Array, objective: Objective = PLAIN) -> Array:
        """Return each state's value under `policy`."""
        return _mean(policy, self.q(policy, objective))

    # Where a policy goes

    def visits(self, policy: Array, gamma: float = 1.0) -> Array:
        """Return the probability that `policy` visits each state, discounted by `gamma` for each step on the way."""
        visits, taken = self.start.copy(), np.zeros(self.masks.shape)
        for states, pairs, chances, next_states in reversed(self._levels):
            taken[states] = gamma * visits[states, None] * policy[states]
            np.add.at(visits, next_states, taken.take(pairs) * chances)
        return visits

    def returns(self, policy: Array, gamma: float = 1.0) -> Returns:
        """Return the exact distribution of a round's discounted return under `policy`."""
        distinct, chances = self._payouts
        steps = [self.visits(policy)] if gamma == 1 else self._by_step(policy)
        weights = np.array([chances.T @ (here[:, None] * policy).ravel() for here in steps])
        return Returns.of(np.outer(gamma ** np.arange(len(weights)), distinct).ravel(), weights.ravel())

    def _by_step(self, policy: Array) -> Iterator[Array]:
        """Yield the probability of being in each state under `policy` at the first step, at the second, and so on."""
        states, actions, chances, next_states = self.moves
        here, onward = self.start, policy[states, actions] * chances
        while here.any():
            yield here
            here = np.bincount(next_states, here[states] * onward, len(here))

    def analyse(self, policy: Array, against: Array | None = None, objective: Objective = PLAIN) -> Analysis:
        """Evaluate `policy`, and each of its decisions against the policy `against`, or else against the optimum."""
        visits = self.visits(policy)
        occupancy = visits[:, None] * policy
        rates = {name: float((occupancy * amounts).sum()) for name, amounts in self._expected.items()}
        mean, square = rates.pop("reward"), rates.pop("square")
        weights = (visits if objective.gamma == 1 else self.visits(policy, objective.gamma))[:, None]
        value = float((weights * policy * self.rewards(objective)).sum())
        q = self.best_q(objective) if against is None else self.q(against, objective)
        other = np.eye(q.shape[1])[best_actions(q)] if against is None else against
        others_values = np.einsum("sa,sa->s", other, np.where(self.masks, q, 0))
        losses = weights * np.where(self.masks, others_values[:, None] - q, 0)
        decisions = Decisions(self.observations, np.zeros((len(visits), TEN), np.int8), visits, policy, other, losses)
        return Analysis(value, float(self.start @ others_values), decisions, rates, max(square - mean**2, 0) ** 0.5)
