"""`mdp`: the true answer to everything that a learner estimates."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from ...agents.adapters.hints import Takes
from ...agents.adapters.loading import Reader, tabulate
from ...agents.adapters.policy_types import PolicyLike
from ...agents.adapters.wrappers.stack import UserEnv
from ...core.compiled import Array, read_only
from ...core.errors import InputError
from ...envs.common.factory import EnvLike
from ...games.catalogue import DEFAULT_ENV
from ...games.options import Rules
from ...games.policies.policy import softmax, warn_of_other_rules
from ...solvers.dynamics import dynamics_of
from ...solvers.model import best_actions
from ...solvers.objective import Objective
from ...solvers.returns import Returns
from ..scoring.accuracy import Accuracy, accuracy


class Mdp:
    """A game as arrays, by the states of `P`. The last state is the one in which episodes end.

    A `policy` is anything that `evaluate` scores exactly, with `takes` and `gives` as there, or None for the optimum.
    """

    def __init__(self, env: UserEnv) -> None:
        if reason := env.time_limit():
            raise InputError(f"this environment has no transition model P, because {reason}")
        self._env, self._dynamics = env, dynamics_of(env.game, env.bare.opponents)
        self._model = self._dynamics.model
        self.fields = env.game.fields
        """The names of an observation's fields."""
        self.actions = env.game.actions
        """The names of the actions."""
        self.observations = self._dynamics.observations
        """Each state's observation, as an array of shape (states, fields)."""

    @cached_property
    def action_mask(self) -> Array:
        """Which actions are legal in each state, as a Boolean array of shape (states, actions)."""
        return self._dynamics.legal

    @cached_property
    def initial_state_distrib(self) -> Array:
        """The probability that a round starts in each state."""
        return self._dynamics.start

    @cached_property
    def legal(self) -> Array:
        """Alias of `action_mask`."""
        return self.action_mask

    @cached_property
    def initial(self) -> Array:
        """Alias of `initial_state_distrib`."""
        return self.initial_state_distrib

    def __repr__(self) -> str:
        size = f"{len(self.observations):,} states and {len(self.actions)} actions"
        return f"<Mdp of {self._env.game.name} ({self._env.bare.describe_rules()}): {size}>"

    def state_of(self, observation: Any) -> int:
        """The state in which the player sees this observation."""
        return self._dynamics.state_of(observation)

    def states_of(self, observations: Any) -> Array:
        """The state for each of a batch of observations."""
        return self._dynamics.states_of(np.asarray(observations))

    @cached_property
    def rewards(self) -> Array:
        """The mean reward, states by actions. An illegal action plays as action 0, here and in `transitions`."""
        return read_only(self._dynamics.from_model(self._model.rewards()).ravel()[self._dynamics.played_pairs])

    @cached_property
    def transitions(self) -> csr_matrix:
        """The chance of each next state, in row `state * len(actions) + action`."""
        first, chances, next_states, _ = self._dynamics.transitions
        of_legal_pairs = csr_matrix(
            (chances, next_states, first), shape=(self.action_mask.size, len(self.observations))
        )
        matrix = of_legal_pairs[self._dynamics.played_pairs.ravel()]
        matrix.sum_duplicates()
        return matrix

    def probabilities(
        self, policy: PolicyLike | None = None, *, takes: Takes = None, gives: str | None = None
    ) -> Array:
        """A policy as it is played, states by actions."""
        terminal_row = np.eye(len(self.actions))[0]
        return self._dynamics.from_model(self._played(policy, Objective(), takes, gives), terminal_row)

    def q_values(
        self, policy: PolicyLike | None = None, gamma: float = 1.0, *, takes: Takes = None, gives: str | None = None
    ) -> Array:
        """States by actions, with NaN where an action is illegal."""
        objective = Objective(gamma)
        if policy is None:
            q = self._model.best_q(objective)
        else:
            q = self._model.q(self._played(policy, objective, takes, gives), objective)
        return np.where(self.action_mask, self._dynamics.from_model(q), np.nan)

    def state_values(
        self, policy: PolicyLike | None = None, gamma: float = 1.0, *, takes: Takes = None, gives: str | None = None
    ) -> Array:
        """Each state's value under a policy."""
        objective = Objective(gamma)
        return self._dynamics.from_model(self._model.values(self._played(policy, objective, takes, gives), objective))

    def occupancy(
        self, policy: PolicyLike | None = None, gamma: float = 1.0, *, takes: Takes = None, gives: str | None = None
    ) -> Array:
        """How many times a round each action is taken in each state, on average. `gamma` discounts the later steps."""
        played = self._played(policy, Objective(gamma), takes, gives)
        return self._dynamics.from_model(self._model.visits(played, gamma)[:, None] * played)

    def returns(
        self, policy: PolicyLike | None = None, gamma: float = 1.0, *, takes: Takes = None, gives: str | None = None
    ) -> Returns:
        """A round's return, as (return, probability) pairs. They also offer the `variance`, `quantile` and `cvar`."""
        return self._model.returns(self._played(policy, Objective(gamma), takes, gives), gamma)

    def gradient(self, logits: Any, gamma: float = 1.0) -> Array:
        """The gradient of a round's value, for the policy that draws from the softmax of each state's legal logits.

        By the policy gradient theorem it is each pair's occupancy times its advantage. It is 0 for illegal actions.
        """
        objective, logits = Objective(gamma), self._checked_array("logits", logits, self.action_mask.shape)
        logits = np.where(self.action_mask, logits, -np.inf)[:-1]
        highest = logits.max(axis=1, keepdims=True)
        if not np.isfinite(highest).all():
            state = int(np.isfinite(highest).argmin())
            raise InputError(f"the logits of state {state}'s legal actions have a NaN, or no finite maximum")
        played = self._dynamics.to_model(softmax(logits))
        q = np.where(self._model.masks, self._model.q(played, objective), 0)
        advantages = q - (played * q).sum(axis=1, keepdims=True)
        return self._dynamics.from_model(self._model.visits(played, gamma)[:, None] * played * advantages)

    def accuracy(
        self,
        values: Any,
        policy: PolicyLike | None = None,
        gamma: float = 1.0,
        *,
        takes: Takes = None,
        gives: str | None = None,
    ) -> Accuracy:
        """The error and bias of Q-values (states by actions) or of state values, weighted by a policy's occupancy.

        Q-values are held against the optimal ones, and state values against the policy's own.
        """
        objective = Objective(gamma)
        values = self._checked_array("values", values, self.action_mask.shape, self.initial_state_distrib.shape)
        played = self._played(policy, objective, takes, gives)
        found = accuracy(self._model, self._dynamics.to_model(values[:-1]), played, objective)
        if found is None:
            raise InputError("there is no finite value for any decision that the policy makes")
        return found

    def _checked_array(self, name: str, given: Any, *shapes: tuple[int, ...]) -> Array:
        try:
            array = np.asarray(given.detach().cpu() if hasattr(given, "detach") else given, float)
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} must be an array of numbers: {error}") from error
        if array.shape not in shapes:
            raise InputError(f"{name} must have the shape {' or '.join(map(str, shapes))}, not {array.shape}")
        return array

    def _played(self, policy: PolicyLike | None, objective: Objective, takes: Takes, gives: str | None) -> Array:
        """Probabilities by the model's states."""
        if policy is None:
            return np.asarray(np.eye(len(self.actions))[best_actions(self._model.best_q(objective))])
        reader = Reader(self._env, takes, gives)
        played = tabulate(warn_of_other_rules(reader.read(policy)), self._env).table.played_at(self._model.observations)
        listed = len(self._env.game.all_states())
        if listed < len(played) and isinstance(policy, np.ndarray) and policy.shape[:1] == self.observations.shape[:1]:
            # A state that looks like another, as the classic game's natural does, has a row of its own in the array.
            lookalikes, own_rows = self._model.observations[listed:], policy.copy()
            own_rows[[self.state_of(one) for one in lookalikes]] = policy[-1 - len(lookalikes) : -1]
            played[listed:] = tabulate(reader.read(own_rows), self._env).table.played_at(lookalikes)
        return played


def mdp(env: EnvLike = DEFAULT_ENV, *, rules: Rules = None, **options: Any) -> Mdp:
    """The exact model of `env`, which is an instance, or an id with its `options`. The game must have `P`."""
    return Mdp(UserEnv(env, rules, **options))
