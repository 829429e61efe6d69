"""A game on the infinite deck as an explicit MDP, solved by backward induction.

No state can recur within a round, so one sweep in the right order is exact.
"""

from collections.abc import Sequence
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
from .sums import Steps, sum_over_a_round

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

    def go(self, state: Any, action: Any, chance: Any, next_state: Any, reward: Any = 0.0, bust: Any = False) -> None:
        """Add transitions in which `action` leads from `state` to `next_state` with probability `chance`."""
        self.moves.append(_possible(state, action, chance, next_state, reward, bust))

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


class Moves(NamedTuple):
    """The transitions after which a round goes on, as an array for each argument of `Outcomes.go`."""

    states: Array
    actions: Array
    chances: Array
    next_states: Array
    rewards: Array
    busts: Array


class Endings(NamedTuple):
    """The transitions that end a round, as an array for each argument of `Outcomes.end`."""

    states: Array
    actions: Array
    chances: Array
    rewards: Array
    busts: Array
    naturals: Array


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


class TrueValues(NamedTuple):
    """A model that has a game's true values: everywhere if it is the game's own, and otherwise in some decisions."""

    model: "Model"
    observations: Array
    """The game's observation in each of the model's states."""
    in_states: Array | bool = True
    """A mask of the states whose values are the game's."""
    after_actions: Array | bool = True
    """A mask of the actions after which the rest of the round's values are still the game's."""

    @staticmethod
    def of(model: "Model") -> "TrueValues":
        return TrueValues(model, model.observations)

    @property
    def is_the_games_own(self) -> bool:
        return self.observations is self.model.observations


class Model:
    """A finite episodic MDP: states with observations and action masks, a start distribution, and transitions.

    A `policy` here is an array of probabilities by state and action, with none on illegal actions. The states may
    include some that no policy reaches.
    """

    def __init__(self, observations: Array, masks: Array, start: Array, outcomes: Outcomes) -> None:
        self.observations, self.masks, self.start = read_only(observations), read_only(masks), read_only(start)
        self.moves = Moves(*map(np.concatenate, zip(*outcomes.moves, strict=True)))
        self.endings = Endings(*map(np.concatenate, zip(*outcomes.endings, strict=True)))
        assert self.moves.next_states.min() >= 0, "a move leads to an observation that is not listed"
        self.pays_early = bool(self.moves.rewards.any())
        """Whether any reward comes before a round's last step."""

    @cached_property
    def _levels(self) -> list[_Level]:
        """The states, grouped by the greatest number of non-terminal transitions that can follow them."""
        states, actions, chances, next_states, *_ = self.moves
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

    def _by_pair(self, transitions: Moves | Endings, amounts: Array) -> Array:
        """Return, by state and action, the expectation of an amount for each of `transitions`."""
        states, actions, chances, *_ = transitions
        sums = np.bincount(states * self.masks.shape[1] + actions, chances * amounts, self.masks.size)
        return read_only(sums.reshape(self.masks.shape))

    @cached_property
    def _expected_rewards(self) -> Array:
        moves, endings = self.moves, self.endings
        return read_only(self._by_pair(moves, moves.rewards) + self._by_pair(endings, endings.rewards))

    @cached_property
    def _expected_of_endings(self) -> dict[str, Array]:
        """By state and action: the expected square of a last reward, and the probability of each kind of ending."""
        *_, rewards, busts, naturals = self.endings
        amounts = {"square": rewards**2, "win": rewards > 0, "push": rewards == 0, "loss": rewards < 0}
        amounts |= {"bust": busts, "natural": naturals}
        return {name: self._by_pair(self.endings, amount) for name, amount in amounts.items()}

    @cached_property
    def _payouts(self) -> tuple[Array, Any]:
        """The distinct final rewards, and a sparse matrix of their probabilities by state-action pair."""
        from scipy.sparse import csr_matrix  # slow to import, and a plain score has no need of it

        reached = self.reachable[self.endings.states]
        states, actions, chances, rewards, *_ = (column[reached] for column in self.endings)
        distinct, which = np.unique(rounded(rewards), return_inverse=True)
        pairs = states * self.masks.shape[1] + actions
        return distinct, csr_matrix((chances, (pairs, which)), (self.masks.size, len(distinct)))

    def rewards(self, objective: Objective = PLAIN) -> Array:
        """Return the expected immediate reward by state and action, or the expected utility if `objective` has one."""
        if objective.utility is None:
            return self._expected_rewards
        assert not self.pays_early, "the utility of a sum of rewards is no sum"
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
        if self.pays_early or gamma != 1:
            return self._sum_of(self.moves.rewards, self.endings.rewards, policy, gamma)
        amounts, chances = self._payouts
        return Returns.of(amounts, chances.T @ (self.visits(policy)[:, None] * policy).ravel())

    def _sum_of(self, on_moves: Array, on_endings: Array, policy: Array, gamma: float = 1.0) -> Returns:
        """Return the distribution of a round's discounted sum of an amount that each move and each ending has."""

        def steps(transitions: Moves | Endings, next_states: Array, amounts: Array) -> Steps:
            states, actions, chances, *_ = transitions
            taken = np.flatnonzero(policy[states, actions])
            states, chances = states[taken], chances[taken] * policy[states[taken], actions[taken]]
            return Steps(states, chances, next_states[taken], amounts[taken].astype(float))

        endings = steps(self.endings, np.zeros(len(on_endings), np.int64), on_endings)
        return sum_over_a_round(self.start, steps(self.moves, self.moves.next_states, on_moves), endings, gamma)

    def outcomes(self, policy: Array, visits: Array | None = None) -> tuple[dict[str, float], float]:
        """Return the rates of wins, busts and so on under `policy`, and the standard deviation of a round's return."""
        occupancy = (self.visits(policy) if visits is None else visits)[:, None] * policy
        rates = {name: float((occupancy * amounts).sum()) for name, amounts in self._expected_of_endings.items()}
        variance = rates.pop("square") - float((occupancy * self.rewards()).sum()) ** 2
        if self.pays_early:  # the last step alone does not tell how the round went
            returns, busts = self.returns(policy), self._sum_of(self.moves.busts, self.endings.busts, policy)
            amounts, chances = np.array(returns).T
            kinds = {"win": amounts > 0, "push": amounts == 0, "loss": amounts < 0}
            rates |= {name: float(chances @ is_of_kind) for name, is_of_kind in kinds.items()}
            rates["bust"] = sum(chance for count, chance in busts if count > 0)
            variance = returns.variance
        return rates, max(variance, 0) ** 0.5

    def analyse(self, policy: Array, against: Array | None = None, objective: Objective = PLAIN) -> Analysis:
        """Evaluate `policy`, and each of its decisions against the policy `against`, or else against the optimum.

        If the model `pays_early`, the `outcomes` are left out, since they take longer than all the rest.
        """
        visits = self.visits(policy)
        rates, std = ({}, None) if self.pays_early else self.outcomes(policy, visits)
        weights = (visits if objective.gamma == 1 else self.visits(policy, objective.gamma))[:, None]
        value = float((weights * policy * self.rewards(objective)).sum())
        q = self.best_q(objective) if against is None else self.q(against, objective)
        other = np.eye(q.shape[1])[best_actions(q)] if against is None else against
        others_values = np.einsum("sa,sa->s", other, np.where(self.masks, q, 0))
        losses = weights * np.where(self.masks, others_values[:, None] - q, 0)
        decisions = Decisions(self.observations, np.zeros((len(visits), TEN), np.int8), visits, policy, other, losses)
        return Analysis(value, float(self.start @ others_values), decisions, rates, std)
