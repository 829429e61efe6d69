"""`mdp`: a game's exact model, with the true value of everything that a learner estimates."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from ...agents.adapters.input_output_hints import Takes
from ...agents.adapters.policies import tabulate_or_refuse
from ...agents.adapters.policy_reader import Reader
from ...agents.adapters.policy_types import PolicyLike
from ...agents.adapters.wrappers.stack import UserEnv
from ...core.compiled import Array, read_only
from ...core.errors import InputError
from ...envs.common.factory import EnvLike
from ...games.catalogue import DEFAULT_ENV
from ...games.options import Rules
from ...games.policies.policy import softmax, warn_of_other_rules
from ...solvers.dynamics import dynamics_of
from ...solvers.model import TrueValues, best_actions
from ...solvers.objective import Objective
from ...solvers.returns import Returns
from ..scoring.accuracy import Accuracy, accuracy


class Mdp:
    """A game's exact Markov decision process as arrays, with methods that evaluate any policy in it.

    Make one with `mdp`. States are numbered as in the environment's `P`, and the last one is the terminal state. A
    method's `policy` is anything that `evaluate` scores exactly.

    Examples
    --------
    >>> mdp = twentyone.mdp("classic")
    >>> state = mdp.state_of((20, 10, 0))
    >>> mdp.actions, mdp.q_values()[state].round(3).tolist()
    (('stick', 'hit'), [0.435, -0.855])
    >>> round(float(mdp.initial_state_distrib @ mdp.state_values("stick-20")), 3)
    -0.35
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
        """Return the state in which the player sees an observation.

        Parameters
        ----------
        observation
            An observation at which the player moves. Any other raises `InputError`.

        Returns
        -------
        int
            The state's number. The classic game's natural looks like a soft 21, and gives that state.
        """
        return self._dynamics.state_of(observation)

    def states_of(self, observations: Any) -> Array:
        """Return the state for each of a batch of observations, as `state_of` does for one.

        Parameters
        ----------
        observations
            An array of shape (batch, fields).

        Returns
        -------
        ndarray
            The states' numbers.
        """
        return self._dynamics.states_of(np.asarray(observations))

    @cached_property
    def rewards(self) -> Array:
        """The expected reward, as an array of shape (states, actions). An illegal action plays as action 0."""
        return read_only(self._dynamics.from_model(self._model.rewards()).ravel()[self._dynamics.played_pairs])

    @cached_property
    def transitions(self) -> csr_matrix:
        """The transition probabilities, as a sparse matrix of shape (states * actions, states).

        Row `state * len(actions) + action` is the distribution of the next state. An illegal action plays as action 0.
        """
        first, chances, next_states, _ = self._dynamics.transitions
        shape = self.action_mask.size, len(self.observations)
        matrix = csr_matrix((chances, next_states, first), shape)[self._dynamics.played_pairs.ravel()]
        matrix.sum_duplicates()
        return matrix

    def probabilities(
        self, policy: PolicyLike | None = None, *, takes: Takes = None, gives: str | None = None
    ) -> Array:
        """Return a policy's action probabilities, with any weight on illegal actions moved to action 0.

        Parameters
        ----------
        policy
            The policy, or None for the optimal one.
        takes, gives
            What the policy takes and gives, as in `evaluate`.

        Returns
        -------
        ndarray
            An array of shape (states, actions).
        """
        terminal_row = np.eye(len(self.actions))[0]
        return self._dynamics.from_model(self._played(policy, Objective(), takes, gives), terminal_row)

    def q_values(
        self, policy: PolicyLike | None = None, gamma: float = 1.0, *, takes: Takes = None, gives: str | None = None
    ) -> Array:
        """Return a policy's exact action values.

        Parameters
        ----------
        policy
            The policy, or None for the optimal one.
        gamma
            The discount factor.
        takes, gives
            What the policy takes and gives, as in `evaluate`.

        Returns
        -------
        ndarray
            An array of shape (states, actions), with NaN where an action is illegal.
        """
        objective = Objective(gamma)
        if policy is None:
            q = self._model.best_q(objective)
        else:
            q = self._model.q(self._played(policy, objective, takes, gives), objective)
        return np.where(self.action_mask, self._dynamics.from_model(q), np.nan)

    def state_values(
        self, policy: PolicyLike | None = None, gamma: float = 1.0, *, takes: Takes = None, gives: str | None = None
    ) -> Array:
        """Return a policy's exact state values.

        Parameters
        ----------
        policy
            The policy, or None for the optimal one.
        gamma
            The discount factor.
        takes, gives
            What the policy takes and gives, as in `evaluate`.

        Returns
        -------
        ndarray
            An array of shape (states,).
        """
        objective = Objective(gamma)
        return self._dynamics.from_model(self._model.values(self._played(policy, objective, takes, gives), objective))

    def occupancy(
        self, policy: PolicyLike | None = None, gamma: float = 1.0, *, takes: Takes = None, gives: str | None = None
    ) -> Array:
        """Return a policy's occupancy measure: how often in a round it takes each action in each state, on average.

        Parameters
        ----------
        policy
            The policy, or None for the optimal one.
        gamma
            The discount factor. A visit at step `t`, counted from 0, has the weight `gamma ** t`.
        takes, gives
            What the policy takes and gives, as in `evaluate`.

        Returns
        -------
        ndarray
            An array of shape (states, actions).
        """
        played = self._played(policy, Objective(gamma), takes, gives)
        return self._dynamics.from_model(self._model.visits(played, gamma)[:, None] * played)

    def returns(
        self, policy: PolicyLike | None = None, gamma: float = 1.0, *, takes: Takes = None, gives: str | None = None
    ) -> Returns:
        """Return the exact distribution of a round's return under a policy.

        Parameters
        ----------
        policy
            The policy, or None for the optimal one.
        gamma
            The discount factor.
        takes, gives
            What the policy takes and gives, as in `evaluate`.

        Returns
        -------
        Returns
            A list of (return, probability) pairs, which also has `mean`, `variance`, `quantile` and `cvar`.
        """
        return self._model.returns(self._played(policy, Objective(gamma), takes, gives), gamma)

    def gradient(self, logits: Any, gamma: float = 1.0) -> Array:
        """Return the exact policy gradient of a round's value, for a tabular softmax policy.

        By the policy gradient theorem, this is each state-action pair's occupancy times its advantage.

        Parameters
        ----------
        logits
            An array or tensor of shape (states, actions). The policy is the softmax over each state's legal actions.
        gamma
            The discount factor.

        Returns
        -------
        ndarray
            The gradient with respect to `logits`, which is 0 for illegal actions.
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
        """Return the error and bias of estimated values, weighted by how often a policy visits each one.

        Parameters
        ----------
        values
            Q-values of shape (states, actions), which are compared with the optimal ones, or state values of shape
            (states,), which are compared with the policy's own. Entries that are not finite are left out.
        policy
            The policy, or None for the optimal one.
        gamma
            The discount factor of the true values.
        takes, gives
            What the policy takes and gives, as in `evaluate`.

        Returns
        -------
        Accuracy
            The root mean squared `error`, the `bias`, and the `coverage`, which is the share of visits with an
            estimate.
        """
        objective = Objective(gamma)
        values = self._checked_array("values", values, self.action_mask.shape, self.initial_state_distrib.shape)
        played = self._played(policy, objective, takes, gives)
        found = accuracy(TrueValues.of(self._model), self._dynamics.to_model(values[:-1]), played, objective)
        if found is None:
            raise InputError("there is no finite value for any decision that the policy makes")
        return found

    def _checked_array(self, name: str, given: Any, *shapes: tuple[int, ...]) -> Array:
        """Convert an array or tensor to floats, raising `InputError` unless it has one of `shapes`."""
        try:
            array = np.asarray(given.detach().cpu() if hasattr(given, "detach") else given, float)
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} must be an array of numbers: {error}") from error
        if array.shape not in shapes:
            raise InputError(f"{name} must have the shape {' or '.join(map(str, shapes))}, not {array.shape}")
        return array

    def _played(self, policy: PolicyLike | None, objective: Objective, takes: Takes, gives: str | None) -> Array:
        """Return a policy's action probabilities over the model's states, which include unreachable ones."""
        if policy is None:
            return np.asarray(np.eye(len(self.actions))[best_actions(self._model.best_q(objective))])
        reader = Reader(self._env, takes, gives)
        table = tabulate_or_refuse(warn_of_other_rules(reader.read(policy))).table
        played = table.played_at(self._model.observations)
        listed = len(self._env.game.all_states())
        if listed < len(played) and isinstance(policy, np.ndarray) and policy.shape[:1] == self.observations.shape[:1]:
            # A state that looks like another, as the classic game's natural does, has a row of its own in the array.
            lookalikes, own_rows = self._model.observations[listed:], policy.copy()
            own_rows[[self.state_of(one) for one in lookalikes]] = policy[-1 - len(lookalikes) : -1]
            played[listed:] = tabulate_or_refuse(reader.to_score(own_rows)).table.played_at(lookalikes)
        return played


def mdp(env: EnvLike = DEFAULT_ENV, *, rules: Rules = None, **options: Any) -> Mdp:
    """Return the exact model of a game, which must have a transition model `P`.

    Parameters
    ----------
    env
        A game's name, an environment id, or an environment.
    rules
        The game's options, such as `{"peek": True}`, when `env` is a name or an id.
    **options
        More of the game's options, as keywords.

    Returns
    -------
    Mdp
        The model as arrays, with methods that give any policy's true values.

    Raises
    ------
    InputError
        If the game has no `P` under these rules, as with a finite shoe.

    Examples
    --------
    >>> mdp = twentyone.mdp("classic", rules={"natural": True, "sab": False})
    >>> mdp.action_mask.shape
    (291, 2)
    >>> round(float(mdp.initial_state_distrib @ mdp.state_values()), 4)
    -0.0257
    """
    return Mdp(UserEnv(env, rules, **options))
