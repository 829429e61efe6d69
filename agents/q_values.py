"""A tabular run's action values: the file that keeps them, and the order of their rows."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from ..core.archives import read_arrays, write_arrays
from ..core.compiled import Array
from ..core.errors import InputError
from ..envs.single import CardEnv
from ..games.states import UNKNOWN, States

ANY = -1
"""In an observation, a field that the learner did not read."""


@dataclass(frozen=True)
class QValues:
    """A row of `values`, one for each action, for each row of `observations`."""

    observations: Array
    values: Array

    def write(self, path: Path) -> None:
        write_arrays(path, {"observations": self.observations, "values": self.values})

    @classmethod
    def read(cls, path: Path, env: CardEnv) -> Self:
        """The values in a file. Where `env` has `P`, the rows are its states, and otherwise they are as stored."""
        arrays, fields, actions = read_arrays(path), len(env.game.fields), len(env.game.actions)
        observations, values = (arrays.get(name, np.zeros(0)) for name in ("observations", "values"))
        if observations.shape[1:] != (fields,) or values.shape != (*observations.shape[:1], actions):
            raise InputError(f"{path} is damaged: its arrays do not fit the run's game")
        if not hasattr(env, "P"):
            return cls(observations.astype(np.int64), values)
        rows = States(observations, env.game.fields).numbers(env.state_observations[:-1])
        if (rows == UNKNOWN).any():
            raise InputError(f"{path} is damaged: it lacks some of the game's states")
        terminal = np.zeros(actions)
        return cls(env.state_observations, np.vstack([values[rows], terminal]))
