"""The transition model on the infinite deck, in the form that FrozenLake's `P` has."""

from collections import defaultdict
from typing import Any

import numpy as np

from ..core.compiled import Array
from ..core.errors import InputError
from ..games.game import Game
from ..games.states import UNKNOWN
from .model import Model
from .solver import solver_for

Transition = tuple[float, int, float, bool]


class Dynamics:
    """The reachable states of a model, numbered afresh, and one more state in which episodes end."""

    def __init__(self, game: Game, opponents: Any) -> None:
        model = solver_for(game, opponents).model()
        reachable = model.visits(model.masks / model.masks.sum(axis=1, keepdims=True)) > 0
        self.game, self._number = game, np.where(reachable, np.cumsum(reachable) - 1, UNKNOWN)
        self.start = np.append(model.start[reachable], 0.0)
        self.observations = np.vstack([model.observations[reachable], np.zeros(len(game.fields), int)])
        self.transitions = self._transitions(model, reachable)

    def _transitions(self, model: Model, reachable: Array) -> dict[int, dict[int, list[Transition]]]:
        end, actions = len(self.start) - 1, range(model.masks.shape[1])
        moves, endings = model.moves, model.endings
        parts = [
            (*moves[:3], self._number[moves[3]], 0 * moves[2]),
            (*endings[:3], 0 * endings[0] + end, endings[3]),
        ]
        merged: dict[tuple[int, int], dict[tuple[int, float], float]] = defaultdict(lambda: defaultdict(float))
        for states, *columns in parts:
            rows = (column[reachable[states]].tolist() for column in (self._number[states], *columns))
            for state, action, chance, next_state, reward in zip(*rows, strict=True):
                merged[state, action][next_state, round(reward, 12) + 0.0] += chance
        for action in actions:
            merged[end, action][end, 0.0] = 1.0
        # An illegal action plays as action 0, here as in the environment.
        return {
            state: {
                action: [
                    (chance, next_state, reward, next_state == end)
                    for (next_state, reward), chance in merged.get((state, action), merged[state, 0]).items()
                ]
                for action in actions
            }
            for state in range(end + 1)
        }

    def state_of(self, observation: Any, unlisted: bool = False) -> int:
        """With `unlisted`, the state that looks the same as one that the game lists, and comes after them all."""
        if unlisted:
            return int(np.flatnonzero((self.observations == observation).all(axis=1))[-1])
        listed = int(self.game.all_states().numbers(np.asarray(observation)))
        if UNKNOWN in (listed, self._number[listed]):
            raise InputError(f"the player never moves at the observation {np.asarray(observation).tolist()}")
        return int(self._number[listed])
