"""The files of a run folder that hold its Q-values or its critic's state values."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from ...core.archives import read_arrays, write_arrays
from ...core.compiled import Array
from ...core.errors import InputError
from ...envs.common.card_env import CardEnv
from ...games.game import Game
from ...games.policies.estimates import Estimates, by_state
from ...games.policies.policy import Policy, legal_in
from ...games.states import UNKNOWN, States

ANY = -1
"""The value, in a saved Q-table's observations, of a field that the learner did not read."""


@dataclass(frozen=True)
class QValues:
    """A Q-table: for each row of `observations`, a row of `values` with a column for each action."""

    observations: Array
    values: Array

    def write(self, path: Path) -> None:
        write_arrays(path, {"observations": self.observations, "values": self.values})

    @classmethod
    def read(cls, path: Path, game: Game) -> Self:
        arrays, fields, actions = read_arrays(path), len(game.fields), len(game.actions)
        observations, values = (arrays.get(name, np.zeros(0)) for name in ("observations", "values"))
        if observations.shape[1:] != (fields,) or values.shape != (*observations.shape[:1], actions):
            raise InputError(f"{path} is damaged: its arrays do not fit the run's game")
        if observations.dtype.kind not in "iu" or values.dtype.kind != "f":
            raise InputError(f"{path} is damaged: its arrays are not of numbers")
        return cls(observations.astype(np.int64), values)

    def by_the_states_of_p(self, env: CardEnv, source: Path) -> "QValues":
        """Reorder the saved rows to follow the state numbers of the transition model `env.P`, if `env` has one.

        The terminal state's row is zeros. `source` names the file in an error.
        """
        if not env.has_model:
            return self
        rows = States(self.observations, env.game.fields).numbers(env.state_observations[:-1])
        if (rows == UNKNOWN).any():
            raise InputError(f"{source} is damaged: it lacks some of the game's states")
        terminal = np.zeros(len(env.game.actions))
        return QValues(env.state_observations, np.vstack([self.values[rows], terminal]))

    def estimates(self, game: Game, gamma: float) -> Estimates:
        return Estimates(by_state(States(self.observations, game.fields), self.values), gamma)


def write_estimates(policy: Policy, q_path: Path, critic_path: Path) -> None:
    """Write a policy's Q-values to `q_path`, or its critic to `critic_path`, if its states can be listed."""
    estimates, game, states = policy.estimates, policy.game, policy.game.states()
    if estimates is None or states is None:
        return
    values = states.map(estimates.values)
    if values.ndim == 2:
        is_known = legal_in(game, states) & ~np.isnan(values)
        QValues(states.observations, np.where(is_known, values, -np.inf)).write(q_path)
    else:
        behaviour = states.map(estimates.behaviour or policy)
        write_arrays(critic_path, {"observations": states.observations, "values": values, "probabilities": behaviour})


def read_critic(path: Path, game: Game, gamma: float) -> Estimates:
    """Return a saved critic's state values, with the action probabilities that they were learned under."""
    arrays = read_arrays(path)
    parts = [arrays.get(name, np.zeros(())) for name in ("observations", "values", "probabilities")]
    observations, values, probabilities = parts
    shapes = [(values.size, len(game.fields)), (values.size,), (values.size, len(game.actions))]
    if [part.shape for part in parts] != shapes or any(part.dtype.kind not in "iuf" for part in parts):
        raise InputError(f"{path} is damaged: its arrays do not fit the run's game")
    states = States(observations, game.fields)
    return Estimates(by_state(states, values), gamma, by_state(states, probabilities))
